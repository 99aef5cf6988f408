//! The values of an interface's leaves in every lane: inputs going in, and observations coming out.

use super::Enclosure;
use crate::image::{Sampler, Shape};
use crate::interface::{Interface, PortId};
use crate::program::Launch;

/// What a pointer points into.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Null,
    Port(PortId),
    /// A function, by its index in [`Interface::names`].
    Function(u32),
    /// Some object that the outside cannot name.
    Local,
}

/// One scalar in one lane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Datum {
    /// For a pointer, the offset.
    pub bits: u128,
    /// The bits that may have any value.
    pub unspecified: u128,
    pub poison: bool,
    pub target: Option<Target>,
    /// For each float in it that has an enclosure, as [`Outcome::bounds`](super::Outcome::bounds) takes it. The `bits`
    /// of such a float are those that a plain run gives.
    pub bounds: [u32; 2],
}

/// The enclosure of a float that lies in a [`Datum`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bounds {
    pub enclosure: Enclosure,
    pub bits: u8,
    /// Where the float starts in the datum: 16 for the second half in a word, and -32 for the second word of a double.
    pub position: i8,
}

impl Datum {
    pub const POISON: Datum = Datum { bits: 0, unspecified: 0, poison: true, target: None, bounds: [0; 2] };
    pub const UNDEF: Datum = Datum { bits: 0, unspecified: u128::MAX, poison: false, target: None, bounds: [0; 2] };

    pub fn of(bits: u128) -> Datum {
        Datum { bits, ..Datum::default() }
    }

    pub fn pointer(target: Target, offset: u64) -> Datum {
        Datum { target: Some(target), ..Datum::of(offset.into()) }
    }

    /// Whether `after` is among the values that this one allows. Bits that are unspecified in `after` are not held
    /// against it.
    pub fn allows(self, after: Datum) -> bool {
        if self.poison || after.poison {
            return self.poison;
        }
        // Which of its own objects a program points to is not its behaviour.
        if self.target == Some(Target::Local) {
            return true;
        }
        let place = |datum: Datum| datum.target.filter(|&target| target != Target::Null);
        let unspecified = self.unspecified | after.unspecified;
        (self.bits ^ after.bits) & !unspecified == 0 && (place(self) == place(after) || unspecified != 0)
    }

    fn is_plain(self) -> bool {
        self == Datum::of(u128::from(self.bits as u64))
    }
}

/// A row of lanes for each of [`Interface::leaves`].
#[derive(Clone, Debug, Default)]
pub struct Values {
    lanes: usize,
    /// The low 64 bits.
    rows: Vec<u64>,
    /// For each leaf, the lanes that are more than those bits, and where its row in `details` starts if there are any.
    detailed: Vec<(u64, u32)>,
    details: Vec<Datum>,
}

impl Values {
    /// Makes room. Rows hold nothing meaningful until they are set.
    pub fn reset(&mut self, leaves: usize, lanes: usize) {
        self.lanes = lanes;
        if self.rows.len() < leaves * lanes {
            self.rows.resize(leaves * lanes, 0);
        }
        self.detailed.clear();
        self.detailed.resize(leaves, (0, 0));
        self.details.clear();
    }

    pub fn lanes(&self) -> usize {
        self.lanes
    }

    #[inline(always)]
    pub fn row(&self, leaf: usize) -> &[u64] {
        &self.rows[leaf * self.lanes..][..self.lanes]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, leaf: usize) -> &mut [u64] {
        &mut self.rows[leaf * self.lanes..][..self.lanes]
    }

    /// The lanes whose value is not just the number in [`Values::row`].
    #[inline(always)]
    pub fn detailed(&self, leaf: usize) -> u64 {
        self.detailed[leaf].0
    }

    #[inline]
    pub fn get(&self, leaf: usize, lane: usize) -> Datum {
        let (lanes, start) = self.detailed[leaf];
        if lanes >> lane & 1 == 1 {
            self.details[start as usize + lane]
        } else {
            Datum::of(self.row(leaf)[lane].into())
        }
    }

    #[inline]
    pub fn set(&mut self, leaf: usize, lane: usize, datum: Datum) {
        self.row_mut(leaf)[lane] = datum.bits as u64;
        let (lanes, start) = &mut self.detailed[leaf];
        if datum.is_plain() {
            *lanes &= !(1 << lane);
            return;
        }
        if *lanes == 0 {
            *start = self.details.len() as u32;
            self.details.resize(self.details.len() + self.lanes, Datum::default());
        }
        *lanes |= 1 << lane;
        self.details[*start as usize + lane] = datum;
    }
}

