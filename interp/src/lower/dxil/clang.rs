//! `llvm.dx.*` and `llvm.spv.*`, as clang writes them for HLSL.

use passproof_ir::{AtomicOp, Environment, Intrinsic, Type, TypeKind, Value};

use super::binding::{Binding, Index, Range, Request};
use super::buffer::Place;
use super::maths::Math;
use super::origin::constants;
use super::resource::{Format, Layout};
use super::stage::{Id, Side, Signature};
use super::texture::{Part, TextureOp};
use super::wave::{Reduction, Wave};
use super::{Action, Call, dxc, globals};
use crate::image::SamplingOp;
use crate::lower::port::UNBOUND;
use crate::lower::subgroup::Neighbours;
use crate::lower::texture::Detail;
use crate::primitive::{Binary, classes};
use crate::program::{Fence, Preset, ScanExtent, Semantics, SyncScope};

/// `name` is without `llvm.`.
pub(super) fn decode(call: Call, name: &str) -> Option<Action> {
    let (target, name) = name.split_once('.')?;
    // The suffixes that name types begin with a letter and a digit, or spell a struct or a target type.
    let is_suffix = |word: &str| {
        ["tdx", "tspirv", "s_", "sl_"].iter().any(|start| word.starts_with(start))
            || matches!(word.as_bytes(), [b'i' | b'f' | b'v' | b'p' | b'a', b'0'..=b'9', ..]) && word != "i8packed"
    };
    let name = &name.split('.').take_while(|word| !is_suffix(word)).collect::<Vec<_>>().join(".");
    let is_spirv = target == "spv";
    match (target, name.strip_prefix("resource.")) {
        ("dx" | "spv", Some(name)) => {
            handle(call, name, is_spirv).or_else(|| texture(call, name)).or_else(|| buffer(call, name, is_spirv))
        }
        ("dx" | "spv", _) => match (math(name, is_spirv), wave(name)) {
            (Some(math), _) => math.action(call),
            (_, Some(wave)) => wave.action(call),
            _ => barrier(name).or_else(|| stage(call, name)),
        },
        _ => None,
    }
}

/// The functions that clang declares for the Vulkan target, which are no intrinsics.
pub(super) fn built_in(call: Call, name: &str) -> Option<Action> {
    match name {
        _ if call.lowering.rules.environment != Environment::Vulkan => None,
        "__hlsl_wave_get_lane_index" => Some(Action::Id(Id::Preset(Preset::SubgroupLane))),
        _ if name.starts_with("_Z20__spirv_SpecConstant") && call.is_scalar(call.ty(1)?) => Some(
            Action::Specialisation(call.constant(0)? as u32, call.lowering.module.bits_of(call.operation.operands[1])?),
        ),
        _ => None,
    }
}

fn math(name: &str, is_spirv: bool) -> Option<Math> {
    use Intrinsic::*;
    use Math::Float;
    Some(match name {
        "all" => Math::All,
        "any" => Math::Any,
        "asdouble" => Math::MakeDouble,
        "splitdouble" => Math::SplitDouble,
        "cross" => Float(Cross, 2),
        "degrees" => Float(Degrees, 1),
        "radians" => Float(Radians, 1),
        "frac" => Float(Fract, 1),
        "lerp" => Math::Lerp,
        "normalize" => Float(Normalize, 1),
        "rsqrt" => Float(InverseSqrt, 1),
        "step" => Float(Step, 2),
        "saturate" => Math::Saturate,
        "sign" => Math::Sign,
        "nclamp" => Math::Clamp(MaxNum, MinNum),
        "sclamp" => Math::Clamp(SMax, SMin),
        "uclamp" => Math::Clamp(UMax, UMin),
        "fdot" => Math::Dot(2),
        "dot2" => Math::Dot(4),
        "dot3" => Math::Dot(6),
        "dot4" => Math::Dot(8),
        "sdot" | "udot" => Math::IntDot,
        "dot2add" => Math::Dot2Add,
        "dot4add.i8packed" => Math::Dot4Add { signed: true },
        "dot4add.u8packed" => Math::Dot4Add { signed: false },
        "firstbitlow" => Math::FirstBitLow,
        "firstbitshigh" => Math::FirstBitHigh { signed: true, from_top: !is_spirv },
        "firstbituhigh" => Math::FirstBitHigh { signed: false, from_top: !is_spirv },
        "length" => Float(Length, 1),
        "distance" => Float(Distance, 2),
        "reflect" => Float(Reflect, 2),
        "refract" => Float(Refract, 3),
        "faceforward" => Float(FaceForward, 3),
        "smoothstep" => Float(SmoothStep, 3),
        "unpackhalf2x16" => Math::UnpackHalves,
        "imad" | "umad" => Math::IntMad,
        "isinf" => Math::Class(classes::INFINITE),
        "isnan" => Math::Class(classes::NAN),
        "legacyf16tof32" => Math::FromHalfBits,
        "legacyf32tof16" => Math::ToHalfBits,
        _ => return None,
    })
}

