//! The Vulkan backend of gpu-dispatch.
