//! Who chooses what is left open.
//!
//! AFTER must be right whatever it chooses, so each of its choices is a new variable. BEFORE only needs one choice
//! that matches. Mostly that is the one that AFTER made in the same situation, so AFTER runs first and BEFORE mirrors
//! it; then no quantifier is left, and equal computations are equal terms. Only if that fails does BEFORE get
//! variables of its own.

mod computed;
mod floats;
mod identities;

use passproof_interp::program::{CollectiveOp, Latitude};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::computed::Computed;
use super::reals::Reals;
use crate::condition::{Condition, Conditions};
use crate::memory::Datum;
use crate::memory::log::Place;
use crate::term::{Float, Operands, Operation, Term, Terms};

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
    frozen: FxHashMap<(u32, Term), (Datum, Term)>,
    floats: FxHashMap<FloatOccasion, History<Latitude>>,
    /// The kinds of AFTER's float operations that BEFORE has not followed.
    unfollowed: FxHashSet<Float>,
    /// The negations and selections in which AFTER leaves the sign of a zero open.
    passed_on: FxHashSet<Term>,
    /// How many selections the operation at hand has been moved into.
    selections: u32,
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
    pub after: Computed,
    stores: FxHashSet<(Place, Term)>,
    /// Whether `Refined` has run differently from `Mirror`.
    pub has_refined: bool,
}

impl Choices {
    pub fn begin(&mut self, role: Role, terms: &Terms) {
        if self.role == Role::After {
            self.after.close(terms);
        }
        (self.role, self.scope) = (role, 0);
        self.reals.forget_before();
        self.note_unfollowed();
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

    /// Whether the running side is BEFORE, and copies what it can from AFTER.
    pub fn mirrors(&self) -> bool {
        matches!(self.role, Role::Mirror | Role::Refined)
    }

    /// Whether BEFORE would mirror a choice that AFTER never made.
    pub fn lacks(&self, occasion: Occasion) -> bool {
        self.mirrors() && !self.picks.contains_key(&(self.scope, occasion))
    }

    /// Notes a store of AFTER's, or tells whether AFTER lacks one of BEFORE's.
    pub fn lacks_store(&mut self, place: Place, datum: Datum) -> bool {
        let store = (place, if datum.poison == Term::TRUE { Term::TRUE } else { datum.bits });
        if self.role == Role::After {
            self.stores.insert(store);
        }
        self.mirrors() && !self.stores.contains(&store)
    }

    pub fn pick(&mut self, occasion: Occasion) -> u32 {
        let key = (self.scope, occasion);
        let mirrored = if self.mirrors() { self.picks.get_mut(&key).and_then(History::follow) } else { None };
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

    pub fn note_frozen(&mut self, value: Datum, frozen: Term) {
        if self.role == Role::After && value.bits != frozen {
            self.frozen.insert((self.scope, value.bits), (value, frozen));
        }
    }

    /// The value with these bits that AFTER has frozen, and what that gave.
    pub fn frozen(&self, bits: Term) -> Option<(Datum, Term)> {
        // BEFORE may choose in every round as AFTER has done once.
        [self.scope, 0].iter().find_map(|&scope| self.frozen.get(&(scope, bits))).copied()
    }

    #[inline]
    pub fn note_value(&mut self, value: Term) {
        if self.role == Role::After {
            self.after.note(value);
        }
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
}
