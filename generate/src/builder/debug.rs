//! `NonSemantic.Shader.DebugInfo.100`, which a pass must keep in step with the variables that it rewrites.

use passproof_ir::{NoteKind, Op, Type, Value};
use spirv::Op as Opcode;

use super::Builder;
use super::objects::Place;

const SET: &str = "NonSemantic.Shader.DebugInfo.100";

// The set's numbers for its instructions and enumerants.
const COMPILATION_UNIT: u32 = 1;
const TYPE_BASIC: u32 = 2;
const LOCAL_VARIABLE: u32 = 26;
const DECLARE: u32 = 28;
const VALUE: u32 = 29;
const EXPRESSION: u32 = 31;
const SOURCE: u32 = 35;
const UNSIGNED: u32 = 6;

/// What all the source variables of a program share.
#[derive(Clone, Copy)]
pub(super) struct DebugScope {
    set: Value,
    name: Value,
    source: Value,
    unit: Value,
    ty: Value,
    empty_expression: Value,
}

impl Builder<'_, '_> {
    /// Ties a source variable to the address of `variable`, or to what it holds now.
    pub(super) fn describe_variable(&mut self, variable: &Place) {
        let scope = self.debug_scope.unwrap_or_else(|| self.new_debug_scope());
        self.debug_scope = Some(scope);
        let [line, column, flags] = [self.emitted as u32, 1, 0].map(|number| self.word(number));
        let operands = [scope.name, scope.ty, scope.source, line, column, scope.unit, flags];
        let local = self.debug_note(scope.set, LOCAL_VARIABLE, &operands);
        let (number, value) =
            if self.choose.flip() { (DECLARE, variable.pointer) } else { (VALUE, self.load(variable)) };
        let opcode = Value::Literal(Opcode::ExtInst as u32);
        self.emit(
            Op::Debug,
            Type::VOID,
            &[opcode, scope.set, Value::Literal(number), local, value, scope.empty_expression],
        );
    }

    fn new_debug_scope(&mut self) -> DebugScope {
        let (set, name) = (self.text_note(Opcode::ExtInstImport, SET), self.text_note(Opcode::String, "case"));
        let source = self.debug_note(set, SOURCE, &[name]);
        let language = spirv::SourceLanguage::GLSL as u32;
        let [version, dwarf, language, bits, encoding, flags] =
            [1, 4, language, 32, UNSIGNED, 0].map(|it| self.word(it));
        let unit = self.debug_note(set, COMPILATION_UNIT, &[version, dwarf, source, language]);
        let ty = self.debug_note(set, TYPE_BASIC, &[name, bits, encoding, flags]);
        DebugScope { set, name, source, unit, ty, empty_expression: self.debug_note(set, EXPRESSION, &[]) }
    }

    /// The module's one instruction with this opcode and text.
    fn text_note(&mut self, opcode: Opcode, text: &str) -> Value {
        let kind = NoteKind::Instruction { opcode: opcode as u16, ty: Type::VOID };
        let (operands, notes) = ([Value::Text(self.module.symbols.intern(text))], &mut self.module.notes);
        let known = notes.iter().find(|&note| notes[note].kind == kind && notes.operands(note) == operands);
        known.unwrap_or_else(|| notes.add(kind, &operands)).into()
    }

    fn debug_note(&mut self, set: Value, number: u32, operands: &[Value]) -> Value {
        let kind = NoteKind::Instruction { opcode: Opcode::ExtInst as u16, ty: Type::VOID };
        self.module.notes.add(kind, &[&[set, Value::Literal(number)], operands].concat()).into()
    }
}
