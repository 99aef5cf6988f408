//! Who is at fault: which step of a subject, and whether the baseline build has the same fault.

use std::collections::HashSet;

use passproof_check::{Checker, Origin};
use passproof_formats::Format;
use passproof_ir::{Module, Op, Site, validate};

use crate::error::Result;
use crate::failure::Failure;
use crate::judge::{Judge, Judgement, problem_class};
use crate::source::Source;
use crate::subject::Subject;
use crate::{Fault, Verdict, signature};

impl Judge {
    /// The worst fault of `subject` on `before`, blamed and held against the baseline.
    pub fn failure(&mut self, subject: &Subject, before: Source, seed: u64) -> Result<Option<Failure>> {
        let failure = self.unblamed(subject, before, seed)?.filter(|failure| failure.fault.verdict.is_finding());
        failure.map(|failure| self.blame(failure)).transpose()
    }

    pub(crate) fn unblamed(&mut self, subject: &Subject, before: Source, seed: u64) -> Result<Option<Failure>> {
        let judgement = self.judge(subject, &before, seed)?;
        Ok(Failure::of(subject, before, seed, judgement))
    }

    /// The same failure on another module, as a reducer asks for. With `any_kind`, a difference may show in another
    /// way. A new fault must stay new.
    pub(crate) fn repeat(&mut self, failure: &Failure, before: Source, any_kind: bool) -> Result<Option<Failure>> {
        let same = |Failure { fault, .. }: &Failure| {
            (fault.verdict, &fault.origin) == (failure.fault.verdict, &failure.fault.origin)
                && (fault.kind == failure.fault.kind
                    || fault.origin.is_cause()
                    || any_kind && fault.verdict == Verdict::Differs)
        };
        let Some(again) = self.unblamed(&failure.subject, before, failure.seed)?.filter(same) else { return Ok(None) };
        let slipped = !failure.already_there && self.is_in_baseline(&again)?;
        Ok((!slipped).then(|| Failure {
            step: failure.step.clone(),
            already_there: failure.already_there,
            focus: failure.focus,
            ..again
        }))
    }

    /// Narrows a failure to one step and that step's input, and asks whether the baseline has it too.
    pub fn blame(&mut self, failure: Failure) -> Result<Failure> {
        let failure = self.against_baseline(failure)?;
        let whole = failure.subject.to_string();
        let failure = self.narrow(failure)?;
        if failure.subject.to_string() == whole { Ok(failure) } else { self.against_baseline(failure) }
    }

    /// Asks only whether the baseline has it too.
    pub(crate) fn against_baseline(&mut self, failure: Failure) -> Result<Failure> {
        Ok(Failure { already_there: self.is_in_baseline(&failure)?, ..failure })
    }

    /// The failure in the first step of `whole` that has it alone. Passes share code, such as a constant folder, and a
    /// fault there is one fault.
    pub(crate) fn in_first_step(&mut self, whole: &Subject, failure: Failure) -> Result<Failure> {
        let is_worth_asking = !failure.takes_the_time_limit() && !failure.fault.origin.is_cause();
        let (true, Some(whole)) = (is_worth_asking, whole.stepwise(failure.before.format())?) else {
            return Ok(failure);
        };
        let steps = whole.steps();
        let own = steps.iter().position(|step| Some(step) == failure.step.as_ref());
        for index in (0..own.unwrap_or(0)).filter(|&index| !steps[..index].contains(&steps[index])) {
            let (subject, step) = (whole.part(index..index + 1), Some(steps[index].clone()));
            let earlier = Failure { subject, step, ..failure.clone() };
            if let Some(again) = self.repeat(&earlier, failure.before.clone(), false)? {
                return Ok(again);
            }
        }
        Ok(failure)
    }

    /// Bisects for the step before which all is well and after which it is not.
    fn narrow(&mut self, failure: Failure) -> Result<Failure> {
        // A tool's contract is about all its steps together.
        let is_about_the_whole = failure.fault.verdict == Verdict::Contract && failure.subject.tool().is_some();
        if failure.step.is_some() || is_about_the_whole || failure.unjudged.is_some() && failure.fault.origin.is_cause()
        {
            return Ok(failure);
        }
        let Some(subject) = failure.subject.stepwise(failure.before.format())? else { return Ok(failure) };
        let (steps, is_listed) = (subject.steps(), failure.subject.steps().is_empty());
        if let [only] = &steps[..] {
            return Ok(Failure { step: Some(only.clone()), ..failure });
        }
        let (mut sound, mut sound_output) = (0, failure.before.clone());
        let (mut faulty, mut shortest) = (steps.len(), None);
        while faulty > sound + 1 {
            let middle = sound.midpoint(faulty);
            match self.try_part(&failure, &subject.part(0..middle), &failure.before)? {
                Ok(shorter) => (faulty, shortest) = (middle, Some(shorter)),
                Err(output) => (sound, sound_output) = (middle, output.unwrap_or(sound_output)),
            }
        }
        let step = Some(steps[sound].clone());
        let part = subject.part(sound..faulty);
        let tried = if failure.takes_the_time_limit() { part.hurried() } else { part.clone() };
        if let Some(alone) = self.unblamed(&tried, sound_output, failure.seed)?
            && alone.fault.verdict.is_finding() == failure.fault.verdict.is_finding()
        {
            return Ok(Failure { subject: part, ..alone });
        }
        match shortest {
            // A step may need what earlier ones left in the tool's memory, and then they stay.
            Some(shortest) => Ok(Failure { step, ..shortest }),
            // The listed steps, each over the whole module, are not quite the tool's own pipeline.
            None if is_listed => Ok(Failure { step: self.bisect_by_limit(&failure)?, ..failure }),
            None => Ok(Failure { step, ..failure }),
        }
    }

