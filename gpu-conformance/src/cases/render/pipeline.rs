//! Creating render pipelines, and binding things to their stages.

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: entry_points_and_overrides, asynchronous, automatic_layout, explicit_layout, textures_in_every_stage,
        mip_level_from_derivatives, fragment_stores, needs_its_capabilities);
}

/// Each stage has its own value for `level`, and they come from different modules.
fn entry_points_and_overrides(gpu: &Gpu) -> Outcome {
    let wgsl = "
        override level: f32;
        @id(7) override blue = 1.0;
        struct Out { @builtin(position) at: vec4f, @location(3) red: f32 }
        @vertex fn unused() -> @builtin(position) vec4f { return vec4f(); }
        @vertex fn cover(@builtin(vertex_index) i: u32) -> Out {
            return Out(vec4(f32(i % 2) * 4 - 1, f32(i / 2) * 4 - 1, 0, 1), level);
        }
        @fragment fn black() -> @location(0) vec4f { return vec4f(); }
        @fragment fn mixed(@location(3) red: f32) -> @location(0) vec4f { return vec4(red, level, blue, 1); }";
    let (first, second) =
        (gpu.create_shader_module("", wgsl)?, gpu.create_shader_module("", wgsl)?);
    let targets = [Some(RGBA.into())];
    let mut descriptor = RenderPipelineDescriptor::new(&first, &[], &targets);
    refused!(
        gpu.create_render_pipeline(&descriptor),
        Error::Pipeline(PipelineError::AmbiguousEntryPoint { .. })
    );
    descriptor.vertex.entry_point = Some("mixed");
    refused!(
        gpu.create_render_pipeline(&descriptor),
        Error::Pipeline(PipelineError::NoEntryPoint { .. })
    );
    (descriptor.vertex.entry_point, descriptor.vertex.overrides) =
        (Some("cover"), &[("level", 0.2)]);
    let mut fragment =
        FragmentState { entry_point: Some("mixed"), ..FragmentState::new(&second, &targets) };
    descriptor.fragment = Some(fragment);
    refused!(
        gpu.create_render_pipeline(&descriptor),
        Error::Pipeline(PipelineError::MissingOverride { .. })
    );
    fragment.overrides = &[("level", 0.4), ("7", 0.6)];
    descriptor.fragment = Some(fragment);
    let pipeline = gpu.create_render_pipeline(&descriptor)?;
    same(pipeline.label(), "cover")?;
    shows(&drawn(gpu, (RGBA, [1, 1]), &pipeline, |it| it.draw(0..3, 0..1))?, |_, _| {
        [0.2, 0.4, 0.6, 1.0]
    })
}

/// The futures outlive their descriptors, and an error comes out of one too.
fn asynchronous(gpu: &Gpu) -> Outcome {
    let start = |format: TextureFormat| -> Result<_> {
        let module = gpu.create_shader_module("", FLAT)?;
        Ok(gpu.create_render_pipeline_async(&RenderPipelineDescriptor::new(
            &module,
            &[],
            &[Some(format.into())],
        )))
    };
    let (good, bad) = (start(RGBA)?, start(TextureFormat::R8Uint)?);
    refused!(
        pollster::block_on(bad),
        Error::RenderPipeline(RenderPipelineError::OutputType { .. })
    );
    shows(
        &drawn(gpu, (RGBA, [1, 1]), &pollster::block_on(good)?, |it| {
            Triangle::cover(RED).draw(it)
        })?,
        |_, _| RED,
    )
}

/// Shows `a`, `b` and the immediates as the vertex stage sees them, and `b`, `c` and the immediates as
/// the fragment stage does.
fn three_bindings() -> String {
    plotter(
        2,
        1,
        "",
        "plot(vertex, 0, vec4(a, b[0], 0, given))",
        "it.value + vec4(0, b[0] * 100, c, given * 100)",
    ) + "@group(0) @binding(0) var<uniform> a: u32;
           @group(0) @binding(4) var<storage> b: array<u32>;
           @group(2) @binding(1) var<uniform> c: u32;
           var<immediate> given: u32;"
}

