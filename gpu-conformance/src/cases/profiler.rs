//! The profiler.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use SpanKind::*;
use gpu_core::backend::{Command, CommandList};

use super::support::*;
use crate::wrapper::Hooks;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: names_and_nests_its_spans, replays_on_both_queues, more_times_than_a_query_set);
    cases!(suite: leaves_queries_and_skips_alone, adds_nothing_when_off, times_are_nanoseconds);
    cases!(suite: needs_timestamps);
}

fn outline(profile: &Profile) -> Vec<(u32, SpanKind, &str)> {
    profile.spans.iter().map(|span| (span.depth, span.kind, span.label.as_str())).collect()
}

/// Checks that each span's time is that of the spans within it, one after another.
fn check_nesting(profile: &Profile) -> Outcome {
    for (index, outer) in profile.spans.iter().enumerate() {
        let within = profile.spans[index + 1..].iter().take_while(|it| it.depth > outer.depth);
        let mut end = None;
        for inner in within.filter(|it| it.depth == outer.depth + 1) {
            same(inner.start, end.unwrap_or(outer.start))?;
            end = Some(inner.start + inner.duration);
        }
        end.map_or(Ok(()), |end| same(end, outer.start + outer.duration))?;
    }
    Ok(())
}

fn names_and_nests_its_spans(gpu: &Gpu) -> Outcome {
    const WHITE: &str = "
        @vertex fn corner(@builtin(vertex_index) i: u32) -> @builtin(position) vec4f {
            return vec4(f32(i & 1u) * 4.0 - 1.0, f32(i >> 1u) * 4.0 - 1.0, 0.0, 1.0);
        }
        @fragment fn white() -> @location(0) vec4f { return vec4(1.0); }";
    gpu.require(Capabilities::TIMESTAMP_QUERY)?;
    let (plus_one, data) = (gpu.pipeline(INCREMENT)?, gpu.buffer::<u32>(64 * KIB)?);
    let white = gpu.render_pipeline(WHITE, TextureFormat::Rgba8Unorm)?;
    let target = gpu.texture(TextureFormat::Rgba8Unorm, [1, 1])?;

    let mut encoder = gpu.encoder().with_label("frame");
    encoder.clear_buffer(&data)?;
    encoder.push_debug_group("steps")?;
    increment(&mut encoder, &plus_one, &data)?;
    encoder.begin_compute_pass("idle")?.end()?;
    increment(&mut encoder, &plus_one, &data)?;
    encoder.pop_debug_group()?;
    let color_attachments = &[Some(RenderPassColorAttachment::clear(target.view(), Color::BLACK))];
    let descriptor =
        RenderPassDescriptor { label: "paint", color_attachments, ..Default::default() };
    let mut pass = encoder.begin_render_pass(&descriptor)?;
    pass.set_pipeline(&white)?;
    pass.push_debug_group("inside")?;
    pass.draw(0..3, 0..1)?;
    pass.pop_debug_group()?;
    pass.end()?;
    let commands = encoder.finish()?;

    let profile = gpu.profile(|| gpu.queue().submit(commands))?;
    let expected = [
        (0, Commands, "frame"),
        (1, Transfer, ""),
        (1, Group, "steps"),
        (2, Dispatch, "increment"),
        (2, Group, "idle"),
        (2, Dispatch, "increment"),
        (1, Group, "paint"),
        (2, RenderPass, white.label()),
    ];
    same_elements(&outline(&profile), &expected)?;
    check_nesting(&profile)?;
    check!(profile.spans[2].duration > Duration::ZERO, "two dispatches took no time");
    same(profile.spans[4].duration, Duration::ZERO)?;
    holds(&data, &vec![2; data.len()])?;
    same_elements(&target.read::<u8>()?, &[255; 4])
}

fn replays_on_both_queues(gpu: &Gpu) -> Outcome {
    gpu.require(Capabilities::TIMESTAMP_QUERY)?;
    gpu.also_late(|gpu| {
        let (adder, one) = (gpu.pipeline(ADD)?, Binding::value(&1u32));
        let (a, b) = (gpu.buffer::<u32>(4 * KIB)?, gpu.buffer::<u32>(4 * KIB)?);
        let [main, compute] = gpu.queues();
        let forth = main.record(|it| add(it, &adder, &a, &b, one))?.into_replay()?;
        let back = compute.record(|it| add(it, &adder, &b, &a, one))?.into_replay()?;

        let (outer, profiler) = (gpu.profiler()?, gpu.profiler()?);
        main.submit([&forth, &forth])?;
        compute.submit(&back)?;
        main.submit(&forth)?;
        // The values that the replays captured must outlive them.
        drop((forth, back));
        gpu.run(|it| add(it, &adder, &b, &a, Binding::value(&10u32)))?;
        let profile = profiler.take()?;
        let queues = |kind| profile.spans.iter().filter(|it| it.queue == kind).count();
        same([QueueKind::Main, QueueKind::Compute].map(queues), [8, 2])?;
        check_nesting(&profile)?;
        let starts = Vec::from_iter(profile.spans.iter().step_by(2).map(|it| it.start));
        check!(starts.is_sorted_by(|a, b| a < b), "runs share their times: {starts:?}");

        same(profiler.take()?.spans.len(), 0)?;
        same(outer.take()?, profile)?;
        holds(&a, &vec![13; a.len()])
    })
}

