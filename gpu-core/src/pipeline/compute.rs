//! Compute pipelines, and the variants that some dispatches need.

use std::sync::{Arc, OnceLock};

use naga::ShaderStage;

use super::{Interface, Layout, Program, Variants, stage::Stage};
use crate::{
    BindGroupLayout, Capabilities, Device, Guard, Label, Limits, PipelineError, PipelineLayout,
    Result, ShaderModule, ShaderStages,
    backend::{self, CommandList, ComputePipelineObject, Slot},
    device::debug_as_label,
    error::ensure,
    shader::{EntryPoint, Rewrites},
};

/// A compute pipeline to create. Start from [`new`](Self::new).
#[derive(Clone, Copy, Debug)]
pub struct ComputePipelineDescriptor<'a> {
    /// The name for errors and debugging tools. If empty, the entry point's name is used.
    pub label: &'a str,
    /// The shader.
    pub module: &'a ShaderModule,
    /// The function to run. With `None`, the module must have one compute entry point.
    pub entry_point: Option<&'a str>,
    /// With `None`, the layout holds just what the entry point uses.
    pub layout: Option<&'a PipelineLayout>,
    /// Values for the shader's `override`s, by name, or by number for one with an `@id`.
    pub overrides: &'a [(&'a str, f64)],
}

impl<'a> ComputePipelineDescriptor<'a> {
    /// The module's only compute entry point, with an automatic layout and no overrides.
    pub fn new(module: &'a ShaderModule) -> Self {
        Self { label: "", module, entry_point: None, layout: None, overrides: &[] }
    }
}

/// A compiled compute shader. Clones share it.
#[derive(Clone)]
pub struct ComputePipeline {
    pub(crate) kernel: Arc<Kernel>,
    pub(crate) device: Device,
}

debug_as_label!(ComputePipeline, kernel.interface.label);

impl ComputePipeline {
    /// The shader's `@workgroup_size`, after overrides.
    pub fn workgroup_size(&self) -> [u32; 3] {
        self.kernel.entry_point.workgroup_size
    }

    /// The layout of `@group(index)`. Bind groups of an automatic layout fit only this pipeline.
    pub fn get_bind_group_layout(&self, index: u32) -> Result<BindGroupLayout> {
        self.kernel.interface.bind_group_layout(&self.device, index)
    }

    /// The run-time checks that the shader was given, in the order of its source. Each says what
    /// could not be proved, so that the shader can be changed to do without it.
    pub fn guards(&self) -> &[Guard] {
        &self.kernel.guards
    }

    /// The name that it was given, or else its entry point's.
    pub fn label(&self) -> &str {
        self.kernel.interface.label.as_str()
    }
}

impl ShaderModule {
    /// A pipeline of the compute entry point with this name, with an automatic layout.
    pub fn compute_pipeline(
        &self,
        entry_point: &str,
        overrides: &[(&str, f64)],
    ) -> Result<ComputePipeline> {
        self.device.create_compute_pipeline(&ComputePipelineDescriptor {
            entry_point: Some(entry_point),
            overrides,
            ..ComputePipelineDescriptor::new(self)
        })
    }
}

impl Device {
    /// A pipeline from WGSL that has one compute entry point.
    pub fn compute_pipeline(&self, wgsl: &str) -> Result<ComputePipeline> {
        let module = self.create_shader_module("", wgsl)?;
        self.create_compute_pipeline(&ComputePipelineDescriptor::new(&module))
    }

    /// A compute pipeline.
    pub fn create_compute_pipeline(
        &self,
        descriptor: &ComputePipelineDescriptor,
    ) -> Result<ComputePipeline> {
        self.compute_job(descriptor, true)()
    }

    /// Starts compiling a pipeline on another thread, at once. Many can compile in parallel.
    pub fn create_compute_pipeline_async(
        &self,
        descriptor: &ComputePipelineDescriptor,
    ) -> impl Future<Output = Result<ComputePipeline>> + Send + use<> {
        blocking::unblock(self.compute_job(descriptor, true))
    }

    /// A compute pipeline without guards or run-time checks in its shader.
    ///
    /// # Safety
    ///
    /// In every dispatch, each loop must end, each index must be in range, each shift must be by less
    /// than its operand's width, and no integer division may be by zero or overflow.
    #[allow(unsafe_code, reason = "the caller takes over what the guards would ensure")]
    pub unsafe fn create_compute_pipeline_unguarded(
        &self,
        descriptor: &ComputePipelineDescriptor,
    ) -> Result<ComputePipeline> {
        self.compute_job(descriptor, false)()
    }

    fn compute_job(
        &self,
        descriptor: &ComputePipelineDescriptor,
        guarded: bool,
    ) -> impl FnOnce() -> Result<ComputePipeline> + Send + use<> {
        let stage = Stage::new(descriptor.module, descriptor.entry_point, descriptor.overrides);
        let (device, label, layout) =
            (self.clone(), descriptor.label.to_owned(), descriptor.layout.cloned());
        move || device.compile_compute(&label, &stage, layout.as_ref(), guarded)
    }

