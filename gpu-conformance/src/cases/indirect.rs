//! Dispatches whose counts come from a buffer, and the reports of those that are skipped.

use super::{
    dispatch::{begin, launches},
    support::*,
};

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: counts_at_any_word, thread_counts_round_up, arguments_from_a_shader, each_feeds_the_next);
    cases!(suite: arguments_change_between_dispatches, many_from_one_buffer, far_apart_in_a_large_buffer);
    cases!(suite: report_names_each_skip, every_kind_of_wait_reports_once, report_belongs_to_its_submission);
    cases!(suite: obeys_the_devices_own_limit, thread_grid_too_large_is_reported);
    rules!(suite, CommandError: indirect_too_small, indirect_skipped);
}

fn limit(gpu: &Gpu) -> u32 {
    gpu.limits().max_compute_workgroups_per_dimension
}

/// The skips that a wait must report.
#[track_caller]
pub(super) fn skips_of<T>(result: Result<T>) -> Outcome<Vec<Skip>> {
    match result {
        Err(Error::Command(CommandError::IndirectSkipped { skips })) => Ok(skips),
        other => Err(failure(format!("expected IndirectSkipped\n  actual {:?}", other.map(drop)))),
    }
}

fn counts_at_any_word(gpu: &Gpu) -> Outcome {
    let words: Vec<u32> = (0..200).map(|at| at % 7).collect();
    let arguments = gpu.create_buffer_init("", BufferUsages::INDIRECT, &words)?;
    for at in [0, 1, 2, 3, 5, 63, 64, 197] {
        let (slice, groups) = (arguments.slice(at..), [words[at], words[at + 1], words[at + 2]]);
        launches(gpu, groups, |encoder, it, out| {
            encoder.dispatch_workgroups_indirect(it, out, slice)
        })?;
        launches(gpu, groups, |encoder, it, out| {
            begin(gpu, encoder, it, out)?.dispatch_workgroups_indirect(slice)
        })?;
    }
    let typed = gpu.buffer_from(&[
        DispatchIndirectArgs::default(),
        DispatchIndirectArgs { x: 2, y: 3, z: 4 },
    ])?;
    launches(gpu, [2, 3, 4], |encoder, it, out| {
        encoder.dispatch_workgroups_indirect(it, out, typed.slice(1..))
    })
}

fn thread_counts_round_up(gpu: &Gpu) -> Outcome {
    for (threads, groups) in
        [([1, 1, 1], [1, 1, 1]), ([9, 6, 7], [3, 2, 4]), ([u32::MAX, 0, 1], [0; 3])]
    {
        let arguments = gpu.buffer_from::<u32>(&threads)?;
        launches(gpu, groups, |encoder, it, out| {
            encoder.dispatch_threads_indirect(it, out, &arguments)
        })?;
        launches(gpu, groups, |encoder, it, out| {
            begin(gpu, encoder, it, out)?.dispatch_threads_indirect(&arguments)
        })?;
    }
    Ok(())
}

fn arguments_from_a_shader(gpu: &Gpu) -> Outcome {
    let (store, counter) = (
        gpu.pipeline(&single("", "out[0] = 3u; out[1] = 7u; out[2] = 2u;"))?,
        gpu.pipeline(COUNT)?,
    );
    let (arguments, count) = (gpu.buffer::<u32>(3)?, gpu.buffer::<u32>(1)?);
    gpu.run(|encoder| {
        encoder.dispatch_workgroups(&store, &[(0, arguments.binding())], 1)?;
        count_indirect(encoder, &counter, &count, &arguments)
    })?;
    holds(&count, &[42])
}

/// Each dispatch adds its group count to the other buffer's, which makes Fibonacci numbers.
fn each_feeds_the_next(gpu: &Gpu) -> Outcome {
    let (counter, pair) =
        (gpu.pipeline(COUNT)?, [gpu.buffer_from(&[1u32; 3])?, gpu.buffer_from(&[1u32; 3])?]);
    gpu.run(|it| {
        (0..14).try_for_each(|at| count_indirect(it, &counter, &pair[1 - at % 2], &pair[at % 2]))
    })?;
    same([pair[0].read()?[0], pair[1].read()?[0]], [987, 610])
}

