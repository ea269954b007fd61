#version 450
// What naga would give another meaning, one for each value of CASE.
layout(binding = 0) buffer Out { mat2 result; };

#if CASE == 0
layout(local_size_x_id = 0) in;
const mat2 value = mat2(1);
#elif CASE == 1
layout(binding = 1) uniform In { mat2 values[2]; };
#define value values[1]
#elif CASE == 2
layout(binding = 1) uniform In { float x; } inputs[2];
#define value mat2(inputs[1].x)
#elif CASE == 3
layout(binding = 1, row_major) buffer In { mat2 value; };
#elif CASE == 4
layout(binding = 1, row_major) uniform In { mat3x4 wide; };
#define value mat2(wide)
#elif CASE == 5
#extension GL_KHR_shader_subgroup_basic : require
#define value (subgroupBarrier(), mat2(1))
#endif

void main() {
    result = value;
}
