//! What an entry point binds, and what it really writes.

use naga::{
    AddressSpace, ImageClass, ImageDimension, ScalarKind, ShaderStage, StorageAccess, TypeInner,
    valid::{GlobalUse, ImmediateSlots},
};

use super::{Module, Shape, shape::Shapes};
use crate::{
    BindingLocation, BindingType, BufferBindingType, Label, PipelineError, RenderPipelineError,
    Result, SamplerBindingType, ShaderStages, StorageTextureAccess, TextureSampleType,
    TextureViewDimension, backend::Slot, error::ensure,
};

pub(crate) struct Reflection {
    /// The bindings that it uses, in order of location.
    pub variables: Vec<Variable>,
    pub immediates: Option<Immediates>,
    /// The module's other bindings and immediates.
    pub unused: Vec<(String, Option<BindingLocation>)>,
    /// Each texture with each sampler that it is sampled by.
    pub sampled: Vec<[BindingLocation; 2]>,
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
        let location = |global: naga::Handle<naga::GlobalVariable>| {
            ir.global_variables[global].binding.map(BindingLocation::from)
        };
        let mut sampled: Vec<_> = (uses.sampling_set.iter())
            .filter_map(|pair| Some([location(pair.image)?, location(pair.sampler)?]))
            .collect();
        sampled.sort_unstable();
        let mut found =
            Self { variables: Vec::new(), immediates: None, unused: Vec::new(), sampled };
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
            let is_sampled = found.sampled.binary_search_by_key(&location, |pair| pair[0]).is_ok();
            let Some(ty) =
                binding_type(global.space, &ir.types[global.ty].inner, &shape, is_sampled)
            else {
                let pipeline = pipeline.clone();
                return Err(PipelineError::UnsupportedBinding { pipeline, variable: name }.into());
            };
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

    /// Adds what another stage of the pipeline binds. A binding of both goes by its name in this one.
    pub fn merge(&mut self, pipeline: &Label, other: Self) -> Result<()> {
        self.unused.extend(other.unused);
        self.sampled.extend(other.sampled);
        for new in other.variables {
            let location = new.slot.location;
            match self.variables.binary_search_by_key(&location, |it| it.slot.location) {
                Ok(index) => {
                    self.unused.push((new.name.clone(), Some(location)));
                    self.variables[index].merge(pipeline, new)?;
                }
                Err(index) => self.variables.insert(index, new),
            }
        }
        match (&mut self.immediates, other.immediates) {
            (Some(own), Some(new)) => {
                self.unused.push((new.name, None));
                own.words |= new.words;
                if new.shape.size > own.shape.size {
                    own.shape = new.shape;
                }
            }
            (own, new) => *own = own.take().or(new),
        }
        Ok(())
    }

    pub fn variable(&self, location: BindingLocation) -> Option<&Variable> {
        let found = self.variables.binary_search_by_key(&location, |it| it.slot.location);
        found.ok().map(|index| &self.variables[index])
    }

    /// Bytes of immediates that a layout needs.
    pub fn immediate_size(&self) -> u32 {
        self.immediates.as_ref().map_or(0, |it| it.shape.size.next_multiple_of(4) as u32)
    }
}

impl Variable {
    /// Takes on the stricter needs of another stage's variable for the same binding.
    fn merge(&mut self, pipeline: &Label, other: Self) -> Result<()> {
        ensure!(
            self.slot.ty.as_declared() == other.slot.ty.as_declared(),
            RenderPipelineError::BindingMismatch {
                pipeline: pipeline.clone(),
                variable: other.name
            }
        );
        self.slot.stages |= other.slot.stages;
        self.slot.writes |= other.slot.writes;
        let filterable = TextureSampleType::Float { filterable: true };
        if other.shape.size > self.shape.size
            || matches!(other.slot.ty, BindingType::Texture { sample_type, .. } if sample_type == filterable)
        {
            (self.slot.ty, self.shape) = (other.slot.ty, other.shape);
        }
        Ok(())
    }
}

impl BindingType {
    /// The type without what WGSL does not say: sizes, offsets and filtering.
    pub(crate) fn as_declared(mut self) -> Self {
        match &mut self {
            Self::Buffer { ty, .. } => return (*ty).into(),
            Self::Texture { sample_type: TextureSampleType::Float { filterable }, .. } => {
                *filterable = false
            }
            Self::Sampler(ty @ SamplerBindingType::Filtering) => {
                *ty = SamplerBindingType::NonFiltering
            }
            _ => {}
        }
        self
    }
}

/// The type that an automatic layout gives a variable.
fn binding_type(
    space: AddressSpace,
    ty: &TypeInner,
    shape: &Shape,
    is_sampled: bool,
) -> Option<BindingType> {
    let buffer =
        |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: shape.size };
    Some(match (space, ty) {
        (AddressSpace::Uniform, _) => buffer(BufferBindingType::Uniform),
        (AddressSpace::Storage { access }, _) if access.contains(StorageAccess::STORE) => {
            buffer(BufferBindingType::Storage)
        }
        (AddressSpace::Storage { .. }, _) => buffer(BufferBindingType::ReadOnlyStorage),
        (_, TypeInner::Sampler { comparison: true }) => {
            BindingType::Sampler(SamplerBindingType::Comparison)
        }
        (_, TypeInner::Sampler { .. }) => BindingType::Sampler(SamplerBindingType::Filtering),
        (_, &TypeInner::Image { dim, arrayed, class }) => {
            let view_dimension = match (dim, arrayed) {
                (ImageDimension::D1, false) => TextureViewDimension::D1,
                (ImageDimension::D2, false) => TextureViewDimension::D2,
                (ImageDimension::D2, true) => TextureViewDimension::D2Array,
                (ImageDimension::Cube, false) => TextureViewDimension::Cube,
                (ImageDimension::Cube, true) => TextureViewDimension::CubeArray,
                (ImageDimension::D3, false) => TextureViewDimension::D3,
                _ => return None,
            };
            texture_type(class, view_dimension, is_sampled)?
        }
        _ => return None,
    })
}

fn texture_type(
    class: ImageClass,
    view_dimension: TextureViewDimension,
    is_sampled: bool,
) -> Option<BindingType> {
    let (sample_type, multisampled) = match class {
        ImageClass::Sampled { kind: ScalarKind::Sint, multi } => (TextureSampleType::Sint, multi),
        ImageClass::Sampled { kind: ScalarKind::Uint, multi } => (TextureSampleType::Uint, multi),
        ImageClass::Sampled { multi, .. } => {
            (TextureSampleType::Float { filterable: is_sampled }, multi)
        }
        ImageClass::Depth { multi } => (TextureSampleType::Depth, multi),
        ImageClass::Storage { format, access } => {
            let access = match access {
                StorageAccess::LOAD => StorageTextureAccess::ReadOnly,
                StorageAccess::STORE => StorageTextureAccess::WriteOnly,
                _ if access.contains(StorageAccess::ATOMIC) => return None,
                _ => StorageTextureAccess::ReadWrite,
            };
            let format = wgpu_naga_bridge::map_storage_format_from_naga(format);
            return Some(BindingType::StorageTexture { access, format, view_dimension });
        }
        ImageClass::External => return None,
    };
    Some(BindingType::Texture { sample_type, view_dimension, multisampled })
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
