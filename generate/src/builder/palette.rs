//! The few types that a program draws from, so that its values often fit each other.

use passproof_ir::{Contents, Type, TypeKind, Types};
use smallvec::{SmallVec, smallvec};

use super::Builder;
use crate::choices::Choices;
use crate::odds::Odds;
use crate::recipe::Recipe;
use crate::{Features, odds};

/// The most scalars in an aggregate. Every one of them costs the interpreter time.
const MOST_LEAVES: u64 = 20;

const INT_WIDTHS: [(Features, &[u32]); 4] = [
    (Features::SHORT_INTS, &[8, 16]),
    (Features::LONG_INTS, &[64]),
    (Features::ODD_INTS, &[5, 7, 12, 17, 24, 31, 33, 48, 63]),
    (Features::WIDE_INTS, &[65, 96, 128, 128]),
];

pub(super) struct Palette {
    pub ints: SmallVec<[Type; 8]>,
    pub floats: SmallVec<[Type; 4]>,
    /// The lengths of vectors.
    pub lens: SmallVec<[u32; 4]>,
    pub aggregates: SmallVec<[Type; 8]>,
}

impl Palette {
    pub fn draw(types: &mut Types, choose: &mut Choices, recipe: &Recipe) -> Palette {
        let has = |feature| recipe.features.contains(feature);
        let mut palette =
            Palette { ints: smallvec![Type::I32; 2], floats: smallvec![], lens: smallvec![], aggregates: smallvec![] };
        for (feature, widths) in INT_WIDTHS {
            if has(feature) {
                palette.ints.push(types.int(choose.pick(widths)));
            }
        }
        for ty in &mut palette.ints {
            if has(Features::SIGNED_TYPES) && choose.flip() {
                *ty = with_sign(types, *ty, true);
            }
        }
        let floats = [(Features::FLOATS, Type::F32), (Features::HALVES, Type::F16), (Features::DOUBLES, Type::F64)];
        palette.floats.extend(floats.into_iter().filter(|row| has(row.0)).map(|row| row.1));
        if has(Features::VECTORS) {
            let shortest = if recipe.spirv { 2 } else { 1 };
            palette.lens.extend([choose.pick(&[2, 3, 4]), choose.pick(&[shortest, 2, 2, 3, 3, 4, 4, 4])]);
        }
        if has(Features::WIDE_VECTORS) {
            palette.lens.push(choose.pick(&[5, 6, 7, 8, 8, 8, 8, 8, 8, 8, 8, 16, 16, 16, 32, 64]));
        }
        for _ in 0..choose.between(2, 3) {
            palette.add_aggregate(types, choose, recipe);
        }
        // The others may hold the empty array, which alone gives nothing to compute.
        if has(Features::EMPTY_ARRAYS)
            && palette.aggregates[1..].iter().any(|&ty| types.contents(ty).contains(Contents::EMPTY_ARRAY))
            && choose.flip()
        {
            palette.aggregates.swap_remove(0);
        }
        palette
    }

    /// Adds a type that a host module has, so that new code fits its values.
    pub fn adopt(&mut self, types: &Types, ty: Type) {
        fn add<T: PartialEq, const N: usize>(list: &mut SmallVec<[T; N]>, item: T) {
            if !list.contains(&item) {
                list.push(item);
            }
        }
        if let Some(len) = types.vector_len(ty) {
            add(&mut self.lens, len);
        }
        match types.kind(types.scalar(ty)) {
            TypeKind::Int { bits: 1, .. } | TypeKind::Float { encoding: passproof_ir::FloatEncoding::BFloat, .. } => {}
            TypeKind::Int { .. } => add(&mut self.ints, types.scalar(ty)),
            TypeKind::Float { .. } => add(&mut self.floats, types.scalar(ty)),
            _ => add(&mut self.aggregates, ty),
        }
    }

    fn scalar(&self, choose: &mut Choices, recipe: &Recipe) -> Type {
        let float = !self.floats.is_empty() && choose.eighths(recipe.shares.floats);
        choose.pick(if float { &self.floats[..] } else { &self.ints[..] })
    }

    fn maybe_vector(&self, types: &mut Types, choose: &mut Choices, recipe: &Recipe, scalar: Type) -> Type {
        if self.lens.is_empty() || !choose.eighths(recipe.shares.vectors) {
            return scalar;
        }
        types.vector(scalar, choose.pick(&self.lens))
    }

