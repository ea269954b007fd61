//! Layouts by themselves, and against the shader.

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: with_gaps_and_spare_entries, every_group, most_bindings);
    rules!(suite, LayoutError: duplicate_binding, binding_number, visibility, too_many_bindings, group_index);
    rules!(suite, LayoutError: immediates_too_large, immediates_unaligned, automatic_layout_reused);
    rules!(suite, PipelineError: not_in_layout, not_visible, layout_type, layout_binding_size, layout_immediate_size);
}

fn with_gaps_and_spare_entries(gpu: &Gpu) -> Outcome {
    let outputs = gpu.create_bind_group_layout("", &[entry(9, Uniform), entry(0, Storage)])?;
    same_elements(outputs.entries(), &[entry(0, Storage), entry(9, Uniform)])?;
    let inputs = gpu
        .create_bind_group_layout("", &[entry(1, ReadOnlyStorage), entry(500, ReadOnlyStorage)])?;
    let empty = gpu.create_bind_group_layout("", &[])?;
    let layout = pipeline_layout(gpu, &[Some(&outputs), None, Some(&empty), Some(&inputs)], 0)?;
    let wgsl = single("@group(3) @binding(500) var<storage> value: u32;", "out[0] = value;");
    let pipeline = compile(gpu, &wgsl, Some(&layout), &[])?;

    let (out, spare, value) =
        (gpu.buffer::<u32>(1)?, gpu.buffer_from(&[5u32])?, gpu.buffer_from(&[6u32])?);
    let outputs =
        gpu.create_bind_group("", &outputs, &[(0, out.binding()), (9, spare.binding())])?;
    let inputs =
        gpu.create_bind_group("", &inputs, &[(500, value.binding()), (1, spare.binding())])?;
    gpu.run(|encoder| {
        let mut pass = encoder.begin_compute_pass("")?;
        pass.set_bind_group(3, &inputs, &[])?;
        pass.set_bind_group(0, &outputs, &[])?;
        pass.set_pipeline(&pipeline)?;
        pass.dispatch_workgroups(1)
    })?;
    holds(&out, &[6])?;
    // Given with the dispatch, only what the shader uses is needed.
    same_elements(&output_of(gpu, &pipeline, &[("value", spare.binding())], 1)?, &[5])
}

/// Copies each of `inputs`, declared as `(group, binding, address space)`, to the output.
fn gathers(gpu: &Gpu, inputs: &[(u32, u32, &str)]) -> Outcome {
    let (mut declarations, mut body, mut names) = (String::new(), String::new(), Vec::new());
    for (index, (group, binding, space)) in inputs.iter().enumerate() {
        declarations +=
            &format!("@group({group}) @binding({binding}) var<{space}> v{index}: u32;\n");
        body += &format!("out[{index}] = v{index};\n");
        names.push(format!("v{index}"));
    }
    let expected = pattern(inputs.len(), 1);
    let buffers =
        expected.iter().map(|&word| gpu.buffer_from(&[word])).collect::<Result<Vec<_>>>()?;
    let bindings: Vec<_> =
        names.iter().zip(&buffers).map(|(name, it)| (&**name, it.binding())).collect();
    let pipeline = gpu.compute_pipeline(&single(&declarations, &body))?;
    same_elements(&output_of(gpu, &pipeline, &bindings, inputs.len())?, &expected)
}

fn every_group(gpu: &Gpu) -> Outcome {
    let last = gpu.limits().max_bindings_per_bind_group - 1;
    gathers(
        gpu,
        &Vec::from_iter((0..gpu.limits().max_bind_groups).map(|group| (group, last, "uniform"))),
    )
}

fn most_bindings(gpu: &Gpu) -> Outcome {
    let storage =
        (1..gpu.limits().max_storage_buffers_per_shader_stage).map(|at| (0, at, "storage"));
    let uniforms =
        (0..gpu.limits().max_uniform_buffers_per_shader_stage).map(|at| (1, at, "uniform"));
    gathers(gpu, &Vec::from_iter(storage.chain(uniforms)))
}

fn layout_of(gpu: &Gpu, entries: &[BindGroupLayoutEntry]) -> Result<BindGroupLayout> {
    gpu.create_bind_group_layout("subject", entries)
}

/// A pipeline that reads a `u32` declared with these attributes.
fn reading(gpu: &Gpu, attributes: String) -> Result<ComputePipeline> {
    compile(
        gpu,
        &single(&format!("{attributes} var<uniform> value: u32;"), "out[0] = value;"),
        None,
        &[],
    )
}

fn duplicate_binding(gpu: &Gpu, rule: &Rule) -> Outcome {
    let with = |last| layout_of(gpu, &[entry(4, Storage), entry(1, Storage), entry(last, Uniform)]);
    says(&rule.divides([5], [4, 1], with)?, &["'subject'", "binding 4"])
}

fn binding_number(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limit = gpu.limits().max_bindings_per_bind_group;
    rule.divides([limit - 1], [limit], |at| reading(gpu, format!("@group(0) @binding({at})")))?;
    let error =
        rule.divides([limit - 1], [limit, u32::MAX], |at| layout_of(gpu, &[entry(at, Storage)]))?;
    says(&error, &["'subject'", &limit.to_string()])
}

fn visibility(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (all, vertex) = (ShaderStages::all(), ShaderStages::VERTEX);
    let good = [
        (Storage, all - vertex),
        (ReadOnlyStorage, all),
        (Uniform, all),
        (Storage, ShaderStages::empty()),
    ];
    let bad = [(Storage, vertex), (Uniform, ShaderStages::from_bits_retain(1 << 20))];
    let with =
        |(ty, visibility)| layout_of(gpu, &[BindGroupLayoutEntry { visibility, ..entry(0, ty) }]);
    says(&rule.divides(good, bad, with)?, &["'subject'", "VERTEX"])
}

