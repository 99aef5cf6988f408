//! SPIR-V's subgroup operations, under any control flow in which the language says who takes part.
//!
//! Reading from an invocation that is not active gives an undefined value. So a source is one that a ballot shows to be
//! active, or else the result is guarded by that ballot, or else it counts as undefined.

use passproof_ir::{Flags, IntOp, IntPredicate, Op, Ordering, Type, Value};
use smallvec::smallvec;
use spirv::{BuiltIn, GroupOperation, Op as Opcode, Scope};

use super::Values;
use crate::builder::scope::Known;
use crate::builder::{Builder, Risk};
use crate::{Features, Stage, odds};

const ON_INTS: [Opcode; 10] = {
    use Opcode::*;
    [
        GroupNonUniformIAdd,
        GroupNonUniformIAdd,
        GroupNonUniformIMul,
        GroupNonUniformSMin,
        GroupNonUniformSMax,
        GroupNonUniformUMin,
        GroupNonUniformUMax,
        GroupNonUniformBitwiseAnd,
        GroupNonUniformBitwiseOr,
        GroupNonUniformBitwiseXor,
    ]
};
const ON_FLOATS: [Opcode; 4] = [
    Opcode::GroupNonUniformFAdd,
    Opcode::GroupNonUniformFMul,
    Opcode::GroupNonUniformFMin,
    Opcode::GroupNonUniformFMax,
];
const ON_BOOLS: [Opcode; 3] =
    [Opcode::GroupNonUniformLogicalAnd, Opcode::GroupNonUniformLogicalOr, Opcode::GroupNonUniformLogicalXor];
const EXTENTS: [GroupOperation; 3] =
    [GroupOperation::Reduce, GroupOperation::InclusiveScan, GroupOperation::ExclusiveScan];

impl Builder<'_, '_> {
    /// Notes that the function has an operation of a subgroup on a `ty`; `None` if it cannot have one here.
    pub fn converge_on(&mut self, ty: Type) -> Option<()> {
        let is_allowed = matches!(self.width(ty), 1 | 32) || self.has(Features::SUBGROUP_TYPES);
        (is_allowed && !self.frame.may_be_split).then(|| self.frame.is_convergent = true)
    }

    fn in_subgroup(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        let mut all: Values = smallvec![self.word(Scope::Subgroup as u32)];
        all.extend_from_slice(operands);
        self.foreign(opcode, Flags::CONVERGENT, ty, &all)
    }

    fn ballot(&mut self, vote: Value) -> Value {
        let ty = self.module.types.vector(Type::I32, 4);
        self.in_subgroup(Opcode::GroupNonUniformBallot, ty, &[vote])
    }

    fn active_lanes(&mut self) -> Value {
        let yes = self.bits(Type::BOOL, 1);
        self.ballot(yes)
    }

    /// The ballot of some condition, or one of the masks around the invocation.
    fn some_ballot(&mut self) -> Value {
        use BuiltIn::*;
        let vote = self.steering(Type::BOOL);
        let ballot = self.ballot(vote);
        if !self.choose.chance(odds::MASKED_BALLOT) {
            return ballot;
        }
        let mask = self.choose.pick(&[SubgroupEqMask, SubgroupGeMask, SubgroupGtMask, SubgroupLeMask, SubgroupLtMask]);
        let ty = self.type_of(ballot);
        let mask = self.built_in(mask, ty);
        self.emit(Op::Int(IntOp::And), ty, &[ballot, mask])
    }

    fn own_lane(&mut self) -> Value {
        self.built_in(BuiltIn::SubgroupLocalInvocationId, Type::I32)
    }

    fn within_subgroup(&mut self, lane: Value) -> Value {
        let size = self.built_in(BuiltIn::SubgroupSize, Type::I32);
        let mask = self.with_constant(IntOp::Sub, size, 1);
        self.emit(Op::Int(IntOp::And), Type::I32, &[lane, mask])
    }

    pub fn vote(&mut self, ty: Type) -> Option<Value> {
        self.converge_on(ty)?;
        Some(match self.choose.below(8) {
            0..=2 if self.has(Features::VOTES) => {
                let opcode = self.choose.pick(&[Opcode::GroupNonUniformAll, Opcode::GroupNonUniformAny]);
                let vote = self.value(ty);
                self.in_subgroup(opcode, ty, &[vote])
            }
            3 if self.has(Features::VOTES) => {
                let value = self.bounded(Type::I32, 2);
                self.in_subgroup(Opcode::GroupNonUniformAllEqual, ty, &[value])
            }
            4 | 5 if self.has(Features::BALLOTS) => {
                let (ballot, lane) = (self.some_ballot(), self.bounded(Type::I32, 8));
                let lane = self.within_subgroup(lane);
                self.in_subgroup(Opcode::GroupNonUniformBallotBitExtract, ty, &[ballot, lane])
            }
            6 if self.has(Features::BALLOTS) => {
                let vote = self.steering(ty);
                let ballot = self.ballot(vote);
                self.in_subgroup(Opcode::GroupNonUniformInverseBallot, ty, &[ballot])
            }
            _ => self.in_subgroup(Opcode::GroupNonUniformElect, ty, &[]),
        })
    }

