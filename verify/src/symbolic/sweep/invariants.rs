//! What a loop keeps true of one value that it carries. Compilers rely on such facts, and an arbitrary value lacks them.

use crate::memory::Datum;
use crate::symbolic::Executor;
use crate::term::{Field, Kind, Term};
use crate::world::Name;

/// How often the value of later rounds is guessed anew, as it may be made of what outer loops carry.
const MOST_REVISIONS: u8 = 3;

/// From the strongest guess to the weakest.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Invariant {
    /// After the first round it is this term, which is the same in every round. An operation that a compiler has moved into the phi
    /// is then one on the arms of a selection.
    Settles(Term, u8),
    /// As a counter is that starts from zero and may not overflow.
    NotNegative,
    #[default]
    Nothing,
}

impl Executor<'_> {
    /// A field of a carried value at the start of an arbitrary round. `variable` gives an arbitrary one of so many bits.
    pub(in crate::symbolic) fn assuming(
        &mut self,
        invariant: Invariant,
        number: u32,
        first: Term,
        variable: impl FnOnce(&mut Self, u32) -> Term,
    ) -> Term {
        let width = self.world.terms.width(first);
        match invariant {
            Invariant::Settles(later, _) => {
                let is_first = self.world.variable(Name::IsFirstRound(number), 1);
                self.world.terms.ite(is_first, first, later)
            }
            Invariant::NotNegative if self.world.terms.is_non_negative(first) => {
                let magnitude = variable(self, width - 1);
                self.world.terms.resize(magnitude, width)
            }
            Invariant::NotNegative | Invariant::Nothing => variable(self, width),
        }
    }

    /// The strongest invariant, no stronger than the one that was `assumed`, that holds of a field's `first` and `next` values.
    pub(in crate::symbolic) fn kept(
        &mut self,
        assumed: Option<Invariant>,
        number: u32,
        field: Field,
        [first, next]: [Datum; 2],
    ) -> Invariant {
        let (terms, later) = (&self.world.terms, next.get(field));
        if self.sweeper.is_none() || first.has_undef(terms) || next.has_undef(terms) {
            return Invariant::Nothing;
        }
        let revisions = match assumed {
            None => 0,
            Some(Invariant::Settles(known, revisions)) => revisions + u8::from(known != later),
            Some(Invariant::NotNegative) => u8::MAX,
            Some(Invariant::Nothing) => return Invariant::Nothing,
        };
        if terms.width(later) > 0 && revisions <= MOST_REVISIONS && self.is_same_in_every_round(later, number) {
            return Invariant::Settles(later, revisions);
        }
        if field != Field::Bits || terms.width(later) < 8 || !terms.is_non_negative(first.bits) {
            return Invariant::Nothing;
        }
        // The bits of poison do not matter.
        let (path, terms) = (self.world.term(self.path.condition), &mut self.world.terms);
        let conditions = [path, terms.not(next.poison), terms.sign(later)];
        let is_negative = terms.all(conditions);
        let is_checked = assumed == Some(Invariant::NotNegative);
        if !is_checked || self.refutes(is_negative, [later; 2]) { Invariant::NotNegative } else { Invariant::Nothing }
    }

    fn is_same_in_every_round(&self, term: Term, number: u32) -> bool {
        self.world.terms.cone(&[term]).into_iter().all(|part| {
            match (self.world.terms[part].kind, self.world.name(part)) {
                (_, Some(Name::Carried(owner, ..) | Name::IsFirstRound(owner))) => owner < number,
                (Kind::Var(_), name) => name.is_some_and(|name| !matches!(name, Name::Choice(_))),
                (kind, name) => kind != Kind::Write && !matches!(name, Some(Name::Convergent(..))),
            }
        })
    }
}
