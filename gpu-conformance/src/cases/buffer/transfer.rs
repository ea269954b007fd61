//! Queue writes and reads, and the staging memory behind them.

use crate::{cases::support::*, wrapper::Call};

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: read_needs_no_submit, every_size, read_any_byte_range, later_write_wins);
    cases!(suite: writes_go_ahead_of_the_next_submission, write_waits_for_earlier_readers);
    cases!(suite: many_tiny_writes, staging_stays_under_its_cap, small_transfers_create_no_buffers);
    cases!(suite: large_write_ignores_the_other_queue, small_async_reads_hold_little);
}

fn read_needs_no_submit(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let mut expected: Vec<u8> = (1..=64).collect();
        let buffer = gpu.buffer_from(&expected)?;
        holds(&buffer, &expected)?;
        gpu.queue().write(&buffer, 16, &[0xee; 16])?;
        expected[16..32].fill(0xee);
        holds(&buffer, &expected)
    })
}

/// Around each power of two up to 32 MiB, at an odd offset, with the neighbours untouched.
fn every_size(gpu: &Gpu) -> Outcome {
    let contents = pattern(8 * MIB + 64, 1);
    let mut out = vec![0; contents.len()];
    gpu.also_late(|gpu| {
        let mut out = out.clone();
        for power in 0..=23 {
            let buffer = gpu.buffer::<u32>((1 << power) + 5)?;
            for (shift, len) in
                [(1 << power) - 1, 1 << power, (1 << power) + 1].into_iter().enumerate()
            {
                let written = &contents[power + shift..][..len];
                gpu.queue().write(&buffer, 3, written)?;
                buffer.slice(2..len + 4).read_into(&mut out[..len + 2])?;
                same_elements(&out[1..=len], written)?;
                same([out[0], out[len + 1]], [0, 0])?;
            }
        }
        Ok(())
    })?;
    gpu.buffer_from(&contents)?.read_into(&mut out)?;
    same_elements(&out, &contents)
}

fn read_any_byte_range(gpu: &Gpu) -> Outcome {
    let contents = byte_pattern(9 * MIB + 3, 1);
    let (buffer, end) = (gpu.buffer_from(&contents)?, contents.len());
    for range in [0..1, 1..2, 3..5, 5..5, 2..1001, end - 1..end, end..end, 1..end, 3..4 * MIB + 2] {
        holds(buffer.slice(range.clone()), &contents[range.clone()])?;
        let later = pollster::block_on(buffer.slice(range.clone()).read_async())?;
        same_elements(&later, &contents[range])?;
    }
    Ok(())
}

/// Small and large writes take different paths, and so do the two queues.
fn later_write_wins(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let mut expected = vec![0; MIB];
        let buffer = gpu.buffer::<u32>(MIB)?;
        let writes = [(5, 10), (0, MIB), (7, 2), (8, 100 * KIB), (6, 3), (1, MIB - 2), (9, 1)];
        for (seed, (offset, len)) in (0..).zip(writes) {
            let contents = pattern(len, seed);
            gpu.queues()[seed as usize / 2 % 2].write(&buffer, offset, &contents)?;
            expected[offset..offset + len].copy_from_slice(&contents);
        }
        holds(&buffer, &expected)
    })
}

fn writes_go_ahead_of_the_next_submission(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let (queue, adder, zero) = (gpu.queue(), gpu.pipeline(ADD)?, gpu.buffer::<u32>(1)?);
        for (submit_each, expected) in [(false, [22, 22]), (true, [11, 22])] {
            let (amount, outs) = (gpu.buffer::<u32>(1)?, [gpu.buffer(1)?, gpu.buffer(1)?]);
            let mut encoder = gpu.encoder();
            for (value, out) in [11, 22].into_iter().zip(&outs) {
                queue.write(&amount, 0, &[value])?;
                add(&mut encoder, &adder, &zero, out, amount.binding())?;
                if submit_each {
                    queue.submit(std::mem::replace(&mut encoder, gpu.encoder()).finish()?)?;
                }
            }
            queue.submit(encoder.finish()?)?;
            same([outs[0].read()?[0], outs[1].read()?[0]], expected)?;
        }
        Ok(())
    })
}

