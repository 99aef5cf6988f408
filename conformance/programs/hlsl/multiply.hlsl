// The product of two 4x4 matrices from an array of buffers, the second given by its columns.
StructuredBuffer<float4> factors[2] : register(t0);
RWStructuredBuffer<float> product : register(u0);
groupshared float4 lines[2][4];

[numthreads(4, 4, 1)]
void main(uint3 place : SV_GroupThreadID) {
  if (place.y < 2)
    lines[place.y][place.x] = factors[place.y][place.x];
  GroupMemoryBarrierWithGroupSync();
  product[place.y * 4 + place.x] = dot(lines[0][place.y], lines[1][place.x]);
}
