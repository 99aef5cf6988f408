//! The shapes of loops.

use passproof_ir::{Flags, Inst, InstData, IntOp, IntPredicate, Op, Type, Value};
use spirv::LoopControl;

use super::branches::{Construct, Exit, Join};
use super::counting::{Counting, Course};
use super::objects::Place;
use super::scope::{Known, Mark};
use super::{Builder, Risk};
use crate::{Features, odds};

/// The most times that one instruction runs, through all the loops and calls around it.
pub(super) const MOST_REPEATS: u32 = 40;

/// Where the test stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Test {
    Header,
    /// In a block of its own after the header, as glslang has it.
    AfterHeader,
    Latch,
    /// The loop is one block.
    OnlyBlock,
}

/// What takes the counter from one trip to the next.
#[derive(Clone, Copy)]
enum Carrier {
    Phi(Inst),
    Variable(Place),
}

struct Loop {
    counting: Counting,
    course: Course,
    test: Test,
    header: Join,
    exit: Join,
    bound: Value,
    carrier: Carrier,
    counter: Value,
    /// The counter after its step, if the header takes that.
    next: Option<Value>,
}

impl Loop {
    fn tests_first(&self) -> bool {
        matches!(self.test, Test::Header | Test::AfterHeader)
    }

    fn tested(&self, next: Option<Value>) -> Value {
        next.filter(|_| self.counting.tests_next).unwrap_or(self.counter)
    }
}

impl Builder<'_, '_> {
    fn next_counter(&mut self, Loop { counting, course, counter, .. }: &Loop) -> Value {
        let step_type = self.any_sign(counting.ty);
        let mut operands = [*counter, self.bits(step_type, counting.step)];
        if counting.op == IntOp::Add {
            operands = self.maybe_swapped(operands);
        }
        let flags = if self.sometimes(Features::FLAGS, odds::EVEN) { course.flags } else { Flags::empty() };
        self.insert(InstData { flags, ..InstData::new(Op::Int(counting.op), counting.ty) }, &operands)
    }

    pub(super) fn loop_merge(&mut self, exit: Join, latch: Join) {
        if self.recipe.spirv {
            let hints = [LoopControl::UNROLL, LoopControl::UNROLL, LoopControl::UNROLL, LoopControl::DONT_UNROLL];
            let hinted = self.has(Features::HINTS) && self.choose.chance(odds::UNROLL_HINT);
            let control = if hinted { self.choose.pick(&hints).bits() } else { 0 };
            self.terminate(Op::LoopMerge, &[exit.block.into(), latch.block.into(), Value::Literal(control)]);
        }
    }

    fn offer_counter(&mut self, counter: Value, greatest: u128) {
        let ty = self.type_of(counter);
        // An index is read as signed, and must be one of a usual width.
        let below = if greatest < 64 && (8..=64).contains(&self.width(ty)) { greatest as u8 + 1 } else { u8::MAX };
        self.frame.values.push(Known { below, ..Known::used(counter, ty, Risk::None) });
    }

    pub(super) fn counted_loop(&mut self) -> Option<()> {
        use Test::*;
        let (counting, course) = self.counting();
        let test = self.choose.pick(&[Header, Header, Header, AfterHeader, AfterHeader, Latch, Latch, OnlyBlock]);
        self.one_loop(counting, course, test)?;
        // Only loops that count alike and have nothing between them can be fused.
        if self.room() >= 8 && self.choose.chance(odds::TWIN_LOOP) {
            self.one_loop(counting, course, test);
        }
        Some(())
    }

    fn one_loop(&mut self, counting: Counting, course: Course, test: Test) -> Option<()> {
        let outer_repeats = self.frame.repeats;
        self.frame.repeats = Some(outer_repeats * (course.trips + 1)).filter(|&repeats| repeats <= MOST_REPEATS)?;
        self.frame.most_repeats = self.frame.most_repeats.max(self.frame.repeats);

        let outer_loops = (self.frame.in_uniform_loop, self.frame.in_varying_loop);
        if !counting.dynamic && self.stays_uniform() {
            self.frame.in_uniform_loop = true;
        } else {
            self.frame.in_varying_loop = true;
        }
        let before_header = self.mark();
        let this = self.open_loop(counting, course, test);
        // What the header computes stays in scope after the loop.
        let work = if this.test == Test::OnlyBlock { self.choose.between(1, 3) } else { self.choose.pick(&[0, 0, 1]) };
        for _ in 0..work {
            self.statement(false);
        }
        let mark = if this.test == Test::OnlyBlock { self.mark() } else { self.loop_body(&this) };
        self.close_loop(&this, mark);

        self.frame.repeats = outer_repeats;
        (self.frame.in_uniform_loop, self.frame.in_varying_loop) = outer_loops;
        // Whatever the body made of the header's values, their last ones are wanted too.
        self.offer_again(before_header);
        self.enter(this.exit);
        Some(())
    }

