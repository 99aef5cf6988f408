//! Invocations that work together, without races and with results that do not depend on their order.

use passproof_ir::{Align, AtomicOp, IntOp, Op, Type, Value};
use spirv::{BuiltIn, Decoration, MemorySemantics, Scope, StorageClass};

use super::Builder;
use super::objects::{Home, Place};
use crate::Features;

/// The final contents of a counter do not depend on the order of any one of these.
const COMMUTING: [AtomicOp; 9] = {
    use AtomicOp::*;
    [Add, Sub, And, Or, Xor, SMax, SMin, UMax, UMin]
};

impl Builder<'_, '_> {
    pub(super) fn is_alone(&self) -> bool {
        self.interface.invocations == 1
    }

    pub(super) fn invocation_index(&mut self) -> Value {
        let global = self.interface.invocation_index.unwrap_or_else(|| {
            let global = self.add_global(Type::I32, StorageClass::Input.into());
            self.decorate(global, Decoration::BuiltIn, &[BuiltIn::LocalInvocationIndex as u32]);
            global
        });
        self.interface.invocation_index = Some(global);
        self.emit(Op::Load, Type::I32, &[global.into()])
    }

    pub(super) fn cooperation(&mut self) -> Option<()> {
        let all_arrive = self.frame.level == 0 && self.frame.exits.is_empty() && self.frame.repeats == 1;
        if self.sometimes(Features::ATOMICS, 3) {
            self.tally()
        } else if all_arrive {
            self.exchange();
            Some(())
        } else {
            self.is_alone().then(|| self.barrier())
        }
    }

    fn barrier(&mut self) {
        let semantics = MemorySemantics::ACQUIRE_RELEASE | MemorySemantics::WORKGROUP_MEMORY;
        let (scope, semantics) = (self.word(Scope::Workgroup as u32), self.word(semantics.bits()));
        self.emit(Op::Barrier, Type::VOID, &[scope, scope, semantics]);
    }

    /// Each invocation writes its own element of a shared array and then reads another's, once or twice.
    fn exchange(&mut self) {
        let (ty, space, invocations) = (self.any_type(), StorageClass::Workgroup.into(), self.interface.invocations);
        let array = self.module.types.array(ty, invocations.into());
        let global = self.add_global(array, space);
        let model = self.new_place(global.into(), ty, Align::ONE, Home::Global);
        let own = self.invocation_index();
        for round in 0..self.choose.between(1, 2) {
            if round > 0 {
                self.barrier();
            }
            let pointer = self.access_chain(global.into(), space, ty, &[own]);
            self.assign(&Place { pointer, ..model });
            self.barrier();
            let distance = self.choose.between(1, invocations as usize) % invocations as usize;
            let other = self.with_constant(IntOp::Xor, own, distance.max(usize::from(invocations > 1)) as u128);
            let pointer = self.access_chain(global.into(), space, ty, &[other]);
            self.offer_contents(&Place { pointer, ..model });
        }
    }

    /// All invocations update one counter, and none looks at it.
    fn tally(&mut self) -> Option<()> {
        let block = self.bound_place(Type::I32, StorageClass::StorageBuffer)?;
        let (counter, op) = (self.child(&block, 0), self.choose.pick(&COMMUTING));
        let value = self.value(Type::I32);
        self.atomic_op(Op::Atomic(op), &counter, value);
        Some(())
    }
}
