//! The operations that have no model. Each is an external function that compilers know, with what follows from that.

use passproof_ir::{Access, Align, InstData, List, Note};

use super::Call;
use crate::lower::instruction::Operation;
use crate::lower::memory::Manner;
use crate::lower::{Lowering, Result, unsupported};
use crate::program::{AccessKind, Opaque, Scope, Span};

impl Lowering<'_> {
    /// `declared` holds the attributes of the declaration. Those need not say that the operation depends on which invocations
    /// run it together, so it does unless it is known to be independent.
    pub(super) fn unmodelled(
        &mut self,
        name: &str,
        declared: List<Note>,
        call: Operation,
        is_independent: bool,
    ) -> Result<Span> {
        let (active_set, first) = ((!is_independent).then(|| self.active_set()), self.code.program.opaques.len());
        let full_name = if name.starts_with("dx.") { self.leave_out_unused(name, call) } else { name.to_owned() };
        let result = match self.module.types.space(call.data.ty) {
            Some(_) => self.made_up_pointer(&full_name, declared, call)?,
            None => self.call_external(&full_name, declared, call)?,
        };
        let mut has_effects = false;
        for opaque in self.code.program.opaques[first..].iter_mut().filter(|opaque| opaque.made_up) {
            opaque.active_set = opaque.active_set.or(active_set);
            has_effects |= opaque.is_ordered();
        }
        if has_effects && name.starts_with("dx.hl.") {
            self.claim_high_level();
        }
        Ok(result)
    }

    /// An `undef` operand is one that does not apply, such as the third coordinate of a flat texture, and must not make the
    /// result unspecified. So it becomes zero, and the name says where it was. Each use of a constant has leaves of its own.
    fn leave_out_unused(&mut self, name: &str, call: Operation) -> String {
        let mut full_name = name.to_owned();
        for (index, arg) in call.args.iter().enumerate() {
            if (Call { lowering: self, operation: call }).is_undefined(index) {
                full_name += &format!(" without operand {index}");
                for leaf in arg.range() {
                    self.code.program.scalars[leaf].bits = self.code.like(self.code.program.scalars[leaf].bits, 0);
                }
            }
        }
        full_name
    }

    /// DXC's front end reads a texel, or the result of a read-only operation, through a pointer. That points to a
    /// made-up value. One that may be written through is refused, since nothing would observe the writes.
    fn made_up_pointer(&mut self, name: &str, declared: List<Note>, call: Operation) -> Result<Span> {
        let second = Call { lowering: self, operation: call }.handle(1);
        // A constructor gives back the object that it has filled in.
        if let Some(object) = second
            && name.starts_with("dx.hl.op..")
            && self.type_of(call.operands[1]) == call.data.ty
        {
            let data = &InstData { ty: passproof_ir::Type::VOID, ..*call.data };
            self.call_external(name, declared, Operation { data, ..call })?;
            return Ok(self.code.value([object]));
        }
        let resource = second.and_then(|handle| self.port_of(handle));
        let is_texel =
            name.starts_with("dx.hl.subscript.") && resource.is_some_and(|port| self.interface[port].read_only);
        let Some(ty) = self.module.types.pointee(call.data.ty).filter(|_| is_texel || name.starts_with("dx.hl.op.ro."))
        else {
            return unsupported(format!("the pointer that @{name} returns"));
        };
        let (reading, nature) = (
            Operation { data: &InstData { ty, ..*call.data }, ..call },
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
