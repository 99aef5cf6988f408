//! Interned constants.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::pool::Pool;
use crate::{Const, Flags, List, Note, Op, Symbol, Type, Value};

/// What a constant is made of. Its parts, if it has any, are its [operands](Consts::operands).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConstKind {
    /// An integer or the encoding of a float, with zeros above its width.
    Bits(u128),
    /// `zeroinitializer`, `null`, the token `none` or `OpConstantNull`.
    Zero,
    Undef,
    Poison,
    /// One operand for each part. `specialised` tells `OpSpecConstantComposite` from `OpConstantComposite`.
    Aggregate {
        specialised: bool,
    },
    /// The one operand in every part.
    Splat {
        specialised: bool,
    },
    /// A scalar specialisation constant, with its default.
    Specialised(u128),
    /// An instruction on constant operands: a constant expression or `OpSpecConstantOp`. The fields are as in
    /// [`InstData`](crate::InstData).
    Expr {
        op: Op,
        flags: Flags,
        element: Type,
    },
    /// A `metadata` argument. The one operand is a string, a node or a constant; see
    /// [`Module::metadata_text`](crate::Module::metadata_text).
    Metadata,
    /// Inline assembly, which stands as the callee of a call; see [`Module::assembly`](crate::Module::assembly).
    Assembly,
}

/// One constant. Only SPIR-V gives constants names and notes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ConstData {
    pub ty: Type,
    pub kind: ConstKind,
    operands: List<Value>,
    pub name: Symbol,
    pub notes: List<Note>,
}

/// The constants of a module. None is ever removed, so some may have no use.
#[derive(Clone, Debug, Default)]
pub struct Consts {
    data: PrimaryMap<Const, ConstData>,
    operands: Pool<Value>,
    interned: HashTable<(u64, Const)>,
}

impl PartialEq for Consts {
    fn eq(&self, other: &Consts) -> bool {
        let Consts { data, operands, interned: _ } = self;
        (data, operands) == (&other.data, &other.operands)
    }
}

impl Consts {
    /// The constant with these contents. Operands are always older than their user.
    pub fn intern(&mut self, ty: Type, kind: ConstKind, operands: &[Value]) -> Const {
        let hash = FxBuildHasher.hash_one((ty, kind, operands));
        let same =
            |&(_, old): &(u64, Const)| self[old].ty == ty && self[old].kind == kind && self.operands(old) == operands;
        if let Some(&(_, constant)) = self.interned.find(hash, same) {
            return constant;
        }
        let constant = self.distinct(ty, kind, operands);
        self.interned.insert_unique(hash, (hash, constant), |entry| entry.0);
        constant
    }

    /// A constant that equals no other, as SPIR-V's decorated and repeated constants are.
    pub fn distinct(&mut self, ty: Type, kind: ConstKind, operands: &[Value]) -> Const {
        let operands = self.operands.add(operands.iter().copied());
        self.data.push(ConstData { ty, kind, operands, name: Symbol::NONE, notes: List::EMPTY })
    }

    /// Makes room for `count` more constants.
    pub fn reserve(&mut self, count: usize) {
        self.data.reserve(count);
        self.operands.reserve(count);
        self.interned.reserve(count, |entry| entry.0);
    }

    /// The parts of an aggregate, or the operands of an expression.
    #[inline]
    pub fn operands(&self, constant: Const) -> &[Value] {
        &self.operands[self[constant].operands]
    }

    /// Every constant, each after its operands.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Const> + use<> {
        self.data.keys()
    }
}

impl Index<Const> for Consts {
    type Output = ConstData;

    #[inline]
    fn index(&self, constant: Const) -> &ConstData {
        &self.data[constant]
    }
}

/// For names and notes. Changing the type or kind of an interned constant changes it for all its users.
impl IndexMut<Const> for Consts {
    fn index_mut(&mut self, constant: Const) -> &mut ConstData {
        &mut self.data[constant]
    }
}

/// `value` with zeros above the lowest `bits`.
pub fn low_bits(value: u128, bits: u32) -> u128 {
    if bits >= 128 { value } else { value & ((1 << bits) - 1) }
}

/// The lowest `bits` of `value`, read as a signed number.
pub fn sign_extend(value: u128, bits: u32) -> i128 {
    let unused = 128 - bits.clamp(1, 128);
    (value << unused) as i128 >> unused
}
