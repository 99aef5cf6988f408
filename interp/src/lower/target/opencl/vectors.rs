//! The functions that choose among lanes or bits.

use crate::lower::Lowering;
use crate::lower::target::call::{Call, Decoded, require};
use crate::primitive::{Binary, Test};
use crate::program::Span;

impl Lowering<'_> {
    pub(super) fn opencl_choice(&mut self, word: &str, call: &Call) -> Decoded<Span> {
        Ok(match word {
            // One condition counts if it is not zero, and each of several if it is negative.
            "select" => {
                let operands = [call.numbers(0)?, call.numbers(1)?, call.ints_beside(2)?];
                let test = if operands[2].len() == 1 { Test::Ne } else { Test::Slt };
                self.code.lanewise(operands, |code, [a, b, condition]| {
                    let takes_second = code.compare_with(test, condition, 0);
                    code.select(takes_second, b, a)
                })
            }
            "bitselect" => {
                self.code.lanewise([call.numbers(0)?, call.numbers(1)?, call.numbers(2)?], |code, [a, b, mask]| {
                    let others = code.binary_with(Binary::Xor, mask, u128::MAX);
                    let (kept, taken) = (code.binary(Binary::And, a, others), code.binary(Binary::And, b, mask));
                    code.binary(Binary::Or, kept, taken)
                })
            }
            "any" | "all" => {
                let signs = self.code.lanewise(call.ints()?, |code, [a]| code.compare_with(Test::Slt, a, 0));
                let truth = self.reduce(signs, |code, a, b| {
                    code.binary(if word == "any" { Binary::Or } else { Binary::And }, a, b)
                });
                return self.int_result(call, self.code.scalar(truth, 0).bits);
            }
            _ => {
                let (count, ty) = (if word == "shuffle2" { 2 } else { 1 }, call.ty(0)?);
                call.int_bits(call.ty(count)?).and(call.int_bits(ty).or_else(|_| call.float_bits(ty)))?;
                let all = self.concatenate(&call.operation.args[..count]);
                require(call.ty(count - 1)? == ty && all.len().is_power_of_two())?;
                let choices = self.code.slots(all);
                self.code.lanewise([call.value(count)?], |code, [index]| {
                    let index = code.binary_with(Binary::And, index, choices.len() as u128 - 1);
                    code.chosen(index, &choices)
                })
            }
        })
    }
}
