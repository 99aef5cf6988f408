//! What only calls may use: tokens, metadata, inline assembly and operand bundles.

use crate::validate::{Body, Checked, Problem, require};
use crate::{Attribute, Bundle, Contents, Function, Inst, Module, Op, Place, Type, TypeKind, Value};

const NOT_DATA: Contents = Contents::TOKEN.union(Contents::METADATA);

/// Whether values of this type can be held in memory, chosen between and passed to any function.
#[inline]
pub(super) fn is_data(module: &Module, ty: Type) -> bool {
    !module.types.contents(ty).intersects(NOT_DATA)
}

pub(super) fn check_signature(module: &Module, function: &Function) -> Checked {
    let takes_data = function.params.iter().all(|param| is_data(module, param.ty)) && is_data(module, function.result);
    require(
        takes_data || module.symbols[function.name].starts_with("llvm."),
        Problem::Rule("only an intrinsic can take or give a token or metadata"),
    )
}

/// The intrinsics that make convergence tokens.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Control {
    Entry,
    Anchor,
    Loop,
}

fn callee<'m>(body: &Body<'m>, inst: Inst) -> Option<&'m Function> {
    match (body.function[inst].op, body.function.operands(inst)) {
        (Op::Call, &[Value::Func(callee), ..]) => Some(&body.module[callee]),
        _ => None,
    }
}

fn control(body: &Body, inst: Inst) -> Option<Control> {
    match body.module.symbols[callee(body, inst)?.name].strip_prefix("llvm.experimental.convergence.")? {
        "entry" => Some(Control::Entry),
        "anchor" => Some(Control::Anchor),
        "loop" => Some(Control::Loop),
        _ => None,
    }
}

/// The rules on a call that has bundles or gives a token. Its operands are known to be in order.
pub(super) fn check_call(body: &Body, inst: Inst) -> Checked {
    let (module, function) = (body.module, body.function);
    let mut bundles =
        module.bundles(&function[inst], function.operands(inst)).filter(|bundle| bundle.tag == Bundle::CONVERGENCE);
    let (bundle, own) = (bundles.next(), control(body, inst));
    require(bundles.next().is_none(), Problem::Rule("a call can have only one `convergencectrl` bundle"))?;
    if let Some(bundle) = bundle {
        let is_token = matches!(bundle.operands, &[Value::Inst(token)] if control(body, token).is_some());
        require(
            is_token,
            Problem::Rule("a `convergencectrl` bundle must hold one token from a convergence intrinsic"),
        )?;
    }
    let Some(own) = own else { return Ok(()) };
    require(
        module.types.kind(function[inst].ty) == TypeKind::Token && bundle.is_some() == (own == Control::Loop),
        Problem::Rule("of the convergence intrinsics, `loop` must take a token and the others must not"),
    )?;
    require(
        own != Control::Entry || function.block_of(inst) == function.entry() && is_convergent(module, function),
        Problem::Rule("`convergence.entry` can only stand in the entry block of a convergent function"),
    )
}

fn is_convergent(module: &Module, function: &Function) -> bool {
    module.notes.attributes(function.notes, Place::Function).any(|(attribute, _)| attribute == Attribute::Convergent)
}
