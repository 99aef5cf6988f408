//! Constants, rich in the values at which arithmetic changes its behaviour.

use passproof_ir::{ConstKind, EntityRef, Type, TypeKind, Value, float_bits};
use smallvec::SmallVec;

use super::floats::ordinary_float;
use super::{Builder, Phase, Risk};
use crate::choices::Choices;
use crate::{Features, odds};

/// Sums and products of a few of these are exact, so they can be compared however they are regrouped.
const SMALL_FLOATS: [f64; 16] = [0.0, 1.0, 1.0, -1.0, 2.0, 2.0, -2.0, 0.5, 0.5, -0.5, 4.0, 0.25, 3.0, -3.0, 1.5, 5.0];

const EDGE_FLOATS: [f64; 16] = [
    -0.0,
    0.1,
    1.0 / 3.0,
    -2.5,
    1e-5,
    1e-7,
    1e-40,
    255.0,
    65504.0,
    65520.0,
    16_777_216.0,
    2_147_483_648.0,
    -1e20,
    f32::MAX as f64,
    f64::INFINITY,
    f64::NAN,
];

/// An integer whose bits above `width` are the caller's to drop.
pub(crate) fn draw_int(choose: &mut Choices, width: u32) -> u128 {
    let sign = 1u128 << (width - 1);
    match choose.below(16) {
        0 => 0,
        1 | 2 => 1,
        3 => u128::MAX,
        4..=7 => choose.between(2, 12) as u128,
        8 => (choose.between(2, 12) as u128).wrapping_neg(),
        9 | 10 => 1 << choose.below(width as usize),
        11 => (1 << choose.below(width as usize)) - 1,
        12 => u128::MAX << choose.below(width as usize),
        13 => choose.pick(&[sign, sign, sign - 1, sign + 1]),
        14 => 1 << (width / 2) | choose.below(4) as u128,
        _ => u128::from(choose.word()) * (1 << 64 | 1),
    }
}

/// Small numbers by their type and value. Most constants repeat, and this is cheaper than asking the module again.
pub(super) type RecentConstants = [Option<(Type, u8, Value)>; 128];

impl Builder<'_, '_> {
    /// The scalar with these bits, or a vector of it.
    #[inline]
    pub(super) fn bits(&mut self, ty: Type, bits: u128) -> Value {
        let Ok(small) = u8::try_from(bits) else { return self.module.bits(ty, bits) };
        let slot = (ty.index() * 37 + usize::from(small)) % self.recent_constants.len();
        match &mut self.recent_constants[slot] {
            &mut Some((old_type, old, value)) if (old_type, old) == (ty, small) => value,
            recent => recent.insert((ty, small, self.module.bits(ty, bits))).2,
        }
    }

    pub(super) fn word(&mut self, value: u32) -> Value {
        self.bits(Type::I32, value.into())
    }

    /// A constant for an instruction to use, which may be one that the pipeline can specialise.
    pub(super) fn literal(&mut self, ty: Type) -> Value {
        let odds = if self.demand.phase == Phase::Specialised {
            odds::SPECIALISED_OPERAND
        } else {
            odds::SPECIALISED_CONSTANT
        };
        let specialised = if self.sometimes(Features::SPEC_CONSTANTS, odds) { self.spec_constant(ty) } else { None };
        specialised.unwrap_or_else(|| self.constant(ty))
    }

    pub(super) fn constant(&mut self, ty: Type) -> Value {
        // Parts that count upward all differ, so that taking the wrong one shows.
        let counts = self.types().part_count(ty).is_some() && self.choose.flip();
        self.constant_in_style(ty, counts)
    }

    fn constant_in_style(&mut self, ty: Type, counts: bool) -> Value {
        let count = self.types().part_count(ty);
        if self.sometimes(Features::NULL_CONSTANTS, odds::NULL_CONSTANT) || count == Some(0) || self.is_large(ty) {
            return self.null(ty);
        }
        if self.sometimes(Features::UNDEF, odds::UNDEFINED_CONSTANT) && self.accept_risk(Risk::Undefined) {
            return self.undefined(ty);
        }
        let Some(count) = count else {
            let bits = self.scalar_bits(ty, counts);
            return self.bits(ty, bits);
        };
        let splat = !counts && self.types().vector_len(ty).is_some() && self.choose.chance(odds::SPLAT_CONSTANT);
        let mut parts = SmallVec::<[Value; 8]>::new();
        for index in 0..count {
            let part = self.types().part(ty, index).unwrap_or(ty);
            parts.push(if splat && index > 0 { parts[0] } else { self.constant_in_style(part, counts) });
        }
        self.module.aggregate(ty, &parts)
    }

