//! OpenCL's atomic functions: the relaxed ones of version 1, and those after C11.

use passproof_ir::{Access, AtomicOp, Type};

use super::mangling::Name;
use crate::lower::Lowering;
use crate::lower::target::call::{Call, Decoded, Refusal, listed, require};
use crate::primitive::Test;
use crate::program::{Fence, Segment, Semantics, Span, SyncScope};

const SEQUENTIAL: Semantics = Semantics::ACQUIRE.union(Semantics::RELEASE).union(Semantics::SEQUENTIAL);

/// What an operand that is a `memory_order` asks for.
pub(super) fn directions(call: &Call, index: usize) -> Decoded<Semantics> {
    Ok(match call.constant(index)? {
        0 => Semantics::empty(),
        2 => Semantics::ACQUIRE,
        3 => Semantics::RELEASE,
        4 => Semantics::ACQUIRE | Semantics::RELEASE,
        5 => SEQUENTIAL,
        _ => return Err(Refusal::NotListed),
    })
}

pub(super) fn memory_scope(call: &Call, index: usize) -> Decoded<SyncScope> {
    use SyncScope::*;
    listed([Invocation, Workgroup, Device, System, Subgroup].get(call.constant(index)? as usize).copied())
}

/// What an atomic function does with the object that its first operand points to.
#[derive(Clone, Copy)]
pub(super) enum Atomic {
    Load,
    /// Each of the numbers is that of an operand.
    Store(usize),
    Update(AtomicOp, Option<usize>),
    Exchange {
        expected: usize,
        value: usize,
    },
}

impl Lowering<'_> {
    pub(super) fn opencl_atomic(&mut self, Name { word, signed }: Name, call: &Call) -> Decoded<Span> {
        let word = listed(word.split_once('_'))?.1.trim_end_matches("_explicit");
        let op = word.strip_prefix("fetch_").unwrap_or(word);
        let is_float = call.float_bits(call.result).is_ok();
        let (atomic, plain) = match op {
            "init" => {
                let (ty, value) = (call.ty(1)?, call.value(1)?);
                let (pointer, manner) = self.access_through(call, 0, ty, Access::WRITE)?;
                self.write(ty, pointer, value, manner);
                return Ok(Span::default());
            }
            "load" => (Atomic::Load, 1),
            "store" => (Atomic::Store(1), 2),
            "inc" => (Atomic::Update(AtomicOp::Increment, None), 1),
            "dec" => (Atomic::Update(AtomicOp::Decrement, None), 1),
            "cmpxchg" => (Atomic::Exchange { expected: 1, value: 2 }, 3),
            // A weak one may also fail for no reason, which a loop around it cannot tell.
            "compare_exchange_strong" => return self.compare_through_pointer(call),
            "exchange" => (Atomic::Update(AtomicOp::Exchange, Some(1)), 2),
            "add" | "sub" | "min" | "max" if is_float => {
                (Atomic::Update(listed(AtomicOp::from_name(&format!("f{op}")))?, Some(1)), 2)
            }
            "min" | "max" if !signed => (Atomic::Update(listed(AtomicOp::from_name(&format!("u{op}")))?, Some(1)), 2),
            "add" | "sub" | "min" | "max" | "and" | "or" | "xor" | "xchg" => {
                (Atomic::Update(listed(AtomicOp::from_name(op))?, Some(1)), 2)
            }
            _ => return Err(Refusal::NotListed),
        };
        let is_after_c11 = op != word || matches!(op, "load" | "store" | "exchange");
        let fence =
            self.atomic_fence(call, plain, plain + 1, if is_after_c11 { SEQUENTIAL } else { Semantics::empty() })?;
        self.atomic_call(atomic, fence, call)
    }

    /// The order and the scope are the operands of these numbers, if the call has that many.
    fn atomic_fence(&self, call: &Call, order: usize, scope: usize, usual: Semantics) -> Decoded<Fence> {
        let directions = if order < call.len() { directions(call, order)? } else { usual };
        let scope = if scope < call.len() { memory_scope(call, scope)? } else { SyncScope::Device };
        // It orders only the kind of memory that it is in. Nothing outside a workgroup reaches that one's own.
        let (memory, widest) = match self.segment_of(listed(self.module.types.space(call.ty(0)?))?) {
            Some(Segment::Workgroup) => (Semantics::WORKGROUP, SyncScope::Workgroup),
            Some(Segment::Global) => (Semantics::BUFFER, scope),
            _ => (Semantics::WORKGROUP | Semantics::BUFFER, scope),
        };
        Ok(Fence { scope: scope.min(widest), semantics: directions | memory | Semantics::PUBLISH })
    }

    pub(super) fn atomic_call(&mut self, atomic: Atomic, fence: Fence, call: &Call) -> Decoded<Span> {
        let ty = if let Atomic::Store(value) = atomic { call.ty(value)? } else { call.result };
        let is_float = call.float_bits(ty).is_ok();
        require(self.module.types.leaf_count(ty) == 1 && (is_float || call.int_bits(ty).is_ok()))?;
        let (op, expected, value) = match atomic {
            Atomic::Load => {
                let place = self.access_through(call, 0, ty, Access::READ)?;
                return Ok(self.load_in_order(fence, ty, place)?);
            }
            Atomic::Store(value) => {
                require(call.result == Type::VOID)?;
                let place = self.access_through(call, 0, ty, Access::WRITE)?;
                return Ok(self.store_in_order(fence, ty, place, call.value(value)?)?);
            }
            Atomic::Update(op, Some(value)) => (op, None, call.numbers(value)?),
            Atomic::Update(op, None) => (op, None, self.uniform(ty, crate::program::Preset::Bits(0))?),
            Atomic::Exchange { expected, value } => {
                (AtomicOp::Exchange, Some(self.code.scalar(call.numbers(expected)?, 0).bits), call.numbers(value)?)
            }
        };
        require(op == AtomicOp::Exchange || is_float == op.name().starts_with('f'))?;
        let place = self.access_through(call, 0, ty, Access::all())?;
        Ok(self.update_in_order(fence, op, ty, place, expected, value)?)
    }

    /// The second operand points to what is expected, and is given what was found.
    fn compare_through_pointer(&mut self, call: &Call) -> Decoded<Span> {
        let (ty, value, mut fence) = (call.ty(2)?, call.value(2)?, self.atomic_fence(call, 3, 5, SEQUENTIAL)?);
        require(
            value.len() == 1 && call.int_bits(ty).or_else(|_| call.float_bits(ty)).is_ok() && call.result == Type::BOOL,
        )?;
        fence.semantics |= self.atomic_fence(call, 4, 5, SEQUENTIAL)?.semantics;
        let (place, (own, mut manner)) =
            (self.access_through(call, 0, ty, Access::all())?, self.access_through(call, 1, ty, Access::all())?);
        let expected = self.read(ty, own, manner)?;
        let expected = self.code.scalar(expected, 0).bits;
        let found = self.update_in_order(fence, AtomicOp::Exchange, ty, place, Some(expected), value)?;
        let [succeeds, fails] =
            [Test::Eq, Test::Ne].map(|test| self.code.compare(test, self.code.scalar(found, 0).bits, expected));
        manner.condition = Some(fails);
        self.store(ty, own, found, manner);
        Ok(self.code.value([succeeds]))
    }
}
