//! Lanes, elements and members.

use std::collections::{BTreeMap, BTreeSet};

use passproof_ir::{ConstKind, Dialect, Module, Op, Type, TypeKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, StorageClass};

use super::reshape::{Cut, Shape, index_of, indexing, reshape};
use super::{Base, Draft, Orphans, Reduction};

/// A long composite is cut in this many pieces, and gets shorter with each pass.
const PIECES: u64 = 8;
const LONGEST: u64 = 1024;

/// Replaces a composite type by one of its parts.
pub(super) struct Unwrap;

impl Reduction for Unwrap {
    type Site = (Shape, u64);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        // A buffer must stay a struct, and only a member can state the layout of a matrix.
        let is_fixed = |ty| {
            let has =
                |member, decoration| module.notes.decoration(module.types.notes(ty), member, decoration).is_some();
            has(None, Decoration::Block) || has(None, Decoration::BufferBlock) || has(Some(0), Decoration::MatrixStride)
        };
        let site = |(shape, usage): (Shape, Usage)| match shape {
            Shape::Type(ty) if module.types.members(ty).len() > 1 || is_fixed(ty) => None,
            _ => (usage.len > 0 && usage.indexed.len() <= 1)
                .then(|| (shape, usage.indexed.first().copied().unwrap_or(0))),
        };
        usages(module).into_iter().filter_map(site).collect()
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        reshape(draft, sites.iter().map(|&(shape, part)| (shape, Cut::Unwrap(part))).collect());
    }

    fn orphans(&self) -> Orphans {
        Orphans::Keep
    }
}

/// Drops parts of a composite type that no constant index names.
pub(super) struct Parts;

impl Reduction for Parts {
    /// The shape, and where the parts start and end.
    type Site = (Shape, u64, u64);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let mut sites = Vec::new();
        for (shape, usage) in usages(base.module()).into_iter().filter(|(_, usage)| usage.len > usage.least) {
            let mut bounds: BTreeSet<u64> = (0..usage.len).step_by(usage.len.div_ceil(PIECES) as usize).collect();
            bounds.extend(usage.indexed.iter().flat_map(|&index| [index, index + 1]).chain([usage.len]));
            let pieces = bounds.iter().rev().skip(1).zip(bounds.iter().rev());
            sites.extend(
                pieces.filter(|(start, _)| !usage.indexed.contains(start)).map(|(&start, &end)| (shape, start, end)),
            );
        }
        sites
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        let usages = usages(draft.base.module());
        let cut = |run: &[Self::Site]| {
            let (shape, usage) = (run[0].0, &usages[&run[0].0]);
            let stays = |part: &u64| !run.iter().any(|&(_, start, end)| (start..end).contains(part));
            let mut kept: BTreeSet<u64> =
                (0..usage.len.min(LONGEST)).filter(stays).chain(usage.indexed.iter().copied()).collect();
            let mut spare = 0..;
            while (kept.len() as u64) < usage.least {
                kept.extend(spare.next());
            }
            (shape, Cut::Keep(kept.into_iter().collect()))
        };
        reshape(draft, sites.chunk_by(|a, b| a.0 == b.0).map(cut).collect());
    }

    fn orphans(&self) -> Orphans {
        Orphans::Keep
    }
}

struct Usage {
    len: u64,
    /// The fewest parts that it can have.
    least: u64,
    /// The parts that constant indices name.
    indexed: BTreeSet<u64>,
}

/// The composite types in use that are free to change.
fn usages(module: &Module) -> BTreeMap<Shape, Usage> {
    let types = &module.types;
    let (mut free, mut fixed, mut indexed) = (Vec::new(), Vec::new(), FxHashMap::<Shape, BTreeSet<u64>>::default());
    let mut follow = |op, element, first: Type, operands: &[Value]| {
        let Some((mut ty, start)) = indexing(module, op, element, first) else { return };
        for index in operands.iter().skip(start).map(|&index| index_of(module, index)) {
            let within = index.filter(|&index| Some(index) < types.part_count(ty));
            indexed.entry(Shape::of(module, ty)).or_default().extend(within);
            ty = types.part(ty, index.unwrap_or(0)).unwrap_or(Type::VOID);
        }
    };
    let mut constants: Vec<Value> = module.globals().filter_map(|global| module[global].init).collect();
    for global in module.globals().map(|global| &module[global]) {
        let class = global.space.storage_class().filter(|_| module.dialect == Dialect::Spirv);
        let is_fixed =
            matches!(class, Some(StorageClass::Input | StorageClass::Output | StorageClass::UniformConstant));
        if is_fixed { &mut fixed } else { &mut free }.push(global.ty);
    }
    for function in module.funcs().map(|func| &module[func]) {
        if function.order.is_empty() { &mut fixed } else { &mut free }.push(function.ty);
        for inst in function.all_insts().filter(|&inst| function[inst].op != Op::Debug) {
            let (data, operands) = (&function[inst], function.operands(inst));
            let mut used = operands.iter().map(|&operand| module.type_of(function, operand)).peekable();
            follow(data.op, data.element, used.peek().copied().unwrap_or(Type::VOID), operands);
            if matches!(data.op, Op::Foreign(_)) { &mut fixed } else { &mut free }
                .extend(used.chain([data.ty, data.element]));
            constants.extend(operands);
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(value) = constants.pop() {
        let Some(constant) = value.constant().filter(|&constant| seen.insert(constant)) else { continue };
        let operands = module.consts.operands(constant);
        if let (ConstKind::Expr { op, element, .. }, Some(&first)) = (module.consts[constant].kind, operands.first()) {
            follow(op, element, module.constant_type(first), operands);
        }
        constants.extend(operands);
    }
    let fixed: FxHashSet<Shape> = held_by(module, fixed).into_iter().map(|ty| Shape::of(module, ty)).collect();
    let usage = |ty: Type| {
        let least = if matches!(types.kind(ty), TypeKind::Vector { .. } | TypeKind::Matrix { .. }) { 2 } else { 1 };
        let shape = Some(Shape::of(module, ty)).filter(|shape| !fixed.contains(shape))?;
        Some((
            shape,
            Usage { len: types.part_count(ty)?, least, indexed: indexed.get(&shape).cloned().unwrap_or_default() },
        ))
    };
    held_by(module, free).into_iter().filter_map(usage).collect()
}

/// `pending`, and the types that they are made of or point to.
fn held_by(module: &Module, mut pending: Vec<Type>) -> FxHashSet<Type> {
    let (types, mut all) = (&module.types, FxHashSet::default());
    while let Some(ty) = pending.pop() {
        if all.insert(ty) {
            let result = if let TypeKind::Function { result, .. } = types.kind(ty) { Some(result) } else { None };
            pending.extend([types.element(ty), types.pointee(ty), result].into_iter().flatten());
            pending.extend(types.members(ty).iter().map(|member| member.ty).chain(types.params(ty)));
        }
    }
    all
}
