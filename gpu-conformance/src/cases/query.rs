//! Occlusion queries and timestamps.

use std::time::{Duration, Instant};

use QueryType::{Occlusion, Timestamp};

use super::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: occlusion, occlusion_is_overwritten, occlusion_in_a_long_pass, unwritten_are_zero,
        passes_share_some_occlusion_queries, timestamps_are_overwritten,
        resolve_exactly_its_range, resolve_keeps_its_place, timestamps_resolve_in_their_own_list,
        timestamps_on_both_queues_and_in_replays, timestamps_are_nanoseconds);
    rules!(suite, QueryError: too_many, wrong_type, out_of_bounds, timestamp_indices, destination_too_small,
        no_occlusion_set, reused, still_open, not_open);
}

fn set_of(gpu: &Gpu, ty: QueryType, count: u32) -> Result<QuerySet> {
    gpu.create_query_set("subject", ty, count)
}

/// Records a pass whose depth is 0.5, and which passes what is nearer.
fn counting(
    gpu: &Gpu,
    encoder: &mut Encoder,
    set: Option<&QuerySet>,
    body: impl FnOnce(&mut RenderPass) -> Result<()>,
) -> Result<()> {
    let (target, depth) =
        (gpu.texture(RGBA, [2, 2])?, gpu.texture(TextureFormat::Depth32Float, [2, 2])?);
    let wgsl = shaded(
        "() -> @location(0) vec4f { if triangle.color.a == 0 { discard; } return triangle.color; }",
    );
    let pipeline = Recipe::new(&wgsl, RGBA)
        .depth(depth_test(depth.format(), CompareFunction::Less, false))
        .cached(gpu)?;
    let colors = [kept(target.view())];
    let descriptor = pass_to(&colors, Some(DepthAttachment::clear(depth.view(), 0.5)));
    record_pass(
        encoder,
        &RenderPassDescriptor { occlusion_query_set: set, ..descriptor },
        &pipeline,
        body,
    )
}

fn query(pass: &mut RenderPass, index: u32, triangles: &[Triangle]) -> Result<()> {
    pass.begin_occlusion_query(index)?;
    triangles.iter().try_for_each(|it| it.draw(pass))?;
    pass.end_occlusion_query()
}

fn seen() -> Triangle {
    Triangle::cover(RED)
}

fn hidden() -> Triangle {
    seen().at_depth(0.75)
}

/// A count means no more than whether it is zero.
#[track_caller]
fn nonzero(values: &[u64], expected: &[u8]) -> Outcome {
    same_elements(&Vec::from_iter(values.iter().map(|&it| u8::from(it != 0))), expected)
}

fn occlusion(gpu: &Gpu) -> Outcome {
    let set = set_of(gpu, Occlusion, 8)?;
    gpu.run(|encoder| {
        counting(gpu, encoder, Some(&set), |pass| {
            query(pass, 5, &[seen()])?;
            query(pass, 0, &[hidden()])?;
            seen().draw(pass)?;
            query(pass, 1, &[])?;
            query(pass, 2, &[hidden(), seen(), hidden()])?;
            query(pass, 3, &[Triangle::cover(CLEAR)])?;
            pass.set_scissor_rect(0, 0, 0, 0)?;
            query(pass, 7, &[seen()])
        })
    })?;
    nonzero(&pollster::block_on(set.read_async())?, &[0, 0, 1, 0, 0, 1, 0, 0])
}

/// By a later pass of the list, and by a later run of a replay. What is not written stays.
fn occlusion_is_overwritten(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let (set, uniform) = (set_of(gpu, Occlusion, 3)?, gpu.buffer::<Triangle>(1)?);
        gpu.run(|encoder| {
            counting(gpu, encoder, Some(&set), |pass| {
                (0..3).try_for_each(|it| query(pass, it, &[seen()]))
            })?;
            counting(gpu, encoder, Some(&set), |pass| query(pass, 0, &[hidden()]))
        })?;
        let commands = gpu.queue().record(|encoder| {
            counting(gpu, encoder, Some(&set), |pass| {
                pass.set_bindings(&[(0, uniform.binding())])?;
                pass.begin_occlusion_query(1)?;
                pass.draw(0..3, 0..1)?;
                pass.end_occlusion_query()
            })
        });
        let replay = commands?.into_replay()?;
        [(hidden(), 0), (seen(), 1), (hidden(), 0)].into_iter().try_for_each(
            |(triangle, expected)| {
                gpu.queue().write(&uniform, 0, &[triangle])?;
                gpu.queue().submit([&replay; 2].into_iter().collect::<Batch>())?;
                nonzero(&set.read()?, &[0, expected, 1])
            },
        )
    })
}

