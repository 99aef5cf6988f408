//! What must stay true of a module as it shrinks.

use std::time::Duration;

use passproof_ir::Module;
use passproof_record::CommandLine;
use passproof_reduce::{Case, Definedness, Goal};

use super::Keep;
use crate::compare::{Counterexample, Input};
use crate::error::{Error, Result};
use crate::failure::Failure;
use crate::judge::{Judge, Settings};
use crate::source::Source;
use crate::subject::said;
use crate::{Verdict, interrupt, process};

/// A subject goes wrong as it did.
pub(super) struct SameFailure<'a> {
    failure: &'a Failure,
    settings: &'a Settings,
    /// The failure to ask for during the search, where waiting out each hang would take too long.
    hurried: Option<Failure>,
    gists: Vec<&'a str>,
    keep: Keep<'a>,
}

impl<'a> SameFailure<'a> {
    pub fn new(failure: &'a Failure, settings: &'a Settings, keep: Keep<'a>) -> SameFailure<'a> {
        let hurry = || Failure { subject: failure.subject.hurried(), ..failure.clone() };
        let hurried = (failure.fault.verdict == Verdict::Hang).then(hurry);
        SameFailure { failure, settings, hurried, keep, gists: vec![&failure.fault.kind] }
    }

    /// Takes a wrong value or poison too, which are the plainest ways for a fault to show.
    pub fn or_wrong_value(mut self) -> SameFailure<'a> {
        self.gists.extend(Counterexample::OF_VALUES);
        self
    }

    pub fn is_hurried(&self) -> bool {
        self.hurried.is_some()
    }

    /// The failure on `case` with the whole time limit, and with its explanation.
    pub fn confirm(&self, case: &Case) -> Result<Option<Failure>> {
        Judge::new(self.settings_for(case)).repeat_as(self.failure, Source::of_case(case), &self.gists)
    }

    fn settings_for(&self, case: &Case) -> Settings {
        let mut settings = self.settings.clone();
        match self.failure.fault.verdict {
            Verdict::Differs => settings.compare.input.clone_from(&case.input),
            Verdict::Contract => {}
            // These show before anything is compared.
            _ => settings.compare.inputs = 0,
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
        interrupt::requested()
    }

    fn holds(&self, case: &mut Case) -> Result<bool> {
        let mut settings = self.settings_for(case);
        settings.compare.explain = false;
        let failure = self.hurried.as_ref().unwrap_or(self.failure);
        let again = Judge::new(settings).repeat_as(failure, Source::of_case(case), &self.gists)?;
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
