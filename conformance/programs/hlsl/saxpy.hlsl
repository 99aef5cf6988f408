// y += scale * x, for the first `count` elements, two to a thread.
StructuredBuffer<float> x : register(t0);
RWStructuredBuffer<float> y : register(u0);
cbuffer Parameters : register(b0) { float scale; uint count; };

[numthreads(8, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
  for (uint i = id.x; i < count; i += 8)
    y[i] += scale * x[i];
}
