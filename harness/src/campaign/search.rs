//! One thread's part of the search: it runs groups of cases, and splits a group until each fault has its own case.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use passproof_check::compare::Reason;
use passproof_check::generalised;
use passproof_generate as generate;
use passproof_ir::{Dialect, Func, Module};
use passproof_record::{Sighting, Subfolder, Tally, Unjudged};
use passproof_reduce::InstKinds;
use rustc_hash::FxHashMap;

use super::cases::Chunk;
use super::confirm::with_symptom;
use super::feedback::{Feedback, NewBehaviour};
use super::losses::{Fate, LEARNING_CASES, Loss};
use super::omissions;
use super::triage::{FailingCase, Triage};
use super::{Context, Plan};
use crate::counter::Counter;
use crate::error::{Error, Result};
use crate::failure::Failure;
use crate::judge::{Judge, Judgement};
use crate::shape::{Shape, Shapes};
use crate::signature::Changes;
use crate::source::Source;
use crate::{Conclusion, Ruling, Verdict, compare, interrupt};

/// Into four, a group with one bad case takes as many runs as halving does, and one with many takes fewer.
const PARTS: u64 = 4;
/// So many ways in which cases cannot be judged get a sample. Others are only counted.
const MOST_SAMPLES: usize = 24;

/// What the threads of one search share.
pub(super) struct Search<'a> {
    pub plan: &'a Plan,
    pub context: Context<'a>,
    pub feedback: &'a Feedback,
    pub triage: &'a Triage,
    pub deadline: Option<Instant>,
    /// When the campaign would have started, had it never paused.
    pub origin: Instant,
    /// The first failure with each symptom that the triage has no finding for.
    pub pending: Mutex<BTreeMap<String, Sighting>>,
    pub stopped: AtomicBool,
}

/// What some cases gave.
#[derive(Default)]
pub(super) struct Results {
    pub tally: Tally,
    pub failing: Vec<FailingCase>,
    pub new_behaviours: Vec<NewBehaviour>,
    pub fates: Vec<Fate>,
    /// The groups that were declined, although none of their cases was.
    pub declined_groups: u32,
}

impl Results {
    pub fn merge(&mut self, other: Results) {
        self.tally.merge(&other.tally);
        self.failing.extend(other.failing);
        self.new_behaviours.extend(other.new_behaviours);
        self.fates.extend(other.fates);
        self.declined_groups += other.declined_groups;
    }
}

pub(super) struct Searcher<'a> {
    search: &'a Search<'a>,
    judge: Judge,
    counter: Counter,
    results: Results,
    /// The cases of the chunk that are still to do. They are done in order.
    left: Range<u64>,
    first: u64,
    /// The last single case with its module, which the next may share.
    last_module: Option<(u64, Source)>,
}

impl Search<'_> {
    pub fn is_over(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
            || interrupt::requested()
            || self.plan.broken().is_some()
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Saves `failure` at once if nothing like it is on disk. Says whether something like it is now.
    fn save_first(&self, failure: &Failure, failed: &FailingCase) -> Result<bool> {
        if self.triage.knows(&failed.symptom) {
            return Ok(true);
        }
        let mut pending = crate::lock(&self.pending);
        let has_room = failure.fault.verdict.is_finding() || self.triage.samples(pending.values()) < MOST_SAMPLES;
        if has_room && !pending.contains_key(&failed.symptom) {
            let finding = failure.finding(&failed.settings(self.plan));
            let folder = self.context.folder.add(Subfolder::Pending, &finding)?;
            let sighting = self.context.sighting(self.plan, &finding, &folder, failed);
            self.context.folder.announce(self.plan.empty_record(), &sighting)?;
            pending.insert(failed.symptom.clone(), sighting);
            if self.plan.max_findings.is_some_and(|most| self.triage.new_findings(pending.values()) >= most) {
                self.stopped.store(true, Ordering::Relaxed);
            }
        }
        Ok(pending.contains_key(&failed.symptom))
    }
}

