//! A device that an application has opened, and the resources that pass between the two.

use std::{
    fmt,
    ops::Deref,
    sync::{Arc, Weak},
};

use gpu_core::{
    AdapterInfo, BufferUsages, DeviceError, Options, Pod, Result, TextureDescriptor, TextureUsages,
    backend::{self, BufferDescriptor, BufferObject, TextureObject, downcast, interop},
};
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use wgpu::wgc::resource::{Labeled, ParentDevice};

use crate::{adapter::Offer, buffer::Buffer, device::Device, shared::Shared, texture::Texture};

/// A [`Device`](gpu_core::Device), which it derefs to, on an application's `wgpu::Device`.
///
/// Both submit to one queue, so their work runs in the order of their calls. The device has the
/// features and limits that the application asked wgpu for, and the application keeps its error
/// handler and its device-lost callback.
///
/// wgpu runs the application's callbacks inside any poll or submission, this library's too. Such a
/// callback must not call this library, which may hold a lock then.
#[derive(Clone)]
pub struct Adopted {
    inner: Arc<Inner>,
    device: gpu_core::Device,
}

struct Inner {
    buffers: Mutex<Known<BufferObject>>,
    textures: Mutex<Known<TextureObject>>,
    shared: Arc<Shared>,
}

impl Adopted {
    /// Adopts a device and its queue.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let other = DeviceError::OtherBackend { needed: "wgpu", found: "a custom wgpu backend" };
        let core = device.as_core().ok_or(other)?;
        if !queue.as_core().is_some_and(|queue| Arc::ptr_eq(queue.device(), &core)) {
            return Err(foreign("queue", "").into());
        }
        let offer = Offer {
            info: device.adapter_info(),
            features: device.features(),
            limits: device.limits(),
            downlevel: core.downlevel().flags,
        };
        let shared = Arc::new(Shared::adopted(device.clone(), core));
        let lent = Lent { info: offer.info(), queue: queue.clone(), shared: shared.clone() };
        let device = gpu_core::Adapter::new(Box::new(lent)).open(&Options::default())?;
        let inner = Inner { buffers: Mutex::default(), textures: Mutex::default(), shared };
        Ok(Self { inner: Arc::new(inner), device })
    }

    /// The application's buffer as one of this device's, without a copy.
    ///
    /// It cannot be mappable, and its size is a multiple of 4 bytes. With `INDIRECT` it needs
    /// `STORAGE` too, since a shader checks indirect arguments.
    pub fn import_buffer<T: Pod>(&self, buffer: &wgpu::Buffer) -> Result<gpu_core::Buffer<T>> {
        let core = self.own("buffer", buffer_core(buffer))?;
        let object = self.inner.buffers.lock().get_or_insert(&core, || {
            let descriptor = BufferDescriptor {
                label: core.label(),
                size: buffer.size(),
                usages: BufferUsages::from_bits_truncate(
                    buffer.usage().buffer_usages_webgpu.bits(),
                ),
            };
            let raw = Box::new(Buffer::imported(&self.inner.shared, buffer.clone()));
            // SAFETY: it is this device's, wgpu zeroes its own memory, and no object has it yet.
            unsafe { interop::import_buffer(self, raw, &descriptor) }
        })?;
        interop::buffer(self, object)
    }

    /// One of this device's buffers as the application's, without a copy. It cannot be mappable.
    /// Its size is rounded up to a multiple of 4 bytes.
    pub fn export_buffer<T>(&self, buffer: &gpu_core::Buffer<T>) -> Result<wgpu::Buffer> {
        let object = interop::buffer_object(self, buffer)?;
        interop::check_shareable(object)?;
        let raw = &downcast::<Buffer>(&*object.raw).raw;
        let core = self.own("buffer", buffer_core(raw))?;
        self.inner.buffers.lock().get_or_insert(&core, || Ok(object.clone()))?;
        Ok(raw.clone())
    }

    /// The application's texture as one of this device's, without a copy. It must be one that
    /// [`create_texture`](gpu_core::Device::create_texture) could make.
    pub fn import_texture(&self, texture: &wgpu::Texture) -> Result<gpu_core::Texture> {
        let core = self.own("texture", texture.as_core())?;
        let object = self.inner.textures.lock().get_or_insert(&core, || {
            let descriptor = TextureDescriptor {
                label: core.label(),
                size: texture.size(),
                mip_level_count: texture.mip_level_count(),
                sample_count: texture.sample_count(),
                dimension: texture.dimension(),
                format: texture.format(),
                usages: Some(TextureUsages::from_bits_truncate(texture.usage().bits())),
                view_formats: &core.descriptor().view_formats,
            };
            let raw = Box::new(Texture::imported(&self.inner.shared, texture.clone()));
            // SAFETY: it is this device's, wgpu zeroes its own memory, and no object has it yet.
            unsafe { interop::import_texture(self, raw, &descriptor) }
        })?;
        interop::texture(self, &object)
    }

    /// One of this device's textures as the application's, without a copy.
    pub fn export_texture(&self, texture: &gpu_core::Texture) -> Result<wgpu::Texture> {
        let object = interop::texture_object(self, texture)?;
        let raw = &downcast::<Texture>(&*object.raw).raw;
        let core = self.own("texture", raw.as_core())?;
        self.inner.textures.lock().get_or_insert(&core, || Ok(object.clone()))?;
        Ok(raw.clone())
    }

    /// Checks that a resource is of the adopted device.
    fn own<R: ParentDevice>(&self, kind: &'static str, core: Option<Arc<R>>) -> Result<Arc<R>> {
        let core = core.ok_or_else(|| foreign(kind, ""))?;
        let ours = self.inner.shared.adopted.as_ref();
        match ours.is_some_and(|ours| Arc::ptr_eq(ours, core.device())) {
            true => Ok(core),
            false => Err(foreign(kind, core.label()).into()),
        }
    }
}

