#version 450
// Ordinary loops and local arrays, none of which should need a guard.
layout(local_size_x = 4) in;
layout(constant_id = 7) const uint SCALE = 1;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Sums { uint values[]; } sums;
layout(push_constant) uniform Parameters { uint count; } parameters;

uint total(uint first) {
    uint sum = 0;
    for (uint i = first; i < parameters.count; i++) sum += source[i];
    return sum;
}

void main() {
    uint id = gl_GlobalInvocationID.x;
    uint squares[8];
    for (int i = 0; i < 8; ++i) squares[i] = i * i;
    uint sum = total(id);
    for (int i = 7; i >= 0; i--) {
        if (i == 3) continue;
        sum += squares[i];
    }
    uint step = 8;
    while (step > 0) {
        sum += step;
        step >>= 1;
    }
    for (uint i = 0; i < 9 && source[i] < 3; i++) sum += 100;
    uint k = 0;
    do { sum += k; } while (++k < 3);
    sums.values[id] = sum * SCALE;
}