    /// The failure of `part` on `before`, or else its output. If `whole` is new, a fault that is not does not count.
    fn try_part(
        &mut self,
        whole: &Failure,
        part: &Subject,
        before: &Source,
    ) -> Result<Result<Failure, Option<Source>>> {
        // Half of these runs would wait out the whole time limit.
        let tried = if whole.takes_the_time_limit() { part.hurried() } else { part.clone() };
        let judgement = self.judge(&tried, before, whole.seed)?;
        let counts =
            judgement.worst_fault().is_some() || !whole.fault.verdict.is_finding() && !judgement.unjudged.is_empty();
        if !counts {
            return Ok(Err(judgement.after));
        }
        Ok(match Failure::of(part, before.clone(), whole.seed, judgement) {
            Some(failure) if whole.already_there || !self.is_in_baseline(&failure)? => Ok(failure),
            failure => Err(failure.and_then(|failure| failure.after)),
        })
    }

    /// The pass at which `opt -opt-bisect-limit` begins to go wrong.
    fn bisect_by_limit(&mut self, failure: &Failure) -> Result<Option<String>> {
        let (Some(tool), Format::Llvm) = (failure.subject.tool(), failure.before.format()) else { return Ok(None) };
        let mut fails = |count| {
            Ok::<_, crate::Error>(self.try_part(failure, &Subject::Tool(tool.limited(count)), &failure.before)?.is_ok())
        };
        let (mut sound, mut faulty) = (0, 1);
        while !fails(faulty)? {
            if tool.last_within(faulty, &failure.before)?.is_none() {
                return Ok(None);
            }
            (sound, faulty) = (faulty, faulty * 4);
        }
        while faulty > sound + 1 {
            let middle = sound.midpoint(faulty);
            *(if fails(middle)? { &mut faulty } else { &mut sound }) = middle;
        }
        // Some passes run under any limit.
        if faulty == 1 && fails(0)? { Ok(None) } else { tool.last_within(faulty, &failure.before) }
    }

    /// What the baseline build makes of the same module, if that has the same verdict on the same function.
    fn in_baseline(&mut self, failure: &Failure) -> Result<Option<Failure>> {
        let (None, Some(baseline)) = (failure.unjudged, failure.subject.baseline()) else { return Ok(None) };
        let judgement: Judgement = self.judge(&baseline, &failure.before, failure.seed)?;
        let alike = judgement
            .faults()
            .find(|(ruling, fault)| (&ruling.function, fault.verdict) == (&failure.function, failure.fault.verdict));
        let earlier =
            alike.and_then(|(ruling, _)| Failure::at(&baseline, &failure.before, failure.seed, &judgement, ruling));
        Ok(earlier.map(|earlier| Failure { step: failure.step.clone(), ..earlier }))
    }

    /// Whether the baseline build goes wrong in the same way, and not merely in the same place.
    fn is_in_baseline(&mut self, failure: &Failure) -> Result<bool> {
        let Some(earlier) = self.in_baseline(failure)? else { return Ok(false) };
        Ok(shows_alike(&earlier.fault, &failure.fault)
            && match (&earlier.after, &failure.after, failure.fault.verdict) {
                (Some(old), Some(new), _) if old.bytes() == new.bytes() => true,
                (Some(old), Some(new), Verdict::Invalid) => problems(&new.module).is_subset(&problems(&old.module)),
                (Some(old), Some(new), Verdict::Differs) => {
                    let mut options = self.settings().only(&failure.function).compare;
                    options.input = failure.fault.counterexample.as_ref().map(|it| it.input.clone());
                    let rulings = Checker::new(options).check(&old.module, &new.module, failure.seed).rulings;
                    rulings.iter().all(|ruling| ruling.fault().is_none())
                }
                _ => true,
            })
    }

    /// Whether the baseline build has a fault with the signature of a reduced failure. The two outputs may behave
    /// differently all the same, where the builds choose differently among what the language allows.
    pub(crate) fn baseline_has_cause(&mut self, reduced: &Failure) -> Result<bool> {
        Ok(self.in_baseline(reduced)?.is_some_and(|earlier| signature::of(&earlier) == signature::of(reduced)))
    }
}

/// Whether two builds' faults can be one, by what the faults themselves say.
pub(crate) fn shows_alike(old: &Fault, new: &Fault) -> bool {
    match (&old.origin, &new.origin) {
        (Origin::Site(old), Origin::Site(new)) => old == new,
        (Origin::Class(old), Origin::Class(new)) if old != new => false,
        // An address means nothing in another build.
        _ => old.kind == new.kind,
    }
}

/// Each rule that a module breaks, with the operation that breaks it.
fn problems(module: &Module) -> HashSet<(&'static str, Option<Op>)> {
    let op_at = |site| if let Site::Inst(func, inst) = site { Some(module[func][inst].op) } else { None };
    let problems = validate(module).err().unwrap_or_default();
    problems.iter().map(|invalid| (problem_class(invalid.problem), op_at(invalid.site))).collect()
}
