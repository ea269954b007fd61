//! Views: which texels each shows, and the rules.

use TextureFormat::*;
use TextureViewDimension::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: each_dimension, cube_faces, sizes, srgb_both_ways);
    rules!(suite, TextureError: missing_usage, missing_aspect, view_format, mip_level_range, layer_range,
        view_dimension, view_layer_count, cube_not_square);
}

/// Each view starts at a later level and layer where it can, and its last level is loaded.
fn each_dimension(gpu: &Gpu) -> Outcome {
    let layered = flat([12, 8, 5], 4);
    for (shape, dimension, view, ty, coordinates, area) in [
        (line(7), D1, part(0..1, 0..1), "1d", "i.x", (0, [0; 3], [7, 1, 1])),
        (layered, D2, part(1..3, 3..4), "2d", "i.xy", (2, [0, 0, 3], [3, 2, 1])),
        (layered, D2Array, part(1..2, 2..5), "2d_array", "i.xy, i.z", (1, [0, 0, 2], [6, 4, 3])),
        (layered, D2Array, part(0..4, 4..5), "2d_array", "i.xy, i.z", (3, [0, 0, 4], [1; 3])),
        (volume([12, 8, 10], 4), D3, part(1..3, 0..1), "3d", "i.xyz", (2, [0; 3], [3, 2, 2])),
    ] {
        gpu.step(format_args!("{dimension:?}"), || {
            let mirror = Mirror::filled(gpu, describe(RGBA, shape), 1)?;
            let points = positions(area.2, area.0 - view.base_mip_level);
            let view = view_as(&mirror.texture, dimension, view)?;
            let (ty, load) =
                (format!("texture_{ty}<f32>"), format!("textureLoad(t, {coordinates}, i.w)"));
            let texels = Probe::new(&[(&ty, view.binding())], &load).at(gpu, &points)?;
            same_picture(area.2[0], &texels, &mirror.texels(area), STEP)
        })?;
    }
    Ok(())
}

/// The middle of every texel of every face, which shows the faces' order and which way up they are.
fn cube_faces(gpu: &Gpu) -> Outcome {
    let mirror = Mirror::filled(gpu, describe(RGBA, flat([4, 4, 14], 2)), 1)?;
    let sampler = gpu.sampler(FilterMode::Nearest)?;
    let direction = |[x, y, layer, _]: [f32; 4]| {
        let (s, t) = (x - 0.5, y - 0.5);
        let faces =
            [[1., -t, -s], [-1., -t, s], [s, 1., t], [s, -1., -t], [s, -t, 1.], [-s, -t, -1.]];
        let [x, y, z] = faces[layer as usize % 6];
        [x, y, z, (layer / 6.0).floor()]
    };
    for (dimension, layers, ty, sample) in [
        (Cube, 6, "texture_cube<f32>", "textureSampleLevel(t, s, p.xyz, 0)"),
        (CubeArray, 12, "texture_cube_array<f32>", "textureSampleLevel(t, s, p.xyz, i.w, 0)"),
    ] {
        let view = view_as(&mirror.texture, dimension, part(1..2, 1..1 + layers))?;
        let points = Vec::from_iter(positions([2, 2, layers], 0).into_iter().map(direction));
        let resources = [(ty, view.binding()), ("sampler", sampler.binding())];
        let texels = Probe::new(&resources, sample).at(gpu, &points)?;
        same_picture(2, &texels, &mirror.texels((1, [0, 0, 1], [2, 2, layers])), STEP)?;
    }
    Ok(())
}

/// What is left out of a descriptor is the rest of the texture.
fn sizes(gpu: &Gpu) -> Outcome {
    let texture = texture_of(gpu, RGBA, flat([13, 6, 5], 4))?;
    let rest =
        TextureViewDescriptor { base_mip_level: 1, base_array_layer: 3, ..Default::default() };
    for (view, expected) in [
        (texture.view(), [13.0, 6.0, 5.0, 4.0]),
        (&texture.create_view(&rest)?, [6.0, 3.0, 2.0, 3.0]),
    ] {
        let resources = [("texture_2d_array<f32>", view.binding())];
        let probe = Probe::new(
            &resources,
            "textureDimensions(t), textureNumLayers(t), textureNumLevels(t)",
        );
        same(probe.of(Encoding::Uint).at(gpu, &[[0.0; 4]])?, vec![expected])?;
    }
    Ok(())
}

