//! Constant expressions on addresses. They become instructions for the time of the rewrite, so that it has one form to
//! deal with.

use passproof_ir::{Const, ConstKind, Editor, EntityRef, Global, Inst, InstData, Module, Op, SecondaryMap, Value};
use smallvec::SmallVec;

use super::shapes::Unwanted;
use crate::support::derives_pointer;

type Operands = SmallVec<[Value; 8]>;

/// What becomes of the constant address that an instruction takes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expansion {
    Temporary,
    /// The original scalarization leaves instructions, but for a single GEP that it retypes under a load or store.
    Lasting,
}

/// The GEP or cast that a constant is, as an instruction.
fn derivation(module: &Module, value: Value) -> Option<(InstData, Const)> {
    let constant = value.constant()?;
    let ConstKind::Expr { op, flags, element } = module.consts[constant].kind else { return None };
    let data = InstData { flags, element, ..InstData::new(op, module.consts[constant].ty) };
    (derives_pointer(module, &data) && module.consts[constant].notes.is_empty()).then_some((data, constant))
}

/// Turns the address that `user` takes into instructions, if it is a constant expression that the rewrite is about.
pub fn expand(editor: &mut Editor, user: Inst, unwanted: Unwanted) -> Option<Expansion> {
    let module = &*editor.module;
    let base = |constant| module.consts.operands(constant)[0];
    let top = derivation(module, editor.function().operands(user)[0])?;
    let mut chain: SmallVec<[(InstData, Const); 4]> =
        std::iter::successors(Some(top), |link| derivation(module, base(link.1))).collect();

    let holds = |ty| unwanted.is_in(&module.types, ty);
    let concerned = chain.iter().any(|&(data, constant)| {
        holds(data.element) || matches!(base(constant), Value::Global(global) if holds(module[global].ty))
    });
    // LLVM reads a GEP of zeros as its base.
    let moves = |(data, constant): &&(InstData, Const)| {
        data.op == Op::Gep && module.consts.operands(*constant)[1..].iter().any(|&i| module.bits_of(i) != Some(0))
    };
    let geps = chain.iter().take_while(moves).count();
    let lasts = unwanted == Unwanted::Vectors
        && match editor.function()[user].op {
            Op::Load | Op::Store => geps > usize::from(concerned),
            op => op == Op::Gep && geps > 0,
        };
    if !concerned {
        chain.truncate(if lasts { geps } else { 0 });
    }

    let mut address = base(chain.last()?.1);
    for &(data, constant) in chain.iter().rev() {
        let mut operands = Operands::from_slice(editor.module.consts.operands(constant));
        operands[0] = address;
        address = editor.before(user).insert(data, &operands).into();
    }
    editor.function_mut().operands_mut(user)[0] = address;
    Some(if lasts { Expansion::Lasting } else { Expansion::Temporary })
}

/// Makes a constant of `address` again, once [`expand`] and the rewrite are done with it.
pub fn fold(editor: &mut Editor, address: Value) -> Value {
    let Some(inst) = address.inst() else { return address };
    let (InstData { op, flags, element, ty, .. }, mut operands) = (editor.function()[inst], editor.operands(inst));
    operands[0] = fold(editor, operands[0]);
    let constant = editor.module.consts.intern(ty, ConstKind::Expr { op, flags, element }, &operands).into();
    editor.replace(inst, constant);
    constant
}

/// Puts a stand-in wherever one of these globals is mentioned. Constants from `older_than` on are left as they are.
pub fn substitute(module: &mut Module, stand_ins: &SecondaryMap<Global, Option<Value>>, older_than: usize) {
    let mut rebuilt: Vec<Value> = Vec::with_capacity(older_than);
    let updated = |value: Value, rebuilt: &[Value]| match value {
        Value::Global(global) => stand_ins[global].unwrap_or(value),
        Value::Const(constant) => rebuilt.get(constant.index()).copied().unwrap_or(value),
        _ => value,
    };
    for constant in module.consts.iter().take(older_than) {
        let (data, old) = (module.consts[constant], module.consts.operands(constant));
        let new: Operands = old.iter().map(|&operand| updated(operand, &rebuilt)).collect();
        rebuilt.push(if *old == *new { constant } else { module.consts.intern(data.ty, data.kind, &new) }.into());
    }
    let update = |value: &mut Value| *value = updated(*value, &rebuilt);
    module.notes.all_operands_mut().iter_mut().for_each(update);
    for global in module.globals().collect::<Vec<_>>() {
        module[global].init.iter_mut().for_each(update);
    }
    for func in module.funcs().collect::<Vec<_>>() {
        module[func].all_operands_mut().iter_mut().for_each(update);
    }
}
