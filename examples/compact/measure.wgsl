// Finds each survivor's distance from the centre.

@group(0) @binding(0) var<storage> points: array<u32>;
@group(0) @binding(1) var<storage> survivors: array<u32>;
@group(0) @binding(2) var<storage> count: array<u32, 3>;
@group(0) @binding(3) var<storage, read_write> distances: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x < count[0] {
        let point = points[survivors[id.x]];
        distances[id.x] = length(vec2f(vec2(point & 0xffff, point >> 16)));
    }
}
