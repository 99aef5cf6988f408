//! DXC's `dx.op` calls, by the opcodes of DXIL.rst.

use passproof_ir::{AtomicOp, ConstKind, Intrinsic, Op, Type, Value};
use spirv::BuiltIn;

use super::binding::{Binding, Index, Marking, Request};
use super::buffer::Place;
use super::event::{QueryOp, StageEvent};
use super::maths::Math;
use super::metadata::{self, Record};
use super::opcode::{Opcode, RAY_QUERY_READS};
use super::resource::{Class, Format, Layout};
use super::stage::{Id, Side, Signature};
use super::texture::{Address, Part, TextureOp};
use super::wave::{Reduction, Wave};
use super::{Action, Call};
use crate::image::SamplingOp;
use crate::lower::subgroup::Neighbours;
use crate::lower::texture::Detail;
use crate::primitive::{Binary, classes};
use crate::program::{Fence, Preset, ScanExtent, Semantics, SyncScope};

/// The operands of `call` are without the opcode.
pub(super) fn decode(call: Call, number: u32) -> Option<Action> {
    if RAY_QUERY_READS.iter().any(|reads| reads.contains(&number)) {
        return QueryOp::Read.action(call, number);
    }
    let opcode = Opcode::from_repr(number)?;
    if let Some(math) = math(call, opcode) {
        return math.action(call);
    }
    [wave, barrier, stage, system_value, event, handle, texture, buffer].iter().find_map(|family| family(call, opcode))
}

fn math(call: Call, opcode: Opcode) -> Option<Math> {
    use Math::{Float, Int};
    use Opcode::*;
    const FINITE: u16 = 0x3ff & !(classes::NAN | classes::INFINITE);
    Some(match opcode {
        FAbs => Float(Intrinsic::FAbs, 1),
        Saturate => Math::Saturate,
        IsNaN => Math::Class(classes::NAN),
        IsInf => Math::Class(classes::INFINITE),
        IsFinite => Math::Class(FINITE),
        IsNormal => Math::Class(FINITE & !(classes::ZERO | classes::DENORMAL)),
        Cos => Float(Intrinsic::Cos, 1),
        Sin => Float(Intrinsic::Sin, 1),
        Tan => Float(Intrinsic::Tan, 1),
        Acos => Float(Intrinsic::Acos, 1),
        Asin => Float(Intrinsic::Asin, 1),
        Atan => Float(Intrinsic::Atan, 1),
        Hcos => Float(Intrinsic::Cosh, 1),
        Hsin => Float(Intrinsic::Sinh, 1),
        Htan => Float(Intrinsic::Tanh, 1),
        Exp => Float(Intrinsic::Exp2, 1),
        Frc => Float(Intrinsic::Fract, 1),
        Log => Float(Intrinsic::Log2, 1),
        Sqrt => Float(Intrinsic::Sqrt, 1),
        Rsqrt => Float(Intrinsic::InverseSqrt, 1),
        RoundNe => Float(Intrinsic::RoundEven, 1),
        RoundNi => Float(Intrinsic::Floor, 1),
        RoundPi => Float(Intrinsic::Ceil, 1),
        RoundZ => Float(Intrinsic::Trunc, 1),
        Bfrev => Int(Intrinsic::BitReverse, 1),
        Countbits => Math::CountBits,
        FirstbitLo => Math::FirstBitLow,
        FirstbitHi | FirstbitSHi => Math::FirstBitHigh { signed: opcode == FirstbitSHi, from_top: true },
        FMax => Float(Intrinsic::MaxNum, 2),
        FMin => Float(Intrinsic::MinNum, 2),
        IMax => Int(Intrinsic::SMax, 2),
        IMin => Int(Intrinsic::SMin, 2),
        UMax => Int(Intrinsic::UMax, 2),
        UMin => Int(Intrinsic::UMin, 2),
        IMul | UMul => Math::WideProduct { signed: opcode == IMul },
        UDiv => Math::QuotientAndRemainder,
        UAddc => Int(Intrinsic::UAddOverflow, 2),
        USubb => Int(Intrinsic::USubOverflow, 2),
        FMad => Math::FloatMad,
        Fma => Float(Intrinsic::Fma, 3),
        IMad | UMad => Math::IntMad,
        Msad => Math::Msad,
        Ibfe | Ubfe => Math::ExtractField { signed: opcode == Ibfe },
        Bfi => Math::InsertField,
        FDot => Math::Dot(2),
        Dot2 => Math::Dot(4),
        Dot3 => Math::Dot(6),
        Dot4 => Math::Dot(8),
        CheckAccessFullyMapped => Math::Any,
        MakeDouble => Math::MakeDouble,
        SplitDouble => Math::SplitDouble,
        BitcastI16toF16 | BitcastF16toI16 | BitcastI32toF32 | BitcastF32toI32 | BitcastI64toF64 | BitcastF64toI64 => {
            Math::Same
        }
        LegacyF32ToF16 => Math::ToHalfBits,
        LegacyF16ToF32 => Math::FromHalfBits,
        LegacyDoubleToSInt32 => Float(Intrinsic::FpToSiSat, 1),
        LegacyDoubleToUInt32 => Float(Intrinsic::FpToUiSat, 1),
        Dot2AddHalf => Math::Dot2Add,
        Dot4AddI8Packed | Dot4AddU8Packed => Math::Dot4Add { signed: opcode == Dot4AddI8Packed },
        Unpack4x8 => Math::UnpackBytes { signed: call.choice(0, [false, true])? },
        Pack4x8 => Math::PackBytes { range: call.choice(0, [None, Some((0, 255)), Some((-128, 127))])? },
        VectorReduceAnd => Int(Intrinsic::ReduceAnd, 1),
        VectorReduceOr => Int(Intrinsic::ReduceOr, 1),
        _ => return None,
    })
}

