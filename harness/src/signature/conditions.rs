//! What is out of the ordinary in a reduced module.

use std::collections::BTreeSet;

use passproof_ir::analysis::{Cfg, Loops};
use passproof_ir::{
    AddrSpace, CastOp, Const, ConstKind, Contents, Dialect, Function, Inst, IntOp, Intrinsic, Module, Op, Type,
    TypeKind, Value,
};
use passproof_reduce::constants_in;

use super::code::Code;

/// Something that the reducer would have made ordinary, had the fault allowed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Condition {
    NullConstant,
    /// One that is part of another constant.
    NullPart,
    UndefinedConstant,
    SpecialisationConstant,
    /// An operand's type is not that of the result.
    MixedSignedness,
    /// A signed operation of a [`signed_family`] on unsigned types, or the other way round.
    OppositeSignedness,
    AddressSpace,
    CountedAlloca,
    EmptyArray,
    BooleanVector,
    PaddedVector,
    NarrowIndex,
    LaneOutOfRange,
    UnreachableCode,
    IrreducibleLoop,
}

impl Condition {
    /// Its fixed name in signatures.
    pub fn name(self) -> &'static str {
        match self {
            Condition::NullConstant => "null constant",
            Condition::NullPart => "null part of a constant",
            Condition::OppositeSignedness => "opposite signedness",
            Condition::UndefinedConstant => "undefined constant",
            Condition::SpecialisationConstant => "specialisation constant",
            Condition::MixedSignedness => "mixed signedness",
            Condition::AddressSpace => "address space",
            Condition::CountedAlloca => "counted alloca",
            Condition::EmptyArray => "empty array",
            Condition::BooleanVector => "boolean vector",
            Condition::PaddedVector => "padded vector",
            Condition::NarrowIndex => "narrow index",
            Condition::LaneOutOfRange => "lane out of range",
            Condition::UnreachableCode => "unreachable code",
            Condition::IrreducibleLoop => "irreducible loop",
        }
    }
}

/// The conditions of valid code.
pub(super) fn of(code: &Code) -> BTreeSet<Condition> {
    let (module, mut found, mut used) = (code.module, Found::default(), Vec::new());
    for function in code.funcs.iter().map(|&func| &module[func]).filter(|function| !function.order.is_empty()) {
        found.in_flow(function);
        for inst in function.all_insts().filter(|&inst| function[inst].op != Op::Debug) {
            found.in_instruction(module, function, inst);
            used.extend(function.operands(inst));
        }
    }
    for value in used.clone() {
        if let Value::Global(global) = value {
            found.in_object(module, module[global].ty, module[global].space);
            used.extend(module[global].init);
        }
    }
    let is_spirv = module.dialect == Dialect::Spirv;
    for constant in constants_in(module, used) {
        match module.consts[constant].kind {
            ConstKind::Undef | ConstKind::Poison => found.add(Condition::UndefinedConstant, true),
            ConstKind::Zero => found.add(Condition::NullConstant, is_spirv),
            ConstKind::Aggregate { .. } => found.add(Condition::NullPart, is_with_null_part(module, constant)),
            ConstKind::Specialised(_) => found.add(Condition::SpecialisationConstant, true),
            _ => {}
        }
    }
    found.0
}

/// Whether any constant of `module` has a null part.
pub(super) fn has_null_part(module: &Module) -> bool {
    module.consts.iter().any(|constant| is_with_null_part(module, constant))
}

fn is_with_null_part(module: &Module, constant: Const) -> bool {
    let is_null = |&part: &Value| module.const_kind(part) == Some(ConstKind::Zero);
    module.dialect == Dialect::Spirv && module.consts.operands(constant).iter().any(is_null)
}

/// For an operation whose signed and unsigned forms a folder tends to share code for: the fixed name of its family, and
/// whether it takes its operands as signed.
pub(super) fn signed_family(op: Op) -> Option<(&'static str, bool)> {
    const ORDERS: &str = "min, max or clamp";
    match op {
        Op::Intrinsic(Intrinsic::SMin | Intrinsic::SMax | Intrinsic::SClamp) => Some((ORDERS, true)),
        Op::Intrinsic(Intrinsic::UMin | Intrinsic::UMax | Intrinsic::UClamp) => Some((ORDERS, false)),
        Op::Cast(cast @ (CastOp::SiToFp | CastOp::UiToFp)) => Some(("conversion to float", cast == CastOp::SiToFp)),
        _ => None,
    }
}

