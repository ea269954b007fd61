//! The simulation. Only the GPU knows how many particles there are.

use anyhow::{Result, ensure};
use gpu_dispatch::{Binding, Buffer, BufferSlice, ComputePipeline, Device, Pod, Zeroable};

/// The steps that a particle lives, on average.
const MEAN_LIFE: u32 = 200;

fn lifetime(seat: u32) -> u32 {
    101 + 2 * (seat % 100)
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Particle {
    pub position: [f32; 3],
    born: u32,
    velocity: [f32; 3],
    seat: u32,
}

pub struct Swarm {
    /// The steps so far.
    pub now: u32,
    births: u32,
    advance: ComputePipeline,
    bear: ComputePipeline,
    tally: ComputePipeline,
    /// The last step's particles, and room for the next one's.
    particles: [Buffer<Particle>; 2],
    filled: Buffer<u32>,
    /// The arguments of the next dispatch, and then those of the draw.
    counts: Buffer<u32>,
}

impl Swarm {
    /// Births and deaths balance at `population`, which is a multiple of 20,000.
    pub fn new(gpu: &Device, population: u32) -> Result<Self> {
        let births = population / MEAN_LIFE;
        let module = gpu.create_shader_module("simulate.wgsl", include_str!("simulate.wgsl"))?;
        let pipeline = |name| module.compute_pipeline(name, &[("BIRTHS", births.into())]);
        Ok(Self {
            now: 0,
            births,
            advance: pipeline("advance")?,
            bear: pipeline("bear")?,
            tally: pipeline("tally")?,
            particles: [gpu.buffer(population as usize)?, gpu.buffer(population as usize)?],
            filled: gpu.buffer(1)?,
            counts: gpu.buffer(7)?,
        })
    }

    pub fn step(&mut self, gpu: &Device) -> Result<()> {
        self.now += 1;
        self.particles.reverse();
        let Self { particles: [next, last], counts, .. } = &*self;
        let now = ("now", Binding::value(&self.now));
        let (next, filled) = (("next", next.binding()), ("filled", self.filled.binding()));
        let (last, live) = (("particles", last.binding()), ("live", counts.binding()));

        let mut encoder = gpu.encoder();
        encoder.dispatch_threads_indirect(
            &self.advance,
            &[now, last, live, next, filled],
            counts,
        )?;
        encoder.dispatch_threads(&self.bear, &[now, next, filled], self.births)?;
        encoder.dispatch_threads(&self.tally, &[filled, ("counts", counts.binding())], 1)?;
        gpu.queue().submit(encoder.finish()?)?;
        Ok(())
    }

    /// The living come first.
    pub fn particles(&self) -> &Buffer<Particle> {
        &self.particles[0]
    }

    /// The arguments that draw a triangle for each of the living.
    pub fn draw_arguments(&self) -> BufferSlice<'_, u32> {
        self.counts.slice(3..)
    }

    /// Reads the living, who must be just those that are born and not yet due to die.
    pub fn census(&self) -> Result<Vec<Particle>> {
        let mut living = self.particles().read()?;
        living.truncate(self.draw_arguments().read()?[1] as usize);
        living.sort_unstable_by_key(|particle| (particle.seat, particle.born));
        let expected = (0..self.births).flat_map(|seat| {
            (self.now.saturating_sub(lifetime(seat)) + 1..=self.now).map(move |born| (seat, born))
        });
        let found = living.iter().map(|particle| (particle.seat, particle.born));
        ensure!(found.eq(expected), "the {} living particles are the wrong ones", living.len());
        Ok(living)
    }
}
