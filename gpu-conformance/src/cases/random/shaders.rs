//! Valid WGSL with a few tokens changed. It is only compiled: a mutant may loop for ever.

use proptest::{
    collection::vec,
    prelude::*,
    sample::{Index, select},
};

use crate::{
    cases::{dispatch::MEASURE, support::*},
    messages,
};

const BUSY: &str = "
struct Item { position: vec3f, weight: f32, links: array<u32, 4> }
struct Items { count: atomic<u32>, items: array<Item> }
override width: u32 = 8;
const LIMIT = 16;
@group(0) @binding(0) var<storage, read_write> state: Items;
@group(1) @binding(0) var<uniform> turn: mat4x4f;
var<immediate> step: vec2i;
var<workgroup> tile: array<f32, LIMIT>;
var<private> seed: u32 = 1u;

fn advance(value: ptr<function, i32>, by: i32) -> bool {
    *value = (*value << 2u) % by + *value / 3;
    return *value > LIMIT || by == 0;
}

@compute @workgroup_size(width, 2)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) lane: u32) {
    var local = array<i32, 4>(1, 2, 3, 4);
    var total = step.x;
    tile[lane] = (turn * vec4f(state.items[id.x].position, 1.0)).y;
    workgroupBarrier();
    for (var i = 0; i < LIMIT; i += 1) {
        if advance(&total, local[i & 3]) { continue; }
        switch total { case 1, 2: { seed ^= 7u; } default: { break; } }
    }
    loop { seed = seed >> 1u; continuing { break if seed < 2u; } }
    while total > 0 { total -= 2; }
    state.items[atomicAdd(&state.count, 1u)].links[seed] = u32(clamp(tile[total], 0.0, 9.5));
}";

/// Tokens at the edges of the language, beside those that the shader already has.
const EXOTIC: [&str; 20] = [
    "0",
    "-1",
    "0u",
    "32u",
    "65536",
    "2147483647",
    "4294967295u",
    "1e38",
    "0.0",
    "true",
    "",
    "f16",
    "bool",
    "vec4u",
    "mat2x2f",
    "array<u32>",
    "atomic<i32>",
    "return;",
    "/*",
    "\u{1f600}",
];

/// Words and numbers, and single other characters.
fn tokens(source: &str) -> Vec<&str> {
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let runs = source
        .as_bytes()
        .chunk_by(|a, b| is_word(a) && (is_word(b) || (a.is_ascii_digit() && *b == b'.')));
    runs.map(|run| str::from_utf8(run).expect("the sources are ASCII")).collect()
}

/// Swapping a token for one of its own class often leaves a shader that is valid, and gets further.
fn class(token: &str) -> usize {
    let classes: [fn(char) -> bool; 3] =
        [|it| it.is_ascii_digit(), char::is_alphabetic, |it| "+-*/%&|^".contains(it)];
    classes.iter().position(|is| token.starts_with(is)).unwrap_or(classes.len())
}

pub fn mutant() -> impl Strategy<Value = String> {
    let change = (any::<(Index, Index)>(), 0..8usize);
    // Mostly one, since few shaders survive more. None shows that the sources are valid.
    let changes = prop_oneof![3 => vec(change.clone(), 1), 1 => vec(change, 0..4)];
    (select(&[BUSY, BUSY, BUSY, ADD, MEASURE][..]), changes).prop_map(|(source, changes)| {
        let mut tokens = tokens(source);
        let known: Vec<_> =
            tokens.iter().copied().filter(|it| !it.trim().is_empty()).chain(EXOTIC).collect();
        for ((place, choice), how) in changes {
            // Any token, or a number, a word or an operator.
            let wanted = [None, None, Some(0), Some(0), Some(0), Some(1), Some(1), Some(2)][how];
            let fits = |token: &str| wanted.is_none_or(|wanted| class(token) == wanted);
            let places: Vec<_> = (0..tokens.len()).filter(|&at| fits(tokens[at])).collect();
            let choices: Vec<_> = known.iter().copied().filter(|it| fits(it)).collect();
            if !places.is_empty() {
                tokens[*place.get(&places)] = *choice.get(&choices);
            }
        }
        tokens.concat()
    })
}

pub fn compile_only(gpu: &Gpu, wgsl: &str) -> Outcome {
    match gpu.compute_pipeline(wgsl) {
        Err(error @ Error::Device(DeviceError::Backend { .. } | DeviceError::Lost { .. })) => {
            Err(error.into())
        }
        Err(error) if [BUSY, ADD, MEASURE].contains(&wgsl) => Err(error.into()),
        Err(_) => {
            // naga logs some of the errors that it returns.
            messages::excuse("naga::");
            Ok(())
        }
        Ok(_) => Ok(()),
    }
}
