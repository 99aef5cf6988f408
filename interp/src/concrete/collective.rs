//! Collectives: which invocations go on next, and what they give each other.

use smallvec::SmallVec;

use super::dispatch::Engine;
use super::latitude::{self, Number};
use super::partial::Partial;
use super::{Halt, Job, Outcome, Stop, lanes_of, mix};
use crate::machine::Parked;
use crate::primitive::{Test, Word};
use crate::program::{Collective, CollectiveOp, Combine, Damage, Program, ScanExtent, Slot, SyncScope, Ub};

/// Where an invocation waits: for each call on its stack and then for itself, the header and the round of each loop around
/// the block, and the block. Blocks are numbered along the flow of control, so no invocation can come to an earlier place.
pub(super) type Place = SmallVec<[u32; 8]>;

pub(super) fn place(program: &Program, rounds: &[u32], blocks: impl Iterator<Item = u32>) -> Place {
    let mut place = Place::new();
    for block in blocks {
        // Inner loops are listed first.
        for (found, &round) in program.loops.iter().zip(rounds).rev() {
            if found.blocks.range().contains(&(block as usize)) {
                place.extend([found.blocks.start, round]);
            }
        }
        place.push(block);
    }
    place
}

/// A scalar of one invocation in one lane; `None` if it is poison.
type Held<W> = Option<Number<W>>;

/// The invocations of one subgroup or workgroup that run a collective together, in one lane.
struct Team<'a> {
    job: &'a Job<'a>,
    lane: usize,
    /// The frame of the first invocation of the subgroup or workgroup, and those of the active ones.
    first: u32,
    active: &'a [u32],
    operands: &'a [Slot],
    results: &'a [Slot],
}

impl<W: Word, const L: usize> Engine<W, L> {
    /// Runs the collective at which `members` wait, each a frame with its lanes. `base` is the number of the workgroup's
    /// first invocation, and `waiting` has the lanes in which some other invocation waits elsewhere.
    pub fn collect(
        &mut self,
        job: &Job,
        outcome: &mut Outcome,
        at: Parked<u64>,
        members: &[(u32, u64)],
        base: u32,
        waiting: u64,
    ) {
        let (program, launch) = (job.program, &job.inputs.launch);
        let collective = &program.collectives[at.collective as usize];
        let size = if collective.scope == SyncScope::Workgroup { launch.invocations() } else { launch.subgroup };
        let token = collective.token.filter(|_| launch.reconverges_late || !program.launches.open_reconvergence);
        let [operands, results] = [collective.operands, collective.results]
            .map(|span| span.of(&program.scalars).iter().map(|scalar| scalar.bits).collect::<SmallVec<[Slot; 8]>>());
        for members in members.chunk_by(|a, b| a.0 / size == b.0 / size) {
            let any = members.iter().fold(0, |any, &(_, lanes)| any | lanes) & self.progress.live;
            if collective.scope == SyncScope::Workgroup {
                let all = members.iter().fold(any, |all, &(_, lanes)| all & lanes);
                let all = if members.len() as u32 == size { all } else { 0 };
                let apart = if program.launches.barriers_skip_ended { any & waiting } else { any & !all };
                self.stop(outcome, apart, Halt::Undefined(Ub::DivergentBarrier), at.block);
            }
            if collective.op == CollectiveOp::Barrier {
                if self.races.is_watching() {
                    let members: Vec<_> = members.iter().map(|&(frame, lanes)| (base + frame, lanes)).collect();
                    self.races.order.barrier(collective.scope, &members);
                }
                continue;
            }
            for lane in lanes_of(any & self.progress.live) {
                let present = members.iter().filter(|(_, lanes)| lanes >> lane & 1 == 1).map(|&(frame, _)| frame);
                let mut present: SmallVec<[u32; 64]> = present.collect();
                let token_of =
                    |frame: u32| token.map_or(W::zero(), |token| self.frames.bits[self.frames.at(frame, token)][lane]);
                present.sort_by_key(|&frame| token_of(frame));
                let lens: SmallVec<[usize; 4]> =
                    present.chunk_by(|&a, &b| token_of(a) == token_of(b)).map(<[u32]>::len).collect();
                let mut rest = &present[..];
                for len in lens {
                    outcome.damaged |= u64::from(len as u32 != size.min(launch.invocations())) << lane;
                    let (active, first) = (rest.split_off(..len).unwrap_or_default(), members[0].0 / size * size);
                    self.perform(
                        collective,
                        &Team { job, lane, first, active, operands: &operands, results: &results },
                    );
                }
            }
        }
    }

    fn stop(&mut self, outcome: &mut Outcome, lanes: u64, halt: Halt, block: u32) {
        lanes_of(lanes).for_each(|lane| outcome.stops[lane] = Some(Stop { halt, block, step: None }));
        self.progress.live &= !lanes;
    }

