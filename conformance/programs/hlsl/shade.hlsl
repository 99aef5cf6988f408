// Shader maths on each point: four results in turn, gathered in a local array of vectors.
StructuredBuffer<float4> points : register(t0);
RWStructuredBuffer<float4> colours : register(u0);
cbuffer Light : register(b0) { float3 direction; uint packed_blend; };

[numthreads(4, 1, 1)]
void main(uint index : SV_GroupIndex) {
  float3 p = points[index].xyz;
  float3 results[4];
  results[0] = cross(p, direction);
  results[1] = lerp(p, direction, (float3)f16tof32(packed_blend));
  results[2] = saturate(p) + frac(p);
  results[3] = step(direction, p) + (float3)sign(p);
  for (uint i = 0; i < 4; i++)
    colours[index * 4 + i] = float4(results[i], all(p > 0) ? 2 : any(p > 0) ? 1 : 0);
}
