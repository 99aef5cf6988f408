//! How much a run tested.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// How often each of some things happened, by name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts(pub BTreeMap<String, u64>);

impl Counts {
    pub fn add(&mut self, name: &str, count: u64) {
        match self.0.get_mut(name) {
            Some(sum) => *sum += count,
            None => _ = self.0.insert(name.to_owned(), count),
        }
    }

    pub fn merge(&mut self, other: &Counts) {
        other.0.iter().for_each(|(name, &count)| self.add(name, count));
    }

    pub fn total(&self) -> u64 {
        self.0.values().sum()
    }

    pub fn most_frequent_first(&self) -> Vec<(&str, u64)> {
        let mut counts: Vec<_> = self.0.iter().map(|(name, &count)| (name.as_str(), count)).collect();
        counts.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
        counts
    }
}

macro_rules! tally {
    (numbers { $($(#[$number_doc:meta])* $number:ident,)* } counts { $($(#[$counts_doc:meta])* $counts:ident,)* }) => {
        /// A case is a generated module, or a file that was checked.
        #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(default)]
        pub struct Tally {
            $($(#[$number_doc])* pub $number: u64,)*
            $($(#[$counts_doc])* pub $counts: Counts,)*
        }

        impl Tally {
            pub fn merge(&mut self, other: &Tally) {
                $(self.$number += other.$number;)*
                $(self.$counts.merge(&other.$counts);)*
            }
        }
    };
}

tally! {
    numbers {
        cases,
        /// The cases that the subject altered.
        changed,
        /// The cases with at least one well-defined input.
        compared,
        /// The cases that were both changed and compared. Only these test the subject.
        exercised,
        /// The cases in which every function was proved.
        proved,
        /// The cases for which the subject gave no module that could be read, without crashing.
        refused,
        /// The cases on which passproof panicked, or a validator gave no answer.
        malfunctions,
        /// The instructions in all cases.
        instructions,
        /// The inputs on which both sides were compared.
        inputs,
        /// The instructions that were interpreted, over all inputs.
        executed,
        /// How often the subject was started in the search. A tool gets many cases at once.
        runs,
    }
    counts {
        /// The functions and modules on which nothing was established, by cause.
        unknown,
        /// The inputs that were run and could not be used, by cause.
        wasted,
        /// The instructions in all cases, by their [name](crate::operations::name).
        operations,
        /// The rewrites that built-in passes made.
        rewrites,
    }
}
