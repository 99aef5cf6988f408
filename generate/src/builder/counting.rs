//! How loops count. Counters are drawn freely and then simulated, which shows that they end.

use passproof_ir::{Flags, IntOp, IntPredicate, Type, low_bits, sign_extend};

use super::Builder;
use crate::{Features, odds};

const MOST_TRIPS: u32 = 4;

/// How a loop counts and when it stops.
#[derive(Clone, Copy)]
pub(super) struct Counting {
    pub ty: Type,
    width: u32,
    pub start: u128,
    pub op: IntOp,
    pub step: u128,
    pub predicate: IntPredicate,
    pub bound: u128,
    pub bound_first: bool,
    /// Whether the bound is any number up to `bound`, chosen at run time.
    pub dynamic: bool,
    /// Whether the test sees the counter after its step.
    pub tests_next: bool,
    /// The outcome of the test on which the loop goes on.
    pub stays_on: bool,
}

/// What a counter does until its test first says to leave.
#[derive(Clone, Copy)]
pub(super) struct Course {
    /// How often the test says to stay.
    pub trips: u32,
    /// The greatest value of the counter, with and without the last.
    pub greatest: u128,
    pub greatest_staying: u128,
    /// The promises that every step keeps.
    pub flags: Flags,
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

impl Builder<'_, '_> {
    fn draw_counting(&mut self) -> Counting {
        let ty = self.int_type();
        let (width, trips) = (self.width(ty), self.choose.between(1, MOST_TRIPS as usize));
        let mut counting = Counting::upward(ty, width, trips as u128);
        counting.tests_next = self.choose.chance(odds::TEST_AFTER_STEP);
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
        (counting.bound_first, counting.stays_on) =
            (self.choose.chance(odds::BOUND_BEFORE_COUNTER), self.choose.chance(odds::LOOP_STAYS_ON_TRUE));
        counting
    }

    /// A counter that ends soon enough.
    pub(super) fn counting(&mut self) -> (Counting, Course) {
        loop {
            let counting = self.draw_counting();
            if let Some(course) =
                counting.simulate().filter(|course| course.trips > 0 || self.choose.chance(odds::LOOP_WITHOUT_TRIPS))
            {
                return (counting, course);
            }
        }
    }
}
