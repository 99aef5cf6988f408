//! Operands and constants.

use passproof_ir::{Const, ConstKind, EntityRef, Op, Type, TypeKind, Value, sign_extend};

use super::Writer;
use crate::llvm::floats;
use crate::llvm::strings::push_escaped_byte;

impl Writer<'_> {
    #[inline]
    pub(super) fn type_of(&self, value: Value) -> Type {
        match (self.function, value) {
            (Some(function), Value::Inst(inst)) if inst.index() >= function.inst_bound() => Type::VOID,
            (Some(function), _) => self.module.type_of(function, value),
            (None, _) => self.module.constant_type(value),
        }
    }

    #[inline]
    pub(super) fn typed(&mut self, value: Value) {
        match value {
            Value::Block(_) => self.put("label "),
            Value::Literal(_) => {}
            _ => {
                self.ty(self.type_of(value));
                self.put(" ");
            }
        }
        self.value(value);
    }

    pub(super) fn all_typed(&mut self, values: &[Value]) {
        self.commas(values, |writer, &value| writer.typed(value));
    }

    pub(super) fn value(&mut self, value: Value) {
        match value {
            Value::Inst(_) | Value::Param(_) | Value::Block(_) => self.name("%", value),
            Value::Global(_) | Value::Func(_) => self.name("@", value),
            Value::Const(constant) => self.constant(constant),
            Value::Type(ty) => self.ty(ty),
            Value::Note(note) => self.mention(note),
            Value::Literal(literal) => self.number(literal),
            Value::Text(text) => self.put(self.symbol(text)),
        }
    }

    fn constant(&mut self, constant: Const) {
        let module = self.module;
        let (ty, parts) = (module.consts[constant].ty, module.consts.operands(constant));
        match module.consts[constant].kind {
            ConstKind::Bits(bits) | ConstKind::Specialised(bits) => self.scalar(constant, bits),
            ConstKind::Zero => match module.types.kind(ty) {
                TypeKind::Int { .. } | TypeKind::Float { .. } => self.scalar(constant, 0),
                TypeKind::Pointer { .. } => self.put("null"),
                TypeKind::Token => self.put("none"),
                _ => self.put("zeroinitializer"),
            },
            ConstKind::Metadata => parts.iter().for_each(|&part| self.node_operand(part)),
            ConstKind::Assembly => self.assembly(constant.into()),
            ConstKind::Undef => self.put("undef"),
            ConstKind::Poison => self.put("poison"),
            ConstKind::Aggregate { .. } => self.aggregate(ty, parts),
            ConstKind::Splat { .. } if self.is_dxc() || module.types.vector_len(ty).is_none() => {
                self.aggregate(ty, &parts.repeat(module.types.part_count(ty).unwrap_or(0) as usize));
            }
            ConstKind::Splat { .. } => {
                self.put("splat (");
                self.all_typed(parts);
                self.put(")");
            }
            ConstKind::Expr { op, flags, element } => {
                self.opcode(op);
                self.modifiers(op, flags);
                self.put(" (");
                match op {
                    Op::Cast(_) | Op::Gep | Op::Shuffle => self.structured_operands(op, ty, element, parts),
                    _ => self.all_typed(parts),
                }
                self.put(")");
            }
        }
    }

    #[inline]
    fn scalar(&mut self, constant: Const, bits: u128) {
        match self.module.types.kind(self.module.consts[constant].ty) {
            TypeKind::Int { bits: 1, .. } => self.put(if bits == 0 { "false" } else { "true" }),
            TypeKind::Int { bits: width @ ..=64, .. } => self.number(sign_extend(bits, width) as i64),
            TypeKind::Int { bits: width, .. } => self.number(sign_extend(bits, width)),
            TypeKind::Float { bits: width, encoding } => {
                let text = &mut self.float_texts[constant];
                if text.is_empty() {
                    floats::push_literal(text, bits as u64, width, encoding);
                }
                self.out.push_str(text);
            }
            _ => self.number(bits),
        }
    }

    fn aggregate(&mut self, ty: Type, parts: &[Value]) {
        let module = self.module;
        let byte = |&part: &Value| module.bits_of(part).filter(|_| module.constant_type(part) == Type::I8);
        match module.types.kind(ty) {
            TypeKind::Struct { .. } => self.braces(ty, parts.is_empty(), |writer| writer.all_typed(parts)),
            // LLVM reads `[]` as poison.
            TypeKind::Array { len: 0, .. } if parts.is_empty() => self.put("zeroinitializer"),
            TypeKind::Array { .. } if parts.iter().all(|part| byte(part).is_some()) => {
                self.put("c\"");
                parts.iter().filter_map(byte).for_each(|byte| push_escaped_byte(&mut self.out, byte as u8));
                self.put("\"");
            }
            kind => {
                let is_vector = matches!(kind, TypeKind::Vector { .. });
                self.put(if is_vector { "<" } else { "[" });
                self.all_typed(parts);
                self.put(if is_vector { ">" } else { "]" });
            }
        }
    }
}
