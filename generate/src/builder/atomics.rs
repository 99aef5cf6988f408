//! Atomic accesses and fences, with their scopes and orderings.

use passproof_ir::{Align, AtomicOp, InstData, Op, Ordering, Type, Value};
use smallvec::{SmallVec, smallvec};
use spirv::{MemoryModel, MemorySemantics, Scope, StorageClass};

use super::objects::{Home, Place};
use super::palette::is_plain;
use super::{Builder, Risk};
use crate::{Features, odds};

const ATOMIC_OPS: [AtomicOp; 10] = {
    use AtomicOp::*;
    [Exchange, Add, Sub, And, Or, Xor, SMax, SMin, UMax, UMin]
};
const LLVM_ATOMIC_OPS: [AtomicOp; 5] = {
    use AtomicOp::*;
    [Nand, IncrementWrap, DecrementWrap, SubIfFits, SubSaturate]
};

/// Among which invocations an access is atomic, and what it orders.
#[derive(Clone, Copy)]
pub(super) struct Synchronisation {
    pub scope: Scope,
    pub ordering: Ordering,
}

impl Builder<'_, '_> {
    pub(super) fn has_vulkan_memory_model(&self) -> bool {
        self.recipe.spirv && self.module.shader.memory_model == MemoryModel::Vulkan as u32
    }

    fn has_atomics_of(&self, ty: Type) -> bool {
        match self.width(ty) {
            width if self.is_float(ty) => width == 32,
            width if self.recipe.spirv => width == 32 || width == 64 && self.has(Features::LONG_ATOMICS),
            width => is_plain(self.types(), ty) && width <= 64,
        }
    }

    /// An atomic access to memory that no other invocation touches, so that it may be of any kind.
    pub(super) fn atomic(&mut self) -> Option<()> {
        let ty = if self.sometimes(Features::FLOAT_ATOMICS, odds::FLOAT_ATOMIC) { Type::F32 } else { self.int_type() };
        let (is_float, is_allowed) = (self.is_float(ty), self.has_atomics_of(ty));
        let object = self.find_place(|builder, place| {
            let is_private = match builder.recipe.triple {
                Some(_) => place.home != Home::Buffer && place.space != builder.module.rules().workgroup_space,
                None => {
                    builder.recipe.spirv
                        && matches!(place.space.storage_class(), Some(StorageClass::Function | StorageClass::Private))
                }
            };
            let takes_result = !is_float || place.risk >= Risk::Inexact;
            is_allowed && takes_result && place.writable && !is_private && builder.holds(place.ty, ty)
        })?;
        let place = self.part(&object, ty);
        if !self.recipe.spirv && place.align.bytes() < self.types().store_size(ty) {
            self.assign(&place);
            return Some(());
        }
        self.risk = self.risk.max(place.risk);
        let value = self.tolerating(place.risk, |builder| builder.operand(ty));
        let op = match self.choose.below(8) {
            _ if is_float => Op::Atomic(AtomicOp::FAdd),
            0 => Op::Load,
            1 => Op::Store,
            2 if place.risk == Risk::None => Op::CompareExchange,
            3 if self.recipe.spirv => Op::Atomic(self.choose.pick(&[AtomicOp::Increment, AtomicOp::Decrement])),
            3 => Op::Atomic(self.choose.pick(&LLVM_ATOMIC_OPS)),
            _ => Op::Atomic(self.choose.pick(&ATOMIC_OPS)),
        };
        let strongest = match op {
            _ if !self.recipe.spirv => Ordering::SeqCst,
            Op::Load => Ordering::Acquire,
            Op::Store => Ordering::Release,
            _ => Ordering::AcqRel,
        };
        let scope = if place.home == Home::Buffer && self.choose.flip() { Scope::Device } else { Scope::Workgroup };
        let ordering = self.choose.pick(&[Ordering::Monotonic, strongest]);
        let old = self.atomic_op(op, &place, value, Synchronisation { scope, ordering });
        if op != Op::Store {
            self.offer(old);
        }
        if matches!(op, Op::Load | Op::Atomic(AtomicOp::Increment | AtomicOp::Decrement)) {
            self.offer(value);
        }
        Some(())
    }

