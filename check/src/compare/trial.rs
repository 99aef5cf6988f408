//! Running both programs on the same inputs, and making sure of a difference.

use std::time::Instant;

use passproof_interp::Pair;
use passproof_interp::concrete::{Datum, Halt, Inputs, Interpreter, Job, Outcome, Tracking, lanes_of};
use passproof_interp::program::Latitude;
use passproof_ir::Module;

use super::evidence::Tally;
use super::latitude::{has_latitude, may_absorb_constant, may_overflow_anyway, moderate_lanes, only_atomics_regroup};
use super::refinement::{Mismatch, Outcomes};
use super::trace::{shows_more, undefined_after_calls};
use super::weakening::may_weaken;
use super::{CompareOptions, Counterexample, Observe, Reason};

/// How often a loop goes round before we try to show that it never ends.
const ENDLESS_AFTER: [u32; 2] = [40, 1100];
/// How many times as long as BEFORE we let AFTER run: at first, and before we say that it does not finish.
const PATIENCE: [u64; 2] = [16, 2048];

/// The instructions, summed over lanes, that one round may run with latitude followed. Each costs some fifty plain ones.
const MOST_FOLLOWED: u64 = 40_000;

/// How the lanes of one run came out.
#[derive(Default)]
pub(super) struct Lanes {
    pub agreed: u64,
    /// Each lane that did not, with how it parts.
    pub mismatches: Vec<(usize, Mismatch)>,
}

impl Lanes {
    pub fn suspect(&self) -> u64 {
        self.mismatches.iter().fold(0, |lanes, (lane, _)| lanes | 1 << lane)
    }

    fn difference(&self) -> Option<Mismatch> {
        self.mismatches.iter().find(|(_, mismatch)| mismatch.doubt().is_none()).map(|(_, mismatch)| mismatch.clone())
    }

    fn doubt(&self) -> Option<Reason> {
        self.mismatches.iter().find_map(|(_, mismatch)| mismatch.doubt())
    }
}

/// What holds for all the runs of one pair.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub modules: [&'a Module; 2],
    pub pair: &'a Pair,
    pub options: &'a CompareOptions,
    pub deadline: Option<Instant>,
    pub fuel: u64,
    /// AFTER has taken its freedoms in its steps, so a plain run of it is a fair witness.
    pub is_adversary: bool,
    pub latitude: Latitude,
    pub synchronisation: bool,
    pub patience: u64,
}

impl<'a> Setting<'a> {
    pub fn new(
        modules: [&'a Module; 2],
        pair: &'a Pair,
        options: &'a CompareOptions,
        deadline: Option<Instant>,
        fuel: u64,
    ) -> Setting<'a> {
        let synchronisation = options.observe == Observe::Everything && may_weaken(pair);
        Setting {
            modules,
            pair,
            options,
            deadline,
            fuel,
            is_adversary: false,
            latitude: pair.before.latitude(),
            synchronisation,
            patience: PATIENCE[0],
        }
    }

