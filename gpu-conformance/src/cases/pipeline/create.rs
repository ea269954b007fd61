use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: entry_points_share_a_module, reflects_its_bindings, label_defaults_to_the_entry_point);
    rules!(suite, ShaderError: parse, invalid);
    rules!(suite, PipelineError: no_entry_point, ambiguous_entry_point, unsupported_binding);
    rules!(suite, PipelineError: workgroup_size, workgroup_invocations, workgroup_memory);
}

const TWO: &str = "
@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@compute @workgroup_size(2, 3) fn first(@builtin(local_invocation_index) i: u32) { out[i] = 1u; }
@compute @workgroup_size(1, 1, 4) fn second(@builtin(local_invocation_index) i: u32) { out[i] = 2u; }
@vertex fn corner() -> @builtin(position) vec4f { return vec4f(); }";

fn entry_point(gpu: &Gpu, wgsl: &str, entry_point: Option<&str>) -> Result<ComputePipeline> {
    let module = gpu.create_shader_module("subject", wgsl)?;
    gpu.create_compute_pipeline(&ComputePipelineDescriptor {
        entry_point,
        ..ComputePipelineDescriptor::new(&module)
    })
}

fn entry_points_share_a_module(gpu: &Gpu) -> Outcome {
    let (first, second) =
        (entry_point(gpu, TWO, Some("first"))?, entry_point(gpu, TWO, Some("second"))?);
    same([first.workgroup_size(), second.workgroup_size()], [[2, 3, 1], [1, 1, 4]])?;
    same_elements(&output_of(gpu, &first, &[], 7)?, &[1, 1, 1, 1, 1, 1, 0])?;
    same_elements(&output_of(gpu, &second, &[], 7)?, &[2, 2, 2, 2, 0, 0, 0])
}

fn reflects_its_bindings(gpu: &Gpu) -> Outcome {
    let pipeline = gpu.compute_pipeline(&single(
        "@group(2) @binding(7) var<uniform> a: mat4x4f;
         @group(2) @binding(3) var<storage> b: array<vec3u>;
         @group(2) @binding(5) var<storage> unused: u32;",
        "out[0] = u32(a[0][0]) + b[0].x;",
    ))?;
    same_elements(pipeline.get_bind_group_layout(0)?.entries(), &[entry(0, at_least(Storage, 4))])?;
    same_elements(pipeline.get_bind_group_layout(1)?.entries(), &[])?;
    let expected = [entry(3, at_least(ReadOnlyStorage, 16)), entry(7, at_least(Uniform, 64))];
    same_elements(pipeline.get_bind_group_layout(2)?.entries(), &expected)
}

fn label_defaults_to_the_entry_point(gpu: &Gpu) -> Outcome {
    same(gpu.pipeline(NOTHING)?.label(), "nothing")?;
    same(compile(gpu, NOTHING, None, &[])?.label(), "subject")
}

fn parse(gpu: &Gpu, rule: &Rule) -> Outcome {
    let bad = ["\n\nconst a = 1 +* ;", "fn f() { missing(); }", "\0", "const é = '\u{1f600}';"];
    let error =
        rule.divides(["const a = 1;", ""], bad, |wgsl| gpu.create_shader_module("subject", wgsl))?;
    says(&error, &["subject:3:", "const a = 1 +* ;"])
}

fn invalid(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides(["read_write"], ["read"], |access| {
        let wgsl =
            format!("@group(0) @binding(0) var<storage, {access}> x: u32;\nfn f() {{ x = 1u; }}");
        gpu.create_shader_module("subject", &wgsl)
    })?;
    says(&error, &["subject:2:", "x = 1u;"])
}

fn no_entry_point(gpu: &Gpu, rule: &Rule) -> Outcome {
    rule.refuses(gpu.compute_pipeline("fn helper() {}"))?;
    let error = rule
        .divides(["second"], ["third", "corner", ""], |name| entry_point(gpu, TWO, Some(name)))?;
    says(&error, &["'subject'", "third", "first", "second"])
}

fn ambiguous_entry_point(gpu: &Gpu, rule: &Rule) -> Outcome {
    let one = TWO.replace(
        "@compute @workgroup_size(2, 3) fn first(@builtin(local_invocation_index) ",
        "fn first(",
    );
    says(&rule.divides([&*one], [TWO], |wgsl| entry_point(gpu, wgsl, None))?, &["first", "second"])
}

fn unsupported_binding(gpu: &Gpu, rule: &Rule) -> Outcome {
    let shader = |body| {
        gpu.compute_pipeline(&single(
            "@group(0) @binding(1) var image: texture_storage_2d<r32uint, atomic>;",
            body,
        ))
    };
    says(&rule.divides([""], ["out[0] = textureDimensions(image).x;"], shader)?, &["'image'"])
}

/// Runs one workgroup of this size, and returns how many invocations it had.
fn invocations(device: &Device, [x, y, z]: [u32; 3]) -> Result<Vec<u32>> {
    let wgsl = format!(
        "@group(0) @binding(0) var<storage, read_write> out: atomic<u32>;
         @compute @workgroup_size({x}, {y}, {z}) fn main() {{ atomicAdd(&out, 1u); }}"
    );
    output_of(device, &compile(device, &wgsl, None, &[])?, &[], 1)
}

fn workgroup_size(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limits = gpu.limits();
    let most = [
        limits.max_compute_workgroup_size_x,
        limits.max_compute_workgroup_size_y,
        limits.max_compute_workgroup_size_z,
    ];
    for (axis, limit) in most.into_iter().enumerate() {
        let along =
            |count| invocations(gpu, std::array::from_fn(|at| if at == axis { count } else { 1 }));
        says(&rule.refuses(along(limit + 1))?, &["'subject'", &limit.to_string()])?;
        let count = limit.min(limits.max_compute_invocations_per_workgroup);
        same_elements(&rule.accepts(along(count))?, &[count])?;
    }
    Ok(())
}

fn workgroup_invocations(gpu: &Gpu, rule: &Rule) -> Outcome {
    let limit = gpu.limits().max_compute_invocations_per_workgroup;
    says(
        &rule.refuses(invocations(gpu, [limit / 16 + 1, 4, 4]))?,
        &["'subject'", &limit.to_string()],
    )?;
    same_elements(&rule.accepts(invocations(gpu, [limit / 16, 4, 4]))?, &[limit / 16 * 16])
}

/// Two arrays count together, and at the limit neither corrupts the other.
fn workgroup_memory(gpu: &Gpu, rule: &Rule) -> Outcome {
    let wgsl = "
        override LEN: u32;
        var<workgroup> a: array<u32, LEN>;
        var<workgroup> b: array<u32, LEN>;
        var<workgroup> unused: array<u32, 64>;
        @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) first: u32) {
            for (var i = first; i < LEN; i += 64u) { a[i] = i; b[i] = LEN + i; }
            workgroupBarrier();
            for (var i = 63u - first; i < LEN; i += 64u) { out[i] = a[i]; out[LEN + i] = b[i]; }
        }";
    let limit = gpu.limits().max_compute_workgroup_storage_size;
    let (len, with) = (limit / 32 * 4, |len: u32| compile(gpu, wgsl, None, &[("LEN", len.into())]));
    says(&rule.refuses(with(len + 4))?, &["'subject'", &limit.to_string()])?;
    same_elements(
        &output_of(gpu, &rule.accepts(with(len))?, &[], 2 * len as usize)?,
        &Vec::from_iter(0..2 * len),
    )
}
