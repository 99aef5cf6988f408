//! What LLVM allows and the lowering leaves out. Each run of the interpreter is still a real one, but a proof would
//! overlook the others.

use passproof_interp::Entry;
use passproof_ir::{
    AddrSpace, Attribute, CastOp, ConstKind, Dialect, Flags, Func, Function, Linkage, List, Module, Note, NoteKind, Op,
    Place, Type, Value,
};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::calls::{callee, reached};

const NULL: &str = "null where it may be a valid address";

/// The first such thing in either program.
pub fn model([before, after]: [(&Module, Entry); 2]) -> Option<&'static str> {
    let (Entry::Function(old), Entry::Function(new)) = (before.1, after.1) else { return None };
    if before.0.dialect == Dialect::Spirv {
        return None;
    }
    let (old, new) = (Survey::of(before.0, old), Survey::of(after.0, new));
    old.found.or(new.found).or((new.non_null > old.non_null).then_some(NULL))
}

struct Survey<'m> {
    module: &'m Module,
    /// Whether null may be valid in address space 0 too, as in all others.
    is_any_null_valid: bool,
    found: Option<&'static str>,
    /// How often a pointer is said not to be null, where null may be valid.
    non_null: usize,
    seen: FxHashSet<Value>,
}

impl Survey<'_> {
    fn of(module: &Module, entry: Func) -> Survey<'_> {
        let functions = reached(module, entry);
        let makes_null_valid = |&func: &Func| {
            let function = &module[func];
            module.has_named_attribute(function.notes, Place::Function, "null_pointer_is_valid")
                || function.all_insts().any(|inst| function[inst].flags.contains(Flags::VOLATILE))
        };
        let is_any_null_valid = functions.iter().any(makes_null_valid);
        let mut survey = Survey { module, is_any_null_valid, found: None, non_null: 0, seen: FxHashSet::default() };
        for func in functions {
            let function = &module[func];
            if func != entry && !function.is_declaration() && function.linkage.is_interposable() {
                survey.found = Some("a callee that the linker may replace");
            }
            survey.function(function);
        }
        survey
    }

    fn may_be_valid_null(&self, ty: Type) -> bool {
        self.module.types.space(ty).is_some_and(|space| self.is_any_null_valid || space != AddrSpace(0))
    }

    fn function(&mut self, function: &Function) {
        let module = self.module;
        let params: Vec<Type> = function.params.iter().map(|param| param.ty).collect();
        self.attributes(function.notes, function.result, &params, function.is_declaration());
        for inst in function.all_insts() {
            let (data, operands) = (&function[inst], function.operands(inst));
            if let Some(callee) = callee(function, inst).filter(|_| !data.notes.is_empty()) {
                let arguments: Vec<Type> = operands[1..].iter().map(|&it| module.type_of(function, it)).collect();
                self.attributes(data.notes, data.ty, &arguments, module[callee].is_declaration());
            }
            self.non_null +=
                usize::from(self.may_be_valid_null(data.ty) && module.attachment(data.notes, "nonnull").is_some());
            if data.op == Op::Cast(CastOp::PtrToInt) && self.may_be_valid_null(module.type_of(function, operands[0])) {
                self.found = Some(NULL);
            }
            operands.iter().skip(usize::from(data.op == Op::Call)).for_each(|&operand| self.operand(operand));
        }
    }

    fn attributes(&mut self, notes: List<Note>, result: Type, params: &[Type], is_external: bool) {
        let module = self.module;
        for &note in &module.notes[notes] {
            let NoteKind::Attribute(place, attribute) = module.notes[note].kind else { continue };
            let ty = if let Place::Param(index) = place { params.get(index as usize).copied() } else { Some(result) };
            match attribute {
                Attribute::NonNull => self.non_null += usize::from(ty.is_some_and(|ty| self.may_be_valid_null(ty))),
                Attribute::Other(text) => match module.symbols[text].split('(').next() {
                    Some("dead_on_return") if !is_external => self.found = Some("`dead_on_return`"),
                    Some("initializes") if is_external => self.found = Some("`initializes` on an external function"),
                    _ => {}
                },
                _ => {}
            }
        }
    }

    fn operand(&mut self, operand: Value) {
        let (module, mut pending) = (self.module, SmallVec::<[Value; 8]>::from_elem(operand, 1));
        while let Some(value) = pending.pop() {
            match value {
                Value::Global(global) if module[global].linkage == Linkage::ExternWeak => self.weak(),
                Value::Func(func) if module[func].linkage == Linkage::ExternWeak => self.weak(),
                Value::Const(constant) if self.seen.insert(value) => {
                    let data = &module.consts[constant];
                    if data.kind == ConstKind::Zero && self.may_be_valid_null(data.ty) {
                        self.found = Some(NULL);
                    }
                    pending.extend_from_slice(module.consts.operands(constant));
                }
                _ => {}
            }
        }
    }

    fn weak(&mut self) {
        self.found = Some("an `extern_weak` symbol, whose address may be null");
    }
}
