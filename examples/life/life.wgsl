// A cell's red is 1 while it lives. Green fades after its death, and blue rises with its age.
@group(0) @binding(0) var cells: texture_2d<f32>;
@group(0) @binding(1) var next: texture_storage_2d<rgba8unorm, write>;
@group(0) @binding(2) var linear: sampler;
// The side of a cell, in pixels.
@group(0) @binding(3) var<uniform> zoom: u32;

@compute @workgroup_size(8, 8)
fn advance(@builtin(global_invocation_id) id: vec3u) {
    let size = textureDimensions(cells);
    if any(id.xy >= size) {
        return;
    }
    var block = 0.0;
    for (var i = 0u; i < 9u; i++) {
        block += textureLoad(cells, (id.xy + size + vec2(i % 3u, i / 3u) - 1u) % size, 0).r;
    }
    let cell = textureLoad(cells, id.xy, 0);
    let lives = block == 3.0 || block - cell.r == 3.0;
    let living = vec4(1.0, 1.0, cell.b + 0.05, 1.0);
    let dead = vec4(0.0, cell.g * 0.95 - 0.004, 0.0, 1.0);
    textureStore(next, id.xy, select(dead, living, lives));
}

// One triangle that covers the target.
@vertex
fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4(4.0 * vec2f(vec2(index & 1u, index >> 1u)) - 1.0, 0.0, 1.0);
}

@fragment
fn fragment(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let at = pixel.xy / f32(zoom);
    let size = vec2f(textureDimensions(cells));
    let cell = textureSample(cells, linear, (floor(at) + 0.5) / size);
    let trail = textureSample(cells, linear, at / size).g;
    let ground = vec3(0.002, 0.003, 0.01) + pow(vec3(trail), vec3(4.0, 3.0, 1.5)) * vec3(0.2, 0.02, 0.16);
    let disc = 1.0 - smoothstep(0.32, 0.52, length(fract(at) - 0.5));
    let color = mix(vec3(1.0, 0.7, 0.2), vec3(0.05, 0.7, 0.9), cell.b);
    return vec4(mix(ground, color, cell.r * disc), 1.0);
}
