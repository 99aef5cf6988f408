//! SAT sweeping: as BEFORE runs, each of its values that equals one of AFTER's is replaced by AFTER's term.
//!
//! One address or condition that the sides spell in two ways makes all later terms differ, and leaves the solver one huge formula.
//! Settled where it arises, it is a small lemma, and the sides go on with equal terms. Samples suggest the pairs, and the solver
//! shows each on the paths at hand. BEFORE only ever gives up poison, which it may.

mod invariants;
mod lemma;
mod logs;
mod ring;
mod samples;

use std::cmp::Reverse;
use std::time::Instant;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::invariants::Invariant;
use self::lemma::{Lemmas, Means};
pub use self::logs::LoopPoint;
use self::samples::{SAMPLES, Samples};
use super::{Executor, Role};
use crate::condition::Condition;
use crate::decide::Decider;
use crate::memory::Datum;
use crate::term::{OPAQUE, Term};

/// Each of BEFORE's values is held against all of AFTER's terms, so there may be no more than these.
const MOST_TERMS: usize = 30_000;
/// How many of those go to the solver for one value.
const MOST_CANDIDATES: usize = 2;

/// What sweeping keeps from one run to the next.
pub struct Sweep {
    deadline: Instant,
    /// The grain of AFTER's accesses.
    pub grain: Option<u32>,
    samples: Samples,
    lemmas: Lemmas,
    /// AFTER's terms by their width, once BEFORE has asked for them.
    theirs: FxHashMap<u32, Vec<Term>>,
    /// The poison with which AFTER lets each value out of the code at hand.
    leaving: FxHashMap<Term, SmallVec<[Term; 2]>>,
    adopted: FxHashMap<(Datum, Condition), Term>,
    /// AFTER's, by the number of the loop, the place in it and the region.
    logs: FxHashMap<(u32, LoopPoint, usize), Term>,
}

/// The sweep of one run.
pub struct Sweeper<'a> {
    pub sweep: &'a mut Sweep,
    pub decider: &'a mut Decider,
}

impl Sweep {
    /// After `deadline`, only the lemmas that are known already are used.
    pub fn until(deadline: Instant) -> Sweep {
        let (samples, lemmas, theirs, leaving, adopted, logs) = Default::default();
        Sweep { deadline, grain: None, samples, lemmas, theirs, leaving, adopted, logs }
    }

    pub fn forget_after(&mut self) {
        self.theirs.clear();
        self.leaving.clear();
        self.adopted.clear();
        self.logs.clear();
    }
}