/// The last pass to write a query decides it, wherever in that pass it comes.
fn passes_share_some_occlusion_queries(gpu: &Gpu) -> Outcome {
    let set = set_of(gpu, Occlusion, 8)?;
    let passes = [([1, 0, 3], seen()), ([2, 0, 5], hidden()), ([7, 2, 6], seen())];
    gpu.run(|encoder| {
        passes.into_iter().try_for_each(|(indices, triangle)| {
            counting(gpu, encoder, Some(&set), |pass| {
                indices.into_iter().try_for_each(|it| query(pass, it, &[triangle]))
            })
        })
    })?;
    nonzero(&set.read()?, &[0, 1, 1, 1, 0, 0, 1, 1])
}

/// Long enough for a backend to cut it, within a query and between them.
fn occlusion_in_a_long_pass(gpu: &Gpu) -> Outcome {
    let set = set_of(gpu, Occlusion, 600)?;
    gpu.run(|encoder| {
        counting(gpu, encoder, Some(&set), |pass| {
            query(pass, 0, &[vec![seen()], vec![hidden(); 1200]].concat())?;
            (1..600)
                .try_for_each(|it| query(pass, it, &[if it % 3 == 0 { seen() } else { hidden() }]))
        })
    })?;
    nonzero(&set.read()?, &[1, 0, 0].repeat(200))
}

fn types(gpu: &Gpu) -> Vec<QueryType> {
    [Occlusion, Timestamp]
        [..1 + usize::from(gpu.capabilities().contains(Capabilities::TIMESTAMP_QUERY))]
        .to_vec()
}

fn unwritten_are_zero(gpu: &Gpu) -> Outcome {
    for (ty, count) in types(gpu).into_iter().flat_map(|ty| [(ty, 0), (ty, 3)]) {
        let (set, buffer) =
            (set_of(gpu, ty, count)?, gpu.buffer_from(&vec![7u64; count as usize])?);
        same((set.ty(), set.count(), set.read()?), (ty, count, vec![0; count as usize]))?;
        gpu.run(|encoder| encoder.resolve_query_set(&set, 0..count, &buffer))?;
        holds(&buffer, &vec![0; count as usize])?;
    }
    Ok(())
}

/// On the other queue, into a buffer that has no other usage than it needs.
fn resolve_exactly_its_range(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let (set, usages) =
            (set_of(gpu, Occlusion, 5)?, BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        let buffer = gpu.create_buffer_init("", usages, &[u64::MAX; 40])?;
        gpu.run(|it| {
            counting(gpu, it, Some(&set), |pass| {
                (2..5).try_for_each(|it| query(pass, it, &[seen()]))
            })
        })?;
        gpu.compute_queue()
            .run(|encoder| encoder.resolve_query_set(&set, 1..4, buffer.slice(32..)))?;
        let (resolved, values) = (buffer.read()?, set.read()?);
        nonzero(&values, &[0, 0, 1, 1, 1])?;
        same_elements(&resolved, &[&[u64::MAX; 32], &values[1..4], &[u64::MAX; 5]].concat())?;

        let resolve = |slice| gpu.encoder().resolve_query_set(&set, 0..1, slice);
        refused!(resolve(buffer.slice(16..)), Error::Buffer(BufferError::UnalignedOffset { .. }));
        let other = gpu.buffer_for(BufferUsages::default() - BufferUsages::QUERY_RESOLVE, 1)?;
        refused!(resolve(other.slice(..)), Error::Buffer(BufferError::MissingUsage { .. }));
        Ok(())
    })
}

/// Each resolve sees the passes before it, and none after.
fn resolve_keeps_its_place(gpu: &Gpu) -> Outcome {
    let (set, buffer) = (set_of(gpu, Occlusion, 1)?, gpu.buffer::<u64>(4 * 32)?);
    gpu.run(|encoder| {
        [seen(), hidden(), seen(), hidden()].into_iter().enumerate().try_for_each(
            |(index, triangle)| {
                encoder.resolve_query_set(&set, 0..1, buffer.slice(32 * index..))?;
                counting(gpu, encoder, Some(&set), |pass| query(pass, 0, &[triangle]))
            },
        )
    })?;
    nonzero(&Vec::from_iter(buffer.read()?.into_iter().step_by(32)), &[0, 1, 0, 1])
}

#[track_caller]
fn rising(times: &[u64]) -> Outcome {
    check!(
        times[0] > 0 && times.is_sorted(),
        "expected times that are not 0 and never fall: {times:?}"
    );
    Ok(())
}

