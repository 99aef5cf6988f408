//! Floats, as their encodings. Classes and comparisons are plain bit-vector terms; arithmetic is a [`Float`] node.
//!
//! Where the result of a node is not fixed (the bits of a NaN, anything under a latitude), it is an unknown function of
//! the operation and its operands.

use passproof_interp::primitive::{Conversion, FloatFn, Format, classes};
use passproof_interp::program::Latitude;
use passproof_ir::FloatPredicate;
use smallvec::SmallVec;

use super::{Kind, Node, Term, Terms};

/// How many selections and negations deep the open signs of zeros are looked for.
const DEEPEST_ZERO_SIGN: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Function(FloatFn),
    Convert(Conversion),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Float {
    pub operation: Operation,
    pub latitude: Latitude,
}

impl Operation {
    pub fn arity(self) -> usize {
        if let Operation::Function(op) = self { op.arity() } else { 1 }
    }

    /// Whether it may give a NaN, whose bits are then not fixed.
    pub fn computes_nans(self) -> bool {
        matches!(self, Operation::Function(op) if op != FloatFn::Identity)
            || self == Operation::Convert(Conversion::FloatToFloat)
    }

    /// One permitted result.
    pub(super) fn apply(self, from: u32, to: u32, [a, b, c]: [u128; 3]) -> u128 {
        match self {
            Operation::Function(op) => op.apply(to as u8, a as u64, b as u64, c as u64).into(),
            Operation::Convert(conversion) => conversion.apply(from as u8, to as u8, a),
        }
    }
}

impl Float {
    /// Passes its operand on, but for the sign of a zero.
    pub const OPEN_ZERO: Float =
        Float { operation: Operation::Function(FloatFn::Identity), latitude: Latitude::ZERO_SIGN };

    /// Whether `result`, which these operands can give, is the only one that they can.
    pub(super) fn fixes(self, width: u32, result: u128, [a, b, _]: [u128; 3]) -> bool {
        let format = Format(width as u8);
        let class = |value: u128| format.class(value as u64);
        let open_choice = matches!(self.operation, Operation::Function(FloatFn::MinNum | FloatFn::MaxNum))
            && ((class(a) | class(b)) & classes::SIGNALLING_NAN != 0 || (class(a) | class(b)) == classes::ZERO);
        self.latitude.is_empty() && !open_choice && !(self.operation.computes_nans() && format.is_nan(result as u64))
    }
}

pub type Operands = SmallVec<[Term; 3]>;

impl Terms {
    pub fn format(&self, term: Term) -> Format {
        Format(self.width(term) as u8)
    }

    pub fn float(&mut self, float: Float, width: u32, operands: &[Term]) -> Term {
        let (operation, operands) = self.normal_form(float.operation, operands);
        let is_moot = |terms: &Terms| {
            float.latitude == Latitude::ZERO_SIGN && terms.number(operands[0]).is_some_and(|it| it != 0.0)
        };
        if operation == Operation::Function(FloatFn::Identity) && (float.latitude.is_empty() || is_moot(self)) {
            return operands[0];
        }
        self.node(Kind::Float(Float { operation, ..float }), width, &operands)
    }

    /// The result on constants, if it needs no rounding. No latitude changes that, but for the sign of a zero.
    pub fn exact_result(
        &mut self,
        Float { operation, latitude }: Float,
        width: u32,
        operands: &[Term],
    ) -> Option<Term> {
        let rewrites = Latitude::REWRITES | Latitude::ZERO_SIGN | Latitude::APPROXIMATE | Latitude::FINITE;
        let bits = [self.value(operands[0])?, self.value(operands[operands.len() - 1])?, 0];
        (!latitude.is_empty() && rewrites.contains(latitude)).then_some(())?;
        let (format, result) = (Format(width as u8), operation.apply(self.width(operands[0]), width, bits));
        let is_exact = match operation {
            Operation::Function(op @ (FloatFn::Add | FloatFn::Mul)) => {
                let [a, b, result] = [bits[0], bits[1], result].map(|bits| format.value(bits as u64));
                let is_tiny = result.abs() < format.least_normal() && a != 0.0 && b != 0.0;
                if op == FloatFn::Add {
                    result - a == b && result - b == a
                } else {
                    a.mul_add(b, -result) == 0.0 && !is_tiny
                }
            }
            Operation::Convert(Conversion::IntToFloat { .. }) => {
                format.value(result as u64).abs() < 1.0 / format.epsilon()
            }
            _ => false,
        };
        is_exact.then(|| self.constant(width, result))
    }

