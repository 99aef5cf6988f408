//! The parts of a language that a case may use.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::UnknownName;

macro_rules! features {
    ($($flag:ident $name:literal $meaning:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($flag,)* }

        bitflags::bitflags! {
            /// A set of features. Each case draws its own, since a feature that is absent lets the others meet more often.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Features: u128 {
                $(#[doc = $meaning] const $flag = 1 << Bit::$flag as u32;)*
            }
        }

        impl Features {
            /// Every feature with its name and what it stands for.
            pub const TABLE: &[(Features, &str, &str)] = &[$((Features::$flag, $name, $meaning),)*];
        }
    };
}

/// `Features::A | Features::B`, also in constants.
macro_rules! all_of {
    ($($name:ident)*) => { $crate::Features::empty()$(.union($crate::Features::$name))* };
}
pub(crate) use all_of;

// Soak states hold counts in the order of this table, so new rows go at its end.
features! {
    SHORT_INTS "short-ints" "8- and 16-bit integers",
    LONG_INTS "long-ints" "64-bit integers",
    ODD_INTS "odd-ints" "integers whose width is no power of two",
    WIDE_INTS "wide-ints" "integers of more than 64 bits",
    SIGNED_TYPES "signed-types" "SPIR-V's signed types, mixed with unsigned ones",
    FLOATS "floats" "floating-point numbers",
    HALVES "halves" "16-bit floats",
    DOUBLES "doubles" "64-bit floats",
    VECTORS "vectors" "vectors of up to four lanes",
    WIDE_VECTORS "wide-vectors" "vectors of more than four lanes",
    PACKED_LANES "packed-lanes" "vectors of booleans or odd integers in memory",
    MATRICES "matrices" "matrices",
    ARRAYS "arrays" "arrays",
    EMPTY_ARRAYS "empty-arrays" "arrays of no elements",
    STRUCTS "structs" "structs",
    LOOK_ALIKES "look-alikes" "distinct types with the same parts",
    DATA_LAYOUTS "data-layouts" "target triples, and data layouts other than the profile's usual one",

    NULL_CONSTANTS "null-constants" "`zeroinitializer` and `OpConstantNull`",
    SPEC_CONSTANTS "spec-constants" "specialisation constants",
    CONSTANT_EXPRESSIONS "constant-expressions" "constant expressions and `OpSpecConstantOp`",
    UNFOLDED "unfolded" "instructions whose operands are all constant",
    UNDEF "undef" "`undef` and `poison` that can reach a result, and `freeze`",

    DIVISIONS "divisions" "divisions and remainders",
    SHIFTS "shifts" "shifts",
    NEGATIONS "negations" "negations of floats",
    CASTS "casts" "conversions",
    BITCASTS "bitcasts" "the same bits as another type",
    SELECTS "selects" "selects",
    SHUFFLES "shuffles" "shuffles",
    BROADCASTS "broadcasts" "an operation on one lane that is then copied to all",
    DYNAMIC_LANES "dynamic-lanes" "lanes chosen at run time",
    INTRINSICS "intrinsics" "LLVM's intrinsics and SPIR-V's library operations",
    ALGEBRA "algebra" "expressions that share operands, as identities and their near misses do",
    FLAGS "flags" "`nsw`, `exact` and the other promises about integers",
    FAST_MATH "fast-math" "float operations that may be rewritten",
    PRECISE "precise" "precise markers and `NoContraction`",

    LOCALS "locals" "allocas and function variables",
    GLOBALS "globals" "global variables",
    ADDRESS_SPACES "address-spaces" "address spaces and storage classes beside the usual ones",
    ALLOCA_COUNTS "alloca-counts" "allocas of several values",
    DYNAMIC_INDICES "dynamic-indices" "elements chosen at run time",
    BYTE_OFFSETS "byte-offsets" "addresses computed in bytes, and memory read as another type",
    POINTER_MERGES "pointer-merges" "phis and selects of pointers",
    ESCAPES "escapes" "pointers that are passed to functions, stored, copied or compared",
    ALIASING "aliasing" "arguments or bindings that may share memory",
    COPIES "copies" "copies of whole objects",
    VOLATILE "volatile" "volatile accesses",
    ATOMICS "atomics" "atomic accesses",
    WORKGROUPS "workgroups" "several invocations, with shared memory and barriers",

    BRANCHES "branches" "two-way branches",
    SWITCHES "switches" "switches",
    LOOPS "loops" "loops",
    EXITS "exits" "breaks, continues and early returns",
    IRREDUCIBLE "irreducible" "loops with two entries",
    UNREACHABLE "unreachable" "blocks that never run",
    HINTS "hints" "requests to unroll, flatten or inline",
    CALLS "calls" "calls to functions of the module",
    EXTERNAL_CALLS "external-calls" "calls to declared functions",
    EDGE_CASES "edge-cases" "operations without their guards, and indices out of range",
    FLOAT_CHAINS "float-chains" "long chains of ordinary float arithmetic, with constants such as 0.299",
    NARROW_OPERANDS "narrow-operands" "arithmetic on integers that were extended or masked, and so need fewer bits",
    MASKED_REGIONS "masked-regions" "masked loads, stores and blends that share a mask, as vectorised branches do",
    SEVERAL_WORKGROUPS "several-workgroups" "the id of the workgroup, in launches of up to three",
    MESSAGE_PASSING "message-passing" "data that one invocation hands to others through release and acquire",
    LONG_ATOMICS "long-atomics" "atomic operations on 64-bit integers",
    FLOAT_ATOMICS "float-atomics" "atomic additions of floats",
    VULKAN_MEMORY_MODEL "vulkan-memory-model" "Vulkan's memory model in place of GLSL's",
    SUBGROUPS "subgroups" "subgroup operations, and the ids and barriers of subgroups",
    VOTES "votes" "whether all, or any, of a subgroup agree",
    BALLOTS "ballots" "ballots and broadcasts",
    SUBGROUP_SHUFFLES "subgroup-shuffles" "reading a value from another invocation",
    RELATIVE_SHUFFLES "relative-shuffles" "reading a value from an invocation at some distance",
    ROTATIONS "rotations" "rotating values through a subgroup",
    SCANS "scans" "reductions and scans over a subgroup",
    CLUSTERS "clusters" "reductions over parts of a subgroup",
    QUADS "quads" "broadcasts and swaps among four invocations",
    SUBGROUP_TYPES "subgroup-types" "subgroup operations on numbers of other widths than 32 bits",
    WATERFALLS "waterfalls" "loops that serve one distinct value of a subgroup in each round",
    MAXIMAL_RECONVERGENCE "maximal-reconvergence" "`MaximallyReconvergesKHR`",
    TARGET_INTRINSICS "target-intrinsics" "the arithmetic and bit operations of the triple's target",
    IMAGES "images" "images of any kind",
    TEXTURES "textures" "images that are sampled or fetched from",
    SEPARATE_SAMPLERS "separate-samplers" "samplers that are bound apart from their images",
    DEPTH_COMPARISONS "depth-comparisons" "sampling that compares with a depth",
    PROJECTIONS "projections" "sampling at projective coordinates",
    TEXEL_OFFSETS "texel-offsets" "constant offsets in texels",
    GATHERS "gathers" "gathering one channel of four texels",
    GATHER_OFFSETS "gather-offsets" "gathers with a computed offset, or with four offsets",
    MIN_LOD "min-lod" "a least level of detail",
    MULTISAMPLING "multisampling" "fetches from multisampled images",
    IMAGE_QUERIES "image-queries" "the sizes, levels and samples of images",
    LINE_IMAGES "1d-images" "images of one dimension",
    CUBE_ARRAYS "cube-arrays" "arrays of cube maps",
    TEXEL_BUFFERS "texel-buffers" "buffers that are accessed as images",
    STORAGE_IMAGES "storage-images" "images that are read and written texel by texel",
    EXTENDED_FORMATS "extended-formats" "storage images in formats beyond those that every device has",
    UNKNOWN_FORMATS "unknown-formats" "storage images whose format the shader does not state",
    IMAGE_ATOMICS "image-atomics" "atomic operations on texels",
    INPUT_ATTACHMENTS "input-attachments" "reading an input attachment in a fragment shader",
    DESCRIPTOR_ARRAYS "descriptor-arrays" "arrays of buffers, images and samplers, indexed by constants or uniform values",
    NON_UNIFORM "non-uniform" "descriptor indices that differ between invocations",
    UNSIZED_DESCRIPTOR_ARRAYS "unsized-descriptor-arrays" "descriptor arrays whose length the pipeline decides",
    DEVICE_ADDRESSES "device-addresses" "buffer device addresses",
    RAY_QUERIES "ray-queries" "ray queries",
    DERIVATIVES "derivatives" "derivatives, and sampling with an implicit level of detail",
    DERIVATIVE_CONTROL "derivative-control" "fine and coarse derivatives",
    DISCARD "discard" "discarding a fragment",
    DEMOTE "demote" "discarding by `OpDemoteToHelperInvocation`",
    TERMINATE "terminate" "discarding by `OpTerminateInvocation`",
    INTERPOLATION "interpolation" "`Flat`, `NoPerspective` and `Centroid` on float inputs",
    SAMPLE_SHADING "sample-shading" "inputs that are interpolated at each sample",
    COMPONENTS "components" "stage variables that share a location",
    AGGREGATE_VARYINGS "aggregate-varyings" "arrays, matrices and structs as stage variables",
    BUILT_INS "built-ins" "a stage's built-in inputs, such as `FragCoord` and `VertexIndex`",
    FRAG_DEPTH "frag-depth" "a fragment's own depth",
    CLIP_DISTANCES "clip-distances" "clip distances",
    FRAGMENT_STORES "fragment-stores" "atomic updates of buffers and images by fragment shaders",
    MIXED_FLOAT_FLAGS "mixed-float-flags" "fast-math flags that differ from one operation to the next",
    PADDED_STRIDES "padded-strides" "arrays in buffers whose elements lie further apart than they must",
    DEBUG_INFO "debug-info" "`DebugDeclare` and `DebugValue` for local variables",
}

/// Reads names with commas between them.
impl FromStr for Features {
    type Err = UnknownName;

    fn from_str(names: &str) -> Result<Features, UnknownName> {
        let table = || Features::TABLE.iter().map(|&(feature, name, _)| (feature, name));
        let names = names.split(',').map(str::trim).filter(|name| !name.is_empty());
        names.map(|name| UnknownName::look_up("feature", name, table())).collect()
    }
}

impl Serialize for Features {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Reads names, or the bits that version 1 of the stored formats has.
impl<'de> Deserialize<'de> for Features {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Features, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged)]
        enum Stored {
            Bits(u64),
            Names(String),
        }
        match Stored::deserialize(deserializer)? {
            Stored::Bits(bits) => Ok(Features::from_bits_truncate(bits.into())),
            Stored::Names(names) => names.parse().map_err(serde::de::Error::custom),
        }
    }
}

impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Features::TABLE.iter().filter(|row| self.contains(row.0)).map(|row| row.1).collect();
        f.write_str(&names.join(","))
    }
}
