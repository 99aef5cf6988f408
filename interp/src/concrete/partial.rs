//! Operations on values with unspecified bits. A bit of a result is specified only if every choice agrees on it.

use smallvec::{SmallVec, smallvec};

use crate::primitive::{Binary, Format, Test, Unary, Word, resize};

/// A value of which some bits may be anything. Under those, `bits` holds one possibility.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Partial<W> {
    pub bits: W,
    pub open: W,
}

impl<W: Word> Partial<W> {
    pub fn exact(bits: W) -> Self {
        Partial { bits, open: W::zero() }
    }

    fn least(self) -> W {
        self.bits & !self.open
    }

    fn most(self) -> W {
        self.bits | self.open
    }

    /// The value that may be this one or `other`.
    pub fn or(self, other: Self) -> Self {
        Partial { bits: self.bits, open: self.open | other.open | (self.bits ^ other.bits) }
    }

    /// The floats that stand for all that this value may be, if they are few. One quiet NaN stands for all.
    pub fn floats(self, format: Format) -> Option<SmallVec<[u64; 2]>> {
        let (least, open) = (self.least().low(), self.open.low());
        let quiet_nan = format.infinity() | format.quiet();
        if open == 0 || least & quiet_nan == quiet_nan {
            return Some(smallvec![self.bits.low()]);
        }
        (open == format.sign()).then(|| smallvec![self.bits.low(), self.bits.low() ^ open])
    }
}

/// Every bit at or below the highest one set in `a`.
pub(super) fn smear<W: Word>(a: W) -> W {
    if a.is_zero() { a } else { !W::zero() >> a.leading_zeros() as usize }
}

/// The unspecified bits of the result.
pub(super) fn unary<W: Word>(op: Unary, bits: u8, a: Partial<W>) -> W {
    match op {
        Unary::ReverseBits | Unary::ReverseBytes => op.apply(bits, a.open),
        _ => smear(W::of(bits.into())) & W::mask(bits),
    }
}

/// The unspecified bits of the result.
pub(super) fn binary<W: Word>(op: Binary, bits: u8, a: Partial<W>, b: Partial<W>) -> W {
    let (either, all) = (a.open | b.open, W::mask(bits));
    match op {
        Binary::And => either & a.most() & b.most(),
        Binary::Or => either & !a.least() & !b.least(),
        Binary::Xor => either,
        // A carry is open where the smallest and the largest result disagree.
        Binary::Add => either | (op.apply(bits, a.least(), b.least()) ^ op.apply(bits, a.most(), b.most())),
        Binary::Sub => either | (op.apply(bits, a.least(), b.most()) ^ op.apply(bits, a.most(), b.least())),
        Binary::Mul => {
            let lowest = |x: Partial<W>, y: Partial<W>| x.open.trailing_zeros() + y.most().trailing_zeros();
            let first = lowest(a, b).min(lowest(b, a));
            if first >= bits.into() { W::zero() } else { (all << first as usize) & all }
        }
        Binary::Shl | Binary::LShr | Binary::AShr if b.open.is_zero() => op.apply(bits, a.open, b.bits),
        Binary::URem if !b.least().is_zero() => smear(b.most() - W::one()),
        _ => all,
    }
}

/// Whether the test holds, or `None` if that may depend on the unspecified bits.
pub(super) fn test<W: Word>(test: Test, bits: u8, a: Partial<W>, b: Partial<W>) -> Option<bool> {
    let agreed = |one: bool, other: bool| (one == other).then_some(one);
    let between = |a: Partial<W>, b: Partial<W>, test: Test| {
        agreed(test.holds(bits, a.least(), b.most()), test.holds(bits, a.most(), b.least()))
    };
    let unsigned = |x: Partial<W>| Partial { bits: x.bits ^ W::sign(bits), ..x };
    if (a.open | b.open).is_zero() {
        return Some(test.holds(bits, a.bits, b.bits));
    }
    match test {
        Test::Eq | Test::Ne => (!((a.bits ^ b.bits) & !a.open & !b.open).is_zero()).then_some(test == Test::Ne),
        Test::Ult | Test::Ule => between(a, b, test),
        Test::Slt => between(unsigned(a), unsigned(b), Test::Ult),
        Test::Sle => between(unsigned(a), unsigned(b), Test::Ule),
        Test::Overlap | Test::UAddOverflows | Test::UMulOverflows => {
            agreed(test.holds(bits, a.least(), b.least()), test.holds(bits, a.most(), b.most()))
        }
        Test::SAddOverflows | Test::SSubOverflows | Test::SMulOverflows => {
            // Each is monotonic in either operand, so the corners hold the extremes.
            let ends = |x: Partial<W>| [unsigned(x).least(), unsigned(x).most()].map(|end| end ^ W::sign(bits));
            (!ends(a).iter().any(|&a| ends(b).iter().any(|&b| test.holds(bits, a, b)))).then_some(false)
        }
        Test::Float(_) | Test::Class => {
            let (a, b) = (a.floats(Format(bits))?, b.floats(Format(bits))?);
            let first = test.holds(bits, a[0], b[0]);
            a.iter().all(|&a| b.iter().all(|&b| test.holds(bits, a, b) == first)).then_some(first)
        }
    }
}

/// The unspecified bits of the result.
pub(super) fn resized<W: Word>(signed: bool, bits: u8, to_bits: u8, a: Partial<W>) -> W {
    resize(signed, bits, to_bits, a.open)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BITS: u8 = 4;

    fn choices(value: Partial<u64>) -> impl Iterator<Item = u64> + Clone {
        (0..1 << BITS).filter(move |choice| (choice ^ value.bits) & !value.open == 0)
    }

    fn for_all_pairs(check: impl Fn(Partial<u64>, Partial<u64>)) {
        let values = || {
            (0..256)
                .map(|code| Partial { bits: code & 15, open: code >> 4 })
                .filter(|value| value.bits & value.open == 0)
        };
        values().for_each(|a| values().for_each(|b| check(a, b)));
    }

    #[test]
    fn specified_bits_are_the_same_for_every_choice() {
        use Binary::*;
        for op in [Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor] {
            for_all_pairs(|a, b| {
                let (result, open) = (op.apply(BITS, a.bits, b.bits), binary(op, BITS, a, b));
                for (x, y) in choices(a).flat_map(|x| choices(b).map(move |y| (x, y))) {
                    assert_eq!((op.apply(BITS, x, y) ^ result) & !open, 0, "{op:?} of {a:?} and {b:?} at {x} and {y}");
                }
            });
        }
    }

    #[test]
    fn a_decided_test_holds_for_every_choice() {
        use Test::*;
        for which in [
            Eq,
            Ne,
            Ult,
            Ule,
            Slt,
            Sle,
            Overlap,
            UAddOverflows,
            SAddOverflows,
            SSubOverflows,
            UMulOverflows,
            SMulOverflows,
        ] {
            for_all_pairs(|a, b| {
                let Some(answer) = test(which, BITS, a, b) else { return };
                assert!(
                    choices(a).all(|x| choices(b).all(|y| which.holds(BITS, x, y) == answer)),
                    "{which:?} of {a:?} and {b:?}"
                );
            });
        }
    }
}
