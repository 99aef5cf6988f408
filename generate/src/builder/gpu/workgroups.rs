//! Invocations that work together, without races and with results that do not depend on their order.

use passproof_ir::{AtomicOp, IntOp, Op, Ordering, Type, Value};
use spirv::{Decoration, Scope, StorageClass};

use crate::builder::atomics::Synchronisation;
use crate::builder::objects::{Home, Place};
use crate::builder::palette::is_plain;
use crate::builder::{Builder, Risk};
use crate::{Features, odds};

/// The final contents of a counter do not depend on the order of any one of these.
pub(super) const COMMUTING: [AtomicOp; 10] = {
    use AtomicOp::*;
    [Add, Add, Sub, And, Or, Xor, SMax, SMin, UMax, UMin]
};

impl Builder<'_, '_> {
    pub fn cooperation(&mut self) -> Option<()> {
        if self.sometimes(Features::ATOMICS, odds::SHARED_COUNTER) {
            if self.all_arrive() && self.choose.flip() { self.shared_tally() } else { self.tally() }
        } else if self.all_arrive() {
            self.exchange();
            Some(())
        } else {
            (self.launch.invocations() == 1).then(|| self.barrier(None))
        }
    }

    /// Waits for the workgroup, and orders its accesses to workgroup memory and to `shared`.
    pub(super) fn barrier(&mut self, shared: Option<&Place>) {
        if let Some(triple) = self.recipe.triple {
            return self.target_barrier(triple);
        }
        let both_ways = Synchronisation { scope: Scope::Workgroup, ordering: Ordering::AcqRel };
        if self.choose.chance(odds::FENCE_BEFORE_BARRIER) {
            self.fence(both_ways, shared);
        }
        let (scope, semantics) = (self.word(Scope::Workgroup as u32), self.semantics(Ordering::AcqRel, shared));
        self.emit(Op::Barrier, Type::VOID, &[scope, scope, semantics]);
    }

    /// An array with an element for each invocation of the workgroup, in which they see each other's writes.
    pub(super) fn shared_array(&mut self, element: Type) -> Place {
        let ty = self.module.types.array(element, self.launch.invocations().into());
        let may_be_buffer = self.recipe.spirv && self.launch.groups == 1 && is_plain(self.types(), ty);
        if may_be_buffer
            && self.choose.chance(odds::SHARING_THROUGH_BUFFER)
            && let Some((global, block)) = self.bound_place(ty, StorageClass::StorageBuffer)
        {
            if !self.has_vulkan_memory_model() {
                self.decorate(global, Decoration::Coherent, &[]);
            }
            return Place { is_shared: true, ..self.child(&block, 0) };
        }
        Place { is_shared: true, ..self.workgroup_variable(ty) }
    }

    fn workgroup_variable(&mut self, ty: Type) -> Place {
        let global = self.add_global(ty, self.module.rules().workgroup_space);
        let align = self.types().align(ty);
        if !self.recipe.spirv {
            (self.module[global].init, self.module[global].align) = (Some(self.undefined(ty)), Some(align));
        }
        Place { whole: false, ..self.new_place(global.into(), ty, align, Home::Global) }
    }

    /// A variable in workgroup memory that no other invocation touches.
    pub(in crate::builder) fn own_workgroup_variable(&mut self, ty: Type) -> Place {
        let all = self.module.types.array(ty, self.launch.invocations().into());
        let (array, own) = (self.workgroup_variable(all), self.local_index());
        let risk = self.draw_risk(ty);
        Place { whole: true, risk, ..self.element(&array, own) }
    }

    /// The index of another invocation of the workgroup. No two invocations get the same.
    pub(super) fn neighbour(&mut self, own: Value) -> Value {
        let count = self.launch.invocations();
        let distance = self.choose.between(1, count.max(2) as usize - 1) as u32 % count;
        if count.is_power_of_two() {
            let moved = self.choose.pick(&[IntOp::Xor, IntOp::Add, IntOp::Sub]);
            let moved = self.with_constant(moved, own, distance.into());
            return self.with_constant(IntOp::And, moved, (count - 1).into());
        }
        let last = self.word(count - 1);
        self.emit(Op::Int(IntOp::Sub), Type::I32, &[last, own])
    }

