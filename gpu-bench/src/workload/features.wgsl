// Each entry point takes an item, a place and a value, in its own way, and puts the value there.

@group(0) @binding(0) var<storage, read_write> out: array<u32>;
@group(0) @binding(1) var<uniform> item: vec2u;
@group(0) @binding(2) var held: texture_2d<u32>;
@group(0) @binding(3) var<storage> items: array<vec2u>;
var<immediate> pushed: vec2u;

@compute @workgroup_size(1)
fn from_uniform() { out[item.x] = item.y; }

@compute @workgroup_size(1)
fn from_immediates() { out[pushed.x] = pushed.y; }

// The grid may be a row or a rectangle. Of each STRIDE threads, the first has an item.
override STRIDE = 1u;

@compute @workgroup_size(64)
fn from_grid(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
  let thread = id.y * groups.x * 64u + id.x;
  if thread % STRIDE == 0u { out[items[thread / STRIDE].x] = items[thread / STRIDE].y; }
}

struct Point {
  @builtin(position) position: vec4f,
  @location(0) @interpolate(flat) color: vec4f,
}

// A place is a pixel of a 64x64 target.
fn point(item: vec2u) -> Point {
  let at = (vec2f(vec2(item.x % 64u, item.x / 64u)) + 0.5) / 32.0;
  return Point(vec4(at.x - 1.0, 1.0 - at.y, 0.0, 1.0), unpack4x8unorm(item.y));
}

@vertex
fn from_vertex(@location(0) item: vec2u) -> Point { return point(item); }

@vertex
fn from_texture() -> Point { return point(textureLoad(held, vec2(0), 0).xy); }

@fragment
fn fragment(in: Point) -> @location(0) vec4f { return in.color; }
