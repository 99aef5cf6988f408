//! The two types that can stand in for one that must go, and where its bytes lie in them.

use passproof_ir::{AddrSpace, Contents, Module, SecondaryMap, Type, TypeKind, Types};
use smallvec::SmallVec;

/// SPIR-V's `Generic` storage class, as LLVM numbers it.
const GENERIC_SPACE: AddrSpace = AddrSpace(4);

/// What must not stay in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unwanted {
    Vectors,
    EmptyArrays,
}

impl Unwanted {
    #[inline]
    pub fn is_in(self, types: &Types, ty: Type) -> bool {
        types.contents(ty).contains(match self {
            Unwanted::Vectors => Contents::VECTOR,
            Unwanted::EmptyArrays => Contents::EMPTY_ARRAY,
        })
    }
}

/// The type with the same parts, in which a vector is an array of its lanes and an empty array is a pointer.
#[derive(Clone, Copy, Debug)]
pub struct Natural {
    pub ty: Type,
    /// How many of the old type's first bytes are where they were.
    pub unmoved: u64,
    /// Whether boolean lanes became `i32`.
    pub widens: bool,
}

/// The part of a composite that holds some byte.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub ty: Type,
    /// The bytes that it has to itself in the old layout.
    pub span: u64,
    /// Where the byte is within it.
    pub offset: u64,
    /// Where it starts in the natural type.
    pub new_start: u64,
    /// How many more like it follow; zero for a member of a struct.
    pub followers: u64,
}

pub struct Shapes {
    pub unwanted: Unwanted,
    natural: SecondaryMap<Type, Option<Natural>>,
    padded: SecondaryMap<Type, Option<Option<Type>>>,
}

impl Shapes {
    pub fn new(unwanted: Unwanted) -> Shapes {
        Shapes { unwanted, natural: SecondaryMap::new(), padded: SecondaryMap::new() }
    }

    /// Whether a stand-in for `ty` was made.
    pub fn replaced(&self, ty: Type) -> bool {
        self.natural[ty].is_some() || self.padded[ty].is_some()
    }

    /// The natural type of one that [`Shapes::natural`] was given, or of any of its parts.
    #[inline]
    pub fn known(&self, types: &Types, ty: Type) -> Natural {
        self.natural[ty].unwrap_or_else(|| Natural { ty, unmoved: types.size(ty), widens: false })
    }

    pub fn natural(&mut self, module: &mut Module, ty: Type) -> Natural {
        if self.natural[ty].is_none() && self.unwanted.is_in(&module.types, ty) {
            self.natural[ty] = Some(self.make_natural(module, ty));
        }
        self.known(&module.types, ty)
    }

    fn make_natural(&mut self, module: &mut Module, ty: Type) -> Natural {
        match module.types.kind(ty) {
            TypeKind::Vector { element, len } => {
                let widens = element == Type::BOOL;
                let unmoved = if is_dense(&module.types, element) { module.types.store_size(ty) } else { 0 };
                Natural { ty: module.types.array(memory_lane(element), len.into()), unmoved, widens }
            }
            TypeKind::Array { .. } if self.is_hollow(&module.types, ty) => {
                Natural { ty: module.pointer_to(Type::I8, GENERIC_SPACE), unmoved: 0, widens: false }
            }
            TypeKind::Array { element, len, .. } => {
                let part = self.natural(module, element);
                let size = module.types.size(ty);
                let unmoved = if self.repeats(&module.types, element) { size } else { part.unmoved.min(size) };
                Natural { ty: module.types.array(part.ty, len), unmoved, ..part }
            }
            _ => self.natural_struct(module, ty),
        }
    }

