//! Each optional shader feature: it computes where the device has it, and is refused by name where not.

use crate::cases::support::*;

struct Feature {
    name: &'static str,
    needs: Capabilities,
    /// Binds `out` at 0 and runs as one workgroup of 32.
    declarations: &'static str,
    body: &'static str,
    expected: &'static [u32],
}

const FEATURES: [Feature; 7] = [
    Feature {
        name: "subgroups",
        needs: Capabilities::SUBGROUPS,
        declarations: "enable subgroups; alias Out = array<atomic<u32>, 2>;",
        body: "let sum = subgroupAdd(lane);
            if subgroupBroadcastFirst(lane) == lane { atomicAdd(&out[0], sum); }
            let bits = countOneBits(subgroupBallot(true));
            atomicAdd(&out[1], u32(bits.x + bits.y + bits.z + bits.w == subgroupAdd(1u)));",
        expected: &[31 * 32 / 2, 32],
    },
    Feature {
        name: "subgroups_directive_alone",
        needs: Capabilities::SUBGROUPS,
        declarations: "enable subgroups; alias Out = atomic<u32>;",
        body: "atomicAdd(&out, 1u);",
        expected: &[32],
    },
    Feature {
        name: "f16",
        needs: Capabilities::SHADER_F16,
        declarations: "enable f16; alias Out = vec2h;",
        body: "if lane == 3u { out = vec2(f16(lane) / 2.0h, -f16(lane)); }",
        expected: &[0xc200_3e00],
    },
    Feature {
        name: "f64",
        needs: Capabilities::SHADER_F64,
        declarations: "enable wgpu_f64; alias Out = f64;",
        body: "if lane == 1u { out = f64(lane) + 1.0lf / 1099511627776.0lf; }",
        expected: &[1 << 12, 0x3ff0_0000],
    },
    Feature {
        name: "int64",
        needs: Capabilities::SHADER_INT64,
        declarations: "alias Out = array<u64, 2>;",
        body: "if lane == 5u { out[0] = u64(lane) * 0x100000003lu; out[1] = 1lu << (lane + 94u); }",
        expected: &[15, 5, 0, 8],
    },
    Feature {
        name: "int64_atomics",
        needs: Capabilities::SHADER_INT64.union(Capabilities::SHADER_INT64_ATOMICS),
        declarations: "alias Out = array<atomic<u64>, 2>;",
        body: "atomicAdd(&out[0], 0x80000001lu); atomicMax(&out[1], u64(lane) << 32u);",
        expected: &[32, 16, 0, 31],
    },
    Feature {
        name: "float_atomics",
        needs: Capabilities::SHADER_FLOAT32_ATOMICS,
        declarations: "alias Out = atomic<f32>;",
        body: "atomicAdd(&out, f32(lane) / 2.0);",
        expected: &[248f32.to_bits()],
    },
];

pub(super) fn register(suite: &mut Suite) {
    for feature in &FEATURES {
        suite
            .add(format!("shader/features/{}/computes", feature.name), |gpu| feature.computes(gpu));
        suite.add(format!("shader/features/{}/missing", feature.name), |gpu| feature.missing(gpu));
    }
}

impl Feature {
    fn wgsl(&self) -> String {
        format!(
            "{} @group(0) @binding(0) var<storage, read_write> out: Out;
            @compute @workgroup_size(32) fn main(@builtin(local_invocation_index) lane: u32) {{ {} }}",
            self.declarations, self.body
        )
    }

    fn computes(&self, gpu: &Gpu) -> Outcome {
        gpu.require(self.needs)?;
        let (pipeline, out) =
            (gpu.pipeline(&self.wgsl())?, gpu.buffer::<u8>(4 * self.expected.len())?);
        gpu.run(|encoder| encoder.dispatch_workgroups(&pipeline, &[(0, out.binding())], 1))?;
        same_elements(&bytemuck::pod_collect_to_vec(&out.read()?), self.expected)
    }

    /// A portable device has none of them, whatever its adapter has.
    fn missing(&self, gpu: &Gpu) -> Outcome {
        let options = Options { capabilities: Some(Capabilities::PORTABLE), ..Options::default() };
        let result = gpu.adapter.open(&options)?.create_shader_module("subject", &self.wgsl());
        let error = refused!(result, Error::Device(DeviceError::MissingCapabilities { .. }));
        let names = self.needs.iter_names().map(|(name, _)| name);
        says(&error, &Vec::from_iter(names.chain(["'subject'"])))
    }
}
