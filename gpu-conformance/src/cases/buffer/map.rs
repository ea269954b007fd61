//! Upload and readback buffers.

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: round_trip, starts_zeroed, starts_with_its_contents, a_range, readback_takes_writes);
    cases!(suite: upload_waits_for_earlier_copies, outlives_its_buffer);
    rules!(suite, BufferError: mapped, mapping_alignment);
}

fn upload<T: Pod>(device: &Device, len: usize) -> Result<Buffer<T>> {
    device.buffer_for(BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC, len)
}

fn readback<T: Pod>(device: &Device, len: usize) -> Result<Buffer<T>> {
    device.buffer_for(BufferUsages::MAP_READ | BufferUsages::COPY_DST, len)
}

fn round_trip(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let (up, data, down) = (upload(gpu, 1000)?, gpu.buffer(1000)?, readback(gpu, 1000)?);
        let pipeline = gpu.pipeline(INCREMENT)?;
        for (seed, queue) in (0..6).zip(gpu.queues().iter().cycle()) {
            up.map_write()?.copy_from_slice(&pattern(1000, seed));
            queue.run(|encoder| {
                encoder.copy_buffer(&up, &data)?;
                increment(encoder, &pipeline, &data)?;
                encoder.copy_buffer(&data, &down)
            })?;
            same_elements(&down.map_read()?, &plus(&pattern(1000, seed), 1))?;
        }
        Ok(())
    })
}

fn starts_zeroed(gpu: &Gpu) -> Outcome {
    for _ in 0..3 {
        let (up, copy) = (upload::<u32>(gpu, 1000)?, gpu.buffer_from(&[1u32; 1000])?);
        gpu.run(|encoder| encoder.copy_buffer(&up, &copy))?;
        holds(&copy, &[0; 1000])?;
        same_elements(&upload::<u32>(gpu, 1000)?.map_write()?, &[0; 1000])?;
        let down = readback::<u32>(gpu, 1000)?;
        same_elements(&down.map_read()?, &[0; 1000])?;
        // For the next round to inherit.
        up.map_write()?.fill(u32::MAX);
        gpu.queue().write(&down, 0, &[u32::MAX; 1000])?;
        gpu.wait_idle()?;
    }
    Ok(())
}

fn starts_with_its_contents(gpu: &Gpu) -> Outcome {
    let contents = byte_pattern(1001, 1);
    same_elements(
        &gpu.create_buffer_init("", BufferUsages::MAP_READ, &contents)?.map_read()?,
        &contents,
    )?;
    same_elements(
        &gpu.create_buffer_init("", BufferUsages::MAP_WRITE, &contents)?.map_write()?,
        &contents,
    )
}

fn a_range(gpu: &Gpu) -> Outcome {
    let (up, down) = (upload::<u8>(gpu, 8)?, readback::<u8>(gpu, 8)?);
    up.slice(1..4).map_write()?.copy_from_slice(&[1, 2, 3]);
    up.slice(6..7).map_write()?.copy_from_slice(&[4]);
    gpu.run(|encoder| encoder.copy_buffer(&up, &down))?;
    same_elements(&down.slice(2..).map_read()?, &[2, 3, 0, 0, 4, 0])?;
    same_elements(&down.slice(8..).map_read()?, &[])
}

fn readback_takes_writes(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let down = readback::<u32>(gpu, 4)?;
        gpu.queue().write(&down, 1, &[5, 6])?;
        same_elements(&down.map_read()?, &[0, 5, 6, 0])?;
        gpu.run(|encoder| encoder.clear_buffer(down.slice(2..)))?;
        holds(&down, &[0, 5, 0, 0])?;
        gpu.compute_queue().write(&down, 3, &[7])?;
        same_elements(&pollster::block_on(down.slice(1..).read_async())?, &[5, 0, 7])
    })
}

fn upload_waits_for_earlier_copies(gpu: &Gpu) -> Outcome {
    gpu.also_late(|gpu| {
        let (up, history, expected) = (upload::<u32>(gpu, 1)?, gpu.buffer(20)?, pattern(20, 1));
        for (index, word) in expected.iter().enumerate() {
            up.map_write()?[0] = *word;
            gpu.queues()[index % 2].run(|it| it.copy_buffer(&up, history.slice(index..=index)))?;
        }
        holds(&history, &expected)
    })
}

fn outlives_its_buffer(gpu: &Gpu) -> Outcome {
    let contents = pattern(1000, 1);
    let mapping =
        gpu.open()?.create_buffer_init("", BufferUsages::MAP_READ, &contents)?.map_read()?;
    same_elements(&mapping, &contents)
}

fn mapped(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (up, down, data) =
        (upload::<u32>(gpu, 2)?, readback::<u32>(gpu, 2)?, gpu.buffer_from(&[3u32, 4])?);
    let replay = gpu.queue().record(|encoder| encoder.copy_buffer(&data, &down))?.into_replay()?;

    let mapping = down.slice(..1).map_read()?;
    says(&rule.refuses(down.slice(1..).map_read())?, &["'subject'"])?;
    rule.refuses(down.read())?;
    rule.refuses(pollster::block_on(down.read_async()))?;
    rule.refuses(gpu.queue().write(&down, 0, &[1]))?;
    rule.refuses(gpu.queue().submit(&replay))?;
    // Nothing of a refused submission runs.
    let clear = gpu.queue().record(|encoder| encoder.clear_buffer(&data))?;
    rule.refuses(gpu.queue().submit([Batch::from(clear), Batch::from(&replay)]))?;
    gpu.wait_idle()?;
    same_elements(&mapping, &[0])?;
    drop(mapping);
    rule.accepts(gpu.queue().submit(&replay))?;
    holds(&down, &[3, 4])?;

    let mapping = up.map_write()?;
    rule.refuses(gpu.compute_queue().run(|encoder| encoder.copy_buffer(&up, &data)))?;
    drop(mapping);
    rule.accepts(up.map_write()).map(drop)
}

fn mapping_alignment(gpu: &Gpu, rule: &Rule) -> Outcome {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
    #[repr(C, align(65536))]
    struct Page([u8; 65536]);
    // Drivers align memory more than they must, but not each of a row of odd-sized buffers.
    let sizes = (0..8).map(|_| Ok((upload::<u8>(gpu, 300)?, upload::<Page>(gpu, 1)?)));
    let buffers = sizes.collect::<Result<Vec<_>>>()?;
    let Some((_, odd)) = buffers.iter().find(|(_, page)| page.map_write().is_err()) else {
        return skip("every buffer happens to be aligned to 64 KiB");
    };
    says(&rule.refuses(odd.map_write())?, &["'subject'", "Page"])?;
    rule.accepts(odd.cast::<u32>()?.map_write()).map(drop)
}
