//! Samplers.

use std::sync::Arc;

use super::Resource;
use crate::{
    Binding, BindingError, CompareFunction, Device, FilterMode, Label, MipmapFilterMode, Result,
    SamplerBindingType, TextureError, backend::SamplerObject, device::debug_as_label,
    error::ensure,
};

/// What a sampler does with coordinates outside 0 to 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum AddressMode {
    /// Takes the nearest edge.
    #[default]
    ClampToEdge,
    /// Tiles the texture.
    Repeat,
    /// Tiles the texture, with every other tile mirrored.
    MirrorRepeat,
}

/// A sampler to create. The default takes the nearest texel, and clamps to the edge.
#[derive(Clone, Copy, Debug)]
pub struct SamplerDescriptor<'a> {
    /// The name for errors and debugging tools.
    pub label: &'a str,
    /// For the first coordinate.
    pub address_mode_u: AddressMode,
    /// For the second coordinate.
    pub address_mode_v: AddressMode,
    /// For the third coordinate.
    pub address_mode_w: AddressMode,
    /// For texels larger than a pixel.
    pub mag_filter: FilterMode,
    /// For texels smaller than a pixel.
    pub min_filter: FilterMode,
    /// Between mip levels.
    pub mipmap_filter: MipmapFilterMode,
    /// The finest mip level to use.
    pub lod_min_clamp: f32,
    /// The coarsest mip level to use.
    pub lod_max_clamp: f32,
    /// Makes it a `sampler_comparison`.
    pub compare: Option<CompareFunction>,
    /// The most anisotropy, which the device may lower. Above 1, every filter must be linear.
    pub anisotropy_clamp: u16,
}

impl Default for SamplerDescriptor<'_> {
    fn default() -> Self {
        Self::new(FilterMode::Nearest, AddressMode::ClampToEdge)
    }
}

impl SamplerDescriptor<'_> {
    /// One filter and one address mode for everything.
    pub fn new(filter: FilterMode, address_mode: AddressMode) -> Self {
        Self {
            label: "",
            address_mode_u: address_mode,
            address_mode_v: address_mode,
            address_mode_w: address_mode,
            mag_filter: filter,
            min_filter: filter,
            mipmap_filter: match filter {
                FilterMode::Nearest => MipmapFilterMode::Nearest,
                FilterMode::Linear => MipmapFilterMode::Linear,
            },
            lod_min_clamp: 0.0,
            lod_max_clamp: 32.0,
            compare: None,
            anisotropy_clamp: 1,
        }
    }
}

/// How a shader filters a texture. Clones share it.
#[derive(Clone)]
pub struct Sampler {
    object: Arc<SamplerObject>,
    _device: Device,
}

debug_as_label!(Sampler, object.label);

impl Sampler {
    /// This sampler, to bind.
    pub fn binding(&self) -> Binding<'_> {
        Binding(Resource::Sampler(&self.object))
    }
}

impl Device {
    /// A sampler with one filter for everything, which clamps to the edge.
    pub fn sampler(&self, filter: FilterMode) -> Result<Sampler> {
        self.create_sampler(&SamplerDescriptor::new(filter, AddressMode::ClampToEdge))
    }

    /// A sampler.
    pub fn create_sampler(&self, descriptor: &SamplerDescriptor) -> Result<Sampler> {
        let SamplerDescriptor { lod_min_clamp: min, lod_max_clamp: max, .. } = *descriptor;
        let (sampler, clamp) = (Label::from(descriptor.label), descriptor.anisotropy_clamp);
        let rises = 0.0 <= min && min <= max && max.is_finite();
        ensure!(rises, TextureError::LodClamp { sampler, min, max });
        let linear = [
            descriptor.mag_filter == FilterMode::Linear,
            descriptor.min_filter == FilterMode::Linear,
            descriptor.mipmap_filter == MipmapFilterMode::Linear,
        ];
        ensure!(
            clamp == 1 || (clamp > 1 && linear == [true; 3]),
            TextureError::Anisotropy { sampler, clamp }
        );
        let ty = match descriptor.compare {
            Some(_) => SamplerBindingType::Comparison,
            None if linear.contains(&true) => SamplerBindingType::Filtering,
            None => SamplerBindingType::NonFiltering,
        };
        let object = self.driver().create_sampler(descriptor, ty)?;
        Ok(Sampler { object, _device: self.clone() })
    }
}

impl SamplerObject {
    pub(crate) fn check_binding(
        &self,
        device: &Device,
        expected: SamplerBindingType,
    ) -> Result<()> {
        use SamplerBindingType::{Filtering, NonFiltering};
        device.driver().id.owns(self.device, "sampler", &self.label)?;
        let found = self.ty;
        ensure!(
            found == expected || (found, expected) == (NonFiltering, Filtering),
            BindingError::SamplerType { sampler: self.label.clone(), found, expected }
        );
        Ok(())
    }
}
