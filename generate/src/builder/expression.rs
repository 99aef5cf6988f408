//! The table of expressions, and the ways of asking for a value.

use passproof_ir::{Type, TypeKind, Value};

use super::scope::Known;
use super::{Builder, Demand, Phase, Risk};
use crate::features::all_of;
use crate::recipe::{Language, Row};
use crate::{Features, odds};

/// Kinds of type, as bits of a set.
mod kind {
    pub const BOOL: u8 = 1;
    pub const INT: u8 = 1 << 1;
    pub const FLOAT: u8 = 1 << 2;
    pub const SCALAR: u8 = BOOL | INT | FLOAT;
    /// How far above the bit of a scalar is the bit of its vectors.
    pub const TO_VECTOR: u8 = 3;
    pub const VECTOR: u8 = SCALAR << TO_VECTOR;
    pub const AGGREGATE: u8 = 1 << 6;

    pub const BOOLS: u8 = BOOL | BOOL << TO_VECTOR;
    pub const INTS: u8 = INT | INT << TO_VECTOR;
    pub const FLOATS: u8 = FLOAT | FLOAT << TO_VECTOR;
    pub const NUMBERS: u8 = INTS | FLOATS;
    pub const SIMPLE: u8 = SCALAR | VECTOR;
    pub const COMPOSITE: u8 = VECTOR | AGGREGATE;
    pub const MATHS: u8 = FLOATS | AGGREGATE;
    pub const ANY: u8 = SIMPLE | AGGREGATE;
}

pub(super) struct Expression {
    /// The kinds of type that it can give.
    gives: u8,
    /// The last phase at which it can be computed.
    phase: Phase,
    build: fn(&mut Builder, Type) -> Option<Value>,
}

macro_rules! expressions {
    ($($weight:literal $language:ident $gives:ident $phase:ident [$($needs:ident)*] $build:ident;)*) => {
        &[$(Row {
            weight: $weight,
            language: Language::$language,
            needs: all_of!($($needs)*),
            form: Expression { gives: kind::$gives, phase: Phase::$phase, build: |builder, ty| builder.$build(ty) },
        },)*]
    };
}

pub(super) const EXPRESSIONS: &[Row<Expression>] = expressions! {
    10 Both  INTS      Specialised []                     int_arithmetic;
    3  Both  INTS      Specialised [DIVISIONS]            division;
    4  Both  INTS      Specialised [SHIFTS]               shift;
    2  Both  INTS      Constant    [NARROW_OPERANDS]      narrow_arithmetic;
    12 Both  FLOATS    Constant    [FLOATS]               float_arithmetic;
    2  Both  FLOATS    Runtime     [FLOAT_CHAINS]         float_chain;
    12 Both  BOOLS     Specialised []                     comparison;
    3  Both  BOOLS     Specialised []                     bit_test;
    4  Both  BOOLS     Specialised []                     logic;
    5  Both  SIMPLE    Specialised [ALGEBRA]              algebra;
    4  Both  SIMPLE    Specialised [CASTS]                conversion;
    2  Both  NUMBERS   Constant    [BITCASTS]             bitcast;
    3  Both  ANY       Specialised [SELECTS]              selection;
    5  Both  SIMPLE    Constant    [INTRINSICS]           library_call;
    3  Llvm  SCALAR    Runtime     [TARGET_INTRINSICS]    target_arithmetic;
    4  Llvm  SCALAR    Runtime     [SUBGROUPS]            wave_operation;
    4  Spirv BOOL      Runtime     [SUBGROUPS]            vote;
    2  Spirv INTS      Runtime     [SUBGROUPS]            subgroup_number;
    3  Spirv SIMPLE    Runtime     [SCANS]                scan;
    2  Spirv SIMPLE    Runtime     [BALLOTS]              lane_broadcast;
    3  Spirv SIMPLE    Runtime     [SUBGROUPS]            lane_shuffle;
    1  Spirv SIMPLE    Runtime     [QUADS]                quad_exchange;
    3  Spirv FLOATS    Runtime     [DERIVATIVES]          derivative;
    3  Spirv NUMBERS   Runtime     [TEXTURES]             texture_read;
    2  Spirv NUMBERS   Runtime     [STORAGE_IMAGES]       storage_image_read;
    1  Spirv NUMBERS   Runtime     [INPUT_ATTACHMENTS]    attachment_read;
    1  Spirv INTS      Runtime     [IMAGE_QUERIES]        image_query;
    3  Spirv MATHS     Constant    [MATRICES]             linear_algebra;
    3  Both  COMPOSITE Specialised []                     construction;
    3  Both  COMPOSITE Specialised []                     insertion;
    3  Both  ANY       Specialised []                     extraction;
    1  Both  COMPOSITE Specialised []                     reassembly;
    3  Both  VECTOR    Specialised [SHUFFLES]             shuffle;
    3  Both  VECTOR    Constant    [BROADCASTS]           broadcast;
    2  Both  SCALAR    Constant    [DYNAMIC_LANES]        dynamic_extraction;
    2  Both  VECTOR    Constant    [DYNAMIC_LANES]        dynamic_insertion;
    1  Llvm  ANY       Constant    [UNDEF]                freeze;
    1  Spirv ANY       Constant    [COPIES]               copy;
    6  Both  ANY       Runtime     []                     reading;
    1  Both  ANY       Runtime     []                     relay;
    1  Llvm  BOOL      Runtime     [ESCAPES]              address_comparison;
    1  Llvm  INT       Runtime     [ESCAPES BYTE_OFFSETS] address_difference;
    1  Both  ANY       Runtime     [CALLS]                call_giving;
    2  Both  ANY       Runtime     [UNFOLDED]             unfolded;
    2  Spirv ANY       Constant    [CONSTANT_EXPRESSIONS] specialised;
};

