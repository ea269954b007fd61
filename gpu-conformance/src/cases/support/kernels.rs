//! Shaders that many cases use, each with a call that records it.

use gpu_core::{
    Binding, Buffer, BufferSlice, ComputePipeline, ComputePipelineDescriptor, Device, Encoder,
    PipelineLayout, Result,
};

/// `data[i] += 1`
pub const INCREMENT: &str = "
@group(0) @binding(0) var<storage, read_write> data: array<u32>;

@compute @workgroup_size(64)
fn increment(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&data) { data[id.x] += 1u; }
}";

/// `dst[i] = src[i] + amount`
pub const ADD: &str = "
@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
@group(0) @binding(2) var<uniform> amount: u32;

@compute @workgroup_size(64)
fn add(@builtin(global_invocation_id) id: vec3u) {
    if id.x < arrayLength(&dst) { dst[id.x] = src[id.x] + amount; }
}";

/// Adds the number of workgroups to `count`.
pub const COUNT: &str = "
@group(0) @binding(0) var<storage, read_write> count: atomic<u32>;

@compute @workgroup_size(1)
fn count_groups() { atomicAdd(&count, 1u); }";

/// Binds nothing and does nothing.
pub const NOTHING: &str = "@compute @workgroup_size(1) fn nothing() {}";

/// Records [`INCREMENT`] on all of `data`.
pub fn increment<'a>(
    encoder: &mut Encoder,
    pipeline: &ComputePipeline,
    data: impl Into<BufferSlice<'a, u32>>,
) -> Result<()> {
    let data = data.into();
    encoder.dispatch_threads(pipeline, &[("data", data.binding())], data.len())
}

/// Records [`ADD`] on all of `dst`.
pub fn add<'a>(
    encoder: &mut Encoder,
    pipeline: &ComputePipeline,
    src: impl Into<BufferSlice<'a, u32>>,
    dst: impl Into<BufferSlice<'a, u32>>,
    amount: Binding,
) -> Result<()> {
    let (src, dst) = (src.into(), dst.into());
    let bindings = [("src", src.binding()), ("dst", dst.binding()), ("amount", amount)];
    encoder.dispatch_threads(pipeline, &bindings, dst.len())
}

/// Records [`COUNT`] on the workgroups that `arguments` holds.
pub fn count_indirect<'a>(
    encoder: &mut Encoder,
    pipeline: &ComputePipeline,
    count: &Buffer<u32>,
    arguments: impl Into<BufferSlice<'a, u32>>,
) -> Result<()> {
    encoder.dispatch_workgroups_indirect(pipeline, &[("count", count.binding())], arguments)
}

/// A shader of one invocation: `declarations`, then `var<storage, read_write> out: array<u32>` at
/// binding 0, then `body`.
pub fn single(declarations: &str, body: &str) -> String {
    format!(
        "{declarations}
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(1) fn main() {{ {body} }}"
    )
}

/// The first `len` words of `out` after one workgroup, which is also given `bindings`.
pub fn output_of(
    device: &Device,
    pipeline: &ComputePipeline,
    bindings: &[(&str, Binding)],
    len: usize,
) -> Result<Vec<u32>> {
    use crate::gpu::DeviceExt;
    let out = device.buffer::<u32>(len)?;
    let bindings = [bindings, &[("out", out.binding())]].concat();
    device.run(|encoder| encoder.dispatch_workgroups(pipeline, &bindings, 1))?;
    out.read()
}

/// A pipeline labelled `subject`, with an explicit layout or overrides.
pub fn compile(
    device: &Device,
    wgsl: &str,
    layout: Option<&PipelineLayout>,
    overrides: &[(&str, f64)],
) -> Result<ComputePipeline> {
    let module = device.create_shader_module("source", wgsl)?;
    let descriptor = ComputePipelineDescriptor::new(&module);
    device.create_compute_pipeline(&ComputePipelineDescriptor {
        label: "subject",
        layout,
        overrides,
        ..descriptor
    })
}
