//! Texture views, and the rules for binding them.

use std::sync::Arc;

use super::{Resource, texture::check_usages};
use crate::{
    Binding, BindingError, BindingType, Device, Label, Result, TextureAspect, TextureDimension,
    TextureError, TextureFormat, TextureSampleType, TextureUsages, TextureViewDimension,
    backend::{self, Aspects, Subresources, TextureObject, TextureShape, TextureViewObject},
    device::debug_as_label,
    error::ensure,
};

/// A view to create. The default is the whole texture.
#[derive(Clone, Copy, Debug, Default)]
pub struct TextureViewDescriptor<'a> {
    /// The name for errors and debugging tools. If empty, the texture's is used.
    pub label: &'a str,
    /// The texture's format, or one of its `view_formats`.
    pub format: Option<TextureFormat>,
    /// With `None`, the texture's dimension, and an array if the texture has several layers.
    pub dimension: Option<TextureViewDimension>,
    /// With `None`, those of the texture's usages that the view's format allows.
    pub usages: Option<TextureUsages>,
    /// Depth or stencil alone, for a format that has both.
    pub aspect: TextureAspect,
    /// The first mip level.
    pub base_mip_level: u32,
    /// With `None`, all the levels that follow.
    pub mip_level_count: Option<u32>,
    /// The first layer.
    pub base_array_layer: u32,
    /// With `None`, as many layers as the dimension takes.
    pub array_layer_count: Option<u32>,
}

/// A texture as a shader or a render pass sees it. It keeps its texture alive.
#[derive(Clone)]
pub struct TextureView {
    pub(crate) object: Arc<TextureViewObject>,
    pub(crate) device: Device,
}

debug_as_label!(TextureView, object.label);

impl TextureView {
    /// This view, to bind.
    pub fn binding(&self) -> Binding<'_> {
        Binding(Resource::View(&self.object))
    }

    /// The format in which it shows the texels.
    pub fn format(&self) -> TextureFormat {
        self.object.format
    }

    pub(super) fn new(
        device: &Device,
        texture: &Arc<TextureObject>,
        descriptor: &TextureViewDescriptor,
    ) -> Result<Self> {
        let TextureObject { label, shape, .. } = &**texture;
        let (aspects, own_format) = Aspects::select(label, shape.format, descriptor.aspect)?;
        let format = descriptor.format.unwrap_or(own_format);
        ensure!(
            format == own_format || Some(format) == texture.view_format,
            TextureError::ViewFormat { texture: label.clone(), format }
        );

        let abilities = device.capabilities().abilities(format);
        let usages = descriptor.usages.unwrap_or(texture.usages & abilities.usages);
        check_usage(label, texture.usages, usages & TextureUsages::all())?;
        let as_viewed = TextureShape { format, sample_count: 1, ..*shape };
        check_usages(label, &as_viewed, abilities, Some(usages))?;
        let (dimension, subresources) = check_extent(label, shape, aspects, descriptor)?;

        let label = Some(descriptor.label).filter(|it| !it.is_empty()).unwrap_or(label.as_str());
        let descriptor =
            backend::TextureViewDescriptor { label, format, dimension, usages, subresources };
        let sample_type = device.capabilities().sample_type(format);
        let object = device.driver().create_texture_view(texture, descriptor, sample_type)?;
        Ok(Self { object, device: device.clone() })
    }
}