fn arguments_change_between_dispatches(gpu: &Gpu) -> Outcome {
    let (counter, count) = (gpu.pipeline(COUNT)?, gpu.buffer::<u32>(1)?);
    let (arguments, hundred) = (gpu.buffer_from(&[1u32; 3])?, gpu.buffer_from(&[100u32])?);
    gpu.run(|encoder| {
        count_indirect(encoder, &counter, &count, &arguments)?;
        encoder.write(&arguments, 2, &[10])?;
        count_indirect(encoder, &counter, &count, &arguments)?;
        encoder.copy_buffer(&hundred, arguments.slice(..1))?;
        count_indirect(encoder, &counter, &count, &arguments)?;
        encoder.clear_buffer(arguments.slice(1..2))?;
        count_indirect(encoder, &counter, &count, &arguments)
    })?;
    holds(&count, &[1011])
}

/// More than one check, and more than one readback, can hold.
fn many_from_one_buffer(gpu: &Gpu) -> Outcome {
    let bad = [0, 1023, 1024, 2499];
    let records = (0..2500)
        .map(|at| if bad.contains(&at) { [1, limit(gpu) + 1, 1] } else { [at as u32 % 5, 1, 1] });
    let (words, counter) = (Vec::from_iter(records.flatten()), gpu.pipeline(COUNT)?);
    let (arguments, count) = (gpu.buffer_from(&words)?, gpu.buffer::<u32>(1)?);
    let done = gpu.run(|it| {
        (0..2500).try_for_each(|at| count_indirect(it, &counter, &count, arguments.slice(3 * at..)))
    })?;
    same_elements(&Vec::from_iter(skips_of(done.wait())?.iter().map(|skip| skip.index)), &bad)?;
    holds(&count, &[(0..2500).filter(|at| !bad.contains(at)).map(|at| at as u32 % 5).sum()])
}

/// Further apart than one storage binding need reach.
fn far_apart_in_a_large_buffer(gpu: &Gpu) -> Outcome {
    let (arguments, count) = (gpu.buffer::<u32>(33 * MIB)?, gpu.buffer::<u32>(1)?);
    let (counter, mut encoder) = (gpu.pipeline(COUNT)?, gpu.encoder());
    for (at, groups) in [(0, 1), (16 * MIB - 1, 10), (33 * MIB - 3, 100)] {
        gpu.queue().write(&arguments, at, &[1, 1, groups])?;
        count_indirect(&mut encoder, &counter, &count, arguments.slice(at..))?;
    }
    gpu.queue().submit(encoder.finish()?)?;
    holds(&count, &[111])
}

/// Submits one indirect dispatch of [`COUNT`], and returns what it counts into.
fn counting(gpu: &Gpu, queue: &Queue, groups: [u32; 3]) -> Result<(Submission, Buffer<u32>)> {
    let (counter, count, arguments) =
        (gpu.pipeline(COUNT)?, gpu.buffer(1)?, gpu.buffer_from(&groups)?);
    Ok((queue.run(|encoder| count_indirect(encoder, &counter, &count, &arguments))?, count))
}

/// Nothing is clamped, and an empty dispatch within the limit is no error.
fn indirect_skipped(gpu: &Gpu, rule: &Rule) -> Outcome {
    let most = limit(gpu);
    for groups in [[1, 1, most + 1], [most + 1, 1, 1], [1, u32::MAX, 1], [0, most + 1, 1]] {
        let (done, count) = counting(gpu, &gpu.queue(), groups)?;
        says(
            &rule.refuses(done.wait())?,
            &["'count_groups'", &format!("{groups:?}"), &most.to_string()],
        )?;
        holds(&count, &[0])?;
    }
    for groups in [[0, 5, 5], [1, 1, most], [1, most, 1], [most, 1, 1]] {
        let (done, count) = counting(gpu, &gpu.queue(), groups)?;
        rule.accepts(done.wait())?;
        holds(&count, &[groups.iter().product()])?;
    }
    Ok(())
}

fn report_names_each_skip(gpu: &Gpu) -> Outcome {
    let (limit, counter, nothing) = (limit(gpu), gpu.pipeline(COUNT)?, gpu.pipeline(NOTHING)?);
    let (arguments, count) = (gpu.buffer_from(&[2, 2, 2, limit + 1, 3])?, gpu.buffer::<u32>(1)?);
    let mut encoder = gpu.encoder().with_label("frame");
    count_indirect(&mut encoder, &counter, &count, arguments.slice(2..))?;
    count_indirect(&mut encoder, &counter, &count, &arguments)?;
    encoder.dispatch_workgroups_indirect(&nothing, Binding::NONE, arguments.slice(1..))?;
    let skip = |index, pipeline: &str, groups| {
        let reason = SkipReason::TooManyWorkgroups { groups, limit };
        Skip { encoder: "frame".into(), index, pipeline: pipeline.into(), reason }
    };
    let expected =
        [skip(0, "count_groups", [2, limit + 1, 3]), skip(2, "nothing", [2, 2, limit + 1])];
    same_elements(&skips_of(gpu.queue().submit(encoder.finish()?)?.wait())?, &expected)?;
    holds(&count, &[8])
}