    /// A scalar or vector for memory to hold.
    fn cell(&self, types: &mut Types, choose: &mut Choices, recipe: &Recipe) -> Type {
        let packs = recipe.features.contains(Features::PACKED_LANES);
        let scalar = if choose.chance(if packs { odds::STORED_PACKED_BOOLEAN } else { odds::STORED_BOOLEAN }) {
            Type::BOOL
        } else {
            self.scalar(choose, recipe)
        };
        if packs || is_plain(types, scalar) { self.maybe_vector(types, choose, recipe, scalar) } else { scalar }
    }

    fn member(&self, types: &mut Types, choose: &mut Choices, recipe: &Recipe, most_leaves: u64) -> Type {
        let nested = choose.try_pick(&self.aggregates).filter(|_| choose.flip());
        let ty = nested.unwrap_or_else(|| self.cell(types, choose, recipe));
        if types.leaf_count(ty) <= most_leaves { ty } else { self.scalar(choose, recipe) }
    }

    fn add_aggregate(&mut self, types: &mut Types, choose: &mut Choices, recipe: &Recipe) {
        let has = |feature| recipe.features.contains(feature);
        let ty = if has(Features::EMPTY_ARRAYS) && self.aggregates.is_empty() {
            let element = self.cell(types, choose, recipe);
            types.array(element, 0)
        } else if has(Features::MATRICES) && choose.chance(odds::MATRIX_TYPE) {
            let column = types.vector(choose.pick(&self.floats), choose.pick(&self.lens));
            types.intern(TypeKind::Matrix { column, columns: choose.pick(&self.lens) })
        } else if has(Features::STRUCTS) && (!has(Features::ARRAYS) || choose.flip()) {
            let count = choose.pick(&[1, 2, 2, 2, 3, 3, 3, 4]);
            let members: SmallVec<[Type; 4]> =
                (0..count).map(|_| self.member(types, choose, recipe, MOST_LEAVES / count)).collect();
            types.structure(&members, !recipe.spirv && choose.chance(odds::PACKED_STRUCT))
        } else if has(Features::ARRAYS) {
            let len = if has(Features::EMPTY_ARRAYS) && choose.chance(odds::EMPTY_ARRAY_TYPE) {
                0
            } else {
                choose.pick(&[1, 2, 2, 2, 3, 3, 4, 5])
            };
            let element = self.member(types, choose, recipe, MOST_LEAVES / len.max(1));
            types.array(element, len)
        } else {
            return;
        };
        self.aggregates.push(ty);
        if has(Features::LOOK_ALIKES) && choose.flip() {
            self.aggregates.extend(look_alike(types, choose, recipe, ty));
        }
    }
}

/// Another type with the parts of `ty`, or an array with one more.
fn look_alike(types: &mut Types, choose: &mut Choices, recipe: &Recipe, ty: Type) -> Option<Type> {
    match types.kind(ty) {
        kind @ TypeKind::Struct { .. } => {
            let members: SmallVec<[Type; 4]> = types.members(ty).iter().map(|member| member.ty).collect();
            Some(types.distinct(kind, &members))
        }
        kind @ TypeKind::Array { .. } if recipe.spirv && choose.flip() => Some(types.distinct(kind, &[])),
        TypeKind::Array { element, len, .. } => Some(types.array(element, len + 1)),
        _ => None,
    }
}

/// The integer type, or vector of one, that is `ty` but for its signedness.
pub(super) fn with_sign(types: &mut Types, ty: Type, signed: bool) -> Type {
    match types.kind(types.scalar(ty)) {
        TypeKind::Int { bits: bits @ 2.., signed: old } if old != signed => {
            let scalar = types.intern(TypeKind::Int { bits, signed });
            types.shaped_like(ty, scalar)
        }
        _ => ty,
    }
}

/// Whether every scalar of `ty` fills its bytes, so that any bytes are a value of it.
pub(super) fn is_plain(types: &Types, ty: Type) -> bool {
    match types.kind(ty) {
        TypeKind::Int { bits, .. } => bits >= 8 && bits.is_power_of_two(),
        TypeKind::Float { .. } => true,
        TypeKind::Struct { .. } => types.members(ty).iter().all(|member| is_plain(types, member.ty)),
        _ => types.element(ty).is_some_and(|element| is_plain(types, element)),
    }
}

impl Builder<'_, '_> {
    pub(super) fn int_type(&mut self) -> Type {
        self.choose.pick(&self.palette.ints)
    }

    pub(super) fn float_type(&mut self) -> Option<Type> {
        self.choose.try_pick(&self.palette.floats)
    }

