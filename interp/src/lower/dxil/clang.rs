//! `llvm.dx.*` and `llvm.spv.*`, as clang writes them for HLSL.

use passproof_ir::{Func, Function, Intrinsic, Module, Op, Type, TypeKind, Value};

use super::binding::{Binding, Candidate, Class, Format};
use super::buffer::Place;
use super::maths::Math;
use super::stage::{Id, Signature};
use super::{Action, Call};
use crate::lower::port::UNBOUND;
use crate::primitive::classes;
use crate::program::{Fence, Preset, Semantics, SyncScope};

/// How many loads and calls the search for an operand's constant value goes back through.
const DEEPEST_SEARCH: u32 = 8;

/// `name` is without `llvm.`.
pub(super) fn decode(call: Call, name: &str) -> Option<Action> {
    let (target, name) = name.split_once('.')?;
    // The suffixes that name types begin with a letter and a digit, or spell a target type.
    let is_suffix =
        |word: &str| word.starts_with("tdx") || matches!(word.as_bytes(), [b'i' | b'f' | b'v' | b'p', b'0'..=b'9', ..]);
    let name = &name.split('.').take_while(|word| !is_suffix(word)).collect::<Vec<_>>().join(".");
    match (target, name.strip_prefix("resource.")) {
        ("dx", Some(name)) => resource(call, name),
        // SPIR-V counts the highest bit from the other end.
        ("spv", _) if name.starts_with("firstbit") => None,
        ("dx" | "spv", _) => math(name).map_or_else(|| stage(call, name), |math| math.action(call)),

        _ => None,
    }
}

fn math(name: &str) -> Option<Math> {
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
        "firstbitshigh" => Math::FirstBitHigh { signed: true },
        "firstbituhigh" => Math::FirstBitHigh { signed: false },
        "imad" | "umad" => Math::IntMad,
        "isinf" => Math::Class(classes::INFINITE),
        "isnan" => Math::Class(classes::NAN),
        "legacyf16tof32" => Math::FromHalfBits,
        "legacyf32tof16" => Math::ToHalfBits,
        _ => return None,
    })
}

fn stage(call: Call, name: &str) -> Option<Action> {
    let axis = || call.constant(0).filter(|&axis| axis < 3).map(|axis| axis as u8);
    let numbers = |ty: Type| Some(ty).filter(|&ty| call.is_numbers(ty));
    Some(match name {
        "thread.id" => Action::Id(Id::Global(axis()?)),
        "group.id" => Action::Id(Id::Preset(Preset::GroupId(axis()?))),
        "thread.id.in.group" => Action::Id(Id::Preset(Preset::LocalId(axis()?))),
        "flattened.thread.id.in.group" => Action::Id(Id::LocalIndex),
        "group.memory.barrier.with.group.sync" => {
            Action::Barrier(true, Fence::both_ways(SyncScope::Workgroup, Semantics::WORKGROUP))
        }
        "discard" => Action::Discard(call.int(0)?),
        // The first operand of these two is the opcode of the `dx.op` that they become.
        "load.input" => {
            Action::Signature(Signature::new(call, 1, numbers(call.operation.data.ty)?, call.optional_int(4))?, None)
        }
        "store.output" => {
            Action::Signature(Signature::new(call, 1, numbers(call.ty(5)?)?, None)?, Some(call.numbers(5)?.1))
        }
        _ => call
            .derivative(["ddx.coarse", "ddy.coarse", "ddx.fine", "ddy.fine"].into_iter().position(|it| it == name)?)?,
    })
}

fn resource(call: Call, name: &str) -> Option<Action> {
    let element = |offset| {
        let (_, format) = describe(call.lowering.module, call.ty(0)?)?;
        Some(Place::in_elements(
            call.handle(0)?,
            call.int(1)?,
            Some(format.stride).filter(|&stride| stride > 0)?,
            offset,
        ))
    };
    match name {
        "handlefrombinding" | "handlefromimplicitbinding" => handle(call, name == "handlefromimplicitbinding"),
        "nonuniformindex" => Math::Same.action(call),
        "getpointer" => Some(Action::Pointer(element(None)?)),
        "load.typedbuffer" => call.load(element(None)?, u64::MAX, true),
        "load.rawbuffer" => call.load(element(call.optional_int(2))?, u64::MAX, true),
        "store.typedbuffer" => call.store(element(None)?, 2..3, 1),
        "store.rawbuffer" => call.store(element(call.optional_int(2))?, 3..4, 1),
        "load.cbufferrow.2" | "load.cbufferrow.4" | "load.cbufferrow.8" => {
            call.load(Place::in_rows(call.handle(0)?, call.int(1)?, 16), u64::MAX, false)
        }
        "getdimensions.x" => {
            let (handle, (_, format)) = (call.handle(0)?, describe(call.lowering.module, call.ty(0)?)?);
            (format.stride > 0)
                .then(|| Action::ElementCount(Place::in_elements(handle, handle.bits, format.stride, None)))
        }
        "updatecounter" => Action::update_counter(call),
        _ => None,
    }
}

