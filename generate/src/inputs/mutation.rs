//! Mutants of one input. A real kernel's counts, strides and flags must fit together, and random words never do; but changing a
//! few at a time of an input that got part of the way soon gets the rest.

use passproof_interp::concrete::{Datum, Inputs};
use passproof_interp::interface::{Class, Interface, Key, PortId};
use passproof_interp::primitive::{Format, Word};
use passproof_interp::program::Program;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::guards::{Bound, Guards, Source};
use super::pools::{POOL_ROWS, STYLE_COUNT, pool};

/// Knows which inputs of a pair of programs are worth changing, and to what.
pub struct Mutator {
    /// The leaves that the programs read by name and not by a computed index, each with its port.
    integers: Vec<(PortId, usize)>,
    floats: Vec<(PortId, usize)>,
    /// The ports that they read by a computed index.
    arrays: Vec<PortId>,
    /// The constants that the programs compare with: integers, and floats.
    bounds: [Vec<u64>; 2],
    guards: Vec<(Source, Bound)>,
}

impl Mutator {
    pub fn new(interface: &Interface, programs: [&Program; 2]) -> Mutator {
        let mut guards = Guards::default();
        programs.into_iter().for_each(|program| guards.add(program, interface));
        let Guards { mut named, mut arrays, constants: mut bounds, bounds: mut guards } = guards;
        // What an argument points to is read through an object that is not known.
        arrays.extend(
            interface
                .ids()
                .filter(|&port| matches!(interface[port].key, Key::Pointee { .. }) || interface[port].image.is_some()),
        );
        let is_free = |port: PortId| interface[port].is_input() && interface[port].key != Key::Discarded;
        named.retain(|&(port, leaf)| {
            is_free(port)
                && !matches!(interface.leaves[leaf].class, Class::Pointer(_))
                && interface.leaves[leaf].bits <= 64
        });
        arrays.retain(|&port| is_free(port) && interface[port].image.is_none_or(|image| !image.is_storage));
        for list in &mut bounds {
            list.sort_unstable();
            list.dedup();
        }
        named.sort_unstable();
        named.dedup();
        arrays.sort_unstable();
        arrays.dedup();
        guards.retain(|(source, _)| named.binary_search(source).is_ok());
        guards.sort_unstable();
        guards.dedup();
        let (floats, integers) = named.into_iter().partition(|&(_, leaf)| interface.leaves[leaf].class == Class::Float);
        Mutator { integers, floats, arrays, bounds, guards }
    }

    /// The integers that the programs compare with, from the least.
    pub fn integer_bounds(&self) -> &[u64] {
        &self.bounds[0]
    }

    /// Fills `lanes` lanes of `inputs` with mutants of the one lane of `parent`.
    pub fn mutate(&self, inputs: &mut Inputs, interface: &Interface, parent: &Inputs, lanes: usize, seed: u64) {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        parent.broadcast(interface, lanes, inputs);
        for lane in 0..lanes {
            inputs.salts[lane] = random.random::<u64>() >> 11;
            let mut mutant = Mutant { inputs, interface, lane };
            for _ in 0..1 << random.random_range(0..3) {
                match random.random_range(0..24) {
                    16.. if let Some(&(source, bound)) = self.guards.choose(random) => {
                        mutant.approach(source, bound, random)
                    }
                    0 => {
                        // Equal counts and strides often fit together.
                        let all = self.integer(&mutant, 0, random);
                        self.integers
                            .iter()
                            .filter(|_| random.random_ratio(3, 4))
                            .for_each(|&(port, leaf)| mutant.set(port, leaf, all));
                    }
                    1 | 2 if let Some(&port) = self.arrays.choose(random) => mutant.refill(port, random),
                    3 => {
                        let style = [0, 3, 5, 8][random.random_range(0..4)];
                        self.floats
                            .iter()
                            .for_each(|&(port, leaf)| mutant.set(port, leaf, mutant.styled(leaf, style, random)));
                    }
                    choice
                        if let Some(&(port, leaf)) =
                            self.integers.choose(random).filter(|_| choice < 12 || self.floats.is_empty()) =>
                    {
                        mutant.set(port, leaf, self.integer(&mutant, mutant.get(leaf), random));
                    }
                    _ if let Some(&(port, leaf)) = self.floats.choose(random) => {
                        let format = Format(interface.leaves[leaf].bits);
                        mutant.set(port, leaf, format.encode(self.float(format.value(mutant.get(leaf)), random)));
                    }
                    _ => {}
                }
            }
        }
    }

    /// Gives one value to all the integers that are read by name, which counts and strides are among. A specialisation
    /// constant gets its default.
    pub fn set_counts(&self, inputs: &mut Inputs, interface: &Interface, count: u64) {
        for lane in 0..inputs.values.lanes() {
            let mut mutant = Mutant { inputs, interface, lane };
            for &(port, leaf) in &self.integers {
                mutant.set(port, leaf, interface[port].default.map_or(count, |default| default as u64));
            }
        }
    }

    /// Makes the floats of each lane smaller by one factor. A hash or a long chain is known only roughly for ordinary floats, since it
    /// multiplies their errors; for small ones it is often sharp.
    pub fn shrink_floats(&self, inputs: &mut Inputs, interface: &Interface, seed: u64) {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        for lane in 0..inputs.values.lanes() {
            let (mut mutant, halvings) = (Mutant { inputs, interface, lane }, random.random_range(1.0..16.0));
            for &(port, leaf) in &self.floats {
                let format = Format(interface.leaves[leaf].bits);
                let factor = f64::exp2(-halvings) * random.random_range(0.5..1.0);
                mutant.set(port, leaf, format.encode(format.value(mutant.get(leaf)) * factor));
            }
        }
    }

