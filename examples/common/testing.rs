//! What the examples' tests share.

use gpu_dispatch::{BACKENDS, Device, Limits, Options};

/// A device on each backend, held to `limits` and to no optional capability.
pub fn devices(limits: Limits) -> impl Iterator<Item = Device> {
    BACKENDS.iter().map(move |backend| {
        let options = Options {
            backend: Some(backend.name().into()),
            portable: true,
            limits: Some(limits),
            ..Options::from_env().unwrap()
        };
        gpu_dispatch::open_with(&options).unwrap()
    })
}
