//! Reduces failures until only their cause is left.

mod goal;

use std::time::{Duration, Instant};

use passproof_ir::Module;
use passproof_record::{CommandLine, Finding, Unjudged};
use passproof_reduce::{Budget, InstKinds, Purpose, Reduction, omission, reduce, with_values_exposed};

use self::goal::{Accepted, SameFailure};
use crate::Verdict;
use crate::error::{Error, Result};
use crate::failure::Failure;
use crate::judge::Judge;
use crate::settings::Settings;
use crate::signature::{self, Changes, version_1};
use crate::source::Source;
use crate::subject::Subject;

/// How often a reduced module is tried before its failure counts as gone.
const CONFIRMATIONS: usize = 4;

/// Is given each module that is the best so far, the first one too.
pub type Keep<'a> = &'a (dyn Fn(&Module) -> Result<()> + Sync);

/// How a reduction is run.
#[derive(Clone, Copy)]
pub struct Reducer<'a> {
    pub budget: Budget,
    pub keep: Keep<'a>,
}

#[derive(Clone, Debug)]
pub struct Reduced<T> {
    pub best: T,
    /// How often the subject or the test had a say.
    pub runs: usize,
    /// Whether the best module failed only some of the times that it was tried.
    pub flaky: bool,
    /// Whether every reduction had its turn.
    pub thorough: bool,
}

impl Reducer<'_> {
    pub fn within(budget: Budget) -> Reducer<'static> {
        Reducer { budget, keep: &|_| Ok(()) }
    }

    /// The smallest module found on which the subject of `failure` goes wrong in the same way.
    pub fn failure(&self, failure: Failure, settings: &Settings) -> Result<Reduced<Failure>> {
        self.toward(&failure, &SameFailure::new(&failure, settings, self.keep), Purpose::Size)
    }

    fn toward(&self, failure: &Failure, goal: &SameFailure, purpose: Purpose) -> Result<Reduced<Failure>> {
        let Some(Reduction { best, runs, finished: thorough }) =
            reduce(&failure.before.module, goal, self.budget, purpose)?
        else {
            return Ok(Reduced { best: failure.clone(), runs: 0, flaky: false, thorough: false });
        };
        for attempt in 0..CONFIRMATIONS {
            if let Some(best) = goal.confirm(&best)? {
                return Ok(Reduced { best, runs: runs + attempt + 1, flaky: attempt > 0, thorough });
            }
        }
        (self.keep)(&failure.before.module)?;
        let (runs, flaky) = (runs + CONFIRMATIONS, !goal.is_hurried());
        Ok(Reduced { best: failure.clone(), runs, flaky, thorough: false })
    }

    /// The smallest module found on which `test` exits with 0.
    pub fn accepted_by(&self, source: &Source, test: &CommandLine, timeout: Duration) -> Result<Reduced<Module>> {
        let goal = Accepted { test: test.naming_its_input(), timeout, keep: self.keep };
        if let Some(refusal) = goal.refusal(&source.module.clone().into())? {
            let what = match goal.refusal(source)? {
                Some(_) => "the module as it is",
                None => "the module once it is read and written, which loses comments and renumbers ids",
            };
            return Err(Error::Usage(format!("the test must exit with 0 on {what}; it gives {refusal}")));
        }
        let Reduction { best, runs, finished } = reduce(&source.module, &goal, self.budget, Purpose::Size)?
            .ok_or_else(|| Error::Unreadable("the module cannot be read back once it is written".into()))?;
        Ok(Reduced { best: best.reread, runs: runs + 1, flaky: false, thorough: finished })
    }
}

/// Reduces `failure`, which `whole` or some of its steps had, and gives it its signature. What is not fully reduced says
/// little of its cause, and is signed as unreduced.
pub fn finding(failure: Failure, whole: &Subject, settings: &Settings, budget: Budget) -> Result<(Finding, Failure)> {
    if matches!(failure.subject, Subject::Given(_)) || failure.unjudged == Some(Unjudged::ValidatorStopped) {
        return Ok((failure.finding(settings), failure));
    }
    let (reducer, settings) = (Reducer::within(budget), &cheapest(&failure, settings)?);
    let isolate = |failure: &Failure| {
        reducer.toward(failure, &SameFailure::new(failure, settings, reducer.keep), Purpose::Isolate)
    };
    let mut reduced = isolate(&failure)?;
    // A fault that took several steps to show may need only one in the smaller module.
    if reduced.thorough && (reduced.best.subject.steps().len() > 1 || reduced.best.step.is_none()) {
        let blamed = judge_for(&reduced.best, settings).blame(Failure { step: None, ..reduced.best.clone() })?;
        if blamed.subject.steps().len() == 1 && blamed.subject.to_string() != reduced.best.subject.to_string() {
            reduced = isolate(&blamed)?;
        }
    }
    let Reduced { mut best, flaky, thorough, .. } = reduced;
    if !thorough {
        return Ok((Finding { flaky, ..best.finding(settings) }, best));
    }
    let mut older_names = version_1::of_reduced(&best);
    if let Some(earlier) = at_first_wrong_value(&best, settings, &reducer)? {
        best = earlier;
    }
    best = judge_for(&best, settings).in_first_step(whole, best)?;
    best.already_there = best.already_there || judge_for(&best, settings).baseline_has_cause(&best)?;
    let Some(plainest) = normalised(&best, whole, settings, &reducer)? else {
        return Ok((Finding { flaky, ..best.finding(settings) }, best));
    };
    let cause = signature::of(&plainest);
    older_names.extend(version_1::of_reduced(&plainest));
    older_names.sort();
    older_names.dedup();
    // The reproducer of a new fault must be one that the baseline handles.
    let plainest = judge_for(&plainest, settings).against_baseline(plainest)?;
    if best.already_there || !plainest.already_there {
        best = Failure { already_there: best.already_there, ..plainest };
    }
    let finding = Finding { version_1_signatures: older_names, reduced: true, flaky, ..best.finding(settings) };
    Ok((Finding { signature: cause.clone(), cause, ..finding }, best))
}

