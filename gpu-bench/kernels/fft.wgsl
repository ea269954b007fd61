// A radix-2 Fourier transform of each run of 1,024 complex values.
// groups: 16384 1
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;
alias Complex = vec2<f32>;
const PI = 3.14159265358979;
const LOG_N = 10u;
const N = 1u << LOG_N;
const LANES = 128u;
var<workgroup> data: array<Complex, N>;

fn cmul(a: Complex, b: Complex) -> Complex {
  return Complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

fn bit_reverse(value: u32, bits: u32) -> u32 {
  var rest = value;
  var reversed = 0u;
  var left = bits;
  while left != 0u {
    reversed = (reversed << 1u) | (rest & 1u);
    rest >>= 1u;
    left--;
  }
  return reversed;
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) batch: vec3u, @builtin(local_invocation_index) lane: u32) {
  let origin = batch.x * N;
  for (var r = 0u; r < N / LANES; r++) {
    let n = r * LANES + lane;
    data[bit_reverse(n, LOG_N)] = Complex(src[2u * (origin + n)], src[2u * (origin + n) + 1u]);
  }
  workgroupBarrier();

  for (var stage = 1u; stage <= LOG_N; stage++) {
    let span = 1u << (stage - 1u);
    for (var r = 0u; r < N / 2u / LANES; r++) {
      let butterfly = r * LANES + lane;
      let k = butterfly & (span - 1u);
      let top = ((butterfly - k) << 1u) + k;
      let angle = -PI * f32(k) / f32(span);
      let even = data[top];
      let odd = cmul(Complex(cos(angle), sin(angle)), data[top + span]);
      data[top] = even + odd;
      data[top + span] = even - odd;
    }
    workgroupBarrier();
  }

  for (var r = 0u; r < N / LANES; r++) {
    let n = r * LANES + lane;
    dst[2u * (origin + n)] = data[n].x;
    dst[2u * (origin + n) + 1u] = data[n].y;
  }
}
