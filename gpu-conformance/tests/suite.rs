//! The whole suite on this project's backends, under `cargo test`.

fn main() -> std::process::ExitCode {
    gpu_conformance::test(&[&gpu_vulkan::Vulkan, &gpu_wgpu::Wgpu])
}
