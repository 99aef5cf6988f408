//! What a stage asks of the pipeline around it. Each is an event that sees the outputs or the payload.

use passproof_ir::{Access, Align, Type};

use super::{Action, Call};
use crate::interface::{Class, Key};
use crate::lower::instruction::Operation;
use crate::lower::memory::Manner;
use crate::lower::{Lowering, Result, unsupported};
use crate::primitive::{Binary, Test};
use crate::program::{Exit, Fence, Opaque, Operand, Scalar, Scope, Semantics, Slot, Span, Step, SyncScope};

/// How many ray queries an invocation is followed through. Each has a word for its flags and one for its state.
const MOST_QUERIES: u64 = 32;
const QUERY_SIZE: u64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StageEvent {
    EmitStream,
    CutStream,
    EmitThenCutStream,
    SetMeshOutputCounts,
    DispatchMesh,
    TraceRay,
    CallShader,
    ReportHit,
    IgnoreHit,
    AcceptHitAndEndSearch,
    HitObjectTraceRay,
    HitObjectInvoke,
}

/// What an operation does to a ray query.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum QueryOp {
    Allocate,
    Start,
    Advance,
    Read,
}

impl StageEvent {
    pub(super) fn action(self, call: Call) -> Option<Action> {
        call.lowering.module.types.space(call.operation.data.ty).is_none().then_some(Action::Event(self))
    }
}

impl QueryOp {
    /// A query that another function allocates and passes on is left without a model.
    pub(super) fn action(self, call: Call, opcode: u32) -> Option<Action> {
        let fits = match self {
            QueryOp::Allocate => call.operation.data.ty == Type::I32,
            _ => call.lowering.tables.dxil.queries.is_some() && call.ty(0) == Some(Type::I32),
        };
        fits.then_some(Action::RayQuery(self, opcode))
    }
}

impl Lowering<'_> {
    pub(super) fn stage_event(&mut self, event: StageEvent, call: Operation) -> Result<Span> {
        use StageEvent::*;
        match event {
            EmitThenCutStream => {
                self.stage_event(EmitStream, call)?;
                return self.stage_event(CutStream, call);
            }
            DispatchMesh => {
                self.shader_barrier(SyncScope::Workgroup, Fence::both_ways(SyncScope::Workgroup, Semantics::WORKGROUP));
            }
            _ => {}
        }
        let through = if matches!(event, DispatchMesh | ReportHit) { Access::READ } else { Access::all() };
        let opaque = Opaque { sees_outputs: event == EmitStream, ..Opaque::REQUIRED };
        let result = self.uninterpreted(&format!("{event:?}"), opaque, call, |this, index| {
            if this.module.types.space(this.type_of(call.operands[index])).is_some() {
                through
            } else {
                Access::empty()
            }
        })?;
        if matches!(event, IgnoreHit | AcceptHitAndEndSearch) {
            self.close_block(Exit::Halt);
        }
        Ok(result)
    }

    /// What the amplification shader passed on, as a pointer of type `ty`.
    pub(super) fn mesh_payload(&mut self, ty: Type) -> Result<Span> {
        let Some(payload) = self.module.types.pointee(ty) else { return unsupported("a payload of no type") };
        let (port, object) = self.typed_port(Key::Provided("payload".into()), payload, Align::PAGE, Scope::Dispatch)?;
        (self.interface[port].read_only, self.code.program.objects[object as usize].read_only) = (true, true);
        let pointer = self.code.pointer_to(object, self.bits(ty));
        Ok(self.code.value([pointer]))
    }

    /// The handle of a query is its number. The table of all begins with how many there are.
    pub(super) fn query_operation(&mut self, op: QueryOp, opcode: u32, call: Operation) -> Result<Span> {
        let object = match self.tables.dxil.queries {
            Some(object) => object,
            None => self.add_object((MOST_QUERIES + 1) * QUERY_SIZE, Align::ONE, Scope::Invocation)?,
        };
        self.tables.dxil.queries = Some(object);
        self.code.program.objects[object as usize].contents = crate::program::Contents::Zero;
        let table = self.code.pointer_to(object, 32);
        let count = self.load(Type::I32, table, Manner::PLAIN)?;
        let mut count = self.code.scalar(count, 0).bits;
        if op == QueryOp::Allocate {
            count = self.code.binary_with(Binary::Add, count, 1);
            let handle = self.code.value([count]);
            self.store(Type::I32, table, handle, Manner::PLAIN);
            let (flags, _) = self.query_words(table, count, count);
            // The form with a second kind of flags stands for the other where those are zero.
            let is_given = |&&flags: &&Span| self.code.slots(flags).iter().any(|&it| self.code.known(it) != Some(0));
            let given = 1 + usize::from(call.args.get(1).filter(is_given).is_some());
            let operands = self.plain_operands(Operation { args: &call.args[..given.min(call.args.len())], ..call }, 0);
            self.advance_query("AllocateRayQuery", flags, &operands)?;
            return Ok(handle);
        }
        let (flags, state) = self.query_words(table, self.code.scalar(call.args[0], 0).bits, count);
        let (name, mut operands) = (format!("ray query operation {opcode}"), self.plain_operands(call, 1));
        let known = self.load(Type::I64, if op == QueryOp::Start { flags } else { state }, Manner::PLAIN)?;
        operands.push(Operand::plain(self.code.scalar(known, 0), Class::Mixed));
        if op != QueryOp::Read {
            self.advance_query(&name, state, &operands)?;
        }
        self.opaque_value(&name, Opaque::PURE, &operands, call.data.ty)
    }

    /// Where the flags and the state of a query lie, if it is one of the `count` that have been allocated.
    fn query_words(&mut self, table: Scalar, handle: Slot, count: Slot) -> (Scalar, Scalar) {
        let code = &mut self.code;
        let (position, most) = (code.binary_with(Binary::Sub, handle, 1), code.constant(32, MOST_QUERIES.into()));
        let end = code.first_if(passproof_ir::IntPredicate::Ult, count, most);
        let condition = code.compare(Test::Ule, end, position);
        code.emit(Step::Doubt { condition, is_followed: false });
        let handle = code.select(condition, most, handle);
        let flags = code.binary_with(Binary::Mul, handle, QUERY_SIZE.into());
        (Scalar { bits: flags, ..table }, Scalar { bits: code.binary_with(Binary::Add, flags, 8), ..table })
    }
}
