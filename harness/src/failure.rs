//! A fault with everything that shows it, narrowed to the step that is to blame.

use passproof_record::{Finding, Snapshot};

use crate::error::Result;
use crate::judge::{Judge, Judgement, Settings};
use crate::source::Source;
use crate::subject::{Subject, Tool};
use crate::{Fault, Ruling, Verdict};

#[derive(Clone, Debug)]
pub struct Failure {
    /// As few steps as show the fault: nearly always one.
    pub subject: Subject,
    /// The step that is to blame, if the subject has steps.
    pub step: Option<String>,
    pub before: Source,
    pub after: Option<Source>,
    /// The output, if it is not even a module.
    pub malformed: Option<Vec<u8>>,
    pub function: String,
    pub fault: Fault,
    /// Chooses the inputs.
    pub seed: u64,
    /// What a tool printed.
    pub log: String,
    /// Whether the baseline tool goes wrong in the same way.
    pub already_there: bool,
}

impl Failure {
    /// The worst fault of a judgement, with no step blamed yet.
    pub fn of(subject: &Subject, before: Source, seed: u64, judgement: Judgement) -> Option<Failure> {
        let (ruling, fault) = judgement.worst_fault()?;
        let (function, fault) = (ruling.function.clone(), fault.clone());
        let Judgement { after, malformed, log, .. } = judgement;
        let step = <[String; 1]>::try_from(subject.steps()).ok().map(|[step]| step);
        let subject = subject.clone();
        Some(Failure { subject, step, before, after, malformed, function, fault, seed, log, already_there: false })
    }

    /// The fault of one of a judgement's rulings.
    pub fn at(
        subject: &Subject,
        before: &Source,
        seed: u64,
        judgement: &Judgement,
        ruling: &Ruling,
    ) -> Option<Failure> {
        Failure::of(subject, before.clone(), seed, Judgement { rulings: vec![ruling.clone()], ..judgement.clone() })
    }

    /// The failure that `before` is taken to have alone, since it had the fault of `ruling` in company.
    pub(crate) fn presumed(subject: &Subject, before: Source, seed: u64, ruling: &Ruling) -> Option<Failure> {
        Failure::of(subject, before, seed, Judgement { rulings: vec![ruling.clone()], ..Judgement::default() })
    }

    /// An unreduced finding, whose signature is its symptom.
    pub fn finding(&self, settings: &Settings) -> Finding {
        let malformed = self.malformed.clone().map(|bytes| Snapshot::new(bytes, None));
        let snapshot = |source: &Source| Snapshot::new(source.bytes().into_owned(), Some(&source.module));
        Finding {
            signature: self.symptom(),
            symptom: self.symptom(),
            fault: self.fault.clone(),
            function: self.function.clone(),
            step: self.step.clone(),
            subject: self.subject.spec(),
            tool_version: self.subject.tool().and_then(Tool::version),
            passproof: passproof_record::VERSION.to_owned(),
            settings: serde_json::to_value(settings).unwrap_or_default(),
            seed: self.seed,
            format: self.before.format().extension().to_owned(),
            instructions: self.before.module.inst_count(),
            reduced: false,
            flaky: false,
            already_there: self.already_there,
            before: snapshot(&self.before),
            after: self.after.as_ref().map(snapshot).or(malformed),
            log: self.log.clone(),
        }
    }

    /// What is known of the fault without reducing it. Failures with one cause share it, and others may too.
    pub fn symptom(&self) -> String {
        let place = self.step.as_ref().map(|step| format!(" in {step}")).unwrap_or_default();
        format!("{}{place}: {}", self.fault.verdict, self.fault.kind)
    }
}

impl Judge {
    /// The worst fault of `subject` on `before`, blamed and held against the baseline.
    pub fn failure(&mut self, subject: &Subject, before: Source, seed: u64) -> Result<Option<Failure>> {
        self.unblamed(subject, before, seed)?.map(|failure| self.blame(failure)).transpose()
    }

