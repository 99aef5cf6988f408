//! A local variable that the module both writes and reads carries state from one call to the next, and from one function to
//! another. No other module can name it, but what it holds is an input and an output all the same.

use passproof_ir::{Access, CastOp, ConstKind, Environment, Function, Global, Module, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Lowering, Role};
use crate::Entry;
use crate::interface::global_name;

/// How many steps of address arithmetic are followed back to a variable.
const LONGEST_CHAIN: usize = 32;

fn derives_pointer(op: Op) -> bool {
    matches!(op, Op::Gep | Op::Cast(CastOp::Bitcast | CastOp::AddrSpace))
}

fn root(module: &Module, function: Option<&Function>, value: Value) -> Option<Global> {
    let base = |value: &Value| match *value {
        Value::Inst(inst) => {
            function.filter(|function| derives_pointer(function[inst].op))?.operands(inst).first().copied()
        }
        Value::Const(constant) if matches!(module.consts[constant].kind, ConstKind::Expr { .. }) => {
            module.consts.operands(constant).first().copied()
        }
        _ => None,
    };
    if let Value::Global(global) = std::iter::successors(Some(value), base).take(LONGEST_CHAIN).last()? {
        Some(global)
    } else {
        None
    }
}

/// What a whole module may do with a variable.
#[derive(Clone, Copy, Default)]
pub(super) struct Uses {
    all: Access,
    /// What may be done atomically, also by whoever is given its address.
    atomic: Access,
    /// Whether an atomic instruction names it.
    is_named_by_atomic: bool,
}

/// Whoever is given the address of a variable may do anything with it.
fn global_uses(module: &Module) -> FxHashMap<Global, Uses> {
    let mut uses = FxHashMap::<Global, Uses>::default();
    let mut note = |function, value, access, is_atomic: bool| {
        if let Some(global) = root(module, function, value) {
            let uses = uses.entry(global).or_default();
            uses.all |= access;
            uses.atomic |= if is_atomic || access == Access::all() { access } else { Access::empty() };
            uses.is_named_by_atomic |= is_atomic;
        }
    };
    for function in module.funcs().map(|func| &module[func]) {
        for inst in
            function.all_insts().filter(|&inst| function[inst].op != Op::Debug && !derives_pointer(function[inst].op))
        {
            for (index, &operand) in function.operands(inst).iter().enumerate() {
                if matches!(operand, Value::Inst(source) if !derives_pointer(function[source].op)) {
                    continue;
                }
                let access = match (function[inst].op, index) {
                    (Op::Load, _) | (Op::Intrinsic(passproof_ir::Intrinsic::MemCpy), 1) => Access::READ,
                    (Op::Store, 0) => Access::WRITE,
                    (Op::ICmp(_), _) => Access::empty(),
                    _ => Access::all(),
                };
                note(Some(function), operand, access, index == 0 && function[inst].ordering.is_some());
            }
        }
        let unread = function.unread.map_or(&[][..], |unread| module.notes.operands(unread.source));
        unread.iter().for_each(|&operand| note(None, operand, Access::all(), false));
    }
    module.globals().filter_map(|global| module[global].init).for_each(|init| note(None, init, Access::all(), false));
    uses
}

/// The local variables that BEFORE accesses atomically, by name, each with whether no message goes through it.
pub(super) type AtomicLocals = FxHashMap<Box<str>, bool>;

/// Whether `after` has no atomic access left to a variable that could carry a message before.
pub(super) fn drops_a_channel(before: &AtomicLocals, after: &Module) -> bool {
    let mut channels = before.iter().filter(|(_, is_silent)| !**is_silent).peekable();
    if channels.peek().is_none() {
        return false;
    }
    let kept = global_uses(after).into_iter().filter(|(_, uses)| uses.is_named_by_atomic);
    let kept: FxHashSet<_> = kept.map(|(global, _)| global_name(after, global)).collect();
    channels.any(|(name, _)| !kept.contains(name))
}

impl Lowering<'_> {
    pub(super) fn is_persistent(&mut self, global: Global) -> bool {
        let data = &self.module[global];
        // A shader's variables begin anew in each invocation, and so does workgroup memory in each launch.
        let starts_anew = matches!(self.rules.environment, Environment::Dxil | Environment::Vulkan)
            || data.space == self.rules.workgroup_space
                && (self.rules.private_globals || self.code.program.launches.stage != crate::program::Stage::Function)
            || self.rules.private_globals && self.code.program.launches.stage != crate::program::Stage::Function;
        let may_persist = !starts_anew
            && !data.constant
            && data.init.is_some()
            && self.module.types.size(data.ty) > 0
            && !data.name.is_none()
            && self.entry != Entry::Initializers;
        may_persist && (self.options.locals_persist || self.uses_of(global) == Access::all())
    }

    /// With no target to say so, an internal variable counts as an HLSL `static`, unless its accesses show that threads share it.
    pub(super) fn is_private(&mut self, global: Global) -> bool {
        self.rules.private_globals
            && (self.rules.environment != Environment::Llvm
                || self.module[global].constant
                || !self.all_uses_of(global).is_named_by_atomic)
    }

    /// Whether `pointer` is into a local variable that the module has no atomic write or no atomic read of. No message goes
    /// through that. AFTER may have lost either as dead code, so its accesses keep their order unless BEFORE's have none.
    pub(super) fn carries_no_message(&mut self, pointer: Value) -> bool {
        let global = root(self.module, self.function, pointer);
        let Some(global) = global.filter(|&global| self.module[global].linkage.is_local()) else { return false };
        let is_silent = !self.options.locals_persist && self.all_uses_of(global).atomic != Access::all();
        let name = global_name(self.module, global);
        if self.role == Role::Before {
            self.tables.atomic_locals.insert(name, is_silent);
            return is_silent;
        }
        is_silent && self.tables.atomic_locals.get(&name) == Some(&true)
    }

    pub(super) fn uses_of(&mut self, global: Global) -> Access {
        self.all_uses_of(global).all
    }

    fn all_uses_of(&mut self, global: Global) -> Uses {
        let module = self.module;
        self.tables.global_uses.get_or_insert_with(|| global_uses(module)).get(&global).copied().unwrap_or_default()
    }
}
