//! Direct dispatches, on an encoder and in a pass.

use super::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: workgroups_on_each_axis, threads_round_up, builtins, zero_launches_nothing, long_loop);
    cases!(suite: chain_in_one_pass, chain_on_the_encoder, very_many_passes, refused_calls_record_nothing);
    rules!(suite, CommandError: no_pipeline, count_out_of_range, too_many_workgroups, grid_too_large);
}

/// Counts its invocations, and stores the number of workgroups on each axis.
pub(super) const MEASURE: &str = "
@group(0) @binding(0) var<storage, read_write> out: array<atomic<u32>, 4>;

@compute @workgroup_size(4, 3, 2)
fn measure(@builtin(num_workgroups) groups: vec3u) {
    atomicAdd(&out[0], 1u);
    for (var axis = 0; axis < 3; axis++) { atomicMax(&out[axis + 1], groups[axis]); }
}";

/// Checks that `record` launches these workgroups of [`MEASURE`].
pub(super) fn launches(
    gpu: &Gpu,
    [x, y, z]: [u32; 3],
    record: impl FnOnce(&mut Encoder, &ComputePipeline, &[(u32, Binding)]) -> Result<()>,
) -> Outcome {
    let (pipeline, out) = (gpu.pipeline(MEASURE)?, gpu.buffer::<u32>(4)?);
    gpu.run(|encoder| record(encoder, &pipeline, &[(0, out.binding())]))?;
    holds(&out, &if [x, y, z].contains(&0) { [0; 4] } else { [x * y * z * 24, x, y, z] })
}

/// Opens a pass with a pipeline and its bindings set.
pub(super) fn begin<'a>(
    gpu: &Gpu,
    encoder: &'a mut Encoder,
    pipeline: &ComputePipeline,
    bindings: &[(u32, Binding)],
) -> Result<ComputePass<'a>> {
    let mut pass = encoder.begin_compute_pass("")?;
    pass.set_pipeline(pipeline)?;
    pass.set_bind_group(0, &group_for(gpu, pipeline, bindings)?, &[])?;
    Ok(pass)
}

fn workgroups(gpu: &Gpu, grid: impl Into<Grid> + Copy, expected: [u32; 3]) -> Outcome {
    launches(gpu, expected, |encoder, it, out| encoder.dispatch_workgroups(it, out, grid))?;
    launches(gpu, expected, |encoder, it, out| {
        begin(gpu, encoder, it, out)?.dispatch_workgroups(grid)
    })
}

fn threads(gpu: &Gpu, grid: impl Into<Grid> + Copy, expected: [u32; 3]) -> Outcome {
    launches(gpu, expected, |encoder, it, out| encoder.dispatch_threads(it, out, grid))?;
    launches(gpu, expected, |encoder, it, out| begin(gpu, encoder, it, out)?.dispatch_threads(grid))
}

fn workgroups_on_each_axis(gpu: &Gpu) -> Outcome {
    workgroups(gpu, 5usize, [5, 1, 1])?;
    workgroups(gpu, (2u64, 7), [2, 7, 1])?;
    workgroups(gpu, [3u32, 4, 5], [3, 4, 5])
}

fn threads_round_up(gpu: &Gpu) -> Outcome {
    threads(gpu, 1, [1, 1, 1])?;
    threads(gpu, 8, [2, 1, 1])?;
    threads(gpu, [9, 7], [3, 3, 1])?;
    threads(gpu, (4, 6, 7), [1, 2, 4])
}

fn zero_launches_nothing(gpu: &Gpu) -> Outcome {
    for grid in [[0, 5, 5], [5, 0, 5], [5, 5, 0]] {
        workgroups(gpu, grid, [0; 3])?;
        threads(gpu, grid, [0; 3])?;
    }
    threads(gpu, [u32::MAX, u32::MAX, 0], [0; 3])
}

fn builtins(gpu: &Gpu) -> Outcome {
    let pipeline = gpu.pipeline(
        "@group(0) @binding(0) var<storage, read_write> out: array<array<u32, 7>>;
         @compute @workgroup_size(4, 3, 2)
         fn main(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u,
                 @builtin(local_invocation_id) local: vec3u, @builtin(local_invocation_index) index: u32) {
             out[(id.z * 9u + id.y) * 8u + id.x] =
                 array(group.x, group.y, group.z, local.x, local.y, local.z, index);
         }",
    )?;
    let out = gpu.buffer::<[u32; 7]>(8 * 9 * 10)?;
    gpu.run(|encoder| encoder.dispatch_threads(&pipeline, &[(0, out.binding())], [8, 9, 10]))?;
    let expected = (0..8 * 9 * 10).map(|at| {
        let (x, y, z) = (at % 8, at / 8 % 9, at / 72);
        [x / 4, y / 3, z / 2, x % 4, y % 3, z % 2, x % 4 + y % 3 * 4 + z % 2 * 12]
    });
    holds(&out, &Vec::from_iter(expected))
}

fn long_loop(gpu: &Gpu) -> Outcome {
    let body =
        "var x = 1u; for (var i = 0u; i < steps; i++) { x = x * 3u + (i ^ 5u); } out[0] = x;";
    let (pipeline, steps) =
        (gpu.pipeline(&single("var<immediate> steps: u32;", body))?, 1u32 << 18);
    let expected = (0..steps).fold(1u32, |x, i| x.wrapping_mul(3).wrapping_add(i ^ 5));
    same_elements(&output_of(gpu, &pipeline, &[("steps", Binding::value(&steps))], 1)?, &[expected])
}

