//! Where the parts and scalars of a type lie in memory.

use super::{MatrixLayout, TypeKind, Types};
use crate::Type;

/// One scalar of a value in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub ty: Type,
    /// From the start of the value, in bits: the lanes of a packed vector need not start on a byte.
    pub bit_offset: u64,
}

impl Types {
    /// The bytes between the elements of `ty`, which may be a matrix or a matrix's column stored as `matrix` says.
    pub fn stride_in(&self, ty: Type, matrix: MatrixLayout) -> u64 {
        match self.kind(ty) {
            TypeKind::Matrix { column, .. } if matrix.stride > 0 && matrix.row_major => self.stride(column),
            TypeKind::Matrix { .. } if matrix.stride > 0 => matrix.stride.into(),
            TypeKind::Vector { .. } if matrix.stride > 0 && matrix.row_major => matrix.stride.into(),
            _ => self.stride(ty),
        }
    }

    /// Visits the scalars of `ty` in logical order. The caller bounds [`Types::leaf_count`].
    pub fn for_each_leaf(&self, ty: Type, matrix: MatrixLayout, visit: &mut impl FnMut(Leaf)) {
        self.leaves_from(ty, matrix, 0, visit);
    }

    fn leaves_from(&self, ty: Type, matrix: MatrixLayout, bit_offset: u64, visit: &mut impl FnMut(Leaf)) {
        if self.leaf_count(ty) == 0 {
            return;
        }
        let past = |bytes: u64| bit_offset.wrapping_add(bytes.wrapping_mul(8));
        match self.kind(ty) {
            TypeKind::Vector { element, len } if self.layout.packed_vectors => {
                let bits = self.bits(element);
                (0..u64::from(len))
                    .for_each(|lane| visit(Leaf { ty: element, bit_offset: bit_offset.wrapping_add(lane * bits) }));
            }
            TypeKind::Vector { element, .. }
            | TypeKind::Matrix { column: element, .. }
            | TypeKind::Array { element, .. } => {
                let stride = self.stride_in(ty, matrix);
                for index in 0..self.part_count(ty).unwrap_or(0) {
                    self.leaves_from(element, matrix, past(index.wrapping_mul(stride)), visit);
                }
            }
            TypeKind::Struct { .. } => {
                for member in self.members(ty) {
                    self.leaves_from(member.ty, member.matrix, past(member.offset), visit);
                }
            }
            _ => visit(Leaf { ty, bit_offset }),
        }
    }

    /// Where part `index` of a composite starts, in bits.
    pub fn part_bit_offset(&self, ty: Type, index: u64) -> u64 {
        match (self.members(ty).get(index as usize), self.kind(ty)) {
            (Some(member), _) => member.offset.saturating_mul(8),
            (None, TypeKind::Vector { element, .. }) if self.layout.packed_vectors => {
                index.saturating_mul(self.bits(element))
            }
            (None, _) => index.saturating_mul(self.stride(ty)).saturating_mul(8),
        }
    }

    /// The part of `ty` that `path` names and the position of its first leaf, or `None` if the path leaves the type.
    pub fn follow(&self, mut ty: Type, path: impl IntoIterator<Item = u64>) -> Option<(Type, u64)> {
        let mut first_leaf = 0u64;
        for index in path {
            let part = self.part(ty, index).filter(|_| self.part_count(ty).is_some_and(|count| index < count))?;
            let skipped = match self.members(ty).get(index as usize) {
                Some(member) => member.first_leaf,
                None => index.saturating_mul(self.leaf_count(part)),
            };
            (ty, first_leaf) = (part, first_leaf.saturating_add(skipped));
        }
        Some((ty, first_leaf))
    }
}
