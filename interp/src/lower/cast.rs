//! Conversions.

use passproof_ir::{CastOp, Flags, FloatPredicate};

use super::code::Code;
use super::float_mode::FloatMode;
use super::instruction::Operation;
use super::{Lowering, Result, unsupported};
use crate::primitive::{Binary, Conversion, Format, Test};
use crate::program::{Damage, Latitude, Slot, Span};

impl Lowering<'_> {
    pub(super) fn cast(&mut self, op: CastOp, operation: Operation) -> Result<Span> {
        let (data, value) = (operation.data, operation.args[0]);
        if !data.notes.is_empty()
            && let Some(result) = self.decorated_cast(op, operation)
        {
            return Ok(result);
        }
        let (to_bits, damage) = (self.bits(data.ty), self.damage());
        let non_negative = |code: &mut Code, result, a| {
            if data.flags.contains(Flags::NNEG) {
                code.damage_if_constant(damage, result, Test::Slt, a, 0)
            } else {
                result
            }
        };
        Ok(match op {
            CastOp::Trunc => self.code.lanewise([value], |code, [a]| code.truncate(data.flags, a, to_bits)),
            CastOp::ZExt | CastOp::UConvert | CastOp::SExt | CastOp::SConvert => {
                self.code.lanewise([value], |code, [a]| {
                    let result = code.resize(matches!(op, CastOp::SExt | CastOp::SConvert), a, to_bits);
                    non_negative(code, result, a)
                })
            }
            CastOp::FpTrunc | CastOp::FpExt | CastOp::FConvert => {
                // The result's type decides how it rounds, and either may be flushed.
                let (from, mut mode) = (self.mode_of(operation), self.float_mode(data, to_bits));
                mode.latitude -= Latitude::FLUSH_OPERANDS;
                mode.latitude |= from.latitude - Latitude::TOWARD_ZERO - Latitude::ROUNDING - Latitude::FLUSH_RESULT;
                // A conversion that states how it rounds is there to round.
                if self.module.notes.decoration(data.notes, None, spirv::Decoration::FPRoundingMode).is_some() {
                    mode.latitude -= Latitude::REWRITES;
                }
                self.code.lanewise([value], |code, [a]| {
                    let result = code.convert(Conversion::FloatToFloat, mode.latitude, a, to_bits);
                    code.excluding(mode, result, &[a, result])
                })
            }
            CastOp::FpToUi | CastOp::FpToSi => {
                let mode = self.mode_of(operation);
                self.code
                    .lanewise([value], |code, [a]| code.float_to_int(mode, damage, op == CastOp::FpToSi, a, to_bits))
            }
            CastOp::UiToFp | CastOp::SiToFp => {
                let latitude = self.float_mode(data, to_bits).latitude;
                self.code.lanewise([value], |code, [a]| {
                    let result =
                        code.convert(Conversion::IntToFloat { signed: op == CastOp::SiToFp }, latitude, a, to_bits);
                    non_negative(code, result, a)
                })
            }
            CastOp::PtrToInt if self.is_fat_pointer(self.type_of(operation.operands[0])) => {
                return unsupported("the bits of a buffer fat pointer");
            }
            CastOp::PtrToInt => {
                self.note_null(self.type_of(operation.operands[0]));
                // That breaks `captures(none)` only if the number is used, so it never counts against AFTER.
                if self.role == super::Role::Before {
                    let exposed = super::conduct::PointerUse::EXPOSED;
                    self.check_use(operation.operands[0], exposed);
                }
                self.code.build(value.len(), |code, lane| {
                    let address = code.address_from(crate::program::ObjectFact::Exposed, code.scalar(value, lane));
                    code.resize(false, address, to_bits)
                })
            }
            CastOp::IntToPtr => self.pointers_at(value, data.ty)?,
            CastOp::AddrSpace => self.change_space(value, self.type_of(operation.operands[0]), data.ty),
            CastOp::Bitcast => {
                let class = super::shape(self.module, self.module.types.scalar(data.ty)).1;
                if self.code.scalar(value, 0).object.is_some() != matches!(class, crate::interface::Class::Pointer(_)) {
                    // SPIR-V's kernels may read an address as a number this way.
                    let op = if matches!(class, crate::interface::Class::Pointer(_)) {
                        CastOp::IntToPtr
                    } else {
                        CastOp::PtrToInt
                    };
                    if value.len() as u64 != self.module.types.leaf_count(data.ty) {
                        return unsupported("a bitcast between a pointer and a vector");
                    }
                    return self.cast(op, operation);
                }
                self.bitcast(value, to_bits)
            }
        })
    }

    /// The bits of all lanes of `value`, cut anew into lanes of `to_bits` bits.
    pub(super) fn bitcast(&mut self, value: Span, to_bits: u8) -> Span {
        let mut lanes = self.code.slots(value);
        let bits = self.code.width(lanes[0]);
        if bits == to_bits {
            return value;
        }
        let big_endian = self.module.layout().big_endian;
        if big_endian {
            lanes.reverse();
        }
        let (width, to_width) = (usize::from(bits), usize::from(to_bits));
        let len = lanes.len() * width / to_width;
        self.code.build(len, |code, lane| {
            let start = if big_endian { len - 1 - lane } else { lane } * to_width;
            let mut result = code.constant(to_bits, 0);
            for (index, &part) in lanes.iter().enumerate().take((start + to_width).div_ceil(width)).skip(start / width)
            {
                let part = code.binary_with(Binary::LShr, part, start.saturating_sub(index * width) as u128);
                let part = code.resize(false, part, to_bits);
                let part = code.binary_with(Binary::Shl, part, (index * width).saturating_sub(start) as u128);
                result = code.binary(Binary::Or, result, part);
            }
            result
        })
    }
}

impl Code<'_> {
    /// Truncation, poison if it loses what `nsw` or `nuw` say that it keeps.
    pub fn truncate(&mut self, flags: Flags, a: Slot, to_bits: u8) -> Slot {
        let mut result = self.resize(false, a, to_bits);
        for (flag, signed) in [(Flags::NSW, true), (Flags::NUW, false)] {
            if flags.contains(flag) {
                let restored = self.resize(signed, result, self.width(a));
                result = self.damage_if(Damage::Poison, result, Test::Ne, restored, a);
            }
        }
        result
    }

    /// Toward zero, damaged where the result does not fit.
    pub fn float_to_int(&mut self, mode: FloatMode, damage: Damage, signed: bool, a: Slot, to_bits: u8) -> Slot {
        let a = self.as_operand(mode, a);
        let format = Format(self.width(a));
        let too_high = 2f64.powi(i32::from(to_bits) - i32::from(signed));
        let least = if signed { -too_high } else { 0.0 };
        // The greatest float that truncates to less than `least`.
        let nearest = format.encode(least - 1.0);
        let too_low = nearest + u64::from(format.value(nearest) >= least);
        let result = self.convert(Conversion::FloatToInt { signed }, Default::default(), a, to_bits);
        let result = self.damage_if_constant(
            damage,
            result,
            Test::Float(FloatPredicate::Uge),
            a,
            format.encode(too_high).into(),
        );
        self.damage_if_constant(damage, result, Test::Float(FloatPredicate::Ole), a, too_low.into())
    }
}
