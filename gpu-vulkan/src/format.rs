//! Vulkan's formats for ours.

use ash::vk::{self, Format, FormatFeatureFlags as Feature};
use gpu_core::{AstcChannel, Capabilities, TextureFormat, VertexFormat, backend::Aspects};

/// The formats that differ between adapters.
#[derive(Clone, Copy)]
pub struct Formats {
    depth24: Format,
    depth24_stencil8: Format,
    stencil8: Format,
    pub capabilities: Capabilities,
    /// Whether it has the one vertex format that Vulkan leaves optional.
    pub has_snorm10_vertices: bool,
}

impl Formats {
    pub fn query(instance: &ash::Instance, adapter: vk::PhysicalDevice, is_nvidia: bool) -> Self {
        // SAFETY: the adapter is this instance's, and each format is one of Vulkan 1.0.
        let query =
            |format| unsafe { instance.get_physical_device_format_properties(adapter, format) };
        let has = |format, needed| query(format).optimal_tiling_features.contains(needed);
        let attaches =
            |format| has(format, Feature::DEPTH_STENCIL_ATTACHMENT | Feature::SAMPLED_IMAGE);
        let or = |wanted, otherwise| if attaches(wanted) { wanted } else { otherwise };
        let depth24_stencil8 = or(Format::D24_UNORM_S8_UINT, Format::D32_SFLOAT_S8_UINT);

        let floats = [Format::R32_SFLOAT, Format::R32G32_SFLOAT, Format::R32G32B32A32_SFLOAT];
        let filters = floats.into_iter().all(|it| has(it, Feature::SAMPLED_IMAGE_FILTER_LINEAR));
        let mut capabilities = Capabilities::empty();
        capabilities.set(Capabilities::FLOAT32_FILTERABLE, filters);
        capabilities.set(Capabilities::DEPTH32FLOAT_STENCIL8, attaches(Format::D32_SFLOAT_S8_UINT));
        Self {
            depth24: or(Format::X8_D24_UNORM_PACK32, Format::D32_SFLOAT),
            depth24_stencil8,
            // In memory where a colour target was, NVIDIA's `S8_UINT` can read as zeros after a pass.
            stencil8: if is_nvidia {
                depth24_stencil8
            } else {
                or(Format::S8_UINT, depth24_stencil8)
            },
            capabilities,
            has_snorm10_vertices: query(Format::A2B10G10R10_SNORM_PACK32)
                .buffer_features
                .contains(Feature::VERTEX_BUFFER),
        }
    }

    pub fn raw(&self, format: TextureFormat) -> Format {
        use TextureFormat::*;
        match format {
            R8Unorm => Format::R8_UNORM,
            R8Snorm => Format::R8_SNORM,
            R8Uint => Format::R8_UINT,
            R8Sint => Format::R8_SINT,
            R16Uint => Format::R16_UINT,
            R16Sint => Format::R16_SINT,
            R16Float => Format::R16_SFLOAT,
            R32Uint => Format::R32_UINT,
            R32Sint => Format::R32_SINT,
            R32Float => Format::R32_SFLOAT,
            Rg8Unorm => Format::R8G8_UNORM,
            Rg8Snorm => Format::R8G8_SNORM,
            Rg8Uint => Format::R8G8_UINT,
            Rg8Sint => Format::R8G8_SINT,
            Rg16Uint => Format::R16G16_UINT,
            Rg16Sint => Format::R16G16_SINT,
            Rg16Float => Format::R16G16_SFLOAT,
            Rg32Uint => Format::R32G32_UINT,
            Rg32Sint => Format::R32G32_SINT,
            Rg32Float => Format::R32G32_SFLOAT,
            Rgba8Unorm => Format::R8G8B8A8_UNORM,
            Rgba8Snorm => Format::R8G8B8A8_SNORM,
            Rgba8Uint => Format::R8G8B8A8_UINT,
            Rgba8Sint => Format::R8G8B8A8_SINT,
            Rgba16Uint => Format::R16G16B16A16_UINT,
            Rgba16Sint => Format::R16G16B16A16_SINT,
            Rgba16Float => Format::R16G16B16A16_SFLOAT,
            Rgba32Uint => Format::R32G32B32A32_UINT,
            Rgba32Sint => Format::R32G32B32A32_SINT,
            Rgba32Float => Format::R32G32B32A32_SFLOAT,
            Rgba8UnormSrgb => Format::R8G8B8A8_SRGB,
            Bgra8Unorm => Format::B8G8R8A8_UNORM,
            Bgra8UnormSrgb => Format::B8G8R8A8_SRGB,
            Rgb9e5Ufloat => Format::E5B9G9R9_UFLOAT_PACK32,
            Rgb10a2Uint => Format::A2B10G10R10_UINT_PACK32,
            Rgb10a2Unorm => Format::A2B10G10R10_UNORM_PACK32,
            Rg11b10Ufloat => Format::B10G11R11_UFLOAT_PACK32,
            Depth16Unorm => Format::D16_UNORM,
            Depth32Float => Format::D32_SFLOAT,
            Depth32FloatStencil8 => Format::D32_SFLOAT_S8_UINT,
            Bc1RgbaUnorm => Format::BC1_RGBA_UNORM_BLOCK,
            Bc1RgbaUnormSrgb => Format::BC1_RGBA_SRGB_BLOCK,
            Bc2RgbaUnorm => Format::BC2_UNORM_BLOCK,
            Bc2RgbaUnormSrgb => Format::BC2_SRGB_BLOCK,
            Bc3RgbaUnorm => Format::BC3_UNORM_BLOCK,
            Bc3RgbaUnormSrgb => Format::BC3_SRGB_BLOCK,
            Bc7RgbaUnorm => Format::BC7_UNORM_BLOCK,
            Bc7RgbaUnormSrgb => Format::BC7_SRGB_BLOCK,
            Etc2Rgb8Unorm => Format::ETC2_R8G8B8_UNORM_BLOCK,
            Etc2Rgb8UnormSrgb => Format::ETC2_R8G8B8_SRGB_BLOCK,
            Etc2Rgb8A1Unorm => Format::ETC2_R8G8B8A1_UNORM_BLOCK,
            Etc2Rgb8A1UnormSrgb => Format::ETC2_R8G8B8A1_SRGB_BLOCK,
            Etc2Rgba8Unorm => Format::ETC2_R8G8B8A8_UNORM_BLOCK,
            Etc2Rgba8UnormSrgb => Format::ETC2_R8G8B8A8_SRGB_BLOCK,
            Bc4RUnorm => Format::BC4_UNORM_BLOCK,
            Bc4RSnorm => Format::BC4_SNORM_BLOCK,
            Bc5RgUnorm => Format::BC5_UNORM_BLOCK,
            Bc5RgSnorm => Format::BC5_SNORM_BLOCK,
            EacR11Unorm => Format::EAC_R11_UNORM_BLOCK,
            EacR11Snorm => Format::EAC_R11_SNORM_BLOCK,
            EacRg11Unorm => Format::EAC_R11G11_UNORM_BLOCK,
            EacRg11Snorm => Format::EAC_R11G11_SNORM_BLOCK,
            Bc6hRgbUfloat => Format::BC6H_UFLOAT_BLOCK,
            Bc6hRgbFloat => Format::BC6H_SFLOAT_BLOCK,
            Depth24Plus => self.depth24,
            Depth24PlusStencil8 => self.depth24_stencil8,
            Stencil8 => self.stencil8,
            // Both list the blocks in the same order, and Vulkan has each in linear and then sRGB.
            Astc { block, channel } => {
                let srgb = i32::from(channel == AstcChannel::UnormSrgb);
                Format::from_raw(Format::ASTC_4X4_UNORM_BLOCK.as_raw() + 2 * block as i32 + srgb)
            }
            _ => unreachable!("no capability offers {format:?}"),
        }
    }

