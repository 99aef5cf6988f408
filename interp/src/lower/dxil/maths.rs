//! DXIL's arithmetic.

use passproof_ir::{Flags, FloatPredicate, InstData, IntPredicate, Intrinsic, Type};

use super::{Action, Call};
use crate::lower::code::Code;
use crate::lower::instruction::Operation;
use crate::lower::{Lowering, Result};
use crate::primitive::{Binary, Conversion, FloatFn, Test, Unary};
use crate::program::{Damage, Latitude, Slot, Span};

#[derive(Clone, Copy)]
pub(super) enum Math {
    /// What an intrinsic does to this many operands.
    Float(Intrinsic, usize),
    Int(Intrinsic, usize),
    /// The operand's bits.
    Same,
    Class(u16),
    Saturate,
    /// With the maximum and the minimum to use.
    Clamp(Intrinsic, Intrinsic),
    Sign,
    Any,
    All,
    Lerp,
    FloatMad,
    IntMad,
    /// Of the first half of this many operands with the second half.
    Dot(usize),
    IntDot,
    /// These two begin with what they add to.
    Dot2Add,
    Dot4Add {
        signed: bool,
    },
    CountBits,
    FirstBitLow,
    /// DXIL counts its position from the top, and SPIR-V from the bottom.
    FirstBitHigh {
        signed: bool,
        from_top: bool,
    },
    /// The high half, and then the low one.
    WideProduct {
        signed: bool,
    },
    QuotientAndRemainder,
    Msad,
    /// These two begin with the width and the offset of the field.
    ExtractField {
        signed: bool,
    },
    InsertField,
    MakeDouble,
    SplitDouble,
    ToHalfBits,
    FromHalfBits,
    UnpackHalves,
    /// These two begin with their mode, which has been decoded. Packing may first clamp each value to a range.
    UnpackBytes {
        signed: bool,
    },
    PackBytes {
        range: Option<(i16, i16)>,
    },
}

impl Math {
    /// The action, if the call has as many operands as this takes, and of its types.
    pub(super) fn action(self, call: Call) -> Option<Action> {
        use Math::*;
        let skipped = usize::from(matches!(self, UnpackBytes { .. } | PackBytes { .. }));
        let (types, first) = (&call.lowering.module.types, call.ty(skipped)?);
        let (is_float, is_int) =
            (types.float_bits(first).is_some(), types.int_bits(first).is_some_and(|bits| bits <= 64));
        let (count, fits) = match self {
            Float(Intrinsic::Cross, count) => (count, is_float && types.leaf_count(first) == 3),
            Float(_, count) | Dot(count) => (count, is_float),
            Int(_, count) => (count, is_int),
            Same | Sign | Any | All => (1, is_float || is_int),
            Class(_) | Saturate => (1, is_float),
            Lerp | FloatMad | Clamp(Intrinsic::MaxNum, _) => (3, is_float),
            CountBits | FirstBitLow | FirstBitHigh { .. } | FromHalfBits => (1, is_int),
            UnpackHalves | UnpackBytes { .. } => (1, first == Type::I32),
            PackBytes { .. } => (4, first == Type::I32 || first == Type::I16),
            IntDot | QuotientAndRemainder => (2, is_int),
            IntMad | Clamp(..) | ExtractField { .. } => (3, is_int),
            InsertField => (4, is_int),
            WideProduct { .. } | MakeDouble => (2, types.scalar(first) == Type::I32),
            Msad | Dot4Add { .. } => (3, first == Type::I32),
            Dot2Add => (5, first == Type::F32),
            SplitDouble => (1, types.scalar(first) == Type::F64),
            ToHalfBits => (1, types.scalar(first) == Type::F32),
        };
        let wanted = |operand| match self {
            Dot2Add => Type::F16,
            Float(Intrinsic::Refract, _) if operand == 2 => types.scalar(first),
            _ => first,
        };
        let agree = (1..count).all(|operand| call.ty(skipped + operand) == Some(wanted(operand)));
        (fits && agree && call.operation.args.len() == skipped + count && call.is_numbers(call.operation.data.ty))
            .then_some(Action::Math(self))
    }
}

