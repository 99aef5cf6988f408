//! Integer operations, total in the way that SMT-LIB's are.

use num_traits::{PrimInt, WrappingAdd, WrappingMul, WrappingSub};

pub trait Word: PrimInt + WrappingAdd + WrappingSub + WrappingMul + Default + std::fmt::Debug + Send {
    const BITS: u8;

    /// The low bits of `value`.
    fn narrow(value: u128) -> Self;

    fn widen(self) -> u128;

    #[inline(always)]
    fn of(value: u64) -> Self {
        Self::narrow(value.into())
    }

    #[inline(always)]
    fn low(self) -> u64 {
        self.widen() as u64
    }

    /// The lowest `bits` bits set; `bits` is not zero.
    #[inline(always)]
    fn mask(bits: u8) -> Self {
        !Self::zero() >> usize::from(Self::BITS.wrapping_sub(bits) & (Self::BITS - 1))
    }

    #[inline(always)]
    fn sign(bits: u8) -> Self {
        Self::one() << usize::from(bits.wrapping_sub(1) & (Self::BITS - 1))
    }
}

macro_rules! words {
    ($($word:ty)*) => {$(
        impl Word for $word {
            const BITS: u8 = <$word>::BITS as u8;

            #[inline(always)]
            fn narrow(value: u128) -> Self {
                value as $word
            }

            #[inline(always)]
            fn widen(self) -> u128 {
                self.into()
            }
        }
    )*};
}

words!(u64 u128);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    CountOnes,
    /// These two give the width for zero.
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    /// The width is a whole number of bytes.
    ReverseBytes,
}

impl Unary {
    pub fn apply<W: Word>(self, bits: u8, a: W) -> W {
        let unused = W::BITS - bits;
        match self {
            Unary::CountOnes => W::of(a.count_ones().into()),
            Unary::LeadingZeros => W::of((a.leading_zeros() - u32::from(unused)).into()),
            Unary::TrailingZeros => W::of(a.trailing_zeros().min(bits.into()).into()),
            Unary::ReverseBits => a.reverse_bits() >> unused.into(),
            Unary::ReverseBytes => a.swap_bytes() >> unused.into(),
        }
    }
}

/// Each is SMT-LIB's `bv` operation of the same name: an oversized shift shifts everything out, a division by zero
/// gives all ones (or 1, for a negative signed dividend), and a remainder by zero gives the dividend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    And,
    Or,
    Xor,
}

impl Binary {
    #[inline(always)]
    pub fn apply<W: Word>(self, bits: u8, a: W, b: W) -> W {
        let (mask, sign) = (W::mask(bits), W::sign(bits));
        let amount = |b: W| (b.low() & u64::from(W::BITS - 1)) as usize;
        let negated_if = |negative: bool, x: W| if negative { W::zero().wrapping_sub(&x) & mask } else { x };
        match self {
            Binary::Add => a.wrapping_add(&b) & mask,
            Binary::Sub => a.wrapping_sub(&b) & mask,
            // Vector units multiply 32-bit factors much faster.
            Binary::Mul if bits <= 32 => W::of(u64::from(a.low() as u32) * u64::from(b.low() as u32)) & mask,
            Binary::Mul => a.wrapping_mul(&b) & mask,
            Binary::UDiv => a.checked_div(&b).unwrap_or(mask),
            Binary::URem if b.is_zero() => a,
            Binary::URem => a % b,
            Binary::SDiv => {
                let quotient = magnitude(bits, a).checked_div(&magnitude(bits, b)).unwrap_or(mask);
                negated_if((a ^ b) >= sign, quotient)
            }
            Binary::SRem if b.is_zero() => a,
            Binary::SRem => negated_if(a >= sign, magnitude(bits, a) % magnitude(bits, b)),
            Binary::Shl | Binary::LShr if b >= W::of(bits.into()) => W::zero(),
            Binary::Shl => (a << amount(b)) & mask,
            Binary::LShr => a >> amount(b),
            Binary::AShr => {
                let by = amount(b.min(W::of(u64::from(bits) - 1)));
                ((a ^ sign) >> by).wrapping_sub(&(sign >> by)) & mask
            }
            Binary::And => a & b,
            Binary::Or => a | b,
            Binary::Xor => a ^ b,
        }
    }
}

/// The absolute value of `a`, read as signed.
#[inline(always)]
pub(super) fn magnitude<W: Word>(bits: u8, a: W) -> W {
    if a >= W::sign(bits) { W::zero().wrapping_sub(&a) & W::mask(bits) } else { a }
}

#[inline(always)]
pub fn resize<W: Word>(signed: bool, bits: u8, to_bits: u8, a: W) -> W {
    let sign = if signed { W::sign(bits) } else { W::zero() };
    (a ^ sign).wrapping_sub(&sign) & W::mask(to_bits)
}
