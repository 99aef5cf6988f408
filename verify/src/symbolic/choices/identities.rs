//! What BEFORE may compute in place of a float operation that AFTER does not have. Each rule gives a result that the operation
//! permits, so none can make a proof wrong by being chosen.

use passproof_interp::primitive::{Conversion, FloatFn, classes};
use passproof_interp::program::Latitude;
use smallvec::SmallVec;

use super::Choices;
use crate::symbolic::reals::specials;
use crate::term::{Float, Kind, Node, Operands, Operation, Signs, Term, Terms};

/// How many selections inside each other an operation is moved into.
const DEEPEST_SELECTION: u32 = 3;

/// One operation of BEFORE's, in its normal form.
#[derive(Clone, Copy)]
struct Wanted<'a> {
    float: Float,
    width: u32,
    operands: &'a [Term],
}

/// An operation that was moved into the arms of a selection.
#[derive(Clone, Copy)]
pub(super) struct Arms {
    pub result: Term,
    /// What regrouping them has made.
    pub poison: Term,
    /// Whether AFTER computes or folds each of them.
    pub are_all_known: bool,
}

impl Choices {
    pub(super) fn rewritten(&mut self, terms: &mut Terms, float: Float, width: u32, operands: &[Term]) -> Option<Term> {
        let wanted = Wanted { float, width, operands };
        self.without_zero_operations(terms, wanted)
            .or_else(|| self.with_other_signs(terms, wanted))
            .or_else(|| simplified(terms, wanted))
            .or_else(|| self.folded_nan(terms, wanted))
            .or_else(|| self.fused_or_split(terms, wanted))
            .or_else(|| self.merged_powers(terms, wanted))
            .or_else(|| self.merged_bounds(terms, wanted))
    }

    pub fn after_performs(&self, terms: &mut Terms, operation: Operation, width: u32, operands: &[Term]) -> bool {
        let (operation, operands) = terms.normal_form(operation, operands);
        self.floats.contains_key(&(operation, width, operands, None))
    }

    fn after_computes(&self, terms: &mut Terms, op: FloatFn, operands: &[Term]) -> bool {
        self.after_performs(terms, Operation::Function(op), terms.width(operands[0]), operands)
    }

    /// A NaN that AFTER has as a constant, where the result is one whatever the other operands are. BEFORE may give any quiet one.
    fn folded_nan(&mut self, terms: &mut Terms, Wanted { float, width, operands }: Wanted) -> Option<Term> {
        use FloatFn::*;
        let Operation::Function(op) = float.operation else { return None };
        let format = terms.format(operands[0]);
        let numbers: SmallVec<[_; 3]> = operands.iter().map(|&operand| terms.number(operand)).collect();
        let is_nan = match numbers.iter().copied().collect::<Option<SmallVec<[f64; 3]>>>() {
            Some(all) => op != Identity && op.of_doubles([0, 1, 2].map(|at| all[at % all.len()])).is_nan(),
            None => {
                matches!(op, Add | Mul | Div | Rem | Fma | Minimum | Maximum)
                    && numbers.iter().flatten().any(|it| it.is_nan())
            }
        };
        let given = operands.iter().filter_map(|&operand| terms.value(operand)).map(|bits| bits as u64);
        let nans = given.filter(|&bits| format.is_nan(bits)).chain([format.infinity()]).filter(|_| is_nan);
        let mut quiet = nans.flat_map(|nan| [nan, nan ^ format.sign()]).map(|nan| nan | format.quiet());
        quiet.find_map(|nan| terms.known_constant(width, nan.into()).filter(|&nan| self.after.has(nan)))
    }