    /// Whether `ty` has too many scalars to spell out.
    pub(super) fn is_large(&self, ty: Type) -> bool {
        self.types().leaf_count(ty) > 64
    }

    pub(super) fn scalar_bits(&mut self, ty: Type, counts: bool) -> u128 {
        let bits = match self.types().kind(ty) {
            TypeKind::Int { bits: 1, .. } => return self.choose.below(2) as u128,
            _ if counts => self.last_constant % 29 + 1,
            TypeKind::Float { bits, .. } if self.sometimes(Features::FLOAT_CHAINS, odds::ORDINARY_FLOAT) => {
                let sign = self.choose.pick(&[1.0, 1.0, 1.0, -1.0]);
                return float_bits(sign * ordinary_float(self.choose), bits).into();
            }
            TypeKind::Float { bits, .. } => {
                let exact = if self.recipe.spirv { self.demand.precise } else { !self.has(Features::FAST_MATH) };
                let edge = self.choose.chance(if exact || self.demand.phase != Phase::Runtime {
                    odds::EXTREME_EXACT_FLOAT
                } else {
                    odds::EXTREME_RELAXED_FLOAT
                });
                let value = match edge {
                    true if self.choose.flip() => self.choose.pick(&EDGE_FLOATS),
                    true => {
                        self.choose.pick(&SMALL_FLOATS) * (1u64 << self.choose.below(56)) as f64 / (1u64 << 28) as f64
                    }
                    false => self.choose.pick(&SMALL_FLOATS),
                };
                return float_bits(value, bits).into();
            }
            // Many rewrites apply only where two constants are related.
            _ if self.choose.chance(odds::RELATED_CONSTANT) => {
                let last = self.last_constant;
                self.choose.pick(&[last, last, last, !last, last.wrapping_neg(), last.wrapping_add(1), last << 1])
            }
            _ => draw_int(self.choose, self.types().bits(ty) as u32),
        };
        self.last_constant = bits;
        self.types().float_bits(ty).map_or(bits, |width| float_bits(bits as f64 / 4.0, width).into())
    }

    /// A scalar or vector whose lanes are all one draw, or each their own.
    pub(super) fn lanes(&mut self, ty: Type, mut draw: impl FnMut(&mut Choices) -> u128) -> Value {
        match self.types().vector_len(ty) {
            Some(len) if self.choose.flip() => {
                let scalar = self.types().scalar(ty);
                let lanes: SmallVec<[Value; 8]> = (0..len)
                    .map(|_| {
                        let bits = draw(self.choose);
                        self.bits(scalar, bits)
                    })
                    .collect();
                self.module.aggregate(ty, &lanes)
            }
            _ => {
                let bits = draw(self.choose);
                self.bits(ty, bits)
            }
        }
    }

    pub(super) fn null(&mut self, ty: Type) -> Value {
        if self.recipe.spirv {
            self.module.consts.intern(ty, ConstKind::Zero, &[]).into()
        } else {
            self.module.zero(ty)
        }
    }

    pub(super) fn undefined(&mut self, ty: Type) -> Value {
        if self.choose.flip() { self.module.undef(ty) } else { self.module.poison(ty) }
    }

    /// A composite of constants that may be specialised.
    pub(super) fn spec_composite(&mut self, ty: Type, parts: &[Value]) -> Value {
        self.module.consts.intern(ty, ConstKind::Aggregate { specialised: true }, parts).into()
    }

    fn spec_constant(&mut self, ty: Type) -> Option<Value> {
        let Some(count) = self.types().part_count(ty) else { return self.scalar_spec_constant(ty) };
        let parts = (0..count).map(|index| Some(self.literal(self.types().part(ty, index).filter(|_| count <= 4)?)));
        let parts: SmallVec<[Value; 4]> = parts.collect::<Option<_>>()?;
        Some(self.spec_composite(ty, &parts))
    }
}