impl Executor<'_> {
    fn mirrors_by_sweeping(&self) -> bool {
        self.sweeper.is_some() && self.choices.role == Role::Mirror
    }

    /// The value, in the terms of AFTER if that has it.
    #[inline]
    pub(super) fn swept(&mut self, value: Datum) -> Datum {
        if !self.mirrors_by_sweeping()
            || self.choices.after.has(value.bits)
            || self.world.terms.value(value.bits).is_some()
        {
            return value;
        }
        if let Some((bits, poison)) = self.choices.negation_regrouped(&mut self.world.terms, value.bits) {
            return Datum { bits, poison: self.world.terms.or(value.poison, poison), ..value };
        }
        let key = (value, self.path.condition);
        let known = self.sweeper.as_ref().and_then(|sweeper| sweeper.sweep.adopted.get(&key).copied());
        let bits = known.or_else(|| self.equal_of_after(value)).unwrap_or(value.bits);
        if let Some(sweeper) = &mut self.sweeper {
            sweeper.sweep.adopted.insert(key, bits);
        }
        Datum { bits, ..value }
    }

    fn equal_of_after(&mut self, value: Datum) -> Option<Term> {
        // The bits of poison do not matter.
        let (path, is_defined) = (self.world.term(self.path.condition), self.world.terms.not(value.poison));
        let matters = self.world.terms.and(path, is_defined);
        self.candidates(value, matters)?.into_iter().find_map(|(theirs, is_always_equal)| {
            let (differ, sides) = (self.world.terms.ne(value.bits, theirs), [value.bits, theirs]);
            let differ_here = self.world.terms.and(matters, differ);
            let is_identity = is_always_equal
                && (ring::are_one_polynomial(&mut self.world.terms, value.bits, theirs) || self.refutes(differ, sides));
            (is_identity || self.refutes(differ_here, sides)).then_some(theirs)
        })
    }

    /// The likeliest terms to equal `own` where that `matters`, each with whether it seems to do so everywhere.
    fn candidates(&mut self, Datum { bits: own, poison, .. }: Datum, matters: Term) -> Option<Vec<(Term, bool)>> {
        let (Sweep { samples, theirs, deadline, .. }, world) = (&mut *self.sweeper.as_mut()?.sweep, &mut *self.world);
        let width = world.terms.width(own);
        if width == OPAQUE
            || self.choices.after.terms().len() > MOST_TERMS
            || Instant::now() > *deadline && theirs.is_empty()
        {
            return None;
        }
        let theirs = theirs.entry(width).or_insert_with(|| {
            let all = self.choices.after.terms().iter().copied();
            all.filter(|&term| world.terms.width(term) == width && world.terms.value(term).is_none()).collect()
        });
        let (values, counted) = (samples.of(world, own), samples.holding(world, matters));
        let (support, of_poison) = (samples.support(world, own), samples.support(world, poison));
        let constant = world.terms.constant(width, values[counted.trailing_zeros() as usize % SAMPLES]);
        let mut found = Vec::new();
        for &term in theirs.iter().chain([&constant]) {
            let shared = samples.support(world, term);
            if shared & !(support | of_poison) != 0 {
                continue;
            }
            let others = samples.of(world, term);
            let equal =
                (0..SAMPLES).fold(0, |equal, sample| equal | u32::from(values[sample] == others[sample]) << sample);
            // A branch on the opposite condition serves as well.
            let signs = [(equal, false), (if width == 1 { !equal } else { 0 }, true)];
            let least = if width == 1 { SAMPLES * 3 / 4 } else { SAMPLES / 4 };
            for (equal, is_negated) in signs {
                if counted & !equal == 0 && equal.count_ones() as usize >= least {
                    found.push((
                        Reverse((equal.count_ones(), (!(shared ^ support)).count_ones())),
                        is_negated,
                        Reverse(term),
                    ));
                }
            }
        }
        found.sort_unstable();
        let mut seen = FxHashSet::default();
        let signed = found.into_iter().map(|(Reverse((equal, _)), is_negated, Reverse(term))| {
            (if is_negated { world.terms.not(term) } else { term }, equal as usize == SAMPLES)
        });
        let ranked: Vec<_> = signed.filter(|&(term, _)| seen.insert(term)).collect();
        // Many rare conditions look alike, and AFTER may have folded this one.
        let is_tried = |&(rank, &(term, _)): &(usize, &(Term, bool))| rank < MOST_CANDIDATES || term == constant;
        let is_known = ranked.iter().any(|&(term, _)| term == own);
        (!is_known).then(|| ranked.iter().enumerate().filter(is_tried).map(|(_, &candidate)| candidate).collect())
    }

    /// A value that goes to memory, to a call or round a loop. No rewrite of AFTER's can rest on its poison any more, so BEFORE
    /// keeps only as much of that as AFTER has.
    pub(super) fn leaving(&mut self, value: Datum) -> Datum {
        self.choices.note_value(value.bits);
        let mut value = self.swept(value);
        let frozen = self.frozen_by_after(value);
        let Some(Sweeper { sweep, .. }) = &mut self.sweeper else { return value };
        if sweep.leaving.get(&value.bits).is_none_or(|poisons| poisons.is_empty()) {
            value.bits = frozen.unwrap_or(value.bits);
        }
        let poisons = sweep.leaving.entry(value.bits).or_default();
        if self.choices.role == Role::After && !poisons.contains(&value.poison) {
            poisons.push(value.poison);
        }
        if self.choices.role != Role::Mirror || poisons.contains(&value.poison) {
            return value;
        }
        let (poisons, path) = (poisons.clone(), self.world.term(self.path.condition));
        let (is_defined, mut facts) = (self.world.terms.not(value.poison), FxHashSet::default());
        self.world.terms.conjuncts(is_defined, &mut facts);
        // Of several that would do, the one with the most poison is that of the same place in AFTER.
        let mut implied =
            poisons.iter().copied().filter(|&it| it == Term::FALSE || self.world.terms.contradicts(&facts, it));
        let poison = implied.next_back().or_else(|| {
            poisons.into_iter().take(MOST_CANDIDATES).find(|&theirs| {
                let only_theirs = self.world.terms.all([path, is_defined, theirs]);
                self.refutes(only_theirs, [value.poison, theirs])
            })
        });
        Datum { poison: poison.unwrap_or(value.poison), ..value }
    }

    fn refutes(&mut self, formula: Term, sides: [Term; 2]) -> bool {
        let Some(Sweeper { sweep, decider }) = &mut self.sweeper else { return false };
        let grain = self.record.grain.into_iter().chain(sweep.grain).min().unwrap_or(8);
        let mut means = Means { world: self.world, decider, deadline: sweep.deadline, traits: self.plan.traits, grain };
        sweep.lemmas.refutes(&mut means, formula, sides)
    }
}
