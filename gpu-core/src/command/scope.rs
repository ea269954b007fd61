//! What a command binds, and the rules on binding one resource more than once.

use super::{Recorder, ranges::overlap};
use crate::{
    BindingError, BindingLocation, Label, Result, ShaderStages,
    backend::{Bound, BoundResource, BufferRange},
    error::ensure,
    resource::Role,
};

/// What the next command binds. It is filled in place, since passing it round by value would take a
/// third of the time of recording.
#[derive(Default)]
pub(super) struct Scope {
    /// As recorded. The command adds its pipeline.
    pub bound: Bound,
    /// Whether that covers the pipeline's own layout. Given bindings cover only an automatic one.
    pub fits_layout: bool,
    /// Every resource, whether or not the shader uses it. If none is writable, they may be left out.
    pub entries: Vec<Scoped>,
    /// Where the backend needs widening, the read-only storage bindings that share a buffer with a
    /// writable one.
    pub widened: Vec<BindingLocation>,
}

#[derive(Clone, Copy)]
pub(super) struct Scoped {
    pub location: BindingLocation,
    pub resource: BoundResource,
    pub role: Role,
    pub stages: ShaderStages,
    /// Whether the shader really writes it.
    pub writes: bool,
}

impl Scope {
    /// Checks the entries against each other, and works out [`widened`](Self::widened).
    #[inline]
    pub fn check(&mut self, pipeline: &Label, recorder: &Recorder, widening: bool) -> Result<()> {
        self.widened.clear();
        for writable in writable(&self.entries) {
            // Entries that are alike but for their stages never meet in one shader.
            let others = self.entries.iter().filter(|other| {
                other.location != writable.location
                    && (other.role != writable.role || other.stages.intersects(writable.stages))
            });
            for other in others {
                let locations = || {
                    (writable.location.min(other.location), writable.location.max(other.location))
                };
                match (writable.resource, other.resource) {
                    (BoundResource::Buffer(a), BoundResource::Buffer(b))
                        if a.buffer == b.buffer =>
                    {
                        let buffer = || recorder.region(a).label();
                        ensure!(
                            other.role != Role::Uniform,
                            conflict(pipeline, buffer(), other.role)
                        );
                        ensure!(!(writable.writes && overlap(&a.bytes(), &b.bytes())), {
                            let (pipeline, (first, second)) = (pipeline.clone(), locations());
                            BindingError::Aliased { pipeline, buffer: buffer(), first, second }
                        });
                        if widening && other.role == Role::ReadOnlyStorage {
                            self.widened.push(other.location);
                        }
                    }
                    (BoundResource::View(a), BoundResource::View(b)) => {
                        let [a, b] = [a, b].map(|view| &recorder.list.views[view as usize]);
                        ensure!(!a.overlaps(b), {
                            let (pipeline, (first, second)) = (pipeline.clone(), locations());
                            let texture = a.texture.label.clone();
                            BindingError::TextureAliased { pipeline, texture, first, second }
                        });
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }

    /// Checks that the command can also read `range` in another `role`.
    pub fn check_also_read(
        &self,
        pipeline: &Label,
        recorder: &Recorder,
        range: BufferRange,
        role: Role,
    ) -> Result<()> {
        let shares = |entry: &Scoped| matches!(entry.resource, BoundResource::Buffer(it) if it.buffer == range.buffer);
        ensure!(
            writable(&self.entries).all(|entry| !shares(entry)),
            conflict(pipeline, recorder.region(range).label(), role)
        );
        Ok(())
    }
}

#[inline]
fn writable(entries: &[Scoped]) -> impl Iterator<Item = &Scoped> {
    entries.iter().filter(|entry| entry.role.is_writable())
}

fn conflict(pipeline: &Label, buffer: Label, other: Role) -> BindingError {
    BindingError::UsageConflict { pipeline: pipeline.clone(), buffer, other: other.name() }
}
