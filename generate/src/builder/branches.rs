//! Joins with their phis, and the statements that branch forward.

use passproof_ir::{Block, Inst, InstData, IntPredicate, Intrinsic, Op, Type, Value, low_bits};
use smallvec::{SmallVec, smallvec};
use spirv::SelectionControl;

use super::objects::Place;
use super::scope::{Known, Mark};
use super::{Builder, Demand, Phase, Risk};
use crate::odds::Odds;
use crate::{Features, odds};

/// A block that is not entered yet. Each edge to it gives a value to each of its phis.
#[derive(Clone, Copy)]
pub(super) struct Join {
    pub block: Block,
    /// Where its phis are among the frame's.
    first: usize,
    count: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Phi {
    inst: Inst,
    carries: Carried,
}

#[derive(Clone, Copy)]
enum Carried {
    Value(Type, Risk),
    /// The address of anything that can stand in for this place.
    Address(Place),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Construct {
    Conditional,
    Switch,
    Break,
    Continue,
}

/// A join that code inside a statement may jump to.
#[derive(Clone, Copy)]
pub(super) struct Exit(pub Construct, pub Join);

impl Builder<'_, '_> {
    /// A new block with at most `most_phis` phis.
    pub(super) fn join(&mut self, most_phis: usize) -> Join {
        let (block, first) = (self.function_mut().new_block(), self.frame.phis.len());
        let count = self.choose.below(most_phis + 1);
        for _ in 0..count {
            let model =
                if self.sometimes(Features::POINTER_MERGES, odds::POINTER_PHI) { self.model_place() } else { None };
            let ty = model.map(|model| self.type_of(model.pointer)).unwrap_or_else(|| self.any_type());
            let carries = model.map_or_else(|| Carried::Value(ty, self.draw_risk(ty)), Carried::Address);
            let inst = self.add_phi(block, ty);
            self.frame.phis.push(Phi { inst, carries });
        }
        Join { block, first, count }
    }

    /// A block with one edge to it, which seldom has a phi.
    pub(super) fn successor(&mut self) -> Join {
        let most_phis = usize::from(self.choose.chance(odds::PHI_WITH_ONE_EDGE));
        let join = self.join(most_phis);
        self.edge(join);
        join
    }

    pub(super) fn add_phi(&mut self, block: Block, ty: Type) -> Inst {
        self.insert_at(block, None, InstData::new(Op::Phi, ty), &[])
    }

    pub(super) fn add_incoming(&mut self, phi: Inst, value: Value) {
        let block = self.frame.block;
        self.function_mut().push_operand(phi, value);
        self.function_mut().push_operand(phi, block.into());
    }

    /// Computes what the phis of `join` take from the current block.
    pub(super) fn edge(&mut self, join: Join) {
        self.edge_by(join, |builder, phi| builder.operand(phi.ty));
    }

    /// An edge on which each phi mostly takes something computed from itself.
    pub(super) fn back_edge(&mut self, join: Join) {
        self.edge_by(join, |builder, phi| {
            let position = builder.frame.values.len();
            builder.frame.values.push(phi);
            let next = builder.computed(phi.ty);
            builder.frame.values[position].used = true;
            next
        });
    }

    fn edge_by(&mut self, join: Join, make: fn(&mut Self, Known) -> Value) {
        for index in join.first..join.first + join.count {
            let Phi { inst, carries } = self.frame.phis[index];
            let value = match carries {
                Carried::Value(ty, tolerated) => self
                    .demanding(Demand { tolerated, depth: 1, ..self.demand }, |builder| {
                        make(builder, Known::unused(inst.into(), ty, tolerated))
                    }),
                Carried::Address(model) => self.stand_in(&model),
            };
            self.add_incoming(inst, value);
        }
    }

    pub(super) fn enter(&mut self, join: Join) {
        self.function_mut().order.push(join.block);
        self.frame.block = join.block;
        for index in join.first..join.first + join.count {
            let Phi { inst, carries } = self.frame.phis[index];
            match carries {
                Carried::Value(ty, risk) => self.frame.values.push(Known::unused(inst.into(), ty, risk)),
                Carried::Address(model) => self.frame.places.push(Place { pointer: inst.into(), ..model }),
            }
        }
    }