    fn perform(&mut self, collective: &Collective, team: &Team) {
        match collective.op {
            CollectiveOp::Barrier => {}
            CollectiveOp::Ballot => self.ballot(team),
            CollectiveOp::Shuffle(damage) => team.active.iter().for_each(|&frame| self.shuffle(team, damage, frame)),
            CollectiveOp::Scan { combine, extent } => self.scan(team, combine, extent),
            CollectiveOp::Quad => {
                for quad in team.active.chunk_by(|a, b| a / 4 == b / 4) {
                    for (index, &result) in team.results.iter().enumerate() {
                        let value = match quad {
                            [_, _, _, _] => self.frames.get(quad[index % 4], team.operands[index / 4], team.lane),
                            _ => arbitrary(team, quad[0], result),
                        };
                        quad.iter().for_each(|&frame| self.frames.put(frame, result, team.lane, value));
                    }
                }
            }
        }
    }

    fn ballot(&mut self, team: &Team) {
        let (mut bits, mut open, mut poison) = (0u128, 0u128, false);
        for &frame in team.active {
            let (vote, place) = (self.frames.get(frame, team.operands[0], team.lane), (frame - team.first) % 128);
            poison |= vote.is_none();
            if let Some(Number { value, .. }) = vote {
                (bits, open) = (bits | value.bits.widen() << place, open | value.open.widen() << place);
            }
        }
        for (&result, shift) in team.results.iter().zip([0, 64]) {
            let half = Partial { bits: W::of((bits >> shift) as u64), open: W::of((open >> shift) as u64) };
            team.active
                .iter()
                .for_each(|&frame| self.frames.put(frame, result, team.lane, (!poison).then_some(half.into())));
        }
    }

    fn shuffle(&mut self, team: &Team, damage: Damage, frame: u32) {
        let index = self.frames.get(frame, team.operands[0], team.lane).map(|index| index.value);
        let source = index.and_then(|index| team.first.checked_add(index.bits.widen().try_into().ok()?));
        let source = source.filter(|source| team.active.binary_search(source).is_ok());
        for (&value, &result) in team.operands[1..].iter().zip(team.results) {
            let value = match (index, source) {
                (Some(index), _) if !index.open.is_zero() => {
                    Some(Number::anything(team.job.program.width(result), W::zero()))
                }
                (_, Some(source)) => self.frames.get(source, value, team.lane),
                (Some(_), None) if damage == Damage::Unspecified => arbitrary(team, frame, result),
                _ => None,
            };
            self.frames.put(frame, result, team.lane, value);
        }
    }

    fn scan(&mut self, team: &Team, combine: Combine, extent: ScanExtent) {
        let (&[identity, value], &[result]) = (team.operands, team.results) else { return };
        let cluster = if let ScanExtent::Cluster(size) = extent { size.max(1) } else { u32::MAX };
        for active in team.active.chunk_by(|a, b| (a - team.first) / cluster == (b - team.first) / cluster) {
            let mut total = self.frames.get(active[0], identity, team.lane);
            for (position, &frame) in active.iter().enumerate() {
                let (earlier, own) = (total, self.frames.get(frame, value, team.lane));
                total = match (position, combine) {
                    // A device may flush a denormal although there is nothing to combine it with.
                    (0, Combine::Float(_, latitude))
                        if team.job.tracking.rounding == crate::program::Latitude::ROUNDING =>
                    {
                        own.map(|own| {
                            let least = Combine::Float(crate::primitive::FloatFn::MinNum, latitude);
                            combined(team.job, least, team.job.program.width(result), own, own)
                        })
                    }
                    (0, _) => own,
                    _ => {
                        earlier.zip(own).map(|(a, b)| combined(team.job, combine, team.job.program.width(result), a, b))
                    }
                };
                self.frames.put(
                    frame,
                    result,
                    team.lane,
                    if extent == ScanExtent::Exclusive { earlier } else { total },
                );
            }
            if matches!(extent, ScanExtent::All | ScanExtent::Cluster(_)) {
                active.iter().for_each(|&frame| self.frames.put(frame, result, team.lane, total));
            }
        }
    }
}

/// Any value but poison.
fn arbitrary<W: Word>(team: &Team, frame: u32, slot: Slot) -> Held<W> {
    let (bits, unfriendly) =
        (team.job.program.width(slot), mix(team.job.inputs.salts[team.lane], mix(frame.into(), slot.0.into())));
    Some(if team.job.tracking.undef {
        Number::anything(bits, W::zero())
    } else {
        Partial::exact(W::of(unfriendly) & W::mask(bits)).into()
    })
}

fn combined<W: Word>(job: &Job, combine: Combine, bits: u8, a: Number<W>, b: Number<W>) -> Number<W> {
    let (x, y) = (a.value.bits, b.value.bits);
    match combine {
        Combine::Int(op) => latitude::binary(op, bits, a, b, op.apply(bits, x, y)),
        Combine::First(predicate) => {
            let (test, swapped) = Test::of(predicate);
            let [left, right] = if swapped { [b, a] } else { [a, b] };
            let [chosen, other] = if test.holds(bits, left.value.bits, right.value.bits) { [a, b] } else { [b, a] };
            if latitude::test(test, bits, left, right).is_some() { chosen } else { chosen.or(other, bits) }
        }
        Combine::Float(op, latitude) => {
            let latitude = job.tracking.latitude_of(latitude);
            let result = op.apply_in(latitude, bits, [x.low(), y.low(), x.low()]);
            let is_plain = !job.tracking.latitude && (a.value.open | b.value.open).is_zero();
            if is_plain {
                Partial::exact(W::of(result)).into()
            } else {
                latitude::float(op, latitude, bits, &[a, b], result)
            }
        }
    }
}