fn write_waits_for_earlier_readers(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let (value, history) = (gpu.buffer::<u32>(1)?, gpu.buffer::<u32>(100)?);
        let expected = pattern(100, 1);
        for (index, word) in expected.iter().enumerate() {
            gpu.queue().write(&value, 0, &[*word])?;
            gpu.run(|encoder| encoder.copy_buffer(&value, history.slice(index..=index)))?;
        }
        holds(&history, &expected)
    })
}

fn many_tiny_writes(gpu: &Gpu) -> Outcome {
    let (mut expected, buffer) = (pattern(10_000, 1), gpu.buffer::<u32>(MIB)?);
    for (index, word) in expected.iter().enumerate() {
        gpu.queue().write(&buffer, index, &[*word])?;
    }
    expected.resize(MIB, 0);
    holds(&buffer, &expected)
}

/// The device runs nothing by itself, so only the cap makes it give memory back.
fn staging_stays_under_its_cap(gpu: &Gpu) -> Outcome {
    const { assert!(STAGING_LIMIT <= 256 << 20) };
    let census = Census::late();
    let device = gpu.open_wrapped(census.clone())?;
    let size = 2 * STAGING_LIMIT.min(gpu.limits().max_buffer_size / 2) as usize;
    let buffer = device.buffer::<u8>(size)?;
    let mut expected = vec![0; size];
    for (round, len) in [(1, 100 * KIB), (2, MIB), (3, size)] {
        for (index, part) in expected.chunks_mut(len).enumerate() {
            part.fill((index % 250) as u8 + round);
            device.queue().write(&buffer, index * len, part)?;
        }
    }
    holds(&buffer, &expected)?;
    let staging = census.counts().peak_bytes - buffer.size();
    check!(staging <= STAGING_LIMIT, "staging reached {staging} bytes, over {STAGING_LIMIT}");
    Ok(())
}

fn small_transfers_create_no_buffers(gpu: &Gpu) -> Outcome {
    let census = Census::default();
    let device = gpu.open_wrapped(census.clone())?;
    let (adder, src, dst) =
        (device.compute_pipeline(ADD)?, device.buffer(MIB)?, device.buffer(BLOCK)?);
    let round_trip = |seed| {
        device.queue().write(&src, 0, &pattern(BLOCK, seed))?;
        device.run(|encoder| add(encoder, &adder, &src, &dst, Binding::value(&seed)))?;
        holds(&dst, &plus(&pattern(BLOCK, seed), seed))
    };
    (0..4).try_for_each(round_trip)?;
    let warm = census.calls(Call::CreateBuffer);
    (4..100).try_for_each(round_trip)?;
    same(census.calls(Call::CreateBuffer), warm)
}

/// The write has to wait for staging memory, which only its own pieces hold.
fn large_write_ignores_the_other_queue(gpu: &Gpu) -> Outcome {
    let (late, contents) = (gpu.late()?, pattern(STAGING_LIMIT as usize / 6, 1));
    let (pipeline, other) = (late.pipeline(INCREMENT)?, late.buffer::<u32>(1)?);
    let unrelated = late.compute_queue().run(|it| increment(it, &pipeline, &other))?;
    let data = late.buffer_from(&contents)?;
    check!(!unrelated.is_done()?, "the write waited for the compute queue");
    holds(data.slice(contents.len() - 4..), &contents[contents.len() - 4..])
}

fn small_async_reads_hold_little(gpu: &Gpu) -> Outcome {
    let (device, contents) = (gpu.open()?, pattern(500, 1));
    let data = device.buffer_from(&contents)?;
    let reads = Vec::from_iter((0..500).map(|at| data.slice(at..=at).read_async()));
    let held = device.memory_report().total_bytes();
    check!(held < MIB as u64, "500 reads of a word hold {held} bytes");
    same_elements(
        &reads.into_iter().map(pollster::block_on).collect::<Result<Vec<_>>>()?.concat(),
        &contents,
    )
}
