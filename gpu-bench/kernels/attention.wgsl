// Causal attention with an online softmax: a query for each thread, a head for each row of groups.
// groups: 16 64
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;
const HEAD_DIM = 32u;
const BLOCK_Q = 64u;
const BLOCK_KV = 16u;
var<workgroup> k_tile: array<f32, BLOCK_KV * HEAD_DIM>;
var<workgroup> v_tile: array<f32, BLOCK_KV * HEAD_DIM>;

fn score(q: ptr<function, array<f32, HEAD_DIM>>, key: u32) -> f32 {
    var s = 0.0;
    for (var d = 0u; d < HEAD_DIM; d += 1u) {
        s = fma((*q)[d], k_tile[key * HEAD_DIM + d], s);
    }
    return s;
}

@compute @workgroup_size(BLOCK_Q)
fn main(@builtin(workgroup_id) wg_id: vec3u, @builtin(num_workgroups) num_wg: vec3u,
        @builtin(local_invocation_index) tid: u32) {
    let seq_len = num_wg.x * BLOCK_Q;
    let head_size = seq_len * HEAD_DIM;
    let q_base = wg_id.y * 3u * head_size;
    let k_base = q_base + head_size;
    let v_base = k_base + head_size;
    let q_idx = wg_id.x * BLOCK_Q + tid;

    var q: array<f32, HEAD_DIM>;
    var acc: array<f32, HEAD_DIM>;
    for (var d = 0u; d < HEAD_DIM; d += 1u) {
        q[d] = src[q_base + q_idx * HEAD_DIM + d] * 0.02;
    }

    var m = -1e30;
    var l = 0.0;
    for (var kv_start = 0u; kv_start < (wg_id.x + 1u) * BLOCK_Q; kv_start += BLOCK_KV) {
        for (var e = tid; e < BLOCK_KV * HEAD_DIM; e += BLOCK_Q) {
            k_tile[e] = src[k_base + kv_start * HEAD_DIM + e];
            v_tile[e] = src[v_base + kv_start * HEAD_DIM + e];
        }
        workgroupBarrier();
        for (var j = 0u; j < BLOCK_KV && kv_start + j <= q_idx; j += 1u) {
            let s = score(&q, j);
            let m_new = max(m, s);
            let rescale = exp(m - m_new);
            let p = exp(s - m_new);
            l = l * rescale + p;
            for (var d = 0u; d < HEAD_DIM; d += 1u) {
                acc[d] = acc[d] * rescale + p * v_tile[j * HEAD_DIM + d];
            }
            m = m_new;
        }
        workgroupBarrier();
    }

    for (var d = 0u; d < HEAD_DIM; d += 1u) {
        dst[wg_id.y * head_size + q_idx * HEAD_DIM + d] = acc[d] / l;
    }
}
