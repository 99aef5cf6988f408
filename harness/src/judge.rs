//! The one path on which every command judges a subject: apply it, validate, hold it to its contract, compare.

use std::fmt::Display;

use passproof_check::{Checked, Checker, Origin};
use passproof_formats::{ErrorKind, Format};
use passproof_interp::concrete::Halt;
use passproof_ir::{Invalid, Module, Problem, validate};
use passproof_passes::{Outcome, Violation};
use passproof_record::Unjudged;

use crate::contract::Contracts;
use crate::error::Result;
use crate::process::{self, End};
use crate::settings::Settings;
use crate::source::{self, Malformed, Source};
use crate::subject::{Made, Subject, Tool, message_kind, said};
use crate::{Conclusion, Fault, Ruling, Verdict, panic};

/// An `unknown` ruling that is not due to what passproof can model.
#[derive(Clone, Debug)]
pub struct NoVerdict {
    pub why: Unjudged,
    pub function: String,
    /// Its verdict is `unknown`, or that of a finding if the baseline build has no such trouble.
    pub fault: Fault,
}

impl NoVerdict {
    /// One on the whole module. `message` tells it from others of its kind, and is in a tool's words or fixed ones.
    pub(crate) fn new(why: Unjudged, message: &str, detail: impl Display) -> NoVerdict {
        let (name, cause) = NoVerdict::words(why);
        let name = if message.is_empty() { name.to_owned() } else { format!("{name}: {message}") };
        let origin = if why == Unjudged::RunsOn { Origin::Class(name.clone()) } else { Origin::Site(name.clone()) };
        let fault = Fault::new(Verdict::Unknown, &name, format!("{cause}: {detail}")).with_origin(origin);
        NoVerdict { why, function: Ruling::MODULE.to_owned(), fault }
    }

    /// Its fixed name in signatures, and its cause in tallies.
    fn words(why: Unjudged) -> (&'static str, &'static str) {
        match why {
            Unjudged::Refused => ("refused", "the tool declined the input"),
            Unjudged::NoModule => ("no module", "the output cannot be read"),
            Unjudged::RunsOn => ("endless output", "the output does not end"),
            Unjudged::InvalidInput => ("invalid input", "the input is invalid"),
            Unjudged::ValidatorStopped => ("validator stopped", "the validator gave no answer"),
            Unjudged::OwnFault => ("passproof", "a fault in passproof"),
        }
    }

    pub(crate) fn ruling(&self) -> Ruling {
        let conclusion = match self.fault.verdict {
            Verdict::Unknown => {
                Conclusion::Unknown { cause: NoVerdict::words(self.why).1, reason: self.fault.reason.clone() }
            }
            _ => self.fault.clone().into(),
        };
        Ruling { function: self.function.clone(), ..Ruling::on_module(conclusion) }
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
    /// More on some of the rulings.
    pub unjudged: Vec<NoVerdict>,
    /// What built-in passes say that they did.
    pub outcome: Option<Outcome>,
    /// Whether `after` is valid, and was compared with the input; or whether a driver was given the input.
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

    /// Why `function` could not be judged, or could not be but for the baseline.
    pub fn unjudged(&self, function: &str) -> Option<&NoVerdict> {
        self.unjudged.iter().find(|no_verdict| no_verdict.function == function)
    }

    /// A judgement with one of its rulings and nothing else.
    pub(crate) fn only(&self, ruling: &Ruling) -> Judgement {
        let unjudged = Vec::from_iter(self.unjudged(&ruling.function).cloned());
        Judgement { rulings: vec![ruling.clone()], unjudged, ..Judgement::default() }
    }

    /// Whether `function`, or the whole module, went through the subject with no trouble.
    fn is_sound(&self, function: &str) -> bool {
        match self.rulings.iter().find(|ruling| ruling.function == function) {
            Some(ruling) => ruling.conclusion.verdict() < Verdict::Unknown,
            None => function == Ruling::MODULE && self.compared,
        }
    }

    /// Takes in the rulings on each function.
    fn enter(&mut self, checked: Checked) {
        for ruling in &checked.rulings {
            let (why, reason) = match &ruling.conclusion {
                Conclusion::Unknown { cause: Conclusion::AFTER_RUNS_ON, reason } => (Unjudged::RunsOn, reason),
                Conclusion::Unknown { cause: Conclusion::DRIVER_DECLINED, reason } => (Unjudged::Refused, reason),
                _ => continue,
            };
            self.unjudged.push(NoVerdict { function: ruling.function.clone(), ..NoVerdict::new(why, "", reason) });
        }
        self.rulings.extend(checked.rulings);
        (self.executed, self.discarded) = (checked.executed, checked.discarded);
    }

    /// Makes `trouble` the only ruling.
    fn end_with(&mut self, trouble: Trouble) {
        (self.rulings, self.unjudged) = match trouble {
            Trouble::Fault(fault) => (vec![Ruling::on_module(fault)], Vec::new()),
            Trouble::NoVerdict(no_verdict) => (vec![no_verdict.ruling()], vec![no_verdict]),
        };
    }
}

/// Why there is nothing to compare.
enum Trouble {
    Fault(Fault),
    NoVerdict(NoVerdict),
}

/// Keeps its buffers from one module to the next, so each thread should keep one.
pub struct Judge {
    settings: Settings,
    checker: Checker,
    contracts: Contracts,
    /// Whether a module that built-in passes leave exactly as it was is not run.
    skips_unchanged: bool,
}

impl Judge {
    pub fn new(settings: Settings) -> Judge {
        let checker = Checker::new(settings.compare.clone());
        #[cfg(feature = "prove")]
        let checker = checker.proving(settings.proof.clone());
        Judge { checker, contracts: Contracts::new(&settings.compare), settings, skips_unchanged: false }
    }

