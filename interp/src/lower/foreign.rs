//! SPIR-V instructions that the IR only carries. Texel buffers are executed; the rest are uninterpreted.

use std::fmt::Write;

use passproof_ir::{Access, Flags, IntPredicate, NoteKind, Type, TypeKind, Value};
use spirv::{Dim, ImageFormat, Op};

use super::instruction::Operation;
use super::memory::Manner;
use super::opaque::Nature;
use super::{Lowering, Result, unsupported};
use crate::primitive::{Binary, Format, Test};
use crate::program::{Event, Scalar, Span};

impl Lowering<'_> {
    pub(super) fn foreign(&mut self, opcode: u16, operation: Operation) -> Result<Span> {
        let data = operation.data;
        let Some(op) = Op::from_u32(opcode.into()).filter(|_| !data.flags.contains(Flags::UNKNOWN)) else {
            return unsupported(format!("opcode {opcode}"));
        };
        if let Some(result) = self.texel_instruction(op, operation)? {
            return Ok(result);
        }
        match op {
            Op::Nop => return Ok(Span::default()),
            Op::PtrEqual => return self.compare_pointers(IntPredicate::Eq, operation.args[0], operation.args[1]),
            Op::PtrNotEqual => return self.compare_pointers(IntPredicate::Ne, operation.args[0], operation.args[1]),
            Op::IsHelperInvocationEXT => {
                let flag = self.discarded_flag()?;
                let flag = self.load(Type::I8, flag, Manner::PLAIN)?;
                return Ok(self.code.lanewise([flag], |code, [flag]| code.compare_with(Test::Ne, flag, 0)));
            }
            _ if self.module.types.space(data.ty).is_some() => {
                return unsupported(format!("the pointer that Op{op:?} gives"));
            }
            _ => {}
        }
        // Reading an image changes nothing, so it may be dropped or repeated; but it sees what was written before.
        let reads_image = matches!(op, Op::ImageRead | Op::ImageSparseRead);
        let effectful = data.has_effects() && !reads_image;
        let nature = Nature {
            event: effectful.then_some(Event::Optional),
            reach: if reads_image { Access::READ } else { Access::empty() },
            convergent: data.flags.contains(Flags::CONVERGENT),
            ..Nature::PURE
        };
        let through_pointers = if effectful { Access::all() } else { Access::READ };
        let pointee = |this: &Self, index: usize| {
            let is_pointer = this.module.types.space(this.type_of(operation.operands[index])).is_some();
            if is_pointer { through_pointers } else { Access::empty() }
        };
        self.uninterpreted(&self.foreign_name(op, operation), nature, operation, pointee)
    }

    /// The opcode with its literal operands, which are part of what it means.
    fn foreign_name(&self, op: Op, operation: Operation) -> String {
        let mut name = format!("Op{op:?}");
        for &operand in operation.operands {
            let operand = if let Value::Note(import) = operand {
                *self.module.notes.operands(import).first().unwrap_or(&operand)
            } else {
                operand
            };
            // Writing to a string cannot fail.
            let _ = match operand {
                Value::Literal(literal) => write!(name, " {literal}"),
                Value::Text(text) => write!(name, " {}", &self.module.symbols[text]),
                _ => Ok(()),
            };
        }
        name
    }

    /// How many 32-bit channels the texels of an image type have, if it is a buffer of such texels.
    pub(super) fn texel_channels(&self, image: Type) -> Option<u64> {
        let TypeKind::Opaque(note) = self.module.types.kind(image) else { return None };
        let is_image = matches!(self.module.notes[note].kind, NoteKind::Instruction { opcode, .. } if opcode == Op::TypeImage as u16);
        let &[Value::Type(channel), Value::Literal(dim), _, _, _, _, Value::Literal(format), ..] =
            self.module.notes.operands(note)
        else {
            return None;
        };
        if !is_image || dim != Dim::DimBuffer as u32 || self.module.types.bits(channel) != 32 {
            return None;
        }
        match ImageFormat::from_u32(format)? {
            ImageFormat::R32f | ImageFormat::R32i | ImageFormat::R32ui => Some(1),
            ImageFormat::Rg32f | ImageFormat::Rg32i | ImageFormat::Rg32ui => Some(2),
            ImageFormat::Rgba32f | ImageFormat::Rgba32i | ImageFormat::Rgba32ui | ImageFormat::Unknown => Some(4),
            _ => None,
        }
    }

    fn texel_instruction(&mut self, op: Op, operation: Operation) -> Result<Option<Span>> {
        if !matches!(op, Op::ImageRead | Op::ImageFetch | Op::ImageWrite | Op::ImageTexelPointer | Op::ImageQuerySize) {
            return Ok(None);
        }
        let (types, args, ty) = (&self.module.types, operation.args, operation.data.ty);
        let image_type = self.type_of(operation.operands[0]);
        let Some(channels) = self.texel_channels(types.pointee(image_type).unwrap_or(image_type)) else {
            return Ok(None);
        };
        let image = self.code.scalar(args[0], 0);
        // The image of a combined image and sampler is a made-up handle, with no texels behind it.
        if image.object.and_then(|object| self.code.known(object)) == Some(0) {
            return Ok(None);
        }
        if op == Op::ImageQuerySize {
            let size = self.object_size(image);
            let texels = self.code.binary_with(Binary::UDiv, size, (channels * 4).into());
            let texels = self.code.resize(false, texels, self.bits(ty));
            return Ok(Some(self.code.value([texels])));
        }
        let index = self.code.resize(false, self.code.scalar(args[1], 0).bits, 64);
        let texel = self.code.binary_with(Binary::Mul, index, (channels * 4).into());
        let channel = |this: &mut Self, number: usize| Scalar {
            bits: this.code.binary_with(Binary::Add, texel, number as u128 * 4),
            ..image
        };
        let mut leaves = smallvec::SmallVec::<[Scalar; 4]>::new();
        match op {
            Op::ImageTexelPointer => leaves.push(channel(self, 0)),
            Op::ImageWrite => {
                let manner = Manner { condition: self.unless_helper(operation)?, ..Manner::PLAIN };
                for number in 0..args[2].len().min(channels as usize) {
                    let place = channel(self, number);
                    self.store(Type::I32, place, args[2].part(number, 1), manner);
                }
            }
            _ => {
                let one = if types.float_bits(ty).is_some() { Format(32).encode(1.0) } else { 1 };
                for number in 0..types.leaf_count(ty) as usize {
                    leaves.push(if number < channels as usize {
                        let place = channel(self, number);
                        let loaded = self.load(Type::I32, place, Manner::PLAIN)?;
                        self.code.scalar(loaded, 0)
                    } else {
                        // Missing colours read as zero, and a missing alpha as one.
                        self.code.constant(32, if number == 3 { one.into() } else { 0 }).into()
                    });
                }
            }
        }
        Ok(Some(self.code.value(leaves)))
    }
}
