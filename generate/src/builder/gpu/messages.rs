//! Data that one invocation hands to others through release and acquire, with no barrier between them.
//!
//! Who sees a message depends on the schedule, and the results do not. No invocation waits for another, since no target
//! promises that the other would go on.

use passproof_ir::{AtomicOp, IntOp, IntPredicate, Op, Ordering, Type, Value};
use spirv::Scope;

use crate::builder::atomics::Synchronisation;
use crate::builder::objects::Place;
use crate::builder::{Builder, Risk};

impl Builder<'_, '_> {
    pub fn message_passing(&mut self) -> Option<()> {
        if !self.all_arrive() || self.launch.invocations() == 1 {
            return None;
        }
        let (zero, data) = (self.word(0), self.shared_array(Type::I32));
        let data = Place { risk: Risk::None, ..data };
        let flags = self.shared_counter(zero);
        if self.frame.repeats > 1 {
            self.barrier(Some(&data));
        }
        if self.choose.flip() {
            self.publish_by_flag(&data, &flags)
        } else {
            self.finish_in_last(&data, &flags)
        }
        Some(())
    }

    /// An atomic access that orders `data`, by itself or through fences beside it.
    fn ordered(&mut self, op: Op, flag: &Place, value: Value, ordering: Ordering, data: &Place) -> Value {
        let synchronisation = |ordering| Synchronisation { scope: Scope::Workgroup, ordering };
        if flag.space == data.space && self.choose.flip() {
            return self.atomic_op(op, flag, value, synchronisation(ordering));
        }
        let wider = if flag.space == self.module.rules().workgroup_space { data } else { flag };
        if ordering != Ordering::Acquire {
            self.fence(synchronisation(Ordering::Release), Some(wider));
        }
        let old = self.atomic_op(op, flag, value, synchronisation(Ordering::Monotonic));
        if ordering != Ordering::Release {
            self.fence(synchronisation(Ordering::Acquire), Some(wider));
        }
        old
    }

    /// Each publishes a value and raises its flag. One that finds its neighbour's flag down works that value out itself.
    fn publish_by_flag(&mut self, data: &Place, flags: &Place) {
        let (own, one) = (self.local_index(), self.word(1));
        let (base, op) =
            (self.uniformly(|builder| builder.value(Type::I32)), self.choose.pick(&[IntOp::Add, IntOp::Xor]));
        let (message, slot) = (self.emit(Op::Int(op), Type::I32, &[base, own]), self.element(data, own));
        self.store(&slot, message);
        let (flag, raise) = (self.element(flags, own), self.choose.pick(&[Op::Store, Op::Atomic(AtomicOp::Exchange)]));
        self.ordered(raise, &flag, one, Ordering::Release, data);

        let other = self.neighbour(own);
        let flag = self.element(flags, other);
        let seen = self.ordered(Op::Load, &flag, one, Ordering::Acquire, data);
        let is_raised = self.emit(Op::ICmp(IntPredicate::Eq), Type::BOOL, &[seen, one]);
        let expected = self.emit(Op::Int(op), Type::I32, &[base, other]);
        let received = self.value_when(is_raised, expected, |builder| {
            let slot = builder.element(data, other);
            builder.load(&slot)
        });
        self.offer(received);
    }

    /// Each writes a value and takes a ticket. Whichever comes last combines two of the values for all.
    fn finish_in_last(&mut self, data: &Place, counters: &Place) {
        let (own, one, last) = (self.local_index(), self.word(1), self.launch.invocations() - 1);
        let slot = self.element(data, own);
        self.assign(&slot);
        let counter = self.child(counters, 0);
        let ticket = self.ordered(Op::Atomic(AtomicOp::Add), &counter, one, Ordering::AcqRel, data);
        let operands = [ticket, self.word(last)];
        let is_last = self.emit(Op::ICmp(IntPredicate::Eq), Type::BOOL, &operands);
        let first = self.child(data, 0);
        self.when(is_last, |builder| {
            let other = builder.child(data, last);
            let operands = [builder.load(&first), builder.load(&other)];
            let difference = builder.emit(Op::Int(IntOp::Sub), Type::I32, &operands);
            builder.store(&first, difference);
        });
        self.barrier(Some(data));
        self.offer_contents(&first);
    }
}
