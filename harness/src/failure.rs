//! A fault with everything that shows it.

use passproof_record::{Finding, Snapshot, Unjudged};

use crate::judge::Judgement;
use crate::settings::Settings;
use crate::source::Source;
use crate::subject::Subject;
use crate::{Fault, Ruling, Verdict, signature};

/// A module on which a subject goes wrong, or on which it cannot be judged.
#[derive(Clone, Debug)]
pub struct Failure {
    /// As few steps as show the fault: nearly always one.
    pub subject: Subject,
    /// The step that is to blame, once that is known.
    pub step: Option<String>,
    pub before: Source,
    pub after: Option<Source>,
    /// The output, if it is not even a module.
    pub malformed: Option<Vec<u8>>,
    pub function: String,
    pub fault: Fault,
    /// Present if the verdict is `unknown`, or would be but for the baseline.
    pub unjudged: Option<Unjudged>,
    /// Chooses the inputs.
    pub seed: u64,
    /// What a tool printed.
    pub log: String,
    /// Whether the baseline tool goes wrong in the same way.
    pub already_there: bool,
    /// The one of the subject's [`Changes`](signature::Changes) that it is about, if it has several faults.
    pub focus: Option<u32>,
}

impl Failure {
    /// The worst fault of a judgement, or else what kept it from a verdict. No step is blamed yet.
    pub fn of(subject: &Subject, before: Source, seed: u64, judgement: Judgement) -> Option<Failure> {
        let worst = judgement.worst_fault().map(|(ruling, fault)| (&ruling.function, fault));
        let (function, fault) = worst.or(judgement.unjudged.first().map(|it| (&it.function, &it.fault)))?;
        let (unjudged, function, fault) =
            (judgement.unjudged(function).map(|it| it.why), function.clone(), fault.clone());
        let Judgement { after, malformed, log, .. } = judgement;
        let (subject, step) = (subject.clone(), <[String; 1]>::try_from(subject.steps()).ok().map(|[step]| step));
        Some(Failure {
            subject,
            step,
            before,
            after,
            malformed,
            function,
            fault,
            unjudged,
            seed,
            log,
            already_there: false,
            focus: None,
        })
    }

    /// The failure in one of a judgement's rulings.
    pub fn at(
        subject: &Subject,
        before: &Source,
        seed: u64,
        judgement: &Judgement,
        ruling: &Ruling,
    ) -> Option<Failure> {
        let Judgement { after, malformed, log, .. } = judgement;
        let (after, malformed, log) = (after.clone(), malformed.clone(), log.clone());
        Failure::of(subject, before.clone(), seed, Judgement { after, malformed, log, ..judgement.only(ruling) })
    }

    /// An unreduced finding.
    pub fn finding(&self, settings: &Settings) -> Finding {
        let malformed = self.malformed.clone().map(|bytes| Snapshot::new(bytes, None));
        let snapshot = |source: &Source| Snapshot::new(source.bytes().into_owned(), Some(&source.module));
        let written = self.after.as_ref().map(Source::format).or_else(|| self.subject.tool()?.output_format());
        let mut finding = Finding {
            signature: String::new(),
            cause: String::new(),
            version_1_signatures: signature::version_1::of_unreduced(self),
            unjudged: self.unjudged,
            fault: self.fault.clone(),
            function: self.function.clone(),
            step: self.step.clone(),
            subject: self.subject.spec(),
            tool_version: self.subject.version(),
            passproof: passproof_record::VERSION.to_owned(),
            settings: serde_json::to_value(settings).unwrap_or_default(),
            seed: self.seed,
            format: self.before.format().extension().to_owned(),
            translated: written.is_some_and(|format| format != self.before.format()),
            instructions: self.before.module.inst_count(),
            reduced: false,
            flaky: false,
            already_there: self.already_there,
            before: snapshot(&self.before),
            after: self.after.as_ref().map(snapshot).or(malformed),
            log: self.log.clone(),
        };
        finding.cause =
            signature::of_origin(&self.fault).unwrap_or_else(|| passproof_record::signature::unreduced(&finding));
        Finding { signature: finding.cause.clone(), ..finding }
    }

    /// What is known of the fault without reducing it. Failures with one cause tend to share it, and others may too.
    /// It groups the failures of one run, and is no signature.
    pub(crate) fn symptom(&self) -> String {
        let Fault { verdict, kind, origin, .. } = &self.fault;
        let step = self.step.as_deref().unwrap_or_default();
        let symptom = signature::of_origin(&self.fault)
            .unwrap_or_else(|| format!("{verdict} {step} {} {kind}", origin.text().unwrap_or_default()));
        // New faults are kept apart from those that the baseline has too.
        symptom + if self.already_there { " (already there)" } else { "" }
    }

    /// Whether each run that shows it takes a whole time limit.
    pub(crate) fn takes_the_time_limit(&self) -> bool {
        self.unjudged.map_or(self.fault.verdict == Verdict::Hang, |why| why == Unjudged::ValidatorStopped)
    }
}
