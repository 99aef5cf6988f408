//! Makes a finding of one failing case: it is run again, saved, reduced, and run once more.

use std::path::PathBuf;
use std::time::Instant;

use passproof_record::{Finding, Subfolder};
use passproof_reduce::Budget;

use super::cases::Chunk;
use super::feedback::Feedback;
use super::triage::{FailingCase, Needs, Triage};
use super::{Context, Plan};
use crate::error::Result;
use crate::failure::Failure;
use crate::judge::Judge;
use crate::signature::Changes;
use crate::{Verdict, reducing};

/// How often a case is run before it counts as having failed only once.
const TRIES: usize = 4;

pub(super) struct Confirmed {
    pub finding: Finding,
    pub needs: Needs,
    /// The folder of the case as it was found.
    pub pending: PathBuf,
}

/// `None` if the case does not fail in the same way again, or if it is a probe that shows nothing.
pub(super) fn confirm(
    failed: &FailingCase,
    plan: &Plan,
    feedback: &Feedback,
    triage: &Triage,
    context: Context,
    deadline: Option<Instant>,
) -> Result<Option<Confirmed>> {
    let (mut judge, chunk) = (Judge::new(failed.settings(plan)), Chunk::of(failed.case, plan, feedback));
    let Some((failure, flaky)) = reproduce(failed, &chunk, &mut judge)? else {
        return Ok(None);
    };
    if failed.is_probe && !failed.aim.is_some_and(|change| Changes::is_wrong_alone(&failure, change)) {
        return Ok(None);
    }
    let finding = Finding { flaky, ..failure.finding(judge.settings()) };
    let pending = context.folder.add(Subfolder::Pending, &finding)?;
    let sighting = context.sighting(plan, &finding, &pending, failed);
    context.folder.announce(plan.empty_record(), &sighting)?;
    let budget = Budget { deadline, ..Budget::FINDING };
    let (finding, failure) = if plan.reduce && !failed.stays_whole {
        let failure = match failed.aim {
            Some(change) => reducing::toward_change(failure, change, triage.touched(), judge.settings(), budget)?,
            None => failure,
        };
        reducing::finding(failure, chunk.subject(failed.case), judge.settings(), budget)?
    } else {
        (finding, failure)
    };
    let finding = Finding { flaky: flaky || finding.flaky, ..finding };
    Ok(Some(Confirmed { finding, needs: Needs::of(&failure), pending }))
}

/// The case's failure, and whether it took more than one try.
fn reproduce(failed: &FailingCase, chunk: &Chunk, judge: &mut Judge) -> Result<Option<(Failure, bool)>> {
    for attempt in 0..TRIES {
        let failure = judge.unblamed(chunk.subject(failed.case), chunk.module(&failed.cases).into(), failed.seed)?;
        let failure = failure.map(|failure| with_symptom(judge, failure)).transpose()?;
        // A case with several faults may show another one alone than it did in a module of many.
        if let Some(failure) =
            failure.filter(|failure| failure.symptom() == failed.symptom || failure.fault.verdict == Verdict::Differs)
        {
            let failure = if failure.fault.origin.is_cause() { judge.blame(failure)? } else { failure };
            return Ok(Some((failure, attempt > 0)));
        }
    }
    Ok(None)
}

/// Finds out as much of a failure as its symptom needs. The step is no part of one that names its cause.
pub(super) fn with_symptom(judge: &mut Judge, failure: Failure) -> Result<Failure> {
    if failure.fault.origin.is_cause() { judge.against_baseline(failure) } else { judge.blame(failure) }
}
