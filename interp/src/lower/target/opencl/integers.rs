//! OpenCL's integer functions.

use passproof_ir::Intrinsic::{self, *};

use super::mangling::Name;
use crate::lower::Lowering;
use crate::lower::code::Code;
use crate::lower::target::call::{Call, Decoded, Refusal, require};
use crate::primitive::Binary;
use crate::program::{Damage, Slot, Span};

impl Lowering<'_> {
    pub(super) fn opencl_integer(&mut self, Name { word, signed }: Name, call: &Call) -> Decoded<Span> {
        let bits = call.int_bits(call.ty(0)?)?;
        require(call.int_bits(call.result)? == if word == "upsample" { bits * 2 } else { bits })?;
        let (code, by_sign) =
            (&mut self.code, |of_signed: Intrinsic, other: Intrinsic| if signed { of_signed } else { other });
        match word {
            "abs" if !signed => call.value(0),
            "abs" | "clz" | "ctz" | "popcount" => {
                let intrinsics = [("abs", Abs), ("clz", Ctlz), ("ctz", Cttz)];
                require(call.len() == 1)?;
                self.as_intrinsic(
                    intrinsics.into_iter().find(|it| it.0 == word).map_or(Ctpop, |it| it.1),
                    call,
                    &call.ints::<1>()?,
                )
            }
            "max" => self.as_intrinsic(by_sign(SMax, UMax), call, &call.ints::<2>()?),
            "min" => self.as_intrinsic(by_sign(SMin, UMin), call, &call.ints::<2>()?),
            "add_sat" => self.as_intrinsic(by_sign(SAddSat, UAddSat), call, &call.ints::<2>()?),
            "sub_sat" => self.as_intrinsic(by_sign(SSubSat, USubSat), call, &call.ints::<2>()?),
            "clamp" => self.as_intrinsic(by_sign(SClamp, UClamp), call, &call.ints::<3>()?),
            "rotate" => call.ints().and_then(|[value, amount]| self.as_intrinsic(Fshl, call, &[value, value, amount])),
            "abs_diff" => Ok(code.lanewise(call.ints()?, |code, [a, b]| code.distance(signed, a, b))),
            "hadd" | "rhadd" => Ok(code.lanewise(call.ints()?, |code, operands| {
                let sum = code.widened(Binary::Add, signed, operands, bits + 1);
                let sum = code.binary_with(Binary::Add, sum, (word == "rhadd").into());
                code.field(sum, 1, bits)
            })),
            "mul_hi" => Ok(code.lanewise(call.ints()?, |code, factors| code.high_product(signed, factors))),
            "mul24" => Ok(code.lanewise(call.ints()?, |code, factors| code.narrow_product(signed, factors))),
            "mad_hi" | "mad24" => Ok(code.lanewise(call.ints()?, |code, [a, b, c]| {
                let product = if word == "mad24" {
                    code.narrow_product(signed, [a, b])
                } else {
                    code.high_product(signed, [a, b])
                };
                code.binary(Binary::Add, product, c)
            })),
            "mad_sat" => Ok(code.lanewise(call.ints()?, |code, [a, b, c]| {
                let product = code.widened(Binary::Mul, signed, [a, b], bits * 2);
                let sum = code.widened(Binary::Add, signed, [product, c], bits * 2);
                code.saturated(sum, signed, bits, signed)
            })),
            "upsample" => Ok(code.lanewise(call.ints()?, |code, [high, low]| code.joined(&[low, high]))),
            _ => Err(Refusal::NotListed),
        }
    }
}

impl Code<'_> {
    /// A product that is the implementation's choice unless both factors fit in 24 bits.
    fn narrow_product(&mut self, signed: bool, factors: [Slot; 2]) -> Slot {
        let from_least = factors.map(|factor| self.binary_with(Binary::Add, factor, if signed { 1 << 23 } else { 0 }));
        let (both, product) =
            (self.binary(Binary::Or, from_least[0], from_least[1]), self.binary(Binary::Mul, factors[0], factors[1]));
        self.damage_above(Damage::Unspecified, product, both, (1 << 24) - 1)
    }
}
