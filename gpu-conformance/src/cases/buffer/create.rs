use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: describes_itself, zeroed_for_a_read, zeroed_for_every_first_use, zeroed_around_a_first_write);
    cases!(suite: contents_of_any_length, contents_need_no_copy_usage, empty_with_any_usage);
    case!(suite: binding_past_2_gib);
    case!(suite: binding_at_the_limit);
}

/// Leaves ones in the memory that the next buffers of this length are likely to get.
fn soil(gpu: &Gpu, len: usize) -> Outcome {
    let ones = vec![u32::MAX; len];
    let buffers = [gpu.buffer_from(&ones)?, gpu.buffer_from(&ones)?, gpu.buffer_from(&ones)?];
    gpu.wait_idle()?;
    drop(buffers);
    Ok(gpu.wait_idle()?)
}

/// Either side of the sizes at which transfers change their path.
const LENGTHS: [usize; 5] = [1, 63, 4 * KIB, 64 * KIB + 1, 300 * KIB];

fn describes_itself(gpu: &Gpu) -> Outcome {
    let buffer = gpu.buffer_for::<[f32; 3]>(BufferUsages::STORAGE, 5)?;
    same((buffer.len(), buffer.size(), buffer.is_empty()), (5, 60, false))?;
    same((buffer.label(), buffer.usages()), ("subject", BufferUsages::STORAGE))?;
    same((buffer.slice(1..=3).len(), buffer.slice(2..2).is_empty()), (3, true))?;
    same(gpu.buffer_from(&[1u32])?.usages(), BufferUsages::all() - BufferUsages::MAPPING)
}

fn zeroed_for_a_read(gpu: &Gpu) -> Outcome {
    LENGTHS.into_iter().try_for_each(|len| {
        soil(gpu, len)?;
        holds(&gpu.buffer::<u32>(len)?, &vec![0; len])
    })
}

fn zeroed_for_every_first_use(gpu: &Gpu) -> Outcome {
    let (adder, counter) = (gpu.pipeline(ADD)?, gpu.pipeline(COUNT)?);
    for queue in gpu.queues() {
        let ones = || gpu.buffer_from(&[1u32; BLOCK]);
        let (added, copied, count) = (ones()?, ones()?, ones()?);
        soil(gpu, BLOCK)?;
        let fresh = |usages| gpu.buffer_for::<u32>(usages, BLOCK);
        let (storage, uniform) = (fresh(BufferUsages::STORAGE)?, fresh(BufferUsages::UNIFORM)?);
        let (source, arguments) = (fresh(BufferUsages::COPY_SRC)?, fresh(BufferUsages::INDIRECT)?);
        queue.run(|encoder| {
            add(encoder, &adder, &storage, &added, uniform.binding())?;
            encoder.copy_buffer(&source, &copied)?;
            count_indirect(encoder, &counter, &count, &arguments)
        })?;
        holds(&added, &[0; BLOCK])?;
        holds(&copied, &[0; BLOCK])?;
        holds(&count, &[1; BLOCK])?;
    }
    Ok(())
}

fn zeroed_around_a_first_write(gpu: &Gpu) -> Outcome {
    LENGTHS.into_iter().try_for_each(|len| {
        soil(gpu, len)?;
        let (by_queue, by_encoder) = (gpu.buffer::<u32>(len)?, gpu.buffer::<u32>(len)?);
        gpu.queue().write(&by_queue, len / 2, &[7])?;
        gpu.run(|encoder| encoder.write(&by_encoder, len / 2, &[7]))?;
        let mut expected = vec![0; len];
        expected[len / 2] = 7;
        holds(&by_queue, &expected)?;
        holds(&by_encoder, &expected)
    })
}

fn contents_of_any_length(gpu: &Gpu) -> Outcome {
    [0, 1, 2, 3, 4, 5, 255, 256 * KIB + 3, 2 * MIB + 1].into_iter().try_for_each(|len| {
        let contents = byte_pattern(len, 1);
        holds(&gpu.buffer_from(&contents)?, &contents)
    })
}

fn contents_need_no_copy_usage(gpu: &Gpu) -> Outcome {
    let contents = pattern(100, 1);
    let src = gpu.create_buffer_init("", BufferUsages::STORAGE, &contents)?;
    let amount = gpu.create_buffer_init("", BufferUsages::UNIFORM, &[5u32])?;
    let (dst, adder) = (gpu.buffer(100)?, gpu.pipeline(ADD)?);
    gpu.run(|encoder| add(encoder, &adder, &src, &dst, amount.binding()))?;
    holds(&dst, &plus(&contents, 5))
}

fn empty_with_any_usage(gpu: &Gpu) -> Outcome {
    for usage in BufferUsages::all() {
        same(gpu.buffer_for::<u32>(usage, 0)?.size(), 0)?;
    }
    let (a, b) = (gpu.buffer::<u32>(0)?, gpu.buffer::<u32>(0)?);
    gpu.queue().write(&a, 0, &[])?;
    gpu.run(|encoder| {
        encoder.write(&a, 0, &[])?;
        encoder.clear_buffer(&a)?;
        encoder.copy_buffer(&a, &b)
    })?;
    holds(&b, &[])
}

fn binding_past_2_gib(gpu: &Gpu) -> Outcome {
    let (size, limit) = ((2 << 30) + 4096, gpu.limits().max_storage_buffer_binding_size);
    match size <= limit {
        true => binding_of(gpu, size),
        false => skip(format!("storage bindings end at {limit} bytes")),
    }
}

fn binding_at_the_limit(gpu: &Gpu) -> Outcome {
    binding_of(gpu, gpu.limits().max_storage_buffer_binding_size)
}

/// Writes and then loads single words all over a binding, which also shows its length.
fn binding_of(gpu: &Gpu, size: u64) -> Outcome {
    let len = (size / 4) as u32;
    let data = match gpu.buffer::<u32>(len as usize) {
        // A small GPU may have less memory than its limits allow for.
        Err(Error::Device(DeviceError::OutOfMemory))
            if gpu.info().kind != AdapterKind::Software =>
        {
            return skip(format!("{size} bytes are not free"));
        }
        data => data?,
    };
    let edges = [(1 << 29) - 1, 1 << 29, len - 1].into_iter().filter(|&index| index < len);
    let places: Vec<u32> = (0..16).map(|part| len / 17 * part + part).chain(edges).collect();
    let shader = |body| {
        let declarations = "@group(0) @binding(1) var<storage, read_write> data: array<u32>;
                            @group(0) @binding(2) var<storage> places: array<u32>;";
        gpu.compute_pipeline(&single(
            declarations,
            &format!("for (var i = 0u; i < arrayLength(&places); i++) {{ {body} }}"),
        ))
    };
    let places_buffer = gpu.buffer_from(&places)?;
    let bindings = [("data", data.binding()), ("places", places_buffer.binding())];
    let store = shader("data[places[i]] = ~places[i]; out[0] = arrayLength(&data);")?;
    same_elements(&output_of(gpu, &store, &bindings, 1)?, &[len])?;

    let expected: Vec<u32> = places.iter().map(|place| !place).collect();
    same_elements(
        &output_of(gpu, &shader("out[i] = data[places[i]];")?, &bindings, places.len())?,
        &expected,
    )?;
    for &place in &places {
        holds(data.slice(place as usize..=place as usize), &[!place])?;
    }
    holds(data.slice(len as usize - 3..), &[0, 0, !(len - 1)])
}