fn more_times_than_a_query_set(gpu: &Gpu) -> Outcome {
    gpu.require(Capabilities::TIMESTAMP_QUERY)?;
    let data = gpu.buffer::<u32>(1)?;
    for count in [QUERY_SET_MAX_QUERIES as usize - 1, QUERY_SET_MAX_QUERIES as usize] {
        let clears = |it: &mut Encoder| (0..count).try_for_each(|_| it.clear_buffer(&data));
        let profile = gpu.profile(|| gpu.run(clears))?;
        same(profile.spans.len(), count + 1)?;
        check_nesting(&profile)?;
    }
    Ok(())
}

fn leaves_queries_and_skips_alone(gpu: &Gpu) -> Outcome {
    gpu.require(Capabilities::TIMESTAMP_QUERY)?;
    let (counter, count) = (gpu.pipeline(COUNT)?, gpu.buffer::<u32>(1)?);
    let arguments = gpu.buffer_from(&[3, 1, 1, u32::MAX, 1, 1])?;
    let times = gpu.create_query_set("", QueryType::Timestamp, 2)?;
    let profiler = gpu.profiler()?;
    gpu.run(|encoder| {
        encoder.write_timestamp(&times, 0)?;
        count_indirect(encoder, &counter, &count, arguments.slice(..3))?;
        count_indirect(encoder, &counter, &count, arguments.slice(3..))?;
        encoder.write_timestamp(&times, 1)
    })?;
    refused!(profiler.take(), Error::Command(CommandError::IndirectSkipped { .. }));
    let profile = profiler.take()?;
    same(outline(&profile).iter().filter(|it| it.2 == "count_groups").count(), 2)?;
    let times = times.read()?;
    check!(0 < times[0] && times[0] < times[1], "the program's own times are {times:?}");
    holds(&count, &[3])
}

fn adds_nothing_when_off(gpu: &Gpu) -> Outcome {
    #[derive(Clone, Default)]
    struct Timestamps(Arc<AtomicUsize>);
    impl Hooks for Timestamps {
        fn list(&self, list: &mut CommandList) {
            let written =
                list.commands.iter().filter(|it| matches!(it, Command::WriteTimestamp(_)));
            self.0.fetch_add(written.count(), Relaxed);
        }
    }
    gpu.require(Capabilities::TIMESTAMP_QUERY)?;
    let written = Timestamps::default();
    let device = gpu.open_wrapped(written.clone())?;
    let data = device.buffer::<u32>(1)?;
    let record = || device.queue().record(|encoder| encoder.clear_buffer(&data));
    device.queue().submit(record()?)?;
    same(written.0.load(Relaxed), 0)?;

    let profiler = device.profiler()?;
    let later = record()?;
    device.queue().submit(record()?)?;
    drop(profiler);
    device.queue().submit(later)?.wait()?;
    same(written.0.load(Relaxed), 2)?;
    let kept = device.memory_report().uses.iter().any(|it| it.label == "profiler");
    check!(!kept, "a dropped profiler still holds memory");
    Ok(())
}

fn times_are_nanoseconds(gpu: &Gpu) -> Outcome {
    #[derive(Clone)]
    struct LongTicks;
    impl Hooks for LongTicks {
        fn timestamp_period(&self, period: &mut f32) {
            *period = 4096.0;
        }
    }
    gpu.require(Capabilities::TIMESTAMP_QUERY)?;
    let device = gpu.open_wrapped(LongTicks)?;
    let data = device.buffer::<u32>(MIB)?;
    let profile = device.profile(|| device.run(|encoder| encoder.clear_buffer(&data)))?;
    let time = profile.spans[0].duration.as_nanos();
    check!(time > 0 && time % 4096 == 0, "{time} ns is not a number of ticks");
    Ok(())
}

fn needs_timestamps(gpu: &Gpu) -> Outcome {
    let device = gpu.adapter.open(&Options { portable: true, ..Options::default() })?;
    let error = refused!(device.profiler(), Error::Device(DeviceError::MissingCapabilities { .. }));
    says(&error, &["profiler", "TIMESTAMP_QUERY"])
}
