// A Gaussian blur, as one pass along the rows and one down the columns. Past an edge, the edge repeats.
//
// Colours are weighted by their alpha meanwhile, so that what is invisible does not bleed.

// Pixels have four 16-bit channels.
@group(0) @binding(0) var<storage, read_write> pixels: array<vec2u>;
@group(0) @binding(1) var<storage, read_write> halfway: array<vec4f>;
@group(0) @binding(2) var<storage> weights: array<f32>;
@group(0) @binding(3) var<uniform> size: vec2u;

// The index of the pixel that tap number `tap` reads for the pixel `at`.
fn tapped(at: vec2u, axis: vec2i, tap: u32) -> u32 {
    let offset = i32(tap) - i32(arrayLength(&weights) / 2);
    let near = vec2u(clamp(vec2i(at) + axis * offset, vec2(0), vec2i(size) - 1));
    return near.y * size.x + near.x;
}

@compute @workgroup_size(16, 16)
fn rows(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= size) {
        return;
    }
    var sum = vec4f();
    for (var tap = 0u; tap < arrayLength(&weights); tap++) {
        let pixel = pixels[tapped(id.xy, vec2(1, 0), tap)];
        let colour = vec4(unpack2x16unorm(pixel.x), unpack2x16unorm(pixel.y));
        sum += weights[tap] * colour.a * vec4(colour.rgb, 1.0);
    }
    halfway[id.y * size.x + id.x] = sum;
}

@compute @workgroup_size(16, 16)
fn columns(@builtin(global_invocation_id) id: vec3u) {
    if any(id.xy >= size) {
        return;
    }
    var sum = vec4f();
    for (var tap = 0u; tap < arrayLength(&weights); tap++) {
        sum += weights[tap] * halfway[tapped(id.xy, vec2(0, 1), tap)];
    }
    let colour = vec4(sum.rgb / max(sum.a, 1e-30), sum.a);
    pixels[id.y * size.x + id.x] = vec2(pack2x16unorm(colour.rg), pack2x16unorm(colour.ba));
}
