//! Listing and choosing adapters, and opening them with limits and capabilities.

use gpu_core::backend::{Backend, CommandList};

use super::support::*;
use crate::wrapper::{Call, Hooks, Wrapped};

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: describes_itself, best_kind_first_then_backend_order, opens_with_its_best, portable_limits);
    rules!(suite, DeviceError: unknown_backend, no_adapter, unknown_adapter, loops_cut_short);
    rules!(suite, DeviceError: limit_unavailable, alignment_not_power_of_two, missing_capabilities);
    rule!(suite, DeviceError: environment).alone();
    case!(suite: environment_chooses)
        .env("GPU_BACKEND", "SeCoNd")
        .env("GPU_ADAPTER", " integrated ")
        .env("GPU_LIMITS", "Portable")
        .env("GPU_VALIDATION", "");
}

/// The backend under test with its adapters under another name and kind.
#[derive(Clone)]
struct Disguise(&'static str, AdapterKind);

impl Hooks for Disguise {
    fn info(&self, info: &mut AdapterInfo) {
        (info.name, info.kind) = (self.0.into(), self.1);
    }
}

fn disguised(
    gpu: &Gpu,
    backend: &'static str,
    adapter: &'static str,
    kind: AdapterKind,
) -> impl Backend {
    Wrapped::new(backend, gpu.backend, Disguise(adapter, kind))
}

fn choosing(backend: Option<&str>, adapter: Option<&str>) -> Options {
    Options {
        backend: backend.map(Into::into),
        adapter: adapter.map(Into::into),
        ..Options::default()
    }
}

fn describes_itself(gpu: &Gpu) -> Outcome {
    let info = gpu.adapter.info();
    same(info.backend, gpu.backend.name())?;
    check!(!info.name.is_empty() && !info.driver.trim().is_empty(), "{info:?} has an empty name");
    check!(info.capabilities.contains(Capabilities::PORTABLE), "{info:?} lacks what WebGPU has");
    // Vulkan's smallest bindings and workgroups are WebGPU's too, but for the invocations.
    let floor = Limits { max_compute_invocations_per_workgroup: 128, ..Limits::PORTABLE };
    same(floor.within(&info.limits), floor)
}

fn best_kind_first_then_backend_order(gpu: &Gpu) -> Outcome {
    let backends: [&dyn Backend; 4] = [
        &disguised(gpu, "software", "any", AdapterKind::Software),
        &disguised(gpu, "integrated", "any", AdapterKind::Integrated),
        &disguised(gpu, "discrete", "any", AdapterKind::Discrete),
        &disguised(gpu, "also-discrete", "any", AdapterKind::Discrete),
    ];
    let mut order: Vec<_> =
        adapters(&backends, &Options::default())?.iter().map(|it| it.info().backend).collect();
    order.dedup();
    same_elements(&order, &["discrete", "also-discrete", "integrated", "software"])?;
    same(open(&backends, &Options::default())?.info().backend, "discrete")
}

fn opens_with_its_best(gpu: &Gpu) -> Outcome {
    same(gpu.limits(), &gpu.adapter.info().limits)?;
    same(gpu.capabilities(), gpu.adapter.info().capabilities)
}

fn portable_limits(gpu: &Gpu) -> Outcome {
    let device = gpu.adapter.open(&Options { portable: true, ..Options::default() })?;
    same(*device.limits(), Limits::PORTABLE.within(gpu.limits()))?;
    same(device.capabilities(), Capabilities::PORTABLE)?;
    refused!(device.buffer::<u8>(256 * MIB + 1), Error::Buffer(BufferError::TooLarge { .. }));
    // Without a dedicated compute queue, its work runs on the main one.
    let (data, pipeline) = (device.buffer::<u32>(3)?, device.compute_pipeline(INCREMENT)?);
    for queue in device.queues() {
        queue.run(|encoder| increment(encoder, &pipeline, &data))?;
    }
    holds(&data, &[2; 3])
}

fn environment_chooses(gpu: &Gpu) -> Outcome {
    let backends: [&dyn Backend; 3] = [
        &disguised(gpu, "first", "An Integrated GPU", AdapterKind::Discrete),
        &disguised(gpu, "second", "A Discrete GPU", AdapterKind::Discrete),
        &disguised(gpu, "second", "An Integrated GPU", AdapterKind::Integrated),
    ];
    let device = open(&backends, &Options::from_env()?)?;
    same((device.info().backend, &*device.info().name), ("second", "An Integrated GPU"))?;
    same(device.capabilities(), Capabilities::PORTABLE)
}

fn environment(_: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides(["best", "PORTABLE", ""], ["portabel", "1"], |value| {
        // SAFETY: the case has its process to itself, and the idle driver reads no variable.
        unsafe { std::env::set_var("GPU_LIMITS", value) };
        Options::from_env()
    })?;
    says(&error, &["GPU_LIMITS", "portabel", "'portable'"])
}

fn unknown_backend(gpu: &Gpu, rule: &Rule) -> Outcome {
    let name = gpu.backend.name();
    let error = rule.divides([&*name.to_uppercase()], ["glide", &name[1..]], |backend| {
        adapters(&[gpu.backend], &choosing(Some(backend), None))
    })?;
    says(&error, &["glide", name])
}

fn unknown_adapter(gpu: &Gpu, rule: &Rule) -> Outcome {
    let backend = disguised(gpu, "any", "Some Card 9000", AdapterKind::Discrete);
    let error = rule.divides(["cARD 9"], ["Card 9001"], |adapter| {
        adapters(&[&backend], &choosing(None, Some(adapter)))
    })?;
    says(&error, &["Card 9001", "Some Card 9000"])
}

fn no_adapter(gpu: &Gpu, rule: &Rule) -> Outcome {
    #[derive(Clone)]
    struct NoDriver;
    impl Hooks for NoDriver {
        fn before(&self, _: Call) -> backend::Result<()> {
            Err(DeviceError::Backend { message: "the loader is missing".into() })
        }
    }
    let broken = Wrapped::new("broken", gpu.backend, NoDriver);
    rule.accepts(adapters(&[&broken, gpu.backend], &Options::default()))?;
    // The backend that works is no substitute for the one that was asked for.
    let error = rule.refuses(open(&[&broken, gpu.backend], &choosing(Some("broken"), None)))?;
    says(&error, &["broken", "the loader is missing"])
}

fn loops_cut_short(gpu: &Gpu, rule: &Rule) -> Outcome {
    /// Stands in for old lavapipe: it has the name, and gets the probe wrong.
    #[derive(Clone)]
    struct OldLavapipe;
    impl Hooks for OldLavapipe {
        fn info(&self, info: &mut AdapterInfo) {
            (info.name, info.kind) = ("llvmpipe (old)".into(), AdapterKind::Integrated);
        }

        fn list(&self, list: &mut CommandList) {
            if !list.compute_pipelines.is_empty() {
                (list.commands, list.barriers) = (Vec::new(), Vec::new());
            }
        }
    }
    let old = Wrapped::new("old", gpu.backend, OldLavapipe);
    says(&rule.refuses(open(&[&old], &Options::default()))?, &["65,535", "GPU_ADAPTER=llvmpipe"])?;
    rule.accepts(open(&[&old], &choosing(None, Some("llvmpipe"))))?;
    let sound = disguised(gpu, "sound", "any", AdapterKind::Software);
    same(open(&[&old, &sound], &Options::default())?.info().backend, "sound")
}

fn limit_unavailable(gpu: &Gpu, rule: &Rule) -> Outcome {
    let best = gpu.limits().max_bind_groups;
    rule.refuses(gpu.open_limited(|limits| limits.min_storage_buffer_offset_alignment /= 2))?;
    let error = rule
        .divides([best], [best + 1], |count| gpu.open_limited(|it| it.max_bind_groups = count))?;
    says(&error, &["max_bind_groups", &best.to_string(), &(best + 1).to_string()])
}

fn alignment_not_power_of_two(gpu: &Gpu, rule: &Rule) -> Outcome {
    let open =
        |bytes| gpu.open_limited(|limits| limits.min_uniform_buffer_offset_alignment = bytes);
    says(&rule.divides([512], [384, 513], open)?, &["min_uniform_buffer_offset_alignment", "384"])
}

fn missing_capabilities(gpu: &Gpu, rule: &Rule) -> Outcome {
    let open = |it| gpu.adapter.open(&Options { capabilities: Some(it), ..Options::default() });
    if gpu.capabilities() != Capabilities::all() {
        rule.refuses(open(Capabilities::all()))?;
    }
    let bare = rule.accepts(open(Capabilities::empty()))?;
    same(bare.capabilities(), Capabilities::empty())?;
    says(&rule.refuses(bare.compute_pipeline(NOTHING))?, &["COMPUTE"])?;
    let half = bare.create_shader_module("subject", "enable f16; var<private> x: f16;");
    says(&rule.refuses(half)?, &["'subject'", "SHADER_F16"])
}
