//! What each texture format can do, by WebGPU's tables.

use wgpu_types::{Features, TextureFormatFeatureFlags as Flags};

use crate::{
    Capabilities, Device, Label, Result, StorageTextureAccess, TextureAspect, TextureError,
    TextureFormat, TextureSampleType, TextureUsages, backend::Aspects, error::ensure,
};

/// The capabilities that add to what formats can do, with the names that `wgpu-types` has for them.
pub const FORMAT_FEATURES: [(Capabilities, Features); 5] = [
    (Capabilities::TEXTURE_COMPRESSION_BC, Features::TEXTURE_COMPRESSION_BC),
    (Capabilities::TEXTURE_COMPRESSION_ETC2, Features::TEXTURE_COMPRESSION_ETC2),
    (Capabilities::TEXTURE_COMPRESSION_ASTC, Features::TEXTURE_COMPRESSION_ASTC),
    (Capabilities::DEPTH32FLOAT_STENCIL8, Features::DEPTH32FLOAT_STENCIL8),
    (Capabilities::FLOAT32_FILTERABLE, Features::FLOAT32_FILTERABLE),
];

/// What a format can do on one device.
#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    pub usages: TextureUsages,
    flags: Flags,
}

impl Abilities {
    pub fn can_multisample(self) -> bool {
        self.flags.contains(Flags::MULTISAMPLE_X4)
    }

    pub fn can_resolve(self) -> bool {
        self.flags.contains(Flags::MULTISAMPLE_RESOLVE)
    }

    pub fn can_blend(self) -> bool {
        self.flags.contains(Flags::BLENDABLE)
    }

    pub fn can_store(self, access: StorageTextureAccess) -> bool {
        self.flags.contains(match access {
            StorageTextureAccess::WriteOnly => Flags::STORAGE_WRITE_ONLY,
            StorageTextureAccess::ReadOnly => Flags::STORAGE_READ_ONLY,
            StorageTextureAccess::ReadWrite => Flags::STORAGE_READ_WRITE,
        })
    }
}

impl Capabilities {
    fn format_features(self) -> Features {
        let held = FORMAT_FEATURES.into_iter().filter(|&(ours, _)| self.contains(ours));
        held.fold(Features::empty(), |all, (_, features)| all | features)
    }

    pub(crate) fn abilities(self, format: TextureFormat) -> Abilities {
        let features = format.guaranteed_format_features(self.format_features());
        let usages = TextureUsages::from_bits_truncate(features.allowed_usages.bits());
        let offered = Self::all().format_features().contains(format.required_features());
        match offered {
            true => Abilities { usages, flags: features.flags },
            false => Abilities { usages: TextureUsages::empty(), flags: Flags::empty() },
        }
    }

    /// How a shader sees `format`; `None` for one with both depth and stencil.
    pub(crate) fn sample_type(self, format: TextureFormat) -> Option<TextureSampleType> {
        format.sample_type(None, Some(self.format_features()))
    }
}

impl Device {
    /// Checks that `object` can have `format` on this device.
    pub(crate) fn check_format(&self, object: &Label, format: TextureFormat) -> Result<Abilities> {
        let abilities = self.capabilities().abilities(format);
        ensure!(
            !abilities.usages.is_empty(),
            TextureError::UnsupportedFormat { object: object.clone(), format }
        );
        let required = format.required_features();
        let needed = FORMAT_FEATURES.into_iter().filter(|it| required == it.1);
        self.require(needed.map(|it| it.0).collect(), format_args!("{format:?} in {object}"))?;
        Ok(abilities)
    }
}

/// Checks that `object`, whose format has these `abilities`, can have `count` samples.
pub(crate) fn check_sample_count(
    object: &Label,
    format: TextureFormat,
    abilities: Abilities,
    count: u32,
) -> Result<()> {
    ensure!(matches!(count, 1 | 4), TextureError::SampleCount { object: object.clone(), count });
    ensure!(
        count == 1 || abilities.can_multisample(),
        TextureError::MultisampledFormat { object: object.clone(), format }
    );
    Ok(())
}

impl Aspects {
    /// All the aspects of `format`.
    pub fn of(format: TextureFormat) -> Self {
        let mut aspects = Self::empty();
        aspects.set(Self::COLOR, format.has_color_aspect());
        aspects.set(Self::DEPTH, format.has_depth_aspect());
        aspects.set(Self::STENCIL, format.has_stencil_aspect());
        aspects
    }

    /// What `aspect` selects of a texture's `format`, and the format of that part.
    pub(crate) fn select(
        texture: &Label,
        format: TextureFormat,
        aspect: TextureAspect,
    ) -> Result<(Self, TextureFormat)> {
        let missing = || TextureError::MissingAspect { texture: texture.clone(), format, aspect };
        let selected = format.aspect_specific_format(aspect).ok_or_else(missing)?;
        Ok((Self::of(selected), selected))
    }
}
