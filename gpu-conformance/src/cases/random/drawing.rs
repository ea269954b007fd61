//! The same as `calls`, for textures, render passes and queries.

use TextureFormat::*;

use super::calls::{Dice, tolerate};
use crate::cases::{support::*, threads::round_trip};

const DEPTH: TextureFormat = Depth24PlusStencil8;

impl Dice<'_> {
    fn small(&mut self, usual: u32) -> u32 {
        self.seldom(&[usual, 0, 1, 2, 3, 4, 6, 8, u32::MAX])
    }

    fn maybe(&mut self, usual: u32) -> Option<u32> {
        let value = self.small(usual);
        self.seldom(&[None, Some(value), Some(value)])
    }

    fn float(&mut self, usual: f32) -> f32 {
        self.seldom(&[usual, 0.0, 0.5, 1.0, -1.0, 1e-30, 1e9, f32::NAN])
    }

    fn aspect(&mut self) -> TextureAspect {
        use TextureAspect::*;
        self.seldom(&[All, DepthOnly, StencilOnly, Plane0])
    }

    fn ops<V>(&mut self, clear: V) -> Operations<V> {
        let load = if self.below(2) == 0 { LoadOp::Load } else { LoadOp::Clear(clear) };
        Operations { load, store: self.pick(&[StoreOp::Store, StoreOp::Discard]) }
    }

    fn slice<'t>(&mut self, textures: &'t [Texture]) -> TextureSlice<'t> {
        let slice =
            textures[self.below(textures.len())].mip_level(self.small(0)).aspect(self.aspect());
        let part =
            slice.region([0; 3].map(|it| self.small(it)), [4, 4, 1].map(|it| self.small(it)));
        self.pick(&[slice, part])
    }

    fn layout(&mut self) -> TexelCopyBufferLayout {
        TexelCopyBufferLayout {
            offset: self.offset() as u64,
            bytes_per_row: self.seldom(&[Some(256), None, Some(0), Some(100), Some(1 << 30)]),
            rows_per_image: self.seldom(&[Some(4), None, Some(0), Some(8), Some(u32::MAX)]),
        }
    }
}

/// With and without depth, for each sample count. Buffers bound both their counts, so no draw is long.
pub fn pipelines(gpu: &Gpu) -> Result<Vec<RenderPipeline>> {
    let wgsl = "
        @group(0) @binding(0) var image: texture_2d<f32>;
        @vertex fn vertex(@location(0) a: vec4f, @location(1) b: vec4f) -> @builtin(position) vec4f {
            return vec4(a.xy * 4 - 2, b.z, 1);
        }
        @fragment fn fragment() -> @location(0) vec4f { return textureLoad(image, vec2(0), 0); }";
    let [a, b] = [0, 1].map(|location| vertex_attributes([(location, VertexFormat::Unorm8x4)]));
    let plain =
        Recipe { buffers: &[per_vertex(4, &a), per_instance(64, &b)], ..Recipe::new(wgsl, RGBA) };
    let deep = plain.clone().depth(depth_test(DEPTH, CompareFunction::Less, true));
    [plain.clone(), deep.clone(), plain.samples(4), deep.samples(4)]
        .iter()
        .map(|it| it.cached(gpu))
        .collect()
}

struct Caller<'a> {
    gpu: &'a Gpu,
    dice: Dice<'a>,
    pipelines: &'a [RenderPipeline],
    textures: Vec<Texture>,
    views: Vec<TextureView>,
    sets: Vec<QuerySet>,
    buffer: Buffer,
    /// Indices and indirect arguments.
    words: Buffer<u32>,
}

