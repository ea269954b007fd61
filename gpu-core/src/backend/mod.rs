//! The contract that a backend implements.
//!
//! A backend only translates. The front end has validated everything that reaches it, and calls it
//! once for each object and each [`CommandList`], never for each command. The docs here are the
//! specification that `gpu-conformance` tests.
//!
//! # What the front end promises
//!
//! These hold for every `unsafe` method below.
//!
//! - Descriptors and lists obey WebGPU's rules and the adapter's limits, and name only objects of
//!   the device that is called. No size or count in a command is zero.
//! - An object outlives all submitted work that uses it, and a device outlives its objects. On a
//!   lost device, that work ends with [`Device::settle`].
//! - One thread at a time submits to a device. Every other method can be called from any thread, at
//!   any time.
//! - In the whole process, one thread at a time lists adapters, opens a device or drops one, since
//!   some drivers crash otherwise.
//!
//! # What a backend promises
//!
//! The traits are `unsafe` because safe code relies on their methods doing what the docs say. A
//! failure is [`OutOfMemory`], [`Lost`] or [`Backend`], never a panic. After any but `Lost`, the call
//! has had no effect.
//!
//! [`OutOfMemory`]: crate::DeviceError::OutOfMemory
//! [`Lost`]: crate::DeviceError::Lost
//! [`Backend`]: crate::DeviceError::Backend

#![allow(clippy::missing_safety_doc, reason = "the module's docs state the contract once")]

mod access;
mod descriptor;
pub(crate) mod driver;
pub mod interop;
pub(crate) mod ledger;
mod list;
mod object;
mod parts;
mod render;
#[cfg(feature = "present")]
mod surface;
mod texture;
mod workers;

use std::{any::Any, borrow::Cow, ptr::NonNull, time::Duration};

use parking_lot::Mutex;

pub use access::*;
pub use descriptor::*;
pub use list::*;
pub use naga;
pub(crate) use object::History;
pub use object::{
    BindGroupObject, BufferObject, ComputePipelineObject, PipelineObject, QuerySetObject,
    RenderPipelineObject, SamplerObject, TextureObject, TextureViewObject,
};
pub use parts::*;
pub use render::*;
#[cfg(feature = "present")]
pub use surface::*;
pub use texture::*;
pub(crate) use workers::Workers;

pub use crate::format::FORMAT_FEATURES;
use crate::{
    AdapterInfo, BindGroupLayoutEntry, DeviceError, QueryType, QueueKind, SamplerDescriptor,
};

/// The result of a backend call.
pub type Result<T> = std::result::Result<T, DeviceError>;

/// A way to reach GPUs.
pub trait Backend: Send + Sync {
    /// The lower-case name that selects this backend.
    fn name(&self) -> &'static str;

    /// The adapters that it can use. With `validation`, it turns on the API's validation layer where
    /// that is installed, and sends the messages to [`log`] as warnings and errors.
    unsafe fn adapters(&self, validation: bool) -> Result<Vec<Box<dyn Adapter>>>;
}

/// A GPU that can be opened.
pub unsafe trait Adapter: Send + Sync {
    /// What it is, with the driver's own limits. The front end keeps some of them for itself.
    fn info(&self) -> AdapterInfo;

    /// Opens a device with all the limits and capabilities of [`info`](Self::info).
    unsafe fn open(&self) -> Result<Box<dyn Device>>;
}

/// The work that the front end must do for a backend, because the API under it does not.
#[derive(Clone, Copy, Debug)]
pub struct Needs {
    /// Fill in [`CommandList::barriers`].
    pub barriers: bool,
    /// Zero each buffer and texture before its first use, by commands if need be, whatever its
    /// usages. A texture's first command is then [`Command::InitTexture`].
    pub zeroing: bool,
    /// Never bind one buffer as both `read` and `read_write` storage in a command: use a variant of
    /// the pipeline in which both are `read_write`.
    pub widening: bool,
    /// Allow for other code that uses the same device. Submit each queue write before it returns, and
    /// give the user a copy of mapped memory, since that code could destroy the device under it.
    pub sharing: bool,
    /// Cut no transfer into pieces smaller than this many bytes, since each piece is a submission.
    pub smallest_piece: usize,
}

