//! A safe GPU library with WebGPU's model, on Vulkan or on wgpu.
//!
//! [`open`] gives a [`Device`], which creates [`Buffer`]s and [`ComputePipeline`]s. An [`Encoder`]
//! records commands and a [`Queue`] runs them. Every call is checked, and one that is wrong returns an
//! [`Error`] and has no effect.
//!
//! The features `vulkan` and `wgpu`, both on by default, choose which backends are built. The
//! feature `present` adds surfaces, for drawing to windows, and `spirv` adds SPIR-V shaders.
//!
#![doc = include_str!("../docs/guide.md")]
#![doc = ""]
#![doc = include_str!("../docs/rendering.md")]

#[cfg(not(any(feature = "vulkan", feature = "wgpu")))]
compile_error!(
    "gpu-dispatch needs a backend: turn on its `vulkan` feature, its `wgpu` feature, or both"
);

pub use gpu_core::*;
#[cfg(feature = "vulkan")]
pub use gpu_vulkan::{RawVulkan, ash};
#[cfg(feature = "wgpu")]
pub use gpu_wgpu::{Adopted, wgpu};

/// The backends that cargo features have built in, the preferred one first.
pub const BACKENDS: &[&dyn backend::Backend] = &[
    #[cfg(feature = "vulkan")]
    &gpu_vulkan::Vulkan,
    #[cfg(feature = "wgpu")]
    &gpu_wgpu::Wgpu,
];

/// Opens the best adapter: a discrete GPU, then an integrated one, then a software driver. The
/// environment can choose otherwise: see [`Options`].
pub fn open() -> Result<Device> {
    open_with(&Options::from_env()?)
}

/// Opens the best adapter that `options` allows. A choice that cannot be met is an error that lists
/// what there is.
pub fn open_with(options: &Options) -> Result<Device> {
    gpu_core::open(BACKENDS, options)
}

/// The adapters that `options` allows, the best first.
pub fn adapters(options: &Options) -> Result<Vec<Adapter>> {
    gpu_core::adapters(BACKENDS, options)
}

#[cfg(all(doctest, feature = "vulkan", feature = "wgpu"))]
#[doc = include_str!("../docs/integration.md")]
struct Integration;

#[cfg(doctest)]
#[doc = include_str!("../docs/from-wgpu.md")]
struct FromWgpu;

#[cfg(doctest)]
#[doc = include_str!("../docs/shaders.md")]
struct Shaders;