fn every_kind_of_wait_reports_once(gpu: &Gpu) -> Outcome {
    type Wait = fn(&Gpu, &Queue, &Submission, &Buffer<u32>) -> Result<()>;
    let waits: [(&str, Wait); 8] = [
        ("wait", |_, _, done, _| done.wait()),
        ("wait_timeout", |_, _, done, _| done.wait_timeout(std::time::Duration::MAX)),
        ("await", |_, _, done, _| pollster::block_on(done.clone().into_future())),
        ("a later submission", |_, queue, _, _| queue.submit(Batch::default())?.wait()),
        ("the queue's wait_idle", |_, queue, _, _| queue.wait_idle()),
        ("the device's wait_idle", |gpu, _, _, _| gpu.wait_idle()),
        ("read", |_, _, _, count| count.read().map(drop)),
        ("read_async", |_, _, _, count| pollster::block_on(count.read_async()).map(drop)),
    ];
    gpu.also_late(|gpu| {
        for (queue, (name, wait)) in gpu.queues().iter().flat_map(|it| waits.map(|wait| (it, wait)))
        {
            gpu.step(format_args!("{name} on the {:?} queue", queue.kind()), || {
                let (done, count) = counting(gpu, queue, [u32::MAX; 3])?;
                same(skips_of(wait(gpu, queue, &done, &count))?.len(), 1)?;
                Ok(wait(gpu, queue, &done, &count).and(done.wait())?)
            })?;
        }
        Ok(())
    })
}

/// Even once both are done, a wait for the earlier submission does not cover the later one.
fn report_belongs_to_its_submission(gpu: &Gpu) -> Outcome {
    let (good, _) = counting(gpu, &gpu.queue(), [1; 3])?;
    let (first, _) = counting(gpu, &gpu.queue(), [u32::MAX, 1, 1])?;
    let (second, _) = counting(gpu, &gpu.queue(), [u32::MAX, 2, 1])?;
    std::thread::sleep(std::time::Duration::from_millis(50));
    good.wait()?;
    let reason = |y| SkipReason::TooManyWorkgroups { groups: [u32::MAX, y, 1], limit: limit(gpu) };
    for (done, y) in [(first, 1), (second, 2)] {
        same_elements(
            &Vec::from_iter(skips_of(done.wait())?.into_iter().map(|skip| skip.reason)),
            &[reason(y)],
        )?;
    }
    Ok(())
}

fn obeys_the_devices_own_limit(gpu: &Gpu) -> Outcome {
    let device = gpu.open_limited(|limits| limits.max_compute_workgroups_per_dimension = 100)?;
    let (counter, count) = (device.compute_pipeline(COUNT)?, device.buffer::<u32>(1)?);
    let arguments = device.buffer_from(&[100, 1, 1, 101])?;
    device.run(|it| {
        (0..2).try_for_each(|at| count_indirect(it, &counter, &count, arguments.slice(at..)))
    })?;
    same(skips_of(count.read())?[0].index, 1)?;
    holds(&count, &[100])
}

fn thread_grid_too_large_is_reported(gpu: &Gpu) -> Outcome {
    let (counter, count, groups) = (gpu.pipeline(COUNT)?, gpu.buffer::<u32>(1)?, [65536, 65536, 1]);
    let arguments = gpu.buffer_from(&groups)?;
    gpu.run(|encoder| {
        encoder.dispatch_threads_indirect(&counter, &[(0, count.binding())], &arguments)
    })?;
    same(&skips_of(count.read())?[0].reason, &SkipReason::GridTooLarge { groups })?;
    holds(&count, &[0])
}

fn indirect_too_small(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (nothing, arguments) =
        (gpu.pipeline(NOTHING)?, gpu.buffer_for::<u8>(BufferUsages::INDIRECT, 16)?);
    let run = |range| {
        gpu.run(|it| {
            it.dispatch_workgroups_indirect(&nothing, Binding::NONE, arguments.slice(range))
        })
    };
    says(&rule.divides([4..16, 0..12], [8..16, 0..11, 16..16], run)?, &["'subject'", "12", "8"])
}
