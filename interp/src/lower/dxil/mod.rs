//! The calls by which HLSL's compilers spell their operations.
//!
//! DXC's `dx.op` calls ([`dxc`]), its high-level calls ([`high_level`]) and LLVM's target intrinsics ([`clang`]) are decoded
//! into one set of [`Action`]s. Nothing has checked the signature of such a call, so one that does not decode is left
//! uninterpreted.

mod binding;
mod buffer;
mod call;
mod clang;
mod dxc;
mod event;
mod globals;
mod high_level;
mod maths;
mod metadata;
mod opcode;
mod origin;
mod resource;
mod stage;
mod subscript;
mod texture;
mod unmodelled;

mod wave;

use passproof_ir::{AtomicOp, Environment, Func, Inst, Type, TypeKind};
use rustc_hash::FxHashMap;

use self::binding::{Handle, Request};
use self::buffer::Place;
use self::call::Call;
use self::event::{QueryOp, StageEvent};
pub(crate) use self::globals::implicit_binding;
use self::maths::Math;
pub(super) use self::metadata::{is_annotated_kernel, lists_constant_buffers, shader_kind, wave_sizes, workgroup_size};
use self::opcode::Opcode;
use self::resource::Format;
use self::stage::{Id, Signature};
use self::texture::{Address, TextureOp};
use self::wave::Wave;
use super::instruction::Operation;
use super::subgroup::{Neighbours, Slots};
use super::{Lowering, Result, unsupported};
use crate::primitive::Test;
use crate::program::{Fence, Scalar, Slot, Span, SyncScope};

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
    /// The instructions that have made a handle, and those that have made a pointer into a resource or a proxy.
    handles: FxHashMap<(Func, Inst), Handle>,
    pointers: FxHashMap<(Func, Inst), Option<subscript::Proxy>>,
    users: origin::Users,
    /// The object that holds the ray queries.
    queries: Option<u32>,
    /// Whether an array of resources has been indexed at run time.
    has_arrays: bool,
    has_images: bool,
    /// The object of zeros that a subscript out of bounds points to.
    zeros: Option<u32>,
    is_high_level: bool,
}

enum Action {
    Nothing,
    Math(Math),
    /// Lane by lane.
    Select,
    Id(Id),
    Specialisation(u32, u128),
    /// With whether the invocations of the workgroup wait for each other.
    Barrier(bool, Fence),
    Wave(Wave),
    /// Along an axis, or else the sum of the magnitudes along both.
    Derivative(Option<usize>, Neighbours),
    /// If the condition holds, or there is none.
    Discard(Option<Slot>),
    IsHelper,
    /// These two load, or store the value.
    Signature(Signature, Option<Span>),
    Temporary(u64, Type, Option<Span>),
    /// An input, interpolated at another point.
    Evaluate(Signature, Opcode),
    SystemValue {
        built_in: spirv::BuiltIn,
        position: u32,
        count: u32,
    },
    MeshIndices,
    MeshPayload,
    Event(StageEvent),
    RayQuery(QueryOp, u32),
    Handle(Request),
    Annotate(Scalar, Vec<Handle>, Format),
    Pointer(Place),
    /// A pointer to a whole constant buffer, and whether its type has the layout that DXIL's rows have.
    Constants {
        place: Place,
        is_legacy: bool,
    },
    /// A pointer to so many bytes into a resource.
    Member(Scalar, u64),
    /// These two have the type of a lane.
    TexelPointer(Address, Type),
    MatrixPointer(Scalar, Slots, Type),
    Texture(TextureOp),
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
    /// Vulkan binds a counter as a buffer of its own, which the handle then names.
    UpdateCounter {
        handle: Scalar,
        step: Slot,
        is_bound: bool,
    },
}