    fn integer(&self, mutant: &Mutant, old: u64, random: &mut impl Rng) -> u64 {
        let nudge = [0, 0, 1, u64::MAX][random.random_range(0..4)];
        match random.random_range(0..13) {
            0 | 1 => 0,
            // Several small numbers are often packed into one word.
            12 => old ^ random.random_range(1..4) << (8 * random.random_range(0..4)),
            2 | 3 => 1,
            4 | 5 => 1 << random.random_range(1..11),
            6 => random.random_range(2..10),
            7 => [
                old.wrapping_mul(2),
                old / 2,
                old.wrapping_add(1),
                old.wrapping_sub(1),
                old ^ 1 << random.random_range(0..32),
            ][random.random_range(0..5)],
            8 => self.integers.choose(random).map_or(0, |&(_, leaf)| mutant.get(leaf)).wrapping_add(nudge),
            9 => u64::from(mutant.inputs.launch.workgroup[0]) * random.random_range(1..5),
            _ => self.bounds[0].choose(random).map_or(old, |bound| bound.wrapping_add(nudge)),
        }
    }

    fn float(&self, old: f64, random: &mut impl Rng) -> f64 {
        match (random.random_range(0..8), self.bounds[1].choose(random)) {
            (0, _) => -old,
            (1, _) => old * 2f64.powi(random.random_range(-8..=8)),
            (2, _) => [0.0, 1.0, -1.0, 0.5][random.random_range(0..4)],
            (3..=5, Some(&bound)) => f64::from_bits(bound) * [1.0, 0.9, 1.1, 0.99, 1.01][random.random_range(0..5)],
            _ => random.random_range(-2.0..2.0),
        }
    }
}

struct Mutant<'a> {
    inputs: &'a mut Inputs,
    interface: &'a Interface,
    lane: usize,
}

impl Mutant<'_> {
    fn get(&self, leaf: usize) -> u64 {
        self.inputs.values.row(leaf)[self.lane]
    }

    /// Sets a leaf of the first invocation. Its neighbours keep their distance from it, or their equality with it.
    fn set(&mut self, port: PortId, leaf: usize, value: u64) {
        let (data, shape, old) = (&self.interface[port], self.interface.leaves[leaf], self.get(leaf));
        let end = self.inputs.sizes[port.index()].map_or(0, |_| self.inputs.leaves(self.interface, port).end);
        for leaf in (leaf..end).step_by(data.copy_for(0).len()) {
            let moved = |format: Format| {
                Some(format.value(self.get(leaf)) / format.value(old) * format.value(value))
                    .filter(|it| it.is_finite())
                    .map(|it| format.encode(it))
            };
            let bits = if shape.class == Class::Float && self.get(leaf) != old {
                moved(Format(shape.bits)).unwrap_or(value)
            } else {
                value
            };
            self.inputs.values.set(leaf, self.lane, Datum::of((bits & u64::mask(shape.bits)).into()));
        }
    }

    /// Sets an input to what it is compared with, or just beside that.
    fn approach(&mut self, (port, leaf): Source, bound: Bound, random: &mut impl Rng) {
        let (shape, side) = (self.interface.leaves[leaf], [0, 0, 1, -1][random.random_range(0..4)]);
        let (number, bits) = match bound {
            Bound::Integer(bits) => (bits as i32 as f64, bits),
            Bound::Float(bits) => (f64::from_bits(bits), f64::from_bits(bits) as i64 as u64),
            Bound::Input(other) => (Format(32).value(self.get(other) & 0xffff_ffff), self.get(other)),
        };
        let is_float = shape.class == Class::Float || shape.class == Class::Mixed && matches!(bound, Bound::Float(_));
        let beside = number + side as f64 * number.abs().max(0.125) * random.random_range(0.001..0.1);
        self.set(port, leaf, if is_float { Format(shape.bits).encode(beside) } else { bits.wrapping_add_signed(side) });
    }

    fn styled(&self, leaf: usize, style: usize, random: &mut impl Rng) -> u64 {
        let shape = self.interface.leaves[leaf];
        pool(shape.class, shape.bits.min(64))[random.random_range(0..POOL_ROWS)][style]
    }

    /// Gives an array other contents: those of another style, one value throughout, or each element its own number.
    fn refill(&mut self, port: PortId, random: &mut impl Rng) {
        let (style, way, seed) = (random.random_range(0..STYLE_COUNT), random.random_range(0..4), random.random());
        for (position, leaf) in self.inputs.leaves(self.interface, port).enumerate() {
            let value = match (self.interface.leaves[leaf].class, way) {
                (Class::Pointer(_), _) => continue,
                (Class::Int, 0) => position as u64 & u64::mask(self.interface.leaves[leaf].bits.min(64)),
                (_, 1) => self.styled(leaf, style, &mut Xoshiro256PlusPlus::seed_from_u64(seed)),
                _ => self.styled(leaf, style, random),
            };
            self.inputs.values.set(leaf, self.lane, Datum::of(value.into()));
        }
    }
}
