//! What is known of a term's value whatever its variables are: some of its bits, and a range.

use passproof_ir::sign_extend;

use super::{Kind, Node, Term, Terms, mask};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    pub zeros: u128,
    pub ones: u128,
    /// The bounds of the unsigned value.
    pub min: u128,
    pub max: u128,
}

impl Facts {
    pub(super) fn exactly(width: u32, value: u128) -> Facts {
        Facts { zeros: !value & mask(width), ones: value, min: value, max: value }
    }

    const NONE: Facts = Facts { zeros: 0, ones: 0, min: 0, max: u128::MAX };

    fn bits(zeros: u128, ones: u128) -> Facts {
        Facts { zeros, ones, ..Facts::NONE }
    }

    fn range(min: u128, max: u128) -> Facts {
        Facts { min, max, ..Facts::NONE }
    }

    /// Lets the bits and the range inform each other.
    fn tightened(self, width: u32) -> Facts {
        let (zeros, ones) = (self.zeros & mask(width), self.ones & mask(width));
        let (min, max) = (self.min.max(ones), self.max.min(!zeros & mask(width)));
        let shared = !mask(128 - (min ^ max).leading_zeros()) & mask(width);
        Facts { zeros: zeros | (shared & !min), ones: ones | (shared & min), min, max }
    }

    /// How many of the lowest bits are known.
    pub fn known_low_bits(&self) -> u32 {
        (self.zeros | self.ones).trailing_ones()
    }

    /// The facts of a sum or product whose low bits are those of `combine` on the operands' low bits.
    fn low_bits_of(a: &Facts, b: &Facts, combine: fn(u128, u128) -> u128) -> Facts {
        let known = mask(a.known_low_bits().min(b.known_low_bits()));
        let value = combine(a.ones, b.ones);
        Facts::bits(!value & known, value & known)
    }
}

impl Terms {
    pub(super) fn infer(&self, node: &Node) -> Facts {
        let Node { kind, width, args } = *node;
        let all = mask(width);
        let of = |at: usize| self.facts(args[at]);
        let facts = match kind {
            Kind::Not => Facts { zeros: of(0).ones, ones: of(0).zeros, min: all - of(0).max, max: all - of(0).min },
            Kind::And => Facts {
                max: of(0).max.min(of(1).max),
                ..Facts::bits(of(0).zeros | of(1).zeros, of(0).ones & of(1).ones)
            },
            Kind::Or => Facts::bits(of(0).zeros & of(1).zeros, of(0).ones | of(1).ones),
            Kind::Xor => {
                let (a, b) = (of(0), of(1));
                Facts::bits((a.zeros & b.zeros) | (a.ones & b.ones), (a.zeros & b.ones) | (a.ones & b.zeros))
            }
            Kind::Add => {
                let (a, b) = (of(0), of(1));
                let low = Facts::low_bits_of(a, b, u128::wrapping_add);
                // The range holds if either all sums wrap or none does.
                let alike = (a.min > all - b.min) == (a.max > all - b.max);
                let (min, max) = (a.min.wrapping_add(b.min) & all, a.max.wrapping_add(b.max) & all);
                if alike { Facts { min, max, ..low } } else { low }
            }
            Kind::Mul => {
                let (a, b) = (of(0), of(1));
                let mut low = Facts::low_bits_of(a, b, u128::wrapping_mul);
                low.zeros |= mask(a.zeros.trailing_ones() + b.zeros.trailing_ones());
                let max = a.max.checked_mul(b.max).filter(|&max| max <= all);
                max.map_or(low, |max| Facts { min: a.min * b.min, max, ..low })
            }
            Kind::UDiv if of(1).min > 0 => Facts::range(of(0).min / of(1).max, of(0).max / of(1).min),
            Kind::URem if of(1).min > 0 => Facts::range(0, of(0).max.min(of(1).max - 1)),
            Kind::LShr => Facts::range(0, of(0).max),
            Kind::Ite => {
                let (a, b, test) = (of(1), of(2), self[args[0]]);
                let is_bounded = test.kind == Kind::Ult && test.args[0] == args[1];
                let most = if is_bounded { a.max.min(self.facts(test.args[1]).max) } else { a.max };
                Facts { zeros: a.zeros & b.zeros, ones: a.ones & b.ones, min: a.min.min(b.min), max: most.max(b.max) }
            }
            Kind::Extract(low) => {
                let bits = Facts::bits(of(0).zeros >> low, of(0).ones >> low);
                let (min, max) = (of(0).min >> low, of(0).max >> low);
                if min & !all == max & !all { Facts { min: min & all, max: max & all, ..bits } } else { bits }
            }
            Kind::Concat => {
                let (high, low, shift) = (of(0), of(1), self.width(args[1]));
                let join = |field: fn(&Facts) -> u128| field(high) << shift | field(low);
                Facts { zeros: join(|f| f.zeros), ones: join(|f| f.ones), min: join(|f| f.min), max: join(|f| f.max) }
            }
            Kind::SExt => {
                let extend = |value| sign_extend(value, self.width(args[0])) as u128 & all;
                let &Facts { zeros, ones, min, max } = of(0);
                Facts { zeros: extend(zeros), ones: extend(ones), min: extend(min), max: extend(max) }
            }
            Kind::Instance { .. } => *of(0),
            _ => Facts::NONE,
        };
        facts.tightened(width)
    }

    /// The bounds of the signed value.
    pub fn signed_range(&self, term: Term) -> (i128, i128) {
        let Node { kind, width, args } = self[term];
        let (min, max) = (sign_extend(self.facts(term).min, width), sign_extend(self.facts(term).max, width));
        match kind {
            _ if (min < 0) == (max < 0) => (min, max),
            Kind::SExt => self.signed_range(args[0]),
            Kind::Concat if self.width(args[1]) < 127 => {
                let ((min, max), shift) = (self.signed_range(args[0]), self.width(args[1]));
                (min << shift, max << shift | self.facts(args[1]).max as i128)
            }
            _ => (-1 << (width - 1), mask(width - 1) as i128),
        }
    }

    pub fn is_non_negative(&self, term: Term) -> bool {
        self.facts(term).max <= mask(self.width(term) - 1)
    }
}