fn wave(name: &str) -> Option<Wave> {
    use Reduction::*;
    let (all, prefix) = (|op| Wave::Scan(op, ScanExtent::All), |op| Wave::Scan(op, ScanExtent::Exclusive));
    Some(match name {
        "wave.is.first.lane" => Wave::IsFirstLane,
        "wave.all" | "wave.reduce.and" => all(Bits(Binary::And)),
        "wave.any" | "wave.reduce.or" => all(Bits(Binary::Or)),
        "wave.reduce.xor" => all(Bits(Binary::Xor)),
        "wave.all.equal" => Wave::AllEqual,
        "wave.ballot" | "subgroup.ballot" => Wave::Ballot,
        "wave.readlane" => Wave::ReadLane,
        "wave.active.countbits" => Wave::CountBits(ScanExtent::All),
        "wave.prefix.bit.count" => Wave::CountBits(ScanExtent::Exclusive),
        "wave.reduce.sum" | "wave.reduce.usum" => all(Sum),
        "wave.product" | "wave.uproduct" => all(Product),
        "wave.reduce.min" => all(Min { signed: true }),
        "wave.reduce.max" => all(Max { signed: true }),
        "wave.reduce.umin" => all(Min { signed: false }),
        "wave.reduce.umax" => all(Max { signed: false }),
        "wave.prefix.sum" | "wave.prefix.usum" => prefix(Sum),
        "wave.prefix.product" | "wave.prefix.uproduct" => prefix(Product),
        "quad.read.across.x" => Wave::ReadAcross(1),
        "quad.read.across.y" => Wave::ReadAcross(2),
        "quad.read.across.diagonal" => Wave::ReadAcross(3),
        _ => return None,
    })
}

fn barrier(name: &str) -> Option<Action> {
    let (scope, memory) = match name.trim_end_matches(".with.group.sync") {
        "group.memory.barrier" => (SyncScope::Workgroup, Semantics::WORKGROUP),
        "device.memory.barrier" => (SyncScope::Device, Semantics::BUFFER | Semantics::IMAGE),
        "all.memory.barrier" => (SyncScope::Device, Semantics::MEMORY),
        _ => return None,
    };
    Some(Action::Barrier(name.ends_with(".sync"), Fence::both_ways(scope, memory)))
}

