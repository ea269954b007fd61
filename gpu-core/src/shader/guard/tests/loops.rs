use naga::Statement;

use super::{check, check_lines, guarded};
use crate::shader::{
    interpreter::{Data, Stop, parse, run},
    operands::descendants,
};

#[test]
fn counted_loops_are_proved() {
    check_lines("
        for (var i = 0u; i < n; i++) {}
        for (var i = x; i < dst[i]; i++) { dst[0] = i; }
        for (var i = 0u; n > i; i = 1u + i) { if src[i] == 0u { continue; } }
        for (var i = m; i > -5; i--) {}
        for (var i = m; i >= 0; i -= 3) {}
        for (var i = n; i > 0u; i--) {}
        for (var i = n; i >= 4u; i -= 4u) {}
        for (var i = n - 1u; i < n; i--) {}
        for (var i = x; i != n; i++) {}
        for (var i = x; i != pushed.n + 2u; i -= 3u) {}
        for (var i = 0u; i != n * 4u; i += 4u) {}
        for (var i = 0u; i <= 0xfffffffeu; i++) {}
        for (var i = 0u; i <= n / 2u; i++) {}
        for (var i = 0u; i < n * 16u; i += 16u) {}
        for (var i = 0u; i < min(n, 1000u); i += max(x & 7u, 1u)) {}
        for (var i = id.x; i < arrayLength(&src); i += groups.x * 256u) {}
        for (var i = 0u; i + 4u <= arrayLength(&src); i += 4u) {}
        for (var i = -abs(m % 8); i <= abs(m % 8); i++) {}
        for (var i = 0u; i < n && src[i] != 0u; i++) {}
        for (var i = 0u; below(i, n); bump(&i)) {}
        for (var p = vec2u(); p.y < n; p.y++) { for (p.x = 0u; p.x < n; p.x++) {} }
        for (var p = vec2u(); all(p < params.size); p += vec2(1u)) {}
        for (var i = 0lu; i < u64(n); i += 7lu) {}
        for (var t = -1.0; t <= 1.0; t += 0.25) {}
        var i = 0u; loop { if i >= n || src[i] == 0u { break; } let j = i; i = j + 1u; }
        var i = x; loop { continuing { i++; break if i >= n; } }
        var i = 0u; loop { i++; if i == 100u { return; } }
        var i = 0u; while i < 100u { if src[i] == 0u { i += 2u; continue; } i++; }
        var i = 0u; while i < 100u { switch src[i] { case 0u { i += 2u; } case 1u, 2u { i++; break; } default { return; } } }
        var i = 0u; var j = 0u; while i < n && j < x { if src[i] < src[j] { i++; } else { j++; } }
        loop { break; }
    ");
}

#[test]
fn scaled_loops_are_proved() {
    check_lines("
        for (var s = n; s > 0u; s >>= 1u) {}
        for (var s = n; s != 0u; s /= 10u) {}
        for (var s = m; s > 0; s >>= 1u) {}
        for (var s = n; s > 1u; s = (s + 1u) / 2u) {}
        for (var s = 1u; s < 256u; s <<= 1u) {}
        for (var s = 1; s <= 1000; s *= 3) {}
        for (var s = 1u; s < arrayLength(&src); s += s) {}
        for (var s = x; s != 0u; s <<= 1u) {}
        var s = 128u; loop { s /= 2u; tile[s] = 0u; if s == 1u { break; } }
        var lo = 0; var hi = 256; while lo < hi { let mid = lo + (hi - lo) / 2; if tile[mid] < x { lo = mid + 1; } else { hi = mid; } }
        for (var s = x; s != 0u; s &= s - 1u) {}
        var p = n; var q = x; while q != 0u { let r = p % q; p = q; q = r; }
        var lo = 0u; var hi = n; while lo < hi { let mid = lo + (hi - lo) / 2u; if src[mid] < x { lo = mid + 1u; } else { hi = mid; } }
        var lo = 0u; var hi = arrayLength(&src); while lo < hi { let mid = (lo + hi) >> 1u; let up = src[mid] < x; lo = select(lo, mid + 1u, up); hi = select(mid, hi, up); }
        var lo = 0; var hi = 255; while lo <= hi { let mid = (lo + hi) / 2; if tile[mid] == x { break; } else if tile[mid] < x { lo = mid + 1; } else { hi = mid - 1; } }
        var lo = 0u; var hi = 256u; while hi - lo > 1u { let mid = (lo + hi) / 2u; if tile[mid] <= x { lo = mid; } else { hi = mid; } }
    ");
}

#[test]
fn a_stride_that_may_wrap_gets_a_cheap_guard() {
    check_lines(
        "
        for (var i = 0u; i <= 0xffffffffu; i++) {} // wrap check
        for (var i = 0u; i <= n; i++) {} // wrap check
        for (var i = n; i >= 0u; i--) {} // wrap check
        for (var i = 0; i <= m; i++) {} // wrap check
        for (var i = 0u; i != 7u; i += 2u) {} // wrap check
        for (var i = lane; i < params.n; i += 256u) {} // wrap check
        for (var i = 0u; i < 10u; i += pushed.step) {} // wrap check
        for (var i = 0u; i < 10u; i += 0u) {} // wrap check
        for (var i = 0u; i + 4u <= n; i += 4u) {} // wrap check
        for (var i = src[x] + lane; i < src[x + 1u]; i += 32u) {} // wrap check
        var i = x; while i < n { dst[i] = 0u; i += 1u << (x & 7u); } // wrap check
        for (var i = 0u; i < n; i += 2u) { if src[i] == 0u { break; } } // wrap counter
        for (var i = 0u; i < dst[0]; i += 2u) {} // wrap counter
        for (var i = 0u; i != dst[0]; i++) {} // wrap counter
        for (var i = 0u; i < 9u; i += flag) {} // wrap counter
        for (var i = 0u; i < n; i += select(2u, 4u, x > 0u && i > 9u)) {} // wrap counter
        for (var s = 1u; s < n; s *= 2u) {} // wrap counter
        for (var s = 0u; s < 9u; s *= 2u) {} // wrap counter
        var e = 5u; for (var i = 0u; i != e; i++) { e++; } // wrap counter
        for (var i = 0u; i < 9u; i++) { i--; } // wrap counter
    ",
    );
}

#[test]
fn near_misses_get_a_counter() {
    check_lines("
        loop {} // loop counter
        var s = lane; loop { s /= 2u; if s == 1u { break; } } // loop counter
        while dst[0] == 0u {} // loop counter
        for (var i = 0u; i < 9u; i++) { reset(&i); } // loop counter
        for (var i = 0u; i < 9u; i++) { let p = &i; *p = x; } // loop counter
        for (var i = 0u; i < 9u; i++) { if x == 0u { i = 0u; } } // loop counter
        for (var p = vec2u(); p.x < 9u; p.x++) { p[x & 1u] = 0u; } // loop counter
        var i = 0u; while i < 9u { if x == 0u { continue; } i++; } // loop counter
        var i = 0u; loop { switch i { case 9u { break; } default {} } i++; } // loop counter
        for (var i = 0u; i < 9u || x == 0u; i++) {} // loop counter
        for (flag = 0u; flag < 9u; flag++) {} // loop counter
        for (var s = m; s != 0; s >>= 1u) {} // loop counter
        for (var s = n; s > 0u; s /= x) {} // loop counter
        for (var s = n; s > 0u; s >>= x & 1u) {} // loop counter
        for (var i = 0lu; i <= 0xfffffffffffffffflu; i++) {} // loop counter
        for (var t = 0.0; t < 2e7; t += 1.0) {} // loop counter
        for (var t = 0.0; t < 1.0; t -= 0.5) {} // loop counter
        var lo = 0u; var hi = 9u; while lo < hi { let mid = (lo + hi) / 2u; if src[mid] < x { lo = mid; } else { hi = mid; } } // loop counter
        var lo = 0u; var hi = n; while lo < hi { let mid = (lo + hi) / 2u; if src[mid] < x { lo = mid + 1u; } else { hi = mid; } } // loop counter
        var i = 0u; var j = 9u; while i < j { if x == 0u { i++; j++; } else { i--; j--; } } // loop counter
    ");
}

#[test]
fn a_guard_costs_only_its_own_loop() {
    check(
        "
        @group(0) @binding(0) var<storage, read_write> data: array<u32>;
        fn short(n: u32) { for (var i = 0u; i <= n; i++) {} }
        fn any_length(n: u32) { for (var i = 0u; i <= n; i++) {} } // wrap check
        @compute @workgroup_size(1) fn main() {
            for (var i = 0u; i < 4u; i++) {
                while data[i] != 0u { // loop counter
                    for (var j = 0u; j < 4u; j++) { short(j); any_length(j); any_length(data[j]); }
                }
            }
        }
    ",
    );
}

#[test]
fn a_discard_neither_proves_a_loop_nor_is_skipped_with_it() {
    check(
        "
        fn clip(i: u32) { if i == 8u { discard; } }
        @fragment fn main(@location(0) @interpolate(flat) n: u32) {
            for (var i = 0u; ; i++) { clip(i); } // loop counter
            for (var i = 0u; i < n; i += 2u) { clip(i); } // wrap counter
        }
    ",
    );
}

#[test]
fn a_counter_gives_an_endless_loop_a_way_out() {
    let (module, _) = guarded("@compute @workgroup_size(1) fn main() { loop {} }");
    let body = &module.entry_points[0].function.body;
    assert_eq!(
        descendants(body).filter(|statement| matches!(statement, Statement::Break)).count(),
        1
    );
}

#[test]
fn a_wrap_check_skips_exactly_the_endless_loops() {
    let edges = [0, 5, 1 << 30, i32::MAX as u32, 1 << 31, (3 << 30) + 5, u32::MAX];
    let (mut endless, mut finite) = (0, 0);
    for (ty, test, step) in ["u32", "i32"].into_iter().flat_map(|ty| {
        let tests = ["i < n", "i <= n", "n < i", "i >= n", "i != n", "i + 3 < n"].into_iter();
        tests.flat_map(move |test| ["+=", "-="].map(|step| (ty, test, step)))
    }) {
        let source = format!(
            "@group(0) @binding(0) var<uniform> given: vec3u; var<private> out: u32;
             @compute @workgroup_size(1) fn main() {{
                 let n = {ty}(given.y);
                 for (var i = {ty}(given.x); {test}; i {step} {ty}(given.z)) {{ out = u32(i) | 1; }}
             }}"
        );
        let (plain, (safe, _)) = (parse(&source).unwrap(), guarded(&source));
        for (first, bound) in edges.into_iter().flat_map(|first| edges.map(|bound| (first, bound)))
        {
            for step in [0, 1 << 31, 3 << 29, 15 << 28] {
                let given = [("given", Data::words([first, bound, step]))];
                let mut expected = run(&plain, &given, |_| unreachable!());
                *if expected.is_ok() { &mut finite } else { &mut endless } += 1;
                if expected == Err(Stop::Endless) {
                    expected = Ok(Data::U32(0));
                }
                assert_eq!(run(&safe, &given, |_| unreachable!()), expected, "{source}\n{given:?}");
            }
        }
    }
    assert!(endless > 500 && finite > 500);
}
