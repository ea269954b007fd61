//! Every workload, with its size and its targets.

use strum::VariantArray;

use super::{
    Baseline, Direction, Draws, Feature, Group, Job, Kernel, List, Mode, NewBuffers, NewPipelines,
    Queue, Scale, Shader, Solve, Sort, Target, TextureTransfer, Transfer, Transformer, Uses,
    Workload, kernel, transformer::model::Shape,
};
use crate::contender::Name::{self, Ash, Blade, GpuVulkan, GpuWgpu, Wgpu, WgpuUnchecked};

const KIB: u64 = 1 << 10;
const MIB: u64 = 1 << 20;
const GIB: u64 = 1 << 30;

const WITH_FLOOR: &[Name] = &[Wgpu, Blade, Ash, GpuWgpu, GpuVulkan];
const WITH_UNCHECKED: &[Name] = &[Wgpu, WgpuUnchecked, GpuWgpu, GpuVulkan];
const SAFE: &[Name] = &[Wgpu, GpuWgpu, GpuVulkan];

const WGPU: Baseline = Baseline::Contender(Wgpu);
const UNCHECKED: Baseline = Baseline::Contender(WgpuUnchecked);
/// The share of unchecked speed that a guarded kernel should keep.
const NEARLY: f64 = 0.95;

/// All the built-in groups, in the order in which they run.
pub fn catalog(scale: Scale) -> Vec<Group> {
    let built_in = |files: &[(&str, &str)]| {
        let parse =
            |&(name, text)| Kernel::parse(name, text).expect("the built-in kernels are valid");
        files.iter().map(parse).collect()
    };
    let sample_targets = vec![Target::over_wgpu(GpuVulkan, 2.7), Target::over_wgpu(GpuWgpu, 2.4)];
    let samples = kernels("sample-kernels", built_in(kernel::SAMPLES), scale);
    let default = [
        Group::new("commands", WITH_FLOOR, commands(scale)),
        Group::new("transfers", WITH_FLOOR, transfers(scale)),
        Group { mean: Some(sample_targets), ..samples },
        kernels("more-kernels", built_in(kernel::OTHERS), scale),
        Group::new("rendering", &[Wgpu, Ash, GpuWgpu, GpuVulkan], rendering(scale)),
    ];
    let extra = [
        Group::new("sweep", SAFE, sweep(scale)),
        Group::new("objects", SAFE, objects(scale)),
        Group::new("features", SAFE, features(scale)),
        Group::new("threads", SAFE, threads(scale)),
        Group::new("queues", SAFE, queues(scale)),
        Group::new("startup", WITH_UNCHECKED, startup(scale)),
        Group::new("solve", WITH_UNCHECKED, solve(scale)),
        Group::new("programs", WITH_UNCHECKED, programs(scale)),
    ];
    default.into_iter().map(|group| Group { default: true, ..group }).chain(extra).collect()
}

/// The group of the user's own kernels.
pub fn kernel_files(files: Vec<Kernel>, scale: Scale) -> Group {
    kernels("files", files, scale)
}

fn dispatches(name: &str, list: List, mode: Mode) -> Workload {
    Workload::new(name, "dispatch", Job::List(List { mode, ..list }))
}

fn commands(scale: Scale) -> Vec<Workload> {
    let count = scale.pick(4096, 32);
    let submits = || List::chain(scale.pick(1000, 32));
    let row = |name, list, mode, factor| dispatches(name, list, mode).target(factor, WGPU);
    vec![
        row("chain", List::chain(count), Mode::Record, 1.5),
        row("chain-fresh", List::chain(count), Mode::Fresh, 2.0),
        row("chain-replay", List::chain(count), Mode::Replay { host_only: true }, 50.0),
        row("indirect", List::indirect(count), Mode::Record, 4.0),
        row("indirect-live", List::indirect_live(count), Mode::Record, 2.0),
        row("arena", List::arena(count), Mode::Record, 5.0),
        row("arena-replay", List::arena(count), Mode::Replay { host_only: false }, 15.0),
        row("separate", List::separate(count), Mode::Record, 2.0),
        row("submits", submits(), Mode::SubmitEach(Queue::Main), 1.5),
        row("submits-compute", submits(), Mode::SubmitEach(Queue::Compute), 2.0),
        Workload::new("round-trip", "trip", Job::RoundTrip { mapped: false }).target(3.0, WGPU),
        Workload::new("round-trip-mapped", "trip", Job::RoundTrip { mapped: true }),
    ]
}