fn wave(call: Call, opcode: Opcode) -> Option<Action> {
    use Opcode::*;
    use Reduction::*;
    let [and, or, xor] = [Binary::And, Binary::Or, Binary::Xor].map(Bits);
    let arithmetic = || {
        let signed = call.choice(2, [true, false])?;
        call.choice(1, [Sum, Product, Min { signed }, Max { signed }])
    };
    let wave = match opcode {
        WaveGetLaneIndex => return Some(Action::Id(Id::Preset(Preset::SubgroupLane))),
        WaveGetLaneCount => return Some(Action::Id(Id::Preset(Preset::SubgroupSize))),
        GetGroupWaveIndex => return Some(Action::Id(Id::Preset(Preset::SubgroupId))),
        GetGroupWaveCount => return Some(Action::Id(Id::SubgroupCount)),
        DerivCoarseX => return call.derivative(Some(0), Neighbours::Coarse),
        DerivCoarseY => return call.derivative(Some(1), Neighbours::Coarse),
        DerivFineX => return call.derivative(Some(0), Neighbours::Fine),
        DerivFineY => return call.derivative(Some(1), Neighbours::Fine),
        WaveIsFirstLane => Wave::IsFirstLane,
        WaveAnyTrue => Wave::Scan(or, ScanExtent::All),
        WaveAllTrue => Wave::Scan(and, ScanExtent::All),
        WaveActiveAllEqual => Wave::AllEqual,
        WaveActiveBallot => Wave::Ballot,
        WaveReadLaneAt => Wave::ReadLane,
        WaveReadLaneFirst => Wave::ReadFirstLane,
        WaveActiveOp => Wave::Scan(arithmetic()?, ScanExtent::All),
        WaveActiveBit => Wave::Scan(call.choice(1, [and, or, xor])?, ScanExtent::All),
        WavePrefixOp => Wave::Scan(arithmetic()?, ScanExtent::Exclusive),
        WaveAllBitCount => Wave::CountBits(ScanExtent::All),
        WavePrefixBitCount => Wave::CountBits(ScanExtent::Exclusive),
        WaveMatch => Wave::Match,
        WaveMultiPrefixOp => Wave::MultiPrefix(call.choice(5, [Sum, and, or, xor, Product])?),
        WaveMultiPrefixBitCount => Wave::MultiPrefixCountBits,
        QuadReadLaneAt => Wave::ReadCorner,
        QuadOp => Wave::ReadAcross(call.choice(1, [1, 2, 3])?),
        QuadVote => Wave::QuadVote(call.choice(1, [Binary::Or, Binary::And])?),
        _ => return None,
    };
    wave.action(call)
}

