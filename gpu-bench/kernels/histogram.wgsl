// The colour histogram of each strip of an RGB image, counted with workgroup atomics.
// groups: 2048 1
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;
const NUM_BINS: i32 = 512;
const PIXELS_PER_GROUP: i32 = 8192;
const GROUP_SIZE: i32 = 128;
var<workgroup> bins: array<atomic<u32>, NUM_BINS>;

fn binOf(pixel: i32) -> i32 {
    var bin = 0;
    for (var channel = 0; channel != 3; channel++) {
        bin = bin * 8 + i32(src[pixel * 3 + channel]);
    }
    return bin;
}

@compute @workgroup_size(GROUP_SIZE)
fn main(@builtin(workgroup_id) groupId: vec3<u32>, @builtin(local_invocation_index) localIndex: u32) {
    let tid = i32(localIndex);
    let first = i32(groupId.x) * PIXELS_PER_GROUP;
    let last = first + PIXELS_PER_GROUP;

    var pixel = first + tid;
    while (pixel < last) {
        atomicAdd(&bins[binOf(pixel)], 1u);
        pixel += GROUP_SIZE;
    }
    workgroupBarrier();

    for (var b = tid; b < NUM_BINS; b += GROUP_SIZE) {
        dst[i32(groupId.x) * NUM_BINS + b] = f32(atomicLoad(&bins[b]));
    }
}
