//! Copies, clears and writes on an encoder.

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: exactly_its_range, clear_exactly_its_range, write_lands_among_the_commands);
    cases!(suite: write_keeps_its_own_copy, large_write, many_small_writes);
}

fn exactly_its_range(gpu: &Gpu) -> Outcome {
    let contents = pattern(5000, 1);
    let source = gpu.buffer_from(&contents)?;
    for (from, to, len) in [(0, 0, 5000), (1, 3, 1), (7, 0, 1025), (0, 3975, 1025), (5000, 2, 0)] {
        let mut expected = pattern(5000, 2);
        let destination = gpu.buffer_from(&expected)?;
        gpu.run(|it| {
            it.copy_buffer(source.slice(from..from + len), destination.slice(to..to + len))
        })?;
        expected[to..to + len].copy_from_slice(&contents[from..from + len]);
        holds(&destination, &expected)?;
    }
    holds(&source, &contents)
}

/// NVIDIA's driver shifts a long fill that does not start at a multiple of 16 bytes.
fn clear_exactly_its_range(gpu: &Gpu) -> Outcome {
    let long =
        [4, 8, 12].into_iter().flat_map(|start| [4096, 4100, 8192].map(|len| start..start + len));
    for range in long.chain([0..16384, 16380..16384, 4..8, 8..8]) {
        let mut expected = vec![0xabu8; 16384];
        let buffer = gpu.buffer_from(&expected)?;
        gpu.run(|encoder| encoder.clear_buffer(buffer.slice(range.clone())))?;
        expected[range].fill(0);
        holds(&buffer, &expected)?;
    }
    Ok(())
}

fn write_lands_among_the_commands(gpu: &Gpu) -> Outcome {
    let (value, history) = (gpu.buffer_from(&[1u32])?, gpu.buffer::<u32>(3)?);
    gpu.run(|encoder| {
        encoder.copy_buffer(&value, history.slice(0..1))?;
        encoder.write(&value, 0, &[11])?;
        encoder.copy_buffer(&value, history.slice(1..2))?;
        encoder.write(&value, 0, &[22])?;
        encoder.copy_buffer(&value, history.slice(2..3))
    })?;
    holds(&history, &[1, 11, 22])
}

fn write_keeps_its_own_copy(gpu: &Gpu) -> Outcome {
    let (buffer, mut contents) = (gpu.buffer::<u32>(4)?, [1, 2]);
    let mut encoder = gpu.encoder();
    encoder.write(&buffer, 1, &contents)?;
    contents.fill(9);
    let commands = encoder.finish()?;
    holds(&buffer, &[0; 4])?;
    gpu.queue().submit(commands)?;
    holds(&buffer, &[0, 1, 2, 0])
}

fn large_write(gpu: &Gpu) -> Outcome {
    let contents = pattern(2 * MIB + 5, 1);
    let buffer = gpu.buffer(contents.len() + 2)?;
    gpu.run(|encoder| encoder.write(&buffer, 1, &contents))?;
    holds(&buffer, &[&[0], &*contents, &[0]].concat())
}

fn many_small_writes(gpu: &Gpu) -> Outcome {
    let contents = pattern(40_000, 1);
    let buffer = gpu.buffer(contents.len())?;
    gpu.run(|it| {
        contents.chunks(20).enumerate().try_for_each(|(at, part)| it.write(&buffer, at * 20, part))
    })?;
    holds(&buffer, &contents)
}
