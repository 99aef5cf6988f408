//! Functions.

use passproof_ir::{Block, Flags, Func, Function, Inst, InstData, List, Note, Op, Type, Value};
use smallvec::SmallVec;
use spirv::{MemoryAccess, Op as Opcode, StorageClass};

use super::{Progress, Section, Words, Writer};
use crate::spirv::binary::encode_number;
use crate::spirv::grammar::{self, Shape};
use crate::spirv::placement::Placement;
use crate::spirv::{note_opcode, number_format, opcodes};

#[inline]
fn placement(function: &Function, inst: Inst) -> Placement {
    if function[inst].op == Op::Debug { Placement::of(function.operands(inst)) } else { Placement::InBlock }
}

impl Writer<'_> {
    pub(super) fn function(&mut self, func: Func) {
        let module = self.module;
        let function = &module[func];
        let mut notes =
            module.notes[function.notes].split(|&note| note_opcode(module, note) == Some(Opcode::FunctionEnd));
        self.notes_between_functions(notes.next().unwrap_or(&[]));
        self.enter(func);
        let (result, id) = (self.mention(function.result.into()), self.mention(func.into()));
        self.emit_values(Section::Code, Opcode::Function, &[result, id, function.control], &[function.ty.into()]);
        self.annotate(id, function.name, function.notes);
        for (index, param) in function.params.iter().enumerate() {
            if let (Some(entry), Ok(index)) = (function.entry(), index.try_into()) {
                self.displaced(function, entry, Placement::BeforeParam(index));
            }
            let words = [self.mention(param.ty.into()), self.mention(Value::Param(index as u32))];
            self.emit(Section::Code, Opcode::FunctionParameter as u16, &words);
            self.annotate(words[1], param.name, param.notes);
        }
        for &block in &function.order {
            self.displaced(function, block, Placement::BeforeLabel);
            let label = self.mention(block.into());
            self.emit(Section::Code, Opcode::Label as u16, &[label]);
            self.annotate(label, function[block].name, List::EMPTY);
            for inst in function.insts(block).filter(|&inst| placement(function, inst) == Placement::InBlock) {
                if self.sought == Some((func, inst)) {
                    self.found = Some(self.sections[Section::Code as usize].len());
                }
                self.instruction(function, inst);
                if matches!(function[inst].op, Op::Foreign(opcode) if opcodes::is_foreign_terminator(opcode)) {
                    break;
                }
            }
        }
        if let Some(&last) = function.order.last() {
            self.displaced(function, last, Placement::BeforeFunctionEnd);
        }
        self.emit(Section::Code, Opcode::FunctionEnd as u16, &[]);
        self.func = None;
        self.notes_between_functions(notes.next().unwrap_or(&[]));
    }

    /// Writes the debug instructions at the start of `block` that belong at `here`.
    fn displaced(&mut self, function: &Function, block: Block, here: Placement) {
        for inst in function.insts(block).take_while(|&inst| function[inst].op == Op::Debug) {
            if placement(function, inst) == here {
                self.instruction(function, inst);
            }
        }
    }

    fn enter(&mut self, func: Func) {
        let function = &self.module[func];
        self.func = Some(func);
        for (ids, len) in
            self.locals.iter_mut().zip([function.params.len(), function.block_bound(), function.inst_bound()])
        {
            ids.clear();
            ids.resize(len, 0);
        }
        for pin in self.local_pins.remove(&func).unwrap_or_default() {
            if let Some(id) = self.local(pin.value) {
                *id = pin.id;
            }
        }
        self.sections[Section::Code as usize].reserve(function.inst_bound() * 5);
    }

    fn notes_between_functions(&mut self, notes: &[Note]) {
        for &note in notes {
            let is_annotation = note_opcode(self.module, note).is_none_or(grammar::is_annotation);
            if let Some(slot) =
                self.slot(note.into()).filter(|slot| slot.progress != Progress::Written && !is_annotation)
            {
                slot.progress = Progress::Written;
                self.declare_note(note, Some(Section::Code));
            }
        }
    }

    /// An operation that SPIR-V lacks gets an opcode that no reader accepts.
    #[inline]
    pub(super) fn opcode(&self, data: &InstData, first: impl FnOnce() -> Option<Type>) -> u16 {
        match data.op {
            Op::Foreign(opcode) => opcode,
            _ => opcodes::encode(&self.module.types, data, first).map_or(u16::MAX, |opcode| opcode as u16),
        }
    }

    /// The type of an operand, which may dangle.
    #[inline]
    fn type_of(&self, function: &Function, value: Value) -> Type {
        let dangles = value.inst().is_some_and(|inst| function.block_of(inst).is_none());
        if dangles { Type::VOID } else { self.module.type_of(function, value) }
    }

    #[inline]
    fn instruction(&mut self, function: &Function, inst: Inst) {
        let (data, operands) = (&function[inst], function.operands(inst));
        let glsl = if let Op::Intrinsic(intrinsic) = data.op { opcodes::glsl_number(intrinsic) } else { None };
        let (opcode, operands) = match (data.op, operands) {
            (Op::Debug, [Value::Literal(opcode), rest @ ..]) if !rest.iter().any(|&value| self.is_removed(value)) => {
                (*opcode as u16, rest)
            }
            (Op::Debug, _) => return,
            _ if glsl.is_some() => (Opcode::ExtInst as u16, operands),
            _ => (self.opcode(data, || operands.first().map(|&first| self.type_of(function, first))), operands),
        };
        let shape = Shape::of(opcode);
        let has_value = data.ty != Type::VOID;
        let mut words = Words::new();
        if data.flags.contains(Flags::UNKNOWN) {
            words = self.encode_unknown(operands, has_value.then_some((inst.into(), 1)));
        } else {
            if shape.map_or(has_value, |shape| shape.has_type) {
                words.push(self.mention(data.ty.into()));
            }
            if shape.map_or(has_value, |shape| shape.has_result) {
                words.push(self.mention(inst.into()));
            }
            if let Some(number) = glsl {
                words.extend([self.glsl(), number]);
            }
            self.operands(data, operands, &mut words);
        }
        self.emit(Section::Code, opcode, &words);
        let is_annotated = !(data.name.is_none() && data.notes.is_empty() && data.flags.is_empty());
        if is_annotated && shape.map_or(has_value, |shape| shape.has_result) {
            let id = self.mention(inst.into());
            self.annotate(id, data.name, data.notes);
            self.flag_decorations(id, data);
        }
    }

    #[inline]
    fn operands(&mut self, data: &InstData, operands: &[Value], words: &mut Words) {
        match data.op {
            Op::Variable => words.push(StorageClass::Function as u32),
            Op::Switch => {
                return operands
                    .iter()
                    .enumerate()
                    .for_each(|(index, &value)| self.switch_operand(index, value, words));
            }
            _ => {}
        }
        let mut ordered;
        let mut operands = operands;
        if opcodes::is_reordered(data) {
            ordered = SmallVec::<[Value; 8]>::from_slice(operands);
            opcodes::to_spirv_order(data, &mut ordered);
            operands = &ordered;
        }
        operands.iter().for_each(|&operand| self.encode(words, operand));
        // The masks that an instruction made in memory may leave out.
        match (data.op, operands.len()) {
            (Op::SelectionMerge, 1) | (Op::LoopMerge, 2) => words.push(0),
            (Op::Load, 1) | (Op::Store | Op::CopyMemory, 2) if data.flags.contains(Flags::VOLATILE) => {
                words.push(MemoryAccess::VOLATILE.bits());
            }
            _ => {}
        }
    }

    fn switch_operand(&mut self, index: usize, value: Value, words: &mut Words) {
        let format = number_format(self.module, self.module.constant_type(value));
        match (self.module.bits_of(value), format) {
            (Some(bits), Some((width, signed))) if index > 0 => words.extend(encode_number(bits, width, signed)),
            _ => self.encode(words, value),
        }
    }
}
