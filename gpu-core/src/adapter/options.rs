use crate::{Capabilities, DeviceError, Limits, Result};

/// Which adapter to open, and with what. The default is the best adapter with all that it has.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Use only this backend, in any letter case. `GPU_BACKEND`.
    pub backend: Option<String>,
    /// Use only an adapter whose name contains this, in any letter case. `GPU_ADAPTER`.
    pub adapter: Option<String>,
    /// Allow only WebGPU's default limits and no optional capability. `GPU_LIMITS=portable`.
    pub portable: bool,
    /// Enforce exactly these limits.
    pub limits: Option<Limits>,
    /// Have exactly these capabilities.
    pub capabilities: Option<Capabilities>,
    /// Turn on the Khronos validation layer, where installed, with its messages sent to `log`. It
    /// checks this library, not your program, whose calls are always checked. `GPU_VALIDATION=1`.
    pub validation: bool,
}

impl Options {
    /// The options that the environment sets. An empty variable counts as unset.
    pub fn from_env() -> Result<Self> {
        Ok(Self {
            backend: variable("GPU_BACKEND"),
            adapter: variable("GPU_ADAPTER"),
            portable: switch("GPU_LIMITS", ["best", "portable"], "'best' or 'portable'")?,
            validation: switch("GPU_VALIDATION", ["0", "1"], "0 or 1")?,
            ..Self::default()
        })
    }
}

fn variable(name: &str) -> Option<String> {
    let value = std::env::var_os(name)?.to_string_lossy().trim().to_owned();
    (!value.is_empty()).then_some(value)
}

fn switch(name: &'static str, [off, on]: [&str; 2], expected: &'static str) -> Result<bool> {
    match variable(name) {
        None => Ok(false),
        Some(value) if value.eq_ignore_ascii_case(off) => Ok(false),
        Some(value) if value.eq_ignore_ascii_case(on) => Ok(true),
        Some(value) => Err(DeviceError::Environment { variable: name, value, expected }.into()),
    }
}