impl Lowering<'_> {
    pub(super) fn math(&mut self, math: Math, call: Operation) -> Result<Span> {
        // Unless a call is precise, a driver may rewrite it as it may an instruction with these flags.
        let relaxed = Flags::REASSOC | Flags::CONTRACT | Flags::ARCP | Flags::NSZ | Flags::AFN;
        let flags = call.data.flags | if call.data.flags.contains(Flags::PRECISE) { Flags::empty() } else { relaxed };
        let call = Operation { data: &InstData { flags, ..*call.data }, ..call };
        let (args, mode) = (call.args, self.mode_of(call));
        let is_float = self.module.types.float_bits(self.type_of(call.operands[0])).is_some();
        let bits = self.bits(call.data.ty);
        let product = |code: &mut Code, [a, b]: [Slot; 2]| code.float_in(mode, FloatFn::Mul, &[a, b]);
        let sum = |code: &mut Code, a, b| code.float_in(mode, FloatFn::Add, &[a, b]);
        Ok(match math {
            Math::Float(intrinsic, _) | Math::Int(intrinsic, _) => self.bare_intrinsic(intrinsic, call)?,
            Math::UnpackHalves => self.bare_intrinsic(Intrinsic::UnpackHalf2x16, call)?,
            Math::UnpackBytes { signed } => {
                let (word, lane) = (self.code.scalar(args[1], 0).bits, self.scalars_of(call.data.ty)[0].0);
                let bits = self.bits(lane);
                self.code.build(4, |code, byte| {
                    let extended = code.byte_of(signed, word, byte as u128);
                    code.resize(signed, extended, bits)
                })
            }
            Math::PackBytes { range } => {
                let values = self.concatenate(&args[1..]);
                let bytes = self.code.lanewise([values], |code, [mut value]| {
                    if let Some((least, most)) = range {
                        let [least, most] = [least, most].map(|bound| code.like(value, bound as u128));
                        let raised = code.first_if(IntPredicate::Sgt, value, least);
                        value = code.first_if(IntPredicate::Slt, raised, most);
                    }
                    code.resize(false, value, 8)
                });
                self.bitcast(bytes, 32)
            }
            Math::Same => args[0],
            Math::Class(classes) => {
                self.code.lanewise([args[0]], |code, [a]| code.compare_with(Test::Class, a, classes.into()))
            }
            Math::Saturate => self.code.lanewise([args[0]], |code, [a]| {
                let (zero, one) = (code.float_like(a, 0.0), code.float_like(a, 1.0));
                let raised = code.float_in(mode, FloatFn::MaxNum, &[a, zero]);
                code.float_in(mode, FloatFn::MinNum, &[raised, one])
            }),
            Math::Clamp(max, min) => {
                let raised = self.bare_intrinsic(max, Operation { args: &args[..2], ..call })?;
                self.bare_intrinsic(min, Operation { args: &[raised, args[2]], ..call })?
            }
            Math::Sign => self.code.lanewise([args[0]], |code, [a]| {
                let (zero, less) =
                    (code.like(a, 0), if is_float { Test::Float(FloatPredicate::Olt) } else { Test::Slt });
                let [above, below] = [(zero, a), (a, zero)].map(|(a, b)| {
                    let holds = code.compare(less, a, b);
                    code.resize(false, holds, bits)
                });
                code.binary(Binary::Sub, above, below)
            }),
            Math::Any | Math::All => {
                let test = if is_float { Test::Float(FloatPredicate::Une) } else { Test::Ne };
                let truths = self.code.lanewise([args[0]], |code, [a]| code.compare_with(test, a, 0));
                self.reduce(truths, |code, a, b| {
                    code.binary(if matches!(math, Math::Any) { Binary::Or } else { Binary::And }, a, b)
                })
            }
            Math::Lerp => self.code.lanewise([args[0], args[1], args[2]], |code, [from, to, share]| {
                let distance = code.float_in(mode, FloatFn::Sub, &[to, from]);
                let moved = product(code, [share, distance]);
                sum(code, from, moved)
            }),
            Math::FloatMad => self.code.lanewise([args[0], args[1], args[2]], |code, [a, b, c]| {
                let product = product(code, [a, b]);
                sum(code, product, c)
            }),
            Math::Dot(count) => {
                let halves = [&args[..count / 2], &args[count / 2..]].map(|half| self.concatenate(half));
                let products = self.code.lanewise(halves, product);
                self.reduce(products, sum)
            }
            Math::Dot2Add => {
                let halves = [&args[1..3], &args[3..5]].map(|half| self.concatenate(half));
                let products = self.code.lanewise(halves, |code, factors| {
                    let factors = factors.map(|a| code.convert(Conversion::FloatToFloat, Latitude::empty(), a, 32));
                    product(code, factors)
                });
                let terms = self.concatenate(&[products, args[0]]);
                self.reduce(terms, sum)
            }
            Math::ToHalfBits => self.code.lanewise([args[0]], |code, [a]| {
                // The direction of rounding is the hardware's.
                let half = code.convert(Conversion::FloatToFloat, mode.latitude | Latitude::REGROUP, a, 16);
                code.resize(false, half, bits)
            }),
            Math::FromHalfBits => self.code.lanewise([args[0]], |code, [a]| {
                let half = code.resize(false, a, 16);
                code.convert(Conversion::FloatToFloat, Latitude::empty(), half, 32)
            }),
            Math::WideProduct { signed } => {
                let halves =
                    self.bare_intrinsic(if signed { Intrinsic::SMulExtended } else { Intrinsic::UMulExtended }, call)?;
                self.concatenate(&[halves.part(args[0].len(), args[0].len()), halves.part(0, args[0].len())])
            }
            Math::ExtractField { signed } => {
                let [offset, count] = self.field(args);
                let intrinsic = if signed { Intrinsic::BitFieldSExtract } else { Intrinsic::BitFieldUExtract };
                self.bare_intrinsic(intrinsic, Operation { args: &[args[2], offset, count], ..call })?
            }
            Math::InsertField => {
                let [offset, count] = self.field(args);
                self.bare_intrinsic(
                    Intrinsic::BitFieldInsert,
                    Operation { args: &[args[3], args[2], offset, count], ..call },
                )?
            }
            _ => self.integer_math(math, args, bits),
        })
    }

    fn integer_math(&mut self, math: Math, args: &[Span], bits: u8) -> Span {
        let code = &mut self.code;
        match math {
            Math::IntMad => code.lanewise([args[0], args[1], args[2]], |code, [a, b, c]| code.multiply_add(a, b, c)),
            Math::IntDot => {
                let products = code.lanewise([args[0], args[1]], |code, [a, b]| code.binary(Binary::Mul, a, b));
                self.reduce(products, |code, a, b| code.binary(Binary::Add, a, b))
            }
            Math::Dot4Add { signed } => code.lanewise([args[0], args[1], args[2]], |code, [start, a, b]| {
                (0..4).fold(start, |sum, byte| {
                    let [a, b] = [a, b].map(|word| code.byte_of(signed, word, byte));
                    code.multiply_add(a, b, sum)
                })
            }),
            Math::CountBits => code.lanewise([args[0]], |code, [a]| {
                let count = code.unary(Unary::CountOnes, a);
                code.resize(false, count, bits)
            }),
            Math::FirstBitLow => code.lanewise([args[0]], |code, [a]| code.first_bit(Unary::TrailingZeros, a, bits)),
            Math::FirstBitHigh { signed, from_top } => code.lanewise([args[0]], |code, [a]| {
                let sign = if signed {
                    code.binary_with(Binary::AShr, a, (code.width(a) - 1).into())
                } else {
                    code.like(a, 0)
                };
                let unlike_sign = code.binary(Binary::Xor, a, sign);
                let position = code.first_bit(Unary::LeadingZeros, unlike_sign, bits);
                if from_top {
                    return position;
                }
                let (top, is_none) =
                    (code.constant(bits, (code.width(a) - 1).into()), code.compare_with(Test::Eq, unlike_sign, 0));
                let from_bottom = code.binary(Binary::Sub, top, position);
                code.select(is_none, position, from_bottom)
            }),
            Math::QuotientAndRemainder => {
                let results = [Binary::UDiv, Binary::URem].map(|op| {
                    code.lanewise([args[0], args[1]], |code, [a, b]| {
                        let (result, by_zero, ones) =
                            (code.binary(op, a, b), code.compare_with(Test::Eq, b, 0), code.like(a, u128::MAX));
                        code.select(by_zero, ones, result)
                    })
                });
                self.concatenate(&results)
            }
            Math::Msad => code.lanewise([args[0], args[1], args[2]], |code, [reference, source, start]| {
                code.msad(reference, source, start)
            }),
            Math::MakeDouble => code.lanewise([args[0], args[1]], |code, words| {
                let [low, high] = words.map(|word| code.resize(false, word, 64));
                let high = code.binary_with(Binary::Shl, high, 32);
                code.binary(Binary::Or, low, high)
            }),
            _ => {
                let words = [0, 32].map(|start| {
                    code.lanewise([args[0]], |code, [a]| {
                        let moved = code.binary_with(Binary::LShr, a, start);
                        code.resize(false, moved, 32)
                    })
                });
                self.concatenate(&words)
            }
        }
    }

    /// The offset and width of a bit field. Only the low bits of each count, and a field that would pass the top ends there.
    fn field(&mut self, args: &[Span]) -> [Span; 2] {
        let [width, offset] = [args[0], args[1]].map(|bound| {
            self.code.lanewise([bound], |code, [bound]| code.binary_with(Binary::URem, bound, code.width(bound).into()))
        });
        let width = self.code.lanewise([width, offset], |code, [width, offset]| {
            let bits = code.like(offset, code.width(offset).into());
            let room = code.binary(Binary::Sub, bits, offset);
            code.first_if(IntPredicate::Ult, width, room)
        });
        [offset, width]
    }
}

