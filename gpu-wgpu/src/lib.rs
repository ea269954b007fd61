//! The wgpu backend of gpu-dispatch.
