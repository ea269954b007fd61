//! A pipeline as its bindings see it: the shader's variables, matched to a layout.

use std::sync::Arc;

use super::Layout;
use crate::{
    BindGroupLayout, BindingError, BindingType, Device, Label, PipelineError, PipelineLayout,
    Result, SamplerBindingType, StorageTextureAccess, TextureSampleType,
    backend::Slot,
    error::ensure,
    resource::{Element, GroupLayout, Owner},
    shader::{Reflection, Shape, Variable},
};

pub(crate) struct Interface {
    pub label: Label,
    pub shader: Reflection,
    pub layout: Arc<Layout>,
    /// The layout's groups that are not empty.
    pub groups: Vec<ExpectedGroup>,
    /// Whether the layout has a writable entry, without which no two can conflict.
    pub has_writable: bool,
}

/// A group of a pipeline's layout, as its shader uses it.
pub(crate) struct ExpectedGroup {
    pub index: u32,
    pub layout: Arc<GroupLayout>,
    /// The index of each entry's variable, if the shader uses the entry.
    pub variables: Vec<Option<usize>>,
}

impl ExpectedGroup {
    fn new(index: u32, layout: &Arc<GroupLayout>, shader: &Reflection) -> Self {
        let mut variables = vec![None; layout.entries.len()];
        for (variable, Variable { slot, .. }) in shader.variables.iter().enumerate() {
            if slot.location.group == index
                && let Some(position) = layout.position(slot.location.binding)
            {
                variables[position] = Some(variable);
            }
        }
        Self { index, layout: layout.clone(), variables }
    }
}

impl Interface {
    pub fn new(
        device: &Device,
        label: Label,
        mut shader: Reflection,
        explicit: Option<&PipelineLayout>,
    ) -> Result<Self> {
        let needed = shader.immediate_size();
        let layout = match explicit {
            Some(PipelineLayout { inner, device: owner }) => {
                device.driver().id.owns(owner.driver().id, "pipeline layout", &inner.label)?;
                inner.clone()
            }
            None => {
                let slots = slots(&shader);
                Layout::check_automatic(&label, &slots, needed, device.limits())?;
                Arc::new(Layout::automatic(device, &label, &slots, needed)?)
            }
        };
        let size = layout.immediate_size;
        ensure!(
            needed <= size,
            PipelineError::LayoutImmediateSize { pipeline: label, needed, size }
        );
        for variable in &mut shader.variables {
            let ty = check_entry(&label, variable, &layout)?;
            // Given textures and samplers follow the layout too, which alone can rule out filtering.
            if !matches!(ty, BindingType::Buffer { .. }) {
                variable.slot.ty = ty;
            }
        }
        check_filtering(&label, &shader)?;
        let groups: Vec<_> = ((0..).zip(&layout.groups))
            .filter_map(|(index, group)| Some(ExpectedGroup::new(index, group.as_ref()?, &shader)))
            .collect();
        let has_writable =
            groups.iter().flat_map(|group| &group.layout.roles).any(|role| role.is_writable());
        Ok(Self { label, shader, layout, groups, has_writable })
    }

    pub fn slots(&self) -> Vec<Slot> {
        slots(&self.shader)
    }

    /// The layout of a group, which is empty where the pipeline has none.
    pub fn bind_group_layout(&self, device: &Device, index: u32) -> Result<BindGroupLayout> {
        device.limits().check_group_index(&self.label, index)?;
        let inner = match self.layout.group(index) {
            Some(group) => group.clone(),
            None => GroupLayout::new(device, self.label.clone(), Vec::new(), Owner::User)?,
        };
        Ok(BindGroupLayout { inner, device: device.clone() })
    }

    /// Checks a host type against the variable `name`.
    #[inline]
    pub fn check_type(&self, name: &str, shape: &Shape, element: &Element) -> Result<()> {
        ensure!(
            shape.fits(element),
            BindingError::TypeMismatch {
                pipeline: self.label.clone(),
                variable: name.to_owned(),
                element: (element.name)(),
                layout: shape.description.clone(),
            }
        );
        Ok(())
    }
}

fn slots(shader: &Reflection) -> Vec<Slot> {
    shader.variables.iter().map(|variable| variable.slot).collect()
}

/// Finds a variable's entry in the layout, checks that the two agree, and returns the entry's type.
fn check_entry(pipeline: &Label, variable: &Variable, layout: &Layout) -> Result<BindingType> {
    let Slot { location, ty: shader, stages, .. } = variable.slot;
    let (pipeline, variable) = (pipeline.clone(), variable.name.clone());
    let found = layout
        .group(location.group)
        .and_then(|group| group.position(location.binding).map(|position| group.entries[position]));
    let Some(entry) = found else {
        return Err(PipelineError::NotInLayout { pipeline, variable, location }.into());
    };
    ensure!(
        entry.visibility.contains(stages),
        PipelineError::NotVisible { pipeline, variable, stages }
    );
    ensure!(
        serves(entry.ty, shader),
        PipelineError::LayoutType { pipeline, variable, shader, layout: entry.ty }
    );
    if let BindingType::Buffer { min_binding_size: needed, .. } = shader
        && let BindingType::Buffer { min_binding_size: size @ 1.., .. } = entry.ty
    {
        ensure!(
            size >= needed,
            PipelineError::LayoutBindingSize { pipeline, variable, needed, size }
        );
    }
    Ok(entry.ty)
}

/// Whether an entry of type `layout` will do for a variable that reflects as `shader`.
fn serves(layout: BindingType, shader: BindingType) -> bool {
    use StorageTextureAccess::{ReadWrite, WriteOnly};
    let widened = match (layout, shader) {
        (
            BindingType::StorageTexture { access: ReadWrite, .. },
            BindingType::StorageTexture { access: WriteOnly, format, view_dimension },
        ) => BindingType::StorageTexture { access: ReadWrite, format, view_dimension },
        _ => shader,
    };
    layout.as_declared() == widened.as_declared()
}

fn check_filtering(pipeline: &Label, shader: &Reflection) -> Result<()> {
    for pair in &shader.sampled {
        let [Some(texture), Some(sampler)] = pair.map(|location| shader.variable(location)) else {
            continue;
        };
        let filterable = TextureSampleType::Float { filterable: true };
        ensure!(
            sampler.slot.ty != BindingType::Sampler(SamplerBindingType::Filtering)
                || matches!(texture.slot.ty, BindingType::Texture { sample_type, .. } if sample_type == filterable),
            PipelineError::UnfilterableTexture {
                pipeline: pipeline.clone(),
                texture: texture.name.clone(),
                sampler: sampler.name.clone(),
            }
        );
    }
    Ok(())
}
