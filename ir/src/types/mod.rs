//! Interned types. Each knows its size, alignment and contents from the moment it is made.

mod measure;
mod walk;

use std::hash::BuildHasher;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use self::measure::Measures;
pub use self::walk::Leaf;
use crate::pool::Pool;
use crate::{AddrSpace, Align, Const, DataLayout, FloatEncoding, List, Note, Symbol, Type};

/// What a type is. Signedness aside, both languages share the kinds that mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind {
    Void,
    /// One bit is a boolean. Only SPIR-V has `signed` types, and they change no instruction's meaning.
    Int {
        bits: u32,
        signed: bool,
    },
    /// Half, single or double, or with another encoding `bfloat`.
    Float {
        bits: u32,
        encoding: FloatEncoding,
    },
    /// `pointee` is absent for LLVM's opaque pointers.
    Pointer {
        space: AddrSpace,
        pointee: Option<Type>,
    },
    Vector {
        element: Type,
        len: u32,
    },
    Matrix {
        column: Type,
        columns: u32,
    },
    /// `length` is the constant that a SPIR-V module gave `len` with. If it can be specialised, `len` is its default.
    Array {
        element: Type,
        len: u64,
        length: Option<Const>,
    },
    /// An array that runs to the end of its buffer.
    RuntimeArray {
        element: Type,
    },
    /// See [`Types::members`].
    Struct {
        packed: bool,
    },
    /// See [`Types::params`].
    Function {
        result: Type,
        variadic: bool,
    },
    /// A type whose values we only pass around (an image, a `target(...)` handle), or do not model. The note spells it.
    Opaque(Note),
    /// LLVM's `token`. It has no bits and no leaves: all that matters is which instruction made it.
    Token,
    /// The type of a `metadata` argument of an intrinsic. It has no bits and no leaves.
    Metadata,
}

/// How the matrices in a struct member are stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct MatrixLayout {
    /// Bytes between columns, or between rows if `row_major`. Zero if the matrix is an array of its columns.
    pub stride: u32,
    pub row_major: bool,
}

/// A member of a struct, with its offset in bytes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    pub ty: Type,
    pub offset: u64,
    /// How many leaves the earlier members have.
    pub first_leaf: u64,
    pub matrix: MatrixLayout,
}