/// An open GPU, which creates objects.
pub unsafe trait Device: Any + Send + Sync {
    /// What the front end must do for this device.
    fn needs(&self) -> Needs;

    /// Nanoseconds in a tick of a timestamp.
    fn timestamp_period(&self) -> f32;

    /// A queue. `Compute` is asked for only where the adapter has a dedicated compute queue.
    fn queue(&self, kind: QueueKind) -> &dyn Queue;

    /// Blocks until no submitted work can touch any object, even on a lost device. Nothing is
    /// submitted meanwhile.
    unsafe fn settle(&self);

    /// Creates an unmapped buffer that both queues can use.
    unsafe fn create_buffer(&self, descriptor: &BufferDescriptor) -> Result<Box<dyn Buffer>>;

    /// Creates a texture that both queues can use.
    unsafe fn create_texture(&self, descriptor: &TextureDescriptor) -> Result<Box<dyn Texture>>;

    /// Creates a sampler.
    unsafe fn create_sampler(&self, descriptor: &SamplerDescriptor) -> Result<Box<dyn Sampler>>;

    /// Creates a layout from entries in binding order. A backend that binds from
    /// [`Bound::bindings`] alone returns `None`, and is never asked for a bind group.
    unsafe fn create_bind_group_layout(
        &self,
        _label: &str,
        _entries: &[BindGroupLayoutEntry],
    ) -> Result<Option<Box<dyn BindGroupLayout>>> {
        Ok(None)
    }

    /// Compiles a compute pipeline.
    unsafe fn create_compute_pipeline(
        &self,
        descriptor: &ComputePipelineDescriptor,
    ) -> Result<Box<dyn ComputePipeline>>;

    /// Compiles a render pipeline.
    unsafe fn create_render_pipeline(
        &self,
        descriptor: &RenderPipelineDescriptor,
    ) -> Result<Box<dyn RenderPipeline>>;

    /// Creates a set of `count` queries, at least one. Timestamps can be written on both queues.
    unsafe fn create_query_set(
        &self,
        label: &str,
        ty: QueryType,
        count: u32,
    ) -> Result<Box<dyn QuerySet>>;

    /// Creates a surface that the main queue can present to, and which keeps `window` alive. If it
    /// cannot, the error says why.
    #[cfg(feature = "present")]
    unsafe fn create_surface(
        &self,
        _window: &std::sync::Arc<dyn Window>,
    ) -> Result<Box<dyn Surface>> {
        Err(DeviceError::Backend { message: "the backend was built without presentation".into() })
    }

    /// Makes a submission to the main queue, as [`Queue::submit`] does, which copies `frame` to the
    /// image that `surface` holds and presents that. The frame has the configured size, and the
    /// configured format but for sRGB.
    #[cfg(feature = "present")]
    unsafe fn present(
        &self,
        _surface: &mut dyn Surface,
        _frame: &dyn Texture,
        _after: u64,
        _signal: u64,
    ) -> Result<()> {
        unreachable!("this device creates no surface")
    }

    /// Translates a list once, for any number of submissions to `queue`, which may overlap. A
    /// backend that cannot keep a translation returns `None`.
    unsafe fn create_command_buffer(
        &self,
        _list: &CommandList,
        _queue: QueueKind,
    ) -> Result<Option<Box<dyn CommandBuffer>>> {
        Ok(None)
    }
}

/// One list of a submission.
#[derive(Clone, Copy)]
pub struct Work<'a> {
    /// The commands.
    pub list: &'a CommandList,
    /// Their translation, if [`Device::create_command_buffer`] made one.
    pub translated: Option<&'a dyn CommandBuffer>,
}

/// Runs lists in order, and counts finished submissions on a timeline that starts at 0.
pub unsafe trait Queue: Send + Sync {
    /// Runs `work`, which may be empty, and then sets the timeline to `signal`, one more than the
    /// last submission's.
    ///
    /// The work starts once the other queue's timeline has reached `after`, which has been
    /// submitted there. Each list sees all the writes of earlier lists and of the host, and the host
    /// sees the lists' writes once the timeline reaches `signal`.
    ///
    /// The work may be sent in [`Parts`]. A failure after the first part loses the device.
    unsafe fn submit(&self, work: &[Work], after: u64, signal: u64) -> Result<()>;

