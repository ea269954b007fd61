//! The cores of well-known kernels, written as usual. Each line is one kernel of 256 threads.

use super::{check, check_lines};

#[test]
fn scans_and_reductions() {
    check_lines("
        for (var d = 1u; d < 256u; d <<= 1u) { var v = 0u; if lane >= d { v = tile[lane - d]; } workgroupBarrier(); tile[lane] += v; }
        for (var k = 0u; k < 8u; k++) { let d = 1u << k; if lane + d < 256u { tile[lane] += tile[lane + d]; } }
        var offset = 1u; for (var d = 128u; d > 0u; d >>= 1u) { if lane < d { tile[offset * (2u * lane + 2u) - 1u] += tile[offset * (2u * lane + 1u) - 1u]; } offset *= 2u; } for (var d = 1u; d < 256u; d *= 2u) { offset >>= 1u; if lane < d { tile[offset * (2u * lane + 1u) - 1u] = tile[offset * (2u * lane + 2u) - 1u]; } }
        for (var s = 1u; s < 256u; s *= 2u) { let i = (lane + 1u) * s * 2u - 1u; if i < 256u { tile[i] += tile[i - s]; } }
        for (var s = 1u; s < 256u; s *= 2u) { if lane % (2u * s) == 0u { tile[lane] += tile[lane + s]; } }
        for (var s = 1u; s < 256u; s *= 2u) { let i = 2u * s * lane; if i < 256u { tile[i] += tile[i + s]; } }
        for (var s = 1u; s < 256u; s *= 2u) { if (lane + 1u) % (2u * s) == 0u { tile[lane] += tile[lane - s]; } }
        var s = 128u; loop { if lane < s { tile[lane] = max(tile[lane], tile[lane + s]); } s /= 2u; if s == 0u { break; } }
    ");
}

#[test]
fn sorts_and_transforms() {
    check_lines("
        for (var k = 2u; k <= 256u; k <<= 1u) { for (var j = k >> 1u; j > 0u; j >>= 1u) { let other = lane ^ j; if other > lane { tile[lane] = tile[other]; } } }
        if lane < 128u { for (var k = 2u; k <= 256u; k *= 2u) { for (var j = k / 2u; j > 0u; j /= 2u) { let i = 2u * lane - (lane & (j - 1u)); tile[i] = tile[i + j]; } } }
        if lane < 128u { for (var s = 0u; s < 8u; s++) { let half = 1u << s; let i = (lane >> s) * 2u * half + (lane & (half - 1u)); tile[i] += tile[i + half]; } }
        if lane < 128u { for (var len = 2u; len <= 256u; len <<= 1u) { let half = len / 2u; let i = lane / half * len + lane % half; tile[i] += tile[i + half]; } }
        tile[reverseBits(lane) >> 24u] = x;
        for (var shift = 0u; shift < 32u; shift += 4u) { a[(x >> shift) & 15u]++; }
        var at = 0u; for (var step = 128u; step > 0u; step >>= 1u) { if tile[at + step] <= x { at += step; } } dst[0] = tile[at];
    ");
}

#[test]
fn tiles_and_stencils() {
    check_lines("
        for (var i = lane; i < 18u * 14u; i += 64u) { let row = i / 18u; tile[row * 18u + (i - row * 18u)] = 0u; }
        let p = vec2i(vec2(lane % 14u, lane / 14u % 14u)) + 1; for (var dy = -1; dy <= 1; dy++) { for (var dx = -1; dx <= 1; dx++) { let q = p + vec2(dx, dy); dst[0] += tile[q.y * 16 + q.x]; } }
        for (var t = 0u; t < (n + 255u) / 256u; t++) { let count = min(256u, n - t * 256u); for (var j = 0u; j < count; j++) { dst[j] += tile[j]; } }
        var steps = array(vec2(-1, 0), vec2(1, 0), vec2(0, -1), vec2(0, 1)); for (var k = 0; k < 4; k++) { let q = vec2(1) + steps[k]; a[q.y * 3 + q.x] = 0u; }
    ");
}

#[test]
fn a_tiled_matrix_product() {
    check(
        "
        @group(0) @binding(0) var<storage, read_write> data: array<f32>;
        var<workgroup> left: array<array<f32, 64>, 16>;
        @compute @workgroup_size(16, 16)
        fn main(@builtin(num_workgroups) groups: vec3u, @builtin(local_invocation_id) local: vec3u,
                @builtin(local_invocation_index) lane: u32) {
            var sums: array<vec4f, 4>;
            for (var k0 = 0u; k0 < groups.x * 64u; k0 += 16u) {
                for (var t = 0u; t < 4u; t++) {
                    let e = lane + t * 256u;
                    left[e % 16u][e / 16u] = data[k0 + e];
                }
                for (var k = 0u; k < 16u; k++) {
                    for (var i = 0u; i < 4u; i++) {
                        for (var j = 0u; j < 4u; j++) {
                            sums[i][j] += left[k][local.y * 4u + i] * left[k][local.x * 4u + j];
                        }
                    }
                }
            }
        }
    ",
    );
}
