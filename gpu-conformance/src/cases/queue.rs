//! Submitting and waiting, on both queues.

use std::time::{Duration, Instant};

use super::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: runs_in_order_of_submission, empty_submissions, wait_has_no_hidden_timeout, polling_sees_the_end);
    cases!(suite: compute_queue_takes_every_command, queues_take_turns_on_one_buffer, independent_queues_do_not_wait);
    case!(suite: dedicated_queue_waits_for_a_late_conflict);
    rules!(suite, DeviceError: timed_out, wrong_device);
    rules!(suite, CommandError: wrong_queue);
}

/// Records `out = out * 10 + digit`, whose result spells the order of the steps.
pub(super) fn append_digit(
    gpu: &Gpu,
    queue: &Queue,
    out: &Buffer<u32>,
    digit: u32,
) -> Result<CommandBuffer> {
    let pipeline =
        gpu.pipeline(&single("var<immediate> digit: u32;", "out[0] = out[0] * 10u + digit;"))?;
    queue.record(|it| {
        it.dispatch_workgroups(
            &pipeline,
            &[("out", out.binding()), ("digit", Binding::value(&digit))],
            1,
        )
    })
}

fn runs_in_order_of_submission(gpu: &Gpu) -> Outcome {
    for queue in gpu.queues() {
        let out = gpu.buffer::<u32>(1)?;
        let [one, two, three, four, unsent] =
            [1, 2, 3, 4, 5].map(|it| append_digit(gpu, &queue, &out, it));
        queue.submit(three?)?;
        queue.submit([four?, one?, two?])?;
        drop(unsent);
        holds(&out, &[3412])?;
    }
    Ok(())
}

fn empty_submissions(gpu: &Gpu) -> Outcome {
    for queue in gpu.queues() {
        let data = gpu.buffer::<u32>(MIB)?;
        queue.write(&data, 1, &[4])?;
        queue.submit(Batch::default())?.wait()?;
        queue.run(|_| Ok(()))?.wait()?;
        queue.run(|encoder| encoder.begin_compute_pass("empty")?.end())?.wait()?;
        queue.submit(&queue.record(|_| Ok(()))?.into_replay()?)?.wait()?;
        holds(data.slice(..2), &[0, 4])?;
    }
    Ok(())
}

/// Other libraries have given up after five seconds and claimed success.
fn wait_has_no_hidden_timeout(gpu: &Gpu) -> Outcome {
    let mut busy = Busy::new(gpu)?;
    // In short submissions, since some drivers reset a GPU that spends seconds on one.
    (0..13).try_for_each(|_| busy.start(Duration::from_millis(500)).map(drop))?;
    let done = busy.start(Duration::from_millis(500))?;
    let start = Instant::now();
    done.wait()?;
    let waited = start.elapsed();
    check!(done.is_done()?, "the wait returned before the work was done");
    busy.verify()?;
    if waited < Duration::from_secs(5) {
        skip(format!("the wait took only {waited:.1?}"))
    } else {
        Ok(())
    }
}

fn polling_sees_the_end(gpu: &Gpu) -> Outcome {
    while_busy(gpu, |work| {
        let was_running = !work.is_done()?;
        while !work.is_done()? {
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(was_running)
    })
}

fn timed_out(gpu: &Gpu, rule: &Rule) -> Outcome {
    while_busy(gpu, |work| {
        let waits = [Duration::ZERO, Duration::from_millis(5)].map(|it| work.wait_timeout(it));
        let seen = waits.iter().all(Result::is_err);
        if seen {
            waits.into_iter().try_for_each(|wait| rule.refuses(wait).map(drop))?;
        }
        rule.accepts(work.wait_timeout(Duration::MAX))?;
        rule.accepts(work.wait_timeout(Duration::ZERO))?;
        Ok(seen)
    })
}

fn compute_queue_takes_every_command(gpu: &Gpu) -> Outcome {
    let (queue, counter, adder) = (gpu.compute_queue(), gpu.pipeline(COUNT)?, gpu.pipeline(ADD)?);
    same([gpu.queue().kind(), queue.kind()], [QueueKind::Main, QueueKind::Compute])?;
    let (a, b, count) =
        (gpu.buffer::<u32>(3)?, gpu.buffer::<u32>(3)?, gpu.buffer_from(&[9u32; 4])?);
    queue.write(&a, 0, &[1, 2])?;
    queue.run(|encoder| {
        encoder.push_debug_group("group")?;
        encoder.write(&a, 2, &[3])?;
        add(encoder, &adder, &a, &b, Binding::value(&1u32))?;
        encoder.clear_buffer(&count)?;
        count_indirect(encoder, &counter, &count, &b)?;
        encoder.copy_buffer(&b, count.slice(1..))?;
        encoder.pop_debug_group()
    })?;
    holds(&count, &[24, 2, 3, 4])
}

fn queues_take_turns_on_one_buffer(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let (out, queues) = (gpu.buffer::<u32>(1)?, gpu.queues());
        for (digit, lane) in (1..).zip([0, 1, 0, 0, 1, 1, 0, 1, 0]) {
            queues[lane].submit(append_digit(gpu, &queues[lane], &out, digit)?)?;
        }
        holds(&out, &[123_456_789])
    })
}

