//! Compute passes.

use bytemuck::{NoUninit, Pod};

use super::{dispatch::Size, pass::Pass};
use crate::{
    BindGroup, BufferSlice, CommandError, ComputePipeline, Encoder, Grid, Result, TimestampWrites,
};

/// A compute pass to begin.
#[derive(Clone, Copy, Debug, Default)]
pub struct ComputePassDescriptor<'a> {
    /// Debugging tools show it, unless it is empty, as a group.
    pub label: &'a str,
    /// Where to write the times at which the pass begins and ends.
    pub timestamp_writes: Option<TimestampWrites<'a>>,
}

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
    pass: Pass<'a>,
    /// The pipeline's index among the encoder's kernels.
    kernel: Option<usize>,
}

impl std::fmt::Debug for ComputePass<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "ComputePass of {:?}", self.pass.encoder)
    }
}

impl Encoder {
    /// Opens a compute pass. Debugging tools show a label, unless it is empty, as a group.
    pub fn begin_compute_pass(&mut self, label: &str) -> Result<ComputePass<'_>> {
        self.begin_compute_pass_with(&ComputePassDescriptor { label, timestamp_writes: None })
    }

    /// Opens a compute pass that can write timestamps.
    pub fn begin_compute_pass_with(
        &mut self,
        descriptor: &ComputePassDescriptor,
    ) -> Result<ComputePass<'_>> {
        let pass = Pass::begin(self, descriptor.label, descriptor.timestamp_writes)?;
        Ok(ComputePass { pass, kernel: None })
    }
}

impl ComputePass<'_> {
    /// Sets the pipeline for the dispatches that follow.
    pub fn set_pipeline(&mut self, pipeline: &ComputePipeline) -> Result<()> {
        let encoder = &mut *self.pass.encoder;
        encoder.check_pipeline(pipeline)?;
        let kernel = encoder.recorder.indices.of(&pipeline.kernel, &mut encoder.kernels) as usize;
        if self.kernel.replace(kernel) != Some(kernel) {
            encoder.bind_state.invalidate();
        }
        Ok(())
    }

    /// Sets `@group(index)`. The dynamic offsets are in bytes, in the order of their binding numbers.
    pub fn set_bind_group(&mut self, index: u32, group: &BindGroup, offsets: &[u32]) -> Result<()> {
        self.pass.encoder.set_bind_group::<false>(index, group, offsets)
    }

    /// Sets immediates from byte `offset`. They stay set when the pipeline changes.
    pub fn set_immediates<T: NoUninit>(&mut self, offset: u32, values: &[T]) -> Result<()> {
        self.pass.encoder.set_immediates(offset, bytemuck::cast_slice(values))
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
        self.pass.encoder.push_debug_group(label)
    }

    /// Closes the innermost group that this pass opened.
    pub fn pop_debug_group(&mut self) -> Result<()> {
        self.pass.pop_debug_group()
    }

    /// Names this point for debugging tools.
    pub fn insert_debug_marker(&mut self, label: &str) -> Result<()> {
        self.pass.encoder.insert_debug_marker(label)
    }

    /// Ends the pass, as dropping it does. Debug groups that it left open are an error here, which
    /// leaves the encoder usable; after a drop they make [`Encoder::finish`] fail.
    pub fn end(mut self) -> Result<()> {
        self.pass.close_debug_groups()
    }

    fn dispatch(&mut self, size: Size) -> Result<()> {
        let encoder = &mut *self.pass.encoder;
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
