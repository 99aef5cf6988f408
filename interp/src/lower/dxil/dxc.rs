//! DXC's `dx.op` calls, by the opcodes of DXIL.rst, and the few of its high-level calls that reach resources.

use passproof_ir::{AtomicOp, ConstKind, Intrinsic, Op, Type, Value};

use super::binding::{Binding, Candidate, Format};
use super::buffer::Place;
use super::maths::Math;
use super::metadata::{self, Record};
use super::stage::{Id, Signature};
use super::{Action, Call};
use crate::primitive::classes;
use crate::program::{Fence, Preset, Semantics, SyncScope};

/// `name` is without `dx.`, and the operands of `call` are without the opcode.
pub(super) fn decode(call: Call, name: &str, opcode: Option<u64>) -> Option<Action> {
    if name == "noop" {
        return Some(Action::Nothing);
    }
    let opcode = opcode?;
    if let Some(name) = name.strip_prefix("hl.") {
        return high_level(call, name);
    }
    name.strip_prefix("op.")?;
    math(opcode).map_or_else(|| stage(call, opcode).or_else(|| resource(call, opcode)), |math| math.action(call))
}

fn math(opcode: u64) -> Option<Math> {
    use Intrinsic::*;
    use Math::{Float, Int};
    const UNARY: [Intrinsic; 18] = [
        Cos,
        Sin,
        Tan,
        Acos,
        Asin,
        Atan,
        Cosh,
        Sinh,
        Tanh,
        Exp2,
        Fract,
        Log2,
        Sqrt,
        InverseSqrt,
        RoundEven,
        Floor,
        Ceil,
        Trunc,
    ];
    const FINITE: u16 = 0x3ff & !(classes::NAN | classes::INFINITE);
    Some(match opcode {
        6 => Float(FAbs, 1),
        7 => Math::Saturate,
        8 => Math::Class(classes::NAN),
        9 => Math::Class(classes::INFINITE),
        10 => Math::Class(FINITE),
        11 => Math::Class(FINITE & !(classes::ZERO | classes::DENORMAL)),
        12..=29 => Float(UNARY[opcode as usize - 12], 1),
        30 => Int(BitReverse, 1),
        31 => Int(Ctpop, 1),
        32 => Math::FirstBitLow,
        33 | 34 => Math::FirstBitHigh { signed: opcode == 34 },
        35 => Float(MaxNum, 2),
        36 => Float(MinNum, 2),
        37..=40 => Int([SMax, SMin, UMax, UMin][opcode as usize - 37], 2),
        41 | 42 => Math::WideProduct { signed: opcode == 41 },
        43 => Math::QuotientAndRemainder,
        44 => Int(UAddOverflow, 2),
        45 => Int(USubOverflow, 2),
        46 => Math::FloatMad,
        47 => Float(Fma, 3),
        48 | 49 => Math::IntMad,
        50 => Math::Msad,
        51 | 52 => Math::ExtractField { signed: opcode == 51 },
        53 => Math::InsertField,
        54..=56 => Math::Dot(2 * (opcode as usize - 52)),
        71 => Math::Any,
        101 => Math::MakeDouble,
        102 => Math::SplitDouble,
        124..=129 => Math::Same,
        130 => Math::ToHalfBits,
        131 => Math::FromHalfBits,
        133 => Float(FpToSiSat, 1),
        134 => Float(FpToUiSat, 1),
        162 => Math::Dot2Add,
        163 | 164 => Math::Dot4Add { signed: opcode == 163 },
        309 => Int(ReduceAnd, 1),
        310 => Int(ReduceOr, 1),
        311 => Math::Dot(2),
        _ => return None,
    })
}

fn stage(call: Call, opcode: u64) -> Option<Action> {
    let axis = || call.constant(0).filter(|&axis| axis < 3).map(|axis| axis as u8);
    let barrier = |waits: u64, is_global: u64, views: u64, group_shared: u64| {
        let mut memory = if views != 0 { Semantics::BUFFER | Semantics::IMAGE } else { Semantics::empty() };
        memory.set(Semantics::WORKGROUP, group_shared != 0);
        Action::Barrier(
            waits != 0,
            Fence::both_ways(if is_global != 0 { SyncScope::Device } else { SyncScope::Workgroup }, memory),
        )
    };
    let scalar =
        |ty: Type| Some(ty).filter(|&ty| call.is_numbers(ty) && call.lowering.module.types.leaf_count(ty) == 1);
    Some(match opcode {
        0 => Action::Temporary(call.constant(0)?, scalar(call.operation.data.ty)?, None),
        1 => Action::Temporary(call.constant(0)?, scalar(call.ty(1)?)?, Some(call.numbers(1)?.1)),
        4 => Action::Signature(Signature::new(call, 0, scalar(call.operation.data.ty)?, call.optional_int(3))?, None),
        5 => Action::Signature(Signature::new(call, 0, scalar(call.ty(3)?)?, None)?, Some(call.numbers(3)?.1)),
        80 => call.constant(0).map(|mode| barrier(mode & 1, mode & 2, mode & 6, mode & 8))?,
        244 => call
            .constant(0)
            .zip(call.constant(1))
            .map(|(memory, flags)| barrier(flags & 1, flags & 4, memory & 1, memory & 2))?,
        245 => call.constant(1).map(|flags| barrier(flags & 1, flags & 4, 1, 0))?,
        97..=99 => Action::Stream { emits: opcode != 98, cuts: opcode != 97 },
        82 => Action::Discard(call.int(0)?),
        83..=86 => call.derivative(opcode as usize - 83)?,
        93 => Action::Id(Id::Global(axis()?)),
        94 => Action::Id(Id::Preset(Preset::GroupId(axis()?))),
        95 => Action::Id(Id::Preset(Preset::LocalId(axis()?))),
        96 => Action::Id(Id::LocalIndex),
        _ => return None,
    })
}

