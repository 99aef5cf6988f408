//! The body of a function: its blocks in loop order, phis as moves on edges, and the values that outlive a loop.

use passproof_ir::analysis::{Cfg, Loops};
use passproof_ir::{Attribute, Block, EntityRef, Func, Function, Inst, Intrinsic, Op, Place, Value};

use rustc_hash::FxHashMap;

use super::code::Code;
use super::conduct::{Conduct, PointerUse, attribute};
use super::float_mode::FunctionModes;
use super::{Lowering, Result, Role, Unsupported, unsupported};
use crate::primitive::Binary;
use crate::program::{self, Captures, Case, Edge, Exit, Loop, Move, Origin, Slot, Span, Step, Ub};

/// Keeps the memory of lowering within bounds on a module made to blow it up.
const MOST_SLOTS: usize = 1 << 25;

/// A parameter that is one pointer. Pointers derived from it keep its `object` slot.
pub(super) struct PointerParam {
    pub object: Slot,
    pub size: Slot,

    /// What it points to is `dead_on_return`.
    pub dies: bool,
}

#[derive(Clone, Copy, Default)]
struct BlockPlan {
    position: u32,
    rank: u32,
    /// The rank of the edges that come back to it, if it heads a loop.
    back_rank: u32,
    /// Its first block in the program.
    start: u32,
    phi_slots: Span,
    /// The position of the first block of the outermost loop around it, or else its own.
    cycle: u32,
    /// If it heads a loop that invocations may leave before they meet again: how often that has gone round.
    counter: Option<Slot>,
    /// Some branch back to it says that its loop must make progress.
    must_progress: bool,
}

#[derive(Clone, Copy, Default)]
struct InstPlan {
    /// Lanes use it after others have computed it again.
    outlives_loop: bool,
    /// An alloca that is dead until its `lifetime.start`.
    starts_dead: bool,
    /// Where the edges put a phi's value.
    phi: Span,
}

/// The state of the function being lowered.
#[derive(Default)]
pub(super) struct Body {
    pub values: Vec<Span>,
    pub params: Vec<Span>,
    pub result: Span,
    pub pointer_params: Vec<PointerParam>,
    /// The objects of its allocas.
    pub locals: Vec<Slot>,
    /// What its attributes say that it does, if they say anything.
    pub stated: Option<Conduct>,
    pub modes: FunctionModes,
    /// The value of the current call's convergence token, if it has one.
    pub token: Option<Slot>,
    /// The instruction that is being lowered.
    pub inst: Option<Inst>,
    /// The blocks that lie past the exit of a loop and before its merge block, each with the loop's counter.
    stragglers: Vec<(Block, Slot)>,
    block: Option<Block>,
    blocks: Vec<BlockPlan>,
    insts: Vec<InstPlan>,
    /// What each phi with many edges takes from each block.
    wide_phis: FxHashMap<(Inst, Block), Value>,
    /// The loop that the open block heads.
    heads: Option<u32>,
}

impl Body {
    /// Whether `first` may run before `second`.
    pub fn may_precede(&self, function: &Function, first: Inst, second: Inst) -> bool {
        let Some((a, b)) = function.block_of(first).zip(function.block_of(second)) else { return false };
        let (ours, theirs) = (self.blocks[a.index()], self.blocks[b.index()]);
        let is_repeated = theirs.back_rank != theirs.rank || theirs.cycle != theirs.position;
        let is_earlier = || function.insts(a).take_while(|&inst| inst != second).any(|inst| inst == first);
        ours.cycle == theirs.cycle && is_repeated || if a == b { is_earlier() } else { ours.position < theirs.position }
    }
}

