//! Bind groups in passes.

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: ranges_and_a_value, stays_set_across_pipelines, equal_layouts_are_interchangeable);
    cases!(suite: dynamic_offset_keeps_the_length, dynamic_offsets_go_by_binding_number, bad_dynamic_offsets);
    cases!(suite: rebinding_between_dispatches, mixes_with_given_bindings);
    rules!(suite, BindingError: not_in_layout, dynamic_offset_count, group_not_set, incompatible_group);
}

fn ranges_and_a_value(gpu: &Gpu) -> Outcome {
    let contents = pattern(3 * BLOCK, 1);
    let (adder, src, dst) =
        (gpu.pipeline(ADD)?, gpu.buffer_from(&contents)?, gpu.buffer::<u32>(2 * BLOCK)?);
    let (from, to) = (src.slice(2 * BLOCK..).binding(), dst.slice(BLOCK..BLOCK + 9).binding());
    let group = group_for(gpu, &adder, &[(2, Binding::value(&5u32)), (0, from), (1, to)])?;
    gpu.run(|encoder| pass_of(encoder, &adder, &group, &[]))?;
    holds(&dst, &[&[0; BLOCK], &*plus(&contents[2 * BLOCK..][..9], 5), &[0; BLOCK - 9]].concat())
}

/// The pipelines' layouts differ after group 0, and in their immediates.
fn stays_set_across_pipelines(gpu: &Gpu) -> Outcome {
    let shared = gpu.create_bind_group_layout("", &[entry(0, Storage)])?;
    let extra = gpu.create_bind_group_layout("", &[entry(0, Uniform)])?;
    let double = compile(
        gpu,
        &single("", "out[0] *= 2u;"),
        Some(&pipeline_layout(gpu, &[Some(&shared)], 0)?),
        &[],
    )?;
    let wgsl = single("@group(1) @binding(0) var<uniform> amount: u32;", "out[0] += amount;");
    let adder =
        compile(gpu, &wgsl, Some(&pipeline_layout(gpu, &[Some(&shared), Some(&extra)], 16)?), &[])?;
    let out = gpu.buffer_from(&[1u32])?;
    gpu.run(|encoder| {
        let mut pass = encoder.begin_compute_pass("")?;
        pass.set_bind_group(0, &gpu.create_bind_group("", &shared, &[(0, out.binding())])?, &[])?;
        pass.set_bind_group(
            1,
            &gpu.create_bind_group("", &extra, &[(0, Binding::value(&3u32))])?,
            &[],
        )?;
        [&double, &adder, &double, &double, &adder].into_iter().try_for_each(|pipeline| {
            pass.set_pipeline(pipeline)?;
            pass.dispatch_workgroups(1)
        })
    })?;
    holds(&out, &[(2 + 3) * 4 + 3])
}

fn equal_layouts_are_interchangeable(gpu: &Gpu) -> Outcome {
    let (pipeline, data) =
        (compile_with(gpu, INCREMENT, &[entry(0, Storage)])?, gpu.buffer::<u32>(2)?);
    let twin = gpu.create_bind_group_layout("twin", &[entry(0, Storage)])?;
    let group = gpu.create_bind_group("", &twin, &[(0, data.binding())])?;
    gpu.run(|encoder| pass_of(encoder, &pipeline, &group, &[]))?;
    holds(&data, &[1, 1])
}

fn dynamic_offset_keeps_the_length(gpu: &Gpu) -> Outcome {
    let wgsl =
        single("", "for (var i = 0u; i < arrayLength(&out); i++) { out[i] = arrayLength(&out); }");
    let (pipeline, mut expected) =
        (compile_with(gpu, &wgsl, &[entry(0, dynamic(Storage))])?, pattern(1024, 1));
    let data = gpu.buffer_from(&expected)?;
    let group = group_for(gpu, &pipeline, &[(0, data.slice(64..128).binding())])?;
    gpu.run(|encoder| pass_of(encoder, &pipeline, &group, &[512]))?;
    expected[192..256].fill(64);
    holds(&data, &expected)
}

fn dynamic_offsets_go_by_binding_number(gpu: &Gpu) -> Outcome {
    let entries =
        [entry(2, dynamic(Uniform)), entry(1, Storage), entry(0, dynamic(ReadOnlyStorage))];
    let (adder, dst) = (compile_with(gpu, ADD, &entries)?, gpu.buffer::<u32>(1)?);
    let src = gpu.buffer_from(&Vec::from_iter(0..256u32))?;
    let amounts = gpu.buffer_from(&Vec::from_iter((0..256u32).map(|it| it * 1000)))?;
    let group = group_for(
        gpu,
        &adder,
        &[(2, amounts.slice(..1).binding()), (0, src.slice(..1).binding()), (1, dst.binding())],
    )?;
    gpu.run(|encoder| pass_of(encoder, &adder, &group, &[256, 768]))?;
    holds(&dst, &[192_064])
}

fn bad_dynamic_offsets(gpu: &Gpu) -> Outcome {
    let (pipeline, data) = (
        compile_with(gpu, INCREMENT, &[entry(0, dynamic(Storage))])?,
        gpu.buffer::<u32>(3 * BLOCK)?,
    );
    let group = group_for(gpu, &pipeline, &[(0, data.slice(BLOCK..2 * BLOCK).binding())])?;
    let mut encoder = gpu.encoder();
    let mut pass = encoder.begin_compute_pass("")?;
    pass.set_pipeline(&pipeline)?;
    pass.set_bind_group(0, &group, &[256])?;
    let alignment = gpu.limits().min_storage_buffer_offset_alignment;
    refused!(
        pass.set_bind_group(0, &group, &[alignment / 2]),
        Error::Buffer(BufferError::UnalignedOffset { .. })
    );
    for offset in [256 + alignment, u32::MAX - 255] {
        refused!(
            pass.set_bind_group(0, &group, &[offset]),
            Error::Buffer(BufferError::OutOfBounds { .. })
        );
    }
    // The last good offset still holds.
    pass.dispatch_workgroups(1)?;
    pass.end()?;
    gpu.queue().submit(encoder.finish()?)?;
    holds(&data, &[[0; BLOCK], [0; BLOCK], [1; BLOCK]].concat())
}

