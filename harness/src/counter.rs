//! Fills a [`Tally`] from judgements. It runs for every fuzz case, so it makes no text.

use passproof_formats::Format;
use passproof_ir::{Module, Op};
use passproof_record::{Tally, Unjudged, operations};
use rustc_hash::FxHashMap;

use crate::judge::Judgement;
use crate::shape::Shapes;
use crate::{Conclusion, Ruling, Verdict, compare};

#[derive(Default)]
pub(crate) struct Counter {
    tally: Tally,
    operations: FxHashMap<(Format, Op), u64>,
}

impl Counter {
    pub fn run(&mut self) {
        self.tally.runs += 1;
    }

    /// Counts a module that is one case.
    pub fn single(&mut self, before: &Module, judgement: &Judgement) {
        let changed = match (&judgement.outcome, &judgement.after) {
            (Some(outcome), _) => outcome.changed,
            (None, Some(after)) if judgement.compared => {
                Shapes::of_module(before).digest != Shapes::of_module(&after.module).digest
            }
            // A driver compiles every case.
            (None, None) if judgement.compared => true,
            (None, _) => judgement.worst_fault().is_some_and(|(_, fault)| fault.verdict == Verdict::Invalid),
        };
        self.module(before, judgement);
        self.case(changed, &judgement.rulings);
        self.malfunction(judgement);
        let is_refused = |why| matches!(why, Unjudged::Refused | Unjudged::NoModule);
        self.tally.refused += u64::from(judgement.unjudged.iter().any(|it| is_refused(it.why)));
    }

    /// Counts a module on which passproof or a validator failed, if it is one.
    pub fn malfunction(&mut self, judgement: &Judgement) {
        let is_ours = |why| matches!(why, Unjudged::OwnFault | Unjudged::ValidatorStopped);
        self.tally.malfunctions += u64::from(judgement.unjudged.iter().any(|it| is_ours(it.why)));
    }

    /// Counts what does not depend on how a module divides into cases.
    pub fn module(&mut self, before: &Module, judgement: &Judgement) {
        let format = Format::of(before.dialect);
        for function in before.funcs().map(|func| &before[func]) {
            function.all_insts().for_each(|inst| *self.operations.entry((format, function[inst].op)).or_default() += 1);
        }
        self.tally.executed += judgement.executed;
        judgement.discarded.iter().for_each(|&(halt, count)| self.tally.wasted.add(halt.cause(), count.into()));
        for &(rewrite, count) in judgement.outcome.iter().flat_map(|outcome| &outcome.rewrites) {
            self.tally.rewrites.add(rewrite, count.into());
        }
    }

    pub fn case<'a>(&mut self, changed: bool, rulings: impl IntoIterator<Item = &'a Ruling>) {
        let (tally, mut compared, mut proved) = (&mut self.tally, false, true);
        // Initial values are compared without running anything.
        for ruling in rulings.into_iter().filter(|ruling| ruling.function != compare::GLOBALS) {
            let verdict = ruling.conclusion.verdict();
            compared |= verdict.is_compared();
            proved &= verdict == Verdict::Proved;
            match &ruling.conclusion {
                Conclusion::Tested { inputs, .. } => tally.inputs += u64::from(*inputs),
                Conclusion::Unknown { cause, .. } => tally.unknown.add(cause, 1),
                _ => {}
            }
        }
        tally.cases += 1;
        tally.changed += u64::from(changed);
        tally.compared += u64::from(compared);
        tally.exercised += u64::from(changed && compared);
        tally.proved += u64::from(proved && compared);
    }

    /// All that was counted since the last call.
    pub fn take(&mut self) -> Tally {
        for ((format, op), count) in self.operations.drain().filter(|&((_, op), _)| op != Op::Debug) {
            self.tally.instructions += count;
            self.tally.operations.add(&operations::name(format, op), count);
        }
        std::mem::take(&mut self.tally)
    }
}
