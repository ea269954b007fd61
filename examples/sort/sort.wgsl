// One pass of a stable radix sort, on one byte of each key: `count`, `scan`, `scatter`.
//
// Each workgroup owns a run of tiles. It needs no subgroups, and fits WebGPU's default limits.

const THREADS = 256u;
// Keys for each thread. Fifteen can be counted in four bits, and an odd stride has no bank conflicts.
const KEYS = 15u;
const TILE = THREADS * KEYS;
// `scan` gives each thread this many workgroups' counts.
const RUN = 16u;

struct Pass {
    shift: u32,
    groups: u32,
    tiles_each: u32,
}

@group(0) @binding(0) var<uniform> job: Pass;
@group(0) @binding(1) var<storage> src: array<u32>;
@group(0) @binding(2) var<storage, read_write> dst: array<u32>;
// For each digit, a row with each workgroup's count. `scan` turns it into the count before that one.
@group(0) @binding(3) var<storage, read_write> counts: array<u32>;
@group(0) @binding(4) var<storage, read_write> totals: array<u32, 256>;

var<workgroup> histogram: array<atomic<u32>, 256>;
var<workgroup> tile: array<u32, TILE>;
var<workgroup> sums: array<u32, THREADS>;

fn digit(key: u32) -> u32 {
    return (key >> job.shift) & 255;
}

// The sum of the values of the threads before this one. The sum of all is left in the last of `sums`.
fn sum_before(local: u32, value: u32) -> u32 {
    var sum = value;
    sums[local] = sum;
    for (var step = 1u; step < THREADS; step *= 4) {
        workgroupBarrier();
        for (var back = 1u; back < 4; back++) {
            if local >= back * step {
                sum += sums[(local - back * step) % THREADS];
            }
        }
        workgroupBarrier();
        sums[local] = sum;
    }
    workgroupBarrier();
    return sum - value;
}

@compute @workgroup_size(THREADS)
fn count(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    for (var t = 0u; t < job.tiles_each; t++) {
        let first = (group.x * job.tiles_each + t) * TILE + local;
        var keys: array<u32, KEYS>;
        for (var k = 0u; k < KEYS; k++) {
            keys[k] = src[min(first + k * THREADS, arrayLength(&src) - 1)];
        }
        for (var k = 0u; k < KEYS; k++) {
            if first + k * THREADS < arrayLength(&src) {
                atomicAdd(&histogram[digit(keys[k])], 1);
            }
        }
    }
    workgroupBarrier();
    counts[local * job.groups + group.x] = atomicLoad(&histogram[local]);
}

// One workgroup for each digit.
@compute @workgroup_size(THREADS)
fn scan(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    let first = group.x * job.groups + local * RUN;
    var before: array<u32, RUN>;
    var sum = 0u;
    for (var i = 0u; i < RUN; i++) {
        before[i] = sum;
        if local * RUN + i < job.groups {
            sum += counts[first + i];
        }
    }
    let start = sum_before(local, sum);
    for (var i = 0u; i < RUN; i++) {
        if local * RUN + i < job.groups {
            counts[first + i] = start + before[i];
        }
    }
    if local == THREADS - 1 {
        totals[group.x] = start + sum;
    }
}

// Where a word of the counter table lies in `tile`. The gaps keep runs of eight in different banks.
fn padded(word: u32) -> u32 {
    return word + word / 32;
}

// Sorts `tile` stably by the four bits at `shift`.
//
// While the keys are in registers, `tile` holds a table of 8 rows with a column for each thread.
// Row n counts nibble n in its low half, and nibble n + 8 in its high half.
fn sort_tile(local: u32, shift: u32) {
    var keys: array<u32, KEYS>;
    var ranks: array<u32, KEYS>;
    // Sixteen counters of four bits.
    var seen = vec2u();
    for (var k = 0u; k < KEYS; k++) {
        keys[k] = tile[local * KEYS + k];
        let nibble = keys[k] >> shift;
        let high = (nibble & 8) != 0;
        let place = 4 * (nibble & 7);
        ranks[k] = (select(seen.x, seen.y, high) >> place) & 15;
        seen += vec2(u32(!high), u32(high)) << vec2(place);
    }
    workgroupBarrier();
    for (var row = 0u; row < 8; row++) {
        let pair = (seen >> vec2(4 * row)) & vec2(15);
        tile[padded(row * THREADS + local)] = pair.x | (pair.y << 16);
    }
    workgroupBarrier();

    // Each entry becomes the sum of those before it, with all low halves before all high ones.
    var before: array<u32, 8>;
    var sum = 0u;
    for (var i = 0u; i < 8; i++) {
        before[i] = sum;
        sum += tile[padded(local * 8 + i)];
    }
    let start = sum_before(local, sum) + (sums[THREADS - 1] << 16);
    for (var i = 0u; i < 8; i++) {
        tile[padded(local * 8 + i)] = start + before[i];
    }
    workgroupBarrier();

    for (var k = 0u; k < KEYS; k++) {
        let nibble = keys[k] >> shift;
        ranks[k] += (tile[padded((nibble & 7) * THREADS + local)] >> (2 * (nibble & 8))) & 0xffff;
    }
    workgroupBarrier();
    for (var k = 0u; k < KEYS; k++) {
        tile[ranks[k]] = keys[k];
    }
    workgroupBarrier();
}

// How many keys of the sorted tile have a digit under `limit`.
fn keys_under(limit: u32) -> u32 {
    var found = 0u;
    for (var step = 2048u; step > 0; step /= 2) {
        if found + step <= TILE && digit(tile[found + step - 1]) < limit {
            found += step;
        }
    }
    return found;
}

// Sorts each tile in workgroup memory first, so that keys with one digit are written side by side.
@compute @workgroup_size(THREADS)
fn scatter(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) local: u32) {
    // Where this workgroup's next key with the digit `local` goes.
    var next = sum_before(local, totals[local]) + counts[local * job.groups + group.x];
    for (var t = 0u; t < job.tiles_each; t++) {
        let first = (group.x * job.tiles_each + t) * TILE + local;
        // The last tile is filled up with keys that stay at its end.
        for (var k = 0u; k < KEYS; k++) {
            let at = first + k * THREADS;
            let key = src[min(at, arrayLength(&src) - 1)];
            tile[k * THREADS + local] = select(0xffffffff, key, at < arrayLength(&src));
        }
        workgroupBarrier();
        sort_tile(local, job.shift);
        sort_tile(local, job.shift + 4);

        let start = keys_under(local);
        sums[local] = start;
        workgroupBarrier();
        let end = select(sums[(local + 1) % THREADS], TILE, local == THREADS - 1);
        workgroupBarrier();
        // For each digit, how far its keys move from the tile to `dst`.
        sums[local] = next - start;
        next += end - start;
        workgroupBarrier();

        for (var k = 0u; k < KEYS; k++) {
            let key = tile[k * THREADS + local];
            if first + k * THREADS < arrayLength(&src) {
                dst[sums[digit(key)] + k * THREADS + local] = key;
            }
        }
        workgroupBarrier();
    }
}