    pub(super) fn terminate(&mut self, op: Op, operands: &[Value]) {
        self.emit(op, Type::VOID, operands);
    }

    pub(super) fn branch(&mut self, condition: Value, [if_true, if_false]: [Join; 2]) {
        self.terminate(Op::Branch, &[condition, if_true.block.into(), if_false.block.into()]);
    }

    /// Closes the scope from `mark`, and goes to `join`.
    pub(super) fn jump(&mut self, join: Join, mark: Mark) {
        self.edge(join);
        self.close(mark);
        self.terminate(Op::Jump, &[join.block.into()]);
    }

    pub(super) fn condition(&mut self) -> Value {
        self.decider(Type::BOOL, odds::CONSTANT_CONDITION)
    }

    /// A value to branch on, which may be constant with these `odds`.
    fn decider(&mut self, ty: Type, odds: Odds) -> Value {
        let phase = if self.sometimes(Features::UNFOLDED, odds) { Phase::Constant } else { Phase::Runtime };
        let depth = self.choose.pick(&[1, 1, 2]) - u8::from(phase == Phase::Constant);
        self.demanding(Demand { depth, phase, ..self.demand }, |builder| builder.steering(ty))
    }

    fn selection_merge(&mut self, merge: Join) {
        if self.recipe.spirv {
            let hints = [SelectionControl::FLATTEN, SelectionControl::DONT_FLATTEN];
            let control =
                if self.sometimes(Features::HINTS, odds::FLATTEN_HINT) { self.choose.pick(&hints).bits() } else { 0 };
            self.terminate(Op::SelectionMerge, &[merge.block.into(), Value::Literal(control)]);
        }
    }

    /// Statements in a scope of their own that end in `next`, or if `may_leave` at times somewhere further out.
    fn arm(&mut self, start: Join, next: Join, size: usize, may_leave: bool) {
        let mark = self.mark();
        self.enter(start);
        if size > 0 || self.choose.flip() {
            self.statements(size);
        }
        if !may_leave || !self.sometimes(Features::EXITS, odds::ARM_LEAVES) {
            return self.jump(next, mark);
        }
        match self.exit() {
            _ if self.may_return() && self.choose.chance(odds::RETURN_RATHER_THAN_JUMP) => self.leave(mark),
            exit => self.jump(exit.unwrap_or(next), mark),
        }
    }

    /// An invocation that has returned would be missing at a barrier.
    fn may_return(&self) -> bool {
        self.frame.level > 0 || (self.launch.returns_early && !self.frame.in_uniform_loop && !self.is_guest())
    }

    /// Runs `body` in a scope of its own if `condition` holds.
    pub(super) fn when(&mut self, condition: Value, body: impl FnOnce(&mut Self)) {
        self.when_to(condition, None, body);
    }

    /// [`Builder::when`], after which `body` goes on at `next` if that is given.
    pub(super) fn when_to(&mut self, condition: Value, next: Option<Join>, body: impl FnOnce(&mut Self)) {
        self.one_arm(condition, |builder, merge| {
            let mark = builder.mark();
            body(builder);
            builder.jump(next.unwrap_or(merge), mark);
        });
    }

    /// What `body` gives if `condition` holds, and else `otherwise`.
    pub(super) fn value_when(
        &mut self,
        condition: Value,
        otherwise: Value,
        body: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let head = self.frame.block;
        self.one_arm(condition, |builder, merge| {
            let (mark, phi) = (builder.mark(), builder.add_phi(merge.block, builder.type_of(otherwise)));
            builder.function_mut().set_operands(phi, &[otherwise, head.into()]);
            let value = body(builder);
            builder.add_incoming(phi, value);
            builder.jump(merge, mark);
            phi.into()
        })
    }

    /// Ends the invocation if `condition` holds, with the terminator that `end` makes.
    pub(super) fn end_when(&mut self, condition: Value, end: impl FnOnce(&mut Self)) {
        self.one_arm(condition, |builder, _| end(builder));
        self.launch.has_left = true;
    }