    /// Enters the header.
    fn open_loop(&mut self, counting: Counting, course: Course, test: Test) -> Loop {
        let (ty, bound_type) = (counting.ty, self.any_sign(counting.ty));
        let bound = match counting.dynamic {
            true => self.bounded(bound_type, counting.bound as u32 + 1),
            false => self.bits(bound_type, counting.bound),
        };
        let is_null = counting.start == 0 && self.sometimes(Features::NULL_CONSTANTS, odds::NULL_LOOP_START);
        let start = if is_null { self.null(ty) } else { self.bits(ty, counting.start) };
        let (header, exit) = (self.join(2), self.join(1));
        let carrier = match self.sometimes(Features::LOCALS, odds::COUNTER_IN_VARIABLE) {
            true => Carrier::Variable(self.allocate(ty)),
            false => Carrier::Phi(self.add_phi(header.block, ty)),
        };
        self.carry(carrier, start);
        self.jump(header, self.mark());
        self.enter(header);

        let counter = match carrier {
            Carrier::Phi(phi) => phi.into(),
            Carrier::Variable(variable) => self.load(&variable),
        };
        self.offer_counter(counter, course.greatest);
        let mut this = Loop { counting, course, test, header, exit, bound, carrier, counter, next: None };
        if (this.tests_first() && counting.tests_next) || self.choose.chance(odds::STEP_IN_HEADER) {
            this.next = Some(self.next_counter(&this));
        }
        this
    }

    fn carry(&mut self, carrier: Carrier, value: Value) {
        match carrier {
            Carrier::Phi(phi) => self.add_incoming(phi, value),
            Carrier::Variable(variable) => self.store(&variable, value),
        }
    }

    /// Ends the current block with a jump to `stay`, which depends on the counter if `tested` is given.
    fn go_round(&mut self, this: &Loop, tested: Option<Value>, stay: Join, merge: Option<Join>) {
        let condition = tested.map(|tested| {
            let operands = if this.counting.bound_first { [this.bound, tested] } else { [tested, this.bound] };
            self.emit(Op::ICmp(this.counting.predicate), Type::BOOL, &operands)
        });
        if let Some(latch) = merge {
            self.loop_merge(this.exit, latch);
        }
        match condition {
            Some(condition) if this.counting.stays_on => self.branch(condition, [stay, this.exit]),
            Some(condition) => self.branch(condition, [this.exit, stay]),
            None => self.terminate(Op::Jump, &[stay.block.into()]),
        }
    }

    /// Goes from the header to the latch, and returns the scope that ends with the latch.
    fn loop_body(&mut self, this: &Loop) -> Mark {
        let may_leave = self.frame.in_varying_loop;
        let continues = may_leave && self.sometimes(Features::EXITS, odds::EVEN);
        let latch = self.join(usize::from(continues));
        if this.test == Test::AfterHeader {
            let block = self.successor();
            self.go_round(this, None, block, Some(latch));
            self.enter(block);
        }
        let body = self.successor();
        if this.tests_first() {
            self.edge(this.exit);
        }
        let tested = this.tests_first().then(|| this.tested(this.next));
        self.go_round(this, tested, body, (this.test != Test::AfterHeader).then_some(latch));

        let (mark, outer_exits) = (self.mark(), self.frame.exits.len());
        self.enter(body);
        let Course { greatest, greatest_staying, .. } = this.course;
        self.offer_counter(this.counter, if this.tests_first() { greatest_staying } else { greatest });
        self.frame.exits.extend(may_leave.then_some(Exit(Construct::Break, this.exit)));
        self.frame.exits.extend(continues.then_some(Exit(Construct::Continue, latch)));
        let size = self.inner_size();
        // Left to the deck, few small programs would have one loop in another.
        if size >= 12 && self.choose.chance(odds::NESTED_LOOP) {
            self.statement(false);
            self.counted_loop();
            self.statements(size / 3);
        } else {
            self.statements(size);
        }
        self.frame.exits.truncate(outer_exits);
        // Without a `continue`, the body dominates the latch.
        self.jump(latch, if continues { mark } else { self.mark() });
        self.enter(latch);
        mark
    }

    /// Takes the back edge.
    fn close_loop(&mut self, this: &Loop, mark: Mark) {
        let next = this.next.unwrap_or_else(|| self.next_counter(this));
        self.back_edge(this.header);
        self.carry(this.carrier, next);
        if !this.tests_first() {
            self.edge(this.exit);
        }
        self.close(mark);
        let tested = (!this.tests_first()).then(|| this.tested(Some(next)));
        self.go_round(this, tested, this.header, (this.test == Test::OnlyBlock).then_some(this.header));
    }

    /// Two blocks that jump to each other until a shared count runs out, and either of which may come first.
    pub(super) fn irreducible_loop(&mut self) -> Option<()> {
        let (condition, exit) = (self.condition(), self.join(1));
        let sides = [self.join(1), self.join(1)];
        let counters = sides.map(|side| self.add_phi(side.block, Type::I32));
        for (side, counter) in sides.into_iter().zip(counters) {
            let start = self.choose.between(1, 3) as u32;
            let start = self.word(start);
            self.add_incoming(counter, start);
            self.edge(side);
        }
        self.branch(condition, sides);
        self.frame.repeats *= 2;
        let outer = (self.frame.in_varying_loop, self.frame.may_be_split);
        (self.frame.in_varying_loop, self.frame.may_be_split) = (true, true);
        for (this, other) in [(0, 1), (1, 0)] {
            let mark = self.mark();
            self.enter(sides[this]);
            self.offer_counter(counters[this].into(), 3);
            self.statement(false);
            let operands = [self.with_constant(IntOp::Sub, counters[this].into(), 1), self.word(0)];
            self.add_incoming(counters[other], operands[0]);
            self.edge(sides[other]);
            self.edge(exit);
            self.close(mark);
            let done = self.emit(Op::ICmp(IntPredicate::Eq), Type::BOOL, &operands);
            self.branch(done, [exit, sides[other]]);
        }
        self.frame.repeats /= 2;
        (self.frame.in_varying_loop, self.frame.may_be_split) = outer;
        self.enter(exit);
        Some(())
    }
}
