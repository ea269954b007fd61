use super::{check, check_lines, guarded};

#[test]
fn indices_in_range_are_proved() {
    check_lines("
        dst[x] = src[n] + params.size[x & 1u];
        tile[lane] = tile[255u - lane] + tile[lane ^ 37u] + tile[id.x - group.x * 256u];
        a[x & 15u] = a[x % 16u] + a[x >> 28u] + a[min(x, 15u)] + a[clamp(m, 0, 15)] + a[m & 15];
        a[abs(m % 16)] = a[select(3u, 15u, x > 0u)] + a[select(0u, x, x < 16u)] + a[u32(x > n)];
        a[extractBits(x, n, 4u)] = tile[unpack4xU8(x).y] + tile[countOneBits(x)];
        own[TABLE[x & 3u]] = a[x - x / 16u * 16u];
        if x < 16u { a[x] = 0u; }
        if x >= 16u { return; } a[x] = 0u;
        if m >= 0 && m < 16 { a[m] = 0u; }
        if !(m < 0 || m > 15) { a[m] = 0u; }
        if u32(m) < 16u { a[m] = 0u; }
        if params.n < 16u { a[params.n] = 0u; }
        if below(x, 16u) && a[x] == 0u { a[x] = 1u; }
        if all(params.size < vec2(4u)) { a[params.size.y * 4u + params.size.x] = 0u; }
        if x != 0u { tile[firstTrailingBit(x)] = 0u; }
        if lane >= x { tile[lane - x] = 0u; }
        if lane > 0u { tile[lane - 1u] = 0u; }
        if lane + 1u < 256u { tile[lane + 1u] = tile[lane]; }
        switch x { case 3u, 15u { a[x & 15u] = 0u; } case 4u { a[x] = 0u; } default {} }
        var i = x; if i > 15u { i = 15u; } a[i] = 0u;
        var r = 0u; for (var b = 0u; b < 4u; b++) { r = (r << 1u) | ((x >> b) & 1u); } a[r] = 0u;
        var k = 0u; for (var i = lane; i < 4000u; i += 256u) { k++; } for (var i = 0u; i < k; i++) { a[i] = 0u; }
        for (var i = 0u; i < 16u; i++) { a[i] = a[15u - i]; }
        for (var i = 15; i >= 0; i--) { a[i] = 0u; }
        for (var i = 16u; i != 0u; i--) { a[i - 1u] = 0u; }
        for (var i = 0u; i != 256u; i++) { tile[i] = 0u; }
        for (var i = 0u; i < 256u; i += 2u) { tile[i + 1u] = 0u; }
        for (var i = 0u; i < min(n, 256u); i++) { tile[i] = 0u; }
        for (var i = x; i < min(x + 256u, n); i++) { tile[i - x] = 0u; }
        for (var i = 1u; i < 16u; i++) { var j = i; while j > 0u && a[j - 1u] > a[j] { j--; } a[j] = 0u; }
        var k = 0u; for (var i = 0; i < 4; i++) { for (var j = 0; j < 4; j++) { a[k] = 0u; k++; } }
        var k = 0u; for (var i = 0u; i < 16u; i++) { if src[i] > 0u { a[k] = i; k++; } }
        var k = 0u; for (var i = 0u; i < n; i++) { a[k * 15u] = 0u; k = 1u - k; }
        var k = 0u; for (var i = 0u; i < n; i++) { a[k] = 0u; k++; if k == 16u { k = 0u; } }
        var top = 0u; for (var i = 0u; i < n; i++) { if src[i] > 0u { if top < 16u { a[top] = i; top++; } } else if top > 0u { top--; dst[i] = a[top]; } }
    ");
}

#[test]
fn near_misses_are_clamped() {
    check_lines(
        "
        a[x & 16u] = 0u; // index clamp
        var k = 0u; for (var i = lane; i < 4097u; i += 256u) { k++; } a[max(k, 1u) - 1u] = 0u; // index clamp
        a[x % 17u] = 0u; // index clamp
        a[m % 16] = 0u; // index clamp
        a[x % n] = 0u; // index clamp
        a[min(m, 15)] = 0u; // index clamp
        a[min(abs(m), 15)] = 0u; // index clamp
        a[u32(clamp(f32(x) / f32(n), 0.0, 15.0))] = 0u; // index clamp
        tile[lane + 1u] = 0u; // index clamp
        tile[lane - 1u] = 0u; // index clamp
        tile[id.x] = 0u; // index clamp
        tile[firstLeadingBit(x)] = 0u; // index clamp
        own[TABLE[x & 3u] + 1u] = 0u; // index clamp
        if x <= 16u { a[x] = 0u; } // index clamp
        if m < 16 { a[m] = 0u; } // index clamp
        dst[0] = params.size[x]; // index clamp
        a[i32(i64(m) % 16li)] = 0u; // index clamp
        if u64(m) > 15lu { a[m] = 0u; } // index clamp
        if x + 1u < 16u { a[x] = 0u; } // index clamp
        if x * 2u < 16u { a[x] = 0u; } // index clamp
        if x < 16u || n < 16u { a[x] = 0u; } // index clamp
        if any(params.size < vec2(4u)) { a[params.size.x] = 0u; } // index clamp
        if x < 16u {} a[x] = 0u; // index clamp
        if dst[0] < 16u { a[dst[0]] = 0u; } // index clamp
        if flag < 16u { a[flag] = 0u; } // index clamp
        flag = 0u; a[flag] = 0u; // index clamp
        dst[0] = select(0u, a[x], x < 16u); // index clamp
        var i = x; if i < 16u { bump(&i); a[i] = 0u; } // index clamp
        var v = vec2u(); v[x & 1u] = n; a[v.x] = 0u; // index clamp
        var t = TABLE; t[x & 3u] = n; a[t[0]] = 0u; // index clamp
        for (var i = 0u; i <= 16u; i++) { a[i] = 0u; } // index clamp
        for (var i = 0u; i < 16u; i++) { i++; a[i + 1u] = 0u; } // index clamp
        for (var i = 0u; i < 16u; i += 3u) { a[i + 2u] = 0u; } // index clamp
        var i = 0u; for (; i < 16u; i++) {} a[i] = 0u; // index clamp
        var k = 0u; for (var i = 0; i < 17; i++) { a[k] = 0u; k++; } // index clamp
        var i = x; while i >= 16u { i = src[i]; } a[i] = 0u; // loop counter, index clamp
    ",
    );
}

#[test]
fn every_kind_of_index_outside_buffers_is_clamped() {
    check_lines(
        "
        dst[0] = own[x]; // index clamp
        dst[0] = TABLE[x]; // index clamp
        dst[0] = pushed.size[x]; // index clamp
        dst[0] = id[x]; // index clamp
        let copy = a; dst[0] = copy[m]; // index clamp
        let p = &a[x]; // index clamp
        var t = mat2x3f(); t[x][n] = 1.0; // index clamp, index clamp
    ",
    );
}

#[test]
fn an_index_in_a_function_is_proved_for_every_call() {
    check("
        fn near(p: ptr<function, array<f32, 4>>, i: u32) -> f32 { return (*p)[i]; }
        fn far(p: ptr<function, array<f32, 4>>, i: u32) -> f32 { return (*p)[i]; } // index clamp
        fn both(p: ptr<function, u32>, q: ptr<function, u32>) -> u32 { *p = 9u; *q = 0u; return *p; }
        @compute @workgroup_size(4) fn main(@builtin(local_invocation_index) lane: u32) {
            var a: array<f32, 4>;
            var i = 0u;
            a[0] = near(&a, lane) + near(&a, 3u) + far(&a, lane) + far(&a, lane + 1u);
            a[both(&i, &i)] = 0.0; // index clamp
        }
    ");
}

#[test]
fn shift_counts_are_masked_unless_proved() {
    check_lines(
        "
        dst[0] = (x << 31u) + (x >> (n & 31u)) + u32(u64(x) << (n % 64u));
        for (var s = 0u; s < 32u; s += 4u) { dst[s] = x >> s; }
        dst[0] = x << n; // shift mask
        dst[0] = x >> (32u - (n & 31u)); // shift mask
        dst[0] = (vec2(x) << vec2(1u, n)).y; // shift mask
        dst[0] = u32(i64(m) >> (n & 127u)); // shift mask
    ",
    );
}

#[test]
fn a_written_depth_is_clamped() {
    check(
        "
        @fragment fn main(@location(0) z: f32) -> @builtin(frag_depth) f32 {
            return z; // depth clamp
        }
    ",
    );
    check(
        "
        struct Out { @location(0) color: vec4f, @builtin(frag_depth) depth: f32 }
        fn shade(z: f32) -> Out { return Out(vec4(z), z); }
        @fragment fn main(@location(0) z: f32) -> Out {
            return shade(z); // depth clamp
        }
    ",
    );
}

#[test]
fn a_guard_tells_its_line_and_what_is_known() {
    let (_, guards) = guarded(
        "var<workgroup> a: array<u32, 64>;\r\n@compute @workgroup_size(64)\r\nfn main(@builtin(local_invocation_index) i: u32) { a[i + 1] = 0; }",
    );
    assert_eq!(
        guards[0].to_string(),
        "line 3: index clamp: the index must be from 0 to 63, and is only known to be from 1 to 64"
    );
}