bitflags::bitflags! {
    /// What a type is or holds by value, at any depth.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Contents: u16 {
        const VECTOR = 1;
        const EMPTY_ARRAY = 1 << 1;
        const RUNTIME_ARRAY = 1 << 2;
        const POINTER = 1 << 3;
        const FLOAT = 1 << 4;
        const OPAQUE = 1 << 5;
        /// An integer of more than 64 bits.
        const WIDE_INT = 1 << 6;
        /// A struct that was declared and not defined.
        const UNDEFINED = 1 << 7;
        /// A float whose encoding is [`FloatEncoding::BFloat`]. It counts as a `FLOAT` too.
        const BFLOAT = 1 << 8;
        const TOKEN = 1 << 9;
        const METADATA = 1 << 10;
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct TypeData {
    kind: TypeKind,
    /// A struct's members or a function's parameters.
    members: List<Member>,
    measures: Measures,
    distinct: bool,
    name: Symbol,
    notes: List<Note>,
}

/// The types of a module.
#[derive(Clone, Debug)]
pub struct Types {
    layout: Arc<DataLayout>,
    data: PrimaryMap<Type, TypeData>,
    members: Pool<Member>,
    interned: HashTable<(u64, Type)>,
}

impl PartialEq for Types {
    fn eq(&self, other: &Types) -> bool {
        let Types { layout, data, members, interned: _ } = self;
        (layout, data, members) == (&other.layout, &other.data, &other.members)
    }
}

impl Type {
    /// The type of what has no value. Like the others here, it has this handle in every module.
    pub const VOID: Type = Type(0);
    /// The integer of one bit.
    pub const BOOL: Type = Type(1);
    /// The integer of 8 bits, which to SPIR-V is unsigned.
    pub const I8: Type = Type(2);
    /// The integer of 16 bits, which to SPIR-V is unsigned.
    pub const I16: Type = Type(3);
    /// The integer of 32 bits, which to SPIR-V is unsigned.
    pub const I32: Type = Type(4);
    /// The integer of 64 bits, which to SPIR-V is unsigned.
    pub const I64: Type = Type(5);
    /// IEEE half.
    pub const F16: Type = Type(6);
    /// IEEE single.
    pub const F32: Type = Type(7);
    /// IEEE double.
    pub const F64: Type = Type(8);
    /// The opaque pointer of address space 0.
    pub const PTR: Type = Type(9);
}

impl Types {
    pub(crate) fn new(layout: Arc<DataLayout>) -> Types {
        let (data, interned) = (PrimaryMap::with_capacity(48), HashTable::with_capacity(48));
        let mut types = Types { layout, data, members: Pool::default(), interned };
        // In the order of the constants on `Type`.
        types.intern(TypeKind::Void);
        for bits in [1, 8, 16, 32, 64] {
            types.int(bits);
        }
        for bits in [16, 32, 64] {
            types.float(bits);
        }
        types.pointer(AddrSpace(0));
        types
    }

    /// The type of this kind; a struct or function made this way has no members or parameters.
    pub fn intern(&mut self, kind: TypeKind) -> Type {
        self.intern_with(kind, &[])
    }

    fn intern_with(&mut self, kind: TypeKind, parts: &[Type]) -> Type {
        let hash = FxBuildHasher.hash_one((kind, parts));
        let same = |&(_, ty): &(u64, Type)| self.kind(ty) == kind && self.parts(ty).eq(parts.iter().copied());
        if let Some(&(_, ty)) = self.interned.find(hash, same) {
            return ty;
        }
        let data = self.describe(kind, parts, false);
        let ty = self.data.push(data);
        self.interned.insert_unique(hash, (hash, ty), |entry| entry.0);
        ty
    }

    fn describe(&mut self, kind: TypeKind, parts: &[Type], distinct: bool) -> TypeData {
        let members = parts.iter().map(|&ty| Member { ty, offset: 0, first_leaf: 0, matrix: MatrixLayout::default() });
        let members = self.members.add(members);
        let measures = self.measure(kind, members);
        TypeData { kind, members, measures, distinct, name: Symbol::NONE, notes: List::EMPTY }
    }

    /// The integer of this width, which to SPIR-V is unsigned.
    pub fn int(&mut self, bits: u32) -> Type {
        self.intern(TypeKind::Int { bits, signed: false })
    }

    /// The IEEE float of 16, 32 or 64 bits.
    pub fn float(&mut self, bits: u32) -> Type {
        self.intern(TypeKind::Float { bits, encoding: FloatEncoding::Ieee })
    }

    /// The 16-bit float with the range of a single.
    pub fn bfloat(&mut self) -> Type {
        self.intern(TypeKind::Float { bits: 16, encoding: FloatEncoding::BFloat })
    }

    /// An opaque pointer. [`Module::pointer_to`](crate::Module::pointer_to) suits any dialect.
    pub fn pointer(&mut self, space: AddrSpace) -> Type {
        self.intern(TypeKind::Pointer { space, pointee: None })
    }

    /// A vector of `len` scalars.
    pub fn vector(&mut self, element: Type, len: u32) -> Type {
        self.intern(TypeKind::Vector { element, len })
    }

    /// An array of `len` elements, with no layout decorations.
    pub fn array(&mut self, element: Type, len: u64) -> Type {
        self.intern(TypeKind::Array { element, len, length: None })
    }

    /// A struct without a name, which equals any other of the same members.
    pub fn structure(&mut self, members: &[Type], packed: bool) -> Type {
        self.intern_with(TypeKind::Struct { packed }, members)
    }

    /// The type of a function.
    pub fn function(&mut self, result: Type, params: &[Type], variadic: bool) -> Type {
        self.intern_with(TypeKind::Function { result, variadic }, params)
    }

    /// `scalar`, or a vector of it if `shape` is a vector.
    pub fn shaped_like(&mut self, shape: Type, scalar: Type) -> Type {
        self.vector_len(shape).map_or(scalar, |len| self.vector(scalar, len))
    }

    /// A new type that equals no other: a named struct, or one of SPIR-V's look-alike types. `parts` are the members of
    /// a struct or the parameters of a function.
    pub fn distinct(&mut self, kind: TypeKind, parts: &[Type]) -> Type {
        let data = self.describe(kind, parts, true);
        self.data.push(data)
    }

    /// A distinct struct with no body yet, which pointers can already name. See [`Types::define`].
    pub fn declare(&mut self) -> Type {
        let ty = self.distinct(TypeKind::Struct { packed: false }, &[]);
        self.data[ty].measures.contents = Contents::UNDEFINED;
        ty
    }

    /// Gives a declared type its body. Types that hold it by value must be made afterwards.
    pub fn define(&mut self, ty: Type, kind: TypeKind, parts: &[Type]) {
        let TypeData { name, notes, .. } = self.data[ty];
        self.data[ty] = TypeData { name, notes, ..self.describe(kind, parts, true) };
    }

    /// Names a type for all who use it. The name does not make it distinct.
    pub fn set_name(&mut self, ty: Type, name: Symbol) {
        self.data[ty].name = name;
    }

    pub(crate) fn set_notes(&mut self, ty: Type, notes: List<Note>) {
        self.data[ty].notes = notes;
    }

    /// Every type, whether or not anything uses it.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Type> + use<> {
        self.data.keys()
    }

    /// The layout that sizes and alignments follow.
    pub fn layout(&self) -> &Arc<DataLayout> {
        &self.layout
    }

    /// What `ty` is.
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind {
        self.data[ty].kind
    }

    /// [`Symbol::NONE`] if the type has no name.
    pub fn name(&self, ty: Type) -> Symbol {
        self.data[ty].name
    }

    /// Its decorations and member names.
    pub fn notes(&self, ty: Type) -> List<Note> {
        self.data[ty].notes
    }

    /// Whether it was made to equal no other type.
    pub fn is_distinct(&self, ty: Type) -> bool {
        self.data[ty].distinct
    }

    /// The members of a struct; empty for any other type.
    #[inline]
    pub fn members(&self, ty: Type) -> &[Member] {
        if matches!(self.kind(ty), TypeKind::Struct { .. }) { &self.members[self.data[ty].members] } else { &[] }
    }

    /// The parameters of a function type; empty for any other type.
    pub fn params(&self, ty: Type) -> impl ExactSizeIterator<Item = Type> {
        let is_function = matches!(self.kind(ty), TypeKind::Function { .. });
        self.members[if is_function { self.data[ty].members } else { List::EMPTY }].iter().map(|param| param.ty)
    }

    fn parts(&self, ty: Type) -> impl Iterator<Item = Type> {
        self.members[self.data[ty].members].iter().map(|member| member.ty)
    }

    /// What `ty` is or holds by value, at any depth.
    #[inline]
    pub fn contents(&self, ty: Type) -> Contents {
        self.data[ty].measures.contents
    }

    /// The bytes between neighbours in an array of `ty`. Sizes saturate rather than wrap.
    #[inline]
    pub fn size(&self, ty: Type) -> u64 {
        self.data[ty].measures.size
    }

    /// The bytes that a store of `ty` may write.
    #[inline]
    pub fn store_size(&self, ty: Type) -> u64 {
        self.bits(ty).div_ceil(8)
    }

    /// The width of a scalar, of all lanes of a vector, or of an aggregate with its padding.
    #[inline]
    pub fn bits(&self, ty: Type) -> u64 {
        self.data[ty].measures.bits
    }

    /// The bytes between the elements of an array, the columns of a matrix, or the lanes of a vector as a GEP sees them.
    /// For a pointer, its `ArrayStride` decoration.
    #[inline]
    pub fn stride(&self, ty: Type) -> u64 {
        self.data[ty].measures.stride
    }

    /// The alignment that a value of this type needs.
    #[inline]
    pub fn align(&self, ty: Type) -> Align {
        self.data[ty].measures.align.abi
    }

    /// The alignment of a variable of this type that states none.
    pub fn preferred_align(&self, ty: Type) -> Align {
        self.data[ty].measures.align.preferred
    }

    /// How many scalars a value of this type is made of.
    #[inline]
    pub fn leaf_count(&self, ty: Type) -> u64 {
        self.data[ty].measures.leaves
    }

    /// How many levels of composite types there are, counting this one. Readers bound it, so walks may recurse.
    pub fn depth(&self, ty: Type) -> u32 {
        self.data[ty].measures.depth
    }

    /// The lane type of a vector; any other type itself.
    #[inline]
    pub fn scalar(&self, ty: Type) -> Type {
        if let TypeKind::Vector { element, .. } = self.kind(ty) { element } else { ty }
    }

    /// How many lanes a vector has; `None` for any other type.
    #[inline]
    pub fn vector_len(&self, ty: Type) -> Option<u32> {
        if let TypeKind::Vector { len, .. } = self.kind(ty) { Some(len) } else { None }
    }

    /// The width of an integer or of the lanes of an integer vector.
    #[inline]
    pub fn int_bits(&self, ty: Type) -> Option<u32> {
        if let TypeKind::Int { bits, .. } = self.kind(self.scalar(ty)) { Some(bits) } else { None }
    }

    /// The encoding of a float or of the lanes of a float vector.
    #[inline]
    pub fn float_encoding(&self, ty: Type) -> Option<FloatEncoding> {
        if let TypeKind::Float { encoding, .. } = self.kind(self.scalar(ty)) { Some(encoding) } else { None }
    }

    /// The width of a float or of the lanes of a float vector. 16 bits may be a half or a `bfloat`.
    #[inline]
    pub fn float_bits(&self, ty: Type) -> Option<u32> {
        if let TypeKind::Float { bits, .. } = self.kind(self.scalar(ty)) { Some(bits) } else { None }
    }

    /// The address space of a pointer or of the lanes of a pointer vector.
    #[inline]
    pub fn space(&self, ty: Type) -> Option<AddrSpace> {
        if let TypeKind::Pointer { space, .. } = self.kind(self.scalar(ty)) { Some(space) } else { None }
    }

    /// What a typed pointer, or each lane of a vector of them, points to.
    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let TypeKind::Pointer { pointee, .. } = self.kind(self.scalar(ty)) { pointee } else { None }
    }

    /// The type of every element of a vector, matrix or array.
    #[inline]
    pub fn element(&self, ty: Type) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Vector { element, .. }
            | TypeKind::Matrix { column: element, .. }
            | TypeKind::Array { element, .. }
            | TypeKind::RuntimeArray { element } => Some(element),
            _ => None,
        }
    }

    /// How many parts a composite has; `None` for scalars and runtime arrays.
    #[inline]
    pub fn part_count(&self, ty: Type) -> Option<u64> {
        match self.kind(ty) {
            TypeKind::Vector { len, .. } | TypeKind::Matrix { columns: len, .. } => Some(len.into()),
            TypeKind::Array { len, .. } => Some(len),
            TypeKind::Struct { .. } => Some(self.data[ty].members.len() as u64),
            _ => None,
        }
    }

    /// The type of part `index` of a composite. Only a struct's index is checked against its bounds.
    #[inline]
    pub fn part(&self, ty: Type, index: u64) -> Option<Type> {
        self.element(ty).or_else(|| Some(self.members(ty).get(usize::try_from(index).ok()?)?.ty))
    }
}
