//! The rules on binding one buffer more than once in a command.

use super::{Recorder, ranges::overlap};
use crate::{
    BindingError, BindingLocation, BufferBindingType, Label, Result, backend::BufferRange,
    error::ensure,
};

/// Every buffer range that a command binds, whether or not its shader uses it.
#[derive(Default)]
pub(super) struct Scope {
    pub entries: Vec<Scoped>,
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
    /// Checks the entries against each other. Where the backend needs `widening`, returns the
    /// read-only storage bindings that share a buffer with a writable one.
    #[inline]
    pub fn check(
        &self,
        pipeline: &Label,
        recorder: &Recorder,
        widening: bool,
    ) -> Result<Vec<BindingLocation>> {
        let mut widened = Vec::new();
        for writable in self.writable() {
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
                    widened.push(other.location);
                }
            }
        }
        Ok(widened)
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
            self.writable().all(|entry| entry.range.buffer != range.buffer),
            conflict(pipeline, recorder.region(range).label(), role)
        );
        Ok(())
    }

    #[inline]
    fn writable(&self) -> impl Iterator<Item = &Scoped> {
        self.entries.iter().filter(|entry| entry.ty == BufferBindingType::Storage)
    }
}

fn conflict(pipeline: &Label, buffer: Label, other: &'static str) -> BindingError {
    BindingError::UsageConflict { pipeline: pipeline.clone(), buffer, other }
}