/// Draws twice from a buffer whose blocks hold 1, 2, 3 and 4, with new immediates and `offsets`.
fn through_groups(
    gpu: &Gpu,
    pipeline: &RenderPipeline,
    offsets: [&[u32]; 2],
    expected: &[[u32; 4]],
) -> Outcome {
    let words = gpu.buffer_from(&[1u32, 2, 3, 4].map(|it| [it; BLOCK]).concat())?;
    let block = |index: usize| words.slice(index * BLOCK..index * BLOCK + 1).binding();
    let group = |index, entries: &[_]| {
        gpu.create_bind_group("", &pipeline.get_bind_group_layout(index)?, entries)
    };
    let (first, last) = (group(0, &[(0, block(0)), (4, block(1))])?, group(2, &[(1, block(2))])?);
    let target = plotted(gpu, [2, 1], pipeline, |pass| {
        pass.set_bind_group(2, &last, &[])?;
        (0..).zip(offsets).try_for_each(|(x, offsets)| {
            pass.set_bind_group(0, &first, offsets)?;
            pass.set_immediates(0, &[5 + x])?;
            pass.draw(x..x + 1, 0..1)
        })
    })?;
    same_elements(&target.read()?, expected)
}

fn automatic_layout(gpu: &Gpu) -> Outcome {
    let pipeline = Recipe::plot(&three_bindings(), &[]).build(gpu)?;
    let (vertex, fragment) = (ShaderStages::VERTEX, ShaderStages::FRAGMENT);
    for (index, expected) in
        [(0, vec![(0, vertex), (4, vertex | fragment)]), (1, vec![]), (2, vec![(1, fragment)])]
    {
        let layout = pipeline.get_bind_group_layout(index)?;
        same(
            Vec::from_iter(layout.entries().iter().map(|it| (it.binding, it.visibility))),
            expected,
        )?;
    }
    through_groups(gpu, &pipeline, [&[], &[]], &[[1, 202, 3, 505], [1, 202, 3, 606]])
}

fn explicit_layout(gpu: &Gpu) -> Outcome {
    let (module, targets) = (
        gpu.create_shader_module("", &three_bindings())?,
        [Some(TextureFormat::Rgba32Uint.into())],
    );
    let create = |visibility| {
        let visible = |binding, ty| BindGroupLayoutEntry { visibility, ..entry(binding, ty) };
        let first = gpu.create_bind_group_layout(
            "",
            &[visible(0, dynamic(Uniform)), visible(4, dynamic(ReadOnlyStorage))],
        )?;
        let last = gpu.create_bind_group_layout("", &[visible(1, Uniform.into())])?;
        gpu.create_render_pipeline(&RenderPipelineDescriptor {
            layout: Some(&pipeline_layout(gpu, &[Some(&first), None, Some(&last)], 4)?),
            primitive: Recipe::plot("", &[]).primitive,
            ..RenderPipelineDescriptor::new(&module, &[], &targets)
        })
    };
    for stage in [ShaderStages::VERTEX, ShaderStages::FRAGMENT] {
        refused!(create(stage.complement()), Error::Pipeline(PipelineError::NotVisible { .. }));
    }
    through_groups(
        gpu,
        &create(ShaderStages::all())?,
        [&[256, 0], &[0, 512]],
        &[[2, 202, 3, 505], [1, 404, 3, 606]],
    )
}

/// One texture is both sampled and read as storage.
fn textures_in_every_stage(gpu: &Gpu) -> Outcome {
    let mirror = Mirror::filled(gpu, describe(RGBA, flat([4, 4, 1], 1)), 1)?;
    let (image, sampler) = (mirror.texture.binding(), gpu.sampler(FilterMode::Nearest)?);
    let resources = [
        ("texture_2d<f32>", image),
        ("sampler", sampler.binding()),
        ("texture_storage_2d<rgba8unorm, read>", image),
    ];
    let probe = Probe::new(
        &resources,
        "textureSampleLevel(t, s, (p.xy + 0.5) / 4, 0).rg, textureLoad(u, i.xy).ba",
    );
    ShaderStages::all().iter().try_for_each(|stage| {
        let texels = probe.in_stage(gpu, stage, &positions([4, 4, 1], 0))?;
        gpu.step(format_args!("{stage:?}"), || {
            same_picture(4, &texels, &mirror.texels(mirror.level(0)), STEP)
        })
    })
}

