//! A call whose signature nothing has checked. Each question is refused if the operand is missing or of another kind.

use passproof_ir::{Access, Align, Contents, InstData, Intrinsic, Module, Op, Type, Value};
use smallvec::SmallVec;

use crate::lower::instruction::Operation;
use crate::lower::memory::Manner;
use crate::lower::{Lowering, Unsupported};
use crate::program::{Scalar, Slot, Span};

pub(in crate::lower) enum Refusal {
    /// The table has no row of this name and signature.
    NotListed,
    Unsupported(Unsupported),
}

impl From<Unsupported> for Refusal {
    fn from(reason: Unsupported) -> Refusal {
        Refusal::Unsupported(reason)
    }
}

pub(in crate::lower) type Decoded<T> = Result<T, Refusal>;

pub(in crate::lower) fn require(condition: bool) -> Decoded<()> {
    if condition { Ok(()) } else { Err(Refusal::NotListed) }
}

pub(in crate::lower) fn listed<T>(found: Option<T>) -> Decoded<T> {
    found.ok_or(Refusal::NotListed)
}

pub(in crate::lower) struct Call<'c> {
    pub operation: Operation<'c>,
    pub result: Type,
    module: &'c Module,
    /// The type of each operand, and its leaf if it has just one.
    operands: SmallVec<[(Type, Option<Scalar>); 6]>,
}