    fn compile_compute(
        &self,
        label: &str,
        stage: &Stage,
        layout: Option<&PipelineLayout>,
        guarded: bool,
    ) -> Result<ComputePipeline> {
        self.require(Capabilities::COMPUTE, "a compute pipeline")?;
        let entry_point = stage.resolve(self, label, ShaderStage::Compute)?;
        let label = entry_point.pipeline.clone();
        check_workgroup(&label, &entry_point, self.limits())?;
        let interface = Interface::new(self, label, entry_point.reflect()?, layout)?;

        let shader = entry_point.lower(&Rewrites::default(), guarded)?;
        let object =
            compile(self, &interface.label, &interface.layout, &interface.slots(), &shader)?;
        let (variants, guards) = (Variants::default(), shader.guards);
        let kernel = Kernel { object, variants, interface, entry_point, guarded, guards };
        Ok(ComputePipeline { kernel: Arc::new(kernel), device: self.clone() })
    }
}

fn check_workgroup(label: &Label, entry_point: &EntryPoint, limits: &Limits) -> Result<()> {
    let (pipeline, size) = (label.clone(), entry_point.workgroup_size);
    let limit = [
        limits.max_compute_workgroup_size_x,
        limits.max_compute_workgroup_size_y,
        limits.max_compute_workgroup_size_z,
    ];
    ensure!(
        size.iter().zip(&limit).all(|(size, limit)| size <= limit),
        PipelineError::WorkgroupSize { pipeline, size, limit }
    );
    let count = size.into_iter().map(u64::from).product();
    let limit = limits.max_compute_invocations_per_workgroup;
    ensure!(count <= limit.into(), PipelineError::WorkgroupInvocations { pipeline, count, limit });
    let (size, limit) = (entry_point.workgroup_memory, limits.max_compute_workgroup_storage_size);
    ensure!(size <= limit.into(), PipelineError::WorkgroupMemory { pipeline, size, limit });
    Ok(())
}

pub(crate) struct Kernel {
    pub object: Arc<ComputePipelineObject>,
    variants: Variants<dyn backend::ComputePipeline>,
    pub interface: Interface,
    pub entry_point: EntryPoint,
    guarded: bool,
    guards: Vec<Guard>,
}

impl Program for Kernel {
    type Raw = dyn backend::ComputePipeline;
    const REWRITTEN: ShaderStages = ShaderStages::COMPUTE;

    #[inline]
    fn table(list: &mut CommandList) -> &mut Vec<Arc<ComputePipelineObject>> {
        &mut list.compute_pipelines
    }

    fn interface(&self) -> &Interface {
        &self.interface
    }

    #[inline]
    fn object(&self) -> &Arc<ComputePipelineObject> {
        &self.object
    }

    fn variants(&self) -> &Variants<Self::Raw> {
        &self.variants
    }

    fn compile(
        &self,
        device: &Device,
        layout: &Layout,
        slots: &[Slot],
        rewrites: &Rewrites,
    ) -> Result<Arc<ComputePipelineObject>> {
        let shader = self.entry_point.lower(rewrites, self.guarded)?;
        compile(device, &self.interface.label, layout, slots, &shader)
    }
}

fn compile(
    device: &Device,
    label: &Label,
    layout: &Layout,
    slots: &[Slot],
    shader: &backend::Shader,
) -> Result<Arc<ComputePipelineObject>> {
    layout.with_raw(slots, |layout| {
        let descriptor =
            backend::ComputePipelineDescriptor { label: label.as_str(), layout, shader };
        shader.stack.run(|| device.driver().create_compute_pipeline(&descriptor))
    })
}

/// One of this crate's own kernels, which the user's limits do not bind.
pub(crate) struct InternalKernel {
    label: &'static str,
    wgsl: &'static str,
    overrides: [(&'static str, f64); 2],
    compiled: OnceLock<Arc<ComputePipelineObject>>,
}

impl InternalKernel {
    pub fn new(
        label: &'static str,
        wgsl: &'static str,
        overrides: [(&'static str, f64); 2],
    ) -> Self {
        Self { label, wgsl, overrides, compiled: OnceLock::new() }
    }

    /// Compiles it when it is first needed.
    pub fn object(&self, device: &Device) -> Result<&Arc<ComputePipelineObject>> {
        if let Some(object) = self.compiled.get() {
            return Ok(object);
        }
        let module = device.create_shader_module(self.label, self.wgsl)?.inner;
        let entry_point =
            EntryPoint::new(self.label, &module, ShaderStage::Compute, None, &self.overrides)?;
        let slots: Vec<_> = entry_point.reflect()?.variables.iter().map(|it| it.slot).collect();
        let layout = Layout::automatic(device, &entry_point.pipeline, &slots, 0)?;
        let shader = entry_point.lower(&Rewrites::default(), true)?;
        let object = compile(device, &layout.label, &layout, &slots, &shader)?;
        Ok(self.compiled.get_or_init(|| object))
    }
}