fn barrier(call: Call, opcode: Opcode) -> Option<Action> {
    // The bits of `BarrierMode`, of `MemoryTypeFlag` and of `BarrierSemanticFlag`.
    let [waits, is_global, views, group_shared] = match opcode {
        Opcode::Barrier => call.constant(0).map(|mode| [mode & 1, mode & 2, mode & 6, mode & 8])?,
        Opcode::BarrierByMemoryType => {
            let (memory, flags) = (call.constant(0)?, call.constant(1)?);
            [flags & 1, flags & 4, memory & 1, memory & 2]
        }
        Opcode::BarrierByMemoryHandle => call.constant(1).map(|flags| [flags & 1, flags & 4, 1, 0])?,
        _ => return None,
    }
    .map(|bits| bits != 0);
    let mut memory = if views { Semantics::BUFFER | Semantics::IMAGE } else { Semantics::empty() };
    memory.set(Semantics::WORKGROUP, group_shared);
    Some(Action::Barrier(
        waits,
        Fence::both_ways(if is_global { SyncScope::Device } else { SyncScope::Workgroup }, memory),
    ))
}

fn stage(call: Call, opcode: Opcode) -> Option<Action> {
    use Opcode::*;
    let scalar = |ty: Type| Some(ty).filter(|&ty| call.is_scalar(ty));
    let read = |side, vertex| Signature::new(call, side, 0, scalar(call.operation.data.ty)?, vertex);
    let load = |side, vertex| Some(Action::Signature(read(side, vertex)?, None));
    let store = |side, vertex| {
        Some(Action::Signature(Signature::new(call, side, 0, scalar(call.ty(3)?)?, vertex)?, Some(call.numbers(3)?.1)))
    };
    Some(match opcode {
        TempRegLoad => Action::Temporary(call.constant(0)?, scalar(call.operation.data.ty)?, None),
        TempRegStore => Action::Temporary(call.constant(0)?, scalar(call.ty(1)?)?, Some(call.numbers(1)?.1)),
        LoadInput => load(Side::Input, call.optional_int(3))?,
        LoadPatchConstant => load(Side::PatchConstant, None)?,
        LoadOutputControlPoint => load(Side::ControlPoint, Some(call.int(3)?))?,
        AttributeAtVertex => load(Side::VertexAttribute, Some(call.int(3)?))?,
        EvalSnapped | EvalSampleIndex | EvalCentroid => Action::Evaluate(read(Side::Input, None)?, opcode),
        StoreOutput => store(Side::Output, None)?,
        StorePatchConstant => store(Side::PatchConstant, None)?,
        StoreVertexOutput => store(Side::MeshVertex, Some(call.int(4)?))?,
        StorePrimitiveOutput => store(Side::MeshPrimitive, Some(call.int(4)?))?,
        EmitIndices if (0..4).all(|operand| call.ty(operand) == Some(Type::I32)) => Action::MeshIndices,
        GetMeshPayload => Action::MeshPayload,
        Discard => Action::Discard(Some(call.int(0)?)),
        IsHelperLane => Action::IsHelper,
        ThreadId => Action::Id(Id::Global(call.axis()?)),
        GroupId => Action::Id(Id::Preset(Preset::GroupId(call.axis()?))),
        ThreadIdInGroup => Action::Id(Id::Preset(Preset::LocalId(call.axis()?))),
        FlattenedThreadIdInGroup => Action::Id(Id::LocalIndex),
        _ => return None,
    })
}

