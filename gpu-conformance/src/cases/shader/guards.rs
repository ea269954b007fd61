//! Shaders that go out of range or wrap around, run for real. None is endless.

use GuardKind::*;

use crate::cases::support::*;

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: stray_indices_stay_in_their_variable, stray_reads_stay_in_their_value, stray_buffer_writes);
    cases!(suite: stray_atomics, stray_columns_of_a_uniform, shift_counts_wrap, loops_that_wrap_and_end, counted_loops_run_in_full);
    cases!(suite: barriers_in_guarded_loops, reports, overrides_take_part_in_proofs, unguarded);
}

/// Indices past an array of four, from just past it to those whose byte offset wraps around.
const STRAY: [u32; 10] = [4, 5, 7, 8, 16, 1000, 1 << 30, (1 << 30) + 4, 1 << 31, u32::MAX];
const CANARY: u32 = 0xca7a_57e5;

const GIVEN: &str = "@group(0) @binding(1) var<uniform> given: vec4u;";

fn output(gpu: &Gpu, pipeline: &ComputePipeline, given: [u32; 4], len: usize) -> Result<Vec<u32>> {
    output_of(gpu, pipeline, &[("given", Binding::value(&given))], len)
}

fn kinds(pipeline: &ComputePipeline) -> Vec<GuardKind> {
    pipeline.guards().iter().map(|guard| guard.kind).collect()
}

fn stray_indices_stay_in_their_variable(gpu: &Gpu) -> Outcome {
    let declarations = format!(
        "{GIVEN}
        struct Fenced {{ before: array<u32, 4>, inside: array<u32, 4>, lanes: vec4u, after: array<u32, 4> }}
        var<private> own: Fenced;
        var<workgroup> tile: Fenced;
        fn poke(to: ptr<function, Fenced>, index: u32) {{ (*to).inside[index] = 1u; }}"
    );
    let pokes = [
        ("local", "local.inside[given.x] = 1u;"),
        ("local", "local.inside[i32(given.x)] = 1u;"),
        ("local", "local.lanes[given.x] = 1u;"),
        ("local", "poke(&local, given.x);"),
        ("own", "own.inside[given.x] = 1u;"),
        ("tile", "tile.inside[given.x] = 1u;"),
    ];
    for (variable, poke) in pokes {
        let body = format!(
            "var local: Fenced;
            let fence = array(given.y, given.y, given.y, given.y);
            {variable} = Fenced(fence, array<u32, 4>(), vec4u(), fence);
            {poke}
            for (var i = 0u; i < 4u; i++) {{
                out[i] = {variable}.before[i];
                out[4u + i] = {variable}.after[i];
                out[8] += {variable}.inside[i] + {variable}.lanes[i];
            }}"
        );
        let pipeline = gpu.pipeline(&single(&declarations, &body))?;
        let expected = [&[CANARY; 8][..], &[1]].concat();
        for index in STRAY {
            gpu.step(format!("{poke} at {index}"), || {
                same_elements(&output(gpu, &pipeline, [index, CANARY, 0, 0], 9)?, &expected)
            })?;
        }
    }
    Ok(())
}

fn stray_reads_stay_in_their_value(gpu: &Gpu) -> Outcome {
    let pipeline = gpu.pipeline(&single(
        &format!(
            "{GIVEN} const TABLE = array(1u, 2u, 3u, 4u);
            struct Pushed {{ lanes: vec4u, fence: vec4u }}
            var<immediate> pushed: Pushed;"
        ),
        "let one = given.y;
        let copy = array(one, one + 1u, one + 2u, one + 3u);
        var square = mat4x2f(vec2f(1), vec2f(2), vec2f(3), vec2f(4));
        out[0] = TABLE[given.x];
        out[1] = copy[given.x];
        out[2] = (vec4(0u, 1u, 2u, 3u) + one)[given.x];
        out[3] = u32(square[given.x][given.x]);
        out[4] = pushed.lanes[given.x];",
    ))?;
    let pushed = [1, 2, 3, 4, CANARY, CANARY, CANARY, CANARY];
    for index in STRAY {
        let given = [index, 1, 0, 0];
        let bindings = [("given", Binding::value(&given)), ("pushed", Binding::value(&pushed))];
        same_elements(&output_of(gpu, &pipeline, &bindings, 5)?, &[4; 5])?;
    }
    Ok(())
}

