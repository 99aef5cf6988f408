//! The walk over a body: its blocks, definitions against their uses, and phis against predecessors.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::shape::{ConstProblems, Pattern, exists};
use super::{Body, Checked, Problem, Report, Site, require};
use crate::{Block, Flags, Func, Inst, InstData, Module, Op, Type, Value};

/// What a graph of the blocks needs. Gives which blocks are in the body.
pub(super) fn check_blocks(module: &Module, func: Func, report: &mut Report) -> Vec<bool> {
    let function = &module[func];
    let mut listed = vec![false; function.block_bound()];
    for &block in &function.order {
        if listed.get_mut(block.index()).is_none_or(|listed| std::mem::replace(listed, true)) {
            report.add(Site::Func(func), Problem::Rule("a block is listed twice, or is another function's"));
            return listed;
        }
    }
    for &block in &function.order {
        let Some(last) = function.terminator(block) else {
            report.add(Site::Block(func, block), Problem::NoTerminator);
            continue;
        };
        let is_stray = |operand: &Value| operand.block().is_some_and(|to| listed.get(to.index()) != Some(&true));
        if let Some(operand) = function.operands(last).iter().position(is_stray) {
            report.add(Site::Inst(func, last), Problem::Dangling(operand));
        }
    }
    listed
}

/// Looks at each operand once, since validating is a part of every fuzz case.
pub(super) struct Walk<'w> {
    body: &'w Body<'w>,
    constants: &'w ConstProblems,
    listed: &'w [bool],
    /// Each instruction's place in the body, counting from 1, or 0 if the walk has not passed it.
    positions: Vec<u32>,
    /// Those of the current instruction's operands.
    types: Vec<Type>,
}

impl<'w> Walk<'w> {
    pub(super) fn new(body: &'w Body, constants: &'w ConstProblems, listed: &'w [bool]) -> Walk<'w> {
        Walk { body, constants, listed, positions: vec![0; body.function.inst_bound()], types: Vec::with_capacity(16) }
    }

    /// Applies `rules` to each instruction whose operands are in order, with their types. Gives the positions.
    pub(super) fn run(mut self, report: &mut Report, rules: impl Fn(Inst, &[Type]) -> Checked) -> Vec<u32> {
        let (body, function) = (self.body, self.body.function);
        let entry = function.order[0];
        report.check(
            Site::Block(body.func, entry),
            require(body.cfg.predecessors(entry).is_empty(), Problem::EntryPredecessor),
        );
        let mut position = 0;
        for &block in &function.order {
            let mut past_phis = false;
            for inst in function.insts(block) {
                let op = function[inst].op;
                if op != Op::Debug {
                    let checked = self.check_inst(block, inst).and_then(|()| match op {
                        Op::Phi if past_phis => Err(Problem::LatePhi),
                        Op::Phi => check_phi(body, block, inst),
                        _ => Ok(()),
                    });
                    report.check(body.site(inst), checked.and_then(|()| rules(inst, &self.types)));
                    past_phis |= op != Op::Phi;
                }
                position += 1;
                self.positions[inst.index()] = position;
            }
        }
        self.positions
    }

    #[inline(always)]
    fn check_inst(&mut self, block: Block, inst: Inst) -> Checked {
        let (module, function) = (self.body.module, self.body.function);
        let (data, operands) = (&function[inst], function.operands(inst));
        require(exists(module, data.ty.max(data.element).into()), Problem::Result("in the module"))?;
        require(!data.op.is_terminator() | function.next(inst).is_none(), Problem::EarlyTerminator)?;
        let mut pattern = Pattern::of(data.op, module.dialect, operands.len())?;
        self.types.clear();
        for (index, &operand) in operands.iter().enumerate() {
            pattern.take(index, operand)?;
            let ty = match operand {
                Value::Inst(used) if function.block_of(used) == Some(block) && self.positions[used.index()] > 0 => {
                    function[used].ty
                }
                Value::Inst(used) => self.distant_use(data, block, index, used)?,
                Value::Const(constant) if exists(module, operand) => {
                    self.constants.check(operand).map(|()| module.consts[constant].ty)?
                }
                _ => self.type_if_present(operand).ok_or(Problem::Dangling(index))?,
            };
            self.types.push(ty);
        }
        Ok(())
    }

    /// The type of an operand of `user` that is not defined earlier in its block.
    fn distant_use(&self, user: &InstData, block: Block, operand: usize, used: Inst) -> Result<Type, Problem> {
        let body = self.body;
        let home =
            body.function.block_of(used).filter(|&home| self.is_listed(home)).ok_or(Problem::Dangling(operand))?;
        let dominated =
            if home == block { !body.cfg.is_reachable(block) } else { body.dominators.dominates(home, block) };
        // A phi uses its values elsewhere, and the operands of an unknown instruction are only guesses.
        let is_excused = user.op == Op::Phi || user.flags.contains(Flags::UNKNOWN);
        require(dominated || is_excused, Problem::NotDominated(operand))?;
        Ok(body.function[used].ty)
    }

    fn is_listed(&self, block: Block) -> bool {
        self.listed.get(block.index()) == Some(&true)
    }

    #[inline]
    fn type_if_present(&self, value: Value) -> Option<Type> {
        match value {
            Value::Param(index) => Some(self.body.function.params.get(index as usize)?.ty),
            Value::Block(block) => self.is_listed(block).then_some(Type::VOID),
            _ => exists(self.body.module, value).then(|| self.body.module.constant_type(value)),
        }
    }
}

fn check_phi(body: &Body, block: Block, phi: Inst) -> Checked {
    let mut incoming: SmallVec<[(Block, Value); 8]> = SmallVec::new();
    for (index, (value, from)) in body.function.incoming(phi).enumerate() {
        let (operand, home) = (index * 2, value.inst().and_then(|inst| body.function.block_of(inst)));
        require(home.is_none_or(|home| body.dominators.dominates(home, from)), Problem::NotDominated(operand))?;
        require(
            body.type_of(value) == body.function[phi].ty,
            Problem::Operand { operand, expected: "of the phi's type" },
        )?;
        incoming.push((from, value));
    }
    let mut predecessors: SmallVec<[Block; 8]> = body.cfg.predecessors(block).into();
    predecessors.sort_unstable();
    incoming.sort_unstable();
    // LLVM lists a predecessor once for each of its edges, and SPIR-V once in all.
    if body.is_spirv() {
        predecessors.dedup();
    }
    let agree = incoming.windows(2).all(|pair| pair[0].0 != pair[1].0 || body.is_same(pair[0].1, pair[1].1));
    require(agree && incoming.iter().map(|edge| edge.0).eq(predecessors), Problem::PhiEdges)
}

impl Body<'_> {
    /// One constant may have several spellings here that are the same to LLVM, so only plain ones are told apart.
    fn is_same(&self, a: Value, b: Value) -> bool {
        let is_composite = |value: Value| value.constant().is_some() && self.module.bits_of(value).is_none();
        a == b || is_composite(a) || is_composite(b)
    }
}
