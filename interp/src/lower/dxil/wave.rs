//! Wave and quad operations. In Direct3D a helper lane takes part in those of its quad, and not in those of its wave.

use passproof_ir::{Environment, FloatPredicate, IntPredicate, Place, Type};

use super::{Action, Call};
use crate::lower::conduct::attribute;
use crate::lower::instruction::Operation;
use crate::lower::subgroup::Slots;
use crate::lower::{Lowering, Result};
use crate::primitive::{Binary, FloatFn, Test, Unary};
use crate::program::{Combine, Damage, Latitude, Preset, ScanExtent, Slot, Span};

#[derive(Clone, Copy)]
pub(super) enum Reduction {
    Sum,
    Product,
    Min { signed: bool },
    Max { signed: bool },
    Bits(Binary),
}

#[derive(Clone, Copy)]
pub(super) enum Wave {
    IsFirstLane,
    AllEqual,
    Ballot,
    ReadLane,
    ReadFirstLane,
    Scan(Reduction, ScanExtent),
    CountBits(ScanExtent),
    /// The ballot of the lanes that have the same value.
    Match,
    /// These two are over the earlier lanes of a ballot, which is the four operands after the value.
    MultiPrefix(Reduction),
    MultiPrefixCountBits,
    ReadCorner,
    /// Reads the corner whose number differs in these bits.
    ReadAcross(u8),
    QuadVote(Binary),
}

impl Wave {
    /// The action, if the call has the operands that this takes.
    pub(super) fn action(self, call: Call) -> Option<Action> {
        use Wave::*;
        let (types, ty) = (&call.lowering.module.types, call.ty(0).unwrap_or(Type::VOID));
        let (is_float, is_int) = (types.float_bits(ty).is_some(), types.int_bits(ty).is_some());
        let has_ballot = (1..5).all(|operand| call.ty(operand) == Some(Type::I32));
        let fits = match self {
            IsFirstLane => true,
            Ballot | CountBits(_) | QuadVote(_) => ty == Type::BOOL,
            Scan(Reduction::Bits(_), _) => is_int,
            AllEqual | Scan(..) | Match => is_float || is_int,
            ReadFirstLane | ReadAcross(_) => call.is_numbers(ty),
            ReadLane | ReadCorner => call.is_numbers(ty) && call.int(1).is_some(),
            MultiPrefix(Reduction::Sum | Reduction::Product) => (is_float || is_int) && has_ballot,
            MultiPrefix(_) => is_int && has_ballot,
            MultiPrefixCountBits => ty == Type::BOOL && has_ballot,
        };
        fits.then_some(Action::Wave(self))
    }
}

