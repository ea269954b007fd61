@group(0) @binding(0) var<storage, read> src: array<u32>;
@group(0) @binding(1) var<storage, read_write> dst: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var bits = src[id.x];
    for (var round = 0u; round < 4096u; round++) {
        bits ^= ((bits << 5u) | (bits >> 27u)) ^ ((bits << 11u) | (bits >> 21u));
    }
    // Each round keeps the parity, so the last term is zero, but no compiler sees that.
    dst[id.x] = src[id.x] + 1u + countOneBits(bits ^ src[id.x]) % 2u;
}