    /// `build` is given the merge block, and ends the arm.
    fn one_arm<T>(&mut self, condition: Value, build: impl FnOnce(&mut Self, Join) -> T) -> T {
        let (arm, merge) = (self.join(0), self.join(0));
        self.selection_merge(merge);
        self.branch(condition, [arm, merge]);
        self.frame.exits.push(Exit(Construct::Conditional, merge));
        self.enter(arm);
        let built = build(self, merge);
        self.frame.exits.pop();
        self.enter(merge);
        built
    }

    /// Somewhere to jump. LLVM may go to the end of any enclosing statement, SPIR-V only out of the nearest loop or switch.
    fn exit(&mut self) -> Option<Join> {
        let mut allowed = SmallVec::<[Join; 8]>::new();
        let mut in_switch = false;
        for &Exit(construct, join) in self.frame.exits.iter().rev() {
            let structured = construct != Construct::Conditional && !(construct == Construct::Switch && in_switch);
            allowed.extend((structured || !self.recipe.spirv).then_some(join));
            in_switch |= construct == Construct::Switch;
            if construct == Construct::Break && self.recipe.spirv {
                break;
            }
        }
        self.choose.try_pick(&allowed)
    }

    pub(super) fn conditional(&mut self) -> Option<()> {
        let is_uniform = self.stays_uniform();
        let condition =
            if is_uniform { self.uniformly(|builder| builder.computed(Type::BOOL)) } else { self.condition() };
        self.conditional_on(condition, is_uniform);
        Some(())
    }

    /// Nothing jumps out of the arms of a uniform one, so that the invocations stay together in them.
    pub(super) fn conditional_on(&mut self, condition: Value, is_uniform: bool) {
        let (merge, first) = (self.join(2), self.successor());
        let second = self.choose.flip().then(|| self.successor());
        if second.is_none() {
            self.edge(merge);
        }
        self.selection_merge(merge);
        let targets = [first, second.unwrap_or(merge)];
        let targets = if self.choose.chance(odds::INVERTED_BRANCH) { [targets[1], targets[0]] } else { targets };
        self.branch(condition, targets);
        let outer_exits = self.frame.exits.len();
        self.frame.exits.extend((!is_uniform).then_some(Exit(Construct::Conditional, merge)));
        let size = self.inner_size();
        self.arm(first, merge, size, true);
        if let Some(second) = second {
            self.arm(second, merge, size / 2, false);
        }
        self.frame.exits.truncate(outer_exits);
        self.enter(merge);
    }

    /// Ends a function in two arms that both return, so that nothing reaches their merge.
    pub(super) fn forked_return(&mut self) {
        let (condition, arms, merge) = (self.condition(), [self.join(0), self.join(0)], self.join(0));
        self.close(Mark::default());
        self.selection_merge(merge);
        self.branch(condition, arms);
        self.frame.exits.push(Exit(Construct::Conditional, merge));
        for arm in arms {
            let mark = self.mark();
            self.enter(arm);

            self.statement(false);
            self.leave(mark);
        }
        if self.recipe.spirv {
            self.enter(merge);
            self.terminate(Op::Unreachable, &[]);
        }
    }

    /// A condition that is true on every input.
    fn truth(&mut self) -> Value {
        let (ty, limit) = (self.int_type(), self.choose.pick(&[2, 4, 8]));
        let operands = [self.tolerating(Risk::None, |builder| builder.bounded(ty, limit)), self.bits(ty, limit.into())];
        self.emit(Op::ICmp(IntPredicate::Ult), Type::BOOL, &operands)
    }

    pub(super) fn assumption(&mut self) -> Option<()> {
        let truth = self.truth();
        self.emit(Op::Intrinsic(Intrinsic::Assume), Type::VOID, &[truth]);
        Some(())
    }

    pub(super) fn impossible_branch(&mut self) -> Option<()> {
        // This may be a continue construct of the host's, from which every path must lead back.
        if self.recipe.spirv && self.is_guest() {
            return None;
        }
        let (truth, next, never) = (self.truth(), self.successor(), self.join(0));
        self.selection_merge(next);
        self.branch(truth, [next, never]);
        self.enter(never);
        self.terminate(Op::Unreachable, &[]);
        self.enter(next);
        Some(())
    }

