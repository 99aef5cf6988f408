//! A global's initializer in the global's new type.

use passproof_ir::{ConstKind, Module, Type, TypeKind, Value};
use smallvec::SmallVec;

use super::shapes::{Shapes, keeps_lanes};

type Parts = SmallVec<[Value; 16]>;

impl Shapes {
    /// `value` in its natural type; `None` if it holds a constant expression that would have to be taken apart.
    pub fn natural_constant(&mut self, module: &mut Module, value: Value) -> Option<Value> {
        let old = module.constant_type(value);
        let natural = self.natural(module, old);
        if natural.ty == old {
            return Some(value);
        }
        match module.const_kind(value)? {
            ConstKind::Zero => return Some(module.zero(natural.ty)),
            // A widened boolean is 0 or 1, which `undef` need not be.
            ConstKind::Undef if natural.widens => return Some(module.zero(natural.ty)),
            // The pointer that stands for an empty array can lie on former padding, which was not poison.
            ConstKind::Poison if module.types.size(old) > 0 => return Some(module.poison(natural.ty)),
            ConstKind::Undef | ConstKind::Poison => return Some(module.undef(natural.ty)),
            _ if module.types.space(natural.ty).is_some() => return Some(module.zero(natural.ty)),
            _ => {}
        }
        let widens_here = natural.widens && module.types.vector_len(old).is_some();
        let parts = parts(module, value)?;
        let convert = |part| match widens_here {
            true => Some(module.bits(Type::I32, lane_bits(module, part)?)),
            false => self.natural_constant(module, part),
        };
        let parts: Parts = parts.into_iter().map(convert).collect::<Option<_>>()?;
        Some(module.aggregate(natural.ty, &parts))
    }

    /// `value` in its padded type, with zeros for padding.
    pub fn padded_constant(&mut self, module: &mut Module, value: Value) -> Option<Value> {
        let old = module.constant_type(value);
        let new = self.padded(module, old)?;
        if new == old {
            return Some(value);
        }
        match module.const_kind(value)? {
            // Padding was never poison.
            ConstKind::Undef | ConstKind::Poison => return Some(module.undef(new)),
            kind if kind == ConstKind::Zero || module.types.size(old) == 0 => return Some(module.zero(new)),
            _ => {}
        }
        let mut parts = parts(module, value)?;
        if module.types.vector_len(old).is_some() && !keeps_lanes(&module.types, old) {
            return packed(module, old, &parts, new);
        }
        for part in &mut parts {
            *part = self.padded_constant(module, *part)?;
        }
        let mut rest = parts.iter().copied().enumerate().peekable();
        let spelt = (0..module.types.part_count(new)?).map(|index| {
            let offset = |ty, index: usize| module.types.members(ty).get(index).map(|member| member.offset);
            match rest.next_if(|&(from, _)| offset(old, from) == offset(new, index as usize)) {
                Some((_, part)) => Some(part),
                None => Some(module.zero(module.types.part(new, index)?)),
            }
        });
        let spelt: Parts = spelt.collect::<Option<_>>()?;
        Some(module.aggregate(new, &spelt))
    }
}

/// Whether an initializer holds a vector that is not made of plain numbers or addresses, lane by lane.
pub fn has_vector_expression(module: &Module, value: Value) -> bool {
    let Some(constant) = value.constant() else { return false };
    let (data, parts) = (&module.consts[constant], module.consts.operands(constant));
    let is_expression = |value: &Value| matches!(module.const_kind(*value), None | Some(ConstKind::Expr { .. }));
    match module.types.kind(data.ty) {
        TypeKind::Vector { .. } => {
            is_expression(&value) || (!keeps_lanes(&module.types, data.ty) && parts.iter().any(is_expression))
        }
        _ => parts.iter().any(|&part| has_vector_expression(module, part)),
    }
}

fn parts(module: &mut Module, value: Value) -> Option<Parts> {
    (0..module.types.part_count(module.constant_type(value))?).map(|index| module.part_of(value, index)).collect()
}

/// Zero is one of the values that an undefined lane can have.
fn lane_bits(module: &Module, lane: Value) -> Option<u128> {
    match module.const_kind(lane)? {
        ConstKind::Bits(bits) => Some(bits),
        ConstKind::Zero | ConstKind::Undef | ConstKind::Poison => Some(0),
        _ => None,
    }
}

/// The bytes of a vector, as an array of integers. A vector is stored like the one integer that its lanes make up.
fn packed(module: &mut Module, vector: Type, lanes: &[Value], array: Type) -> Option<Value> {
    let big_endian = module.layout().big_endian;
    let width = module.types.bits(module.types.scalar(vector)) as usize;
    let mut bytes = vec![0u8; module.types.store_size(vector) as usize];
    for (index, &lane) in lanes.iter().enumerate() {
        let (bits, first) =
            (lane_bits(module, lane)?, width * if big_endian { lanes.len() - 1 - index } else { index });
        for bit in (0..width.min(128)).filter(|bit| bits >> bit & 1 == 1) {
            bytes[(first + bit) / 8] |= 1 << ((first + bit) % 8);
        }
    }
    if big_endian {
        bytes.reverse();
    }
    bytes.resize(module.types.size(array) as usize, 0);
    let unit = module.types.element(array)?;
    let join = |bits: u128, &byte: &u8| bits << 8 | u128::from(byte);
    let units: Parts = (bytes.chunks(module.types.size(unit) as usize))
        .map(|chunk| if big_endian { chunk.iter().fold(0, join) } else { chunk.iter().rev().fold(0, join) })
        .map(|bits| module.bits(unit, bits))
        .collect();
    Some(module.aggregate(array, &units))
}