    /// To a user that ignores the sign of a zero, `x + 0` is `x`. If it also rules out NaNs, `x * 0` is zero, and `|x * x|` is `x * x`.
    fn without_zero_operations(
        &mut self,
        terms: &mut Terms,
        Wanted { float, width, operands }: Wanted,
    ) -> Option<Term> {
        (float.operation.computes_nans() && float.latitude.contains(Latitude::ZERO_SIGN)).then_some(())?;
        let plainer = |&operand: &Term| {
            if float.latitude.contains(Latitude::NO_NAN)
                && !self.after.has(operand)
                && let Some(signed) =
                    terms.signed_form_of(operand).filter(|&it| !terms.signs(it).intersects(Signs::NEGATIVE))
            {
                return signed;
            }
            let Node { kind: Kind::Float(inner), args: [x, zero, _], .. } = terms[operand] else { return operand };
            match inner.operation {
                _ if self.after.has(operand) || inner.latitude.intersects(Latitude::MODES) => operand,
                Operation::Function(FloatFn::Add) if terms.number(zero) == Some(0.0) => x,
                Operation::Function(FloatFn::Mul)
                    if terms.number(zero) == Some(0.0) && float.latitude.contains(Latitude::NO_NAN) =>
                {
                    zero
                }
                _ => operand,
            }
        };
        let others: Operands = operands.iter().map(plainer).collect();
        (*others != *operands).then(|| self.float(terms, float, width, &others, None))
    }

    /// Contraction and reciprocals, in either direction.
    fn fused_or_split(&mut self, terms: &mut Terms, Wanted { float, width, operands }: Wanted) -> Option<Term> {
        let Operation::Function(op) = float.operation else { return None };
        let (format, allows) = (terms.format(operands[0]), |needed| float.latitude.contains(needed));
        let regroups = |narrower| float.latitude.intersects(narrower | Latitude::REGROUP);
        let compute = |this: &mut Choices, terms: &mut Terms, op, operands: &[Term]| {
            this.float(terms, Float { operation: Operation::Function(op), ..float }, width, operands, None)
        };
        match (op, operands) {
            (FloatFn::Div, &[a, b]) if regroups(Latitude::RECIPROCAL) && terms.value(b).is_none() => {
                let one = terms.constant(width, format.encode(1.0).into());
                (a != one && !allows(Latitude::REGROUP) && self.after_computes(terms, FloatFn::Div, &[one, b])).then(
                    || {
                        let reciprocal = compute(self, terms, FloatFn::Div, &[one, b]);
                        compute(self, terms, FloatFn::Mul, &[a, reciprocal])
                    },
                )
            }
            (FloatFn::Add, &[a, b]) if allows(Latitude::CONTRACT) && !allows(Latitude::REGROUP) => {
                [(a, b), (b, a)].into_iter().find_map(|(first, other)| {
                    let product = terms.negation_of(first).unwrap_or(first);
                    let is_product = function_of(terms, product) == Some(FloatFn::Mul);
                    let [x, y, _] = terms[product].args;
                    (is_product && self.reals.allowed(product).contains(Latitude::CONTRACT)).then_some(())?;
                    let factors = if first == product {
                        [[x, y]; 2]
                    } else {
                        [[terms.negate_float(x), y], [x, terms.negate_float(y)]]
                    };
                    let [x, y] =
                        factors.into_iter().find(|&[x, y]| self.after_computes(terms, FloatFn::Fma, &[x, y, other]))?;
                    Some(compute(self, terms, FloatFn::Fma, &[x, y, other]))
                })
            }
            (FloatFn::Div, &[a, b]) if regroups(Latitude::RECIPROCAL) => {
                let reciprocal = format.encode(1.0 / terms.number(b)?);
                let ordinary = format.class(reciprocal) & (classes::NAN | classes::INFINITE | classes::ZERO) == 0;
                let operands = [a, terms.constant(width, reciprocal.into())];
                let wanted = ordinary && self.after_computes(terms, FloatFn::Mul, &operands);
                wanted.then(|| compute(self, terms, FloatFn::Mul, &operands))
            }
            (FloatFn::Fma, &[a, b, c]) => {
                // The one rounding is that of the other operation.
                if let Some(factor @ (1.0 | -1.0)) = terms.number(b) {
                    let term = if factor < 0.0 { terms.negate_float(a) } else { a };
                    return Some(compute(self, terms, FloatFn::Add, &[term, c]));
                }
                let is_neutral = |zero: f64| {
                    zero.is_sign_negative() && !float.latitude.intersects(Latitude::MODES)
                        || allows(Latitude::ZERO_SIGN)
                };
                if terms.number(c).is_some_and(|addend| addend == 0.0 && is_neutral(addend)) {
                    return Some(compute(self, terms, FloatFn::Mul, &[a, b]));
                }
                let is_folded = terms.value(a).is_some() && terms.value(b).is_some() || terms.number(b) == Some(0.0);
                (regroups(Latitude::CONTRACT) && (is_folded || self.after_computes(terms, FloatFn::Mul, &[a, b]))).then(
                    || {
                        let product = compute(self, terms, FloatFn::Mul, &[a, b]);
                        compute(self, terms, FloatFn::Add, &[product, c])
                    },
                )
            }
            _ => None,
        }
    }

