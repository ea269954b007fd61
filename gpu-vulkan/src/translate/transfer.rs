//! Copies and clears.

use ash::vk::{self, AccessFlags2 as Access, PipelineStageFlags2 as Stage};
use gpu_core::{
    TextureDimension,
    backend::{BufferRange, Pitch, TexelBox, TextureRegion, TextureShape, downcast},
};

use super::Translator;
use crate::{
    format::aspect_flags,
    texture::{Texture, extent},
};

const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// One side of a copy, in Vulkan's terms.
struct Side<'a> {
    image: vk::Image,
    layers: vk::ImageSubresourceLayers,
    offset: vk::Offset3D,
    is_3d: bool,
    texels: &'a TexelBox,
    shape: &'a TextureShape,
}

impl<'a> Translator<'a> {
    pub(super) fn copy_buffer(&self, source: BufferRange, destination: BufferRange) {
        let (from, to) = (self.buffer(source), self.buffer(destination));
        let region = vk::BufferCopy {
            src_offset: source.offset,
            dst_offset: destination.offset,
            size: source.size,
        };
        // SAFETY: see the module's docs.
        unsafe { self.device.raw.cmd_copy_buffer(self.commands, from, to, &[region]) }
    }

    pub(super) fn clear(&self, range: BufferRange) {
        // NVIDIA's driver moves a long fill down to a multiple of 16 bytes, so start one there.
        let (buffer, bytes) = (self.buffer(range), range.bytes());
        let aligned = bytes.start.next_multiple_of(16).min(bytes.end);
        for part in
            [bytes.start..aligned, aligned..bytes.end].into_iter().filter(|part| !part.is_empty())
        {
            let size = part.end - part.start;
            // SAFETY: see the module's docs.
            unsafe { self.device.raw.cmd_fill_buffer(self.commands, buffer, part.start, size, 0) }
        }
    }

    pub(super) fn copy_buffer_to_texture(&self, rows: BufferRange, pitch: Pitch, region: u32) {
        let (buffer, side) = (self.buffer(rows), self.side(region));
        let copy = [side.with_rows(rows, pitch)];
        // SAFETY: see the module's docs.
        unsafe {
            self.device.raw.cmd_copy_buffer_to_image(
                self.commands,
                buffer,
                side.image,
                GENERAL,
                &copy,
            )
        }
    }

    pub(super) fn copy_texture_to_buffer(&self, region: u32, rows: BufferRange, pitch: Pitch) {
        let (buffer, side) = (self.buffer(rows), self.side(region));
        let copy = [side.with_rows(rows, pitch)];
        // SAFETY: see the module's docs.
        unsafe {
            self.device.raw.cmd_copy_image_to_buffer(
                self.commands,
                side.image,
                GENERAL,
                buffer,
                &copy,
            )
        }
    }

    pub(super) fn copy_texture(&self, source: u32, destination: u32) {
        let (from, to) = (self.side(source), self.side(destination));
        let copy = [vk::ImageCopy {
            src_subresource: from.layers,
            src_offset: from.offset,
            dst_subresource: to.layers,
            dst_offset: to.offset,
            extent: extent(from.texels.size_within(from.shape), from.is_3d),
        }];
        // SAFETY: see the module's docs.
        unsafe {
            self.device.raw.cmd_copy_image(
                self.commands,
                from.image,
                GENERAL,
                to.image,
                GENERAL,
                &copy,
            )
        }
    }

    pub(super) fn init_texture(&self, texture: u32) {
        let (device, (image, shape)) = (&self.device.raw, self.texture(texture));
        let whole = [vk::ImageSubresourceRange::default()
            .aspect_mask(self.device.adapter.formats.raw_aspects(shape.format))
            .level_count(vk::REMAINING_MIP_LEVELS)
            .layer_count(vk::REMAINING_ARRAY_LAYERS)];
        let barrier = [vk::ImageMemoryBarrier2::default()
            .dst_stage_mask(Stage::ALL_TRANSFER)
            .dst_access_mask(Access::TRANSFER_WRITE)
            .new_layout(GENERAL)
            .src_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .dst_queue_family_index(vk::QUEUE_FAMILY_IGNORED)
            .image(image)
            .subresource_range(whole[0])];
        let dependency = vk::DependencyInfo::default().image_memory_barriers(&barrier);
        // SAFETY: see the module's docs. Nothing has used the image yet.
        unsafe {
            device.cmd_pipeline_barrier2(self.commands, &dependency);
            if shape.format.is_depth_stencil_format() {
                device.cmd_clear_depth_stencil_image(
                    self.commands,
                    image,
                    GENERAL,
                    &Default::default(),
                    &whole,
                );
            } else if !shape.format.is_compressed() {
                device.cmd_clear_color_image(
                    self.commands,
                    image,
                    GENERAL,
                    &Default::default(),
                    &whole,
                );
            }
        }
    }

    fn texture(&self, texture: u32) -> (vk::Image, &'a TextureShape) {
        let object = &self.list.textures[texture as usize];
        (downcast::<Texture>(&*object.raw).handle.raw, &object.shape)
    }

    fn side(&self, region: u32) -> Side<'a> {
        let TextureRegion { texture, texels } = &self.list.texture_regions[region as usize];
        let (image, shape) = self.texture(*texture);
        let (is_3d, origin) = (shape.dimension == TextureDimension::D3, texels.origin);
        let layers = texels.subresources(shape).layers;
        let layers = vk::ImageSubresourceLayers {
            aspect_mask: aspect_flags(texels.aspects),
            mip_level: texels.mip_level,
            base_array_layer: layers.start,
            layer_count: layers.len() as u32,
        };
        let [x, y, z] =
            [origin.x, origin.y, if is_3d { origin.z } else { 0 }].map(u32::cast_signed);
        Side { image, layers, offset: vk::Offset3D { x, y, z }, is_3d, texels, shape }
    }
}

impl Side<'_> {
    fn with_rows(&self, rows: BufferRange, pitch: Pitch) -> vk::BufferImageCopy {
        let format = self.shape.format;
        let block_size = self.texels.block_size(format).expect("the aspect can be copied");
        let (block_width, block_height) = format.block_dimensions();
        vk::BufferImageCopy {
            buffer_offset: rows.offset,
            buffer_row_length: pitch.bytes_per_row / block_size * block_width,
            buffer_image_height: pitch.rows_per_image * block_height,
            image_subresource: self.layers,
            image_offset: self.offset,
            image_extent: extent(self.texels.size_within(self.shape), self.is_3d),
        }
    }
}