    /// The aspects of Vulkan's format, which may have a depth that ours lacks.
    pub fn raw_aspects(&self, format: TextureFormat) -> vk::ImageAspectFlags {
        match format {
            TextureFormat::Stencil8 if self.stencil8 != Format::S8_UINT => {
                aspect_flags(Aspects::DEPTH | Aspects::STENCIL)
            }
            _ => aspect_flags(Aspects::of(format)),
        }
    }
}

pub fn vertex_format(format: VertexFormat) -> Format {
    use VertexFormat::*;
    match format {
        Uint8 => Format::R8_UINT,
        Uint8x2 => Format::R8G8_UINT,
        Uint8x4 => Format::R8G8B8A8_UINT,
        Uint16 => Format::R16_UINT,
        Uint16x2 => Format::R16G16_UINT,
        Uint16x4 => Format::R16G16B16A16_UINT,
        Uint32 => Format::R32_UINT,
        Uint32x2 => Format::R32G32_UINT,
        Uint32x3 => Format::R32G32B32_UINT,
        Uint32x4 => Format::R32G32B32A32_UINT,
        Sint8 => Format::R8_SINT,
        Sint8x2 => Format::R8G8_SINT,
        Sint8x4 => Format::R8G8B8A8_SINT,
        Sint16 => Format::R16_SINT,
        Sint16x2 => Format::R16G16_SINT,
        Sint16x4 => Format::R16G16B16A16_SINT,
        Sint32 => Format::R32_SINT,
        Sint32x2 => Format::R32G32_SINT,
        Sint32x3 => Format::R32G32B32_SINT,
        Sint32x4 => Format::R32G32B32A32_SINT,
        Unorm8 => Format::R8_UNORM,
        Unorm8x2 => Format::R8G8_UNORM,
        Unorm8x4 => Format::R8G8B8A8_UNORM,
        Unorm16 => Format::R16_UNORM,
        Unorm16x2 => Format::R16G16_UNORM,
        Unorm16x4 => Format::R16G16B16A16_UNORM,
        Snorm8 => Format::R8_SNORM,
        Snorm8x2 => Format::R8G8_SNORM,
        Snorm8x4 => Format::R8G8B8A8_SNORM,
        Snorm16 => Format::R16_SNORM,
        Snorm16x2 => Format::R16G16_SNORM,
        Snorm16x4 => Format::R16G16B16A16_SNORM,
        Float16 => Format::R16_SFLOAT,
        Float16x2 => Format::R16G16_SFLOAT,
        Float16x4 => Format::R16G16B16A16_SFLOAT,
        Float32 => Format::R32_SFLOAT,
        Float32x2 => Format::R32G32_SFLOAT,
        Float32x3 => Format::R32G32B32_SFLOAT,
        Float32x4 => Format::R32G32B32A32_SFLOAT,
        Unorm10_10_10_2 => Format::A2B10G10R10_UNORM_PACK32,
        Snorm10_10_10_2 => Format::A2B10G10R10_SNORM_PACK32,
        Unorm8x4Bgra => Format::B8G8R8A8_UNORM,
        _ => unreachable!("no capability offers {format:?}"),
    }
}

pub fn aspect_flags(aspects: Aspects) -> vk::ImageAspectFlags {
    let flag = |aspect| match aspect {
        Aspects::COLOR => vk::ImageAspectFlags::COLOR,
        Aspects::DEPTH => vk::ImageAspectFlags::DEPTH,
        _ => vk::ImageAspectFlags::STENCIL,
    };
    aspects.iter().map(flag).fold(Default::default(), |all, flag| all | flag)
}
