//! What the invocations of a subgroup or a quad compute together. Every target's operations are built from these.

use passproof_ir::{Environment, IntPredicate};
use smallvec::SmallVec;

use super::Lowering;
use super::float_mode::FloatMode;
use crate::primitive::{Binary, FloatFn, Format, Test, Unary, Word};
use crate::program::{
    Collective, CollectiveOp, Combine, Damage, Exit, Preset, Scalar, ScanExtent, Slot, Span, SyncScope, Uses,
};

pub(super) type Slots = SmallVec<[Slot; 8]>;

/// Which neighbours a derivative is taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Neighbours {
    /// Those in the invocation's own row or column.
    Fine,
    /// Those in either, as the device chooses.
    Coarse,
    /// Those in the first. It stands for the choice that one device makes in both programs.
    First,
}

impl Combine {
    /// The value that changes nothing, in `bits` bits.
    pub(super) fn identity(self, bits: u8) -> u128 {
        let float = |value: f64| u128::from(Format(bits).encode(value));
        match self {
            Combine::Int(Binary::Mul) => 1,
            Combine::Int(Binary::And) | Combine::First(IntPredicate::Ult) => u128::MAX,
            Combine::First(IntPredicate::Slt) => u128::sign(bits) - 1,
            Combine::First(IntPredicate::Sgt) => u128::sign(bits),
            Combine::Float(FloatFn::Mul, _) => float(1.0),
            Combine::Float(FloatFn::MinNum | FloatFn::Minimum, _) => float(f64::INFINITY),
            Combine::Float(FloatFn::MaxNum | FloatFn::Maximum, _) => float(f64::NEG_INFINITY),
            _ => 0,
        }
    }
}

