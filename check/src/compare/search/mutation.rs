//! The rounds that mutate the inputs that got furthest, until they stop reaching anything new.

use passproof_generate::{Mutator, choose_launch};
use passproof_interp::concrete::mix;

use super::{MOST_ROOM, Search, Step};

/// The search gives up after this many rounds or this much work with nothing new. It lasts longer while the evidence falls short.
const FRUITLESS_ROUNDS: [u32; 3] = [12, 96, 160];
const FRUITLESS_WORK: [u64; 3] = [10_000_000, 40_000_000, 150_000_000];

impl Search<'_, '_> {
    pub(super) fn mutant_rounds(&mut self, seed: u64, persistence: u32) -> Step {
        let pair = self.setting.pair;
        self.corpus.extend(self.blurred.front().filter(|_| self.corpus.is_empty()).cloned());
        if self.is_complete() || self.corpus.is_empty() {
            return Ok(());
        }
        let mutator = Mutator::new(&pair.interface, [&pair.before, &pair.after]);
        let may_grow = pair.interface.ports.iter().any(|port| port.open_ended && port.size < MOST_ROOM / 4);
        let (mut last_round, mut last_work, mut known) = (0, self.work, self.corpus.len());
        for round in 0.. {
            let tally = &self.searcher.tally;
            let lacks_evidence = tally.inputs == 0 || tally.conclude(pair, true).is_err();
            // Larger buffers come next.
            let is_cramped = may_grow && self.overruns.len() as u32 > round + 8;
            let falls_short = if lacks_evidence && !is_cramped {
                2
            } else {
                usize::from((self.is_thin() || !self.blurred.is_empty()) && !is_cramped)
            };
            let persistence = if is_cramped { 1 } else { persistence };
            let is_fruitless = (round - last_round) / persistence >= FRUITLESS_ROUNDS[falls_short]
                || (self.work - last_work) / u64::from(persistence) > FRUITLESS_WORK[falls_short];
            if is_fruitless
                || !lacks_evidence && self.effort.is_spent(self.setting.options.inputs)
                || self.doubt.is_some() && round >= FRUITLESS_ROUNDS[0]
                || self.is_complete()
                || self.is_late()
            {
                break;
            }
            let seed = mix(seed, 1 << 32 | u64::from(round));
            // The latest have got the furthest.
            let back = if seed >> 32 & 1 == 0 { self.corpus.len().min(3) } else { self.corpus.len() };
            let is_blurred = !self.blurred.is_empty() && seed >> 36 & 1 == 0;
            let parent = match self.busy.len() {
                _ if is_blurred => &self.blurred[seed as usize % self.blurred.len()],
                len @ 1.. if seed >> 33 & 1 == 0 || tally.is_complete(pair) => &self.busy[seed as usize % len],
                _ => &self.corpus[self.corpus.len() - 1 - seed as usize % back],
            };
            let lanes = self.most_lanes(&parent.launch);
            let lanes = if parent.launch.invocations() > 16 { lanes.min(16) } else { lanes };
            mutator.mutate(&mut self.searcher.inputs, &pair.interface, parent, lanes, seed);
            if is_blurred && seed >> 37 & 1 == 0 {
                mutator.shrink_floats(&mut self.searcher.inputs, &pair.interface, seed);
            }
            let (inputs, other) = (
                &mut self.searcher.inputs,
                choose_launch(&pair.interface.launches, (seed >> 40) as u32 % 30 * 2 + 1, seed),
            );
            if seed >> 34 & 3 == 0 && other.workgroup == inputs.launch.workgroup {
                inputs.launch = other;
            }
            let unspanned = self.searcher.tally.unspanned(pair);
            if let Some(axis) = unspanned.cycle().nth(round as usize / 2).filter(|_| round % 2 == 0) {
                inputs.launch.groups = std::array::from_fn(|each| if each == axis { 2 } else { 1 });
            }
            self.sampled_round(self.usual_fuel(&self.searcher.inputs.launch), seed)?;
            if self.corpus.len() > known {
                (last_round, last_work, known) = (round, self.work, self.corpus.len());
            }
        }
        Ok(())
    }
}