fn stray_columns_of_a_uniform(gpu: &Gpu) -> Outcome {
    let declarations = format!("{GIVEN} @group(0) @binding(2) var<uniform> pairs: mat4x2f;");
    let body = "out[0] = u32(pairs[given.x].x); out[1] = u32(pairs[given.x][given.x]);";
    let pipeline = gpu.pipeline(&single(&declarations, body))?;
    let pairs = [1f32, 2., 3., 4., 5., 6., 7., 8.];
    for index in STRAY {
        let given = [index, 0, 0, 0];
        let bindings = [("given", Binding::value(&given)), ("pairs", Binding::value(&pairs))];
        same_elements(&output_of(gpu, &pipeline, &bindings, 2)?, &[7, 8])?;
    }
    Ok(())
}

/// Runs `wgsl` on four words in the middle of a buffer, with each stray index, and checks the rest.
fn spares_the_neighbours(gpu: &Gpu, wgsl: &str) -> Outcome {
    let (pipeline, buffer) = (gpu.pipeline(wgsl)?, gpu.buffer_from(&[CANARY; 3 * BLOCK])?);
    for index in STRAY {
        let given = [index, 0, 0, 0];
        let bindings = [(0, buffer.slice(BLOCK..BLOCK + 4).binding()), (1, Binding::value(&given))];
        gpu.run(|encoder| encoder.dispatch_workgroups(&pipeline, &bindings, 1))?;
    }
    holds(buffer.slice(..BLOCK), &[CANARY; BLOCK])?;
    holds(buffer.slice(BLOCK + 4..), &[CANARY; 2 * BLOCK - 4])
}

fn stray_buffer_writes(gpu: &Gpu) -> Outcome {
    spares_the_neighbours(gpu, &single(GIVEN, "out[given.x] = 1u; out[9] = 1u;"))
}

fn stray_atomics(gpu: &Gpu) -> Outcome {
    let shader = |body| single(GIVEN, body).replace("out: array<u32>", "out: array<atomic<u32>>");
    let stray =
        "atomicStore(&out[given.x], atomicAdd(&out[given.x], 1u)); atomicMax(&out[9], 0xffffffffu);
        _ = atomicCompareExchangeWeak(&out[given.x], 0xca7a57e5u, 1u).exchanged;";
    spares_the_neighbours(gpu, &shader(stray))?;
    let inside =
        "atomicAdd(&out[given.x], 5u); atomicStore(&out[2], atomicAdd(&out[given.x], 2u));";
    same_elements(&output(gpu, &gpu.pipeline(&shader(inside))?, [1, 0, 0, 0], 3)?, &[0, 7, 5])
}

fn shift_counts_wrap(gpu: &Gpu) -> Outcome {
    let body = "out[0] = given.x << given.y; out[1] = given.x >> given.y;
        out[2] = u32(i32(given.x) >> given.y); out[3] = (given.xx << given.zy).y;";
    let (pipeline, value) = (gpu.pipeline(&single(GIVEN, body))?, 0x8765_4321u32);
    for count in [0, 31, 32, 33, 64, 100, u32::MAX] {
        let (left, signed) = (value.wrapping_shl(count), (value as i32).wrapping_shr(count));
        let expected = [left, value.wrapping_shr(count), signed as u32, left];
        same_elements(&output(gpu, &pipeline, [value, count, 0, 0], 4)?, &expected)?;
    }
    Ok(())
}

fn loops_that_wrap_and_end(gpu: &Gpu) -> Outcome {
    const STEP: u32 = 0x2800_0000;
    type Test = fn(u32, u32) -> bool;
    let loops: [(&str, Test, u32, GuardKind); 5] = [
        (
            "for (var i = given.x; i < given.y; i += given.z) {",
            |i, n| i < n,
            0xf800_0000,
            WrapCheck,
        ),
        ("for (var i = given.x; i > given.y; i += given.z) {", |i, n| i > n, 3, WrapCheck),
        ("for (var i = given.x; i != given.y; i += given.z) {", |i, n| i != n, 3, WrapCheck),
        (
            "for (var i = i32(given.x); i >= i32(given.y); i += i32(given.z)) {",
            |i, n| i as i32 >= n as i32,
            0x8000_0004,
            WrapCheck,
        ),
        // Its own test never fails.
        (
            "for (var i = given.x; i <= 0xffffffffu; i += given.z) { if i == given.y { break; }",
            |i, n| i != n,
            3,
            WrapCounter,
        ),
    ];
    for (head, goes_on, bound, kind) in loops {
        let pipeline = gpu.pipeline(&single(GIVEN, &format!("{head} out[0] += 1u; }}")))?;
        let values = std::iter::successors(Some(STEP + 3), |i| Some(i.wrapping_add(STEP)));
        let count = values.take(32).take_while(|&i| goes_on(i, bound)).count() as u32;
        check!((7..32).contains(&count), "{head} must wrap around and then end");
        gpu.step(head, || {
            same(kinds(&pipeline), vec![kind])?;
            same_elements(&output(gpu, &pipeline, [STEP + 3, bound, STEP, 0], 1)?, &[count])
        })?;
    }
    Ok(())
}

