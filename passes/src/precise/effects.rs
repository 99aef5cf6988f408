//! Which of an instruction's operands it reads or writes through.

use passproof_ir::{
    Access, Attribute, Func, Function, Inst, Intrinsic, List, Module, Note, NoteKind, Op, Place, Type, TypeKind, Value,
};
use rustc_hash::FxHashSet;

/// What an instruction does with the memory behind one operand.
#[derive(Clone, Copy)]
pub struct Effect {
    pub operand: Value,
    pub access: Access,
    /// `None` if it can touch any part of the object.
    pub len: Option<u64>,
}

/// Whether values of the type stand for a buffer or texture.
pub fn is_handle(module: &Module, ty: Type) -> bool {
    match module.types.kind(ty) {
        TypeKind::Struct { .. } => &module.symbols[module.types.name(ty)] == "dx.types.Handle",
        kind => matches!(kind, TypeKind::Opaque(_)),
    }
}

/// Whether values of the type lead to memory.
#[inline]
pub fn is_address(module: &Module, ty: Type) -> bool {
    module.types.space(ty).is_some() || is_handle(module, ty)
}

/// The body that a call runs, if it is known.
pub fn callee_body(module: &Module, function: &Function, call: Inst) -> Option<Func> {
    match (function[call].op, function.operands(call).first()) {
        (Op::Call, Some(&Value::Func(callee))) => {
            Some(callee).filter(|_| module[callee].entry().is_some() && module[callee].ty == function[call].element)
        }
        _ => None,
    }
}

pub struct Effects {
    /// The parameters that `!dx.typeAnnotations` calls neither `out` nor `inout`.
    inputs: FxHashSet<(Func, u32)>,
}

impl Effects {
    pub fn new(module: &Module) -> Effects {
        const FUNCTION_ANNOTATIONS: u128 = 1;
        const OUT_OR_INOUT: [Option<u128>; 2] = [Some(1), Some(2)];
        let node = |value: &Value| if let Value::Note(note) = *value { module.notes.operands(note) } else { &[] };
        let tag = |value: &Value| module.bits_of(*node(value).first()?);
        let is_root = |&note: &Note| {
            module.notes[note].kind == NoteKind::NamedTuple
                && &module.symbols[module.notes[note].name] == "dx.typeAnnotations"
        };
        let lists = module.notes.iter().filter(is_root).flat_map(|root| module.notes.operands(root));
        let mut inputs = FxHashSet::default();
        for pair in
            lists.filter(|list| tag(list) == Some(FUNCTION_ANNOTATIONS)).flat_map(|list| node(list)[1..].chunks(2))
        {
            let [Value::Func(func), signature] = pair else { continue };
            let params = (0..).zip(node(signature).iter().skip(1));
            inputs.extend(
                params.filter(|(_, param)| !OUT_OR_INOUT.contains(&tag(param))).map(|(index, _)| (*func, index)),
            );
        }
        Effects { inputs }
    }

    /// Visits the effects of `inst`. A call is taken to touch only what its arguments lead to.
    pub fn visit(&self, module: &Module, function: &Function, inst: Inst, mut visit: impl FnMut(Effect)) {
        let (data, operands) = (&function[inst], function.operands(inst));
        let size_of = |index: usize| Some(module.types.store_size(module.type_of(function, operands[index])));
        let mut effect = |index: usize, access, len| visit(Effect { operand: operands[index], access, len });
        match data.op {
            Op::Load => effect(0, Access::READ, Some(module.types.store_size(data.ty))),
            Op::Store => effect(0, Access::WRITE, size_of(1)),
            Op::Atomic(_) | Op::CompareExchange => effect(0, Access::all(), size_of(1)),
            Op::Intrinsic(Intrinsic::MaskedLoad | Intrinsic::MaskedGather) => effect(0, Access::READ, None),
            Op::Intrinsic(Intrinsic::MaskedStore | Intrinsic::MaskedScatter) => effect(1, Access::WRITE, None),
            Op::Intrinsic(intrinsic @ (Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet)) => {
                let len = module.bits_of(operands[2]).and_then(|len| len.try_into().ok());
                effect(0, Access::WRITE, len);
                if intrinsic != Intrinsic::MemSet {
                    effect(1, Access::READ, len);
                }
            }
            Op::Call if !derives_from_handle(module, function, inst) => {
                for index in (1..operands.len()).filter(|&i| is_address(module, module.type_of(function, operands[i])))
                {
                    effect(index, self.of_argument(module, function, inst, index as u32 - 1), None);
                }
            }
            _ => {}
        }
    }

    fn of_argument(&self, module: &Module, function: &Function, call: Inst, index: u32) -> Access {
        let operands = function.operands(call);
        let is_pointer = module.types.space(module.type_of(function, operands[index as usize + 1])).is_some();
        let allowed = |notes: List<Note>| {
            let attributes = module.notes.attributes(notes, Place::Function);
            attributes.chain(module.notes.attributes(notes, Place::Param(index))).fold(
                Access::all(),
                |access, found| {
                    access
                        & match found.0 {
                            Attribute::ReadNone => Access::empty(),
                            Attribute::ReadOnly | Attribute::ByVal(_) => Access::READ,
                            Attribute::WriteOnly => Access::WRITE,
                            Attribute::Memory(effects) if is_pointer => effects.arguments,
                            Attribute::Memory(effects) => effects.arguments | effects.inaccessible | effects.other,
                            _ => Access::all(),
                        }
                },
            )
        };
        let Value::Func(callee) = operands[0] else { return allowed(function[call].notes) };
        let annotated = if is_pointer && self.inputs.contains(&(callee, index)) { Access::READ } else { Access::all() };
        allowed(function[call].notes) & allowed(module[callee].notes) & annotated
    }
}

/// Whether a call turns a handle into another, or into a pointer to the same resource.
pub fn derives_from_handle(module: &Module, function: &Function, call: Inst) -> bool {
    is_address(module, function[call].ty)
        && function.operands(call).iter().any(|&operand| is_handle(module, module.type_of(function, operand)))
}
