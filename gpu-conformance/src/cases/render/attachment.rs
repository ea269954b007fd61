//! What a pass draws to, and what it leaves there.

use TextureFormat::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    for &format in FORMATS.iter().filter(|it| it.can(RENDER)) {
        suite.add(format!("render/format/{}", name_of(format.format)), move |gpu| {
            as_target(gpu, format)
        });
    }
    cases!(suite: load_and_clear, one_image_of_many, discarded_reads_as_zero, discarded_aspect_reads_as_zero,
        slices_of_one_volume, several_with_gaps, srgb_view, consecutive_passes, in_a_dropped_targets_memory);
}

/// Draws another texture's texels over all but the last row, which keeps the clear colour.
fn as_target(gpu: &Gpu, format: Format) -> Outcome {
    let source = Mirror::filled(gpu, describe(format.format, flat([4, 4, 1], 1)), 1)?;
    let (scalar, background) = (format.encoding.scalar(), source.texel(0, [1, 0, 0]));
    let wgsl = shaded(&format!(
        "(@builtin(position) at: vec4f) -> @location(0) vec4<{scalar}> {{
            return textureLoad(source, vec2u(at.xy), 0);
        }}
        @group(0) @binding(1) var source: texture_2d<{scalar}>;"
    ));
    let (pipeline, target) =
        (Recipe::new(&wgsl, format.format).build(gpu)?, gpu.texture(format.format, [4, 4])?);
    render(gpu, &pass_to(&[cleared(target.view(), background)], None), &pipeline, |pass| {
        pass.set_scissor_rect(0, 0, 4, 3)?;
        pass.set_bindings(&[
            (0, Binding::value(&Triangle::cover(RED))),
            (1, source.texture.binding()),
        ])?;
        pass.draw(0..3, 0..1)
    })?;
    shows(&target, |x, y| if y < 3 { source.texel(0, [x, y, 0]) } else { background })?;

    if format.can(MULTISAMPLE) {
        let samples = with_samples(gpu, format.format, [4, 4], 4)?;
        let resolve_target = format.can(BLEND).then(|| target.view());
        let attachment = ColorAttachment {
            resolve_target,
            ..ColorAttachment::clear(samples.view(), color(background))
        };
        empty_pass(gpu, &pass_to(&[Some(attachment)], None))?;
        same_picture(
            4,
            &loaded(gpu, &samples, TextureAspect::All)?,
            &[background; 64],
            format.slack(),
        )?;
        if format.can(BLEND) {
            shows(&target, |_, _| background)?;
        }
    }
    Ok(())
}

fn load_and_clear(gpu: &Gpu) -> Outcome {
    let (pipeline, target) = (Recipe::default().cached(gpu)?, gpu.texture(RGBA, [3, 1])?);
    let dot = |attachment, x| {
        render(gpu, &pass_to(&[attachment], None), &pipeline, |pass| {
            Triangle::cover(RED).draw_at(pass, x, 0)
        })
    };
    dot(kept(target.view()), 0)?;
    dot(kept(target.view()), 2)?;
    shows(&target, |x, _| only_if(x != 1, RED))?;
    // A clear ignores the scissor, and is clamped to the format.
    dot(cleared(target.view(), [-1.0, 0.2, 9.0, 1.0]), 1)?;
    shows(&target, |x, _| if x == 1 { RED } else { [0.0, 0.2, 1.0, 1.0] })
}

/// Level 1 and the second layer or slice, in an array and in a volume.
fn in_one_image(gpu: &Gpu, ops: Operations<Color>, expected: impl Fn(&mut [u8])) -> Outcome {
    let (pipeline, area) = (Recipe::default().cached(gpu)?, (1, [0, 0, 1], [3, 2, 1]));
    for (shape, depth_slice) in [(flat([6, 4, 3], 3), None), (volume([6, 4, 6], 3), Some(1))] {
        let mut mirror = Mirror::filled(gpu, describe(RGBA, shape), 1)?;
        let view = match depth_slice {
            None => layer_of(&mirror.texture, 1, 1),
            Some(_) => mirror.texture.create_view(&part(1..2, 0..1)),
        }?;
        let attachment = ColorAttachment { depth_slice, ops, ..ColorAttachment::load(&view) };
        render(gpu, &pass_to(&[Some(attachment)], None), &pipeline, |it| {
            Triangle::cover(RED).draw_at(it, 0, 0)
        })?;
        let mut bytes = mirror.get(area);
        expected(&mut bytes);
        mirror.set(area, &bytes);
        gpu.step(format_args!("{shape:?}, {ops:?}"), || mirror.verify())?;
    }
    Ok(())
}

