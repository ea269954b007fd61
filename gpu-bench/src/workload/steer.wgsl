@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;
@group(0) @binding(2) var<storage, read_write> next: array<u32, 3>;

// Runs as one group or as two, of which the second does nothing. The sum shows which it was.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    if id.x < 64u { dst[id.x] = src[id.x] + groups.x; }
    if id.x == 0u { next = array(1u + ((src[0] * 2654435761u) >> 31u), 1u, 1u); }
}
