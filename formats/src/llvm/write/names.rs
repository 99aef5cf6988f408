//! Unique names and numbers for values.

use passproof_ir::{Block, EntityRef, Func, Function, Global, Inst, Module, SecondaryMap, Symbol, Type, Value};

use super::{Writer, funcs_in_order};
use crate::llvm::strings::push_name;

/// What tells a value from the others in its scope: its number if it has no name, or else a suffix, where 0 is none.
type Mark = u32;

/// The mark of what is not in the function.
const MISSING: Mark = Mark::MAX;

#[derive(Default)]
pub(super) struct Scope {
    /// The `round` in which each symbol was last given out, so that a new round clears nothing.
    taken: Vec<u32>,
    round: u32,
    numbers: u32,
    suffixes: u32,
}

impl Scope {
    fn restart(&mut self) {
        (self.round, self.numbers, self.suffixes) = (self.round + 1, 0, 0);
    }

    pub(super) fn is_taken(&self, name: Symbol) -> bool {
        self.taken.get(name.index()) == Some(&(self.round + 1))
    }

    #[inline]
    pub(super) fn mark(&mut self, module: &Module, name: Symbol) -> Mark {
        if name.is_none() {
            self.numbers += 1;
            return self.numbers - 1;
        }
        if !self.is_taken(name) {
            self.taken.resize(module.symbols.count(), 0);
            self.taken[name.index()] = self.round + 1;
            return 0;
        }
        loop {
            self.suffixes += 1;
            if module.symbols.find(&format!("{}.{}", &module.symbols[name], self.suffixes)).is_none() {
                return self.suffixes;
            }
        }
    }
}

pub(super) struct GlobalNames {
    globals: SecondaryMap<Global, Mark>,
    funcs: SecondaryMap<Func, Mark>,
    /// The first function of each name that begins with `llvm.`.
    pub intrinsics: rustc_hash::FxHashMap<Symbol, Func>,
}

impl GlobalNames {
    pub(super) fn new(module: &Module) -> GlobalNames {
        let mut scope = Scope::default();
        let mut names = GlobalNames {
            globals: SecondaryMap::with_default(MISSING),
            funcs: SecondaryMap::with_default(MISSING),
            intrinsics: Default::default(),
        };
        // A name that other modules can see must not be the one that changes.
        for local in [false, true] {
            let is_due = |name: Symbol, is_local: bool| local == (is_local || name.is_none());
            for global in module.globals().filter(|&it| is_due(module[it].name, module[it].linkage.is_local())) {
                names.globals[global] = scope.mark(module, module[global].name);
            }
            for func in funcs_in_order(module).filter(|&it| is_due(module[it].name, module[it].linkage.is_local())) {
                let name = module[func].name;
                names.funcs[func] = if module[func].implicit { 0 } else { scope.mark(module, name) };
                if module.symbols[name].starts_with("llvm.") {
                    names.intrinsics.entry(name).or_insert(func);
                }
            }
        }
        names
    }
}

#[derive(Default)]
pub(super) struct LocalNames {
    scope: Scope,
    params: Vec<Mark>,
    blocks: Vec<Mark>,
    insts: Vec<Mark>,
}

impl LocalNames {
    pub(super) fn assign(&mut self, module: &Module, function: &Function) {
        self.scope.restart();
        self.params.clear();
        self.params.extend(function.params.iter().map(|param| self.scope.mark(module, param.name)));
        for (marks, bound) in [(&mut self.blocks, function.block_bound()), (&mut self.insts, function.inst_bound())] {
            marks.clear();
            marks.resize(bound, MISSING);
        }
        for &block in function.order.iter().filter(|block| block.index() < function.block_bound()) {
            self.blocks[block.index()] = self.scope.mark(module, function[block].name);
            for inst in function.insts(block).filter(|&inst| function[inst].ty != Type::VOID) {
                self.insts[inst.index()] = self.scope.mark(module, function[inst].name);
            }
        }
    }

    #[inline]
    fn find(&self, function: &Function, value: Value) -> Option<(Symbol, Mark)> {
        let mark = |marks: &[Mark], index: usize| marks.get(index).copied().filter(|&mark| mark != MISSING);
        match value {
            Value::Inst(inst) => mark(&self.insts, Inst::index(inst)).map(|mark| (function[inst].name, mark)),
            Value::Block(block) => mark(&self.blocks, Block::index(block)).map(|mark| (function[block].name, mark)),
            Value::Param(at) => mark(&self.params, at as usize).map(|mark| (function.params[at as usize].name, mark)),
            _ => None,
        }
    }
}

impl Writer<'_> {
    #[inline]
    fn find_name(&self, value: Value) -> Option<(Symbol, Mark)> {
        let present = |mark: Mark| (mark != MISSING).then_some(mark);
        match value {
            Value::Global(global) => present(self.globals.globals[global]).map(|mark| (self.module[global].name, mark)),
            Value::Func(func) => present(self.globals.funcs[func]).map(|mark| (self.module[func].name, mark)),
            _ => self.locals.find(self.function?, value),
        }
    }

    /// Whether `value` is or holds something that has been removed.
    pub(super) fn is_gone(&self, value: Value) -> bool {
        match value {
            Value::Const(constant) => self.module.consts.operands(constant).iter().any(|&part| self.is_gone(part)),
            Value::Type(_) | Value::Note(_) | Value::Literal(_) | Value::Text(_) => false,
            _ => self.find_name(value).is_none(),
        }
    }

    /// The name of a global, function, parameter, block or instruction.
    #[inline]
    pub(super) fn name(&mut self, sigil: &str, value: Value) {
        match self.find_name(value) {
            Some((name, mark)) => {
                self.put(sigil);
                self.marked(name, mark);
            }
            None => self.put("<badref>"),
        }
    }

    #[inline]
    pub(super) fn marked(&mut self, name: Symbol, mark: Mark) {
        match mark {
            number if name.is_none() => self.number(number),
            0 => push_name(&mut self.out, &self.module.symbols[name]),
            suffix => push_name(&mut self.out, &format!("{}.{suffix}", &self.module.symbols[name])),
        }
    }
}
