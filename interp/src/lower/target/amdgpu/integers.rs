//! The integer instructions that LLVM has no operation for.

use passproof_ir::IntPredicate;

use crate::lower::Lowering;
use crate::lower::code::Code;
use crate::lower::subgroup::Slots;
use crate::lower::target::call::{Call, Decoded, Refusal, require};
use crate::primitive::{Binary, Test, Unary};
use crate::program::{Slot, Span};

impl Lowering<'_> {
    pub(super) fn amdgpu_integer(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let code = &mut self.code;
        let number = match name {
            "mul.i24" | "mul.u24" => code.product_of_24(name == "mul.i24", call.words(0)?, call.int_bits(call.result)?),
            "mulhi.i24" | "mulhi.u24" => {
                let product = code.product_of_24(name == "mulhi.i24", call.words(0)?, 64);
                code.field(product, 32, 32)
            }
            "ubfe" | "sbfe" => code.bit_field(name == "sbfe", call.int(0)?, call.words(1)?),
            "sffbh" => {
                let unlike = code.unlike_sign(call.word(0)?);
                let (zeros, is_even, none) = (
                    code.unary(Unary::LeadingZeros, unlike),
                    code.compare_with(Test::Eq, unlike, 0),
                    code.like(unlike, u128::MAX),
                );
                code.select(is_even, none, zeros)
            }
            "alignbyte" => {
                let [high, low, bytes] = call.words(0)?;
                let (both, bytes) = (code.joined(&[low, high]), code.binary_with(Binary::And, bytes, 3));
                let bits = code.binary_with(Binary::Shl, bytes, 3);
                code.widened(Binary::LShr, false, [both, bits], 64)
            }
            "perm" => code.permuted_bytes(call.words(0)?),
            "lerp" => {
                let [a, b, rounding] = call.words(0)?.map(|word| code.fields(&[word], 8));
                let average = |byte: usize| {
                    let (sum, up) = (
                        code.widened(Binary::Add, false, [a[byte], b[byte]], 9),
                        code.resize(false, rounding[byte], 1),
                    );
                    let sum = code.widened(Binary::Add, false, [sum, up], 9);
                    code.field(sum, 1, 8)
                };
                let bytes: Slots = (0..4).map(average).collect();
                code.joined(&bytes)
            }
            "sad.u8" | "sad.u16" => {
                let [a, b, start] = call.words(0)?;
                let [a, b] = [a, b].map(|word| code.fields(&[word], if name == "sad.u8" { 8 } else { 16 }));
                a.iter().zip(&b).fold(start, |sum, (&a, &b)| {
                    let distance = code.distance(false, a, b);
                    code.widened(Binary::Add, false, [sum, distance], 32)
                })
            }
            "cvt.pk" | "cvt.pk.u16" => {
                let halves =
                    call.words::<2>(0)?.map(|word| code.saturated(word, name == "cvt.pk", 16, name == "cvt.pk"));
                return Ok(code.value(halves));
            }
            "sdot2" | "sdot4" | "sdot8" | "udot2" | "udot4" | "udot8" => {
                let signed = name.starts_with('s');
                self.amdgpu_dot(name, call, [(0, signed), (1, signed)], signed)?
            }
            "sudot4" | "sudot8" => {
                self.amdgpu_dot(name, call, [(1, call.constant(0)? == 1), (3, call.constant(2)? == 1)], true)?
            }
            _ => return Err(Refusal::NotListed),
        };
        self.int_result(call, number)
    }

    /// `factors` are two operands, each with whether it is signed. The start and whether to saturate follow them.
    fn amdgpu_dot(&mut self, name: &str, call: &Call, factors: [(usize, bool); 2], signed: bool) -> Decoded<Slot> {
        let count = name.as_bytes()[name.len() - 1] - b'0';
        let mut parts = |(operand, _): (usize, bool)| {
            require(u64::from(call.int_bits(call.ty(operand)?)?) * call.value(operand)?.len() as u64 == 32)?;
            let word = self.code.joined(&self.code.slots(call.value(operand)?));
            Decoded::Ok(self.code.fields(&[word], 32 / count))
        };
        let (a, b, next) = (parts(factors[0])?, parts(factors[1])?, factors[1].0 + 1);
        let (start, saturates) = (call.word(next)?, call.constant(next + 1)? == 1);
        let bits = if saturates { 64 } else { 32 };
        let product = self.code.dot_product([(&a, factors[0].1), (&b, factors[1].1)], bits);
        let sum = self.code.widened(Binary::Add, signed, [product, start], bits);
        Ok(self.code.saturated(sum, signed, 32, signed))
    }
}

impl Code<'_> {
    /// Only the low bits of the offset and the width count, and a field that would pass the top ends there.
    fn bit_field(&mut self, signed: bool, word: Slot, bounds: [Slot; 2]) -> Slot {
        let bits = u128::from(self.width(word));
        let [offset, width] = bounds.map(|bound| {
            let low = self.binary_with(Binary::And, bound, bits - 1);
            self.resize(false, low, bits as u8)
        });
        let (all, zero, end) = (self.like(word, bits), self.like(word, 0), self.binary(Binary::Add, offset, width));
        let end = self.first_if(IntPredicate::Ult, end, all);
        let above = self.binary(Binary::Sub, all, end);
        let (raised, below) = (self.binary(Binary::Shl, word, above), self.binary(Binary::Add, above, offset));
        let field = self.binary(if signed { Binary::AShr } else { Binary::LShr }, raised, below);
        let is_empty = self.compare(Test::Eq, width, zero);
        self.select(is_empty, zero, field)
    }

    /// Each byte of `selectors` names one of the eight bytes, the sign of one of the four halves, zero or all ones.
    fn permuted_bytes(&mut self, [high, low, selectors]: [Slot; 3]) -> Slot {
        let mut choices = self.fields(&[low, high], 8);
        for odd in [1, 3, 5, 7] {
            choices.push(self.binary_with(Binary::AShr, choices[odd], 7));
        }
        choices.extend([0, 0xff].map(|byte| self.constant(8, byte)));
        let bytes: Slots =
            self.fields(&[selectors], 8).into_iter().map(|selector| self.chosen(selector, &choices)).collect();
        self.joined(&bytes)
    }
}
