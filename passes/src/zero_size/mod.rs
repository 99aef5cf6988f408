//! `spirv-legalize-zero-size-arrays`: outside shaders, SPIR-V has no array of length zero.

mod contract;
mod templates;

use passproof_ir::{ConstKind, Editor, Flags, Function, Global, Inst, Linkage, Module, Op, Type};
use smallvec::SmallVec;

use crate::pass::Row;
use crate::retype::{Unwanted, retype, retype_alloca};
use crate::support::{LLVM_DIALECTS, bodies};
use crate::{Outcome, Skipped};

pub const ROW: Row = Row {
    name: "spirv-legalize-zero-size-arrays",
    dialects: LLVM_DIALECTS,
    takes_limit: false,
    run: |module, _| run(module),
    contract: |before, after, _| contract::check(before, after),
    templates: templates::all,
};

/// Why the module's target has a meaning of its own for empty arrays.
fn exemption(module: &Module) -> Option<&'static str> {
    module.symbols[module.triple].split('-').skip(1).find_map(|part| match part {
        "amd" => Some("AMD's flavour of SPIR-V deals with empty arrays itself"),
        _ => part.starts_with("vulkan").then_some("in a Vulkan shader an empty array is a runtime array"),
    })
}

/// Whether a type has an empty array and nothing that could hold data.
fn is_hollow(module: &Module, ty: Type) -> bool {
    Unwanted::EmptyArrays.is_in(&module.types, ty) && module.types.leaf_count(ty) == 0
}

#[derive(Clone, Copy)]
enum Rewrite {
    EmptyAlloca,
    Store,
    Insert,
    /// Any other instruction that only passes on a value without data.
    Value(&'static str),
}

#[inline]
fn rewrite_of(module: &Module, function: &Function, inst: Inst) -> Option<Rewrite> {
    let data = &function[inst];
    let operand = |index: usize| function.operands(inst).get(index).copied();
    let stores_nothing = || operand(1).is_some_and(|value| is_hollow(module, module.type_of(function, value)));
    match data.op {
        Op::Alloca => {
            let is_empty =
                module.types.size(data.element) == 0 || operand(0).and_then(|n| module.bits_of(n)) == Some(0);
            is_empty.then_some(Rewrite::EmptyAlloca)
        }
        _ if data.flags.contains(Flags::VOLATILE) => None,
        Op::Store => stores_nothing().then_some(Rewrite::Store),
        Op::Insert => stores_nothing().then_some(Rewrite::Insert),
        _ if !is_hollow(module, data.ty) => None,
        Op::Load => Some(Rewrite::Value("load")),
        Op::Select => Some(Rewrite::Value("select")),
        Op::Extract => Some(Rewrite::Value("extractvalue")),
        Op::Phi => Some(Rewrite::Value("phi")),
        Op::Freeze => Some(Rewrite::Value("freeze")),
        _ => None,
    }
}

fn run(module: &mut Module) -> Outcome {
    let mut outcome = Outcome::default();
    if let Some(reason) = exemption(module) {
        outcome.skipped.push(Skipped { object: "the module".into(), reason });
        return outcome;
    }
    for func in bodies(module).collect::<SmallVec<[_; 8]>>() {
        let function = &module[func];
        let site = |inst| Some((inst, rewrite_of(module, function, inst)?));
        let sites: SmallVec<[_; 16]> = function.all_insts().filter_map(site).collect();
        let mut editor = module.edit(func);
        sites.into_iter().for_each(|(inst, rewrite)| outcome.fired(apply(&mut editor, inst, rewrite)));
    }
    let hollow: SmallVec<[Global; 8]> = module.globals().filter(|&g| is_hollow(module, module[g].ty)).collect();
    if module.types.iter().any(|ty| Unwanted::EmptyArrays.is_in(&module.types, ty)) {
        retype(module, Unwanted::EmptyArrays, &mut outcome);
    }
    for global in hollow {
        // Only an array can be appended to, and one with nothing in it adds nothing.
        if module[global].linkage == Linkage::Appending {
            (module[global].linkage, module[global].init) = (Linkage::ExternWeak, None);
        }
        if module[global].init.and_then(|init| module.const_kind(init)) == Some(ConstKind::Undef) {
            module[global].init = Some(module.poison(module[global].ty));
        }
    }
    outcome
}

fn apply(editor: &mut Editor, inst: Inst, rewrite: Rewrite) -> &'static str {
    let data = editor.function()[inst];
    match rewrite {
        Rewrite::EmptyAlloca => {
            let align = data.align.unwrap_or(editor.module.types.preferred_align(data.element));
            editor.function_mut().set_operands(inst, &[]);
            retype_alloca(editor, inst, Type::I8, Some(align), data.name);
            "empty alloca"
        }
        Rewrite::Store => {
            editor.remove(inst);
            "store"
        }
        Rewrite::Insert => {
            editor.replace(inst, editor.operand(inst, 0));
            "insertvalue"
        }
        Rewrite::Value(name) => {
            let nothing = editor.module.poison(data.ty);
            editor.replace(inst, nothing);
            name
        }
    }
}
