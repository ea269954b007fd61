//! A pipeline as its bindings see it: the shader's variables, matched to a layout.

use std::sync::Arc;

use super::Layout;
use crate::{
    BindGroupLayout, BindingError, BindingType, Device, Label, PipelineError, PipelineLayout,
    Result,
    backend::Slot,
    error::ensure,
    resource::{Element, GroupLayout, Owner},
    shader::{Reflection, Shape, Variable},
};

pub(crate) struct Interface {
    pub label: Label,
    pub shader: Reflection,
    pub layout: Arc<Layout>,
}

impl Interface {
    pub fn new(
        device: &Device,
        label: Label,
        shader: Reflection,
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
        shader.variables.iter().try_for_each(|variable| check_entry(&label, variable, &layout))?;
        Ok(Self { label, shader, layout })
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

/// Finds a variable's entry in the layout, and checks that the two agree.
fn check_entry(pipeline: &Label, variable: &Variable, layout: &Layout) -> Result<()> {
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
    let BindingType::Buffer { ty: declared, min_binding_size: needed, .. } = shader;
    let BindingType::Buffer { ty, min_binding_size: size, .. } = entry.ty;
    ensure!(
        ty == declared,
        PipelineError::LayoutType { pipeline, variable, shader, layout: entry.ty }
    );
    ensure!(
        size == 0 || size >= needed,
        PipelineError::LayoutBindingSize { pipeline, variable, needed, size }
    );
    Ok(())
}
