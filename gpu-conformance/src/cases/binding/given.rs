//! Bindings and plain values that are given with the dispatch.

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: by_name_or_number_in_any_order, ranges, unused_global_is_ignored);
    cases!(suite: values_are_captured_when_recorded, value_of_a_struct, largest_value);
    rules!(suite, BindingError: unknown, duplicate, missing, wrong_kind, value_size, too_small, too_large);
}

fn by_name_or_number_in_any_order(gpu: &Gpu) -> Outcome {
    let (adder, a, b) = (gpu.pipeline(ADD)?, gpu.buffer_from(&[1u32, 2])?, gpu.buffer::<u32>(2)?);
    let (ten, (a_all, b_all)) = (Binding::value(&10u32), (a.binding(), b.binding()));
    gpu.run(|encoder| {
        encoder.dispatch_threads(&adder, &[("amount", ten), ("dst", b_all), ("src", a_all)], 2)?;
        encoder.dispatch_threads(&adder, &[(1, a_all), (2, ten), (0, b_all)], 2)?;
        encoder.dispatch_threads(&adder, &[((0, 0), a_all), ((0, 2), ten), ((0, 1), b_all)], 2)
    })?;
    holds(&b, &[31, 32])
}

fn ranges(gpu: &Gpu) -> Outcome {
    let step = gpu.limits().min_storage_buffer_offset_alignment as usize / 4;
    let (contents, amounts) = (pattern(4 * BLOCK, 1), pattern(2 * BLOCK, 2));
    let (src, dst, amount) =
        (gpu.buffer_from(&contents)?, gpu.buffer(4 * BLOCK)?, gpu.buffer_from(&amounts)?);
    let (adder, to) = (gpu.pipeline(ADD)?, 2 * step..2 * step + 5);
    gpu.run(|it| {
        add(it, &adder, src.slice(step..), dst.slice(to.clone()), amount.slice(BLOCK..).binding())
    })?;
    let mut expected = vec![0; 4 * BLOCK];
    expected[to].copy_from_slice(&plus(&contents[step..step + 5], amounts[BLOCK]));
    holds(&dst, &expected)
}

fn unused_global_is_ignored(gpu: &Gpu) -> Outcome {
    let pipeline =
        gpu.pipeline(&single("@group(0) @binding(1) var<storage> spare: u32;", "out[0] = 3u;"))?;
    let unbindable = gpu.buffer_for::<f32>(BufferUsages::COPY_DST, 1)?;
    same_elements(&output_of(gpu, &pipeline, &[("spare", unbindable.binding())], 1)?, &[3])?;
    same_elements(&output_of(gpu, &pipeline, &[], 1)?, &[3])
}

/// Enough values to fill several of the chunks that hold them, in lists that are recorded together.
fn values_are_captured_when_recorded(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let wgsl = single(
            "@group(0) @binding(1) var<uniform> value: array<vec4u, 16>;",
            "out[0] = out[0] * 31u + value[15].w;",
        );
        let (pipeline, out, values) =
            (gpu.pipeline(&wgsl)?, gpu.buffer::<u32>(1)?, pattern(900, 1));
        let record = |values: &[u32]| {
            gpu.queue().record(|encoder| {
                values.iter().try_for_each(|&value| {
                    encoder.dispatch_workgroups(
                        &pipeline,
                        &[(0, out.binding()), (1, Binding::value(&[value; 64]))],
                        1,
                    )
                })
            })
        };
        let (second, first) = (record(&values[100..700])?, record(&values[..100])?);
        gpu.queue().submit([first, second])?;
        gpu.queue().submit(record(&values[700..])?)?;
        holds(&out, &[values.iter().fold(0u32, |hash, &it| hash.wrapping_mul(31).wrapping_add(it))])
    })
}

fn value_of_a_struct(gpu: &Gpu) -> Outcome {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C)]
    struct Parameters([u32; 3], f32);
    let value = Parameters([1, 2, 3], 4.0);
    for space in ["@group(1) @binding(0) var<uniform>", "var<immediate>"] {
        let declaration = format!("struct P {{ size: vec3u, scale: f32 }} {space} p: P;");
        let pipeline = gpu
            .compute_pipeline(&single(&declaration, "out[0] = p.size.z; out[1] = u32(p.scale);"))?;
        same_elements(&output_of(gpu, &pipeline, &[("p", Binding::value(&value))], 2)?, &[3, 4])?;
    }
    Ok(())
}

fn largest_value(gpu: &Gpu) -> Outcome {
    let value: [u32; 16 * KIB] = std::array::from_fn(|index| index as u32 + 1);
    let wgsl = single(
        "@group(0) @binding(1) var<uniform> v: array<vec4u, 4096>;",
        "out[0] = v[0].x; out[1] = v[4095].w;",
    );
    same_elements(
        &output_of(gpu, &gpu.pipeline(&wgsl)?, &[("v", Binding::value(&value))], 2)?,
        &[1, 16384],
    )
}

/// Dispatches [`ADD`] with a fitting resource for each name.
fn named(gpu: &Gpu, names: &[&str]) -> Result<Submission> {
    let buffers = names.iter().map(|_| gpu.buffer::<u32>(1)).collect::<Result<Vec<_>>>()?;
    let bindings: Vec<_> =
        names.iter().zip(&buffers).map(|(&name, it)| (name, it.binding())).collect();
    let adder = gpu.pipeline(ADD)?;
    gpu.run(|encoder| encoder.dispatch_workgroups(&adder, &bindings, 1))
}

