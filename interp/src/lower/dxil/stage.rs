//! What an invocation has of its own: its ids, its inputs and outputs, and temporary registers.

use passproof_ir::{Align, Type};
use smallvec::SmallVec;

use super::{Call, metadata};
use crate::interface::{Key, Varying};
use crate::lower::memory::Manner;
use crate::lower::{Lowering, Result};
use crate::primitive::{Binary, Test};
use crate::program::{Fault, Preset, Scalar, Scope, Slot, Span};

/// The most rows of a signature, and the most vertices of a primitive or patch.
const MOST_ROWS: u32 = 32;
const MOST_VERTICES: u32 = 32;

#[derive(Clone, Copy)]
pub(super) enum Id {
    Preset(Preset),
    Global(u8),
    LocalIndex,
}

/// A place in the inputs or outputs. Each of its scalars is a port, whose component counts four to a row.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    ty: Type,
    element: u32,
    row: Slot,
    column: u32,
    vertex: Option<Slot>,
}

impl Signature {
    /// The element, the row and the column are the operands from `first` on.
    pub(super) fn new(call: Call, first: usize, ty: Type, vertex: Option<Slot>) -> Option<Signature> {
        let (element, column) = (call.constant(first)? as u32, call.constant(first + 2)?);
        let types = &call.lowering.module.types;
        let fits = column < 4 && types.leaf_count(types.scalar(ty)) == 1 && types.leaf_count(ty) <= 4 - column;
        fits.then_some(Signature { ty, element, row: call.int(first + 1)?, column: column as u32, vertex })
    }
}

impl Lowering<'_> {
    pub(super) fn id(&mut self, id: Id, ty: Type) -> Span {
        let id = match id {
            Id::Preset(preset) => self.dispatch_id(preset),
            Id::Global(axis) => self.global_id(axis, 32),
            Id::LocalIndex => self.local_index(),
        };
        let id = self.code.resize(false, id, self.bits(ty));
        self.code.value([id])
    }

    pub(super) fn temporary(&mut self, number: u64, ty: Type, stored: Option<Span>) -> Result<Span> {
        let key = (number, self.bits(ty));
        let object = match self.tables.dxil.temporaries.get(&key) {
            Some(&object) => object,
            None => self.add_object(self.module.types.size(ty), Align::ONE, Scope::Invocation)?,
        };
        self.tables.dxil.temporaries.insert(key, object);
        let pointer = self.code.pointer_to(object, self.bits(Type::PTR));
        self.transfer(ty, pointer, stored)
    }

    /// Stores the value if there is one, and otherwise loads.
    fn transfer(&mut self, ty: Type, pointer: Scalar, stored: Option<Span>) -> Result<Span> {
        let Some(value) = stored else { return self.load(ty, pointer, Manner::PLAIN) };
        self.store(ty, pointer, value, Manner::PLAIN);
        Ok(Span::default())
    }

    pub(super) fn signature(&mut self, signature: Signature, stored: Option<Span>) -> Result<Span> {
        let types = &self.module.types;
        let (is_output, scalar) = (stored.is_some(), types.scalar(signature.ty));
        let rows = self.choices(Some(signature.row), |this| {
            metadata::signature_rows(this.module, is_output, signature.element)
                .map_or(MOST_ROWS, |rows| rows.clamp(1, MOST_ROWS))
        });
        let vertices = self.choices(signature.vertex, |_| MOST_VERTICES);
        let mut loaded = SmallVec::<[Span; 4]>::new();
        for lane in 0..types.leaf_count(signature.ty) as u32 {
            let mut chosen = None;
            for (&(row, is_row), &(index, is_vertex)) in
                rows.iter().flat_map(|row| vertices.iter().map(move |it| (row, it)))
            {
                let component = row.wrapping_mul(4).wrapping_add(signature.column + lane);
                let varying = Varying::Location { location: signature.element, component, index };
                let key = if is_output { Key::Output(varying) } else { Key::Input(varying) };
                let (_, object) = self.typed_port(key, scalar, Align::ONE, Scope::Invocation)?;
                let (pointer, is_it) = (
                    self.code.pointer_to(object, self.bits(Type::PTR)),
                    self.code.binary(Binary::And, is_row, is_vertex),
                );
                chosen = Some(chosen.map_or(pointer, |other| self.code.select_scalar(is_it, pointer, other)));
            }
            if let Some(pointer) = chosen {
                loaded.push(self.transfer(scalar, pointer, stored.map(|value| value.part(lane as usize, 1)))?);
            }
        }
        Ok(self.concatenate(&loaded))
    }

    /// The values that an index can have, each with whether it has it. One that is not constant must be below `count`.
    fn choices(&mut self, index: Option<Slot>, count: impl FnOnce(&Self) -> u32) -> Vec<(u32, Slot)> {
        let Some(index) = index.filter(|&index| self.code.known(index).is_none()) else {
            let only = index.and_then(|index| self.code.known(index)).unwrap_or(0);
            return vec![(only as u32, self.code.constant(1, 1))];
        };
        let (count, index) = (count(self), self.code.resize(false, index, 64));
        let inside = self.code.compare_with(Test::Ult, index, count.into());
        self.code.require(Fault::OutOfBounds, inside);
        (0..count).map(|value| (value, self.code.compare_with(Test::Eq, index, value.into()))).collect()
    }
}
