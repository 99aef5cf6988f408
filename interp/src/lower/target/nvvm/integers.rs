//! PTX's integer instructions.

use passproof_ir::IntPredicate;

use crate::lower::Lowering;
use crate::lower::code::Code;
use crate::lower::subgroup::Slots;
use crate::lower::target::call::{Call, Decoded, Refusal, require};
use crate::primitive::{Binary, Test, Unary};
use crate::program::{Slot, Span};

impl Lowering<'_> {
    pub(super) fn nvvm_integer(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let (code, is_signed) = (&mut self.code, |kind: &str| !kind.starts_with('u'));
        let pair = || call.ints::<2>().and_then(|_| Ok([call.int(0)?, call.int(1)?]));
        let number = match name.split('.').collect::<smallvec::SmallVec<[&str; 4]>>()[..] {
            ["mulhi", kind] => code.high_product(is_signed(kind), pair()?),
            ["mul24", kind] => code.product_of_24(is_signed(kind), call.words(0)?, 32),
            ["sad", kind] => {
                let ([a, b], _) = (pair()?, call.ints::<3>()?);
                let distance = code.distance(is_signed(kind), a, b);
                code.binary(Binary::Add, distance, call.int(2)?)
            }
            [direction @ ("fshl" | "fshr"), "clamp"] => {
                let [high, low, amount] = call.words(0)?;
                let (both, amount) = (code.joined(&[low, high]), code.bit_count("clamp", amount));
                let moved = code.widened(
                    if direction == "fshl" { Binary::Shl } else { Binary::LShr },
                    false,
                    [both, amount],
                    64,
                );
                code.field(moved, if direction == "fshl" { 32 } else { 0 }, 32)
            }
            ["flo", kind] => {
                let searched = if is_signed(kind) { code.unlike_sign(call.int(0)?) } else { call.int(0)? };
                let (zeros, highest) = (code.unary(Unary::LeadingZeros, searched), code.highest_one(searched));
                let (is_found, wants_shift) = (code.is_nonzero(searched), call.bit(1)?);
                let counts_zeros = code.binary(Binary::And, is_found, wants_shift);
                code.select(counts_zeros, zeros, highest)
            }
            ["bmsk", mode] => {
                let [start, width] = call.words(0)?.map(|bound| code.bit_count(mode, bound));
                let ones = code.low_ones(width);
                code.binary(Binary::Shl, ones, start)
            }
            [op @ ("zext" | "sext"), mode] => {
                let [word, width] = call.words(0)?;
                let width = code.bit_count(mode, width);
                let ones = code.low_ones(width);
                let field = code.binary(Binary::And, word, ones);
                if op == "sext" { code.sign_extend_field(field, ones) } else { field }
            }
            ["prmt"] => code.selected_bytes(call.words(0)?),
            [op @ ("idp2a" | "idp4a"), first, second] => {
                let ([a, b], start) = (call.words(0)?, call.word(call.len() - 1)?);
                let (a, b) = (code.fields(&[a], if op == "idp2a" { 16 } else { 8 }), code.fields(&[b], 8));
                let skipped = if op == "idp2a" && call.constant(2)? == 1 { 2 } else { 0 };
                let product = code.dot_product([(&a, is_signed(first)), (&b[skipped..], is_signed(second))], 32);
                code.binary(Binary::Add, product, start)
            }
            ["d2i", half @ ("lo" | "hi")] => {
                require(call.float_bits(call.ty(0)?)? == 64)?;
                code.field(code.scalar(call.value(0)?, 0).bits, if half == "lo" { 0 } else { 32 }, 32)
            }
            ["lohi", "i2d"] => {
                let double = code.joined(&call.words::<2>(0)?);
                return Ok(code.value([double]));
            }
            _ => return Err(Refusal::NotListed),
        };
        self.int_result(call, number)
    }
}

impl Code<'_> {
    /// A count of the bits of a word, which either wraps or is clamped.
    fn bit_count(&mut self, mode: &str, count: Slot) -> Slot {
        if mode == "wrap" {
            return self.binary_with(Binary::And, count, 31);
        }
        let all = self.like(count, 32);
        self.first_if(IntPredicate::Ult, count, all)
    }

    /// Each of the low four nibbles of `selectors` names a byte, and with its top bit asks for only the sign of that.
    fn selected_bytes(&mut self, [low, high, selectors]: [Slot; 3]) -> Slot {
        let (choices, nibbles) = (self.fields(&[low, high], 8), self.fields(&[selectors], 4));
        let byte = |&nibble: &Slot| {
            let index = self.resize(false, nibble, 3);
            let (byte, wants_sign) = (self.chosen(index, &choices), self.compare_with(Test::Overlap, nibble, 8));
            let sign = self.binary_with(Binary::AShr, byte, 7);
            self.select(wants_sign, sign, byte)
        };
        let bytes: Slots = nibbles[..4].iter().map(byte).collect();
        self.joined(&bytes)
    }
}