    /// A number that says where the invocation is in its subgroup, or who is with it.
    pub fn subgroup_number(&mut self, ty: Type) -> Option<Value> {
        use BuiltIn::*;
        self.converge_on(Type::I32)?;
        let number = match self.choose.below(4) {
            0 if self.has(Features::BALLOTS) => self.some_ballot(),
            1 | 2 if self.has(Features::BALLOTS) => {
                let operands = [Value::Literal(self.choose.pick(&EXTENTS) as u32), self.some_ballot()];
                self.in_subgroup(Opcode::GroupNonUniformBallotBitCount, Type::I32, &operands)
            }
            _ => {
                let id = self.choose.pick(&[SubgroupLocalInvocationId, SubgroupSize, SubgroupId, NumSubgroups]);
                self.built_in(id, Type::I32)
            }
        };
        Some(self.fitted(number, ty))
    }

    pub fn scan(&mut self, ty: Type) -> Option<Value> {
        self.converge_on(ty)?;
        let opcode = match self.width(ty) {
            1 => self.choose.pick(&ON_BOOLS),
            _ if !self.is_float(ty) => self.choose.pick(&ON_INTS),
            _ if self.may_use_floats() => self.choose.pick(&ON_FLOATS),
            _ => return None,
        };
        if self.is_signed(ty) && matches!(opcode, Opcode::GroupNonUniformUMin | Opcode::GroupNonUniformUMax) {
            return None;
        }
        // Compilers have other code for a value that is the same everywhere.
        let value = match self.choose.chance(odds::SCAN_OF_UNIFORM) {
            true => self.uniformly(|builder| builder.operand(ty)),
            false => self.value(ty),
        };
        if self.sometimes(Features::CLUSTERS, odds::CLUSTERED_REDUCTION) {
            let size = self.choose.pick(&[1, 2, 2, 4, 4]);
            let operands = [Value::Literal(GroupOperation::ClusteredReduce as u32), value, self.word(size)];
            return Some(self.in_subgroup(opcode, ty, &operands));
        }
        let extent = Value::Literal(self.choose.pick(&EXTENTS) as u32);
        Some(self.in_subgroup(opcode, ty, &[extent, value]))
    }

    pub fn first_lane_of(&mut self, value: Value) -> Value {
        if !self.recipe.spirv {
            return self.first_in_wave(value);
        }
        self.in_subgroup(Opcode::GroupNonUniformBroadcastFirst, self.type_of(value), &[value])
    }

    /// A value of the first or the last active invocation.
    pub fn lane_broadcast(&mut self, ty: Type) -> Option<Value> {
        self.converge_on(ty)?;
        let value = self.value(ty);
        if self.choose.flip() {
            return Some(self.first_lane_of(value));
        }
        let end = self.choose.pick(&[Opcode::GroupNonUniformBallotFindLSB, Opcode::GroupNonUniformBallotFindMSB]);
        let active = self.active_lanes();
        let lane = self.in_subgroup(end, Type::I32, &[active]);
        Some(self.in_subgroup(Opcode::GroupNonUniformBroadcast, ty, &[value, lane]))
    }

