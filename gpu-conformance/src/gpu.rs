//! What a case is given.

use std::{collections::HashMap, fmt::Display, ops::Deref, sync::OnceLock};

use gpu_core::{
    Adapter, Buffer, BufferUsages, Capabilities, CommandBuffer, ComputePipeline, Device, Encoder,
    Limits, Options, Queue, RenderPipeline, Result, Submission, backend::Backend,
};
use parking_lot::Mutex;

use crate::{
    Backends, Settings,
    check::{Outcome, Stop, skip},
    messages, runner,
    wrapper::{Hooks, Late, Wrapped},
};

/// The device under test, which it derefs to, and the means to open more.
///
/// Opening a device is slow, so a worker's cases share this one, a case at a time. A case that harms
/// a device, or needs a new one, opens its own.
pub struct Gpu {
    pipelines: Mutex<HashMap<String, ComputePipeline>>,
    pub(crate) render_pipelines: Mutex<HashMap<String, RenderPipeline>>,
    late: OnceLock<Box<Gpu>>,
    portable: OnceLock<Box<Gpu>>,
    device: Device,
    pub adapter: Adapter,
    pub backend: &'static dyn Backend,
    /// All the backends of the program, the one under test among them.
    pub backends: Backends,
    /// The options that choose this backend and adapter.
    pub options: Options,
    pub settings: Settings,
}

impl Deref for Gpu {
    type Target = Device;

    fn deref(&self) -> &Device {
        &self.device
    }
}

impl Gpu {
    pub fn new(backends: Backends, settings: Settings) -> Result<Self> {
        let mut options = Options {
            backend: settings.backend.clone(),
            adapter: settings.adapter.clone().filter(|name| !name.is_empty()),
            validation: !settings.no_validation,
            ..Options::default()
        };
        if options.adapter.is_none() {
            options.adapter = Some(gpu_core::open(backends, &options)?.info().name.clone());
        }
        let adapter = gpu_core::adapters(backends, &options)?.swap_remove(0);
        let backend = backends.iter().find(|it| Some(it.name()) == options.backend.as_deref());
        Ok(Self {
            pipelines: Mutex::default(),
            render_pipelines: Mutex::default(),
            late: OnceLock::new(),
            portable: OnceLock::new(),
            device: adapter.open(&options)?,
            backend: *backend.expect("the runner names one of the backends"),
            adapter,
            backends,
            options,
            settings,
        })
    }

    /// Skips the case unless the device has the capabilities.
    pub fn require(&self, needed: Capabilities) -> Outcome {
        match needed - self.capabilities() {
            missing if missing.is_empty() => Ok(()),
            missing => skip(format!("the device lacks {missing:?}")),
        }
    }

    /// A new device on the same adapter.
    pub fn open(&self) -> Result<Device> {
        self.adapter.open(&Options::default())
    }

    /// A new device with lower limits, for reaching them cheaply.
    pub fn open_limited(&self, lower: impl FnOnce(&mut Limits)) -> Result<Device> {
        let mut limits = *self.limits();
        lower(&mut limits);
        self.adapter.open(&Options { limits: Some(limits), ..Options::default() })
    }

    /// The same adapter, with its backend's calls passing through `hooks`.
    pub fn wrapped_adapter(&self, hooks: impl Hooks + Clone) -> Result<Adapter> {
        let backend = Wrapped::new(self.backend.name(), self.backend, hooks);
        Ok(gpu_core::adapters(&[&backend], &self.options)?.swap_remove(0))
    }

    /// A new device on a [`wrapped_adapter`](Self::wrapped_adapter).
    pub fn open_wrapped(&self, hooks: impl Hooks + Clone) -> Result<Device> {
        self.wrapped_adapter(hooks)?.open(&Options::default())
    }

    /// A new device without the validation layer, whose own time and memory would hide the library's.
    pub fn open_unvalidated(&self) -> Result<Device> {
        gpu_core::open(self.backends, &Options { validation: false, ..self.options.clone() })
    }

    /// A second device, shared like the first, which runs work as late as it may: see
    /// [`Hooks::runs_late`].
    pub fn late(&self) -> Result<&Gpu> {
        self.sibling(&self.late, || self.open_wrapped(Late))
    }