    /// AFTER may have moved a negation or an absolute value through the operation. The sign of a NaN is BEFORE's to choose.
    fn with_other_signs(&mut self, terms: &mut Terms, Wanted { float, width, operands }: Wanted) -> Option<Term> {
        use FloatFn::*;
        // Rounding up is not the mirror image of itself.
        if (float.latitude & Latitude::TOWARD_ZERO).bits().count_ones() == 1 {
            return None;
        }
        // Each is the operands to negate, as bits, and whether that negates the result.
        let symmetries: &[(u8, bool)] = match float.operation {
            Operation::Function(Mul | Div) => &[(0b01, true), (0b10, true), (0b11, false)],
            Operation::Function(Add) if float.latitude.contains(Latitude::ZERO_SIGN) => &[(0b11, true)],
            Operation::Function(Fma) => &[(0b11, false)],
            Operation::Function(Rem) => &[(0b01, true), (0b10, false)],
            Operation::Function(Cos | Cosh) => &[(1, false)],
            Operation::Function(Sin | Tan | Asin | Atan | Sinh | Tanh | Trunc | Round | RoundEven)
            | Operation::Convert(Conversion::FloatToFloat) => &[(1, true)],
            _ => return None,
        };
        for &(negated, flips) in symmetries {
            let signed =
                |(index, &it): (usize, &Term)| if negated >> index & 1 == 1 { terms.negate_float(it) } else { it };
            let others: Operands = operands.iter().enumerate().map(signed).collect();
            if self.after_performs(terms, float.operation, width, &others) {
                let result = self.float(terms, float, width, &others, None);
                return Some(if flips { terms.negate_float(result) } else { result });
            }
        }
        let inner: Operands = operands.iter().map(|&it| terms.signed_form_of(it)).collect::<Option<_>>()?;
        let ignores_sign = match float.operation {
            Operation::Function(Mul | Div) => inner[0] == inner[1],
            operation => matches!(operation, Operation::Function(Cos | Cosh)),
        };
        if !ignores_sign && !matches!(float.operation, Operation::Function(Mul | Div)) {
            return None;
        }
        (ignores_sign || self.after_performs(terms, float.operation, width, &inner)).then(|| {
            let result = self.float(terms, float, width, &inner, None);
            if ignores_sign { result } else { terms.absolute_float(result) }
        })
    }

    /// A product or quotient of two exponentials, of two powers of one base, or of two roots, as one call.
    fn merged_powers(&mut self, terms: &mut Terms, Wanted { float, width, operands }: Wanted) -> Option<Term> {
        use FloatFn::*;
        let (Operation::Function(op @ (Mul | Div)), &[a, b]) = (float.operation, operands) else { return None };
        let function = function_of(terms, a).filter(|&it| function_of(terms, b) == Some(it))?;
        let ([x, x_power, _], [y, y_power, _]) = (terms[a].args, terms[b].args);
        let sum = if op == Mul { Add } else { Sub };
        let (inner, parts) = match function {
            Exp | Exp2 | Exp10 => (sum, [x, y]),
            Pow if x == y => (sum, [x_power, y_power]),
            Sqrt if x != y => (op, [x, y]),
            _ => return None,
        };
        let latitude = float.latitude & self.reals.allowed(a) & self.reals.allowed(b);
        let is_unfollowed = self.unfollowed.iter().any(|it| it.operation == Operation::Function(function));
        (latitude.contains(Latitude::REGROUP) && is_unfollowed).then_some(())?;
        let with = |op, latitude| Float { operation: Operation::Function(op), latitude };
        let outer = self.regrouped_poison;
        let merged = self.float(terms, with(inner, latitude), width, &parts, None);
        let operands = if function == Pow { &[x, merged][..] } else { &[merged] };
        if !self.after_computes(terms, function, operands) {
            self.regrouped_poison = outer;
            return None;
        }
        let poison = specials(terms, &[merged], latitude);
        self.add_poison(terms, poison);
        Some(self.float(
            terms,
            with(function, latitude | self.reals.allowed(a) & Latitude::LIBRARY),
            width,
            operands,
            None,
        ))
    }

