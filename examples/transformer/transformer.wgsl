// The kernels of a decoder-only transformer, for one token.

// Both are multiples of 4 * LANES.
override WIDTH: u32;
override HIDDEN: u32;
override VOCABULARY: u32;

// The most tokens, and the width of an attention head in vec4s.
const CONTEXT = 256u;
const HEAD = 16u;
// A workgroup multiplies ROWS rows of a matrix, with LANES threads on each: a power of 4.
const ROWS = 4u;
const LANES = 64u;

struct Text {
    position: u32,
    tokens: array<u32>,
}

@group(0) @binding(0) var<storage, read_write> text: Text;
@group(0) @binding(1) var<storage> weights: array<vec4f>;
// Slices of one arena. Only `output` is written, but plain wgpu needs all declared alike.
@group(0) @binding(2) var<storage, read_write> input: array<vec4f>;
@group(0) @binding(3) var<storage, read_write> output: array<f32>;
@group(0) @binding(4) var<storage, read_write> gate: array<vec4f>;
@group(0) @binding(5) var<storage, read_write> keys: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> values: array<vec4f>;

struct Thread {
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) local: u32,
}

// `weights` has a row for each token, and then one for each position.
@compute @workgroup_size(64)
fn embed(@builtin(global_invocation_id) id: vec3u) {
    let token = weights[(text.tokens[text.position] * WIDTH + id.x) / 4];
    let position = weights[((VOCABULARY + text.position) * WIDTH + id.x) / 4];
    output[id.x] = (token + position)[id.x % 4];
}

var<workgroup> lanes: array<vec2f, ROWS * LANES>;

fn row(thread: Thread) -> u32 {
    return thread.group.x * ROWS + thread.local / LANES;
}

fn leads_row(thread: Thread) -> bool {
    return thread.local % LANES == 0;
}

// Gives the thread that leads a row the sum of its lanes' terms.
fn row_sum(thread: Thread, term: vec2f) -> vec2f {
    let local = thread.local;
    var sum = term;
    lanes[local] = sum;
    for (var step = LANES / 4; step > 0; step /= 4) {
        workgroupBarrier();
        if local % LANES < step {
            sum += lanes[local + step] + lanes[local + 2 * step] + lanes[local + 3 * step];
            lanes[local] = sum;
        }
    }
    return sum;
}

// A row of `weights` times `input`, and `input` times itself.
fn products(thread: Thread) -> vec2f {
    var term = vec2f();
    for (var step = 0u; step < WIDTH / 4 / LANES; step++) {
        let column = step * LANES + thread.local % LANES;
        let x = input[column];
        term += vec2(dot(weights[row(thread) * (WIDTH / 4) + column], x), dot(x, x));
    }
    return row_sum(thread, term);
}

// A row of `weights` times `input`, normalised by its root mean square.
fn projection(thread: Thread) -> f32 {
    let sums = products(thread);
    return sums.x * inverseSqrt(sums.y / f32(WIDTH) + 1e-5);
}

@compute @workgroup_size(ROWS * LANES)
fn project(thread: Thread) {
    let value = projection(thread);
    if leads_row(thread) {
        output[row(thread)] = value;
    }
}

// Like `project`, into an output that keeps a vector for each position.
@compute @workgroup_size(ROWS * LANES)
fn remember(thread: Thread) {
    let start = text.position * thread.groups.x * ROWS;
    let value = projection(thread);
    if leads_row(thread) {
        output[start + row(thread)] = value;
    }
}

@compute @workgroup_size(ROWS * LANES)
fn add(thread: Thread) {
    let value = products(thread).x;
    if leads_row(thread) {
        output[row(thread)] += value;
    }
}

// Like `add`, of the input times silu(gate).
@compute @workgroup_size(ROWS * LANES)
fn add_gated(thread: Thread) {
    var term = 0.0;
    for (var step = 0u; step < HIDDEN / 4 / LANES; step++) {
        let column = step * LANES + thread.local % LANES;
        let x = input[column] * gate[column] / (1.0 + exp(-gate[column]));
        term += dot(weights[row(thread) * (HIDDEN / 4) + column], x);
    }
    let value = row_sum(thread, vec2(term, 0.0)).x;
    if leads_row(thread) {
        output[row(thread)] += value;
    }
}

struct Candidate {
    score: f32,
    index: u32,
}

const LOWEST = -1e30;

var<workgroup> candidates: array<Candidate, CONTEXT>;

fn better(a: Candidate, b: Candidate) -> Candidate {
    return Candidate(max(a.score, b.score), select(a.index, b.index, b.score > a.score));
}

// The best of the workgroup's candidates.
fn best(local: u32, own: Candidate) -> Candidate {
    var winner = own;
    candidates[local] = winner;
    for (var step = CONTEXT / 4; step > 0; step /= 4) {
        workgroupBarrier();
        if local < step {
            for (var i = 1u; i < 4; i++) {
                winner = better(winner, candidates[local + i * step]);
            }
            candidates[local] = winner;
        }
    }
    workgroupBarrier();
    return candidates[0];
}

var<workgroup> attention: array<f32, CONTEXT>;
var<workgroup> mixes: array<vec4f, CONTEXT>;
var<workgroup> shares: array<f32, CONTEXT / HEAD>;

// One workgroup for each head. `input` is the query.
@compute @workgroup_size(CONTEXT)
fn attend(thread: Thread) {
    let local = thread.local;
    let head = thread.group.x * HEAD;
    let length = min(text.position + 1, CONTEXT);

    // First a thread for each position.
    var score = LOWEST;
    if local < length {
        score = 0.0;
        for (var i = 0u; i < HEAD; i++) {
            score += dot(input[head + i], keys[local * (WIDTH / 4) + head + i]);
        }
        score *= inverseSqrt(f32(4 * HEAD));
    }
    attention[local] = exp(score - best(local, Candidate(score, local)).score);
    workgroupBarrier();

    // Then HEAD threads for each slice of the positions.
    var mixed = vec4f();
    var share = 0.0;
    for (var at = local / HEAD; at < length; at += CONTEXT / HEAD) {
        mixed += attention[at] * values[at * (WIDTH / 4) + head + local % HEAD];
        share += attention[at];
    }
    mixes[local] = mixed;
    if local % HEAD == 0 {
        shares[local / HEAD] = share;
    }
    workgroupBarrier();

    // Last a thread for each output.
    if local < 4 * HEAD {
        var sum = vec2f();
        for (var slice = 0u; slice < CONTEXT / HEAD; slice++) {
            sum += vec2(mixes[slice * HEAD + local / 4][local % 4], shares[slice]);
        }
        output[4 * head + local] = sum.x / sum.y;
    }
}

// Appends the token with the highest logit. `input` has the logits of every position.
@compute @workgroup_size(CONTEXT)
fn pick(@builtin(local_invocation_index) local: u32) {
    let position = text.position;
    var own = Candidate(LOWEST, 0);
    for (var i = local; i < VOCABULARY / 4; i += CONTEXT) {
        let logits = input[position * (VOCABULARY / 4) + i];
        for (var j = 0u; j < 4; j++) {
            own = better(own, Candidate(logits[j], 4 * i + j));
        }
    }
    let token = best(local, own).index;
    // Every thread has read the position before it changes.
    storageBarrier();
    if local == 0 {
        text.tokens[position + 1] = token;
        text.position = position + 1;
    }
}