    fn natural_struct(&mut self, module: &mut Module, old: Type) -> Natural {
        let count = module.types.members(old).len();
        let parts: SmallVec<[Natural; 8]> =
            (0..count).map(|index| self.natural(module, module.types.members(old)[index].ty)).collect();
        let members: SmallVec<[Type; 8]> = parts.iter().map(|part| part.ty).collect();
        let suffix = if self.unwanted == Unwanted::Vectors { ".scalarized" } else { ".legalized" };
        let ty = struct_like(module, old, module.types.kind(old), &members, suffix);

        let types = &module.types;
        let mut end = 0;
        let mut pairs = types.members(old).iter().zip(types.members(ty)).zip(&parts);
        let all_unmoved = pairs.all(|((old, new), part)| {
            let size = types.size(old.ty);
            if size > 0 && old.offset == new.offset {
                end = old.offset.saturating_add(part.unmoved);
            }
            size == 0 || (old.offset == new.offset && part.unmoved == size)
        });
        let unmoved = if all_unmoved { types.size(old).min(types.size(ty)) } else { end };
        Natural { ty, unmoved, widens: parts.iter().any(|part| part.widens) }
    }

    /// Whether `ty` is all empty arrays, to a pass that removes those.
    fn is_hollow(&self, types: &Types, ty: Type) -> bool {
        self.unwanted == Unwanted::EmptyArrays && types.size(ty) == 0
    }

    /// Whether the natural type has every byte of `ty` in its old place. It may be larger.
    pub fn keeps_bytes(&self, types: &Types, ty: Type) -> bool {
        self.known(types, ty).unmoved == types.size(ty)
    }

    /// Whether that holds of an array of `ty` too.
    pub fn repeats(&self, types: &Types, ty: Type) -> bool {
        self.keeps_bytes(types, ty) && types.size(self.known(types, ty).ty) == types.size(ty)
    }

    /// Whether a value of this type can be accessed in one piece in the new layout.
    pub fn is_intact(&self, types: &Types, ty: Type) -> bool {
        types.store_size(ty) <= self.known(types, ty).unmoved
    }

    /// The bytes between neighbours in a natural array of `ty`.
    pub fn new_size(&self, types: &Types, ty: Type) -> u64 {
        types.size(self.known(types, ty).ty)
    }

    /// The part of `ty` that holds byte `offset`. There is none in padding, in a scalar, or among lanes that share bytes.
    pub fn part_at(&self, types: &Types, ty: Type, offset: u64) -> Option<Part> {
        let Some(element) = types.element(ty) else {
            let members = types.members(ty);
            let index = members.partition_point(|member| member.offset <= offset).checked_sub(1)?;
            let (member, new) = (members[index], types.members(self.known(types, ty).ty).get(index)?);
            let (span, offset) = (types.size(member.ty), offset - member.offset);
            return (offset < span).then_some(Part {
                ty: member.ty,
                span,
                offset,
                new_start: new.offset,
                followers: 0,
            });
        };
        if types.vector_len(ty).is_some() && !types.bits(element).is_multiple_of(8) {
            return None;
        }
        let span = types.stride(ty);
        let index = offset.checked_div(span)?;
        let followers = types.part_count(ty)?.checked_sub(index + 1)?;
        let new_start = index.checked_mul(types.stride(self.known(types, ty).ty))?;
        Some(Part { ty: element, span, offset: offset % span, new_start, followers })
    }

    /// The type of the same size with every byte in its old place: padding is spelt out, lanes that share bytes become
    /// those bytes, and an empty array becomes an empty struct. There is none if that takes a smaller type than the data
    /// layout has.
    pub fn padded(&mut self, module: &mut Module, ty: Type) -> Option<Type> {
        if !self.unwanted.is_in(&module.types, ty) {
            return Some(ty);
        }
        if self.padded[ty].is_none() {
            self.padded[ty] = Some(self.make_padded(module, ty));
        }
        self.padded[ty].flatten()
    }

