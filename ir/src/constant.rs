//! Interned constants.

use std::hash::BuildHasher;
use std::ops::{Index, IndexMut};

use cranelift_entity::PrimaryMap;
use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

use crate::pool::Pool;
use crate::{Const, Flags, List, Note, Op, Symbol, Type, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConstKind {
    /// An integer or the encoding of a float, with zeros above its width.
    Bits(u128),
    /// `zeroinitializer`, `null` or `OpConstantNull`.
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
}

#[derive(Clone, Copy, Debug)]
pub struct ConstData {
    pub ty: Type,
    pub kind: ConstKind,
    operands: List<Value>,
    pub name: Symbol,
    pub notes: List<Note>,
}

#[derive(Clone, Debug, Default)]
pub struct Consts {
    data: PrimaryMap<Const, ConstData>,
    operands: Pool<Value>,
    interned: HashTable<(u64, Const)>,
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

    #[inline]
    pub fn operands(&self, constant: Const) -> &[Value] {
        &self.operands[self[constant].operands]
    }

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

/// The encoding of the float of `bits` bits that is nearest to `value`.
#[inline]
pub fn float_bits(value: f64, bits: u32) -> u64 {
    match bits {
        16 => half::f16::from_f32(round_to_odd(value)).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Narrows so that a second rounding gives what a single one would have.
fn round_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || !nearest.is_finite() {
        return nearest;
    }
    let toward_zero = nearest.to_bits() - u32::from(f64::from(nearest).abs() > value.abs());
    f32::from_bits(toward_zero | 1)
}

/// The number that `encoding` stands for as a float of `bits` bits.
#[inline]
pub fn float_value(encoding: u64, bits: u32) -> f64 {
    match bits {
        16 => half::f16::from_bits(encoding as u16).to_f64(),
        32 => f32::from_bits(encoding as u32).into(),
        _ => f64::from_bits(encoding),
    }
}
