//! The one path on which every command judges a subject: apply it, validate, hold it to its contract, compare.

use passproof_check::Checker;
use passproof_formats::{ErrorKind, Format};
use passproof_interp::concrete::Halt;
use passproof_ir::{Invalid, Module, Problem, validate};
use passproof_passes::{Outcome, Violation};
use passproof_record::{CommandLine, Finding};
use serde::{Deserialize, Serialize};

use crate::contract::Contracts;
use crate::error::Result;
use crate::process::{self, End};
use crate::source::{self, Malformed, Source};
use crate::subject::{Made, Subject, Tool, said};
use crate::{Conclusion, Fault, Ruling, Verdict, compare, panic};

/// The gists of invalid output that many faults have in common.
pub(crate) const UNDEFINED_NAME: &str = "a name is not defined";
pub(crate) const ILL_TYPED: &str = "a type does not fit";
pub(crate) const NOT_DOMINATED: &str = "a definition does not dominate its use";

/// How to judge. A finding stores these, so that it is replayed as it was found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub compare: compare::Options,
    /// A program that must accept the subject's output too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validator: Option<CommandLine>,
    /// With none, nothing is proved.
    #[cfg(feature = "prove")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<passproof_check::proof::Options>,
}

impl Settings {
    /// Fuzzing finds more with few inputs on many modules. Beside a tool's own time, more of them cost little.
    pub fn for_fuzzing(subject: Option<&Subject>) -> Settings {
        let inputs = if subject.and_then(Subject::tool).is_some() { 32 } else { 16 };
        // A mutant may never end, and another case is cheaper than finding out.
        let compare = compare::Options { inputs, most_fuel: 100_000, ..compare::Options::default() };
        Settings { compare, ..Settings::default() }
    }

    /// Those that `finding` was judged with, and its failing input as the first to try.
    pub(crate) fn of_finding(finding: &Finding) -> Settings {
        let mut settings = Settings::deserialize(&finding.settings).unwrap_or_default();
        settings.compare.input = finding.fault.counterexample.as_ref().map(|it| it.input.clone());
        settings
    }

    /// The settings for looking only at what a ruling on `function` was about.
    pub fn only(&self, function: &str) -> Settings {
        let mut settings = self.clone();
        if ![Ruling::MODULE, compare::GLOBALS].contains(&function) {
            settings.compare.function = Some(function.to_owned());
        }
        settings
    }
}

/// What a subject made of one module, and what we make of that.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// The subject's output, valid or not. After a fault in a pipeline, that of the pass that had it.
    pub after: Option<Source>,
    /// The output, if it is not even a module.
    pub malformed: Option<Vec<u8>>,
    pub rulings: Vec<Ruling>,
    /// What built-in passes say that they did.
    pub outcome: Option<Outcome>,
    /// Whether `after` is valid, and was compared with the input.
    pub compared: bool,
    /// The instructions that were interpreted, over all inputs.
    pub executed: u64,
    /// The inputs on which BEFORE was not well defined, by why.
    pub discarded: Vec<(Halt, u32)>,
    /// What a tool printed.
    pub log: String,
}

impl Judgement {
    /// The first of the worst rulings that find a fault.
    pub fn worst_fault(&self) -> Option<(&Ruling, &Fault)> {
        self.faults().rev().max_by_key(|(_, fault)| fault.verdict)
    }

    pub fn faults(&self) -> impl DoubleEndedIterator<Item = (&Ruling, &Fault)> {
        self.rulings.iter().filter_map(|ruling| Some((ruling, ruling.fault()?)))
    }
}

/// Keeps its buffers from one module to the next, so each thread should keep one.
pub struct Judge {
    settings: Settings,
    checker: Checker,
    contracts: Contracts,
}

impl Judge {
    /// The causes of `unknown` that mean that something other than the subject is broken.
    pub const OWN_FAULT: &str = "a fault in passproof";
    pub const INVALID_INPUT: &str = "the input is invalid";

