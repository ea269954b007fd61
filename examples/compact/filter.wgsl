// Lists the points that lie inside the circle, in no particular order.

// A point is two 15-bit coordinates, one in each half of a word.
@group(0) @binding(0) var<storage> points: array<u32>;
@group(0) @binding(1) var<storage, read_write> survivors: array<u32>;
@group(0) @binding(2) var<storage, read_write> count: array<atomic<u32>, 3>;

const RADIUS = 1u << 15;

var<workgroup> kept: atomic<u32>;
var<workgroup> first_slot: u32;

fn inside(point: u32) -> bool {
    let at = vec2(point & 0xffff, point >> 16);
    return dot(at, at) < RADIUS * RADIUS;
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) local: u32) {
    let keep = id.x < arrayLength(&points) && inside(points[id.x]);
    var rank = 0u;
    if keep {
        rank = atomicAdd(&kept, 1);
    }
    workgroupBarrier();
    // One thread claims room for the whole workgroup.
    if local == 0 {
        first_slot = atomicAdd(&count[0], atomicLoad(&kept));
    }
    workgroupBarrier();
    if keep {
        survivors[first_slot + rank] = id.x;
    }
}
