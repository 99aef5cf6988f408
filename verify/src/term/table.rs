//! Selections by an index of few values. However a chain of them was written, it becomes the same one: the value for
//! the least index, and around it each other index that gives something else, in rising order.

use std::ops::RangeInclusive;

use smallvec::SmallVec;

use super::{Kind, Node, Term, Terms};

const MAX_ENTRIES: u128 = 16;

/// How deep Boolean connectives are searched for tests of the index.
const SEARCH_DEPTH: u32 = 4;

impl Terms {
    /// The term that `condition` compares with a constant, and that constant.
    fn index_of(&self, condition: Term) -> Option<(Term, u128)> {
        let Node { kind: Kind::Eq, args: [index, value, _], .. } = self[condition] else { return None };
        Some((index, self.value(value)?))
    }

    /// The term where the index has this value, as far as its outer selections go.
    fn entry(&mut self, mut term: Term, (index, value): (Term, u128), depth: u32) -> Term {
        loop {
            let Node { kind, width, args: [a, b, c] } = self[term];
            match (kind, self.index_of(if kind == Kind::Ite { a } else { term })) {
                (Kind::Ite, Some(test)) if test.0 == index => term = if test.1 == value { b } else { c },
                (Kind::Eq, Some(test)) if test.0 == index => return self.constant(1, (test.1 == value).into()),
                (Kind::Not | Kind::And, _) if width == 1 && depth > 0 => {
                    let parts = [a, b].map(|part| {
                        if part == Term::ABSENT { part } else { self.entry(part, (index, value), depth - 1) }
                    });
                    return self.rebuild(term, |part| parts[usize::from(part != a)]);
                }
                _ => return term,
            }
        }
    }

    fn table(
        &mut self,
        index: Term,
        values: RangeInclusive<u128>,
        mut entry: impl FnMut(&mut Terms, u128) -> Term,
    ) -> Term {
        let entries: SmallVec<[_; 8]> = values.map(|value| (value, entry(self, value))).collect();
        entries.iter().filter(|entry| entry.1 != entries[0].1).fold(entries[0].1, |otherwise, &(value, entry)| {
            let chosen = self.eq_constant(index, value);
            self.choose(chosen, entry, otherwise)
        })
    }

    /// The selection as a table, if its condition tests an index of few values.
    pub(super) fn tabulated(&mut self, condition: Term, a: Term, b: Term) -> Option<Term> {
        let (index, chosen) = self.index_of(condition)?;
        let (min, max) = (self.facts(index).min, self.facts(index).max);
        let entry =
            |terms: &mut Terms, value| terms.entry(if value == chosen { a } else { b }, (index, value), SEARCH_DEPTH);
        (max - min < MAX_ENTRIES).then(|| self.table(index, min..=max, entry))
    }

    /// A term that equals this one wherever `index` is at most `last`.
    pub fn for_indices_up_to(&mut self, term: Term, index: Term, last: u128) -> Term {
        let is_table =
            self[term].kind == Kind::Ite && self.index_of(self[term].args[0]).is_some_and(|test| test.0 == index);
        if is_table && last < MAX_ENTRIES {
            self.table(index, 0..=last, |terms, value| terms.entry(term, (index, value), 0))
        } else {
            term
        }
    }
}
