//! Single instructions and their operands.

use passproof_ir::{ConstKind, Contents, Func, Function, Global, Inst, Module, Op, Type, Value};

use super::{Base, Draft, Orphans, Reduction};
use crate::reduce::weight::is_plumbing;

/// Removes an instruction. Its users read a new input in its place.
pub(super) struct Excise(pub Orphans);

impl Reduction for Excise {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        let uses = |func| passproof_ir::analysis::Uses::new(&module[func]);
        let uses: rustc_hash::FxHashMap<_, _> = module.funcs().map(|func| (func, uses(func))).collect();
        base.insts(|func, inst| {
            let (function, op) = (&module[func], module[func][inst].op);
            let is_control = op.is_terminator() || matches!(op, Op::SelectionMerge | Op::LoopMerge);
            // Plumbing goes with its users, and an output would only come back.
            let is_free =
                !is_plumbing(module, function, inst) || self.0 != Orphans::Show && uses[&func].of(inst).is_empty();
            !is_control && is_free
        })
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        sites.iter().for_each(|&(func, inst)| draft.remove(func, inst));
    }

    fn orphans(&self) -> Orphans {
        self.0
    }
}

/// Replaces an instruction by a value of its type that it was made from.
pub(super) struct Forward {
    /// Which of those values.
    pub choice: usize,
}

impl Forward {
    fn source(&self, module: &Module, function: &Function, inst: Inst) -> Option<Value> {
        let operands_of = |value: &Value| value.inst().map_or(&[][..], |inst| function.operands(inst));
        let operands = function.operands(inst);
        let earlier = std::iter::successors(Some(inst), |&inst| function.previous(inst));
        let stores = earlier.take_while(|_| function[inst].op == Op::Load).take(64);
        let stored = stores.filter(|&store| function[store].op == Op::Store).map(|store| &function.operands(store)[1]);
        let is_fit = |value: &Value| module.type_of(function, *value) == function[inst].ty && *value != inst.into();
        let mut sources: Vec<Value> =
            stored.chain(operands).chain(operands.iter().flat_map(operands_of)).copied().filter(is_fit).collect();
        // A constant would cut the instruction's users off from what leads to them, which other reductions try.
        sources.retain(|&value| value.constant().is_none() || matches!(function[inst].op, Op::Phi | Op::Load));
        sources.dedup();
        sources.get(self.choice).copied().filter(|_| function[inst].ty != Type::VOID)
    }
}

impl Reduction for Forward {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        base.insts(|func, inst| self.source(base.module(), &base.module()[func], inst).is_some())
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        let module = draft.base.module();
        for &(func, inst) in sites {
            self.source(module, &module[func], inst).into_iter().for_each(|value| draft.replace(func, inst, value));
        }
    }
}

/// Replaces an instruction by the value that it had, for faults in folding.
pub(super) struct Evaluate;

impl Reduction for Evaluate {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        let is_numbers =
            |ty| ty != Type::VOID && !module.types.contents(ty).intersects(Contents::POINTER | Contents::OPAQUE);
        base.insts(|func, inst| is_numbers(module[func][inst].ty))
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        for &(func, inst) in sites {
            let constant = draft.constant_for(func, inst);
            draft.replace(func, inst, constant);
        }
    }
}

/// Makes a constant operand or an initializer a small number.
pub(super) struct Constants {
    pub value: u8,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Slot {
    Operand(Func, Inst, usize),
    Initializer(Global),
}

impl Constants {
    /// Each constant is replaced only by a simpler one, so two choices cannot undo each other.
    fn simpler(&self, module: &mut Module, old: Value) -> Option<Value> {
        let ty = module.constant_type(old);
        let plain = [0, 1].map(|number| match (module.types.int_bits(ty), module.types.float_bits(ty)) {
            (Some(_), _) => Some(module.int(ty, number)),
            (_, Some(_)) => Some(module.float(ty, number as f64)),
            _ => None,
        });
        let is_zero = module.const_kind(old)? == ConstKind::Zero || plain[0] == Some(old);
        match (self.value, module.const_kind(old)?) {
            _ if is_zero || plain[1] == Some(old) || module.types.contents(ty).contains(Contents::OPAQUE) => None,
            (0, ConstKind::Expr { .. }) if module.types.space(ty).is_some() => module
                .consts
                .operands(old.constant()?)
                .first()
                .copied()
                .filter(|&base| module.constant_type(base) == ty),
            (0, _) => Some(module.zero(ty)),
            _ => plain[1],
        }
    }
}

impl Reduction for Constants {
    type Site = Slot;

    fn sites(&self, base: &Base) -> Vec<Slot> {
        let (module, mut scratch) = (base.module(), base.module().clone());
        let operands = |(func, inst)| {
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
        (Op::Foreign(_) | Op::Fence | Op::Barrier, _) => 0,
        (Op::Call, &[Value::Func(callee), ..]) if module[callee].is_declaration() => 0,
        (Op::Store | Op::Atomic(passproof_ir::AtomicOp::Exchange), _) => 2,
        (Op::Load | Op::Atomic(_) | Op::CompareExchange, _) => 1,
        _ => operands.len(),
    }
}
