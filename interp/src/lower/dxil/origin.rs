//! Where a handle, a binding, an index or a pointer comes from. The operations on them state too little by themselves.

use passproof_ir::{Func, Function, Inst, Intrinsic, Module, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::binding::{Handle, Marking};
use crate::lower::Lowering;

/// How many loads and calls the search for an operand's constant value goes back through.
const DEEPEST_SEARCH: u32 = 8;

/// How many instructions are visited in search of a handle's origins or an index's mark.
const WIDEST_SEARCH: usize = 256;

/// The instructions that use each alloca, pointer or handle of one function.
#[derive(Default)]
pub(super) struct Users {
    func: Option<Func>,
    of: FxHashMap<Inst, SmallVec<[Inst; 2]>>,
}

impl Users {
    pub fn update(&mut self, module: &Module, func: Option<Func>) {
        if std::mem::replace(&mut self.func, func) == func {
            return;
        }
        self.of.clear();
        let Some(function) = func.map(|func| &module[func]) else { return };
        for user in function.all_insts().filter(|&user| !is_idle(function[user].op)) {
            for used in function.operands(user).iter().filter_map(|operand| operand.inst()) {
                if module.types.space(function[used].ty).is_some() {
                    self.of.entry(used).or_default().push(user);
                }
            }
        }
    }

    fn of(&self, inst: Inst) -> &[Inst] {
        self.of.get(&inst).map_or(&[], |users| users)
    }

    /// Whether a pointer, and all that are computed from it, are only loaded from and stored to.
    pub fn only_access(&self, function: &Function, pointer: Inst) -> bool {
        let mut pending = vec![pointer];
        while let Some(pointer) = pending.pop() {
            for &user in self.of(pointer) {
                match function[user].op {
                    Op::Load if function[user].ordering.is_none() => {}
                    Op::Store if function[user].ordering.is_none() && function.operands(user)[1] != pointer.into() => {}
                    Op::Gep | Op::Cast(passproof_ir::CastOp::Bitcast) => pending.push(user),
                    _ => return false,
                }
            }
        }
        true
    }

    /// All that is stored in an alloca, unless something else may write it.
    fn stored(&self, function: &Function, slot: Inst) -> Option<Vec<Value>> {
        let writers = self.of(slot).iter().filter(|&&user| function[user].op != Op::Load);
        let stored = |&user: &Inst| match (function[user].op, function.operands(user)) {
            (Op::Store, &[pointer, value]) if pointer == slot.into() => Some(value),
            _ => None,
        };
        if function[slot].op == Op::Alloca { writers.map(stored).collect() } else { None }
    }
}

fn is_idle(op: Op) -> bool {
    matches!(op, Op::Debug | Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd))
}

/// The name of the function that an instruction calls, and the arguments.
pub(super) fn callee<'m>(module: &'m Module, function: &'m Function, inst: Inst) -> Option<(&'m str, &'m [Value])> {
    match (function[inst].op, function.operands(inst)) {
        (Op::Call, &[Value::Func(callee), ref arguments @ ..]) => {
            Some((&module.symbols[module[callee].name], arguments))
        }
        _ => None,
    }
}

/// Whether the module declares a function with this in its name.
pub(super) fn declares(module: &Module, part: &str) -> bool {
    module.funcs().any(|func| module[func].is_declaration() && module.symbols[module[func].name].contains(part))
}

