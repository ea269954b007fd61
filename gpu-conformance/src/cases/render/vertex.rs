//! Vertex buffers: every format, and each way to lay them out.

use Encoding::*;
use VertexFormat::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: formats, layouts, buffers_change_between_draws, every_slot);
}

/// Formats of one encoding and width, with one, two, three and four channels.
const FAMILIES: [(Encoding, u32, [Option<VertexFormat>; 4]); 12] = {
    const fn short(
        one: VertexFormat,
        two: VertexFormat,
        four: VertexFormat,
    ) -> [Option<VertexFormat>; 4] {
        [Some(one), Some(two), None, Some(four)]
    }
    [
        (Uint, 8, short(Uint8, Uint8x2, Uint8x4)),
        (Sint, 8, short(Sint8, Sint8x2, Sint8x4)),
        (Unorm, 8, short(Unorm8, Unorm8x2, Unorm8x4)),
        (Snorm, 8, short(Snorm8, Snorm8x2, Snorm8x4)),
        (Uint, 16, short(Uint16, Uint16x2, Uint16x4)),
        (Sint, 16, short(Sint16, Sint16x2, Sint16x4)),
        (Unorm, 16, short(Unorm16, Unorm16x2, Unorm16x4)),
        (Snorm, 16, short(Snorm16, Snorm16x2, Snorm16x4)),
        (Float, 16, short(Float16, Float16x2, Float16x4)),
        (Float, 32, [Some(Float32), Some(Float32x2), Some(Float32x3), Some(Float32x4)]),
        (Uint, 32, [Some(Uint32), Some(Uint32x2), Some(Uint32x3), Some(Uint32x4)]),
        (Sint, 32, [Some(Sint32), Some(Sint32x2), Some(Sint32x3), Some(Sint32x4)]),
    ]
};

/// Instance `i` shows attribute `i` of four vertices. Each lies as badly aligned as it may, and is read
/// as four channels.
fn formats(gpu: &Gpu) -> Outcome {
    let mut all =
        vec![(Unorm10_10_10_2, Unorm, vec![10, 10, 10, 2]), (Unorm8x4Bgra, Unorm, vec![8; 4])];
    for (encoding, bits, formats) in FAMILIES {
        all.extend(
            (1..).zip(formats).filter_map(|(len, it)| Some((it?, encoding, vec![bits; len]))),
        );
    }
    for rows in all.chunks(14) {
        let (mut attributes, mut parameters, mut values) =
            (Vec::new(), String::new(), String::new());
        let (mut bytes, mut expected) = ([[0u8; 512]; 4], Vec::new());
        for (location, (format, encoding, bits)) in (0..).zip(rows) {
            let (offset, size) =
                (32 * u64::from(location) + format.size().min(4), format.size() as usize);
            attributes.push(VertexAttribute { format: *format, offset, shader_location: location });
            parameters +=
                &format!("@location({location}) a{location}: vec4<{}>,", encoding.scalar());
            values += &format!("bitcast<vec4u>(a{location}),");
            let data = tame_bytes(*encoding, bits, 4, location + 1);
            bytes
                .iter_mut()
                .zip(data.chunks(size))
                .for_each(|(to, it)| to[offset as usize..][..size].copy_from_slice(it));
            expected.push(decode(*encoding, bits, &data));
        }
        let wgsl = plotter(
            4,
            14,
            &parameters,
            &format!("plot(vertex, instance, array({values})[instance])"),
            "it.value",
        );
        let pipeline = Recipe::plot(&wgsl, &[per_vertex(512, &attributes)]).build(gpu)?;
        let target = plotted(gpu, [4, 14], &pipeline, |pass| {
            pass.set_vertex_buffer(0, &gpu.buffer_from(&bytes)?)?;
            pass.draw(0..4, 0..rows.len() as u32)
        })?;
        for (((format, encoding, _), mut expected), row) in
            rows.iter().zip(expected).zip(target.read::<u8>()?.chunks(64))
        {
            if *format == Unorm8x4Bgra {
                expected.iter_mut().for_each(|it| it.swap(0, 2));
            }
            let slack = if matches!(encoding, Unorm | Snorm) { 1.0 / 65535.0 } else { 0.0 };
            gpu.step(format_args!("{format:?}"), || {
                same_picture(4, &encoding.decode_words(row), &expected, slack)
            })?;
        }
    }
    Ok(())
}

