//! The forms that source may take, and the limits on it.

use crate::{cases::support::*, messages};

pub(super) fn register(suite: &mut Suite) {
    cases!(suite: unused_binding_is_not_limited, large_variables_never_lose_the_device);
    cases!(suite: byte_order_mark_and_windows_line_ends, continue_may_not_skip_a_value, the_deepest_source_runs);
    cases!(suite: a_pointer_argument_is_a_whole_variable, what_no_driver_need_take);
    rules!(suite, ShaderError: over_limit);
}

fn byte_order_mark_and_windows_line_ends(gpu: &Gpu) -> Outcome {
    let windows = |body| format!("\u{feff}{}", single("// é", body).replace('\n', "\r\n"));
    let pipeline = gpu.pipeline(&windows("// one\nout[0] = 3u << out[0];"))?;
    same_elements(&output_of(gpu, &pipeline, &[], 1)?, &[3])?;
    same(pipeline.guards()[0].line, 4)?;
    let error =
        refused!(gpu.create_shader_module("subject", &windows("\nwrong;")), Error::Shader(_));
    says(&error, &["subject:4:", "wrong;"])
}

fn continue_may_not_skip_a_value(gpu: &Gpu) -> Outcome {
    let (jump, value) = ("if out[0] > 0u { continue; }", "let next = out[1] + 1u;");
    for usage in
        ["out[1] = next; break if true;", "break if next > 0u;", "if next > 0u {} break if true;"]
    {
        let module = |first, second| {
            let body = format!("loop {{ {first} {second} continuing {{ {usage} }} }}");
            gpu.create_shader_module("subject", &single("", &body))
        };
        module(value, jump)?;
        let error = refused!(module(jump, value), Error::Shader(ShaderError::Invalid { .. }));
        says(&error, &["`continue`", "subject:3:"])?;
    }
    Ok(())
}

fn a_pointer_argument_is_a_whole_variable(gpu: &Gpu) -> Outcome {
    let shader = |argument| {
        let body = format!(
            "var whole = 0u; var parts = array(0u, 0u); seven({argument}); out[0] = whole;"
        );
        gpu.compute_pipeline(&single("fn seven(to: ptr<function, u32>) { *to = 7u; }", &body))
    };
    for part in ["&parts[1]", "&parts[whole]"] {
        says(
            &refused!(shader(part), Error::Shader(ShaderError::Invalid { .. })),
            &["whole variable", part],
        )?;
    }
    same_elements(&output_of(gpu, &shader("&whole")?, &[], 1)?, &[7])
}

/// What it needs, a shader with a hole, what may fill that and what may not, and the error.
type Misuse<'a> = (Capabilities, [&'a str; 2], &'a [&'a str], &'a [&'a str], &'a str);

const MISUSES: [Misuse; 9] = [
    (
        Capabilities::empty(),
        [
            "fn leave() { discard; }
            @fragment fn draw() { loop { continuing { HOLE break if true; } } }",
            "out[0] = 1u;",
        ],
        &["leave();"],
        &["discard;", "if out[0] == 1u { discard; }"],
        "cannot `discard`",
    ),
    (
        Capabilities::empty(),
        ["@group(0) @binding(1) var<storage, HOLE> input: u32;", "out[0] = input;"],
        &["read", "read_write"],
        &["atomic"],
        "access mode",
    ),
    (
        Capabilities::empty(),
        [
            "@group(0) @binding(1) var t: texture_2d<f32>; @group(0) @binding(2) var s: sampler;
            const FAR = vec2(0, 8);",
            "out[0] = u32(textureSampleLevel(t, s, vec2(0), 0, HOLE).x + textureGather(0, t, s, vec2(0), HOLE).x);",
        ],
        &["vec2(-8, 7)", "vec2i()", "FAR - 1"],
        &["vec2(-9, 7)", "vec2(8)", "FAR"],
        "-8 to 7",
    ),
    (
        Capabilities::SHADER_INT64,
        ["", "let a = out[0]; let b = u64(a); out[0] = u32(HOLE);"],
        &["countOneBits(a)", "max(b, 1)"],
        &[
            "countOneBits(b)",
            "countLeadingZeros(b)",
            "countTrailingZeros(b)",
            "firstLeadingBit(vec2(b)).x",
            "firstTrailingBit(i64(b))",
            "reverseBits(b)",
            "extractBits(b, 1, 2)",
            "insertBits(b, b, 1, 2)",
            "out[b]",
            "vec2(a)[i64(b)]",
        ],
        "64-bit",
    ),
    (
        Capabilities::SHADER_INT64,
        [
            "@group(0) @binding(1) var t: texture_2d_array<f32>;
            @group(0) @binding(2) var s: sampler;
            @group(0) @binding(3) var w: texture_storage_2d_array<r32float, write>;",
            "let a = out[0]; let b = u64(a); HOLE;",
        ],
        &["_ = textureLoad(t, vec2(a), a, a)", "textureStore(w, vec2(a), a, vec4f())"],
        &[
            "_ = textureLoad(t, vec2(b), a, a)",
            "_ = textureLoad(t, vec2(a), a, b)",
            "_ = textureSampleLevel(t, s, vec2(0), b, 0)",
            "textureStore(w, vec2(b), a, vec4f())",
            "textureStore(w, vec2(a), b, vec4f())",
        ],
        "64-bit",
    ),
    (
        Capabilities::SHADER_F64,
        ["enable wgpu_f64; fn unused(a: f32, b: f64) { _ = HOLE; }", "out[0] = 1u;"],
        &["frexp(a)", "dpdx(a)", "sqrt(b)"],
        &["frexp(b)", "dpdx(b)", "fwidth(vec2(b))"],
        "64-bit",
    ),
    (
        Capabilities::empty(),
        ["var<HOLE> x: f32; fn put() { x = 1; } @fragment fn draw() { put(); }", "out[0] = 1u;"],
        &["private"],
        &["workgroup"],
        "only a compute shader",
    ),
    (
        Capabilities::SHADER_FLOAT32_ATOMICS,
        ["var<workgroup> sums: array<atomic<HOLE>, 2>;", "out[0] = u32(atomicLoad(&sums[1]));"],
        &["u32"],
        &["f32"],
        "storage buffer",
    ),
    (
        Capabilities::SHADER_F16,
        [
            "enable f16; struct Pushed { a: HOLE } var<immediate> it: Pushed;",
            "out[0] = u32(it.a.x);",
        ],
        &["vec2f"],
        &["vec2h"],
        "immediates",
    ),
];

