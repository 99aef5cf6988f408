//! Type declarations.

use passproof_ir::{AddrSpace, FloatEncoding, NoteKind, Type, TypeKind, Value};
use smallvec::SmallVec;
use spirv::Op as Opcode;

use super::{Reader, Result};
use crate::spirv::BFLOAT;
use crate::spirv::binary::Instruction;
use crate::{ErrorKind, limits};

type Parts = SmallVec<[Type; 8]>;

impl<'w> Reader<'w> {
    pub(super) fn declare_type(&mut self, instruction: &Instruction<'w>) -> Result<()> {
        let Some(id) = instruction.result else { return self.declare_type_part(instruction) };
        self.operands(instruction)?;
        let (mut kind, parts) = self.type_kind(instruction)?;
        let (name, notes) = self.annotations(Some(id))?;
        if let TypeKind::Struct { packed } = &mut kind {
            *packed = self.module.notes.decoration(notes, None, spirv::Decoration::CPacked).is_some();
        }
        let is_decorated = self.module.notes[notes]
            .iter()
            .any(|&note| matches!(self.module.notes[note].kind, NoteKind::Decoration { .. }));
        let ty = match self.ids.value(id) {
            Some(Value::Type(promised)) => self.define_pointer(instruction, promised, kind)?,
            _ => self.make_type(instruction, kind, &parts, is_decorated)?,
        };
        if self.module.types.depth(ty) > limits::NESTING {
            return Err(instruction.error(ErrorKind::Limit, format!("types nest over {} deep", limits::NESTING)));
        }
        self.module.types.set_name(ty, name);
        self.module.annotate_type(ty, notes);
        self.declare(instruction, ty.into());
        Ok(())
    }

    /// The declarations that have no result of their own.
    fn declare_type_part(&mut self, instruction: &Instruction<'w>) -> Result<()> {
        let (Some(Opcode::TypeForwardPointer), &[id, class]) = (instruction.opcode(), instruction.operands) else {
            return Err(instruction.error(ErrorKind::Unsupported, "we cannot read this kind of type"));
        };
        if self.ids.value(id).is_none() {
            let promised =
                self.module.types.distinct(TypeKind::Pointer { space: AddrSpace(class), pointee: None }, &[]);
            self.ids.define(Some(id), promised.into());
        }
        self.declare_note(instruction)
    }

    fn define_pointer(&mut self, instruction: &Instruction, promised: Type, kind: TypeKind) -> Result<Type> {
        if !matches!(kind, TypeKind::Pointer { space, .. } if Some(space) == self.module.types.space(promised)) {
            return Err(instruction.invalid("it is not the pointer that its OpTypeForwardPointer promised"));
        }
        self.module.types.define(promised, kind, &[]);
        Ok(promised)
    }

    fn make_type(
        &mut self,
        instruction: &Instruction<'w>,
        kind: TypeKind,
        parts: &[Type],
        is_decorated: bool,
    ) -> Result<Type> {
        let types = &mut self.module.types;
        let (ty, is_new) = match kind {
            TypeKind::Struct { .. } | TypeKind::Array { .. } | TypeKind::RuntimeArray { .. } => {
                return Ok(types.distinct(kind, parts));
            }
            TypeKind::Pointer { .. } => {
                let interned = (!is_decorated).then(|| types.intern(kind)).filter(|&ty| self.declared_types.insert(ty));
                return Ok(interned.unwrap_or_else(|| types.distinct(kind, &[])));
            }
            TypeKind::Opaque(_) => {
                // What the grammar does not know, and arrays by another name, may be declared again.
                let may_repeat = matches!(instruction.opcode(), None | Some(Opcode::TypeNodePayloadArrayAMDX));
                (types.intern(kind), may_repeat || self.opaque_types.insert((instruction.number, instruction.operands)))
            }
            _ => {
                let ty = match kind {
                    TypeKind::Function { result, .. } => types.function(result, parts, false),
                    _ => types.intern(kind),
                };
                (ty, self.declared_types.insert(ty))
            }
        };
        let waiver = || self.module.symbols.find("SPV_VALIDATOR_ignore_type_decl_unique");
        if is_new || waiver().is_some_and(|name| self.module.shader.extensions.contains(&name)) {
            Ok(ty)
        } else {
            Err(instruction.invalid("this type is declared twice"))
        }
    }

    fn type_kind(&mut self, instruction: &Instruction<'w>) -> Result<(TypeKind, Parts)> {
        use Value::{Const, Literal};
        let parts = |values: &[Value]| -> Result<Parts> {
            let ty = |&value| if let Value::Type(ty) = value { Some(ty) } else { None };
            values.iter().map(ty).collect::<Option<_>>().ok_or_else(|| instruction.invalid("an operand is not a type"))
        };
        let opcode = instruction.opcode().unwrap_or(Opcode::Nop);
        let kind = match (opcode, &self.values[..]) {
            (Opcode::TypeVoid, []) => TypeKind::Void,
            (Opcode::TypeBool, []) => TypeKind::Int { bits: 1, signed: false },
            (Opcode::TypeInt, &[Literal(bits @ 2..=64), Literal(sign @ 0..=1)]) => {
                TypeKind::Int { bits, signed: sign == 1 }
            }
            (Opcode::TypeFloat, &[Literal(bits @ (16 | 32 | 64))]) => {
                TypeKind::Float { bits, encoding: FloatEncoding::Ieee }
            }
            (Opcode::TypeFloat, &[Literal(16), Literal(BFLOAT)]) => {
                TypeKind::Float { bits: 16, encoding: FloatEncoding::BFloat }
            }
            (Opcode::TypeInt, _) | (Opcode::TypeFloat, [_]) => {
                return Err(instruction.error(ErrorKind::Unsupported, "we cannot read numbers of this width"));
            }
            (Opcode::TypeVector, &[Value::Type(element), Literal(len @ 2..=16)]) => TypeKind::Vector { element, len },
            (Opcode::TypeMatrix, &[Value::Type(column), Literal(columns @ 2..=4)]) => {
                TypeKind::Matrix { column, columns }
            }
            (Opcode::TypeArray, &[Value::Type(element), Const(length)]) => {
                TypeKind::Array { element, len: self.default_of(length.into()).unwrap_or(0), length: Some(length) }
            }
            (Opcode::TypeRuntimeArray, &[Value::Type(element)]) => TypeKind::RuntimeArray { element },
            (Opcode::TypePointer, &[Literal(class), Value::Type(pointee)]) => {
                TypeKind::Pointer { space: AddrSpace(class), pointee: Some(pointee) }
            }
            (Opcode::TypeUntypedPointerKHR, &[Literal(class)]) => {
                TypeKind::Pointer { space: AddrSpace(class), pointee: None }
            }
            (Opcode::TypeStruct, members) => return Ok((TypeKind::Struct { packed: false }, parts(members)?)),
            (Opcode::TypeFunction, &[Value::Type(result), ref params @ ..]) => {
                return Ok((TypeKind::Function { result, variadic: false }, parts(params)?));
            }
            (Opcode::TypeVector | Opcode::TypeMatrix | Opcode::TypeArray | Opcode::TypeRuntimeArray, _)
            | (Opcode::TypePointer | Opcode::TypeFunction, _) => {
                return Err(instruction.invalid("its operands do not make a type"));
            }
            (_, operands) => {
                let kind = NoteKind::Instruction { opcode: instruction.number, ty: Type::VOID };
                TypeKind::Opaque(self.module.notes.add(kind, operands))
            }
        };
        Ok((kind, Parts::new()))
    }
}