fn word(shader_location: u32, offset: u64) -> VertexAttribute {
    VertexAttribute { format: Uint32, offset, shader_location }
}

/// Gaps in the slots and the locations, an attribute and a buffer that the shader ignores, a stride
/// of 0, both step modes, and slices whose last element is shorter than its stride.
fn layouts(gpu: &Gpu) -> Outcome {
    let parameters =
        "@location(9) a: u32, @location(2) b: u32, @location(15) c: u32, @location(0) d: u32";
    let wgsl = plotter(3, 2, parameters, "plot(vertex, instance, vec4(a, b, c, d))", "it.value");
    let attributes =
        [[word(9, 8), word(2, 0), word(4, 8)].to_vec(), vec![word(15, 4)], vec![word(0, 40)]];
    let buffers = [
        None,
        per_vertex(20, &attributes[0]),
        per_instance(12, &attributes[1]),
        None,
        per_vertex(0, &attributes[2]),
        per_vertex(4, &[]),
    ];
    let words = gpu.buffer_from(&Vec::from_iter(0..100u32))?;
    let target = plotted(gpu, [3, 2], &Recipe::plot(&wgsl, &buffers).build(gpu)?, |pass| {
        for (slot, range) in [(1, 1..14), (2, 30..35), (4, 50..61), (5, 0..3), (3, 7..7)] {
            pass.set_vertex_buffer(slot, words.slice(range))?;
        }
        pass.draw(0..3, 0..2)
    })?;
    shows(&target, |x, y| [3 + 5 * x, 1 + 5 * x, 31 + 3 * y, 60].map(f64::from))
}

/// They also outlast a change of pipeline, to one with another stride.
fn buffers_change_between_draws(gpu: &Gpu) -> Outcome {
    let wgsl = plotter(
        4,
        1,
        "@location(0) a: u32, @location(1) b: u32",
        "plot(vertex, 0, vec4(a, b, 0, 0))",
        "it.value",
    );
    let pipeline = |stride| {
        Recipe::plot(&wgsl, &[per_vertex(stride, &[word(0, 0)]), per_vertex(4, &[word(1, 0)])])
            .build(gpu)
    };
    let [low, high] = [0..20u32, 100..120].map(|it| gpu.buffer_from(&Vec::from_iter(it)));
    let (low, high) = (low?, high?);
    let target = plotted(gpu, [4, 1], &pipeline(4)?, |pass| {
        pass.set_vertex_buffer(0, &low)?;
        pass.set_vertex_buffer(1, &low)?;
        pass.draw(0..1, 0..1)?;
        pass.set_vertex_buffer(1, &high)?;
        pass.draw(1..2, 0..1)?;
        pass.set_vertex_buffer(0, low.slice(5..))?;
        pass.draw(2..3, 0..1)?;
        pass.set_pipeline(&pipeline(8)?)?;
        pass.draw(3..4, 0..1)
    })?;
    same_elements(
        &target.read::<[u32; 4]>()?,
        &[[0, 0], [1, 101], [7, 102], [11, 103]].map(|[a, b]| [a, b, 0, 0]),
    )
}

fn every_slot(gpu: &Gpu) -> Outcome {
    let slots = 0..gpu.limits().max_vertex_buffers;
    let parameters: String =
        slots.clone().map(|it| format!("@location({it}) a{it}: u32,")).collect();
    let sum: String = slots.clone().map(|it| format!("+ a{it} * {it}")).collect();
    let wgsl = plotter(1, 1, &parameters, &format!("plot(0, 0, vec4(0 {sum}))"), "it.value");
    let attributes = Vec::from_iter(slots.clone().map(|it| [word(it, 0)]));
    let buffers = Vec::from_iter(attributes.iter().map(|it| per_vertex(4, it)));
    let words = gpu.buffer_from(&Vec::from_iter(slots.clone()))?;
    let target = plotted(gpu, [1, 1], &Recipe::plot(&wgsl, &buffers).build(gpu)?, |pass| {
        slots
            .clone()
            .try_for_each(|slot| pass.set_vertex_buffer(slot, words.slice(slot as usize..)))?;
        pass.draw(0..1, 0..1)
    })?;
    shows(&target, |_, _| [slots.clone().map(|it| it * it).sum::<u32>().into(); 4])
}