/// Lowers a call of the declared function `callee`, whose arguments are the operands of `whole`. `None` leaves it to be an
/// external one.
pub(super) fn call(lowering: &mut Lowering, callee: Func, whole: Operation) -> Result<Option<Span>> {
    let (module, mut call) = (lowering.module, whole);
    let name = &module.symbols[module[callee].name];
    let is_own = name.starts_with("dx.")
        || name.starts_with("llvm.dx.")
        || name.starts_with("llvm.spv.") && lowering.rules.environment == Environment::Vulkan;
    if is_own {
        lowering.tables.dxil.users.update(module, lowering.tables.calls.current_func());
    }
    let mut is_independent = false;
    let action = if let Some(name) = name.strip_prefix("llvm.") {
        clang::decode(Call { lowering, operation: call }, name)
    } else if name == "dx.noop" {
        Some(Action::Nothing)
    } else if !is_own {
        clang::built_in(Call { lowering, operation: call }, name)
    } else if let Some(opcode) = (Call { lowering, operation: call }).constant(0).map(|opcode| opcode as u32) {
        call = Operation { operands: &call.operands[1..], args: &call.args[1..], ..call };
        let call = Call { lowering, operation: call };
        if let Some(name) = name.strip_prefix("dx.hl.") {
            is_independent = high_level::is_independent(name, opcode);
            high_level::decode(call, name, opcode)
        } else if name.starts_with("dx.op.") {
            is_independent = opcode::is_independent(opcode);
            dxc::decode(call, opcode)
        } else {
            None
        }
    } else {
        // Such as `dx.break`, which only keeps a block from being moved.
        is_independent = !name.starts_with("dx.op.") && !name.starts_with("dx.hl.");
        None
    };
    let result = match action {
        Some(action) => lowering.perform(action, call)?,
        None if is_own => {
            lowering.tables.dxil.made_up_handle |= lowering.is_handle(call.data.ty);
            lowering.unmodelled(name, module[callee].notes, whole, is_independent)?
        }
        None => return Ok(None),
    };
    if lowering.tables.dxil.made_up_handle && lowering.tables.dxil.chosen_handle {
        return unsupported("a resource that is chosen at run time and may have no known binding");
    }
    if lowering.has_type(result, call.data.ty)? {
        Ok(Some(result))
    } else {
        unsupported(format!("this signature of @{name}"))
    }
}

impl Lowering<'_> {
    fn perform(&mut self, action: Action, call: Operation) -> Result<Span> {
        let ty = call.data.ty;
        match action {
            Action::Nothing => Ok(Span::default()),
            Action::Math(math) => self.math(math, call),
            Action::Select => Ok(self.select(call)),
            Action::Id(id) => Ok(self.id(id, ty)),
            Action::Specialisation(id, default) => {
                let value = self.specialised(id, ty, default)?;
                Ok(self.code.value([value]))
            }
            Action::Barrier(waits, fence) => {
                if waits {
                    self.shader_barrier(SyncScope::Workgroup, fence)
                } else {
                    self.fence(fence)
                }
                Ok(Span::default())
            }
            Action::Wave(wave) => self.wave(wave, call),
            Action::Derivative(axis, neighbours) => {
                Ok(self.derivative(call.args[0], axis, neighbours, self.mode_of(call)))
            }
            Action::Discard(condition) => {
                let condition = condition.map(|condition| self.code.compare_with(Test::Ne, condition, 0));
                self.discard_if(condition).map(|()| Span::default())
            }
            Action::IsHelper => {
                let is_helper = self.is_helper()?;
                Ok(self.code.value([is_helper]))
            }
            Action::Signature(signature, stored) => self.signature(signature, stored),
            Action::Temporary(number, ty, stored) => self.temporary(number, ty, stored),
            Action::Evaluate(signature, opcode) => self.evaluate(signature, opcode, call),
            Action::SystemValue { built_in, position, count } => self.system_value(built_in, position, count, ty),
            Action::MeshIndices => self.mesh_indices(call),
            Action::MeshPayload => self.mesh_payload(ty),
            Action::Event(event) => self.stage_event(event, call),
            Action::RayQuery(op, opcode) => self.query_operation(op, opcode, call),
            Action::Handle(request) => self.choose_resource(request, ty),
            Action::Annotate(handle, origins, format) => self.annotate(handle, origins, format, ty),
            Action::Pointer(place) => self.subscript(place, ty),
            Action::Constants { place, is_legacy } => {
                if !is_legacy {
                    self.claim_high_level();
                }
                Ok(self.element_pointer(place, ty))
            }
            Action::Member(handle, offset) => {
                let (one, stride) = (self.code.constant(32, 1), offset.try_into().unwrap_or(u32::MAX));
                Ok(self.element_pointer(Place::in_rows(handle, one, stride), ty))
            }
            Action::TexelPointer(address, lane) => self.texel_subscript(address, lane, ty),
            Action::MatrixPointer(matrix, indices, lane) => self.matrix_subscript(matrix, &indices, lane, ty),
            Action::Texture(op) => self.texture(op, ty),
            Action::Load { place, mask, has_status } => self.buffer_load(place, ty, mask, has_status),
            Action::Store { place, ty, values, mask } => self.buffer_store(place, ty, &values, mask),
            Action::Atomic { place, op, expected, value } => self.buffer_atomic(place, ty, op, expected, value),
            Action::ElementCount(place) => self.element_count(place, ty),
            Action::UpdateCounter { handle, step, is_bound } => self.update_counter(handle, step, is_bound),
        }
    }

    /// Whether [`as_device`](super::LowerOptions::as_device) applies.
    pub(super) fn runs_as_device(&self) -> bool {
        self.options.as_device && matches!(self.rules.environment, Environment::Dxil | Environment::Vulkan)
    }

    fn is_handle(&self, ty: Type) -> bool {
        let module = self.module;
        matches!(module.types.kind(ty), TypeKind::Opaque(_))
            || &module.symbols[module.types.name(ty)] == "dx.types.Handle"
    }
}
