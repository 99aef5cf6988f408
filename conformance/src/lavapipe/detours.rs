//! Ways around the faults of Mesa 22.3. The interpreter always runs the module as it is.

use passproof_ir::{ConstKind, Editor, Module, Op, Type, Value};
use spirv::LoopControl;

/// The same program, without what the driver gets wrong.
pub fn for_driver(module: &Module) -> Module {
    let mut plain = module.clone();
    for func in module.funcs() {
        let (function, mut editor) = (&module[func], plain.edit(func));
        for inst in function.all_insts() {
            match (function[inst].op, function.operands(inst)) {
                // It refuses `OpCopyLogical`.
                (Op::CopyLogical, &[from]) => {
                    let copy = copy_by_parts(editor.before(inst), from, function[inst].ty);
                    editor.replace(inst, copy);
                }
                // It unrolls a loop whose counter wraps too many times.
                (Op::LoopMerge, &[merge, next, ..]) => {
                    let control = Value::Literal(LoopControl::DONT_UNROLL.bits());
                    editor.function_mut().set_operands(inst, &[merge, next, control]);
                }
                _ => {}
            }
        }
    }
    plain
}

fn copy_by_parts(editor: &mut Editor, value: Value, ty: Type) -> Value {
    let Some(count) = editor.module.types.part_count(ty).filter(|_| editor.type_of(value) != ty) else { return value };
    let part = |index: u64| {
        let (part, ty) = (editor.extract(value, index as u32), editor.module.types.part(ty, index).unwrap());
        copy_by_parts(editor, part, ty)
    };
    let parts: Vec<Value> = (0..count).map(part).collect();
    editor.emit(Op::Construct, ty, &parts)
}

/// Whether a specialisation constant selects a whole composite. The driver reads a condition for each lane there, and
/// crashes or takes the wrong side.
pub fn selects_whole_constant(module: &Module) -> bool {
    module.consts.iter().any(|constant| {
        matches!(module.consts[constant].kind, ConstKind::Expr { op: Op::Select, .. })
            && module.constant_type(module.consts.operands(constant)[0]) == Type::BOOL
            && module.types.part_count(module.consts[constant].ty).is_some()
    })
}