fn foreign(kind: &'static str, label: &str) -> DeviceError {
    DeviceError::WrongDevice { kind, label: label.into() }
}

fn buffer_core(buffer: &wgpu::Buffer) -> Option<Arc<wgpu::wgc::resource::Buffer>> {
    // SAFETY: only its address, its device and its label are read.
    unsafe { buffer.as_core() }
}

impl Deref for Adopted {
    type Target = gpu_core::Device;

    fn deref(&self) -> &gpu_core::Device {
        &self.device
    }
}

impl fmt::Debug for Adopted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Adopted({})", self.info())
    }
}

/// The object of each resource that has crossed, by the address of wgpu's, which a live object keeps
/// from being reused. Two objects for one memory would hide its conflicts from the front end.
struct Known<T>(FxHashMap<usize, Weak<T>>);

impl<T> Default for Known<T> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<T> Known<T> {
    fn get_or_insert<R>(
        &mut self,
        resource: &Arc<R>,
        object: impl FnOnce() -> Result<Arc<T>>,
    ) -> Result<Arc<T>> {
        let address = Arc::as_ptr(resource).addr();
        if let Some(known) = self.0.get(&address).and_then(Weak::upgrade) {
            return Ok(known);
        }
        if self.0.len() == self.0.capacity() {
            self.0.retain(|_, object| object.strong_count() > 0);
            // So that the next sweep is as far off as this one was long.
            self.0.reserve(self.0.len());
        }
        object().inspect(|object| _ = self.0.insert(address, Arc::downgrade(object)))
    }
}

/// An adapter whose device is open already.
struct Lent {
    info: AdapterInfo,
    queue: wgpu::Queue,
    shared: Arc<Shared>,
}

// SAFETY: the limits and capabilities are the device's own.
unsafe impl backend::Adapter for Lent {
    fn info(&self) -> AdapterInfo {
        self.info.clone()
    }

    unsafe fn open(&self) -> backend::Result<Box<dyn backend::Device>> {
        self.shared.alive()?;
        Ok(Box::new(Device::new(self.shared.clone(), self.queue.clone())))
    }
}
