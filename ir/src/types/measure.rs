//! Sizes, alignments and member offsets.

use super::{Contents, MatrixLayout, Member, TypeKind, Types};
use crate::layout::Alignments;
use crate::{AddrSpace, Align, FloatEncoding, List, Type};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Measures {
    pub size: u64,
    pub bits: u64,
    pub stride: u64,
    pub leaves: u64,
    pub align: Alignments,
    pub contents: Contents,
    pub depth: u32,
}

impl Measures {
    fn scalar(bits: u64, align: Alignments, contents: Contents) -> Measures {
        Measures { size: align.abi.round_up(bits.div_ceil(8)), bits, stride: 0, leaves: 1, align, contents, depth: 0 }
    }

    fn nothing() -> Measures {
        Measures { leaves: 0, ..Measures::scalar(0, Alignments::both(Align::ONE), Contents::empty()) }
    }

    fn sized(self, size: u64) -> Measures {
        Measures { size, bits: size.saturating_mul(8), ..self }
    }

    fn repeated(self, len: u64, adds: Contents) -> Measures {
        let (leaves, contents) = (self.leaves.saturating_mul(len), self.contents | adds);
        Measures { stride: self.size, leaves, contents, depth: self.depth + 1, ..self }
            .sized(self.size.saturating_mul(len))
    }
}

impl Types {
    pub(super) fn measure(&mut self, kind: TypeKind, members: List<Member>) -> Measures {
        let of = |ty: Type| self.data[ty].measures;
        let pointer = |space, contents| {
            Measures::scalar(self.layout.pointer_bits(space).into(), self.layout.pointer_align(space), contents)
        };
        match kind {
            TypeKind::Void | TypeKind::Function { .. } => Measures::nothing(),
            TypeKind::Int { bits, .. } => {
                let contents = if bits > 64 { Contents::WIDE_INT } else { Contents::empty() };
                Measures::scalar(bits.into(), self.layout.int_align(bits.into()), contents)
            }
            TypeKind::Float { bits, encoding } => {
                let mut contents = Contents::FLOAT;
                contents.set(Contents::BFLOAT, encoding == FloatEncoding::BFloat);
                Measures::scalar(bits.into(), self.layout.float_align(bits.into()), contents)
            }
            TypeKind::Token => Measures { contents: Contents::TOKEN, ..Measures::nothing() },
            TypeKind::Metadata => Measures { contents: Contents::METADATA, ..Measures::nothing() },
            TypeKind::Pointer { space, .. } => pointer(space, Contents::POINTER),
            TypeKind::Opaque(_) => pointer(AddrSpace(0), Contents::OPAQUE),
            TypeKind::Vector { element, len } => {
                let lane = of(element);
                let spread = lane.repeated(len.into(), Contents::VECTOR);
                if !self.layout.packed_vectors {
                    return spread;
                }
                let bits = lane.bits.saturating_mul(len.into());
                let align = self.layout.vector_align(bits, lane.align);
                Measures {
                    size: align.abi.round_up(bits.div_ceil(8)),
                    bits,
                    stride: lane.bits.div_ceil(8),
                    align,
                    ..spread
                }
            }
            TypeKind::Matrix { column, columns } => of(column).repeated(columns.into(), Contents::empty()),
            TypeKind::Array { element, len, length } => {
                let empty = len == 0 && length.is_none();
                of(element).repeated(len, if empty { Contents::EMPTY_ARRAY } else { Contents::empty() })
            }
            TypeKind::RuntimeArray { element } => of(element).repeated(0, Contents::RUNTIME_ARRAY),
            TypeKind::Struct { packed } => self.place_members(members, packed),
        }
    }

    fn place_members(&mut self, members: List<Member>, packed: bool) -> Measures {
        let mut whole = Measures { depth: 1, ..Measures::nothing() };
        for member in &mut self.members[members] {
            let part = self.data[member.ty].measures;
            let align = if packed { Align::ONE } else { part.align.abi };
            member.offset = align.round_up(whole.size);
            member.first_leaf = whole.leaves;
            whole.size = member.offset.saturating_add(part.size);
            whole.leaves = whole.leaves.saturating_add(part.leaves);
            whole.align.abi = whole.align.abi.max(align);
            whole.contents |= part.contents;
            whole.depth = whole.depth.max(part.depth + 1);
        }
        let unpadded = whole.align.abi.round_up(whole.size);
        whole.align.preferred = whole.align.abi.max(self.layout.aggregate.preferred);
        if !packed {
            whole.align.abi = whole.align.abi.max(self.layout.aggregate.abi);
        }
        Measures { size: whole.align.abi.round_up(unpadded), ..whole.sized(unpadded) }
    }

    /// Applies an `ArrayStride` decoration. One that makes elements overlap is valid only where layout means nothing.
    pub(crate) fn set_stride(&mut self, ty: Type, stride: u64) {
        let len = if let TypeKind::Array { len, .. } = self.kind(ty) { Some(len) } else { None };
        if len.is_some()
            && self.element(ty).is_some_and(|element| {
                self.has_own_layout(element) && stride < self.extent(element, MatrixLayout::default())
            })
        {
            return;
        }
        let measures = &mut self.data[ty].measures;
        measures.stride = stride;
        if let Some(len) = len {
            *measures = measures.sized(stride.saturating_mul(len));
        }
    }

    /// Whether the layout of a type cannot depend on the decorations of a struct around it, as that of a matrix does.
    fn has_own_layout(&self, ty: Type) -> bool {
        match self.kind(ty) {
            TypeKind::Matrix { .. } => false,
            TypeKind::Array { element, .. } => self.has_own_layout(element),
            _ => true,
        }
    }

    /// The members of a struct, for its layout decorations. [`Types::fit_members`] must follow.
    pub(crate) fn members_mut(&mut self, ty: Type) -> &mut [Member] {
        &mut self.members[self.data[ty].members]
    }

    /// Makes a struct end where its last byte of data does.
    ///
    /// Members can overlap only where layout means nothing, as with a `bool` that a front end counts as one byte. Those are moved apart.
    pub(crate) fn fit_members(&mut self, ty: Type) {
        let (mut order, mut end): (Vec<usize>, u64) = ((0..self.members(ty).len()).collect(), 0);
        order.sort_by_key(|&index| self.members(ty)[index].offset);
        for index in order {
            let Member { ty: part, matrix, offset, .. } = self.members(ty)[index];
            self.members_mut(ty)[index].offset = offset.max(end);
            end = offset.max(end).saturating_add(self.extent(part, matrix));
        }
        let ends =
            self.members(ty).iter().map(|member| member.offset.saturating_add(self.extent(member.ty, member.matrix)));
        let size = ends.max().unwrap_or(0);
        self.data[ty].measures = self.data[ty].measures.sized(size);
    }

    /// The bytes from the start of a value to the end of its last leaf, when its matrices are stored as `matrix` says.
    fn extent(&self, ty: Type, matrix: MatrixLayout) -> u64 {
        match self.kind(ty) {
            TypeKind::Matrix { column, columns } if matrix.stride > 0 => {
                let (rows, lane) = (self.leaf_count(column), self.stride(column));
                let (lines, along) = if matrix.row_major { (rows, columns.into()) } else { (columns.into(), rows) };
                lines.saturating_sub(1).saturating_mul(matrix.stride.into()).saturating_add(along.saturating_mul(lane))
            }
            TypeKind::Array { element, len: len @ 1.., .. } => {
                (len - 1).saturating_mul(self.stride(ty)).saturating_add(self.extent(element, matrix))
            }
            _ => self.size(ty),
        }
    }
}
