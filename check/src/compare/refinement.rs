//! Where the outcome of AFTER is not one that the outcome of BEFORE allows, whoever produced the two.

use passproof_interp::concrete::{self, Datum, Halt, Inputs, Outcome, Stop, lanes_of};
use passproof_interp::interface::{Class, Key, Port, PortId};
use passproof_interp::program::{Latitude, Opaque, Stage};
use passproof_interp::{Discrepancy, Pair};
use passproof_ir::Environment;

use super::agreement::{Agreement, Values};
use super::weakening::Weakening;
use super::{Observe, Reason};

/// How one lane parts.
#[derive(Clone, Debug)]
pub(super) enum Mismatch {
    Halted(Stop),
    /// BEFORE never leaves a loop, and AFTER has undefined behaviour.
    Ends(Stop),
    /// A leaf of the interface.
    Leaf {
        leaf: usize,
        before: Datum,
        after: Datum,
    },
    /// Only AFTER writes this leaf, which another thread may be using.
    Store {
        leaf: usize,
    },
    /// The events at one place of the two traces, each as an index into its own, are not the same.
    Events {
        before: Option<usize>,
        after: Option<usize>,
        required: bool,
    },
    /// One side states something of a value that the other would have to state too.
    Mark(Discrepancy),
    /// With whether the entry has callers, who may rely on what was weakened.
    Weakened(Weakening, bool),
}

