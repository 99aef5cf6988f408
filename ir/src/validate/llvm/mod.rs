//! LLVM's rules. They are those of its parser and verifier that bear on what the IR models, and no stricter.

mod intrinsic;
mod memory;
mod operation;
mod tokens;

use smallvec::SmallVec;

use self::operation::Operation;
use super::{Body, Checked, Problem, Report, Site, require};
use crate::{
    Attribute, Const, ConstKind, Contents, Function, GlobalData, Inst, InstData, Intrinsic, Linkage, List, Module,
    Note, NoteKind, Op, Place, Type, TypeKind, Value,
};

pub(super) fn check_constant(module: &Module, constant: Const) -> Checked {
    let (types, ty, parts) = (&module.types, module.consts[constant].ty, module.consts.operands(constant));
    let part_fits = |(index, &part): (u64, &Value)| types.part(ty, index) == Some(module.constant_type(part));
    let parts_fit = || (0..).zip(parts).all(part_fits);
    let fits = match module.consts[constant].kind {
        ConstKind::Bits(_) => matches!(types.kind(ty), TypeKind::Int { .. } | TypeKind::Float { .. }),
        ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => {
            ty != Type::VOID && types.kind(ty) != TypeKind::Metadata
        }
        ConstKind::Aggregate { .. } => types.part_count(ty) == Some(parts.len() as u64) && parts_fit(),
        ConstKind::Splat { .. } => parts.len() == 1 && types.element(ty).is_some() && parts_fit(),
        ConstKind::Specialised(_) => false,
        ConstKind::Metadata => parts.len() == 1 && types.kind(ty) == TypeKind::Metadata,
        ConstKind::Assembly => module.assembly(constant.into()).is_some() && types.space(ty).is_some(),
        ConstKind::Expr { op, flags, element } => {
            let data = &InstData { flags, element, ..InstData::new(op, ty) };
            let is_pure = !data.has_effects() && !matches!(op, Op::Load | Op::Alloca | Op::Phi | Op::Intrinsic(_));
            let types = &parts.iter().map(|&part| module.constant_type(part)).collect::<SmallVec<[Type; 8]>>();
            is_pure && Operation { module, function: None, data, operands: parts, types }.check().is_ok()
        }
    };
    require(fits, Problem::Rule("a constant's contents do not fit its type"))
}

pub(super) fn check_module(module: &Module, report: &mut Report) {
    for global in module.globals() {
        report.check(Site::Global(global), check_global(module, &module[global]));
    }
    for func in module.funcs().filter(|&func| module[func].unread.is_none()) {
        report.check(Site::Func(func), check_signature(module, &module[func]));
    }
}

fn check_linkage(linkage: Linkage, is_defined: bool) -> Checked {
    let fits = linkage == Linkage::External || (linkage == Linkage::ExternWeak) != is_defined;
    require(
        fits,
        Problem::Rule(if is_defined {
            "a definition cannot be `extern_weak`"
        } else {
            "a declaration must be external"
        }),
    )
}

fn check_global(module: &Module, global: &GlobalData) -> Checked {
    let types = &module.types;
    let pointee = types.pointee(global.pointer).unwrap_or(global.ty);
    let points_here = types.kind(global.pointer) == types.kind(types.scalar(global.pointer))
        && types.space(global.pointer) == Some(global.space);
    require(points_here && pointee == global.ty, Problem::Rule("the type of its address does not point to it"))?;
    let fits = global.init.is_none_or(|init| module.constant_type(init) == global.ty);
    require(fits, Problem::Rule("its initializer is of another type"))?;
    require(tokens::is_data(module, global.ty), Problem::Rule("a global cannot hold a token or metadata"))?;
    let is_array = matches!(types.kind(global.ty), TypeKind::Array { .. });
    require(is_array || global.linkage != Linkage::Appending, Problem::Rule("only an array can be `appending`"))?;
    check_linkage(global.linkage, global.init.is_some())
}

fn check_signature(module: &Module, function: &Function) -> Checked {
    let agrees = matches!(module.types.kind(function.ty), TypeKind::Function { result, .. } if result == function.result)
        && module.types.params(function.ty).eq(function.params.iter().map(|param| param.ty));
    require(agrees, Problem::Rule("its parameters or result differ from those of its type"))?;
    tokens::check_signature(module, function)?;
    check_linkage(function.linkage, !function.is_declaration())?;
    check_attributes(module, function.notes, function.result, |index| Some(function.params.get(index)?.ty))
}

/// Whether each attribute suits the type of the result or parameter that it stands on.
fn check_attributes(
    module: &Module,
    notes: List<Note>,
    result: Type,
    param: impl Fn(usize) -> Option<Type>,
) -> Checked {
    let suits = |&note: &Note| {
        let (ty, attribute) = match module.notes[note].kind {
            NoteKind::Attribute(Place::Return, attribute) => (Some(result), attribute),
            NoteKind::Attribute(Place::Param(index), attribute) => (param(index as usize), attribute),
            _ => return true,
        };
        ty.is_some_and(|ty| match attribute {
            // A declaration may have types from outside our subset.
            _ if matches!(module.types.kind(ty), TypeKind::Opaque(_)) => true,
            Attribute::Range => {
                module.notes.operands(note).len() == 2 && are_bounds(module, module.notes.operands(note), ty)
            }
            Attribute::NonNull | Attribute::NoAlias | Attribute::Align(_) | Attribute::ByVal(_) => {
                module.types.space(ty).is_some()
            }
            Attribute::Dereferenceable(_) | Attribute::DereferenceableOrNull(_) => module.types.space(ty).is_some(),
            Attribute::NoFpClass(_) => module.types.contents(ty).contains(Contents::FLOAT),
            _ => true,
        })
    };
    require(
        module.notes[notes].iter().all(suits),
        Problem::Rule("an attribute does not suit the type that it stands on"),
    )
}

fn are_bounds(module: &Module, bounds: &[Value], ty: Type) -> bool {
    let is_bound =
        |&bound: &Value| module.bits_of(bound).is_some() && module.constant_type(bound) == module.types.scalar(ty);
    bounds.len().is_multiple_of(2) && bounds.iter().all(is_bound)
}

/// `types` are those of the operands.
#[inline]
pub(super) fn check_inst(body: &Body, inst: Inst, types: &[Type]) -> Checked {
    let (module, function) = (body.module, body.function);
    let (data, operands) = (&function[inst], function.operands(inst));
    let operation = Operation { module, function: Some(function), data, operands, types };
    if data.notes.is_empty() && data.op != Op::Call {
        return operation.check();
    }
    // The operands of bundles may have any types.
    let bundled = module.bundled_count(data);
    let fixed = operands.len().checked_sub(bundled).filter(|&fixed| fixed >= usize::from(data.op == Op::Call));
    let fixed = fixed.ok_or(Problem::OperandCount(operands.len()))?;
    let types = &types[..fixed];
    Operation { operands: &operands[..fixed], types, ..operation }.check()?;
    if bundled > 0 || !tokens::is_data(module, data.ty) {
        let may_have_bundles = matches!(data.op, Op::Call | Op::Intrinsic(Intrinsic::Assume));
        require(bundled == 0 || may_have_bundles, Problem::Rule("it cannot have operand bundles"))?;
        tokens::check_call(body, inst)?;
    }
    let fits = module.attachment(data.notes, "range").is_none_or(|bounds| are_bounds(module, bounds, data.ty));
    require(fits, Problem::Rule("its `!range` is of another type"))?;
    check_attributes(module, data.notes, data.ty, |index| types.get(index + usize::from(data.op == Op::Call)).copied())
}
