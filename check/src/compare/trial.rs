//! Running both programs on the same inputs, and making sure of a difference.

use passproof_interp::Pair;
use passproof_interp::concrete::{Datum, Inputs, Interpreter, Job, Outcome, Tracking, lanes_of};
use passproof_interp::program::{ObjectFact, Program, Step};
use passproof_ir::Module;

use super::refinement::{Outcomes, Parting};
use super::{Counterexample, Options, Reason};

/// The most single runs spent on simplifying one counterexample, and the most instructions that they may dispatch.
const SHRINK_RUNS: u64 = 400;
const SHRINK_FUEL: u64 = 4_000_000;

const PLAIN: Tracking = Tracking { undef: true, latitude: false, made_up: false };
/// With this, a difference is one that nothing explains.
const EVERYTHING: Tracking = Tracking { undef: true, latitude: true, made_up: true };

/// How the lanes of one run came out.
#[derive(Default)]
pub(super) struct Lanes {
    pub agreed: u64,
    differing: u64,
    doubtful: u64,
    /// Those of the first lane that differs, and of the first doubtful one.
    parting: Option<Parting>,
    doubt: Option<Reason>,
}

impl Lanes {
    pub fn suspect(&self) -> u64 {
        self.differing | self.doubtful
    }
}

#[derive(Default)]
pub(super) struct Trial {
    pub interpreter: Interpreter,
    pub before: Outcome,
    pub after: Outcome,
}

impl Trial {
    pub fn plain(&mut self, pair: &Pair, inputs: &Inputs, lanes: u64, fuel: u64, options: &Options) -> Lanes {
        self.run(pair, inputs, lanes, fuel, PLAIN, options)
    }

    fn run(
        &mut self,
        pair: &Pair,
        inputs: &Inputs,
        lanes: u64,
        fuel: u64,
        tracking: Tracking,
        options: &Options,
    ) -> Lanes {
        let job = Job { program: &pair.before, interface: &pair.interface, inputs, lanes, tracking, fuel };
        self.interpreter.run(&job, &mut self.before);
        let mut result = Lanes::default();
        if self.before.finished == 0 {
            return result;
        }
        // Latitude that only AFTER has is no excuse.
        let tracking = Tracking { undef: false, latitude: tracking.latitude && has_latitude(&pair.before), ..tracking };
        let fuel = self.before.dispatched * 16 + 4 * pair.after.origins.len() as u64 + 10_000;
        self.interpreter
            .run(&Job { program: &pair.after, lanes: self.before.finished, tracking, fuel, ..job }, &mut self.after);
        let outcomes = Outcomes { pair, inputs, before: &self.before, after: &self.after, observe: options.observe };
        let compared = outcomes.partings(|lane, parting| match parting.doubt() {
            None => {
                (result.differing, result.parting) = (result.differing | 1 << lane, result.parting.or(Some(parting)))
            }
            doubt => (result.doubtful, result.doubt) = (result.doubtful | 1 << lane, result.doubt.take().or(doubt)),
        });
        Lanes { agreed: compared & !result.suspect(), ..result }
    }

    /// Settles the lanes in which a plain run disagreed. Without a counterexample, returns how many agree after all,
    /// and why some remain in doubt.
    pub fn confirm(
        &mut self,
        modules: [&Module; 2],
        pair: &Pair,
        inputs: &Inputs,
        suspects: u64,
        fuel: u64,
        options: &Options,
    ) -> Result<(u32, Option<Reason>), Box<Counterexample>> {
        let mut second = self.run(pair, inputs, suspects, fuel, EVERYTHING, options);
        for lane in lanes_of(second.differing) {
            if let Some(found) = self.counterexample(modules, pair, inputs.lane(&pair.interface, lane), fuel, options) {
                return Err(Box::new(found));
            }
        }
        let explained = suspects & !second.suspect();
        if explained != 0
            && [&pair.before, &pair.after].iter().any(|program| program.opaques.iter().any(|opaque| opaque.made_up))
        {
            let third = self.run(pair, inputs, explained, fuel, Tracking { made_up: false, ..EVERYTHING }, options);
            second.doubt = second.doubt.or(third.doubt).or((third.differing != 0).then_some(Reason::MadeUp));
        }
        Ok((second.agreed.count_ones(), second.doubt))
    }

    /// What one lane of inputs shows, if it shows a difference.
    pub fn counterexample(
        &mut self,
        modules: [&Module; 2],
        pair: &Pair,
        mut inputs: Inputs,
        fuel: u64,
        options: &Options,
    ) -> Option<Counterexample> {
        let mut parting = self.run(pair, &inputs, 1, fuel, EVERYTHING, options).parting?;
        if options.explain {
            self.shrink(pair, &mut inputs, parting, options);
            parting = self.run(pair, &inputs, 1, fuel, EVERYTHING, options).parting?;
        }
        let mut counterexample = Counterexample::new(modules, pair, &inputs, parting, [&self.before, &self.after]);
        if options.explain {
            counterexample.locate(modules, pair, &inputs, &mut self.interpreter);
        }
        Some(counterexample)
    }

    /// Sets to zero as much of the input as the same kind of difference can do without.
    fn shrink(&mut self, pair: &Pair, inputs: &mut Inputs, parting: Parting, options: &Options) {
        let kind = |parting: Parting| {
            (std::mem::discriminant(&parting), matches!(parting, Parting::Leaf { after, .. } if after.poison))
        };
        let fuel = self.before.dispatched * 2 + 1000;
        let runs = SHRINK_RUNS.min(SHRINK_FUEL / (fuel + pair.interface.leaves.len() as u64));
        let given = pair.interface.ids().filter(|port| inputs.sizes[port.index()].is_some());
        let mut pending: std::collections::VecDeque<_> =
            given.map(|port| inputs.leaves(&pair.interface, port)).collect();
        let is_number =
            |leaf: usize| !matches!(pair.interface.leaves[leaf].class, passproof_interp::interface::Class::Pointer(_));
        let mut done = 0;
        while let Some(range) = pending.pop_front().filter(|_| done < runs) {
            let old: Vec<_> = range
                .clone()
                .map(|leaf| (leaf, inputs.values.get(leaf, 0)))
                .filter(|&(leaf, datum)| is_number(leaf) && datum != Datum::of(0))
                .collect();
            if old.is_empty() {
                continue;
            }
            done += 1;
            old.iter().for_each(|&(leaf, _)| inputs.values.set(leaf, 0, Datum::of(0)));
            if self.run(pair, inputs, 1, fuel, EVERYTHING, options).parting.map(kind) != Some(kind(parting)) {
                old.iter().for_each(|&(leaf, datum)| inputs.values.set(leaf, 0, datum));
                let middle = range.start + range.len() / 2;
                pending.extend([range.start..middle, middle..range.end].into_iter().filter(|_| old.len() > 1));
            }
        }
    }
}

/// Whether the program's results may differ from those of one plain run in more than `undef` and NaN payloads.
fn has_latitude(program: &Program) -> bool {
    program.steps.iter().any(|step| match *step {
        Step::Float { latitude, .. } | Step::Convert { latitude, .. } => !latitude.is_empty(),
        Step::Unordered { .. } | Step::Fact { fact: ObjectFact::Address, .. } => true,
        _ => false,
    })
}