    /// An operation that gives the same number on all operands.
    pub fn normal_form(&mut self, operation: Operation, operands: &[Term]) -> (Operation, Operands) {
        use FloatFn::*;
        let again = |this: &mut Terms, op, operands: &[Term]| this.normal_form(Operation::Function(op), operands);
        let mut operands = Operands::from_slice(operands);
        match (operation, &operands[..]) {
            (Operation::Function(Sub), &[a, b]) => {
                let b = self.negate_float(b);
                return again(self, Add, &[a, b]);
            }
            (Operation::Function(Add), &[a, b]) if a == b => {
                let two = self.constant_like(a, self.format(a).encode(2.0).into());
                return again(self, Mul, &[a, two]);
            }
            (Operation::Function(Div), &[a, b]) if let Some(b) = self.exact_reciprocal(b) => {
                return again(self, Mul, &[a, b]);
            }
            (Operation::Function(Scale), &[a, b]) if let Some(factor) = self.power_of_two(b) => {
                return again(self, Mul, &[a, factor]);
            }
            (Operation::Function(op @ (Mul | Div)), &[a, b])
                if let Some(a) = self.negation_of(a)
                    && (self.negation_of(b).is_some() || self.value(b).is_some()) =>
            {
                let b = self.negate_float(b);
                return again(self, op, &[a, b]);
            }
            (Operation::Function(Add | Mul | Fma | MinNum | MaxNum | Minimum | Maximum), &[a, b, ..]) => {
                (operands[0], operands[1]) = self.ordered(a, b);
            }
            (Operation::Convert(Conversion::IntToFloat { signed: true }), &[a]) if self.is_non_negative(a) => {
                return (Operation::Convert(Conversion::IntToFloat { signed: false }), operands);
            }
            _ => {}
        }
        (operation, operands)
    }

    pub fn negate_float(&mut self, term: Term) -> Term {
        let sign = self.constant_like(term, self.format(term).sign().into());
        self.xor(term, sign)
    }

    pub fn negation_of(&self, term: Term) -> Option<Term> {
        self.negated_operand(term).map(|inner| inner[0])
    }

    /// The float that `term` negates, as a list of operands.
    pub fn negated_operand(&self, term: Term) -> Option<&[Term]> {
        let Node { kind, width, args } = &self[term];
        match kind {
            Kind::Xor => (self.value(args[1]) == Some(1 << (width - 1))).then_some(&args[..1]),
            Kind::Concat => self.negated_positives.get(&term).map(std::slice::from_ref),
            _ => None,
        }
    }

    /// The float, without the operations that only leave the sign of a zero open. For a user to which that sign means nothing.
    pub fn without_zero_sign(&mut self, term: Term) -> Term {
        self.without_zero_sign_within(term, DEEPEST_ZERO_SIGN)
    }

    fn without_zero_sign_within(&mut self, term: Term, depth: u32) -> Term {
        let (node, Some(depth)) = (self[term], depth.checked_sub(1)) else { return term };
        match node.kind {
            Kind::Float(Float::OPEN_ZERO) => self.without_zero_sign_within(node.args[0], depth),
            Kind::Ite => {
                let [a, b] = [1, 2].map(|arm| self.without_zero_sign_within(node.args[arm], depth));
                if [a, b] == node.args[1..] { term } else { self.ite(node.args[0], a, b) }
            }
            _ if let Some(inner) = self.negation_of(term) => {
                let inner = self.without_zero_sign_within(inner, depth);
                // Compilers move a negation into a selection that has a constant.
                match self[inner] {
                    Node { kind: Kind::Ite, args: [condition, a, b], .. }
                        if self.value(a).or(self.value(b)).is_some() =>
                    {
                        let [a, b] = [a, b].map(|arm| self.negate_float(arm));
                        self.ite(condition, a, b)
                    }
                    _ => self.negate_float(inner),
                }
            }
            _ => term,
        }
    }

    pub fn absolute_float(&mut self, term: Term) -> Term {
        let magnitude = self.constant_like(term, (self.format(term).sign() - 1).into());
        self.and(term, magnitude)
    }

    /// The float that `term` is the absolute value of.
    pub fn signed_form_of(&mut self, term: Term) -> Option<Term> {
        let parts =
            self[term].operands().iter().flat_map(|&part| [part].into_iter().chain(self[part].operands().to_vec()));
        let candidates: Operands = parts.filter(|&part| self.width(part) == self.width(term)).collect();
        candidates.into_iter().find(|&candidate| self.absolute_float(candidate) == term)
    }

    /// The value of a constant, as a float.
    pub fn number(&self, term: Term) -> Option<f64> {
        self.value(term).map(|bits| self.format(term).value(bits as u64))
    }

    /// Two to the power of a constant, if that is a normal number.
    fn power_of_two(&mut self, exponent: Term) -> Option<Term> {
        let (format, exponent_value) = (self.format(exponent), self.number(exponent)?);
        let power = format.encode(2f64.powi(exponent_value as i32));
        (format.class(power) & classes::NORMAL != 0).then(|| self.constant_like(exponent, power.into()))
    }

