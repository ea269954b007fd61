//! Copies, clears and the other commands that belong to no pass.

use gpu_core::{
    Extent3d,
    backend::{BufferRange, Command, Pitch, TextureRegion, downcast},
};

use super::Translator;
use crate::{query::QuerySet, texture::Texture};

impl<'a> Translator<'a> {
    /// Records a command that belongs to no pass, and says whether it was one.
    pub(super) fn transfer(&self, encoder: &mut wgpu::CommandEncoder, command: &Command) -> bool {
        match *command {
            Command::CopyBuffer { source: from, destination: to } => {
                encoder.copy_buffer_to_buffer(
                    self.buffer(from),
                    from.offset,
                    self.buffer(to),
                    to.offset,
                    from.size,
                );
            }
            Command::ClearBuffer(range) => {
                encoder.clear_buffer(self.buffer(range), range.offset, Some(range.size))
            }
            Command::CopyBufferToTexture { source, pitch, destination } => {
                let (texels, size) = self.texels(destination);
                encoder.copy_buffer_to_texture(self.rows(source, pitch), texels, size);
            }
            Command::CopyTextureToBuffer { source, destination, pitch } => {
                let (texels, size) = self.texels(source);
                encoder.copy_texture_to_buffer(texels, self.rows(destination, pitch), size);
            }
            Command::CopyTexture { source, destination } => {
                let ((mut from, mut size), (mut to, _)) =
                    (self.texels(source), self.texels(destination));
                // wgpu panics if one copy has layers that were last used in different ways.
                let layers = match from.texture.dimension() {
                    wgpu::TextureDimension::D2 => {
                        std::mem::replace(&mut size.depth_or_array_layers, 1)
                    }
                    _ => 1,
                };
                for _ in 0..layers {
                    encoder.copy_texture_to_texture(from, to, size);
                    (from.origin.z, to.origin.z) = (from.origin.z + 1, to.origin.z + 1);
                }
            }
            Command::WriteTimestamp(query) => {
                encoder.write_timestamp(self.query_set(query.set), query.index)
            }
            Command::ResolveQueries { first, destination: to } => {
                let queries =
                    first.index..first.index + (to.size / u64::from(wgpu::QUERY_SIZE)) as u32;
                encoder.resolve_query_set(
                    self.query_set(first.set),
                    queries,
                    self.buffer(to),
                    to.offset,
                );
            }
            // wgpu zeroes its own textures.
            Command::InitTexture(_) => {}
            _ => return false,
        }
        true
    }

    pub(super) fn query_set(&self, set: u32) -> &'a wgpu::QuerySet {
        &downcast::<QuerySet>(&*self.list.query_sets[set as usize].raw).0
    }

    fn rows(&self, range: BufferRange, pitch: Pitch) -> wgpu::TexelCopyBufferInfo<'a> {
        let layout = wgpu::TexelCopyBufferLayout {
            offset: range.offset,
            bytes_per_row: Some(pitch.bytes_per_row),
            rows_per_image: Some(pitch.rows_per_image),
        };
        wgpu::TexelCopyBufferInfo { buffer: self.buffer(range), layout }
    }

    fn texels(&self, region: u32) -> (wgpu::TexelCopyTextureInfo<'a>, Extent3d) {
        let TextureRegion { texture, texels } = self.list.texture_regions[region as usize];
        let object = &self.list.textures[texture as usize];
        let info = wgpu::TexelCopyTextureInfo {
            texture: &downcast::<Texture>(&*object.raw).raw,
            mip_level: texels.mip_level,
            origin: texels.origin,
            aspect: texels.aspects.selector(object.shape.format),
        };
        (info, texels.size)
    }
}
