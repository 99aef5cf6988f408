//! The values in scope. One that nothing has used by the end of its scope becomes an output.

use passproof_ir::{Op, Type, Value};

use super::{Builder, Risk};
use crate::odds;

/// How far back a value is looked for, which keeps the time linear.
const WINDOW: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Known {
    pub value: Value,
    pub ty: Type,
    pub risk: Risk,
    pub used: bool,
    /// For an integer that can serve as an index, a number that it is below.
    pub below: u8,
}

impl Known {
    pub fn used(value: Value, ty: Type, risk: Risk) -> Known {
        Known { value, ty, risk, used: true, below: u8::MAX }
    }

    pub fn unused(value: Value, ty: Type, risk: Risk) -> Known {
        Known { used: false, ..Known::used(value, ty, risk) }
    }
}

/// Where a scope begins.
#[derive(Clone, Copy, Default)]
pub(super) struct Mark {
    values: usize,
    places: usize,
}

impl Builder<'_, '_> {
    /// Offers a value that has no user yet, made with the risks taken so far.
    pub(super) fn offer(&mut self, value: Value) {
        self.frame.values.push(Known::unused(value, self.type_of(value), self.risk));
    }

    /// A value in scope that `accept` takes, by preference one that has no user yet.
    #[inline]
    pub(super) fn recall(&mut self, accept: impl Fn(&Known) -> bool) -> Option<Value> {
        let start = self.frame.values.len().saturating_sub(WINDOW);
        let window = &mut self.frame.values[start..];
        // The highest rank wins: unused values by their age, and below them the others from a random position on.
        let turn = self.choose.below(window.len());
        let rank = |(index, known): (usize, &Known)| {
            let fits = accept(known) & (known.risk <= self.demand.tolerated);
            let class = 1 + usize::from(index <= turn) + 2 * usize::from(!known.used);
            usize::from(fits) * (class * WINDOW + index)
        };
        let best = window.iter().enumerate().map(rank).max().filter(|&rank| rank > 0)?;
        let known = &mut window[best % WINDOW];
        known.used = true;
        self.risk = self.risk.max(known.risk);
        Some(known.value)
    }

    pub(super) fn mark(&self) -> Mark {
        Mark { values: self.frame.values.len(), places: self.frame.places.len() }
    }

    /// Asks for another user of each phi since `mark`, and of some other values.
    pub(super) fn offer_again(&mut self, mark: Mark) {
        let function = &self.module[self.frame.func];
        for known in &mut self.frame.values[mark.values..] {
            let is_carried =
                known.below == u8::MAX && known.value.inst().is_some_and(|inst| function[inst].op == Op::Phi);
            known.used &= !is_carried && !self.choose.chance(odds::LOOP_VALUE_USED_AFTER);
        }
    }

    /// Ends a scope, after observing its objects and its unused values.
    pub(super) fn close(&mut self, mark: Mark) {
        while self.frame.places.len() > mark.places
            && let Some(place) = self.frame.places.pop()
        {
            self.retire(place);
        }
        while self.frame.values.len() > mark.values
            && let Some(known) = self.frame.values.pop()
        {
            if !known.used {
                let outer_risk = std::mem::replace(&mut self.risk, known.risk);
                self.output(known.value);
                self.risk = outer_risk;
            }
        }
    }
}
