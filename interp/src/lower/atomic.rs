//! Read-modify-write operations. Invocations run one at a time, so each is a load and a store.

use passproof_ir::{Align, AtomicOp, Flags, IntPredicate, Type};

use super::code::Code;
use super::instruction::Operation;
use super::memory::Manner;
use super::{Lowering, Result, unsupported};
use crate::primitive::{Binary, FloatFn, Test};
use crate::program::{AccessKind, Latitude, Scalar, Slot, Span, Step};

impl Lowering<'_> {
    fn atomic_manner(&mut self, operation: Operation, ty: Type) -> Result<Manner> {
        let mut manner = Manner { condition: self.unless_helper(operation)?, ..self.manner(operation, 0, ty) };
        if self.rules.has_poison {
            manner.align = operation.data.align.unwrap_or(Align::covering(self.module.types.store_size(ty)));
        }
        Ok(manner)
    }

    pub(super) fn atomic_instruction(&mut self, op: AtomicOp, operation: Operation) -> Result<Span> {
        let (ty, pointer) = (operation.data.ty, self.code.scalar(operation.args[0], 0));
        let manner = self.atomic_manner(operation, ty)?;
        let value =
            if matches!(op, AtomicOp::Increment | AtomicOp::Decrement) { operation.args[0] } else { operation.args[1] };
        if operation.data.flags.contains(Flags::VOLATILE) {
            self.volatile(ty, pointer, Some(value), manner.matrix);
        }
        self.atomic(op, ty, pointer, value, manner)
    }

    /// Applies `op` to the memory at `pointer`, and returns what was there. `Increment` and `Decrement` ignore `value`.
    pub(super) fn atomic(
        &mut self,
        op: AtomicOp,
        ty: Type,
        pointer: Scalar,
        value: Span,
        manner: Manner,
    ) -> Result<Span> {
        let latitude =
            if self.rules.relaxed_floats { Latitude::all() - Latitude::HALF_PRECISION } else { Latitude::empty() };
        self.update(op, ty, pointer, manner, |code, old| match op {
            AtomicOp::Exchange => value,
            _ => code.lanewise([old, value], |code, [old, value]| code.combine(op, latitude, old, value)),
        })
    }

    /// Replaces what is at `pointer` by what `new` makes of it, and returns what was there.
    pub(super) fn update(
        &mut self,
        op: AtomicOp,
        ty: Type,
        pointer: Scalar,
        manner: Manner,
        new: impl FnOnce(&mut Code, Span) -> Span,
    ) -> Result<Span> {
        let manner = Manner { kind: AccessKind::Atomic(op), ..manner };
        let old = self.load(ty, pointer, manner)?;
        let value = new(&mut self.code, old);
        self.store(ty, pointer, value, manner);
        Ok(self.unordered(old))
    }

    pub(super) fn compare_exchange(&mut self, operation: Operation) -> Result<Span> {
        let &[pointer, expected, replacement, ..] = operation.args else {
            return unsupported("a short compare-exchange");
        };
        let (ty, pointer) = (self.type_of(operation.operands[1]), self.code.scalar(pointer, 0));
        if self.code.scalar(expected, 0).object.is_some() {
            return unsupported("a compare-exchange of pointers");
        }
        let manner = self.atomic_manner(operation, ty)?;
        if operation.data.flags.contains(Flags::VOLATILE) {
            self.volatile(ty, pointer, Some(replacement), manner.matrix);
        }
        let expected = self.code.scalar(expected, 0).bits;
        // A weak one may fail for no reason.
        let works =
            if operation.data.flags.contains(Flags::WEAK) { self.code.arbitrary(1) } else { self.code.constant(1, 1) };
        let succeeds = |code: &mut Code, old| {
            let equal = code.compare(Test::Eq, old, expected);
            code.binary(Binary::And, equal, works)
        };
        let old = self.update(AtomicOp::Exchange, ty, pointer, manner, |code, old| {
            code.lanewise([old, replacement], |code, [old, replacement]| {
                let success = succeeds(code, old);
                code.select(success, replacement, old)
            })
        })?;
        if operation.data.ty == ty {
            return Ok(old);
        }
        let old = self.code.scalar(old, 0).bits;
        let success = succeeds(&mut self.code, old);
        Ok(self.code.value([old, success]))
    }

    /// `value`, as read by an atomic access.
    pub(super) fn unordered(&mut self, value: Span) -> Span {
        self.code.build(value.len(), |code, leaf| {
            let Scalar { bits: a, object } = code.scalar(value, leaf);
            Scalar { bits: code.compute(code.width(a), |to| Step::Unordered { to, a }), object }
        })
    }
}

impl Code<'_> {
    fn combine(&mut self, op: AtomicOp, latitude: Latitude, old: Slot, value: Slot) -> Slot {
        match op {
            AtomicOp::Exchange => value,
            AtomicOp::Add => self.binary(Binary::Add, old, value),
            AtomicOp::Sub => self.binary(Binary::Sub, old, value),
            AtomicOp::And => self.binary(Binary::And, old, value),
            AtomicOp::Or => self.binary(Binary::Or, old, value),
            AtomicOp::Xor => self.binary(Binary::Xor, old, value),
            AtomicOp::Nand => {
                let both = self.binary(Binary::And, old, value);
                self.binary_with(Binary::Xor, both, u128::MAX)
            }
            AtomicOp::SMax => self.first_if(IntPredicate::Sgt, old, value),
            AtomicOp::SMin => self.first_if(IntPredicate::Slt, old, value),
            AtomicOp::UMax => self.first_if(IntPredicate::Ugt, old, value),
            AtomicOp::UMin => self.first_if(IntPredicate::Ult, old, value),
            AtomicOp::FAdd => self.float(FloatFn::Add, latitude, &[old, value]),
            AtomicOp::FSub => self.float(FloatFn::Sub, latitude, &[old, value]),
            AtomicOp::FMax => self.float(FloatFn::MaxNum, latitude, &[old, value]),
            AtomicOp::FMin => self.float(FloatFn::MinNum, latitude, &[old, value]),
            AtomicOp::FMaximum => self.float(FloatFn::Maximum, latitude, &[old, value]),
            AtomicOp::FMinimum => self.float(FloatFn::Minimum, latitude, &[old, value]),
            AtomicOp::Increment => self.binary_with(Binary::Add, old, 1),
            AtomicOp::Decrement => self.binary_with(Binary::Sub, old, 1),
            AtomicOp::IncrementWrap => {
                let (below, next) = (self.compare(Test::Ult, old, value), self.binary_with(Binary::Add, old, 1));
                let zero = self.like(old, 0);
                self.select(below, next, zero)
            }
            AtomicOp::DecrementWrap => {
                // From zero the predecessor wraps to the top, so one test covers both reasons to start again.
                let previous = self.binary_with(Binary::Sub, old, 1);
                self.first_if(IntPredicate::Ult, previous, value)
            }
            AtomicOp::SubIfFits | AtomicOp::SubSaturate => {
                let (fits, difference) = (self.compare(Test::Ule, value, old), self.binary(Binary::Sub, old, value));
                let otherwise = if op == AtomicOp::SubIfFits { old } else { self.like(old, 0) };
                self.select(fits, difference, otherwise)
            }
        }
    }
}
