//! Operations with no model. Their results are a hash of what they may depend on, which is one behaviour that an
//! external function can really have.

use std::hash::BuildHasher;

use passproof_ir::Access;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use spirv::BuiltIn;

use super::run::{Marks, Run};
use super::{Datum, Halt, Sight, Spot, Target, lanes_of, mix};
use crate::interface::{Class, Key, Varying};
use crate::primitive::{Format, Word};
use crate::program::{Event, Opaque, Operand, Scope};

/// A lane with more events than this is out of fuel.
const LONGEST_TRACE: usize = 1 << 14;
/// The inputs that may change while an invocation runs, since it may be demoted, moved to another subgroup, or report a hit.
const CHANGING: [BuiltIn; 11] = {
    use BuiltIn::*;
    [
        HelperInvocation,
        RayTmaxKHR,
        SMIDNV,
        WarpIDNV,
        SubgroupSize,
        SubgroupLocalInvocationId,
        SubgroupEqMask,
        SubgroupGeMask,
        SubgroupGtMask,
        SubgroupLeMask,
        SubgroupLtMask,
    ]
};
/// The bits of a single that are worth less than a thousandth of it.
const FINE_BITS: u128 = (1 << 13) - 1;

/// One event of a trace.
#[derive(Clone, Debug)]
pub struct Happening {
    /// An index into [`Program::opaques`](crate::program::Program::opaques).
    pub opaque: u32,
    pub invocation: u32,
    /// How many ordered events, and how many required ones, its invocation has had so far.
    places: [u32; 2],
    pub operands: SmallVec<[Datum; 2]>,
    pub active_set: Option<u64>,
    /// The memory that it sees, in order.
    pub sights: Vec<Sight>,
    /// In a run that does not follow latitude, stands for the ports among that, if they hold only plain bits.
    pub checksum: Option<u64>,
}

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    pub fn opaque(&mut self, index: u32) {
        let program = self.program;
        let opaque = &program.opaques[index as usize];
        for result in opaque.results.of(&program.operands) {
            self.marks[result.value.bits.index()] = Marks::default();
        }
        if let Some(sampling) = opaque.sampling {
            return self.sample(opaque, sampling);
        }
        let name = FxBuildHasher.hash_one(&self.job.interface.names[opaque.operation as usize]);
        let sees_ports = opaque.reach.contains(Access::READ) || opaque.sees_outputs;
        let (sums, unclear) = if sees_ports { self.sum_ports(opaque) } else { ([0; L], 0) };
        let unknown = opaque.made_up && self.job.tracking.made_up;
        let operands = opaque.operands.of(&program.operands);
        let mut keys = [0; L];
        self.progress.effects += u64::from(opaque.is_ordered());
        for lane in lanes_of(self.mask) {
            let mut data: SmallVec<[Datum; 2]> =
                operands.iter().map(|operand| self.datum(operand.value, lane)).collect();
            if opaque.event == Some(Event::Volatile) && !self.is_seen(&operands[0], &mut data[0], lane) {
                continue;
            }
            let (windows, mut sights) = (self.windows(opaque, lane), Vec::new());
            let checksum = (sees_ports && !self.latitude && unclear >> lane & 1 == 0).then_some(sums[lane]);
            if sees_ports && checksum.is_none() {
                self.look_at_ports(opaque, lane, &mut sights);
            }
            self.look_through(&windows, lane, &mut sights);
            sights.sort_unstable_by_key(|&(spot, _)| spot);

            let active_set = opaque.active_set.map(|slot| self.bits[slot.index()][lane].low());
            let [all, required] = self.places(lane);
            let (mut key, mut poison, mut open) = (mix(name, self.job.inputs.salts[lane]), false, unknown);
            let mut habit = key;
            if opaque.is_ordered() {
                // Optional events may go, so they must not move the others.
                let place = if opaque.event == Some(Event::Required) { required } else { all };
                key = mix(key, u64::from(self.progress.invocation) << 32 | u64::from(place));
                habit = key;
            } else {
                let behind = sights.iter().filter(|(spot, _)| matches!(spot, Spot::Behind { offset: 0.., .. }));
                // What it writes through a pointer that it does not look at cannot depend on where that points.
                let is_input =
                    |(operand, _): &(&Operand, _)| operand.pointee != Access::WRITE || !operand.captures.is_empty();
                let as_seen = |(operand, &datum): (&Operand, &Datum)| {
                    let ignored = if opaque.is_geometric && operand.class == Class::Float { FINE_BITS } else { 0 };
                    Datum { bits: datum.bits & !ignored, unspecified: datum.unspecified & !ignored, ..datum }
                };
                let inputs = operands.iter().zip(&data).filter(is_input).map(as_seen);
                for datum in inputs.chain(behind.map(|&(_, datum)| datum)) {
                    (poison, open) = (poison || datum.poison, open || datum.unspecified != 0);
                    key = mix(key, digest(datum));
                }
                open |= unclear >> lane & 1 == 1 || self.has_gaps(&windows, &sights, lane);
                let state = if opaque.reads_hidden_state() { mix(sums[lane], required.into()) } else { 0 };
                key = mix(mix(key, state), active_set.unwrap_or(0));
            }
            if let Some(event) = opaque.event {
                let places = [all + u32::from(opaque.is_ordered()), required + u32::from(event == Event::Required)];
                let (invocation, trace) = (self.progress.invocation, &mut self.outcome.traces[lane]);
                trace.push(Happening {
                    opaque: index,
                    invocation,
                    places,
                    operands: data,
                    active_set,
                    sights,
                    checksum,
                });
                if trace.len() > LONGEST_TRACE {
                    self.halt(1 << lane, Halt::OutOfFuel);
                }
            }
            keys[lane] = key;
            self.make_results(opaque, lane, key, poison, open);
            self.clobber_through(&windows, lane, key, (!unknown).then_some(habit), open || poison);
        }
        // With several invocations, writes to shared memory would be races.
        if opaque.reach.contains(Access::WRITE)
            && !self.races.is_watching()
            && !self.job.interface.has_unchecked_aliasing
        {
            self.clobber_ports(&keys, unknown);
        }
    }

    /// How many ordered and required events the invocation has had.
    fn places(&self, lane: usize) -> [u32; 2] {
        let mut recent = self.outcome.traces[lane].iter().rev().take(4096);
        recent.find(|last| last.invocation == self.progress.invocation).map_or([0; 2], |last| last.places)
    }

    /// Whether a volatile access is an event. If it is, leaves in `place` only what both programs must agree on.
    fn is_seen(&self, pointer: &Operand, place: &mut Datum, lane: usize) -> bool {
        if matches!(place.target, Some(Target::Port(port)) if self.job.interface[port].retyped) {
            place.bits = 0;
        }
        let object = pointer
            .value
            .object
            .and_then(|object| self.program.objects.get(self.bits[object.index()][lane].low() as usize));
        // A pass may read what cannot change in the place of a local copy.
        let may_change = |port| match self.job.interface[port].key {
            Key::Input(Varying::BuiltIn(built_in)) => CHANGING.iter().any(|&it| it as u32 == built_in),
            Key::Input(_) | Key::PushConstants => false,
            _ => true,
        };
        object.is_some_and(|object| {
            object.scope != Scope::Local && (self.program.rules.strict_volatile || object.port.is_some_and(may_change))
        })
    }

    fn make_results(&mut self, opaque: &Opaque, lane: usize, key: u64, poison: bool, open: bool) {
        for (position, result) in (0..).zip(opaque.results.of(&self.program.operands)) {
            let (slot, random) = (result.value.bits, mix(key, position));
            let bits = self.program.width(slot);
            // Mostly small numbers, which keep indices in range and loops short.
            let mut value = match result.class {
                Class::Float => Format(bits).encode(f64::from(random as i8 >> 2) / 4.0),
                Class::Int if random >> 62 != 0 => random >> 8 & 7,
                _ => random,
            };
            if let (Class::Pointer(_), Some(object)) =
                (result.class, result.value.object.filter(|object| !self.uniform[object.index()]))
            {
                let returned = self.job.interface.find(&Key::Returned).and_then(|port| self.program.object_of(port));
                let returned = returned.filter(|_| !random.is_multiple_of(8));
                self.bits[object.index()][lane] = W::of(returned.unwrap_or(0) as u64);
                self.marks[object.index()] = Marks::default();
                value = returned.map_or(0, |_| random >> 8 & 0x40);
            }
            self.bits[slot.index()][lane] = W::of(value) & W::mask(bits);
            // A function need not pass poison on, but it may.
            self.marks[slot.index()].poison |= u64::from(poison && self.job.tracking.undef) << lane;
            self.set_open(slot, lane, if open { W::mask(bits) } else { W::zero() });
        }
    }
}

/// What an operand contributes to a result. Locals have no identity that both programs share.
pub(super) fn digest(datum: Datum) -> u64 {
    match datum.target {
        _ if datum.poison => 0,
        Some(Target::Local) => 1,
        Some(Target::Function(name)) => mix(name.into(), 2),
        Some(Target::Port(port)) => mix(port.0.into(), datum.bits as u64),
        _ => mix(datum.bits as u64, (datum.bits >> 64) as u64),
    }
}
