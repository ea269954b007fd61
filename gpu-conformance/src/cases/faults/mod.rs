//! Running out of memory and losing the device, at each backend call in turn.

#[cfg(feature = "present")]
mod surface;

use std::sync::{
    Arc,
    atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
};

use strum::VariantArray;

use super::{support::*, threads::round_trip};
use crate::{
    messages,
    wrapper::{Call, Hooks},
};

pub(super) fn register(suite: &mut Suite) {
    // Listing adapters is `adapter/no_adapter`.
    for &call in Call::VARIANTS.iter().filter(|&&call| call != Call::Adapters) {
        let name: &str = call.into();
        suite.add(format!("faults/out_of_memory_at/{name}"), move |gpu| {
            each_in_turn(gpu, call, DeviceError::OutOfMemory)
        });
        suite
            .add(format!("faults/lost_at/{name}"), move |gpu| each_in_turn(gpu, call, unplugged()));
    }
    #[cfg(feature = "present")]
    surface::register(suite);
    rules!(suite, DeviceError: out_of_memory, lost, backend);
    cases!(suite: timeline_that_jumps_ahead);
    case!(suite: really_out_of_memory).alone();
}

fn unplugged() -> DeviceError {
    DeviceError::Lost { reason: "unplugged".into() }
}

/// Fails one kind of call once it has let some through, until it is healed.
struct Failing<C = Call> {
    call: C,
    error: DeviceError,
    spared: AtomicUsize,
    fired: AtomicBool,
}

impl<C: PartialEq> Failing<C> {
    fn new(call: C, error: DeviceError) -> Arc<Self> {
        Arc::new(Self { call, error, spared: usize::MAX.into(), fired: false.into() })
    }

    fn arm(&self, spared: usize) {
        self.fired.store(false, Relaxed);
        self.spared.store(spared, Relaxed);
    }

    fn heal(&self) {
        self.spared.store(usize::MAX, Relaxed);
    }

    fn admit(&self, call: C) -> backend::Result<()> {
        if call == self.call
            && self.spared.fetch_update(Relaxed, Relaxed, |it| it.checked_sub(1)).is_err()
        {
            self.fired.store(true, Relaxed);
            return Err(self.error.clone());
        }
        Ok(())
    }

    /// Runs a step. If it runs out of memory it has had no effect, so it runs again once healed.
    fn attempt<T>(&self, step: impl Fn() -> Result<T>) -> Result<T> {
        match step() {
            Err(Error::Device(DeviceError::OutOfMemory)) if self.fired.load(Relaxed) => {
                self.heal();
                step()
            }
            result => result,
        }
    }
}

impl Hooks for Arc<Failing> {
    fn before(&self, call: Call) -> backend::Result<()> {
        self.admit(call)
    }

    /// Otherwise it would be up to the GPU's speed whether there is a wait.
    fn runs_late(&self) -> bool {
        self.call == Call::Wait
    }
}

/// A waiter asks for a queue's progress any number of times.
const MOST_TURNS: usize = 16;

fn each_in_turn(gpu: &Gpu, call: Call, error: DeviceError) -> Outcome {
    let turns = if call == Call::Completed { MOST_TURNS } else { usize::MAX };
    let expected = [vec![DRAWN], plus(&pattern(BLOCK, 1), 6)].concat();
    in_turn(gpu, &Failing::new(call, error), turns, &expected, program)
}

/// Runs `program` with the first call failing, then the second, and so on until none does.
fn in_turn<C: PartialEq>(
    gpu: &Gpu,
    failing: &Arc<Failing<C>>,
    turns: usize,
    expected: &[u32],
    program: fn(&Adapter, &Failing<C>) -> Result<Vec<u32>>,
) -> Outcome
where
    Arc<Failing<C>>: Hooks,
{
    let adapter = gpu.wrapped_adapter(failing.clone())?;
    let holders = Arc::strong_count(failing);
    for turn in 0..turns {
        failing.arm(turn);
        gpu.step(format_args!("failing from call {turn}"), || {
            match program(&adapter, failing) {
                Err(Error::Device(lost @ DeviceError::Lost { .. })) => {
                    same(lost, failing.error.clone())?
                }
                result => same_elements(&result?, expected)?,
            }
            check!(
                Arc::strong_count(failing) == holders,
                "the device or one of its objects leaked"
            );
            Ok(())
        })?;
        if !failing.fired.load(Relaxed) {
            return if turn > 0 { Ok(()) } else { skip("the backend needs no such call") };
        }
    }
    Ok(())
}

