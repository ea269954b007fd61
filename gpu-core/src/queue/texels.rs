//! Writing and reading textures. Rows are padded on their way through staging memory.

use bytemuck::Pod;

use super::{
    LARGEST_CHUNK, Queues, Submission,
    order::Point,
    pending::Upload,
    read::{Downloads, zeroed},
    transfer::{COPIERS, Contents, Download, Leaser, piece_size},
};
use crate::{
    CopyError, DeviceError, Queue, QueueKind, Result, TexelCopyBufferLayout, Texture, TextureSlice,
    TextureUsages,
    backend::Pitch,
    backend::driver::Driver,
    command::Recorder,
    error::ensure,
    resource::{Region, Texels},
};

impl Queue {
    /// Writes `texels`, which fill the slice row by row without padding, after all earlier
    /// submissions and before all later ones. The data is copied before this returns.
    pub fn write_texture<'a, T: Pod>(
        &self,
        destination: impl Into<TextureSlice<'a>>,
        texels: &[T],
    ) -> Result<()> {
        let destination = self.check_staged(destination.into(), TextureUsages::COPY_DST)?;
        check_fills(&destination, size_of_val(texels))?;
        self.stage_texels(
            destination,
            bytemuck::cast_slice(texels),
            destination.footprint().tight(),
        )
    }

    /// Like [`write_texture`](Self::write_texture), from rows that lie in `data` as `layout` says.
    /// They need no alignment.
    pub fn write_texture_with_layout<'a, T: Pod>(
        &self,
        destination: impl Into<TextureSlice<'a>>,
        data: &[T],
        layout: TexelCopyBufferLayout,
    ) -> Result<()> {
        let destination = self.check_staged(destination.into(), TextureUsages::COPY_DST)?;
        let bytes: &[u8] = bytemuck::cast_slice(data);
        let pitch = destination.check_layout(layout, bytes.len() as u64)?;
        self.stage_texels(destination, &bytes[layout.offset as usize..], pitch)
    }

    fn check_staged<'a>(
        &self,
        slice: TextureSlice<'a>,
        usage: TextureUsages,
    ) -> Result<Texels<'a>> {
        self.device.driver().alive()?;
        let texels = slice.check_linear(self, usage)?;
        // A layer of depth or stencil goes through one buffer, however large it is.
        let largest =
            texels.pieces(LARGEST_CHUNK).next().map_or(0, |it| it.footprint().padded_size());
        let limit = self.device.info().limits.max_buffer_size;
        ensure!(largest.next_power_of_two() <= limit, DeviceError::OutOfMemory);
        Ok(texels)
    }

    fn stage_texels(&self, destination: Texels, bytes: &[u8], pitch: Pitch) -> Result<()> {
        COPIERS.for_each(pieces(self.device.driver(), destination), |piece| {
            let rows = &bytes[destination.offset_of(&piece, pitch)..];
            self.device.0.queues.upload(self.lane(), Upload::Texels(piece, rows, pitch))
        })
    }
}

fn pieces<'a>(
    driver: &Driver,
    texels: Texels<'a>,
) -> impl ExactSizeIterator<Item = Texels<'a>> + Send + use<'a> {
    texels.pieces(piece_size(driver.needs, texels.footprint().padded_size() as usize) as u64)
}

impl Texels<'_> {
    /// Only the main queue can copy depth and stencil, even if raw commands on the other wrote them.
    fn prepare_read(&self, queues: &Queues) -> Result<(QueueKind, Point)> {
        let (queue, earlier) = queues.prepare_read(&self.texture.history)?;
        let is_color = self.texture.shape.format.has_color_aspect();
        Ok((if is_color { queue } else { QueueKind::Main }, earlier))
    }
}

fn check_fills(texels: &Texels, len: usize) -> Result<()> {
    let (size, needed) = (len as u64, texels.footprint().tight_size());
    ensure!(size == needed, CopyError::DataSize { texture: texels.label(), size, needed });
    Ok(())
}

