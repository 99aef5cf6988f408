//! Shrinks a failing module to a few lines.
//!
//! A reduction (`steps`) edits some places of the best module so far, and a `draft` repairs what that leaves broken.
//! The `search` takes the result if it is valid, no larger, as well defined as the original (`behaviour`), and still
//! what its `goal` asks for. Only that last question runs a tool, so the rest is arranged to ask it seldom.

mod behaviour;
mod case;
mod contents;
mod cursor;
mod draft;
mod goal;
pub(crate) mod omission;
mod search;
mod signature;
mod steps;
mod weight;

use std::time::{Duration, Instant};

use passproof_ir::Module;

use self::goal::{Accepted, SameFailure};
use self::search::Search;
pub use self::signature::signature;
use self::steps::Purpose;
use crate::compare::Counterexample;
use crate::error::{Error, Result};
use crate::failure::Failure;
use crate::judge::{Judge, Settings};
use crate::process::CommandLine;
use crate::source::Source;
use crate::store::Finding;
use crate::subject::Subject;
use crate::{Fault, Verdict};

/// How often a reduced module is tried before its failure counts as gone.
const CONFIRMATIONS: usize = 4;

/// When to make do with the best module so far.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// Of the subject or the test. The result under this limit is the same on any machine.
    pub runs: usize,
    pub deadline: Option<Instant>,
}

impl Budget {
    pub const UNLIMITED: Budget = Budget { runs: usize::MAX, deadline: None };
    /// Enough for nearly every generated module, and a bound on what one finding can take from a search.
    pub const FINDING: Budget = Budget { runs: 400, deadline: None };
}

/// How a reduction is run.
#[derive(Clone, Copy)]
pub struct Reducer<'a> {
    pub budget: Budget,
    /// Is given each module that is the best so far, the first one too.
    pub keep: &'a (dyn Fn(&Module) -> Result<()> + Sync),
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
        self.toward(&failure, &SameFailure::new(&failure, settings), Purpose::Size)
    }

    fn toward(&self, failure: &Failure, goal: &SameFailure, purpose: Purpose) -> Result<Reduced<Failure>> {
        let Some(mut search) = Search::new(&failure.before.module, goal, self)? else {
            return Ok(Reduced { best: failure.clone(), runs: 0, flaky: false, thorough: false });
        };
        steps::all(&mut search, purpose)?;
        let thorough = search.is_thorough();
        for attempt in 0..CONFIRMATIONS {
            if let Some(best) = goal.confirm(search.best())? {
                return Ok(Reduced { best, runs: search.runs() + attempt + 1, flaky: attempt > 0, thorough });
            }
        }
        (self.keep)(&failure.before.module)?;
        let (runs, flaky) = (search.runs() + CONFIRMATIONS, !goal.is_hurried());
        Ok(Reduced { best: failure.clone(), runs, flaky, thorough: false })
    }

    /// The smallest module found on which `test` exits with 0.
    pub fn accepted_by(&self, source: &Source, test: &CommandLine, timeout: Duration) -> Result<Reduced<Module>> {
        let goal = Accepted { test: test.naming_its_input(), timeout };
        if let Some(refusal) = goal.refusal(&source.module.clone().into())? {
            let what = match goal.refusal(source)? {
                Some(_) => "the module as it is",
                None => "the module once it is read and written, which loses comments and renumbers ids",
            };
            return Err(Error::Usage(format!("the test must exit with 0 on {what}; it gives {refusal}")));
        }
        let mut search = Search::new(&source.module, &goal, self)?
            .ok_or_else(|| Error::Unreadable("the module cannot be read back once it is written".into()))?;
        steps::all(&mut search, Purpose::Size)?;
        Ok(Reduced {
            best: search.best().source.module.clone(),
            runs: search.runs() + 1,
            flaky: false,
            thorough: search.is_thorough(),
        })
    }
}

/// Reduces `failure`, which `whole` or some of its steps had, and gives it its signature. What is not fully reduced says
/// nothing of the cause, and is signed with its symptom.
pub fn finding(failure: Failure, whole: &Subject, settings: &Settings, budget: Budget) -> Result<(Finding, Failure)> {
    if matches!(failure.subject, Subject::Given(_)) {
        return Ok((Finding::new(&failure, settings), failure));
    }
    let reducer = Reducer::within(budget);
    let reduce = |failure: &Failure| reducer.toward(failure, &SameFailure::new(failure, settings), Purpose::Signature);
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
    let Fault { verdict, gist, .. } = &reduced.best.fault;
    if reduced.thorough && *verdict == Verdict::Differs && gist != Counterexample::OF_VALUES[0] {
        let goal = SameFailure::new(&reduced.best, settings).or_wrong_value();
        let plainer = reducer.toward(&reduced.best, &goal, Purpose::Signature)?;
        reduced = if plainer.thorough { plainer } else { reduced };
    }
    let Reduced { best, flaky, thorough, .. } = reduced;
    let best = if thorough { judge_for(&best).in_first_step(whole, best)? } else { best };
    let signature = if thorough { signature(&best) } else { best.symptom() };
    Ok((Finding { signature, reduced: thorough, flaky, ..Finding::new(&best, settings) }, best))
}
