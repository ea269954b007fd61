// One step: `advance` moves the survivors to `next`, `bear` adds the newborn, and `tally` tells the
// commands that follow how many there are.

struct Particle {
    position: vec3f,
    // The step of its birth.
    born: u32,
    velocity: vec3f,
    // Its number among those of that step.
    seat: u32,
}

struct Counts {
    threads: array<u32, 3>,
    // Vertices, instances, and the first of each.
    draw: array<u32, 4>,
}

@group(0) @binding(0) var<uniform> now: u32;
@group(0) @binding(1) var<storage> particles: array<Particle>;
@group(0) @binding(2) var<storage, read_write> next: array<Particle>;
@group(0) @binding(3) var<storage, read_write> filled: atomic<u32>;
@group(0) @binding(4) var<storage, read_write> counts: Counts;
// The same buffer, for the dispatch that it sizes and so may not write.
@group(0) @binding(5) var<storage> live: Counts;

override BIRTHS: u32;
const TAU = 6.2831853;
const STEP = 1.0 / 60.0;

// A whirl that spreads out from the y axis, with eddies of three sizes.
fn wind(at: vec3f) -> vec3f {
    let time = f32(now) * STEP;
    var wind = (vec3(-at.z, 0.0, at.x) * 0.8 + at * vec3(0.4, -0.8, 0.4)) / length(at);
    var scale = 2.9;
    for (var octave = 0; octave < 3; octave++) {
        let phase = at * scale + vec3(1.3, 4.1, 2.2) * scale + time * vec3(0.5, -0.4, 0.3);
        wind += (sin(phase.yzx) + cos(phase.zxy)) * 0.8 / scale;
        scale *= 2.1;
    }
    return wind;
}

// Three numbers from 0 to 1.
fn random(seed: vec3u) -> vec3f {
    var bits = seed;
    for (var round = 0; round < 4; round++) {
        bits = (bits ^ (bits >> vec3(15u)) ^ bits.yzx) * vec3(0x2c1b3c6du, 0x297a2d39u, 0x9e3779b1u);
    }
    return vec3f(bits) / 4294967296.0;
}

@compute @workgroup_size(64)
fn advance(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= live.threads[0] {
        return;
    }
    var particle = particles[id.x];
    if now - particle.born < 101u + 2u * (particle.seat % 100u) {
        particle.velocity = mix(particle.velocity, wind(particle.position), 0.1);
        particle.position += particle.velocity * STEP;
        next[atomicAdd(&filled, 1u)] = particle;
    }
}

@compute @workgroup_size(64)
fn bear(@builtin(global_invocation_id) id: vec3u) {
    if id.x < BIRTHS {
        let dice = random(vec3(id.x, now, 1u));
        // Six fans on a ring, which turns against the whirl.
        let angle = TAU * (floor(6.0 * dice.x) + 0.6 * pow(dice.y, 3.0)) / 6.0 - f32(now) * STEP;
        let outward = vec3(cos(angle), 0.0, sin(angle));
        let spray = vec3(0.0, 1.5 * pow(dice.z, 8.0), 0.0);
        next[atomicAdd(&filled, 1u)] = Particle(0.12 * outward, now, outward + spray, id.x);
    }
}

@compute @workgroup_size(1)
fn tally() {
    let count = atomicExchange(&filled, 0u);
    counts = Counts(array(count, 1u, 1u), array(3u, count, 0u, 0u));
}