fn what_no_driver_need_take(gpu: &Gpu) -> Outcome {
    for (needed, [declarations, body], good, bad, message) in MISUSES {
        let shader =
            |filling| gpu.compute_pipeline(&single(declarations, body).replace("HOLE", filling));
        if gpu.capabilities().contains(needed) {
            good.iter().try_for_each(|it| shader(it).map(drop))?;
            for filling in bad {
                gpu.step(filling, || {
                    let error =
                        refused!(shader(filling), Error::Shader(ShaderError::Invalid { .. }));
                    says(&error, &[message])
                })?;
            }
        }
    }
    Ok(())
}

fn chain(count: usize, link: impl Fn(usize) -> String) -> String {
    (1..=count).map(link).collect()
}

/// A shader that stores 7 and grows in one way, a size at which it is accepted, and one at which not.
type Shape = (&'static str, fn(usize) -> String, usize, usize);

const SHAPES: [Shape; 10] = [
    ("bytes", |n| single("", "out[0] = 7u;") + &" ".repeat(n), (4 << 20) - 200, 4 << 20),
    (
        "nesting",
        |n| single("", &format!("let x = out[0]; out[0] = 7u{};", " + x".repeat(n))),
        2030,
        2049,
    ),
    (
        "nesting",
        |n| single("", &format!("let x = out[0] + 7u; out[0] = {}x;", "~~".repeat(n))),
        1015,
        1025,
    ),
    (
        "nesting",
        |n| single("", &format!("let x = vec2(out[0] + 7u); out[0] = x{}.x;", ".yx".repeat(n))),
        2030,
        2049,
    ),
    (
        "nesting",
        |n| {
            single(
                "",
                &format!("let x = out[0] == 0u; if x{} {{ out[0] = 7u; }}", " && x".repeat(n)),
            )
        },
        2030,
        2049,
    ),
    (
        "control flow",
        |n| {
            single(
                "",
                &format!(
                    "let x = out[0]; {} {{ out[0] = 7u; }}",
                    chain(n, |i| format!("if x == {i}u {{ }} else "))
                ),
            )
        },
        500,
        501,
    ),
    // Each uses the one after it, which is the worst order.
    (
        "declarations",
        |n| {
            single(
                &format!(
                    "{} const c{} = 7u;",
                    chain(n, |i| format!("const c{i} = c{};", i + 1)),
                    n + 1
                ),
                "out[0] = c1;",
            )
        },
        16_380,
        16_385,
    ),
    (
        "declarations",
        |n| {
            single(
                &format!(
                    "{} override c{} = 7u;",
                    chain(n, |i| format!("override c{i} = c{};", i + 1)),
                    n + 1
                ),
                "out[0] = c1;",
            )
        },
        16_380,
        16_385,
    ),
    (
        "nested types",
        |n| {
            single(
                &format!(
                    "alias S0 = u32; {}",
                    chain(n, |i| format!("struct S{i} {{ a: S{} }}", i - 1))
                ),
                &format!("var s: S{n}; out[0] = s{} + 7u;", ".a".repeat(n)),
            )
        },
        64,
        65,
    ),
    (
        "nested calls",
        |n| {
            single(
                &format!(
                    "fn f0() {{ out[0] = 7u; }} {}",
                    chain(n - 1, |i| format!("fn f{i}() {{ f{}(); }}", i - 1))
                ),
                &format!("f{}();", n - 1),
            )
        },
        255,
        256,
    ),
];

/// Runs `body` on a thread with little stack, as a user's may have.
fn on_a_small_stack(body: impl FnOnce() -> Outcome + Send) -> Outcome {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(2 * MIB).spawn_scoped(scope, body);
        thread.expect("a thread starts").join().map_err(|_| failure("the thread panicked"))?
    })
}