impl Lowering<'_> {
    pub(super) fn wave(&mut self, wave: Wave, call: Operation) -> Result<Span> {
        let value = call.args.first().copied().unwrap_or_default();
        let operand = |this: &Self, index: usize| this.code.scalar(call.args[index], 0).bits;
        let slot = match wave {
            Wave::ReadCorner => {
                let corner = self.code.resize(false, operand(self, 1), 32);
                let corner = self.code.damage_above(Damage::Unspecified, corner, corner, 3);
                return Ok(self.read_corner(value, corner));
            }
            Wave::ReadAcross(bits) => {
                let own = self.quad_corner();
                let corner = self.code.binary_with(Binary::Xor, own, bits.into());
                return Ok(self.read_corner(value, corner));
            }
            Wave::QuadVote(op) => {
                let votes = self.in_quad(&[operand(self, 0)])[0];
                votes[1..].iter().fold(votes[0], |all, &vote| self.code.binary(op, all, vote))
            }
            Wave::ReadLane => return Ok(self.read_lane(value, operand(self, 1), Damage::Unspecified)),
            Wave::ReadFirstLane => return self.first_in_wave(value),
            Wave::IsFirstLane => match self.takes_part()? {
                None => self.elect(),
                Some(takes_part) => {
                    let follows = self.scan(Combine::Int(Binary::Or), ScanExtent::Exclusive, takes_part);
                    self.code.binary_with(Binary::Xor, follows, 1)
                }
            },
            Wave::AllEqual => {
                let is_float = self.module.types.float_bits(self.type_of(call.operands[0])).is_some();
                let test = if is_float { Test::Float(FloatPredicate::Oeq) } else { Test::Eq };
                let first = self.first_in_wave(value)?;
                let equal = self.code.lanewise([value, first], |code, [a, b]| code.compare(test, a, b));
                return self.scan_wave(Combine::Int(Binary::And), ScanExtent::All, equal);
            }
            Wave::Scan(reduction, extent) => return self.scan_wave(self.combine(reduction, call), extent, value),
            Wave::Ballot => {
                let ballot = self.wave_ballot(operand(self, 0))?;
                return Ok(self.ballot_words(ballot));
            }
            Wave::Match => {
                let ballot = self.matching_lanes(value)?;
                return Ok(self.ballot_words(ballot));
            }
            Wave::CountBits(extent) => {
                let mut ballot = self.wave_ballot(operand(self, 0))?;
                if extent != ScanExtent::All {
                    ballot = self.earlier_lanes(ballot);
                }
                self.count_lanes(ballot)
            }
            Wave::MultiPrefixCountBits => {
                let (votes, partners) = (self.wave_ballot(operand(self, 0))?, self.earlier_partners(call)?);
                let counted = self.both(votes, partners);
                self.count_lanes(counted)
            }
            Wave::MultiPrefix(reduction) => return self.multi_prefix(self.combine(reduction, call), call),
        };
        Ok(self.code.value([slot]))
    }

    /// One bit for whether the invocation takes part in wave operations, unless all do.
    fn takes_part(&mut self) -> Result<Option<Slot>> {
        let module = self.module;
        let includes_helpers = |&func: &passproof_ir::Func| {
            attribute(module, module[func].notes, Place::Function, "waveops-include-helper-lanes").is_some()
        };
        if self.rules.environment != Environment::Dxil || self.code.program.functions.iter().any(includes_helpers) {
            return Ok(None);
        }
        self.unless_helper(None)
    }

    fn combine(&self, reduction: Reduction, call: Operation) -> Combine {
        let is_float = self.module.types.float_bits(self.type_of(call.operands[0])).is_some();
        // The order in which a device combines floats is its own.
        let float = |op| Combine::Float(op, self.mode_of(call).latitude | Latitude::REGROUP);
        match reduction {
            Reduction::Sum if is_float => float(FloatFn::Add),
            Reduction::Product if is_float => float(FloatFn::Mul),
            Reduction::Min { .. } if is_float => float(FloatFn::MinNum),
            Reduction::Max { .. } if is_float => float(FloatFn::MaxNum),
            Reduction::Sum => Combine::Int(Binary::Add),
            Reduction::Product => Combine::Int(Binary::Mul),
            Reduction::Min { signed } => Combine::First(if signed { IntPredicate::Slt } else { IntPredicate::Ult }),
            Reduction::Max { signed } => Combine::First(if signed { IntPredicate::Sgt } else { IntPredicate::Ugt }),
            Reduction::Bits(op) => Combine::Int(op),
        }
    }

    fn scan_wave(&mut self, combine: Combine, extent: ScanExtent, mut value: Span) -> Result<Span> {
        if let Some(takes_part) = self.takes_part()? {
            value = self.code.lanewise([value], |code, [own]| {
                let identity = code.like(own, combine.identity(code.width(own)));
                code.select(takes_part, own, identity)
            });
        }
        Ok(self.scan_value(combine, extent, value))
    }

    fn wave_ballot(&mut self, vote: Slot) -> Result<[Slot; 2]> {
        let no = self.code.constant(1, 0);
        let vote = self.takes_part()?.map_or(vote, |takes_part| self.code.select(takes_part, vote, no));
        Ok(self.ballot(vote))
    }

    fn wave_members(&mut self) -> Result<[Slot; 2]> {
        let yes = self.code.constant(1, 1);
        self.wave_ballot(yes)
    }

    fn first_in_wave(&mut self, value: Span) -> Result<Span> {
        let Some(takes_part) = self.takes_part()? else { return Ok(self.read_first_lane(value)) };
        let members = self.ballot(takes_part);
        let first = self.first_lane(members);
        Ok(self.read_lane(value, first, Damage::Unspecified))
    }

    fn ballot_words(&mut self, ballot: [Slot; 2]) -> Span {
        let halves = self.code.value(ballot);
        self.bitcast(halves, 32)
    }

    fn both(&mut self, a: [Slot; 2], b: [Slot; 2]) -> [Slot; 2] {
        [0, 1].map(|half| self.code.binary(Binary::And, a[half], b[half]))
    }

    fn earlier_lanes(&mut self, ballot: [Slot; 2]) -> [Slot; 2] {
        let lane = self.subgroup_lane();
        let below = self.lanes_below(lane);
        self.both(ballot, below)
    }

    fn count_lanes(&mut self, ballot: [Slot; 2]) -> Slot {
        let [low, high] = ballot.map(|half| self.code.unary(Unary::CountOnes, half));
        let count = self.code.binary(Binary::Add, low, high);
        self.code.resize(false, count, 32)
    }

    /// The lanes that agree with this one on every bit of `value`.
    fn matching_lanes(&mut self, value: Span) -> Result<[Slot; 2]> {
        let mut matching = self.wave_members()?;
        for leaf in self.code.slots(value) {
            for position in 0..self.code.width(leaf) {
                let bit = self.code.compare_with(Test::Overlap, leaf, 1 << position);
                let agreeing = self.ballot(bit).map(|set| {
                    let clear = self.code.binary_with(Binary::Xor, set, u128::MAX);
                    self.code.select(bit, set, clear)
                });
                matching = self.both(matching, agreeing);
            }
        }
        Ok(matching)
    }

    /// The active lanes before this one that the call's ballot names.
    fn earlier_partners(&mut self, call: Operation) -> Result<[Slot; 2]> {
        let words = self.concatenate(&call.args[1..5]);
        let halves = self.bitcast(words, 64);
        let (halves, members) = (self.code.slots(halves), self.wave_members()?);
        let partners = self.both([halves[0], halves[1]], members);
        Ok(self.earlier_lanes(partners))
    }

    /// The ballots must part the wave, so each lane has one partner just before it. Each round doubles how far back a lane has
    /// combined.
    fn multi_prefix(&mut self, combine: Combine, call: Operation) -> Result<Span> {
        let [low, high] = self.earlier_partners(call)?;
        let reversed = [high, low].map(|half| self.code.unary(Unary::ReverseBits, half));
        let from_top = self.first_lane(reversed);
        // With no partner this is 255, which no lane has.
        let previous = self.code.binary_with(Binary::Xor, from_top, 127);
        let (own, mut link, mut totals) = (self.dispatch_id(Preset::SubgroupLane), previous, call.args[0]);
        let follow = |this: &mut Self, link: Slot, value: Span| {
            let is_linked = this.code.compare_with(Test::Ult, link, 128);
            let source = this.code.select(is_linked, link, own);
            (is_linked, this.read_lane(value, source, Damage::Unspecified))
        };
        for _ in 0..7 {
            let leaves: Slots = [link].into_iter().chain(self.code.slots(totals)).collect();
            let leaves = self.code.value(leaves);
            let (is_linked, theirs) = follow(self, link, leaves);
            link = self.code.scalar(theirs, 0).bits;
            totals = self.code.lanewise([theirs.part(1, totals.len()), totals], |code, [earlier, total]| {
                let combined = match combine {
                    Combine::Int(op) => code.binary(op, earlier, total),
                    Combine::First(predicate) => code.first_if(predicate, earlier, total),
                    Combine::Float(op, latitude) => code.float(op, latitude, &[earlier, total]),
                };
                code.select(is_linked, combined, total)
            });
        }
        let (is_linked, earlier) = follow(self, previous, totals);
        Ok(self.code.lanewise([earlier], |code, [total]| {
            let identity = code.like(total, combine.identity(code.width(total)));
            code.select(is_linked, total, identity)
        }))
    }
}
