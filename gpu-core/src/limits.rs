//! What a device allows: numeric limits and optional capabilities.

use crate::{DeviceError, Result};

bitflags::bitflags! {
    /// Things that only some adapters can do.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    pub struct Capabilities: u32 {
        /// Compute pipelines and indirect commands.
        const COMPUTE = 1;
        /// The compute queue is a queue of its own, which can run beside the main one.
        const DEDICATED_COMPUTE_QUEUE = 1 << 1;
        /// Subgroup built-ins in compute and fragment shaders.
        const SUBGROUPS = 1 << 2;
        /// `f16`, after `enable f16;`.
        const SHADER_F16 = 1 << 3;
        /// `f64`, after `enable wgpu_f64;`.
        const SHADER_F64 = 1 << 4;
        /// `i64` and `u64`.
        const SHADER_INT64 = 1 << 5;
        /// `atomic<i64>` and `atomic<u64>`.
        const SHADER_INT64_ATOMICS = 1 << 6;
        /// `atomic<f32>` in storage buffers: load, store, add, subtract and exchange.
        const SHADER_FLOAT32_ATOMICS = 1 << 7;
        /// The BC texture formats.
        const TEXTURE_COMPRESSION_BC = 1 << 8;
        /// The ETC2 and EAC texture formats.
        const TEXTURE_COMPRESSION_ETC2 = 1 << 9;
        /// The ASTC texture formats, without HDR.
        const TEXTURE_COMPRESSION_ASTC = 1 << 10;
        /// The format `Depth32FloatStencil8`.
        const DEPTH32FLOAT_STENCIL8 = 1 << 11;
        /// Filtering of textures with 32-bit floats.
        const FLOAT32_FILTERABLE = 1 << 12;
        /// `unclipped_depth` in a render pipeline.
        const DEPTH_CLIP_CONTROL = 1 << 13;
        /// Wireframes, by `PolygonMode::Line`.
        const POLYGON_MODE_LINE = 1 << 14;
        /// A first instance other than 0 in an indirect draw.
        const INDIRECT_FIRST_INSTANCE = 1 << 15;
        /// Query sets of timestamps.
        const TIMESTAMP_QUERY = 1 << 16;
    }
}

impl Capabilities {
    /// What every WebGPU device has.
    pub const PORTABLE: Self = Self::COMPUTE;
}

/// The group count that every adapter allows on an axis. No launch has more, and guards rely on that.
pub(crate) const MAX_GROUPS: u32 = 65535;

/// The largest binding whose length a driver is trusted to know.
pub(crate) const LARGEST_MEASURED_BINDING: u64 = i32::MAX as u64;

/// Declares each limit once: its docs, which direction is worse, WebGPU's default, and the best
/// value that we offer whatever the driver says.
macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident: $ty:ty = $portable:expr, $worse:ident $best:expr;)*) => {
        /// The numeric limits of an adapter or a device. The names are wgpu's.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct Limits {
            $($(#[$doc])* pub $name: $ty,)*
        }

        impl Limits {
            /// WebGPU's default limits.
            pub const PORTABLE: Self = Self { $($name: $portable,)* };

            const BEST: Self = Self { $($name: $best,)* };

            /// For each limit, the more restrictive of the two.
            #[must_use]
            pub fn within(&self, other: &Self) -> Self {
                Self { $($name: self.$name.$worse(other.$name),)* }
            }

            fn named(&self) -> impl Iterator<Item = (&'static str, u64)> + use<> {
                [$((stringify!($name), u64::from(self.$name)),)*].into_iter()
            }
        }
    };
}

