// Each thread counts its four samples in the lanes of a static vector, by their lowest set bit, and sums their bytes.
StructuredBuffer<uint> samples : register(t0);
RWStructuredBuffer<uint4> counts : register(u0);
RWStructuredBuffer<uint> byte_sums : register(u1, space1);
static uint4 bins;

[numthreads(4, 1, 1)]
void main(uint index : SV_GroupIndex) {
  uint bytes = 0;
  for (uint i = 0; i < 4; i++) {
    uint value = samples[index * 4 + i];
    bins[min(firstbitlow(value), 3u)] += 1;
    bytes = dot4add_u8packed(value, 0x01010101u, bytes);
  }
  counts[index] = bins;
  byte_sums[index] = mad(bytes, 2u, countbits(index));
}
