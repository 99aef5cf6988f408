//! Subgroup operations and derivatives.

use passproof_ir::{FloatPredicate, IntPredicate};
use spirv::{GroupOperation, Op};

use crate::lower::instruction::Operation;
use crate::lower::subgroup::{Neighbours, Slots};
use crate::lower::{Lowering, Result, unsupported};
use crate::primitive::{Binary, FloatFn, Test, Unary};
use crate::program::{Combine, Damage, Latitude, Preset, ScanExtent, Slot, Span, SyncScope};

/// How an instruction that reduces or scans combines two values.
fn combine(op: Op, latitude: Latitude) -> Option<Combine> {
    use Op::*;
    // The order in which a device combines floats is its own.
    let float = |op| Combine::Float(op, latitude | Latitude::REGROUP);
    Some(match op {
        GroupNonUniformIAdd | GroupIAdd => Combine::Int(Binary::Add),
        GroupNonUniformIMul => Combine::Int(Binary::Mul),
        GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => Combine::Int(Binary::And),
        GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => Combine::Int(Binary::Or),
        GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => Combine::Int(Binary::Xor),
        GroupNonUniformSMin | GroupSMin => Combine::First(IntPredicate::Slt),
        GroupNonUniformSMax | GroupSMax => Combine::First(IntPredicate::Sgt),
        GroupNonUniformUMin | GroupUMin => Combine::First(IntPredicate::Ult),
        GroupNonUniformUMax | GroupUMax => Combine::First(IntPredicate::Ugt),
        GroupNonUniformFAdd | GroupFAdd => float(FloatFn::Add),
        GroupNonUniformFMul => float(FloatFn::Mul),
        GroupNonUniformFMin | GroupFMin => float(FloatFn::MinNum),
        GroupNonUniformFMax | GroupFMax => float(FloatFn::MaxNum),
        _ => return None,
    })
}

/// Whether the operand after the instruction's scope says if it reduces or scans.
pub(in crate::lower) fn has_group_operation(op: Op) -> bool {
    op == Op::GroupNonUniformBallotBitCount || combine(op, Latitude::empty()).is_some()
}

