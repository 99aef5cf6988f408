//! OpenCL's conversions, which may saturate and may name their rounding.

use super::Lowering;
use super::instruction::Operation;
use crate::primitive::Conversion;
use crate::program::{Damage, Latitude, Span};

#[derive(Clone, Copy)]
pub(super) struct Converting {
    /// Of the operand and of the result, where they are integers.
    pub from_signed: bool,
    pub signed: bool,
    pub saturates: bool,
    /// If none is named, a float is rounded to the nearest and an integer toward zero.
    pub rounding: Option<Latitude>,
}

/// The direction that SPIR-V's `FPRoundingMode` of this number names.
pub(super) fn numbered_rounding(mode: u64) -> Latitude {
    [Latitude::empty(), Latitude::TOWARD_ZERO, Latitude::ROUND_UP, Latitude::ROUND_DOWN][mode as usize % 4]
}

/// The same for a name that ends as `convert_int_rte` does.
pub(super) fn named_rounding(name: &str) -> Option<Latitude> {
    ["rte", "rtz", "rtp", "rtn"]
        .iter()
        .position(|suffix| name.ends_with(suffix))
        .map(|mode| numbered_rounding(mode as u64))
}

impl Converting {
    pub fn with_suffixes(from_signed: bool, signed: bool, name: &str) -> Converting {
        Converting {
            from_signed,
            signed,
            saturates: name.split('_').any(|word| word == "sat"),
            rounding: named_rounding(name),
        }
    }
}

impl Lowering<'_> {
    /// The first operand, which is made of numbers, as the numbers of the result.
    pub(super) fn converted(&mut self, how: Converting, operation: Operation) -> Span {
        let (types, bits) = (&self.module.types, self.bits(operation.data.ty));
        let [from_float, to_float] =
            [self.type_of(operation.operands[0]), operation.data.ty].map(|ty| types.float_bits(ty).is_some());
        let mode = self.mode_of(operation).without(Latitude::TOWARD_ZERO | Latitude::REWRITES);
        let latitude = mode.latitude | how.rounding.unwrap_or_default();
        self.code.lanewise([operation.args[0]], |code, [a]| match (from_float, to_float) {
            (true, true) if code.width(a) == bits => a,
            (true, true) => code.convert(Conversion::FloatToFloat, latitude, a, bits),
            (false, true) => code.convert(Conversion::IntToFloat { signed: how.from_signed }, latitude, a, bits),
            (false, false) if how.saturates => code.saturated(a, how.from_signed, bits, how.signed),
            (false, false) => code.resize(how.from_signed, a, bits),
            (true, false) => {
                let whole = code.rounded_whole(mode, how.rounding.unwrap_or(Latitude::TOWARD_ZERO), a);
                if how.saturates {
                    code.convert(Conversion::FloatToInt { signed: how.signed }, Latitude::empty(), whole, bits)
                } else {
                    code.float_to_int(mode, Damage::Unspecified, how.signed, whole, bits)
                }
            }
        })
    }
}
