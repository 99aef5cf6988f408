//! Fields of words, and the products that are made of them.

use passproof_ir::IntPredicate;
use smallvec::SmallVec;

use super::code::Code;
use crate::primitive::{Binary, Test, Word};
use crate::program::Slot;

impl Code<'_> {
    pub fn is_nonzero(&mut self, a: Slot) -> Slot {
        if self.width(a) == 1 { a } else { self.compare_with(Test::Ne, a, 0) }
    }

    /// `bits` bits of `word` from bit `start` on, in a slot of that width.
    pub fn field(&mut self, word: Slot, start: u8, bits: u8) -> Slot {
        let moved = self.binary_with(Binary::LShr, word, start.into());
        self.resize(false, moved, bits)
    }

    /// All the fields of `bits` bits in `words`, from the lowest on.
    pub fn fields(&mut self, words: &[Slot], bits: u8) -> SmallVec<[Slot; 8]> {
        let mut fields = SmallVec::new();
        for &word in words {
            fields.extend((0..self.width(word) / bits).map(|index| self.field(word, index * bits, bits)));
        }
        fields
    }

    /// The word that has these fields, from the lowest on.
    pub fn joined(&mut self, fields: &[Slot]) -> Slot {
        let bits = fields.iter().map(|&field| self.width(field)).sum();
        let (mut word, mut start) = (self.constant(bits, 0), 0);
        for &field in fields {
            let wide = self.resize(false, field, bits);
            let moved = self.binary_with(Binary::Shl, wide, start);
            (word, start) = (self.binary(Binary::Or, word, moved), start + u128::from(self.width(field)));
        }
        word
    }

    /// The one of `choices` that `index` names, or else the last.
    pub fn chosen(&mut self, index: Slot, choices: &[Slot]) -> Slot {
        let last = choices.len() - 1;
        (0..last).rev().fold(choices[last], |otherwise, number| {
            let is_it = self.compare_with(Test::Eq, index, number as u128);
            self.select(is_it, choices[number], otherwise)
        })
    }

    /// `op` on two integers that are first extended to `bits` bits.
    pub fn widened(&mut self, op: Binary, signed: bool, operands: [Slot; 2], bits: u8) -> Slot {
        let [a, b] = operands.map(|operand| self.resize(signed, operand, bits));
        self.binary(op, a, b)
    }

    /// The upper half of a product.
    pub fn high_product(&mut self, signed: bool, factors: [Slot; 2]) -> Slot {
        let bits = self.width(factors[0]);
        let product = self.widened(Binary::Mul, signed, factors, bits * 2);
        self.field(product, bits, bits)
    }

    /// The product of the low 24 bits of two words, in `bits` bits.
    pub fn product_of_24(&mut self, signed: bool, factors: [Slot; 2], bits: u8) -> Slot {
        let factors = factors.map(|factor| {
            let low = self.resize(false, factor, 24);
            self.resize(signed, low, bits.max(24))
        });
        let product = self.binary(Binary::Mul, factors[0], factors[1]);
        self.resize(false, product, bits)
    }

    /// The sum of the products of two lists, modulo two to the power of `bits`. Each list says whether it is signed.
    pub fn dot_product(&mut self, [(a, a_is_signed), (b, b_is_signed)]: [(&[Slot], bool); 2], bits: u8) -> Slot {
        let zero = self.constant(bits, 0);
        a.iter().zip(b).fold(zero, |sum, (&a, &b)| {
            let (a, b) = (self.resize(a_is_signed, a, bits), self.resize(b_is_signed, b, bits));
            let product = self.binary(Binary::Mul, a, b);
            self.binary(Binary::Add, sum, product)
        })
    }

    /// The integer of `bits` bits that is nearest to `a`. Each of the two may be signed.
    pub fn saturated(&mut self, a: Slot, is_signed: bool, bits: u8, signed: bool) -> Slot {
        let (own, most) = (self.width(a), u128::mask(bits) >> u8::from(signed));
        let mut value = a;
        if is_signed && (!signed || bits < own) {
            let least = self.like(a, if signed { !most } else { 0 });
            value = self.first_if(IntPredicate::Sgt, value, least);
        }
        if most < u128::mask(own) >> u8::from(is_signed) {
            let most = self.like(a, most);
            value = self.first_if(if is_signed { IntPredicate::Slt } else { IntPredicate::Ult }, value, most);
        }
        self.resize(is_signed, value, bits)
    }

    /// How far apart two integers are.
    pub fn distance(&mut self, signed: bool, a: Slot, b: Slot) -> Slot {
        let is_below = self.compare(if signed { Test::Slt } else { Test::Ult }, a, b);
        let (down, up) = (self.binary(Binary::Sub, a, b), self.binary(Binary::Sub, b, a));
        self.select(is_below, up, down)
    }

    /// `a`, with all its bits flipped if it is negative.
    pub fn unlike_sign(&mut self, a: Slot) -> Slot {
        let signs = self.binary_with(Binary::AShr, a, u128::from(self.width(a)) - 1);
        self.binary(Binary::Xor, a, signs)
    }
}
