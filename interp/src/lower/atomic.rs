//! Atomic accesses. Invocations run one at a time, so a read-modify-write is a load and a store.

use passproof_ir::{Access, AtomicOp, Flags, IntPredicate, Ordering, Type};

use super::code::Code;
use super::instruction::Operation;
use super::memory::Manner;
use super::{Lowering, Result, unsupported};
use crate::primitive::{Binary, FloatFn, Test};
use crate::program::{AccessKind, Fence, Latitude, Scalar, Segment, Semantics, Slot, Span, Step, SyncScope, Uses};

impl Lowering<'_> {
    /// Runs `access` between the fences of an atomic instruction, whose first `plain` operands are not about its ordering.
    fn ordered(
        &mut self,
        operation: Operation,
        plain: usize,
        (pointer, mut manner): (Scalar, Manner),
        access: impl FnOnce(&mut Self, Manner) -> Result<Span>,
    ) -> Result<Span> {
        let mut fence: Fence = self.ordering(operation, plain)?;
        // No other thread of a GPU can reach private memory, so there is nothing to be atomic with.
        if self.is_llvm() && self.cast_segment(operation.operands[0]) == Some(Segment::Private) {
            return access(self, Manner { scope: SyncScope::Invocation, ..manner });
        }
        if self.is_llvm() && self.carries_no_message(operation.operands[0]) {
            fence = Fence::relaxed(fence.scope);
        }
        let is_unordered = operation.data.ordering == Some(Ordering::Unordered);
        (manner.scope, manner.kind) =
            (fence.scope, if is_unordered { AccessKind::Unordered } else { AccessKind::Atomic(AtomicOp::Exchange) });
        // AMDGPU's buffer instructions are ordered by fences alone, and its plain store is the atomic one.
        if self.is_fat_pointer(self.type_of(operation.operands[0])) {
            fence.semantics -= Semantics::SEQUENTIAL;
            if operation.data.op == passproof_ir::Op::Store {
                manner.kind = AccessKind::Plain;
            }
        }
        // SPIR-V has a bit of its own for a volatile atomic access, and takes none from the variable.
        manner.volatile &= self.is_llvm();
        let effect = match operation.data.op {
            passproof_ir::Op::Load => Access::READ,
            passproof_ir::Op::Store => Access::WRITE,
            _ => Access::all(),
        };
        self.between_fences(fence, effect, pointer, |this| access(this, manner))
    }

    /// A write releases what came before it, and a read acquires for what comes after.
    fn between_fences(
        &mut self,
        fence: Fence,
        effect: Access,
        pointer: Scalar,
        access: impl FnOnce(&mut Self) -> Result<Span>,
    ) -> Result<Span> {
        self.uses(Uses::COMPANY);
        if effect.contains(Access::WRITE) {
            self.half_fence(fence, Semantics::RELEASE, pointer.object);
        }
        let result = access(self)?;
        if effect.contains(Access::READ) {
            self.half_fence(fence, Semantics::ACQUIRE, pointer.object);
        }
        Ok(result)
    }

    /// An atomic load that orders as `fence` says, for a call that stands for one. So are the next two.
    pub(super) fn load_in_order(
        &mut self,
        fence: Fence,
        ty: Type,
        (pointer, manner): (Scalar, Manner),
    ) -> Result<Span> {
        let manner = Manner { scope: fence.scope, kind: AccessKind::Atomic(AtomicOp::Exchange), ..manner };
        self.between_fences(fence, Access::READ, pointer, |this| {
            this.read(ty, pointer, manner).map(|value| this.unordered(value))
        })
    }

    pub(super) fn store_in_order(
        &mut self,
        fence: Fence,
        ty: Type,
        (pointer, manner): (Scalar, Manner),
        value: Span,
    ) -> Result<Span> {
        let manner = Manner { scope: fence.scope, kind: AccessKind::Atomic(AtomicOp::Exchange), ..manner };
        self.between_fences(fence, Access::WRITE, pointer, |this| {
            this.write(ty, pointer, value, manner);
            Ok(Span::default())
        })
    }

    pub(super) fn update_in_order(
        &mut self,
        fence: Fence,
        op: AtomicOp,
        ty: Type,
        (pointer, manner): (Scalar, Manner),
        expected: Option<Slot>,
        value: Span,
    ) -> Result<Span> {
        self.between_fences(fence, Access::all(), pointer, |this| {
            if manner.volatile && this.is_llvm() {
                this.volatile(ty, pointer, Some(value), manner.matrix);
            }
            this.atomic_if(op, ty, (pointer, Manner { scope: fence.scope, ..manner }), expected, value)
        })
    }

    pub(super) fn atomic_load(&mut self, operation: Operation, pointer: Scalar, manner: Manner) -> Result<Span> {
        self.ordered(operation, 1, (pointer, manner), |this, manner| {
            let value = this.read(operation.data.ty, pointer, manner)?;
            Ok(this.unordered(value))
        })
    }

    pub(super) fn atomic_store(
        &mut self,
        operation: Operation,
        ty: Type,
        pointer: Scalar,
        manner: Manner,
    ) -> Result<Span> {
        self.ordered(operation, 2, (pointer, manner), |this, manner| {
            this.write(ty, pointer, operation.args[1], manner);
            Ok(Span::default())
        })
    }

    pub(super) fn atomic_instruction(&mut self, op: AtomicOp, operation: Operation) -> Result<Span> {
        let (ty, plain) =
            (operation.data.ty, if matches!(op, AtomicOp::Increment | AtomicOp::Decrement) { 1 } else { 2 });
        let ((pointer, manner), value) = (self.manner(operation, 0, ty, Access::all())?, operation.args[plain - 1]);
        self.ordered(operation, plain, (pointer, manner), |this, manner| {
            if manner.volatile {
                this.volatile(ty, pointer, Some(value), manner.matrix);
            }
            this.atomic(op, ty, pointer, value, manner)
        })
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
        // LangRef lets a target round and flush as it likes here.
        let mut latitude = Latitude::ROUNDING | Latitude::DENORMALS;
        if self.rules.relaxed_floats {
            latitude |= Latitude::REWRITES | Latitude::ZERO_SIGN | Latitude::SPECIALS;
        } else if self.rules.environment == passproof_ir::Environment::Llvm
            || self.options.floats == super::Floats::Strict
        {
            latitude = Latitude::empty();
        } else if self.rules.environment == passproof_ir::Environment::Amdgpu {
            // It adds up what the lanes of a wave bring before it goes to memory.
            latitude |= Latitude::REGROUP;
        }
        self.update(op, ty, pointer, manner, |code, old| match op {
            AtomicOp::Exchange => value,
            _ => code.lanewise([old, value], |code, [old, value]| code.combine(op, latitude, old, value)),
        })
    }

    /// [`Lowering::atomic`], or given a value to expect, an exchange that happens only if that is there.
    pub(super) fn atomic_if(
        &mut self,
        op: AtomicOp,
        ty: Type,
        (pointer, manner): (Scalar, Manner),
        expected: Option<Slot>,
        value: Span,
    ) -> Result<Span> {
        let Some(expected) = expected else { return self.atomic(op, ty, pointer, value, manner) };
        self.update(op, ty, pointer, manner, |code, old| {
            code.lanewise([old, value], |code, [old, value]| {
                let equal = code.compare(Test::Eq, old, expected);
                code.select(equal, value, old)
            })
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
        let is_private = (manner.kind, manner.scope) == (AccessKind::Plain, SyncScope::Invocation);
        let manner = if is_private { manner } else { Manner { kind: AccessKind::Atomic(op), ..manner } };
        self.uses(Uses::COMPANY);
        let old = self.load(ty, pointer, manner)?;
        let value = new(&mut self.code, old);
        self.store(ty, pointer, value, manner);
        Ok(self.unordered(old))
    }

    pub(super) fn compare_exchange(&mut self, operation: Operation) -> Result<Span> {
        let &[_, expected, replacement, ..] = operation.args else {
            return unsupported("a short compare-exchange");
        };
        let ty = self.type_of(operation.operands[1]);
        if self.code.scalar(expected, 0).object.is_some() {
            return unsupported("a compare-exchange of pointers");
        }
        let (pointer, manner) = self.manner(operation, 0, ty, Access::all())?;
        let expected = self.code.scalar(expected, 0).bits;
        // A weak one may fail for no reason.
        let works =
            if operation.data.flags.contains(Flags::WEAK) { self.code.arbitrary(1) } else { self.code.constant(1, 1) };
        let succeeds = |code: &mut Code, old| {
            let equal = code.compare(Test::Eq, old, expected);
            code.binary(Binary::And, equal, works)
        };
        let old = self.ordered(operation, 3, (pointer, manner), |this, manner| {
            if manner.volatile {
                this.volatile(ty, pointer, Some(replacement), manner.matrix);
            }
            this.update(AtomicOp::Exchange, ty, pointer, manner, |code, old| {
                code.lanewise([old, replacement], |code, [old, replacement]| {
                    let success = succeeds(code, old);
                    code.select(success, replacement, old)
                })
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