    fn make_padded(&mut self, module: &mut Module, ty: Type) -> Option<Type> {
        let types = &mut module.types;
        match types.kind(ty) {
            TypeKind::Vector { element, .. } if keeps_lanes(types, ty) => {
                Some(types.array(element, types.size(ty) / types.size(element)))
            }
            TypeKind::Vector { .. } => filler(types, types.size(ty)),
            _ if self.is_hollow(types, ty) => Some(types.structure(&[], true)),
            TypeKind::Array { element, len, .. } => {
                self.padded(module, element).map(|element| module.types.array(element, len))
            }
            _ => self.padded_struct(module, ty),
        }
    }

    fn padded_struct(&mut self, module: &mut Module, old: Type) -> Option<Type> {
        let members = module.types.members(old).to_vec();
        let parts: Vec<Type> = members.iter().map(|member| self.padded(module, member.ty)).collect::<Option<_>>()?;
        let types = &mut module.types;
        let plain = types.structure(&parts, false);
        let in_place = types.members(plain).iter().zip(&members).all(|(new, old)| new.offset == old.offset);
        if in_place && types.size(plain) == types.size(old) && types.align(plain) <= types.align(old) {
            return Some(struct_like(module, old, TypeKind::Struct { packed: false }, &parts, ".padded"));
        }
        let (mut spelt, mut end) = (Vec::new(), 0);
        let starts = members.iter().map(|member| member.offset).chain([types.size(old)]);
        for (index, start) in starts.enumerate() {
            if start > end {
                spelt.push(filler(types, start - end)?);
            }
            spelt.extend(parts.get(index));
            end = start.saturating_add(parts.get(index).map_or(0, |&part| types.size(part)));
        }
        Some(struct_like(module, old, TypeKind::Struct { packed: true }, &spelt, ".padded"))
    }
}

/// How a lane is held in an array. DXIL has no one-bit memory.
pub fn memory_lane(lane: Type) -> Type {
    if lane == Type::BOOL { Type::I32 } else { lane }
}

/// Whether values of a scalar type lie as close in an array as in a vector.
fn is_dense(types: &Types, scalar: Type) -> bool {
    types.size(scalar) * 8 == types.bits(scalar)
}

/// Whether the padded form of a vector is an array of its lane type.
pub fn keeps_lanes(types: &Types, vector: Type) -> bool {
    let lane = types.scalar(vector);
    is_dense(types, lane) && types.size(vector).is_multiple_of(types.size(lane))
}

/// Whether the padded form of `ty` has bytes in place of some vector's lanes.
pub fn packs_lanes(types: &Types, ty: Type) -> bool {
    match types.kind(ty) {
        _ if !types.contents(ty).contains(Contents::VECTOR) => false,
        TypeKind::Vector { .. } => !keeps_lanes(types, ty),
        TypeKind::Array { element, .. } => packs_lanes(types, element),
        _ => types.members(ty).iter().any(|member| packs_lanes(types, member.ty)),
    }
}

/// The smallest integer without padding. DXC's layouts give an `i8` four bytes.
pub fn smallest_unit(types: &Types) -> Option<Type> {
    [Type::I8, Type::I16, Type::I32, Type::I64].into_iter().find(|&unit| is_dense(types, unit))
}

/// An array of `bytes` bytes that are all data.
pub fn filler(types: &mut Types, bytes: u64) -> Option<Type> {
    let unit = smallest_unit(types).filter(|&unit| bytes.is_multiple_of(types.size(unit)))?;
    Some(types.array(unit, bytes / types.size(unit)))
}

/// A struct that is named after `old`, if that has a name.
fn struct_like(module: &mut Module, old: Type, kind: TypeKind, members: &[Type], suffix: &str) -> Type {
    let mut name = module.types.name(old);
    if name.is_none() {
        return module.types.structure(members, kind == TypeKind::Struct { packed: true });
    }
    let taken = module.symbols.count();
    while name.index() < taken {
        name = module.symbols.suffixed(name, suffix);
    }
    let ty = module.types.distinct(kind, members);
    module.types.set_name(ty, name);
    ty
}