fn timed_compute_pass(encoder: &mut Encoder, writes: TimestampWrites) -> Result<()> {
    encoder
        .begin_compute_pass_with(&ComputePassDescriptor {
            label: "",
            timestamp_writes: Some(writes),
        })?
        .end()
}

fn timed_render_pass(gpu: &Gpu, encoder: &mut Encoder, writes: TimestampWrites) -> Result<()> {
    let target = gpu.texture(RGBA, [1, 1])?;
    let colors = [cleared(target.view(), RED)];
    encoder
        .begin_render_pass(&RenderPassDescriptor {
            timestamp_writes: Some(writes),
            ..pass_to(&colors, None)
        })?
        .end()
}

/// Written in each way, then resolved and copied out by the same encoder.
fn timestamps_resolve_in_their_own_list(gpu: &Gpu) -> Outcome {
    gpu.require(Capabilities::TIMESTAMP_QUERY)?;
    (0..100).try_for_each(|_| {
        let (set, resolved) = (set_of(gpu, Timestamp, 8)?, gpu.buffer::<u64>(8)?);
        let readback = gpu.buffer_for::<u64>(BufferUsages::MAP_READ | BufferUsages::COPY_DST, 8)?;
        gpu.run(|encoder| {
            encoder.write_timestamp(&set, 0)?;
            timed_compute_pass(encoder, set.pass_timestamps(1))?;
            timed_render_pass(gpu, encoder, set.pass_timestamps(3))?;
            timed_compute_pass(
                encoder,
                TimestampWrites { beginning_of_pass_write_index: None, ..set.pass_timestamps(4) },
            )?;
            timed_render_pass(
                gpu,
                encoder,
                TimestampWrites { end_of_pass_write_index: None, ..set.pass_timestamps(6) },
            )?;
            encoder.resolve_query_set(&set, 0..8, &resolved)?;
            encoder.copy_buffer(&resolved, &readback)
        })?;
        let times = readback.map_read()?.to_vec();
        rising(&times[..7])?;
        same(times[7], 0)
    })
}

/// In a list long enough for a backend to cut it.
fn timestamps_are_overwritten(gpu: &Gpu) -> Outcome {
    gpu.require(Capabilities::TIMESTAMP_QUERY)?;
    let set = set_of(gpu, Timestamp, 70)?;
    gpu.run(|encoder| (0..730).try_for_each(|it| encoder.write_timestamp(&set, it % 70)))?;
    let mut times = set.read()?;
    times.rotate_left(730 % 70);
    rising(&times)
}

fn timestamps_on_both_queues_and_in_replays(gpu: &Gpu) -> Outcome {
    gpu.require(Capabilities::TIMESTAMP_QUERY)?;
    gpu.queues().iter().try_for_each(|queue| {
        let set = set_of(gpu, Timestamp, 2)?;
        let replay = queue
            .record(|encoder| timed_compute_pass(encoder, set.pass_timestamps(0)))?
            .into_replay()?;
        let run = || queue.submit(&replay).and_then(|_| set.read());
        rising(&[run()?, run()?, run()?].concat())
    })
}

/// A pause on the host lies between two of them, and a longer span on the host's clock round them.
fn timestamps_are_nanoseconds(gpu: &Gpu) -> Outcome {
    gpu.require(Capabilities::TIMESTAMP_QUERY)?;
    let (set, pause) = (set_of(gpu, Timestamp, 2)?, Duration::from_millis(100));
    let stamp = |index| gpu.run(|encoder| encoder.write_timestamp(&set, index))?.wait();
    stamp(0)?;
    let started = Instant::now();
    stamp(0)?;
    std::thread::sleep(pause);
    stamp(1)?;
    let (outer, times) = (started.elapsed(), set.read()?);
    let measured = Duration::from_nanos(times[1].wrapping_sub(times[0]));
    check!(
        (pause.mul_f64(0.9)..outer.mul_f64(1.1)).contains(&measured),
        "expected from {pause:?} to {outer:?} between the timestamps, not {measured:?}"
    );
    Ok(())
}

fn too_many(gpu: &Gpu, rule: &Rule) -> Outcome {
    says(
        &rule.divides([4096], [4097, u32::MAX], |count| set_of(gpu, Occlusion, count))?,
        &["4097", "4096"],
    )
}