fn in_format(texture: &Texture, format: TextureFormat) -> Result<TextureView> {
    texture.create_view(&TextureViewDescriptor { format: Some(format), ..Default::default() })
}

fn srgb_both_ways(gpu: &Gpu) -> Outcome {
    for (own, viewed) in
        [(RGBA, Rgba8UnormSrgb), (Rgba8UnormSrgb, RGBA), (Bgra8Unorm, Bgra8UnormSrgb)]
    {
        let descriptor =
            TextureDescriptor { view_formats: &[viewed], ..describe(own, flat([4, 4, 1], 1)) };
        let mirror = Mirror::filled(gpu, descriptor, 1)?;
        let view = in_format(&mirror.texture, viewed)?;
        let resources = [("texture_2d<f32>", view.binding())];
        let texels =
            Probe::new(&resources, "textureLoad(t, i.xy, 0)").at(gpu, &positions([4, 4, 1], 0))?;
        let format = Format::find(viewed).expect("a colour format");
        same_picture(4, &texels, &format.decode(&mirror.levels[0]), format.slack())?;
    }
    Ok(())
}

/// Each use works with its own usage alone, and not with all the others.
fn missing_usage(gpu: &Gpu, rule: &Rule) -> Outcome {
    type Use<'a> = &'a dyn Fn(&Texture) -> Result<()>;
    let (other, buffer) = (gpu.texture(RGBA, [1, 1])?, gpu.buffer::<u32>(1)?);
    let bind = |ty, texture: &Texture| super::binding::bind(gpu, ty, texture.binding()).map(drop);
    let narrowed = TextureViewDescriptor {
        usages: Some(TextureUsages::STORAGE_BINDING),
        ..Default::default()
    };
    let (from, to, layout) = (TextureUsages::COPY_SRC, TextureUsages::COPY_DST, rows(0, 256, 1));
    let uses: [(_, Use); _] = [
        (from, &|it| it.read::<u8>().map(drop)),
        (from, &|it| gpu.encoder().copy_texture(it, &other)),
        (from, &|it| gpu.encoder().copy_texture_to_buffer(it, &buffer, layout)),
        (to, &|it| gpu.queue().write_texture(it, &[1u32])),
        (to, &|it| gpu.encoder().copy_texture(&other, it)),
        (to, &|it| gpu.encoder().copy_buffer_to_texture(&buffer, layout, it)),
        (TextureUsages::TEXTURE_BINDING, &|it| bind(super::binding::sampled(D2), it)),
        (TextureUsages::STORAGE_BINDING, &|it| bind(super::binding::storage(RGBA, D2), it)),
        (TextureUsages::STORAGE_BINDING, &|it| it.create_view(&narrowed).map(drop)),
    ];
    for (needed, call) in uses {
        let error =
            rule.divides([needed], [needed.complement()], |usages| {
                let usages = Some(usages);
                call(&gpu.create_texture(&TextureDescriptor {
                    usages,
                    ..describe(RGBA, flat([1; 3], 1))
                })?)
            })?;
        says(&error, &["'subject'", &format!("needs {needed:?}")])?;
    }
    let view = other.create_view(&narrowed)?;
    rule.refuses(super::binding::bind(gpu, super::binding::sampled(D2), view.binding())).map(drop)
}

fn missing_aspect(gpu: &Gpu, rule: &Rule) -> Outcome {
    use TextureAspect::*;
    let error = rule.divides(
        [(Depth16Unorm, DepthOnly), (Stencil8, StencilOnly), (Depth24PlusStencil8, StencilOnly)],
        [(Depth16Unorm, StencilOnly), (Stencil8, DepthOnly), (RGBA, DepthOnly), (RGBA, Plane0)],
        |(format, aspect)| aspect_of(&gpu.texture(format, [1, 1])?, aspect),
    )?;
    rule.refuses(gpu.texture(RGBA, [1, 1])?.mip_level(0).aspect(DepthOnly).read::<u8>())?;
    says(&error, &["Depth16Unorm", "StencilOnly"])
}

