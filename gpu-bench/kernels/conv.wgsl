// A 3x3 convolution layer from 8 channels to 8, with zero padding and ReLU. The weights come first.
// groups: 64 64
@group(0) @binding(0) var<storage, read> src: array<f32>;
@group(0) @binding(1) var<storage, read_write> dst: array<f32>;
const IN_CHANNELS = 8;
const OUT_CHANNELS = 8;
const RADIUS = 1;
const TAPS = 2 * RADIUS + 1;
const WEIGHT_COUNT = OUT_CHANNELS * IN_CHANNELS * TAPS * TAPS;
alias Accumulators = array<f32, OUT_CHANNELS>;
var<workgroup> weights: array<f32, WEIGHT_COUNT>;
var<private> dims: vec2<i32>;

fn getIndex(channel: i32, coords: vec2<i32>) -> i32 {
  return (channel * dims.y + coords.y) * dims.x + coords.x;
}

fn getInput(channel: i32, coords: vec2<i32>) -> f32 {
  if (any(coords < vec2<i32>(0)) || any(coords >= dims)) { return 0.0; }
  return src[WEIGHT_COUNT + getIndex(channel, coords)];
}

fn getWeight(outChannel: i32, inChannel: i32, row: i32, col: i32) -> f32 {
  return weights[((outChannel * IN_CHANNELS + inChannel) * TAPS + row) * TAPS + col];
}

fn accumulate(acc: ptr<function, Accumulators>, inChannel: i32, coords: vec2<i32>, radius: i32) {
  for (var r = -radius; r <= radius; r = r + 1) {
    for (var c = -radius; c <= radius; c = c + 1) {
      let value = getInput(inChannel, coords + vec2<i32>(c, r));
      for (var o = 0; o < OUT_CHANNELS; o = o + 1) {
        (*acc)[o] = (*acc)[o] + value * getWeight(o, inChannel, r + radius, c + radius);
      }
    }
  }
}

@compute @workgroup_size(16, 16, 1)
fn main(@builtin(global_invocation_id) globalId: vec3<u32>, @builtin(num_workgroups) numGroups: vec3<u32>,
        @builtin(local_invocation_index) localIndex: u32) {
  dims = vec2<i32>(numGroups.xy) * 16;
  for (var w = i32(localIndex); w < WEIGHT_COUNT; w = w + 256) {
    weights[w] = (src[w] - 3.25) * 0.125;
  }
  workgroupBarrier();

  let coords = vec2<i32>(globalId.xy);
  var acc = Accumulators();
  for (var channel = 0; channel < IN_CHANNELS; channel = channel + 1) {
    accumulate(&acc, channel, coords, RADIUS);
  }
  var o = OUT_CHANNELS;
  while (o > 0) {
    o = o - 1;
    dst[getIndex(o, coords)] = max(acc[o], 0.0);
  }
}
