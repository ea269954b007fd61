//! Textures and their views.

use std::sync::Arc;

use gpu_core::{
    DeviceError, TextureUsages,
    TextureViewDimension::{Cube, CubeArray, D2Array},
    backend::{self, Result, Subresources, TextureDescriptor, TextureShape, TextureViewDescriptor},
};

use crate::{device::label, shared::Shared};

pub struct Texture {
    pub raw: wgpu::Texture,
    device: Arc<Shared>,
}

fn usage(usages: TextureUsages) -> wgpu::TextureUsages {
    wgpu::TextureUsages::from_bits_truncate(usages.bits())
}

impl Texture {
    pub fn imported(device: &Arc<Shared>, raw: wgpu::Texture) -> Self {
        Self { raw, device: device.clone() }
    }

    pub fn new(device: &Arc<Shared>, descriptor: &TextureDescriptor) -> Result<Self> {
        let TextureShape { mut size, mip_level_count, sample_count, dimension, format } =
            descriptor.shape;
        // On Vulkan, wgpu prepares a texture for cube views only if its layers are whole cubes.
        let layers = descriptor.shape.layer_count();
        if layers > 6
            && size.width == size.height
            && descriptor.usages.contains(TextureUsages::TEXTURE_BINDING)
        {
            let limit = device.raw.limits().max_texture_array_layers;
            size.depth_or_array_layers = layers.next_multiple_of(6).min(limit);
        }
        let raw = device.scoped(|device| {
            device.create_texture(&wgpu::TextureDescriptor {
                label: label(descriptor.label).as_deref(),
                size,
                mip_level_count,
                sample_count,
                dimension,
                format,
                usage: usage(descriptor.usages),
                view_formats: descriptor.view_format.as_slice(),
                texture_binding_view_dimension: None,
            })
        })?;
        Ok(Self { raw, device: device.clone() })
    }
}

// SAFETY: the view has just the descriptor's subresources.
unsafe impl backend::Texture for Texture {
    unsafe fn create_view(
        &self,
        descriptor: &TextureViewDescriptor,
    ) -> Result<Box<dyn backend::TextureView>> {
        let Subresources { aspects, levels, layers } = &descriptor.subresources;
        let mut dimension = descriptor.dimension;
        if matches!(dimension, Cube | CubeArray)
            && !self.raw.depth_or_array_layers().is_multiple_of(6)
        {
            if descriptor.usages.contains(TextureUsages::TEXTURE_BINDING) {
                let message = "wgpu has no cube view of a texture so close to the limit on layers";
                return Err(DeviceError::Backend { message: message.into() });
            }
            // Nothing can use this view.
            dimension = D2Array;
        }
        let raw = self.device.scoped(|_| {
            self.raw.create_view(&wgpu::TextureViewDescriptor {
                label: label(descriptor.label).as_deref(),
                format: Some(descriptor.format),
                dimension: Some(dimension),
                usage: Some(usage(descriptor.usages)),
                aspect: aspects.selector(self.raw.format()),
                base_mip_level: levels.start,
                mip_level_count: Some(levels.len() as u32),
                base_array_layer: layers.start,
                array_layer_count: Some(layers.len() as u32),
                swizzle: Default::default(),
            })
        })?;
        Ok(Box::new(TextureView(raw)))
    }
}

pub struct TextureView(pub wgpu::TextureView);

// SAFETY: it has no methods.
unsafe impl backend::TextureView for TextureView {}
