//! Textures and their views.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::Arc,
};

use ash::vk::{self, ImageCreateFlags as Flags, ImageUsageFlags as Usage};
use gpu_core::{
    DeviceError, Extent3d, TextureDimension, TextureFormat, TextureUsages, TextureViewDimension,
    backend::{self, Result, Subresources, TextureDescriptor, TextureShape, TextureViewDescriptor},
};
use parking_lot::Mutex;

use crate::{
    device::Shared,
    error::{failed, from_vulkan},
    format::aspect_flags,
    memory::{Memory, Placement},
    owned::Owned,
};

pub struct Texture {
    pub handle: Owned<vk::Image>,
    format: TextureFormat,
    _memory: Memory,
}

impl Texture {
    pub fn new(device: &Arc<Shared>, descriptor: &TextureDescriptor) -> Result<Self> {
        let TextureDescriptor { label, shape, usages, view_format } = *descriptor;
        let TextureShape { size, format, dimension, .. } = shape;
        let is_3d = dimension == TextureDimension::D3;
        let flags = [
            (view_format.is_some(), Flags::MUTABLE_FORMAT),
            (shape.layer_count() >= 6 && size.width == size.height, Flags::CUBE_COMPATIBLE),
            (
                is_3d && usages.contains(TextureUsages::RENDER_ATTACHMENT),
                Flags::TYPE_2D_ARRAY_COMPATIBLE,
            ),
        ];
        let formats =
            [format, view_format.unwrap_or(format)].map(|it| device.adapter.formats.raw(it));
        let mut list = vk::ImageFormatListCreateInfo::default().view_formats(&formats);
        let mut info = vk::ImageCreateInfo::default()
            .flags(flags.into_iter().filter(|it| it.0).fold(Flags::empty(), |all, it| all | it.1))
            .image_type(match dimension {
                TextureDimension::D1 => vk::ImageType::TYPE_1D,
                TextureDimension::D2 => vk::ImageType::TYPE_2D,
                TextureDimension::D3 => vk::ImageType::TYPE_3D,
            })
            .format(formats[0])
            .extent(extent(size, is_3d))
            .mip_levels(shape.mip_level_count)
            .array_layers(shape.layer_count())
            .samples(vk::SampleCountFlags::from_raw(shape.sample_count))
            .usage(view_usage(usages, format) | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        if view_format.is_some() {
            info = info.push_next(&mut list);
        }
        if let families @ [_, _] = &device.adapter.families[..] {
            info = info.sharing_mode(vk::SharingMode::CONCURRENT).queue_family_indices(families);
        }
        check_support(device, &info)?;
        // SAFETY: the driver supports such an image, and the families are distinct.
        let handle =
            Owned::new(device, unsafe { device.raw.create_image(&info, None) })?.named(label);

        // SAFETY: the image is this device's.
        let requirements = unsafe { device.raw.get_image_memory_requirements(handle.raw) };
        if requirements.size > device.adapter.info.limits.max_buffer_size {
            return Err(DeviceError::OutOfMemory);
        }
        let memory = Memory::new(device, requirements, Placement::Device, false)?;
        let allocation = &memory.allocation;
        // SAFETY: the allocation meets the image's requirements, and is its alone.
        unsafe {
            device.raw.bind_image_memory(handle.raw, allocation.memory(), allocation.offset())
        }
        .map_err(from_vulkan)?;
        Ok(Self { handle, format, _memory: memory })
    }
}

/// Vulkan does not promise every combination that WebGPU does.
fn check_support(device: &Shared, info: &vk::ImageCreateInfo) -> Result<()> {
    let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, extent, .. } = *info;
    let adapter = &device.adapter;
    // SAFETY: this only queries the adapter.
    let most = unsafe {
        adapter.instance.raw.get_physical_device_image_format_properties(
            adapter.raw,
            format,
            image_type,
            tiling,
            usage,
            flags,
        )
    };
    let supported = most.is_ok_and(|most| {
        most.sample_counts.contains(info.samples)
            && extent.width <= most.max_extent.width
            && extent.height <= most.max_extent.height
            && extent.depth <= most.max_extent.depth
            && info.mip_levels <= most.max_mip_levels
            && info.array_layers <= most.max_array_layers
    });
    supported
        .then_some(())
        .ok_or_else(|| failed(format_args!("the driver has no such image as {info:?}")))
}

