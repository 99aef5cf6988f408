//! Who chooses what is left open.
//!
//! AFTER must be right whatever it chooses, so each of its choices is a new variable. BEFORE only needs one choice
//! that matches. Mostly that is the one that AFTER made in the same situation, so AFTER runs first and BEFORE mirrors
//! it; then no quantifier is left, and equal computations are equal terms. Only if that fails does BEFORE get
//! variables of its own.

use passproof_interp::primitive::{FloatFn, classes};
use passproof_interp::program::{CollectiveOp, Latitude};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::reals::Reals;
use crate::condition::{Condition, Conditions};
use crate::memory::Datum;
use crate::term::{Float, Kind, Operands, Operation, Term, Terms};

/// Marks the numbers of the choices that BEFORE is free to make.
pub const FREE: u32 = 1 << 30;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Role {
    #[default]
    After,
    Mirror,
    /// Also gives up poison that AFTER does not have, for the value that AFTER has in its place. That keeps the terms
    /// equal where AFTER is more defined, but hides why it may change a value.
    Refined,
    Free,
}

/// The situation in which a choice is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Occasion {
    Use(Term, Term),
    Freeze(Term, Term),
    /// A condition, and the value that is given otherwise.
    Unspecified(Term, Term),
    Observation,
}

/// A condition, the value that it makes poison, and for a float how often that has been computed.
pub type Poisoning = (Term, Term, Option<u32>);

/// An operation, the width of its result, its operands, and how often the first has been computed if that matters.
type FloatOccasion = (Operation, u32, Operands, Option<u32>);

/// A collective, the term that names its company, and the widths of its operands.
type CollectiveKind = (CollectiveOp, Term, Vec<u32>);
/// The term that names the results of a collective, and its operands.
type Request = (Term, Vec<Datum>);

/// What AFTER did each time, and how often BEFORE has followed.
struct History<T> {
    made: SmallVec<[T; 2]>,
    followed: usize,
}

impl<T> Default for History<T> {
    fn default() -> Self {
        History { made: SmallVec::new(), followed: 0 }
    }
}

impl<T: Copy> History<T> {
    /// If AFTER was there less often, it has merged the later times into the last.
    fn follow(&mut self) -> Option<T> {
        self.followed += 1;
        self.made.get(self.followed - 1).or(self.made.last()).copied()
    }
}

#[derive(Default)]
pub struct Choices {
    pub role: Role,
    /// The loop whose round is running, from 1. A choice made once cannot mirror one made in every round.
    pub scope: u32,
    /// By the number of the choice.
    occasions: Vec<Occasion>,
    picks: FxHashMap<(u32, Occasion), History<u32>>,
    floats: FxHashMap<FloatOccasion, History<Latitude>>,
    latitudes: FxHashSet<Float>,
    reals: Reals,
    /// When the float that was last computed is poison, because it was regrouped under flags that rule out special values.
    pub regrouped_poison: Option<Term>,
    /// For each value that AFTER reads across a quad: on which paths, and in which company.
    quads: FxHashMap<(u32, Term), Vec<(Condition, Term)>>,
    /// Whether BEFORE takes the results of AFTER's collectives, each of a kind in turn, though their operands are other terms.
    pub pairs_collectives: bool,
    /// AFTER's, in their order and unless an operand is `undef`, and how many BEFORE has had.
    collectives: FxHashMap<CollectiveKind, (Vec<Option<Request>>, usize)>,
    /// AFTER's.
    poisonings: FxHashSet<Poisoning>,
    /// How many terms there were when AFTER had run.
    after_terms: usize,
    /// Whether `Refined` has run differently from `Mirror`.
    pub has_refined: bool,
}

impl Choices {
    pub fn begin(&mut self, role: Role, terms: &Terms) {
        (self.role, self.scope, self.after_terms) = (role, 0, terms.count());
        self.reals.forget_before();
        self.picks.values_mut().for_each(|history| history.followed = 0);
        self.floats.values_mut().for_each(|history| history.followed = 0);
        self.collectives.values_mut().for_each(|(_, followed)| *followed = 0);
    }

    pub fn occasion(&self, choice: u32) -> Option<Occasion> {
        self.occasions.get((choice & !FREE) as usize).copied()
    }

