//! Shaders here mark each line that must get a guard with a comment, such as `// index clamp`.
//! Every other line must get none.

mod generated;
mod indices;
mod kernels;
mod loops;
mod scaling;

use naga::Module;

use super::{Guard, guard};
use crate::shader::interpreter::assert_valid;

fn guarded(source: &str) -> (Module, Vec<Guard>) {
    let mut module = naga::front::wgsl::parse_str(source)
        .unwrap_or_else(|error| panic!("{}", error.emit_to_string(source)));
    assert_valid(&module);
    let guards = guard(&mut module, source);
    assert_valid(&module);
    (module, guards)
}

/// How the guards of `source` differ from its marks, if they do.
fn mismatch(source: &str) -> Option<String> {
    let (_, guards) = guarded(source);
    let marks = (1..)
        .zip(source.lines())
        .filter_map(|(line, text)| Some((line, text.split_once(" // ")?.1)));
    let expected: Vec<_> = marks
        .flat_map(|(line, kinds)| kinds.split(", ").map(move |kind| (line, kind.to_owned())))
        .collect();
    let found: Vec<_> = guards.iter().map(|guard| (guard.line, guard.kind.to_string())).collect();
    let describe = |guard: &Guard| {
        format!("  {guard}\n  {}\n", source.lines().nth(guard.line as usize - 1).unwrap())
    };
    (found != expected).then(|| {
        format!(
            "expected {expected:?}, found:\n{}",
            guards.iter().map(describe).collect::<String>()
        )
    })
}

const PRELUDE: &str = "
struct Params { n: u32, step: u32, m: i32, size: vec2u }
@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
@group(0) @binding(2) var<uniform> params: Params;
var<immediate> pushed: Params;
var<workgroup> tile: array<u32, 256>;
var<workgroup> flag: u32;
var<private> own: array<u32, 8>;
const TABLE = array(3u, 0u, 7u, 5u);
fn bump(p: ptr<function, u32>) { *p += 1u; }
fn reset(p: ptr<function, u32>) { *p = 0u; }
fn below(i: u32, n: u32) -> bool { if i >= n { return false; } return true; }
@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(workgroup_id) group: vec3u,
        @builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_index) lane: u32) {
let n = params.n; let m = params.m; let x = src[0]; var a: array<u32, 16>;
";

/// Checks each line of `bodies` as the body of an entry point.
fn check_lines(bodies: &str) {
    let bodies = bodies.lines().filter(|body| !body.trim().is_empty());
    let wrong: String = bodies
        .filter_map(|body| Some(format!("{body}\n{}", mismatch(&format!("{PRELUDE}{body}\n}}"))?)))
        .collect();
    assert!(wrong.is_empty(), "{wrong}");
}

fn check(source: &str) {
    if let Some(wrong) = mismatch(source) {
        panic!("{wrong}");
    }
}