/// How many rows are drawn before a leaf has to do.
const ATTEMPTS: usize = 12;
/// Some rows ask for a new operation whatever the depth, and a fuzzer's bytes can leave the deck with no others.
const MOST_NESTING: u8 = 16;

impl Builder<'_, '_> {
    /// A value that depends on the inputs, unless the phase forbids that.
    #[inline]
    pub(super) fn value(&mut self, ty: Type) -> Value {
        if self.demand.depth == 0 || self.choose.chance(odds::EARLY_LEAF) { self.leaf(ty) } else { self.computed(ty) }
    }

    /// A value or a constant.
    #[inline]
    pub(super) fn operand(&mut self, ty: Type) -> Value {
        if self.choose.chance(odds::CONSTANT_OPERAND) { self.literal(ty) } else { self.value(ty) }
    }

    /// Two operands, in either order, at most one of them constant.
    pub(super) fn operand_pair(&mut self, ty: Type) -> [Value; 2] {
        let [first, second] = [self.any_sign(ty), self.any_sign(ty)];
        let pair = [self.value(first), self.operand(second)];
        self.maybe_swapped(pair)
    }

    pub(super) fn maybe_swapped<T>(&mut self, [a, b]: [T; 2]) -> [T; 2] {
        if self.choose.chance(odds::SWAPPED_OPERANDS) { [b, a] } else { [a, b] }
    }

    /// A value that may decide a branch or an address.
    pub(super) fn steering(&mut self, ty: Type) -> Value {
        let allowed = if self.recipe.steers_by_floats { Risk::Inexact } else { Risk::None };
        self.tolerating(self.demand.tolerated.min(allowed), |builder| builder.value(ty))
    }

    /// The result of a new operation.
    pub(super) fn computed(&mut self, ty: Type) -> Value {
        if self.nesting == MOST_NESTING {
            return self.leaf(ty);
        }
        self.nesting += 1;
        let kind = self.kind_of(ty);
        let (outer_risk, depth) = (std::mem::take(&mut self.risk), self.demand.depth);
        self.demand.depth = depth.saturating_sub(1);
        let built = (0..ATTEMPTS).find_map(|_| {
            let row = self.expressions.draw(self.choose);
            if row.gives & kind != 0 && row.phase >= self.demand.phase { (row.build)(self, ty) } else { None }
        });
        self.demand.depth = depth;
        self.nesting -= 1;
        let value = match built {
            Some(value) => {
                self.frame.values.push(Known::used(value, ty, self.risk));
                value
            }
            None => self.leaf(ty),
        };
        self.risk = self.risk.max(outer_risk);
        value
    }

    /// A value that takes no operation to compute.
    pub(super) fn leaf(&mut self, ty: Type) -> Value {
        if self.demand.phase == Phase::Uniform && self.kind_of(ty) & kind::NUMBERS != 0 {
            return self.uniform_input(ty);
        }
        if self.demand.phase != Phase::Runtime {
            return self.literal(ty);
        }
        let known = if self.choose.chance(odds::NEW_INPUT) { None } else { self.recall(|known| known.ty == ty) };
        known.unwrap_or_else(|| self.input(ty))
    }

    /// What to tolerate in a variable, phi or parameter of type `ty`, which all who write it must keep to.
    pub(super) fn draw_risk(&mut self, ty: Type) -> Risk {
        let rewritable = self.is_float(ty) && (self.recipe.spirv || self.has(Features::FAST_MATH));
        let drawn = self.choose.pick(&[Risk::None, Risk::None, Risk::Inexact, Risk::Undefined]);
        if rewritable { drawn.max(Risk::Inexact) } else { drawn }
    }

    #[inline]
    fn kind_of(&self, ty: Type) -> u8 {
        let scalar = self.types().scalar(ty);
        let kind = match self.types().kind(scalar) {
            TypeKind::Int { bits: 1, .. } => kind::BOOL,
            TypeKind::Int { .. } => kind::INT,
            TypeKind::Float { .. } => kind::FLOAT,
            _ => kind::AGGREGATE,
        };
        if scalar == ty { kind } else { kind << kind::TO_VECTOR }
    }

    fn unfolded(&mut self, ty: Type) -> Option<Value> {
        Some(self.computed_at(Phase::Constant, ty))
    }

    fn specialised(&mut self, ty: Type) -> Option<Value> {
        Some(self.computed_at(Phase::Specialised, ty))
    }

    pub(super) fn computed_at(&mut self, phase: Phase, ty: Type) -> Value {
        let depth = self.choose.pick(&[1, 1, 2]);
        self.demanding(Demand { phase, depth, ..self.demand }, |builder| builder.computed(ty))
    }
}
