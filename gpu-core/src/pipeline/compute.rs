//! Compute pipelines, and the variants that some dispatches need.

use std::sync::Arc;

use naga::ShaderStage;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::{Interface, Layout};
use crate::{
    BindGroupLayout, BindingLocation, BindingType, BufferBindingType, Capabilities, Device, Guard,
    Label, Limits, PipelineError, PipelineLayout, Result, ShaderModule, ShaderStages,
    backend::{self, ComputePipelineObject, Slot},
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
        self.compile_compute(descriptor, true)
    }

    /// Starts compiling a pipeline on another thread, at once. Many can compile in parallel.
    pub fn create_compute_pipeline_async(
        &self,
        descriptor: &ComputePipelineDescriptor,
    ) -> impl Future<Output = Result<ComputePipeline>> + Send + use<> {
        let (device, label) = (self.clone(), descriptor.label.to_owned());
        let (module, layout) = (descriptor.module.clone(), descriptor.layout.cloned());
        let entry_point = descriptor.entry_point.map(str::to_owned);
        let overrides: Vec<_> =
            descriptor.overrides.iter().map(|&(name, value)| (name.to_owned(), value)).collect();
        blocking::unblock(move || {
            device.create_compute_pipeline(&ComputePipelineDescriptor {
                label: &label,
                module: &module,
                entry_point: entry_point.as_deref(),
                layout: layout.as_ref(),
                overrides: &overrides
                    .iter()
                    .map(|(name, value)| (&**name, *value))
                    .collect::<Vec<_>>(),
            })
        })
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
        self.compile_compute(descriptor, false)
    }

    fn compile_compute(
        &self,
        descriptor: &ComputePipelineDescriptor,
        guarded: bool,
    ) -> Result<ComputePipeline> {
        let ComputePipelineDescriptor { label, module, entry_point, layout, overrides } =
            *descriptor;
        self.require(Capabilities::COMPUTE, "a compute pipeline")?;
        self.driver().id.owns(module.device.driver().id, "shader", &module.inner.label)?;
        let entry_point =
            EntryPoint::new(label, &module.inner, ShaderStage::Compute, entry_point, overrides)?;
        let label = entry_point.pipeline.clone();
        check_workgroup(&label, &entry_point, self.limits())?;
        let interface = Interface::new(self, label, entry_point.reflect()?, layout)?;

        let shader = entry_point.lower(&Rewrites::default(), guarded)?;
        let object =
            compile(self, &interface.label, &interface.layout, &interface.slots(), &shader)?;
        let (variants, guards) = (Mutex::default(), shader.guards);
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
    /// The shader as written, with the interface's layout.
    pub object: Arc<ComputePipelineObject>,
    variants: Mutex<FxHashMap<Variant, Arc<ComputePipelineObject>>>,
    pub interface: Interface,
    pub entry_point: EntryPoint,
    guarded: bool,
    guards: Vec<Guard>,
}

/// Another compilation of a kernel. Its layout has exactly its slots, so it takes no bind groups.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// Whether it runs a folded grid, whose true size is one more binding at the end.
    pub folded: bool,
    /// Read-only storage bindings to declare writable, for a backend that needs widening.
    pub widened: Vec<BindingLocation>,
}

impl Kernel {
    /// Compiles a variant when it is first needed.
    pub fn variant(
        &self,
        device: &Device,
        variant: &Variant,
    ) -> Result<Arc<ComputePipelineObject>> {
        let mut variants = self.variants.lock();
        if let Some(object) = variants.get(variant) {
            return Ok(object.clone());
        }
        let mut slots = self.interface.slots();
        for slot in slots.iter_mut().filter(|slot| variant.widened.contains(&slot.location)) {
            slot.ty = BufferBindingType::Storage.into();
        }
        let fold = variant.folded.then(|| free_location(&slots));
        slots.extend(fold.map(|location| Slot {
            location,
            ty: BindingType::from(BufferBindingType::Uniform),
            stages: ShaderStages::COMPUTE,
            writes: false,
        }));

        let Interface { label, layout, .. } = &self.interface;
        let layout = Layout::automatic(device, label, &slots, layout.immediate_size)?;
        let shader =
            self.entry_point.lower(&Rewrites { fold, widen: &variant.widened }, self.guarded)?;
        let object = compile(device, label, &layout, &slots, &shader)?;
        variants.insert(variant.clone(), object.clone());
        Ok(object)
    }
}

/// The first binding of group 0 that `slots`, which are in order, leave free.
fn free_location(slots: &[Slot]) -> BindingLocation {
    let at = |binding| BindingLocation { group: 0, binding };
    at((0..).zip(slots).take_while(|&(binding, slot)| slot.location == at(binding)).count() as u32)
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

/// Compiles one of this crate's own kernels, which the user's limits do not bind.
pub(crate) fn compile_internal(
    device: &Device,
    label: &str,
    wgsl: &str,
    overrides: &[(&str, f64)],
) -> Result<Arc<ComputePipelineObject>> {
    let module = device.create_shader_module(label, wgsl)?;
    let entry_point = EntryPoint::new(label, &module.inner, ShaderStage::Compute, None, overrides)?;
    let slots: Vec<_> = entry_point.reflect()?.variables.iter().map(|it| it.slot).collect();
    let layout = Layout::automatic(device, &entry_point.pipeline, &slots, 0)?;
    compile(device, &layout.label, &layout, &slots, &entry_point.lower(&Rewrites::default(), true)?)
}