/// A size whose third axis is layers unless `is_3d`.
pub fn extent(size: Extent3d, is_3d: bool) -> vk::Extent3D {
    let depth = if is_3d { size.depth_or_array_layers } else { 1 };
    vk::Extent3D { width: size.width, height: size.height, depth }
}

/// The usages that need a view.
fn view_usage(usages: TextureUsages, format: TextureFormat) -> Usage {
    let flag = |usage| match usage {
        TextureUsages::TEXTURE_BINDING => Usage::SAMPLED,
        TextureUsages::STORAGE_BINDING => Usage::STORAGE,
        TextureUsages::RENDER_ATTACHMENT if format.has_color_aspect() => Usage::COLOR_ATTACHMENT,
        TextureUsages::RENDER_ATTACHMENT => Usage::DEPTH_STENCIL_ATTACHMENT,
        _ => Usage::empty(),
    };
    usages.iter().map(flag).fold(Usage::empty(), |all, flag| all | flag)
}

// SAFETY: the view has just the descriptor's subresources.
unsafe impl backend::Texture for Texture {
    unsafe fn create_view(
        &self,
        descriptor: &TextureViewDescriptor,
    ) -> Result<Box<dyn backend::TextureView>> {
        let device = &self.handle.device;
        let Subresources { aspects, levels, layers } = descriptor.subresources.clone();
        // A view of one aspect keeps the format that has both.
        let format = if self.format.has_color_aspect() { descriptor.format } else { self.format };
        let info = vk::ImageViewCreateInfo::default()
            .image(self.handle.raw)
            .view_type(match descriptor.dimension {
                TextureViewDimension::D1 => vk::ImageViewType::TYPE_1D,
                TextureViewDimension::D2 => vk::ImageViewType::TYPE_2D,
                TextureViewDimension::D2Array => vk::ImageViewType::TYPE_2D_ARRAY,
                TextureViewDimension::Cube => vk::ImageViewType::CUBE,
                TextureViewDimension::CubeArray => vk::ImageViewType::CUBE_ARRAY,
                TextureViewDimension::D3 => vk::ImageViewType::TYPE_3D,
            })
            .format(device.adapter.formats.raw(format))
            .subresource_range(vk::ImageSubresourceRange {
                aspect_mask: aspect_flags(aspects),
                base_mip_level: levels.start,
                level_count: levels.len() as u32,
                base_array_layer: layers.start,
                layer_count: layers.len() as u32,
            });
        let handle = create_view(device, info, view_usage(descriptor.usages, format))?
            .named(descriptor.label);
        Ok(Box::new(TextureView { handle, info, slices: Mutex::default() }))
    }
}

fn create_view(
    device: &Arc<Shared>,
    info: vk::ImageViewCreateInfo,
    usage: Usage,
) -> Result<Owned<vk::ImageView>> {
    let mut usage = vk::ImageViewUsageCreateInfo::default().usage(usage);
    // SAFETY: the front end has checked the view against its image, and its format allows the usage.
    Owned::new(device, unsafe {
        device.raw.create_image_view(&{ info }.push_next(&mut usage), None)
    })
}

pub struct TextureView {
    handle: Owned<vk::ImageView>,
    info: vk::ImageViewCreateInfo<'static>,
    /// The views of a 3D view's slices, made when a pass first draws to each.
    slices: Mutex<HashMap<u32, Owned<vk::ImageView>>>,
}

// SAFETY: it has no methods.
unsafe impl backend::TextureView for TextureView {}

impl TextureView {
    /// The view for a pass to draw to: this one, or one of its depth slices.
    pub fn attachment(&self, device: &Arc<Shared>, slice: Option<u32>) -> Result<vk::ImageView> {
        let Some(slice) = slice else { return Ok(self.raw()) };
        Ok(match self.slices.lock().entry(slice) {
            Entry::Occupied(known) => known.get().raw,
            Entry::Vacant(new) => {
                let mut info = self.info.view_type(vk::ImageViewType::TYPE_2D);
                info.subresource_range.base_array_layer = slice;
                new.insert(create_view(device, info, Usage::COLOR_ATTACHMENT)?).raw
            }
        })
    }

    #[inline]
    pub fn raw(&self) -> vk::ImageView {
        self.handle.raw
    }
}
