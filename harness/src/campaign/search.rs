//! One thread's part of the search: it runs groups of cases, and splits a group until each fault has its own case.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use passproof_generate::{self as generate, Features};
use passproof_ir::{Dialect, Func, Module};
use passproof_record::{Sighting, Subfolder, Tally};
use passproof_reduce::{InstKinds, omission};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};
use rustc_hash::FxHashMap;

use super::cases::Lot;
use super::guide::{Guide, Novelty};
use super::ledger::{Ledger, Suspect};
use super::{Context, Plan};
use crate::counter::Counter;
use crate::error::{Error, Result};
use crate::failure::Failure;
use crate::judge::{Judge, Judgement};
use crate::shape::{Shape, Shapes};
use crate::source::Source;
use crate::{Ruling, Verdict, interrupt};

/// Into four, a group with one bad case takes as many runs as halving does, and one with many takes fewer.
const PARTS: u64 = 4;
/// At most one case in this many is run again for each symptom. Past that, new cases are the better use of a run.
const PROBED_ONE_IN: u64 = 16;

/// What the threads of one search share.
pub(super) struct Search<'a> {
    pub plan: &'a Plan,
    pub context: Context<'a>,
    pub guide: &'a Guide,
    pub ledger: &'a Ledger,
    /// How many cases the earlier rounds had.
    pub cases: u64,
    pub deadline: Option<Instant>,
    /// When the campaign would have started, had it never paused.
    pub origin: Instant,
    /// The first failure with each symptom that the ledger has no finding for.
    pub pending: Mutex<BTreeMap<String, Sighting>>,
    pub stopped: AtomicBool,
}

/// What some cases gave.
#[derive(Default)]
pub(super) struct Harvest {
    pub tally: Tally,
    pub suspects: Vec<Suspect>,
    pub novelties: Vec<Novelty>,
    /// The features of each case that the tool declined.
    pub declined: Vec<Features>,
}

impl Harvest {
    pub fn merge(&mut self, other: Harvest) {
        self.tally.merge(&other.tally);
        self.suspects.extend(other.suspects);
        self.novelties.extend(other.novelties);
        self.declined.extend(other.declined);
    }
}

pub(super) struct Searcher<'a> {
    search: &'a Search<'a>,
    judge: Judge,
    counter: Counter,
    harvest: Harvest,
    /// The cases of the lot that are still to do. They are done in order.
    left: Range<u64>,
    first: u64,
}

impl Search<'_> {
    pub fn is_over(&self) -> bool {
        self.stopped.load(Ordering::Relaxed)
            || interrupt::requested()
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Nearly every case has all that a frequent fault needs, so only a run without that tells if it has a rare one.
    fn look_past_known_causes(&self, failure: &Failure, suspect: &mut Suspect, judge: &Judge) -> Result<()> {
        if suspect.telling || !self.plan.feedback || !self.plan.reduce || self.ledger.causes(suspect).next().is_none() {
            return Ok(());
        }
        let mut rng = SmallRng::seed_from_u64(self.plan.seed_of(suspect.case));
        let is_worth_a_run = rng.random_range(0..=self.ledger.count_of(&suspect.symptom)) <= self.cases / PROBED_ONE_IN;
        if is_worth_a_run
            && let Some(omitted) =
                omission::choose(&failure.before.module, self.ledger.causes(suspect), self.ledger.needs(), &mut rng)
            && let Some(other) = crate::reducing::without(failure, &omitted, judge.settings())?
        {
            (suspect.omitted, suspect.traits) = (Some(omitted), InstKinds::of_module(&other.before.module));
        }
        Ok(())
    }

    /// Saves `failure` at once if nothing like it is on disk.
    fn secure(&self, failure: &Failure, suspect: &Suspect, judge: &Judge) -> Result<()> {
        if self.ledger.knows(&suspect.symptom) {
            return Ok(());
        }
        let mut pending = super::lock(&self.pending);
        if !pending.contains_key(&suspect.symptom) {
            let finding = failure.finding(judge.settings());
            let folder = self.context.folder.add(Subfolder::Pending, &finding)?;
            let sighting = Sighting::new(&finding, &folder, self.context.known, suspect.case, suspect.seconds);
            pending.insert(suspect.symptom.clone(), sighting);
            if self.plan.max_findings.is_some_and(|most| self.ledger.failing(pending.values()) >= most) {
                self.stopped.store(true, Ordering::Relaxed);
            }
        }
        Ok(())
    }
}

