//! The modules of one chunk. Each follows from the plan, the feedback and its number, so any can be made again.

use std::ops::Range;

use passproof_generate::{self as generate, Features, Stage};
use passproof_ir::Module;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use serde::{Deserialize, Serialize};

use super::feedback::Feedback;
use super::omissions::Omissions;
use super::plan::Plan;
use crate::subject::Subject;

/// spirv-opt starts fast and slows down on large modules. `opt` is the other way round.
const SPIRV_BATCH: u64 = 16;
/// How many instructions one module for a tool may have.
const BATCH_INSTRUCTIONS: usize = 16_000;
const MOST_MUTATIONS: usize = 4;

/// How to make one case again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Recipe {
    origin: Origin,
    /// The seeds of its mutations, in order.
    mutations: Vec<u64>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum Origin {
    Generated {
        seed: u64,
        disabled: Features,
        size: usize,
        #[serde(default)]
        stage: Stage,
    },
    /// An index into the plan's corpus.
    Corpus(usize),
}

pub(super) struct Chunk<'a> {
    plan: &'a Plan,
    feedback: &'a Feedback,
    /// The cases take them in turn.
    subjects: Vec<Subject>,
    options: generate::Options,
    omissions: Omissions<'a>,
    /// The cases from here on are mutants.
    first_mutant: u64,
}

impl<'a> Chunk<'a> {
    /// The chunk that holds `case`.
    pub fn of(case: u64, plan: &'a Plan, feedback: &'a Feedback) -> Chunk<'a> {
        let mut rng = plan.chunk_rng(case);
        let (subjects, mut options) = plan.draw(&mut rng);
        let omissions = feedback.losses.omissions(case - case % plan.chunk_size(), &mut rng);
        options.disabled |= feedback.avoided(&mut rng) | omissions.features;
        options.size = feedback
            .size(options.size, &mut rng)
            .min(feedback.losses.size(case - case % plan.chunk_size(), options.size));
        // Mutants cannot share a module, so each costs a tool's start, and they are a smaller share where that is slow.
        let one_in = match (plan.corpus.is_empty(), feedback.kept().is_empty(), options.dialect) {
            (true, true, _) => u64::MAX,
            (false, ..) if !plan.runs_a_tool() => 2,
            (false, ..) | (.., passproof_ir::Dialect::Spirv) => 4,
            _ => 2 * generate::BATCH,
        };
        let size = plan.chunk_size();
        let mutants = size / one_in + u64::from(rng.random_range(0..one_in) < size % one_in);
        Chunk { plan, feedback, subjects, options, omissions, first_mutant: case - case % size + size - mutants }
    }

    pub fn subject(&self, case: u64) -> &Subject {
        &self.subjects[case as usize % self.subjects.len()]
    }

    /// The cases at the start of `cases` that go into one module.
    pub fn next_group(&self, cases: &Range<u64>) -> Range<u64> {
        let most = match self.options.dialect {
            _ if !self.plan.runs_a_tool() || cases.start >= self.first_mutant => return cases.start..cases.start + 1,
            passproof_ir::Dialect::Spirv => SPIRV_BATCH,
            _ => generate::BATCH,
        };
        let fitting = (BATCH_INSTRUCTIONS / self.options.size.max(1)).max(1) as u64;
        cases.start
            ..cases
                .end
                .min(self.first_mutant)
                .min(cases.start + most.min(fitting).min(self.feedback.losses.most_in_group()))
    }

    /// The module of a group, or of any part of one.
    pub fn module(&self, cases: &Range<u64>) -> Module {
        let mut module = self.whole_module(cases);
        self.omissions.apply(&mut module);
        module
    }

    fn whole_module(&self, cases: &Range<u64>) -> Module {
        if cases.start < self.first_mutant {
            return generate::batch(cases.clone().map(|case| self.plan.seed_of(case)), &self.options);
        }
        let Recipe { origin, mutations } = self.recipe(cases.start);
        let mut module = match origin {
            Origin::Generated { seed, disabled, size, stage } => {
                generate::from_seed(seed, &generate::Options { disabled, size, stage, ..self.options })
            }
            // A kept recipe can outlive the corpus that it was made from.
            Origin::Corpus(index) => match self.plan.corpus.get(index) {
                Some(module) => module.clone(),
                None => generate::from_seed(index as u64, &self.options),
            },
        };
        // Later steering must not change what a kept recipe makes.
        let disabled = match origin {
            Origin::Generated { disabled, .. } if !self.feedback.losses.is_empty() => disabled,
            _ => self.plan.disabled,
        };
        let options = generate::Options { disabled, size: self.plan.size, ..self.options };
        mutations.into_iter().for_each(|seed| _ = generate::mutate_from_seed(&mut module, seed, &options));
        module
    }

    pub fn recipe(&self, case: u64) -> Recipe {
        let seed = self.plan.seed_of(case);
        let generate::Options { disabled, size, stage, .. } = self.options;
        let generated = Recipe { origin: Origin::Generated { seed, disabled, size, stage }, mutations: Vec::new() };
        if case < self.first_mutant {
            return generated;
        }
        let (mut rng, corpus, kept) = (SmallRng::seed_from_u64(seed), &self.plan.corpus, self.feedback.kept());
        let mut recipe = if corpus.is_empty() || !kept.is_empty() && rng.random() {
            kept[rng.random_range(0..kept.len())].clone()
        } else {
            Recipe { origin: Origin::Corpus(rng.random_range(0..corpus.len())), mutations: Vec::new() }
        };
        let count = rng.random_range(1..=MOST_MUTATIONS);
        recipe.mutations.extend(rng.random_iter::<u64>().take(count));
        recipe
    }

    /// What a generated case drew. A mutant may have anything.
    pub fn features(&self, case: u64) -> Option<Features> {
        (case < self.first_mutant).then(|| generate::features_of(self.plan.seed_of(case), &self.options))
    }
}

impl Recipe {
    /// Whether mutating it further would make its descendants slow to rebuild.
    pub fn is_long(&self) -> bool {
        self.mutations.len() > 8 * MOST_MUTATIONS
    }
}
