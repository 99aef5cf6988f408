//! How often the generator does what: the share of cases that have each feature, and the odds of each lesser decision.
//!
//! The weights of expressions and statements are a column of their tables. A choice between two equals is a plain
//! [`flip`](crate::choices::Choices::flip), and is not listed.

use crate::Features;
use crate::features::all_of;

/// Seven cases in eight have each of these.
pub const STAPLE: Features = all_of!(LOCALS LOOPS CALLS TEXTURES BUILT_INS);
/// Three cases in four have each of these, and one in two has each feature that is listed nowhere.
pub const COMMON: Features = all_of!(
    VECTORS ARRAYS GLOBALS BRANCHES CASTS ALGEBRA DYNAMIC_INDICES DIVISIONS SHIFTS NEGATIONS HINTS BALLOTS SCANS
    DERIVATIVES INTERPOLATION COMPONENTS NON_UNIFORM TARGET_INTRINSICS
)
.union(STAPLE);
/// One case in four. Those for shaders make a case several times as slow to run, or make some tools decline it.
pub const UNCOMMON: Features = all_of!(
    ODD_INTS HALVES DOUBLES PACKED_LANES UNDEF BYTE_OFFSETS POINTER_MERGES ESCAPES ALLOCA_COUNTS VOLATILE UNREACHABLE
    WORKGROUPS SEVERAL_WORKGROUPS SUBGROUPS ROTATIONS LONG_ATOMICS FLOAT_ATOMICS VULKAN_MEMORY_MODEL IMAGES MIN_LOD
    MULTISAMPLING LINE_IMAGES CUBE_ARRAYS TEXEL_BUFFERS UNKNOWN_FORMATS INPUT_ATTACHMENTS DESCRIPTOR_ARRAYS
    UNSIZED_DESCRIPTOR_ARRAYS TERMINATE SAMPLE_SHADING FRAG_DEPTH CLIP_DISTANCES FRAGMENT_STORES
);
/// One case in eight: they are slow to run, or leave less to compare.
pub const RARE: Features = all_of!(WIDE_INTS WIDE_VECTORS EMPTY_ARRAYS IRREDUCIBLE EXTERNAL_CALLS EDGE_CASES DEVICE_ADDRESSES RAY_QUERIES DEBUG_INFO);
/// Most fragment shaders have these, however rare they are elsewhere.
pub const USUAL_IN_FRAGMENTS: Features = all_of!(IMAGES FLOAT_CHAINS);

/// Most of LLVM's kernels have these.
pub const USUAL_IN_KERNELS: Features = all_of!(ATOMICS ADDRESS_SPACES);

/// The weight that a row gains in a case that dwells on one of its features.
pub const FAVOUR: usize = 10;
/// What each row's weight is multiplied by in one case. Some rows drop out, and some come up far more often.
pub const WEIGHT_FACTORS: [usize; 8] = [0, 1, 1, 1, 1, 1, 2, 3];

/// Of every eight types in a case, how many are floats, vectors and aggregates.
pub const FLOAT_SHARES: [u8; 4] = [2, 3, 4, 6];
pub const VECTOR_SHARES: [u8; 4] = [1, 2, 3, 5];
pub const AGGREGATE_SHARES: [u8; 4] = [0, 1, 1, 2];

/// The levels of operations in a statement, and the most instructions in the body of another.
pub const EXPRESSION_DEPTHS: [u8; 6] = [1, 2, 2, 3, 3, 4];
pub const BODY_SIZES: [usize; 4] = [6, 16, 40, 120];

/// A run costs as much as it has invocations. Subgroups need a few more than shared memory does, and some of these sizes
/// leave the last subgroup partly empty.
pub const WORKGROUP_SIZES: [[u32; 3]; 8] =
    [[1, 1, 1], [2, 1, 1], [2, 1, 1], [2, 1, 1], [3, 1, 1], [4, 1, 1], [2, 2, 1], [1, 2, 2]];
