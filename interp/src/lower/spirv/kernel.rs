//! The instructions that kernels have and shaders lack, and the integer dot products.

use passproof_ir::{Access, CastOp, InstData, Type, Value};
use spirv::{Decoration, Op, OpenclStd100Op};

use super::has;
use crate::lower::convert::{Converting, numbered_rounding};
use crate::lower::instruction::Operation;
use crate::lower::target::{Call, Decoded, Refusal, listed, require};
use crate::lower::{Lowering, Result};
use crate::primitive::{Binary, Test};
use crate::program::{Bulk, Preset, Span, Ub};

impl Lowering<'_> {
    pub(super) fn kernel_instruction(&mut self, op: Op, operation: Operation) -> Result<Option<Span>> {
        let call = Call::new(self, operation);
        let lowered = self.kernel_operation(op, &call);
        self.accept(lowered, &call)
    }

    pub(in crate::lower) fn kernel_operation(&mut self, op: Op, call: &Call) -> Decoded<Span> {
        use Op::*;
        let saturating =
            |from_signed| Converting { from_signed, signed: !from_signed, saturates: true, rounding: None };
        match op {
            ExtInst => self.extended_instruction(call),
            IsNan | IsInf | IsFinite | IsNormal | SignBitSet | LessOrGreater | FmaKHR => {
                let words = [(SignBitSet, "signbit"), (LessOrGreater, "islessgreater"), (FmaKHR, "fma")];
                let word = words
                    .into_iter()
                    .find(|it| it.0 == op)
                    .map_or_else(|| format!("{op:?}").to_lowercase(), |it| it.1.into());
                self.opencl_float(&word, call)
            }
            SatConvertSToU | SatConvertUToS => self.converted_operand(saturating(op == SatConvertSToU), call),
            SDot | UDot | SUDot | SDotAccSat | UDotAccSat | SUDotAccSat => self.integer_dot(op, call),
            ExpectKHR => call.like_result(0),
            AssumeTrueKHR => {
                call.bit(0).map(|holds| self.code.require(Ub::Assumption, holds)).map(|()| Span::default())
            }
            PtrCastToGeneric | GenericCastToPtr | GenericCastToPtrExplicit => self.generic_cast(op, call),
            PtrDiff => {
                let (a, b, ty) = (call.pointer(0)?, call.pointer(1)?, call.ty(0)?);
                let types = &self.module.types;
                let stride =
                    if types.stride(ty) > 0 { types.stride(ty) } else { types.size(listed(types.pointee(ty))?) };
                require(call.ty(1)? == ty && stride > 0)?;
                let [a, b] = [a, b].map(|pointer| self.code.address(pointer));
                let bytes = self.code.binary(Binary::Sub, a, b);
                let count = self.code.binary_with(Binary::SDiv, bytes, stride.into());
                let count = self.code.resize(true, count, call.int_bits(call.result)?);
                Ok(self.code.value([count]))
            }
            LifetimeStart | LifetimeStop => {
                self.code.set_alive(listed(call.pointer(0)?.object)?, op == LifetimeStart);
                Ok(Span::default())
            }
            CopyMemorySized => {
                let mask = call.constant(3).unwrap_or(0);
                require(mask & !u64::from(spirv::MemoryAccess::ALIGNED.bits()) == 0)?;
                let (target, source) = (
                    self.access_through(call, 0, Type::I8, Access::WRITE)?,
                    self.access_through(call, 1, Type::I8, Access::READ)?,
                );
                self.copy_bytes(Bulk::plain(target.0, source.0, call.int(2)?));
                Ok(Span::default())
            }
            _ => Err(Refusal::NotListed),
        }
    }

    fn extended_instruction(&mut self, call: &Call) -> Decoded<Span> {
        let (module, Operation { data, operands, args }) = (self.module, call.operation);
        let &[Value::Note(import), Value::Literal(number), ..] = operands else { return Err(Refusal::NotListed) };
        require(matches!(module.notes.operands(import), &[Value::Text(set)] if &module.symbols[set] == "OpenCL.std"))?;
        let call = Call::new(self, Operation { data, operands: &operands[2..], args: &args[2..] });
        self.opencl_instruction(&format!("{:?}", listed(OpenclStd100Op::from_u32(number))?), &call)
    }

    /// A conversion that its decorations make saturate, or round to an integer in some direction.
    pub(in crate::lower) fn decorated_cast(&mut self, op: CastOp, operation: Operation) -> Option<Span> {
        let InstData { notes, .. } = *operation.data;
        let saturates = has(self.module, notes, Decoration::SaturatedConversion);
        let rounding = self
            .module
            .notes
            .decoration_literal(notes, None, Decoration::FPRoundingMode)
            .map(|mode| numbered_rounding(mode.into()));
        let signed = matches!(op, CastOp::FpToSi | CastOp::SConvert);
        let applies = match op {
            CastOp::FpToSi | CastOp::FpToUi => saturates || rounding.is_some(),
            _ => saturates && matches!(op, CastOp::SConvert | CastOp::UConvert),
        };
        applies.then(|| self.converted(Converting { from_signed: signed, signed, saturates, rounding }, operation))
    }

    /// The explicit one gives null for a pointer into another storage class.
    fn generic_cast(&mut self, op: Op, call: &Call) -> Decoded<Span> {
        let (pointer, space) = (call.pointer(0)?, listed(self.module.types.space(call.result))?);
        let cast = self.change_space(call.value(0)?, call.ty(0)?, call.result);
        if op != Op::GenericCastToPtrExplicit {
            return Ok(cast);
        }
        let is_in = self.is_in_segment(call.operation.operands[0], pointer, listed(self.segment_of(space))?);
        let null = self.uniform(call.result, Preset::Bits(0))?;
        let chosen = self.code.select_scalar(is_in, self.code.scalar(cast, 0), self.code.scalar(null, 0));
        Ok(self.code.value([chosen]))
    }

    /// A scalar factor holds four bytes. The saturating forms are undefined if the product alone does not fit.
    fn integer_dot(&mut self, op: Op, call: &Call) -> Decoded<Span> {
        use Op::*;
        let ([a, b], bits) = (call.ints()?, call.int_bits(call.result)?);
        let [a, b] = [a, b].map(|value| match self.code.slots(value)[..] {
            [packed] => self.code.fields(&[packed], 8),
            ref lanes => lanes.into(),
        });
        let signed = !matches!(op, UDot | UDotAccSat);
        let factors = [(&a[..], signed), (&b[..], matches!(op, SDot | SDotAccSat))];
        if matches!(op, SDot | UDot | SUDot) {
            let product = self.code.dot_product(factors, bits);
            return self.int_result(call, product);
        }
        require(bits <= 32 && self.code.width(*listed(a.first())?) <= 16)?;
        let (start, product) = (call.like_result(2).and(call.int(2))?, self.code.dot_product(factors, 64));
        let sum = self.code.widened(Binary::Add, signed, [product, start], 64);
        let (result, kept) = (self.code.saturated(sum, signed, bits, signed), self.code.resize(false, product, bits));
        let restored = self.code.resize(signed, kept, 64);
        let result = self.code.damage_if(crate::program::Damage::Unspecified, result, Test::Ne, restored, product);
        self.int_result(call, result)
    }
}