    /// A third device, shared too, with only WebGPU's default limits and capabilities.
    pub fn portable(&self) -> Result<&Gpu> {
        let options = Options { portable: true, ..Options::default() };
        self.sibling(&self.portable, || self.adapter.open(&options))
    }

    fn sibling<'a>(
        &self,
        slot: &'a OnceLock<Box<Gpu>>,
        open: impl FnOnce() -> Result<Device>,
    ) -> Result<&'a Gpu> {
        if let Some(sibling) = slot.get() {
            return Ok(sibling);
        }
        let sibling = Self {
            pipelines: Mutex::default(),
            render_pipelines: Mutex::default(),
            late: OnceLock::new(),
            portable: OnceLock::new(),
            device: open()?,
            adapter: self.adapter.clone(),
            options: self.options.clone(),
            settings: self.settings.clone(),
            ..*self
        };
        Ok(slot.get_or_init(|| sibling.into()))
    }

    /// Runs `body` on this device, and then on the [`late`](Self::late) one.
    pub fn also_late(&self, body: impl Fn(&Gpu) -> Outcome) -> Outcome {
        body(self)?;
        self.step("with work held back", || body(self.late()?))
    }

    /// Waits for the shared devices, so that an error that a case left unreported is its own.
    pub fn settle(&self) -> Result<()> {
        self.wait_idle()?;
        [&self.late, &self.portable].iter().flat_map(|it| it.get()).try_for_each(|it| it.settle())
    }

    /// The pipeline for `wgsl`, compiled once for all cases.
    pub fn pipeline(&self, wgsl: &str) -> Result<ComputePipeline> {
        let mut pipelines = self.pipelines.lock();
        if !pipelines.contains_key(wgsl) {
            pipelines.insert(wgsl.into(), self.compute_pipeline(wgsl)?);
        }
        Ok(pipelines[wgsl].clone())
    }

    /// Runs one step of a case. A failure or a message in it is reported with `name`, and the step
    /// counts as progress against the timeout.
    pub fn step<T>(&self, name: impl Display, body: impl FnOnce() -> Outcome<T>) -> Outcome<T> {
        runner::report_progress();
        messages::judge(body()).map_err(|stop| match stop {
            Stop::Failed(reason) => Stop::Failed(format!("{name}:\n{reason}")),
            skipped => skipped,
        })
    }
}

/// Short forms for any device.
pub trait DeviceExt {
    /// Records on the main queue, and submits.
    fn run(&self, record: impl FnOnce(&mut Encoder) -> Result<()>) -> Result<Submission>;

    /// Both queues.
    fn queues(&self) -> [Queue; 2];

    /// A zeroed buffer labelled `subject`.
    fn buffer_for<T: gpu_core::Pod>(&self, usages: BufferUsages, len: usize) -> Result<Buffer<T>>;
}

impl DeviceExt for Device {
    fn run(&self, record: impl FnOnce(&mut Encoder) -> Result<()>) -> Result<Submission> {
        self.queue().run(record)
    }

    fn queues(&self) -> [Queue; 2] {
        [self.queue(), self.compute_queue()]
    }

    fn buffer_for<T: gpu_core::Pod>(&self, usages: BufferUsages, len: usize) -> Result<Buffer<T>> {
        self.create_buffer(&gpu_core::BufferDescriptor { label: "subject", len, usages })
    }
}

/// Short forms for a queue.
pub trait QueueExt {
    fn record(&self, record: impl FnOnce(&mut Encoder) -> Result<()>) -> Result<CommandBuffer>;

    /// Records, and submits.
    fn run(&self, record: impl FnOnce(&mut Encoder) -> Result<()>) -> Result<Submission>;
}

impl QueueExt for Queue {
    fn record(&self, record: impl FnOnce(&mut Encoder) -> Result<()>) -> Result<CommandBuffer> {
        let mut encoder = self.encoder();
        record(&mut encoder)?;
        encoder.finish()
    }

    fn run(&self, record: impl FnOnce(&mut Encoder) -> Result<()>) -> Result<Submission> {
        self.submit(self.record(record)?)
    }
}
