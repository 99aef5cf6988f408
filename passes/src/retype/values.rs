//! Values, as opposed to memory, of a struct type that holds an empty array.

use passproof_ir::{Editor, Inst, Module, Op, Type, Value};
use smallvec::SmallVec;

use super::rewrite::pointing_to;
use super::shapes::{Shapes, Unwanted};

/// Whether a type has both an empty array and data.
#[inline]
pub fn is_mixed(module: &Module, ty: Type) -> bool {
    Unwanted::EmptyArrays.is_in(&module.types, ty) && module.types.leaf_count(ty) > 0
}

/// Gives such values their padded type, which loads and stores the same bytes. That is done for all of a function's
/// or for none: a signature is not ours to change, and a value that passes through one keeps its type.
pub fn retype(shapes: &mut Shapes, editor: &mut Editor) -> bool {
    let (module, function) = (&*editor.module, editor.function());
    let holds = |ty| is_mixed(module, ty);
    let mut sites: SmallVec<[Inst; 8]> = SmallVec::new();
    for inst in function.all_insts() {
        let (data, operands) = (&function[inst], function.operands(inst));
        let takes_one = || operands.iter().any(|&operand| holds(module.type_of(function, operand)));
        match data.op {
            Op::Call | Op::Intrinsic(_) | Op::Return if holds(data.ty) || takes_one() => return false,
            Op::Store | Op::Extract if takes_one() => sites.push(inst),
            _ if holds(data.ty) => sites.push(inst),
            _ => {}
        }
    }
    if sites.is_empty() || function.params.iter().any(|param| holds(param.ty)) {
        return false;
    }
    let Some(rewritten) = sites.iter().map(|&inst| rewritten(shapes, editor, inst)).collect::<Option<Vec<_>>>() else {
        return false;
    };
    for (&inst, site) in sites.iter().zip(rewritten) {
        let old = editor.function()[inst];
        editor.function_mut()[inst].ty = site.result;
        editor.function_mut().set_operands(inst, &site.operands);
        if matches!(old.op, Op::Load | Op::Store) {
            editor.function_mut()[inst].align = old.align.or(Some(editor.module.types.align(site.accessed.0)));
            let pointer = pointing_to(editor.before(inst), site.operands[0], site.accessed.1);
            editor.function_mut().operands_mut(inst)[0] = pointer;
        }
    }
    true
}

struct Rewritten {
    result: Type,
    operands: SmallVec<[Value; 8]>,
    /// What a load or store moves, before and after.
    accessed: (Type, Type),
}

fn rewritten(shapes: &mut Shapes, editor: &mut Editor, inst: Inst) -> Option<Rewritten> {
    let (data, mut operands) = (editor.function()[inst], editor.operands(inst));
    let accessed = if data.op == Op::Store { editor.type_of(operands[1]) } else { data.ty };
    for operand in &mut operands {
        let ty = editor.type_of(*operand);
        if same_parts(shapes, editor.module, ty)? != ty && operand.constant().is_some() {
            *operand = shapes.padded_constant(editor.module, *operand)?;
        }
    }
    let result = same_parts(shapes, editor.module, data.ty)?;
    Some(Rewritten { result, operands, accessed: (accessed, shapes.padded(editor.module, accessed)?) })
}

/// The padded type, unless padding has become members of it, which would change the others' numbers.
fn same_parts(shapes: &mut Shapes, module: &mut Module, ty: Type) -> Option<Type> {
    shapes.padded(module, ty).filter(|&padded| module.types.leaf_count(padded) == module.types.leaf_count(ty))
}
