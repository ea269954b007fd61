//! An open GPU.

use std::{fmt, sync::Arc};

use crate::{
    AdapterInfo, Capabilities, DeviceError, Encoder, Limits, Queue, QueueKind, Result,
    backend::driver::Driver,
    command::{IndirectChecker, timestamp_converter},
    error::ensure,
    pipeline::InternalKernel,
    queue::Queues,
    report::Profilers,
};

/// An open GPU, which creates everything else. Clones share it, and any thread can use it.
///
/// It closes when it and all its objects are dropped, after waiting for submitted work.
#[derive(Clone)]
pub struct Device(pub(crate) Arc<Shared>);

/// Every handle has a `Device` as its last field, so that the driver outlives the backend's objects.
/// What submitted work keeps alive has none, or a device would keep itself alive.
pub(crate) struct Shared {
    pub info: AdapterInfo,
    pub limits: Limits,
    pub capabilities: Capabilities,
    pub queues: Queues,
    pub indirect_checker: IndirectChecker,
    pub timestamp_converter: InternalKernel,
    pub profilers: Profilers,
    pub driver: Arc<Driver>,
}

impl Device {
    pub(crate) fn new(
        driver: Driver,
        info: AdapterInfo,
        limits: Limits,
        capabilities: Capabilities,
    ) -> Self {
        let driver = Arc::new(driver);
        Self(Arc::new(Shared {
            queues: Queues::new(&driver, &info),
            indirect_checker: IndirectChecker::new(&info.limits, &limits),
            timestamp_converter: timestamp_converter(driver.timestamp_period.into()),
            profilers: Profilers::default(),
            info,
            limits,
            capabilities,
            driver,
        }))
    }

    /// The adapter that this device was opened on.
    pub fn info(&self) -> &AdapterInfo {
        &self.0.info
    }

    /// The limits that this device enforces.
    pub fn limits(&self) -> &Limits {
        &self.0.limits
    }

    /// The capabilities that this device has.
    pub fn capabilities(&self) -> Capabilities {
        self.0.capabilities
    }

    /// The main queue.
    pub fn queue(&self) -> Queue {
        Queue::new(self, QueueKind::Main)
    }

    /// The compute queue. Without [`Capabilities::DEDICATED_COMPUTE_QUEUE`] its work runs on the main
    /// queue.
    pub fn compute_queue(&self) -> Queue {
        Queue::new(self, QueueKind::Compute)
    }

    /// A new encoder for the main queue.
    pub fn encoder(&self) -> Encoder {
        Encoder::new(self.queue())
    }

    /// Blocks until both queues have finished all that was submitted or written so far.
    pub fn wait_idle(&self) -> Result<()> {
        let queues = &self.0.queues;
        queues.wait_and_report(queues.flush()?, None)
    }

    #[inline]
    pub(crate) fn driver(&self) -> &Driver {
        &self.0.driver
    }

    pub(crate) fn require(&self, needed: Capabilities, by: impl fmt::Display) -> Result<()> {
        let missing = needed - self.capabilities();
        ensure!(
            missing.is_empty(),
            DeviceError::MissingCapabilities { needed_by: by.to_string(), missing }
        );
        Ok(())
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({})", self.info())
    }
}

/// Implements `Debug` for a handle as its type's name and its label.
macro_rules! debug_as_label {
    ($handle:ident $(<$generic:ident>)?, $($label:tt).+) => {
        impl $(<$generic>)? std::fmt::Debug for $handle $(<$generic>)? {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{} {}", stringify!($handle), self.$($label).+)
            }
        }
    };
}
pub(crate) use debug_as_label;
