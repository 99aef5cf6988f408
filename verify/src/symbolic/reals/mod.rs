//! Floats as real numbers. Where BEFORE may regroup, it may compute any real function in the way that AFTER does.
//!
//! Evaluation finds the one of AFTER's terms that may be the same function. The two are then expanded, newest operation first, until
//! their difference is a polynomial with no terms, in each case of the selections on the way. Only that counts as showing it.

mod points;
mod polynomial;

use passproof_interp::primitive::{FloatFn, classes};
use passproof_interp::program::Latitude;
use rustc_hash::FxHashMap;

use self::points::{Points, View};
use self::polynomial::{Coefficients, Difference, Polynomial, arithmetic, constant, definition, factors, substitute};
use super::choices::Computed;
use crate::term::{Kind, Term, Terms};

/// The most operations that are expanded for one difference, in all its cases.
const MOST_EXPANSIONS: usize = 400;
/// How many units in the last place a folded constant may be from the real value of the constants that it replaces.
const FOLDING_ERROR: f64 = 4.0;

#[derive(Default)]
pub struct Reals {
    /// What BEFORE allows of each term that it has computed.
    allowed: FxHashMap<Term, Latitude>,
    points: Points,
}

/// What is left to show in one case.
#[derive(Clone)]
struct Case {
    difference: Difference,
    /// The conditions that were decided on the way here.
    assumed: Vec<(Term, bool)>,
    /// What all the touched operations of BEFORE allow, and what AFTER's own take.
    allowed: Latitude,
    taken: Latitude,
    /// The values that AFTER has in place of BEFORE's.
    new: Vec<Term>,
}

/// What holds for all the cases of one difference.
struct Identity<'a> {
    allowed: &'a FxHashMap<Term, Latitude>,
    after: &'a Computed,
    view: View,
    error: f64,
    expansions: usize,
}

impl Reals {
    pub fn note_before(&mut self, term: Term, allowed: Latitude) {
        *self.allowed.entry(term).or_insert(allowed) &= allowed;
    }

    /// The latitude with which BEFORE has computed a term.
    pub fn allowed(&self, term: Term) -> Latitude {
        self.allowed.get(&term).copied().unwrap_or_default()
    }

    pub fn forget_before(&mut self) {
        self.allowed.clear();
    }

    /// A term of AFTER's that BEFORE may compute in place of `own`, with the condition under which that makes poison of BEFORE's
    /// flags.
    pub fn counterpart(
        &mut self,
        terms: &mut Terms,
        own: Term,
        allowed: Latitude,
        after: &Computed,
    ) -> Option<(Term, Term)> {
        // In an unrolled loop or a callee, AFTER may compute on constants that BEFORE has folded.
        let is_folded = constant(terms, own).is_some();
        let is_new = (is_folded || terms[own].kind == Kind::Ite) && !after.has(own);
        (arithmetic(terms, terms.negation_of(own).unwrap_or(own)).is_some() || is_new).then_some(())?;
        let (format, width) = (terms.format(own), terms.width(own));
        View::ALL.into_iter().find_map(|view| {
            let mut candidates = Vec::new();
            if let Some(value) = self.points.fixed_value(terms, own, view).filter(|_| !is_folded) {
                let rounded = format.encode(value);
                let beside = [0, 1, -1, 2, -2]
                    .map(|units| terms.known_constant(width, rounded.wrapping_add_signed(units).into()));
                candidates.extend(beside.into_iter().flatten().filter(|&it| after.has(it)));
                candidates.push(terms.constant(width, rounded.into()));
            }
            candidates.extend(self.points.like(terms, own, view, after.terms()));
            candidates.into_iter().find_map(|theirs| {
                let mut difference = Difference::new();
                for (side, term) in [own, theirs].into_iter().enumerate() {
                    let (monomial, coefficient) = factors(terms, &[(term, 1)])?;
                    let one = [0, 1].map(|each| f64::from(each == side));
                    difference.entry(monomial).or_default().add(Coefficients { sums: one, sizes: one }, coefficient);
                }
                let case =
                    Case { difference, assumed: Vec::new(), allowed, taken: Latitude::empty(), new: vec![theirs] };
                let error = FOLDING_ERROR * format.epsilon();
                let mut identity = Identity { allowed: &self.allowed, after, view, error, expansions: MOST_EXPANSIONS };
                Some((theirs, identity.show(terms, case)?))
            })
        })
    }
}

impl Identity<'_> {
    fn may_expand(&self, terms: &Terms, (term, exponent): (Term, i8)) -> bool {
        match arithmetic(terms, term) {
            Some((FloatFn::Identity, _)) => true,
            Some((op, _)) => {
                (op != FloatFn::Sqrt || !(0..2).contains(&exponent))
                    && self.allowed.get(&term).is_none_or(|it| it.contains(Latitude::REGROUP))
            }
            None => self.view == View::ByCases && terms[term].kind == Kind::Ite,
        }
    }

    /// If the difference vanishes and BEFORE may make the one side of the other: when AFTER's side is poison by BEFORE's flags.
    fn show(&mut self, terms: &mut Terms, mut case: Case) -> Option<Term> {
        while !case.difference.is_empty() {
            self.expansions = self.expansions.checked_sub(1)?;
            let (term, _) =
                case.difference.keys().flatten().copied().filter(|&power| self.may_expand(terms, power)).max()?;
            let Some((op, latitude)) = arithmetic(terms, term) else {
                let [condition, first, second] = terms[term].args;
                let Some(&(_, holds)) = case.assumed.iter().find(|(assumed, _)| *assumed == condition) else {
                    let mut assuming = |holds| {
                        let mut case = case.clone();
                        case.assumed.push((condition, holds));
                        self.show(terms, case)
                    };
                    let poisons = [assuming(true)?, assuming(false)?];
                    return Some(terms.ite(condition, poisons[0], poisons[1]));
                };
                let arm = Polynomial::from_elem(factors(terms, &[(if holds { first } else { second }, 1)])?, 1);
                case.difference = substitute(&case.difference, term, 1, &arm, self.error)?;
                continue;
            };
            match self.allowed.get(&term) {
                Some(_) if op == FloatFn::Identity => {}
                Some(&own) => case.allowed &= own,
                None => case.taken |= latitude,
            }
            if self.after.has(term) {
                case.new.extend([term].iter().chain(terms[term].operands()));
            }
            let degree = if op == FloatFn::Sqrt { 2 } else { 1 };
            case.difference = substitute(&case.difference, term, degree, &definition(terms, term, op)?, self.error)?;
        }
        let implied = Latitude::REWRITES | Latitude::ZERO_SIGN | Latitude::LIBRARY;
        (case.allowed.freedoms() | implied).contains(case.taken).then(|| specials(terms, &case.new, case.allowed))
    }
}

/// Whether one of the floats is in a class that the flags rule out.
pub(super) fn specials(terms: &mut Terms, floats: &[Term], flags: Latitude) -> Term {
    let ruled_out = [(Latitude::NO_NAN, classes::NAN), (Latitude::NO_INFINITY, classes::INFINITE)];
    let classes =
        ruled_out.into_iter().filter(|(flag, _)| flags.contains(*flag)).fold(0, |all, (_, classes)| all | classes);
    let each: Vec<Term> =
        floats.iter().take_while(|_| classes != 0).map(|&float| terms.in_class(float, classes)).collect();
    terms.any(each)
}
