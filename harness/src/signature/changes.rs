//! What a subject did to a module that is not reduced, which tells a campaign what to reduce next.

use std::collections::BTreeSet;
use std::hash::BuildHasher;

use passproof_ir::Module;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::code::{Code, Role};
use super::operands;
use super::rewrite::{counts, output, surplus};
use crate::failure::Failure;

/// Each single thing that a subject did to a module, which need not be reduced: an operation that it made rarer, or a
/// way in which it altered one. They are hashes, and good for one campaign.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Changes(pub BTreeSet<u32>);

impl Changes {
    pub fn of(failure: &Failure) -> Changes {
        let Some(after) = output(failure) else { return Changes::default() };
        Changes::in_code(failure, Code::of(&failure.before.module, &failure.function), after)
    }

    /// For a failure that was seen in a module of many cases, of which the subject made `after`.
    pub fn in_company(failure: &Failure, before: &Module, after: &Module) -> Changes {
        Changes::in_code(failure, Code::of(before, &failure.function), Code::of(after, &failure.function))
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
        Changes(removed.chain(altered).map(|change| FxBuildHasher.hash_one((&failure.step, change)) as u32).collect())
    }
}
