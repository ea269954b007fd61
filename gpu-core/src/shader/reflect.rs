//! What an entry point binds, and what it really writes.

use naga::{
    AddressSpace, ShaderStage, StorageAccess,
    valid::{GlobalUse, ImmediateSlots},
};

use super::{Module, Shape, shape::Shapes};
use crate::{
    BindingLocation, BindingType, BufferBindingType, Label, PipelineError, Result, ShaderStages,
    backend::Slot,
};

pub(crate) struct Reflection {
    /// The bindings that it uses, in order of location.
    pub variables: Vec<Variable>,
    pub immediates: Option<Immediates>,
    /// The module's other bindings and immediates.
    pub unused: Vec<(String, Option<BindingLocation>)>,
}

pub(crate) struct Variable {
    pub name: String,
    pub slot: Slot,
    pub shape: Shape,
}

pub(crate) struct Immediates {
    pub name: String,
    /// The words that the shader can read, which leaves out padding.
    pub words: ImmediateSlots,
    pub shape: Shape,
}

impl Reflection {
    pub(super) fn new(pipeline: &Label, module: &Module, entry_point: usize) -> Result<Self> {
        let (ir, uses) = (&module.ir, module.info.get_entry_point(entry_point));
        let stages = match ir.entry_points[entry_point].stage {
            ShaderStage::Vertex => ShaderStages::VERTEX,
            ShaderStage::Fragment => ShaderStages::FRAGMENT,
            _ => ShaderStages::COMPUTE,
        };
        let shapes = Shapes::new(ir);
        let mut found = Self { variables: Vec::new(), immediates: None, unused: Vec::new() };
        for (handle, global) in ir.global_variables.iter() {
            let location = global.binding.map(BindingLocation::from);
            if location.is_none() && global.space != AddressSpace::Immediate {
                continue;
            }
            let name = global.name.clone().unwrap_or_default();
            if uses[handle].is_empty() {
                found.unused.push((name, location));
                continue;
            }
            let shape = shapes.of(global.ty);
            let Some(location) = location else {
                // Past 256 bytes this fails, and so does the check of the layout's size.
                let words =
                    ImmediateSlots::from_type(&ir.types[global.ty].inner, &ir.types, ir.to_ctx());
                found.immediates =
                    Some(Immediates { name, words: words.unwrap_or_default(), shape });
                continue;
            };
            let ty = match global.space {
                AddressSpace::Uniform => BufferBindingType::Uniform,
                AddressSpace::Storage { access } if access.contains(StorageAccess::STORE) => {
                    BufferBindingType::Storage
                }
                AddressSpace::Storage { .. } => BufferBindingType::ReadOnlyStorage,
                _ => {
                    let pipeline = pipeline.clone();
                    return Err(
                        PipelineError::UnsupportedBinding { pipeline, variable: name }.into()
                    );
                }
            };
            let ty =
                BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: shape.size };
            let writes = uses[handle].intersects(GlobalUse::WRITE | GlobalUse::ATOMIC);
            found.variables.push(Variable {
                name,
                slot: Slot { location, ty, stages, writes },
                shape,
            });
        }
        found.variables.sort_by_key(|variable| variable.slot.location);
        Ok(found)
    }

    /// Bytes of immediates that a layout needs.
    pub fn immediate_size(&self) -> u32 {
        self.immediates.as_ref().map_or(0, |it| it.shape.size.next_multiple_of(4) as u32)
    }
}

impl From<naga::ResourceBinding> for BindingLocation {
    fn from(naga::ResourceBinding { group, binding }: naga::ResourceBinding) -> Self {
        Self { group, binding }
    }
}

impl From<BindingLocation> for naga::ResourceBinding {
    fn from(BindingLocation { group, binding }: BindingLocation) -> Self {
        Self { group, binding }
    }
}
