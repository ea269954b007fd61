// Layer normalisation of rows of 768 by Welford's method. The first two rows are the scale and bias.
// groups: 32768 1
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;
struct Moments { count: f32, mean: f32, m2: f32 }
struct Shape { hidden: i32, threads: i32 }
var<workgroup> moments: array<Moments, 64>;

fn merge(into: ptr<function, Moments>, other: Moments) {
  let count = (*into).count + other.count;
  let delta = other.mean - (*into).mean;
  (*into).m2 += other.m2 + delta * delta * (*into).count * other.count / count;
  (*into).mean += delta * other.count / count;
  (*into).count = count;
}

fn row_moments(shape: Shape, row: i32, thread: i32) -> Moments {
  var own = Moments();
  for (var h = thread; h < shape.hidden; h = h + shape.threads) {
    merge(&own, Moments(1.0, src[row * shape.hidden + h], 0.0));
  }
  moments[thread] = own;
  for (var level = 5; level >= 0; level--) {
    workgroupBarrier();
    let stride = 1 << u32(level);
    if thread < stride {
      merge(&own, moments[thread + stride]);
      moments[thread] = own;
    }
  }
  return workgroupUniformLoad(&moments[0]);
}

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) index: u32) {
  let shape = Shape(768, 64);
  let row = i32(group.x) + 2;
  let stats = row_moments(shape, row, i32(index));
  let inv_std = inverseSqrt(stats.m2 / stats.count + 1e-5);
  for (var h = i32(index); h < shape.hidden; h = h + shape.threads) {
    let normal = (src[row * shape.hidden + h] - stats.mean) * inv_std;
    dst[row * shape.hidden + h] = normal * src[h] + src[shape.hidden + h];
  }
}