/// A smaller failure that a value of `reduced` has by itself. A folder's wrong constant may show only as an index that is out of
/// range, or in the next round of a loop, and the users that make it show are no part of the cause.
fn at_first_wrong_value(reduced: &Failure, settings: &Settings, reducer: &Reducer) -> Result<Option<Failure>> {
    let size = signature::operation_count(reduced);
    // A change that is wrong by itself has its own cause, unless it only folds what it was given.
    let has_own_cause = reduced.focus.is_some() && !signature::Rewrite::of(reduced).only_removes();
    if reduced.fault.verdict != Verdict::Differs || has_own_cause || size < 2 {
        return Ok(None);
    }
    let whole = Failure { focus: None, ..reduced.clone() };
    let goal = SameFailure::new(&whole, settings, reducer.keep).of_any_kind();
    let Some(exposed) = with_values_exposed(&reduced.before.module, &goal) else { return Ok(None) };
    let Some(exposed) = goal.confirm(&exposed)? else { return Ok(None) };
    let goal = SameFailure::new(&exposed, settings, reducer.keep).of_any_kind();
    let Reduced { best, thorough, .. } = reducer.toward(&exposed, &goal, Purpose::Isolate)?;
    Ok((thorough && signature::operation_count(&best) < size).then_some(best))
}

/// The plainest form of a reduced failure in which the subject makes the same rewrite. It does not depend on the
/// baseline, so that a run without one gives the same signature. `None` if the time ran out.
fn normalised(reduced: &Failure, whole: &Subject, settings: &Settings, reducer: &Reducer) -> Result<Option<Failure>> {
    let any = Failure { already_there: true, ..reduced.clone() };
    // Each further confirmation of a hang would take the whole time limit.
    if any.takes_the_time_limit() {
        return Ok(Some(any));
    }
    let goal = SameFailure::new(&any, settings, reducer.keep).by_the_same_rewrite();
    let Reduced { best, thorough, .. } = reducer.toward(&any, &goal, Purpose::Normalise)?;
    if !thorough && reducer.budget.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
        Ok(None)
    } else if thorough && best.before.bytes() != any.before.bytes() {
        judge_for(&best, settings).in_first_step(whole, best).map(Some)
    } else {
        Ok(Some(any))
    }
}

/// The failure with as few instructions of the `known` kinds as can be, in which the subject still makes `change`. If
/// that change is itself a fault, a reduction from there cannot slip to a known one.
pub(crate) fn toward_change(
    failure: Failure,
    change: u32,
    known: &InstKinds,
    settings: &Settings,
    budget: Budget,
) -> Result<Failure> {
    // Where the change can be made alone, that keeps to it even if a known fault is in the same instruction.
    if Changes::is_wrong_alone(&failure, change) {
        return Ok(Failure { focus: Some(change), ..failure });
    }
    let settings = cheapest(&failure, settings)?;
    let goal = SameFailure::new(&failure, &settings, &|_| Ok(())).with_change(change);
    let fewest = omission::with_fewest(&failure.before.module, known, &goal, budget)?;
    let confirmed = fewest.map(|fewest| goal.confirm(&fewest.best)).transpose()?;
    Ok(confirmed.flatten().unwrap_or(failure))
}

/// The signature that `fuzz` would give a failure of `whole`.
pub fn reduced_signature(failure: &Failure, whole: &Subject, settings: &Settings) -> Result<String> {
    match finding(failure.clone(), whole, settings, Budget::FINDING) {
        Err(Error::Interrupted) => Ok(failure.finding(settings).signature),
        found => Ok(found?.0.signature),
    }
}

/// `settings` without the prover, unless the failure needs it. Each candidate of a reduction would wait for a proof.
fn cheapest(failure: &Failure, settings: &Settings) -> Result<Settings> {
    let quick = settings.quick();
    let is_enough = !settings.proves()
        || failure.takes_the_time_limit()
        || judge_for(failure, &quick).repeat(failure, failure.before.clone(), false)?.is_some();
    Ok(if is_enough { quick } else { settings.clone() })
}

/// A judge that tries the input of `failure` first.
fn judge_for(failure: &Failure, settings: &Settings) -> Judge {
    let mut settings = settings.clone();
    settings.compare.input = goal::input_of(failure);
    Judge::new(settings)
}

/// The failure that is left once the instructions of any of `kinds` are cut out of the module.
pub(crate) fn without(failure: &Failure, kinds: &InstKinds, settings: &Settings) -> Result<Option<Failure>> {
    if failure.takes_the_time_limit() {
        return Ok(None);
    }
    let goal = SameFailure::new(failure, settings, &|_| Ok(())).of_any_kind();
    omission::without(&failure.before.module, kinds, &goal).map_or(Ok(None), |case| goal.confirm(&case))
}