pub const WORKGROUP_SIZES_WITH_SUBGROUPS: [u32; 16] = [4, 4, 4, 4, 4, 4, 5, 6, 8, 8, 8, 8, 8, 12, 16, 36];

/// A chance, in 256ths.
#[derive(Clone, Copy)]
pub struct Odds(pub u16);

impl Odds {
    pub const fn of(times: u8, all: u8) -> Odds {
        Odds(256 * times as u16 / all as u16)
    }
}

macro_rules! odds {
    ($($name:ident $times:literal in $all:literal,)*) => { $(pub const $name: Odds = Odds::of($times, $all);)* };
}

odds! {
    EVEN 1 in 2,

    // Loads, stores and atomics
    VOLATILE_ACCESS 1 in 6,
    LOGICAL_COPY_BY_PARTS 1 in 4,
    LOAD_OF_WHOLE_FOR_PART 1 in 6,
    STORE_OF_WHOLE_FOR_PART 1 in 3,
    COPY_BY_LOAD_AND_STORE 1 in 3,
    NEEDLESS_MEMMOVE 1 in 4,
    CONSTANT_SCATTER_INDICES 1 in 3,
    FLOAT_ATOMIC 1 in 3,
    OTHER_MASKED_ADDRESS 1 in 4,
    INVERSE_MASK 1 in 6,
    MASKED_RELAY 1 in 3,
    EXTERNAL_WRITE 1 in 3,

    // Addresses
    WHOLE_AGGREGATE 1 in 6,
    DYNAMIC_INDEX 1 in 3,
    INDEX_PAST_THE_END_IN_DEAD_CODE 1 in 4,
    COPIED_POINTER 1 in 8,
    ADDRESS_IN_STAGES 1 in 4,
    IN_BOUNDS_CHAIN 1 in 8,
    OMITTED_ZERO_OFFSET 1 in 3,
    STRIDE_IN_BYTES 1 in 4,
    INDEX_FROM_FIRST_ELEMENT 1 in 3,
    FLEXIBLE_ARRAY 1 in 3,
    CONSTANT_ADDRESS_EXPRESSION 3 in 4,
    MISALIGNED_VIEW 1 in 8,
    ADDRESS_COMPARED_WITH_ITSELF 1 in 64,
    CHOSEN_DEVICE_ADDRESS 1 in 3,

    // Arithmetic
    REPEATED_OPERATOR 5 in 8,
    NEGATION_IN_TREE 1 in 5,
    DEEPER_SUBTREE 3 in 4,
    SECOND_VARIABLE 3 in 8,
    CONSTANT_LEAF 5 in 8,
    CONSTANT_SUBTREE 3 in 8,
    UNARY_INT_OPERATION 1 in 8,
    NO_WRAP_FLAG 1 in 4,
    WIDE_RANGING_DIVISOR 1 in 3,
    SHIFT_AMOUNT_OF_OTHER_TYPE 1 in 3,
    CONSTANT_SHIFT_AMOUNT 5 in 8,
    INDEX_FROM_NEIGHBOUR 1 in 6,
    COMPUTED_INDEX 1 in 4,
    REUSED_INDEX 5 in 8,
    NEXT_RATHER_THAN_REVERSED_INDEX 5 in 8,
    FLOAT_NEGATION 1 in 6,
    FAST_MATH_OPERATION 3 in 4,
    ALL_FAST_MATH_FLAGS 5 in 8,
    SAME_SIGN_FLAG 1 in 16,
    CONSTANT_IN_LOGIC 1 in 8,
    CONVERSION_FROM_BOOLEAN 1 in 6,
    LESSER_FLAG 1 in 8,
    SMALL_INT_TO_FLOAT 3 in 4,
    FLOAT_TO_SIGNED 5 in 8,
    BITCAST_FROM_BOOLEANS 1 in 8,
    SELECT_OF_COMPARED 1 in 4,
    NARROW_DIVISION 5 in 8,

    // Branches and loops
    POINTER_PHI 1 in 3,
    PHI_WITH_ONE_EDGE 1 in 6,
    CONSTANT_CONDITION 1 in 6,
    FLATTEN_HINT 1 in 3,
    ARM_LEAVES 1 in 3,
    RETURN_RATHER_THAN_JUMP 1 in 3,
    INVERTED_BRANCH 1 in 4,
    MASKED_UNFOLDED_SELECTOR 3 in 8,
    MASKED_SELECTOR 5 in 8,
    DEFAULT_ARM 5 in 8,
    FALL_THROUGH 1 in 4,
    TEST_AFTER_STEP 1 in 4,
    BOUND_BEFORE_COUNTER 1 in 4,
    LOOP_STAYS_ON_TRUE 3 in 4,
    LOOP_WITHOUT_TRIPS 1 in 3,
    UNROLL_HINT 7 in 8,
    TWIN_LOOP 1 in 6,
    NULL_LOOP_START 1 in 8,
    COUNTER_IN_VARIABLE 1 in 5,
    STEP_IN_HEADER 1 in 4,
    NESTED_LOOP 1 in 3,
    LOOP_VALUE_USED_AFTER 1 in 8,
    BRANCH_BEFORE_MARKER 1 in 3,
    FORKED_RETURN 1 in 6,
    BRANCH_WITHOUT_ROOM 1 in 4,
    SPECIALISED_OBSERVATION 1 in 3,

    // Calls
    EARLIER_CALLEE 5 in 8,
    VOID_CALLEE 1 in 4,
    SECOND_CALL 1 in 3,
    POINTER_ARGUMENT 3 in 4,
    CALLEE_WITH_OWN_GLOBAL 1 in 3,

    // Composites and vectors
    LANE_INDEX_FROM_TOP_BITS 1 in 8,
    VECTOR_FROM_VECTORS 1 in 4,
    CONSTRUCT_AT_ONCE 5 in 8,
    INSERT_INTO_ZERO 1 in 3,
    INSERTS_OUT_OF_ORDER 1 in 4,
    INSERT_OF_AGGREGATE 1 in 3,
    EXTRACT_FROM_AGGREGATE 3 in 4,
    LOGICAL_COPY 1 in 3,
    INDEX_OF_OTHER_TYPE 1 in 4,
    SHUFFLE_OF_ONE_VECTOR 1 in 3,
    UNDEFINED_SHUFFLE_LANE 1 in 12,
    BROADCAST_OF_OTHER_LANE 1 in 8,
    FLAWED_BROADCAST 1 in 12,
    OPERATION_BEFORE_BROADCAST 7 in 8,
    SECOND_USE_BEFORE_BROADCAST 1 in 4,
    SECOND_DEFINED_LANE 1 in 8,
    CONSTANT_BEFORE_LANE 3 in 8,
    CONSTANT_LANE_INDEX 1 in 8,

    // Constants
    SPECIALISED_OPERAND 1 in 3,
    SPECIALISED_CONSTANT 1 in 12,
    NULL_CONSTANT 1 in 12,
    UNDEFINED_CONSTANT 1 in 24,
    SPLAT_CONSTANT 5 in 8,
    EXTREME_EXACT_FLOAT 1 in 3,
    EXTREME_RELAXED_FLOAT 1 in 16,
    RELATED_CONSTANT 1 in 6,
    ORDINARY_FLOAT 5 in 8,

    // Expressions and their inputs
    EARLY_LEAF 1 in 5,
    CONSTANT_OPERAND 3 in 8,
    SWAPPED_OPERANDS 1 in 4,
    NEW_INPUT 1 in 8,
    CALLEE_INPUT_BY_PARAMETER 7 in 8,
    INPUT_AGGREGATE_FROM_PARTS 1 in 3,
    MISSING_GUARD 1 in 8,
    SPLICED_STATEMENTS 1 in 3,

    // Variables and buffers
    STARTING_GLOBAL 5 in 8,
    STARTING_LOCAL 5 in 8,
    STARTING_BUFFER 1 in 4,
    SAME_OBJECT_AGAIN 3 in 8,
    ALLOCA_IN_OTHER_SPACE 1 in 6,
    ALLOCA_OUTSIDE_ENTRY 1 in 16,
    ARRAY_NEAR_SPLIT_LIMIT 1 in 64,
    COMPUTED_ARRAY_LENGTH 1 in 8,
    READ_ONLY_LOCAL 1 in 5,
    SHORTER_SNAPSHOT 1 in 3,
    SNAPSHOT_BY_PARTS 1 in 3,
    WRITABLE_SNAPSHOT 1 in 3,
    LIFETIME_MARKERS 1 in 6,
    VARIABLE_INITIALIZER 3 in 8,
    INITIALISED_BY_PARTS 1 in 3,
    SHARED_GLOBAL_UNDEFINED 3 in 4,
    GLOBAL_UNDEFINED 1 in 8,
    READ_ONLY_GLOBAL 1 in 4,
    EXTERNAL_GLOBAL 1 in 4,
    GLOBAL_KEPT_BY_CALLEE 3 in 4,
    BUFFER_IN_OTHER_SPACE 1 in 4,
    PARTLY_OBSERVED 1 in 4,
    READ_ONLY_PARTLY_OBSERVED 3 in 4,
    PADDED_STRIDE 1 in 4,
    WRITABLE_BUFFER 7 in 8,
    BUILT_IN_INPUT 1 in 4,
    VARYING_INPUT 3 in 4,

    // Types and targets
    STORED_PACKED_BOOLEAN 1 in 4,
    STORED_BOOLEAN 1 in 16,
    MATRIX_TYPE 1 in 3,
    PACKED_STRUCT 1 in 8,
    EMPTY_ARRAY_TYPE 1 in 8,
    BOOLEAN_VALUE 1 in 8,
    OTHER_SIGNEDNESS 1 in 6,
    USUAL_LAYOUT 1 in 4,
    PIPELINE_FEATURES_IN_PROFILE 1 in 8,
    PRECISE_STEERED_BY_FLOATS 5 in 8,
    STEERED_BY_FLOATS 1 in 8,

    // Invocations together
    SHARED_COUNTER 1 in 3,
    EARLY_RETURN_IN_WORKGROUP 1 in 3,
    UNIFORM_CONTROL 1 in 3,
    INDEX_FROM_IDS 1 in 8,
    MASKED_BALLOT 1 in 4,
    SCAN_OF_UNIFORM 1 in 6,
    CLUSTERED_REDUCTION 1 in 3,
    UNGUARDED_SHUFFLE 1 in 8,
    COMPUTED_SHUFFLE_DISTANCE 1 in 4,
    FENCE_BEFORE_BARRIER 1 in 8,
    SHARING_THROUGH_BUFFER 1 in 4,
    UNIFORM_CONTRIBUTION 1 in 3,
    USED_TICKET 1 in 4,
    SYSTEM_SCOPE 1 in 4,
    ARGUMENT_IN_MEMORY 1 in 2,

    // Stages
    FINE_OR_COARSE 3 in 4,
    DEMOTION 3 in 4,
    END_OF_PRIMITIVE 1 in 3,
    OUTPUT_INITIALIZER 1 in 4,

    // Images
    ANOTHER_IMAGE 1 in 3,
    ARRAYED_IMAGE 1 in 3,
    UNSTATED_DEPTH 1 in 4,
    SEPARATE_SAMPLER 3 in 4,
    FETCH_FROM_ANY_LEVEL 1 in 3,
    DEPTH_COMPARISON 1 in 3,
    FETCH 1 in 5,
    GATHER 1 in 3,
    INTEGER_TEXTURE 1 in 5,
    TEXEL_OFFSET 1 in 3,
    PROJECTION 1 in 4,
    IMPLICIT_LEVEL 5 in 8,
    BIAS_OR_GRADIENTS 1 in 3,
    IMAGE_WRITE 3 in 4,
}
