// Sphere tracing of a small scene, with soft shadows and ambient occlusion.
// groups: 128 128
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;
const MAX_STEPS = 96;
const FAR = 20.0;
var<private> spheres: array<vec4f, 6>;

fn smin(a: f32, b: f32, k: f32) -> f32 {
    let h = clamp(0.5 + 0.5 * (b - a) / k, 0.0, 1.0);
    return mix(b, a, h) - k * h * (1.0 - h);
}

fn scene(p: vec3f) -> f32 {
    var d = p.y + 1.0;
    for (var i = 0; i < 6; i++) {
        d = smin(d, distance(p, spheres[i].xyz) - spheres[i].w, 0.3);
    }
    return d;
}

fn normalAt(p: vec3f) -> vec3f {
    var n: vec3f;
    for (var axis = 0; axis < 3; axis++) {
        var e = vec3f(0.0);
        e[axis] = 0.02;
        n[axis] = scene(p + e) - scene(p - e);
    }
    return normalize(n);
}

fn softShadow(origin: vec3f, dir: vec3f) -> f32 {
    var light = 1.0;
    for (var t = 0.1; t < 4.0;) {
        let h = scene(origin + dir * t);
        light = min(light, 8.0 * h / t);
        t += clamp(h, 0.1, 0.5);
    }
    return saturate(light);
}

fn occlusion(p: vec3f, n: vec3f) -> f32 {
    var hidden = 0.0;
    for (var i = 5.0; i > 0.0; i -= 1.0) {
        hidden += (i * 0.1 - scene(p + n * i * 0.1)) / exp2(i);
    }
    return saturate(1.0 - 3.0 * hidden);
}

@compute @workgroup_size(16, 16)
fn main(@builtin(global_invocation_id) pixel: vec3u, @builtin(num_workgroups) groups: vec3u) {
    for (var i = 0u; i < 6u; i++) {
        let centre = vec3f(f32(i) - 2.5, src[2u * i] * 0.15 - 0.5, src[2u * i + 1u] * 0.3);
        spheres[i] = vec4f(centre, 0.5);
    }
    let size = groups.xy * 16u;
    let uv = (vec2f(pixel.xy) + 0.5) / vec2f(size) * 2.0 - 1.0;
    let eye = vec3f(0.0, 0.5, -4.0);
    let dir = normalize(vec3f(uv, 1.5));

    var t = 0.0;
    var shade = 0.2;
    for (var step = 0; step < MAX_STEPS && t < FAR; step++) {
        let p = eye + dir * t;
        let d = scene(p);
        if (d < 0.001) {
            let n = normalAt(p);
            let sun = normalize(vec3f(0.6, 0.7, -0.4));
            shade = max(dot(n, sun), 0.0) * softShadow(p, sun) + 0.2 * occlusion(p, n);
            break;
        }
        t += d;
    }
    dst[pixel.y * size.x + pixel.x] = shade;
}
