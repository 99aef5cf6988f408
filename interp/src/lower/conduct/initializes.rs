//! Whether a function keeps the promise of `initializes`: it writes those bytes before it reads them or returns.

use std::ops::Range;

use passproof_ir::analysis::Cfg;
use passproof_ir::{EntityRef, Function, Inst, Intrinsic, Module, Op, Place, Value, sign_extend};

use super::{Inferred, Sources, attribute};

/// The ranges in the arguments of the attribute: `(0, 4), (8, 12)`.
pub(in crate::lower) fn initialized_ranges(arguments: &str) -> Vec<Range<i64>> {
    let numbers: Vec<i64> = arguments.split(['(', ')', ',']).filter_map(|word| word.trim().parse().ok()).collect();
    numbers.chunks_exact(2).map(|ends| ends[0]..ends[1]).collect()
}

/// How far `pointer` is from parameter `param`, if that is a constant.
fn distance(module: &Module, function: &Function, mut pointer: Value, param: u32) -> Option<i64> {
    let mut distance = 0i64;
    while let Some(gep) = pointer.inst().filter(|&inst| function[inst].op == Op::Gep) {
        let (operands, mut ty) = (function.operands(gep), function[gep].element);
        for (position, &index) in operands[1..].iter().enumerate() {
            let index =
                sign_extend(module.bits_of(index)?, module.types.bits(module.constant_type(index)) as u32) as i64;
            let step = match module.types.members(ty).get(index as usize) {
                _ if position == 0 => index.checked_mul(module.types.size(ty) as i64)?,
                Some(member) => member.offset as i64,
                None => index.checked_mul(module.types.stride(ty) as i64)?,
            };
            ty = if position == 0 { ty } else { module.types.part(ty, index as u64)? };
            distance = distance.checked_add(step)?;
        }
        pointer = operands[0];
    }
    (pointer == Value::Param(param)).then_some(distance)
}

/// The parts of `ranges` that lie outside `written`.
fn without(ranges: &[Range<i64>], written: &Range<i64>) -> Vec<Range<i64>> {
    let parts = ranges
        .iter()
        .flat_map(|range| [range.start..range.end.min(written.start), range.start.max(written.end)..range.end]);
    parts.filter(|part| !part.is_empty()).collect()
}

pub(in crate::lower) fn initializes(
    module: &Module,
    function: &Function,
    inferred: &Inferred,
    param: u32,
    arguments: &str,
) -> bool {
    let cfg = Cfg::new(function);
    // The bytes that may still be unwritten at the end of each block. Back edges can only have written more.
    let mut unwritten: Vec<Vec<Range<i64>>> = vec![Vec::new(); function.block_bound()];
    for (rank, &block) in cfg.reverse_postorder().iter().enumerate() {
        let mut left = if rank == 0 { initialized_ranges(arguments) } else { Vec::new() };
        left.extend(cfg.predecessors(block).iter().flat_map(|from| unwritten[from.index()].clone()));
        left.sort_by_key(|range| (range.start, range.end));
        left.dedup();
        for inst in function.insts(block) {
            if !left.is_empty() && !step(module, function, inferred, param, inst, &mut left) {
                return false;
            }
        }
        unwritten[block.index()] = left;
    }
    true
}

/// Takes from `left` what the instruction writes. Returns false if it may read some of it, or returns.
fn step(
    module: &Module,
    function: &Function,
    inferred: &Inferred,
    param: u32,
    inst: Inst,
    left: &mut Vec<Range<i64>>,
) -> bool {
    let (data, operands) = (&function[inst], function.operands(inst));
    let is_ours = |value: Value| {
        inferred.provenance.of_pointer(module, function, value).intersects(Sources::param(param as usize))
    };
    let bytes = |pointer: Value, len: u64| {
        distance(module, function, pointer, param).and_then(|start| Some(start..start.checked_add_unsigned(len)?))
    };
    let avoids = |left: &[Range<i64>], pointer, len: Option<u64>| {
        !is_ours(pointer) || len.and_then(|len| bytes(pointer, len)).is_some_and(|read| without(left, &read) == left)
    };
    let written: Vec<Range<i64>> = match data.op {
        Op::Return => return false,
        Op::Load => return avoids(left, operands[0], Some(module.types.store_size(data.ty))),
        Op::Store
            if data.ordering.is_none()
                && !data.flags.contains(passproof_ir::Flags::VOLATILE)
                && !is_ours(operands[1]) =>
        {
            bytes(operands[0], module.types.store_size(module.type_of(function, operands[1]))).into_iter().collect()
        }
        Op::Intrinsic(Intrinsic::MemSet | Intrinsic::MemCpy | Intrinsic::MemMove) => {
            let len = module.bits_of(operands[2]).map(|len| len as u64);
            if !avoids(left, operands[1], len) {
                return false;
            }
            len.and_then(|len| bytes(operands[0], len)).into_iter().collect()
        }
        Op::Call => {
            let mut written = Vec::new();
            for (index, &argument) in (0..).zip(&operands[1..]).filter(|&(_, &argument)| is_ours(argument)) {
                let lists = [
                    Some(data.notes),
                    if let Value::Func(callee) = operands[0] { Some(module[callee].notes) } else { None },
                ];
                let has = |name| {
                    lists.into_iter().flatten().find_map(|notes| attribute(module, notes, Place::Param(index), name))
                };
                if let Some((ranges, start)) = has("initializes").zip(distance(module, function, argument, param)) {
                    written.extend(
                        initialized_ranges(ranges)
                            .iter()
                            .map(|it| it.start.saturating_add(start)..it.end.saturating_add(start)),
                    );
                }
                if has("writeonly").or(has("readnone")).is_none()
                    && !written.iter().fold(left.clone(), |left, it| without(&left, it)).is_empty()
                {
                    return false;
                }
            }
            written
        }
        op => {
            return op == Op::Debug
                || super::sources::passes_pointers_on(op)
                || matches!(op, Op::ICmp(_))
                || !operands.iter().any(|&it| is_ours(it));
        }
    };
    written.iter().for_each(|written| *left = without(left, written));
    true
}