    /// The number of a choice that both sides make, as AFTER knows it.
    pub fn fresh(&mut self, occasion: Occasion) -> u32 {
        self.occasions.push(occasion);
        self.occasions.len() as u32 - 1
    }

    /// The same choice as the running side knows it.
    pub fn own(&self, choice: u32) -> u32 {
        if self.role == Role::Free { choice | FREE } else { choice }
    }

    pub fn pick(&mut self, occasion: Occasion) -> u32 {
        let key = (self.scope, occasion);
        let mirrored = self
            .picks
            .get_mut(&key)
            .filter(|_| matches!(self.role, Role::Mirror | Role::Refined))
            .and_then(History::follow);
        let choice = mirrored.unwrap_or_else(|| self.fresh(occasion));
        if self.role == Role::After {
            self.picks.entry(key).or_default().made.push(choice);
        }
        self.own(choice)
    }

    /// Whether to make the value poison, as the program says.
    pub fn poisons(&mut self, poisoning: Poisoning) -> bool {
        if poisoning.0 != Term::FALSE && self.role == Role::After {
            self.poisonings.insert(poisoning);
        }
        poisoning.0 == Term::FALSE || self.poisonings.contains(&poisoning) || !self.may_refine()
    }

    /// To be asked where BEFORE has poison or latitude to give up.
    pub fn may_refine(&mut self) -> bool {
        self.has_refined |= self.role == Role::Refined;
        self.role == Role::Refined
    }

    pub fn has_frozen(&self, bits: Term, poison: Term) -> bool {
        [Occasion::Freeze(bits, poison), Occasion::Unspecified(poison, bits)]
            .iter()
            .any(|&occasion| self.picks.contains_key(&(self.scope, occasion)))
    }

    pub fn after_has(&self, term: Term) -> bool {
        term.index() < self.after_terms
    }

    /// Notes a collective of AFTER's, or gives the one that the next of BEFORE's is paired with.
    pub fn counterpart(&mut self, kind: CollectiveKind, own: Option<(Term, &[Datum])>) -> Option<Request> {
        if !self.pairs_collectives || self.role == Role::Free {
            return None;
        }
        let (made, followed) = self.collectives.entry(kind).or_default();
        if self.role == Role::After {
            made.push(own.map(|(key, operands)| (key, operands.to_vec())));
            return None;
        }
        *followed += 1;
        own.and(made.get(*followed - 1)?.clone())
    }

    /// The company in which a quad is read. Where part of a quad is missing the result is arbitrary, so BEFORE may take it from a
    /// place that AFTER comes to on more paths.
    pub fn quad(
        &mut self,
        conditions: &mut Conditions,
        request: Term,
        when: Condition,
        company: Term,
        may_move: bool,
    ) -> Term {
        let known = self.quads.entry((self.scope, request)).or_default();
        if self.role == Role::After {
            known.extend(may_move.then_some((when, company)));
            return company;
        }
        let is_wider =
            |&&(theirs, _): &&(Condition, Term)| may_move && conditions.unless(when, theirs) == Condition::NEVER;
        if known.iter().any(|&(_, theirs)| theirs == company) {
            company
        } else {
            known.iter().find(is_wider).map_or(company, |&(_, theirs)| theirs)
        }
    }

    /// A float operation. BEFORE uses as much of its latitude as it takes to do what AFTER does. `time` tells
    /// equal operands apart, for an operation that AFTER may lack on one of them.
    pub fn float(&mut self, terms: &mut Terms, float: Float, width: u32, operands: &[Term], time: Option<u32>) -> Term {
        let (operation, operands) = terms.normal_form(float.operation, operands);
        let (allowed, key) = (float.latitude - Latitude::FINITE, (operation, width, operands.clone(), time));
        let with = |terms: &mut Terms, latitude| terms.float(Float { operation, latitude }, width, &operands);
        if self.role == Role::After {
            self.floats.entry(key).or_default().made.push(allowed);
            self.latitudes.insert(Float { operation, latitude: allowed });
            let result = with(terms, allowed);
            self.reals.note_after(result);
            return result;
        }
        let result = if let Some(latitude) = self.floats.get_mut(&key).and_then(History::follow) {
            with(terms, narrowed(allowed, latitude))
        } else if let Some(rewritten) = self.rewritten(terms, Float { operation, ..float }, width, &operands) {
            return rewritten;
        } else {
            // AFTER may compute the operands in another way, unless it has folded them.
            let varies = operands.iter().any(|&operand| terms.value(operand).is_none());
            let is_used =
                varies && !allowed.is_empty() && self.latitudes.contains(&Float { operation, latitude: allowed });
            let own = with(terms, if is_used && !self.may_refine() { allowed } else { allowed & Latitude::MODES });
            self.regrouped(terms, own, float.latitude).unwrap_or(own)
        };
        if operation != Operation::Function(FloatFn::Identity) {
            self.reals.note_before(result, float.latitude);
        }
        result
    }

