//! Passes as a whole: their state, their length, replays and lifetimes.

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: starts_afresh, refusals_change_nothing, long, many, replay, between_dispatches, given_immediates_can_be_changed,
        long_with_depth, outlives_its_objects, debug_groups);
    rules!(suite, CommandError: open_render_pass);
}

/// Neither the viewport nor the scissor of one pass reaches the next, which has another size.
fn starts_afresh(gpu: &Gpu) -> Outcome {
    let (pipeline, small, large) =
        (Recipe::default().cached(gpu)?, gpu.texture(RGBA, [2, 2])?, gpu.texture(RGBA, [4, 4])?);
    let mut encoder = gpu.encoder();
    record_pass(&mut encoder, &pass_to(&[kept(small.view())], None), &pipeline, |pass| {
        pass.set_viewport(1.0, 1.0, 1.0, 1.0, 0.0, 1.0)?;
        Triangle::cover(RED).draw_at(pass, 1, 1)
    })?;
    let mut pass = encoder.render_to(large.view(), Color::BLACK)?;
    refused!(pass.draw(0..3, 0..1), Error::Command(CommandError::NoPipeline { .. }));
    pass.set_pipeline(&pipeline)?;
    refused!(pass.draw(0..3, 0..1), Error::Binding(BindingError::GroupNotSet { .. }));
    Triangle::cover(GREEN).draw(&mut pass)?;
    drop(pass);
    gpu.queue().submit(encoder.finish()?)?;
    shows(&small, |x, y| only_if((x, y) == (1, 1), RED))?;
    shows(&large, |_, _| GREEN)
}

fn refusals_change_nothing(gpu: &Gpu) -> Outcome {
    let other = Recipe::new(FLAT, TextureFormat::Rgba8UnormSrgb).cached(gpu)?;
    let mut accepted = Vec::new();
    let target = drawn(gpu, (RGBA, [2, 1]), &Recipe::default().cached(gpu)?, |pass| {
        pass.set_scissor_rect(1, 0, 1, 1)?;
        pass.set_bindings(&[(0, Binding::value(&Triangle::cover(GREEN)))])?;
        let red = Triangle::cover(RED);
        let results = [
            pass.set_pipeline(&other),
            pass.set_scissor_rect(0, 0, 3, 1),
            pass.set_viewport(0.0, 0.0, 1.0, 1.0, 0.0, 2.0),
            pass.set_bindings(&[(0, Binding::value(&red)), (1, Binding::value(&red))]),
            pass.draw_indexed(0..3, 0, 0..1),
        ];
        accepted.extend(results.map(|it| it.is_ok()));
        pass.draw(0..3, 0..1)
    })?;
    same_elements(&accepted, &[false; 5])?;
    shows(&target, |x, _| only_if(x == 1, GREEN))
}

fn counter(gpu: &Gpu, size: [u32; 2]) -> Result<(RenderPipeline, Texture)> {
    let format = TextureFormat::R16Float;
    Ok((Recipe::new(FLAT, additive(format)).cached(gpu)?, gpu.texture(format, size)?))
}

/// Long enough for a backend to cut it, which must neither clear again nor lose the state.
fn long(gpu: &Gpu) -> Outcome {
    let (pipeline, target) = counter(gpu, [4, 4])?;
    render(gpu, &pass_to(&[cleared(target.view(), [7.0; 4])], None), &pipeline, |pass| {
        Triangle::cover([100.0; 4]).draw(pass)?;
        (0..3200).try_for_each(|index| match index % 50 {
            0 => Triangle::cover([(index / 50 % 16 % 3).into(); 4]).draw_at(
                pass,
                index / 50 % 4,
                index / 200 % 4,
            ),
            _ => pass.draw(0..3, 0..1),
        })
    })?;
    shows(&target, |x, y| [(107 + (y * 4 + x) % 3 * 200).into(), 0.0, 0.0, 1.0])
}

