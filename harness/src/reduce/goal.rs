//! What must stay true of a module as it shrinks.

use std::time::Duration;

use super::behaviour::Definedness;
use super::case::Case;
use crate::Verdict;
use crate::compare::{Counterexample, Input};
use crate::error::Result;
use crate::failure::Failure;
use crate::judge::{Judge, Settings};
use crate::process::CommandLine;
use crate::source::Source;
use crate::subject::said;

pub(super) trait Goal: Sync {
    /// Whether `case` is still interesting. If some input shows that, it becomes the case's input.
    fn holds(&self, case: &mut Case) -> Result<bool>;

    /// How much of the original's definedness a smaller module must keep.
    fn definedness(&self) -> Definedness;

    /// The function or entry point that is known to matter.
    fn focus(&self) -> Option<&str> {
        None
    }

    /// An input on which the original is interesting.
    fn input(&self) -> Option<Input> {
        None
    }
}

/// A subject goes wrong as it did.
pub(super) struct SameFailure<'a> {
    failure: &'a Failure,
    settings: &'a Settings,
    /// The failure to ask for during the search, where waiting out each hang would take too long.
    hurried: Option<Failure>,
    gists: Vec<&'a str>,
}

impl<'a> SameFailure<'a> {
    pub fn new(failure: &'a Failure, settings: &'a Settings) -> SameFailure<'a> {
        let hurry = || Failure { subject: failure.subject.hurried(), ..failure.clone() };
        let hurried = (failure.fault.verdict == Verdict::Hang).then(hurry);
        SameFailure { failure, settings, hurried, gists: vec![&failure.fault.gist] }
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
        Judge::new(self.settings_for(case)).repeat_as(self.failure, case.source.clone(), &self.gists)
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
    fn holds(&self, case: &mut Case) -> Result<bool> {
        let mut settings = self.settings_for(case);
        settings.compare.explain = false;
        let failure = self.hurried.as_ref().unwrap_or(self.failure);
        let again = Judge::new(settings).repeat_as(failure, case.source.clone(), &self.gists)?;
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
pub(super) struct Accepted {
    pub test: CommandLine,
    pub timeout: Duration,
}

impl Accepted {
    /// What the test says against `source`.
    pub fn refusal(&self, source: &Source) -> Result<Option<String>> {
        let finished = self.test.run(&source.bytes(), source.format().extension(), self.timeout)?;
        Ok((!finished.succeeded()).then(|| said(&finished)))
    }
}

impl Goal for Accepted {
    fn holds(&self, case: &mut Case) -> Result<bool> {
        Ok(self.refusal(&case.source)?.is_none())
    }

    /// A test that compares two runs would take uninitialised memory for its fault.
    fn definedness(&self) -> Definedness {
        Definedness::Determinate
    }
}
