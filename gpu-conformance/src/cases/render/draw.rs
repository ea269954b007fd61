//! The four draws: what they draw, and the ranges that they refuse or skip.

use std::ops::Range;

use crate::cases::{indirect::skips_of, support::*};

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: direct, indirect, indirect_first_instance, indirect_skips, indirect_in_a_replay, many_indirect,
        consecutive_indirect, indirect_arguments_are_checked, index_past_the_vertices,
        index_into_unwritten_vertices, largest_short_index_in_a_list);
    rules!(suite, RenderPassError: reversed_range, vertices_out_of_bounds, indices_out_of_bounds,
        instances_out_of_bounds);
}

const INDICES: [u32; 5] = [3, 1, 4, 2, 5];

/// Vertices or indices, a base vertex for an indexed draw, and instances.
type Draw = (Range<u32>, Option<i32>, Range<u32>);

/// Six vertices, five indices and three instances, each in a slice of a larger buffer. Each vertex of
/// each instance marks a pixel with both its numbers and both its attributes.
struct Scene<'a> {
    gpu: &'a Gpu,
    pipeline: RenderPipeline,
    words: Buffer<u32>,
    short: Buffer<u16>,
    long: Buffer<u32>,
    target: Texture,
}

impl<'a> Scene<'a> {
    fn new(gpu: &'a Gpu) -> Result<Self> {
        let parameters = "@location(0) a: u32, @location(1) b: u32";
        let wgsl = plotter(
            8,
            4,
            parameters,
            "plot(vertex % 8, instance, vec4(vertex, instance, a, b))",
            "it.value",
        );
        let [a, b] = [0, 1].map(|location| vertex_attributes([(location, VertexFormat::Uint32)]));
        let indices = [&[0], &INDICES[..], &[0, 0]].concat();
        Ok(Self {
            gpu,
            pipeline: Recipe::plot(&wgsl, &[per_vertex(4, &a), per_instance(4, &b)]).cached(gpu)?,
            words: gpu.buffer_from(&Vec::from_iter(100..130))?,
            short: gpu.buffer_from(&Vec::from_iter(indices.iter().map(|&it| it as u16)))?,
            long: gpu.buffer_from(&indices)?,
            target: gpu.texture(TextureFormat::Rgba32Uint, [8, 4])?,
        })
    }

    fn record(
        &self,
        format: IndexFormat,
        body: impl FnOnce(&mut RenderPass) -> Result<()>,
    ) -> Result<CommandBuffer> {
        self.gpu.queue().record(|encoder| {
            record_pass(
                encoder,
                &pass_to(&[cleared(self.target.view(), CLEAR)], None),
                &self.pipeline,
                |pass| {
                    pass.set_vertex_buffer(0, self.words.slice(1..7))?;
                    pass.set_vertex_buffer(1, self.words.slice(20..23))?;
                    match format {
                        IndexFormat::Uint16 => {
                            pass.set_index_buffer(self.short.slice(1..6), format)
                        }
                        IndexFormat::Uint32 => pass.set_index_buffer(self.long.slice(1..6), format),
                    }?;
                    body(pass)
                },
            )
        })
    }

    fn run(&self, body: impl FnOnce(&mut RenderPass) -> Result<()>) -> Result<Submission> {
        self.gpu.queue().submit(self.record(IndexFormat::Uint32, body)?)
    }

    /// The arguments lie one word into their buffer.
    fn draw_indirect(&self, pass: &mut RenderPass, draw: &Draw) -> Result<()> {
        let buffer = self.gpu.create_buffer_init(
            "",
            BufferUsages::INDIRECT,
            &[vec![9], arguments(draw)].concat(),
        )?;
        match draw.1 {
            None => pass.draw_indirect(buffer.slice(1..)),
            Some(_) => pass.draw_indexed_indirect(buffer.slice(1..)),
        }
    }

    #[track_caller]
    fn shows(&self, draws: &[Draw]) -> Outcome {
        let marks = |(elements, base, instances): &Draw, x, y| {
            let vertex =
                |at: u32| base.map_or(at, |base| INDICES[at as usize].wrapping_add_signed(base));
            instances.contains(&y) && elements.clone().any(|at| vertex(at) == x)
        };
        shows(&self.target, |x, y| {
            only_if(draws.iter().any(|it| marks(it, x, y)), [x, y, 101 + x, 120 + y].map(f64::from))
        })
    }

