use std::time::Duration;

use strum::{IntoStaticStr, VariantNames};

use super::{Label, lines};
use crate::Capabilities;

/// Errors in choosing, opening and running a device.
#[derive(Clone, Debug, PartialEq, thiserror::Error, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum DeviceError {
    #[error("there is no backend '{requested}'; this program was built with: {}", .built.join(", "))]
    UnknownBackend { requested: String, built: Vec<&'static str> },
    #[error("no GPU adapter was found; install a Vulkan 1.3 driver{}", lines(.reasons))]
    NoAdapter { reasons: Vec<String> },
    #[error("no adapter's name contains '{requested}'; the adapters are:{}", lines(.adapters))]
    UnknownAdapter { requested: String, adapters: Vec<String> },
    #[error(
        "the only adapter, {adapter}, silently stops loops after 65,535 iterations; install a GPU \
         driver, a current Mesa or SwiftShader, or set GPU_ADAPTER=llvmpipe to use it anyway"
    )]
    LoopsCutShort { adapter: String },
    #[error("{variable} is '{value}', but must be {expected}")]
    Environment { variable: &'static str, value: String, expected: &'static str },
    #[error("{limit} of {requested} was asked for, but the adapter offers {offered}")]
    LimitUnavailable { limit: &'static str, requested: u64, offered: u64 },
    #[error("{limit} of {requested} is not a power of two")]
    AlignmentNotPowerOfTwo { limit: &'static str, requested: u64 },
    #[error("{needed_by} needs {missing:?}, which this device does not have")]
    MissingCapabilities { needed_by: String, missing: Capabilities },
    #[error("{kind} {label} belongs to another device")]
    WrongDevice { kind: &'static str, label: Label },
    #[error("this needs a device of the {needed} backend, but it is one of {found}")]
    OtherBackend { needed: &'static str, found: &'static str },
    #[error("the work was not done after {timeout:?}")]
    TimedOut { timeout: Duration },
    #[error("out of memory")]
    OutOfMemory,
    #[error("the device is lost: {reason}")]
    Lost { reason: String },
    #[error("the backend failed: {message}")]
    Backend { message: String },
}