impl Lowering<'_> {
    /// The instruction that is being lowered.
    pub(super) fn site(&self) -> Option<(Func, Inst)> {
        self.tables.calls.current_func().zip(self.tables.body.inst)
    }

    pub(super) fn record_handle(&mut self, handle: Handle) {
        if let Some(site) = self.site() {
            self.tables.dxil.handles.insert(site, handle);
        }
    }

    /// The handles that `value` may be, unless some cannot be traced or are not lowered yet.
    pub(super) fn origins(&self, value: Value) -> Option<Vec<&Handle>> {
        let (func, function, seen) = (self.tables.calls.current_func()?, self.function?, &self.tables.dxil);
        let (mut pending, mut visited, mut origins) = (vec![value], FxHashSet::default(), Vec::new());
        while let Some(value) = pending.pop() {
            // Using an undefined handle is undefined.
            if value.constant().is_some() || !visited.insert(value.inst()?) {
                continue;
            }
            let inst = value.inst().filter(|_| visited.len() <= WIDEST_SEARCH)?;
            match (function[inst].op, function.operands(inst)) {
                (Op::Phi, incoming) => pending.extend(incoming.iter().filter(|it| it.block().is_none())),
                (Op::Select, &[_, a, b]) => pending.extend([a, b]),
                (Op::Load, &[slot]) => pending.extend(seen.users.stored(function, slot.inst()?)?),
                _ => origins.push(seen.handles.get(&(func, inst))?),
            }
        }
        Some(origins)
    }

    /// LLVM marks an index, or what it is computed from, by passing it through an intrinsic.
    pub(super) fn marking(&self, index: Value) -> Marking {
        const MARKER: &str = ".resource.nonuniformindex";
        let Some(function) = self.function.filter(|_| index.constant().is_none() && declares(self.module, MARKER))
        else {
            return Marking::Uniform;
        };
        let (mut pending, mut visited, mut marking) = (vec![index], FxHashSet::default(), Marking::Uniform);
        while let Some(value) = pending.pop() {
            let Some(inst) = value.inst() else {
                if matches!(value, Value::Param(_)) {
                    marking = Marking::Untraced;
                }
                continue;
            };
            if !visited.insert(inst) {
                continue;
            }
            match (function[inst].op, callee(self.module, function, inst)) {
                _ if visited.len() > WIDEST_SEARCH => return Marking::Untraced,
                (_, Some((name, _))) if name.contains(MARKER) => return Marking::NonUniform,
                (_, Some((name, _))) if !name.starts_with("llvm.") => marking = Marking::Untraced,
                (Op::Alloca, _) => marking = Marking::Untraced,
                _ => pending.extend(function.operands(inst)),
            }
        }
        marking
    }

    /// The instruction that a pointer is computed from by GEPs and casts.
    pub(super) fn pointer_root(&self, pointer: Value) -> Option<(Func, Inst)> {
        let function = self.function?;
        let base = |&inst: &Inst| match function[inst].op {
            Op::Gep | Op::Cast(passproof_ir::CastOp::Bitcast) => function.operands(inst)[0].inst(),
            _ => None,
        };
        self.tables.calls.current_func().zip(std::iter::successors(pointer.inst(), base).take(WIDEST_SEARCH).last())
    }
}

/// Every list of constants that `values` can be. Unoptimized code passes a binding through calls and stack slots.
pub(super) fn constants(module: &Module, function: &Function, values: [Value; 3]) -> Option<Vec<[u32; 3]>> {
    let mut all = constants_within(module, function, values, DEEPEST_SEARCH)?;
    all.sort_unstable();
    all.dedup();
    Some(all)
}

fn constants_within(module: &Module, function: &Function, values: [Value; 3], depth: u32) -> Option<Vec<[u32; 3]>> {
    if let [Some(a), Some(b), Some(c)] = values.map(|value| module.bits_of(value)) {
        return Some(vec![[a as u32, b as u32, c as u32]]);
    }
    let depth = depth.checked_sub(1)?;
    if values.iter().any(|value| value.inst().is_some()) {
        let [a, b, c] =
            values.map(|value| if value.inst().is_some() { only_stored(function, value) } else { Some(value) });
        return constants_within(module, function, [a?, b?, c?], depth);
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
                all.extend(constants_within(module, caller, [a?, b?, c?], depth)?);
            }
        }
    }
    (!all.is_empty()).then_some(all)
}

/// If `value` is loaded from an alloca that one store writes and nothing else can, what that stores.
fn only_stored(function: &Function, value: Value) -> Option<Value> {
    let load = value.inst().filter(|&load| function[load].op == Op::Load)?;
    let slot = function.operands(load)[0];
    slot.inst().filter(|&slot| function[slot].op == Op::Alloca)?;
    let is_harmless = |op| op == Op::Load || is_idle(op);
    let mut writers =
        function.all_insts().filter(|&inst| !is_harmless(function[inst].op) && function.operands(inst).contains(&slot));
    match (writers.next().map(|inst| (function[inst].op, function.operands(inst))), writers.next()) {
        (Some((Op::Store, &[pointer, stored])), None) if pointer == slot => Some(stored),
        _ => None,
    }
}