impl Lowering<'_> {
    /// Ends the open block at a collective, whose results have these widths.
    pub(super) fn collective(&mut self, op: CollectiveOp, scope: SyncScope, operands: &[Slot], widths: &[u8]) -> Slots {
        let token = self.token();
        let slots: Slots = widths.iter().map(|&bits| self.code.slot(bits)).collect();
        let (operands, results) = (self.code.value(operands.iter().copied()), self.code.value(slots.iter().copied()));
        self.code.program.collectives.push(Collective { op, scope, operands, results, token });
        self.close_block(Exit::Collective(self.code.program.collectives.len() as u32 - 1));
        self.code.begin_instruction();
        slots
    }

    fn together(&mut self, scope: SyncScope, op: CollectiveOp, operands: &[Slot], widths: &[u8]) -> Slots {
        self.uses(if scope == SyncScope::Subgroup { Uses::SUBGROUPS } else { Uses::BARRIERS });
        self.collective(op, scope, operands, widths)
    }

    /// AMD's and NVIDIA's subgroups are runs of consecutive invocations. No other target says how it forms them.
    fn has_linear_subgroups(&self) -> bool {
        matches!(self.rules.environment, Environment::Amdgpu | Environment::Nvptx)
    }

    /// The invocation's place in its subgroup, in 32 bits.
    pub(super) fn subgroup_lane(&mut self) -> Slot {
        if !self.has_linear_subgroups() {
            return self.dispatch_id(Preset::SubgroupLane);
        }
        let (index, size) = (self.local_index(), self.dispatch_id(Preset::SubgroupSize));
        let mask = self.code.binary_with(Binary::Sub, size, 1);
        self.code.binary(Binary::And, index, mask)
    }

    /// How many subgroups a workgroup has.
    pub(super) fn subgroup_count(&mut self) -> Slot {
        let (count, size) = (self.local_count(), self.dispatch_id(Preset::SubgroupSize));
        let last = self.code.binary_with(Binary::Sub, count, 1);
        let last = self.code.binary(Binary::UDiv, last, size);
        self.code.binary_with(Binary::Add, last, 1)
    }

    /// The active invocations in which the one-bit `vote` is set: the first 64, and the next.
    pub(super) fn ballot(&mut self, vote: Slot) -> [Slot; 2] {
        let halves = self.together(SyncScope::Subgroup, CollectiveOp::Ballot, &[vote], &[64, 64]);
        [halves[0], halves[1]]
    }

    pub(super) fn active_lanes(&mut self) -> [Slot; 2] {
        let yes = self.code.constant(1, 1);
        self.ballot(yes)
    }

    /// A 64-bit digest of the invocations that are here together.
    pub(super) fn active_set(&mut self) -> Slot {
        let [low, high] = self.active_lanes();
        let high = self.code.binary_with(Binary::Mul, high, 3);
        self.code.binary(Binary::Add, low, high)
    }

    pub(super) fn vote_any(&mut self, vote: Slot) -> Slot {
        self.scan(Combine::Int(Binary::Or), ScanExtent::All, vote)
    }

    pub(super) fn vote_all(&mut self, vote: Slot) -> Slot {
        self.scan(Combine::Int(Binary::And), ScanExtent::All, vote)
    }

    /// The number of the lowest bit that is set in a ballot, in 32 bits.
    pub(super) fn first_lane(&mut self, ballot: [Slot; 2]) -> Slot {
        let [low, high] = ballot.map(|half| self.code.unary(Unary::TrailingZeros, half));
        let (is_low_empty, beyond) =
            (self.code.compare_with(Test::Eq, ballot[0], 0), self.code.binary(Binary::Add, low, high));
        let first = self.code.select(is_low_empty, beyond, low);
        self.code.resize(false, first, 32)
    }

    /// The ballot of all invocations whose place is below `end`.
    pub(super) fn lanes_below(&mut self, end: Slot) -> [Slot; 2] {
        let (end, one, half) =
            (self.code.resize(false, end, 64), self.code.constant(64, 1), self.code.constant(64, 64));
        let within = self.code.first_if(IntPredicate::Ult, end, half);
        [within, self.code.binary(Binary::Sub, end, within)].map(|count| {
            let next = self.code.binary(Binary::Shl, one, count);
            self.code.binary(Binary::Sub, next, one)
        })
    }

    /// The bit of a ballot that stands for the invocation whose place is `lane`.
    pub(super) fn lane_bit(&mut self, ballot: [Slot; 2], lane: Slot) -> Slot {
        let lane = self.code.resize(false, lane, 64);
        let (is_low, position) =
            (self.code.compare_with(Test::Ult, lane, 64), self.code.binary_with(Binary::And, lane, 63));
        let half = self.code.select(is_low, ballot[0], ballot[1]);
        let moved = self.code.binary(Binary::LShr, half, position);
        self.code.resize(false, moved, 1)
    }

    /// Whether this is the first of the active invocations.
    pub(super) fn elect(&mut self) -> Slot {
        let yes = self.code.constant(1, 1);
        let follows = self.scan(Combine::Int(Binary::Or), ScanExtent::Exclusive, yes);
        self.code.binary_with(Binary::Xor, follows, 1)
    }

    /// `value` in the invocation whose place is `lane`.
    pub(super) fn read_lane(&mut self, value: Span, lane: Slot, damage: Damage) -> Span {
        self.read_invocation(SyncScope::Subgroup, value, lane, damage)
    }

    /// The same in a subgroup or a workgroup. If `value` holds pointers, the invocation must be active.
    pub(super) fn read_invocation(&mut self, scope: SyncScope, value: Span, place: Slot, damage: Damage) -> Span {
        let varies = |object: &Slot| self.code.known(*object).is_none();
        let scalars = value.of(&self.code.program.scalars).iter();
        let leaves: Slots =
            scalars.flat_map(|leaf| [leaf.bits].into_iter().chain(leaf.object.filter(varies))).collect();
        let widths: SmallVec<[u8; 8]> = leaves.iter().map(|&leaf| self.code.width(leaf)).collect();
        let operands: Slots = [self.code.resize(false, place, 32)].into_iter().chain(leaves).collect();
        let mut results = self.together(scope, CollectiveOp::Shuffle(damage), &operands, &widths).into_iter();
        self.code.build(value.len(), |code, leaf| {
            let (own, mut next) = (code.scalar(value, leaf), |own: Slot| results.next().unwrap_or(own));
            let bits = next(own.bits);
            Scalar {
                bits,
                object: own.object.map(|object| if code.known(object).is_some() { object } else { next(object) }),
            }
        })
    }

    /// `value` in the first active invocation.
    pub(super) fn read_first_lane(&mut self, value: Span) -> Span {
        if self.code.slots(value).iter().all(|&leaf| self.code.known(leaf).is_some()) {
            return value;
        }
        let active = self.active_lanes();
        let first = self.first_lane(active);
        self.read_lane(value, first, Damage::Unspecified)
    }

    /// Whether `value` is the same in all active invocations, by this test of each leaf.
    pub(super) fn vote_equal(&mut self, value: Span, test: Test) -> Slot {
        let first = self.read_first_lane(value);
        let equal = self.code.lanewise([value, first], |code, [a, b]| code.compare(test, a, b));
        let all = self.reduce(equal, |code, a, b| code.binary(Binary::And, a, b));
        self.vote_all(self.code.scalar(all, 0).bits)
    }

    pub(super) fn scan(&mut self, combine: Combine, extent: ScanExtent, value: Slot) -> Slot {
        self.scan_in(SyncScope::Subgroup, combine, extent, value)
    }

    pub(super) fn scan_in(&mut self, scope: SyncScope, combine: Combine, extent: ScanExtent, value: Slot) -> Slot {
        let bits = self.code.width(value);
        let identity = self.code.constant(bits, combine.identity(bits));
        self.together(scope, CollectiveOp::Scan { combine, extent }, &[identity, value], &[bits])[0]
    }

    /// [`Lowering::scan`] of each leaf.
    pub(super) fn scan_value(&mut self, combine: Combine, extent: ScanExtent, value: Span) -> Span {
        let results: Slots = self.code.slots(value).into_iter().map(|leaf| self.scan(combine, extent, leaf)).collect();
        self.code.value(results)
    }

    /// For each of `leaves`, its value in the quad's top left, top right, bottom left and bottom right invocation.
    pub(super) fn in_quad(&mut self, leaves: &[Slot]) -> SmallVec<[[Slot; 4]; 4]> {
        self.uses(Uses::QUADS);
        let widths: SmallVec<[u8; 16]> = leaves.iter().flat_map(|&leaf| [self.code.width(leaf); 4]).collect();
        self.collective(CollectiveOp::Quad, SyncScope::Subgroup, leaves, &widths).as_chunks().0.into()
    }

    /// `value` in the invocation of the quad that the low two bits of `corner` name.
    pub(super) fn read_corner(&mut self, value: Span, corner: Slot) -> Span {
        let quads = self.in_quad(&self.code.slots(value));
        let [right, bottom] = [1, 2].map(|bit| self.code.compare_with(Test::Overlap, corner, bit));
        self.code.build(quads.len(), |code, leaf| {
            let [top_row, bottom_row] = [0, 2].map(|row| code.select(right, quads[leaf][row + 1], quads[leaf][row]));
            code.select(bottom, bottom_row, top_row)
        })
    }

    /// The invocation's place in its quad, in 32 bits.
    pub(super) fn quad_corner(&mut self) -> Slot {
        self.dispatch_id(Preset::QuadCorner)
    }

    /// The derivative of `value` along an axis, or with none, the sum of the magnitudes of both.
    pub(super) fn derivative(
        &mut self,
        value: Span,
        axis: Option<usize>,
        neighbours: Neighbours,
        mode: FloatMode,
    ) -> Span {
        let both = self.derivatives(&self.code.slots(value), neighbours, mode);
        self.code.build(value.len(), |code, leaf| match axis {
            Some(axis) => both[axis][leaf],
            None => {
                let sizes = both.each_ref().map(|along| code.absolute(along[leaf]));
                code.float_in(mode, FloatFn::Add, &sizes)
            }
        })
    }

    /// The derivatives of each of `leaves` along x, and along y.
    pub(super) fn derivatives(&mut self, leaves: &[Slot], neighbours: Neighbours, mode: FloatMode) -> [Slots; 2] {
        let quads = self.in_quad(leaves);
        [(1, 2), (2, 1)].map(|(along, across): (usize, usize)| {
            let is_second = (neighbours == Neighbours::Fine).then(|| {
                let corner = self.quad_corner();
                self.code.compare_with(Test::Overlap, corner, across as u128)
            });
            let derivative = |quad: &[Slot; 4]| {
                let mut difference =
                    |from: usize| self.code.float_in(mode, FloatFn::Sub, &[quad[from + along], quad[from]]);
                let first = difference(0);
                match (neighbours, is_second) {
                    (Neighbours::First, _) => first,
                    (_, Some(is_second)) => {
                        let second = difference(across);
                        self.code.select(is_second, second, first)
                    }
                    _ => {
                        let second = difference(across);
                        self.code.float(FloatFn::Either, Default::default(), &[first, second])
                    }
                }
            };
            quads.iter().map(derivative).collect()
        })
    }
}
