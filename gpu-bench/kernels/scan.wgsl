// A work-efficient exclusive prefix sum of each block of 512 values.
// groups: 256 256
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;
const THREADS = 256u;
const BLOCK = 2u * THREADS;
var<workgroup> temp: array<f32, BLOCK>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) wid: vec3u, @builtin(num_workgroups) grid: vec3u,
        @builtin(local_invocation_id) lid: vec3u) {
  let thid = lid.x;
  let base = (wid.y * grid.x + wid.x) * BLOCK;
  temp[2u * thid] = src[base + 2u * thid];
  temp[2u * thid + 1u] = src[base + 2u * thid + 1u];

  var offset = 1u;
  for (var d = BLOCK >> 1u; d > 0u; d = d >> 1u) {
    workgroupBarrier();
    if (thid < d) {
      let ai = offset * (2u * thid + 1u) - 1u;
      let bi = offset * (2u * thid + 2u) - 1u;
      temp[bi] += temp[ai];
    }
    offset *= 2u;
  }
  if (thid == 0u) { temp[BLOCK - 1u] = 0.0; }
  for (var d = 1u; d < BLOCK; d *= 2u) {
    offset >>= 1u;
    workgroupBarrier();
    if (thid < d) {
      let ai = offset * (2u * thid + 1u) - 1u;
      let bi = offset * (2u * thid + 2u) - 1u;
      let t = temp[ai];
      temp[ai] = temp[bi];
      temp[bi] += t;
    }
  }
  workgroupBarrier();
  dst[base + 2u * thid] = temp[2u * thid];
  dst[base + 2u * thid + 1u] = temp[2u * thid + 1u];
}
