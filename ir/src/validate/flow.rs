//! Phis against predecessors, and definitions against their uses.

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Body, Checked, Problem, Report, Site, require};
use crate::{Block, Flags, Inst, Op, Value};

/// `positions` rise along the instructions of each block.
pub(super) fn check_body(body: &Body, positions: &[u32], report: &mut Report) {
    let function = body.function;
    let entry = function.order[0];
    report.check(
        Site::Block(body.func, entry),
        require(body.cfg.predecessors(entry).is_empty(), Problem::EntryPredecessor),
    );
    for &block in &function.order {
        let mut past_phis = false;
        for inst in function.insts(block) {
            let checked = match function[inst].op {
                Op::Debug => continue,
                Op::Phi if past_phis => Err(Problem::LatePhi),
                Op::Phi => check_phi(body, block, inst),
                _ => {
                    past_phis = true;
                    check_uses(body, positions, block, inst)
                }
            };
            report.check(body.site(inst), checked);
        }
    }
}

#[inline]
fn check_uses(body: &Body, positions: &[u32], block: Block, inst: Inst) -> Checked {
    // The operands of an unknown instruction are only guesses.
    if body.function[inst].flags.contains(Flags::UNKNOWN) {
        return Ok(());
    }
    for (index, &operand) in body.function.operands(inst).iter().enumerate() {
        let Value::Inst(definition) = operand else { continue };
        let dominated = match body.function.block_of(definition) {
            Some(home) if home != block => body.dominators.dominates(home, block),
            _ => positions[definition.index()] < positions[inst.index()] || !body.cfg.is_reachable(block),
        };
        require(dominated, Problem::NotDominated(index))?;
    }
    Ok(())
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
