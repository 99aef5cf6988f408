//! Types, constants and global variables.

use smallvec::SmallVec;
use spirv::{Capability, Decoration, StorageClass};

use super::{Checked, Class, Form, NOT_SPIRV, Operation, Problem, Report, Site, has_capability, require};
use crate::{Const, ConstKind, Global, Module, Note, NoteKind, Op, Type, TypeKind, Value, sign_extend};

/// The constant's operands exist, and are of the kinds that its operation lists.
pub(in crate::validate) fn check_constant(module: &Module, constant: Const) -> Checked {
    let (data, operands) = (&module.consts[constant], module.consts.operands(constant));
    let types = &module.types;
    let operand_types: SmallVec<[Type; 8]> = operands.iter().map(|&operand| module.constant_type(operand)).collect();
    let as_operation = |op| Operation::new(module, op, data.ty, operands, &operand_types);
    let kind = types.kind(data.ty);
    match data.kind {
        ConstKind::Bits(_) | ConstKind::Specialised(_) => {
            let is_scalar = matches!(kind, TypeKind::Int { .. } | TypeKind::Float { .. } | TypeKind::Opaque(_));
            require(is_scalar, Problem::Result("a scalar"))
        }
        ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => {
            require(data.ty != Type::VOID, Problem::Result("that of a value"))
        }
        ConstKind::Aggregate { .. } | ConstKind::Splat { .. } if matches!(kind, TypeKind::Opaque(_)) => Ok(()),
        ConstKind::Aggregate { .. } => as_operation(Op::Construct).parts(),
        ConstKind::Splat { .. } => {
            let is_part = |ty| operand_types[..] == [ty];
            let is_struct_of_it =
                !types.members(data.ty).is_empty() && types.members(data.ty).iter().all(|member| is_part(member.ty));
            let holds = types.element(data.ty).is_some_and(is_part) || is_struct_of_it;
            require(holds, Problem::Operand { operand: 0, expected: "of the type of every part" })
        }
        ConstKind::Metadata | ConstKind::Assembly => Err(NOT_SPIRV),
        ConstKind::Expr { op, .. } => {
            let is_pure = !matches!(op, Op::Load | Op::Store | Op::Variable | Op::Call | Op::Phi | Op::Atomic(_));
            require(is_pure && data.ty != Type::VOID, Problem::Rule("this operation cannot make a constant"))?;
            as_operation(op).check()
        }
    }
}

/// `constant_problem` tells what is wrong with a constant or its parts.
pub(in crate::validate) fn check_module(
    module: &Module,
    constant_problem: impl Fn(Value) -> Checked,
    report: &mut Report,
) {
    for ty in module.types.iter() {
        report.check(Site::Type(ty), check_type(module, ty).and_then(|()| check_type_notes(module, ty)));
    }
    // These are written whether or not they are used.
    for &declared in &module.declared {
        match declared {
            Value::Const(constant) => report.check(Site::Const(constant), constant_problem(declared)),
            Value::Type(ty) => report.check(Site::Type(ty), check_capability(module, ty)),
            Value::Note(note) => report.check(Site::Module, check_import(module, note)),
            _ => {}
        }
    }
    for global in module.globals() {
        report.check(Site::Global(global), check_global(module, global));
    }
}

fn check_type(module: &Module, ty: Type) -> Checked {
    let types = &module.types;
    let holds_values = |part: Type| !matches!(types.kind(part), TypeKind::Void | TypeKind::Function { .. });
    let parts_hold_values = match types.kind(ty) {
        TypeKind::Vector { element, .. } => holds_values(element) && types.depth(element) == 0,
        TypeKind::Matrix { column, .. } => {
            let is_float =
                types.float_bits(column).is_some() || matches!(types.kind(types.scalar(column)), TypeKind::Opaque(_));
            types.vector_len(column).is_some() && is_float
        }
        TypeKind::Array { element, len, length } => {
            let is_positive = length.map_or(len > 0, |length| is_length(module, length));
            require(is_positive, Problem::Rule("the length of an array is not a positive integer"))?;
            element != Type::VOID
        }
        TypeKind::RuntimeArray { element } => element != Type::VOID,
        TypeKind::Struct { .. } => types.members(ty).iter().all(|member| member.ty != Type::VOID),
        TypeKind::Function { .. } => types.params(ty).all(|param| param != Type::VOID),
        _ => true,
    };
    require(parts_hold_values, Problem::Rule("it cannot be made of such parts"))
}

fn is_length(module: &Module, length: Const) -> bool {
    let data = &module.consts[length];
    match (module.types.kind(data.ty), data.kind) {
        _ if !Form::of(&module.types, data.ty).is(Class::Int, 1) => false,
        (TypeKind::Int { bits, signed: true }, ConstKind::Bits(len)) => sign_extend(len, bits) > 0,
        (_, ConstKind::Bits(0) | ConstKind::Zero) => false,
        _ => true,
    }
}

fn check_type_notes(module: &Module, ty: Type) -> Checked {
    module.notes[module.types.notes(ty)].iter().try_for_each(|&note| match module.notes[note].kind {
        NoteKind::Decoration { member: Some(member), .. } => {
            require((member as usize) < module.types.members(ty).len(), Problem::Rule("a decoration names no member"))
        }
        NoteKind::Decoration { decoration, .. } if decoration == Decoration::BufferBlock as u32 => {
            require(module.shader.version < (1, 4), Problem::Rule("SPIR-V 1.4 and later have no BufferBlock"))
        }
        _ => Ok(()),
    })
}

fn check_capability(module: &Module, ty: Type) -> Checked {
    let needed: &[Capability] = match module.types.kind(ty) {
        TypeKind::Int { bits: 64, .. } => &[Capability::Int64, Capability::Int64Atomics],
        TypeKind::Float { bits: 64, .. } => &[Capability::Float64],
        _ => return Ok(()),
    };
    require(has_capability(module, needed), Problem::Rule("the module lacks the capability for 64-bit numbers"))
}

fn check_import(module: &Module, note: Note) -> Checked {
    let import = NoteKind::Instruction { opcode: spirv::Op::ExtInstImport as u16, ty: Type::VOID };
    let is_non_semantic = module.notes[note].kind == import
        && matches!(module.notes.operands(note), &[Value::Text(name)] if module.symbols[name].starts_with("NonSemantic."));
    let has_extension =
        || module.shader.extensions.iter().any(|&name| &module.symbols[name] == "SPV_KHR_non_semantic_info");
    let holds = !is_non_semantic || module.shader.version >= (1, 6) || has_extension();
    require(holds, Problem::Rule("before SPIR-V 1.6 a non-semantic set needs SPV_KHR_non_semantic_info"))
}

fn check_global(module: &Module, global: Global) -> Checked {
    let data = &module[global];
    let fits = matches!(module.types.kind(data.pointer),
        TypeKind::Pointer { space, pointee } if space == data.space && pointee.is_none_or(|pointee| pointee == data.ty));
    require(fits, Problem::Result("a pointer to its contents"))?;
    require(
        data.space != StorageClass::Function.into(),
        Problem::Rule("a Function variable stands outside functions"),
    )?;
    let holds = data.init.is_none_or(|init| module.constant_type(init) == data.ty);
    require(holds, Problem::Rule("its initializer is not a constant of its type"))
}
