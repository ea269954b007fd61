//! The rules for buffers, at every call that they apply to.

use std::ops::Range;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    rules!(suite, BufferError: too_large, invalid_usages, mapping_usages, missing_usage, out_of_bounds);
    rules!(suite, BufferError: unaligned_offset, unaligned_size, size_mismatch, copy_to_itself, cast);
}

/// A call that takes bytes of a buffer.
struct Use {
    name: &'static str,
    usage: BufferUsages,
    /// What its offset and its size must be multiples of.
    alignment: (usize, usize),
    call: fn(&Gpu, &Buffer, Range<usize>) -> Result<()>,
}

fn uses(gpu: &Gpu) -> Vec<Use> {
    use BufferUsages as Usages;
    let storage = gpu.limits().min_storage_buffer_offset_alignment as usize;
    let uniform = gpu.limits().min_uniform_buffer_offset_alignment as usize;
    let of = |name, usage, alignment, call| Use { name, usage, alignment, call };
    vec![
        of("read", Usages::COPY_SRC, (1, 1), |_, it, at| it.slice(at).read().map(drop)),
        of("read_async", Usages::COPY_SRC, (1, 1), |_, it, at| {
            pollster::block_on(it.slice(at).read_async()).map(drop)
        }),
        of("map_read", Usages::MAP_READ, (1, 1), |_, it, at| it.slice(at).map_read().map(drop)),
        of("map_write", Usages::MAP_WRITE, (1, 1), |_, it, at| it.slice(at).map_write().map(drop)),
        of("queue write", Usages::COPY_DST, (4, 4), |gpu, it, at| {
            gpu.queue().write(it, at.start, &vec![1; at.len()])
        }),
        of("encoder write", Usages::COPY_DST, (4, 4), |gpu, it, at| {
            gpu.run(|encoder| encoder.write(it, at.start, &vec![1; at.len()])).map(drop)
        }),
        of("clear", Usages::COPY_DST, (4, 4), |gpu, it, at| {
            gpu.run(|encoder| encoder.clear_buffer(it.slice(at))).map(drop)
        }),
        of("copy source", Usages::COPY_SRC, (4, 4), |gpu, it, at| {
            let other = gpu.buffer(at.len().next_multiple_of(4))?;
            gpu.run(|encoder| encoder.copy_buffer(it.slice(at), &other)).map(drop)
        }),
        of("copy destination", Usages::COPY_DST, (4, 4), |gpu, it, at| {
            let other = gpu.buffer(at.len().next_multiple_of(4))?;
            gpu.run(|encoder| encoder.copy_buffer(&other, it.slice(at))).map(drop)
        }),
        of("indirect arguments", Usages::INDIRECT, (4, 1), |gpu, it, at| {
            let nothing = gpu.pipeline(NOTHING)?;
            gpu.run(|encoder| {
                encoder.dispatch_workgroups_indirect(&nothing, Binding::NONE, it.slice(at))
            })
            .map(drop)
        }),
        of("given storage", Usages::STORAGE, (storage, 4), |gpu, it, at| {
            let count = gpu.pipeline(COUNT)?;
            gpu.run(|encoder| {
                encoder.dispatch_workgroups(&count, &[(0, it.slice(at).binding())], 1)
            })
            .map(drop)
        }),
        of("given uniform", Usages::UNIFORM, (uniform, 1), |gpu, it, at| {
            let (adder, src, dst) = (gpu.pipeline(ADD)?, gpu.buffer(1)?, gpu.buffer(1)?);
            gpu.run(|encoder| add(encoder, &adder, &src, &dst, it.slice(at).binding())).map(drop)
        }),
        of("storage in a bind group", Usages::STORAGE, (storage, 4), |gpu, it, at| {
            in_group(gpu, ReadOnlyStorage, it.slice(at))
        }),
        of("uniform in a bind group", Usages::UNIFORM, (uniform, 1), |gpu, it, at| {
            in_group(gpu, Uniform, it.slice(at))
        }),
    ]
}

fn in_group(gpu: &Gpu, ty: BufferBindingType, slice: BufferSlice) -> Result<()> {
    let layout = gpu.create_bind_group_layout("", &[entry(0, ty)])?;
    gpu.create_bind_group("", &layout, &[(0, slice.binding())]).map(drop)
}

/// Checks each use on 1,024 bytes, with the ranges that `ranges` calls good and bad for it.
fn each_use(gpu: &Gpu, rule: &Rule, ranges: impl Fn(&Use) -> [Vec<Range<usize>>; 2]) -> Outcome {
    for usage in uses(gpu) {
        let (buffer, [good, bad]) = (gpu.buffer_for(usage.usage, 1024)?, ranges(&usage));
        gpu.step(usage.name, || {
            let call = |range| (usage.call)(gpu, &buffer, range);
            match bad.is_empty() {
                true => good.into_iter().try_for_each(|range| rule.accepts(call(range))),
                false => says(&rule.divides(good, bad, call)?, &["'subject'"]),
            }
        })?;
    }
    Ok(())
}

