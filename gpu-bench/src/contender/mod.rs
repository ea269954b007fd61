//! The libraries that are timed.

mod blade;
mod by_hand;
mod webgpu;

use std::fmt;

use anyhow::Result;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use crate::{
    adapter::Adapter,
    trial::{Prepared, Skip},
    workload::Job,
};

/// A library with an open device.
pub trait Contender {
    /// Does all of a job that is not timed.
    fn prepare<'a>(&'a self, job: &'a Job) -> Prepared<'a>;
}

/// The contenders. Plain wgpu comes first, which makes its output the one that kernels are compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum Name {
    /// Plain wgpu, with its safe defaults
    Wgpu,
    /// Plain wgpu, with all shader checks off
    WgpuUnchecked,
    /// blade-graphics
    Blade,
    /// Vulkan by hand, with no checks
    Ash,
    /// gpu-dispatch on wgpu
    GpuWgpu,
    /// gpu-dispatch on Vulkan
    GpuVulkan,
}

impl Name {
    pub fn open(self, adapter: &Adapter) -> Result<Box<dyn Contender>> {
        if matches!(self, Self::Ash | Self::GpuVulkan) && adapter.backend != wgpu::Backend::Vulkan {
            return Skip::because("the adapter has no Vulkan driver");
        }
        Ok(match self {
            Self::Wgpu | Self::WgpuUnchecked => {
                Box::new(webgpu::Driver::<webgpu::Plain>::open(adapter, self)?)
            }
            Self::Blade => Box::new(blade::Blade::open(adapter)?),
            Self::Ash => Box::new(by_hand::Device::open(adapter)?),
            Self::GpuWgpu | Self::GpuVulkan => {
                Box::new(webgpu::Driver::<webgpu::Ours>::open(adapter, self)?)
            }
        })
    }
}

impl fmt::Display for Name {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// The skip of a job that a contender has no trial for.
fn not_written<T>() -> Result<T> {
    Skip::because("the workload is not written for it")
}

/// Where each of some buffers starts when they are laid end to end, and its size.
fn end_to_end(sizes: impl IntoIterator<Item = u64>) -> impl Iterator<Item = (u64, u64)> {
    sizes.into_iter().scan(0, |end, size| Some((std::mem::replace(end, *end + size), size)))
}

/// One dispatch's bindings, with no allocation, like the array that a user would write out.
type Entries<T> = smallvec::SmallVec<[T; 3]>;
