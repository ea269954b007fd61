//! wgpu's failures as the contract's.

use std::error::Error;

use gpu_core::DeviceError;
pub use gpu_core::backend::failed;

pub fn from_wgpu(error: wgpu::Error) -> DeviceError {
    match error {
        wgpu::Error::OutOfMemory { .. } => DeviceError::OutOfMemory,
        _ => failed(error),
    }
}

/// An error with all its causes.
pub fn with_causes(error: &(dyn Error + 'static)) -> DeviceError {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    failed(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
}