impl Lowering<'_> {
    /// Ends the open block of the program, which holds every step and origin since the last one ended.
    pub(super) fn close_block(&mut self, exit: Exit) {
        let program = &mut *self.code.program;
        let (steps, origins) = program.blocks.last().map_or((0, 0), |last| (last.steps.end, last.origins.end));
        let (steps, origins) =
            (Span::since(steps as usize, &program.steps), Span::since(origins as usize, &program.origins));
        program.blocks.push(program::Block { steps, exit, origins, heads: self.tables.body.heads.take() });
    }

    /// Lowers the blocks of `func`, the first of them into the open block. Its parameters are in place.
    pub(super) fn blocks(&mut self, func: Func) -> Result<()> {
        let function = &self.module[func];
        let loops = Loops::new(&Cfg::new(function));
        self.code.program.irreducible |= loops.irreducible;
        self.plan(function, &loops)?;
        let program = &*self.code.program;
        let (first_block, first_case, first_loop) = (program.blocks.len(), program.cases.len(), program.loops.len());
        for &block in &loops.order {
            self.tables.body.blocks[block.index()].start = self.code.program.blocks.len() as u32;
            let headed = loops.innermost(block).filter(|&index| loops.all[index].header == block);
            self.tables.body.heads = headed.map(|index| (first_loop + index) as u32);
            self.tables.expressions.clear();
            self.tables.body.block = Some(block);
            for inst in function.insts(block) {
                self.lower_inst(func, inst, block)?;
            }
        }

        // Until now, edges named blocks of the function.
        let (plans, program) = (&self.tables.body.blocks, &mut *self.code.program);
        let resolve = |edge: &mut Edge| edge.target = plans[edge.target as usize].start;
        program.cases[first_case..].iter_mut().for_each(|case| resolve(&mut case.edge));
        for block in &mut program.blocks[first_block..] {
            if let Exit::Jump(edge) | Exit::Switch { default: edge, .. } = &mut block.exit {
                resolve(edge);
            }
        }
        // An endless loop with no events is undefined in a function that must return, and in any shader.
        let says = |name| attribute(self.module, function.notes, Place::Function, name).is_some();
        let all_must_progress =
            !loops.all.is_empty() && (!self.rules.has_poison || says("mustprogress") || says("willreturn"));
        for found in &loops.all {
            let header = plans[found.header.index()];
            let end = loops.order.get(found.end).map_or(program.blocks.len() as u32, |next| plans[next.index()].start);
            program.loops.push(Loop {
                blocks: Span { start: header.start, end },
                phis: header.phi_slots,
                must_progress: all_must_progress || header.must_progress,
            });
        }
        Ok(())
    }

    fn plan(&mut self, function: &Function, loops: &Loops) -> Result<()> {
        let body = &mut self.tables.body;
        refill(&mut body.values, function.inst_bound());
        refill(&mut body.insts, function.inst_bound());
        refill(&mut body.blocks, function.block_bound());
        body.wide_phis.clear();
        body.stragglers.clear();
        let mut rank = 0;
        for (position, &block) in loops.order.iter().enumerate() {
            let first_slot = self.code.program.widths.len();
            for phi in function.phis(block) {
                self.tables.body.insts[phi.index()].phi = self.fresh(function[phi].ty)?;
                if is_wide(function, phi) {
                    self.tables.body.wide_phis.extend(function.incoming(phi).map(|(value, from)| ((phi, from), value)));
                }
            }
            let counter = self.count_rounds(function, loops, block);
            let plans = &mut self.tables.body.blocks;
            rank += 1;
            let phi_slots = Span::since(first_slot, &self.code.program.widths);
            let enclosing = std::iter::successors(loops.innermost(block), |&inner| loops.all[inner].parent);
            let outermost = enclosing.clone().last().map(|index| loops.all[index].start);
            let cycle = if loops.irreducible { u32::MAX } else { outermost.unwrap_or(position) as u32 };
            plans[block.index()] = BlockPlan {
                position: position as u32,
                rank,
                back_rank: rank,
                phi_slots,
                cycle,
                counter,
                ..BlockPlan::default()
            };
            for ending in enclosing.map(|index| loops.all[index]).take_while(|found| found.end == position + 1) {
                rank += 1;
                plans[ending.header.index()].back_rank = rank;
            }
        }
        for &block in &loops.order {
            for inst in function.insts(block) {
                self.plan_inst(function, loops, block, inst)?;
            }
        }
        Ok(())
    }

    /// A counter for the loop that `header` heads, if invocations that have left it may still be apart at a collective.
    /// In SPIR-V they stay in their round until they come to its merge block.
    fn count_rounds(&mut self, function: &Function, loops: &Loops, header: Block) -> Option<Slot> {
        let found = loops.all[loops.innermost(header).filter(|_| self.tables.calls.converges)?];
        let merge = function
            .previous(function.last(header)?)
            .filter(|&inst| function[inst].op == Op::LoopMerge && found.header == header)?;
        let (merge, inside) = (function.operands(merge)[0].block()?, &loops.order[found.start..found.end]);
        let mut seen: rustc_hash::FxHashSet<Block> = inside.iter().copied().chain([merge]).collect();
        let (mut pending, mut apart) = (inside.to_vec(), Vec::<Block>::new());
        while let Some(block) = pending.pop() {
            pending.extend(function.successors(block).filter(|&next| seen.insert(next)));
            let converges = |inst: Inst| {
                function[inst].op == Op::Call || function[inst].flags.contains(passproof_ir::Flags::CONVERGENT)
            };
            if !inside.contains(&block) && function.insts(block).any(converges) {
                apart.push(block);
            }
        }
        let counter = (!apart.is_empty()).then(|| self.code.slot(64))?;
        self.tables.body.stragglers.extend(apart.into_iter().map(|block| (block, counter)));
        Some(counter)
    }

    /// What tells apart the invocations that come to the current block, and yet have not met again.
    pub(super) fn token(&mut self) -> Option<Slot> {
        let body = &self.tables.body;
        let counters =
            body.stragglers.iter().filter(|(block, _)| Some(*block) == body.block).map(|&(_, counter)| counter);
        self.tables.calls.token().into_iter().chain(body.token).chain(counters).reduce(|outer, inner| {
            let spread = self.code.binary_with(Binary::Mul, outer, 1 << 16 | 1);
            self.code.binary(Binary::Add, spread, inner)
        })
    }

    #[inline]
    fn plan_inst(&mut self, function: &Function, loops: &Loops, block: Block, inst: Inst) -> Result<()> {
        let (op, operands, body) = (function[inst].op, function.operands(inst), &mut self.tables.body);
        if let (Op::Intrinsic(Intrinsic::LifetimeStart), Some(&Value::Inst(alloca))) = (op, operands.last()) {
            body.insts[alloca.index()].starts_dead = function[alloca].op == Op::Alloca;
        }
        if loops.all.is_empty() && !loops.irreducible || op == Op::Debug {
            return Ok(());
        }
        for (index, used) in operands.iter().enumerate().filter_map(|(index, operand)| Some((index, operand.inst()?))) {
            let Some(home) = function.block_of(used) else { continue };
            let place = if op == Op::Phi { operands[index + 1].block().unwrap_or(block) } else { block };
            let position = body.blocks[place.index()].position as usize;
            let enclosing = loops.innermost(home).map(|index| loops.all[index]);
            body.insts[used.index()].outlives_loop |=
                place != home && (loops.irreducible || enclosing.is_some_and(|found| position >= found.end));
            // An alloca has one object for all the times that it runs, so an old address must not be kept.
            let keeps = op == Op::Phi || op == Op::Store && index == 1;
            if keeps
                && function[used].op == Op::Alloca
                && (enclosing.is_some() || loops.irreducible && function.entry() != Some(home))
            {
                return unsupported("an alloca in a loop whose address is kept");
            }
        }
        Ok(())
    }

    fn lower_inst(&mut self, func: Func, inst: Inst, block: Block) -> Result<()> {
        let function = &self.module[func];
        let (data, operands, plan) = (&function[inst], function.operands(inst), self.tables.body.insts[inst.index()]);
        let mut origin =
            Origin { first_step: self.code.program.steps.len() as u32, func, inst, value: Span::default() };
        self.tables.body.inst = Some(inst);
        if !data.notes.is_empty() && data.op != Op::Debug && self.is_llvm() {
            self.annotate_llvm_instruction(func, inst)?;
        }
        match data.op {
            Op::Debug | Op::SelectionMerge => return Ok(()),
            Op::LoopMerge => return self.annotate_shader_instruction(func, inst),
            op if op.is_terminator() => {
                if !data.notes.is_empty() && self.says_must_progress(data.notes) {
                    let headers: Vec<_> =
                        operands.iter().filter(|&&to| self.leads_back(block, to)).filter_map(|to| to.block()).collect();
                    headers.into_iter().for_each(|header| self.tables.body.blocks[header.index()].must_progress = true);
                }
                self.code.program.origins.push(origin);
                let exit = self.exit(function, block, op, operands)?;
                self.close_block(exit);
                return Ok(());
            }
            Op::Phi => origin.value = self.with_float_flags(data, plan.phi),
            _ => origin.value = self.instruction(data, operands)?,
        }
        if data.op == Op::Call && self.module.types.kind(data.ty) == passproof_ir::TypeKind::Token {
            origin.value = self.token_value(operands[0], plan.outlives_loop);
        }
        if data.flags.contains(passproof_ir::Flags::RELAXED_PRECISION) {
            origin.value = self.relaxed_result(data, operands, origin.value);
        }
        if plan.outlives_loop && origin.value != plan.phi {
            origin.value = self.code.keep(origin.value);
        }
        if let (true, Some(&object)) = (plan.starts_dead, self.tables.body.locals.last()) {
            self.code.emit(Step::End { object });
        }
        self.tables.body.values[inst.index()] = origin.value;
        if !data.notes.is_empty() && !self.is_llvm() {
            self.annotate_shader_instruction(func, inst)?;
        }
        self.code.program.origins.push(origin);
        if self.code.program.widths.len().max(self.code.program.scalars.len()) > MOST_SLOTS {
            return Err(Unsupported::Limit("a function of more than 33 million scalar operations"));
        }
        Ok(())
    }

    fn exit(&mut self, function: &Function, from: Block, op: Op, operands: &[Value]) -> Result<Exit> {
        Ok(match (op, operands) {
            (Op::Jump, &[target]) => Exit::Jump(self.edge(function, from, target)?),
            (Op::Branch, &[condition, if_true, if_false, ..]) => {
                // The edge that leaves a loop goes first, so that it does not see the moves of the one that stays.
                let stays = self.leads_back(from, if_true);
                let case = if stays { (0, if_false) } else { (1, if_true) };
                self.switch(function, from, condition, [case], if stays { if_true } else { if_false })?
            }
            (Op::Switch, &[selector, default, ref cases @ ..]) => {
                let module = self.module;
                let cases = cases.chunks_exact(2).map(|case| (module.bits_of(case[0]).unwrap_or(0), case[1]));
                self.switch(function, from, selector, cases, default)?
            }
            (Op::Return, _) if self.has_attribute(function.notes, Place::Function, Attribute::NoReturn) => {
                Exit::Undefined(Ub::Unreachable)
            }
            (Op::Return, _) => {
                if let Some(&value) = operands.first() {
                    self.check_use(value, PointerUse { captures: Captures::RETURNED, ..PointerUse::NONE });
                    let mut attributes = self.module.notes.attributes(function.notes, Place::Return);
                    // An alloca ends with its function.
                    if attributes.any(|(it, _)| matches!(it, Attribute::Dereferenceable(1..)))
                        && self.sources(value) == super::conduct::Sources::LOCAL
                    {
                        self.forbid(Ub::NotDereferenceable);
                    }
                    let value = self.value(value)?;
                    let value = self.narrowed_by(function.notes, function.result, value);
                    self.check_returned(function, value);
                    let value = self.with_attributes(function.notes, Place::Return, value);
                    self.code.assign(self.tables.body.result, value);
                }
                // Only BEFORE forgets, so AFTER may keep the stores or drop them.
                let dying =
                    self.tables.body.pointer_params.iter().filter(|param| param.dies && self.role == Role::Before);
                self.code.program.steps.extend(dying.map(|param| Step::Begin { object: param.object }));
                if self.tables.calls.current_callee().is_some() {
                    self.code.program.steps.extend(self.tables.body.locals.iter().map(|&object| Step::End { object }));
                }
                Exit::Return
            }
            (Op::Kill | Op::Terminate, _) => {
                self.discard()?;
                Exit::Halt
            }
            _ => Exit::Undefined(Ub::Unreachable),
        })
    }

    /// A parameter that is `returned` is what the function gives.
    fn check_returned(&mut self, function: &Function, value: Span) {
        let is_returned =
            |&index: &usize| self.has_attribute(function.notes, Place::Param(index as u32), Attribute::Returned);
        let Some(index) = (0..function.params.len()).take_while(|_| !function.notes.is_empty()).find(is_returned)
        else {
            return;
        };
        let (param, value) = (self.code.slots(self.tables.body.params[index]), self.code.slots(value));
        let ([a], [b]) = (&param[..], &value[..]) else { return };
        if a != b && self.code.width(*a) == self.code.width(*b) {
            let same = self.code.compare(crate::primitive::Test::Eq, *a, *b);
            self.breach_unless(&format!("returned on parameter {index}"), Ub::BrokenPromise, same);
        }
    }

    fn switch(
        &mut self,
        function: &Function,
        from: Block,
        selector: Value,
        cases: impl IntoIterator<Item = (u128, Value)>,
        default: Value,
    ) -> Result<Exit> {
        let selector = self.value(selector)?;
        let start = self.code.program.cases.len();
        for (value, target) in cases {
            let edge = self.edge(function, from, target)?;
            self.code.program.cases.push(Case { value, edge });
        }
        let (cases, mut selector) = (Span::since(start, &self.code.program.cases), self.code.scalar(selector, 0).bits);
        // The moves of one edge must not change what the next case is compared with.
        if cases.of(&self.code.program.cases).iter().any(|case| case.edge.back) {
            selector = self.code.copy(selector);
        }
        Ok(Exit::Switch { selector, cases, default: self.edge(function, from, default)? })
    }

    fn leads_back(&self, from: Block, to: Value) -> bool {
        let plans = &self.tables.body.blocks;
        to.block().is_some_and(|to| plans[to.index()].position <= plans[from.index()].position)
    }

    fn edge(&mut self, function: &Function, from: Block, target: Value) -> Result<Edge> {
        let (to, back) = (target.block().unwrap_or(from), self.leads_back(from, target));
        let plan = self.tables.body.blocks[to.index()];
        let start = self.code.program.moves.len();
        for phi in function.phis(to) {
            let incoming = match is_wide(function, phi) {
                true => self.tables.body.wide_phis.get(&(phi, from)).copied(),
                false => function.incoming(phi).find(|&(_, block)| block == from).map(|(value, _)| value),
            };
            let Some(value) = incoming else { continue };
            let value = self.value(value)?;
            let mut moves = std::mem::take(&mut self.code.program.moves);
            moves.extend(Code::moves(self.code.program, self.tables.body.insts[phi.index()].phi, value));
            self.code.program.moves = moves;
        }
        if let Some(to) = plan.counter {
            let from = if back { self.code.binary_with(Binary::Add, to, 1) } else { self.code.constant(64, 0) };
            self.code.program.moves.push(Move { to, from });
        }
        // Phis take their values all at once, so one that feeds a later one is copied first.
        for index in start..self.code.program.moves.len() {
            let Move { to, from } = self.code.program.moves[index];
            if from != to && plan.phi_slots.range().contains(&from.index()) {
                self.code.program.moves[index].from = self.code.copy(from);
            }
        }
        let rank = if back { plan.back_rank } else { plan.rank };
        Ok(Edge { target: to.as_u32(), rank, moves: Span::since(start, &self.code.program.moves), back })
    }
}

/// Whether searching the phi for each of its edges would take too long.
fn is_wide(function: &Function, phi: Inst) -> bool {
    function.operands(phi).len() > 32
}

fn refill<T: Clone + Default>(items: &mut Vec<T>, len: usize) {
    items.clear();
    items.resize(len, T::default());
}