    /// The term by which AFTER computes the real function that `own` is, if BEFORE may do the same.
    fn regrouped(&mut self, terms: &mut Terms, own: Term, latitude: Latitude) -> Option<Term> {
        if !latitude.contains(Latitude::REGROUP) || latitude.intersects(Latitude::MODES) {
            return None;
        }
        self.reals.note_before(own, latitude);
        let after_terms = self.after_terms;
        let (theirs, poison) = self.reals.counterpart(terms, own, |term| term.index() < after_terms)?;
        self.regrouped_poison = Some(poison);
        Some(theirs)
    }

    fn after_computes(&self, terms: &mut Terms, op: FloatFn, operands: &[Term]) -> bool {
        let (operation, operands) = terms.normal_form(Operation::Function(op), operands);
        self.floats.contains_key(&(operation, terms.width(operands[0]), operands, None))
    }

    /// What the latitude lets stand for an operation that AFTER does not have.
    fn rewritten(&mut self, terms: &mut Terms, float: Float, width: u32, operands: &[Term]) -> Option<Term> {
        let Operation::Function(op) = float.operation else { return None };
        let (format, allows) = (terms.format(operands[0]), |needed| float.latitude.contains(needed));
        let regroups = |narrower| float.latitude.intersects(narrower | Latitude::REGROUP);
        let constant = operands.last().and_then(|&last| terms.value(last)).map(|value| value as u64);
        let (number, loosely) = (constant.map(|value| format.value(value)), Latitude::SPECIALS | Latitude::ZERO_SIGN);
        let compute = |this: &mut Choices, terms: &mut Terms, op, operands: &[Term]| {
            this.float(terms, Float { operation: Operation::Function(op), ..float }, width, operands, None)
        };
        match (op, operands) {
            // A NaN operand may come out as it went in.
            (FloatFn::Mul, &[a, _]) if number == Some(1.0) => Some(a),
            (FloatFn::Mul, &[a, _]) if number == Some(-1.0) => Some(terms.negate_float(a)),
            (FloatFn::Add, &[a, _]) if constant == Some(format.sign()) => Some(a),
            (FloatFn::Add, &[a, _]) if constant == Some(0) && allows(Latitude::ZERO_SIGN) => Some(a),
            (FloatFn::Mul, _) if number == Some(0.0) && allows(loosely) => Some(terms.constant(width, 0)),
            (FloatFn::Div, &[a, b]) if regroups(Latitude::RECIPROCAL) && number.is_none() => {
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
                    let is_product = matches!(
                        terms[product].kind,
                        Kind::Float(Float { operation: Operation::Function(FloatFn::Mul), .. })
                    );
                    let [x, y, _] = terms[product].args;
                    (is_product && self.reals.allows(product, Latitude::CONTRACT)).then_some(())?;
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
            (FloatFn::Div, &[a, _]) if regroups(Latitude::RECIPROCAL) => {
                let reciprocal = format.encode(1.0 / number?);
                let ordinary = format.class(reciprocal) & (classes::NAN | classes::INFINITE | classes::ZERO) == 0;
                let operands = [a, terms.constant(width, reciprocal.into())];
                let wanted = ordinary && self.after_computes(terms, FloatFn::Mul, &operands);
                wanted.then(|| compute(self, terms, FloatFn::Mul, &operands))
            }
            (FloatFn::Fma, &[a, b, c]) if regroups(Latitude::CONTRACT) => {
                self.after_computes(terms, FloatFn::Mul, &[a, b]).then(|| {
                    let product = compute(self, terms, FloatFn::Mul, &[a, b]);
                    compute(self, terms, FloatFn::Add, &[product, c])
                })
            }
            _ => None,
        }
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
