struct Vertex {
    @builtin(position) position: vec4f,
    @location(0) color: vec3f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Vertex {
    let corners = array(vec2(0.0, 0.75), vec2(-0.5, -0.75), vec2(0.5, -0.75));
    let colors = array(vec3(1.0, 0.0, 0.0), vec3(0.0, 1.0, 0.0), vec3(0.0, 0.0, 1.0));
    return Vertex(vec4(corners[index], 0.0, 1.0), colors[index]);
}

@fragment
fn fragment(in: Vertex) -> @location(0) vec4f {
    return vec4(in.color, 1.0);
}
