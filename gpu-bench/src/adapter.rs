//! The one adapter that every contender opens.

use anyhow::{Context, Result};
use wgpu::{Backend, Backends, DeviceType};

use crate::workload::Scale;

/// What the contenders and workloads need to know of the chosen adapter.
#[derive(Clone)]
pub struct Adapter {
    pub name: String,
    pub driver: String,
    pub device_id: u32,
    pub backend: Backend,
    pub limits: wgpu::Limits,
    pub scale: Scale,
}

impl Adapter {
    /// The best adapter whose name contains `GPU_ADAPTER`, in any letter case.
    pub fn choose() -> Result<Self> {
        let wanted = std::env::var_os("GPU_ADAPTER").unwrap_or_default();
        let wanted = wanted.to_string_lossy().to_lowercase();
        let adapters = enumerate(Backends::all());
        let infos = || adapters.iter().map(|adapter| (adapter, adapter.get_info()));
        let (adapter, info) = infos()
            .filter(|(_, info)| info.name.to_lowercase().contains(&wanted))
            .min_by_key(|(_, info)| (rank(info.device_type), info.backend != Backend::Vulkan))
            .with_context(|| match infos().map(|(_, info)| info.name).collect::<Vec<_>>() {
                names if names.is_empty() => {
                    "found no adapter: is a GPU driver installed?".to_owned()
                }
                names => format!("GPU_ADAPTER={wanted} matches none of: {}", names.join("; ")),
            })?;
        Ok(Self {
            driver: format!("{} {}", info.driver, info.driver_info),
            device_id: info.device,
            backend: info.backend,
            limits: adapter.limits(),
            scale: if info.device_type == DeviceType::Cpu { Scale::Smoke } else { Scale::Full },
            name: info.name,
        })
    }
}

/// The adapters of a new wgpu instance with the default flags.
pub fn enumerate(backends: Backends) -> Vec<wgpu::Adapter> {
    let defaults = wgpu::InstanceDescriptor::new_without_display_handle();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor { backends, ..defaults });
    pollster::block_on(instance.enumerate_adapters(backends))
}

fn rank(kind: DeviceType) -> u8 {
    match kind {
        DeviceType::DiscreteGpu => 0,
        DeviceType::IntegratedGpu => 1,
        DeviceType::VirtualGpu | DeviceType::Other => 2,
        DeviceType::Cpu => 3,
    }
}
