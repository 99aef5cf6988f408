//! A compiler that is run as a program.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

use passproof_formats::{ErrorKind, Format};
use passproof_passes::Pass;
use passproof_record::{CommandLine, Unjudged};

use super::diagnosis::{diagnose, said};
use super::{Applied, Made, pipeline};
use crate::error::{Error, Result};
use crate::judge::NoVerdict;
use crate::process::{self, Job};
use crate::source::{Source, dialect_of};
use crate::{lock, trivial};

const VERSION_TIMEOUT: Duration = Duration::from_secs(2);
const VERSION_LINES: usize = 4;
/// In a search for a hang, a run counts as one once it takes so many times as long as usual, or at least this long.
const HURRIED_FACTOR: u32 = 20;
const SHORTEST_TIMEOUT: Duration = Duration::from_millis(250);
/// After so many refusals in a row, and at each doubling of that, the tool is asked for a module that it took before.
const SUSPICIOUS_REFUSALS: u64 = 4;
/// It is broken if it refuses that so many times.
const RETRIES: usize = 3;

/// A compiler that is run as a program.
#[derive(Clone, Debug)]
pub struct Tool {
    pub command: CommandLine,
    /// What `{steps}` in the command stands for.
    pub steps: Vec<String>,
    /// The built-in pass whose job it claims to do.
    pub contract: Option<Pass>,
    pub baseline: Option<CommandLine>,
    pub timeout: Duration,
    /// Whether the tool listed the steps itself.
    is_listed: bool,
    learnt: Arc<Learnt>,
}

/// What takes a run of the program to find out.
#[derive(Debug, Default)]
struct Learnt {
    version: OnceLock<Option<String>>,
    /// By format and target triple.
    trials: Mutex<HashMap<(Format, String), Trial>>,
    listings: Mutex<HashMap<Format, Option<Listing>>>,
    last_taken: Mutex<Option<(CommandLine, Format, Vec<u8>)>>,
    /// How long it took for that module.
    last_micros: AtomicU64,
    refusals_in_a_row: AtomicU64,
    broken: OnceLock<String>,
    /// The format of the last module that it wrote.
    output_format: Mutex<Option<Format>>,
}

/// The tool's command and the baseline's with `{steps}` for their pipelines, each with the steps that it listed.
#[derive(Clone, Debug)]
struct Listing {
    own: (CommandLine, Vec<String>),
    baseline: Option<(CommandLine, Vec<String>)>,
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

    /// A tool with no steps, contract or baseline.
    pub fn new(command: CommandLine) -> Tool {
        let (steps, timeout) = (Vec::new(), Tool::DEFAULT_TIMEOUT);
        Tool { command, steps, contract: None, baseline: None, timeout, is_listed: false, learnt: Arc::default() }
    }

    /// The command with its steps filled in.
    pub fn command_line(&self) -> CommandLine {
        if self.steps.is_empty() { self.command.clone() } else { self.command.with_steps(&self.steps) }
    }

    /// What the program says to `--version`.
    pub fn version(&self) -> Option<String> {
        let ask = || {
            let command = CommandLine::from_words([self.command.words().first()?.as_str(), "--version"]);
            let finished =
                process::run(&command, &[], "txt", VERSION_TIMEOUT).ok().filter(|finished| finished.succeeded())?;
            let text = if finished.output.is_empty() {
                finished.log.into()
            } else {
                String::from_utf8_lossy(&finished.output)
            };
            let lines: Vec<_> =
                text.lines().map(str::trim).take_while(|line| !line.is_empty()).take(VERSION_LINES).collect();
            (!lines.is_empty()).then(|| lines.join("\n"))
        };
        self.learnt.version.get_or_init(ask).clone()
    }