fn rebinding_between_dispatches(gpu: &Gpu) -> Outcome {
    let pipeline = compile_with(gpu, INCREMENT, &[entry(0, dynamic(Storage))])?;
    let buffers = [gpu.buffer::<u32>(BLOCK + 1)?, gpu.buffer::<u32>(BLOCK + 1)?];
    let group = |at: usize| group_for(gpu, &pipeline, &[(0, buffers[at].slice(..1).binding())]);
    let groups = [group(0)?, group(1)?];
    gpu.run(|encoder| {
        let mut pass = encoder.begin_compute_pass("")?;
        pass.set_pipeline(&pipeline)?;
        [(0, 0, 1), (0, 256, 2), (1, 256, 4), (1, 0, 8), (0, 0, 16)].into_iter().try_for_each(
            |(at, offset, times)| {
                pass.set_bind_group(0, &groups[at], &[offset])?;
                (0..times).try_for_each(|_| pass.dispatch_workgroups(1))
            },
        )
    })?;
    let (a, b) = (buffers[0].read()?, buffers[1].read()?);
    same([a[0], a[BLOCK], b[0], b[BLOCK]], [17, 2, 8, 4])
}

fn mixes_with_given_bindings(gpu: &Gpu) -> Outcome {
    for pipeline in [gpu.pipeline(INCREMENT)?, compile_with(gpu, INCREMENT, &[entry(0, Storage)])?]
    {
        let (grouped, given) = (gpu.buffer::<u32>(1)?, gpu.buffer::<u32>(1)?);
        let group = group_for(gpu, &pipeline, &[(0, grouped.binding())])?;
        gpu.run(|encoder| {
            pass_of(encoder, &pipeline, &group, &[])?;
            increment(encoder, &pipeline, &given)?;
            pass_of(encoder, &pipeline, &group, &[])
        })?;
        same([grouped.read()?[0], given.read()?[0]], [2, 1])?;
    }
    Ok(())
}

/// An automatic layout leaves out what the entry point does not use.
fn not_in_layout(gpu: &Gpu, rule: &Rule) -> Outcome {
    let declarations = "@group(0) @binding(1) var<storage> unused: u32; @group(0) @binding(2) var<storage> value: u32;";
    let pipeline = gpu.pipeline(&single(declarations, "out[0] = value;"))?;
    let (out, value) = (gpu.buffer::<u32>(1)?, gpu.buffer_from(&[8u32])?);
    let entries = [(0, out.binding()), (2, value.binding()), (1, value.binding())];
    says(
        &rule.refuses(group_for(gpu, &pipeline, &entries))?,
        &["'subject'", "binding 1", "does not use"],
    )?;
    let group = rule.accepts(group_for(gpu, &pipeline, &entries[..2]))?;
    gpu.run(|encoder| pass_of(encoder, &pipeline, &group, &[]))?;
    holds(&out, &[8])
}

fn dynamic_offset_count(gpu: &Gpu, rule: &Rule) -> Outcome {
    let data = gpu.buffer::<u32>(1)?;
    for (ty, good, bad) in [(dynamic(Storage), 1, [0, 2]), (Storage.into(), 0, [1, 2])] {
        let pipeline = compile_with(gpu, INCREMENT, &[entry(0, ty)])?;
        let group = group_for(gpu, &pipeline, &[(0, data.binding())])?;
        let error = rule.divides([good], bad, |count| {
            gpu.run(|it| pass_of(it, &pipeline, &group, &vec![0; count]))
        })?;
        says(&error, &["'subject'"])?;
    }
    Ok(())
}

/// A new pass starts with nothing set.
fn group_not_set(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (pipeline, data) = (gpu.pipeline(INCREMENT)?, gpu.buffer::<u32>(1)?);
    let (group, mut encoder) = (group_for(gpu, &pipeline, &[(0, data.binding())])?, gpu.encoder());
    pass_of(&mut encoder, &pipeline, &group, &[])?;
    let error = rule.divides([0], [1], |index| {
        let mut pass = encoder.begin_compute_pass("")?;
        pass.set_pipeline(&pipeline)?;
        pass.set_bind_group(index, &group, &[])?;
        pass.dispatch_workgroups(1)
    })?;
    gpu.queue().submit(encoder.finish()?)?;
    says(&error, &["'increment'", "index 0"])?;
    holds(&data, &[2])
}

fn incompatible_group(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (automatic, twin) = (gpu.pipeline(INCREMENT)?, gpu.compute_pipeline(INCREMENT)?);
    let explicit = compile_with(gpu, INCREMENT, automatic.get_bind_group_layout(0)?.entries())?;
    let (any_size, data) =
        (compile_with(gpu, INCREMENT, &[entry(0, Storage)])?, gpu.buffer::<u32>(1)?);
    let run = |(pipeline, owner)| {
        let group = group_for(gpu, owner, &[(0, data.binding())])?;
        gpu.run(|encoder| pass_of(encoder, pipeline, &group, &[]))
    };
    let bad = [
        (&automatic, &twin),
        (&automatic, &explicit),
        (&explicit, &automatic),
        (&explicit, &any_size),
    ];
    says(
        &rule.divides([(&automatic, &automatic), (&explicit, &explicit)], bad, run)?,
        &["'increment'", "index 0"],
    )
}