/// The inputs that have an operation of their own, under SPIR-V's names for them.
fn system_value(call: Call, opcode: Opcode) -> Option<Action> {
    use Opcode::*;
    let (built_in, ty, sizes): (_, _, &[u32]) = match opcode {
        SampleIndex => (BuiltIn::SampleId, Type::I32, &[]),
        Coverage => (BuiltIn::SampleMask, Type::I32, &[]),
        InnerCoverage => (BuiltIn::FullyCoveredEXT, Type::I32, &[]),
        GSInstanceID | OutputControlPointID => (BuiltIn::InvocationId, Type::I32, &[]),
        DomainLocation => (BuiltIn::TessCoord, Type::F32, &[3]),
        PrimitiveID | PrimitiveIndex => (BuiltIn::PrimitiveId, Type::I32, &[]),
        ViewID => (BuiltIn::ViewIndex, Type::I32, &[]),
        StartVertexLocation => (BuiltIn::BaseVertex, Type::I32, &[]),
        StartInstanceLocation => (BuiltIn::BaseInstance, Type::I32, &[]),
        InstanceID => (BuiltIn::InstanceCustomIndexKHR, Type::I32, &[]),
        InstanceIndex => (BuiltIn::InstanceId, Type::I32, &[]),
        GeometryIndex => (BuiltIn::RayGeometryIndexKHR, Type::I32, &[]),
        HitKind => (BuiltIn::HitKindKHR, Type::I32, &[]),
        RayFlags => (BuiltIn::IncomingRayFlagsKHR, Type::I32, &[]),
        DispatchRaysIndex => (BuiltIn::LaunchIdKHR, Type::I32, &[3]),
        DispatchRaysDimensions => (BuiltIn::LaunchSizeKHR, Type::I32, &[3]),
        WorldRayOrigin => (BuiltIn::WorldRayOriginKHR, Type::F32, &[3]),
        WorldRayDirection => (BuiltIn::WorldRayDirectionKHR, Type::F32, &[3]),
        ObjectRayOrigin => (BuiltIn::ObjectRayOriginKHR, Type::F32, &[3]),
        ObjectRayDirection => (BuiltIn::ObjectRayDirectionKHR, Type::F32, &[3]),
        ObjectToWorld => (BuiltIn::ObjectToWorldKHR, Type::F32, &[3, 4]),
        WorldToObject => (BuiltIn::WorldToObjectKHR, Type::F32, &[3, 4]),
        RayTMin => (BuiltIn::RayTminKHR, Type::F32, &[]),
        _ => return None,
    };
    let mut position = 0;
    for (operand, &size) in sizes.iter().enumerate() {
        position = position * size + call.constant(operand).filter(|&index| index < size.into())? as u32;
    }
    (call.operation.data.ty == ty).then(|| Action::SystemValue { built_in, position, count: sizes.iter().product() })
}

fn event(call: Call, opcode: Opcode) -> Option<Action> {
    use Opcode::*;
    let query = |op: QueryOp| op.action(call, opcode as u32);
    let event = match opcode {
        AllocateRayQuery | AllocateRayQuery2 => return query(QueryOp::Allocate),
        RayQueryTraceRayInline => return query(QueryOp::Start),
        RayQueryProceed | RayQueryAbort | RayQueryCommitNonOpaqueTriangleHit | RayQueryCommitProceduralPrimitiveHit => {
            return query(QueryOp::Advance);
        }
        EmitStream => StageEvent::EmitStream,
        CutStream => StageEvent::CutStream,
        EmitThenCutStream => StageEvent::EmitThenCutStream,
        SetMeshOutputCounts => StageEvent::SetMeshOutputCounts,
        DispatchMesh => StageEvent::DispatchMesh,
        TraceRay => StageEvent::TraceRay,
        CallShader => StageEvent::CallShader,
        ReportHit => StageEvent::ReportHit,
        IgnoreHit => StageEvent::IgnoreHit,
        AcceptHitAndEndSearch => StageEvent::AcceptHitAndEndSearch,
        HitObjectTraceRay => StageEvent::HitObjectTraceRay,
        HitObjectInvoke => StageEvent::HitObjectInvoke,
        _ => return None,
    };
    event.action(call)
}

/// By DXIL's `AtomicBinOpCode`.
pub(super) fn atomic_op(code: u64) -> Option<AtomicOp> {
    use AtomicOp::*;
    [Add, And, Or, Xor, SMin, SMax, UMin, UMax, Exchange].get(code as usize).copied()
}

