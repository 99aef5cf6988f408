//! Types, constants, variables and notes, each written after what it needs.

use passproof_ir::{
    Const, ConstKind, FloatEncoding, Global, InstData, List, Note, NoteKind, Op, Type, TypeKind, Value,
};
use smallvec::{SmallVec, smallvec};
use spirv::Op as Opcode;

use super::{Progress, Section, Words, Writer};
use crate::limits;
use crate::spirv::binary::encode_number;
use crate::spirv::grammar::Shape;
use crate::spirv::{BFLOAT, note_opcode, number_format, opcodes};

type Operands = SmallVec<[Value; 8]>;

/// Only chains of pointers or of debug information can be longer, and only if `declared` does not order them.
const DEEPEST: u32 = 4 * limits::NESTING;

impl Writer<'_> {
    /// Writes `value` now, unless it is written already.
    pub(super) fn declare(&mut self, value: Value) {
        if let Value::Type(ty) = value
            && self.is_forward(ty)
        {
            self.promise(ty);
        }
        let is_removed = self.is_removed(value);
        let Some(slot) = self.slot(value).filter(|slot| slot.progress != Progress::Written && !is_removed) else {
            return;
        };
        slot.progress = Progress::Written;
        self.depth += 1;
        match value {
            Value::Type(ty) => self.declare_type(ty),
            Value::Const(constant) => self.declare_constant(constant),
            Value::Global(global) => self.declare_global(global),
            Value::Note(note) => self.declare_note(note, None),
            _ => {}
        }
        self.depth -= 1;
    }

    /// Sees to it that `user` can name `value`. Only pointers and debug information name what is younger than they are.
    fn provide(&mut self, user: Value, value: Value) {
        match (user, value) {
            (Value::Note(user), Value::Note(note)) if note > user => {}
            (Value::Type(_), Value::Type(ty)) if self.is_forward(ty) => self.promise(ty),
            (Value::Type(_), Value::Type(_))
                if self.slot(value).is_some_and(|slot| slot.progress == Progress::Promised) => {}
            _ if self.depth < DEEPEST => self.declare(value),
            _ => {}
        }
    }

    /// Whether `ty` points to a type that may hold it.
    fn is_forward(&self, ty: Type) -> bool {
        self.module.types.pointee(ty).is_some_and(|pointee| pointee > ty)
    }

    fn promise(&mut self, pointer: Type) {
        let Some(space) = self.module.types.space(pointer) else { return };
        if let Some(slot) = self.slot(pointer.into()).filter(|slot| slot.progress == Progress::Unwritten) {
            slot.progress = Progress::Promised;
            let operands = [pointer.into(), Value::Literal(space.0)];
            self.emit_values(Section::Declarations, Opcode::TypeForwardPointer, &[], &operands);
        }
    }

    /// Writes the instruction that defines `value`.
    fn define(&mut self, section: Section, value: Value, opcode: u16, ty: Type, operands: &[Value]) {
        let Some(shape) = Shape::of(opcode) else {
            // A note that is not a type's is not known to use what its words may name.
            let own = (!matches!(value, Value::Note(_))).then_some((value, usize::from(ty != Type::VOID)));
            operands.iter().filter(|_| own.is_some()).for_each(|&operand| self.provide(value, operand));
            let words = self.encode_unknown(operands, own);
            return self.emit(section, opcode, &words);
        };
        let head = [shape.has_type.then_some(ty.into()), shape.has_result.then_some(value)];
        let all = head.into_iter().flatten().chain(operands.iter().copied());
        all.clone().for_each(|operand| self.provide(value, operand));
        let mut words = Words::new();
        all.for_each(|operand| self.encode(&mut words, operand));
        self.emit(section, opcode, &words);
    }

    fn declare_type(&mut self, ty: Type) {
        use Value::Literal;
        let (types, notes) = (&self.module.types, &self.module.notes);
        let (opcode, operands): (Opcode, Operands) = match types.kind(ty) {
            TypeKind::Void => (Opcode::TypeVoid, smallvec![]),
            TypeKind::Int { bits: 1, .. } => (Opcode::TypeBool, smallvec![]),
            TypeKind::Int { bits, signed } => (Opcode::TypeInt, smallvec![Literal(bits), Literal(signed.into())]),
            TypeKind::Float { bits, encoding: FloatEncoding::Ieee } => (Opcode::TypeFloat, smallvec![Literal(bits)]),
            TypeKind::Float { bits, encoding: FloatEncoding::BFloat } => {
                (Opcode::TypeFloat, smallvec![Literal(bits), Literal(BFLOAT)])
            }
            // Only LLVM has these, so what names them is invalid.
            TypeKind::Token | TypeKind::Metadata => return,
            TypeKind::Pointer { space, pointee: None } => (Opcode::TypeUntypedPointerKHR, smallvec![Literal(space.0)]),
            TypeKind::Pointer { space, pointee: Some(pointee) } => {
                (Opcode::TypePointer, smallvec![Literal(space.0), pointee.into()])
            }
            TypeKind::Vector { element, len } => (Opcode::TypeVector, smallvec![element.into(), Literal(len)]),
            TypeKind::Matrix { column, columns } => (Opcode::TypeMatrix, smallvec![column.into(), Literal(columns)]),
            TypeKind::Array { element, len, length } => {
                let length = length.map_or_else(|| Literal(self.length(len)), Value::Const);
                (Opcode::TypeArray, smallvec![element.into(), length])
            }
            TypeKind::RuntimeArray { element } => (Opcode::TypeRuntimeArray, smallvec![element.into()]),
            TypeKind::Struct { .. } => {
                (Opcode::TypeStruct, types.members(ty).iter().map(|member| member.ty.into()).collect())
            }
            TypeKind::Function { result, .. } => {
                (Opcode::TypeFunction, [result].into_iter().chain(types.params(ty)).map(Value::Type).collect())
            }
            TypeKind::Opaque(note) => {
                let NoteKind::Instruction { opcode, .. } = notes[note].kind else { return };
                return self.define_type(ty, opcode, notes.operands(note));
            }
        };
        self.define_type(ty, opcode as u16, &operands);
    }

    fn define_type(&mut self, ty: Type, opcode: u16, operands: &[Value]) {
        self.define(Section::Declarations, ty.into(), opcode, Type::VOID, operands);
        let id = self.mention(ty.into());
        self.annotate(id, self.module.types.name(ty), self.module.types.notes(ty));
    }

    /// The id of a constant for an array that names none.
    fn length(&mut self, len: u64) -> u32 {
        if let Some(&id) = self.lengths.get(&len) {
            return id;
        }
        let (ty, width) = if len > u32::MAX.into() { (Type::I64, 64) } else { (Type::I32, 32) };
        self.declare(ty.into());
        let mut words: Words = smallvec![self.mention(ty.into()), self.fresh_id()];
        words.extend(encode_number(len.into(), width, false));
        self.emit(Section::Declarations, Opcode::Constant as u16, &words);
        self.lengths.insert(len, words[1]);
        words[1]
    }

    fn declare_constant(&mut self, constant: Const) {
        use Opcode::*;
        let module = self.module;
        let data = &module.consts[constant];
        let mut operands = Operands::from_slice(module.consts.operands(constant));
        let mut scalar = |bits: u128, opcodes: [Opcode; 3]| match number_format(module, data.ty) {
            Some((width, signed)) => {
                operands.extend(encode_number(bits, width, signed).map(Value::Literal));
                opcodes[2]
            }
            None => opcodes[usize::from(bits != 0)],
        };
        let opcode = match data.kind {
            ConstKind::Bits(bits) => scalar(bits, [ConstantFalse, ConstantTrue, Constant]) as u16,
            ConstKind::Specialised(bits) => scalar(bits, [SpecConstantFalse, SpecConstantTrue, SpecConstant]) as u16,
            ConstKind::Zero => ConstantNull as u16,
            ConstKind::Undef | ConstKind::Poison => Undef as u16,
            ConstKind::Metadata | ConstKind::Assembly => return,
            ConstKind::Aggregate { specialised: false } => ConstantComposite as u16,
            ConstKind::Aggregate { specialised: true } => SpecConstantComposite as u16,
            ConstKind::Splat { specialised: false } => ConstantCompositeReplicateEXT as u16,
            ConstKind::Splat { specialised: true } => SpecConstantCompositeReplicateEXT as u16,
            ConstKind::Expr { op: Op::Foreign(opcode), .. } if !opcodes::is_foreign_specialisation(opcode) => opcode,
            ConstKind::Expr { op, flags, .. } => {
                let inst = InstData { flags, ..InstData::new(op, data.ty) };
                let inner = self.opcode(&inst, || operands.first().map(|&first| module.constant_type(first)));
                opcodes::to_spirv_order(&inst, &mut operands);
                operands.insert(0, Value::Literal(inner.into()));
                SpecConstantOp as u16
            }
        };
        self.define(Section::Declarations, constant.into(), opcode, data.ty, &operands);
        let id = self.mention(constant.into());
        self.annotate(id, data.name, data.notes);
    }

    fn declare_global(&mut self, global: Global) {
        let data = &self.module[global];
        let is_typed = self.module.types.pointee(data.pointer).is_some();
        let opcode = if is_typed { Opcode::Variable } else { Opcode::UntypedVariableKHR };
        let contents = (!is_typed && data.ty != Type::VOID).then_some(data.ty.into());
        let operands: Operands =
            [Some(Value::Literal(data.space.0)), contents, data.init].into_iter().flatten().collect();
        self.define(Section::Declarations, global.into(), opcode as u16, data.pointer, &operands);
        let id = self.mention(global.into());
        self.annotate(id, data.name, data.notes);
    }

    /// Writes a note in `section`, or else in the one that its opcode belongs to.
    pub(super) fn declare_note(&mut self, note: Note, section: Option<Section>) {
        let module = self.module;
        let NoteKind::Instruction { opcode, ty } = module.notes[note].kind else { return };
        let mut operands = Operands::from_slice(module.notes.operands(note));
        let section = section.unwrap_or(match (note_opcode(module, note), &operands[..]) {
            (Some(Opcode::TypeForwardPointer), &[Value::Type(pointer), _]) => return self.promise(pointer),
            (Some(Opcode::DecorationGroup), _) => return self.declare_group(note),
            (Some(Opcode::ExtInstImport), _) => Section::Imports,
            (Some(Opcode::SamplerImageAddressingModeNV), _) => Section::Modes,
            (Some(Opcode::String | Opcode::Source | Opcode::SourceContinued | Opcode::SourceExtension), _) => {
                Section::Sources
            }
            (Some(Opcode::ModuleProcessed), _) => Section::Processes,
            (Some(opcode @ (Opcode::GraphEntryPointARM | Opcode::GraphARM | Opcode::GraphEndARM)), _) => {
                self.in_graph = opcode == Opcode::GraphARM;
                Section::Graphs
            }
            _ if self.in_graph => Section::Graphs,
            _ => Section::Declarations,
        });
        if let (Some(Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR), Some(&set)) =
            (note_opcode(module, note), operands.first())
        {
            for operand in operands.iter_mut().filter(|operand| self.is_removed(**operand)).collect::<Vec<_>>() {
                *operand = Value::Literal(self.debug_info_none(set));
            }
        }
        self.define(section, note.into(), opcode, ty, &operands);
        if !module.notes[note].name.is_none() {
            let id = self.mention(note.into());
            self.annotate(id, module.notes[note].name, List::EMPTY);
        }
    }

    /// The id of a new `DebugInfoNone`, which stands for what was removed.
    fn debug_info_none(&mut self, set: Value) -> u32 {
        self.declare(Type::VOID.into());
        let words = [self.mention(Type::VOID.into()), self.fresh_id(), self.mention(set), 0];
        self.emit(Section::Declarations, Opcode::ExtInst as u16, &words);
        words[1]
    }
}