impl<'c> Call<'c> {
    pub fn new<'a: 'c>(lowering: &Lowering<'a>, operation: Operation<'c>) -> Call<'c> {
        let describe = |(&operand, &arg): (&Value, &Span)| {
            let ty = if arg.is_empty() { Type::VOID } else { lowering.type_of(operand) };
            (ty, (arg.len() == 1).then(|| lowering.code.scalar(arg, 0)))
        };
        let operands = operation.operands.iter().zip(operation.args).map(describe).collect();
        Call { operation, result: operation.data.ty, module: lowering.module, operands }
    }

    pub fn len(&self) -> usize {
        self.operands.len()
    }

    pub fn ty(&self, index: usize) -> Decoded<Type> {
        Ok(listed(self.operands.get(index))?.0)
    }

    /// A value of any type.
    pub fn value(&self, index: usize) -> Decoded<Span> {
        listed(self.operation.args.get(index).copied().filter(|value| !value.is_empty()))
    }

    /// A value that has the type of the result.
    pub fn like_result(&self, index: usize) -> Decoded<Span> {
        require(self.ty(index)? == self.result)?;
        self.value(index)
    }

    /// The same, with no pointer in it.
    pub fn numbers(&self, index: usize) -> Decoded<Span> {
        require(!self.module.types.contents(self.result).intersects(Contents::POINTER | Contents::OPAQUE))?;
        self.like_result(index)
    }

    /// The width of the lanes of an IEEE float type.
    pub fn float_bits(&self, ty: Type) -> Decoded<u8> {
        require(!self.module.types.contents(ty).contains(Contents::BFLOAT))?;
        Ok(listed(self.module.types.float_bits(ty))? as u8)
    }

    /// The same of an integer type, of at most 64 bits.
    pub fn int_bits(&self, ty: Type) -> Decoded<u8> {
        Ok(listed(self.module.types.int_bits(ty).filter(|&bits| bits <= 64))? as u8)
    }

    /// The first `N` operands, whose lanes `bits` must find equally wide. Each has one lane, or as many as the longest.
    fn alike<const N: usize>(&self, bits: fn(&Self, Type) -> Decoded<u8>) -> Decoded<[Span; N]> {
        let values: [Span; N] = *listed(self.operation.args.first_chunk())?;
        let (first, lanes) = (bits(self, self.ty(0)?)?, values.iter().map(|value| value.len()).max());
        for (index, value) in values.iter().enumerate() {
            require(bits(self, self.ty(index)?)? == first && (value.len() == 1 || Some(value.len()) == lanes))?;
        }
        Ok(values)
    }

    pub fn floats<const N: usize>(&self) -> Decoded<[Span; N]> {
        self.alike(Call::float_bits)
    }

    pub fn ints<const N: usize>(&self) -> Decoded<[Span; N]> {
        self.alike(Call::int_bits)
    }

    /// Integers, one for all the lanes of the first operand or one for each.
    pub fn ints_beside(&self, index: usize) -> Decoded<Span> {
        self.int_bits(self.ty(index)?)?;
        let value = self.value(index)?;
        require(value.len() == 1 || value.len() == self.value(0)?.len())?;
        Ok(value)
    }

    /// One integer.
    pub fn int(&self, index: usize) -> Decoded<Slot> {
        self.int_bits(self.ty(index)?)?;
        Ok(listed(self.operands[index].1)?.bits)
    }

    fn int_of(&self, index: usize, bits: u8) -> Decoded<Slot> {
        require(self.int_bits(self.ty(index)?)? == bits)?;
        self.int(index)
    }

    pub fn bit(&self, index: usize) -> Decoded<Slot> {
        self.int_of(index, 1)
    }

    /// One integer of 32 bits.
    pub fn word(&self, index: usize) -> Decoded<Slot> {
        self.int_of(index, 32)
    }

    /// `N` of them in a row.
    pub fn words<const N: usize>(&self, first: usize) -> Decoded<[Slot; N]> {
        let mut words = [Slot(0); N];
        for (index, word) in (first..).zip(&mut words) {
            *word = self.word(index)?;
        }
        Ok(words)
    }

    pub fn constant(&self, index: usize) -> Decoded<u64> {
        let operand = *listed(self.operation.operands.get(index))?;
        listed(operand.literal().map(u64::from).or_else(|| Some(self.module.bits_of(operand)? as u64)))
    }

    pub fn pointer(&self, index: usize) -> Decoded<Scalar> {
        listed(self.module.types.space(self.ty(index)?))?;
        listed(self.operands[index].1.filter(|leaf| leaf.object.is_some()))
    }

    /// The string in a metadata operand, or in the node that it names.
    pub fn text(&self, index: usize) -> Decoded<&'c str> {
        let (module, constant) =
            (self.module, listed(self.operation.operands.get(index).and_then(|it| it.constant()))?);
        let inner = match module.consts.operands(constant) {
            &[Value::Note(node)] => module.notes.operands(node),
            operands => operands,
        };
        if let &[Value::Text(text)] = inner { Ok(&module.symbols[text]) } else { Err(Refusal::NotListed) }
    }
}

impl Lowering<'_> {
    /// The call's result, if that is one integer.
    pub(in crate::lower) fn int_result(&mut self, call: &Call, number: Slot) -> Decoded<Span> {
        let number = self.code.resize(false, number, call.int_bits(call.result)?);
        Ok(self.code.value([number]))
    }

    /// What one of the IR's own intrinsics makes of these values.
    pub(in crate::lower) fn as_intrinsic(&mut self, intrinsic: Intrinsic, call: &Call, args: &[Span]) -> Decoded<Span> {
        let data = &InstData { op: Op::Intrinsic(intrinsic), ..*call.operation.data };
        Ok(self.bare_intrinsic(intrinsic, Operation { data, args, ..call.operation })?)
    }

    /// An access to a value of type `ty` through operand `index`, aligned as its lanes are.
    pub(in crate::lower) fn access_through(
        &mut self,
        call: &Call,
        index: usize,
        ty: Type,
        effect: Access,
    ) -> Decoded<(Scalar, Manner)> {
        call.pointer(index)?;
        let (types, (pointer, manner)) = (&self.module.types, self.manner(call.operation, index, ty, effect)?);
        Ok((pointer, Manner { align: Align::covering(types.store_size(types.scalar(ty))), ..manner }))
    }
}
