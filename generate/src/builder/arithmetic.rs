//! Arithmetic, logic and comparisons, with the guards that keep them defined.

use passproof_ir::{CastOp, Flags, FloatOp, FloatPredicate, InstData, IntOp, IntPredicate, Op, Type, Value, low_bits};

use super::constants::draw_int;
use super::palette::with_sign;
use super::{Builder, Phase, Risk};
use crate::odds::Odds;
use crate::{Features, odds};

pub(super) const TOTAL_OPS: [IntOp; 8] =
    [IntOp::Add, IntOp::Add, IntOp::Sub, IntOp::Sub, IntOp::Mul, IntOp::And, IntOp::Or, IntOp::Xor];
pub(super) const SHIFTS: [IntOp; 3] = [IntOp::Shl, IntOp::LShr, IntOp::AShr];
/// The last is SPIR-V's alone.
const DIVISIONS: [IntOp; 7] =
    [IntOp::UDiv, IntOp::UDiv, IntOp::SDiv, IntOp::SDiv, IntOp::URem, IntOp::SRem, IntOp::SMod];

impl Builder<'_, '_> {
    pub(super) fn int_arithmetic(&mut self, ty: Type) -> Option<Value> {
        if self.choose.chance(odds::UNARY_INT_OPERATION) {
            let from = self.any_sign(ty);
            let (op, value) = (self.choose.pick(&[Op::Neg, Op::Not]), self.value(from));
            return Some(self.unary(op, ty, value));
        }
        let (op, operands) = (self.choose.pick(&TOTAL_OPS), self.operand_pair(ty));
        Some(self.int_op(op, ty, operands))
    }

    /// `Neg` or `Not`, which LLVM spells with a constant.
    pub(super) fn unary(&mut self, op: Op, ty: Type, value: Value) -> Value {
        match op {
            _ if self.recipe.spirv => self.emit(op, ty, &[value]),
            Op::Neg => {
                let zero = self.module.zero(ty);
                self.int_op(IntOp::Sub, ty, [zero, value])
            }
            _ => self.with_constant(IntOp::Xor, value, u128::MAX),
        }
    }

    /// An operation that makes no promises.
    pub(super) fn with_constant(&mut self, op: IntOp, value: Value, bits: u128) -> Value {
        let ty = self.type_of(value);
        let constant = self.bits(ty, bits);
        self.emit(Op::Int(op), ty, &[value, constant])
    }

    /// An operation on operands that are already guarded, at times with flags.
    pub(super) fn int_op(&mut self, op: IntOp, ty: Type, [mut a, mut b]: [Value; 2]) -> Value {
        if self.recipe.spirv && matches!(op, IntOp::UDiv | IntOp::URem) {
            let unsigned = with_sign(&mut self.module.types, ty, false);
            (a, b) = (self.signed_as(a, unsigned), self.signed_as(b, unsigned));
            let result = self.emit(Op::Int(op), unsigned, &[a, b]);
            return self.signed_as(result, ty);
        }
        // Vulkan leaves a remainder undefined if an operand is negative.
        if self.recipe.spirv && matches!(op, IntOp::SRem | IntOp::SMod) && !self.is_edge_case() {
            let positive = low_bits(u128::MAX, self.width(ty) - 1);
            (a, b) = (self.with_constant(IntOp::And, a, positive), self.without_sign(b, positive));
        }
        let flags = match op {
            IntOp::Add | IntOp::Sub | IntOp::Mul | IntOp::Shl => {
                self.promise(Flags::NSW | Flags::NUW, odds::NO_WRAP_FLAG)
            }
            IntOp::UDiv | IntOp::SDiv | IntOp::LShr | IntOp::AShr => self.promise(Flags::EXACT, odds::LESSER_FLAG),
            IntOp::Or => self.promise(Flags::DISJOINT, odds::LESSER_FLAG),
            _ => Flags::empty(),
        };
        self.insert(InstData { flags, ..InstData::new(Op::Int(op), ty) }, &[a, b])
    }

    /// A positive divisor for one that is not zero.
    fn without_sign(&mut self, divisor: Value, positive: u128) -> Value {
        if self.module.bits_of(divisor).is_some_and(|bits| bits <= positive) {
            return divisor;
        }
        let masked = self.with_constant(IntOp::And, divisor, positive);
        self.with_constant(IntOp::Or, masked, 1)
    }

    /// Some of LLVM's `flags`, with these `odds`. A broken promise only gives poison there.
    pub(super) fn promise(&mut self, flags: Flags, odds: Odds) -> Flags {
        if self.recipe.spirv || !self.sometimes(Features::FLAGS, odds) || !self.accept_risk(Risk::Undefined) {
            return Flags::empty();
        }
        let some = flags & Flags::from_bits_truncate(self.choose.byte().into());
        if some.is_empty() { flags } else { some }
    }

    pub(super) fn division_op(&mut self) -> IntOp {
        self.choose.pick(&DIVISIONS[..DIVISIONS.len() - usize::from(!self.recipe.spirv)])
    }

