//! Copies to, from and between textures.

use std::sync::Arc;

use bytemuck::Pod;

use crate::{
    BufferSlice, BufferUsages, COPY_BYTES_PER_ROW_ALIGNMENT, CopyError, Encoder, Result,
    TexelCopyBufferLayout, TextureSlice, TextureUsages,
    backend::{Aspects, Command, Pitch},
    error::ensure,
    queue::LARGEST_CHUNK,
    resource::{Region, Texels},
};

impl Encoder {
    /// Copies rows from a buffer into texels. `layout.offset` counts bytes from the slice's start,
    /// and `layout.bytes_per_row` must be a multiple of 256.
    pub fn copy_buffer_to_texture<'a, T: Pod>(
        &mut self,
        source: impl Into<BufferSlice<'a, T>>,
        layout: TexelCopyBufferLayout,
        destination: impl Into<TextureSlice<'a>>,
    ) -> Result<()> {
        let texels = destination.into().check_linear(&self.queue, TextureUsages::COPY_DST)?;
        let source = source.into().region();
        let (source, pitch) = self.check_rows(source, BufferUsages::COPY_SRC, layout, &texels)?;
        self.recorder.copy_to_texture(source, pitch, texels);
        Ok(())
    }

    /// The reverse of [`copy_buffer_to_texture`](Self::copy_buffer_to_texture). Bytes between rows
    /// keep their values.
    pub fn copy_texture_to_buffer<'a, T: Pod>(
        &mut self,
        source: impl Into<TextureSlice<'a>>,
        destination: impl Into<BufferSlice<'a, T>>,
        layout: TexelCopyBufferLayout,
    ) -> Result<()> {
        let texels = source.into().check_linear(&self.queue, TextureUsages::COPY_SRC)?;
        let rows = destination.into().region();
        let (rows, pitch) = self.check_rows(rows, BufferUsages::COPY_DST, layout, &texels)?;
        self.recorder.copy_from_texture(texels, rows, pitch);
        Ok(())
    }

    /// Copies between equally large slices, of formats that differ by no more than sRGB. Within one
    /// texture, they must be in different layers or mip levels.
    pub fn copy_texture<'a>(
        &mut self,
        source: impl Into<TextureSlice<'a>>,
        destination: impl Into<TextureSlice<'a>>,
    ) -> Result<()> {
        self.ready()?;
        let whole_texels = |slice: TextureSlice<'a>, usage| -> Result<_> {
            let texels = slice.check(&self.queue, usage)?;
            ensure!(
                texels.area.aspects == Aspects::of(slice.texture.format()),
                CopyError::PartialAspects { texture: texels.label(), aspect: slice.aspect }
            );
            Ok(texels)
        };
        let source = whole_texels(source.into(), TextureUsages::COPY_SRC)?;
        let destination = whole_texels(destination.into(), TextureUsages::COPY_DST)?;
        check_pair(&source, &destination)?;
        if source.is_empty() {
            return Ok(());
        }

        // Not every API can copy between dimensions, nor between a block that the edge of a level cuts
        // and one that it does not.
        let kind = |Texels { texture, area }: &Texels| {
            (texture.shape.dimension, area.size_within(&texture.shape))
        };
        if kind(&source) != kind(&destination) {
            return self.copy_through_buffer(source, destination);
        }
        let [source, destination] = [source, destination].map(|it| self.recorder.texels(it));
        self.recorder.push(Command::CopyTexture { source, destination });
        Ok(())
    }

    fn copy_through_buffer(&mut self, source: Texels, destination: Texels) -> Result<()> {
        let size = source.footprint().padded_size().min(LARGEST_CHUNK);
        let buffer = self.scratch.reserve(&self.queue.device, size)?;
        let pieces = source.pieces(LARGEST_CHUNK).zip(destination.pieces(LARGEST_CHUNK));
        for (source, destination) in pieces {
            let (footprint, pitch) = (source.footprint(), source.footprint().padded());
            let rows = Region::new(buffer, 0, footprint.padded_size());
            self.recorder.copy_from_texture(source, rows, pitch);
            self.recorder.copy_to_texture(rows, pitch, destination);
        }
        Ok(())
    }

    /// Checks the buffer's side of a copy, and returns the bytes that it spans.
    fn check_rows<'a>(
        &self,
        slice: Region<'a>,
        usage: BufferUsages,
        layout: TexelCopyBufferLayout,
        texels: &Texels,
    ) -> Result<(Region<'a>, Pitch)> {
        self.ready()?;
        slice.check(self.device(), usage)?;
        let bytes = layout.bytes_per_row.unwrap_or(0);
        ensure!(
            bytes.is_multiple_of(COPY_BYTES_PER_ROW_ALIGNMENT),
            CopyError::UnalignedRows { texture: texels.label(), bytes }
        );
        let pitch = texels.check_layout(layout, slice.size())?;
        let rows =
            Region::new(slice.buffer, slice.start + layout.offset, texels.footprint().span(pitch));
        let is_color = texels.area.aspects == Aspects::COLOR;
        rows.check_offset(if is_color { texels.block_size().into() } else { 4 })?;
        Ok((rows, pitch))
    }
}

fn check_pair(source: &Texels, destination: &Texels) -> Result<()> {
    let (texture, a, b) = (source.label(), &source.texture.shape, &destination.texture.shape);
    let (from, to) = (a.format, b.format);
    ensure!(
        from.remove_srgb_suffix() == to.remove_srgb_suffix(),
        CopyError::FormatMismatch { texture, from, to }
    );
    let (from, to) = (a.sample_count, b.sample_count);
    ensure!(from == to, CopyError::SampleCountMismatch { texture, from, to });
    let (from, to) = (source.area.size, destination.area.size);
    ensure!(from == to, CopyError::SizeMismatch { texture, from, to });
    ensure!(
        !Arc::ptr_eq(source.texture, destination.texture)
            || !source.area.subresources(a).overlaps(&destination.area.subresources(b)),
        CopyError::Overlap { texture }
    );
    Ok(())
}