fn missing_usage(gpu: &Gpu, rule: &Rule) -> Outcome {
    for Use { name, usage, call, .. } in uses(gpu) {
        let others = [BufferUsages::default() - usage];
        gpu.step(name, || {
            let error =
                rule.divides([usage], others, |it| call(gpu, &gpu.buffer_for(it, 16)?, 0..16))?;
            says(&error, &["'subject'", &format!("{usage:?}")])
        })?;
    }
    Ok(())
}

fn out_of_bounds(gpu: &Gpu, rule: &Rule) -> Outcome {
    let huge = usize::MAX - 255;
    each_use(gpu, rule, |_| {
        [vec![768..1024, 0..1024], vec![768..1028, 1280..1296, huge..huge + 16]]
    })?;
    let words = gpu.buffer::<u32>(4)?;
    #[allow(clippy::reversed_empty_ranges, reason = "that is the mistake")]
    rule.refuses(words.slice(3..2).read())?;
    rule.refuses(words.slice(..=usize::MAX).read())?;
    // In bytes this offset wraps round to 4.
    rule.refuses(gpu.queue().write(&words, usize::MAX / 4 + 2, &[1]))?;
    holds(&words, &[0; 4])
}

fn unaligned_offset(gpu: &Gpu, rule: &Rule) -> Outcome {
    each_use(gpu, rule, |&Use { alignment: (step, _), .. }| {
        let from = |start| start..start + 16;
        let bad = [step / 2, step + 1].into_iter().filter(|start| start % step != 0);
        [vec![from(step)], bad.map(from).collect()]
    })
}

fn unaligned_size(gpu: &Gpu, rule: &Rule) -> Outcome {
    each_use(gpu, rule, |usage| {
        let (good, bad) =
            (16..=20).map(|size| 0..size).partition(|it| it.end % usage.alignment.1 == 0);
        [good, bad]
    })
}

fn too_large(gpu: &Gpu, rule: &Rule) -> Outcome {
    let device = gpu.open_limited(|limits| limits.max_buffer_size = 1000)?;
    let create = |len| device.buffer_for::<u32>(BufferUsages::STORAGE, len);
    says(
        &rule.divides([250], [251, usize::MAX / 4 + 2, usize::MAX], create)?,
        &["'subject'", "1004", "1000"],
    )?;
    rule.refuses(device.buffer_from(&[0u8; 1001]))?;
    rule.refuses(gpu.buffer::<u8>(gpu.limits().max_buffer_size as usize + 1)).map(drop)
}

fn invalid_usages(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad =
        [BufferUsages::empty(), BufferUsages::STORAGE | BufferUsages::from_bits_retain(1 << 20)];
    says(&rule.divides(BufferUsages::all(), bad, |it| gpu.buffer_for::<u8>(it, 4))?, &["'subject'"])
}

fn mapping_usages(gpu: &Gpu, rule: &Rule) -> Outcome {
    use BufferUsages as Usages;
    for (mapping, copy) in
        [(Usages::MAP_READ, Usages::COPY_DST), (Usages::MAP_WRITE, Usages::COPY_SRC)]
    {
        let others = (mapping | copy).complement();
        rule.divides([mapping, copy], others, |other| gpu.buffer_for::<u8>(mapping | other, 4))?;
    }
    Ok(())
}

fn size_mismatch(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (source, destination) =
        (gpu.buffer_for::<u32>(BufferUsages::COPY_SRC, 4)?, gpu.buffer::<u32>(8)?);
    rule.divides([4], [3, 5], |len| source.read_into(&mut vec![0; len]))?;
    let copy = |len| gpu.run(|encoder| encoder.copy_buffer(&source, destination.slice(..len)));
    says(&rule.divides([4], [3, 5], copy)?, &["'subject'", "16", "12"])
}

fn copy_to_itself(gpu: &Gpu, rule: &Rule) -> Outcome {
    let (a, b) = (gpu.buffer::<u32>(8)?, gpu.buffer::<u32>(8)?);
    let copy =
        |to: &Buffer<u32>| gpu.run(|encoder| encoder.copy_buffer(a.slice(..4), to.slice(4..)));
    rule.divides([&b], [&a, &a.cast::<u8>()?.cast()?], copy).map(drop)
}

fn cast(gpu: &Gpu, rule: &Rule) -> Outcome {
    let cast = |len| gpu.buffer_for::<u32>(BufferUsages::STORAGE, len)?.cast::<[f32; 3]>();
    says(&rule.divides([0, 3, 6], [4, 2], cast)?, &["'subject'", "16", "[f32; 3]"])
}
