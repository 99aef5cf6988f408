//! Inputs for an interface: ordinary values, edge values, and mutants of an input that got somewhere.

mod guards;
mod launch;
mod mutation;
mod pools;
mod shaders;

use passproof_interp::concrete::{Datum, Inputs, Target, mix};
use passproof_interp::interface::{Class, Interface, Key, Leaf, PortId};
use passproof_interp::primitive::Word;
use passproof_interp::program::{Launch, Preset, Program};
use rand::{Rng, RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

pub use self::launch::{choose_launch, launches_filling, launches_past};
pub use self::mutation::Mutator;
use self::pools::{POOL_ROWS, Row, STYLE_COUNT, pool};

/// Where pointer arguments point, and how large buffers and images are. It is the same in all lanes of a run, which
/// keeps accesses vector operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrangement {
    /// Each pointer at the start of a buffer of its own, as long as it is promised to be.
    Apart,
    /// The same, with every buffer as long as the interpreter goes.
    Roomy,
    /// Pointers into each other's buffers and into globals.
    Overlapping,
    /// Long buffers, and pointers with little alignment to spare.
    Skewed,
    /// Short buffers, poorly aligned pointers and nulls.
    Tight,
    /// Each array of open size has only a few elements, for code that goes through all of them.
    Brief,
}

#[derive(Clone, Copy, Debug)]
pub struct InputPlan {
    pub seed: u64,
    pub lanes: usize,
    pub arrangement: Arrangement,
    pub launch: Launch,
    /// Whether arguments that may be poison sometimes are, and whether they are sometimes `undef`.
    pub poison: bool,
    pub undef: bool,
}

const POISON_LANES: [usize; 2] = [12, 13];
const UNDEF_LANES: [usize; 2] = [1, 11];
/// These take constants of the program, and their neighbours.
const CONSTANT_LANES: [usize; 2] = [14, 15];
/// These leave specialisation constants at their defaults.
const DEFAULT_LANES: [usize; 4] = [0, 2, 4, 10];
const NULL_LANE: usize = 9;

/// Gives every input port of `interface` values. `program` lends its constants.
pub fn fill_inputs(inputs: &mut Inputs, interface: &Interface, program: &Program, plan: InputPlan) {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(plan.seed);
    inputs.reset(interface, plan.lanes);
    inputs.salts.fill_with(|| random.next_u64() >> 11);
    for port in interface.ids().filter(|&port| interface[port].is_input()) {
        inputs.sizes[port.index()] = Some(size(interface, port, plan.arrangement, &mut random));
    }
    inputs.launch = plan.launch;
    // A run on one lane still gets each style in turn.
    let first_style = if plan.lanes == 1 { random.random_range(0..STYLE_COUNT) } else { 0 };
    let mut filler = Filler { inputs, interface, program, plan, random, first_style };
    interface.ids().filter(|&port| interface[port].is_input()).for_each(|port| filler.port(port));
}

fn size(interface: &Interface, port: PortId, arrangement: Arrangement, random: &mut impl Rng) -> u64 {
    let port = &interface[port];
    let is_promised = port.least_size > 0 && matches!(port.key, Key::Pointee { .. });
    match arrangement {
        _ if !port.open_ended => port.size,
        Arrangement::Apart if is_promised => port.least_size,
        Arrangement::Overlapping if is_promised => (port.least_size + 16).min(port.size),
        Arrangement::Tight if matches!(port.key, Key::Pointee { .. }) => {
            (port.least_size + [0, 0, 1, 2, 4, 8, 16, 32, 64][random.random_range(0..9)]).min(port.size)
        }
        Arrangement::Brief => (port.least_size + (64 << random.random_range(0..3))).min(port.size),
        Arrangement::Tight => port.least_size + (port.size - port.least_size) / 2 / 4 * 4,
        _ => port.size,
    }
}

struct Filler<'a> {
    inputs: &'a mut Inputs,
    interface: &'a Interface,
    program: &'a Program,
    plan: InputPlan,
    random: Xoshiro256PlusPlus,
    first_style: usize,
}

