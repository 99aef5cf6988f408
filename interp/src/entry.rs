//! The units of a module that are checked one by one, and their counterparts after a transformation.

use passproof_ir::{Dialect, EntityRef, Func, Global, Linkage, Module, Op, Value};
use rustc_hash::FxHashMap;
use spirv::Decoration;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    Function(Func),
    /// An index into the module's SPIR-V entry points.
    Shader(usize),
    /// The initial values of the externally visible globals.
    Initializers,
}

#[derive(Clone, Debug)]
pub struct Matched {
    pub name: String,
    pub before: Entry,
    /// `None` if AFTER has lost it.
    pub after: Option<Entry>,
}

/// The entry points of a shader; or else the functions that can be called from outside, and those that nothing calls.
pub fn entries(module: &Module) -> Vec<(String, Entry)> {
    let mut entries = definitions(module);
    if module.dialect != Dialect::Spirv {
        let is_local = |entry: &Entry| matches!(*entry, Entry::Function(func) if module[func].linkage.is_local());
        if entries.iter().any(|(_, entry)| is_local(entry)) {
            let called = called_functions(module);
            entries.retain(
                |(_, entry)| !matches!(*entry, Entry::Function(func) if is_local(entry) && called[func.index()]),
            );
        }
        let is_list =
            |global: Global| matches!(&module.symbols[module[global].name], "llvm.global_ctors" | "llvm.global_dtors");
        if module.globals().any(|global| shows_initializer(module, global) || is_list(global)) {
            entries.push((INITIALIZERS.to_owned(), Entry::Initializers));
        }
    }
    entries
}

/// The name of [`Entry::Initializers`].
pub const INITIALIZERS: &str = "(globals)";

/// Pairs the entries of `before` with those of `after` by name. Entries that a compiler may drop, and did, are left out.
pub fn match_entries(before: &Module, after: &Module) -> Vec<Matched> {
    let (mut entries, mut candidates) = (entries(before), definitions(after));
    if (before.dialect == Dialect::Spirv) != (after.dialect == Dialect::Spirv) {
        // A translation keeps the functions that others may call beside its entry points, and need keep no variable.
        entries.retain(|(_, entry)| *entry != Entry::Initializers);
        let defined = after.funcs().filter(|&func| !after[func].is_declaration());
        candidates.splice(0..0, defined.map(|func| (function_name(after, func).to_owned(), Entry::Function(func))));
    }
    // A source language may have one name for its entry point, or lack the characters of this one.
    let is_only = entries.len() == 1 && after.shader.entry_points.len() == 1;
    let by_name: FxHashMap<&str, Entry> = candidates.iter().map(|(name, entry)| (name.as_str(), *entry)).collect();
    let same_count = before.funcs().count() == after.funcs().count();
    let pair = |(name, entry): (String, Entry)| {
        let found = match entry {
            Entry::Initializers => Some(entry),
            // A function that has only a position cannot be found once others are gone.
            Entry::Function(func) if function_name(before, func).is_empty() && !same_count => None,
            Entry::Shader(_) if is_only => Some(Entry::Shader(0)),
            _ => by_name.get(name.as_str()).copied(),
        };
        let dropped = match (entry, found) {
            (Entry::Function(func), None) => is_discardable(before[func].linkage),
            (Entry::Function(func), Some(Entry::Function(now))) => {
                before.dialect != Dialect::Spirv && before[func].linkage.is_local() && is_gutted(after, now)
            }
            _ => false,
        };
        (!dropped).then_some(Matched { name, before: entry, after: found })
    };
    entries.into_iter().filter_map(pair).collect()
}

/// Whether other modules can rely on the initial value of `global`.
pub(crate) fn shows_initializer(module: &Module, global: Global) -> bool {
    let data = &module[global];
    data.init.is_some()
        && crate::interface::is_visible(module, global)
        && !is_discardable(data.linkage)
        && data.linkage != Linkage::Appending
        && !is_unseen_workgroup_memory(module, global)
}

/// Where workgroup memory has no initializer to speak of, and a compiler lays it out as it likes.
fn is_unseen_workgroup_memory(module: &Module, global: Global) -> bool {
    let rules = module.rules();
    module[global].space == rules.workgroup_space && !rules.private_globals
}

fn is_discardable(linkage: Linkage) -> bool {
    linkage.is_local() || matches!(linkage, Linkage::LinkOnce | Linkage::LinkOnceOdr | Linkage::AvailableExternally)
}

/// Interprocedural passes leave a function that nothing can call like this.
fn is_gutted(module: &Module, func: Func) -> bool {
    let function = &module[func];
    function.entry().and_then(|entry| function.first(entry)).is_some_and(|first| function[first].op == Op::Unreachable)
}

fn definitions(module: &Module) -> Vec<(String, Entry)> {
    let shaders = module.shader.entry_points.iter().enumerate();
    let mut named: Vec<_> =
        shaders.map(|(index, point)| (module.symbols[point.name].to_owned(), Entry::Shader(index))).collect();
    if named.is_empty() {
        let defined = module.funcs().filter(|&func| !module[func].is_declaration());
        named.extend(defined.map(|func| (function_name(module, func).to_owned(), Entry::Function(func))));
    }
    // Names may be missing, and in SPIR-V they may repeat.
    if module.dialect == Dialect::Spirv && named.len() > 1 || named.iter().any(|(name, _)| name.is_empty()) {
        let mut seen: FxHashMap<String, usize> = FxHashMap::default();
        for (name, _) in &mut named {
            let earlier = seen.entry(name.clone()).or_default();
            if name.is_empty() || *earlier > 0 {
                *name = format!("{name}#{earlier}");
            }
            *earlier += 1;
        }
    }
    named
}

pub(crate) fn function_name(module: &Module, func: Func) -> &str {
    match module.notes.decoration(module[func].notes, None, Decoration::LinkageAttributes) {
        Some(&[Value::Text(exported), ..]) => &module.symbols[exported],
        _ => &module.symbols[module[func].name],
    }
}

/// Which functions some other function calls, and nothing takes the address of.
fn called_functions(module: &Module) -> Vec<bool> {
    let (mut called, mut escapes) = (vec![false; module.func_bound()], vec![false; module.func_bound()]);
    let mut note = |caller: Option<Func>, operands: &[Value], callees: usize| {
        for (index, &operand) in operands.iter().enumerate() {
            match operand {
                Value::Func(callee) if index < callees => called[callee.index()] |= Some(callee) != caller,
                Value::Func(func) => escapes[func.index()] = true,
                _ => {}
            }
        }
    };
    for (caller, function) in module.funcs().map(|func| (Some(func), &module[func])) {
        function
            .all_insts()
            .for_each(|inst| note(caller, function.operands(inst), usize::from(function[inst].op == Op::Call)));
        note(caller, function.unread.map_or(&[], |unread| module.notes.operands(unread.source)), usize::MAX);
    }
    called.iter().zip(escapes).map(|(&called, escapes)| called && !escapes).collect()
}
