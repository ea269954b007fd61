// The softmax of each row of 2,000 logits, with the row kept in registers.
// groups: 16384 1
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;
const COLS: u32 = 2000;
const BLOCK_SIZE: u32 = 128;
const PER_THREAD: u32 = (COLS + BLOCK_SIZE - 1) / BLOCK_SIZE;
var<workgroup> scratch: array<f32, BLOCK_SIZE>;

fn block_reduce(tid: u32, value: f32, is_max: bool) -> f32 {
    scratch[tid] = value;
    workgroupBarrier();
    var remaining = BLOCK_SIZE;
    loop {
        remaining = remaining / 2;
        if (tid < remaining) {
            let other = scratch[tid + remaining];
            scratch[tid] = select(scratch[tid] + other, max(scratch[tid], other), is_max);
        }
        workgroupBarrier();
        if (remaining == 1) { break; }
    }
    let result = scratch[0];
    workgroupBarrier();
    return result;
}

@compute @workgroup_size(BLOCK_SIZE)
fn main(@builtin(workgroup_id) wg: vec3<u32>, @builtin(local_invocation_id) local_id: vec3<u32>) {
    let tid = local_id.x;
    let row_start = wg.x * COLS;
    var cache: array<f32, PER_THREAD>;

    var count: u32 = 0;
    var row_max = -3.4e38;
    for (var col = tid; col < COLS; col += BLOCK_SIZE) {
        cache[count] = src[row_start + col];
        row_max = max(row_max, cache[count]);
        count++;
    }
    row_max = block_reduce(tid, row_max, true);

    var total = 0.0;
    for (var i: u32 = 0; i < count; i++) {
        cache[i] = exp(cache[i] - row_max);
        total += cache[i];
    }
    total = block_reduce(tid, total, false);

    for (var i: u32 = 0; i < PER_THREAD; i++) {
        let col = i * BLOCK_SIZE + tid;
        if (col >= COLS) { break; }
        dst[row_start + col] = cache[i] / total;
    }
}
