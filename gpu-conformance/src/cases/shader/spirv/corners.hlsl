// A triangle over clip space, moved by a matrix.
[[vk::binding(0)]] cbuffer Camera { float4x4 transform; };

float4 main(uint index : SV_VertexID) : SV_Position {
    return mul(transform, float4((index & 1) * 4.0 - 1.0, (index >> 1) * 4.0 - 1.0, 0.0, 1.0));
}