fn resource(call: Call, opcode: u64) -> Option<Action> {
    use AtomicOp::*;
    const ATOMICS: [AtomicOp; 9] = [Add, And, Or, Xor, SMin, SMax, UMin, UMax, Exchange];
    let element = |first: usize| Place::by_handle(call, call.int(first)?, call.optional_int(first + 1));
    let atomic = |place, op, expected, operand: usize| {
        let (ty, value) = call.int(operand).and(call.numbers(operand))?;
        (ty == call.operation.data.ty).then_some(Action::Atomic { place, op, expected, value })
    };
    match opcode {
        57 => by_range(call),
        160 => by_global(call),
        216 => annotate(call),
        217 => by_binding(call),
        58 => call.load(Place::in_rows(call.handle(0)?, call.int(1)?, 1), u64::MAX, false),
        59 => call.load(Place::in_rows(call.handle(0)?, call.int(1)?, 16), u64::MAX, false),
        68 | 303 => call.load(element(1)?, u64::MAX, true),
        139 => call.load(element(1)?, call.constant(3)?, true),
        69 | 140 => call.store(element(1)?, 3..7, call.constant(7)?),
        304 => call.store(element(1)?, 3..4, 1),
        70 => Action::update_counter(call),
        72 => Some(Action::ElementCount(Place::by_handle(call, call.handle(0)?.bits, None)?)),
        78 => atomic(element(2)?, *ATOMICS.get(call.constant(1)? as usize)?, None, 5),
        79 => atomic(element(1)?, Exchange, Some(call.int(4).filter(|_| call.ty(4) == call.ty(5))?), 5),
        _ => None,
    }
}

/// What DXC's front end writes, before its passes turn it into `dx.op` calls.
fn high_level(call: Call, name: &str) -> Option<Action> {
    let is_pointer = call.lowering.module.types.space(call.operation.data.ty).is_some();
    match name.split('.').collect::<Vec<_>>()[..] {
        ["createhandle", ..] => by_global(call),
        ["annotatehandle", ..] => annotate(call),
        ["subscript", "cb", ..] if is_pointer => {
            Some(Action::Pointer(Place::in_rows(call.handle(0)?, call.int(1)?, 0)))
        }
        ["subscript", "[]", ..] if is_pointer => Some(Action::Pointer(Place::by_handle(call, call.int(1)?, None)?)),
        _ => None,
    }
}

/// The fields of a constant struct of numbers.
fn fields<const N: usize>(call: Call, operand: usize) -> Option<[u32; N]> {
    let code = &call.lowering.code;
    let slots = code.slots(*call.operation.args.get(operand)?);
    slots.iter().map(|&slot| Some(code.known(slot)? as u32)).collect::<Option<Vec<_>>>()?.try_into().ok()
}

fn annotate(call: Call) -> Option<Action> {
    let [basic, detail] = fields(call, 1)?;
    let [component, count, ..] = detail.to_le_bytes();
    let format = metadata::format(basic & 0xff, detail, component.into(), count.into());
    Some(Action::Annotate(call.handle(0)?, Format { is_coherent: basic >> 14 & 1 == 1, ..format }))
}

/// An index operand counts from the first register of the space, not from that of the range.
fn by_range(call: Call) -> Option<Action> {
    let (class, id) = (call.constant(0)?, call.constant(1)?);
    let record =
        metadata::records(call.lowering.module).find(|it| (it.binding.class.into(), it.id.into()) == (class, id))?;
    Candidate::all(call, record.binding, record.format, Some((call.int(2)?, record.binding.first)), &[])
        .map(Action::Handle)
}

fn by_binding(call: Call) -> Option<Action> {
    let [first, last, space, class] = fields(call, 0)?;
    let binding = Binding { class: class as u8, space, first, count: last.wrapping_sub(first).wrapping_add(1) };
    Candidate::all(call, binding, Format::UNKNOWN, Some((call.int(1)?, first)), &[]).map(Action::Handle)
}

/// The operand is a resource's global, an element of one, or what was loaded from either.
fn by_global(call: Call) -> Option<Action> {
    let (module, function) = (call.lowering.module, call.lowering.function?);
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
    let mut index = None;
    if let Some((Op::Gep, &[array, step, element])) = parts(source) {
        (source, index) = (array, Some(element).filter(|_| module.bits_of(step) == Some(0))?.into());
    }
    let Record { binding, format, .. } = metadata::records(module).find(|record| record.global == Some(source))?;
    Candidate::by_value(call, binding, format, index).map(Action::Handle)
}