fn transfer(name: &str, direction: Direction, bytes: u64, mapped: bool) -> Workload {
    Workload::new(name, "transfer", Job::Transfer(Transfer::new(direction, bytes, mapped)))
}

fn transfers(scale: Scale) -> Vec<Workload> {
    let bytes = scale.pick(256 * MIB, 4 * MIB);
    vec![
        transfer("upload", Direction::Up, bytes, false).target(4.0, WGPU),
        transfer("download", Direction::Down, bytes, false).target(2.0, WGPU),
        transfer("mapped-up", Direction::Up, bytes, true).target(0.9, Baseline::Contender(Ash)),
        transfer("mapped-down", Direction::Down, bytes, true).target(0.9, Baseline::Contender(Ash)),
    ]
}

fn kernels(name: &'static str, kernels: Vec<Kernel>, scale: Scale) -> Group {
    let mean = (kernels.len() > 1)
        .then(|| vec![Target { contender: GpuVulkan, factor: NEARLY, over: UNCHECKED }]);
    let workload = |kernel: Kernel| {
        Workload::new(kernel.name.clone(), "dispatch", Job::Kernel(kernel.scaled(scale)))
            .target(NEARLY, UNCHECKED)
    };
    Group { mean, ..Group::new(name, WITH_UNCHECKED, kernels.into_iter().map(workload).collect()) }
}

fn rendering(scale: Scale) -> Vec<Workload> {
    let draws = |name, replay| {
        let job = Draws { passes: 1, per_pass: scale.pick(4096, 100), replay };
        Workload::new(name, "draw", Job::Draws(job))
    };
    let passes = Draws { passes: scale.pick(1000, 8), per_pass: 1, replay: false };
    let mut rows = vec![
        draws("draws", false).target(2.0, WGPU),
        draws("draws-replay", true).target(20.0, WGPU),
        Workload::new("passes", "pass", Job::Draws(passes)).target(2.0, WGPU),
    ];
    for (verb, direction) in [("upload", Direction::Up), ("download", Direction::Down)] {
        for side in [64, 8192] {
            let job = TextureTransfer::new(direction, scale.pick(side, side.min(1024)));
            let name = format!("texture-{verb}-{side}");
            rows.push(Workload::new(name, "transfer", Job::TextureTransfer(job)).target(2.0, WGPU));
        }
    }
    rows
}

fn sweep(scale: Scale) -> Vec<Workload> {
    let sizes = [
        4,
        256,
        4 * KIB,
        64 * KIB,
        256 * KIB,
        MIB,
        4 * MIB,
        16 * MIB,
        64 * MIB,
        512 * MIB,
        2 * GIB,
    ];
    let sizes = sizes.into_iter().filter(|&bytes| scale.pick(true, bytes <= MIB));
    let rows = |(verb, direction)| {
        let row =
            move |bytes| transfer(&sized(verb, bytes), direction, bytes, false).target(1.0, WGPU);
        sizes.clone().map(row)
    };
    [("write", Direction::Up), ("read", Direction::Down)].into_iter().flat_map(rows).collect()
}

