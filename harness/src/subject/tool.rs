//! A compiler that is run as a program.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use passproof_formats::Format;
use passproof_passes::Pass;
use passproof_record::CommandLine;

use super::diagnosis::diagnose;
use super::{Applied, Made};
use crate::error::{Error, Result};
use crate::source::{Source, dialect_of};
use crate::{Conclusion, trivial};

const VERSION_TIMEOUT: Duration = Duration::from_secs(2);
const VERSION_LINES: usize = 4;
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(250);

#[derive(Clone, Debug)]
pub struct Tool {
    pub command: CommandLine,
    /// What `{steps}` in the command stands for.
    pub steps: Vec<String>,
    /// The built-in pass whose job it claims to do.
    pub contract: Option<Pass>,
    pub baseline: Option<CommandLine>,
    pub timeout: Duration,
    learnt: Arc<Learnt>,
}

/// What takes a run of the program to find out.
#[derive(Debug, Default)]
struct Learnt {
    version: OnceLock<Option<String>>,
    trials: Mutex<HashMap<Format, Trial>>,
}

/// How a tool fares on a trivial module.
#[derive(Clone, Debug)]
enum Trial {
    Passed,
    /// This is no wrong usage: a misspelt flag gets a message, and a tool that dies on anything has a fault.
    Died,
    Refused {
        command: String,
        reason: String,
    },
}

impl Tool {
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

    pub fn new(command: CommandLine) -> Tool {
        let (steps, timeout) = (Vec::new(), Tool::DEFAULT_TIMEOUT);
        Tool { command, steps, contract: None, baseline: None, timeout, learnt: Arc::default() }
    }

    /// The command with its steps filled in.
    pub fn command_line(&self) -> CommandLine {
        if self.steps.is_empty() { self.command.clone() } else { self.command.with_steps(&self.steps) }
    }

    /// What the program says to `--version`.
    pub fn version(&self) -> Option<String> {
        let ask = || {
            let command = CommandLine::from_words([self.command.words().first()?.as_str(), "--version"]);
            let finished = crate::process::run(&command, &[], "txt", VERSION_TIMEOUT)
                .ok()
                .filter(|finished| finished.succeeded())?;
            let text = String::from_utf8_lossy(&finished.output);
            let lines: Vec<_> =
                text.lines().map(str::trim).take_while(|line| !line.is_empty()).take(VERSION_LINES).collect();
            (!lines.is_empty()).then(|| lines.join("\n"))
        };
        self.learnt.version.get_or_init(ask).clone()
    }

    /// A contract is about all the steps together.
    pub(super) fn part(&self, steps: Range<usize>) -> Tool {
        let contract = self.contract.filter(|_| steps.len() == self.steps.len());
        Tool { steps: self.steps[steps].to_vec(), contract, ..self.clone() }
    }

    pub(super) fn baseline(&self) -> Option<Tool> {
        Some(Tool { command: self.baseline.clone()?, baseline: None, learnt: Arc::default(), ..self.clone() })
    }

    pub(super) fn hurried(&self) -> Tool {
        Tool { timeout: (self.timeout / 10).max(SHORTEST_TIMEOUT).min(self.timeout), ..self.clone() }
    }

    pub(super) fn apply(&self, input: &Source) -> Result<Applied> {
        let format = input.format();
        let finished = crate::process::run(&self.command_line(), &input.bytes(), format.extension(), self.timeout)?;
        let made = if !finished.succeeded() {
            Made::Nothing(diagnose(&finished))
        } else if finished.output.is_empty() {
            Made::Nothing(Conclusion::unknown("the tool wrote no module", super::said(&finished)))
        } else {
            match Source::from_output(finished.output, format) {
                Ok(read) => read.into(),
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Err(error) => Made::Nothing(Conclusion::unknown("the tool's bitcode cannot be read", error)),
            }
        };
        Ok(Applied { made, outcome: None, log: finished.log })
    }

    pub(super) fn try_on(&self, format: Format) -> Result<()> {
        match self.trial(format)? {
            Trial::Refused { command, reason } => Err(Error::Trial { command, reason }),
            Trial::Passed | Trial::Died => Ok(()),
        }
    }

    pub(super) fn survives(&self, format: Format) -> bool {
        matches!(self.trial(format), Ok(Trial::Passed))
    }

    fn trial(&self, format: Format) -> Result<Trial> {
        // Holding the lock makes other threads wait for the answer.
        let mut trials = self.learnt.trials.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(trial) = trials.get(&format) {
            return Ok(trial.clone());
        }
        let refused = |reason| Trial::Refused { command: self.command_line().to_string(), reason };
        let trial = match self.apply(&trivial::module(dialect_of(format)).into())?.made {
            Made::Nothing(Conclusion::Unknown { reason, .. }) => refused(reason),
            Made::Nothing(_) => Trial::Died,
            Made::Malformed(malformed) => refused(format!("its output is no module: {}", malformed.error)),
            Made::Module(_) => self.baseline().map_or(Ok(Trial::Passed), |baseline| baseline.trial(format))?,
        };
        Ok(trials.entry(format).or_insert(trial).clone())
    }
}
