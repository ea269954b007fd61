#version 450
// Counts the invocations of each workgroup, into an image as well as a buffer.
layout(local_size_x = 1) in;
layout(binding = 0) buffer Groups { uint groups[]; };
layout(binding = 1, r32ui) writeonly uniform uimage2D count;

void main() {
    atomicAdd(groups[gl_WorkGroupID.x], gl_GlobalInvocationID.x + 1);
    if (gl_WorkGroupID.x == 0) imageStore(count, ivec2(0), uvec4(gl_NumWorkGroups.x));
}