impl Code<'_> {
    fn multiply_add(&mut self, a: Slot, b: Slot, c: Slot) -> Slot {
        let product = self.binary(Binary::Mul, a, b);
        self.binary(Binary::Add, product, c)
    }

    fn byte_of(&mut self, signed: bool, word: Slot, byte: u128) -> Slot {
        let moved = self.binary_with(Binary::LShr, word, byte * 8);
        let byte = self.resize(false, moved, 8);
        self.resize(signed, byte, self.width(word))
    }

    /// All ones if no bit is set.
    fn first_bit(&mut self, count: Unary, a: Slot, bits: u8) -> Slot {
        let (zeros, is_zero) = (self.unary(count, a), self.compare_with(Test::Eq, a, 0));
        let (position, none) = (self.resize(false, zeros, bits), self.constant(bits, u128::MAX));
        self.select(is_zero, none, position)
    }

    /// `start` plus the distances between the bytes, where the reference's is not zero. Overflow may wrap or saturate.
    fn msad(&mut self, reference: Slot, source: Slot, start: Slot) -> Slot {
        let zero = self.like(start, 0);
        let total = (0..4).fold(zero, |total, byte| {
            let [a, b] = [reference, source].map(|word| self.byte_of(false, word, byte));
            let (larger, smaller) = (self.first_if(IntPredicate::Ugt, a, b), self.first_if(IntPredicate::Ult, a, b));
            let (distance, is_masked) = (self.binary(Binary::Sub, larger, smaller), self.compare(Test::Eq, a, zero));
            let counted = self.select(is_masked, zero, distance);
            self.binary(Binary::Add, total, counted)
        });
        let sum = self.binary(Binary::Add, start, total);
        self.damage_if(Damage::Unspecified, sum, Test::UAddOverflows, start, total)
    }
}
