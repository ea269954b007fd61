@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>, 256>;

@compute @workgroup_size(8, 8)
fn histogram(@builtin(global_invocation_id) id: vec3u) {
    if all(id.xy < textureDimensions(image)) {
        let brightness = dot(textureLoad(image, id.xy, 0).rgb, vec3(0.2126, 0.7152, 0.0722));
        atomicAdd(&counts[u32(round(brightness * 255.0))], 1u);
    }
}