    /// A minimum or maximum of another one, which has a constant or the same operand too.
    fn merged_bounds(&mut self, terms: &mut Terms, Wanted { float, width, operands }: Wanted) -> Option<Term> {
        use FloatFn::*;
        let (Operation::Function(op @ (MinNum | MaxNum | Minimum | Maximum)), &[a, b]) = (float.operation, operands)
        else {
            return None;
        };
        let (inner, other) = [(a, b), (b, a)].into_iter().find(|&(it, _)| function_of(terms, it) == Some(op))?;
        let ([x, y, _], latitude) = (terms[inner].args, float.latitude & self.reals.allowed(inner));
        (latitude.contains(Latitude::NO_NAN | Latitude::ZERO_SIGN) && !float.latitude.intersects(Latitude::MODES))
            .then_some(())?;
        if other == x || other == y {
            return Some(inner);
        }
        let (first, second) = (terms.number(y)?, terms.number(other)?);
        let bound = if op.of_doubles([first, second, 0.0]) == first { y } else { other };
        Some(self.float(terms, Float { latitude, ..float }, width, &[x, bound], None))
    }

    /// AFTER may have moved the operation into the arms of a select or phi, and folded it in those that are constant.
    pub(super) fn in_each_arm(
        &mut self,
        terms: &mut Terms,
        float: Float,
        width: u32,
        operands: &[Term],
    ) -> Option<Arms> {
        // A negation or an absolute value goes into the arms too.
        let into_arms = |&operand: &Term| {
            let is_signed = terms[operand].kind == Kind::Concat || terms.negation_of(operand).is_some();
            let selection = terms[operand].operands().iter().copied().find(|&part| terms[part].kind == Kind::Ite);
            let Some(selection) = selection.filter(|_| is_signed) else { return operand };
            let [condition, a, b] = terms[selection].args;
            let [a, b] = [a, b].map(|arm| terms.rebuild(operand, |part| if part == selection { arm } else { part }));
            terms.ite(condition, a, b)
        };
        let operands: Operands = operands.iter().map(into_arms).collect();
        let selection = operands.iter().find(|&&operand| terms[operand].kind == Kind::Ite)?;
        let condition = terms[*selection].args[0];
        let is_chosen = |it: Term| terms[it].kind == Kind::Ite && terms[it].args[0] == condition;
        let arms: [Operands; 2] =
            [1, 2].map(|arm| operands.iter().map(|&it| if is_chosen(it) { terms[it].args[arm] } else { it }).collect());
        let is_known = |terms: &mut Terms, arm: &Operands| {
            let (operation, operands) = terms.normal_form(float.operation, arm);
            arm.iter().all(|&operand| terms.value(operand).is_some())
                || self.after_performs(terms, operation, width, &operands)
                || simplified(terms, Wanted { float: Float { operation, ..float }, width, operands: &operands })
                    .is_some()
        };
        let known = arms.iter().filter(|arm| is_known(terms, arm)).count();
        if known == 0 || self.selections == DEEPEST_SELECTION {
            return None;
        }
        self.selections += 1;
        let [first, second] = arms.each_ref().map(|arm| {
            let outer = self.regrouped_poison.take();
            let result = self.float(terms, float, width, arm, None);
            (result, std::mem::replace(&mut self.regrouped_poison, outer).unwrap_or(Term::FALSE))
        });
        self.selections -= 1;
        let (result, poison) = (terms.ite(condition, first.0, second.0), terms.ite(condition, first.1, second.1));
        Some(Arms { result, poison, are_all_known: known == arms.len() })
    }
}