const DRAWN: u32 = 42;

/// Makes every kind of backend call. It returns what it drew, and a pattern with 6 added.
fn program(adapter: &Adapter, failing: &Failing) -> Result<Vec<u32>> {
    let device = failing.attempt(|| adapter.open(&Options::default()))?;
    let result = steps(&device, failing);
    failing.heal();
    result
}

/// Copies a texture of one word, by an indirect draw in an occlusion query and then by a copy.
fn through_textures(
    device: &Device,
    failing: &Failing,
    arguments: &Buffer<u32>,
) -> Result<Vec<u32>> {
    let format = TextureFormat::R32Uint;
    let wgsl = plotter(1, 1, "", "plot(0, 0, textureLoad(source, vec2(0), 0))", "it.value")
        + "@group(0) @binding(0) var source: texture_2d<u32>;";
    let recipe = Recipe::new(&wgsl, format).topology(PrimitiveTopology::PointList);
    let painter = failing.attempt(|| recipe.build(device))?;
    failing.attempt(|| device.sampler(FilterMode::Linear))?;
    let source = failing.attempt(|| device.texture_from(format, [1, 1], &[DRAWN]))?;
    let texture = || failing.attempt(|| device.texture(format, [1, 1]));
    let (target, copy) = (texture()?, texture()?);
    let set = failing.attempt(|| device.create_query_set("", QueryType::Occlusion, 1))?;
    let colors = [kept(target.view())];
    let descriptor =
        RenderPassDescriptor { occlusion_query_set: Some(&set), ..pass_to(&colors, None) };
    failing.attempt(|| {
        device.run(|encoder| {
            record_pass(encoder, &descriptor, &painter, |pass| {
                pass.set_bindings(&[(0, source.binding())])?;
                pass.begin_occlusion_query(0)?;
                let drawn = pass.draw_indirect(arguments);
                pass.end_occlusion_query().and(drawn)
            })?;
            encoder.copy_texture(&target, &copy)
        })
    })?;
    failing.attempt(|| copy.read())
}

fn steps(device: &Device, failing: &Failing) -> Result<Vec<u32>> {
    let [main, compute] = device.queues();
    let pipeline = failing.attempt(|| device.compute_pipeline(INCREMENT))?;
    // Too large to be written in place.
    let large = failing.attempt(|| device.buffer::<u32>(MIB))?;
    let data = large.slice(..BLOCK);
    let group = failing.attempt(|| group_for(device, &pipeline, &[(0, data.binding())]))?;
    let arguments = failing.attempt(|| device.buffer_from(&[1u32, 1, 1, 0]))?;
    let readback = failing
        .attempt(|| device.buffer_for(BufferUsages::MAP_READ | BufferUsages::COPY_DST, BLOCK))?;
    failing.attempt(|| main.write(&large, 0, &pattern(BLOCK, 1)))?;

    let drawn = through_textures(device, failing, &arguments)?;

    let twice = |encoder: &mut Encoder| {
        pass_of(encoder, &pipeline, &group, &[])?;
        encoder.dispatch_workgroups_indirect(&pipeline, &[(0, data.binding())], &arguments)
    };
    let done = failing.attempt(|| main.run(twice))?;
    failing.attempt(|| done.wait())?;
    let replay = failing.attempt(|| compute.record(twice)?.into_replay())?;
    failing.attempt(|| compute.submit(&replay))?;
    failing.attempt(|| pollster::block_on(data.read_async()))?;
    failing.attempt(|| compute.submit(&replay))?;
    failing.attempt(|| main.run(|encoder| encoder.copy_buffer(data, &readback)))?;
    failing.attempt(|| data.read())?;
    failing.attempt(|| Ok([&drawn[..], &readback.map_read()?].concat()))
}

/// A failure that leaves the device usable.
fn passing_failure(gpu: &Gpu, rule: &Rule, error: DeviceError) -> Outcome {
    let failing = Failing::new(Call::CreateBuffer, error.clone());
    let device = gpu.open_wrapped(failing.clone())?;
    failing.arm(0);
    same(rule.refuses(device.buffer::<u32>(1))?, error.into())?;
    failing.heal();
    holds(&rule.accepts(device.buffer::<u32>(1))?, &[0])
}