impl<'a> Searcher<'a> {
    pub fn new(search: &'a Search<'a>) -> Searcher<'a> {
        let (judge, counter) = (Judge::new(search.plan.settings.clone()), Counter::default());
        Searcher { search, judge, counter, harvest: Harvest::default(), left: 0..0, first: 0 }
    }

    /// Runs cases of one lot until the search is over. Gives what they gave, those that are left, and any error.
    pub fn run(&mut self, cases: Range<u64>) -> (Harvest, Range<u64>, Result<()>) {
        let lot = Lot::of(cases.start, self.search.plan, self.search.guide);
        (self.first, self.left) = (cases.start, cases);
        let mut result = Ok(());
        while result.is_ok() && !self.left.is_empty() && !self.must_pause() {
            result = self.examine(&lot, lot.next_group(&self.left)).map(drop);
        }
        let result = if matches!(result, Err(Error::Interrupted)) { Ok(()) } else { result };
        (Harvest { tally: self.counter.take(), ..std::mem::take(&mut self.harvest) }, self.left.clone(), result)
    }

    /// At least one case is finished, or a slow tool would make no headway in short turns.
    fn must_pause(&self) -> bool {
        self.left.start > self.first && self.search.is_over()
    }

    /// Says whether any of the cases failed.
    fn examine(&mut self, lot: &Lot, cases: Range<u64>) -> Result<bool> {
        let (before, seed) = (Source::from(lot.module(&cases)), self.search.plan.input_seed(cases.start));
        let mut judgement = self.judge.judge(&lot.subject, &before, seed)?;
        self.counter.run();
        if cases.end - cases.start == 1 {
            return self.conclude_single(lot, cases.start, before, judgement);
        }
        self.assign_breaches(lot, &cases, &before.module, &mut judgement);
        let shared_fault = judgement.faults().any(|(ruling, _)| generate::seed_of(&ruling.function).is_none());
        match &judgement.after {
            Some(after) if judgement.compared && !shared_fault => {
                self.conclude_group(lot, cases, &before, after, &judgement)
            }
            _ => self.split(lot, cases, before, judgement),
        }
    }

    /// A broken contract is a ruling on the whole module. Finding its cases here saves running the tool on the parts.
    fn assign_breaches(&mut self, lot: &Lot, cases: &Range<u64>, before: &Module, judgement: &mut Judgement) {
        let is_breach = |ruling: &Ruling| ruling.conclusion.verdict() == Verdict::Contract;
        // SPIR-V's helpers and variables have no names that tell whose they are.
        let is_wanted = before.dialect != Dialect::Spirv && judgement.rulings.iter().any(is_breach);
        let Some(after) = judgement.after.as_ref().filter(|_| is_wanted) else { return };
        let plan = self.search.plan;
        let breach = |case| {
            let seed = plan.seed_of(case);
            let owner = judgement.rulings.iter().find(|ruling| generate::seed_of(&ruling.function) == Some(seed))?;
            let (before, after) = (generate::case_in(before, seed), generate::case_in(&after.module, seed));
            let fault = self.judge.breach(&lot.subject, &before, &after, plan.input_seed(case))?;
            Some(Ruling { conclusion: fault.into(), ..owner.clone() })
        };
        let breaches: Vec<Ruling> = cases.clone().filter_map(breach).collect();
        if !breaches.is_empty() {
            judgement.rulings.retain(|ruling| !is_breach(ruling));
            judgement.rulings.extend(breaches);
        }
    }

    fn conclude_single(&mut self, lot: &Lot, case: u64, before: Source, judgement: Judgement) -> Result<bool> {
        let failed = judgement.worst_fault().is_some();
        if failed {
            let failure =
                Failure::of(&lot.subject, before.clone(), self.search.plan.input_seed(case), judgement.clone());
            self.suspect(lot, case, case..case + 1, failure)?;
        } else if self.learns() {
            match judgement.after.as_ref().filter(|_| judgement.compared) {
                Some(after) => {
                    self.learn(lot, case, &Shapes::of_module(&before.module), &Shapes::of_module(&after.module))
                }
                None => self.harvest.declined.extend(lot.features(case)),
            }
        }
        self.counter.single(&before.module, &judgement);
        self.left.start = case + 1;
        Ok(failed)
    }

    fn conclude_group(
        &mut self,
        lot: &Lot,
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
            if let Some(ruling) = rulings.iter().find(|ruling| ruling.fault().is_some()) {
                match self.alone(lot, case, ruling)? {
                    Some(failure) => self.suspect(lot, case, case..case + 1, Some(failure))?,
                    None => {
                        let seed = self.search.plan.input_seed(cases.start);
                        self.suspect(
                            lot,
                            case,
                            cases.clone(),
                            Failure::at(&lot.subject, before, seed, judgement, ruling),
                        )?;
                    }
                }
            } else if self.learns() {
                self.learn(lot, case, &old, &new);
            }
            self.counter.case(old.digest != new.digest, rulings);
            self.left.start = case + 1;
            if self.must_pause() {
                break;
            }
        }
        Ok(judgement.worst_fault().is_some())
    }

    /// The failure of one case in a module of its own. A known symptom is taken on trust until the case is reduced.
    fn alone(&mut self, lot: &Lot, case: u64, in_company: &Ruling) -> Result<Option<Failure>> {
        let (before, seed) = (Source::from(lot.module(&(case..case + 1))), self.search.plan.input_seed(case));
        let is_known = |failure: &Failure| self.search.ledger.knows(&Suspect::symptom_of(failure));
        if self.search.plan.feedback
            && lot.subject.steps().len() <= 1
            && let Some(failure) = Failure::presumed(&lot.subject, before.clone(), seed, in_company).filter(is_known)
        {
            return Ok(Some(failure));
        }
        let judgement = self.judge.judge(&lot.subject, &before, seed)?;
        self.counter.run();
        Ok(Failure::of(&lot.subject, before, seed, judgement))
    }

    /// Runs the parts of a group that failed or was declined as a whole.
    fn split(&mut self, lot: &Lot, cases: Range<u64>, before: Source, judgement: Judgement) -> Result<bool> {
        // Every part with the case that hangs would take the whole time limit again.
        let hung = judgement.worst_fault().is_some_and(|(_, fault)| fault.verdict == Verdict::Hang);
        let size = if hung { 1 } else { (cases.end - cases.start).div_ceil(PARTS) };
        let mut explained = false;
        for start in cases.clone().step_by(size as usize) {
            if self.must_pause() {
                return Ok(true);
            }
            explained |= self.examine(lot, start..cases.end.min(start + size))?;
        }
        // A group may be too slow only because it is large. Any other fault that needs company is a finding too.
        if explained || hung || self.left.start < cases.end {
            return Ok(explained);
        }
        let failure = Failure::of(&lot.subject, before, self.search.plan.input_seed(cases.start), judgement);
        let failed = failure.is_some();
        self.suspect(lot, cases.start, cases, failure).map(|()| failed)
    }

    /// Notes that `case` failed in the module of `cases`.
    fn suspect(&mut self, lot: &Lot, case: u64, cases: Range<u64>, failure: Option<Failure>) -> Result<()> {
        let Some(failure) = failure else { return Ok(()) };
        let seconds = self.search.origin.elapsed().as_secs_f64();
        let only = (cases.end - cases.start > 1).then(|| failure.function.clone());
        let mut own_judge = only.as_ref().map(|function| Judge::new(self.search.plan.settings.only(function)));
        let judge = own_judge.as_mut().unwrap_or(&mut self.judge);
        let failure = judge.blame(failure)?;
        let mut suspect = Suspect {
            case,
            cases,
            only,
            seed: failure.seed,
            seconds,
            symptom: Suspect::symptom_of(&failure),
            telling: failure.fault.origin.is_cause(),
            omitted: None,
            traits: InstKinds::of_module(&failure.before.module),
            features: lot.features(case).map(|features| features.bits()),
        };
        self.search.secure(&failure, &suspect, judge)?;
        self.search.look_past_known_causes(&failure, &mut suspect, judge)?;
        self.harvest.suspects.push(suspect);
        Ok(())
    }

    /// Built-in passes are cheaper to run than to learn from.
    fn learns(&self) -> bool {
        self.search.plan.feedback && self.search.plan.runs_a_tool()
    }

    fn learn(&mut self, lot: &Lot, case: u64, before: &Shape, after: &Shape) {
        let behaviours = self.search.guide.unseen(before, after);
        if !behaviours.is_empty() {
            self.harvest.novelties.push(Novelty { case, recipe: lot.recipe(case), behaviours });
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
