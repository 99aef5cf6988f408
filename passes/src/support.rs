//! Small things that several LLVM passes and contracts need.

use passproof_ir::{
    Block, CastOp, Dialect, Editor, EntityRef, Func, Function, Global, Inst, InstData, Module, NoteKind, Op, Position,
    Symbol, Value,
};
use rustc_hash::FxHashMap;

use crate::{Rule, Violation};

pub const LLVM_DIALECTS: &[Dialect] = &[Dialect::Llvm, Dialect::Dxc];

pub fn global_place(module: &Module, global: Global) -> String {
    address_place(module, module[global].name, "an unnamed global")
}

pub fn func_place(module: &Module, func: Func) -> String {
    address_place(module, module[func].name, "an unnamed function")
}

fn address_place(module: &Module, name: Symbol, unnamed: &str) -> String {
    if name.is_none() { unnamed.to_owned() } else { format!("@{}", &module.symbols[name]) }
}

pub fn inst_place(module: &Module, func: Func, inst: Inst) -> String {
    let function = &module[func];
    let within = func_place(module, func);
    if function[inst].name.is_none() {
        let number = function.all_insts().take_while(|&other| other != inst).count() + 1;
        return format!("instruction {number} of {within}");
    }
    format!("%{} in {within}", &module.symbols[function[inst].name])
}

/// The first instruction for which `broken` names a rule.
pub fn check_insts(module: &Module, mut broken: impl FnMut(&Function, Inst) -> Option<Rule>) -> Result<(), Violation> {
    module.funcs().try_for_each(|func| {
        let function = &module[func];
        let found = function.all_insts().find_map(|inst| Some((broken(function, inst)?, inst)));
        found.map_or(Ok(()), |(rule, inst)| Err(Violation { rule, place: inst_place(module, func, inst) }))
    })
}

/// The functions with a body that the reader understood.
pub fn bodies(module: &Module) -> impl Iterator<Item = Func> {
    module.funcs().filter(|&func| module[func].entry().is_some())
}

/// Each body of `before`, with the body of the same name in `after`. Unnamed ones pair up in order.
pub fn paired_bodies(before: &Module, after: &Module) -> Vec<(Func, Option<Func>)> {
    let sorted = |module: &Module| {
        let mut funcs: Vec<Func> = bodies(module).collect();
        funcs.sort_by_key(|&func| &module.symbols[module[func].name]);
        funcs
    };
    let name_after = |func: &Func| &after.symbols[after[*func].name];
    let mut candidates = sorted(after).into_iter().peekable();
    let pair = |func: Func| {
        let name = &before.symbols[before[func].name];
        while candidates.next_if(|other| name_after(other) < name).is_some() {}
        (func, candidates.next_if(|other| name_after(other) == name))
    };
    sorted(before).into_iter().map(pair).collect()
}

/// Whether it gives a pointer into the same object as its first operand.
pub fn derives_pointer(module: &Module, data: &InstData) -> bool {
    match data.op {
        Op::Gep | Op::Cast(CastOp::AddrSpace) => true,
        Op::Cast(CastOp::Bitcast) => module.types.space(data.ty).is_some(),
        _ => false,
    }
}

/// Runs `emit` in front of `inst`, and gives all that it inserts the source location of `inst`.
pub fn in_place_of<T>(editor: &mut Editor, inst: Inst, emit: impl FnOnce(&mut Editor) -> T) -> T {
    let (first, notes) = (editor.function().inst_bound(), editor.function()[inst].notes);
    let result = emit(editor.before(inst));
    if let Some(dbg) = Some(notes).filter(|notes| !notes.is_empty()).and_then(|_| editor.module.symbols.find("dbg")) {
        let location = editor.module.notes.filtered(notes, |note| note.kind == NoteKind::Attachment(dbg));
        let function = editor.function_mut();
        (first..function.inst_bound()).for_each(|index| function[Inst::new(index)].notes = location);
    }
    result
}

/// Finds the first place where an instruction's result can be used, without going over a block's phis more than once.
#[derive(Default)]
pub struct Definitions {
    past_phis: FxHashMap<Block, Option<Position>>,
}

impl Definitions {
    pub fn move_past(&mut self, editor: &mut Editor, inst: Inst) {
        editor.position = match editor.function().block_of(inst).filter(|_| editor.function()[inst].op == Op::Phi) {
            Some(block) => *self.past_phis.entry(block).or_insert_with(|| editor.after(inst).position),
            None => editor.after(inst).position,
        };
    }
}

/// How often each instruction is used, debug information aside.
pub fn use_counts(function: &Function) -> Vec<u32> {
    let mut counts = vec![0; function.inst_bound()];
    for user in function.all_insts().filter(|&user| function[user].op != Op::Debug) {
        function.operands(user).iter().filter_map(|operand| operand.inst()).for_each(|inst| counts[inst.index()] += 1);
    }
    counts
}

/// Finds the globals and functions that constants mention, looking into each constant only once.
#[derive(Default)]
pub struct Mentions {
    seen: Vec<bool>,
    stack: Vec<Value>,
}

impl Mentions {
    /// Visits the addresses in `value`, but for those within constants that an earlier call looked into.
    pub fn visit(&mut self, module: &Module, mut value: Value, mut found: impl FnMut(Value)) {
        loop {
            match value {
                Value::Global(_) | Value::Func(_) => found(value),
                Value::Const(constant) if !module.consts.operands(constant).is_empty() => {
                    self.seen.resize(module.consts.iter().len(), false);
                    if !std::mem::replace(&mut self.seen[constant.index()], true) {
                        self.stack.extend(module.consts.operands(constant));
                    }
                }
                _ => {}
            }
            let Some(next) = self.stack.pop() else { return };
            value = next;
        }
    }

    /// Visits the addresses that code can obtain from outside the bodies: from initializers, and from source text that
    /// has no model, such as aliases and unread functions.
    pub fn visit_outside_bodies(&mut self, module: &Module, mut found: impl FnMut(Value)) {
        let verbatim = module.notes.iter().filter(|&note| matches!(module.notes[note].kind, NoteKind::Verbatim { .. }));
        let text = verbatim.flat_map(|note| module.notes.operands(note).iter().copied());
        for value in module.globals().filter_map(|global| module[global].init).chain(text) {
            self.visit(module, value, &mut found);
        }
    }
}