fn view_format(gpu: &Gpu, rule: &Rule) -> Outcome {
    let texture = gpu.texture(RGBA, [1, 1])?;
    let error = rule.divides([RGBA], [Rgba8UnormSrgb, R32Uint], |it| in_format(&texture, it))?;
    let both = gpu.texture(Depth24PlusStencil8, [1, 1])?;
    rule.divides([Depth24Plus], [Depth24PlusStencil8, Stencil8], |format| {
        let (format, aspect) = (Some(format), TextureAspect::DepthOnly);
        both.create_view(&TextureViewDescriptor { format, aspect, ..Default::default() })
    })?;
    says(&error, &["Rgba8UnormSrgb"])
}

/// Starts and counts that lie within three, and some that do not.
const INSIDE: [(u32, Option<u32>); 3] = [(0, Some(3)), (2, Some(1)), (2, None)];
const OUTSIDE: [(u32, Option<u32>); 5] =
    [(1, Some(3)), (3, None), (0, Some(0)), (1, Some(u32::MAX)), (u32::MAX, Some(2))];

fn mip_level_range(gpu: &Gpu, rule: &Rule) -> Outcome {
    let texture = texture_of(gpu, RGBA, flat([4, 4, 1], 3))?;
    rule.divides([2], [3, 32, u32::MAX], |level| texture.mip_level(level).read::<u8>())?;
    let error = rule.divides(INSIDE, OUTSIDE, |(base_mip_level, mip_level_count)| {
        texture.create_view(&TextureViewDescriptor {
            base_mip_level,
            mip_level_count,
            ..Default::default()
        })
    })?;
    says(&error, &["1..4", "'subject'"])
}

fn layer_range(gpu: &Gpu, rule: &Rule) -> Outcome {
    let texture = texture_of(gpu, RGBA, flat([1, 1, 3], 1))?;
    let error = rule.divides(INSIDE, OUTSIDE, |(base_array_layer, array_layer_count)| {
        texture.create_view(&TextureViewDescriptor {
            base_array_layer,
            array_layer_count,
            ..Default::default()
        })
    })?;
    rule.refuses(texture_of(gpu, RGBA, volume([3; 3], 1))?.create_view(&part(0..1, 1..2)))?;
    says(&error, &["1..4", "'subject'"])
}

fn view_dimension(gpu: &Gpu, rule: &Rule) -> Outcome {
    for (texture, good) in [
        (texture_of(gpu, RGBA, line(1))?, &[D1][..]),
        (texture_of(gpu, RGBA, flat([1, 1, 6], 1))?, &[D2, D2Array, Cube, CubeArray]),
        (texture_of(gpu, RGBA, volume([1, 1, 6], 1))?, &[D3]),
        (with_samples(gpu, RGBA, [1, 1], 4)?, &[D2]),
    ] {
        let bad =
            [D1, D2, D2Array, Cube, CubeArray, D3].into_iter().filter(|it| !good.contains(it));
        rule.divides(good.to_vec(), bad, |it| view_as(&texture, it, Default::default()))?;
    }
    Ok(())
}

fn view_layer_count(gpu: &Gpu, rule: &Rule) -> Outcome {
    let texture = texture_of(gpu, RGBA, flat([1, 1, 12], 1))?;
    let error = rule.divides(
        [(D2, 1), (D2Array, 7), (Cube, 6), (CubeArray, 6), (CubeArray, 12)],
        [(D2, 2), (Cube, 5), (Cube, 12), (CubeArray, 7)],
        |(dimension, count)| view_as(&texture, dimension, part(0..1, 0..count)),
    )?;
    says(&error, &["D2", "2 layers"])
}

fn cube_not_square(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides([(Cube, 2)], [(Cube, 3), (CubeArray, 1)], |(dimension, height)| {
        view_as(&texture_of(gpu, RGBA, flat([2, height, 6], 1))?, dimension, Default::default())
    })?;
    says(&error, &["(2, 3, 6)"])
}