fn one_image_of_many(gpu: &Gpu) -> Outcome {
    let (store, dot) =
        (StoreOp::Store, |bytes: &mut [u8]| bytes[..4].copy_from_slice(&[255, 0, 0, 255]));
    in_one_image(gpu, Operations { load: LoadOp::Load, store }, dot)?;
    in_one_image(gpu, Operations { load: LoadOp::Clear(Color::WHITE), store }, |bytes| {
        bytes.fill(255);
        dot(bytes);
    })
}

fn discarded_reads_as_zero(gpu: &Gpu) -> Outcome {
    let (pipeline, target) = (Recipe::default().cached(gpu)?, gpu.texture(RGBA, [2, 1])?);
    for load in [LoadOp::Load, LoadOp::Clear(Color::WHITE)] {
        let ops = Operations { load, store: StoreOp::Discard };
        in_one_image(gpu, ops, |bytes| bytes.fill(0))?;

        // The same list goes on to copy it, and to draw on it.
        let (copy, discarded) = (
            gpu.texture(RGBA, [2, 1])?,
            ColorAttachment { ops, ..ColorAttachment::load(target.view()) },
        );
        gpu.run(|encoder| {
            for (x, attachment) in [(0, Some(discarded)), (1, kept(target.view()))] {
                encoder.copy_texture(&target, &copy)?;
                record_pass(encoder, &pass_to(&[attachment], None), &pipeline, |it| {
                    Triangle::cover(RED).draw_at(it, x, 0)
                })?;
            }
            Ok(())
        })?;
        is_blank(gpu, &copy)?;
        shows(&target, |x, _| only_if(x == 1, RED))?;
    }
    Ok(())
}

/// The other aspect is stored or is read-only, and keeps its value.
fn discarded_aspect_reads_as_zero(gpu: &Gpu) -> Outcome {
    fn ops<V>(store: Option<StoreOp>) -> Option<Operations<V>> {
        store.map(|store| Operations { load: LoadOp::Load, store })
    }
    let (store, discard) = (Some(StoreOp::Store), Some(StoreOp::Discard));
    for samples in [1, 4] {
        for (depth, stencil) in [
            (discard, store),
            (store, discard),
            (discard, None),
            (None, discard),
            (discard, discard),
        ] {
            let texture = with_samples(gpu, Depth24PlusStencil8, [2, 2], samples)?;
            let (view, stencil_ops) = (texture.view(), stored(LoadOp::Clear(7)));
            let fill = DepthAttachment { stencil_ops, ..DepthAttachment::clear(view, 0.5) };
            empty_pass(gpu, &pass_to(&[], Some(fill)))?;
            empty_pass(
                gpu,
                &pass_to(
                    &[],
                    Some(DepthAttachment {
                        view,
                        depth_ops: ops(depth),
                        stencil_ops: ops(stencil),
                    }),
                ),
            )?;
            gpu.step(
                format_args!("{samples} samples, depth {depth:?}, stencil {stencil:?}"),
                || {
                    aspect_shows(gpu, &texture, TextureAspect::DepthOnly, |_, _| {
                        if depth == discard { 0.0 } else { 0.5 }
                    })?;
                    aspect_shows(gpu, &texture, TextureAspect::StencilOnly, |_, _| {
                        if stencil == discard { 0.0 } else { 7.0 }
                    })
                },
            )?;
        }
    }
    Ok(())
}

/// The volume is new, so the slice between the two must be zero.
fn slices_of_one_volume(gpu: &Gpu) -> Outcome {
    let texture = texture_of(gpu, RGBA, volume([1, 1, 3], 1))?;
    let slice = |at, texel| {
        cleared(texture.view(), texel).map(|it| ColorAttachment { depth_slice: Some(at), ..it })
    };
    empty_pass(gpu, &pass_to(&[slice(2, RED), slice(0, BLUE)], None))?;
    same_picture(3, &picture(&texture)?, &[BLUE, CLEAR, RED], 0.0)
}

