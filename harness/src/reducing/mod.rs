//! Reduces failures, and names their causes.

mod contents;
mod goal;
mod signature;

use std::time::Duration;

use passproof_ir::Module;
use passproof_record::{CommandLine, Finding};
use passproof_reduce::{Budget, InstKinds, Purpose, Reduction, omission, reduce};

use self::goal::{Accepted, SameFailure};
pub use self::signature::signature;
use crate::compare::Counterexample;
use crate::error::{Error, Result};
use crate::failure::Failure;
use crate::judge::{Judge, Settings};
use crate::source::Source;
use crate::subject::Subject;
use crate::{Fault, Verdict};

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
/// nothing of the cause, and is signed with its symptom.
pub fn finding(failure: Failure, whole: &Subject, settings: &Settings, budget: Budget) -> Result<(Finding, Failure)> {
    if matches!(failure.subject, Subject::Given(_)) {
        return Ok((failure.finding(settings), failure));
    }
    let reducer = Reducer::within(budget);
    let reduce = |failure: &Failure| {
        reducer.toward(failure, &SameFailure::new(failure, settings, reducer.keep), Purpose::Signature)
    };
    let mut reduced = reduce(&failure)?;
    let judge_for = |failure: &Failure| {
        let mut settings = settings.clone();
        settings.compare.input = goal::input_of(failure);
        Judge::new(settings)
    };
    // A fault that took several steps to show may need only one in the smaller module.
    if reduced.thorough && reduced.best.subject.steps().len() > 1 {
        let blamed = judge_for(&reduced.best).blame(Failure { step: None, ..reduced.best.clone() })?;
        if blamed.subject.steps().len() < reduced.best.subject.steps().len() {
            reduced = reduce(&blamed)?;
        }
    }
    // Now that the module has only one cause, the code that made a wrong value show in another way can go.
    let Fault { verdict, kind: gist, .. } = &reduced.best.fault;
    if reduced.thorough && *verdict == Verdict::Differs && gist != Counterexample::OF_VALUES[0] {
        let goal = SameFailure::new(&reduced.best, settings, reducer.keep).or_wrong_value();
        let plainer = reducer.toward(&reduced.best, &goal, Purpose::Signature)?;
        reduced = if plainer.thorough { plainer } else { reduced };
    }
    let Reduced { best, flaky, thorough, .. } = reduced;
    let best = if thorough { judge_for(&best).in_first_step(whole, best)? } else { best };
    let signature = if thorough { signature(&best) } else { best.symptom() };
    Ok((Finding { signature, reduced: thorough, flaky, ..best.finding(settings) }, best))
}

/// The same failure, on the module without the instructions that are of any of `kinds`.
pub(crate) fn without(failure: &Failure, kinds: &InstKinds, settings: &Settings) -> Result<Option<Failure>> {
    if failure.fault.verdict == Verdict::Hang {
        return Ok(None);
    }
    let goal = SameFailure::new(failure, settings, &|_| Ok(()));
    omission::without(&failure.before.module, kinds, &goal).map_or(Ok(None), |case| goal.confirm(&case))
}
