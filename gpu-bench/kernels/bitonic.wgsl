// A bitonic sort of each block of 1,024 keys in workgroup memory.
// groups: 8192 1
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;
const N = 1024u;
const WG = 256u;
var<workgroup> keys: array<f32, N>;

fn compare_and_swap(a: u32, b: u32, ascending: bool) {
    let x = keys[a];
    let y = keys[b];
    if (x > y) == ascending {
        keys[a] = y;
        keys[b] = x;
    }
}

@compute @workgroup_size(WG)
fn main(@builtin(workgroup_id) block: vec3u, @builtin(local_invocation_index) t: u32) {
    let start = block.x * N;
    for (var i = t; i < N; i += WG) {
        keys[i] = src[start + i] * 8.0 + src[start + (i * 7u) % N];
    }
    workgroupBarrier();

    for (var k = 2u; k <= N; k <<= 1u) {
        for (var j = k / 2u; j > 0u; j /= 2u) {
            for (var i = t; i < N; i += WG) {
                let partner = i ^ j;
                if partner <= i { continue; }
                compare_and_swap(i, partner, (i & k) == 0u);
            }
            workgroupBarrier();
        }
    }

    for (var i = t; i < N; i += WG) {
        dst[start + i] = keys[i];
    }
}
