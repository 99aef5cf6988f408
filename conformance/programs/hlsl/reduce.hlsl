// The sum of eight vectors, by a tree in shared memory.
StructuredBuffer<uint4> terms : register(t0);
RWStructuredBuffer<uint4> sums : register(u0);
groupshared uint4 partial[8];

[numthreads(8, 1, 1)]
void main(uint index : SV_GroupIndex, uint3 group : SV_GroupID) {
  partial[index] = terms[index];
  for (uint width = 4; width > 0; width /= 2) {
    GroupMemoryBarrierWithGroupSync();
    if (index < width)
      partial[index] += partial[index + width];
  }
  if (index == 0)
    sums[group.x] = partial[0];
}
