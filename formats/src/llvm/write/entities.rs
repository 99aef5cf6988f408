//! Globals and functions.

use passproof_ir::{EntityRef, Func, Function, Global, Linkage, List, Note, Op, Place, Value};

use super::Writer;
use super::attributes::ParameterAttributes;
use crate::llvm::role::Role;

impl Writer<'_> {
    pub(super) fn global(&mut self, global: Global) {
        let data = &self.module[global];
        self.value(global.into());
        self.put(" =");
        if data.linkage == Linkage::External && data.init.is_none() {
            self.put(" external");
        }
        self.linkage(data.linkage, data.notes);
        self.space(" ", data.space);
        self.put(if data.externally_initialized { " externally_initialized" } else { "" });
        self.put(if data.constant { " constant " } else { " global " });
        self.ty(data.ty);
        if let Some(init) = data.init {
            self.put(" ");
            // Stating a type that differs keeps an invalid module from reading back as a valid one.
            if self.type_of(init) == data.ty { self.value(init) } else { self.typed(init) }
        }
        self.clauses(data.notes, ", ", data.init.is_some());
        self.align(data.align);
        self.attachments(data.notes, ", ");
        self.attribute_group(data.notes);
        self.put("\n");
    }

    /// With the words that follow it, but for those that a change to local linkage has ruled out.
    fn linkage(&mut self, linkage: Linkage, notes: List<Note>) {
        if linkage != Linkage::External {
            self.put_all([" ", linkage.name()]);
        }
        for word in self.words(notes, Role::Prefix) {
            if !(linkage.is_local() && matches!(word, "hidden" | "protected" | "dllimport" | "dllexport")) {
                self.put_all([" ", word]);
            }
        }
    }

    /// What has lost its definition can no longer be in a comdat.
    fn clauses(&mut self, notes: List<Note>, before: &str, is_defined: bool) {
        for clause in self.words(notes, Role::Clause).filter(|clause| is_defined || !clause.starts_with("comdat")) {
            self.put_all([before, clause]);
        }
    }

    pub(super) fn function(&mut self, func: Func) {
        let function = &self.module[func];
        self.put("\n");
        if let Some(unread) = function.unread {
            self.verbatim(unread.source);
        } else {
            self.enter(function);
            self.header(func, function);
            if !function.is_declaration() {
                self.body(function);
            }
            self.function = None;
        }
        self.put("\n");
    }

    fn header(&mut self, func: Func, function: &Function) {
        let (notes, is_defined) = (function.notes, !function.is_declaration());
        self.put(if is_defined { "define" } else { "declare" });
        if !is_defined {
            self.attachments(notes, " ");
        }
        self.linkage(function.linkage, notes);
        self.attributes(notes, Place::Return);
        self.put(" ");
        self.ty(function.result);
        self.put(" ");
        self.value(func.into());
        let attributes = ParameterAttributes::new(&self.module.notes, notes);
        self.parameters(function.ty, |writer, index| {
            attributes.at(index).for_each(|(attribute, operands)| writer.attribute(attribute, operands));
            // LLVM 3.7 cannot read the number of a parameter.
            let is_named = function.params.get(index as usize).is_some_and(|param| !param.name.is_none());
            if is_named || (is_defined && !writer.is_dxc()) {
                writer.name(" %", Value::Param(index));
            }
        });
        self.words(notes, Role::Suffix).for_each(|word| self.put_all([" ", word]));
        self.code_space(function.pointer);
        self.attribute_group(notes);
        self.clauses(notes, " ", is_defined);
        if is_defined {
            self.attachments(notes, " ");
        }
    }

    fn body(&mut self, function: &Function) {
        self.put(" {\n");
        for (index, &block) in function.order.iter().filter(|block| block.index() < function.block_bound()).enumerate()
        {
            let is_named = !function[block].name.is_none();
            self.put(if index == 0 { "" } else { "\n" });
            if !is_named && self.is_dxc() && index > 0 {
                self.name("; <label>:", block.into());
                self.put("\n");
            } else if is_named || index > 0 {
                self.name("", block.into());
                self.put(":\n");
            }
            for inst in function.insts(block) {
                let is_debug = function[inst].op == Op::Debug;
                if !(is_debug && function.operands(inst).iter().any(|&operand| self.is_gone(operand))) {
                    self.put("  ");
                    self.instruction(function, inst);
                    self.put("\n");
                }
            }
        }
        self.put("}");
    }
}