    /// Each invocation writes its own element of an array and then reads another's, in one round or several. A later round
    /// mostly writes something of what the last one read, as a reduction or a scan does.
    fn exchange(&mut self) {
        let ty = self.any_type();
        let ty = if self.is_large(ty) { Type::I32 } else { ty };
        let (array, own) = (self.shared_array(ty), self.local_index());
        let array = Place { risk: self.draw_risk(ty), ..array };
        for round in 0..self.choose.pick(&[1, 1, 2, 3]) {
            // The others may still be reading what this is about to replace.
            if round > 0 || self.frame.repeats > 1 {
                self.barrier(Some(&array));
            }
            let slot = self.element(&array, own);
            self.assign(&slot);
            self.barrier(Some(&array));
            let other = self.neighbour(own);
            let slot = self.element(&array, other);
            self.offer_contents(&slot);
        }
        self.frame.places.push(Place { writable: false, whole: false, ..array });
    }

    fn counter_type(&mut self) -> Type {
        if self.sometimes(Features::LONG_ATOMICS, odds::EVEN) { Type::I64 } else { Type::I32 }
    }

    /// All invocations that come here, or some of them, apply `op` to `counter`. Returns what that held.
    pub(super) fn contribute(&mut self, op: AtomicOp, counter: &Place, scope: Scope) -> Value {
        let value = if self.choose.chance(odds::UNIFORM_CONTRIBUTION) {
            self.uniformly(|builder| builder.operand(counter.ty))
        } else {
            self.tolerating(Risk::None, |builder| builder.value(counter.ty))
        };
        self.atomic_op(Op::Atomic(op), counter, value, Synchronisation { scope, ordering: Ordering::Monotonic })
    }

    /// The invocations update a counter in a buffer. What it held before depends on their order, so few look at that.
    pub fn tally(&mut self) -> Option<()> {
        let ty = self.counter_type();
        let counter = match self.recipe.triple {
            Some(triple) => self.kernel_buffer(triple, ty, false)?,
            None => {
                let (_, block) = self.bound_place(ty, StorageClass::StorageBuffer)?;
                self.child(&block, 0)
            }
        };
        let op = self.choose.pick(&COMMUTING);
        let old = self.contribute(op, &counter, Scope::Device);
        let runs_once = self.frame.level == 0 && self.frame.repeats == 1 && self.recipe.stage.has_workgroups();
        if runs_once && self.choose.chance(odds::USED_TICKET) {
            self.risk = Risk::Undefined;
            self.offer(old);
        }
        Some(())
    }

    /// A counter that only some invocations come to.
    pub fn divergent_tally(&mut self) -> Option<()> {
        if self.sometimes(Features::BRANCHES, odds::EVEN) {
            let condition = self.condition();
            self.when(condition, |builder| _ = builder.tally());
            return Some(());
        }
        self.tally()
    }

    /// A counter of the workgroup's that starts at `start`, which all its invocations have seen.
    pub(super) fn shared_counter(&mut self, start: Value) -> Place {
        let (array, own) = (self.shared_array(self.type_of(start)), self.local_index());
        let array = Place { risk: Risk::None, ..array };
        if self.frame.repeats > 1 {
            self.barrier(Some(&array));
        }
        let slot = self.element(&array, own);
        self.store(&slot, start);
        self.barrier(Some(&array));
        array
    }

    /// The invocations update a counter between two barriers, and then all read it.
    fn shared_tally(&mut self) -> Option<()> {
        let (ty, op) = (self.counter_type(), self.choose.pick(&COMMUTING));
        let start = self.tolerating(Risk::None, |builder| builder.operand(ty));
        let array = self.shared_counter(start);
        let counter = self.child(&array, 0);
        if self.sometimes(Features::BRANCHES, odds::EVEN) {
            let condition = self.condition();
            self.when(condition, |builder| _ = builder.contribute(op, &counter, Scope::Workgroup));
        } else {
            self.contribute(op, &counter, Scope::Workgroup);
        }
        self.barrier(Some(&array));
        self.offer_contents(&counter);
        Some(())
    }
}