/// A cut must not discard the depth early, nor lose count of the debug groups.
fn long_with_depth(gpu: &Gpu) -> Outcome {
    let (format, depth) = (TextureFormat::R16Float, TextureFormat::Depth32Float);
    let recipe = Recipe::new(FLAT, additive(format));
    let pipeline = recipe.depth(depth_test(depth, CompareFunction::Less, false)).build(gpu)?;
    let (target, depth) = (gpu.texture(format, [1, 1])?, gpu.texture(depth, [1, 1])?);
    let attachment = DepthAttachment {
        depth_ops: Some(Operations { load: LoadOp::Clear(0.5), store: StoreOp::Discard }),
        ..DepthAttachment::clear(depth.view(), 0.0)
    };
    let record = || {
        gpu.queue().record(|encoder| {
            let colors = [cleared(target.view(), [7.0; 4])];
            record_pass(encoder, &pass_to(&colors, Some(attachment)), &pipeline, |pass| {
                pass.push_debug_group("long")?;
                Triangle::cover(RED).at_depth(0.25).draw(pass)?;
                (1..2000).try_for_each(|_| pass.draw(0..3, 0..1))?;
                pass.pop_debug_group()
            })
        })
    };
    let replay = record()?.into_replay()?;
    [Batch::from(record()?), (&replay).into(), (&replay).into()].into_iter().try_for_each(|batch| {
        gpu.queue().submit(batch)?;
        shows(&target, |_, _| [2007.0, 0.0, 0.0, 1.0])?;
        same_elements(&depth.read::<f32>()?, &[0.0])
    })
}

fn many(gpu: &Gpu) -> Outcome {
    let (pipeline, target) = counter(gpu, [2, 1])?;
    gpu.run(|encoder| {
        (0..1000).try_for_each(|index| {
            let draw = |pass: &mut RenderPass| {
                Triangle::cover(RED).draw_at(pass, u32::from(index % 4 == 0), 0)
            };
            record_pass(encoder, &pass_to(&[kept(target.view())], None), &pipeline, draw)
        })
    })?;
    shows(&target, |x, _| [[750.0, 250.0][x as usize], 0.0, 0.0, 1.0])
}

/// Each run loads what the last one stored, and sees the uniform as it then is.
fn replay(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let ((pipeline, target), uniform) = (counter(gpu, [2, 2])?, gpu.buffer::<Triangle>(1)?);
        let commands = gpu.queue().record(|encoder| {
            record_pass(encoder, &pass_to(&[kept(target.view())], None), &pipeline, |pass| {
                pass.set_bindings(&[(0, uniform.binding())])?;
                pass.draw(0..3, 0..1)
            })
        });
        let replay = commands?.into_replay()?;
        for amount in [1.0, 10.0, 100.0] {
            gpu.queue().write(&uniform, 0, &[Triangle::cover([amount; 4])])?;
            gpu.queue().submit([&replay; 2].into_iter().collect::<Batch>())?;
        }
        shows(&target, |_, _| [222.0, 0.0, 0.0, 1.0])
    })
}

/// Neither kind of work may take the other's bindings or immediates for its own.
fn between_dispatches(gpu: &Gpu) -> Outcome {
    let wgsl = shaded(
        "() -> @location(0) vec4f { return triangle.color * scale; } var<immediate> scale: f32;",
    );
    let (painter, target) =
        (Recipe::new(&wgsl, additive(RGBA)).build(gpu)?, gpu.texture(RGBA, [1, 1])?);
    let (adder, out) = (
        gpu.pipeline(&single("var<immediate> amount: u32;", "out[0] += amount;"))?,
        gpu.buffer::<u32>(1)?,
    );
    let uniform = gpu.buffer_from(&[Triangle::cover(RED)])?;
    gpu.run(|encoder| {
        (0..3).try_for_each(|_| {
            encoder.dispatch_workgroups(
                &adder,
                &[("out", out.binding()), ("amount", Binding::value(&5u32))],
                1,
            )?;
            record_pass(encoder, &pass_to(&[kept(target.view())], None), &painter, |pass| {
                pass.set_bindings(&[
                    ("triangle", uniform.binding()),
                    ("scale", Binding::value(&0.2f32)),
                ])?;
                pass.draw(0..3, 0..1)
            })
        })
    })?;
    holds(&out, &[15])?;
    same_picture(1, &picture(&target)?, &[[0.6, 0.0, 0.0, 0.6]], 3.0 * STEP)
}