impl Texture {
    /// Blocks until earlier submissions and writes are done, and returns the first mip level. See
    /// [`TextureSlice::read`].
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        self.mip_level(0).read()
    }

    /// See [`TextureSlice::read_into`].
    pub fn read_into<T: Pod>(&self, out: &mut [T]) -> Result<()> {
        self.mip_level(0).read_into(out)
    }

    /// See [`TextureSlice::read_async`].
    pub fn read_async<T: Pod>(&self) -> impl Future<Output = Result<Vec<T>>> + Send + use<T> {
        self.mip_level(0).read_async()
    }
}

impl<'a> TextureSlice<'a> {
    /// Blocks until earlier submissions and writes are done, and returns the texels' bytes as `T`s:
    /// layer by layer and row by row from the top, without padding. The texture needs `COPY_SRC`.
    ///
    /// Like a buffer's read, it counts as a wait for the queue that last wrote the texture.
    pub fn read<T: Pod>(&self) -> Result<Vec<T>> {
        let mut out = zeroed(len_of::<T>(&self.check_readable()?)?)?;
        self.read_into(&mut out)?;
        Ok(out)
    }

    /// Like [`read`](Self::read), into a slice of the same size.
    pub fn read_into<T: Pod>(&self, out: &mut [T]) -> Result<()> {
        let (texels, queues) = (self.check_readable()?, &self.texture.device().0.queues);
        let mut rest: &mut [u8] = bytemuck::cast_slice_mut(out);
        check_fills(&texels, rest.len())?;
        let (queue, earlier) = texels.prepare_read(queues)?;
        if pieces(&queues.driver, texels).len() > 1 {
            // So that the shared copy threads do not wait behind long work.
            queues.wait_and_report(earlier, None)?;
        }
        let parts = pieces(&queues.driver, texels).map(|piece| {
            let out = rest.split_off_mut(..piece.footprint().tight_size() as usize);
            (piece, out.expect("the pieces fill the whole"))
        });
        COPIERS.for_each(parts, |(piece, out)| {
            queues.download(queue, out, |recorder, lease| Download::texels(recorder, piece, lease))
        })?;
        queues.wait_and_report(earlier, None)
    }

    /// Like [`read`](Self::read), on any executor. The result is the texels as of this call, even if
    /// more work is submitted before it is awaited.
    pub fn read_async<T: Pod>(&self) -> impl Future<Output = Result<Vec<T>>> + Send + use<T> {
        let started = self.start_read::<T>();
        async move {
            let (submission, downloads, len) = started?;
            submission.await?;
            downloads.finish(len)
        }
    }

    fn start_read<T>(&self) -> Result<(Submission, Downloads, usize)> {
        let (texels, device) = (self.check_readable()?, self.texture.device());
        let len = len_of::<T>(&texels)?;
        let (queue, _) = texels.prepare_read(&device.0.queues)?;
        let pieces = texels.pieces(LARGEST_CHUNK);
        let (submission, downloads) = Downloads::start(device, queue, pieces, Download::texels)?;
        Ok((submission, downloads, len))
    }

    fn check_readable(&self) -> Result<Texels<'a>> {
        self.texture.device().queue().check_staged(*self, TextureUsages::COPY_SRC)
    }
}

fn len_of<T>(texels: &Texels) -> Result<usize> {
    let (size, element) = (texels.footprint().tight_size(), std::any::type_name::<T>());
    let len =
        size.checked_div(size_of::<T>() as u64).filter(|len| len * size_of::<T>() as u64 == size);
    Ok(len.ok_or_else(|| CopyError::Cast { texture: texels.label(), size, element })? as usize)
}

impl Download {
    fn texels(recorder: &mut Recorder, piece: Texels, lease: Leaser) -> Result<Self> {
        let footprint = piece.footprint();
        let chunk = lease(footprint.padded_size())?;
        let rows = Region::new(chunk.buffer(), 0, footprint.padded_size());
        recorder.copy_from_texture(piece, rows, footprint.padded());
        Ok(Self { chunk, contents: Contents::Rows(footprint) })
    }
}