fn over_limit(gpu: &Gpu, rule: &Rule) -> Outcome {
    let module = |wgsl: String| gpu.create_shader_module("subject", &wgsl);
    rule.accepts(module(SHAPES[0].1(SHAPES[0].2)))?;
    for (what, shape, _, too_large) in SHAPES {
        says(&rule.refuses(module(shape(too_large)))?, &["'subject'", what])?;
    }
    for bracket in ["(", "{", "[", "a<"] {
        rule.refuses(module(format!("fn f() {{ {}", bracket.repeat(1_000_000))))?;
    }
    let doubling = |n| {
        format!("fn f0() {{}} {}", chain(n, |i| format!("fn f{i}() {{ f{0}(); f{0}(); }}", i - 1)))
    };
    says(&rule.divides([10], [30], |n| module(doubling(n)))?, &["inlined"])?;

    // Only the larger of two calls counts, and no variable that is not used.
    let variables = |n| {
        format!(
            "var<private> used: array<u32, 4096>; var<private> unused: array<u32, 4096>;
            fn small() {{ var a: array<u32, 100>; a[0] = 1u; }}
            fn large() {{ var a: array<u32, 4096>; a[0] = used[0]; }}
            fn top() {{ var a: array<u32, {n}>; a[0] = 1u; small(); large(); }}"
        )
    };
    says(&rule.divides([8192], [8193], |n| module(variables(n)))?, &["variables"])?;
    let value = |n| {
        format!("@group(0) @binding(0) var<storage> all: array<u32, {n}>; fn f() {{ _ = all; }}")
    };
    says(&rule.divides([16_384], [16_385], |n| module(value(n)))?, &["one value"])
}

/// WebGPU promises 8 KiB. Past that a driver may refuse, in any stage, and the device goes on.
fn large_variables_never_lose_the_device(gpu: &Gpu) -> Outcome {
    let spill = |bytes: u32| {
        format!(
            "fn spill(at: u32) -> u32 {{
                var all: array<vec4u, {}>;
                for (var i = 0u; i < at; i++) {{ all[i * 7u] += vec4(i); }}
                return all[at * 2u].x;
            }}",
            bytes / 16
        )
    };
    let compute =
        |bytes| gpu.compute_pipeline(&single(&spill(bytes), "out[0] = spill(out[0] + 7u);"));
    let runs = |pipeline| same_elements(&output_of(gpu, &pipeline, &[], 1)?, &[2]);
    let is_explained = |error: Error| {
        // wgpu-hal returns from a refusal before it destroys its shader modules, which then go with
        // the spare device that it was tried on.
        messages::excuse("VALIDATION [VUID-vkDestroyDevice-device-05137");
        // The driver and wgpu log their own accounts of it. The layer should have nothing else.
        let logged = messages::take();
        check!(!logged.iter().any(|it| it.contains("VUID")), "the layer said: {logged:?}");
        says(&error, &["could not compile", "variables"])
    };
    compute(16 << 10).map_or_else(is_explained, runs)?;
    let fragment =
        shaded("() -> @location(0) vec4f { return vec4(f32(spill(u32(triangle.color.a)))); }");
    Recipe::new(&(fragment + &spill(16 << 10)), RGBA)
        .build(gpu)
        .map_or_else(is_explained, |_| Ok(()))?;
    runs(compute((8 << 10) - 16)?)
}

fn unused_binding_is_not_limited(gpu: &Gpu) -> Outcome {
    let shader = single("@group(1000) @binding(100000) var<storage> far: u32;", "out[0] = 7u;");
    same_elements(&output_of(gpu, &gpu.compute_pipeline(&shader)?, &[], 1)?, &[7])
}

fn the_deepest_source_runs(gpu: &Gpu) -> Outcome {
    SHAPES.iter().enumerate().try_for_each(|(index, &(what, shape, largest, _))| {
        gpu.step(format!("shape {index}, at the limit on {what}"), || {
            on_a_small_stack(|| {
                same_elements(
                    &output_of(gpu, &gpu.compute_pipeline(&shape(largest))?, &[], 1)?,
                    &[7],
                )
            })
        })
    })
}
