//! Textures. Reading them is with the queue.

use std::sync::Arc;

use bytemuck::Pod;

use super::TextureSlice;
use crate::{
    Binding, Device, DeviceError, Extent3d, Label, Limits, Result, TextureDimension, TextureError,
    TextureFormat, TextureUsages, TextureView, TextureViewDescriptor,
    backend::{self, TextureObject, TextureShape},
    device::debug_as_label,
    error::ensure,
    format::{Abilities, check_sample_count},
};

/// A texture to create. Start from [`new`](Self::new).
#[derive(Clone, Copy, Debug)]
pub struct TextureDescriptor<'a> {
    /// The name for errors and debugging tools.
    pub label: &'a str,
    /// The size of mip level 0, with the layers of a 2D texture on the third axis.
    pub size: Extent3d,
    /// The number of mip levels.
    pub mip_level_count: u32,
    /// 1 or 4.
    pub sample_count: u32,
    /// 1D, 2D or 3D. Arrays and cubes are 2D textures with layers.
    pub dimension: TextureDimension,
    /// The format of its texels.
    pub format: TextureFormat,
    /// What it may be used for. With `None`, all that the other fields allow.
    pub usages: Option<TextureUsages>,
    /// Other formats that its views may have: its own with or without sRGB.
    pub view_formats: &'a [TextureFormat],
}

impl TextureDescriptor<'_> {
    /// A 2D texture with one layer, one mip level and one sample.
    pub fn new(format: TextureFormat, [width, height]: [u32; 2]) -> Self {
        Self {
            label: "",
            size: Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: TextureDimension::D2,
            format,
            usages: None,
            view_formats: &[],
        }
    }
}

/// An image in GPU memory. Clones share it, and the last drop frees it once the GPU has finished
/// with it.
///
/// ```
/// # use gpu_core::*;
/// # fn f(gpu: Device) -> Result<()> {
/// let texture = gpu.texture_from(TextureFormat::Rgba8Unorm, [2, 1], &[[9u8; 4], [7; 4]])?;
/// assert_eq!(texture.region([1, 0, 0], [1, 1, 1]).read::<u8>()?, [7; 4]);
/// # Ok(()) }
/// ```
#[derive(Clone)]
pub struct Texture {
    /// Of the whole texture.
    view: TextureView,
}

debug_as_label!(Texture, view.object.label);

impl Device {
    /// A zeroed 2D texture, with every usage that its format allows.
    pub fn texture(&self, format: TextureFormat, size: [u32; 2]) -> Result<Texture> {
        self.create_texture(&TextureDescriptor::new(format, size))
    }

    /// Like [`texture`](Self::texture), holding `texels`: rows from the top, without padding.
    pub fn texture_from<T: Pod>(
        &self,
        format: TextureFormat,
        size: [u32; 2],
        texels: &[T],
    ) -> Result<Texture> {
        let texture = self.texture(format, size)?;
        self.queue().write_texture(&texture, texels)?;
        Ok(texture)
    }

    /// A zeroed texture.
    pub fn create_texture(&self, descriptor: &TextureDescriptor) -> Result<Texture> {
        let (descriptor, queues) = (self.check_texture(descriptor)?, &self.0.queues);
        let needs_zeros = self.driver().needs.zeroing && descriptor.shape.format.is_compressed();
        let zeros = needs_zeros.then(|| queues.zeros()).transpose()?;
        Texture::new(self, &queues.allocate(|| self.driver().create_texture(&descriptor, zeros))?)
    }

    pub(crate) fn check_texture<'a>(
        &self,
        descriptor: &TextureDescriptor<'a>,
    ) -> Result<backend::TextureDescriptor<'a>> {
        let TextureDescriptor { size, mip_level_count, sample_count, dimension, format, .. } =
            *descriptor;
        let label = Label::from(descriptor.label);
        let shape = TextureShape { size, mip_level_count, sample_count, dimension, format };
        let abilities = self.check_format(&label, format)?;
        check_shape(&label, &shape, abilities, self.limits())?;
        let usages = check_usages(&label, &shape, abilities, descriptor.usages)?;
        for &view in descriptor.view_formats {
            ensure!(
                view.remove_srgb_suffix() == format.remove_srgb_suffix(),
                TextureError::IncompatibleViewFormat { texture: label, format, view }
            );
        }
        let view_format = descriptor.view_formats.iter().copied().find(|&view| view != format);
        // Drivers do not all fail cleanly past their largest allocation.
        let bytes = format.theoretical_memory_footprint(size).saturating_mul(sample_count.into());
        ensure!(bytes <= self.info().limits.max_buffer_size, DeviceError::OutOfMemory);
        Ok(backend::TextureDescriptor { label: descriptor.label, shape, usages, view_format })
    }
}