    pub(super) fn division(&mut self, ty: Type) -> Option<Value> {
        let op = self.division_op();
        let (above, below) = (self.any_sign(ty), self.any_sign(ty));
        let operands = [self.dividend(above), self.divisor(below)];
        Some(self.int_op(op, ty, operands))
    }

    /// An operation whose operands need far fewer bits than their type has, which invites a compiler to narrow it.
    pub(super) fn narrow_arithmetic(&mut self, ty: Type) -> Option<Value> {
        let bits = self.choose.pick(&[2, 4, 8, 8, 12, 16, 16, 23, 24, 25, 31, 32]);
        if bits >= self.width(ty) {
            return None;
        }
        let (signed, divides) = (self.choose.flip(), self.sometimes(Features::DIVISIONS, odds::NARROW_DIVISION));
        let first = self.dividend(ty);
        let first = self.narrowed(first, bits, signed);
        let second = if divides { self.steering(ty) } else { self.value(ty) };
        let second = self.narrowed(second, bits, signed);
        if !divides {
            let op = self.choose.pick(&[IntOp::Mul, IntOp::Mul, IntOp::Add, IntOp::Sub]);
            return Some(self.int_op(op, ty, [first, second]));
        }
        // The wide type holds every quotient, so zero is the one divisor to keep out.
        let op = self.choose.pick(if signed { &[IntOp::SDiv, IntOp::SRem] } else { &[IntOp::UDiv, IntOp::URem] });
        let divisor = self.with_constant(IntOp::Or, second, 1);
        Some(self.int_op(op, ty, [first, divisor]))
    }

    /// Some `bits` of `value`, extended again.
    fn narrowed(&mut self, value: Value, bits: u32, signed: bool) -> Value {
        let ty = self.type_of(value);
        let has_type = if bits == 32 { true } else { matches!(bits, 8 | 16) && self.has(Features::SHORT_INTS) };
        if !self.recipe.spirv && has_type && self.sometimes(Features::CASTS, odds::EVEN) {
            let scalar = self.module.types.int(bits);
            let narrow = self.shaped_like(ty, scalar);
            let cut = self.emit(Op::Cast(CastOp::Trunc), narrow, &[value]);
            return self.emit(Op::Cast(if signed { CastOp::SExt } else { CastOp::ZExt }), ty, &[cut]);
        }
        match signed {
            true if self.has(Features::SHIFTS) => {
                self.with_constant(IntOp::AShr, value, (self.width(ty) - bits).into())
            }
            _ => self.with_constant(IntOp::And, value, (1 << bits) - 1),
        }
    }

    /// A signed division of an undefined value could overflow.
    fn dividend(&mut self, ty: Type) -> Value {
        self.tolerating(self.demand.tolerated.min(Risk::Inexact), |builder| builder.value(ty))
    }

    /// A value that is neither 0 nor, but for rare inputs, -1.
    pub(super) fn divisor(&mut self, ty: Type) -> Value {
        if self.is_edge_case() {
            return self.steering(ty);
        }
        if self.demand.phase != Phase::Runtime || self.choose.flip() {
            let width = self.width(ty);
            return self.lanes(ty, |choose| {
                let bits = draw_int(choose, width);
                if low_bits(bits.wrapping_add(1), width) > 1 { bits } else { 3 }
            });
        }
        if self.choose.chance(odds::WIDE_RANGING_DIVISOR) {
            let value = self.steering(ty);
            let even = self.with_constant(IntOp::And, value, !1);
            return self.with_constant(IntOp::Or, even, 2);
        }
        self.small_divisor(ty)
    }

    /// A value from 2 to 9.
    pub(super) fn small_divisor(&mut self, ty: Type) -> Value {
        let small = self.bounded(ty, 8);
        self.with_constant(IntOp::Add, small, 2)
    }

    pub(super) fn shift(&mut self, ty: Type) -> Option<Value> {
        let (op, from) = (self.choose.pick(&SHIFTS), self.any_sign(ty));
        let operands = [self.value(from), self.shift_amount(ty)];
        Some(self.int_op(op, ty, operands))
    }

    pub(super) fn shift_amount(&mut self, shifted: Type) -> Value {
        let width = self.width(shifted);
        let mut ty = shifted;
        if self.recipe.spirv && self.choose.chance(odds::SHIFT_AMOUNT_OF_OTHER_TYPE) {
            let scalar = self.int_type();
            ty = self.shaped_like(shifted, scalar);
        }
        if self.is_edge_case() && self.accept_risk(Risk::Undefined) {
            self.operand(ty)
        } else if self.choose.chance(odds::CONSTANT_SHIFT_AMOUNT) {
            self.lanes(ty, |choose| {
                let (any, small) = (choose.below(width as usize) as u32, choose.below(4) as u32);
                choose.pick(&[any, any, small, width - 1]).into()
            })
        } else {
            let value = self.value(ty);
            self.with_constant(IntOp::And, value, (1 << width.ilog2()) - 1)
        }
    }

