//! Finding adapters and choosing one.

mod loop_probe;
mod options;

use std::{fmt, sync::Arc};

pub use options::Options;

use crate::{
    AdapterInfo, AdapterKind, Capabilities, Device, DeviceError, Limits, Result,
    backend::{
        self, Backend,
        driver::{self, Driver},
    },
    error::ensure,
};

/// A GPU as one backend sees it.
#[derive(Clone)]
pub struct Adapter {
    raw: Arc<dyn backend::Adapter>,
    info: AdapterInfo,
}

impl Adapter {
    /// Wraps a backend's adapter.
    pub fn new(raw: Box<dyn backend::Adapter>) -> Self {
        let mut info = raw.info();
        info.limits = info.limits.offered();
        Self { raw: raw.into(), info }
    }

    /// What it is and what it can do.
    pub fn info(&self) -> &AdapterInfo {
        &self.info
    }

    /// Opens a device with the limits and capabilities that `options` asks for.
    pub fn open(&self, options: &Options) -> Result<Device> {
        let (limits, capabilities) = match options.portable {
            true => (Limits::PORTABLE.within(&self.info.limits), Capabilities::PORTABLE),
            false => (self.info.limits, Capabilities::all()),
        };
        let limits = options.limits.unwrap_or(limits);
        limits.check_against(&self.info.limits)?;
        let capabilities = options.capabilities.unwrap_or(capabilities & self.info.capabilities);
        let missing = capabilities - self.info.capabilities;
        ensure!(
            missing.is_empty(),
            DeviceError::MissingCapabilities { needed_by: "the request".into(), missing }
        );
        Ok(Device::new(Driver::open(&*self.raw)?, self.info.clone(), limits, capabilities))
    }
}

impl fmt::Debug for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Adapter({})", self.info)
    }
}

/// The adapters of `backends` that `options` allows, the best first: by [`AdapterKind`], and then in
/// the order of `backends`. Finding none is an error that says what there is.
pub fn adapters(backends: &[&dyn Backend], options: &Options) -> Result<Vec<Adapter>> {
    search(backends, options, |_| false)
}

/// Opens the best of [`adapters`], passing over a driver that is known to give wrong results unless
/// `options` names it.
pub fn open(backends: &[&dyn Backend], options: &Options) -> Result<Device> {
    // Starting a backend is slow, and a later one cannot beat a discrete GPU.
    let found = search(backends, options, |adapter| adapter.info.kind == AdapterKind::Discrete)?;
    for adapter in &found {
        if options.adapter.is_some() || !loop_probe::cuts_loops_short(adapter)? {
            return adapter.open(options);
        }
    }
    Err(DeviceError::LoopsCutShort { adapter: found[0].info.to_string() }.into())
}

fn search(
    backends: &[&dyn Backend],
    options: &Options,
    is_enough: impl Fn(&Adapter) -> bool,
) -> Result<Vec<Adapter>> {
    let allowed = |backend: &&&dyn Backend| {
        options.backend.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(backend.name()))
    };
    if let Some(requested) = &options.backend {
        let built = backends.iter().map(|backend| backend.name()).collect();
        ensure!(
            backends.iter().any(|backend| allowed(&backend)),
            DeviceError::UnknownBackend { requested: requested.clone(), built }
        );
    }

    let requested = options.adapter.clone().unwrap_or_default();
    let (mut found, mut others, mut reasons) = (Vec::new(), Vec::new(), Vec::new());
    for backend in backends.iter().filter(allowed) {
        match driver::adapters(*backend, options.validation) {
            Err(error) => reasons.push(format!("{}: {error}", backend.name())),
            Ok(adapters) => {
                for adapter in adapters.into_iter().map(Adapter::new) {
                    match adapter.info.name.to_lowercase().contains(&requested.to_lowercase()) {
                        true => found.push(adapter),
                        false => others.push(adapter.info.to_string()),
                    }
                }
            }
        }
        if found.iter().any(&is_enough) {
            break;
        }
    }
    ensure!(!found.is_empty() || !others.is_empty(), DeviceError::NoAdapter { reasons });
    ensure!(!found.is_empty(), DeviceError::UnknownAdapter { requested, adapters: others });
    found.sort_by_key(|adapter| adapter.info.kind);
    Ok(found)
}
