//! No function keeps a struct or array variable without an excuse, and volatile accesses stay as many as they were.
//!
//! The excuses are worked out here from the output alone, by following each pointer back to its variable. The pass
//! works forward from the variable, and shares none of these decisions.

use passproof_ir::{
    ConstKind, Flags, Function, Inst, InstData, List, Module, Note, NoteKind, Op, SecondaryMap, TypeKind, Value,
};
use spirv::Decoration::{self, *};

use super::debug::{DECLARE, VALUE, set_name};
use super::{MOST_CONSTITUENTS, MOST_GROWTH, is_aggregate};
use crate::support::{bodies, inst_place};
use crate::{Rule, Violation};

pub(super) fn check(before: &Module, after: &Module, most_parts: u64) -> Result<(), Violation> {
    let mut size = None;
    for func in bodies(after) {
        let function = &after[func];
        let is_suspect = |&inst: &Inst| {
            function[inst].op == Op::Variable && !is_excused_by_declaration(after, &function[inst], most_parts)
        };
        let mut suspects = function.insts(function.order[0]).filter(is_suspect).peekable();
        if suspects.peek().is_none() {
            continue;
        }
        let (usage, size) = (usage(after, function), *size.get_or_insert_with(|| size_of(after)));
        let is_excused = |variable: Inst| {
            let (data, Usage { pins, chains, loads, stores, bindings }) = (&function[variable], usage[variable]);
            let parts = after.types.part_count(data.element).unwrap_or(0);
            let needed = if loads + bindings == 0 && data.notes.is_empty() { parts.min(chains) } else { parts };
            // The pass also counts what it makes and later splits again, which a quarter leaves room for.
            let is_too_large =
                needed.saturating_mul(1 + loads + stores + bindings).saturating_add(size) > MOST_GROWTH / 4;
            pins || loads > 0 && parts > MOST_CONSTITUENTS || is_too_large
        };
        if let Some(variable) = suspects.find(|&variable| !is_excused(variable)) {
            return Err(Violation { rule: Rule::NotSplit, place: inst_place(after, func, variable) });
        }
    }
    if volatile_accesses(before) != volatile_accesses(after) {
        return Err(Violation { rule: Rule::VolatileAccess, place: "the module".to_owned() });
    }
    Ok(())
}

fn all_insts(module: &Module) -> impl Iterator<Item = (&InstData, &[Value])> {
    let functions = bodies(module).map(|func| &module[func]);
    functions.flat_map(|function| function.all_insts().map(move |inst| (&function[inst], function.operands(inst))))
}

fn size_of(module: &Module) -> u64 {
    all_insts(module).map(|(_, operands)| operands.len().max(1) as u64).sum()
}

fn volatile_accesses(module: &Module) -> usize {
    all_insts(module).filter(|(data, _)| data.flags.contains(Flags::VOLATILE)).count()
}

fn is_excused_by_declaration(module: &Module, variable: &InstData, most_parts: u64) -> bool {
    let has = |notes: List<Note>, is_harmless: fn(Decoration) -> bool| {
        module.notes[notes].iter().any(|&note| match module.notes[note].kind {
            NoteKind::Decoration { decoration, .. } => !Decoration::from_u32(decoration).is_some_and(is_harmless),
            _ => false,
        })
    };
    let is_specialised = matches!(module.types.kind(variable.element),
        TypeKind::Array { length: Some(length), .. } if !matches!(module.consts[length].kind, ConstKind::Bits(_)));
    !is_aggregate(module, variable.element)
        || is_specialised
        || !module.types.part_count(variable.element).is_some_and(|parts| (1..=most_parts).contains(&parts))
        || has(variable.notes, describes_pointer)
        || [variable.ty, variable.element].iter().any(|&ty| has(module.types.notes(ty), describes_type))
}

fn describes_pointer(decoration: Decoration) -> bool {
    matches!(
        decoration,
        Invariant | Restrict | AliasedPointer | RestrictPointer | Alignment | AlignmentId | MaxByteOffset
    )
}

fn describes_type(decoration: Decoration) -> bool {
    describes_pointer(decoration)
        || matches!(decoration, Offset | ArrayStride | MatrixStride | RowMajor | ColMajor | CPacked | RelaxedPrecision)
}

#[derive(Clone, Copy, Default)]
struct Usage {
    /// Some use needs the variable to stay in one piece.
    pins: bool,
    /// The uses of the variable itself, by kind.
    chains: u64,
    loads: u64,
    stores: u64,
    bindings: u64,
}

fn usage(module: &Module, function: &Function) -> SecondaryMap<Inst, Usage> {
    // Definitions stand before their uses, except for the uses that are phis or debug information.
    let mut variables: SecondaryMap<Inst, Option<Inst>> = SecondaryMap::with_capacity(function.inst_bound());
    for inst in function.all_insts() {
        match function[inst].op {
            Op::Variable => variables[inst] = Some(inst),
            Op::AccessChain => variables[inst] = function.operands(inst)[0].inst().and_then(|base| variables[base]),
            _ => {}
        }
    }
    let mut usage: SecondaryMap<Inst, Usage> = SecondaryMap::new();
    for user in function.all_insts() {
        for (position, pointer) in function.operands(user).iter().enumerate() {
            let Some(variable) = pointer.inst().and_then(|pointer| variables[pointer]) else { continue };
            let is_whole = *pointer == variable.into();
            let entry = &mut usage[variable];
            entry.pins |= !survives_splitting(module, function, user, position, is_whole.then_some(variable));
            *match function[user].op {
                Op::AccessChain => &mut entry.chains,
                Op::Load => &mut entry.loads,
                Op::Store => &mut entry.stores,
                _ => &mut entry.bindings,
            } += u64::from(is_whole);
        }
    }
    usage
}

/// Whether operand `position` of `user` could point into a part's variable. `whole` is there if it names a variable.
fn survives_splitting(module: &Module, function: &Function, user: Inst, position: usize, whole: Option<Inst>) -> bool {
    let (data, operands) = (&function[user], function.operands(user));
    match data.op {
        Op::Load | Op::Store => position == 0 && data.ordering.is_none() && !data.flags.contains(Flags::VOLATILE),
        Op::AccessChain => {
            let selects_part = |variable: Inst| {
                let index = *operands.get(1)?;
                let (number, bits) = (module.bits_of(index)?, module.types.int_bits(module.constant_type(index))?);
                module.types.follow(function[variable].element, [number as u64]).filter(|_| number >> (bits - 1) == 0)
            };
            let is_bare = data.name.is_none() && data.notes.is_empty() && (data.flags - Flags::INBOUNDS).is_empty();
            is_bare && whole.is_none_or(|variable| selects_part(variable).is_some())
        }
        Op::Foreign(opcode) => opcode == spirv::Op::ImageTexelPointer as u16 && position == 0 && whole.is_none(),
        Op::Debug => match *operands {
            [_, set, number, _, _, _, ..] if position == 4 && set_name(module, set).contains("DebugInfo") => {
                number == DECLARE || number == VALUE && whole.is_some()
            }
            _ => false,
        },
        _ => false,
    }
}
