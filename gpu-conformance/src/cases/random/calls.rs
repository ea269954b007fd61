//! Calls with arguments drawn from the edges of what is valid. Each may succeed or fail, but nothing
//! may panic, crash, fail inside the backend or draw a message, and the device must stay usable.

use std::ops::Range;

use proptest::{collection::vec, prelude::*};

use crate::cases::{support::*, threads::round_trip};

/// The rolls that decide a program. Fewer and lower rolls make a simpler one.
pub fn dice() -> impl Strategy<Value = Vec<u8>> {
    vec(any::<u8>(), 0..600)
}

pub struct Dice<'a>(pub std::slice::Iter<'a, u8>);

impl Dice<'_> {
    pub fn below(&mut self, sides: usize) -> usize {
        self.0.next().map_or(0, |&roll| usize::from(roll) % sides)
    }

    pub fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())].clone()
    }

    /// Mostly the first of `items`, so that calls often get past their first checks.
    pub fn seldom<T: Clone>(&mut self, items: &[T]) -> T {
        if self.below(4) < 3 { items[0].clone() } else { self.pick(items) }
    }

    pub fn offset(&mut self) -> usize {
        self.seldom(&[
            0,
            256,
            512,
            1,
            2,
            4,
            32,
            1020,
            1024,
            1028,
            1 << 32,
            usize::MAX - 3,
            usize::MAX,
        ])
    }

    pub fn range(&mut self) -> Range<usize> {
        let start = self.offset();
        start..start.wrapping_add(self.seldom(&[256, 0, 1, 4, 6, 12, 1024, usize::MAX]))
    }

    fn number(&mut self) -> u32 {
        self.seldom(&[0, 1, 2, 3, 4, 8, 64, 256, 65536, u32::MAX - 3, u32::MAX])
    }

    /// Small, or refused: a grid that is valid and huge would only be slow.
    fn groups(&mut self) -> [i32; 3] {
        [0; 3].map(|_| self.seldom(&[1, 0, 3, -1, 65536, i32::MAX]))
    }

    pub fn some<T>(&mut self, usual: usize, mut item: impl FnMut(&mut Self, usize) -> T) -> Vec<T> {
        (0..self.seldom(&[usual, 0, 1, 2, 3, 4])).map(|index| item(self, index)).collect()
    }
}

/// Shaders that only store zeros, so that whatever becomes an indirect count is harmless.
pub fn pipelines(gpu: &Gpu) -> Result<Vec<ComputePipeline>> {
    let reads = "@group(0) @binding(1) var<storage> a: array<u32>; @group(0) @binding(2) var<uniform> b: u32;";
    let reads = single(reads, "out[0] = a[0] & b;");
    Ok(vec![
        gpu.pipeline(&single("", "out[0] = 0u;"))?,
        gpu.pipeline(&reads)?,
        compile_with(
            gpu,
            &reads,
            &[entry(0, dynamic(Storage)), entry(1, ReadOnlyStorage), entry(2, dynamic(Uniform))],
        )?,
        gpu.pipeline(&single("var<immediate> a: u32;", "out[0] &= a;"))?,
        gpu.pipeline(NOTHING)?,
    ])
}

struct Caller<'a> {
    gpu: &'a Gpu,
    dice: Dice<'a>,
    pipelines: Vec<ComputePipeline>,
    buffers: Vec<Buffer>,
    layouts: Vec<BindGroupLayout>,
    groups: Vec<BindGroup>,
    mappings: Vec<Mapped<u8>>,
}

/// Drops an error that is the caller's fault.
pub fn tolerate<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error @ Error::Device(DeviceError::Backend { .. } | DeviceError::Lost { .. })) => {
            Err(error)
        }
        result => Ok(result.ok()),
    }
}

pub fn run(gpu: &Gpu, pipelines: &[ComputePipeline], dice: &[u8]) -> Outcome {
    let usages = [BufferUsages::default(); 3]
        .into_iter()
        .chain([BufferUsages::MAP_READ | BufferUsages::COPY_DST]);
    let mut caller = Caller {
        gpu,
        dice: Dice(dice.iter()),
        pipelines: pipelines.to_vec(),
        buffers: usages.map(|it| gpu.buffer_for(it, 1024)).collect::<Result<_>>()?,
        layouts: pipelines.iter().map(|it| it.get_bind_group_layout(0)).collect::<Result<_>>()?,
        groups: Vec::new(),
        mappings: Vec::new(),
    };
    while caller.dice.0.len() > 0 {
        let mut encoder = caller.dice.pick(&gpu.queues()).encoder();
        for _ in 0..12 {
            tolerate(caller.call(&mut encoder))?;
        }
        if let Some(replay) = tolerate(encoder.finish().and_then(CommandBuffer::into_replay))? {
            gpu.queues().iter().try_for_each(|queue| tolerate(queue.submit(&replay)).map(drop))?;
        }
    }
    round_trip(gpu, &gpu.queue(), &gpu.pipeline(ADD)?, 0)
}