impl<'a> Searcher<'a> {
    pub fn new(search: &'a Search<'a>) -> Searcher<'a> {
        let (judge, counter) = (Judge::new(search.plan.settings.clone()).searching(), Counter::default());
        Searcher { search, judge, counter, results: Results::default(), left: 0..0, first: 0, last_module: None }
    }

    /// Runs cases of one chunk until the search is over. Gives what they gave, those that are left, and any error.
    pub fn run(&mut self, cases: Range<u64>) -> (Results, Range<u64>, Result<()>) {
        let chunk = Chunk::of(cases.start, self.search.plan, self.search.feedback);
        (self.first, self.left) = (cases.start, cases);
        let mut result = Ok(());
        while result.is_ok() && !self.left.is_empty() && !self.must_pause() {
            result = self.examine(&chunk, chunk.next_group(&self.left)).map(drop);
        }
        let result = if matches!(result, Err(Error::Interrupted)) { Ok(()) } else { result };
        (Results { tally: self.counter.take(), ..std::mem::take(&mut self.results) }, self.left.clone(), result)
    }

    /// At least one case is finished, or a slow tool would make no headway in short turns.
    fn must_pause(&self) -> bool {
        self.left.start > self.first && self.search.is_over()
    }

    /// Says whether any of the cases failed.
    fn examine(&mut self, chunk: &Chunk, cases: Range<u64>) -> Result<bool> {
        let (plan, last) = (self.search.plan, self.last_module.take());
        let shared = last.filter(|(case, _)| plan.seed_of(*case) == plan.seed_of(cases.start));
        let before = shared.map_or_else(|| Source::from(chunk.module(&cases)), |(_, module)| module);
        let mut judgement = self.judge.judge(chunk.subject(cases.start), &before, plan.input_seed(cases.start))?;
        self.counter.run();
        if cases.end - cases.start == 1 {
            let failed = self.conclude_single(chunk, cases.start, &before, judgement);
            self.last_module = Some((cases.start, before));
            return failed;
        }
        self.assign_breaches(chunk, &cases, &before.module, &mut judgement);
        let shared_fault = judgement.faults().any(|(ruling, _)| generate::seed_of(&ruling.function).is_none());
        // A tool that writes a source language keeps one entry point, or renames all.
        let is_gone = |ruling: &&Ruling| matches!(ruling.conclusion, Conclusion::Unknown { cause, .. } if cause == Reason::Missing.cause());
        let has_lost_cases = judgement.rulings.iter().filter(is_gone).count() as u64 + 1 >= cases.end - cases.start;
        self.results.declined_groups += u32::from(has_lost_cases);
        match &judgement.after {
            Some(after) if judgement.compared && !shared_fault && !has_lost_cases => {
                self.conclude_group(chunk, cases, &before, after, &judgement)
            }
            _ => self.split(chunk, cases, before, judgement),
        }
    }

    /// A broken contract is a ruling on the whole module. Finding its cases here saves running the tool on the parts.
    fn assign_breaches(&mut self, chunk: &Chunk, cases: &Range<u64>, before: &Module, judgement: &mut Judgement) {
        let is_breach = |ruling: &Ruling| ruling.conclusion.verdict() == Verdict::Contract;
        // SPIR-V's helpers and variables have no names that tell whose they are.
        let is_wanted = before.dialect != Dialect::Spirv && judgement.rulings.iter().any(is_breach);
        let (true, Some(after)) = (is_wanted, &judgement.after) else { return };
        let plan = self.search.plan;
        let breach = |case| {
            let seed = plan.seed_of(case);
            let owner = judgement.rulings.iter().find(|ruling| generate::seed_of(&ruling.function) == Some(seed))?;
            let (before, after) = (generate::case_in(before, seed), generate::case_in(&after.module, seed));
            let fault = self.judge.breach(chunk.subject(case), &before, &after, plan.input_seed(case))?;
            Some(Ruling { conclusion: fault.into(), ..owner.clone() })
        };
        let breaches: Vec<Ruling> = cases.clone().filter_map(breach).collect();
        if !breaches.is_empty() {
            judgement.rulings.retain(|ruling| !is_breach(ruling));
            judgement.rulings.extend(breaches);
        }
    }

    fn conclude_single(&mut self, chunk: &Chunk, case: u64, before: &Source, judgement: Judgement) -> Result<bool> {
        let failed = judgement.worst_fault().is_some() || !judgement.unjudged.is_empty();
        if failed {
            let failure =
                Failure::of(chunk.subject(case), before.clone(), self.search.plan.input_seed(case), judgement.clone());
            self.note_failure(chunk, case, case..case + 1, failure)?;
        } else if self.learns()
            && let Some(after) = &judgement.after
        {
            self.learn(chunk, case, &Shapes::of_module(&before.module), &Shapes::of_module(&after.module));
        }
        self.note_fate(chunk, case, &before.module, &Vec::from_iter(&judgement.rulings), &judgement);
        self.counter.single(&before.module, &judgement);
        self.left.start = case + 1;
        Ok(failed)
    }

    fn conclude_group(
        &mut self,
        chunk: &Chunk,
        cases: Range<u64>,
        before: &Source,
        after: &Source,
        judgement: &Judgement,
    ) -> Result<bool> {
        let mut rulings = FxHashMap::<_, Vec<&Ruling>>::default();
        judgement
            .rulings
            .iter()
            .for_each(|ruling| rulings.entry(generate::seed_of(&ruling.function)).or_default().push(ruling));
        let (mut shapes_before, mut shapes_after) = (shapes_by_seed(&before.module), shapes_by_seed(&after.module));
        self.counter.module(&before.module, judgement);
        for case in cases.clone() {
            let seed = self.search.plan.seed_of(case);
            let rulings = rulings.remove(&Some(seed)).unwrap_or_default();
            let (old, new) = (shapes_before(seed), shapes_after(seed));
            if let Some(ruling) =
                rulings.iter().find(|ruling| ruling.fault().is_some() || judgement.unjudged(&ruling.function).is_some())
            {
                match self.alone(chunk, case, judgement.only(ruling))? {
                    Some(failure) if failure.after.is_none() && failure.function == ruling.function => {
                        let changes = Changes::in_company(&failure, &before.module, &after.module);
                        self.enter(chunk, case, case..case + 1, &failure, changes)?;
                    }
                    Some(failure) => self.note_failure(chunk, case, case..case + 1, Some(failure))?,
                    None => {
                        let seed = self.search.plan.input_seed(cases.start);
                        self.note_failure(
                            chunk,
                            case,
                            cases.clone(),
                            Failure::at(chunk.subject(case), before, seed, judgement, ruling),
                        )?;
                    }
                }
            } else if self.learns() {
                self.learn(chunk, case, &old, &new);
            }
            self.note_fate(chunk, case, &before.module, &rulings, judgement);
            self.counter.case(old.digest != new.digest, rulings);
            self.left.start = case + 1;
            if self.must_pause() {
                break;
            }
        }
        Ok(judgement.worst_fault().is_some())
    }

    /// The failure of one case in a module of its own. A known symptom is taken on trust until the case is reduced.
    fn alone(&mut self, chunk: &Chunk, case: u64, in_company: Judgement) -> Result<Option<Failure>> {
        let (before, seed) = (Source::from(chunk.module(&(case..case + 1))), self.search.plan.input_seed(case));
        let is_known = |failure: &Failure| self.search.triage.knows(&failure.symptom());
        if self.search.plan.feedback
            && chunk.subject(case).baseline().is_none()
            && chunk.subject(case).stepwise(before.format())?.is_none_or(|subject| subject.steps().len() == 1)
            && let Some(failure) = Failure::of(chunk.subject(case), before.clone(), seed, in_company)
            && let Some(failure) = Some(with_symptom(&mut self.judge, failure)?).filter(is_known)
        {
            return Ok(Some(failure));
        }
        let judgement = self.judge.judge(chunk.subject(case), &before, seed)?;
        self.counter.run();
        Ok(Failure::of(chunk.subject(case), before, seed, judgement))
    }

    /// Runs the parts of a group that failed or was declined as a whole.
    fn split(&mut self, chunk: &Chunk, cases: Range<u64>, before: Source, judgement: Judgement) -> Result<bool> {
        // Every part with the case that hangs would take the whole time limit again.
        let hung = judgement.worst_fault().is_some_and(|(_, fault)| fault.verdict == Verdict::Hang)
            || judgement.unjudged.iter().any(|it| it.why == Unjudged::ValidatorStopped);
        let size = if hung { 1 } else { (cases.end - cases.start).div_ceil(PARTS) };
        let mut explained = false;
        for start in cases.clone().step_by(size as usize) {
            if self.must_pause() {
                return Ok(true);
            }
            explained |= self.examine(chunk, start..cases.end.min(start + size))?;
        }
        // A group may be too slow only because it is large. Any other fault that needs company is a finding too.
        if explained || hung || self.left.start < cases.end {
            return Ok(explained);
        }
        self.counter.malfunction(&judgement);
        self.results.declined_groups += u32::from(judgement.unjudged.iter().any(|it| it.why == Unjudged::Refused));
        let failure =
            Failure::of(chunk.subject(cases.start), before, self.search.plan.input_seed(cases.start), judgement);
        let failed = failure.is_some();
        self.note_failure(chunk, cases.start, cases, failure).map(|()| failed)
    }

    /// Notes that `case` failed in the module of `cases`.
    fn note_failure(&mut self, chunk: &Chunk, case: u64, cases: Range<u64>, failure: Option<Failure>) -> Result<()> {
        let Some(failure) = failure else { return Ok(()) };
        let mut own_judge =
            (cases.end - cases.start > 1).then(|| Judge::new(self.search.plan.settings.only(&failure.function)));
        let failure = with_symptom(own_judge.as_mut().unwrap_or(&mut self.judge), failure)?;
        let changes = if self.search.plan.feedback { Changes::of(&failure) } else { Changes::default() };
        self.enter(chunk, case, cases, &failure, changes)
    }

    /// The same for a failure whose symptom is complete.
    fn enter(
        &mut self,
        chunk: &Chunk,
        case: u64,
        cases: Range<u64>,
        failure: &Failure,
        changes: Changes,
    ) -> Result<()> {
        let failed = FailingCase {
            case,
            only: (cases.end - cases.start > 1).then(|| failure.function.clone()),
            cases,
            seed: failure.seed,
            seconds: self.search.origin.elapsed().as_secs_f64(),
            symptom: failure.symptom(),
            needs_one_only: failure.fault.origin.is_cause() || !failure.fault.verdict.is_finding(),
            is_slow: failure.takes_the_time_limit(),
            kinds: InstKinds::of_module(&failure.before.module),
            changes,
            aim: None,
            is_probe: false,
            stays_whole: false,
            features: chunk.features(case),
        };
        if self.search.save_first(failure, &failed)? {
            self.results.failing.push(failed);
        }
        Ok(())
    }

    /// `rulings` are those of `judgement` that are about the case.
    fn note_fate(&mut self, chunk: &Chunk, case: u64, module: &Module, rulings: &[&Ruling], judgement: &Judgement) {
        let plan = self.search.plan;
        if !plan.feedback || !plan.is_external() || case / plan.shard.count >= LEARNING_CASES {
            return;
        }
        let mut rulings = rulings.iter().filter(|ruling| ruling.function != compare::GLOBALS);
        let reason =
            |ruling: &&Ruling| match ruling.fault().or(judgement.unjudged(&ruling.function).map(|it| &it.fault)) {
                Some(fault) => fault.origin.text().unwrap_or(&fault.kind).to_owned(),
                None => generalised(&ruling.conclusion.reason().unwrap_or_default()),
            };
        let is_compared = rulings.clone().any(|ruling| ruling.conclusion.verdict().is_compared());
        let loss = if is_compared { None } else { rulings.next().map(reason) };
        let loss = loss.map(|reason| Loss { reason, spreads: !judgement.compared });
        let is_its = |function: &&passproof_ir::Function| {
            generate::seed_of(&module.symbols[function.name]).is_none_or(|seed| seed == plan.seed_of(case))
        };
        let traits =
            |features| omissions::traits(module, module.funcs().map(|func| &module[func]).filter(is_its), features);
        self.results.fates.extend(chunk.features(case).map(|features| Fate { case, traits: traits(features), loss }));
    }

    /// Built-in passes are cheaper to run than to learn from.
    fn learns(&self) -> bool {
        self.search.plan.feedback && self.search.plan.runs_a_tool()
    }

    fn learn(&mut self, chunk: &Chunk, case: u64, before: &Shape, after: &Shape) {
        let behaviours = self.search.feedback.unseen(before, after);
        if !behaviours.is_empty() {
            self.results.new_behaviours.push(NewBehaviour { case, recipe: chunk.recipe(case), behaviours });
        }
    }
}

/// Gives the shape of the case with each seed in a module of many.
fn shapes_by_seed(module: &Module) -> impl FnMut(u64) -> Shape {
    let entry_points = module.shader.entry_points.iter().map(|entry| (entry.name, entry.func));
    let functions =
        module.funcs().filter(|&func| !module[func].linkage.is_local()).map(|func| (module[func].name, func));
    let mut roots = FxHashMap::<_, Vec<Func>>::default();
    for (name, func) in entry_points.chain(functions) {
        roots.entry(generate::seed_of(&module.symbols[name])).or_default().push(func);
    }
    let mut shapes = Shapes::new(module);
    move |seed| shapes.reached_from(roots.remove(&Some(seed)).unwrap_or_default())
}
