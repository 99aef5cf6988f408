//! A copy of the best module that a step edits freely, and that is then made whole again.

mod code;
mod flow;
mod ports;
mod signatures;

use passproof_check::compare::Input;
use passproof_ir::{Block, Dialect, Func, Global, Inst, Module, Symbol, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::flow::{merge_inst, rename_edges};
use super::case::{Base, Case, mentions, symbols};

/// What becomes of the things that an edit leaves without users.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Orphans {
    Drop,
    /// Some faults need no more than an unused instruction or global, or a phi with one edge.
    Keep,
    /// Values become outputs, so that a wrong one still shows and an optimizer still has to compute it.
    Show,
}

pub(super) struct Draft<'a> {
    pub base: &'a Base<'a>,
    pub module: Module,
    input: Option<Input>,
    replacements: FxHashMap<(Func, Inst), Value>,
    /// What goes unless something that stays needs it: instructions and blocks with their function, and symbols.
    unwanted: FxHashSet<(Option<Func>, Value)>,
    /// The block type that wraps each type of input or output.
    blocks: FxHashMap<Type, Type>,
    next_binding: Option<u32>,
    /// The module is whole, and shares no handles with the base.
    is_new: bool,
}

impl<'a> Draft<'a> {
    pub fn new(base: &'a Base<'a>) -> Draft<'a> {
        Draft {
            base,
            module: base.module().clone(),
            input: base.case.input.clone(),
            replacements: FxHashMap::default(),
            unwanted: FxHashSet::default(),
            blocks: FxHashMap::default(),
            next_binding: None,
            is_new: false,
        }
    }

    /// Removes `inst`. Its users get a new input, which on the case's input has the value that `inst` had.
    pub fn remove(&mut self, func: Func, inst: Inst) {
        if self.can_stand_in(self.module[func][inst].ty) {
            self.module[func].remove(inst);
        } else {
            self.unwanted.insert((Some(func), inst.into()));
        }
    }

    pub fn replace(&mut self, func: Func, inst: Inst, value: Value) {
        let value = self.resolve(func, value);
        if value != inst.into() {
            self.replacements.insert((func, inst), value);
        }
        self.module[func].remove(inst);
    }

    /// What stands for `value` after the replacements so far.
    pub fn resolve(&self, func: Func, mut value: Value) -> Value {
        while let Some(&replacement) = value.inst().and_then(|inst| self.replacements.get(&(func, inst))) {
            value = replacement;
        }
        value
    }

    /// Lets a block go that could not be reached before this edit either.
    pub fn abandon_block(&mut self, func: Func, block: Block) {
        self.unwanted.insert((Some(func), block.into()));
    }

    /// Lets a function or global go, with its entry points.
    pub fn abandon(&mut self, symbol: Value) {
        self.module.shader.entry_points.retain(|entry| symbol != entry.func.into());
        self.unwanted.insert((None, symbol));
    }

    /// The global keeps its value in the case's input.
    pub fn rename(&mut self, global: Global, name: Symbol) {
        let [old, new] = [self.module[global].name, name].map(|name| format!("@{}", &self.module.symbols[name]));
        if let Some((input, original)) = self.input.as_mut().zip(self.base.case.input.as_ref()) {
            input.values.extend(original.values.get(&old).map(|value| (new, value.clone())));
        }
        self.module[global].name = name;
    }

    pub fn start_over(&mut self, module: Module) {
        (self.module, self.is_new) = (module, true);
    }

    /// `None` if no valid module comes of it.
    pub fn finish(mut self, orphans: Orphans) -> Option<Case> {
        let base = self.base.module();
        if self.is_new {
            return Case::new(self.module, self.input);
        }
        if self.module.shader.entry_points.is_empty() && !base.shader.entry_points.is_empty() {
            return None;
        }
        for func in base.funcs().filter(|&func| !base[func].order.is_empty()) {
            if !self.module[func].order.is_empty() {
                self.mend_flow(func, orphans);
                self.mend_code(func, orphans);
            }
        }
        self.sweep_symbols(orphans);
        Case::new(self.module, self.input)
    }

    fn is_spirv(&self) -> bool {
        self.module.dialect == Dialect::Spirv
    }

    fn sweep_symbols(&mut self, orphans: Orphans) {
        let module = &self.module;
        let stands_alone = |symbol: Value| match symbol {
            Value::Func(func) if !module[func].is_declaration() && !module[func].linkage.is_local() => true,
            Value::Global(global) if self.is_buffer(global) => false,
            _ => orphans == Orphans::Keep || !self.base.is_mentioned(symbol),
        };
        let roots = symbols(module).filter(|&symbol| stands_alone(symbol) && !self.unwanted.contains(&(None, symbol)));
        let mut pending: Vec<_> =
            roots.chain(module.shader.entry_points.iter().map(|entry| entry.func.into())).collect();
        let mut needed = FxHashSet::default();
        while let Some(symbol) = pending.pop() {
            if needed.insert(symbol) {
                pending.extend(mentions(module, symbol));
            }
        }
        for symbol in symbols(module).filter(|symbol| !needed.contains(symbol)).collect::<Vec<_>>() {
            match symbol {
                Value::Func(func) => self.module[func].removed = true,
                Value::Global(global) => self.module[global].removed = true,
                _ => {}
            }
        }
    }
}
