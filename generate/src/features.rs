//! The parts of a language that a case may use.

use std::fmt;
use std::str::FromStr;

use crate::UnknownName;

macro_rules! features {
    ($($flag:ident $name:literal $meaning:literal,)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Bit { $($flag,)* }

        bitflags::bitflags! {
            /// A set of features. Each case draws its own, since a feature that is absent lets the others meet more often.
            #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
            pub struct Features: u64 {
                $(#[doc = $meaning] const $flag = 1 << Bit::$flag as u32;)*
            }
        }

        impl Features {
            /// Every feature with its name and what it stands for.
            pub const TABLE: &[(Features, &str, &str)] = &[$((Features::$flag, $name, $meaning),)*];
        }
    };
}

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

impl fmt::Display for Features {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = Features::TABLE.iter().filter(|row| self.contains(row.0)).map(|row| row.1).collect();
        f.write_str(&names.join(","))
    }
}
