//! The *traits* of a case, which are its features and its operations, and how a case is made to go without some.

use std::collections::BTreeSet;

use passproof_formats::Format;
use passproof_generate::Features;
use passproof_ir::{Contents, Function, Inst, Module, Op, Type};
use passproof_record::operations;

/// What the cases of one chunk go without.
#[derive(Default)]
pub(super) struct Omissions<'a> {
    pub features: Features,
    operations: BTreeSet<&'a str>,
}

/// The names of an instruction that a case can do without: its operation, and that with its type.
fn operation_names(module: &Module, function: &Function, inst: Inst) -> Option<[String; 2]> {
    let (data, types) = (&function[inst], &module.types);
    let is_plumbing = matches!(data.op, Op::Phi | Op::Load | Op::Debug)
        || types.contents(data.ty).intersects(Contents::POINTER | Contents::OPAQUE);
    if is_plumbing || data.has_effects() {
        return None;
    }
    let name = format!("`{}`", operations::name(Format::of(module.dialect), data.op));
    let ty = match function.operands(inst) {
        &[first, ..] if types.scalar(data.ty) == Type::BOOL => module.type_of(function, first),
        _ => data.ty,
    };
    let scalar = match types.kind(types.scalar(ty)) {
        passproof_ir::TypeKind::Int { bits, signed } => format!("{}{bits}", if signed { 's' } else { 'i' }),
        passproof_ir::TypeKind::Float { bits, .. } => format!("f{bits}"),
        _ => "aggregates".to_owned(),
    };
    let typed = format!("{name} of {scalar}{}", if types.vector_len(ty).is_some() { " vectors" } else { "" });
    Some([name, typed])
}

/// The traits of the case that is made of `functions`.
pub(super) fn traits<'m>(
    module: &'m Module,
    functions: impl Iterator<Item = &'m Function>,
    features: Features,
) -> BTreeSet<String> {
    let features = Features::TABLE.iter().filter(|row| features.contains(row.0)).map(|row| row.1.to_owned());
    let names =
        |function: &'m Function| function.all_insts().filter_map(move |inst| operation_names(module, function, inst));
    functions.flat_map(names).flatten().chain(features).collect()
}

pub(super) fn feature_named(name: &str) -> Option<Features> {
    Features::TABLE.iter().find(|row| row.1 == name).map(|row| row.0)
}

impl<'a> Omissions<'a> {
    pub fn add(&mut self, name: &'a str) {
        match feature_named(name) {
            Some(feature) => self.features |= feature,
            None => _ = self.operations.insert(name),
        }
    }

    /// Replaces each operation that is left out by an operand of its type, or else by zero.
    pub fn apply(&self, module: &mut Module) {
        if self.operations.is_empty() {
            return;
        }
        for func in Vec::from_iter(module.funcs()) {
            let function = &module[func];
            let is_left_out = |&inst: &Inst| {
                operation_names(module, function, inst)
                    .is_some_and(|names| names.iter().any(|it| self.operations.contains(&**it)))
            };
            let unwanted = Vec::from_iter(function.all_insts().filter(is_left_out));
            let mut editor = module.edit(func);
            for inst in unwanted {
                let ty = editor.function()[inst].ty;
                let is_alike =
                    |&operand: &passproof_ir::Value| operand.literal().is_none() && editor.type_of(operand) == ty;
                let operand = editor.operands(inst).into_iter().find(is_alike);
                let value = operand.unwrap_or_else(|| editor.module.zero(ty));
                editor.replace(inst, value);
            }
        }
    }
}