fn check_shape(
    label: &Label,
    shape: &TextureShape,
    abilities: Abilities,
    limits: &Limits,
) -> Result<()> {
    let TextureShape { size, mip_level_count: count, sample_count, dimension, format } = *shape;
    let texture = label.clone();
    let (flat, deep) = (limits.max_texture_dimension_2d, limits.max_texture_dimension_3d);
    let most = match dimension {
        TextureDimension::D1 => [limits.max_texture_dimension_1d, 1, 1],
        TextureDimension::D2 => [flat, flat, limits.max_texture_array_layers],
        TextureDimension::D3 => [deep; 3],
    };
    let axes = [size.width, size.height, size.depth_or_array_layers];
    ensure!(
        axes.iter().zip(most).all(|(axis, most)| (1..=most).contains(axis)),
        TextureError::Size { texture, size, limit: extent(most) }
    );
    ensure!(
        dimension == TextureDimension::D2
            || !(format.is_compressed() || format.is_depth_stencil_format()),
        TextureError::FormatDimension { texture, format, dimension }
    );
    ensure!(
        size.physical_size(format) == size,
        TextureError::PartialBlocks { texture, size, block: format.block_dimensions() }
    );
    let limit = size.max_mips(dimension);
    ensure!((1..=limit).contains(&count), TextureError::MipLevelCount { texture, count, limit });
    check_sample_count(label, format, abilities, sample_count)?;
    ensure!(
        sample_count == 1 || (dimension, axes[2], count) == (TextureDimension::D2, 1, 1),
        TextureError::MultisampledShape { texture }
    );
    Ok(())
}

pub(super) fn extent([width, height, depth_or_array_layers]: [u32; 3]) -> Extent3d {
    Extent3d { width, height, depth_or_array_layers }
}

/// Checks the usages of a texture, or of a view in the shape's format. `None` is all that are allowed.
pub(super) fn check_usages(
    label: &Label,
    shape: &TextureShape,
    abilities: Abilities,
    usages: Option<TextureUsages>,
) -> Result<TextureUsages> {
    let TextureShape { format, dimension, sample_count, .. } = *shape;
    let texture = label.clone();
    let mut allowed = abilities.usages;
    if dimension == TextureDimension::D1 {
        allowed -= TextureUsages::RENDER_ATTACHMENT;
    }
    let usages = usages.unwrap_or(match sample_count {
        1 => allowed,
        _ => allowed - TextureUsages::STORAGE_BINDING,
    });
    ensure!(
        !usages.is_empty() && TextureUsages::all().contains(usages),
        TextureError::InvalidUsages { texture, usages }
    );
    ensure!(
        allowed.contains(usages),
        TextureError::FormatUsages { texture, format, dimension, usages, allowed }
    );
    let exclusive = TextureUsages::RENDER_ATTACHMENT | TextureUsages::STORAGE_BINDING;
    ensure!(
        sample_count == 1 || usages & exclusive == TextureUsages::RENDER_ATTACHMENT,
        TextureError::MultisampledUsages { texture, usages }
    );
    Ok(usages)
}

impl Texture {
    pub(crate) fn new(device: &Device, object: &Arc<TextureObject>) -> Result<Self> {
        Ok(Self { view: TextureView::new(device, object, &TextureViewDescriptor::default())? })
    }

    /// The size of mip level 0.
    pub fn size(&self) -> Extent3d {
        self.object().shape.size
    }

    /// The width of mip level 0.
    pub fn width(&self) -> u32 {
        self.size().width
    }

    /// The height of mip level 0.
    pub fn height(&self) -> u32 {
        self.size().height
    }

    /// The number of mip levels.
    pub fn mip_level_count(&self) -> u32 {
        self.object().shape.mip_level_count
    }

    /// The number of samples in a texel.
    pub fn sample_count(&self) -> u32 {
        self.object().shape.sample_count
    }

    /// 1D, 2D or 3D.
    pub fn dimension(&self) -> TextureDimension {
        self.object().shape.dimension
    }

    /// The format of its texels.
    pub fn format(&self) -> TextureFormat {
        self.object().shape.format
    }

    /// What it may be used for.
    pub fn usages(&self) -> TextureUsages {
        self.object().usages
    }

    /// The name that it was given.
    pub fn label(&self) -> &str {
        self.object().label.as_str()
    }

    /// The view of all of it, which every texture comes with.
    pub fn view(&self) -> &TextureView {
        &self.view
    }

    /// A view of part of it, or in another format or dimension.
    pub fn create_view(&self, descriptor: &TextureViewDescriptor) -> Result<TextureView> {
        TextureView::new(self.device(), self.object(), descriptor)
    }

    /// The whole texture, to bind.
    pub fn binding(&self) -> Binding<'_> {
        self.view.binding()
    }

    /// All layers of one mip level, to copy, write or read.
    pub fn mip_level(&self, level: u32) -> TextureSlice<'_> {
        TextureSlice { mip_level: level, ..self.into() }
    }

    /// A box in mip level 0: see [`TextureSlice::region`].
    pub fn region(&self, origin: [u32; 3], size: [u32; 3]) -> TextureSlice<'_> {
        self.mip_level(0).region(origin, size)
    }

    pub(crate) fn object(&self) -> &Arc<TextureObject> {
        &self.view.object.texture
    }

    pub(crate) fn device(&self) -> &Device {
        &self.view.device
    }
}
