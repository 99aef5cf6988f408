//! `DebugDeclare` and `DebugValue`, which tie a source variable to a value or to its address.

use passproof_ir::analysis::Use;
use passproof_ir::{Function, Module, Note, NoteKind, Type, TypeKind, Value};
use rustc_hash::FxHashMap;

use super::rewrite::Operands;
use super::{Splitter, Variable};

// The numbers are the same in all the sets of debug instructions.
pub(super) const DECLARE: Value = Value::Literal(28);
pub(super) const VALUE: Value = Value::Literal(29);
const OPERATION: Value = Value::Literal(30);
const EXPRESSION: Value = Value::Literal(31);
const DEREF: u32 = 0;

// The operands of both instructions: opcode, set, number, source variable, value, expression, indices.
const SET_AT: usize = 1;
const NUMBER_AT: usize = 2;
const VALUE_AT: usize = 4;
const EXPRESSION_AT: usize = 5;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Binding {
    Declare,
    Value,
}

pub(super) fn set_name(module: &Module, set: Value) -> &str {
    match set {
        Value::Note(import) if let &[Value::Text(name)] = module.notes.operands(import) => &module.symbols[name],
        _ => "",
    }
}

/// What kind of binding a debug instruction is, if this use is its value.
pub(super) fn binding(module: &Module, function: &Function, Use { user, operand }: Use) -> Option<Binding> {
    let operands = function.operands(user);
    let is_bound = operand as usize == VALUE_AT && operands.len() > EXPRESSION_AT;
    match operands.get(NUMBER_AT).filter(|_| is_bound && set_name(module, operands[SET_AT]).contains("DebugInfo")) {
        Some(&DECLARE) => Some(Binding::Declare),
        Some(&VALUE) => Some(Binding::Value),
        _ => None,
    }
}

/// For each `DebugExpression`, the one that reads through a pointer first.
#[derive(Default)]
pub(super) struct Expressions(FxHashMap<Note, Note>);

impl Expressions {
    fn dereferencing(&mut self, module: &mut Module, set: Value, expression: Note) -> Note {
        *self.0.entry(expression).or_insert_with(|| {
            let kind = NoteKind::Instruction { opcode: spirv::Op::ExtInst as u16, ty: Type::VOID };
            // The operands of non-semantic instructions are all ids.
            let takes_ids = set_name(module, set).starts_with("NonSemantic.");
            let deref = if takes_ids { module.int(Type::I32, DEREF.into()) } else { Value::Literal(DEREF) };
            let operation = module.notes.add(kind, &[set, OPERATION, deref]).into();
            let later = module.notes.operands(expression).iter().skip(2).copied();
            let operands: Operands = [set, EXPRESSION, operation].into_iter().chain(later).collect();
            module.notes.add(kind, &operands)
        })
    }
}

impl Splitter<'_> {
    /// Replaces a binding of the whole with a `DebugValue` for each part. All the parts have variables.
    pub(super) fn debug_binding(&mut self, bound: Use, parts: &mut [Variable]) {
        let data = self.module[self.func][bound.user];
        let mut operands = Operands::from_slice(self.module[self.func].operands(bound.user));
        if let (DECLARE, Value::Note(expression)) = (operands[NUMBER_AT], operands[EXPRESSION_AT]) {
            operands[EXPRESSION_AT] = self.expressions.dereferencing(self.module, operands[SET_AT], expression).into();
        }
        operands[NUMBER_AT] = VALUE;
        let index_type = self.module.types.intern(TypeKind::Int { bits: 32, signed: true });
        for (index, part) in (0..).zip(parts) {
            operands[VALUE_AT] = part.inst.into();
            operands.push(self.module.int(index_type, index));
            part.users.push(Use { user: self.insert_before(bound.user, data, &operands), ..bound });
            operands.pop();
        }
        self.module[self.func].remove(bound.user);
        self.outcome.fired("debug information");
    }
}