/// A target as large as level 2 shows that level.
fn mip_level_from_derivatives(gpu: &Gpu) -> Outcome {
    let wgsl = shaded(
        "(@builtin(position) at: vec4f) -> @location(0) vec4f { return textureSample(image, lens, at.xy / 4); }
        @group(0) @binding(1) var image: texture_2d<f32>;
        @group(0) @binding(2) var lens: sampler;",
    );
    let (mirror, sampler) = (
        Mirror::filled(gpu, describe(RGBA, flat([16, 16, 1], 5)), 1)?,
        gpu.sampler(FilterMode::Nearest)?,
    );
    let target = drawn(gpu, (RGBA, [4, 4]), &gpu.render_pipeline(&wgsl, RGBA)?, |pass| {
        let triangle = Triangle::cover(RED);
        pass.set_bindings(&[
            (0, Binding::value(&triangle)),
            (1, mirror.texture.binding()),
            (2, sampler.binding()),
        ])?;
        pass.draw(0..3, 0..1)
    })?;
    shows(&target, |x, y| mirror.texel(2, [x, y, 0]))
}

/// Pixels outside the scissor, and those after a discard, store nothing.
fn fragment_stores(gpu: &Gpu) -> Outcome {
    let wgsl = shaded(
        "(@builtin(position) at: vec4f) -> @location(0) vec4f {
            if at.x < 1 { discard; }
            marks[u32(at.x)] = 7;
            textureStore(image, vec2u(at.xy), triangle.color);
            return vec4f();
        }
        @group(0) @binding(1) var<storage, read_write> marks: array<u32>;
        @group(0) @binding(2) var image: texture_storage_2d<rgba8unorm, write>;",
    );
    let (marks, image) = (gpu.buffer::<u32>(4)?, gpu.texture(RGBA, [4, 1])?);
    drawn(gpu, (RGBA, [4, 1]), &gpu.render_pipeline(&wgsl, RGBA)?, |pass| {
        pass.set_scissor_rect(0, 0, 3, 1)?;
        pass.set_bindings(&[
            (0, Binding::value(&Triangle::cover(RED))),
            (1, marks.binding()),
            (2, image.binding()),
        ])?;
        pass.draw(0..3, 0..1)
    })?;
    holds(&marks, &[0, 7, 7, 0])?;
    shows(&image, |x, _| only_if((1..3).contains(&x), RED))
}

fn needs_its_capabilities(gpu: &Gpu) -> Outcome {
    let (gpu, plain) = (gpu.portable()?, PrimitiveState::default());
    let build = |primitive| Recipe { primitive, ..Recipe::default() }.build(gpu).map(drop);
    for (result, name) in [
        (build(PrimitiveState { unclipped_depth: true, ..plain }), "DEPTH_CLIP_CONTROL"),
        (build(PrimitiveState { polygon_mode: PolygonMode::Line, ..plain }), "POLYGON_MODE_LINE"),
        (gpu.texture(TextureFormat::Bc1RgbaUnorm, [4, 4]).map(drop), "TEXTURE_COMPRESSION_BC"),
        (
            gpu.texture(TextureFormat::Depth32FloatStencil8, [4, 4]).map(drop),
            "DEPTH32FLOAT_STENCIL8",
        ),
        (gpu.create_query_set("", QueryType::Timestamp, 1).map(drop), "TIMESTAMP_QUERY"),
    ] {
        says(&refused!(result, Error::Device(DeviceError::MissingCapabilities { .. })), &[name])?;
    }
    Ok(())
}