fn texture(call: Call, opcode: Opcode) -> Option<Action> {
    use Opcode::*;
    use Part::*;
    let texture = call.texture()?;
    let sample = |detail, rest: &[Part]| {
        Some(call.sample(SamplingOp::Sample, detail, &[&[Point(4), Offset(3)], rest].concat())?.action())
    };
    let gather = |parts| Some(call.sample(SamplingOp::Gather(0), Detail::Level, parts)?.action());
    match opcode {
        Sample => sample(Detail::Implicit, &[Clamp]),
        SampleBias => sample(Detail::Implicit, &[Lod, Clamp]),
        SampleLevel => sample(Detail::Level, &[Lod]),
        SampleGrad => sample(Detail::Gradients, &[Gradient(3), Gradient(3), Clamp]),
        SampleCmp => sample(Detail::Implicit, &[Reference, Clamp]),
        SampleCmpLevelZero => sample(Detail::Level, &[Reference]),
        SampleCmpLevel => sample(Detail::Level, &[Reference, Lod]),
        SampleCmpBias => sample(Detail::Implicit, &[Reference, Lod, Clamp]),
        SampleCmpGrad => sample(Detail::Gradients, &[Reference, Gradient(3), Gradient(3), Clamp]),
        TextureGather => gather(&[Point(4), Offset(2), Channel]),
        TextureGatherCmp => gather(&[Point(4), Offset(2), Channel, Reference]),
        CalculateLOD => {
            Some(call.sample(SamplingOp::Lod, Detail::Implicit, &[Point(3)])?.clamped(call.choice(5, [false, true])?))
        }
        TextureLoad => call.load_texel(call.address(2, 3)?, 1, (5, 3)),
        BufferLoad => Some(Action::Texture(TextureOp::Load(call.address(1, 1)?))),
        TextureStore => call.store_texel(call.address(1, 3)?, 4, 4, call.constant(8)?),
        TextureStoreSample => {
            call.store_texel(Address { level: Some(call.int(9)?), ..call.address(1, 3)? }, 4, 4, call.constant(8)?)
        }
        BufferStore => call.store_texel(call.address(1, 1)?, 3, 4, call.constant(7)?),
        GetDimensions => Some(Action::Texture(TextureOp::Dimensions { texture, level: call.int(1), is_padded: true })),
        AtomicBinOp => call.texel_atomic(call.address(2, 3)?, atomic_op(call.constant(1)?)?, None, 5),
        AtomicCompareExchange => call.texel_atomic(call.address(1, 3)?, AtomicOp::Exchange, Some(4), 5),
        _ => None,
    }
}

fn buffer(call: Call, opcode: Opcode) -> Option<Action> {
    use Opcode::*;
    let handle = call.handle(0)?;
    let element = |first: usize| Place::by_handle(call, call.int(first)?, call.optional_int(first + 1));
    match opcode {
        CBufferLoad => call.load(Place::in_rows(handle, call.int(1)?, 1), u64::MAX, false),
        CBufferLoadLegacy => call.load(Place::in_rows(handle, call.int(1)?, 16), u64::MAX, false),
        BufferLoad | RawBufferVectorLoad => call.load(element(1)?, u64::MAX, true),
        RawBufferLoad => call.load(element(1)?, call.constant(3)?, true),
        BufferStore | RawBufferStore => call.store(element(1)?, 3..7, call.constant(7)?),
        RawBufferVectorStore => call.store(element(1)?, 3..4, 1),
        BufferUpdateCounter => Some(Action::UpdateCounter { handle, step: call.int(1)?, is_bound: false }),
        GetDimensions => Some(Action::ElementCount(Place::by_handle(call, handle.bits, None)?)),
        AtomicBinOp => call.atomic(element(2)?, atomic_op(call.constant(1)?)?, None, 5),
        AtomicCompareExchange => call.atomic(element(1)?, AtomicOp::Exchange, Some(4), 5),
        _ => None,
    }
}

