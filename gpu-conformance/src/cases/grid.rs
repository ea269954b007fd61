//! Grids with more workgroups than one launch may have.

use super::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: each_axis_past_the_limit, past_a_low_limit, ids_in_a_struct, barriers_and_immediates);
    cases!(suite: count_from_a_shader);
}

const SIZE: [u32; 3] = [2, 3, 1];

/// Adds one to each invocation's own element, or a hundred if its ids disagree.
const VISIT: &str = "
@group(0) @binding(0) var<storage, read_write> visits: array<u32>;
@group(0) @binding(1) var<uniform> wanted: vec4u;
const SIZE = vec3(2u, 3u, 1u);

fn visit(id: vec3u, group: vec3u, groups: vec3u, local: vec3u) {
    let size = groups * SIZE;
    let agree = all(id == group * SIZE + local) && all(group < groups) && all(groups == wanted.xyz);
    visits[(id.z * size.y + id.y) * size.x + id.x] += select(100u, 1u, agree);
}";

const ARGUMENTS: &str = "
@compute @workgroup_size(2, 3)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u,
        @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_id) local: vec3u) {
    visit(id, group, groups, local);
}";

const STRUCT: &str = "
struct Ids {
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_id) local: vec3u,
    @builtin(global_invocation_id) id: vec3u,
}
@compute @workgroup_size(2, 3)
fn main(ids: Ids, @builtin(workgroup_id) group: vec3u) { visit(ids.id, group, ids.groups, ids.local); }";

/// Checks that each invocation of each grid runs once with the right ids, directly and indirectly.
fn visits_all(device: &Device, entry_point: &str, grids: &[[u32; 3]]) -> Outcome {
    let pipeline = device.compute_pipeline(&format!("{VISIT}{entry_point}"))?;
    for &groups in grids {
        let threads: [u32; 3] = std::array::from_fn(|axis| groups[axis] * SIZE[axis]);
        let count = threads.iter().product::<u32>() as usize;
        // A surplus group that ran would land in the spare elements.
        let (visits, arguments) =
            (device.buffer::<u32>(count + 4096)?, device.buffer_from::<u32>(&threads)?);
        let wanted = [groups[0], groups[1], groups[2], 0];
        let bindings = [("visits", visits.binding()), ("wanted", Binding::value(&wanted))];
        let expected = |times| [vec![times; count], vec![0; 4096]].concat();
        device.run(|encoder| encoder.dispatch_threads(&pipeline, &bindings, threads))?;
        holds(&visits, &expected(1))?;
        device
            .run(|encoder| encoder.dispatch_threads_indirect(&pipeline, &bindings, &arguments))?;
        holds(&visits, &expected(2))?;
    }
    Ok(())
}

fn each_axis_past_the_limit(gpu: &Gpu) -> Outcome {
    let limit = gpu.limits().max_compute_workgroups_per_dimension;
    let grids =
        [[limit, 1, 1], [limit + 1, 1, 1], [1, limit + 2, 1], [1, 1, limit + 1], [3, limit + 4, 1]];
    visits_all(gpu, ARGUMENTS, &grids)
}

fn past_a_low_limit(gpu: &Gpu) -> Outcome {
    let device = gpu.open_limited(|limits| limits.max_compute_workgroups_per_dimension = 7)?;
    visits_all(&device, ARGUMENTS, &[[7, 7, 7], [8, 1, 1], [3, 11, 2], [2, 5, 13], [9, 10, 11]])
}

fn ids_in_a_struct(gpu: &Gpu) -> Outcome {
    visits_all(gpu, STRUCT, &[[5, 4, 3], [65_537, 1, 1]])
}

fn barriers_and_immediates(gpu: &Gpu) -> Outcome {
    let pipeline = gpu.pipeline(
        "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
        var<immediate> extra: u32;
        var<workgroup> ids: array<u32, 2>;
        @compute @workgroup_size(2)
        fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
            ids[lane] += id.x;
            workgroupBarrier();
            out[id.x] = ids[1u - lane] + extra;
        }",
    )?;
    let out = gpu.buffer::<u32>(2 * 65_537)?;
    let bindings = [("out", out.binding()), ("extra", Binding::value(&5u32))];
    gpu.run(|encoder| encoder.dispatch_threads(&pipeline, &bindings, out.len()))?;
    holds(&out, &Vec::from_iter((0..2 * 65_537).map(|id| (id ^ 1) + 5)))
}

fn count_from_a_shader(gpu: &Gpu) -> Outcome {
    let store = gpu.pipeline(&single("", "out[0] = 200003u; out[1] = 1u; out[2] = 1u;"))?;
    let (counter, arguments, count) =
        (gpu.pipeline(COUNT)?, gpu.buffer::<u32>(3)?, gpu.buffer::<u32>(1)?);
    gpu.run(|encoder| {
        encoder.dispatch_workgroups(&store, &[(0, arguments.binding())], 1)?;
        encoder.dispatch_threads_indirect(&counter, &[(0, count.binding())], &arguments)
    })?;
    holds(&count, &[200_003])
}
