//! What must stay true of a module as it shrinks.

use std::time::Duration;

use passproof_ir::Module;
use passproof_record::{CommandLine, Unjudged};
use passproof_reduce::{Case, Definedness, Goal};

use super::Keep;
use crate::compare::Input;
use crate::error::{Error, Result};
use crate::failure::Failure;
use crate::judge::Judge;
use crate::settings::Settings;
use crate::signature::{Changes, Rewrite};
use crate::source::Source;
use crate::subject::said;
use crate::{Ruling, Verdict, interrupt, process};

/// A subject goes wrong as it did.
pub(super) struct SameFailure<'a> {
    failure: &'a Failure,
    settings: &'a Settings,
    /// The failure to ask for during the search, where waiting out each hang would take too long.
    hurried: Option<Failure>,
    /// Whether a difference may show in another way, as a wrong value in place of undefined behaviour.
    any_kind: bool,
    /// The rewrite that the subject must still make.
    rewrite: Option<Rewrite>,
    /// One of the [`Changes`] that it must still make.
    change: Option<u32>,
    keep: Keep<'a>,
}

impl<'a> SameFailure<'a> {
    pub fn new(failure: &'a Failure, settings: &'a Settings, keep: Keep<'a>) -> SameFailure<'a> {
        let hurry = || Failure { subject: failure.subject.hurried(), ..failure.clone() };
        let hurried = failure.takes_the_time_limit().then(hurry);
        SameFailure { failure, settings, hurried, any_kind: false, rewrite: None, change: None, keep }
    }

    pub fn of_any_kind(self) -> SameFailure<'a> {
        SameFailure { any_kind: true, ..self }
    }

    /// For a module that has only one cause left: it is the rewrite that must stay, however that shows.
    pub fn by_the_same_rewrite(self) -> SameFailure<'a> {
        let rewrite = (!self.failure.fault.origin.is_cause()).then(|| Rewrite::of(self.failure));
        SameFailure { rewrite, ..self.of_any_kind() }
    }

    pub fn with_change(self, change: u32) -> SameFailure<'a> {
        SameFailure { change: Some(change), ..self.of_any_kind() }
    }

    pub fn is_hurried(&self) -> bool {
        self.hurried.is_some()
    }

    /// The failure on `case` with the whole time limit, and with its explanation. A simpler input may show a difference in
    /// another way.
    pub fn confirm(&self, case: &Case) -> Result<Option<Failure>> {
        let (mut judge, as_tried) = (Judge::new(self.settings_for(case)), Source::of_case(case));
        // Written once more, SPIR-V has the ids that our messages show.
        let renumbered = Source::from(case.reread.clone());
        if renumbered.bytes() != as_tried.bytes()
            && let Some(failure) = judge.repeat(self.failure, renumbered, true)?
        {
            return Ok(Some(failure));
        }
        judge.repeat(self.failure, as_tried, true)
    }

    fn settings_for(&self, case: &Case) -> Settings {
        let mut settings = self.settings.clone();
        if self.failure.function != Ruling::MODULE {
            settings.compare.input.clone_from(&case.input);
        } else if self.failure.fault.verdict != Verdict::Contract && self.failure.unjudged != Some(Unjudged::OwnFault) {
            // These show before anything is compared.
            settings = settings.quick();
            settings.compare.inputs = 0;
        }
        settings
    }
}

impl Goal for SameFailure<'_> {
    type Error = Error;

    fn keep(&self, module: &Module) -> Result<()> {
        (self.keep)(module)
    }

    fn is_cancelled(&self) -> bool {
        interrupt::requested() || self.failure.subject.tool().is_some_and(|tool| tool.broken().is_some())
    }

    fn holds(&self, case: &mut Case) -> Result<bool> {
        let mut settings = self.settings_for(case);
        settings.compare.explain = false;
        let failure = self.hurried.as_ref().unwrap_or(self.failure);
        let mut again = Judge::new(settings).repeat(failure, Source::of_case(case), self.any_kind)?;
        again.take_if(|again| self.rewrite.as_ref().is_some_and(|rewrite| !rewrite.is_kept_by(&Rewrite::of(again))));
        again.take_if(|again| self.change.is_some_and(|change| !Changes::of(again).all.contains(&change)));
        again.take_if(|again| again.focus.is_some_and(|focus| !Changes::is_wrong_alone(again, focus)));
        if let Some(input) = again.as_ref().and_then(input_of) {
            case.input = Some(input);
        }
        Ok(again.is_some())
    }

    /// The judge knows what an unspecified value allows, so those do no harm.
    fn definedness(&self) -> Definedness {
        Definedness::Defined
    }

    fn focus(&self) -> Option<&str> {
        Some(&self.failure.function)
    }

    fn input(&self) -> Option<Input> {
        input_of(self.failure)
    }
}

pub(super) fn input_of(failure: &Failure) -> Option<Input> {
    Some(failure.fault.counterexample.as_ref()?.input.clone())
}

/// A user's program exits with 0.
pub(super) struct Accepted<'a> {
    pub keep: Keep<'a>,
    pub test: CommandLine,
    pub timeout: Duration,
}

impl Accepted<'_> {
    /// What the test says against `source`.
    pub fn refusal(&self, source: &Source) -> Result<Option<String>> {
        let finished = process::run(&self.test, &source.bytes(), source.format().extension(), self.timeout)?;
        Ok((!finished.succeeded()).then(|| said(&finished)))
    }
}

impl Goal for Accepted<'_> {
    type Error = Error;

    fn keep(&self, module: &Module) -> Result<()> {
        (self.keep)(module)
    }

    fn is_cancelled(&self) -> bool {
        interrupt::requested()
    }

    fn holds(&self, case: &mut Case) -> Result<bool> {
        Ok(self.refusal(&Source::of_case(case))?.is_none())
    }

    /// A test that compares two runs would take uninitialised memory for its fault.
    fn definedness(&self) -> Definedness {
        Definedness::Determinate
    }
}