limits! {
    /// Bytes in a buffer.
    max_buffer_size: u64 = 256 << 20, min 1 << 52;
    /// The width of a 1D texture.
    max_texture_dimension_1d: u32 = 8192, min 32768;
    /// The width and the height of a 2D texture.
    max_texture_dimension_2d: u32 = 8192, min 32768;
    /// Each axis of a 3D texture.
    max_texture_dimension_3d: u32 = 2048, min 16384;
    /// Layers in a 2D texture.
    max_texture_array_layers: u32 = 256, min 2048;
    /// Bind groups in a pipeline layout.
    max_bind_groups: u32 = 4, min 8;
    /// One more than the highest `@binding` number.
    max_bindings_per_bind_group: u32 = 1000, min 1 << 16;
    /// Uniform bindings with a dynamic offset in a pipeline layout.
    max_dynamic_uniform_buffers_per_pipeline_layout: u32 = 8, min 16;
    /// Storage bindings with a dynamic offset in a pipeline layout.
    max_dynamic_storage_buffers_per_pipeline_layout: u32 = 4, min 16;
    /// Uniform bindings that one stage sees.
    max_uniform_buffers_per_shader_stage: u32 = 12, min 256;
    /// Storage bindings that one stage sees.
    max_storage_buffers_per_shader_stage: u32 = 8, min 256;
    /// Sampled textures that one stage sees.
    max_sampled_textures_per_shader_stage: u32 = 16, min 256;
    /// Storage textures that one stage sees.
    max_storage_textures_per_shader_stage: u32 = 4, min 256;
    /// Samplers that one stage sees.
    max_samplers_per_shader_stage: u32 = 16, min 256;
    /// Bytes in a uniform binding.
    max_uniform_buffer_binding_size: u64 = 64 << 10, min 1 << 30;
    /// Bytes in a storage binding.
    max_storage_buffer_binding_size: u64 = 128 << 20, min (1 << 32) - 4;
    /// What the offset of a uniform binding must be a multiple of.
    min_uniform_buffer_offset_alignment: u32 = 256, max 32;
    /// What the offset of a storage binding must be a multiple of.
    min_storage_buffer_offset_alignment: u32 = 256, max 32;
    /// Bytes of immediates.
    max_immediate_size: u32 = 64, min 256;
    /// Vertex buffer slots.
    max_vertex_buffers: u32 = 8, min 16;
    /// One more than the highest `@location` of a vertex attribute.
    max_vertex_attributes: u32 = 16, min 32;
    /// Bytes from one element of a vertex buffer to the next.
    max_vertex_buffer_array_stride: u32 = 2048, min 2048;
    /// Variables that a vertex shader passes to a fragment shader.
    max_inter_stage_shader_variables: u32 = 16, min 30;
    /// Colour targets of a render pipeline or a pass.
    max_color_attachments: u32 = 8, min 8;
    /// Bytes that all colour targets take for one sample, by WebGPU's table of costs.
    max_color_attachment_bytes_per_sample: u32 = 32, min 128;
    /// Bytes of `var<workgroup>` memory that an entry point uses.
    max_compute_workgroup_storage_size: u32 = 16384, min u32::MAX;
    /// Invocations in a workgroup.
    max_compute_invocations_per_workgroup: u32 = 256, min 16384;
    /// A workgroup's width.
    max_compute_workgroup_size_x: u32 = 256, min 16384;
    /// A workgroup's height.
    max_compute_workgroup_size_y: u32 = 256, min 16384;
    /// A workgroup's depth.
    max_compute_workgroup_size_z: u32 = 64, min 16384;
    /// Workgroups on each axis of `dispatch_workgroups`. `dispatch_threads` goes past it.
    max_compute_workgroups_per_dimension: u32 = MAX_GROUPS, min MAX_GROUPS;
}

impl Limits {
    /// What users get from a driver that has these limits.
    pub(crate) fn offered(mut self) -> Self {
        // Backends and drivers pad a buffer, and the padding must fit in the allocation too.
        let floor = self.max_buffer_size.min(Self::PORTABLE.max_buffer_size);
        self.max_buffer_size = self.max_buffer_size.saturating_sub(4096).max(floor);
        self.max_storage_buffer_binding_size =
            self.max_storage_buffer_binding_size.min(self.max_buffer_size) & !3;
        // A variant of a pipeline may read one more uniform, and another for very large bindings.
        let has_large = self.max_storage_buffer_binding_size > LARGEST_MEASURED_BINDING;
        self.max_uniform_buffers_per_shader_stage =
            self.max_uniform_buffers_per_shader_stage.saturating_sub(1 + u32::from(has_large));
        self.within(&Self::BEST)
    }

    /// Checks that an adapter with `offered` limits can give these.
    pub(crate) fn check_against(&self, offered: &Self) -> Result<()> {
        for ((limit, requested), (_, offered)) in self.named().zip(self.within(offered).named()) {
            if requested != offered {
                return Err(DeviceError::LimitUnavailable { limit, requested, offered }.into());
            }
            if limit.ends_with("alignment") && !requested.is_power_of_two() {
                return Err(DeviceError::AlignmentNotPowerOfTwo { limit, requested }.into());
            }
        }
        Ok(())
    }
}
