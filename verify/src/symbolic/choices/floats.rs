//! The result of a float operation. BEFORE uses as much of its latitude as it takes to do what AFTER does.

use passproof_interp::primitive::{Conversion, FloatFn};
use passproof_interp::program::Latitude;

use super::identities::Arms;
use super::{Choices, History, Role};
use crate::term::{Float, Kind, Operands, Operation, Term, Terms};

impl Choices {
    /// `time` tells equal operands apart, for an operation that AFTER may lack on one of them.
    pub fn float(&mut self, terms: &mut Terms, float: Float, width: u32, operands: &[Term], time: Option<u32>) -> Term {
        let ignores_zero_sign = float.latitude.contains(Latitude::ZERO_SIGN)
            && !matches!(float.operation, Operation::Convert(Conversion::IntToFloat { .. }));
        let seen = |&operand: &Term| if ignores_zero_sign { terms.without_zero_sign(operand) } else { operand };
        let operands: Operands = operands.iter().map(seen).collect();
        let (operation, operands) = terms.normal_form(float.operation, &operands);
        if let Some(exact) = terms.exact_result(Float { operation, ..float }, width, &operands) {
            let zero_sign = Float { latitude: float.latitude & Latitude::ZERO_SIGN, ..Float::OPEN_ZERO };
            return if terms.number(exact) == Some(0.0) && ignores_zero_sign {
                self.float(terms, zero_sign, width, &[exact], None)
            } else {
                exact
            };
        }
        let (allowed, key) = (float.latitude - Latitude::FINITE, (operation, width, operands.clone(), time));
        let with = |terms: &mut Terms, latitude| terms.float(Float { operation, latitude }, width, &operands);
        if self.role == Role::After {
            self.floats.entry(key).or_default().made.push(allowed);
            let result = with(terms, allowed);
            // Any other operand may well be used as it is, too.
            let is_own = terms.negation_of(operands[0]).is_some() || terms[operands[0]].kind == Kind::Ite;
            self.passed_on
                .extend((is_own && Float { operation, latitude: allowed } == Float::OPEN_ZERO).then(|| operands[0]));
            return result;
        }
        let result = if let Some(latitude) = self.floats.get_mut(&key).and_then(History::follow) {
            with(terms, narrowed(allowed, latitude))
        } else if let Some(rewritten) = self.rewritten(terms, Float { operation, ..float }, width, &operands) {
            return self.with_zero_sign_of_after(terms, rewritten, allowed);
        } else {
            let in_arms = self.in_each_arm(terms, Float { operation, ..float }, width, &operands);
            if let Some(arms) = in_arms
                && let Some(theirs) = self.as_after_has_it(terms, arms.result, float.latitude)
            {
                self.add_poison(terms, arms.poison);
                return self.with_zero_sign_of_after(terms, theirs, allowed);
            }
            // AFTER may compute the operands in another way, unless it has folded them.
            let varies = operands.iter().any(|&operand| terms.value(operand).is_none());
            let kind = Float { operation, latitude: allowed };
            // An open sign of zero mostly ends in another operation, and is then no twin of AFTER's.
            let is_computed_by_after = matches!(terms[operands[0]].kind, Kind::Float(_)) && self.after.has(operands[0]);
            let may_be_twin = kind != Float::OPEN_ZERO || self.unfollowed.len() == 1 && !is_computed_by_after;
            let is_used = varies && !allowed.is_empty() && may_be_twin && self.unfollowed.contains(&kind);
            let own = with(terms, if is_used && !self.may_refine() { allowed } else { allowed & Latitude::MODES });
            let regrouped = self.regrouped(terms, own, float.latitude);
            // AFTER may have moved the users into the arms too, and so lack this selection.
            let may_move = |arms: &Arms| arms.are_all_known || allowed.contains(Latitude::REGROUP);
            if let (None, Some(arms)) = (regrouped, in_arms.filter(may_move)) {
                self.add_poison(terms, arms.poison);
                return arms.result;
            }
            let result = regrouped.unwrap_or(own);
            if operation == Float::OPEN_ZERO.operation {
                return self.with_zero_sign_of_after(terms, result, allowed);
            }
            result
        };
        if operation != Operation::Function(FloatFn::Identity) {
            self.reals.note_before(result, float.latitude);
        }
        result
    }

    /// A selection of BEFORE's, if AFTER has that or one with the same real functions in its arms.
    fn as_after_has_it(&mut self, terms: &mut Terms, arms: Term, latitude: Latitude) -> Option<Term> {
        let is_had = self.after.has(arms) || terms.negation_of(arms).is_some_and(|it| self.after.has(it));
        if is_had { Some(arms) } else { self.regrouped(terms, arms, latitude) }
    }

    /// The term by which AFTER computes the real function that `own` is, if BEFORE may do the same.
    fn regrouped(&mut self, terms: &mut Terms, own: Term, latitude: Latitude) -> Option<Term> {
        if !latitude.contains(Latitude::REGROUP) || latitude.intersects(Latitude::MODES) {
            return None;
        }
        self.reals.note_before(own, latitude);
        let (theirs, poison) = self.reals.counterpart(terms, own, latitude, &self.after)?;
        self.add_poison(terms, poison);
        Some(theirs)
    }

    /// The term by which AFTER computes the negation of a result that may be regrouped, and the poison that this makes.
    pub fn negation_regrouped(&mut self, terms: &mut Terms, negation: Term) -> Option<(Term, Term)> {
        let latitude = self.reals.allowed(terms.negation_of(negation)?);
        let may_regroup = latitude.contains(Latitude::REGROUP) && !latitude.intersects(Latitude::MODES);
        may_regroup.then(|| self.reals.counterpart(terms, negation, latitude, &self.after))?
    }

    pub(super) fn add_poison(&mut self, terms: &mut Terms, poison: Term) {
        self.regrouped_poison = Some(terms.or(self.regrouped_poison.unwrap_or(Term::FALSE), poison));
    }

    /// An operation that AFTER has made a mere negation or selection may leave its freedom with zeros to that.
    fn with_zero_sign_of_after(&mut self, terms: &mut Terms, value: Term, allowed: Latitude) -> Term {
        let is_left = allowed.contains(Latitude::ZERO_SIGN) && self.passed_on.contains(&value);
        if is_left { terms.float(Float::OPEN_ZERO, terms.width(value), &[value]) } else { value }
    }

    pub fn has_unfollowed_floats(&self) -> bool {
        self.floats.values().any(|history| history.followed == 0)
    }

    /// Notes the operations of AFTER's that the last run of BEFORE had no twin for. Only those can be matched in another way.
    pub(super) fn note_unfollowed(&mut self) {
        let unfollowed = self.floats.iter().filter(|(_, history)| history.followed == 0);
        let kinds = unfollowed.flat_map(|(&(operation, ..), history)| {
            history.made.iter().map(move |&latitude| Float { operation, latitude })
        });
        self.unfollowed = kinds.collect();
    }
}

/// The latitude with which an operation that is `allowed` so much comes nearest to one that has `theirs`.
fn narrowed(allowed: Latitude, theirs: Latitude) -> Latitude {
    let mut open = allowed;
    // A freedom includes each mode that it leaves open, and regrouping its two narrower kinds.
    for (freedom, within) in [
        (Latitude::ROUNDING, Latitude::TOWARD_ZERO),
        (Latitude::DENORMALS, Latitude::FLUSH_RESULT),
        (Latitude::REGROUP, Latitude::REWRITES),
    ] {
        open |= if allowed.contains(freedom) { within } else { Latitude::empty() };
    }
    theirs & open | allowed & Latitude::MODES
}
