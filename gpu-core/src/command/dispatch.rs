//! Dispatches. Those on an encoder and those in a pass both end in [`Encoder::launch`].

use bytemuck::Pod;

use super::{
    grid::{FoldedGrid, fold},
    indirect::{Check, DispatchIndirectArgs, Rule},
};
use crate::{
    Binding, BindingKey, BufferSlice, CommandError, ComputePipeline, Encoder, Grid, Result,
    backend::{Command, Dispatch, DispatchIndirect},
    error::ensure,
    pipeline::Kernel,
    resource::{Region, Role},
};

#[derive(Clone, Copy)]
pub(super) enum Size<'a> {
    Workgroups(Grid),
    Threads(Grid),
    IndirectWorkgroups(Region<'a>),
    IndirectThreads(Region<'a>),
}

impl Encoder {
    /// Runs `pipeline` on enough workgroups to cover `threads`, however many that is. The last group
    /// on an axis may reach past them, so the shader checks its id. Zero launches nothing.
    ///
    /// Each binding is named as in the shader, or numbered: see [`BindingKey`]. One that the entry
    /// point does not use is ignored.
    ///
    /// ```
    /// # use gpu_core::*;
    /// # fn f(gpu: Device, scale: ComputePipeline, data: Buffer<f32>) -> Result<()> {
    /// let mut encoder = gpu.encoder();
    /// let bindings = [("data", data.binding()), ("factor", Binding::value(&2.0f32))];
    /// encoder.dispatch_threads(&scale, &bindings, data.len())?;
    /// gpu.queue().submit(encoder.finish()?)?;
    /// # Ok(()) }
    /// ```
    pub fn dispatch_threads(
        &mut self,
        pipeline: &ComputePipeline,
        bindings: &[(impl BindingKey, Binding)],
        threads: impl Into<Grid>,
    ) -> Result<()> {
        self.dispatch(pipeline, bindings, Size::Threads(threads.into()))
    }

    /// Runs `pipeline` on `workgroups`, which must be within the device's limit on each axis.
    pub fn dispatch_workgroups(
        &mut self,
        pipeline: &ComputePipeline,
        bindings: &[(impl BindingKey, Binding)],
        workgroups: impl Into<Grid>,
    ) -> Result<()> {
        self.dispatch(pipeline, bindings, Size::Workgroups(workgroups.into()))
    }

    /// Like [`dispatch_workgroups`](Self::dispatch_workgroups), with the counts that the start of
    /// `arguments` holds when the command runs: a [`DispatchIndirectArgs`] at a multiple of 4 bytes.
    ///
    /// Counts over the limit run nothing, and the first wait or read that covers the submission
    /// returns [`CommandError::IndirectSkipped`].
    pub fn dispatch_workgroups_indirect<'a, T: Pod>(
        &mut self,
        pipeline: &ComputePipeline,
        bindings: &[(impl BindingKey, Binding)],
        arguments: impl Into<BufferSlice<'a, T>>,
    ) -> Result<()> {
        self.dispatch(pipeline, bindings, Size::IndirectWorkgroups(arguments.into().region()))
    }

    /// Like [`dispatch_threads`](Self::dispatch_threads), with the three thread counts that the start
    /// of `arguments` holds when the command runs.
    pub fn dispatch_threads_indirect<'a, T: Pod>(
        &mut self,
        pipeline: &ComputePipeline,
        bindings: &[(impl BindingKey, Binding)],
        arguments: impl Into<BufferSlice<'a, T>>,
    ) -> Result<()> {
        self.dispatch(pipeline, bindings, Size::IndirectThreads(arguments.into().region()))
    }

    fn dispatch(
        &mut self,
        pipeline: &ComputePipeline,
        bindings: &[(impl BindingKey, Binding)],
        size: Size,
    ) -> Result<()> {
        self.check_pipeline(pipeline)?;
        self.resolve_given(&pipeline.kernel.interface, bindings)?;
        self.launch(&pipeline.kernel, size)
    }

    #[inline]
    pub(super) fn check_pipeline(&self, pipeline: &ComputePipeline) -> Result<()> {
        self.ready()?;
        let label = &pipeline.kernel.interface.label;
        self.device().driver().id.owns(pipeline.device.driver().id, "pipeline", label)
    }

    #[inline(always)]
    pub(super) fn launch(&mut self, kernel: &Kernel, size: Size) -> Result<()> {
        let label = &kernel.interface.label;
        let limit = self.device().limits().max_compute_workgroups_per_dimension;
        let within_limit = |groups: [u32; 3]| groups.iter().all(|&count| count <= limit);
        let workgroup_size = kernel.entry_point.workgroup_size;
        let groups = match size {
            Size::Workgroups(grid) => {
                let groups = grid.counts(label)?;
                ensure!(
                    within_limit(groups),
                    CommandError::TooManyWorkgroups { pipeline: label.clone(), groups, limit }
                );
                groups
            }
            Size::Threads(grid) => {
                let threads = grid.counts(label)?;
                std::array::from_fn(|axis| threads[axis].div_ceil(workgroup_size[axis]))
            }
            Size::IndirectWorkgroups(arguments) => {
                return self.launch_indirect(kernel, arguments, Rule::Workgroups);
            }
            Size::IndirectThreads(arguments) => {
                let rule = Rule::Threads { workgroup_size };
                return self.launch_indirect(kernel, arguments, rule);
            }
        };
        if groups.contains(&0) {
            return Ok(());
        }
        if within_limit(groups)
            && let Some(bound) = self.with_own_pipeline(kernel)
        {
            self.recorder.push(Command::Dispatch(Dispatch { bound, workgroups: groups }));
            return Ok(());
        }
        self.launch_variant(kernel, groups, !within_limit(groups))
    }

    #[cold]
    fn launch_variant(&mut self, kernel: &Kernel, groups: [u32; 3], folded: bool) -> Result<()> {
        let (mut workgroups, mut grid) = (groups, None);
        if folded {
            let pipeline = kernel.interface.label.clone();
            workgroups = fold(groups).ok_or(CommandError::GridTooLarge { pipeline, groups })?;
            grid =
                Some(self.uniform("grid", bytemuck::bytes_of(&FoldedGrid { groups, folded: 1 }))?);
        }
        let bound = self.with_pipeline(kernel, grid)?;
        self.recorder.push(Command::Dispatch(Dispatch { bound, workgroups }));
        Ok(())
    }

    fn launch_indirect(&mut self, kernel: &Kernel, arguments: Region, rule: Rule) -> Result<()> {
        let arguments = self.indirect_arguments(arguments, size_of::<DispatchIndirectArgs>())?;
        let label = &kernel.interface.label;
        self.scope.check_also_read(label, &self.recorder, arguments, Role::Indirect)?;

        // `insert_checks` points the arguments and the grid at what the check writes.
        let grid = matches!(rule, Rule::Threads { .. }).then_some(arguments);
        let bound = self.with_pipeline(kernel, grid)?;
        self.checks.push(Check {
            command: self.recorder.list.commands.len(),
            source: arguments,
            rule,
        });
        self.recorder.push(Command::DispatchIndirect(DispatchIndirect { bound, arguments }));
        Ok(())
    }
}
