// Turns timestamps from the device's ticks into nanoseconds. A 64-bit number is its low word and then
// its high one.

// Nanoseconds in a tick: the whole ones, and the rest in units of 2^-32.
override WHOLE: u32;
override FRACTION: u32;

@group(0) @binding(0) var<storage, read_write> times: array<vec2u>;

fn add(a: vec2u, b: vec2u) -> vec2u {
    let sum = a + b;
    return vec2(sum.x, sum.y + u32(sum.x < a.x));
}

fn multiply(a: u32, b: u32) -> vec2u {
    let x = vec2(a & 0xffffu, a >> 16u);
    let y = vec2(b & 0xffffu, b >> 16u);
    let middle = x * y.yx;
    let low = middle << vec2(16u);
    let high = middle >> vec2(16u);
    return add(add(x * y, vec2(low.x, high.x)), vec2(low.y, high.y));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= arrayLength(&times) { return; }
    let ticks = times[id.x];
    let whole = multiply(ticks.x, WHOLE) + vec2(0u, ticks.y * WHOLE);
    let fraction = add(multiply(ticks.y, FRACTION), vec2(multiply(ticks.x, FRACTION).y, 0u));
    times[id.x] = add(whole, fraction);
}
