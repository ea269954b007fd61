//! What a command binds, and the rules on binding one buffer more than once.

use super::{Recorder, ranges::overlap};
use crate::{
    BindingError, BindingLocation, BufferBindingType, Label, Result,
    backend::{Bound, BufferRange},
    error::ensure,
};

/// What the next command binds. It is filled in place, since passing it round by value would take a
/// third of the time of recording.
#[derive(Default)]
pub(super) struct Scope {
    /// As recorded. The command adds its pipeline.
    pub bound: Bound,
    /// Whether that covers the pipeline's own layout. Given bindings cover only an automatic one.
    pub fits_layout: bool,
    /// Every buffer range, whether or not the shader uses it.
    pub entries: Vec<Scoped>,
    /// Where the backend needs widening, the read-only storage bindings that share a buffer with a
    /// writable one.
    pub widened: Vec<BindingLocation>,
}

#[derive(Clone, Copy)]
pub(super) struct Scoped {
    pub location: BindingLocation,
    pub range: BufferRange,
    pub ty: BufferBindingType,
    /// Whether the shader really writes it.
    pub writes: bool,
}

impl Scope {
    /// Checks the entries against each other, and works out [`widened`](Self::widened).
    #[inline]
    pub fn check(&mut self, pipeline: &Label, recorder: &Recorder, widening: bool) -> Result<()> {
        self.widened.clear();
        for writable in writable(&self.entries) {
            let buffer = || recorder.region(writable.range).label();
            let others = self.entries.iter().filter(|other| {
                other.range.buffer == writable.range.buffer && other.location != writable.location
            });
            for other in others {
                ensure!(
                    other.ty != BufferBindingType::Uniform,
                    conflict(pipeline, buffer(), "a uniform")
                );
                ensure!(
                    !(writable.writes && overlap(&writable.range.bytes(), &other.range.bytes())),
                    BindingError::Aliased {
                        pipeline: pipeline.clone(),
                        buffer: buffer(),
                        first: writable.location.min(other.location),
                        second: writable.location.max(other.location),
                    }
                );
                if widening && other.ty == BufferBindingType::ReadOnlyStorage {
                    self.widened.push(other.location);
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
        role: &'static str,
    ) -> Result<()> {
        ensure!(
            writable(&self.entries).all(|entry| entry.range.buffer != range.buffer),
            conflict(pipeline, recorder.region(range).label(), role)
        );
        Ok(())
    }
}

#[inline]
fn writable(entries: &[Scoped]) -> impl Iterator<Item = &Scoped> {
    entries.iter().filter(|entry| entry.ty == BufferBindingType::Storage)
}

fn conflict(pipeline: &Label, buffer: Label, other: &'static str) -> BindingError {
    BindingError::UsageConflict { pipeline: pipeline.clone(), buffer, other }
}