/// The class and format of a `target("dx.…")` handle.
fn describe(module: &Module, handle: Type) -> Option<(Class, Format)> {
    let TypeKind::Opaque(note) = module.types.kind(handle) else { return None };
    let &[Value::Text(name), ref parameters @ ..] = module.notes.operands(note) else { return None };
    let size = |ty| u32::try_from(module.types.size(ty)).ok();
    Some(match (&module.symbols[name], parameters) {
        ("dx.Sampler", _) => (Class::Sampler, Format::UNKNOWN),
        ("dx.CBuffer", &[Value::Type(layout), ..]) => (Class::Constants, Format::constants(size(layout)?)),
        (name, &[Value::Type(element), Value::Literal(writable), ..]) => {
            let is_buffer = matches!(name, "dx.RawBuffer" | "dx.TypedBuffer");
            let format = Format { element: Some(element), ..Format::elements(size(element)?) };
            (if writable == 0 { Class::Read } else { Class::Write }, if is_buffer { format } else { Format::UNKNOWN })
        }
        _ => return None,
    })
}

/// The operands are the space and the first register, or else a number and the space; then the count and the index.
fn handle(call: Call, implicit: bool) -> Option<Action> {
    let (module, function) = (call.lowering.module, call.lowering.function?);
    let (class, format) = describe(module, call.operation.data.ty)?;
    let operands: [Value; 3] = *call.operation.operands.first_chunk()?;
    let (first_slot, second_slot, index) = (call.int(0)?, call.int(1)?, call.int(3)?);
    let mut ranges = constants(module, function, operands, DEEPEST_SEARCH)?;
    ranges.sort_unstable();
    ranges.dedup();
    let mut candidates = Vec::new();
    for [a, b, count] in ranges {
        let (space, first) = if implicit { (b, UNBOUND | a) } else { (a, b) };
        let binding = Binding { class: class as u8, space, first, count };
        candidates.extend(Candidate::all(
            call,
            binding,
            format,
            Some((index, 0)),
            &[(first_slot, a), (second_slot, b)],
        )?);
    }
    Some(Action::Handle(candidates))
}

/// Every list of constants that `values` can be. Unoptimized code passes a binding through calls and stack slots.
fn constants(module: &Module, function: &Function, values: [Value; 3], depth: u32) -> Option<Vec<[u32; 3]>> {
    if let [Some(a), Some(b), Some(c)] = values.map(|value| module.bits_of(value)) {
        return Some(vec![[a as u32, b as u32, c as u32]]);
    }
    let depth = depth.checked_sub(1)?;
    if values.iter().any(|value| value.inst().is_some()) {
        let [a, b, c] =
            values.map(|value| if value.inst().is_some() { only_stored(function, value) } else { Some(value) });
        return constants(module, function, [a?, b?, c?], depth);
    }
    let is_this = |callee: Func| std::ptr::eq(&module[callee], function);
    let mut all = Vec::new();
    for caller in module.funcs().map(|func| &module[func]) {
        for operands in caller.all_insts().map(|inst| caller.operands(inst)) {
            let &[Value::Func(callee), ref arguments @ ..] = operands else { continue };
            if is_this(callee) {
                let argument = |value| {
                    if let Value::Param(at) = value { arguments.get(at as usize).copied() } else { Some(value) }
                };
                let [a, b, c] = values.map(argument);
                all.extend(constants(module, caller, [a?, b?, c?], depth)?);
            }
        }
    }
    Some(all).filter(|all| !all.is_empty())
}

/// If `value` is loaded from an alloca that one store writes and nothing else can, what that stores.
fn only_stored(function: &Function, value: Value) -> Option<Value> {
    let load = value.inst().filter(|&load| function[load].op == Op::Load)?;
    let slot = function.operands(load)[0];
    slot.inst().filter(|&slot| function[slot].op == Op::Alloca)?;
    let is_harmless =
        |op| matches!(op, Op::Load | Op::Debug | Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd));
    let mut writers =
        function.all_insts().filter(|&inst| !is_harmless(function[inst].op) && function.operands(inst).contains(&slot));
    match (writers.next().map(|inst| (function[inst].op, function.operands(inst))), writers.next()) {
        (Some((Op::Store, &[pointer, stored])), None) if pointer == slot => Some(stored),
        _ => None,
    }
}