    /// The timeline's value now. One that was never submitted means that the device is lost.
    unsafe fn completed(&self) -> Result<u64>;

    /// Sleeps until the timeline reaches `value`, which has been submitted, and says whether it did
    /// so before the timeout. It does not hold up another thread's submission.
    unsafe fn wait(&self, value: u64, timeout: Option<Duration>) -> Result<bool>;
}

/// Whether the host can reach the memory of a buffer that has no mapping usage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HostAccess {
    /// It cannot.
    None,
    /// It can, but each read crosses the bus.
    Uncached,
    /// It can, as fast as any other memory.
    Cached,
}

/// A buffer.
pub unsafe trait Buffer: Any + Send + Sync {
    /// Whether [`map`](Self::map) works without a mapping usage, which saves the front end a copy.
    /// The GPU may go on reading such a buffer while the host reads it.
    fn host_access(&self) -> HostAccess {
        HostAccess::None
    }

    /// The address of the whole buffer, valid until [`unmap`](Self::unmap). The buffer is not mapped
    /// yet, no unfinished work conflicts with the host's access, and none is submitted meanwhile.
    unsafe fn map(&self) -> Result<NonNull<u8>>;

    /// Ends the mapping.
    unsafe fn unmap(&self) {}
}

/// A texture.
pub unsafe trait Texture: Any + Send + Sync {
    /// Creates a view to bind or to attach, which this texture outlives.
    unsafe fn create_view(
        &self,
        descriptor: &TextureViewDescriptor,
    ) -> Result<Box<dyn TextureView>>;
}

/// A view of a texture.
pub unsafe trait TextureView: Any + Send + Sync {}

/// A sampler.
pub unsafe trait Sampler: Any + Send + Sync {}

/// A bind group layout.
pub unsafe trait BindGroupLayout: Any + Send + Sync {
    /// Creates a bind group from one entry for each of this layout's, in binding order.
    unsafe fn create_bind_group(
        &self,
        label: &str,
        entries: &[BindGroupEntry],
    ) -> Result<Box<dyn BindGroup>>;
}

/// A bind group.
pub unsafe trait BindGroup: Any + Send + Sync {}

/// A compiled compute shader with its layout.
pub unsafe trait ComputePipeline: Any + Send + Sync {}

/// Compiled vertex and fragment shaders with their layout and state.
pub unsafe trait RenderPipeline: Any + Send + Sync {}

/// A query set.
pub unsafe trait QuerySet: Any + Send + Sync {}

/// A [`CommandList`] in the form that a queue takes.
pub unsafe trait CommandBuffer: Any + Send + Sync {}

/// A backend's own type behind one of the object traits.
///
/// # Panics
///
/// If the object is another backend's, which the front end never passes.
#[inline]
pub fn downcast<T: Any>(object: &dyn Any) -> &T {
    object.downcast_ref().expect("the front end passes only a device's own objects")
}

/// Like [`downcast`], for an object that is lent out alone.
pub fn downcast_mut<T: Any>(object: &mut dyn Any) -> &mut T {
    object.downcast_mut().expect("the front end passes only a device's own objects")
}

/// A failure of the API under a backend.
pub fn failed(message: impl std::fmt::Display) -> DeviceError {
    DeviceError::Backend { message: message.to_string() }
}

/// A driver's refusal of a valid shader, for which it gives no reason.
pub fn uncompilable() -> DeviceError {
    failed(
        "the driver could not compile the shader. Its function and private variables may be too \
         large: NVIDIA's driver needs them, with their copies, to be under 16 KiB",
    )
}

/// Runs `call` while no other thread lists adapters, opens a device or drops one. The front end does
/// those inside it, so a backend needs it only for a device that it opens for itself.
pub fn alone<T>(call: impl FnOnce() -> T) -> T {
    static LIFECYCLE: Mutex<()> = Mutex::new(());
    let _alone = LIFECYCLE.lock();
    call()
}

/// A label with each NUL spelt out, so that all of it survives as a C string.
pub fn without_nul(label: &str) -> Cow<'_, str> {
    if label.contains('\0') { label.replace('\0', "\\0").into() } else { label.into() }
}
