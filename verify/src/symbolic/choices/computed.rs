//! The terms that AFTER's run has used. The world holds many more, from BEFORE and from earlier runs.

use crate::term::{Term, Terms};

#[derive(Default)]
pub struct Computed {
    /// The values that were noted, and once the run is over all the terms that they are made of, in order.
    terms: Vec<Term>,
    /// The same, by the index of the term.
    marks: Vec<bool>,
}

impl Computed {
    #[inline]
    pub fn note(&mut self, value: Term) {
        self.terms.push(value);
    }

    pub fn close(&mut self, terms: &Terms) {
        self.marks = terms.marked_cone(&self.terms);
        self.terms = terms.range(0..terms.count()).filter(|&term| self.has(term)).collect();
    }

    pub fn has(&self, term: Term) -> bool {
        self.marks.get(term.index()) == Some(&true)
    }

    pub fn terms(&self) -> &[Term] {
        &self.terms
    }
}
