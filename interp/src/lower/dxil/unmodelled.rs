//! What the operations that have no model need, beyond being uninterpreted.

use passproof_ir::{Access, Align, ConstKind, InstData};

use super::Call;
use crate::lower::instruction::Operation;
use crate::lower::memory::Manner;

use crate::lower::{Lowering, Result, unsupported};
use crate::program::{AccessKind, Opaque, Scope, Span};

impl Lowering<'_> {
    /// An `undef` operand is one that does not apply, such as the third coordinate of a flat texture. It becomes zero,
    /// or the whole result would be unspecified. Each use of a constant has leaves of its own.
    pub(super) fn define_unused_operands(&mut self, call: Operation) {
        for (&operand, arg) in call.operands.iter().zip(call.args) {
            if matches!(self.module.const_kind(operand), Some(ConstKind::Undef | ConstKind::Poison)) {
                for leaf in arg.range() {
                    self.code.program.scalars[leaf].bits = self.code.like(self.code.program.scalars[leaf].bits, 0);
                }
            }
        }
    }

    /// DXC's front end reads a texel, or the result of a read-only operation, through a pointer. That points to a
    /// made-up value. One that may be written through is refused, since nothing would observe the writes. `whole` is
    /// `call` with its opcode.
    pub(super) fn made_up_pointer(&mut self, name: &str, call: Operation, whole: Operation) -> Result<Span> {
        let resource = Call { lowering: self, operation: call }.handle(0).and_then(|handle| self.port_of(handle));
        let is_texel =
            name.starts_with("dx.hl.subscript.") && resource.is_some_and(|port| self.interface[port].read_only);
        let Some(ty) = self.module.types.pointee(call.data.ty).filter(|_| is_texel || name.starts_with("dx.hl.op.ro."))
        else {
            return unsupported(format!("the pointer that @{name} returns"));
        };
        let (reading, nature) = (
            Operation { data: &InstData { ty, ..*call.data }, ..whole },
            Opaque { reach: Access::READ, ..Opaque::UNKNOWN },
        );
        let value = self.uninterpreted(&format!("@{name}"), nature, reading, |_, _| Access::READ)?;
        let object = self.add_object(self.module.types.size(ty), Align::ONE, Scope::Invocation)?;
        self.code.program.objects[object as usize].read_only = true;
        let pointer = self.code.pointer_to(object, self.bits(call.data.ty));
        self.store(ty, pointer, value, Manner { kind: AccessKind::Initialize, ..Manner::PLAIN });
        Ok(self.code.value([pointer]))
    }
}
