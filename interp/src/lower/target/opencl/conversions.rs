//! `convert_*`, and the loads and stores of vectors and of halves.

use passproof_ir::{Access, Type};
use smallvec::SmallVec;

use super::mangling::Name;
use crate::lower::Lowering;
use crate::lower::convert::{Converting, named_rounding, numbered_rounding};
use crate::lower::target::call::{Call, Decoded, require};
use crate::primitive::{Binary, Conversion};
use crate::program::{Latitude, Scalar, Span};

impl Lowering<'_> {
    pub(super) fn opencl_conversion(&mut self, name: Name, call: &Call) -> Decoded<Span> {
        self.converted_operand(
            Converting::with_suffixes(name.signed, !name.word.starts_with("convert_u"), name.word),
            call,
        )
    }

    pub(in crate::lower) fn converted_operand(&mut self, how: Converting, call: &Call) -> Decoded<Span> {
        for ty in [call.ty(0)?, call.result] {
            call.int_bits(ty).or_else(|_| call.float_bits(ty))?;
        }
        Ok(self.converted(how, call.operation))
    }

    /// After any value to store come a count of whole vectors and a pointer to lanes.
    pub(super) fn opencl_vector_access(&mut self, word: &str, call: &Call) -> Decoded<Span> {
        let (types, stores) = (&self.module.types, word.starts_with("vstore"));
        let (ty, first, effect) = if stores { (call.ty(0)?, 1, Access::WRITE) } else { (call.result, 0, Access::READ) };
        let (lanes, of_halves) = (types.leaf_count(ty), word.contains("_half"));
        let bits = if of_halves { call.float_bits(ty) } else { call.float_bits(ty).or_else(|_| call.int_bits(ty)) }?;
        require(bits >= 8 && stores == (call.result == Type::VOID))?;
        let rounding = named_rounding(word).or_else(|| call.constant(3).ok().filter(|_| stores).map(numbered_rounding));
        let lane_type = if of_halves { Type::F16 } else { types.scalar(ty) };
        // The aligned forms count three lanes as four.
        let stride = if word.contains("a_half") { lanes.next_power_of_two() } else { lanes } * types.size(lane_type);
        let (count, (start, manner)) = (call.int(first)?, self.access_through(call, first + 1, lane_type, effect)?);
        let count = self.code.resize(false, count, self.code.width(start.bits));
        let distance = self.code.binary_with(Binary::Mul, count, stride.into());
        let (offset, mut loaded) = (self.code.binary(Binary::Add, start.bits, distance), SmallVec::<[Span; 4]>::new());
        let convert = |this: &mut Self, lane: Span, to_bits: u8| {
            let latitude = rounding.unwrap_or(Latitude::empty());
            if of_halves {
                this.code.lanewise([lane], |code, [a]| code.convert(Conversion::FloatToFloat, latitude, a, to_bits))
            } else {
                lane
            }
        };
        for lane in 0..lanes {
            let place = Scalar {
                bits: self.code.binary_with(Binary::Add, offset, (lane * types.size(lane_type)).into()),
                ..start
            };
            if stores {
                let value = convert(self, call.value(0)?.part(lane as usize, 1), 16);
                self.write(lane_type, place, value, manner);
            } else {
                let value = self.read(lane_type, place, manner)?;
                loaded.push(convert(self, value, bits));
            }
        }
        Ok(self.concatenate(&loaded))
    }
}