fn objects(scale: Scale) -> Vec<Workload> {
    let sizes = [(256, 256), (64 * KIB, 256), (16 * MIB, 8), (256 * MIB, 2)];
    let mut rows = Vec::new();
    for (name, used) in [("buffer", false), ("first-use", true)] {
        for &(bytes, count) in &sizes[..scale.pick(sizes.len(), 2)] {
            let job = Job::NewBuffers(NewBuffers { bytes, count: scale.pick(count, 4), used });
            rows.push(Workload::new(sized(name, bytes), "buffer", job));
        }
    }
    rows.push(Workload::new("bind-group", "group", Job::NewBindGroups(scale.pick(1024, 16))));
    rows.into_iter().map(|row| row.target(1.0, WGPU)).collect()
}

fn features(scale: Scale) -> Vec<Workload> {
    let row = |feature: Feature, count| {
        Workload::new(format!("{feature}-{count}"), "use", Job::Uses(Uses { feature, count }))
            .target(1.0, WGPU)
    };
    let rows = |&feature: &Feature| {
        let counts = match feature {
            Feature::NewRenderPipeline => vec![1],
            _ => vec![3, scale.pick(2000, 20)],
        };
        counts.into_iter().map(move |count| row(feature, count))
    };
    Feature::VARIANTS.iter().flat_map(rows).collect()
}

fn threads(scale: Scale) -> Vec<Workload> {
    let row =
        |name, threads| dispatches(name, List::chain(scale.pick(4096, 32)), Mode::Threads(threads));
    vec![row("record-1", 1), row("record-8", 8).target(6.0, Baseline::Workload("record-1"))]
}

fn queues(scale: Scale) -> Vec<Workload> {
    let list = || List { shader: Shader::Slow, ..List::chain(scale.pick(128, 4)) };
    vec![
        dispatches("one-queue", list(), Mode::Pair(Queue::Main)),
        dispatches("two-queues", list(), Mode::Pair(Queue::Compute)),
    ]
}

fn startup(scale: Scale) -> Vec<Workload> {
    let pipelines = |name, threads, each| {
        Workload::new(name, "pipeline", Job::NewPipelines(NewPipelines { threads, each }))
    };
    vec![
        Workload::new("open", "device", Job::NewDevice),
        pipelines("pipeline", 1, 1),
        pipelines("pipeline-parallel", scale.pick(8, 2), scale.pick(2, 1)),
    ]
}

fn solve(scale: Scale) -> Vec<Workload> {
    let row = |size: u32, direct| {
        let solve = Solve {
            size: scale.pick(size, size.isqrt() / 2),
            submissions: scale.pick(4, 1),
            direct,
        };
        let name = format!("solve-{size}{}", if direct { "-direct" } else { "" });
        Workload::new(name, "iteration", Job::Solve(solve))
    };
    vec![
        row(128, false).target(2.0, WGPU),
        row(1024, false).target(2.0, WGPU),
        row(4096, false),
        row(128, true),
        row(1024, true),
    ]
}

fn programs(scale: Scale) -> Vec<Workload> {
    let sort = Sort::new(scale.pick(100_000_000, 10_000));
    let transformer = Transformer::new(scale.pick(Shape::FULL, Shape::TINY), scale.pick(64, 2));
    vec![
        Workload::new("sort", "sort", Job::Sort(sort)).target(2.0, WGPU),
        Workload::new("transformer", "token", Job::Transformer(transformer)).target(2.0, WGPU),
    ]
}

/// A name such as `write-64KiB`.
fn sized(name: &str, bytes: u64) -> String {
    let power = bytes.ilog2() / 10;
    format!("{name}-{}{}", bytes >> (10 * power), ["B", "KiB", "MiB", "GiB"][power as usize])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_workload_has_a_name_of_its_own() {
        let workloads = catalog(Scale::Full).into_iter().flat_map(|group| group.workloads);
        let mut names: Vec<_> = workloads.map(|workload| workload.name).collect();
        names.sort();
        assert_eq!(names.windows(2).find(|pair| pair[0] == pair[1]), None);
        assert!(["read-2GiB", "write-4B"].iter().all(|name| names.contains(&name.to_string())));
    }
}
