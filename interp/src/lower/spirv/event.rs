//! What a stage asks of the pipeline around it. Emitting a vertex, tracing a ray and launching meshes are events that see the
//! outputs or the payload, and what comes back is an input.

use passproof_ir::{Access, Align, AtomicOp, Global, Type};
use spirv::{Decoration, Op, StorageClass};

use crate::interface::Class;
use crate::lower::instruction::Operation;
use crate::lower::memory::Manner;
use crate::lower::{Lowering, Result, unsupported};
use crate::program::{AccessKind, Exit, Fence, Opaque, Operand, Scope, Semantics, Span, SyncScope, Uses};

impl Lowering<'_> {
    pub(super) fn stage_instruction(&mut self, op: Op, operation: Operation) -> Result<Option<Span>> {
        use Op::*;
        let event = |this: &mut Self, opaque| {
            let is_payload =
                |this: &Self, index: usize| this.module.types.space(this.type_of(operation.operands[index])).is_some();
            // The payload of a task is an output, and is compared once all invocations have written it.
            let through = if op == EmitMeshTasksEXT { Access::empty() } else { Access::all() };
            this.uninterpreted(&format!("Op{op:?}"), opaque, operation, |this, index| {
                if is_payload(this, index) { through } else { Access::empty() }
            })
        };
        Ok(Some(match op {
            IsHelperInvocationEXT => {
                let is_helper = self.is_helper()?;
                self.code.value([is_helper])
            }
            EmitVertex | EmitStreamVertex => {
                let outputs = self.output_objects()?;
                self.copy_outputs()?;
                event(self, Opaque { sees_outputs: true, ..Opaque::REQUIRED })?;
                outputs.into_iter().for_each(|object| self.code.set_alive(object, true));
                Span::default()
            }
            EndPrimitive | EndStreamPrimitive | SetMeshOutputsEXT | TraceRayKHR | TraceRayMotionNV
            | ExecuteCallableKHR => event(self, Opaque::REQUIRED)?,
            TraceNV | TraceMotionNV => self.event_by_location(op, operation, StorageClass::RayPayloadKHR)?,
            ExecuteCallableNV => self.event_by_location(op, operation, StorageClass::CallableDataKHR)?,
            IgnoreIntersectionKHR | TerminateRayKHR | IgnoreIntersectionNV | TerminateRayNV | EmitMeshTasksEXT => {
                event(self, Opaque::REQUIRED)?;
                self.close_block(Exit::Halt);
                Span::default()
            }
            ReportIntersectionKHR => {
                let mut operands = self.plain_operands(operation, 0);
                let (module, space) = (self.module, StorageClass::HitAttributeKHR.into());
                let variables = self.shader.map_or(&[][..], |shader| &shader.interface);
                // To have no attributes is to report undefined ones.
                let attributes = match variables.iter().find(|&&global| module[global].space == space) {
                    Some(&global) => self.address_of(global)?,
                    None => {
                        let empty = self.add_object(0, Align::ONE, Scope::Invocation)?;
                        self.code.pointer_to(empty, module.types.layout().pointer_bits(space) as u8)
                    }
                };
                operands.push(Operand { pointee: Access::READ, ..Operand::plain(attributes, Class::Pointer(space)) });
                self.opaque_value("OpReportIntersectionKHR", Opaque::REQUIRED, &operands, operation.data.ty)?
            }
            BeginInvocationInterlockEXT | EndInvocationInterlockEXT => {
                self.interlock(op == BeginInvocationInterlockEXT)?
            }
            _ if format!("{op:?}").starts_with("RayQuery")
                && operation
                    .args
                    .first()
                    .is_some_and(|&it| it.len() == 1 && self.code.scalar(it, 0).object.is_some()) =>
            {
                self.ray_query(op, operation)?
            }
            _ => return Ok(None),
        }))
    }

    /// NVIDIA's first extension names the payload by the `Location` of its variable, in the last operand.
    fn event_by_location(&mut self, op: Op, operation: Operation, class: StorageClass) -> Result<Span> {
        let (module, location) = (self.module, operation.operands.last().and_then(|&last| self.folded(last)));
        let incoming = if class == StorageClass::RayPayloadKHR {
            StorageClass::IncomingRayPayloadKHR
        } else {
            StorageClass::IncomingCallableDataKHR
        };
        let is_payload = |&global: &Global| {
            [class.into(), incoming.into()].contains(&module[global].space)
                && module.notes.decoration_literal(module[global].notes, None, Decoration::Location).map(u64::from)
                    == location
        };
        let Some(payload) = module.globals().find(is_payload) else {
            return unsupported(format!("Op{op:?} with no payload at its location"));
        };
        let mut operands = self.plain_operands(operation, 0);
        operands.pop();
        operands.push(Operand {
            pointee: Access::all(),
            ..Operand::plain(self.address_of(payload)?, Class::Pointer(module[payload].space))
        });
        self.opaque_value(&format!("Op{op:?}"), Opaque::REQUIRED, &operands, Type::VOID)
    }

    /// A query holds a number that stands for all that has been done to it. What it answers is a function of that.
    fn ray_query(&mut self, op: Op, operation: Operation) -> Result<Span> {
        use Op::*;
        let (query, name) = (self.code.scalar(operation.args[0], 0), format!("Op{op:?}"));
        let mut operands = self.plain_operands(operation, 1);
        if op != RayQueryInitializeKHR {
            let state = self.load(Type::I64, query, Manner::PLAIN)?;
            operands.push(Operand::plain(self.code.scalar(state, 0), Class::Mixed));
        }
        if operation.data.ty == Type::VOID || op == RayQueryProceedKHR {
            self.advance_query(&name, query, &operands)?;
        }
        self.opaque_value(&name, Opaque::PURE, &operands, operation.data.ty)
    }

    /// The critical sections of overlapping fragments follow each other, as if they took a lock.
    fn interlock(&mut self, begins: bool) -> Result<Span> {
        let object = self.tables.spirv.interlock.map_or_else(|| self.add_object(4, Align::ONE, Scope::Dispatch), Ok)?;
        let lock = self.code.pointer_to(*self.tables.spirv.interlock.insert(object), 64);
        let (fence, manner) = (
            Fence::both_ways(SyncScope::Device, Semantics::MEMORY),
            Manner { kind: AccessKind::Atomic(AtomicOp::Or), ..Manner::PLAIN },
        );
        self.uses(Uses::COMPANY);
        if begins {
            self.load(Type::I32, lock, manner)?;
            self.half_fence(fence, Semantics::ACQUIRE, None);
        } else {
            self.half_fence(fence, Semantics::RELEASE, None);
            let zero = self.uniform(Type::I32, crate::program::Preset::Bits(0))?;
            self.store(Type::I32, lock, zero, manner);
        }
        Ok(Span::default())
    }
}
