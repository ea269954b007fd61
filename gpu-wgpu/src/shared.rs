//! A wgpu device, with its errors and its loss caught.

use std::{
    cell::Cell,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, OnceLock},
};

use gpu_core::{DeviceError, backend::Result};
use wgpu::{ErrorFilter, wgc::device::Device as CoreDevice};

use crate::{
    error::{failed, from_wgpu},
    stranded::Stranded,
};

thread_local! {
    /// The first error of this thread's current call. An error scope would take a microsecond more.
    static ERROR: Cell<Option<wgpu::Error>> = const { Cell::new(None) };
}

/// What every object needs of its device.
pub struct Shared {
    pub raw: wgpu::Device,
    pub max_buffer_size: u64,
    pub stranded: Stranded,
    /// Why the device was lost.
    lost: Arc<OnceLock<String>>,
    /// What is under an application's device, which tells of a loss without a callback.
    pub adopted: Option<Arc<CoreDevice>>,
}

impl Shared {
    /// For a device of our own, whose callbacks are ours to set.
    pub fn new(raw: wgpu::Device) -> Self {
        let lost = Arc::new(OnceLock::new());
        let reason = lost.clone();
        raw.set_device_lost_callback(move |_, message| _ = reason.set(message));
        raw.on_uncaptured_error(Arc::new(|error| ERROR.set(ERROR.take().or(Some(error)))));
        Self::with(raw, lost, None)
    }

    /// For an application's device.
    pub fn adopted(raw: wgpu::Device, core: Arc<CoreDevice>) -> Self {
        Self::with(raw, Arc::default(), Some(core))
    }

    fn with(
        raw: wgpu::Device,
        lost: Arc<OnceLock<String>>,
        adopted: Option<Arc<CoreDevice>>,
    ) -> Self {
        let max_buffer_size = raw.limits().max_buffer_size;
        Self { raw, max_buffer_size, stranded: Stranded::default(), lost, adopted }
    }

    pub fn alive(&self) -> Result<()> {
        if self.adopted.as_ref().is_some_and(|core| !core.is_valid()) {
            _ = self.lost.set("wgpu has lost or destroyed it".into());
        }
        self.lost.get().map_or(Ok(()), |reason| Err(DeviceError::Lost { reason: reason.clone() }))
    }

    /// Makes wgpu calls, and returns the error that they would otherwise panic with.
    pub fn scoped<T>(&self, call: impl FnOnce(&wgpu::Device) -> T) -> Result<T> {
        let (value, error) = match self.adopted {
            None => (call(&self.raw), ERROR.take()),
            Some(_) => in_error_scopes(&self.raw, call),
        };
        self.alive()?;
        error.map_or(Ok(value), |error| Err(from_wgpu(error)))
    }

    /// Makes wgpu let go of [`Stranded`] buffers, which a later poll then frees.
    pub fn release_stranded(&self) -> Result<()> {
        self.stranded.submitted();
        self.scoped(|device| _ = device.queue().submit([]))
    }

    /// Polls, and says whether that did not time out.
    pub fn poll(&self, how: wgpu::PollType) -> Result<bool> {
        // Polling a lost device would free its buffers, even those that are mapped.
        self.alive()?;
        // wgpu panics here when it finds the device lost.
        let polled = catch_unwind(AssertUnwindSafe(|| self.raw.poll(how)));
        let polled = polled.inspect_err(|_| _ = self.lost.set("wgpu could not poll it".into()));
        self.alive()?;
        match polled {
            Ok(Ok(_)) => Ok(true),
            Ok(Err(error)) if !matches!(error, wgpu::PollError::Timeout) => Err(failed(error)),
            _ => Ok(false),
        }
    }
}

fn in_error_scopes<T>(
    device: &wgpu::Device,
    call: impl FnOnce(&wgpu::Device) -> T,
) -> (T, Option<wgpu::Error>) {
    // The last is popped first, and the others may only follow from its error.
    let filters = [ErrorFilter::Validation, ErrorFilter::Internal, ErrorFilter::OutOfMemory];
    let scopes = filters.map(|filter| device.push_error_scope(filter));
    let value = call(device);
    let errors = scopes.into_iter().rev().map(|scope| pollster::block_on(scope.pop()));
    (value, errors.fold(None, Option::or))
}
