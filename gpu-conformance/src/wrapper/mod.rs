//! A backend around another, for watching and disturbing what passes between it and the front end.
//!
//! Cases use it to make calls fail and to hold work back. The suite's own tests use it to plant
//! faults that the cases must find.

mod device;
mod queue;
#[cfg(feature = "present")]
mod surface;

pub(crate) use device::WrappedDevice;
use gpu_core::{
    AdapterInfo, AdapterKind, Capabilities,
    backend::{self, Adapter, Backend, BufferObject, CommandList, Needs, Result, Shader},
};
#[cfg(feature = "present")]
pub use surface::SurfaceCall;

/// A fallible call into a backend.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs, reason = "each is named for its method")]
pub enum Call {
    Adapters,
    Open,
    CreateBuffer,
    CreateTexture,
    CreateView,
    CreateSampler,
    CreateBindGroupLayout,
    CreateBindGroup,
    CreateComputePipeline,
    CreateRenderPipeline,
    CreateQuerySet,
    CreateCommandBuffer,
    Map,
    Submit,
    Completed,
    Wait,
}

/// What a [`Wrapped`] backend does differently. Each default changes nothing.
///
/// A hook may break the backend contract, which is what it is for. It must leave every access in
/// bounds, so that the result is a wrong value and no worse.
#[allow(unused_variables)]
pub trait Hooks: Send + Sync + 'static {
    /// Runs before each call, which an error replaces.
    fn before(&self, call: Call) -> Result<()> {
        Ok(())
    }

    /// The same for a surface, which is the wrapper's own: it needs no window and shows nothing.
    #[cfg(feature = "present")]
    fn before_surface(&self, call: SurfaceCall) -> Result<()> {
        Ok(())
    }

    /// Edits what an adapter says of itself.
    fn info(&self, info: &mut AdapterInfo) {}

    /// Edits what a device asks of the front end.
    fn needs(&self, needs: &mut Needs) {}

    /// Edits how many nanoseconds a device says that a tick takes.
    fn timestamp_period(&self, period: &mut f32) {}

    /// Sees each new buffer.
    fn created(&self, buffer: &BufferObject) {}

    /// Sees each buffer that is about to be freed.
    fn freed(&self, buffer: &BufferObject) {}

    /// Edits a shader before it is compiled.
    fn shader(&self, shader: &mut Shader) {}

    /// Edits a list before it is translated.
    fn list(&self, list: &mut CommandList) {}

    /// Edits the lists of a submission, and the value that it awaits on the other queue.
    fn submission(&self, lists: &mut Vec<CommandList>, after: &mut u64) {}

    /// Edits how far a queue says that it has come.
    fn completed(&self, value: &mut u64) {}

    /// Whether to act as the slowest GPU that the contract allows: it has two queues, and runs a
    /// submission only when the host or the other queue waits for it. A missing wait then gives a
    /// wrong value every time, on any driver.
    fn runs_late(&self) -> bool {
        false
    }
}

/// [`Hooks::runs_late`], and nothing else.
#[derive(Clone, Copy)]
pub struct Late;

impl Hooks for Late {
    fn runs_late(&self) -> bool {
        true
    }
}

/// A backend that passes each call through [`Hooks`]. Its adapters, devices and buffers each hold a
/// clone of the hooks.
pub struct Wrapped<H> {
    name: &'static str,
    inner: &'static dyn Backend,
    hooks: H,
}

impl<H> Wrapped<H> {
    /// Wraps `inner`, under another name.
    pub const fn new(name: &'static str, inner: &'static dyn Backend, hooks: H) -> Self {
        Self { name, inner, hooks }
    }
}

impl<H: Hooks + Clone> Backend for Wrapped<H> {
    fn name(&self) -> &'static str {
        self.name
    }

    unsafe fn adapters(&self, validation: bool) -> Result<Vec<Box<dyn Adapter>>> {
        self.hooks.before(Call::Adapters)?;
        // SAFETY: the caller's promises are passed on.
        let adapters = unsafe { self.inner.adapters(validation) }?;
        let wrap = |inner| WrappedAdapter { name: self.name, inner, hooks: self.hooks.clone() };
        Ok(adapters.into_iter().map(|inner| Box::new(wrap(inner)) as _).collect())
    }
}

struct WrappedAdapter<H> {
    name: &'static str,
    inner: Box<dyn Adapter>,
    hooks: H,
}

// SAFETY: it passes calls on; see `Hooks` for what they may change.
unsafe impl<H: Hooks + Clone> Adapter for WrappedAdapter<H> {
    fn info(&self) -> AdapterInfo {
        let mut info = AdapterInfo { backend: self.name, ..self.inner.info() };
        if self.hooks.runs_late() {
            info.capabilities |= Capabilities::DEDICATED_COMPUTE_QUEUE;
            // Polling never moves it on, and the front end does not poll a software driver.
            info.kind = AdapterKind::Software;
        }
        self.hooks.info(&mut info);
        info
    }

    unsafe fn open(&self) -> Result<Box<dyn backend::Device>> {
        self.hooks.before(Call::Open)?;
        // SAFETY: the caller's promises are passed on.
        let inner = unsafe { self.inner.open() }?;
        Ok(Box::new(WrappedDevice::new(inner, self.hooks.clone())))
    }
}
