//! Compute passes.

use bytemuck::{NoUninit, Pod};

use super::dispatch::Size;
use crate::{
    BindGroup, BufferSlice, CommandError, ComputePipeline, Encoder, Grid, Result, error::ensure,
};

/// Dispatches in WebGPU's form, with a pipeline and bind groups that stay set. A pass records the
/// same commands as dispatching on the encoder, and ends when it is dropped.
///
/// ```
/// # use gpu_core::*;
/// # fn f(mut encoder: Encoder, step: ComputePipeline, group: BindGroup, data: Buffer) -> Result<()> {
/// let mut pass = encoder.begin_compute_pass("step")?;
/// pass.set_pipeline(&step)?;
/// pass.set_bind_group(0, &group, &[])?;
/// pass.dispatch_workgroups([16, 16])?;
/// pass.end()?;
/// encoder.clear_buffer(&data)?;
/// let commands = encoder.finish()?;
/// # Ok(()) }
/// ```
///
/// While a pass is open, its encoder can neither finish:
///
/// ```compile_fail,E0505
/// # fn f(mut encoder: gpu_core::Encoder) -> gpu_core::Result<()> {
/// let pass = encoder.begin_compute_pass("step")?;
/// let commands = encoder.finish()?;
/// # Ok(()) }
/// ```
///
/// nor copy:
///
/// ```compile_fail,E0499
/// # use gpu_core::*;
/// # fn f(mut encoder: Encoder, from: Buffer, to: Buffer) -> Result<()> {
/// let pass = encoder.begin_compute_pass("step")?;
/// encoder.copy_buffer(&from, &to)?;
/// # Ok(()) }
/// ```
pub struct ComputePass<'a> {
    encoder: &'a mut Encoder,
    /// The pipeline's index among the encoder's kernels.
    kernel: Option<usize>,
    /// The encoder's open debug groups before the pass, and with the one for its label.
    outer_groups: u32,
    own_groups: u32,
}

impl std::fmt::Debug for ComputePass<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "ComputePass of {:?}", self.encoder)
    }
}

impl Encoder {
    /// Opens a compute pass. Debugging tools show a label, unless it is empty, as a group.
    pub fn begin_compute_pass(&mut self, label: &str) -> Result<ComputePass<'_>> {
        let outer_groups = self.open_groups;
        if !label.is_empty() {
            self.push_debug_group(label)?;
        }
        self.bind_state.reset();
        Ok(ComputePass { kernel: None, outer_groups, own_groups: self.open_groups, encoder: self })
    }
}

impl ComputePass<'_> {
    /// Sets the pipeline for the dispatches that follow.
    pub fn set_pipeline(&mut self, pipeline: &ComputePipeline) -> Result<()> {
        let encoder = &mut *self.encoder;
        encoder.check_pipeline(pipeline)?;
        let kernel = encoder.recorder.indices.of(&pipeline.kernel, &mut encoder.kernels) as usize;
        if self.kernel.replace(kernel) != Some(kernel) {
            encoder.bind_state.invalidate();
        }
        Ok(())
    }

    /// Sets `@group(index)`. The dynamic offsets are in bytes, in the order of their binding numbers.
    pub fn set_bind_group(&mut self, index: u32, group: &BindGroup, offsets: &[u32]) -> Result<()> {
        self.encoder.set_bind_group(index, group, offsets)
    }

    /// Sets immediates from byte `offset`. They stay set when the pipeline changes.
    pub fn set_immediates<T: NoUninit>(&mut self, offset: u32, values: &[T]) -> Result<()> {
        self.encoder.set_immediates(offset, bytemuck::cast_slice(values))
    }

    /// See [`Encoder::dispatch_threads`].
    pub fn dispatch_threads(&mut self, threads: impl Into<Grid>) -> Result<()> {
        self.dispatch(Size::Threads(threads.into()))
    }

    /// See [`Encoder::dispatch_workgroups`].
    pub fn dispatch_workgroups(&mut self, workgroups: impl Into<Grid>) -> Result<()> {
        self.dispatch(Size::Workgroups(workgroups.into()))
    }

    /// See [`Encoder::dispatch_workgroups_indirect`].
    pub fn dispatch_workgroups_indirect<'a, T: Pod>(
        &mut self,
        arguments: impl Into<BufferSlice<'a, T>>,
    ) -> Result<()> {
        self.dispatch(Size::IndirectWorkgroups(arguments.into().region()))
    }

    /// See [`Encoder::dispatch_threads_indirect`].
    pub fn dispatch_threads_indirect<'a, T: Pod>(
        &mut self,
        arguments: impl Into<BufferSlice<'a, T>>,
    ) -> Result<()> {
        self.dispatch(Size::IndirectThreads(arguments.into().region()))
    }

    /// Opens a named group, which must be closed within this pass.
    pub fn push_debug_group(&mut self, label: &str) -> Result<()> {
        self.encoder.push_debug_group(label)
    }

    /// Closes the innermost group that this pass opened.
    pub fn pop_debug_group(&mut self) -> Result<()> {
        self.encoder.pop_debug_group_above(self.own_groups)
    }

    /// Names this point for debugging tools.
    pub fn insert_debug_marker(&mut self, label: &str) -> Result<()> {
        self.encoder.insert_debug_marker(label)
    }

    /// Ends the pass, as dropping it does. Debug groups that it left open are an error here, which
    /// leaves the encoder usable; after a drop they make [`Encoder::finish`] fail.
    pub fn end(self) -> Result<()> {
        let count = self.encoder.open_groups - self.own_groups;
        self.encoder.close_debug_groups(self.own_groups);
        ensure!(count == 0, CommandError::OpenDebugGroups { encoder: self.encoder.label(), count });
        Ok(())
    }

    fn dispatch(&mut self, size: Size) -> Result<()> {
        let encoder = &mut *self.encoder;
        encoder.ready()?;
        let index =
            self.kernel.ok_or_else(|| CommandError::NoPipeline { encoder: encoder.label() })?;
        // Lent out instead of cloned: threads that share a pipeline would fight over its count.
        let kernels = std::mem::take(&mut encoder.kernels);
        let kernel = &kernels[index];
        let result =
            encoder.resolve_set(&kernel.interface).and_then(|()| encoder.launch(kernel, size));
        encoder.kernels = kernels;
        result
    }
}

impl Drop for ComputePass<'_> {
    fn drop(&mut self) {
        self.encoder.abandoned_groups += self.encoder.open_groups - self.own_groups;
        self.encoder.close_debug_groups(self.outer_groups);
    }
}