#[derive(Default)]
struct Found(BTreeSet<Condition>);

impl Found {
    fn add(&mut self, condition: Condition, holds: bool) {
        self.0.extend(holds.then_some(condition));
    }

    fn in_flow(&mut self, function: &Function) {
        let cfg = Cfg::new(function);
        self.add(Condition::IrreducibleLoop, Loops::new(&cfg).irreducible);
        let is_dead_code = |&block| !cfg.is_reachable(block) && function.first(block) != function.last(block);
        self.add(Condition::UnreachableCode, function.order.iter().any(is_dead_code));
    }

    fn in_instruction(&mut self, module: &Module, function: &Function, inst: Inst) {
        let (data, operands, types) = (&function[inst], function.operands(inst), &module.types);
        let type_of = |operand: &Value| module.type_of(function, *operand);
        match data.op {
            Op::Alloca | Op::Variable => {
                self.in_object(module, data.element, types.space(data.ty).unwrap_or(AddrSpace(0)));
                let is_counted = operands.iter().any(|&count| module.bits_of(count) != Some(1));
                self.add(Condition::CountedAlloca, data.op == Op::Alloca && is_counted);
            }
            Op::Gep => self.in_layout(module, data.element),
            Op::Load => self.in_layout(module, data.ty),
            Op::Store => self.in_layout(module, type_of(&operands[1])),
            Op::ExtractLane | Op::InsertLane => {
                let (vector, index) = (&operands[0], &operands[operands.len() - 1]);
                self.add(Condition::NarrowIndex, types.bits(type_of(index)) < 8);
                self.add(
                    Condition::LaneOutOfRange,
                    module.bits_of(*index) >= Some(types.leaf_count(type_of(vector)).into()),
                );
            }
            Op::Int(op) => {
                let same_sort = if matches!(op, IntOp::Shl | IntOp::LShr | IntOp::AShr) { 1 } else { 2 };
                self.add(Condition::MixedSignedness, operands.iter().take(same_sort).any(|it| type_of(it) != data.ty));
            }
            op if module.dialect == Dialect::Spirv
                && let Some((_, is_signed)) = signed_family(op) =>
            {
                let is_opposite =
                    |ty| matches!(types.kind(types.scalar(ty)), TypeKind::Int { signed, .. } if signed != is_signed);
                self.add(Condition::OppositeSignedness, operands.iter().map(type_of).chain([data.ty]).any(is_opposite));
            }
            Op::Neg | Op::Not => self.add(Condition::MixedSignedness, type_of(&operands[0]) != data.ty),
            _ => {}
        }
    }

    fn in_object(&mut self, module: &Module, ty: Type, space: AddrSpace) {
        self.add(Condition::AddressSpace, module.dialect != Dialect::Spirv && space != AddrSpace(0));
        self.in_layout(module, ty);
    }

    /// `ty` says where things lie in memory.
    fn in_layout(&mut self, module: &Module, ty: Type) {
        let types = &module.types;
        self.add(Condition::EmptyArray, types.contents(ty).contains(Contents::EMPTY_ARRAY));
        match types.kind(ty) {
            _ if module.dialect == Dialect::Spirv || !types.contents(ty).contains(Contents::VECTOR) => {}
            TypeKind::Vector { element: Type::BOOL, .. } => self.add(Condition::BooleanVector, true),
            TypeKind::Vector { element, len } => {
                let is_like_array = types.size(ty) == types.size(element) * u64::from(len)
                    && types.bits(element) == 8 * types.size(element);
                self.add(Condition::PaddedVector, !is_like_array);
            }
            _ => {
                let parts: BTreeSet<Type> = types.members(ty).iter().map(|it| it.ty).chain(types.element(ty)).collect();
                parts.into_iter().for_each(|part| self.in_layout(module, part));
            }
        }
    }
}