fn too_many_bindings(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limits = gpu.limits();
    let (uniforms, storage) =
        (limits.max_uniform_buffers_per_shader_stage, limits.max_storage_buffers_per_shader_stage);
    for (ty, limit) in [
        (Uniform.into(), uniforms),
        (ReadOnlyStorage.into(), storage),
        (dynamic(Uniform), limits.max_dynamic_uniform_buffers_per_pipeline_layout.min(uniforms)),
        (dynamic(Storage), limits.max_dynamic_storage_buffers_per_pipeline_layout.min(storage)),
    ] {
        let group = |count| layout_of(gpu, &Vec::from_iter((0..count).map(|at| entry(at, ty))));
        says(&rule.divides([limit], [limit + 1], group)?, &["'subject'", &limit.to_string()])?;
        // The groups of a pipeline layout count together.
        rule.divides([limit - 1], [limit], |count| {
            let layout = pipeline_layout(gpu, &[Some(&group(count)?), Some(&group(1)?)], 0)?;
            compile(gpu, NOTHING, Some(&layout), &[])
        })?;
    }
    Ok(())
}

fn group_index(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limit = gpu.limits().max_bind_groups;
    let (good, bad, nothing) = ([limit - 1], [limit, i32::MAX as u32], gpu.pipeline(NOTHING)?);
    let group = gpu.create_bind_group("", &layout_of(gpu, &[])?, &[])?;
    rule.divides(good, bad, |at| nothing.get_bind_group_layout(at))?;
    rule.divides(good, bad, |at| reading(gpu, format!("@group({at}) @binding(1)")))?;
    rule.divides(good, bad, |at| {
        gpu.encoder().begin_compute_pass("")?.set_bind_group(at, &group, &[])
    })?;
    let error = rule.divides([limit], [limit + 1], |count| {
        pipeline_layout(gpu, &vec![None; count as usize], 0)
    })?;
    says(&error, &["'subject'", &limit.to_string()])
}

fn immediates_too_large(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limit = gpu.limits().max_immediate_size;
    rule.divides([limit], [limit + 4, 1024], |size| {
        let fields: String = (0..size / 4).map(|field| format!("f{field}: u32,")).collect();
        gpu.compute_pipeline(&single(
            &format!("struct S {{ {fields} }} var<immediate> s: S;"),
            "out[0] = s.f0;",
        ))
    })?;
    let error =
        rule.divides([limit], [limit + 4, u32::MAX - 3], |size| pipeline_layout(gpu, &[], size))?;
    says(&error, &["'subject'", &limit.to_string()])
}

fn immediates_unaligned(gpu: &Gpu, rule: &Rule) -> Outcome {
    says(
        &rule.divides([0, 4, 8], [6, 1], |size| pipeline_layout(gpu, &[], size))?,
        &["'subject'", "6"],
    )
}

fn automatic_layout_reused(gpu: &Gpu, rule: &Rule) -> Outcome {
    let automatic = gpu.pipeline(INCREMENT)?.get_bind_group_layout(0)?;
    let explicit = layout_of(gpu, automatic.entries())?;
    says(
        &rule.divides([explicit], [automatic], |it| pipeline_layout(gpu, &[Some(&it)], 0))?,
        &["'increment'"],
    )
}

fn not_in_layout(gpu: &Gpu, rule: &Rule) -> Outcome {
    rule.refuses(compile(gpu, INCREMENT, Some(&pipeline_layout(gpu, &[], 0)?), &[]))?;
    let error = rule.divides([0], [1], |at| compile_with(gpu, INCREMENT, &[entry(at, Storage)]))?;
    says(&error, &["'subject'", "'data'", "@binding(0)"])
}

fn not_visible(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (compute, fragment) = (ShaderStages::COMPUTE, ShaderStages::FRAGMENT);
    let with = |visibility| {
        compile_with(gpu, INCREMENT, &[BindGroupLayoutEntry { visibility, ..entry(0, Storage) }])
    };
    says(&rule.divides([compute, compute | fragment], [fragment], with)?, &["'data'", "COMPUTE"])
}

fn layout_type(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (good, bad) =
        ([Storage.into(), dynamic(Storage)], [Uniform, ReadOnlyStorage].map(BindingType::from));
    says(
        &rule.divides(good, bad, |ty| compile_with(gpu, INCREMENT, &[entry(0, ty)]))?,
        &["'data'", "Uniform"],
    )
}

fn layout_binding_size(gpu: &Gpu, rule: &Rule) -> Outcome {
    let wgsl = single("@group(0) @binding(1) var<uniform> value: vec4u;", "out[0] = value.x;");
    let with =
        |size| compile_with(gpu, &wgsl, &[entry(0, Storage), entry(1, at_least(Uniform, size))]);
    says(&rule.divides([0, 16, 20], [12, 15], with)?, &["'value'", "16", "12"])
}

fn layout_immediate_size(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (wgsl, group) = (
        single("var<immediate> value: vec2u;", "out[0] = value.y;"),
        layout_of(gpu, &[entry(0, Storage)])?,
    );
    let with = |size| compile(gpu, &wgsl, Some(&pipeline_layout(gpu, &[Some(&group)], size)?), &[]);
    says(&rule.divides([8, 12], [4, 0], with)?, &["'subject'", "8", "4"])
}