    /// Checks each draw alone, with both index formats.
    fn each(
        &self,
        draws: &[Draw],
        record: impl Fn(&mut RenderPass, &Draw) -> Result<()>,
    ) -> Outcome {
        for draw in draws {
            for format in [IndexFormat::Uint16, IndexFormat::Uint32] {
                self.gpu.queue().submit(self.record(format, |pass| record(pass, draw))?)?;
                self.gpu.step(format_args!("{draw:?} with {format:?}"), || {
                    self.shows(std::slice::from_ref(draw))
                })?;
            }
        }
        Ok(())
    }
}

fn draw_directly(pass: &mut RenderPass, draw: &Draw) -> Result<()> {
    match draw.clone() {
        (vertices, None, instances) => pass.draw(vertices, instances),
        (indices, Some(base), instances) => pass.draw_indexed(indices, base, instances),
    }
}

/// A reversed range has a length that wraps round.
fn arguments((elements, base, instances): &Draw) -> Vec<u32> {
    let len = |range: &Range<u32>| range.end.wrapping_sub(range.start);
    let first = [len(elements), len(instances), elements.start];
    first.into_iter().chain(base.map(|it| it as u32)).chain([instances.start]).collect()
}

const FROM_INSTANCE_ZERO: [Draw; 8] = [
    (0..6, None, 0..3),
    (2..5, None, 0..1),
    (6..6, None, 0..3),
    (0..6, None, 0..0),
    (0..5, Some(0), 0..3),
    (1..4, Some(1), 0..2),
    (1..5, Some(-1), 0..1),
    (5..5, Some(0), 0..1),
];
const FROM_LATER_INSTANCES: [Draw; 3] =
    [(1..3, None, 1..3), (2..4, Some(-2), 2..3), (0..6, None, 3..3)];

fn direct(gpu: &Gpu) -> Outcome {
    Scene::new(gpu)?.each(&[&FROM_INSTANCE_ZERO[..], &FROM_LATER_INSTANCES].concat(), draw_directly)
}

fn indirect(gpu: &Gpu) -> Outcome {
    let scene = Scene::new(gpu)?;
    scene.each(&FROM_INSTANCE_ZERO, |pass, draw| scene.draw_indirect(pass, draw))
}

/// Without the capability, they are skipped.
fn indirect_first_instance(gpu: &Gpu) -> Outcome {
    let scene = Scene::new(gpu)?;
    if gpu.capabilities().contains(Capabilities::INDIRECT_FIRST_INSTANCE) {
        scene.each(&FROM_LATER_INSTANCES, |pass, draw| scene.draw_indirect(pass, draw))?;
    }
    let scene = Scene::new(gpu.portable()?)?;
    for draw in FROM_LATER_INSTANCES {
        let skips = skips_of(scene.run(|pass| scene.draw_indirect(pass, &draw))?.wait())?;
        same(&skips[0].reason, &SkipReason::FirstInstance { first: draw.2.start })?;
        scene.shows(&[])?;
    }
    Ok(())
}

/// Nothing is clamped. The draws round them run, and the report names each skip once.
#[expect(clippy::reversed_empty_ranges, reason = "their ends overflow")]
fn indirect_skips(gpu: &Gpu) -> Outcome {
    use SkipReason::*;
    let bad = [
        ((1..7, None, 0..1), VerticesOutOfBounds { first: 1, count: 6, limit: 6 }),
        ((2..1, None, 0..1), VerticesOutOfBounds { first: 2, count: u32::MAX, limit: 6 }),
        ((u32::MAX..1, None, 0..1), VerticesOutOfBounds { first: u32::MAX, count: 2, limit: 6 }),
        ((0..6, Some(0), 0..1), IndicesOutOfBounds { first: 0, count: 6, limit: 5 }),
        ((3..1, Some(0), 0..1), IndicesOutOfBounds { first: 3, count: u32::MAX - 1, limit: 5 }),
        ((0..6, None, 0..4), InstancesOutOfBounds { first: 0, count: 4, limit: 3 }),
        ((0..5, Some(0), 0..4), InstancesOutOfBounds { first: 0, count: 4, limit: 3 }),
    ];
    let good = [(0..1, None, 0..2), (2..3, Some(1), 0..3)];
    gpu.also_late(|gpu| {
        let scene = Scene::new(gpu)?;
        let mut draws = [&good[0]].into_iter().chain(bad.iter().map(|it| &it.0)).chain([&good[1]]);
        scene.run(|pass| draws.try_for_each(|draw| scene.draw_indirect(pass, draw)))?;
        let skips = skips_of(scene.target.read::<u32>())?;
        let reported =
            Vec::from_iter(skips.iter().map(|it| (it.index, it.pipeline.as_str(), &it.reason)));
        same_elements(
            &reported,
            &Vec::from_iter((1..).zip(&bad).map(|(index, it)| (index, "subject", &it.1))),
        )?;
        scene.shows(&good)
    })
}

