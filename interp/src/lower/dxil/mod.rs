//! The calls by which DXIL and other GPU targets spell their operations.
//!
//! DXC's `dx.op` calls ([`dxc`]) and LLVM's target intrinsics ([`clang`]) are decoded into one set of [`Action`]s. Nothing
//! has checked the signature of such a call, so one that does not decode is left uninterpreted.

mod binding;
mod buffer;
mod clang;
mod dxc;
mod maths;
mod metadata;
mod stage;
mod unmodelled;

use passproof_ir::{AtomicOp, Contents, Type, TypeKind};
use rustc_hash::FxHashMap;

use self::binding::{Candidate, Format};
use self::buffer::Place;
use self::maths::Math;
pub(super) use self::metadata::{is_annotated_kernel, shader_kind, workgroup_size};
use self::stage::{Id, Signature};
use super::instruction::Operation;
use super::subgroup::Neighbours;
use super::{Lowering, Result, unsupported};
use crate::program::{Fence, Opaque, Scalar, Slot, Span, SyncScope};

/// What has been lowered so far, in one program.
#[derive(Default)]
pub(super) struct Seen {
    /// The objects of the temporary registers, by number and width.
    temporaries: FxHashMap<(u64, u8), u32>,
    /// Whether an uninterpreted operation has given a handle, and whether a buffer was chosen at run time. With both, an
    /// access might miss every object that is observed.
    made_up_handle: bool,
    chosen_handle: bool,
    /// The resources that are `globallycoherent`.
    coherent: Vec<crate::interface::PortId>,
}

enum Action {
    Nothing,
    Math(Math),
    Id(Id),
    /// With whether the invocations of the workgroup wait for each other.
    Barrier(bool, Fence),
    /// Along an axis.
    Derivative(usize, Neighbours),
    /// Emits a vertex, ends a primitive, or both.
    Stream {
        emits: bool,
        cuts: bool,
    },
    Discard(Slot),
    /// These two load, or store the value.
    Signature(Signature, Option<Span>),
    Temporary(u64, Type, Option<Span>),
    Handle(Vec<Candidate>),
    Annotate(Scalar, Format),
    Pointer(Place),
    /// The leaves of the result that `mask` has, and then a status if there is one.
    Load {
        place: Place,
        mask: u64,
        has_status: bool,
    },
    /// The values that `mask` has, one after another.
    Store {
        place: Place,
        ty: Type,
        values: Vec<Span>,
        mask: u64,
    },
    Atomic {
        place: Place,
        op: AtomicOp,
        expected: Option<Slot>,
        value: Span,
    },
    ElementCount(Place),
    UpdateCounter(Scalar, Slot),
}

/// A call, for decoding. Each question gives `None` if the operand is missing or of another kind.
#[derive(Clone, Copy)]
struct Call<'c, 'a> {
    lowering: &'c Lowering<'a>,
    operation: Operation<'c>,
}

impl Call<'_, '_> {
    fn ty(self, operand: usize) -> Option<Type> {
        Some(self.lowering.type_of(*self.operation.operands.get(operand)?))
    }

    /// A value that is made of numbers.
    fn numbers(self, operand: usize) -> Option<(Type, Span)> {
        let ty = self.ty(operand).filter(|&ty| self.is_numbers(ty))?;
        Some((ty, self.operation.args[operand]))
    }

    fn is_numbers(self, ty: Type) -> bool {
        let types = &self.lowering.module.types;
        types.leaf_count(ty) > 0 && !types.contents(ty).intersects(Contents::POINTER | Contents::OPAQUE)
    }

    fn scalar(self, operand: usize) -> Option<Scalar> {
        self.operation.args.get(operand).filter(|arg| arg.len() == 1).map(|&arg| self.lowering.code.scalar(arg, 0))
    }

    fn int(self, operand: usize) -> Option<Slot> {
        let is_int = matches!(self.lowering.module.types.kind(self.ty(operand)?), TypeKind::Int { bits: ..=64, .. });
        Some(self.scalar(operand)?.bits).filter(|_| is_int)
    }

    /// An integer that may be left `undef` where it does not apply.
    fn optional_int(self, operand: usize) -> Option<Slot> {
        let code = &self.lowering.code;
        let is_constant = self.operation.operands.get(operand)?.constant().is_some();
        self.int(operand).filter(|&slot| !is_constant || code.known(slot).is_some())
    }

    fn constant(self, operand: usize) -> Option<u64> {
        self.lowering.code.known(self.int(operand)?)
    }

    /// A handle that an uninterpreted operation did not plainly make up.
    fn handle(self, operand: usize) -> Option<Scalar> {
        self.scalar(operand).filter(|it| it.object.is_some_and(|object| self.lowering.code.known(object) != Some(0)))
    }

