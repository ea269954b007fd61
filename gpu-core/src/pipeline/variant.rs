//! The further compilations of a pipeline that some commands need.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Interface, Layout};
use crate::{
    BindingLocation, BufferBindingType, Device, Result, ShaderStages,
    backend::{CommandList, PipelineObject, Slot},
    shader::Rewrites,
};

/// Another compilation of a pipeline. Its layout has exactly its slots, so it takes no bind groups.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// Whether it has one more binding at the end: see [`Rewrites::uniform`].
    pub has_uniform: bool,
    /// Read-only storage bindings to declare writable, for a backend that needs widening.
    pub widened: Vec<BindingLocation>,
}

pub(crate) type Variants<Raw> = Mutex<FxHashMap<Variant, Arc<PipelineObject<Raw>>>>;

/// A compute or a render pipeline, with what it takes to compile it again.
pub(crate) trait Program {
    type Raw: ?Sized;
    /// The stage that reads a variant's uniform.
    const REWRITTEN: ShaderStages;

    /// The table of a list that holds this kind of pipeline.
    fn table(list: &mut CommandList) -> &mut Vec<Arc<PipelineObject<Self::Raw>>>;

    fn interface(&self) -> &Interface;

    /// The shaders as written, with the interface's layout.
    fn object(&self) -> &Arc<PipelineObject<Self::Raw>>;

    fn variants(&self) -> &Variants<Self::Raw>;

    fn compile(
        &self,
        device: &Device,
        layout: &Layout,
        slots: &[Slot],
        rewrites: &Rewrites,
    ) -> Result<Arc<PipelineObject<Self::Raw>>>;

    /// Compiles a variant when it is first needed.
    fn variant(
        &self,
        device: &Device,
        variant: &Variant,
    ) -> Result<Arc<PipelineObject<Self::Raw>>> {
        let mut variants = self.variants().lock();
        if let Some(object) = variants.get(variant) {
            return Ok(object.clone());
        }
        let mut slots = self.interface().slots();
        for slot in slots.iter_mut().filter(|slot| variant.widened.contains(&slot.location)) {
            slot.ty = BufferBindingType::Storage.into();
        }
        let uniform = variant.has_uniform.then(|| free_location(&slots));
        slots.extend(uniform.map(|location| Slot {
            location,
            ty: BufferBindingType::Uniform.into(),
            stages: Self::REWRITTEN,
            writes: false,
        }));

        let Interface { label, layout, .. } = self.interface();
        let layout = Layout::automatic(device, label, &slots, layout.immediate_size)?;
        let rewrites = Rewrites { uniform, widen: &variant.widened };
        let object = self.compile(device, &layout, &slots, &rewrites)?;
        variants.insert(variant.clone(), object.clone());
        Ok(object)
    }
}

/// The first binding of group 0 that `slots`, which are in order, leave free.
fn free_location(slots: &[Slot]) -> BindingLocation {
    let at = |binding| BindingLocation { group: 0, binding };
    at((0..).zip(slots).take_while(|&(binding, slot)| slot.location == at(binding)).count() as u32)
}
