//! Runs the suite on this project's backends.

fn main() -> std::process::ExitCode {
    gpu_conformance::command(&[&gpu_vulkan::Vulkan, &gpu_wgpu::Wgpu])
}