fn counted_loops_run_in_full(gpu: &Gpu) -> Outcome {
    let body = "for (var first = 1u; first <= 30u; first++) {
        var n = first * given.x;
        while n != 1u { out[0] += 1u; if n % 2u == 0u { n /= 2u; continue; } n = 3u * n + 1u; }
    }";
    let pipeline = gpu.pipeline(&single(GIVEN, body))?;
    let collatz = |&n: &u32| (n != 1).then(|| if n % 2 == 0 { n / 2 } else { 3 * n + 1 });
    let steps =
        (1..=30).map(|first| std::iter::successors(Some(first), collatz).count() as u32 - 1);
    same(kinds(&pipeline), vec![LoopCounter])?;
    same_elements(&output(gpu, &pipeline, [1, 0, 0, 0], 1)?, &[steps.sum()])
}

fn barriers_in_guarded_loops(gpu: &Gpu) -> Outcome {
    let pipeline = gpu.pipeline(&format!(
        "{GIVEN} @group(0) @binding(0) var<storage, read_write> out: array<u32>;
        var<workgroup> ring: array<u32, 64>;
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) lane: u32) {{
            var value = lane;
            for (var i = 0u; i < given.x; i += given.y) {{
                for (var s = 1u; s < given.y; s *= 2u) {{
                    ring[lane] = value;
                    workgroupBarrier();
                    value = ring[(lane + s) % 64u];
                    workgroupBarrier();
                }}
            }}
            out[lane] = value;
        }}"
    ))?;
    same(kinds(&pipeline), vec![WrapCheck, WrapCounter])?;
    let expected = Vec::from_iter((0..64).map(|lane| (lane + 3 * 7) % 64));
    same_elements(&output(gpu, &pipeline, [24, 8, 0, 0], 64)?, &expected)
}

fn reports(gpu: &Gpu) -> Outcome {
    let pipeline = gpu.pipeline(
        "@group(0) @binding(0) var<storage, read_write> out: array<u32>;
        var<workgroup> tile: array<u32, 64>;
        fn unused() { loop {} }
        @compute @workgroup_size(64) fn main(@builtin(local_invocation_index) lane: u32) {
            for (var i = 0u; i < out[0]; i++) { tile[lane] += i << (lane % 32u); }
            out[1] = tile[lane + 1u];
            while out[2] != 0u { out[2] >>= lane; }
        }",
    )?;
    let found = Vec::from_iter(pipeline.guards().iter().map(|guard| (guard.line, guard.kind)));
    same(found, vec![(6, IndexClamp), (7, LoopCounter), (7, ShiftMask)])?;
    let text = pipeline.guards()[0].to_string();
    check!(["line 6", "0 to 63", "1 to 64"].iter().all(|part| text.contains(part)), "{text}");
    Ok(())
}

fn overrides_take_part_in_proofs(gpu: &Gpu) -> Outcome {
    let wgsl = single(
        "override length: u32; override count: u32; var<workgroup> tile: array<u32, length>;",
        "for (var i = 0u; i < count; i++) { tile[i] = i; } out[0] = tile[7];",
    );
    for (count, guards, last) in [(8.0, vec![], 7), (9.0, vec![IndexClamp], 8)] {
        let pipeline = compile(gpu, &wgsl, None, &[("length", 8.0), ("count", count)])?;
        same(kinds(&pipeline), guards)?;
        same_elements(&output_of(gpu, &pipeline, &[], 1)?, &[last])?;
    }
    Ok(())
}

fn unguarded(gpu: &Gpu) -> Outcome {
    let body = "var a = array(5u, 6u, 7u); for (var i = 0u; i <= given.x; i++) { out[i] = a[i] << given.y; }";
    let module = gpu.create_shader_module("", &single(GIVEN, body))?;
    let descriptor = ComputePipelineDescriptor::new(&module);
    let guarded = gpu.create_compute_pipeline(&descriptor)?;
    // SAFETY: it is only run with a bound of 2 and a shift by 1, on three words.
    let bare = unsafe { gpu.create_compute_pipeline_unguarded(&descriptor) }?;
    same([kinds(&guarded), kinds(&bare)], [vec![WrapCheck, IndexClamp, ShiftMask], vec![]])?;
    for pipeline in [guarded, bare] {
        same_elements(&output(gpu, &pipeline, [2, 1, 0, 0], 3)?, &[10, 12, 14])?;
    }
    Ok(())
}
