//! Loops. Their counters are drawn freely and then simulated, which shows that they end.

use passproof_ir::{Flags, InstData, IntOp, IntPredicate, Op, Type, Value, low_bits, sign_extend};
use spirv::LoopControl;

use super::branches::{Construct, Exit, Join};
use super::scope::Known;
use super::{Builder, Risk};
use crate::Features;

const MOST_TRIPS: u32 = 4;

/// The most times that one instruction runs, through all the loops and calls around it.
pub(super) const MOST_REPEATS: u32 = 40;

/// How a loop counts and when it stops.
#[derive(Clone, Copy)]
pub(super) struct Counting {
    ty: Type,
    width: u32,
    start: u128,
    op: IntOp,
    step: u128,
    predicate: IntPredicate,
    bound: u128,
    bound_first: bool,
    /// Whether the bound is any number up to `bound`, chosen at run time.
    dynamic: bool,
    /// Whether the test sees the counter after its step.
    tests_next: bool,
    /// The outcome of the test on which the loop goes on.
    stays_on: bool,
}

/// What a counter does until its test first says to leave.
struct Course {
    /// How often the test says to stay.
    trips: u32,
    /// The greatest value of the counter, with and without the last.
    greatest: u128,
    greatest_staying: u128,
    /// The promises that every step keeps.
    flags: Flags,
}

impl Counting {
    fn upward(ty: Type, width: u32, bound: u128) -> Counting {
        Counting {
            ty,
            width,
            start: 0,
            op: IntOp::Add,
            step: 1,
            predicate: IntPredicate::Slt,
            bound,
            bound_first: false,
            dynamic: false,
            tests_next: false,
            stays_on: true,
        }
    }

    fn next(&self, counter: u128) -> u128 {
        let next = match self.op {
            IntOp::Add => counter.wrapping_add(self.step),
            IntOp::Sub => counter.wrapping_sub(self.step),
            IntOp::Mul => counter.wrapping_mul(self.step),
            _ => counter >> self.step,
        };
        low_bits(next, self.width)
    }

    fn stays(&self, tested: u128) -> bool {
        use IntPredicate::*;
        let (a, b) = if self.bound_first { (self.bound, tested) } else { (tested, self.bound) };
        let signed = matches!(self.predicate, Sgt | Sge | Slt | Sle);
        let order = if signed { sign_extend(a, self.width).cmp(&sign_extend(b, self.width)) } else { a.cmp(&b) };
        let holds = match self.predicate {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Ugt | Sgt => order.is_gt(),
            Uge | Sge => order.is_ge(),
            Ult | Slt => order.is_lt(),
            Ule | Sle => order.is_le(),
        };
        holds == self.stays_on
    }

    /// `None` if the loop runs too long.
    fn simulate(&self) -> Option<Course> {
        let mut course = Course { trips: 0, greatest: 0, greatest_staying: 0, flags: Flags::NSW | Flags::NUW };
        let mut counter = self.start;
        loop {
            let next = self.next(counter);
            course.greatest = course.greatest.max(counter);
            if self.op != IntOp::Add || counter.max(self.step) >> (self.width - 2) != 0 {
                course.flags = Flags::empty();
            }
            if !self.stays(if self.tests_next { next } else { counter }) {
                return Some(course);
            }
            (course.trips, course.greatest_staying, counter) = (course.trips + 1, course.greatest, next);
            if course.trips > MOST_TRIPS {
                return None;
            }
        }
    }
}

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

impl Builder<'_, '_> {
    fn draw_counting(&mut self) -> Counting {
        let ty = self.int_type();
        let (width, trips) = (self.width(ty), self.choose.between(1, MOST_TRIPS as usize));
        let mut counting = Counting::upward(ty, width, trips as u128);
        counting.tests_next = self.choose.one_in(4);
        let style = self.choose.below(8);
        if style < 3 {
            let predicate = self.choose.pick(&[IntPredicate::Slt, IntPredicate::Ult]);
            return Counting { predicate, dynamic: style == 0, ..counting };
        }
        // Around zero or the middle of the range, where signed and unsigned comparisons part.
        let origin = self.choose.pick(&[0, 0, 0, 1u128 << (width - 1)]);
        counting.start = low_bits((origin + self.choose.below(12) as u128).wrapping_sub(4), width);
        (counting.op, counting.step) = match self.choose.below(8) {
            0 => (IntOp::Mul, self.choose.pick(&[2, 3])),
            1 if self.has(Features::SHIFTS) => (IntOp::LShr, 1),
            _ => {
                let step = self.choose.pick(&[1, 1, 1, 2, 3, -1, -1, -2i128]) as u128;
                (self.choose.pick(&[IntOp::Add, IntOp::Add, IntOp::Sub]), low_bits(step, width))
            }
        };
        let last = (0..trips).fold(counting.start, |counter, _| counting.next(counter));
        counting.bound = low_bits(last.wrapping_add(self.choose.pick(&[0, 0, 1, u128::MAX])), width);
        counting.predicate = self.choose.pick(IntPredicate::ALL);
        (counting.bound_first, counting.stays_on) = (self.choose.one_in(4), self.choose.eighths(6));
        counting
    }

    /// A counter that ends soon enough. Neighbouring loops often count alike, which lets them be fused.
    fn counting(&mut self) -> (Counting, Course) {
        loop {
            let counting = self.last_counting.filter(|_| self.choose.one_in(4)).unwrap_or_else(|| self.draw_counting());
            if let Some(course) = counting.simulate().filter(|course| course.trips > 0 || self.choose.one_in(3)) {
                self.last_counting = Some(counting);
                return (counting, course);
            }
        }
    }

