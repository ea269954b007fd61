//! Buffers.

use std::{
    ptr::NonNull,
    sync::{Arc, OnceLock},
};

use gpu_core::{
    DeviceError,
    backend::{self, BufferDescriptor, FAST_ALIGNMENT, Result},
};
use parking_lot::Mutex;
use wgpu::{BufferUsages, MapMode};

use crate::{device::label, error::failed, shared::Shared};

pub struct Buffer {
    /// wgpu's memory is ours for as long as its view lives.
    view: Mutex<Option<Box<dyn Send>>>,
    pub raw: wgpu::Buffer,
    /// See [`Stranded`](crate::stranded::Stranded).
    epoch: u64,
    device: Arc<Shared>,
}

impl Buffer {
    pub fn new(device: &Arc<Shared>, descriptor: &BufferDescriptor) -> Result<Self> {
        let size = filling_size(device, descriptor);
        let raw = device.scoped(|device| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: label(descriptor.label).as_deref(),
                size,
                usage: wgpu::wgt::BufferUsagesWebGPU::from_bits_truncate(descriptor.usages.bits())
                    .into(),
                mapped_at_creation: false,
            })
        });
        if let Err(DeviceError::OutOfMemory) = raw {
            // The front end will try once more.
            device.release_stranded()?;
            device.poll(wgpu::PollType::wait_indefinitely())?;
        }
        Ok(Self {
            view: Mutex::new(None),
            raw: raw?,
            epoch: device.stranded.epoch(),
            device: device.clone(),
        })
    }

    /// An application's buffer, which is never counted as stranded.
    pub fn imported(device: &Arc<Shared>, raw: wgpu::Buffer) -> Self {
        Self { view: Mutex::new(None), raw, epoch: u64::MAX, device: device.clone() }
    }

    fn wait_until_mapped(&self, mode: MapMode) -> Result<()> {
        let outcome = Arc::new(OnceLock::new());
        let sender = outcome.clone();
        self.device
            .scoped(|_| self.raw.map_async(mode, .., move |result| _ = sender.set(result)))?;
        // The buffer is idle, so one poll does it, unless another thread's poll took the callback.
        while self.device.poll(wgpu::PollType::Poll).map(|_| outcome.get().is_none())? {
            std::thread::yield_now();
        }
        outcome.wait().clone().map_err(failed)
    }
}

/// wgpu packs buffers closely, so each is given a size that leaves the next one aligned. An application
/// that shares the device can see the size, and the host's memory gains nothing.
fn filling_size(device: &Shared, &BufferDescriptor { size, usages, .. }: &BufferDescriptor) -> u64 {
    use gpu_core::BufferUsages as Usages;
    let added_by_wgpu = if usages.intersects(Usages::VERTEX | Usages::INDEX) { 4 } else { 0 };
    let filled = (size + added_by_wgpu).next_multiple_of(FAST_ALIGNMENT) - added_by_wgpu;
    let is_exact = device.adopted.is_some() || usages.intersects(Usages::MAPPING);
    if is_exact || filled > device.max_buffer_size { size } else { filled }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.device.stranded.dropped(&self.raw, self.epoch) {
            // Whatever went wrong, the next submission will meet it too.
            _ = self.device.release_stranded();
        }
    }
}

// SAFETY: the address is that of a view of the whole buffer, which is kept until `unmap`.
unsafe impl backend::Buffer for Buffer {
    unsafe fn map(&self) -> Result<NonNull<u8>> {
        let (address, view): (_, Box<dyn Send>) =
            if self.raw.usage().contains(BufferUsages::MAP_WRITE) {
                self.wait_until_mapped(MapMode::Write)?;
                let mut view = self.raw.get_mapped_range_mut(..).map_err(failed)?;
                (view.slice(..).as_raw_element_ptr(), Box::new(view))
            } else {
                self.wait_until_mapped(MapMode::Read)?;
                let view = self.raw.get_mapped_range(..).map_err(failed)?;
                (NonNull::from(&*view).cast(), Box::new(view))
            };
        *self.view.lock() = Some(view);
        Ok(address)
    }

    unsafe fn unmap(&self) {
        *self.view.lock() = None;
        // This fails only on a lost device, which the next call reports.
        _ = self.device.scoped(|_| self.raw.unmap());
    }
}
