//! Constant operands and initializers.

use passproof_ir::{AtomicOp, ConstKind, Contents, Dialect, Func, Function, Global, Inst, Module, Op, Type, Value};

use super::{Base, Draft, Step};

/// Larger constants are not spelt out.
const MOST_LEAVES: u64 = 64;

/// Makes a constant simpler.
#[derive(Hash)]
pub(super) enum Constants {
    Zero,
    One,
    /// Only its undefined parts, and SPIR-V's null ones, become zeros.
    Ordinary,
    /// The same, but undefined parts become ones, for a fault that a zero would hide.
    Defined,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Operand(Func, Inst, usize),
    Initializer(Global),
}

impl Constants {
    /// Zero and one are never replaced, so these steps cannot undo each other.
    fn simpler(&self, module: &mut Module, old: Value) -> Option<Value> {
        let (ty, kind) = (module.constant_type(old), module.const_kind(old)?);
        if module.types.contents(ty).contains(Contents::OPAQUE) {
            return None;
        }
        let (zero, one) = (plain_zero(module, ty), one(module, ty));
        let new = match (self, kind) {
            _ if old == zero || Some(old) == one => old,
            (Constants::Zero, ConstKind::Expr { .. }) if module.types.space(ty).is_some() => {
                *module.consts.operands(old.constant()?).first().filter(|&&base| module.constant_type(base) == ty)?
            }
            (Constants::Zero, _) => zero,
            (Constants::One, _) => one?,
            (Constants::Ordinary, _) => ordinary(module, old, false),
            (Constants::Defined, _) => ordinary(module, old, true),
        };
        (new != old).then_some(new)
    }
}

/// Zero, spelt without SPIR-V's null.
pub(super) fn plain_zero(module: &mut Module, ty: Type) -> Value {
    let null = module.zero(ty);
    ordinary(module, null, false)
}

fn one(module: &mut Module, ty: Type) -> Option<Value> {
    let int = module.types.int_bits(ty).map(|_| module.int(ty, 1));
    int.or_else(|| module.types.float_bits(ty).map(|_| module.float(ty, 1.0)))
}

fn ordinary(module: &mut Module, value: Value, with_ones: bool) -> Value {
    let ty = module.constant_type(value);
    let whole = match module.const_kind(value) {
        Some(ConstKind::Undef | ConstKind::Poison) if with_ones && let Some(one) = one(module, ty) => one,
        Some(ConstKind::Undef | ConstKind::Poison | ConstKind::Zero) => module.zero(ty),
        _ => value,
    };
    let is_spelt = module.dialect == Dialect::Spirv || module.const_kind(whole) != Some(ConstKind::Zero);
    let count =
        module.types.part_count(ty).filter(|&count| is_spelt && count.max(module.types.leaf_count(ty)) <= MOST_LEAVES);
    let parts =
        count.and_then(|count| (0..count).map(|index| module.part_of(whole, index)).collect::<Option<Vec<_>>>());
    let Some(parts) = parts else { return whole };
    let new: Vec<Value> = parts.iter().map(|&part| ordinary(module, part, with_ones)).collect();
    if new == parts && module.const_kind(whole) != Some(ConstKind::Zero) { whole } else { module.aggregate(ty, &new) }
}

impl Step for Constants {
    type Site = Slot;

    fn sites(&self, base: &Base) -> Vec<Slot> {
        let (module, mut scratch) = (base.module(), base.module().clone());
        let operands = |(func, inst): (Func, Inst)| {
            (0..free_operands(module, &module[func], inst)).map(move |index| Slot::Operand(func, inst, index))
        };
        let slots =
            module.globals().map(Slot::Initializer).chain(base.insts(|_, _| true).into_iter().flat_map(operands));
        slots.filter(|slot| slot.get(module).and_then(|old| self.simpler(&mut scratch, old)).is_some()).collect()
    }

    fn apply(&self, draft: &mut Draft, sites: &[Slot]) {
        let module = &mut draft.module;
        for &slot in sites {
            match (slot, slot.get(module).and_then(|old| self.simpler(module, old))) {
                (Slot::Operand(func, inst, index), Some(new)) => module[func].operands_mut(inst)[index] = new,
                (Slot::Initializer(global), Some(new)) => module[global].init = Some(new),
                (_, None) => {}
            }
        }
    }
}

impl Slot {
    fn get(self, module: &Module) -> Option<Value> {
        match self {
            Slot::Operand(func, inst, index) => Some(module[func].operands(inst)[index]),
            Slot::Initializer(global) => module[global].init,
        }
    }
}

/// How many of the first operands may be any value. The others are scopes, opcodes and the like, with rules that the
/// validator does not know.
fn free_operands(module: &Module, function: &Function, inst: Inst) -> usize {
    let operands = function.operands(inst);
    match (function[inst].op, operands) {
        (Op::Foreign(_) | Op::Fence | Op::Barrier | Op::Alloca, _) => 0,
        (Op::Call, &[Value::Func(callee), ..]) if module[callee].is_declaration() => 0,
        (Op::Load | Op::Atomic(AtomicOp::Increment | AtomicOp::Decrement), _) => 1,
        (Op::Store | Op::Atomic(_), _) => 2,
        (Op::CompareExchange, _) => 3,
        _ => operands.len(),
    }
}
