// Lets one text of a kernel compile as CUDA, HIP, OpenCL C and HLSL, with no vendor's headers.
//
// KERNEL(name, width, height, parameters...) begins a kernel that is meant for workgroups of that size. Only HLSL and OpenCL
// state the size. HLSL has neither parameters nor local shared arrays, so there the same names are globals.

#if defined(__HLSL_VERSION)

typedef unsigned uint;
typedef vector<uint, 3> uint3;

StructuredBuffer<float> a : register(t0);
StructuredBuffer<float> b : register(t1);
StructuredBuffer<uint> keys : register(t2);
StructuredBuffer<uint> starts : register(t3);
RWStructuredBuffer<float> c : register(u0);
RWStructuredBuffer<uint> result : register(u1);
StructuredBuffer<uint> sizes : register(t4);
groupshared float floats[256];
groupshared uint words[256];
groupshared float left[16][17];
groupshared float right[16][17];

#define KERNEL(name, width, height, ...) \
  [shader("compute")] [numthreads(width, height, 1)] void name(uint3 local : SV_GroupThreadID, uint3 group : SV_GroupID)
#define SHARED(declaration)
#define n sizes[0]
#define m sizes[1]
#define alpha __builtin_bit_cast(float, sizes[2])
#define LOCAL(axis) local.axis
#define GROUP(axis) group.axis
#define SIZE(axis, stated) stated
#define GROUPS sizes[3]
#define BARRIER() __builtin_hlsl_group_memory_barrier_with_group_sync()
#define WARP 32
#define LANE __builtin_hlsl_wave_get_lane_index()
#define READ_LANE(value, lane) __builtin_hlsl_wave_read_lane_at(value, lane)
#define COUNT_VOTES(vote) __builtin_hlsl_wave_active_count_bits(vote)
#define EXP(x) __builtin_elementwise_exp(x)
#define ROOT(x) __builtin_elementwise_sqrt(x)
#define MAX(x, y) __builtin_elementwise_max(x, y)

#elif defined(__OPENCL_C_VERSION__)

#define KERNEL(name, width, height, ...) \
  kernel __attribute__((reqd_work_group_size(width, height, 1))) void name(__VA_ARGS__)
#define IN global const
#define OUT global
#define SHARED(declaration) local declaration
#define AXIS_x 0
#define AXIS_y 1
#define LOCAL(axis) (uint)get_local_id(AXIS_##axis)
#define GROUP(axis) (uint)get_group_id(AXIS_##axis)
#define SIZE(axis, stated) (uint)get_local_size(AXIS_##axis)
#define GROUPS (uint)get_num_groups(0)
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define WARP get_max_sub_group_size()
#define LANE get_sub_group_local_id()
#define READ_LANE(value, lane) sub_group_shuffle(value, lane)
#define COUNT_VOTES(vote) sub_group_reduce_add((uint)(vote))
#define ATOMIC_ADD(place, value) atomic_add(&(place), value)
#define EXP(x) exp(x)
#define ROOT(x) sqrt(x)
#define MAX(x, y) fmax(x, y)

#else

typedef unsigned uint;
#define KERNEL(name, width, height, ...) extern "C" __attribute__((global)) void name(__VA_ARGS__)
#define IN const
#define OUT
#define SHARED(declaration) __attribute__((shared)) declaration
#define ATOMIC_ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_RELAXED)
#define ROOT(x) __builtin_sqrtf(x)
#define MAX(x, y) __builtin_fmaxf(x, y)

#if defined(__HIP__)
#define LOCAL(axis) __builtin_amdgcn_workitem_id_##axis()
#define GROUP(axis) __builtin_amdgcn_workgroup_id_##axis()
#define SIZE(axis, stated) (uint)__builtin_amdgcn_workgroup_size_##axis()
#define GROUPS (__builtin_amdgcn_grid_size_x() / SIZE(x, 0))
#define BARRIER() \
  (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
   __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
#define WARP 64
#define LANE __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0))
#define READ_LANE(value, lane) (uint)__builtin_amdgcn_ds_bpermute((lane) << 2, value)
#define COUNT_VOTES(vote) (uint)__builtin_popcountll(__builtin_amdgcn_ballot_w64(vote))
#define EXP(x) __builtin_expf(x)
#else
#define LOCAL(axis) (uint)__nvvm_read_ptx_sreg_tid_##axis()
#define GROUP(axis) (uint)__nvvm_read_ptx_sreg_ctaid_##axis()
#define SIZE(axis, stated) (uint)__nvvm_read_ptx_sreg_ntid_##axis()
#define GROUPS (uint)__nvvm_read_ptx_sreg_nctaid_x()
#define BARRIER() __syncthreads()
#define WARP 32
#define LANE (uint)__nvvm_read_ptx_sreg_laneid()
#define READ_LANE(value, lane) (uint)__nvvm_shfl_sync_idx_i32(~0u, value, lane, 31)
#define COUNT_VOTES(vote) (uint)__builtin_popcount(__nvvm_vote_ballot_sync(~0u, vote))
#define EXP(x) __nvvm_ex2_approx_f((x) * 1.44269504f)
#endif

#endif

#define GLOBAL(axis, stated) (GROUP(axis) * SIZE(axis, stated) + LOCAL(axis))