fn stage(call: Call, name: &str) -> Option<Action> {
    let id = |preset| Action::Id(Id::Preset(preset));
    let numbers = |ty: Type| Some(ty).filter(|&ty| call.is_numbers(ty));
    // Up to LLVM 22 the first operand is the opcode of the `dx.op` that the call becomes.
    let last = call.operation.args.len().saturating_sub(1);
    Some(match name {
        "thread.id" => Action::Id(Id::Global(call.axis()?)),
        "global.size" => Action::Id(Id::GlobalSize(call.axis()?)),
        "group.id" => id(Preset::GroupId(call.axis()?)),
        "thread.id.in.group" => id(Preset::LocalId(call.axis()?)),
        "workgroup.size" => id(Preset::GroupSize(call.axis()?)),
        "num.workgroups" => id(Preset::GroupCount(call.axis()?)),
        "flattened.thread.id.in.group" => Action::Id(Id::LocalIndex),
        "wave.getlaneindex" | "subgroup.local.invocation.id" => id(Preset::SubgroupLane),
        "wave.get.lane.count" | "subgroup.size" | "subgroup.max.size" => id(Preset::SubgroupSize),
        "subgroup.id" => id(Preset::SubgroupId),
        "num.subgroups" => Action::Id(Id::SubgroupCount),
        "discard" if call.operation.args.is_empty() => Action::Discard(None),
        "discard" => Action::Discard(Some(call.int(0)?)),
        "load.input" => {
            let (ty, vertex) = (numbers(call.operation.data.ty)?, call.optional_int(last));
            Action::Signature(Signature::new(call, Side::Input, last.checked_sub(3)?, ty, vertex)?, None)
        }
        "store.output" => {
            let (ty, value) = call.numbers(last)?;
            Action::Signature(Signature::new(call, Side::Output, usize::from(last > 3), ty, None)?, Some(value))
        }
        "ddx" | "ddx.coarse" => call.derivative(Some(0), Neighbours::Coarse)?,
        "ddy" | "ddy.coarse" => call.derivative(Some(1), Neighbours::Coarse)?,
        "ddx.fine" => call.derivative(Some(0), Neighbours::Fine)?,
        "ddy.fine" => call.derivative(Some(1), Neighbours::Fine)?,
        "fwidth" => call.derivative(None, Neighbours::Coarse)?,
        _ => return None,
    })
}

fn texture(call: Call, name: &str) -> Option<Action> {
    use Part::*;
    let (texture, types) = (call.texture()?, &call.lowering.module.types);
    let sample = |detail, parts: &[Part]| {
        let parts = if name.ends_with(".clamp") { &[parts, &[Clamp]].concat() } else { parts };
        Some(call.sample(SamplingOp::Sample, detail, parts)?.action())
    };
    let gather = |parts| Some(call.sample(SamplingOp::Gather(0), Detail::Level, parts)?.action());
    let dimensions = |level| Some(Action::Texture(TextureOp::Dimensions { texture, level, is_padded: false }));
    match name.trim_end_matches(".clamp") {
        "getpointer" => {
            let (_, &[Value::Type(texel), ..]) = super::resource::target_type(call.lowering.module, call.ty(0)?)?
            else {
                return None;
            };
            Some(Action::TexelPointer(call.address(1, 1)?, types.scalar(texel)))
        }
        "load.typedbuffer" => Some(Action::Texture(TextureOp::Load(call.address(1, 1)?))),
        "load.level" | "load.ms" => call.load_texel(call.address(1, 1)?, 2, (3, 1)),
        "store.typedbuffer" | "store.texture" => call.store_texel(call.address(1, 1)?, 2, 1, u64::MAX),
        "atomic.binop" => call.texel_atomic(call.address(2, 3)?, dxc::atomic_op(call.constant(1)?)?, None, 5),
        "getdimensions.x" | "getdimensions.xy" => dimensions(None),
        "getdimensions.levels.xy" => dimensions(Some(call.int(1)?)),
        "sample" => sample(Detail::Implicit, &[Point(1), Offset(1)]),
        "samplebias" => sample(Detail::Implicit, &[Point(1), Lod, Offset(1)]),
        "samplelevel" => sample(Detail::Level, &[Point(1), Lod, Offset(1)]),
        "samplegrad" => sample(Detail::Gradients, &[Point(1), Gradient(1), Gradient(1), Offset(1)]),
        "samplecmp" => sample(Detail::Implicit, &[Point(1), Reference, Offset(1)]),
        "samplecmplevelzero" => sample(Detail::Level, &[Point(1), Reference, Offset(1)]),
        "gather" => gather(&[Point(1), Channel, Offset(1)]),
        "gather.cmp" => gather(&[Point(1), Reference, Channel, Offset(1)]),
        "calculate.lod" | "calculate.lod.unclamped" => {
            Some(call.sample(SamplingOp::Lod, Detail::Implicit, &[Point(1)])?.clamped(name == "calculate.lod"))
        }
        _ => None,
    }
}

