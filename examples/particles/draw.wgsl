// Draws each particle as a sliver that points where it is going.

struct Camera {
    // From the world to clip space.
    transform: mat4x4f,
    aspect: f32,
    // The width of a sliver.
    width: f32,
    now: u32,
}

@group(0) @binding(0) var<uniform> camera: Camera;

struct Particle {
    @location(0) position: vec3f,
    @location(1) born: u32,
    @location(2) velocity: vec3f,
    @location(3) seat: u32,
}

struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

@vertex
fn vertex(particle: Particle, @builtin(vertex_index) corner: u32) -> Vertex {
    let head = camera.transform * vec4(particle.position + 0.015 * particle.velocity, 1.0);
    let tail = camera.transform * vec4(particle.position - 0.025 * particle.velocity, 1.0);
    let along = (head.xy / head.w - tail.xy / tail.w) * vec2(camera.aspect, 1.0);
    let across = normalize(vec2(-along.y, along.x)) * vec2(1.0 / camera.aspect, 1.0) * camera.width;
    let corners = array(head + vec4(across, 0.0, 0.0), head - vec4(across, 0.0, 0.0), tail);

    // It cools from white through gold and crimson to blue, and dims with distance.
    let age = f32(camera.now - particle.born) / 300.0;
    let ember = exp(-age * vec3(2.2, 7.0, 22.0)) * vec3(1.6, 1.2, 1.0);
    let ash = smoothstep(0.15, 0.8, age) * vec3(-0.15, 0.22, 0.8);
    let glitter = 0.5 + 0.9 * pow(f32(particle.seat % 7u + 1u) / 7.0, 3.0);
    let light = glitter * (0.25 + 0.75 * smoothstep(0.4, 1.3, length(particle.velocity)));
    return Vertex(corners[corner], (ember + ash) * light * min(pow(4.4 / head.w, 3.0), 1.2));
}

@fragment
fn fragment(in: Vertex) -> @location(0) vec4f {
    return vec4(in.color, 1.0);
}