fn wrong_type(gpu: &Gpu, rule: &Rule) -> Outcome {
    gpu.require(Capabilities::TIMESTAMP_QUERY)?;
    rule.divides([Occlusion], [Timestamp], |ty| {
        gpu.run(|it| counting(gpu, it, Some(&set_of(gpu, ty, 1)?), |_| Ok(())))
    })?;
    rule.divides([Timestamp], [Occlusion], |ty| {
        gpu.run(|it| timed_compute_pass(it, set_of(gpu, ty, 2)?.pass_timestamps(0)))
    })?;
    let error = rule.divides([Timestamp], [Occlusion], |ty| {
        gpu.run(|it| it.write_timestamp(&set_of(gpu, ty, 1)?, 0))
    })?;
    says(&error, &["'subject'", "Occlusion"])
}

fn out_of_bounds(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (set, buffer) = (set_of(gpu, Occlusion, 3)?, gpu.buffer::<u64>(8)?);
    rule.divides([2], [3, u32::MAX], |index| {
        gpu.run(|it| counting(gpu, it, Some(&set), |pass| query(pass, index, &[])))
    })?;
    if types(gpu).contains(&Timestamp) {
        let times = set_of(gpu, Timestamp, 3)?;
        rule.divides([2], [3, u32::MAX], |index| gpu.run(|it| it.write_timestamp(&times, index)))?;
        rule.divides([1], [2, u32::MAX], |first| {
            gpu.run(|it| timed_render_pass(gpu, it, times.pass_timestamps(first)))
        })?;
    }
    let resolve =
        |(start, end)| gpu.run(|encoder| encoder.resolve_query_set(&set, start..end, &buffer));
    says(&rule.divides([(0, 3), (2, 2)], [(1, 4), (4, 4), (2, 1)], resolve)?, &["1..4", "has 3"])
}

fn timestamp_indices(gpu: &Gpu, rule: &Rule) -> Outcome {
    gpu.require(Capabilities::TIMESTAMP_QUERY)?;
    let query_set = &set_of(gpu, Timestamp, 2)?;
    let error = rule.divides(
        [(Some(1), Some(0)), (None, Some(1))],
        [(Some(1), Some(1)), (None, None)],
        |(first, last)| {
            let writes = TimestampWrites {
                query_set,
                beginning_of_pass_write_index: first,
                end_of_pass_write_index: last,
            };
            gpu.run(|encoder| timed_compute_pass(encoder, writes))
        },
    )?;
    says(&error, &["'subject'"])
}

fn destination_too_small(gpu: &Gpu, rule: &Rule) -> Outcome {
    let set = set_of(gpu, Occlusion, 3)?;
    let error = rule.divides([16], [15, 0], |len| {
        gpu.run(|it| it.resolve_query_set(&set, 1..3, &gpu.buffer::<u8>(len)?))
    })?;
    says(&error, &["16 bytes", "15"])
}

fn no_occlusion_set(gpu: &Gpu, rule: &Rule) -> Outcome {
    let set = set_of(gpu, Occlusion, 1)?;
    let error = rule.divides([Some(&set)], [None], |set| {
        gpu.run(|it| counting(gpu, it, set, |pass| query(pass, 0, &[])))
    })?;
    says(&error, &["occlusion"])
}

/// Runs a pass in which each digit begins that query, and a full stop ends one.
fn scripts(gpu: &Gpu, rule: &Rule, good: &str, bad: &[&str], part: &str) -> Outcome {
    let set = set_of(gpu, Occlusion, 2)?;
    let step = |pass: &mut RenderPass, step: char| match step.to_digit(10) {
        Some(index) => pass.begin_occlusion_query(index),
        None => pass.end_occlusion_query(),
    };
    let error = rule.divides([&good], bad, |script| {
        gpu.run(|it| {
            counting(gpu, it, Some(&set), |pass| script.chars().try_for_each(|it| step(pass, it)))
        })
    })?;
    says(&error, &[part])
}

fn reused(gpu: &Gpu, rule: &Rule) -> Outcome {
    scripts(gpu, rule, "1.0.", &["1.1.", "0.1.0."], "query 1")
}

/// A pass that is dropped cannot say so, and its encoder does.
fn still_open(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (set, target, mut encoder) =
        (set_of(gpu, Occlusion, 1)?, gpu.texture(RGBA, [1, 1])?, gpu.encoder());
    let colors = [kept(target.view())];
    let descriptor =
        RenderPassDescriptor { occlusion_query_set: Some(&set), ..pass_to(&colors, None) };
    encoder.begin_render_pass(&descriptor)?.begin_occlusion_query(0)?;
    rule.refuses(encoder.finish())?;
    scripts(gpu, rule, "1.0.", &["10.", "0"], "query 1")
}

fn not_open(gpu: &Gpu, rule: &Rule) -> Outcome {
    scripts(gpu, rule, "0.", &[".", "0.."], "no occlusion query")
}
