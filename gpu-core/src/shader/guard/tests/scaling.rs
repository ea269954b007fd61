//! The analysis counts its steps, so its growth is tested without a clock.

use super::{
    super::{GuardKind, analysis::Analysis, shader::Shader},
    guarded,
};
use crate::shader::interpreter::parse;

fn shader(functions: &str, body: &str) -> String {
    format!(
        "@group(0) @binding(0) var<storage, read_write> data: array<u32>; var<workgroup> a: array<u32, 16>;
         {functions} @compute @workgroup_size(1) fn main() {{ let x = data[0]; var k = 0u; {body} }}"
    )
}

fn repeat(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

/// Each function calls the one before twice, so following every call would never finish.
fn doubling_calls(count: usize) -> String {
    let calls = repeat(count, |i| format!("fn f{}(i: u32) {{ f{i}(i); f{i}(i + 1u); }}", i + 1));
    shader(&format!("fn f0(i: u32) {{ a[i] = 0u; }} {calls}"), &format!("f{count}(0u);"))
}

#[test]
fn work_grows_in_step_with_the_shader() {
    type Shape = fn(usize) -> String;
    let shapes: [(&str, Shape); 6] = [
        ("loops", |n| shader("", &"for (var i = 0u; i < 16u; i++) { a[i] += k; k++; }".repeat(n))),
        ("early returns", |n| {
            shader("", &repeat(n, |i| format!("if data[{i}] == x {{ return; }} a[x + {i}u] = 0u;")))
        }),
        ("branches", |n| shader("", &"if data[k] > x { k++; } a[k] = 0u;".repeat(n))),
        ("variables", |n| {
            shader(
                "",
                &repeat(n, |i| {
                    format!("var v{i} = 0u; if x > {i}u {{ v{i} = 3u; }} a[v{i}] = 0u;")
                }),
            )
        }),
        ("breaks", |n| {
            shader(
                "",
                &format!("loop {{ {} }}", "k += x; if k == 9u { break; } a[k] = 0u;".repeat(n)),
            )
        }),
        ("calls", doubling_calls),
    ];
    for (name, shape) in shapes {
        let [small, large] = [250, 1000].map(|count| {
            let module = stacker::grow(64 << 20, || parse(&shape(count)).unwrap());
            Analysis::of(&Shader::new(&module)).work
        });
        assert!(small > 0 && large < 5 * small, "{name}: {small} steps, then {large}");
    }
}

#[test]
fn nested_loops_are_not_analysed_once_for_each_outer_guess() {
    let [shallow, deep] = [10, 40].map(|depth| {
        let loops = repeat(depth, |i| format!("for (var i{i} = 0u; i{i} < 4u; i{i}++) {{"));
        let source = shader("", &format!("{loops} a[x] = 0u; {}", "}".repeat(depth)));
        let module = stacker::grow(64 << 20, || parse(&source).unwrap());
        Analysis::of(&Shader::new(&module)).work
    });
    // Each level also adds a condition for the levels inside to look through.
    assert!(deep < 4 * 4 * shallow, "{shallow} steps, then {deep}");
}

#[test]
fn a_call_that_is_not_followed_is_still_guarded() {
    let (_, guards) = guarded(&doubling_calls(40));
    assert_eq!(guards.iter().map(|guard| guard.kind).collect::<Vec<_>>(), [GuardKind::IndexClamp]);
}

#[test]
fn a_shader_too_tangled_to_analyse_is_guarded_throughout() {
    // Each variable differs at each exit.
    let variables = repeat(1500, |i| format!("var v{i} = 0u;"));
    let exits = repeat(1500, |i| format!("v{i} = x; if x == {i}u {{ break; }}"));
    let (_, guards) =
        guarded(&shader("", &format!("{variables} loop {{ {exits} break; }} a[x & 1u] = 0u;")));
    assert_eq!(
        guards.iter().map(|guard| guard.kind).collect::<Vec<_>>(),
        [GuardKind::LoopCounter, GuardKind::IndexClamp]
    );
    assert!(guards[0].reason.contains("too complex"));
}