    /// The derivative of the first operand: along x or y, coarse and then fine, as `which` counts.
    fn derivative(self, which: usize) -> Option<Action> {
        self.lowering.module.types.float_bits(self.ty(0)?)?;
        Some(Action::Derivative(which % 2, if which < 2 { Neighbours::Coarse } else { Neighbours::Fine }))
    }

    fn load(self, place: Place, mask: u64, has_status: bool) -> Option<Action> {
        self.is_numbers(self.operation.data.ty).then_some(Action::Load { place, mask, has_status })
    }

    fn store(self, place: Place, operands: std::ops::Range<usize>, mask: u64) -> Option<Action> {
        let ty = self.ty(operands.start)?;
        let values = operands.map(|operand| self.numbers(operand).filter(|it| it.0 == ty).map(|it| it.1));
        Some(Action::Store { place, ty, values: values.collect::<Option<_>>()?, mask })
    }
}

/// Lowers a call of the declared function `name`, whose arguments are the operands of `whole`. `None` leaves it
/// uninterpreted.
pub(super) fn call(lowering: &mut Lowering, name: &str, whole: Operation) -> Result<Option<Span>> {
    let mut call = whole;
    let action = if let Some(name) = name.strip_prefix("llvm.") {
        clang::decode(Call { lowering, operation: call }, name)
    } else if let Some(name) = name.strip_prefix("dx.") {
        // The first operand is the opcode.
        let opcode = Call { lowering, operation: call }.constant(0);
        if opcode.is_some() {
            call = Operation { operands: &call.operands[1..], args: &call.args[1..], ..call };
        }
        dxc::decode(Call { lowering, operation: call }, name, opcode)
    } else {
        return Ok(None);
    };
    if action.is_none() {
        if name.starts_with("dx.") {
            lowering.define_unused_operands(call);
        }
        if lowering.module.types.space(call.data.ty).is_some() {
            return lowering.made_up_pointer(name, call, whole).map(Some);
        }
    }
    lowering.tables.dxil.made_up_handle |= action.is_none() && lowering.is_handle(call.data.ty);
    let result = action.map(|action| lowering.perform(action, call)).transpose()?;
    if lowering.tables.dxil.made_up_handle && lowering.tables.dxil.chosen_handle {
        return unsupported("a resource that is chosen at run time and may have no known binding");
    }
    match result {
        Some(value) if !lowering.has_type(value, call.data.ty)? => unsupported(format!("this signature of @{name}")),
        _ => Ok(result),
    }
}

impl Lowering<'_> {
    fn perform(&mut self, action: Action, call: Operation) -> Result<Span> {
        let ty = call.data.ty;
        match action {
            Action::Nothing => Ok(Span::default()),
            Action::Math(math) => self.math(math, call),
            Action::Id(id) => Ok(self.id(id, ty)),
            Action::Barrier(waits, fence) => {
                if waits {
                    self.shader_barrier(SyncScope::Workgroup, fence)
                } else {
                    self.fence(fence)
                }
                Ok(Span::default())
            }
            Action::Derivative(axis, neighbours) => {
                let derivatives = self.derivatives(&self.code.slots(call.args[0]), neighbours, self.mode_of(call));
                Ok(self.code.value(derivatives[axis].iter().copied()))
            }
            Action::Stream { emits, cuts } => {
                for (name, sees_outputs) in [("EmitStream", true), ("CutStream", false)]
                    .into_iter()
                    .filter(|it| if it.1 { emits } else { cuts })
                {
                    self.uninterpreted(name, Opaque { sees_outputs, ..Opaque::REQUIRED }, call, |_, _| {
                        passproof_ir::Access::empty()
                    })?;
                }
                Ok(Span::default())
            }
            Action::Discard(condition) => {
                let condition = self.code.compare_with(crate::primitive::Test::Ne, condition, 0);
                self.discard_if(Some(condition)).map(|()| Span::default())
            }
            Action::Signature(signature, stored) => self.signature(signature, stored),
            Action::Temporary(number, ty, stored) => self.temporary(number, ty, stored),
            Action::Handle(candidates) => self.choose_resource(&candidates, ty),
            Action::Annotate(handle, format) => self.annotate(handle, format),
            Action::Pointer(place) => Ok(self.element_pointer(place, ty)),
            Action::Load { place, mask, has_status } => self.buffer_load(place, ty, mask, has_status),
            Action::Store { place, ty, values, mask } => self.buffer_store(place, ty, &values, mask),
            Action::Atomic { place, op, expected, value } => self.buffer_atomic(place, ty, op, expected, value),
            Action::ElementCount(place) => self.element_count(place, ty),
            Action::UpdateCounter(handle, step) => self.update_counter(handle, step),
        }
    }

    fn is_handle(&self, ty: Type) -> bool {
        let module = self.module;
        matches!(module.types.kind(ty), TypeKind::Opaque(_))
            || &module.symbols[module.types.name(ty)] == "dx.types.Handle"
    }
}