    pub(super) fn float_op_kind(&mut self) -> FloatOp {
        use FloatOp::*;
        let remainder = if self.recipe.spirv && self.choose.flip() { Mod } else { Rem };
        let division = if self.has(Features::DIVISIONS) { self.choose.pick(&[Div, Div, Div, remainder]) } else { Mul };
        self.choose.pick(&[Add, Add, Sub, Sub, Mul, Mul, division])
    }

    /// Whether the demand allows an operation on floats. In SPIR-V none has one right answer for every operand.
    pub(super) fn may_use_floats(&mut self) -> bool {
        self.demand.phase != Phase::Specialised && (!self.recipe.spirv || self.accept_risk(Risk::Inexact))
    }

    pub(super) fn float_arithmetic(&mut self, ty: Type) -> Option<Value> {
        self.may_use_floats().then(|| {
            if self.sometimes(Features::NEGATIONS, odds::FLOAT_NEGATION) {
                let value = self.value(ty);
                return self.float_op(Op::FNeg, ty, &[value]);
            }
            let (op, operands) = (self.float_op_kind(), self.operand_pair(ty));
            self.float_op(Op::Float(op), ty, &operands)
        })
    }

    /// An operation on floats, with fast-math flags or `NoContraction` as the case has them.
    pub(super) fn float_op(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let mut flags = Flags::empty();
        if self.recipe.spirv {
            flags.set(Flags::PRECISE, self.demand.precise && !matches!(op, Op::FCmp(_)));
        } else if self.has(Features::FAST_MATH) && !self.has(Features::MIXED_FLOAT_FLAGS) {
            flags.set(Flags::FAST, self.accept_risk(Risk::Inexact));
        } else if self.has(Features::FAST_MATH)
            && self.choose.chance(odds::FAST_MATH_OPERATION)
            && self.accept_risk(Risk::Inexact)
        {
            let some = Flags::from_bits_truncate(self.choose.word() as u32);
            flags = if self.choose.chance(odds::ALL_FAST_MATH_FLAGS) { Flags::FAST } else { Flags::FAST & some };
        }
        self.insert(InstData { flags, ..InstData::new(op, ty) }, operands)
    }

    pub(super) fn comparison(&mut self, ty: Type) -> Option<Value> {
        let mut scalar = self.scalar_type();
        if self.is_float(scalar) && !self.may_use_floats() {
            scalar = self.int_type();
        }
        let compared = self.shaped_like(ty, scalar);
        let operands = self.operand_pair(compared);
        Some(self.compare(ty, operands))
    }

    pub(super) fn compare(&mut self, ty: Type, operands: [Value; 2]) -> Value {
        if !self.is_float(self.type_of(operands[0])) {
            let (predicate, flags) =
                (self.choose.pick(IntPredicate::ALL), self.promise(Flags::SAMESIGN, odds::SAME_SIGN_FLAG));
            return self.insert(InstData { flags, ..InstData::new(Op::ICmp(predicate), ty) }, &operands);
        }
        let predicate = self.float_predicate();
        self.float_op(Op::FCmp(predicate), ty, &operands)
    }

    pub(super) fn float_predicate(&mut self) -> FloatPredicate {
        match self.choose.pick(FloatPredicate::ALL) {
            // Shaders lack these four.
            FloatPredicate::False | FloatPredicate::Ord if self.recipe.spirv => FloatPredicate::Olt,
            FloatPredicate::True | FloatPredicate::Uno if self.recipe.spirv => FloatPredicate::Oge,
            predicate => predicate,
        }
    }

    /// A comparison that goes each way on many inputs, which an equality of whole numbers does not.
    pub(super) fn bit_test(&mut self, ty: Type) -> Option<Value> {
        let scalar = self.int_type();
        let tested = self.shaped_like(ty, scalar);
        let (value, mask) = (self.value(tested), self.choose.pick(&[1, 1, 2, 3, 4, 8]));
        let expected = self.choose.pick(&[0, mask]);
        let operands = [self.with_constant(IntOp::And, value, mask), self.bits(tested, expected)];
        let predicate = self.choose.pick(&[IntPredicate::Eq, IntPredicate::Ne]);
        Some(self.emit(Op::ICmp(predicate), ty, &operands))
    }

    pub(super) fn logic_op(&mut self) -> Op {
        let differ = if self.recipe.spirv { Op::ICmp(IntPredicate::Ne) } else { Op::Int(IntOp::Xor) };
        let (and, or) = (Op::Int(IntOp::And), Op::Int(IntOp::Or));
        self.choose.pick(&[and, and, or, or, differ, Op::ICmp(IntPredicate::Eq), Op::Not])
    }

    pub(super) fn logic(&mut self, ty: Type) -> Option<Value> {
        let (op, first) = (self.logic_op(), self.value(ty));
        if op == Op::Not {
            return Some(self.unary(op, ty, first));
        }
        let second = if self.choose.chance(odds::CONSTANT_IN_LOGIC) { self.literal(ty) } else { self.value(ty) };
        let operands = self.maybe_swapped([first, second]);
        Some(self.emit(op, ty, &operands))
    }
}
