// Transposes a 4x4 matrix whose rows are shared vectors, indexed by lane.
StructuredBuffer<float4> rows : register(t0);
RWStructuredBuffer<float> result : register(u0);
groupshared float4 tile[4];

[numthreads(4, 4, 1)]
void main(uint3 place : SV_GroupThreadID, uint index : SV_GroupIndex) {
  if (place.x == 0)
    tile[place.y] = rows[place.y];
  GroupMemoryBarrierWithGroupSync();
  float4 row = tile[place.x];
  result[index] = row[place.y];
}