impl Caller<'_> {
    fn call(&mut self, encoder: &mut Encoder) -> Result<()> {
        let Self { gpu, dice, .. } = self;
        let (buffer, range) = (dice.pick(&self.buffers), dice.range());
        let (slice, zeros) = (buffer.slice(range.clone()), vec![0; range.len().min(2000)]);
        match dice.below(18) {
            0 => {
                let any = BufferUsages::from_bits_retain((dice.below(256) << dice.below(4)) as u32);
                let usages = dice.pick(&[BufferUsages::default(), any]);
                self.buffers
                    .push(gpu.buffer_for(usages, dice.pick(&[1024, 0, 1, 6, 260, usize::MAX]))?);
            }
            1 => dice.pick(&gpu.queues()).write(&buffer, range.start, &zeros)?,
            2 => encoder.write(&buffer, range.start, &zeros)?,
            3 => encoder.clear_buffer(slice)?,
            4 => encoder.copy_buffer(slice, dice.pick(&self.buffers).slice(dice.range()))?,
            5 => drop(slice.read()?),
            6 => self.mappings.push(slice.map_read()?),
            7 => self.mappings.clear(),
            8 => match dice.below(3) {
                0 => encoder.push_debug_group("a").and_then(|()| encoder.pop_debug_group())?,
                1 => encoder.insert_debug_marker("\0")?,
                _ => encoder.pop_debug_group()?,
            },
            9 => self.create_layout()?,
            10 => self.create_pipeline()?,
            11..=13 => {
                let pipeline = dice.pick(&self.pipelines);
                let given = self.resources(&pipeline.get_bind_group_layout(0)?);
                let bindings = bindings(&given);
                match self.dice.below(3) {
                    0 => encoder.dispatch_workgroups_indirect(&pipeline, &bindings, slice)?,
                    1 => encoder.dispatch_threads_indirect(&pipeline, &bindings, slice)?,
                    _ => encoder.dispatch_workgroups(&pipeline, &bindings, self.dice.groups())?,
                }
            }
            _ => self.pass(encoder.begin_compute_pass("pass")?, slice)?,
        }
        Ok(())
    }

    fn create_layout(&mut self) -> Result<()> {
        let entries = self.dice.some(3, |dice, index| BindGroupLayoutEntry {
            binding: index as u32 ^ dice.number(),
            visibility: ShaderStages::from_bits_retain(dice.seldom(&[4, 0, 1, 2, 6, 7, 8])),
            ty: BindingType::Buffer {
                ty: dice.seldom(&[
                    [Storage, ReadOnlyStorage, Uniform][index % 3],
                    Storage,
                    Uniform,
                ]),
                has_dynamic_offset: dice.seldom(&[false, true]),
                min_binding_size: dice.seldom(&[0, 1, 4, 256, 1 << 32, u64::MAX]),
            },
        });
        self.layouts.push(self.gpu.create_bind_group_layout("", &entries)?);
        Ok(())
    }

    fn create_pipeline(&mut self) -> Result<()> {
        let newest = self.layouts.last().cloned();
        let groups = self.dice.some(1, |dice, _| {
            [newest.clone(), Some(dice.pick(&self.layouts)), None][dice.below(3)].clone()
        });
        let groups: Vec<_> = groups.iter().map(Option::as_ref).collect();
        let layout = pipeline_layout(self.gpu, &groups, self.dice.number())?;
        self.pipelines.push(compile(self.gpu, &single("", "out[0] = 0u;"), Some(&layout), &[])?);
        Ok(())
    }

    /// Mostly the layout's binding numbers, each with bytes of a buffer or with none for a plain value.
    fn resources(&mut self, layout: &BindGroupLayout) -> Vec<Resource> {
        self.dice.some(layout.entries().len(), |dice, index| {
            let buffer = dice
                .seldom(&[true, true, true, false])
                .then(|| (dice.pick(&self.buffers), dice.range()));
            (index as u32 ^ dice.seldom(&[0, 0, 1, 9]), buffer)
        })
    }

    fn pass(&mut self, mut pass: ComputePass, arguments: BufferSlice) -> Result<()> {
        let pipeline = self.dice.pick(&self.pipelines);
        tolerate(pass.set_pipeline(&pipeline))?;
        for _ in 0..self.dice.below(4) {
            let own = pipeline.get_bind_group_layout(0)?;
            let other = self.dice.pick(&self.layouts);
            let layout = self.dice.seldom(&[own, other]);
            let given = self.resources(&layout);
            self.groups.extend(tolerate(self.gpu.create_bind_group(
                "",
                &layout,
                &bindings(&given),
            ))?);
            let dice = &mut self.dice;
            if let Some(group) = self.groups.last() {
                let usual = dice.pick(&[0, 0, 2]);
                let offsets = dice.some(usual, |dice, _| dice.number());
                tolerate(pass.set_bind_group(dice.number(), group, &offsets))?;
            }
            tolerate(pass.set_immediates(dice.number(), &vec![0u8; dice.seldom(&[4, 0, 3, 300])]))?;
            tolerate(match dice.below(2) {
                0 => pass.dispatch_workgroups(dice.groups()),
                _ => pass.dispatch_workgroups_indirect(arguments),
            })?;
        }
        pass.end()
    }
}

type Resource = (u32, Option<(Buffer, Range<usize>)>);

fn bindings(resources: &[Resource]) -> Vec<(u32, Binding<'_>)> {
    (resources.iter())
        .map(|(number, resource)| match resource {
            Some((buffer, range)) => (*number, buffer.slice(range.clone()).binding()),
            None => (*number, Binding::value(&0u32)),
        })
        .collect()
}
