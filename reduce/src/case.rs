//! A module on its way down, and what steps may ask about it.

use std::sync::OnceLock;

use passproof_check::compare::Input;
use passproof_formats::{Format, ReadOptions};
use passproof_ir::{Const, Func, Inst, Module, Op, Value, validate};
use rustc_hash::FxHashSet;

use crate::behaviour::{Definedness, Witness};
use crate::weight;

/// A valid module that the goal is asked about.
pub struct Case {
    /// The module that is edited. Its handles keep their meaning from one case to the next.
    pub(crate) module: Module,
    /// The module as its file reads back. This is what is judged, so that no result rests on what a file cannot hold.
    pub reread: Module,
    /// That file.
    pub bytes: Vec<u8>,
    /// An input on which it ends. It follows the edits, so a difference that few inputs show is not lost.
    pub input: Option<Input>,
    pub(crate) weight: u64,
}

impl Case {
    /// `None` unless the module is valid.
    pub(crate) fn new(module: Module, input: Option<Input>) -> Option<Case> {
        validate(&module).ok()?;
        let bytes = passproof_formats::write(&module);
        let reread = passproof_formats::read(&bytes, Format::of(module.dialect), &ReadOptions::default()).ok()?;
        let reads_back = reread.dialect == module.dialect && validate(&reread).is_ok();
        reads_back.then(|| Case { weight: weight::of_module(&module), module, reread, bytes, input })
    }
}

/// The best case so far.
pub(crate) struct Base<'a> {
    pub case: Case,
    /// The name of the entry that must stay.
    pub focus: Option<&'a str>,
    definedness: Definedness,
    mentioned: FxHashSet<Value>,
    witness: OnceLock<Witness>,
}

impl<'a> Base<'a> {
    pub fn new(case: Case, focus: Option<&'a str>, definedness: Definedness) -> Base<'a> {
        let module = &case.module;
        let others = |symbol| mentions(module, symbol).into_iter().filter(move |&other| other != symbol);
        let mentioned = symbols(module).flat_map(others).collect();
        Base { case, focus, definedness, mentioned, witness: OnceLock::new() }
    }

    pub fn module(&self) -> &Module {
        &self.case.module
    }

    /// Whether some other function or global names `symbol`.
    pub fn is_mentioned(&self, symbol: impl Into<Value>) -> bool {
        self.mentioned.contains(&symbol.into())
    }

    /// Whether `func` can be given any parameters and result.
    pub fn has_free_signature(&self, func: Func) -> bool {
        !self.is_mentioned(func) && self.module().shader.entry_points.is_empty()
    }

    pub fn witness(&self) -> &Witness {
        self.witness.get_or_init(|| Witness::of(&self.case, self.definedness))
    }

    /// The instructions that `wanted` accepts, from the last to the first, so that users come before what they use.
    pub fn insts(&self, wanted: impl Fn(Func, Inst) -> bool) -> Vec<(Func, Inst)> {
        let module = self.module();
        let of_func = |func: Func| module[func].all_insts().map(move |inst| (func, inst));
        let is_wanted = |&(func, inst): &(Func, Inst)| module[func][inst].op != Op::Debug && wanted(func, inst);
        let mut insts: Vec<_> = module.funcs().flat_map(of_func).filter(is_wanted).collect();
        insts.reverse();
        insts
    }
}

/// The functions and globals.
pub(crate) fn symbols(module: &Module) -> impl Iterator<Item = Value> {
    module.funcs().map(Value::Func).chain(module.globals().map(Value::Global))
}

/// The functions and globals that a function's body or a global's initializer names.
pub(crate) fn mentions(module: &Module, symbol: Value) -> Vec<Value> {
    let mut named: Vec<Value> = match symbol {
        Value::Global(global) => module[global].init.into_iter().collect(),
        Value::Func(func) => {
            let function = &module[func];
            let code = function.all_insts().filter(|&inst| function[inst].op != Op::Debug);
            let unread = function.unread.iter().flat_map(|unread| module.notes.operands(unread.source));
            code.flat_map(|inst| function.operands(inst)).chain(unread).copied().collect()
        }
        _ => Vec::new(),
    };
    let nested = constants_in(module, named.clone()).into_iter().flat_map(|constant| module.consts.operands(constant));
    named.extend(nested);
    named.retain(|value| matches!(value, Value::Global(_) | Value::Func(_)));
    named
}

/// The constants among `pending`, and all that they are made of.
pub fn constants_in(module: &Module, mut pending: Vec<Value>) -> FxHashSet<Const> {
    let mut found = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if let Some(constant) = value.constant().filter(|&constant| found.insert(constant)) {
            pending.extend(module.consts.operands(constant));
        }
    }
    found
}
