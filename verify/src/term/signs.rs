//! What the sign of a float may be, from the operations that give it. Compilers drop `fabs` and fold comparisons by this, and the
//! solver knows nothing of an operation that has latitude.

use bitflags::bitflags;
use passproof_interp::primitive::{Conversion, FloatFn, classes};
use passproof_interp::program::Latitude;

use super::{Float, Kind, Operation, Term, Terms};

/// How many operations back the analysis looks.
const DEEPEST: u32 = 8;

bitflags! {
    /// The last two count infinities and denormals too.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Signs: u16 {
        const NAN = classes::NAN;
        const NEGATIVE_ZERO = 1 << 5;
        const POSITIVE_ZERO = 1 << 6;
        const NEGATIVE = 0b111 << 2;
        const POSITIVE = 0b111 << 7;
    }
}

impl Signs {
    const NOT_BELOW_ZERO: Signs = Signs::all().difference(Signs::NEGATIVE);
    const SIGN_CLEAR: Signs = Signs::NOT_BELOW_ZERO.difference(Signs::NEGATIVE_ZERO);
    const ZERO: Signs = Signs::NEGATIVE_ZERO.union(Signs::POSITIVE_ZERO);
}

impl Terms {
    pub fn signs(&self, term: Term) -> Signs {
        self.signs_within(term, DEEPEST)
    }

    /// What holds of the result of a float operation, whatever its latitude makes of it.
    pub fn known_sign(&mut self, term: Term, result: Term) -> Term {
        let is_float = |float: Float| !matches!(float.operation, Operation::Convert(Conversion::FloatToInt { .. }));
        match self[term].kind {
            Kind::Float(float) if is_float(float) => self.in_class(result, self.signs(term).bits()),
            _ => Term::TRUE,
        }
    }

    fn signs_within(&self, term: Term, depth: u32) -> Signs {
        let (node, Some(depth)) = (self[term], depth.checked_sub(1)) else { return Signs::all() };
        match node.kind {
            _ if let Some(bits) = self.value(term) => {
                let class = self.format(term).class(bits as u64);
                Signs::all().iter().filter(|signs| signs.bits() & class != 0).collect()
            }
            _ if self.is_non_negative(term) => Signs::SIGN_CLEAR,
            Kind::Ite => self.signs_within(node.args[1], depth) | self.signs_within(node.args[2], depth),
            Kind::Float(Float { operation, latitude }) => {
                let free = Latitude::SPECIALS | Latitude::HALF_PRECISION | Latitude::DENORMALS | Latitude::ROUNDING;
                match operation {
                    _ if latitude.intersects(free | Latitude::MODES) => Signs::all(),
                    Operation::Convert(Conversion::IntToFloat { signed: false }) => {
                        Signs::POSITIVE_ZERO | Signs::POSITIVE
                    }
                    Operation::Convert(Conversion::IntToFloat { signed: true }) => {
                        Signs::all() - Signs::NAN - Signs::NEGATIVE_ZERO
                    }
                    Operation::Convert(Conversion::FloatToInt { .. }) => Signs::all(),
                    Operation::Function(FloatFn::Pow)
                        if self.number(node.args[1]).is_some_and(|it| it % 2.0 == 0.0) =>
                    {
                        Signs::SIGN_CLEAR
                    }
                    _ => {
                        let operands = node.operands().iter().map(|&operand| self.signs_within(operand, depth));
                        let mut operands = smallvec::SmallVec::<[Signs; 3]>::from_iter(operands);
                        for signs in operands.iter_mut().filter(|_| latitude.contains(Latitude::ZERO_SIGN)) {
                            signs.set(Signs::ZERO, signs.intersects(Signs::ZERO));
                        }
                        of_result(operation, &operands, node.args[0] == node.args[1]) | Signs::NAN
                    }
                }
            }
            _ => Signs::all(),
        }
    }
}

fn of_result(operation: Operation, operands: &[Signs], is_square: bool) -> Signs {
    use FloatFn::*;
    // A product or quotient of two numbers that are not zero may be.
    let product = |a: Signs, b: Signs| match a | b {
        both if is_square && !both.contains(Signs::ZERO) || Signs::SIGN_CLEAR.contains(both) => Signs::SIGN_CLEAR,
        both if is_square || Signs::NOT_BELOW_ZERO.contains(both) => Signs::NOT_BELOW_ZERO,
        _ => Signs::all(),
    };
    let sum = |a: Signs, b: Signs| match a | b {
        both if Signs::NOT_BELOW_ZERO.contains(both) && !(a.intersects(Signs::ZERO) && b.intersects(Signs::ZERO)) => {
            Signs::POSITIVE
        }
        both => {
            let signs = if Signs::NOT_BELOW_ZERO.contains(both) { Signs::SIGN_CLEAR } else { Signs::all() };
            (signs - Signs::NEGATIVE_ZERO) | (a & b & Signs::NEGATIVE_ZERO)
        }
    };
    match (operation, operands) {
        (Operation::Function(Exp | Exp2 | Exp10 | Cosh), _) => Signs::SIGN_CLEAR,
        (Operation::Function(Sqrt), &[a]) => Signs::SIGN_CLEAR | a & Signs::NEGATIVE_ZERO,
        (Operation::Function(Add), &[a, b]) => sum(a, b),
        (Operation::Function(Mul), &[a, b]) => product(a, b),
        (Operation::Function(Fma), &[a, b, c]) => sum(product(a, b), c),
        (Operation::Function(Div), &[a, b]) if Signs::SIGN_CLEAR.contains(b) => product(a, b),
        (Operation::Function(Pow), &[a, _]) if Signs::SIGN_CLEAR.contains(a) => Signs::SIGN_CLEAR,
        (Operation::Function(Minimum | Maximum), &[a, b]) => a | b,
        (Operation::Function(Floor | Ceil | Trunc | Round | RoundEven | Identity) | Operation::Convert(_), &[a])
            if Signs::NOT_BELOW_ZERO.contains(a) =>
        {
            Signs::SIGN_CLEAR | a
        }
        _ => Signs::all(),
    }
}