    /// Leaves a statement straight from the test.
    pub(super) fn conditional_exit(&mut self) -> Option<()> {
        let exit = self.exit()?;
        let (condition, next) = (self.condition(), self.successor());
        self.edge(exit);
        let targets = if self.choose.flip() { [exit, next] } else { [next, exit] };
        self.branch(condition, targets);
        self.enter(next);
        Some(())
    }

    pub(super) fn switch(&mut self) -> Option<()> {
        let ty = self.int_type();
        let masked = self.choose.chance(if self.has(Features::UNFOLDED) {
            odds::MASKED_UNFOLDED_SELECTOR
        } else {
            odds::MASKED_SELECTOR
        });
        let selector = if masked { self.bounded(ty, 4) } else { self.decider(ty, odds::EVEN) };
        let merge = self.join(2);
        let arms: SmallVec<[Join; 3]> = (0..self.choose.between(1, 3)).map(|_| self.join(0)).collect();
        let default = self.choose.chance(odds::DEFAULT_ARM).then(|| self.successor());
        if default.is_none() {
            self.edge(merge);
        }
        let mut operands: SmallVec<[Value; 12]> = smallvec![selector, default.unwrap_or(merge).block.into()];
        let mut labels = SmallVec::<[u128; 6]>::new();
        for arm in &arms {
            for _ in 0..self.choose.pick(&[1, 1, 2]) {
                labels.push(self.new_label(selector, masked, &labels));
                operands.extend([self.bits(ty, labels[labels.len() - 1]), arm.block.into()]);
            }
        }
        self.selection_merge(merge);
        self.terminate(Op::Switch, &operands);

        self.frame.exits.push(Exit(Construct::Switch, merge));
        let was_split = std::mem::replace(&mut self.frame.may_be_split, true);
        let size = self.inner_size() / arms.len();
        for (index, &arm) in arms.iter().enumerate() {
            let falls_through = arms.get(index + 1).filter(|_| self.choose.chance(odds::FALL_THROUGH));
            self.arm(arm, *falls_through.unwrap_or(&merge), size, true);
        }
        if let Some(default) = default {
            self.arm(default, merge, size, false);
        }
        self.frame.may_be_split = was_split;
        self.frame.exits.pop();
        self.enter(merge);
        Some(())
    }

    /// A label that is not `taken`: one that the selector is likely to equal, or nearly to equal.
    fn new_label(&mut self, selector: Value, masked: bool, taken: &[u128]) -> u128 {
        let ty = self.type_of(selector);
        let width = self.width(ty);
        let likely = self.module.bits_of(selector).unwrap_or_else(|| self.choose.below(4) as u128);
        let mut label = match self.choose.below(if masked { 16 } else { 4 }) {
            0 => self.scalar_bits(ty, false),
            1 => low_bits(likely, width / 2),
            2 => likely ^ 1 << self.choose.between(width as usize / 2, width as usize - 1),
            _ => likely,
        };
        while taken.contains(&low_bits(label, width)) {
            label = label.wrapping_add(1);
        }
        low_bits(label, width)
    }

    /// A block that nothing jumps to. In LLVM its instructions may stand before those that they use.
    pub(super) fn dead_block(&mut self) -> Option<()> {
        let (live, mark, dead) = (self.frame.block, self.mark(), self.join(0));
        self.enter(dead);
        let was_dead = std::mem::replace(&mut self.frame.is_dead, true);
        for _ in 0..self.choose.between(1, 2) {
            self.statement(false);
        }
        self.frame.is_dead = was_dead;
        match self.exit().filter(|_| !self.recipe.spirv) {
            Some(exit) => self.jump(exit, mark),
            None if self.may_return() && self.choose.flip() => self.leave(mark),
            None => {
                self.close(mark);
                self.terminate(Op::Unreachable, &[]);
            }
        }
        if !self.recipe.spirv && self.choose.flip() {
            let function = self.function_mut();
            let insts: Vec<Inst> = function.insts(dead.block).collect();
            for pair in insts[..insts.len() - 1].windows(2) {
                function.place(pair[1], dead.block, Some(pair[0]));
            }
        }
        self.frame.block = live;
        Some(())
    }
}