    fn job(&self, inputs: &'a Inputs, lanes: u64, tracking: Tracking) -> Job<'a> {
        let tracking = Tracking { synchronisation: self.synchronisation, ..tracking };
        Job {
            program: &self.pair.before,
            interface: &self.pair.interface,
            inputs,
            lanes,
            tracking,
            fuel: self.fuel,
            deadline: self.deadline,
        }
    }
}

#[derive(Default)]
pub(super) struct Trial {
    pub interpreter: Interpreter,
    pub before: Outcome,
    /// The last plain run of AFTER, and the last that followed latitude.
    plain: Outcome,
    pub after: Outcome,
    /// The lanes in which the first is a fair witness, once the second has been made.
    fair: Option<u64>,
}

/// With this, a difference is one that nothing explains.
fn everything() -> Tracking {
    Tracking { undef: true, latitude: true, made_up: true, ..Tracking::default() }
}

impl Trial {
    pub fn outcomes<'a>(&'a self, setting: &Setting<'a>, inputs: &'a Inputs) -> Outcomes<'a> {
        let (after, plain) = self.fair.map_or((&self.plain, None), |fair| (&self.after, Some((&self.plain, fair))));
        Outcomes {
            pair: setting.pair,
            inputs,
            before: &self.before,
            after,
            plain,
            latitude: setting.latitude,
            observe: setting.options.observe,
        }
    }

    fn rule(&self, setting: &Setting, inputs: &Inputs) -> Lanes {
        let mut lanes = Lanes::default();
        let compared =
            self.outcomes(setting, inputs).mismatches(|lane, mismatch| lanes.mismatches.push((lane, mismatch)));
        Lanes { agreed: compared & !lanes.suspect(), ..lanes }
    }

    /// Runs AFTER on the lanes in which BEFORE, which has just run, got anywhere. Returns false if there are none.
    fn run_after(&mut self, setting: &Setting, job: Job, tracking: Tracking) -> bool {
        let (program, lanes) =
            (&setting.pair.after, self.before.finished | undefined_after_calls(job.program, &self.before, job.inputs));
        // One copy of BEFORE's may have become a loop over all the bytes of a buffer.
        let copied = if job.program.bulks.is_empty() { 0 } else { job.inputs.sizes.iter().flatten().sum() };
        let fuel = (self.before.dispatched + copied) * setting.patience + 4 * program.origins.len() as u64 + 10_000;
        let job = Job {
            program,
            lanes,
            fuel,
            tracking: Tracking { synchronisation: setting.synchronisation, ..tracking },
            ..job
        };
        if lanes != 0 {
            self.interpreter.run(&job, if tracking.latitude { &mut self.after } else { &mut self.plain });
        }
        lanes != 0
    }

    /// One run of each side that follows only BEFORE's `undef`.
    pub fn plain(&mut self, setting: &Setting, inputs: &Inputs, lanes: u64) -> Lanes {
        self.plain_under(setting, inputs, lanes, Tracking::default())
    }

    fn plain_under(&mut self, setting: &Setting, inputs: &Inputs, lanes: u64, tracking: Tracking) -> Lanes {
        let job = setting.job(inputs, lanes, Tracking { undef: true, endless_after: None, ..tracking });
        self.interpreter.run(&job, &mut self.before);
        self.fair = None;
        if self.run_after(setting, job, tracking) { self.rule(setting, inputs) } else { Lanes::default() }
    }

    /// Runs again, following what the language leaves open, some of the lanes of the last plain run.
    fn tracked(&mut self, setting: &Setting, inputs: &Inputs, lanes: u64, tracking: Tracking) -> Lanes {
        let job = setting.job(inputs, lanes, Tracking { endless_after: None, ..tracking });
        self.interpreter.run(&job, &mut self.before);
        // An adversary with no kind of freedom that BEFORE lacks may only have overflowed in a permitted regrouping.
        let is_permitted = || setting.latitude.contains(setting.pair.after.latitude().freedoms() | Latitude::REGROUP);
        let is_exact = setting.is_adversary && !is_permitted() || !has_latitude(&setting.pair.before);
        let invents = tracking.made_up && setting.pair.after.opaques.iter().any(|opaque| opaque.made_up);
        self.fair = Some(match () {
            _ if invents => 0,
            _ if is_exact => lanes,
            _ if may_overflow_anyway(setting.pair) => 0,
            _ => moderate_lanes(setting.pair, inputs, lanes & !self.before.precarious),
        });
        // A rewrite may spend the flags that allowed it. Latitude that only AFTER has is no excuse.
        let (granted, withheld) =
            (setting.latitude & Latitude::REWRITES, Latitude::all().freedoms() - setting.latitude);
        let is_alone = inputs.launch.all_invocations() == 1 && only_atomics_regroup(&setting.pair.before);
        let granted = if setting.is_adversary || is_alone { Latitude::empty() } else { granted };
        if self.run_after(setting, job, Tracking { undef: false, granted, withheld, ..tracking }) {
            self.rule(setting, inputs)
        } else {
            Lanes::default()
        }
    }

    /// The lanes that disagreed in the last plain run, in batches that can be afforded. Those that differ by more than rounding come
    /// first, and among them those whose floats are ordinary; but one that may only have rounded differently is kept for evidence.
    fn worth_following(&self, setting: &Setting, inputs: &Inputs, first: &Lanes, cost: u64) -> Vec<u64> {
        let suspects = first.suspect();
        let affordable = (MOST_FOLLOWED / cost).max(if cost > 10 * MOST_FOLLOWED { 1 } else { 2 }) as usize;
        if affordable >= suspects.count_ones() as usize {
            return vec![suspects];
        }
        let others = first.mismatches.iter().filter(|(_, mismatch)| !matches!(mismatch, Mismatch::Leaf { .. }));
        let far = others.fold(self.outcomes(setting, inputs).far_apart() & suspects, |far, (lane, _)| far | 1 << lane);
        let moderate = moderate_lanes(setting.pair, inputs, suspects);
        let near = lanes_of(moderate & !far).chain(lanes_of(suspects & !far));
        // Each round begins at another lane, so that no style of input is always left out.
        let turn = (inputs.salts[0] % 64) as u32;
        let from_turn = |mask: u64| lanes_of(mask.rotate_right(turn)).map(move |lane| (lane + turn as usize) % 64);
        let order = near
            .take(usize::from(affordable > 1))
            .chain(from_turn(far & moderate))
            .chain(from_turn(far & !moderate))
            .chain(from_turn(suspects & !far));
        Vec::from_iter(order)
            .chunks(affordable)
            .map(|batch| batch.iter().fold(0, |lanes, lane| lanes | 1 << lane))
            .collect()
    }

    /// Settles the lanes in which the last plain run disagreed. Without a counterexample, returns those that turn out to show
    /// something new, and why some remain in doubt.
    pub fn confirm(
        &mut self,
        setting: &Setting,
        inputs: &Inputs,
        first: &Lanes,
        tally: &mut Tally,
    ) -> Result<(u64, Option<Reason>), Box<Counterexample>> {
        let cost = (self.before.executed / u64::from(self.before.finished.count_ones()).max(1)).max(1);
        let (mut novel, mut doubt, mut spent) = (0, None, 0);
        for suspects in self.worth_following(setting, inputs, first, cost) {
            let (more, reason) = self.follow(setting, inputs, first, suspects, tally)?;
            (novel, doubt, spent) = (novel | more, doubt.or(reason), spent + self.before.executed);
            // A run that gives up at an early branch has cost little, and has shown nothing.
            if self.before.finished != 0 || spent > cost {
                break;
            }
        }
        Ok((novel, doubt))
    }

    fn follow(
        &mut self,
        setting: &Setting,
        inputs: &Inputs,
        first: &Lanes,
        suspects: u64,
        tally: &mut Tally,
    ) -> Result<(u64, Option<Reason>), Box<Counterexample>> {
        let second = self.tracked(setting, inputs, suspects, everything());
        let novel = tally.add(&self.outcomes(setting, inputs), second.agreed);
        let lost = suspects & !second.agreed & !second.suspect();
        first
            .mismatches
            .iter()
            .filter(|(lane, _)| lost >> lane & 1 == 1)
            .for_each(|(_, mismatch)| tally.add_undecided(setting.pair, mismatch));
        let (mut doubt, explained) = (None, suspects & !second.suspect());
        let programs = [&setting.pair.before, &setting.pair.after];
        if explained != 0 && programs.iter().any(|program| program.opaques.iter().any(|opaque| opaque.made_up)) {
            let third = self.tracked(setting, inputs, explained, Tracking { made_up: false, ..everything() });
            doubt = third.doubt().or(third.difference().map(|_| Reason::MadeUp));
        }
        let mut slow = 0;
        for (lane, mismatch) in &second.mismatches {
            let is_slow = matches!(mismatch.doubt(), Some(Reason::AfterUnfinished(Halt::OutOfFuel)));
            slow += u32::from(is_slow);
            let reason = match mismatch.doubt() {
                _ if is_slow && slow > 2 => None,
                Some(reason) if !is_slow => Some(reason),
                _ => match self.counterexample(setting, inputs.lane(&setting.pair.interface, *lane)) {
                    Ok(found) => return Err(Box::new(found)),
                    Err(reason) => reason,
                },
            };
            doubt = doubt.or(reason);
        }
        Ok((novel, doubt))
    }

    /// How one lane of inputs parts, under one kind of device.
    fn mismatch(&mut self, setting: &Setting, inputs: &Inputs, tracking: Tracking) -> Result<Mismatch, Option<Reason>> {
        let plain = self.plain_under(
            setting,
            inputs,
            1,
            Tracking { latitude: false, made_up: false, undef: false, ..tracking },
        );
        // Following latitude makes no run end, and takes fifty times as long.
        let is_futile =
            setting.patience == PATIENCE[1] && matches!(plain.doubt(), Some(Reason::AfterUnfinished(Halt::OutOfFuel)));
        if plain.mismatches.is_empty() || is_futile {
            return Err(plain.doubt());
        }
        let lanes = self.tracked(setting, inputs, 1, tracking);
        let difference = lanes.difference().ok_or_else(|| lanes.doubt())?;
        let traces = [&self.before, &self.after].map(|outcome| &outcome.traces[0][..]);
        if shows_more([&setting.pair.before, &setting.pair.after], traces) {
            return Err(Some(Reason::MadeUp));
        }
        Ok(difference)
    }

    /// The difference that one lane of inputs shows on every device, or else why it is in doubt.
    pub fn sure_mismatch(&mut self, setting: &Setting, inputs: &Inputs) -> Result<Mismatch, Option<Reason>> {
        let before = &setting.pair.before;
        if setting.latitude.contains(Latitude::ROUNDING) {
            // Where the direction of rounding is open, a compiler may fold a constant in any.
            if let Err(None) =
                self.mismatch(setting, inputs, Tracking { rounding: Latitude::TOWARD_ZERO, ..everything() })
            {
                return Err(None);
            }
        }
        // With the rounding open, no sum that cancels is taken to be exact.
        if may_absorb_constant(before) && !self.plain(setting, inputs, 1).mismatches.is_empty() {
            let inexact = Tracking { granted: Latitude::ROUNDING, ..everything() };
            if self.tracked(setting, inputs, 1, inexact).agreed != 0 {
                return Err(None);
            }
        }
        if before.launches.open_reconvergence
            && [before, &setting.pair.after].iter().any(|it| it.collectives.iter().any(|it| it.token.is_some()))
        {
            let mut late = inputs.clone();
            late.launch.reconverges_late = !inputs.launch.reconverges_late;
            if let Err(None) = self.mismatch(setting, &late, everything()) {
                return Err(None);
            }
        }
        let mut result = self.mismatch(setting, inputs, everything());
        for endless_after in ENDLESS_AFTER {
            if matches!(result, Err(Some(Reason::AfterUnfinished(Halt::OutOfFuel)))) {
                let setting = Setting {
                    patience: if endless_after == ENDLESS_AFTER[0] { PATIENCE[0] } else { PATIENCE[1] },
                    ..*setting
                };
                result = match self.mismatch(
                    &setting,
                    inputs,
                    Tracking { endless_after: Some(endless_after), ..everything() },
                ) {
                    // The loop was widened too soon, so only a plain run can tell.
                    Err(None) => self.mismatch(&Setting { patience: PATIENCE[1], ..setting }, inputs, everything()),
                    other => other,
                };
            }
        }
        result
    }

    /// What one lane of inputs shows, if it shows a difference; otherwise why it is in doubt, if it is.
    pub fn counterexample(&mut self, setting: &Setting, mut inputs: Inputs) -> Result<Counterexample, Option<Reason>> {
        let stride = inputs.sample.take().map_or(1, |sample| 2 * u64::from(sample.stride));
        let setting = &Setting { fuel: setting.fuel * stride, ..*setting };
        let (interface, mut mismatch) = (&setting.pair.interface, self.sure_mismatch(setting, &inputs)?);
        let mut doubted = interface
            .ids()
            .filter(|&port| interface[port].only_default_is_sure && inputs.sizes[port.index()].is_some())
            .peekable();
        if let Some(&first) = doubted.peek() {
            for port in doubted.collect::<Vec<_>>() {
                match interface[port].default {
                    Some(default) => inputs.values.set(interface[port].leaves.start as usize, 0, Datum::of(default)),
                    None => inputs.sizes[port.index()] = None,
                }
            }
            mismatch = self
                .sure_mismatch(setting, &inputs)
                .map_err(|_| Some(Reason::NeedsOtherState(interface[first].key.clone())))?;
        }
        if setting.options.explain && self.shrink(setting, &mut inputs, &mismatch) {
            mismatch = self.sure_mismatch(setting, &inputs)?;
        }
        Ok(self.describe(setting, &inputs, mismatch))
    }

    fn describe(&mut self, setting: &Setting, inputs: &Inputs, mismatch: Mismatch) -> Counterexample {
        let mut counterexample = Counterexample::new(setting, inputs, mismatch, [&self.before, &self.after]);
        if setting.options.explain {
            counterexample.locate(setting, inputs, &mut self.interpreter);
        }
        counterexample
    }

    /// If BEFORE never ends on one lane of inputs, AFTER may not be undefined on it. If AFTER ends, that is only a doubt.
    pub fn endless_counterexample(
        &mut self,
        setting: &Setting,
        inputs: &Inputs,
    ) -> Result<Counterexample, Option<Reason>> {
        let job = setting.job(inputs, 1, Tracking { endless_after: Some(ENDLESS_AFTER[0]), ..everything() });
        self.interpreter.run(&job, &mut self.before);
        if self.before.stops[0].is_none_or(|stop| stop.halt != Halt::Endless) {
            return Err(None);
        }
        self.interpreter.run(
            &Job { program: &setting.pair.after, tracking: Tracking { undef: false, ..job.tracking }, ..job },
            &mut self.after,
        );
        match self.after.stops[0] {
            None => Err(Some(Reason::EndsSooner)),
            Some(stop) if matches!(stop.halt, Halt::Undefined(_)) => {
                Ok(self.describe(setting, inputs, Mismatch::Ends(stop)))
            }
            Some(_) => Err(None),
        }
    }
}