/// Each run checks the arguments that it finds.
fn indirect_in_a_replay(gpu: &Gpu) -> Outcome {
    let (scene, buffer) = (Scene::new(gpu)?, gpu.buffer::<u32>(4)?);
    let replay =
        scene.record(IndexFormat::Uint16, |pass| pass.draw_indirect(&buffer))?.into_replay()?;
    for (draw, fits) in
        [((0..2, None, 0..1), true), ((0..7, None, 0..1), false), ((3..6, None, 0..3), true)]
    {
        gpu.queue().write(&buffer, 0, &arguments(&draw))?;
        let result = gpu.queue().submit(&replay)?.wait();
        match fits {
            true => result?,
            false => same(skips_of(result)?.len(), 1)?,
        }
        scene.shows(&[draw][..fits.into()])?;
    }
    Ok(())
}

/// From one buffer, between direct draws. Only the last of each kind draws anything.
fn many_indirect(gpu: &Gpu) -> Outcome {
    let (scene, draws) = (Scene::new(gpu)?, [(1..2, None, 0..2), (4..6, None, 1..3)]);
    let buffer = gpu.buffer_from(&[vec![0; 4 * 999], arguments(&draws[0])].concat())?;
    scene.run(|pass| {
        (0..1000).try_for_each(|index| pass.draw_indirect(buffer.slice(4 * index..)))?;
        draw_directly(pass, &draws[1])
    })?;
    scene.shows(&draws)
}

/// A backend may join them. Each bit of a pattern picks a draw's buffer, its kind, or an empty scissor.
fn consecutive_indirect(gpu: &Gpu) -> Outcome {
    let scene = Scene::new(gpu)?;
    for patterns in [[0, 0, 0], [0b01010, 31, 0], [0b00100, 0b00011, 0], [0, 0, 0b00110]] {
        let has = |pattern: usize, nth: u32| patterns[pattern] >> nth & 1 == 1;
        let draw = |nth| (nth..nth + 1, has(1, nth).then_some(0), 0..1 + nth % 3);
        let words = (0..5).flat_map(|nth| arguments(&draw(nth)).into_iter().chain([0]).take(5));
        let words = Vec::from_iter(words);
        let buffers = [gpu.buffer_from(&words)?, gpu.buffer_from(&words)?];
        scene.run(|pass| {
            (0..5).try_for_each(|nth| {
                let slice = buffers[usize::from(has(0, nth))].slice(5 * nth as usize..);
                pass.set_scissor_rect(0, 0, if has(2, nth) { 0 } else { 8 }, 4)?;
                if has(1, nth) {
                    pass.draw_indexed_indirect(slice)
                } else {
                    pass.draw_indirect(slice)
                }
            })
        })?;
        let seen = Vec::from_iter((0..5).filter(|&nth| !has(2, nth)).map(draw));
        gpu.step(format_args!("{patterns:?}"), || scene.shows(&seen))?;
    }
    Ok(())
}

