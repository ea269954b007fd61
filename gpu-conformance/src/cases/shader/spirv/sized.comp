#version 450
// A workgroup size from a specialisation constant, which is refused.
layout(local_size_x_id = 0) in;

void main() {}