fn chain_in_one_pass(gpu: &Gpu) -> Outcome {
    let (pipeline, data) = (gpu.pipeline(INCREMENT)?, gpu.buffer::<u32>(65536)?);
    gpu.run(|encoder| {
        let mut pass = begin(gpu, encoder, &pipeline, &[(0, data.binding())])?;
        (0..100).try_for_each(|_| pass.dispatch_threads(data.len()))
    })?;
    holds(&data, &vec![100; 65536])
}

/// Long enough for a backend to send it in parts.
fn chain_on_the_encoder(gpu: &Gpu) -> Outcome {
    let (adder, contents) = (gpu.pipeline(ADD)?, pattern(BLOCK, 1));
    let buffers = [gpu.buffer_from(&contents)?, gpu.buffer(BLOCK)?];
    let step = |it: &mut _, at: usize| {
        add(it, &adder, &buffers[at % 2], &buffers[1 - at % 2], Binding::value(&(at as u32)))
    };
    gpu.run(|encoder| (0..2000).try_for_each(|at| step(encoder, at)))?;
    holds(&buffers[0], &plus(&contents, (0..2000).sum()))
}

fn very_many_passes(gpu: &Gpu) -> Outcome {
    let (pipeline, count) = (gpu.pipeline(COUNT)?, gpu.buffer::<u32>(1)?);
    let bindings = [(0, count.binding())];
    gpu.run(|it| {
        (0..10_000).try_for_each(|_| begin(gpu, it, &pipeline, &bindings)?.dispatch_workgroups(1))
    })?;
    holds(&count, &[10_000])
}

fn refused_calls_record_nothing(gpu: &Gpu) -> Outcome {
    let (adder, src, dst) =
        (gpu.pipeline(ADD)?, gpu.buffer_from(&[1u32, 2])?, gpu.buffer_from(&[9u32, 9])?);
    let (mut encoder, one) = (gpu.encoder(), Binding::value(&1u32));
    add(&mut encoder, &adder, &src, &dst, one)?;
    let backwards = [(0, dst.binding()), (1, src.binding()), (2, one)];
    refused!(encoder.dispatch_workgroups(&adder, &backwards, -1), Error::Command(_));
    refused!(encoder.dispatch_workgroups(&adder, &backwards[..2], 1), Error::Binding(_));
    refused!(encoder.dispatch_workgroups_indirect(&adder, &backwards, &dst), Error::Command(_));
    refused!(encoder.write(&src, 1, &[7, 7]), Error::Buffer(_));
    refused!(encoder.copy_buffer(&dst, src.slice(1..)), Error::Buffer(_));
    add(&mut encoder, &adder, dst.slice(..1), src.slice(..1), one)?;
    gpu.queue().submit(encoder.finish()?)?;
    same([src.read()?, dst.read()?], [vec![3, 2], vec![2, 3]])
}

fn no_pipeline(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (nothing, arguments) = (gpu.pipeline(NOTHING)?, gpu.buffer::<u32>(3)?);
    let mut encoder = gpu.encoder().with_label("subject");
    // The second pass does not inherit the first one's.
    for _ in 0..2 {
        let mut pass = encoder.begin_compute_pass("")?;
        says(&rule.refuses(pass.dispatch_workgroups(1))?, &["'subject'"])?;
        rule.refuses(pass.dispatch_threads(0))?;
        rule.refuses(pass.dispatch_workgroups_indirect(&arguments))?;
        pass.set_pipeline(&nothing)?;
        rule.accepts(pass.dispatch_workgroups(1))?;
    }
    Ok(gpu.queue().submit(encoder.finish()?)?.wait()?)
}

fn count_out_of_range(gpu: &Gpu, rule: &Rule) -> Outcome {
    let nothing = gpu.pipeline(NOTHING)?;
    let bad = [Grid::from(-1), Grid::from([1, 1 << 32, 0u64]), Grid::from([1, 1, usize::MAX])];
    rule.divides([Grid::from(0)], bad, |grid| {
        gpu.encoder().dispatch_workgroups(&nothing, Binding::NONE, grid)
    })?;
    let good = [Grid::from([u64::from(u32::MAX), 0])];
    let error = rule
        .divides(good, bad, |grid| gpu.encoder().dispatch_threads(&nothing, Binding::NONE, grid))?;
    says(&error, &["'nothing'", "-1"])
}

fn too_many_workgroups(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (pipeline, count) = (gpu.pipeline(COUNT)?, gpu.buffer::<u32>(1)?);
    let limit = gpu.limits().max_compute_workgroups_per_dimension;
    let good = [[limit, 1, 1], [1, limit, 1], [1, 1, limit]];
    let bad = [[limit + 1, 1, 1], [1, limit + 1, 1], [1, 1, limit + 1], [0, u32::MAX, 1]];
    let error = rule.divides(good, bad, |grid| {
        gpu.run(|it| it.dispatch_workgroups(&pipeline, &[(0, count.binding())], grid))
    })?;
    says(&error, &["'count_groups'", &limit.to_string(), &(limit + 1).to_string()])?;
    holds(&count, &[3 * limit])
}

/// The grids that fit are recorded and never run.
fn grid_too_large(gpu: &Gpu, rule: &Rule) -> Outcome {
    let nothing = gpu.pipeline(NOTHING)?;
    let (good, bad) =
        ([[65537, 65535, 1], [65535, 65535, 65535]], [[65536, 65536, 1], [u32::MAX; 3]]);
    let error = rule
        .divides(good, bad, |grid| gpu.encoder().dispatch_threads(&nothing, Binding::NONE, grid))?;
    says(&error, &["'nothing'", "65536"])
}
