// Conjugate gradients for A x = b, where A is the five-point Laplacian on a square grid.
//
// An iteration is two dispatches, `turn` and `advance`. Each ends a dot product with one partial sum
// for each workgroup, and every workgroup of the next adds those up for itself.

override SIZE: u32;
override GROUPS: u32;
override TOLERANCE: f32;

const THREADS = 256u;

struct Status {
    iterations: u32,
    converged: u32,
    // |r| / |b|, as of the last `monitor`.
    residual: f32,
    bb: f32,
    rr: f32,
    previous_rr: f32,
}

@group(0) @binding(0) var<storage> b: array<f32>;
@group(0) @binding(1) var<storage, read_write> x: array<f32>;
@group(0) @binding(2) var<storage, read_write> r: array<f32>;
@group(0) @binding(3) var<storage, read_write> p: array<f32>;
@group(0) @binding(4) var<storage> previous_p: array<f32>;
@group(0) @binding(5) var<storage, read_write> rr_parts: array<f32>;
@group(0) @binding(6) var<storage, read_write> pap_parts: array<f32>;
@group(0) @binding(7) var<storage, read_write> status: Status;
@group(0) @binding(8) var<storage, read_write> counts: array<u32, 3>;

struct Thread {
    @builtin(global_invocation_id) global: vec3u,
    @builtin(workgroup_id) group: vec3u,
    @builtin(local_invocation_index) local: u32,
}

var<workgroup> terms: array<f32, THREADS>;

// The sum of `term` over the workgroup.
fn sum(local: u32, term: f32) -> f32 {
    terms[local] = term;
    for (var step = THREADS / 4; step > 0; step /= 4) {
        workgroupBarrier();
        if local < step {
            terms[local] += terms[local + step] + terms[local + 2 * step] + terms[local + 3 * step];
        }
    }
    return workgroupUniformLoad(&terms[0]);
}

fn total_rr(local: u32) -> f32 {
    var term = 0.0;
    for (var i = local; i < GROUPS; i += THREADS) {
        term += rr_parts[i];
    }
    return sum(local, term);
}

fn total_pap(local: u32) -> f32 {
    var term = 0.0;
    for (var i = local; i < GROUPS; i += THREADS) {
        term += pap_parts[i];
    }
    return sum(local, term);
}

// A small grid is solved exactly between two `monitor`s, and must then stand still.
fn ratio(above: f32, below: f32) -> f32 {
    return select(0.0, above / below, below > 1e-30);
}

// The cells left of, right of, above and below one. Outside the grid, the cell itself with weight 0.
struct Neighbours {
    cells: vec4u,
    weights: vec4f,
}

fn neighbours(i: u32) -> Neighbours {
    let inside = vec4(i % SIZE, i % SIZE + 1, i / SIZE, i / SIZE + 1) != vec4(0, SIZE, 0, SIZE);
    return Neighbours(select(vec4(i), vec4(i - 1, i + 1, i - SIZE, i + SIZE), inside), vec4f(inside));
}

// Differences come first: they are exact where neighbours are close, and 4 * centre - sum is not.
fn laplacian(centre: f32, around: vec4f, weights: vec4f) -> f32 {
    return dot(centre - around * weights, vec4(1.0));
}

// x = 0, r = b, and no direction yet.
@compute @workgroup_size(THREADS)
fn start(thread: Thread) {
    var rr = 0.0;
    for (var i = thread.global.x; i < SIZE * SIZE; i += GROUPS * THREADS) {
        x[i] = 0.0;
        p[i] = 0.0;
        r[i] = b[i];
        rr += b[i] * b[i];
    }
    rr = sum(thread.local, rr);
    if thread.local == 0 {
        rr_parts[thread.group.x] = rr;
    }
    if thread.global.x == 0 {
        status = Status();
    }
}

fn turned(i: u32, beta: f32) -> f32 {
    return r[i] + beta * previous_p[i];
}

// p = r + beta p, and p . A p.
@compute @workgroup_size(THREADS)
fn turn(thread: Thread) {
    let rr = total_rr(thread.local);
    let beta = ratio(rr, status.previous_rr);
    var pap = 0.0;
    for (var i = thread.global.x; i < SIZE * SIZE; i += GROUPS * THREADS) {
        let near = neighbours(i);
        let at = near.cells;
        let around = vec4(turned(at.x, beta), turned(at.y, beta), turned(at.z, beta), turned(at.w, beta));
        let centre = turned(i, beta);
        p[i] = centre;
        pap += centre * laplacian(centre, around, near.weights);
    }
    pap = sum(thread.local, pap);
    if thread.local == 0 {
        pap_parts[thread.group.x] = pap;
    }
    if thread.global.x == 0 {
        status.rr = rr;
    }
}

// x += alpha p, r -= alpha A p, and r . r. Computing A p again is cheaper than storing it.
@compute @workgroup_size(THREADS)
fn advance(thread: Thread) {
    let alpha = ratio(status.rr, total_pap(thread.local));
    var rr = 0.0;
    for (var i = thread.global.x; i < SIZE * SIZE; i += GROUPS * THREADS) {
        let near = neighbours(i);
        let at = near.cells;
        let centre = p[i];
        let residual = r[i] - alpha * laplacian(centre, vec4(p[at.x], p[at.y], p[at.z], p[at.w]), near.weights);
        x[i] += alpha * centre;
        r[i] = residual;
        rr += residual * residual;
    }
    rr = sum(thread.local, rr);
    if thread.local == 0 {
        rr_parts[thread.group.x] = rr;
    }
    if thread.global.x == 0 {
        status.previous_rr = status.rr;
        status.iterations++;
    }
}

// Sizes the iterations that follow: once the residual is small enough, they launch nothing.
@compute @workgroup_size(THREADS)
fn monitor(thread: Thread) {
    let rr = total_rr(thread.local);
    if thread.local == 0 {
        if status.iterations == 0 {
            status.bb = rr;
        }
        status.residual = sqrt(ratio(rr, status.bb));
        let converged = status.residual < TOLERANCE;
        status.converged = u32(converged);
        counts = array(select(GROUPS, 0, converged), 1, 1);
    }
}
