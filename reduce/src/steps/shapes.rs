//! Types: their lanes, elements and members, and the scalars that they are made of.

use std::collections::{BTreeMap, BTreeSet};

use passproof_ir::{ConstKind, Dialect, Module, Op, Type, TypeKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{Decoration, StorageClass};

use super::reshape::{Cut, Shape, index_of, indexing, reshape};
use super::{Base, Draft, Orphans, Step};
use crate::case::constants_in;

/// A long composite is cut in this many pieces, and gets shorter with each pass.
const PIECES: u64 = 8;
const LONGEST: u64 = 1024;

/// Replaces a composite type by one of its parts.
#[derive(Hash)]
pub(super) struct Unwrap;

impl Step for Unwrap {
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
        reshape(draft, sites.iter().map(|&(shape, part)| (shape, Cut::Unwrap(part))).collect(), &[]);
    }

    fn orphans(&self) -> Orphans {
        Orphans::Keep
    }
}

/// Drops parts of a composite type that no constant index names.
#[derive(Hash)]
pub(super) struct Parts;

impl Step for Parts {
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
        reshape(draft, sites.chunk_by(|a, b| a.0 == b.0).map(cut).collect(), &[]);
    }

    fn orphans(&self) -> Orphans {
        Orphans::Keep
    }
}

/// Makes a number 32 bits wide and unsigned, or puts a pointer in LLVM's first address space.
#[derive(Hash)]
pub(super) struct Scalars;

impl Step for Scalars {
    /// A type, and the one that takes its place.
    type Site = (Type, Type);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let (module, free) = (base.module(), InUse::of(base.module()).free);
        let (types, is_spirv) = (&module.types, module.dialect == Dialect::Spirv);
        let has_boolean_lanes = free.iter().any(|&ty| ty != Type::BOOL && types.scalar(ty) == Type::BOOL);
        let plain = |ty| match types.kind(ty) {
            // What is wider would not fit the offsets of a buffer.
            TypeKind::Int { bits: 8, .. } if is_spirv => Some(Type::I8),
            TypeKind::Int { bits: 16, .. } if is_spirv => Some(Type::I16),
            _ if is_spirv && types.bits(ty) < 32 => None,
            TypeKind::Int { bits, .. } => (bits > 1 || has_boolean_lanes).then_some(Type::I32),
            TypeKind::Float { .. } => Some(Type::F32),
            TypeKind::Pointer { pointee: None, .. } if !is_spirv => Some(Type::PTR),
            _ => None,
        };
        free.iter().filter_map(|&ty| Some((ty, plain(ty).filter(|&plain| plain != ty)?))).collect()
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        reshape(draft, FxHashMap::default(), sites);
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

/// The composite types that are free to change.
fn usages(module: &Module) -> BTreeMap<Shape, Usage> {
    let InUse { free, indexed } = InUse::of(module);
    let usage = |ty: Type| {
        let (shape, kind) = (Shape::of(module, ty), module.types.kind(ty));
        let least = if matches!(kind, TypeKind::Vector { .. } | TypeKind::Matrix { .. }) { 2 } else { 1 };
        let indexed = indexed.get(&shape).cloned().unwrap_or_default();
        Some((shape, Usage { len: module.types.part_count(ty)?, least, indexed }))
    };
    free.into_iter().filter_map(usage).collect()
}

#[derive(Default)]
struct InUse {
    /// The types in use, but for those that a stage's interface, a declaration or a foreign instruction depends on.
    free: BTreeSet<Type>,
    indexed: FxHashMap<Shape, BTreeSet<u64>>,
}

impl InUse {
    fn of(module: &Module) -> InUse {
        let (mut in_use, mut used, mut fixed, mut constants) = (InUse::default(), Vec::new(), Vec::new(), Vec::new());
        for global in module.globals().map(|global| &module[global]) {
            let class = if module.dialect == Dialect::Spirv { global.space.storage_class() } else { None };
            let is_fixed =
                matches!(class, Some(StorageClass::Input | StorageClass::Output | StorageClass::UniformConstant));
            if is_fixed { &mut fixed } else { &mut used }.extend([global.ty, global.pointer]);
            constants.extend(global.init);
        }
        for function in module.funcs().map(|func| &module[func]) {
            if function.order.is_empty() { &mut fixed } else { &mut used }.push(function.ty);
            for inst in function.all_insts().filter(|&inst| function[inst].op != Op::Debug) {
                let (data, operands) = (&function[inst], function.operands(inst));
                let types: Vec<Type> = operands.iter().map(|&operand| module.type_of(function, operand)).collect();
                in_use.follow(
                    module,
                    types.first().and_then(|&first| indexing(module, data.op, data.element, first)),
                    operands,
                );
                if matches!(data.op, Op::Foreign(_)) { &mut fixed } else { &mut used }
                    .extend(types.into_iter().chain([data.ty, data.element]));
                constants.extend(operands);
            }
        }
        for constant in constants_in(module, constants) {
            let operands = module.consts.operands(constant);
            if let (ConstKind::Expr { op, element, .. }, Some(&first)) =
                (module.consts[constant].kind, operands.first())
            {
                in_use.follow(module, indexing(module, op, element, module.constant_type(first)), operands);
            }
        }
        let fixed: FxHashSet<Shape> = held_by(module, fixed).into_iter().map(|ty| Shape::of(module, ty)).collect();
        in_use.free = held_by(module, used).into_iter().filter(|&ty| !fixed.contains(&Shape::of(module, ty))).collect();
        in_use
    }

    /// Notes the constant indices of an operation's path, as [`indexing`] gives it.
    fn follow(&mut self, module: &Module, path: Option<(Type, usize)>, operands: &[Value]) {
        let Some((mut ty, start)) = path else { return };
        for index in operands.iter().skip(start).map(|&index| index_of(module, index)) {
            let within = index.filter(|&index| Some(index) < module.types.part_count(ty));
            self.indexed.entry(Shape::of(module, ty)).or_default().extend(within);
            ty = module.types.part(ty, index.unwrap_or(0)).unwrap_or(Type::VOID);
        }
    }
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
