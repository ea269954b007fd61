#version 450
layout(binding = 1) uniform texture2D image;
layout(binding = 2) uniform sampler nearest;
layout(location = 0) out vec4 color;

void main() {
    color = texture(sampler2D(image, nearest), vec2(0.5));
}