/// The main queue's step stands behind long work, so the compute queue's would easily overtake it.
fn dedicated_queue_waits_for_a_late_conflict(gpu: &Gpu) -> Outcome {
    gpu.require(Capabilities::DEDICATED_COMPUTE_QUEUE)?;
    let out = gpu.buffer::<u32>(1)?;
    while_busy(gpu, |work| {
        gpu.run(|encoder| encoder.clear_buffer(&out))?;
        for (queue, digit) in gpu.queues().iter().zip(1..) {
            queue.submit(append_digit(gpu, queue, &out, digit)?)?;
        }
        let was_running = !work.is_done()?;
        holds(&out, &[12]).map(|()| was_running)
    })
}

/// The late device runs only what is waited for, so a needless wait shows as finished work.
fn independent_queues_do_not_wait(gpu: &Gpu) -> Outcome {
    let gpu = gpu.late()?;
    let (adder, shared) = (gpu.pipeline(ADD)?, gpu.buffer_from(&[5u32])?);
    let (outs, amounts) =
        ([gpu.buffer(1)?, gpu.buffer(1)?], [gpu.buffer_from(&[1u32])?, gpu.buffer_from(&[2u32])?]);
    gpu.run(|encoder| outs.iter().try_for_each(|out| encoder.clear_buffer(out)))?.wait()?;
    let start = |lane: usize| {
        gpu.queues()[lane].run(|it| add(it, &adder, &shared, &outs[lane], amounts[lane].binding()))
    };
    let (main, _) = (start(0)?, start(1)?);
    holds(&outs[1], &[7])?;
    check!(!main.is_done()?, "the compute queue waited for work that only shares a read with it");
    holds(&outs[0], &[6])
}

fn wrong_queue(gpu: &Gpu, rule: &Rule) -> Outcome {
    let ([main, compute], out) = (gpu.queues(), gpu.buffer::<u32>(1)?);
    for (own, other) in [(&main, &compute), (&compute, &main)] {
        let replay = append_digit(gpu, own, &out, 1)?.into_replay()?;
        says(&rule.divides([own], [other], |queue| queue.submit(&replay))?, &["Main", "Compute"])?;
        rule.refuses(
            own.submit([append_digit(gpu, own, &out, 2)?, append_digit(gpu, other, &out, 3)?]),
        )?;
    }
    holds(&out, &[11])
}

fn wrong_device(gpu: &Gpu, rule: &Rule) -> Outcome {
    type Use = fn(&Gpu, &Gpu) -> Result<()>;
    fn buffer(owner: &Gpu) -> Result<Buffer<u32>> {
        owner.buffer_for(BufferUsages::default(), 3)
    }
    fn layout(owner: &Gpu) -> Result<BindGroupLayout> {
        owner.create_bind_group_layout("subject", &[entry(0, Storage)])
    }
    let uses: [(&str, Use); _] = [
        ("queue write", |gpu, owner| gpu.queue().write(&buffer(owner)?, 0, &[1])),
        ("encoder write", |gpu, owner| gpu.encoder().write(&buffer(owner)?, 0, &[1])),
        ("clear", |gpu, owner| gpu.encoder().clear_buffer(&buffer(owner)?)),
        ("copy source", |gpu, owner| gpu.encoder().copy_buffer(&buffer(owner)?, &buffer(gpu)?)),
        ("copy destination", |gpu, owner| {
            gpu.encoder().copy_buffer(&buffer(gpu)?, &buffer(owner)?)
        }),
        ("given binding", |gpu, owner| {
            increment(&mut gpu.encoder(), &gpu.pipeline(INCREMENT)?, &buffer(owner)?)
        }),
        ("arguments", |gpu, owner| {
            count_indirect(
                &mut gpu.encoder(),
                &gpu.pipeline(COUNT)?,
                &buffer(gpu)?,
                &buffer(owner)?,
            )
        }),
        ("entry", |gpu, owner| {
            gpu.create_bind_group("", &layout(gpu)?, &[(0, buffer(owner)?.binding())]).map(drop)
        }),
        ("layout of a bind group", |gpu, owner| {
            gpu.create_bind_group("", &layout(owner)?, &[(0, buffer(gpu)?.binding())]).map(drop)
        }),
        ("layout in a pipeline layout", |gpu, owner| {
            pipeline_layout(gpu, &[Some(&layout(owner)?)], 0).map(drop)
        }),
        ("pipeline layout", |gpu, owner| {
            compile(gpu, NOTHING, Some(&pipeline_layout(owner, &[], 0)?), &[]).map(drop)
        }),
        ("shader", |gpu, owner| {
            let module = owner.create_shader_module("subject", NOTHING)?;
            gpu.create_compute_pipeline(&ComputePipelineDescriptor::new(&module)).map(drop)
        }),
        ("pipeline", |gpu, owner| {
            let pipeline = compile(owner, NOTHING, None, &[])?;
            gpu.encoder().dispatch_workgroups(&pipeline, Binding::NONE, 1)
        }),
        ("pipeline of a pass", |gpu, owner| {
            gpu.encoder().begin_compute_pass("")?.set_pipeline(&compile(owner, NOTHING, None, &[])?)
        }),
        ("bind group", |gpu, owner| {
            let group = owner.create_bind_group(
                "subject",
                &layout(owner)?,
                &[(0, buffer(owner)?.binding())],
            )?;
            gpu.encoder().begin_compute_pass("")?.set_bind_group(0, &group, &[])
        }),
        ("command buffer", |gpu, owner| {
            gpu.queue().submit(owner.encoder().with_label("subject").finish()?).map(drop)
        }),
    ];
    uses.into_iter().try_for_each(|(name, call)| {
        gpu.step(name, || {
            says(&rule.refuses(call(gpu, gpu.late()?))?, &["'subject'"])?;
            rule.accepts(call(gpu, gpu))
        })
    })
}