    /// The same failure on another module, as a reducer asks for. A new fault must stay new.
    pub fn repeat(&mut self, failure: &Failure, before: Source) -> Result<Option<Failure>> {
        self.repeat_as(failure, before, &[&failure.fault.kind])
    }

    /// The same, with any of these gists.
    pub(crate) fn repeat_as(&mut self, failure: &Failure, before: Source, gists: &[&str]) -> Result<Option<Failure>> {
        let same =
            |again: &Failure| again.fault.verdict == failure.fault.verdict && gists.contains(&&*again.fault.kind);
        let Some(again) = self.unblamed(&failure.subject, before, failure.seed)?.filter(same) else { return Ok(None) };
        let slipped = !failure.already_there && self.baseline_fails(&again)?;
        Ok((!slipped).then(|| Failure { step: failure.step.clone(), already_there: failure.already_there, ..again }))
    }

    /// Narrows a failure to one step and that step's input, and asks whether the baseline has it too.
    pub fn blame(&mut self, failure: Failure) -> Result<Failure> {
        let failure = self.narrow(failure)?;
        Ok(Failure { already_there: self.baseline_fails(&failure)?, ..failure })
    }

    /// The failure in the first step of `whole` that has it alone. Passes share code, such as a constant folder, and a
    /// fault there is one fault.
    pub(crate) fn in_first_step(&mut self, whole: &Subject, failure: Failure) -> Result<Failure> {
        let steps = whole.steps();
        let own = steps.iter().position(|step| Some(step) == failure.step.as_ref());
        let earlier = 0..own.filter(|_| failure.fault.verdict != Verdict::Hang).unwrap_or(0);
        for index in earlier.filter(|&index| !steps[..index].contains(&steps[index])) {
            let (subject, step) = (whole.part(index..index + 1), Some(steps[index].clone()));
            if let Some(again) = self.repeat(&Failure { subject, step, ..failure.clone() }, failure.before.clone())? {
                return Ok(again);
            }
        }
        Ok(failure)
    }

    /// Bisects for the step before which all is well and after which it is not.
    pub(crate) fn narrow(&mut self, mut failure: Failure) -> Result<Failure> {
        // A tool's contract is about all its steps together.
        if failure.step.is_some() || failure.fault.verdict == Verdict::Contract && failure.subject.tool().is_some() {
            return Ok(failure);
        }
        let (subject, steps, seed) = (failure.subject.clone(), failure.subject.steps(), failure.seed);
        let (mut sound, mut faulty, mut sound_output) = (0, steps.len(), None);
        while faulty > sound + 1 {
            let middle = sound.midpoint(faulty);
            let prefix = subject.part(0..middle);
            // Half of these runs would wait out the whole time limit.
            let tried = if failure.fault.verdict == Verdict::Hang { prefix.hurried() } else { prefix.clone() };
            let judgement = self.judge(&tried, &failure.before, seed)?;
            if judgement.worst_fault().is_none() {
                (sound, sound_output) = (middle, judgement.after);
            } else if let Some(shorter) = Failure::of(&prefix, failure.before.clone(), seed, judgement) {
                (faulty, failure) = (middle, shorter);
            }
        }
        // A step may need what earlier ones left in the tool's memory, and then they stay.
        let alone = sound_output.map(|input| self.unblamed(&subject.part(sound..faulty), input, seed)).transpose()?;
        Ok(alone.flatten().unwrap_or(Failure { step: steps.get(sound).cloned(), ..failure }))
    }

    fn unblamed(&mut self, subject: &Subject, before: Source, seed: u64) -> Result<Option<Failure>> {
        let judgement = self.judge(subject, &before, seed)?;
        Ok(Failure::of(subject, before, seed, judgement))
    }

    fn baseline_fails(&mut self, failure: &Failure) -> Result<bool> {
        let Some(baseline) = failure.subject.baseline() else { return Ok(false) };
        let judgement = self.judge(&baseline, &failure.before, failure.seed)?;
        Ok(judgement
            .faults()
            .any(|(ruling, fault)| (&ruling.function, fault.verdict) == (&failure.function, failure.fault.verdict)))
    }
}