fn buffer(call: Call, name: &str, is_spirv: bool) -> Option<Action> {
    let (module, handle, layout) = (call.lowering.module, call.handle(0)?, call.format(0)?.layout);
    let element = |index: usize, offset| match layout {
        Layout::Elements { stride, .. } => Some(Place::in_elements(handle, call.int(index)?, stride, offset)),
        _ => None,
    };
    match (name, layout) {
        ("getpointer", Layout::Block { .. }) if is_spirv => {
            let &(offset, _) = globals::members(module, call.ty(0)?).get(call.constant(1)? as usize)?;
            Some(Action::Member(handle, offset))
        }
        ("getpointer", Layout::Block { .. }) => Some(Action::Pointer(Place::in_rows(handle, call.int(1)?, 1))),
        ("getpointer", _) => Some(Action::Pointer(element(1, None)?)),
        ("getbasepointer", Layout::Block { .. } | Layout::Elements { .. }) => Some(Action::Member(handle, 0)),
        ("load.typedbuffer", _) => call.load(element(1, None)?, u64::MAX, true),
        ("load.rawbuffer", _) => call.load(element(1, call.optional_int(2))?, u64::MAX, true),
        ("store.typedbuffer", _) => call.store(element(1, None)?, 2..3, 1),
        ("store.rawbuffer", _) => call.store(element(1, call.optional_int(2))?, 3..4, 1),
        ("atomic.binop", _) => {
            call.atomic(element(2, call.optional_int(3))?, dxc::atomic_op(call.constant(1)?)?, None, 5)
        }
        ("atomic.compare.exchange", _) => {
            call.atomic(element(1, call.optional_int(2))?, AtomicOp::Exchange, Some(3), 4)
        }
        ("load.cbufferrow.2" | "load.cbufferrow.4" | "load.cbufferrow.8", _) => {
            call.load(Place::in_rows(handle, call.int(1)?, 16), u64::MAX, false)
        }
        ("getdimensions.x", Layout::Elements { stride, .. }) => {
            Some(Action::ElementCount(Place::in_elements(handle, handle.bits, stride, None)))
        }
        ("updatecounter", _) => Some(Action::UpdateCounter { handle, step: call.int(1)?, is_bound: is_spirv }),
        _ => None,
    }
}

fn handle(call: Call, name: &str, is_spirv: bool) -> Option<Action> {
    let (module, function, operands) = (call.lowering.module, call.lowering.function?, call.operation.operands);
    if name == "nonuniformindex" {
        return Math::Same.action(call);
    }
    let TypeKind::Opaque(_) = module.types.kind(call.operation.data.ty) else { return None };
    let format = Format::of_type(module, call.operation.data.ty)?;
    let index = |operand: usize| call.index(operand, 0, call.lowering.marking(*operands.get(operand)?));
    // The operands that hold the first register, or the order in which the back end gives one out, and the space.
    let is_implicit = name.ends_with("implicitbinding");
    let (first, space, index, count) = match name {
        "handlefromheap" => return Some(Action::Handle(Request::new(Binding::Heap, 0, index(0)?, format))),
        "handlefrombinding" => (1, 0, index(3)?, None),
        "handlefromimplicitbinding" => (0, 1, index(3)?, None),
        // A counter has the same place in its array as its buffer.
        "counterhandlefrombinding" | "counterhandlefromimplicitbinding" => {
            match call.lowering.origins(*operands.first()?) {
                Some(origins) if let [only] = origins[..] => {
                    (1, 2, only.request.index, Some(only.request.ranges.first()?.count))
                }
                _ if !call.lowering.tables.dxil.has_arrays => (1, 2, Index::Known(0), Some(1)),
                _ => return None,
            }
        }
        _ => return None,
    };
    let slots = [call.int(first)?, call.int(space)?];
    let range = |[number, space, stated_count]: [u32; 3]| {
        let first = if is_implicit { UNBOUND | number } else { number };
        let binding = match is_spirv {
            true => Binding::Descriptors { set: space, binding: first },
            false => Binding::Registers { class: format.class(), space, first },
        };
        Range { when: vec![(slots[0], number), (slots[1], space)], binding, count: count.unwrap_or(stated_count) }
    };
    let ranges = constants(module, function, [operands[first], operands[space], *operands.get(2)?])?;
    Some(Action::Handle(Request { ranges: ranges.into_iter().map(range).collect(), index, format }))
}