impl Mismatch {
    /// Why it shows nothing, if it does not show a difference.
    pub fn doubt(&self) -> Option<Reason> {
        match self {
            Mismatch::Halted(Stop { halt: Halt::Undefined(_) | Halt::Endless, .. }) => None,
            Mismatch::Halted(Stop { halt, .. }) => Some(Reason::AfterUnfinished(*halt)),
            Mismatch::Events { required: false, .. } => Some(Reason::ChangedTrace),
            Mismatch::Mark(discrepancy) => Some(Reason::Discrepancy(discrepancy.clone())),
            Mismatch::Weakened(weakening, false) => Some(Reason::Weakened(weakening.text(None))),
            _ => None,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Outcomes<'a> {
    pub pair: &'a Pair,
    pub inputs: &'a Inputs,
    pub before: &'a Outcome,
    pub after: &'a Outcome,
    /// If the two followed latitude: a plain run of AFTER, and the lanes in which that is a fair witness.
    pub plain: Option<(&'a Outcome, u64)>,
    /// All that BEFORE's float operations leave open.
    pub latitude: Latitude,
    pub observe: Observe,
}

impl Outcomes<'_> {
    /// Reports the first mismatch of each lane in which BEFORE got anywhere, and returns the lanes in which both ended.
    pub fn mismatches(&self, mut report: impl FnMut(usize, Mismatch)) -> u64 {
        let both = self.before.finished & self.after.finished;
        let left = self.left_by_call();
        let mut open = both & !left;
        for lane in lanes_of(self.before.finished & !both & !left) {
            // A run that follows latitude gives up where control depends on it.
            if let Some(mismatch) = self.surplus_event(lane) {
                report(lane, mismatch);
            } else if let Some(stop) = self.after.stops[lane]
                .filter(|stop| stop.halt != Halt::Unspecified && self.observe == Observe::Everything)
            {
                report(lane, self.halted(stop));
            }
        }
        if !self.pair.before.opaques.is_empty() || !self.pair.after.opaques.is_empty() {
            for lane in lanes_of(open | left | self.undefined_after_calls()) {
                if let Some(mismatch) = self.trace_mismatch(lane) {
                    // What a mark says of a value does not explain a wrong one.
                    open &= !(u64::from(!matches!(mismatch, Mismatch::Mark(_))) << lane);
                    report(lane, mismatch);
                }
            }
        }
        if self.observe == Observe::Everything {
            open = self.leaves(open, &mut report);
            self.new_stores(open, &mut report);
            for lane in lanes_of(if self.before.synchronisation.is_empty() { 0 } else { open }) {
                if let Some(weakening) =
                    Weakening::between(&self.before.synchronisation[lane], &self.after.synchronisation[lane])
                {
                    let is_certain = self.has_callers() && weakening.is_certain() && !self.pair.drops_a_channel;
                    report(lane, Mismatch::Weakened(weakening, is_certain));
                }
            }
        }
        let has_come_as_far =
            |&lane: &usize| self.after.stops[lane].is_some_and(|stop| matches!(stop.halt, Halt::Undefined(_)));
        lanes_of(left).filter(has_come_as_far).fold(both, |lanes, lane| lanes | 1 << lane)
    }

    /// A library function may be undefined on operands that its model takes, and AFTER may spell that out.
    pub fn halted(&self, stop: Stop) -> Mismatch {
        let program = &self.pair.before;
        let takes_pointer =
            |call: &Opaque| call.operands.of(&program.operands).iter().any(|it| it.value.object.is_some());
        let is_library = |call: &&Opaque| call.made_up && call.callee.is_some_and(|callee| !callee.is_intrinsic);
        let may_be_undefined = program.rules.environment != Environment::Dxil
            && program.opaques.iter().filter(is_library).any(takes_pointer);
        if may_be_undefined && matches!(stop.halt, Halt::Undefined(_)) {
            Mismatch::Events { before: None, after: None, required: false }
        } else {
            Mismatch::Halted(stop)
        }
    }

    /// Whether threads that the run does not hold may use its memory meanwhile.
    fn has_callers(&self) -> bool {
        let program = &self.pair.before;
        program.launches.stage == Stage::Function
            && !program.rules.racing_load_is_undefined
            && program.rules.environment != Environment::Dxil
    }

    /// Visits each leaf that either side may have changed, with its values and the lanes in which each side wrote it.
    #[inline]
    pub fn for_each_changed(&self, mut visit: impl FnMut(usize, [&concrete::Values; 2], [u64; 2])) {
        let sides = [self.before, self.after];
        let mut next = [0; 2];
        while let Some(leaf) = (0..2).filter_map(|side| sides[side].changed.get(next[side]).copied()).min() {
            let (mut values, mut written) = ([&self.inputs.values; 2], [0; 2]);
            for side in 0..2 {
                if sides[side].changed.get(next[side]) == Some(&leaf) {
                    (values[side], written[side]) = (&sides[side].values, sides[side].written[next[side]]);
                    next[side] += 1;
                }
            }
            visit(leaf as usize, values, written);
        }
    }

    /// Two values of `bits` bits in one lane.
    pub fn values(&self, before: Datum, mut after: Datum, bits: u8, lane: usize) -> Values {
        // An offset from null may become the same address made from an integer, which can only reach more.
        if let (Some(concrete::Target::Null), Some(concrete::Target::Port(port))) = (before.target, after.target)
            && self.pair.interface[port].key == Key::DeviceMemory
        {
            after.target = before.target;
        }
        let is_open_by_right = self.plain.is_none() && self.before.damaged >> lane & 1 == 0;
        Values {
            before,
            after,
            plain: None,
            bits,
            is_open_by_right,
            may_be_made_up: after.poison
                && self.plain.is_some()
                && before.unspecified != 0
                && self.pair.before.opaques.iter().any(|call| call.made_up && call.callee.is_some()),
            may_regroup: self.latitude.intersects(Latitude::REWRITES),
        }
    }

    pub fn agreement(&self, leaf: usize, lane: usize, [old, new]: [&concrete::Values; 2]) -> Agreement {
        let mut values =
            self.values(old.get(leaf, lane), new.get(leaf, lane), self.pair.interface.leaves[leaf].bits, lane);
        if let Some((plain, _)) = self.plain.filter(|(plain, fair)| (plain.finished & fair) >> lane & 1 == 1) {
            values.plain = Some(plain.value(self.inputs, leaf, lane));
        }
        match values.agreement([self.before, self.after]) {
            Agreement::Different if self.is_address_of(values, leaf, lane, old) => Agreement::Decided,
            agreement => agreement,
        }
    }

    /// Whether AFTER has stored the address of the pointer that BEFORE stores. A GPU's vectoriser merges it with a number so.
    fn is_address_of(&self, values: Values, leaf: usize, lane: usize, old: &concrete::Values) -> bool {
        let (Values { before, after, bits, .. }, interface) = (values, &self.pair.interface);
        let is_gpu = matches!(self.pair.before.rules.environment, Environment::Amdgpu | Environment::Nvptx);
        let Some(concrete::Target::Port(port)) = before.target.filter(|_| is_gpu) else { return false };
        let address = before.bits + u128::from(concrete::port_addresses(interface).0[port.index()]);
        let is_high_word = before.bits == 0 && leaf > 0 && old.get(leaf - 1, lane).target == before.target;
        after == Datum::of(passproof_ir::low_bits(address, bits.into())) || is_high_word && after == Datum::of(0)
    }

    /// The lanes in which some word differs in more than the last bits of a single.
    pub fn far_apart(&self) -> u64 {
        let mut far = 0;
        self.for_each_changed(|leaf, [old, new], _| {
            let is_far = |lane: &usize| {
                let (old, new) = (old.get(leaf, *lane), new.get(leaf, *lane));
                let slack = if self.pair.interface.leaves[leaf].class == Class::Int { 0 } else { 1 << 12 };
                old.unspecified == 0 && !old.poison && (new.poison || old.bits.abs_diff(new.bits) > slack)
            };
            far |= lanes_of(unequal(old, new, leaf) & !far & self.after.finished)
                .filter(is_far)
                .fold(0, |lanes, lane| lanes | 1 << lane);
        });
        far
    }

    /// The lanes in which only one side writes some leaf.
    pub fn writes_elsewhere(&self) -> u64 {
        let mut lanes = 0;
        self.for_each_changed(|_, _, [old, new]| lanes |= old ^ new);
        lanes
    }

    /// Returns the lanes that do not part.
    pub fn leaves(&self, mut open: u64, report: &mut impl FnMut(usize, Mismatch)) -> u64 {
        self.for_each_changed(|leaf, [old, new], _| {
            let unequal = open & unequal(old, new, leaf);
            for lane in lanes_of(if unequal == 0 { 0 } else { unequal & !self.dropped(leaf) }) {
                if self.agreement(leaf, lane, [old, new]) == Agreement::Different {
                    report(lane, Mismatch::Leaf { leaf, before: old.get(leaf, lane), after: new.get(leaf, lane) });
                    open &= !(1 << lane);
                }
            }
        });
        open
    }

    /// LangRef lets no pass add a store to memory that another thread may use, even of the value that is there.
    fn new_stores(&self, mut open: u64, report: &mut impl FnMut(usize, Mismatch)) {
        let is_shared = |port: &Port| {
            matches!(port.key, Key::Global(_) | Key::Pointee { .. })
                && !port.unshared
                && !port.retyped
                && !port.from_initializer
        };
        if self.has_callers() && self.inputs.launch.all_invocations() == 1 {
            self.for_each_changed(|leaf, _, [old, new]| {
                if new & !old & open != 0
                    && port_of(self.pair, leaf).is_some_and(|port| is_shared(&self.pair.interface[port]))
                {
                    lanes_of(new & !old & open).for_each(|lane| report(lane, Mismatch::Store { leaf }));
                    open &= old | !new;
                }
            });
        }
    }

    /// The lanes in which the leaf is a result or an output of an invocation that was discarded.
    pub fn dropped(&self, leaf: usize) -> u64 {
        let interface = &self.pair.interface;
        let Some(flag) = interface.find(&Key::Discarded) else { return 0 };
        let Some(port) = port_of(self.pair, leaf)
            .map(|port| &interface[port])
            .filter(|port| matches!(port.key, Key::Result | Key::Output(_)))
        else {
            return 0;
        };
        let invocation = (leaf - port.leaves.start as usize) / port.copy_for(0).len();
        let flag = interface[flag].copy_for(invocation as u32).start as usize;
        let is_set = |&lane: &usize| self.before.value(self.inputs, flag, lane) != Datum::of(0);
        let is_given = self.before.changed.binary_search(&(flag as u32)).is_ok()
            || interface.find(&Key::Discarded).is_some_and(|port| self.inputs.sizes[port.index()].is_some());
        lanes_of(if is_given { self.before.finished } else { 0 })
            .filter(is_set)
            .fold(0, |lanes, lane| lanes | 1 << lane)
    }
}

/// The lanes in which a leaf is not plainly the same number in both.
#[inline]
pub(super) fn unequal(old: &concrete::Values, new: &concrete::Values, leaf: usize) -> u64 {
    let (old_row, new_row, detailed) = (old.row(leaf), new.row(leaf), old.detailed(leaf) | new.detailed(leaf));
    if old_row == new_row {
        return detailed;
    }
    old_row
        .iter()
        .zip(new_row)
        .enumerate()
        .fold(detailed, |lanes, (lane, (old, new))| lanes | u64::from(old != new) << lane)
}

pub(super) fn port_of(pair: &Pair, leaf: usize) -> Option<PortId> {
    pair.interface.ids().find(|&port| pair.interface[port].leaves.range().contains(&leaf))
}
