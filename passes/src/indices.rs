//! What can be known of an index, and of the offsets that a GEP adds up.

use passproof_ir::{
    Attribute, CastOp, ConstKind, Function, IntOp, Intrinsic, Module, Op, Place, Type, TypeKind, Value, low_bits,
    sign_extend,
};

/// How many instructions deep the questions below look. It keeps each of them constant in time.
const DEPTH: u32 = 5;

/// The largest unsigned value that an integer can have unless it is poison.
pub fn upper_bound(module: &Module, function: &Function, value: Value) -> u128 {
    bound_within(module, function, value, DEPTH)
}

fn bound_within(module: &Module, function: &Function, value: Value, depth: u32) -> u128 {
    let any = low_bits(u128::MAX, module.types.int_bits(module.type_of(function, value)).unwrap_or(128));
    let Some(inst) = value.inst().filter(|_| depth > 0) else { return module.bits_of(value).unwrap_or(any) };
    let operands = function.operands(inst);
    let of = |index: usize| bound_within(module, function, operands[index], depth - 1);
    let unwrapped = |bound: Option<u128>| bound.unwrap_or(any);
    let bound = match function[inst].op {
        Op::Int(IntOp::And) | Op::Intrinsic(Intrinsic::UMin) => of(0).min(of(1)),
        Op::Int(IntOp::URem) => of(0).min(of(1).saturating_sub(1)),
        Op::Int(IntOp::LShr) => of(0) >> module.bits_of(operands[1]).unwrap_or(0).min(127),
        Op::Int(IntOp::Add) => unwrapped(of(0).checked_add(of(1))),
        Op::Int(IntOp::Mul) => unwrapped(of(0).checked_mul(of(1))),
        Op::Cast(CastOp::ZExt | CastOp::Trunc) => of(0),
        Op::Cast(CastOp::SExt) => unwrapped(signed_bound_within(module, function, operands[0], depth - 1)),
        Op::Select => of(1).max(of(2)),
        _ => any,
    };
    bound.min(any)
}

/// The largest value of an integer that a GEP reads as signed, if it cannot be negative.
pub fn signed_bound(module: &Module, function: &Function, value: Value) -> Option<u128> {
    signed_bound_within(module, function, value, DEPTH)
}

fn signed_bound_within(module: &Module, function: &Function, value: Value, depth: u32) -> Option<u128> {
    let bits = module.types.int_bits(module.type_of(function, value))?;
    Some(bound_within(module, function, value, depth)).filter(|&bound| sign_extend(bound, bits) >= 0)
}

/// Whether an integer is certain to be neither poison nor `undef`.
pub fn is_defined(module: &Module, function: &Function, value: Value) -> bool {
    defined_within(module, function, value, DEPTH)
}

fn defined_within(module: &Module, function: &Function, value: Value, depth: u32) -> bool {
    let promised = |notes, place| module.notes.attributes(notes, place).any(|found| found.0 == Attribute::NoUndef);
    let inst = match value {
        Value::Param(index) => return promised(function.notes, Place::Param(index)),
        Value::Inst(inst) if depth > 0 => inst,
        _ => return module.bits_of(value).is_some(),
    };
    let (data, operands) = (&function[inst], function.operands(inst));
    let inherits = || {
        data.flags.is_empty() && operands.iter().all(|&operand| defined_within(module, function, operand, depth - 1))
    };
    match data.op {
        Op::Freeze => true,
        Op::Load => module.attachment(data.notes, "noundef").is_some(),
        Op::Call => promised(data.notes, Place::Return),
        Op::Int(IntOp::Shl | IntOp::LShr | IntOp::AShr) => {
            module.bits_of(operands[1]).is_some_and(|amount| amount < module.types.bits(data.ty).into()) && inherits()
        }
        Op::Int(_) | Op::ICmp(_) | Op::Select | Op::Cast(CastOp::ZExt | CastOp::SExt | CastOp::Trunc) => inherits(),
        _ => false,
    }
}

/// What one index of a GEP does.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub index: Value,
    /// The type that it arrives at.
    pub part: Type,
    /// The bytes for each unit of `index`; `None` where it selects a member of a struct.
    pub stride: Option<u64>,
    /// The bytes that it moves, if they are constant.
    pub bytes: Option<i128>,
}

/// The steps of a GEP over `element`. They end early if the indices go deeper than the type does.
pub fn steps<'a>(module: &'a Module, element: Type, indices: &'a [Value]) -> impl Iterator<Item = Step> + 'a {
    let types = &module.types;
    indices.iter().scan(None, move |within: &mut Option<Type>, &index| {
        let scaled = |part, stride: u64| {
            let width = types.int_bits(module.constant_type(index)).unwrap_or(128);
            let bytes = module.bits_of(index).map(|bits| sign_extend(bits, width).saturating_mul(stride.into()));
            Step { index, part, stride: Some(stride), bytes }
        };
        let step = match *within {
            None => scaled(element, types.size(element)),
            Some(ty) if matches!(types.kind(ty), TypeKind::Struct { .. }) => {
                let member = types.members(ty).get(member_index(module, index)?)?;
                Step { index, part: member.ty, stride: None, bytes: Some(member.offset.into()) }
            }
            Some(ty) => scaled(types.element(ty)?, types.stride(ty)),
        };
        *within = Some(step.part);
        Some(step)
    })
}

/// In a GEP on vectors, a member is selected by a vector of equal lanes.
fn member_index(module: &Module, index: Value) -> Option<usize> {
    match module.const_kind(index)? {
        ConstKind::Zero => Some(0),
        ConstKind::Bits(bits) => bits.try_into().ok(),
        _ => member_index(module, *module.consts.operands(index.constant()?).first()?),
    }
}