    /// The tool with only some of its steps.
    pub(super) fn part(&self, steps: Range<usize>) -> Tool {
        // A contract is about all the steps together.
        let contract = if steps.len() == self.steps.len() { self.contract } else { None };
        let mut part = Tool { steps: self.steps[steps].to_vec(), contract, ..self.clone() };
        // A step that the baseline does not run cannot have been at fault there.
        let listings = lock(&self.learnt.listings);
        let of_baseline = listings.values().flatten().filter_map(|listing| listing.baseline.as_ref());
        let names: Vec<_> = of_baseline.flat_map(|(_, steps)| steps).map(|step| pipeline::name(step)).collect();
        if self.is_listed && part.steps.last().is_some_and(|step| !names.contains(&pipeline::name(step))) {
            part.baseline = None;
        }
        part
    }

    /// What findings call its steps.
    pub(super) fn step_names(&self) -> Vec<String> {
        self.steps.iter().map(|step| self.step_name(step).to_owned()).collect()
    }

    pub(super) fn step_name<'a>(&self, step: &'a str) -> &'a str {
        if self.is_listed { pipeline::name(step) } else { step }
    }

    /// The same tool with steps: those that it was given, or those that it lists for modules of `format`.
    pub(super) fn stepwise(&self, format: Format) -> Result<Option<Tool>> {
        if !self.steps.is_empty() {
            return Ok(Some(self.clone()));
        }
        let mut listings = lock(&self.learnt.listings);
        if let Entry::Vacant(vacancy) = listings.entry(format) {
            let own = self.ask_for_steps(&self.command, format)?;
            let baseline = self.baseline.as_ref().map(|command| self.ask_for_steps(command, format)).transpose()?;
            let listing = match (own, baseline) {
                // A step alone could not be held against this baseline.
                (None, _) | (_, Some(None)) => None,
                (Some(own), baseline) => Some(Listing { own, baseline: baseline.flatten() }),
            };
            vacancy.insert(listing);
        }
        Ok(listings[&format].clone().map(|Listing { own: (command, steps), baseline }| Tool {
            command,
            steps,
            baseline: baseline.map(|(command, _)| command),
            is_listed: true,
            ..self.clone()
        }))
    }

    fn ask_for_steps(&self, command: &CommandLine, format: Format) -> Result<Option<(CommandLine, Vec<String>)>> {
        let Some(question) = pipeline::question(command, format) else { return Ok(None) };
        let module = passproof_formats::write(&trivial::module(dialect_of(format), ""));
        let answer = Job::new(&question, &module, format.extension(), self.timeout)?.run_with_whole_log()?;
        let Some((command, steps)) = pipeline::listed(command, format, &answer) else { return Ok(None) };
        // Not every pass is named as its flag is.
        let works = process::run(&command.with_steps(&steps), &module, format.extension(), self.timeout)?.succeeded();
        Ok(works.then_some((command, steps)))
    }

    /// `opt` with only the first `count` of its passes.
    pub(crate) fn limited(&self, count: u32) -> Tool {
        Tool { command: pipeline::limited(&self.command, count), baseline: None, contract: None, ..self.clone() }
    }

    /// The name of the last pass that [`Tool::limited`] runs on `input`. `None` if there are fewer, or it does not say.
    pub(crate) fn last_within(&self, count: u32, input: &Source) -> Result<Option<String>> {
        let command = pipeline::limited(&self.command, count);
        let job = Job::new(&command, &input.bytes(), input.format().extension(), self.timeout)?;
        Ok(pipeline::limited_name(&job.run_with_whole_log()?.log, count))
    }

    pub(super) fn baseline(&self) -> Option<Tool> {
        Some(Tool { command: self.baseline.clone()?, baseline: None, learnt: Arc::default(), ..self.clone() })
    }

    pub(super) fn hurried(&self) -> Tool {
        let usual = Duration::from_micros(self.learnt.last_micros.load(Ordering::Relaxed));
        let timeout = (usual * HURRIED_FACTOR).min(self.timeout / 10).max(SHORTEST_TIMEOUT).min(self.timeout);
        Tool { timeout, ..self.clone() }
    }

    pub(super) fn apply(&self, input: &Source) -> Result<Applied> {
        let (command, format, bytes) = (self.command_line(), input.format(), input.bytes());
        let started = Instant::now();
        let applied = self.run(&command, format, &bytes)?;
        if refusal(&applied.made).is_some() {
            let refusals = self.learnt.refusals_in_a_row.fetch_add(1, Ordering::Relaxed) + 1;
            if refusals >= SUSPICIOUS_REFUSALS && refusals.is_power_of_two() {
                self.check_health()?;
            }
        } else if let Made::Module(output) = &applied.made {
            *lock(&self.learnt.output_format) = Some(output.format());
            self.learnt.refusals_in_a_row.store(0, Ordering::Relaxed);
            self.learnt.last_micros.store(started.elapsed().as_micros() as u64, Ordering::Relaxed);
            *lock(&self.learnt.last_taken) = Some((command, format, bytes.into_owned()));
        }
        Ok(applied)
    }

    fn run(&self, command: &CommandLine, format: Format, input: &[u8]) -> Result<Applied> {
        let finished = process::run(command, input, format.extension(), self.timeout)?;
        let made = if !finished.succeeded() {
            diagnose(&finished, || Job::new(command, input, format.extension(), self.timeout)?.trace())?
        } else if finished.output.is_empty() {
            Made::Nothing(NoVerdict::new(Unjudged::NoModule, "empty", format!("it wrote nothing: {}", said(&finished))))
        } else {
            match Source::from_output(finished.output, format) {
                Ok(read) => read.into(),
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                Err(error) => Made::Nothing(NoVerdict::new(Unjudged::NoModule, "bitcode", error)),
            }
        };
        Ok(Applied { made, outcome: None, log: finished.log })
    }

    /// If the tool has just refused modules, finds out whether it still takes the one before them.
    pub(crate) fn check_health(&self) -> Result<()> {
        let is_in_doubt = self.learnt.refusals_in_a_row.load(Ordering::Relaxed) > 0 && self.broken().is_none();
        let last_taken = lock(&self.learnt.last_taken).clone();
        if is_in_doubt && let Some((command, format, module)) = last_taken {
            let mut reason = String::new();
            for _ in 0..RETRIES {
                let Some(refusal) = refusal(&self.run(&command, format, &module)?.made) else { return Ok(()) };
                reason = refusal;
            }
            _ = self.learnt.broken.set(reason);
        }
        Ok(())
    }

    pub(crate) fn output_format(&self) -> Option<Format> {
        *lock(&self.learnt.output_format)
    }

    /// What it says to a module that it took earlier, if it has stopped working.
    pub(crate) fn broken(&self) -> Option<&str> {
        self.learnt.broken.get().map(String::as_str)
    }

    pub(super) fn try_on(&self, format: Format, triple: &str) -> Result<()> {
        match self.trial(format, triple)? {
            Trial::Refused { command, reason } => Err(Error::Trial { command, reason }),
            Trial::Passed | Trial::Died => Ok(()),
        }
    }

    pub(super) fn survives(&self, format: Format) -> bool {
        matches!(self.trial(format, ""), Ok(Trial::Passed))
    }

    fn trial(&self, format: Format, triple: &str) -> Result<Trial> {
        // Holding the lock makes other threads wait for the answer.
        let (mut trials, key) = (lock(&self.learnt.trials), (format, triple.to_owned()));
        if let Some(trial) = trials.get(&key) {
            return Ok(trial.clone());
        }
        let made = self.apply(&trivial::module(dialect_of(format), triple).into())?.made;
        let trial = match (refusal(&made), made) {
            (Some(reason), _) => Trial::Refused { command: self.command_line().to_string(), reason },
            (None, Made::Module(_)) => self.baseline().map_or(Ok(Trial::Passed), |it| it.trial(format, triple))?,
            (None, _) => Trial::Died,
        };
        Ok(trials.entry(key).or_insert(trial).clone())
    }
}

/// Why there is no module, if the tool neither made one nor showed a fault.
fn refusal(made: &Made) -> Option<String> {
    match made {
        Made::Nothing(no_verdict) => Some(no_verdict.fault.reason.clone()),
        Made::Malformed(malformed) if malformed.error.kind() != ErrorKind::Invalid => {
            Some(format!("its output is no module: {}", malformed.error))
        }
        _ => None,
    }
}