/// A bind group for [`ADD`] with a fitting resource for each number.
fn numbered(gpu: &Gpu, numbers: &[u32]) -> Result<BindGroup> {
    let buffer = gpu.buffer::<u32>(1)?;
    group_for(
        gpu,
        &gpu.pipeline(ADD)?,
        &Vec::from_iter(numbers.iter().map(|&at| (at, buffer.binding()))),
    )
}

const NAMES: &[&str] = &["src", "dst", "amount"];

fn unknown(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (pipeline, data) = (gpu.pipeline(INCREMENT)?, gpu.buffer::<u32>(1)?);
    rule.divides([(0, 0)], [(0, 1), (1, 0)], |at| {
        gpu.encoder().dispatch_threads(&pipeline, &[(at, data.binding())], 1)
    })?;
    let bad = [&["src", "dest", "amount"][..], &["src", "dst", "amount", "more"]];
    says(&rule.divides([NAMES], bad, |names| named(gpu, names))?, &["'add'", "'dest'", "dst"])
}

fn duplicate(gpu: &Gpu, rule: &Rule) -> Outcome {
    rule.divides([&[0, 1, 2][..]], [&[0, 1, 2, 1][..]], |numbers| numbered(gpu, numbers))?;
    says(
        &rule
            .divides([NAMES], [&["src", "dst", "amount", "src"][..]], |names| named(gpu, names))?,
        &["'src'"],
    )
}

fn missing(gpu: &Gpu, rule: &Rule) -> Outcome {
    says(
        &rule.divides([&[2, 0, 1][..]], [&[0, 2][..]], |numbers| numbered(gpu, numbers))?,
        &["binding 1"],
    )?;
    let immediate = gpu.pipeline(&single("var<immediate> value: u32;", "out[0] = value;"))?;
    rule.refuses(output_of(gpu, &immediate, &[], 1))?;
    says(
        &rule.divides([NAMES], [&NAMES[..2], &[]], |names| named(gpu, names))?,
        &["'add'", "'amount'"],
    )
}

fn wrong_kind(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (buffer, pipeline) = (gpu.buffer::<u32>(1)?, gpu.pipeline(INCREMENT)?);
    let (buffer, value) = ([buffer.binding()], [Binding::value(&1u32)]);
    rule.divides(buffer, value, |data| group_for(gpu, &pipeline, &[(0, data)]))?;
    let error = rule.divides(buffer, value, |data| {
        gpu.encoder().dispatch_threads(&pipeline, &[(0, data)], 1)
    })?;
    let immediate = gpu.pipeline(&single("var<immediate> value: u32;", "out[0] = value;"))?;
    rule.divides(value, buffer, |value| output_of(gpu, &immediate, &[("value", value)], 1))?;
    says(&error, &["'data'", "a buffer", "a plain value"])
}

fn value_size(gpu: &Gpu, rule: &Rule) -> Outcome {
    for space in ["@group(0) @binding(1) var<uniform>", "var<immediate>"] {
        let pipeline =
            gpu.pipeline(&single(&format!("{space} value: vec2u;"), "out[0] = value.y;"))?;
        let good = [Binding::value(&[1u32; 2]), Binding::value(&[1u8; 8])];
        let bad = [Binding::value(&1u32), Binding::value(&[1u32; 3]), Binding::value(&[1u8; 7])];
        let error =
            rule.divides(good, bad, |value| output_of(gpu, &pipeline, &[("value", value)], 1))?;
        says(&error, &["'value'", "8", "4"])?;
    }
    Ok(())
}

/// A runtime-sized array needs one element. A layout without a size leaves the check to the dispatch.
fn too_small(gpu: &Gpu, rule: &Rule) -> Outcome {
    let wgsl = "struct Data { head: vec4u, rest: array<vec4u> }
                @group(0) @binding(0) var<storage, read_write> data: Data;
                @compute @workgroup_size(1) fn main() { data.head.x = 1u; }";
    let (automatic, explicit) =
        (gpu.compute_pipeline(wgsl)?, compile_with(gpu, wgsl, &[entry(0, Storage)])?);
    let buffer = gpu.buffer_for::<u8>(BufferUsages::STORAGE, 64)?;
    let first = |size: usize| [(0, buffer.slice(..size).binding())];
    rule.divides([32], [28, 0], |size| group_for(gpu, &automatic, &first(size)))?;
    rule.divides([4], [0], |size| group_for(gpu, &explicit, &first(size)))?;
    rule.divides([32], [28], |size| {
        gpu.run(|it| pass_of(it, &explicit, &group_for(gpu, &explicit, &first(size))?, &[]))
    })?;
    let error = rule.divides([32], [28, 0], |size| {
        gpu.run(|it| it.dispatch_workgroups(&automatic, &first(size), 1))
    })?;
    says(&error, &["'subject'", "28", "32"])
}

fn too_large(gpu: &Gpu, rule: &Rule) -> Outcome {
    let device = gpu.open_limited(|limits| {
        (limits.max_storage_buffer_binding_size, limits.max_uniform_buffer_binding_size) =
            (512, 256);
    })?;
    let (adder, dst) = (device.compute_pipeline(ADD)?, device.buffer::<u32>(1)?);
    let buffer = device.buffer_for::<u32>(BufferUsages::default(), 1000)?;
    let bindings = |(src, amount)| {
        [
            (0, buffer.slice(..src).binding()),
            (1, dst.binding()),
            (2, buffer.slice(..amount).binding()),
        ]
    };
    let (good, bad) = ([(128, 64)], [(129, 64), (128, 65)]);
    rule.divides(good, bad, |lens| group_for(&device, &adder, &bindings(lens)))?;
    let error = rule.divides(good, bad, |lens| {
        device.run(|it| it.dispatch_workgroups(&adder, &bindings(lens), 1))
    })?;
    says(&error, &["'subject'", "516", "512"])
}
