// The SHA-1 compression of one 64-byte block for each thread.
// groups: 32768 1
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;

fn rotl(x: u32, n: u32) -> u32 { return (x << n) | (x >> (32u - n)); }

fn compress(state: ptr<function, array<u32, 5>>, w: ptr<function, array<u32, 16>>) {
    var v = *state;
    var t = 0u;
    loop {
        if t == 80u { break; }
        let s = t & 15u;
        if t >= 16u {
            (*w)[s] = rotl((*w)[(t - 3u) % 16u] ^ (*w)[(t - 8u) % 16u] ^ (*w)[(t - 14u) % 16u] ^ (*w)[s], 1u);
        }
        var mixed: u32;
        switch t / 20u {
            case 0u: { mixed = ((v[1] & v[2]) | (~v[1] & v[3])) + 0x5a827999u; }
            case 1u: { mixed = (v[1] ^ v[2] ^ v[3]) + 0x6ed9eba1u; }
            case 2u: { mixed = ((v[1] & v[2]) | (v[1] & v[3]) | (v[2] & v[3])) + 0x8f1bbcdcu; }
            default: { mixed = (v[1] ^ v[2] ^ v[3]) + 0xca62c1d6u; }
        }
        let next = rotl(v[0], 5u) + mixed + v[4] + (*w)[s];
        for (var i = 4u; i >= 1u; i--) { v[i] = v[i - 1u]; }
        v[2] = rotl(v[2], 30u);
        v[0] = next;
        continuing { t++; }
    }
    for (var i = 0; i < 5; i++) { (*state)[i] += v[i]; }
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var block: array<u32, 16>;
    for (var i = 0u; i <= 15u; i++) { block[i] = bitcast<u32>(src[id.x * 16u + i]) ^ id.x; }
    var state = array(0x67452301u, 0xefcdab89u, 0x98badcfeu, 0x10325476u, 0xc3d2e1f0u);
    compress(&state, &block);
    for (var i = 0u; i < 5u; i++) { dst[id.x * 5u + i] = f32(state[i] >> 8u); }
}
