//! One buffer bound more than once in a dispatch.

use super::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: source_and_destination_in_one_buffer, in_a_bind_group_with_dynamic_offsets);
    cases!(suite: one_range_read_twice, declared_writable_but_only_read, independent_slices);
    rules!(suite, BindingError: aliased, usage_conflict);
}

fn block(buffer: &Buffer<u32>, index: usize) -> BufferSlice<'_, u32> {
    buffer.slice(index * BLOCK..(index + 1) * BLOCK)
}

/// Four blocks, each the one before it plus 1.
fn staircase() -> Vec<u32> {
    (0..4).flat_map(|step| plus(&pattern(BLOCK, 1), step)).collect()
}

fn source_and_destination_in_one_buffer(gpu: &Gpu) -> Outcome {
    let (adder, arena) = (gpu.pipeline(ADD)?, gpu.buffer::<u32>(4 * BLOCK)?);
    gpu.queue().write(&arena, 0, &pattern(BLOCK, 1))?;
    gpu.run(|it| {
        (0..3).try_for_each(|at| {
            add(it, &adder, block(&arena, at), block(&arena, at + 1), Binding::value(&1u32))
        })
    })?;
    holds(&arena, &staircase())
}

fn in_a_bind_group_with_dynamic_offsets(gpu: &Gpu) -> Outcome {
    let entries =
        [entry(0, dynamic(ReadOnlyStorage)), entry(1, dynamic(Storage)), entry(2, Uniform)];
    let (adder, arena) = (compile_with(gpu, ADD, &entries)?, gpu.buffer::<u32>(4 * BLOCK)?);
    gpu.queue().write(&arena, 0, &pattern(BLOCK, 1))?;
    let (first, arguments) = (block(&arena, 0).binding(), gpu.buffer_from(&[1u32; 3])?);
    let group = group_for(gpu, &adder, &[(0, first), (1, first), (2, Binding::value(&1u32))])?;
    let mut encoder = gpu.encoder();
    refused!(
        pass_of(&mut encoder, &adder, &group, &[256, 256]),
        Error::Binding(BindingError::Aliased { .. })
    );
    pass_of(&mut encoder, &adder, &group, &[0, 256])?;
    let mut pass = encoder.begin_compute_pass("")?;
    pass.set_pipeline(&adder)?;
    pass.set_bind_group(0, &group, &[256, 512])?;
    pass.dispatch_workgroups(1)?;
    pass.set_bind_group(0, &group, &[512, 768])?;
    pass.dispatch_workgroups_indirect(&arguments)?;
    pass.end()?;
    gpu.queue().submit(encoder.finish()?)?;
    holds(&arena, &staircase())
}

fn squares(gpu: &Gpu, accesses: [&str; 2]) -> Outcome {
    let [a, b] = accesses;
    let declarations =
        format!("@group(0) @binding(1) var<{a}> a: u32; @group(0) @binding(2) var<{b}> b: u32;");
    let (pipeline, x) =
        (gpu.pipeline(&single(&declarations, "out[0] = a * b;"))?, gpu.buffer_from(&[7u32])?);
    same_elements(&output_of(gpu, &pipeline, &[("a", x.binding()), ("b", x.binding())], 1)?, &[49])
}

fn one_range_read_twice(gpu: &Gpu) -> Outcome {
    squares(gpu, ["storage", "storage"])?;
    squares(gpu, ["storage", "uniform"])
}

fn declared_writable_but_only_read(gpu: &Gpu) -> Outcome {
    squares(gpu, ["storage, read_write", "storage, read_write"])?;
    squares(gpu, ["storage", "storage, read_write"])
}

fn independent_slices(gpu: &Gpu) -> Outcome {
    let (adder, arena, zeros) =
        (gpu.pipeline(ADD)?, gpu.buffer::<u32>(600 * BLOCK)?, gpu.buffer::<u32>(BLOCK)?);
    // Out of order, so that the planner's ranges do not just grow at one end.
    let mut order = (0..600u32).map(|step| step * 7 % 600);
    gpu.run(|it| {
        order.try_for_each(|at| {
            add(it, &adder, &zeros, block(&arena, at as usize), Binding::value(&at))
        })
    })?;
    holds(&arena, &Vec::from_iter((0..600).flat_map(|at| [at; BLOCK])))
}

fn aliased(gpu: &Gpu, rule: &Rule) -> Outcome {
    let arena = gpu.buffer_for::<u32>(BufferUsages::STORAGE, 3 * BLOCK)?;
    let helper = "fn put(value: u32) { other[0] = value; }";
    for (other, body) in [
        ("var<storage> other: array<u32>;", "out[0] = other[0];"),
        (&format!("var<storage, read_write> other: array<u32>; {helper}"), "put(out[0]);"),
        ("var<storage, read_write> other: array<atomic<u32>>;", "atomicAdd(&other[0], out[0]);"),
    ] {
        let pipeline = gpu.pipeline(&single(&format!("@group(0) @binding(1) {other}"), body))?;
        let bindings = |end| [(0, arena.slice(..end).binding()), (1, block(&arena, 1).binding())];
        let (good, bad) = ([BLOCK], [BLOCK + 1, 3 * BLOCK]);
        rule.divides(good, bad, |end| {
            gpu.run(|it| pass_of(it, &pipeline, &group_for(gpu, &pipeline, &bindings(end))?, &[]))
        })?;
        let error = rule.divides(good, bad, |end| {
            gpu.run(|it| it.dispatch_workgroups(&pipeline, &bindings(end), 1))
        })?;
        says(&error, &["'subject'", "@binding(0)", "@binding(1)"])?;
    }
    Ok(())
}

/// As in WebGPU, these go by the whole buffer.
fn usage_conflict(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (adder, usages) = (gpu.pipeline(ADD)?, BufferUsages::default());
    let (src, dst) = (gpu.buffer::<u32>(2 * BLOCK)?, gpu.buffer_for::<u32>(usages, 2 * BLOCK)?);
    let uniform =
        |it| gpu.run(|encoder| add(encoder, &adder, &src, block(&dst, 0), block(it, 1).binding()));
    says(&rule.divides([&src], [&dst], uniform)?, &["'subject'", "uniform"])?;
    let bindings = [(0, src.binding()), (1, block(&dst, 0).binding()), (2, Binding::value(&0u32))];
    let indirect = |it| {
        gpu.run(|encoder| encoder.dispatch_workgroups_indirect(&adder, &bindings, block(it, 1)))
    };
    says(&rule.divides([&src], [&dst], indirect)?, &["'subject'", "indirect"])
}
