//! What the runs so far have really compared and reached. A verdict follows from this, not from the number of inputs.

use passproof_interp::Pair;
use passproof_interp::concrete::lanes_of;
use passproof_interp::interface::{Key, Port, PortId};
use passproof_interp::program::{Block, Event, Exit, Preset, Program, Step, Uses};
use passproof_ir::{Func, Inst};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Reason;
use super::agreement::Agreement;
use super::refinement::{Mismatch, Outcomes, unequal};

/// An output is undecided if the sides disagree on it, for reasons that we cannot judge, this many times as often as not.
const MOST_UNDECIDED: u32 = 8;
/// The most scalars of a variable, or words of an element, that are outputs of their own.
const MOST_PARTS: u64 = 64;

/// What a `tested` rests on. An output is a scalar, a word of a buffer's element, or the calls of one function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    /// How many were compared, and how many either side writes.
    pub outputs: [u32; 2],
    /// How many blocks of both sides were reached by inputs on which BEFORE is well defined, and how many there are.
    pub blocks: [u32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Output {
    Part(PortId, u32),
    Events(u32),
}

#[derive(Clone, Copy, Default)]
struct Count {
    decided: u32,
    undecided: u32,
}

#[derive(Default)]
pub(super) struct Tally {
    pub inputs: u32,
    /// The inputs on which some output was written and compared.
    pub productive: u32,
    outputs: FxHashMap<Output, Count>,
    reached: [Vec<bool>; 2],
    /// The axes along which a workgroup past the first has written something.
    spanned: [bool; 3],
}

/// Which of a port's outputs the leaf at `position` belongs to. The elements of an array share theirs.
fn part(port: &Port, position: u64) -> u32 {
    let (first, period) = match port.elements {
        _ if !port.raw => (0, Some(port.copy_for(0).len() as u64).filter(|&len| len <= MOST_PARTS).unwrap_or(1)),
        _ if port.image.is_some() => (0, 4),
        Some((first, stride)) => {
            (first / 4, Some(stride / 4).filter(|words| (1..=MOST_PARTS).contains(words)).unwrap_or(1))
        }
        None if port.open_ended => (0, 1),
        None => (port.size / 4, 1),
    };
    (if position < first { position % MOST_PARTS } else { MOST_PARTS + (position - first) % period.max(1) }) as u32
}

/// Whether a block stands for code that some input may run.
fn is_code(block: &Block) -> bool {
    !block.origins.is_empty() && !matches!(block.exit, Exit::Undefined(_) | Exit::TooDeep)
}

/// The ports that some step writes through their names.
fn written_ports(program: &Program) -> impl Iterator<Item = Option<PortId>> {
    let objects: FxHashMap<_, _> = program
        .presets
        .iter()
        .filter_map(|&(slot, preset)| if let Preset::Bits(bits) = preset { Some((slot, bits as usize)) } else { None })
        .collect();
    program.steps.iter().filter_map(move |step| {
        let object = match *step {
            Step::Store(access) => program.accesses[access as usize].object,
            Step::Bulk(bulk) => program.bulks[bulk as usize].target.object?,
            Step::Opaque(opaque) => {
                return (program.opaques[opaque as usize].event == Some(Event::Required)).then_some(None);
            }
            _ => return None,
        };
        objects.get(&object).map_or(Some(None), |&object| program.objects.get(object)?.port.map(Some))
    })
}

impl Tally {
    pub fn reset(&mut self, pair: &Pair) {
        (self.inputs, self.productive, self.spanned) = Default::default();
        self.outputs.clear();
        for (reached, program) in self.reached.iter_mut().zip([&pair.before, &pair.after]) {
            reached.clear();
            reached.resize(program.blocks.len(), false);
        }
    }

    /// Adds the lanes of a run in which the sides agree, and returns those that reach or decide something new.
    pub fn add(&mut self, outcomes: &Outcomes, lanes: u64) -> u64 {
        let (interface, is_rerun, mut novel) = (&outcomes.pair.interface, outcomes.plain.is_some(), 0);
        if lanes == 0 {
            return 0;
        }
        self.inputs += lanes.count_ones();
        for (reached, outcome) in self.reached.iter_mut().zip([outcomes.before, outcomes.after]) {
            for (reached, &came) in
                reached.iter_mut().zip(&outcome.reached).filter(|(reached, came)| !**reached && *came & lanes != 0)
            {
                *reached = true;
                novel |= if came & novel == 0 { 1 << (came & lanes).trailing_zeros() } else { 0 };
            }
        }
        for (spanned, wrote) in self.spanned.iter_mut().zip(outcomes.before.spanned.map(|wrote| wrote & lanes)) {
            novel |= if *spanned { 0 } else { wrote & wrote.wrapping_neg() };
            *spanned |= wrote != 0;
        }
        let mut productive = 0;
        let mut count = |output, decided: u64, undecided: u64| {
            productive |= decided;
            let count = self.outputs.entry(output).or_default();
            novel |= if count.decided == 0 && decided & novel == 0 { decided & decided.wrapping_neg() } else { 0 };
            (count.decided, count.undecided) =
                (count.decided + decided.count_ones(), count.undecided + undecided.count_ones());
        };
        let (mut port, ended) = (PortId(0), lanes & !outcomes.left_by_call());
        outcomes.for_each_changed(|leaf, values @ [old, new], written| {
            let mut written = (written[0] | written[1]) & ended;
            if written == 0 {
                return;
            }
            if !interface[port].leaves.range().contains(&leaf) {
                port = super::refinement::port_of(outcomes.pair, leaf).unwrap_or(port);
            }
            if matches!(interface[port].key, Key::Result | Key::Output(_)) {
                written &= !outcomes.dropped(leaf);
            }
            let is_undecided = |&lane: &usize| outcomes.agreement(leaf, lane, values) != Agreement::Decided;
            let undecided = lanes_of(written & unequal(old, new, leaf))
                .filter(is_undecided)
                .fold(0, |lanes, lane| lanes | 1 << lane);
            // Only a disagreement that stays unexplained weighs against the others.
            let disagrees = |&lane: &usize| {
                outcomes
                    .plain
                    .is_some_and(|(plain, _)| plain.value(outcomes.inputs, leaf, lane).bits != old.get(leaf, lane).bits)
            };
            let weighed = lanes_of(undecided).filter(disagrees).fold(0, |lanes, lane| lanes | 1 << lane);
            if written != 0 {
                count(
                    Output::Part(port, part(&interface[port], (leaf - interface[port].leaves.start as usize) as u64)),
                    written & !undecided,
                    weighed,
                );
            }
        });
        for lane in
            lanes_of(if outcomes.pair.before.opaques.iter().any(|opaque| opaque.is_ordered()) { lanes } else { 0 })
        {
            outcomes.for_each_event(lane, |operation, agreement| {
                let (decided, undecided) =
                    if agreement == Agreement::Decided { (1 << lane, 0) } else { (0, u64::from(is_rerun)) };
                count(Output::Events(operation), decided, undecided);
            });
        }
        self.productive += productive.count_ones();
        novel
    }

    /// The sides parted so in a plain run, and no closer look could tell whether they may.
    pub fn add_undecided(&mut self, pair: &Pair, mismatch: &Mismatch) {
        if let Mismatch::Leaf { leaf, .. } = *mismatch
            && let Some(port) = super::refinement::port_of(pair, leaf)
        {
            let part = part(&pair.interface[port], (leaf - pair.interface[port].leaves.start as usize) as u64);
            self.outputs.entry(Output::Part(port, part)).or_default().undecided += 1;
        }
    }

    fn undecided(&self) -> impl Iterator<Item = Output> {
        self.outputs
            .iter()
            .filter(|(_, count)| count.decided == 0 || count.decided * MOST_UNDECIDED < count.undecided)
            .map(|(&output, _)| output)
    }

    fn blocks(&self, pair: &Pair) -> [u32; 2] {
        let blocks = [&pair.before, &pair.after]
            .into_iter()
            .zip(&self.reached)
            .flat_map(|(program, reached)| program.blocks.iter().zip(reached));
        blocks
            .filter(|(block, _)| is_code(block))
            .fold([0; 2], |[reached, all], (_, &came)| [reached + u32::from(came), all + 1])
    }

    /// The first instruction of each of BEFORE's blocks that no input has reached.
    pub fn unreached(&self, pair: &Pair) -> Vec<(Func, Inst)> {
        let blocks = pair.before.blocks.iter().zip(&self.reached[0]).filter(|&(block, &came)| is_code(block) && !came);
        blocks
            .map(|(block, _)| block.origins.of(&pair.before.origins)[0])
            .map(|first| (first.func, first.inst))
            .collect()
    }

    /// The axes along which the code asks for its workgroup's number, and only the first has written. A wrong use of that number
    /// cannot have shown yet.
    pub fn unspanned(&self, pair: &Pair) -> impl Iterator<Item = usize> + Clone {
        let launches = pair.interface.launches;
        let is_open = move |axis: usize| {
            launches.uses.contains(Uses::group(axis as u8))
                && launches.groups.is_none()
                && launches.most_groups[axis] > 1
        };
        (0..3).filter(move |&axis| is_open(axis) && !self.spanned[axis])
    }

    /// Whether more inputs could show nothing new.
    pub fn is_complete(&self, pair: &Pair) -> bool {
        let [reached, all] = self.blocks(pair);
        self.inputs > 0 && reached == all && self.undecided().next().is_none()
    }

    /// `is_thorough` says that inputs were searched for, so that a port which none made a program write counts as missed.
    pub fn conclude(&self, pair: &Pair, is_thorough: bool) -> Result<Evidence, Reason> {
        let (interface, blocks) = (&pair.interface, self.blocks(pair));
        if let Some(output) = self.undecided().min() {
            return Err(Reason::Undecided(match output {
                Output::Part(port, _) => interface[port].key.to_string(),
                Output::Events(operation) => format!("an operand of {}", interface.names[operation as usize]),
            }));
        }
        if blocks[0] < blocks[1] && (is_thorough || self.outputs.is_empty()) {
            let is_missed = |port: &Option<PortId>| match *port {
                Some(port) => {
                    interface[port].key != Key::Discarded
                        && !self.outputs.keys().any(|output| matches!(*output, Output::Part(other, _) if other == port))
                }
                None => self.outputs.is_empty(),
            };
            if let Some(port) = [&pair.before, &pair.after].into_iter().flat_map(written_ports).find(is_missed) {
                return Err(Reason::NeverWritten(
                    port.map_or("anything".to_owned(), |port| interface[port].key.to_string()),
                ));
            }
        }
        Ok(Evidence { outputs: [self.outputs.len() as u32; 2], blocks })
    }
}
