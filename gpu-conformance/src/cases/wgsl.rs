//! What WGSL defines and drivers or translators have got wrong.

use super::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: workgroup_memory_starts_at_zero, variables_start_at_zero_each_time);
    cases!(suite: signed_division, unsigned_division, float_to_integer_saturates);
    cases!(suite: widening_keeps_the_value, an_alias_is_its_type, continuing_sees_the_values_of_the_body);
}

/// The zeroing must also be over before the shader's own first store.
fn workgroup_memory_starts_at_zero(gpu: &Gpu) -> Outcome {
    let shader = |stores| {
        gpu.compute_pipeline(&format!(
            "var<workgroup> a: array<u32, 256>;
             var<workgroup> b: array<u32, 256>;
             @group(0) @binding(0) var<storage, read_write> out: array<vec2u>;
             @compute @workgroup_size(256)
             fn main(@builtin(local_invocation_index) i: u32, @builtin(global_invocation_id) id: vec3u) {{
                 {stores}
                 workgroupBarrier();
                 out[id.x] = vec2(a[255u - i], b[255u - i]);
             }}"
        ))
    };
    let pipelines = [shader("a[i] = ~0u; b[i] = ~0u;")?, shader("a[i] = i + 1u;")?];
    let out = gpu.buffer::<[u32; 2]>(4096 * 256)?;
    gpu.run(|encoder| {
        pipelines
            .iter()
            .try_for_each(|it| encoder.dispatch_workgroups(it, &[(0, out.binding())], 4096))
    })?;
    holds(&out, &Vec::from_iter((0..256).map(|i| [256 - i, 0])).repeat(4096))
}

fn variables_start_at_zero_each_time(gpu: &Gpu) -> Outcome {
    let pipeline = gpu.pipeline(&single(
        "var<private> total: u32;
         fn fresh(at: u32) -> u32 { var words: array<u32, 4>; words[at] += 1u; return words[0] + words[1] + words[2]; }",
        "for (var i = 0u; i < arrayLength(&out); i++) {
             var count: u32;
             count += 10u;
             total += 100u;
             out[i] = total + count + fresh(i);
         }",
    ))?;
    (0..2).try_for_each(|_| same_elements(&output_of(gpu, &pipeline, &[], 3)?, &[111, 211, 311]))
}

/// Evaluates an expression of `a` and `b` on each pair. They come from a buffer, so nothing is folded.
fn evaluate<T: Pod>(
    gpu: &Gpu,
    scalar: &str,
    expression: &str,
    pairs: &[[T; 2]],
) -> Result<Vec<u32>> {
    let pipeline = gpu.compute_pipeline(&single(
        &format!("@group(0) @binding(1) var<storage> pairs: array<vec2<{scalar}>>;"),
        &format!(
            "for (var i = 0u; i < arrayLength(&out); i++) {{
                 let a = pairs[i].x; let b = pairs[i].y; out[i] = bitcast<u32>({expression});
             }}"
        ),
    ))?;
    output_of(gpu, &pipeline, &[("pairs", gpu.buffer_from(pairs)?.binding())], pairs.len())
}

fn every_pair<T: Copy>(values: &[T]) -> Vec<[T; 2]> {
    values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])).collect()
}

/// Where Rust has no quotient, WGSL's is the dividend and its remainder is 0.
fn signed_division(gpu: &Gpu) -> Outcome {
    let pairs = every_pair(&[0, 1, -1, 2, -2, 7, -7, i32::MIN, i32::MAX]);
    let expected =
        |f: fn(i32, i32) -> i32| Vec::from_iter(pairs.iter().map(|&[a, b]| f(a, b) as u32));
    same_elements(
        &evaluate(gpu, "i32", "a / b", &pairs)?,
        &expected(|a, b| a.checked_div(b).unwrap_or(a)),
    )?;
    same_elements(
        &evaluate(gpu, "i32", "a % b", &pairs)?,
        &expected(|a, b| a.checked_rem(b).unwrap_or(0)),
    )
}

fn unsigned_division(gpu: &Gpu) -> Outcome {
    let pairs = every_pair(&[0, 1, 2, 7, 1 << 31, u32::MAX]);
    let expected = |f: fn(u32, u32) -> u32| Vec::from_iter(pairs.iter().map(|&[a, b]| f(a, b)));
    same_elements(
        &evaluate(gpu, "u32", "a / b", &pairs)?,
        &expected(|a, b| a.checked_div(b).unwrap_or(a)),
    )?;
    same_elements(
        &evaluate(gpu, "u32", "a % b", &pairs)?,
        &expected(|a, b| a.checked_rem(b).unwrap_or(0)),
    )
}

/// To the nearest integer that an `f32` can also hold.
fn float_to_integer_saturates(gpu: &Gpu) -> Outcome {
    let pairs = [-1e20f32, -1.9, 1.9, 1e20].map(|a| [a, 0.0]);
    same_elements(&evaluate(gpu, "f32", "u32(a)", &pairs)?, &[0, 0, 1, 0xffff_ff00])?;
    same_elements(&evaluate(gpu, "f32", "i32(a)", &pairs)?, &[1 << 31, u32::MAX, 1, 0x7fff_ff80])
}

fn widening_keeps_the_value(gpu: &Gpu) -> Outcome {
    gpu.require(Capabilities::SHADER_INT64)?;
    let pairs = [1, 1 << 31, u32::MAX].map(|a| [a, 0]);
    same_elements(&evaluate(gpu, "u32", "i32(i64(a) >> 32u)", &pairs)?, &[0; 3])?;
    let high = evaluate(gpu, "u32", "u32(vec2<u64>(vec2(i32(a))).x >> 32u)", &pairs)?;
    same_elements(&high, &[0, u32::MAX, u32::MAX])
}

/// As they were when the body made them, although it then changes what they came from.
fn continuing_sees_the_values_of_the_body(gpu: &Gpu) -> Outcome {
    let body = "var i = 0u;
        for (var turns = 0; turns < 2; turns++) {
            loop {
                let seen = i; let place = &out[i]; let last = i % 2u == 1u;
                i = 3u;
                continuing { *place += seen + 10u; i = seen + 1u; break if last; }
            }
        }";
    same_elements(&output_of(gpu, &gpu.pipeline(&single("", body))?, &[], 4)?, &[10, 11, 12, 13])
}

fn an_alias_is_its_type(gpu: &Gpu) -> Outcome {
    let declarations = "alias Pair = array<u32, 2>; alias Word = u32;
        struct Held { pair: array<u32, 2> }
        const FIRST = Pair(1, 2);
        override LENGTH: Word = 3; var<workgroup> tile: array<Word, LENGTH>;
        fn swapped(pair: array<u32, 2>) -> Pair { return array(pair[1], pair[0]); }";
    let body = "var held = Held(FIRST); held.pair = swapped(held.pair);
        tile[2] = u32(modf(f32(held.pair[0])).whole);
        out[0] = workgroupUniformLoad(&tile[2]); out[1] = held.pair[1];";
    same_elements(&output_of(gpu, &gpu.pipeline(&single(declarations, body))?, &[], 2)?, &[2, 1])
}