    pub fn new(settings: Settings) -> Judge {
        let checker = Checker::new(settings.compare.clone());
        #[cfg(feature = "prove")]
        let checker = checker.proving(settings.proof.clone());
        Judge { checker, contracts: Contracts::new(&settings.compare), settings }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Judges `subject` on `before`. `seed` chooses the inputs.
    ///
    /// `before` is validated only if something goes wrong. If it is invalid, nothing is held against the subject.
    pub fn judge(&mut self, subject: &Subject, before: &Source, seed: u64) -> Result<Judgement> {
        let mut judgement = Judgement::default();
        // Validators, contracts and engines see whatever a broken tool makes, and their faults are not the tool's.
        match panic::catch(|| self.try_stages(subject, before, seed, &mut judgement)) {
            Ok(result) => result?,
            Err(panic) => {
                *self = Judge::new(self.settings.clone());
                judgement.rulings = vec![Ruling::on_module(Conclusion::unknown(Judge::OWN_FAULT, panic))];
            }
        }
        if judgement.faults().next().is_some()
            && let Some(problem) = self.problem_in(before)?
        {
            judgement.rulings = vec![Ruling::on_module(Conclusion::unknown(Judge::INVALID_INPUT, problem.reason))];
        }
        Ok(judgement)
    }

    fn try_stages(&mut self, subject: &Subject, before: &Source, seed: u64, judgement: &mut Judgement) -> Result<()> {
        let mut retargeted = None;
        let mut broken_contract = None;
        for stage in 0..subject.stages() {
            let previous = judgement.after.take();
            let input = previous.as_ref().unwrap_or(before);
            let applied = subject.apply(stage, input)?;
            judgement.log = applied.log;
            judgement.outcome = joined(judgement.outcome.take(), applied.outcome);
            let trouble = match applied.made {
                Made::Module(output) => self.problem_in(judgement.after.insert(output))?.map(Conclusion::from),
                Made::Malformed(malformed) => {
                    let conclusion = self.on_malformed(&malformed, input.format())?;
                    judgement.malformed = Some(malformed.bytes);
                    Some(conclusion)
                }
                Made::Nothing(conclusion) => Some(conclusion),
            };
            let (None, Some(output)) = (&trouble, &judgement.after) else {
                judgement.rulings.extend(trouble.map(Ruling::on_module));
                return Ok(());
            };
            if judgement.outcome.is_none() {
                retargeted = before.with_target_of(&output.module);
            }
            if let (None, Some(&pass)) = (&broken_contract, subject.passes().get(stage)) {
                let input = retargeted.as_ref().unwrap_or(&input.module);
                broken_contract = self.contracts.check(pass, input, &output.module, seed).err();
            }
        }
        if let Some(after) = judgement.after.take() {
            self.compare(retargeted.as_ref().unwrap_or(&before.module), &after.module, seed, judgement);
            (judgement.after, judgement.compared) = (Some(after), true);
        }
        // `contract` says that behaviour was kept.
        if judgement.faults().next().is_none() {
            judgement.rulings.extend(broken_contract.map(|violation| Ruling::on_module(breach(&violation))));
        }
        Ok(())
    }

    /// How a tool that made `after` of `before` broke its contract, if it did.
    pub(crate) fn breach(&mut self, subject: &Subject, before: &Module, after: &Module, seed: u64) -> Option<Fault> {
        let pass = subject.tool()?.contract?;
        panic::catch(|| self.contracts.check(pass, before, after, seed)).ok()?.err().as_ref().map(breach)
    }

    /// Rules on each function of two valid modules. This is the only place that calls an engine.
    fn compare(&mut self, before: &Module, after: &Module, seed: u64, judgement: &mut Judgement) {
        let checked = self.checker.check(before, after, seed);
        judgement.rulings.extend(checked.rulings);
        (judgement.executed, judgement.discarded) = (checked.executed, checked.discarded);
    }

    fn problem_in(&self, source: &Source) -> Result<Option<Fault>> {
        match validate(&source.module) {
            Err(problems) => Ok(Some(invalid(&source.module, &problems[0]))),
            Ok(()) if self.settings.validator.is_none() => Ok(None),
            Ok(()) => self.ask_validator(&source.bytes(), source.format()),
        }
    }

    fn on_malformed(&self, Malformed { error, bytes }: &Malformed, format: Format) -> Result<Conclusion> {
        if error.kind() == ErrorKind::Invalid {
            let rendered = error.render(&format!("after.{}", format.extension()), bytes);
            let reason = rendered.strip_prefix("error: ").unwrap_or(&rendered);
            // What stands before a colon is the instruction, and any would do.
            let problem = error.message().rsplit(": ").next().unwrap_or_default();
            let gist = if problem.contains("not defined") { UNDEFINED_NAME } else { problem };
            return Ok(Fault::new(Verdict::Invalid, gist, reason).into());
        }
        let unknown = || Conclusion::unknown("the output cannot be read", error);
        Ok(self.ask_validator(bytes, format)?.map_or_else(unknown, Conclusion::from))
    }

    fn ask_validator(&self, bytes: &[u8], format: Format) -> Result<Option<Fault>> {
        let Some(validator) = &self.settings.validator else { return Ok(None) };
        let finished = process::run(&validator.naming_its_input(), bytes, format.extension(), Tool::DEFAULT_TIMEOUT)?;
        // A validator that was stopped has rejected nothing.
        if matches!(finished.end, End::Exited(0) | End::TimedOut | End::Flooded) {
            return Ok(None);
        }
        let said = said(&finished);
        Ok(Some(Fault::new(Verdict::Invalid, &said, format!("the validator says: {said}"))))
    }
}

fn breach(violation: &Violation) -> Fault {
    Fault { kind: violation.rule.to_string(), ..Fault::new(Verdict::Contract, "", violation.to_string()) }
}

fn invalid(module: &Module, invalid: &Invalid) -> Fault {
    // A wrong value breaks a rule at whatever happens to use it, so the gist does not say where.
    let gist = match invalid.problem {
        Problem::Dangling(_) => UNDEFINED_NAME.to_owned(),
        Problem::Operand { .. } | Problem::Result(_) => ILL_TYPED.to_owned(),
        Problem::NotDominated(_) => NOT_DOMINATED.to_owned(),
        problem => problem.to_string(),
    };
    Fault::new(Verdict::Invalid, &gist, source::describe(module, invalid))
}

fn joined(earlier: Option<Outcome>, later: Option<Outcome>) -> Option<Outcome> {
    let Some(mut all) = earlier else { return later };
    let later = later.unwrap_or_default();
    all.changed |= later.changed;
    all.rewrites.extend(later.rewrites);
    all.skipped.extend(later.skipped);
    Some(all)
}
