//! The parts of LLVM IR that a module keeps as text, for programs that build modules rather than read them.

use passproof_ir::{List, Module, Note, Type, TypeKind, Value};

use super::role::Role;

fn with_text(module: &mut Module, notes: List<Note>, role: Role, text: &str) -> List<Note> {
    let text = Value::Text(module.symbols.intern(text));
    module.notes.with(notes, role.kind(), &[text])
}

/// The notes of a function or a call, and a calling convention such as `amdgpu_kernel`.
pub fn with_calling_convention(module: &mut Module, notes: List<Note>, convention: &str) -> List<Note> {
    with_text(module, notes, Role::Prefix, convention)
}

/// The notes of an atomic instruction or a fence, and `syncscope("scope")`.
pub fn with_sync_scope(module: &mut Module, notes: List<Note>, scope: &str) -> List<Note> {
    with_text(module, notes, Role::Scope, &format!("syncscope(\"{scope}\")"))
}

/// Whether the notes of a function give it the calling convention of some target's kernels.
pub fn is_kernel(module: &Module, notes: List<Note>) -> bool {
    module.notes[notes].iter().any(|&note| match module.notes.operands(note) {
        &[Value::Text(word)] => {
            module.notes[note].kind == Role::Prefix.kind() && module.symbols[word].ends_with("kernel")
        }
        _ => false,
    })
}

/// The type `target("name", parameters…)`.
pub fn target_type(module: &mut Module, name: &str, parameters: &[Value]) -> Type {
    let operands = [&[Value::Text(module.symbols.intern(name))], parameters].concat();
    let (types, notes, kind) = (&mut module.types, &mut module.notes, Role::TargetType.kind());
    let is_it = |&ty: &Type| match types.kind(ty) {
        TypeKind::Opaque(note) => notes[note].kind == kind && notes.operands(note) == operands,
        _ => false,
    };
    types.iter().find(is_it).unwrap_or_else(|| types.intern(TypeKind::Opaque(notes.add(kind, &operands))))
}