fn function_of(terms: &Terms, term: Term) -> Option<FloatFn> {
    if let Kind::Float(Float { operation: Operation::Function(op), .. }) = terms[term].kind { Some(op) } else { None }
}

/// Whether a term is a whole number, an infinity or a NaN, whatever latitude it was computed under.
fn is_whole(terms: &Terms, term: Term) -> bool {
    use FloatFn::*;
    matches!(terms[term].kind, Kind::Float(Float { operation, latitude })
        if matches!(operation, Operation::Function(Floor | Ceil | Trunc | Round | RoundEven) | Operation::Convert(Conversion::IntToFloat { .. }))
            && !latitude.intersects(Latitude::SPECIALS | Latitude::HALF_PRECISION))
}

/// An operand or a constant that is the result. A NaN operand may come out as it went in.
fn simplified(terms: &mut Terms, Wanted { float, width, operands }: Wanted) -> Option<Term> {
    use FloatFn::*;
    let Operation::Function(op) = float.operation else { return None };
    // Folding gives the zero with the sign that a compiler gives it, and the NaN that is poison.
    operands.iter().any(|&operand| terms.value(operand).is_none() || op == Pow).then_some(())?;
    let (format, allows) = (terms.format(operands[0]), |needed| float.latitude.contains(needed));
    let [no_nan, no_infinity] =
        [Latitude::NO_NAN, Latitude::NO_INFINITY].map(|it| allows(it) || allows(Latitude::SPECIALS));
    let (last, is_plain) = (terms.number(operands[operands.len() - 1]), !float.latitude.intersects(Latitude::MODES));
    let constant = |terms: &mut Terms, value| Some(terms.constant(width, format.encode(value).into()));
    match (op, operands) {
        (Mul, &[a, _]) if last == Some(1.0) => Some(a),
        (Mul, &[a, _]) if last == Some(-1.0) => Some(terms.negate_float(a)),
        (Add, &[a, _])
            if last.is_some_and(|it| {
                it == 0.0
                    && (it.is_sign_negative()
                        || allows(Latitude::ZERO_SIGN)
                        || !terms.signs(a).contains(Signs::NEGATIVE_ZERO))
            }) =>
        {
            Some(a)
        }
        (Mul, _) if last == Some(0.0) && no_nan && allows(Latitude::ZERO_SIGN) => constant(terms, 0.0),
        (Div | Rem, &[a, _]) if terms.number(a) == Some(0.0) && no_nan && allows(Latitude::ZERO_SIGN) => {
            constant(terms, 0.0)
        }
        (Add, &[a, b]) if no_nan && is_plain && terms.negate_float(a) == b => constant(terms, 0.0),
        (Div, &[a, b]) if no_nan && is_plain && a == b => constant(terms, 1.0),
        (Div, &[a, b]) if no_nan && is_plain && terms.negate_float(a) == b => constant(terms, -1.0),
        (MinNum | MaxNum | Minimum | Maximum, &[a, b]) if is_plain && a == b => Some(a),
        (MinNum | MaxNum | Minimum | Maximum, &[a, b]) if is_plain && no_nan => {
            let bound = last.filter(|it| it.is_infinite() || no_infinity && it.abs() == format.greatest())?;
            Some(if (bound > 0.0) == matches!(op, MinNum | Minimum) { a } else { b })
        }
        (Floor | Ceil | Trunc | Round | RoundEven, &[a]) if is_whole(terms, a) => Some(a),
        (Pow, &[a, _]) if is_plain && last == Some(1.0) => Some(a),
        (Pow, &[a, _]) if last == Some(0.0) || terms.number(a) == Some(1.0) => constant(terms, 1.0),
        _ => None,
    }
}