    fn exact_reciprocal(&mut self, term: Term) -> Option<Term> {
        let (format, value) = (self.format(term), self.value(term)? as u64);
        let reciprocal = format.encode(1.0 / format.value(value));
        let is_power_of_two =
            |value| value & format.fraction() == 0 && format.class(value) & (classes::ZERO | classes::INFINITE) == 0;
        (is_power_of_two(value) && is_power_of_two(reciprocal)).then(|| self.constant_like(term, reciprocal.into()))
    }

    fn magnitude(&mut self, term: Term) -> Term {
        self.extract(term, 0, self.width(term) - 1)
    }

    fn magnitude_below(&mut self, term: Term, bound: u64) -> Term {
        let magnitude = self.magnitude(term);
        let bound = self.constant_like(magnitude, bound.into());
        self.ult(magnitude, bound)
    }

    pub fn is_nan(&mut self, term: Term) -> Term {
        self.in_class(term, classes::NAN)
    }

    /// Whether the float is in one of the [`classes`].
    pub fn in_class(&mut self, term: Term, wanted: u16) -> Term {
        let format = self.format(term);
        let term =
            if matches!(wanted & classes::ZERO, 0 | classes::ZERO) { self.without_zero_sign(term) } else { term };
        // The least magnitude of each class, from zero up to the quiet NaNs, and its bits for either sign.
        let (normal, infinity) = (format.fraction() + 1, format.infinity());
        let starts = [0, 1, normal, infinity, infinity + 1, infinity | format.quiet()];
        let [negative, positive] = [[5, 4, 3, 2, 0, 1], [6, 7, 8, 9, 0, 1]].map(|bits| {
            let inside = bits.map(|bit| wanted >> bit & 1 == 1);
            let mut holds = self.constant(1, inside[5].into());
            for class in (0..5).rev().filter(|&class| inside[class] != inside[class + 1]) {
                let below = self.magnitude_below(term, starts[class + 1]);
                holds = if inside[class] { self.or(below, holds) } else { self.unless(holds, below) };
            }
            holds
        });
        let sign = self.sign(term);
        self.ite(sign, negative, positive)
    }

    /// Whether `computed` is a NaN that arithmetic gave, and could as well have been `other`.
    pub fn may_be_other_nan(&mut self, computed: Term, other: Term) -> Term {
        if !matches!(self.width(computed), 16 | 32 | 64) {
            return Term::FALSE;
        }
        self.selected(computed, |terms, arm| {
            let node = terms[terms.negation_of(arm).unwrap_or(arm)];
            if !matches!(node.kind, Kind::Float(float) if float.operation.computes_nans()) {
                return Term::FALSE;
            }
            let signalling: Operands =
                node.operands().iter().map(|&operand| terms.in_class(operand, classes::SIGNALLING_NAN)).collect();
            let (may_signal, quiet) =
                (terms.any(signalling), terms.in_class(other, classes::NAN & !classes::SIGNALLING_NAN));
            let conditions = [terms.is_nan(arm), terms.is_nan(other), terms.or(may_signal, quiet)];
            terms.all(conditions)
        })
    }

    pub fn compare_floats(&mut self, predicate: FloatPredicate, a: Term, b: Term) -> Term {
        use FloatPredicate::*;
        let [a, b] = [a, b].map(|side| self.without_zero_sign(side));
        let holds = match predicate {
            False => return Term::FALSE,
            Ogt => return self.compare_floats(Olt, b, a),
            Oge => return self.compare_floats(Ole, b, a),
            Ord => Term::TRUE,
            Oeq => self.same_number(a, b),
            Olt => self.smaller_number(a, b),
            One | Ole => {
                let fails = if predicate == One { self.same_number(a, b) } else { self.smaller_number(b, a) };
                self.not(fails)
            }
            _ => {
                let fails = self.compare_floats(FloatPredicate::ALL[predicate as usize ^ 0xf], a, b);
                return self.not(fails);
            }
        };
        let nans = [a, b].map(|side| self.is_nan(side));
        let unordered = self.any(nans);
        self.unless(holds, unordered)
    }

    fn both_zero(&mut self, a: Term, b: Term) -> Term {
        let zeros = [a, b].map(|side| self.in_class(side, classes::ZERO));
        self.all(zeros)
    }

    fn same_number(&mut self, a: Term, b: Term) -> Term {
        let (equal, zeros) = (self.eq(a, b), self.both_zero(a, b));
        self.or(equal, zeros)
    }

    fn smaller_number(&mut self, a: Term, b: Term) -> Term {
        let (signs, zeros) = ([a, b].map(|side| self.sign(side)), self.both_zero(a, b));
        let (negative, above, below) = (self.all(signs), self.ult(b, a), self.slt(a, b));
        let smaller = self.ite(negative, above, below);
        self.unless(smaller, zeros)
    }
}
