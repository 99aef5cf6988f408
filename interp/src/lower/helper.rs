//! Discarded and helper invocations. Their outputs are dropped, and they write no memory that others see.

use passproof_ir::{Align, Type};

use super::memory::Manner;
use super::{Lowering, Result};
use crate::interface::Key;
use crate::primitive::Binary;
use crate::program::{Contents, Scalar, Scope, Slot, Stage};

impl Lowering<'_> {
    fn discarded_flag(&mut self) -> Result<Scalar> {
        let (port, object) = self.typed_port(Key::Discarded, Type::BOOL, Align::ONE, Scope::Invocation)?;
        self.interface[port].from_initializer = self.code.program.launches.stage != Stage::Fragment;
        self.code.program.objects[object as usize].contents = Contents::Zero;
        Ok(self.code.pointer_to(object, 64))
    }

    /// Ends the invocation's claim on its outputs.
    pub(super) fn discard(&mut self) -> Result<()> {
        self.discard_if(None)
    }

    /// The same, if there is no condition or the one bit of `condition` is set.
    pub(super) fn discard_if(&mut self, condition: Option<Slot>) -> Result<()> {
        let (flag, yes) = (self.discarded_flag()?, self.code.constant(1, 1));
        let yes = self.code.value([yes]);
        self.store(Type::BOOL, flag, yes, Manner { condition, ..Manner::PLAIN });
        Ok(())
    }

    pub(super) fn is_helper(&mut self) -> Result<Slot> {
        let flag = self.discarded_flag()?;
        let flag = self.load(Type::BOOL, flag, Manner::PLAIN)?;
        Ok(self.code.scalar(flag, 0).bits)
    }

    pub(super) fn may_have_helpers(&self) -> bool {
        let (module, program) = (self.module, &*self.code.program);
        // A function with no stage is a fragment's if it may discard.
        let discards = |&func: &passproof_ir::Func| {
            module[func].is_declaration() && module.symbols[module[func].name].ends_with(".discard")
        };
        program.launches.stage == Stage::Fragment || program.functions.iter().any(discards)
    }

    /// The condition under which a write to a buffer or an image happens, given the one that it has anyway.
    pub(super) fn unless_helper(&mut self, condition: Option<Slot>) -> Result<Option<Slot>> {
        if !self.may_have_helpers() {
            return Ok(condition);
        }
        let is_helper = self.is_helper()?;
        let is_live = self.code.binary_with(Binary::Xor, is_helper, 1);
        Ok(Some(condition.map_or(is_live, |condition| self.code.binary(Binary::And, condition, is_live))))
    }
}
