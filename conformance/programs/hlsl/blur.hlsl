// A three-tap filter over typed buffers, clamped at the edges. Each weight takes a row of the constant buffer.
Buffer<float4> source : register(t0);
RWBuffer<float4> target : register(u0);
cbuffer Filter : register(b0) { float weights[3]; float bias; };
groupshared float4 pixels[8];

[numthreads(8, 1, 1)]
void main(uint index : SV_GroupIndex) {
  pixels[index] = source[index];
  GroupMemoryBarrierWithGroupSync();
  float4 sum = bias;
  for (int tap = 0; tap < 3; tap++)
    sum += weights[tap] * pixels[clamp((int)index + tap - 1, 0, 7)];
  target[index] = sum;
}