impl Lowering<'_> {
    pub(super) fn group_instruction(&mut self, op: Op, operation: Operation) -> Result<Option<Span>> {
        if !operation.data.flags.contains(passproof_ir::Flags::CONVERGENT) || operation.args.is_empty() {
            return Ok(None);
        }
        if !format!("{op:?}").starts_with("Group")
            || matches!(op, Op::GroupNonUniformQuadAllKHR | Op::GroupNonUniformQuadAnyKHR)
        {
            return self.group_operation(op, SyncScope::Subgroup, operation);
        }
        let scope = self.shader_scope(operation.operands[0])?;
        self.group_operation(
            op,
            scope,
            Operation { operands: &operation.operands[1..], args: &operation.args[1..], ..operation },
        )
    }

    /// `operation` has the operands of the instruction that follow its scope.
    pub(in crate::lower) fn group_operation(
        &mut self,
        op: Op,
        scope: SyncScope,
        operation: Operation,
    ) -> Result<Option<Span>> {
        use Op::*;
        let (ty, Operation { operands, args, .. }) = (operation.data.ty, operation);
        let is_numbers = |arg: &Span| arg.of(&self.code.program.scalars).iter().all(|leaf| leaf.object.is_none());
        if !args.iter().all(is_numbers) || !matches!(scope, SyncScope::Subgroup | SyncScope::Workgroup) {
            return Ok(None);
        }
        let last = operands.last().map_or(ty, |&last| self.type_of(last));
        let first = |this: &Self, arg: Span| (!arg.is_empty()).then(|| this.code.scalar(arg, 0).bits);
        let one = |this: &mut Self, slot: Slot| Ok(Some(this.code.value([slot])));
        let is_float = self.module.types.float_bits(ty).is_some();
        let latitude =
            if is_float { self.float_mode(operation.data, self.bits(ty)).latitude } else { Latitude::empty() };
        if let (Some(combine), &[_, value, ..]) = (combine(op, latitude), args) {
            let extent = self.scan_extent(operands)?.filter(|_| is_float == matches!(combine, Combine::Float(..)));
            let Some(extent) = extent else { return Ok(None) };
            let totals: Slots =
                self.code.slots(value).into_iter().map(|leaf| self.scan_in(scope, combine, extent, leaf)).collect();
            return Ok(Some(self.code.value(totals)));
        }
        if scope == SyncScope::Workgroup {
            return Ok(self.workgroup_operation(op, args));
        }
        let slot = match (op, args) {
            (
                DPdx | DPdxFine | DPdxCoarse | DPdy | DPdyFine | DPdyCoarse | Fwidth | FwidthFine | FwidthCoarse,
                &[value],
            ) if is_float && last == ty => {
                let is_fine = matches!(op, DPdxFine | DPdyFine | FwidthFine);
                let axis = match op {
                    DPdx | DPdxFine | DPdxCoarse => Some(0),
                    DPdy | DPdyFine | DPdyCoarse => Some(1),
                    _ => None,
                };
                let neighbours = if is_fine { Neighbours::Fine } else { Neighbours::Coarse };
                return Ok(Some(self.derivative(value, axis, neighbours, self.mode_of(operation))));
            }
            (GroupNonUniformElect, []) => self.elect(),
            (GroupNonUniformAll | SubgroupAllKHR | GroupAll, &[vote]) if let Some(vote) = first(self, vote) => {
                self.vote_all(vote)
            }
            (GroupNonUniformAny | SubgroupAnyKHR | GroupAny, &[vote]) if let Some(vote) = first(self, vote) => {
                self.vote_any(vote)
            }
            (GroupNonUniformAllEqual | SubgroupAllEqualKHR, &[value]) if !value.is_empty() => self.vote_equal(
                value,
                if self.module.types.float_bits(last).is_some() { Test::Float(FloatPredicate::Oeq) } else { Test::Eq },
            ),
            (GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR, &[vote]) if let Some(vote) = first(self, vote) => {
                let op = if op == GroupNonUniformQuadAllKHR { Binary::And } else { Binary::Or };
                self.scan(Combine::Int(op), ScanExtent::Cluster(4), vote)
            }
            (GroupNonUniformBallot | SubgroupBallotKHR, &[vote])
                if let (Some(vote), 32) = (first(self, vote), self.bits(ty)) =>
            {
                let halves = self.ballot(vote);
                let halves = self.code.value(halves);
                return Ok(Some(self.bitcast(halves, 32)));
            }
            (GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR, &[value]) => {
                return Ok(Some(self.read_first_lane(value)));
            }
            (GroupNonUniformQuadBroadcast | GroupNonUniformQuadSwap, &[value, index])
                if let Some(index) = first(self, index) =>
            {
                let mut corner = self.code.resize(false, index, 32);
                if op == GroupNonUniformQuadSwap {
                    let (own, flipped) = (self.quad_corner(), self.code.binary_with(Binary::Add, corner, 1));
                    corner = self.code.binary(Binary::Xor, own, flipped);
                }
                return Ok(Some(self.read_corner(value, corner)));
            }
            _ => match self.count_ballot(op, operands, args)? {
                Some(number) => self.code.resize(false, number, self.bits(ty)),
                None => return Ok(self.shuffle_instruction(op, operands, args)),
            },
        };
        one(self, slot)
    }

    /// The votes and the broadcast of a whole workgroup.
    fn workgroup_operation(&mut self, op: Op, args: &[Span]) -> Option<Span> {
        use Op::*;
        let leaves: Slots = match (op, args) {
            (GroupAll | GroupNonUniformAll | GroupAny | GroupNonUniformAny, &[vote]) if vote.len() == 1 => {
                let combine =
                    Combine::Int(if matches!(op, GroupAll | GroupNonUniformAll) { Binary::And } else { Binary::Or });
                smallvec::smallvec![self.scan_in(
                    SyncScope::Workgroup,
                    combine,
                    ScanExtent::All,
                    self.code.scalar(vote, 0).bits
                )]
            }
            (GroupBroadcast, &[value, id]) if (1..=3).contains(&id.len()) => {
                let mut index = self.code.constant(32, 0);
                for (axis, &place) in self.code.slots(id).iter().enumerate().rev() {
                    index = self.across_workgroups(place, index, axis as u8);
                }
                return Some(self.read_invocation(SyncScope::Workgroup, value, index, Damage::Unspecified));
            }
            _ => return None,
        };
        Some(self.code.value(leaves))
    }

    /// `operands` begin with the group operation, and may end with the size of a cluster.
    fn scan_extent(&mut self, operands: &[passproof_ir::Value]) -> Result<Option<ScanExtent>> {
        Ok(match (operands[0].literal().and_then(GroupOperation::from_u32), operands.get(2)) {
            (Some(GroupOperation::Reduce), _) => Some(ScanExtent::All),
            (Some(GroupOperation::InclusiveScan), _) => Some(ScanExtent::Inclusive),
            (Some(GroupOperation::ExclusiveScan), _) => Some(ScanExtent::Exclusive),
            (Some(GroupOperation::ClusteredReduce), Some(&size)) => {
                let Some(size) = self.folded(size).and_then(|size| u32::try_from(size).ok()) else {
                    return unsupported("a computed size of cluster");
                };
                let (cluster, subgroup) = (self.code.constant(32, size.into()), self.dispatch_id(Preset::SubgroupSize));
                self.code.forbid(crate::program::Ub::BrokenPromise, Test::Ult, subgroup, cluster);
                Some(ScanExtent::Cluster(size))
            }
            _ => None,
        })
    }

    fn shuffle_instruction(&mut self, op: Op, operands: &[passproof_ir::Value], args: &[Span]) -> Option<Span> {
        use Op::*;
        let &[value, index, ..] = args else { return None };
        let &[index] = &self.code.slots(index)[..] else { return None };
        let (index, must_be_uniform) = (
            self.code.resize(false, index, 32),
            !matches!(
                op,
                GroupNonUniformShuffle
                    | GroupNonUniformShuffleXor
                    | GroupNonUniformShuffleUp
                    | GroupNonUniformShuffleDown
            ),
        );
        let from_own = |this: &mut Self, op| {
            let lane = this.subgroup_lane();
            this.code.binary(op, lane, index)
        };
        let mut source = match op {
            GroupNonUniformBroadcast | GroupNonUniformShuffle | SubgroupReadInvocationKHR | GroupBroadcast => index,
            GroupNonUniformShuffleXor => from_own(self, Binary::Xor),
            GroupNonUniformShuffleUp | GroupNonUniformShuffleDown => {
                let source = from_own(self, if op == GroupNonUniformShuffleUp { Binary::Sub } else { Binary::Add });
                self.code.damage_above(Damage::Unspecified, source, index, 127)
            }
            GroupNonUniformRotateKHR => {
                let size = match operands.get(2) {
                    Some(&size) => self.folded(size).map(|size| self.code.constant(32, size.into()))?,
                    None => self.dispatch_id(Preset::SubgroupSize),
                };
                // The low bits go round, and the high ones name the cluster.
                let (lane, moved, mask) =
                    (self.subgroup_lane(), from_own(self, Binary::Add), self.code.binary_with(Binary::Sub, size, 1));
                let changed = self.code.binary(Binary::Xor, lane, moved);
                let changed = self.code.binary(Binary::And, changed, mask);
                self.code.binary(Binary::Xor, lane, changed)
            }
            _ => return None,
        };
        if must_be_uniform && self.code.known(index).is_none() {
            let index = self.code.value([index]);
            let is_uniform = self.vote_equal(index, Test::Eq);
            source = self.code.damage_if_constant(Damage::Unspecified, source, Test::Eq, is_uniform, 0);
        }
        Some(self.read_lane(value, source, Damage::Unspecified))
    }

    /// The instructions that only look at the bits of a ballot.
    fn count_ballot(&mut self, op: Op, operands: &[passproof_ir::Value], args: &[Span]) -> Result<Option<Slot>> {
        use Op::*;
        let ballot = match op {
            GroupNonUniformBallotBitCount => args.get(1),
            GroupNonUniformInverseBallot
            | GroupNonUniformBallotBitExtract
            | GroupNonUniformBallotFindLSB
            | GroupNonUniformBallotFindMSB => args.first(),
            _ => None,
        };
        let Some(&ballot) = ballot.filter(|&&it| it.len() == 4 && self.code.width(self.code.scalar(it, 0).bits) == 32)
        else {
            return Ok(None);
        };
        let halves = self.bitcast(ballot, 64);
        let (halves, size) = (self.code.slots(halves), self.dispatch_id(Preset::SubgroupSize));
        let below = |this: &mut Self, end: Slot| {
            let mask = this.lanes_below(end);
            [0, 1].map(|half| this.code.binary(Binary::And, halves[half], mask[half]))
        };
        Ok(Some(match (op, args) {
            (GroupNonUniformBallotBitCount, _) => {
                let end = match self.scan_extent(operands)? {
                    Some(ScanExtent::All) => size,
                    Some(extent) => {
                        let lane = self.subgroup_lane();
                        self.code.binary_with(Binary::Add, lane, (extent == ScanExtent::Inclusive).into())
                    }
                    None => return Ok(None),
                };
                let [low, high] = below(self, end).map(|half| self.code.unary(Unary::CountOnes, half));
                self.code.binary(Binary::Add, low, high)
            }
            (GroupNonUniformBallotFindLSB | GroupNonUniformBallotFindMSB, _) => {
                let within = below(self, size);
                let reversed = [within[1], within[0]].map(|half| self.code.unary(Unary::ReverseBits, half));
                let first = self.first_lane(if op == GroupNonUniformBallotFindLSB { within } else { reversed });
                let lane =
                    self.code.binary_with(Binary::Xor, first, if op == GroupNonUniformBallotFindLSB { 0 } else { 127 });
                self.code.begin_instruction();
                self.code.damage_above(Damage::Unspecified, lane, first, 127)
            }
            (_, &[_, ref index @ ..]) => {
                let index =
                    index.first().filter(|index| index.len() == 1).map(|&index| self.code.scalar(index, 0).bits);
                let index = index.unwrap_or_else(|| self.subgroup_lane());
                let index = self.code.resize(false, index, 32);
                let bit = self.lane_bit([halves[0], halves[1]], index);
                self.code.damage_if(Damage::Unspecified, bit, Test::Ule, size, index)
            }
            _ => return Ok(None),
        }))
    }
}