pub fn run(gpu: &Gpu, pipelines: &[RenderPipeline], dice: &[u8]) -> Outcome {
    let kinds = [(RGBA, 1), (DEPTH, 1), (RGBA, 4), (DEPTH, 4), (RGBA, 1), (RGBA, 1)];
    let textures =
        kinds.iter().map(|it| with_samples(gpu, it.0, [4, 4], it.1)).collect::<Result<Vec<_>>>()?;
    let mut caller = Caller {
        gpu,
        dice: Dice(dice.iter()),
        pipelines,
        views: textures.iter().map(|it| it.view().clone()).collect(),
        textures,
        sets: vec![gpu.create_query_set("", QueryType::Occlusion, 4)?],
        buffer: gpu.buffer_from(&byte_pattern(8 * KIB, 1))?,
        words: gpu.buffer_from(&[3, 1, 0, 0, 0, 2, 6, u32::MAX].repeat(32))?,
    };
    while caller.dice.0.len() > 0 {
        let queue = caller.dice.seldom(&gpu.queues());
        let mut encoder = queue.encoder();
        for _ in 0..8 {
            tolerate(caller.call(&mut encoder))?;
        }
        if let Some(replay) = tolerate(encoder.finish().and_then(CommandBuffer::into_replay))? {
            queue.submit(&replay)?;
        }
    }
    // A skipped draw is reported once, by its own queue.
    tolerate(gpu.queue().wait_idle())?;
    round_trip(gpu, &gpu.queue(), &gpu.pipeline(ADD)?, 0)
}

