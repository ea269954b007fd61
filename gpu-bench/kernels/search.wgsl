// Counts the sorted keys in a range for each thread, with two styles of binary search.
// groups: 16384 1
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;
const KEY_COUNT = 1000000;

fn key(i: i32) -> i32 { return i * 8 + i32(src[i]); }

fn lower_bound(needle: i32) -> i32 {
  var lo = 0;
  var hi = KEY_COUNT;
  while lo < hi {
    let mid = lo + (hi - lo) / 2;
    if key(mid) < needle { lo = mid + 1; } else { hi = mid; }
  }
  return lo;
}

fn upper_bound(needle: i32) -> i32 {
  var first = 0;
  var len = KEY_COUNT;
  loop {
    let half = len >> 1;
    first += select(0, half, key(first + half - 1) <= needle);
    continuing {
      len -= half;
      break if len <= 1;
    }
  }
  return first + i32(key(first) <= needle);
}

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
  let low = i32((id.x * 747796405u) % u32(KEY_COUNT * 8));
  dst[id.x] = f32(upper_bound(low + 100) - lower_bound(low));
}