    /// A value of an invocation that each chooses for itself.
    pub fn lane_shuffle(&mut self, ty: Type) -> Option<Value> {
        use Opcode::*;
        let (needs, opcode, step) = self.choose.pick(&[
            (Features::SUBGROUP_SHUFFLES, GroupNonUniformShuffle, None),
            (Features::SUBGROUP_SHUFFLES, GroupNonUniformShuffleXor, Some(IntOp::Xor)),
            (Features::RELATIVE_SHUFFLES, GroupNonUniformShuffleUp, Some(IntOp::Sub)),
            (Features::RELATIVE_SHUFFLES, GroupNonUniformShuffleDown, Some(IntOp::Add)),
            (Features::ROTATIONS, GroupNonUniformRotateKHR, Some(IntOp::Add)),
        ]);
        self.has(needs).then(|| self.converge_on(ty))??;
        let is_guarded = self.has(Features::BALLOTS) && !self.choose.chance(odds::UNGUARDED_SHUFFLE);
        if !is_guarded && !self.accept_risk(Risk::Undefined) {
            return None;
        }
        let value = self.value(ty);
        let argument = match step {
            None => self.bounded(Type::I32, 8),
            Some(_) if self.choose.chance(odds::COMPUTED_SHUFFLE_DISTANCE) => {
                self.uniformly(|builder| builder.bounded(Type::I32, 4))
            }
            Some(_) => self.lanes(Type::I32, |choose| choose.between(1, 4) as u128),
        };
        let read = self.in_subgroup(opcode, ty, &[value, argument]);
        if !is_guarded {
            return Some(read);
        }
        let source = step.map_or(argument, |step| {
            let own = self.own_lane();
            self.emit(Op::Int(step), Type::I32, &[own, argument])
        });
        let (wrapped, active) = (self.within_subgroup(source), self.active_lanes());
        let mut is_valid = self.in_subgroup(GroupNonUniformBallotBitExtract, Type::BOOL, &[active, wrapped]);
        if opcode != GroupNonUniformRotateKHR {
            let is_inside = self.emit(Op::ICmp(IntPredicate::Eq), Type::BOOL, &[source, wrapped]);
            is_valid = self.emit(Op::Int(IntOp::And), Type::BOOL, &[is_valid, is_inside]);
        }
        Some(self.emit(Op::Select, ty, &[is_valid, read, value]))
    }

    /// A value of another invocation of the quad, which is defined only where all four are active.
    pub fn quad_exchange(&mut self, ty: Type) -> Option<Value> {
        self.converge_on(ty)?;
        let is_full = self.recipe.stage == Stage::Fragment || self.launch.invocations().is_multiple_of(4);
        if !(is_full && self.all_arrive() || self.accept_risk(Risk::Undefined)) {
            return None;
        }
        let (opcode, count) =
            self.choose.pick(&[(Opcode::GroupNonUniformQuadBroadcast, 4), (Opcode::GroupNonUniformQuadSwap, 3)]);
        let operands = [self.value(ty), self.lanes(Type::I32, |choose| choose.below(count) as u128)];
        Some(self.in_subgroup(opcode, ty, &operands))
    }

    pub fn subgroup_barrier(&mut self) -> Option<()> {
        self.all_arrive().then(|| {
            let (scope, semantics) = (self.word(Scope::Subgroup as u32), self.semantics(Ordering::AcqRel, None));
            self.emit(Op::Barrier, Type::VOID, &[scope, scope, semantics]);
        })
    }

    /// The result of a subgroup operation, for later statements to use.
    pub fn subgroup_definition(&mut self) -> Option<()> {
        if !self.recipe.spirv {
            let ty = self.scalar_type();
            let value = self.wave_operation(ty).or_else(|| self.wave_operation(Type::I32))?;
            self.offer(value);
            return Some(());
        }
        let ty = self.number_type();
        let ty = if self.converge_on(ty).is_some() { ty } else { Type::I32 };
        let value = match self.choose.below(4) {
            0 if self.has(Features::BALLOTS) => self.lane_broadcast(ty),
            1 => self.lane_shuffle(ty),
            2 | 3 if self.has(Features::SCANS) => self.scan(ty),
            _ => None,
        };
        let value = value.or_else(|| self.vote(Type::BOOL))?;
        self.offer(value);
        Some(())
    }

    /// A subgroup operation that only some invocations come to.
    pub fn divergent_subgroup_definition(&mut self) -> Option<()> {
        self.converge_on(Type::I32)?;
        let condition = self.condition();
        self.when(condition, |builder| _ = builder.subgroup_definition());
        Some(())
    }

    /// A loop that serves, in each round, the invocations whose key is that of the first one left.
    pub fn waterfall(&mut self) -> Option<()> {
        const KEYS: u8 = 4;
        self.converge_on(Type::I32)?;
        let key = self.bounded(Type::I32, KEYS.into());
        let [header, body, latch, exit] = [0; 4].map(|_| self.join(0));
        let mark = self.mark();
        self.jump(header, mark);
        self.enter(header);
        self.loop_merge(exit, latch);
        self.jump(body, mark);
        self.enter(body);
        let first = self.first_lane_of(key);
        let is_served = self.emit(Op::ICmp(IntPredicate::Eq), Type::BOOL, &[first, key]);
        let breaks = self.choose.flip();
        self.when_to(is_served, breaks.then_some(exit), |builder| {
            builder.frame.values.push(Known { below: KEYS, ..Known::unused(first, Type::I32, builder.risk) });
            builder.statement(false);
        });
        self.jump(latch, mark);
        self.enter(latch);
        if breaks {
            self.jump(header, mark)
        } else {
            self.branch(is_served, [exit, header])
        }
        self.enter(exit);
        Some(())
    }
}
