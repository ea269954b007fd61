// Colours one pixel of a square target.

struct Dot {
  // The pixel's top left corner and its side, in clip space.
  corner: vec2f,
  side: f32,
  color: u32,
}

@group(0) @binding(0) var<uniform> dot: Dot;

struct Vertex {
  @builtin(position) position: vec4f,
  @location(0) @interpolate(flat) color: vec4f,
}

// The triangle holds the centre of its own pixel, and of no neighbour.
@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Vertex {
  let offset = 1.5 * dot.side * vec2f(f32(index & 1u), -f32(index >> 1u));
  return Vertex(vec4f(dot.corner + offset, 0.0, 1.0), unpack4x8unorm(dot.color));
}

@fragment
fn fragment(in: Vertex) -> @location(0) vec4f {
  return in.color;
}