/// About one in `stride` of the invocations of each workgroup, in short runs of neighbours, with the first and the last.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    pub stride: u32,
    pub seed: u64,
}

impl Sample {
    pub(super) fn holds(self, invocation: u32, invocations: u32) -> bool {
        invocation == 0
            || invocation + 1 == invocations
            || super::mix(self.seed, (invocation / 3).into()).is_multiple_of(self.stride.into())
    }
}

/// The inputs of all lanes of one run.
#[derive(Clone, Debug, Default)]
pub struct Inputs {
    /// Set for the leaves of the given ports, as far as their sizes reach.
    pub values: Values,
    /// The size in bytes of each port that is given, which for an open-ended one may be less than its `size`. A port
    /// that is not given starts from the program's own initializer.
    pub sizes: Vec<Option<u64>>,
    pub launch: Launch,
    /// The invocations that run, if not all do. That is the start of a real run, as long as none waits for another.
    pub sample: Option<Sample>,
    /// Those of the ports that are images, and of those that are samplers. One that is left out has the usual.
    pub shapes: Vec<(PortId, Shape)>,
    pub samplers: Vec<(PortId, Sampler)>,
    /// For each lane, what decides the engine's choices and the results of operations with no model.
    pub salts: Vec<u64>,
}

impl Inputs {
    /// Makes room, with no port given.
    pub fn reset(&mut self, interface: &Interface, lanes: usize) {
        self.values.reset(interface.leaves.len(), lanes);
        self.sizes.clear();
        self.sizes.resize(interface.ports.len(), None);
        (self.launch, self.sample) = (interface.launches.usual(), None);
        self.shapes.clear();
        self.samplers.clear();
        self.salts.clear();
        self.salts.resize(lanes, 0);
    }

    pub fn shape(&self, interface: &Interface, port: PortId) -> Shape {
        let stated = self.shapes.iter().find(|(other, _)| *other == port).map(|&(_, shape)| shape);
        stated.or_else(|| Some(interface[port].image?.usual_shape())).unwrap_or_default()
    }

    pub fn sampler(&self, port: PortId) -> Sampler {
        self.samplers.iter().find(|(other, _)| *other == port).map_or_else(Sampler::default, |&(_, sampler)| sampler)
    }

    /// The leaves of `port` that exist in this run, as indices into [`Interface::leaves`].
    pub fn leaves(&self, interface: &Interface, port: PortId) -> std::ops::Range<usize> {
        let (data, all) = (&interface[port], interface[port].leaves.range());
        match self.sizes[port.index()] {
            Some(size) if data.raw => all.start..all.end.min(all.start + size.div_ceil(4) as usize),
            _ => all,
        }
    }

    /// Makes each of `lanes` lanes of `all` a copy of the first lane of these.
    pub fn broadcast(&self, interface: &Interface, lanes: usize, all: &mut Inputs) {
        all.reset(interface, lanes);
        all.sizes.clone_from(&self.sizes);
        all.shapes.clone_from(&self.shapes);
        all.samplers.clone_from(&self.samplers);
        all.salts.fill(self.salts[0]);
        (all.launch, all.sample) = (self.launch, self.sample);
        for leaf in interface
            .ids()
            .filter(|port| self.sizes[port.index()].is_some())
            .flat_map(|port| self.leaves(interface, port))
        {
            all.values.row_mut(leaf).fill(self.values.row(leaf)[0]);
            if self.values.detailed(leaf) & 1 == 1 {
                (0..lanes).for_each(|lane| all.values.set(leaf, lane, self.values.get(leaf, 0)));
            }
        }
    }

    /// The inputs of one lane alone.
    pub fn lane(&self, interface: &Interface, lane: usize) -> Inputs {
        let mut single = Inputs {
            sizes: self.sizes.clone(),
            launch: self.launch,
            sample: self.sample,
            shapes: self.shapes.clone(),
            samplers: self.samplers.clone(),
            salts: vec![self.salts[lane]],
            values: Values::default(),
        };
        single.values.reset(interface.leaves.len(), 1);
        for port in interface.ids().filter(|port| self.sizes[port.index()].is_some()) {
            self.leaves(interface, port).for_each(|leaf| single.values.set(leaf, 0, self.values.get(leaf, lane)));
        }
        single
    }
}
