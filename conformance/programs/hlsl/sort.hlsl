// A bitonic sort of sixteen keys.
RWStructuredBuffer<int> keys : register(u0);
groupshared int shared_keys[16];

[numthreads(16, 1, 1)]
void main(uint index : SV_GroupIndex) {
  int own = keys[index];
  for (uint run = 2; run <= 16; run *= 2)
    for (uint gap = run / 2; gap > 0; gap /= 2) {
      shared_keys[index] = own;
      GroupMemoryBarrierWithGroupSync();
      int other = shared_keys[index ^ gap];
      GroupMemoryBarrierWithGroupSync();
      own = ((index & run) == 0) == ((index & gap) == 0) ? min(own, other) : max(own, other);
    }
  keys[index] = own;
}
