//! What a subject did to a module that is not reduced, which tells a campaign what to reduce next.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use passproof_check::Checker;
use passproof_formats::Format;
use passproof_ir::Module;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::code::{Code, Role};
use super::operands;
use super::rewrite::{counts, output, surplus};
use crate::compare;
use crate::failure::Failure;
use crate::settings::Settings;

/// So many single changes of one module are tried.
const MOST_TRIED: usize = 6;

/// Each single thing that a subject did to a module, which need not be reduced: an operation that it made rarer, or a
/// way in which it altered one. They are hashes, and good for one campaign.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Changes {
    pub all: BTreeSet<u32>,
    /// Whether the subject left as many operations as there were, so that each change can be tried without the others.
    pub are_in_place: bool,
}

impl Changes {
    pub fn of(failure: &Failure) -> Changes {
        let Some(after) = output(failure) else { return Changes::default() };
        Changes::in_code(failure, Code::of(&failure.before.module, &failure.function), after)
    }

    /// For a failure that was seen in a module of many cases, of which the subject made `after`.
    pub fn in_company(failure: &Failure, before: &Module, after: &Module) -> Changes {
        if Format::of(after.dialect) != Format::of(before.dialect) {
            return Changes::default();
        }
        Changes::in_code(failure, Code::of(before, &failure.function), Code::of(after, &failure.function))
    }

    /// Whether `change` is wrong even if the subject had made no other.
    pub fn is_wrong_alone(failure: &Failure, change: u32) -> bool {
        let before = Code::of(&failure.before.module, &failure.function);
        output(failure).is_some_and(|after| wrong_alone(failure, &before, &after, Some(change)).is_some())
    }

    fn in_code(failure: &Failure, before: Code, after: Code) -> Changes {
        let computing = |code: &Code| {
            counts(
                code.operations.iter().filter(|it| it.is_live && it.role == Role::Computes).map(|it| it.name.clone()),
            )
        };
        let removed = surplus(&computing(&before), &computing(&after)).into_iter().map(|name| (name, ""));
        let altered = operands::altered(&before, &after).into_iter().filter(|(it, _)| it.role != Role::Carries);
        let altered = altered.flat_map(|(it, how)| how.into_iter().map(|how| (it.name.clone(), how)));
        let all = removed.chain(altered).map(|change| hash(failure, &change.0, change.1)).collect();
        Changes { all, are_in_place: before.operations.len() == after.operations.len() }
    }
}

fn hash(failure: &Failure, name: &str, how: &str) -> u32 {
    FxBuildHasher.hash_one((&failure.step, name, how)) as u32
}

/// The module with just one of the subject's changes, which is wrong by itself, and is `wanted` if that is given. A
/// fault may need instructions that the subject changes too, rightly or with another fault.
pub(super) fn wrong_alone(failure: &Failure, before: &Code, after: &Code, wanted: Option<u32>) -> Option<Module> {
    let input = Some(failure.fault.counterexample.as_ref()?.input.clone());
    let usual = Settings::for_fuzzing(Some(&failure.subject)).only(&failure.function).compare;
    let options = compare::CompareOptions { input, explain: false, ..usual };
    let is_wrong = |module: &Module| {
        let rulings = Checker::new(options.clone()).check(before.module, module, failure.seed).rulings;
        rulings.iter().any(|ruling| ruling.fault().is_some())
    };
    let is_wanted = |name: &str, how: &str| wanted.is_none_or(|wanted| hash(failure, name, how) == wanted);
    operands::single_changes(before, after, is_wanted).take(MOST_TRIED).find(is_wrong)
}