    /// The same judge for a search, which only wants to know whether the subject is at fault.
    pub fn searching(self) -> Judge {
        Judge { skips_unchanged: true, ..self }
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
                *self = Judge { skips_unchanged: self.skips_unchanged, ..Judge::new(self.settings.clone()) };
                (judgement.after, judgement.compared) = (None, false);
                let place = format!("{}:{}", panic.file, panic.line);
                judgement.end_with(Trouble::NoVerdict(NoVerdict::new(Unjudged::OwnFault, &place, panic)));
            }
        }
        self.find_regressions(subject, before, seed, &mut judgement)?;
        if judgement.faults().next().is_some()
            && let Some(Trouble::Fault(problem)) = self.problem_in_input(before, &judgement, subject)?
        {
            judgement.compared = false;
            judgement.end_with(Trouble::NoVerdict(NoVerdict::new(Unjudged::InvalidInput, "", problem.reason)));
        }
        Ok(judgement)
    }

    /// What the baseline build handles and this one does not is a finding.
    fn find_regressions(
        &mut self,
        subject: &Subject,
        before: &Source,
        seed: u64,
        judgement: &mut Judgement,
    ) -> Result<()> {
        let may_have_regressed = judgement.unjudged.iter().any(|it| it.why.as_regression().is_some());
        let Some(baseline) = may_have_regressed.then(|| subject.baseline()).flatten() else { return Ok(()) };
        let earlier = self.judge(&baseline, before, seed)?;
        for no_verdict in &mut judgement.unjudged {
            if let Some(verdict) = no_verdict.why.as_regression()
                && earlier.is_sound(&no_verdict.function)
                && let Some(ruling) = judgement.rulings.iter_mut().find(|it| it.function == no_verdict.function)
            {
                no_verdict.fault.verdict = verdict;
                no_verdict.fault.reason.insert_str(0, "the baseline build handles this, and now ");
                *ruling = no_verdict.ruling();
            }
        }
        Ok(())
    }

    fn try_stages(&mut self, subject: &Subject, before: &Source, seed: u64, judgement: &mut Judgement) -> Result<()> {
        if let Subject::Driver(driver) = subject {
            // Fixing a specialisation constant changes the module.
            let (checked, log) =
                driver.check(&mut self.checker, before, self.settings.compare.constants.is_empty(), seed)?;
            (judgement.log, judgement.compared) = (log, true);
            judgement.enter(checked);
            return Ok(());
        }
        let (mut retargeted, mut broken_contract, mut undecided) = (None, None, Vec::new());
        let mut untouched = 0;
        for stage in 0..subject.stages() {
            let previous = judgement.after.take();
            let input = previous.as_ref().unwrap_or(before);
            let applied = subject.apply(stage, input)?;
            judgement.log = applied.log;
            judgement.outcome = joined(judgement.outcome.take(), applied.outcome);
            let trouble = match applied.made {
                Made::Module(output)
                    if self.skips_unchanged && judgement.outcome.is_some() && output.module == input.module =>
                {
                    (judgement.after, untouched) = (Some(output), untouched + 1);
                    None
                }
                Made::Module(output) => self.problem_in(judgement.after.insert(output), subject)?,
                Made::Malformed(malformed) => {
                    let trouble = self.on_malformed(&malformed, malformed.format(input.format()), subject)?;
                    judgement.malformed = Some(malformed.bytes);
                    Some(trouble)
                }
                Made::Fault(fault) => Some(Trouble::Fault(fault)),
                Made::Nothing(no_verdict) => Some(Trouble::NoVerdict(no_verdict)),
            };
            let (None, Some(output)) = (&trouble, &judgement.after) else {
                trouble.into_iter().for_each(|trouble| judgement.end_with(trouble));
                return Ok(());
            };
            if judgement.outcome.is_none() {
                retargeted = before.with_target_of(&output.module);
            }
            if let (None, Some(&pass)) = (&broken_contract, subject.passes().get(stage)) {
                match self.contracts.check(pass, retargeted.as_ref().unwrap_or(&input.module), &output.module, seed) {
                    Ok(rulings) => undecided.extend(rulings),
                    Err(violation) => broken_contract = Some(violation),
                }
            }
        }
        if untouched == subject.stages() {
            judgement.rulings.push(Ruling::on_module(Conclusion::Proved { note: Some("it is unchanged".to_owned()) }));
            judgement.compared = true;
        } else if let Some(after) = judgement.after.take() {
            judgement.enter(self.checker.check(retargeted.as_ref().unwrap_or(&before.module), &after.module, seed));
            (judgement.after, judgement.compared) = (Some(after), true);
        }
        for unknown in undecided {
            let passed =
                |it: &&mut Ruling| it.function == unknown.function && it.conclusion.verdict() < Verdict::Unknown;
            if let Some(ruling) = judgement.rulings.iter_mut().find(passed) {
                let reason = unknown.conclusion.reason().unwrap_or_default();
                ruling.conclusion = Conclusion::unknown("the contract's adversary could not be judged", reason);
            }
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

    /// A translator's validator is one for the format that it writes.
    fn problem_in_input(&self, before: &Source, judgement: &Judgement, subject: &Subject) -> Result<Option<Trouble>> {
        let written = judgement.after.as_ref().map(Source::format).or_else(|| subject.tool()?.output_format());
        if written.is_some_and(|format| format != before.format()) {
            return Ok(validate(&before.module)
                .err()
                .map(|problems| Trouble::Fault(invalid(&before.module, &problems[0]))));
        }
        self.problem_in(before, subject)
    }

    fn problem_in(&self, source: &Source, subject: &Subject) -> Result<Option<Trouble>> {
        match validate(&source.module) {
            Err(problems) => Ok(Some(Trouble::Fault(invalid(&source.module, &problems[0])))),
            Ok(()) if self.settings.validator.is_none() => Ok(None),
            Ok(()) => self.ask_validator(&source.bytes(), source.format(), subject),
        }
    }

    fn on_malformed(
        &self,
        Malformed { error, bytes }: &Malformed,
        format: Format,
        subject: &Subject,
    ) -> Result<Trouble> {
        if error.kind() == ErrorKind::Invalid {
            let rendered = error.render(&format!("after.{}", format.extension()), bytes);
            let reason = rendered.strip_prefix("error: ").unwrap_or(&rendered);
            let fault = Fault::new(Verdict::Invalid, error.problem(), reason);
            return Ok(Trouble::Fault(fault.with_origin(Origin::Class("malformed".into()))));
        }
        let unreadable = || Trouble::NoVerdict(NoVerdict::new(Unjudged::NoModule, "unreadable", error));
        Ok(self.ask_validator(bytes, format, subject)?.unwrap_or_else(unreadable))
    }

    fn ask_validator(&self, bytes: &[u8], format: Format, subject: &Subject) -> Result<Option<Trouble>> {
        let Some(validator) = &self.settings.validator else { return Ok(None) };
        let timeout = subject.tool().map_or(Tool::DEFAULT_TIMEOUT, |tool| tool.timeout);
        let finished = process::run(&validator.naming_its_input(), bytes, format.extension(), timeout)?;
        Ok(match finished.end {
            End::Exited(0) => None,
            // It has neither accepted nor rejected the module. A shell exits with these two if it cannot start a program.
            End::TimedOut | End::Flooded | End::Exited(126 | 127) => {
                Some(Trouble::NoVerdict(NoVerdict::new(Unjudged::ValidatorStopped, "", said(&finished))))
            }
            _ => {
                let (kind, said) = (message_kind(&finished), said(&finished));
                let fault = Fault::new(Verdict::Invalid, &said, format!("the validator says: {said}"));
                Some(Trouble::Fault(fault.with_origin(Origin::Class(kind))))
            }
        })
    }
}

fn breach(violation: &Violation) -> Fault {
    let fault = Fault::new(Verdict::Contract, "", violation.to_string());
    Fault { kind: violation.rule.to_string(), origin: Origin::Class(format!("{:?}", violation.rule)), ..fault }
}

fn invalid(module: &Module, invalid: &Invalid) -> Fault {
    let class = problem_class(invalid.problem);
    // A wrong value breaks a rule at whatever happens to use it, so the kind does not say where.
    let kind = match invalid.problem {
        Problem::Dangling(_) | Problem::Operand { .. } | Problem::Result(_) | Problem::NotDominated(_) => {
            class.to_owned()
        }
        problem => problem.to_string(),
    };
    Fault::new(Verdict::Invalid, &kind, source::describe(module, invalid)).with_origin(Origin::Class(class.into()))
}

/// The fixed name of a kind of problem, for signatures.
pub(crate) fn problem_class(problem: Problem) -> &'static str {
    match problem {
        Problem::Dangling(_) => "dangling",
        Problem::Operand { .. } | Problem::Result(_) => "type",
        Problem::NotDominated(_) => "dominance",
        Problem::OperandCount(_) => "operands",
        Problem::NoTerminator | Problem::EarlyTerminator => "terminator",
        Problem::LatePhi => "phi position",
        Problem::PhiEdges => "phi edges",
        Problem::EntryPredecessor => "entry block",
        Problem::Rule(_) => "rule",
    }
}

fn joined(earlier: Option<Outcome>, later: Option<Outcome>) -> Option<Outcome> {
    let Some(mut all) = earlier else { return later };
    let later = later.unwrap_or_default();
    all.changed |= later.changed;
    all.rewrites.extend(later.rewrites);
    all.skipped.extend(later.skipped);
    Some(all)
}