    pub(super) fn scalar_type(&mut self) -> Type {
        self.palette.scalar(self.choose, &self.recipe)
    }

    pub(super) fn vector_of(&mut self, scalar: Type) -> Option<Type> {
        let len = self.choose.try_pick(&self.palette.lens)?;
        Some(self.module.types.vector(scalar, len))
    }

    /// An integer, a float, or a vector of either.
    pub(super) fn number_type(&mut self) -> Type {
        let scalar = self.scalar_type();
        self.palette.maybe_vector(&mut self.module.types, self.choose, &self.recipe, scalar)
    }

    pub(super) fn any_type(&mut self) -> Type {
        if !self.palette.aggregates.is_empty() && self.choose.eighths(self.recipe.shares.aggregates) {
            self.choose.pick(&self.palette.aggregates)
        } else if self.choose.chance(odds::BOOLEAN_VALUE) {
            self.palette.maybe_vector(&mut self.module.types, self.choose, &self.recipe, Type::BOOL)
        } else {
            self.number_type()
        }
    }

    /// A type for a variable or buffer.
    pub(super) fn object_type(&mut self) -> Type {
        if !self.palette.aggregates.is_empty() && self.choose.eighths(self.recipe.shares.aggregates + 3) {
            return self.choose.pick(&self.palette.aggregates);
        }
        self.palette.cell(&mut self.module.types, self.choose, &self.recipe)
    }

    /// `ty`, or at times its twin of the other signedness, for the operands that may be either.
    #[inline]
    pub(super) fn any_sign(&mut self, ty: Type) -> Type {
        if !self.sometimes(Features::SIGNED_TYPES, odds::OTHER_SIGNEDNESS) {
            return ty;
        }
        let signed = self.is_signed(ty);
        with_sign(&mut self.module.types, ty, !signed)
    }

    pub(super) fn is_signed(&self, ty: Type) -> bool {
        matches!(self.types().kind(self.types().scalar(ty)), TypeKind::Int { signed: true, .. })
    }

    pub(super) fn is_float(&self, ty: Type) -> bool {
        self.types().contents(ty).contains(Contents::FLOAT)
    }

    pub(super) fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.types().kind(ty), TypeKind::Array { .. } | TypeKind::Struct { .. } | TypeKind::Matrix { .. })
    }

    /// The width of a scalar, or of the lanes of a vector.
    #[inline]
    pub(super) fn width(&self, ty: Type) -> u32 {
        self.types().bits(self.types().scalar(ty)) as u32
    }

    #[inline]
    pub(super) fn shaped_like(&mut self, shape: Type, scalar: Type) -> Type {
        self.module.types.shaped_like(shape, scalar)
    }

    /// Whether `wanted` is `ty` or a part of it, at any depth.
    pub(super) fn holds(&self, ty: Type, wanted: Type) -> bool {
        ty == wanted
            || match self.types().kind(ty) {
                TypeKind::Struct { .. } => self.types().members(ty).iter().any(|member| self.holds(member.ty, wanted)),
                TypeKind::Array { element, len: 1.., .. } | TypeKind::Matrix { column: element, .. } => {
                    self.holds(element, wanted)
                }
                // LLVM packs lanes that do not fill their bytes, which leaves them without addresses.
                TypeKind::Vector { element, .. } => {
                    element == wanted && (self.recipe.spirv || is_plain(self.types(), element))
                }
                _ => false,
            }
    }

    /// The index and type of a part of `ty` that holds `wanted`.
    pub(super) fn part_toward(&mut self, ty: Type, wanted: Type) -> Option<(u32, Type)> {
        let count = self.types().part_count(ty).filter(|_| ty != wanted)?;
        self.choose.rotation(count as usize).find_map(|index| {
            let part = self.types().part(ty, index as u64)?;
            self.holds(part, wanted).then_some((index as u32, part))
        })
    }

    /// A type that `ty` holds, which is `ty` itself only if it has no parts or with these `odds`.
    pub(super) fn inner_type(&mut self, ty: Type, odds: Odds) -> Type {
        let count = self.types().part_count(ty).unwrap_or(0);
        let stops = self.choose.chance(if self.is_aggregate(ty) { odds } else { odds::EVEN });
        match self.types().part(ty, 0).filter(|_| count > 0 && !stops) {
            Some(first) if self.holds(ty, first) => {
                let index = self.choose.below(count as usize) as u64;
                self.inner_type(self.types().part(ty, index).unwrap_or(first), odds)
            }
            _ => ty,
        }
    }
}
