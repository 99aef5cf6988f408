//! The operands of a call that is being decoded.

use passproof_ir::{AtomicOp, ConstKind, Contents, Type, TypeKind};

use super::Action;
use super::binding::{Index, Marking};
use super::buffer::Place;
use super::resource::Format;
use super::texture::{Address, TextureOp};
use crate::lower::Lowering;
use crate::lower::instruction::Operation;
use crate::lower::subgroup::Neighbours;
use crate::program::{Scalar, Slot, Span};

/// Each question gives `None` if the operand is missing or of another kind.
#[derive(Clone, Copy)]
pub(super) struct Call<'c, 'a> {
    pub lowering: &'c Lowering<'a>,
    pub operation: Operation<'c>,
}

impl Call<'_, '_> {
    pub fn ty(self, operand: usize) -> Option<Type> {
        Some(self.lowering.type_of(*self.operation.operands.get(operand)?))
    }

    /// A value that is made of numbers.
    pub fn numbers(self, operand: usize) -> Option<(Type, Span)> {
        let ty = self.ty(operand).filter(|&ty| self.is_numbers(ty))?;
        Some((ty, self.operation.args[operand]))
    }

    pub fn is_numbers(self, ty: Type) -> bool {
        let types = &self.lowering.module.types;
        types.leaf_count(ty) > 0 && !types.contents(ty).intersects(Contents::POINTER | Contents::OPAQUE)
    }

    pub fn is_scalar(self, ty: Type) -> bool {
        matches!(self.lowering.module.types.kind(ty), TypeKind::Int { bits: ..=64, .. } | TypeKind::Float { .. })
    }

    pub fn scalar(self, operand: usize) -> Option<Scalar> {
        self.operation.args.get(operand).filter(|arg| arg.len() == 1).map(|&arg| self.lowering.code.scalar(arg, 0))
    }

    pub fn int(self, operand: usize) -> Option<Slot> {
        match self.lowering.module.types.kind(self.ty(operand)?) {
            TypeKind::Int { bits: ..=64, .. } => Some(self.scalar(operand)?.bits),
            _ => None,
        }
    }

    /// Whether the operand is written as `undef` or `poison`, as one is that does not apply.
    pub fn is_undefined(self, operand: usize) -> bool {
        let kind = self.operation.operands.get(operand).and_then(|&it| self.lowering.module.const_kind(it));
        matches!(kind, Some(ConstKind::Undef | ConstKind::Poison))
    }

    pub fn optional_int(self, operand: usize) -> Option<Slot> {
        if self.is_undefined(operand) { None } else { self.int(operand) }
    }

    pub fn constant(self, operand: usize) -> Option<u64> {
        self.lowering.code.known(self.int(operand)?)
    }

    /// The alternative that a constant operand is the number of.
    pub fn choice<T: Copy, const N: usize>(self, operand: usize, alternatives: [T; N]) -> Option<T> {
        alternatives.get(usize::try_from(self.constant(operand)?).ok()?).copied()
    }

    /// The axis that the first operand names.
    pub fn axis(self) -> Option<u8> {
        self.choice(0, [0, 1, 2])
    }

    /// An index into an array of resources, which has the value `first` for the first element.
    pub fn index(self, operand: usize, first: u32, marking: Marking) -> Option<Index> {
        match self.constant(operand) {
            Some(index) => Some(Index::Known((index as u32).checked_sub(first)?)),
            None => Some(Index::Computed(self.int(operand)?, first, marking)),
        }
    }

    /// A handle that an uninterpreted operation did not plainly make up.
    pub fn handle(self, operand: usize) -> Option<Scalar> {
        self.scalar(operand).filter(|it| it.object.is_some_and(|object| self.lowering.code.known(object) != Some(0)))
    }

    /// What a handle's type says of it, or else all the calls that may have made it.
    pub fn format(self, operand: usize) -> Option<Format> {
        Format::of_type(self.lowering.module, self.ty(operand)?).or_else(|| {
            let origins = self.lowering.origins(self.operation.operands[operand])?;
            let format = origins.first()?.request.format;
            origins.iter().all(|origin| origin.request.format.layout == format.layout).then_some(format)
        })
    }

    pub fn derivative(self, axis: Option<usize>, neighbours: Neighbours) -> Option<Action> {
        self.lowering.module.types.float_bits(self.ty(0)?)?;
        Some(Action::Derivative(axis, neighbours))
    }

    pub fn load(self, place: Place, mask: u64, has_status: bool) -> Option<Action> {
        self.is_numbers(self.operation.data.ty).then_some(Action::Load { place, mask, has_status })
    }

    pub fn store(self, place: Place, operands: std::ops::Range<usize>, mask: u64) -> Option<Action> {
        let ty = self.ty(operands.start)?;
        let values = operands.map(|operand| self.numbers(operand).filter(|it| it.0 == ty).map(|it| it.1));
        Some(Action::Store { place, ty, values: values.collect::<Option<_>>()?, mask })
    }

    /// The value to expect, if there is an operand for one, and the new value. Both have the type of the result.
    fn atomic_operands(self, expected: Option<usize>, value: usize) -> Option<(Option<Slot>, Span)> {
        let typed = |operand| if self.ty(operand)? == self.operation.data.ty { self.int(operand) } else { None };
        typed(value)?;
        Some((expected.map_or(Some(None), |operand| typed(operand).map(Some))?, self.operation.args[value]))
    }

    pub fn atomic(self, place: Place, op: AtomicOp, expected: Option<usize>, value: usize) -> Option<Action> {
        let (expected, value) = self.atomic_operands(expected, value)?;
        Some(Action::Atomic { place, op, expected, value })
    }

    pub fn texel_atomic(self, address: Address, op: AtomicOp, expected: Option<usize>, value: usize) -> Option<Action> {
        let (expected, value) = self.atomic_operands(expected, value)?;
        (self.operation.data.ty == Type::I32)
            .then_some(Action::Texture(TextureOp::Atomic(address, op, expected, value)))
    }
}