fn out_of_memory(gpu: &Gpu, rule: &Rule) -> Outcome {
    passing_failure(gpu, rule, DeviceError::OutOfMemory)
}

fn backend(gpu: &Gpu, rule: &Rule) -> Outcome {
    passing_failure(gpu, rule, DeviceError::Backend { message: "a hiccup".into() })
}

/// Every pending and later call fails with one error, although the backend would now succeed.
fn lost(gpu: &Gpu, rule: &Rule) -> Outcome {
    let failing = Failing::new(Call::Wait, unplugged());
    let device = gpu.open_wrapped(failing.clone())?;
    let (pipeline, data) = (device.compute_pipeline(INCREMENT)?, device.buffer::<u32>(1)?);
    let readback = device.buffer_for::<u32>(BufferUsages::MAP_READ, 1)?;
    let layout = pipeline.get_bind_group_layout(0)?;
    let replay = device.queue().record(|it| increment(it, &pipeline, &data))?.into_replay()?;
    let finished = device.queue().submit(&replay)?;
    rule.accepts(finished.wait())?;
    let (pending, read, mut encoder) =
        (device.queue().submit(&replay)?, data.read_async(), device.encoder());

    failing.arm(0);
    rule.refuses(pollster::block_on(pending.clone().into_future()))?;
    failing.heal();
    let results = [
        pollster::block_on(read).map(drop),
        pending.wait(),
        pending.is_done().map(drop),
        finished.wait(),
        device.wait_idle(),
        device.compute_queue().wait_idle(),
        device.queue().submit(&replay).map(drop),
        device.queue().write(&data, 0, &[1]),
        data.read().map(drop),
        readback.map_read().map(drop),
        device.buffer::<u32>(1).map(drop),
        device.create_shader_module("", NOTHING).map(drop),
        device.create_bind_group_layout("", &[]).map(drop),
        device.create_bind_group("", &layout, &[(0, data.binding())]).map(drop),
        pipeline_layout(&device, &[], 0).map(drop),
        increment(&mut encoder, &pipeline, &data),
        encoder.finish().map(drop),
    ];
    same_elements(&results, &vec![Err(unplugged().into()); results.len()])
}

/// That is how a driver may end its waits on a dead device. The read must not return stale bytes.
fn timeline_that_jumps_ahead(gpu: &Gpu) -> Outcome {
    #[derive(Clone)]
    struct Dead;
    impl Hooks for Dead {
        fn completed(&self, value: &mut u64) {
            *value = u64::MAX;
        }
    }
    let device = gpu.open_wrapped(Dead)?;
    let read = || device.buffer_from(&pattern(MIB, 1))?.read();
    refused!(read(), Error::Device(DeviceError::Lost { .. }));
    Ok(())
}

fn really_out_of_memory(gpu: &Gpu) -> Outcome {
    let (adder, size) = (gpu.pipeline(ADD)?, gpu.limits().max_buffer_size.min(512 << 20) as usize);
    round_trip(gpu, &gpu.queue(), &adder, 9)?;
    match gpu.info().kind {
        // Left alone, the system would end the process instead of refusing it.
        #[cfg(target_os = "linux")]
        AdapterKind::Software => {
            let used = memory_stats::memory_stats().map_or(0, |it| it.virtual_mem);
            let limit = (used + size / 4 * 11) as u64;
            rlimit::Resource::AS.set(limit, limit).map_err(|error| failure(error.to_string()))?;
        }
        AdapterKind::Discrete if gpu.settings.exclusive => {}
        AdapterKind::Discrete => return skip("it fills the device's memory; pass --exclusive"),
        _ => return skip("the device's memory is the system's"),
    }
    let mut held = Vec::new();
    let error = loop {
        check!(held.len() < 1 << 12, "{} buffers of {size} bytes all fitted", held.len());
        // Some drivers also log the refusal.
        let create =
            || Ok(gpu.buffer::<u8>(size).inspect_err(|_| messages::excuse("VK_ERROR_OUT_OF_")));
        match gpu.step(held.len(), create)? {
            Ok(buffer) => held.push(buffer),
            Err(error) => break error,
        }
    };
    same(error, DeviceError::OutOfMemory.into())?;
    held.clear();
    holds(gpu.buffer::<u8>(size)?.slice(size - 4..), &[0; 4])?;
    round_trip(gpu, &gpu.queue(), &adder, 10)
}
