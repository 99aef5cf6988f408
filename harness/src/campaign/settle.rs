//! Makes a finding of one failing case: it is run again, saved, reduced, and run once more.

use std::path::PathBuf;
use std::time::Instant;

use passproof_record::{Finding, Subfolder};
use passproof_reduce::{Budget, InstKinds};

use super::cases::Lot;
use super::guide::Guide;
use super::ledger::Suspect;
use super::{Context, Plan};
use crate::error::Result;
use crate::failure::Failure;
use crate::judge::Judge;
use crate::reducing;

/// How often a case is run before it counts as having failed only once.
const TRIES: usize = 4;

pub(super) struct Settled {
    pub finding: Finding,
    pub traits: InstKinds,
    /// The folder of the case as it was found.
    pub pending: PathBuf,
}

/// `None` if the case does not fail in the same way again.
pub(super) fn settle(
    suspect: &Suspect,
    plan: &Plan,
    guide: &Guide,
    context: Context,
    deadline: Option<Instant>,
) -> Result<Option<Settled>> {
    let settings = suspect.only.as_ref().map_or_else(|| plan.settings.clone(), |function| plan.settings.only(function));
    let (mut judge, lot) = (Judge::new(settings), Lot::of(suspect.case, plan, guide));
    let Some((failure, flaky)) = reproduce(suspect, &lot, &mut judge)? else {
        return Ok(None);
    };
    let omission = suspect.omitted.as_ref().map(|traits| reducing::without(&failure, traits, judge.settings()));
    let failure = omission.transpose()?.flatten().unwrap_or(failure);
    let finding = Finding { flaky, ..failure.finding(judge.settings()) };
    let pending = context.folder.add(Subfolder::Pending, &finding)?;
    let budget = Budget { deadline, ..Budget::FINDING };
    let (finding, failure) = if plan.reduce {
        reducing::finding(failure, &lot.subject, judge.settings(), budget)?
    } else {
        (finding, failure)
    };
    let finding = Finding { flaky: flaky || finding.flaky, ..finding };
    Ok(Some(Settled { finding, traits: InstKinds::of_module(&failure.before.module), pending }))
}

/// The suspect's failure, and whether it took more than one try.
fn reproduce(suspect: &Suspect, lot: &Lot, judge: &mut Judge) -> Result<Option<(Failure, bool)>> {
    for attempt in 0..TRIES {
        let failure = judge.failure(&lot.subject, lot.module(&suspect.cases).into(), suspect.seed)?;
        if let Some(failure) = failure.filter(|failure| Suspect::symptom_of(failure) == suspect.symptom) {
            return Ok(Some((failure, attempt > 0)));
        }
    }
    Ok(None)
}