fn indirect_arguments_are_checked(gpu: &Gpu) -> Outcome {
    let (scene, bytes) = (Scene::new(gpu)?, gpu.buffer::<u8>(32)?);
    for short in [
        scene.run(|it| it.draw_indirect(bytes.slice(20..))),
        scene.run(|it| it.draw_indexed_indirect(bytes.slice(16..))),
    ] {
        refused!(short, Error::Command(CommandError::IndirectTooSmall { .. }));
    }
    refused!(
        scene.run(|it| it.draw_indirect(bytes.slice(2..))),
        Error::Buffer(BufferError::UnalignedOffset { .. })
    );
    let other = gpu.buffer_for::<u32>(BufferUsages::default() - BufferUsages::INDIRECT, 4)?;
    refused!(
        scene.run(|it| it.draw_indirect(&other)),
        Error::Buffer(BufferError::MissingUsage { .. })
    );
    Ok(())
}

/// Such a vertex may be dropped, or gets zero or a value of its own buffer.
fn index_past_the_vertices(gpu: &Gpu) -> Outcome {
    let scene = Scene::new(gpu)?;
    for base in [5, 28, 1000, 1 << 24, -1000] {
        scene.run(|pass| pass.draw_indexed(0..5, base, 0..1))?;
        for [_, _, attribute, _] in scene.target.read::<[u32; 4]>()? {
            check!(matches!(attribute, 0 | 100..130), "a vertex from {base} read {attribute:#x}");
        }
    }
    Ok(())
}

/// The rest of the buffer is zeros, whatever its memory held before, though nothing binds it.
fn index_into_unwritten_vertices(gpu: &Gpu) -> Outcome {
    const WORDS: i32 = 5001;
    let scene = Scene::new(gpu)?;
    for base in [8, 3000, WORDS - 3, WORDS + 8] {
        gpu.buffer_from(&[u32::MAX; 2 * WORDS as usize])?.read()?;
        gpu.wait_idle()?;
        let words = gpu.buffer::<u32>(WORDS as usize)?;
        scene.run(|pass| {
            pass.set_vertex_buffer(0, words.slice(..4))?;
            pass.draw_indexed(0..5, base, 0..1)
        })?;
        let attributes = scene.target.read::<[u32; 4]>()?.into_iter().map(|texel| texel[2]);
        gpu.step(format_args!("from {base}"), || {
            same_elements(&Vec::from_iter(attributes), &[0; 32])
        })?;
    }
    Ok(())
}

/// Only strips restart.
fn largest_short_index_in_a_list(gpu: &Gpu) -> Outcome {
    let wgsl = plotter(1, 1, "", "plot(0, 0, vec4(vertex))", "it.value");
    let target = plotted(gpu, [1, 1], &Recipe::plot(&wgsl, &[]).build(gpu)?, |pass| {
        pass.set_index_buffer(&gpu.buffer_from(&[u16::MAX])?, IndexFormat::Uint16)?;
        pass.draw_indexed(0..1, 0, 0..1)
    })?;
    shows(&target, |_, _| [65535.0; 4])
}

fn ranges(gpu: &Gpu, rule: &Rule, good: &[Draw], bad: &[Draw], parts: &[&str]) -> Outcome {
    let scene = Scene::new(gpu)?;
    says(&rule.divides(good, bad, |draw| scene.run(|pass| draw_directly(pass, draw)))?, parts)
}

#[expect(clippy::reversed_empty_ranges)]
fn reversed_range(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = [(2..1, None, 0..1), (2..1, Some(0), 0..1), (0..1, None, 1..0)];
    ranges(gpu, rule, &[(1..1, None, 1..1)], &bad, &["2..1"])
}

fn vertices_out_of_bounds(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = [(5..7, None, 0..1), (0..7, None, 0..0), (0..u32::MAX, None, 0..1)];
    ranges(gpu, rule, &[(5..6, None, 0..1)], &bad, &["'subject'", "5..7", "hold 6"])
}

fn indices_out_of_bounds(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = [(4..6, Some(0), 0..1), (6..6, Some(0), 0..1)];
    ranges(gpu, rule, &[(4..5, Some(0), 0..1)], &bad, &["4..6", "holds 5"])
}

fn instances_out_of_bounds(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = [(0..1, None, 2..4), (0..1, Some(0), 0..4)];
    ranges(gpu, rule, &[(0..1, None, 2..3), (0..1, Some(0), 0..3)], &bad, &["2..4", "hold 3"])
}
