//! Specialisation constants. Each is an input, unless something that lowering must know depends on it.

use passproof_ir::{Const, ConstKind, Module, Value};
use spirv::{BuiltIn, Decoration};

use crate::interface::Key;
use crate::lower::{Lowering, Result};
use crate::program::Slot;
use crate::specialise::{Sizing, constants_in, sizing_constants};

pub(crate) fn spec_id(module: &Module, constant: Const) -> Option<u32> {
    let data = &module.consts[constant];
    matches!(data.kind, ConstKind::Specialised(_))
        .then(|| module.notes.decoration_literal(data.notes, None, Decoration::SpecId))?
}

/// The parts of the constant that is decorated as the size of the workgroup. It overrides any execution mode.
pub(crate) fn workgroup_size_constant(module: &Module) -> Option<&[Value]> {
    let is_it = |&constant: &Const| {
        let notes = module.consts[constant].notes;
        !notes.is_empty()
            && module.notes.decoration_literal(notes, None, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize as u32)
    };
    module.consts.iter().find(is_it).map(|constant| module.consts.operands(constant))
}

impl Lowering<'_> {
    pub(in crate::lower) fn specialisation(&mut self, constant: Const, default: u128) -> Result<Slot> {
        let ty = self.module.consts[constant].ty;
        let Some(id) = spec_id(self.module, constant) else { return Ok(self.code.constant(self.bits(ty), default)) };
        self.specialised(id, ty, default)
    }

    /// The value of the specialisation constant that has this id.
    pub(in crate::lower) fn specialised(&mut self, id: u32, ty: passproof_ir::Type, default: u128) -> Result<Slot> {
        let port = self.value_port(Key::Specialisation(id), ty)?;
        if self.interface[port].default.replace(default).is_some_and(|other| other != default) {
            return crate::lower::unsupported(format!("specialisation constant {id} with two defaults"));
        }
        if self.interface.pinned.contains(&id) {
            return Ok(self.code.constant(self.bits(ty), default));
        }
        let value = self.input(port, ty)?;
        Ok(self.code.scalar(value, 0).bits)
    }

    /// Holds the constants that `value` is computed from at their defaults.
    pub(in crate::lower) fn pin(&mut self, value: Value) {
        if self.module.bits_of(value).is_none() {
            self.pin_all(constants_in(self.module, [value]));
        }
    }

    pub(in crate::lower) fn pin_sizes(&mut self) {
        self.pin_all(sizing_constants(self.module));
    }

    fn pin_all(&mut self, constants: Vec<Sizing>) {
        for Sizing { id, .. } in constants {
            if !self.interface.pinned.contains(&id) {
                self.interface.pinned.push(id);
            }
        }
    }
}