/// An index operand counts from the first register of the space, not from that of the range.
fn handle(call: Call, opcode: Opcode) -> Option<Action> {
    let marking = |operand| call.choice(operand, [Marking::Uniform, Marking::NonUniform]);
    Some(Action::Handle(match opcode {
        Opcode::CreateHandle => {
            let (class, id) = (call.constant(0)?, call.constant(1)?);
            let is_it = |record: &Record| (record.class as u64, record.id.into()) == (class, id);
            let record = metadata::records(call.lowering.module).find(is_it)?;
            record.request(call.index(2, record.first, marking(3)?)?)
        }
        Opcode::CreateHandleFromBinding => {
            let [first, last, space, class] = fields(call, 0)?;
            let (class, count) = (Class::from_repr(class as u8)?, last.wrapping_sub(first).wrapping_add(1));
            let (count, index) = (if last == u32::MAX { 0 } else { count }, call.index(1, first, marking(2)?)?);
            Request::new(Binding::Registers { class, space, first }, count, index, Format::of_class(class))
        }
        Opcode::CreateHandleFromHeap => {
            let format = Format::new(call.choice(1, [Layout::Unknown, Layout::Sampler])?, false);
            Request::new(Binding::Heap, 0, call.index(0, 0, marking(2)?)?, format)
        }
        Opcode::CreateHandleForLib => return by_global(call),
        Opcode::AnnotateHandle => return annotate(call),
        _ => return None,
    }))
}

/// The fields of a constant struct of numbers.
fn fields<const N: usize>(call: Call, operand: usize) -> Option<[u32; N]> {
    let code = &call.lowering.code;
    let slots = code.slots(*call.operation.args.get(operand)?);
    slots.iter().map(|&slot| Some(code.known(slot)? as u32)).collect::<Option<Vec<_>>>()?.try_into().ok()
}

pub(super) fn annotate(call: Call) -> Option<Action> {
    let origins = call.lowering.origins(*call.operation.operands.first()?).unwrap_or_default();
    let handle = if origins.is_empty() { call.handle(0) } else { call.scalar(0) }?;
    let format =
        Format::of_properties(fields(call, 1)?, origins.iter().any(|origin| origin.request.format.is_writable));
    Some(Action::Annotate(handle, origins.into_iter().cloned().collect(), format))
}

/// The operand is a resource's global, an element of one, or what was loaded from either. The element of an array of constant
/// buffers may also be named by a second operand.
pub(super) fn by_global(call: Call) -> Option<Action> {
    let (lowering, module, function) = (call.lowering, call.lowering.module, call.lowering.function?);
    let parts = |value: Value| match value {
        Value::Inst(inst) => Some((function[inst].op, function.operands(inst))),
        Value::Const(constant) => match module.consts[constant].kind {
            ConstKind::Expr { op, .. } => Some((op, module.consts.operands(constant))),
            _ => None,
        },
        _ => None,
    };
    let mut source = *call.operation.operands.first()?;
    if let Some((Op::Load, &[pointer])) = parts(source) {
        source = pointer;
    }
    let mut index = call.index(1, 0, Marking::Uniform).unwrap_or(Index::Known(0));
    if let Some((Op::Gep, &[array, step, element])) = parts(source) {
        let is_marked =
            source.inst().is_some_and(|gep| module.attachment(function[gep].notes, "dx.nonuniform").is_some());
        let marking = if is_marked { Marking::NonUniform } else { Marking::Uniform };
        let computed = |value: crate::program::Span| {
            (value.len() == 1).then(|| Index::Computed(lowering.code.scalar(value, 0).bits, 0, marking))
        };
        source = array;
        index = match element {
            _ if module.bits_of(step) != Some(0) => return None,
            Value::Inst(inst) => computed(lowering.tables.body.values[passproof_ir::EntityRef::index(inst)])?,
            Value::Param(param) => computed(lowering.tables.body.params[param as usize])?,
            constant => Index::Known(module.bits_of(constant)? as u32),
        };
    }
    Some(Action::Handle(metadata::records(module).find(|record| record.global == Some(source))?.request(index)))
}
