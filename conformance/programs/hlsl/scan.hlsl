// Running totals in place, from `start`, with two shared rows used in turn.
RWStructuredBuffer<uint> values : register(u0);
cbuffer Parameters : register(b0) { uint start; };
groupshared uint rows[2][16];

[numthreads(16, 1, 1)]
void main(uint index : SV_GroupIndex) {
  uint row = 0;
  rows[row][index] = values[index];
  for (uint reach = 1; reach < 16; reach *= 2) {
    GroupMemoryBarrierWithGroupSync();
    rows[1 - row][index] = rows[row][index] + (index >= reach ? rows[row][index - reach] : 0);
    row = 1 - row;
  }
  values[index] = start + rows[row][index];
}
