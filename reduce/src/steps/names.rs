//! Short names, in the order of the text.

use passproof_ir::{Dialect, Function, Module, Op, Symbol, Type};

use super::{Base, Draft, Step};

#[derive(Hash)]
pub(super) struct Names;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Locals,
    Types,
    Globals,
    Functions,
    Declarations,
}

impl Step for Names {
    type Site = Kind;

    fn sites(&self, _: &Base) -> Vec<Kind> {
        vec![Kind::Locals, Kind::Types, Kind::Globals, Kind::Functions, Kind::Declarations]
    }

    fn apply(&self, draft: &mut Draft, sites: &[Kind]) {
        for kind in sites {
            match kind {
                Kind::Locals => locals(&mut draft.module),
                Kind::Types => types(&mut draft.module),
                Kind::Globals => globals(draft),
                Kind::Functions => functions(&mut draft.module),
                Kind::Declarations => rename(&mut draft.module, "external", Function::is_declaration),
            }
        }
    }
}

/// `stem`, then `stem1` and so on.
fn numbered(module: &mut Module, stem: &str, number: usize) -> Symbol {
    module.symbols.intern(&if number == 0 { stem.to_owned() } else { format!("{stem}{number}") })
}

/// These names mean something to a compiler.
fn is_reserved(module: &Module, name: Symbol) -> bool {
    ["llvm.", "dx."].iter().any(|prefix| module.symbols[name].starts_with(prefix))
}

fn locals(module: &mut Module) {
    // In SPIR-V each name is an instruction, and the text names values well enough without them.
    let is_named = module.dialect != Dialect::Spirv;
    let name = |module: &mut Module, stem, number| if is_named { numbered(module, stem, number) } else { Symbol::NONE };
    for func in module.funcs().filter(|&func| !module[func].order.is_empty()).collect::<Vec<_>>() {
        for index in 0..module[func].params.len() {
            module[func].params[index].name =
                if is_named { module.symbols.intern(&format!("arg{index}")) } else { Symbol::NONE };
        }
        for (number, block) in module[func].order.clone().into_iter().enumerate() {
            module[func][block].name = name(module, if number == 0 { "entry" } else { "b" }, number);
        }
        let function = &module[func];
        let values =
            function.all_insts().filter(|&inst| function[inst].ty != Type::VOID && function[inst].op != Op::Debug);
        for (inst, number) in values.zip(1..).collect::<Vec<_>>() {
            module[func][inst].name = name(module, "v", number);
        }
    }
}

fn types(module: &mut Module) {
    // The writer tells equal names apart.
    let name = if module.dialect == Dialect::Spirv { Symbol::NONE } else { module.symbols.intern("T") };
    for ty in module.types.iter() {
        if module.types.is_distinct(ty) && !is_reserved(module, module.types.name(ty)) {
            module.types.set_name(ty, name);
        }
    }
}

fn globals(draft: &mut Draft) {
    let base = draft.base.module();
    for (number, global) in base.globals().filter(|&global| !is_reserved(base, base[global].name)).enumerate() {
        let name = numbered(&mut draft.module, "g", number);
        draft.rename(global, name);
    }
}

fn rename(module: &mut Module, stem: &str, wanted: impl Fn(&Function) -> bool) {
    let funcs = module.funcs().filter(|&func| wanted(&module[func]) && !is_reserved(module, module[func].name));
    for (number, func) in funcs.collect::<Vec<_>>().into_iter().enumerate() {
        module[func].name = numbered(module, stem, number);
    }
}

fn functions(module: &mut Module) {
    rename(module, "f", |function| !function.order.is_empty());
    for number in 0..module.shader.entry_points.len() {
        let (name, func) = (numbered(module, "main", number), module.shader.entry_points[number].func);
        (module.shader.entry_points[number].name, module[func].name) = (name, name);
    }
}