impl Filler<'_> {
    /// The lanes that have one of these styles.
    fn lanes<const N: usize>(&self, styles: [usize; N]) -> impl Iterator<Item = usize> + use<N> {
        let (count, first) = (self.plan.lanes, self.first_style);
        styles
            .into_iter()
            .filter_map(move |style| style.checked_sub(first))
            .flat_map(move |lane| (lane..count).step_by(STYLE_COUNT))
    }

    fn port(&mut self, port: PortId) {
        let data = &self.interface[port];
        self.choose_resource(port);
        let (leaves, one_copy) = (self.inputs.leaves(self.interface, port), data.copy_for(0).len());
        for (position, index) in (0..).zip(leaves.clone()) {
            let leaf = self.interface.leaves[index];
            if matches!(leaf.class, Class::Pointer(_)) {
                self.pointer(port, position % one_copy as u32, index);
            } else {
                self.number(index, leaf, position < 16 || (u64::from(position) ^ self.plan.seed).is_multiple_of(8));
            }
        }
        self.make_plausible(port);
        if let Some(default) = data.default {
            self.lanes(DEFAULT_LANES).for_each(|lane| self.inputs.values.set(leaves.start, lane, Datum::of(default)));
        }
        let damaged = [(POISON_LANES, self.plan.poison, Datum::POISON), (UNDEF_LANES, self.plan.undef, Datum::UNDEF)];
        for (styles, _, datum) in damaged.into_iter().filter(|&(_, wanted, _)| wanted && data.may_be_poison) {
            for (lane, index) in self.lanes(styles).flat_map(|lane| leaves.clone().map(move |index| (lane, index))) {
                if self.random.random_ratio(1, 3) {
                    self.inputs.values.set(index, lane, datum);
                }
            }
        }
    }

    #[inline]
    fn number(&mut self, index: usize, leaf: Leaf, with_constants: bool) {
        let pool = pool(leaf.class, leaf.bits.min(64));
        for chunk in self.inputs.values.row_mut(index).chunks_mut(STYLE_COUNT) {
            let random = self.random.next_u64();
            let row = &pool[random as usize % POOL_ROWS];
            let Ok(chunk) = <&mut Row>::try_from(&mut *chunk) else {
                chunk.fill(row[self.first_style]);
                continue;
            };
            *chunk = *row;
            // Long buffers get constants only here and there, which is as good and much faster.
            for (lane, random) in
                CONSTANT_LANES.into_iter().zip([random >> 8 & 0xff_ffff, random >> 32]).take_while(|_| with_constants)
            {
                if let Some(bits) = constant(self.program, leaf.bits, random as u16) {
                    let nudge = [0, 0, 1, u64::MAX][(random >> 16) as usize % 4];
                    chunk[lane] = (bits as u64).wrapping_add(nudge) & u64::mask(leaf.bits.min(64));
                }
            }
        }
        for lane in (0..self.plan.lanes).take_while(|_| leaf.bits > 64) {
            let low = self.inputs.values.row(index)[lane];
            let high =
                [0, (low as i64 >> 63) as u64, (low as i64 >> 63) as u64, mix(low, 0)][self.random.random_range(0..4)];
            self.inputs.values.set(
                index,
                lane,
                Datum::of((u128::from(high) << 64 | u128::from(low)) & u128::mask(leaf.bits)),
            );
        }
    }

    fn pointer(&mut self, port: PortId, leaf: u32, index: usize) {
        let interface = self.interface;
        let own = match interface[port].key {
            Key::Param(param) => interface.find(&Key::Pointee { param, leaf }),
            // A pointer in memory may point to anything that the outside can name.
            _ => self.choose(|other| {
                interface[other].is_reachable()
                    && !interface[other].retyped
                    && interface.leaves[index].class == Class::Pointer(interface[other].space)
            }),
        };
        let null = Datum::pointer(Target::Null, 0);

        let datum = own.map_or(null, |own| self.pointer_near(own));
        (0..self.plan.lanes).for_each(|lane| self.inputs.values.set(index, lane, datum));
        if self.plan.arrangement == Arrangement::Tight && interface[port].may_be_null {
            self.lanes([NULL_LANE]).for_each(|lane| self.inputs.values.set(index, lane, null));
        }
    }

    /// A pointer that keeps the promises made of pointers to `own`.
    fn pointer_near(&mut self, own: PortId) -> Datum {
        let (interface, sizes) = (self.interface, self.inputs.sizes.clone());
        let (promised, size_of) = (&interface[own], |port: PortId| sizes[port.index()].unwrap_or(0));
        let suits = |other: PortId| {
            interface.may_alias(own, other)
                && (other == own || !interface.has_unchecked_aliasing)
                && size_of(other) >= promised.least_size
                && (interface[other].raw || interface[other].align >= promised.align)
        };
        let (target, step) = match self.plan.arrangement {
            Arrangement::Apart | Arrangement::Roomy | Arrangement::Brief => {
                return Datum::pointer(Target::Port(own), 0);
            }
            Arrangement::Skewed => {
                let offset = promised.align.bytes().max([1, 1, 4, 8][self.random.random_range(0..4)]);
                let fits = promised.least_size + offset < size_of(own);
                return Datum::pointer(Target::Port(own), if fits { offset } else { 0 });
            }
            Arrangement::Overlapping => {
                // A global has no other pointer to meet with, so it is sought out.
                let is_variable = |other: PortId| interface[other].global.is_some() && !interface[other].read_only;
                let global = if self.random.random() { self.choose(|it| suits(it) && is_variable(it)) } else { None };
                (global.or_else(|| self.choose(suits)).unwrap_or(own), [4, 16, 16][self.random.random_range(0..3)])
            }
            Arrangement::Tight => (own, 1 << self.random.random_range(0..5)),
        };
        let step = promised.align.bytes().max(step);
        let most = (size_of(target).saturating_sub(promised.least_size.max(1)) / step).min(2);
        Datum::pointer(Target::Port(target), self.random.random_range(0..=most + 1).saturating_sub(1) * step)
    }

    /// One of the ports that `suits`, with a lean toward the first so that pointers meet.
    fn choose(&mut self, suits: impl Fn(PortId) -> bool) -> Option<PortId> {
        let candidates = || self.interface.ids().filter(|&port| suits(port));
        let count = candidates().count().max(1);
        candidates().nth(if self.random.random() { 0 } else { self.random.random_range(0..count) })
    }
}

/// One of the program's constants of this width or one of its switch cases, if `choice` falls on such a thing.
#[inline]
fn constant(program: &Program, bits: u8, choice: u16) -> Option<u128> {
    let index = (usize::from(choice) * (program.presets.len() + program.cases.len())) >> 16;
    match program.presets.get(index) {
        Some(&(slot, Preset::Bits(value))) => (program.width(slot) == bits).then_some(value),
        Some(_) => None,
        None => program.cases.get(index - program.presets.len()).map(|case| case.value),
    }
}