/// Output 1 has no target, and target 4 has no output.
fn several_with_gaps(gpu: &Gpu) -> Outcome {
    let wgsl = shaded(
        "() -> Out { return Out(triangle.color, vec4(1), vec2(7, 8), -3); }
        struct Out { @location(0) a: vec4f, @location(1) b: vec4f, @location(2) c: vec2u, @location(3) d: i32 }",
    );
    let formats = [Some(Bgra8Unorm), None, Some(Rg16Uint), Some(R32Sint), Some(R8Unorm), None];
    let mut targets = formats.map(|it| it.map(ColorTargetState::from));
    targets[4] = Some(ColorTargetState { write_mask: ColorWrites::empty(), ..R8Unorm.into() });
    let pipeline =
        Recipe { wgsl: &wgsl, targets: Some(targets.into()), ..Recipe::default() }.build(gpu)?;

    let textures = formats.iter().map(|it| it.map(|it| gpu.texture(it, [2, 1])).transpose());
    let textures = textures.collect::<Result<Vec<_>>>()?;
    let attachments = Vec::from_iter(textures.iter().map(|it| cleared(it.as_ref()?.view(), RED)));
    render(gpu, &pass_to(&attachments[..5], None), &pipeline, |it| {
        Triangle::cover(BLUE).draw_at(it, 1, 0)
    })?;
    let written = [BLUE, [7.0, 8.0, 0.0, 1.0], [-3.0, 0.0, 0.0, 1.0], RED];
    (textures.iter().flatten().zip(written))
        .try_for_each(|(it, texel)| shows(it, |x, _| [RED, texel][x as usize]))
}

/// Clears and draws are encoded as the view says, whatever the texture's own format.
fn srgb_view(gpu: &Gpu) -> Outcome {
    for (own, viewed, code) in [(RGBA, Rgba8UnormSrgb, 188.0), (Rgba8UnormSrgb, RGBA, 128.0)] {
        let descriptor =
            TextureDescriptor { view_formats: &[viewed], ..TextureDescriptor::new(own, [2, 1]) };
        let texture = gpu.create_texture(&descriptor)?;
        let view = texture
            .create_view(&TextureViewDescriptor { format: Some(viewed), ..Default::default() })?;
        let pipeline = Recipe::new(FLAT, viewed).cached(gpu)?;
        render(
            gpu,
            &pass_to(&[cleared(&view, [0.502, 0.0, 0.0, 0.2])], None),
            &pipeline,
            |pass| Triangle::cover([0.0, 0.502, 0.0, 0.2]).draw_at(pass, 1, 0),
        )?;
        let codes = decode(Encoding::Uint, &[8; 4], &texture.read()?);
        same_picture(2, &codes, &[[code, 0.0, 0.0, 51.0], [0.0, code, 0.0, 51.0]], 1.0)?;
    }
    Ok(())
}

/// The target's usage never changes, yet each pass must see the one before it.
fn consecutive_passes(gpu: &Gpu) -> Outcome {
    let (pipeline, target) =
        (Recipe::new(FLAT, additive(R16Float)).cached(gpu)?, gpu.texture(R16Float, [64, 64])?);
    gpu.run(|encoder| {
        encoder.render_to(target.view(), Color::TRANSPARENT)?.end()?;
        (0..50).try_for_each(|_| {
            record_pass(encoder, &pass_to(&[kept(target.view())], None), &pipeline, |it| {
                Triangle::cover([2.0; 4]).draw(it)
            })
        })
    })?;
    shows(&target, |_, _| [100.0, 0.0, 0.0, 1.0])
}

/// A driver may keep more of a target than its bytes, such as how they are compressed.
fn in_a_dropped_targets_memory(gpu: &Gpu) -> Outcome {
    let colors = FORMATS.iter().filter(|it| it.can(RENDER)).map(|it| it.format);
    depth_formats(gpu).chain(colors).try_for_each(|format| {
        consecutive_passes(gpu)?;
        gpu.wait_idle()?;
        gpu.step(format_args!("{format:?}"), || {
            for _ in 0..2 {
                let neighbour = gpu.texture(RGBA, [4, 5])?;
                empty_pass(gpu, &pass_to(&[cleared(neighbour.view(), CLEAR)], None))?;
                keeps_its_clear(gpu, format)?;
                drop(neighbour);
                keeps_its_clear(gpu, format)?;
            }
            Ok(())
        })
    })
}

fn keeps_its_clear(gpu: &Gpu, format: TextureFormat) -> Outcome {
    let target = gpu.texture(format, [3, 2])?;
    if format.has_color_aspect() {
        empty_pass(gpu, &pass_to(&[cleared(target.view(), RED)], None))?;
        return shows(&target, |_, _| RED);
    }
    let stencil_ops = stored(LoadOp::Clear(9)).filter(|_| format.has_stencil_aspect());
    let attachment = DepthAttachment { stencil_ops, ..DepthAttachment::clear(target.view(), 0.5) };
    empty_pass(gpu, &pass_to(&[], Some(attachment)))?;
    if format.has_depth_aspect() {
        aspect_shows(gpu, &target, TextureAspect::DepthOnly, |_, _| 0.5)?;
    }
    if format.has_stencil_aspect() {
        aspect_shows(gpu, &target, TextureAspect::StencilOnly, |_, _| 9.0)?;
    }
    Ok(())
}