    fn step_counter(&mut self, counting: &Counting, course: &Course, counter: Value) -> Value {
        let step_type = self.any_sign(counting.ty);
        let mut operands = [counter, self.module.bits(step_type, counting.step)];
        if counting.op == IntOp::Add {
            operands = self.maybe_swapped(operands);
        }
        let flags = if self.sometimes(Features::FLAGS, 2) { course.flags } else { Flags::empty() };
        self.insert(InstData { flags, ..InstData::new(Op::Int(counting.op), counting.ty) }, &operands)
    }

    fn loop_merge(&mut self, exit: Join, latch: Join) {
        if self.recipe.spirv {
            let hints = [LoopControl::UNROLL, LoopControl::UNROLL, LoopControl::UNROLL, LoopControl::DONT_UNROLL];
            let hinted = self.has(Features::HINTS) && self.choose.eighths(7);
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
        let (counting, course) = self.counting();
        let outer_repeats = self.frame.repeats;
        self.frame.repeats = Some(outer_repeats * (course.trips + 1)).filter(|&repeats| repeats <= MOST_REPEATS)?;
        self.frame.most_repeats = self.frame.most_repeats.max(self.frame.repeats);
        let test = self.choose.pick(&[
            Test::Header,
            Test::Header,
            Test::Header,
            Test::AfterHeader,
            Test::AfterHeader,
            Test::Latch,
            Test::Latch,
            Test::OnlyBlock,
        ]);
        let (ty, bound_type) = (counting.ty, self.any_sign(counting.ty));
        let bound = match counting.dynamic {
            true => self.bounded(bound_type, counting.bound as u32 + 1),
            false => self.module.bits(bound_type, counting.bound),
        };
        let start = if counting.start == 0 && self.sometimes(Features::NULL_CONSTANTS, 8) {
            self.null(ty)
        } else {
            self.module.bits(ty, counting.start)
        };

        let (header, exit) = (self.join(2), self.join(1));
        let variable = self.sometimes(Features::LOCALS, 5).then(|| self.allocate(ty));
        let phi = variable.is_none().then(|| self.add_phi(header.block, ty));
        let carry = |builder: &mut Self, value| match (variable, phi) {
            (Some(variable), _) => builder.store(&variable, value),
            (_, Some(phi)) => builder.add_incoming(phi, value),
            _ => {}
        };
        carry(self, start);
        self.jump(header, self.mark());
        self.enter(header);
        let counter = variable.map_or_else(|| phi.map(Value::from), |variable| Some(self.load(&variable)))?;
        self.offer_counter(counter, course.greatest);
        let tests_first = matches!(test, Test::Header | Test::AfterHeader);
        let steps_early = (tests_first && counting.tests_next) || self.choose.one_in(4);
        let early_next = steps_early.then(|| self.step_counter(&counting, &course, counter));
        let test_counter = |builder: &mut Self, next: Option<Value>| {
            let tested = next.filter(|_| counting.tests_next).unwrap_or(counter);
            let operands = if counting.bound_first { [bound, tested] } else { [tested, bound] };
            builder.edge(exit);
            builder.emit(Op::ICmp(counting.predicate), Type::BOOL, &operands)
        };
        let targets = |stay: Join| if counting.stays_on { [stay, exit] } else { [exit, stay] };

        // What the header computes stays in scope after the loop.
        for _ in 0..if test == Test::OnlyBlock { self.choose.between(1, 3) } else { self.choose.pick(&[0, 0, 1]) } {
            self.statement(false);
        }
        let mut mark = self.mark();
        if test != Test::OnlyBlock {
            let continues = self.sometimes(Features::EXITS, 2);
            let latch = self.join(usize::from(continues));
            if test == Test::AfterHeader {
                let block = self.successor();
                self.loop_merge(exit, latch);
                self.terminate(Op::Jump, &[block.block.into()]);
                self.enter(block);
            }
            let body = self.successor();
            let condition = tests_first.then(|| test_counter(self, early_next));
            if test != Test::AfterHeader {
                self.loop_merge(exit, latch);
            }
            match condition {
                Some(condition) => self.branch(condition, targets(body)),
                None => self.terminate(Op::Jump, &[body.block.into()]),
            }
            mark = self.mark();
            self.enter(body);
            self.offer_counter(counter, if tests_first { course.greatest_staying } else { course.greatest });
            self.loop_body(exit, continues.then_some(latch));
            // Without a `continue`, the body dominates the latch.
            self.jump(latch, if continues { mark } else { self.mark() });
            self.enter(latch);
        }

        let next = early_next.unwrap_or_else(|| self.step_counter(&counting, &course, counter));
        self.offer_phis(header);
        self.edge_by(header, Self::computed);
        carry(self, next);
        let condition = (!tests_first).then(|| test_counter(self, Some(next)));
        self.close(mark);
        if test == Test::OnlyBlock {
            self.loop_merge(exit, header);
        }
        match condition {
            Some(condition) => self.branch(condition, targets(header)),
            None => self.terminate(Op::Jump, &[header.block.into()]),
        }
        self.frame.repeats = outer_repeats;
        self.enter(exit);
        self.offer_phis(header);
        Some(())
    }

    fn loop_body(&mut self, exit: Join, latch: Option<Join>) {
        let outer = self.frame.exits.len();
        self.frame.exits.push(Exit(Construct::Break, exit));
        self.frame.exits.extend(latch.map(|latch| Exit(Construct::Continue, latch)));
        let size = self.inner_size();
        self.statements(size);
        self.frame.exits.truncate(outer);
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
        self.enter(exit);
        Some(())
    }
}
