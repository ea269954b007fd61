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
    /// Whether a binding follows its own: see [`Rewrites::sizes`].
    pub has_sizes: bool,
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
        let own = slots.len();
        let stages = slots.iter().map(|slot| slot.stages).collect();
        let sizes = variant.has_sizes.then(|| add_uniform(&mut slots, stages));
        let uniform = variant.has_uniform.then(|| add_uniform(&mut slots, Self::REWRITTEN));

        let Interface { label, layout, .. } = self.interface();
        let layout = Layout::automatic(device, label, &slots, layout.immediate_size)?;
        let sizes = sizes.map(|location| (location, &slots[..own]));
        let rewrites = Rewrites { uniform, widen: &variant.widened, sizes };
        let object = self.compile(device, &layout, &slots, &rewrites)?;
        variants.insert(variant.clone(), object.clone());
        Ok(object)
    }
}

/// Adds a slot at the first binding of group 0 that is free.
fn add_uniform(slots: &mut Vec<Slot>, stages: ShaderStages) -> BindingLocation {
    let mut location = BindingLocation { group: 0, binding: 0 };
    while slots.iter().any(|slot| slot.location == location) {
        location.binding += 1;
    }
    slots.push(Slot { location, ty: BufferBindingType::Uniform.into(), stages, writes: false });
    location
}