    /// Returns the old contents, or in LLVM at times whether a compare-exchange succeeded.
    pub(super) fn atomic_op(&mut self, op: Op, place: &Place, value: Value, how: Synchronisation) -> Value {
        let mut data = InstData { ordering: Some(Ordering::Monotonic), ..InstData::new(op, place.ty) };
        let mut operands: SmallVec<[Value; 6]> = smallvec![place.pointer];
        match op {
            Op::Load | Op::Atomic(AtomicOp::Increment | AtomicOp::Decrement) => {}
            Op::CompareExchange => {
                data.failure_ordering = Some(Ordering::Monotonic);
                operands.extend([self.tolerating(Risk::None, |builder| builder.operand(place.ty)), value]);
            }
            _ => operands.push(value),
        }
        if op == Op::Store {
            data.ty = Type::VOID;
        }
        if self.recipe.spirv {
            operands.extend([self.scope(how.scope), self.semantics(how.ordering, Some(place))]);
            operands.extend((op == Op::CompareExchange).then(|| self.word(0)));
            return self.insert(data, &operands);
        }
        (data.align, data.ordering) = (Some(Align::covering(self.types().store_size(place.ty))), Some(how.ordering));
        data = self.scoped(data, how.scope);
        if op != Op::CompareExchange {
            return self.insert(data, &operands);
        }
        data.ty = self.module.types.structure(&[place.ty, Type::BOOL], false);
        let pair = self.insert(data, &operands);
        let member = self.choose.below(2) as u32;
        self.part_at(pair, &[member])
    }

    /// Orders the accesses to workgroup memory and to `shared`.
    pub(super) fn fence(&mut self, how: Synchronisation, shared: Option<&Place>) {
        if !self.recipe.spirv {
            let data = self
                .scoped(InstData { ordering: Some(how.ordering), ..InstData::new(Op::Fence, Type::VOID) }, how.scope);
            self.insert(data, &[]);
            return;
        }
        let operands = [self.scope(how.scope), self.semantics(how.ordering, shared)];
        self.insert(
            InstData { ordering: Some(Ordering::Monotonic), ..InstData::new(Op::Fence, Type::VOID) },
            &operands,
        );
    }

    /// Under Vulkan's memory model `Device` needs a capability, and `QueueFamily` means what it did before.
    pub(super) fn scope(&mut self, scope: Scope) -> Value {
        let is_renamed = scope == Scope::Device && self.has_vulkan_memory_model();
        self.word(if is_renamed { Scope::QueueFamily } else { scope } as u32)
    }

    /// SPIR-V's mask that orders workgroup memory, and the kind of memory that `shared` is in.
    pub(super) fn semantics(&mut self, ordering: Ordering, shared: Option<&Place>) -> Value {
        use MemorySemantics as Mask;
        let (mut mask, publication) = match ordering {
            Ordering::Unordered | Ordering::Monotonic => return self.word(0),
            Ordering::Acquire => (Mask::ACQUIRE, Mask::MAKE_VISIBLE),
            Ordering::Release => (Mask::RELEASE, Mask::MAKE_AVAILABLE),
            Ordering::AcqRel | Ordering::SeqCst => (Mask::ACQUIRE_RELEASE, Mask::MAKE_AVAILABLE | Mask::MAKE_VISIBLE),
        };
        mask |= Mask::WORKGROUP_MEMORY;
        mask.set(Mask::UNIFORM_MEMORY, shared.is_some_and(|place| place.home == Home::Buffer));
        mask.set(publication, self.has_vulkan_memory_model());
        self.word(mask.bits())
    }
}
