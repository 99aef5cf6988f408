//! Float arithmetic on single leaves, under the latitude of one instruction.

use passproof_ir::FloatPredicate;
use smallvec::SmallVec;

use crate::lower::code::Code;
use crate::lower::float_mode::FloatMode;
use crate::primitive::{FloatFn, Test};
use crate::program::{Damage, Latitude, Slot, Span};

pub(super) type Slots = SmallVec<[Slot; 16]>;

pub(super) struct Formula<'c, 'a> {
    pub code: &'c mut Code<'a>,
    pub mode: FloatMode,
    /// Floats are compared bit for bit, so what Vulkan permits does not count.
    pub is_strict: bool,
}

impl Formula<'_, '_> {
    /// For an instruction whose precision is inherited from a formula, which even `NoContraction` lets be regrouped.
    pub fn inherited(mut self) -> Self {
        self.permit(Latitude::REGROUP);
        self
    }

    pub fn permit(&mut self, latitude: Latitude) {
        if !self.is_strict {
            self.mode.latitude |= latitude;
        }
    }

    /// Applies `leaf` to the first `N` operands leaf by leaf.
    pub fn lanewise<const N: usize>(&mut self, args: &[Span], leaf: impl Fn(&mut Formula, [Slot; N]) -> Slot) -> Span {
        let (mode, is_strict) = (self.mode, self.is_strict);
        self.code.lanewise(std::array::from_fn(|index| args[index]), |code, slots| {
            leaf(&mut Formula { code, mode, is_strict }, slots)
        })
    }

    pub fn apply(&mut self, op: FloatFn, operands: &[Slot]) -> Slot {
        self.code.float_in(self.mode, op, operands)
    }

    /// A step that only works out what the instruction does, and so has no latitude.
    pub fn exactly(&mut self, op: FloatFn, operands: &[Slot]) -> Slot {
        self.code.float(op, Latitude::empty(), operands)
    }

    /// A last division or root, which is seldom exact. It is known within a tolerance, and not only where it is exact.
    pub fn roughly(&mut self, op: FloatFn, operands: &[Slot]) -> Slot {
        self.code.float(op, self.mode.latitude - Latitude::REGROUP, operands)
    }

    pub fn add(&mut self, a: Slot, b: Slot) -> Slot {
        self.apply(FloatFn::Add, &[a, b])
    }

    pub fn sub(&mut self, a: Slot, b: Slot) -> Slot {
        self.apply(FloatFn::Sub, &[a, b])
    }

    pub fn mul(&mut self, a: Slot, b: Slot) -> Slot {
        self.apply(FloatFn::Mul, &[a, b])
    }

    /// `number - a`
    pub fn taken_from(&mut self, number: f64, a: Slot) -> Slot {
        let number = self.code.float_like(a, number);
        self.sub(number, a)
    }

    pub fn dot(&mut self, a: &[Slot], b: &[Slot]) -> Slot {
        let first = self.mul(a[0], b[0]);
        a.iter().zip(b).skip(1).fold(first, |sum, (&a, &b)| {
            let product = self.mul(a, b);
            self.add(sum, product)
        })
    }

    pub fn clamp(&mut self, a: Slot, least: Slot, most: Slot) -> Slot {
        let raised = self.apply(FloatFn::MaxNum, &[a, least]);
        self.apply(FloatFn::MinNum, &[raised, most])
    }

    /// Whether `a` compares with `number` as `predicate` says.
    pub fn is(&mut self, a: Slot, predicate: FloatPredicate, number: f64) -> Slot {
        let number = self.code.float_like(a, number);
        self.code.fcmp(self.mode, predicate, a, number)
    }

    /// One of two floats, as the instruction's result.
    pub fn choose(&mut self, condition: Slot, a: Slot, b: Slot) -> Slot {
        let chosen = self.code.select(condition, a, b);
        self.code.passed_through(self.mode, chosen)
    }

    /// `result`, unspecified where `a` compares with `b` as `predicate` says.
    pub fn undefined_if(&mut self, result: Slot, a: Slot, predicate: FloatPredicate, b: Slot) -> Slot {
        self.code.damage_if(Damage::Unspecified, result, Test::Float(predicate), a, b)
    }

    /// [`Formula::undefined_if`] with a number.
    pub fn undefined_at(&mut self, result: Slot, a: Slot, predicate: FloatPredicate, number: f64) -> Slot {
        let number = self.code.float_like(a, number);
        self.undefined_if(result, a, predicate, number)
    }

    /// `result`, whose error has no useful bound where the magnitude of `a` is above `limit`.
    pub fn unbounded_beyond(&mut self, result: Slot, a: Slot, limit: f64) -> Slot {
        if self.is_strict {
            return result;
        }
        let magnitude = self.code.absolute(a);
        self.undefined_at(result, magnitude, FloatPredicate::Ugt, limit)
    }

    /// `a` rounded to a whole number, which is unspecified if `a` is within `margin` of lying halfway.
    pub fn round_either_way(&mut self, a: Slot, margin: f64) -> Slot {
        let nearest = self.exactly(FloatFn::RoundEven, &[a]);
        let error = self.exactly(FloatFn::Sub, &[a, nearest]);
        let error = self.code.absolute(error);
        self.undefined_at(nearest, error, FloatPredicate::Oge, 0.5 - margin)
    }
}
