//! Operations with no model. Their results are a hash of what they may depend on, which is one behaviour that an
//! external function can really have.

use std::hash::BuildHasher;

use passproof_ir::Access;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::memory::Stored;
use super::partial::Partial;
use super::run::{Marks, Run};
use super::{Datum, Halt, Target, lanes_of, mix};
use crate::interface::Class;
use crate::primitive::{Format, Word};
use crate::program::{Event, Opaque, Operand, Scope};

/// A lane with more events than this is out of fuel.
const LONGEST_TRACE: usize = 1 << 14;
/// How much an operation sees and changes behind a pointer operand.
const POINTEE_BYTES: u64 = 16;

/// One event of a trace.
#[derive(Clone, Debug)]
pub struct Happening {
    /// An index into [`Program::opaques`](crate::program::Program::opaques).
    pub opaque: u32,
    pub invocation: u32,
    /// How many events, and how many required ones, its invocation has had so far.
    places: [u32; 2],
    pub operands: SmallVec<[Datum; 2]>,
    /// The first bytes behind each pointer that it may read, and a checksum of the ports if it may read those.
    pub memory: SmallVec<[Datum; 1]>,
}

impl<W: Word, const L: usize> Run<'_, '_, W, L> {
    pub fn opaque(&mut self, index: u32) {
        let program = self.program;
        let opaque = &program.opaques[index as usize];
        let name = FxBuildHasher.hash_one(&self.job.interface.operations[opaque.operation as usize]);
        let checksums = (opaque.event.is_some() && opaque.reach.contains(Access::READ)).then(|| self.checksums());
        let unknown = opaque.made_up && self.job.tracking.made_up;
        for result in opaque.results.of(&program.operands) {
            self.marks[result.value.bits.index()] = Marks::default();
        }
        let mut keys = [0; L];
        for lane in lanes_of(self.mask) {
            let operands = opaque.operands.of(&program.operands);
            let mut data: SmallVec<[Datum; 2]> =
                operands.iter().map(|operand| self.datum(operand.value, lane)).collect();
            keys[lane] = mix(name, self.job.inputs.salts[lane]);
            let (mut poison, mut open) = (false, unknown);
            match opaque.event {
                Some(Event::Volatile) if !self.is_seen(&operands[0], &mut data[0], lane) => continue,
                Some(event) => {
                    keys[lane] = mix(
                        keys[lane],
                        self.record(index, event, lane, data, checksums.as_ref().map(|sums| sums[lane])),
                    )
                }
                None => {
                    for datum in data {
                        (poison, open) = (poison || datum.poison, open || datum.unspecified != 0);
                        keys[lane] = mix(keys[lane], digest(datum));
                    }
                }
            }
            self.make_results(opaque, lane, keys[lane], poison, open);
            if opaque.event.is_some() {
                operands.iter().for_each(|operand| self.clobber_pointee(operand, lane, keys[lane], unknown));
            }
        }
        // With several invocations, writes to shared memory would be races.
        if opaque.event.is_some() && opaque.reach.contains(Access::WRITE) && !self.races.is_watching() {
            self.clobber_ports(&keys, unknown);
        }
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
        object.is_some_and(|object| {
            object.scope != Scope::Local && (self.program.rules.has_poison || object.port.is_some())
        })
    }

    /// Adds an event to the lane's trace, and returns its place there.
    fn record(
        &mut self,
        opaque: u32,
        event: Event,
        lane: usize,
        operands: SmallVec<[Datum; 2]>,
        checksum: Option<Datum>,
    ) -> u64 {
        let program = self.program;
        let read = program.opaques[opaque as usize]
            .operands
            .of(&program.operands)
            .iter()
            .filter(|operand| operand.pointee.contains(Access::READ));
        let memory = read.map(|operand| self.read_pointee(operand, lane)).chain(checksum).collect();
        let (invocation, trace) = (self.progress.invocation, &mut self.outcome.traces[lane]);
        // Optional events may go, so they must not move the others.
        let [all, required] =
            trace.iter().rev().take(4096).find(|last| last.invocation == invocation).map_or([0; 2], |last| last.places);
        let places = [all + 1, required + u32::from(event == Event::Required)];
        trace.push(Happening { opaque, invocation, places, operands, memory });
        if trace.len() > LONGEST_TRACE {
            self.halt(1 << lane, Halt::OutOfFuel);
        }
        u64::from(invocation) << 32 | u64::from(if event == Event::Required { required } else { all })
    }

    fn make_results(&mut self, opaque: &Opaque, lane: usize, key: u64, poison: bool, open: bool) {
        for (position, result) in (0..).zip(opaque.results.of(&self.program.operands)) {
            let (slot, random) = (result.value.bits, mix(key, position));
            let bits = self.program.width(slot);
            // Mostly small numbers, which keep indices in range, loops short and float arithmetic exact.
            let value = match result.class {
                Class::Float => Format(bits).encode(f64::from(random as i8 >> 2) / 4.0),
                Class::Int if random >> 62 != 0 => random >> 8 & 7,
                _ => random,
            };
            self.bits[slot.index()][lane] = W::of(value) & W::mask(bits);
            // A function need not pass poison on, but it may.
            self.marks[slot.index()].poison |= u64::from(poison && self.job.tracking.undef) << lane;
            self.set_open(slot, lane, if open { W::mask(bits) } else { W::zero() });
        }
    }

