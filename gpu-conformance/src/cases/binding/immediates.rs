use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: change_between_dispatches, stay_set_across_pipelines, largest);
    rules!(suite, BindingError: immediate_range, immediates_not_set);
}

/// `out[slot] = value`. Bytes 4..8 are padding.
fn store() -> String {
    single(
        "struct S { slot: u32, value: vec2u } var<immediate> s: S;",
        "out[s.slot] = s.value.x + s.value.y;",
    )
}

/// Runs `record` in a pass that has [`store`] set, and returns four words of output.
fn in_pass(gpu: &Gpu, record: impl FnOnce(&mut ComputePass) -> Result<()>) -> Result<Vec<u32>> {
    let (pipeline, out) = (gpu.pipeline(&store())?, gpu.buffer::<u32>(4)?);
    gpu.run(|encoder| {
        // What an earlier pass set does not count.
        encoder.begin_compute_pass("")?.set_immediates(0, &[3u32; 4])?;
        let mut pass = encoder.begin_compute_pass("")?;
        pass.set_pipeline(&pipeline)?;
        pass.set_bind_group(0, &group_for(gpu, &pipeline, &[(0, out.binding())])?, &[])?;
        record(&mut pass)
    })?;
    out.read()
}

fn change_between_dispatches(gpu: &Gpu) -> Outcome {
    let arguments = gpu.buffer_from(&[1u32; 3])?;
    let out = in_pass(gpu, |pass| {
        pass.set_immediates(0, &[0u32, 0, 10, 1])?;
        pass.dispatch_workgroups(1)?;
        pass.set_immediates(0, &[1u32])?;
        pass.set_immediates(12, &[2u32])?;
        pass.dispatch_workgroups_indirect(&arguments)?;
        pass.set_immediates(0, &[3u32])?;
        pass.dispatch_threads(1)
    });
    same_elements(&out?, &[11, 12, 0, 12])
}

fn stay_set_across_pipelines(gpu: &Gpu) -> Outcome {
    let (nothing, store) = (gpu.pipeline(NOTHING)?, gpu.pipeline(&store())?);
    let out = in_pass(gpu, |pass| {
        pass.set_pipeline(&nothing)?;
        pass.set_immediates(0, &[2u32, 0, 4, 5])?;
        [&nothing, &store, &nothing, &store].into_iter().try_for_each(|pipeline| {
            pass.set_pipeline(pipeline)?;
            pass.dispatch_workgroups(1)
        })
    });
    same_elements(&out?, &[0, 0, 9, 0])
}

fn largest(gpu: &Gpu) -> Outcome {
    let expected = pattern(gpu.limits().max_immediate_size as usize / 4, 1);
    let each = |line: fn(usize) -> String| (0..expected.len()).map(line).collect::<String>();
    let declaration =
        format!("struct S {{ {} }} var<immediate> s: S;", each(|at| format!("f{at}: u32,")));
    let pipeline =
        gpu.compute_pipeline(&single(&declaration, &each(|at| format!("out[{at}] = s.f{at};"))))?;
    let out = gpu.buffer::<u32>(expected.len())?;
    gpu.run(|encoder| {
        let mut pass = encoder.begin_compute_pass("")?;
        pass.set_immediates(0, &expected)?;
        pass.set_pipeline(&pipeline)?;
        pass.set_bind_group(0, &group_for(gpu, &pipeline, &[(0, out.binding())])?, &[])?;
        pass.dispatch_workgroups(1)
    })?;
    holds(&out, &expected)
}

fn immediate_range(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limit = gpu.limits().max_immediate_size;
    let bad = [(limit - 4, 8), (2, 4), (2, 2), (0, 3), (limit + 4, 0), (u32::MAX - 3, 4)];
    let set = |(offset, len)| {
        gpu.encoder().begin_compute_pass("")?.set_immediates(offset, &vec![0u8; len])
    };
    says(&rule.divides([(limit - 4, 4), (limit, 0)], bad, set)?, &[&limit.to_string()])
}

/// Padding need not be set.
fn immediates_not_set(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides([&[0, 8, 12][..]], [&[0, 4, 8][..], &[8, 12], &[]], |offsets| {
        in_pass(gpu, |pass| {
            offsets.iter().try_for_each(|&offset| pass.set_immediates(offset, &[1u32]))?;
            pass.dispatch_workgroups(1)
        })
    })?;
    says(&error, &["12..16"])
}