fn given_immediates_can_be_changed(gpu: &Gpu) -> Outcome {
    let wgsl = plotter(1, 1, "", "plot(0, 0, words)", "it.value") + "var<immediate> words: vec4u;";
    let target = plotted(gpu, [1, 1], &Recipe::plot(&wgsl, &[]).build(gpu)?, |pass| {
        pass.set_immediates(0, &[1u32, 2, 3, 4])?;
        pass.set_bindings(&[("words", Binding::value(&[5u32, 6, 7, 8]))])?;
        pass.set_immediates(4, &[9u32])?;
        pass.draw(0..1, 0..1)
    })?;
    same_elements(&target.read::<u32>()?, &[5, 9, 7, 8])
}

/// Only the resolve target is left when the pass is submitted.
fn outlives_its_objects(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let target = gpu.texture(RGBA, [2, 2])?;
        let commands = gpu.queue().record(|encoder| {
            let (samples, pipeline) =
                (with_samples(gpu, RGBA, [2, 2], 4)?, Recipe::default().samples(4).build(gpu)?);
            record_pass(
                encoder,
                &pass_to(&[resolved(samples.view(), RED, target.view())], None),
                &pipeline,
                |pass| {
                    pass.set_bindings(&[(
                        0,
                        gpu.buffer_from(&[Triangle::cover(GREEN)])?.binding(),
                    )])?;
                    pass.set_index_buffer(&gpu.buffer_from(&[0u16, 1, 2])?, IndexFormat::Uint16)?;
                    pass.draw_indexed_indirect(&gpu.buffer_from(&[3u32, 1, 0, 0, 0])?)
                },
            )
        })?;
        gpu.queue().submit(commands)?;
        shows(&target, |_, _| GREEN)
    })
}

fn debug_groups(gpu: &Gpu) -> Outcome {
    let (target, mut encoder) = (gpu.texture(RGBA, [1, 1])?, gpu.encoder());
    encoder.push_debug_group("outer")?;
    let mut pass = encoder.begin_render_pass(&pass_to(&[cleared(target.view(), RED)], None))?;
    refused!(pass.pop_debug_group(), Error::Command(CommandError::NoDebugGroup { .. }));
    pass.push_debug_group("closed")?;
    pass.insert_debug_marker("a\0b")?;
    pass.pop_debug_group()?;
    pass.push_debug_group("left open")?;
    refused!(pass.end(), Error::Command(CommandError::OpenDebugGroups { count: 1, .. }));
    encoder.pop_debug_group()?;
    gpu.queue().submit(encoder.finish()?)?;
    shows(&target, |_, _| RED)
}

fn open_render_pass(gpu: &Gpu, rule: &Rule) -> Outcome {
    let target = gpu.texture(RGBA, [1, 1])?;
    let error = rule.divides(
        [&[false, false][..]],
        [&[true][..], &[true, false], &[false, true]],
        |passes| {
            gpu.run(|encoder| {
                passes.iter().try_for_each(|&is_forgotten| {
                    let pass = encoder.render_to(target.view(), Color::BLACK)?;
                    if is_forgotten {
                        std::mem::forget(pass)
                    } else {
                        drop(pass)
                    }
                    encoder.insert_debug_marker("after")
                })
            })
        },
    )?;
    says(&error, &["render pass"])
}