    /// The first byte of memory behind a pointer operand, how many of `POINTEE_BYTES` there are, and its object.
    fn pointee(&mut self, operand: &Operand, lane: usize) -> Option<(u64, u8, usize)> {
        let datum = self.datum(operand.value, lane);
        let object = self.bits[operand.value.object?.index()][lane].low() as usize;
        let place = *self.memory.places.get(object).filter(|_| !datum.poison && datum.unspecified == 0)?;
        let len = place.size.checked_sub(datum.bits as u64)?.min(POINTEE_BYTES);
        (len > 0 && *self.memory.alive(object) >> lane & 1 == 1)
            .then(|| (u64::from(self.memory.start(&place)) + datum.bits as u64, len as u8, object))
    }

    fn read_pointee(&mut self, operand: &Operand, lane: usize) -> Datum {
        let Some((start, len, _)) = self.pointee(operand, lane) else { return Datum::UNDEF };
        let Stored { value, poison } = self.memory.read::<u128>(lane, start * 8, len * 8);
        // Some poison among the bytes must not excuse or condemn the rest.
        let unspecified = if poison && !self.job.tracking.undef { value.open & !value.bits } else { value.open };
        Datum { unspecified: unspecified | !u128::mask(len * 8), ..Datum::of(value.bits) }
    }

    fn clobber_pointee(&mut self, operand: &Operand, lane: usize, key: u64, unknown: bool) {
        let Some((start, len, object)) =
            self.pointee(operand, lane).filter(|_| operand.pointee.contains(Access::WRITE))
        else {
            return;
        };
        if !self.memory.places[object].read_only
            && (self.memory.places[object].is_private() || !self.races.is_watching())
        {
            let value = Partial {
                bits: u128::from(key & 7) * 0x1_0000_0001_0000_0001_0000_0001,
                open: if unknown { u128::MAX } else { 0 },
            };
            self.memory.write(lane, start * 8, len * 8, Stored { value, poison: false }, 0);
        }
    }

    /// Visits the leaves of the ports that an external function can reach, each as its index in the interface, its
    /// first bit, its width and whether it is constant.
    fn reachable_leaves(&mut self, mut visit: impl FnMut(&mut Self, usize, u64, u8, bool)) {
        let (program, job) = (self.program, self.job);
        for (number, object) in program.objects.iter().enumerate() {
            let Some(port) = object.port.filter(|&port| job.interface[port].is_reachable()) else { continue };
            let (start, size) =
                (u64::from(self.memory.start(&self.memory.places[number])) * 8, self.memory.places[number].size);
            for (index, leaf) in job.inputs.leaves(job.interface, port).zip(object.leaves.of(&program.leaves)) {
                if leaf.bits <= 64
                    && !matches!(leaf.class, Class::Pointer(_))
                    && leaf.bit_offset + u64::from(leaf.bits) <= size * 8
                {
                    visit(self, index, start + leaf.bit_offset, leaf.bits, job.interface[port].read_only);
                }
            }
        }
    }

    fn checksums(&mut self) -> [Datum; L] {
        let (mut sums, mut row, mut open) = ([0u64; L], [0u64; L], 0);
        self.reachable_leaves(|run, index, bit, bits, _| {
            let marked = run.memory.read_row(bit, bits, &mut row);
            for lane in lanes_of(marked & run.mask) {
                let Stored { value, poison } = run.memory.read::<u64>(lane, bit, bits);
                open |= u64::from(value.open != 0 && (!poison || run.job.tracking.undef)) << lane;
            }
            // The programs may list their objects in different orders.
            let weight = mix(index as u64, 3) | 1;
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum = sum.wrapping_add(value.wrapping_mul(weight)));
        });
        std::array::from_fn(|lane| if open >> lane & 1 == 1 { Datum::UNDEF } else { Datum::of(sums[lane].into()) })
    }

    fn clobber_ports(&mut self, keys: &[u64; L], unknown: bool) {
        self.reachable_leaves(|run, index, bit, bits, read_only| {
            if read_only {
                return;
            }
            let (small, turn) = (u64::mask(run.job.interface.leaves[index].bits.min(3)), mix(index as u64, 4) % 61);
            let row = keys.map(|key| key >> turn & small);

            if unknown {
                run.memory.write_undef(bit, bits, run.mask)
            } else {
                run.memory.write_row(bit, bits, &row, run.mask, false)
            }
        });
    }
}

/// What an operand contributes to a result. Locals have no identity that both programs share.
fn digest(datum: Datum) -> u64 {
    match datum.target {
        _ if datum.poison => 0,
        Some(Target::Local) => 1,
        Some(Target::Port(port)) => mix(port.0.into(), datum.bits as u64),
        _ => mix(datum.bits as u64, (datum.bits >> 64) as u64),
    }
}
