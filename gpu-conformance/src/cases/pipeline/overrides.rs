use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: every_type_and_default, set_the_workgroup_size, needed_only_where_used);
    rules!(suite, PipelineError: unknown_override, duplicate_override, missing_override, invalid_overrides);
}

fn with(gpu: &Gpu, overrides: &[(&str, f64)]) -> Result<Vec<u32>> {
    let wgsl = single(
        "override count: u32 = 3; override shift: i32 = -1; override scale: f32 = 0.5;
         @id(7) override on: bool = false; override twice = count * 2u;",
        "out[0] = count; out[1] = u32(shift); out[2] = bitcast<u32>(scale); out[3] = u32(on); out[4] = twice;",
    );
    output_of(gpu, &compile(gpu, &wgsl, None, overrides)?, &[], 5)
}

fn every_type_and_default(gpu: &Gpu) -> Outcome {
    same_elements(&with(gpu, &[])?, &[3, u32::MAX, 0.5f32.to_bits(), 0, 6])?;
    let set = [("count", 10.0), ("shift", i32::MIN.into()), ("scale", -2.25), ("7", 1.0)];
    same_elements(&with(gpu, &set)?, &[10, 1 << 31, (-2.25f32).to_bits(), 1, 20])
}

const SIZED: &str = "
override width: u32;
@group(0) @binding(0) var<storage, read_write> out: atomic<u32>;
@compute @workgroup_size(width, 2) fn main() { atomicAdd(&out, 1u); }";

fn set_the_workgroup_size(gpu: &Gpu) -> Outcome {
    let (pipeline, out) = (compile(gpu, SIZED, None, &[("width", 7.0)])?, gpu.buffer::<u32>(1)?);
    same(pipeline.workgroup_size(), [7, 2, 1])?;
    gpu.run(|encoder| encoder.dispatch_threads(&pipeline, &[(0, out.binding())], [15, 1]))?;
    holds(&out, &[3 * 7 * 2])?;
    let too_wide = f64::from(gpu.limits().max_compute_workgroup_size_x + 1);
    refused!(
        compile(gpu, SIZED, None, &[("width", too_wide)]),
        Error::Pipeline(PipelineError::WorkgroupSize { .. })
    );
    Ok(())
}

fn needed_only_where_used(gpu: &Gpu) -> Outcome {
    let wgsl = single("override spare: u32;", "out[0] = 4u;");
    [&[][..], &[("spare", 1.0)]].into_iter().try_for_each(|overrides| {
        same_elements(&output_of(gpu, &compile(gpu, &wgsl, None, overrides)?, &[], 1)?, &[4])
    })
}

/// One that has an `@id` goes by that number alone.
fn unknown_override(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error = rule.divides(["count", "7"], ["cuont", "on", "07", "0", ""], |name| {
        with(gpu, &[(name, 1.0)])
    })?;
    says(&error, &["'subject'", "cuont", "count"])
}

fn duplicate_override(gpu: &Gpu, rule: &Rule) -> Outcome {
    says(
        &rule.divides(["shift"], ["count"], |name| with(gpu, &[("count", 1.0), (name, 1.0)]))?,
        &["'count'"],
    )
}

fn missing_override(gpu: &Gpu, rule: &Rule) -> Outcome {
    let error =
        rule.divides([&[("width", 1.0)][..]], [&[][..]], |set| compile(gpu, SIZED, None, set))?;
    says(&error, &["'subject'", "'width'"])
}

fn invalid_overrides(gpu: &Gpu, rule: &Rule) -> Outcome {
    let good = [("twice", u32::MAX.into()), ("shift", i32::MAX.into()), ("scale", f32::MAX.into())];
    let bad = [
        ("twice", -1.0),
        ("twice", 2f64.powi(32)),
        ("shift", 2f64.powi(31)),
        ("scale", 1e39),
        ("scale", f64::NAN),
    ];
    rule.divides(good, bad, |set| with(gpu, &[set]))?;
    rule.refuses(compile(gpu, SIZED, None, &[("width", 0.0)]))?;

    let tile =
        "override length: u32; override at: i32 = 7; var<workgroup> tile: array<u32, length>;";
    for body in [
        "tile[7] = 1u;",
        "out[0] = tile[at];",
        "let p = &tile; (*p)[at * 2 - 7] = 1u;",
        "out[0] = workgroupUniformLoad(&tile[7]);",
    ] {
        let sized = |length| compile(gpu, &single(tile, body), None, &[("length", length)]);
        gpu.step(body, || says(&rule.divides([8.0], [7.0], sized)?, &["index 7"]))?;
    }
    Ok(())
}