impl Caller<'_> {
    fn call(&mut self, encoder: &mut Encoder) -> Result<()> {
        let Self { gpu, dice, textures, buffer, .. } = self;
        match dice.below(14) {
            0 | 1 => self.create_texture()?,
            2 => self.create_view()?,
            3 => encoder.copy_texture(dice.slice(textures), dice.slice(textures))?,
            4 => encoder.copy_buffer_to_texture(&*buffer, dice.layout(), dice.slice(textures))?,
            5 => encoder.copy_texture_to_buffer(dice.slice(textures), &*buffer, dice.layout())?,
            6 => dice.pick(&gpu.queues()).write_texture_with_layout(
                dice.slice(textures),
                &[0u8; 8 * KIB],
                dice.layout(),
            )?,
            7 => drop(dice.slice(textures).read::<u32>()?),
            8 => {
                let ty = dice.pick(&[QueryType::Timestamp, QueryType::Occlusion]);
                self.sets.push(gpu.create_query_set("", ty, dice.small(4))?);
            }
            9 => encoder.write_timestamp(&dice.pick(&self.sets), dice.small(0))?,
            10 => encoder.resolve_query_set(
                &dice.pick(&self.sets),
                dice.small(0)..dice.small(4),
                buffer.slice(dice.range()),
            )?,
            _ => self.pass(encoder)?,
        }
        Ok(())
    }

    fn create_texture(&mut self) -> Result<()> {
        let dice = &mut self.dice;
        let format = dice.pick(&[
            RGBA,
            DEPTH,
            R8Uint,
            Rgba32Float,
            Depth16Unorm,
            Stencil8,
            Bc1RgbaUnorm,
            NV12,
        ]);
        let (dimension, size, levels) =
            dice.pick(&[flat([4, 4, 1], 1), flat([8, 8, 7], 3), volume([8; 3], 2), line(4)]);
        let usages = TextureUsages::from_bits_retain(dice.below(40) as u32);
        self.textures.push(self.gpu.create_texture(&TextureDescriptor {
            sample_count: dice.small(1),
            usages: dice.seldom(&[None, Some(usages)]),
            view_formats: dice.seldom(&[&[][..], &[Rgba8UnormSrgb]]),
            ..describe(format, (dimension, size.map(|it| dice.small(it)), dice.small(levels)))
        })?);
        Ok(())
    }

    fn create_view(&mut self) -> Result<()> {
        use TextureViewDimension::*;
        let dice = &mut self.dice;
        let usages = TextureUsages::from_bits_retain(dice.below(40) as u32);
        self.views.push(dice.pick(&self.textures).create_view(&TextureViewDescriptor {
            label: "",
            format: dice.seldom(&[None, Some(Rgba8UnormSrgb), Some(Stencil8)]),
            dimension: dice.pick(&[None, Some(D2), Some(D2Array), Some(Cube), Some(D3)]),
            usages: dice.seldom(&[None, Some(usages)]),
            aspect: dice.aspect(),
            base_mip_level: dice.small(0),
            mip_level_count: dice.maybe(1),
            base_array_layer: dice.small(0),
            array_layer_count: dice.maybe(1),
        })?);
        Ok(())
    }

    /// Mostly with the attachments that one of the pipelines takes.
    fn pass(&mut self, encoder: &mut Encoder) -> Result<()> {
        let Self { dice, views, .. } = self;
        let index = dice.below(4);
        let mut view = |usual: usize| {
            let any = dice.below(views.len());
            &views[dice.seldom(&[usual, any])]
        };
        let [target, depth, resolve, sampled] = [index & 2, index | 1, 4, 5].map(&mut view);
        let (clear, far, set) =
            (color([dice.float(0.5).into(); 4]), dice.float(1.0), dice.pick(&self.sets));
        let colors = [Some(ColorAttachment {
            view: target,
            depth_slice: dice.maybe(0),
            resolve_target: dice.seldom(&[(index >= 2).then_some(resolve), None, Some(resolve)]),
            ops: dice.ops(clear),
        })];
        let (depth_ops, stencil_ops) = (Some(dice.ops(far)), Some(dice.ops(u32::MAX)));
        let depth = DepthAttachment {
            view: depth,
            depth_ops: dice.seldom(&[depth_ops, None]),
            stencil_ops: dice.pick(&[stencil_ops, None]),
        };
        let times = set.pass_timestamps(dice.small(0));
        let mut pass = encoder.begin_render_pass(&RenderPassDescriptor {
            timestamp_writes: dice.seldom(&[None, Some(times)]),
            occlusion_query_set: dice.seldom(&[Some(&self.sets[0]), None, Some(&set)]),
            ..pass_to(dice.seldom(&[&colors[..], &[]]), (index % 2 == 1).then_some(depth))
        })?;
        tolerate(pass.set_pipeline(&self.pipelines[index]))?;
        tolerate(pass.set_bindings(&[(0, sampled.binding())]))?;
        for step in (0..3).chain(dice.some(4, |dice, _| dice.below(14))) {
            tolerate(self.in_a_pass(&mut pass, step))?;
        }
        pass.end()
    }

    fn in_a_pass(&mut self, pass: &mut RenderPass, step: usize) -> Result<()> {
        let dice = &mut self.dice;
        let words = self.words.slice(dice.small(0) as usize..dice.seldom(&[64, 0, 4, 300]));
        match step {
            0 | 1 => {
                pass.set_vertex_buffer(dice.small(step as u32), self.buffer.slice(dice.range()))
            }
            2 => pass
                .set_index_buffer(words, dice.seldom(&[IndexFormat::Uint32, IndexFormat::Uint16])),
            3 => pass.set_pipeline(&dice.pick(self.pipelines)),
            4 => {
                let [x, y, width, height, min, max] =
                    [0.0, 0.0, 4.0, 4.0, 0.0, 1.0].map(|it| dice.float(it));
                pass.set_viewport(x, y, width, height, min, max)
            }
            5 => pass.set_scissor_rect(dice.small(0), dice.small(0), dice.small(2), dice.small(2)),
            6 => pass.set_blend_constant(color([dice.float(0.5).into(); 4])),
            7 => pass.begin_occlusion_query(dice.small(0)),
            8 => pass.end_occlusion_query(),
            9 => pass.draw_indirect(words),
            10 => pass.draw_indexed_indirect(words),
            11 => pass.draw_indexed(
                dice.small(0)..dice.small(6),
                dice.small(0) as i32,
                dice.small(0)..dice.small(1),
            ),
            _ => pass.draw(dice.small(0)..dice.small(3), dice.small(0)..dice.small(1)),
        }
    }
}