/// Fills in the dimension, the levels and the layers, and checks them.
fn check_extent(
    label: &Label,
    shape: &TextureShape,
    aspects: Aspects,
    descriptor: &TextureViewDescriptor,
) -> Result<(TextureViewDimension, Subresources)> {
    use TextureViewDimension as View;
    let TextureShape { size, dimension, sample_count: samples, .. } = *shape;
    let texture = label.clone();
    let view = descriptor.dimension.unwrap_or(match dimension {
        TextureDimension::D1 => View::D1,
        TextureDimension::D2 if shape.layer_count() == 1 => View::D2,
        TextureDimension::D2 => View::D2Array,
        TextureDimension::D3 => View::D3,
    });
    ensure!(
        view.compatible_texture_dimension() == dimension && (samples == 1 || view == View::D2),
        TextureError::ViewDimension { texture, dimension, samples, view }
    );

    let range =
        |start: u32, len: Option<u32>, end| start..len.map_or(end, |it| start.saturating_add(it));
    let count = shape.mip_level_count;
    let levels = range(descriptor.base_mip_level, descriptor.mip_level_count, count);
    ensure!(
        !levels.is_empty() && levels.end <= count,
        TextureError::MipLevelRange { texture, levels, count }
    );
    let fixed = match view {
        View::D1 | View::D2 | View::D3 => Some(1),
        View::Cube => Some(6),
        View::D2Array | View::CubeArray => None,
    };
    let count = shape.layer_count();
    let layers = range(descriptor.base_array_layer, descriptor.array_layer_count.or(fixed), count);
    ensure!(
        !layers.is_empty() && layers.end <= count,
        TextureError::LayerRange { texture, layers, count }
    );

    let (count, is_cube) =
        (layers.end - layers.start, matches!(view, View::Cube | View::CubeArray));
    ensure!(
        fixed.is_none_or(|fixed| fixed == count) && (!is_cube || count.is_multiple_of(6)),
        TextureError::ViewLayerCount { texture, view, count }
    );
    ensure!(!is_cube || size.width == size.height, TextureError::CubeNotSquare { texture, size });
    Ok((view, Subresources { aspects, levels, layers }))
}

#[inline]
pub(super) fn check_usage(
    label: &Label,
    usages: TextureUsages,
    needed: TextureUsages,
) -> Result<()> {
    ensure!(
        usages.contains(needed),
        TextureError::MissingUsage { texture: label.clone(), needed, usages }
    );
    Ok(())
}

impl TextureViewObject {
    /// Checks that this is one of `device`'s views, and that it has the usage.
    pub(crate) fn check(&self, device: &Device, needed: TextureUsages) -> Result<()> {
        device.driver().id.owns(self.texture.device, "texture", &self.label)?;
        check_usage(&self.label, self.usages, needed)
    }

    /// Checks that this can be bound as `ty`, which is a texture or a storage texture.
    pub(crate) fn check_binding(&self, device: &Device, ty: BindingType) -> Result<()> {
        let (view, found) = (|| self.label.clone(), self.format);
        let (expected, multisampled) = match ty {
            BindingType::Texture { sample_type, view_dimension, multisampled } => {
                self.check(device, TextureUsages::TEXTURE_BINDING)?;
                let own =
                    self.sample_type.ok_or_else(|| BindingError::BothAspects { view: view() })?;
                let loadable =
                    matches!(own, TextureSampleType::Float { .. } | TextureSampleType::Depth);
                ensure!(
                    own == sample_type
                        || (loadable
                            && sample_type == TextureSampleType::Float { filterable: false }),
                    BindingError::SampleType { view: view(), format: found, expected: sample_type }
                );
                (view_dimension, multisampled)
            }
            BindingType::StorageTexture { format: expected, view_dimension, .. } => {
                self.check(device, TextureUsages::STORAGE_BINDING)?;
                ensure!(
                    found == expected,
                    BindingError::StorageFormat { view: view(), found, expected }
                );
                let count = self.subresources.levels.len();
                ensure!(count == 1, BindingError::StorageMipLevels { view: view(), count });
                (view_dimension, false)
            }
            _ => unreachable!("the caller has matched the kind"),
        };
        let (found, samples) = (self.dimension, self.texture.shape.sample_count);
        ensure!(found == expected, BindingError::ViewDimension { view: view(), found, expected });
        ensure!(
            multisampled == (samples > 1),
            BindingError::Multisampling { view: view(), samples, multisampled }
        );
        Ok(())
    }
}
