#version 450
// An index, a shift and a loop that all depend on data.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Data { uint data[]; };

void main() {
    uint table[4] = { 10, 11, 12, 13 };
    data[0] = table[data[0]];
    data[1] = 1u << data[1];
    while (data[2] != 0) data[2] /= 2;
}
