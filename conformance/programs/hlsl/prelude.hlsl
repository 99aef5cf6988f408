// What the shaders use of `hlsl.h`, which not every clang ships.
typedef unsigned int uint;
typedef vector<uint, 3> uint3;
typedef vector<uint, 4> uint4;
typedef vector<int, 3> int3;
typedef vector<float, 2> float2;
typedef vector<float, 3> float3;
typedef vector<float, 4> float4;

#define GroupMemoryBarrierWithGroupSync __builtin_hlsl_group_memory_barrier_with_group_sync
#define all __builtin_hlsl_all
#define any __builtin_hlsl_any
#define clamp __builtin_hlsl_elementwise_clamp
#define countbits __builtin_elementwise_popcount
#define cross __builtin_hlsl_crossf32
#define dot __builtin_hlsl_dot
#define dot4add_u8packed __builtin_hlsl_dot4add_u8packed
#define f16tof32 __builtin_hlsl_elementwise_f16tof32
#define firstbitlow __builtin_hlsl_elementwise_firstbitlow
#define frac __builtin_hlsl_elementwise_frac
#define lerp __builtin_hlsl_lerp
#define mad __builtin_hlsl_mad
#define max __builtin_elementwise_max
#define min __builtin_elementwise_min
#define saturate __builtin_hlsl_elementwise_saturate
#define sign __builtin_hlsl_elementwise_sign
#define step __builtin_hlsl_step
