// Adds each group's weighted values to one counter.
[[vk::binding(0)]] StructuredBuffer<uint> source;
[[vk::binding(1)]] RWStructuredBuffer<uint> total;
[[vk::binding(2)]] cbuffer Weight { uint weight; };
groupshared uint partial[64];

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID, uint lane : SV_GroupIndex) {
    partial[lane] = source[id.x] * weight;
    GroupMemoryBarrierWithGroupSync();
    for (uint step = 32; step > 0; step >>= 1) {
        if (lane < step) partial[lane] += partial[lane + step];
        GroupMemoryBarrierWithGroupSync();
    }
    if (lane == 0) InterlockedAdd(total[0], partial[0]);
}
