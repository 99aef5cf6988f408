//! Instructions, but for calls.

use passproof_ir::{Align, Flags, Function, Inst, InstData, Op, Type, Value};

use super::Writer;
use crate::llvm::role::Role;
use crate::llvm::words::{self, PRECISE};

impl Writer<'_> {
    pub(super) fn instruction(&mut self, function: &Function, inst: Inst) {
        let (data, operands) = (&function[inst], function.operands(inst));
        if data.ty != Type::VOID {
            self.name("%", inst.into());
            self.put(" = ");
        }
        match data.op {
            Op::Call | Op::Intrinsic(_) => self.call(data, operands),
            Op::Debug => self.debug(data, operands),
            op => {
                self.opcode(op);
                if data.ordering.is_some() && matches!(op, Op::Load | Op::Store) {
                    self.put(" atomic");
                }
                self.modifiers(op, data.flags);
                self.operands(data, operands);
                self.memory_details(data);
            }
        }
        self.attachments(data.notes, ", ");
        if data.flags.contains(Flags::PRECISE) && matches!(data.op, Op::Call | Op::Intrinsic(_)) {
            self.put_all([", !", PRECISE, " "]);
            self.precise_node();
        }
    }

    #[inline]
    pub(super) fn opcode(&mut self, op: Op) {
        match words::opcode(op) {
            Some(word) => self.put(word),
            None => self.put(&format!("<{op:?}>")),
        }
    }

    /// The flags, and then a predicate or the operation of an `atomicrmw`.
    #[inline]
    pub(super) fn modifiers(&mut self, op: Op, mut flags: Flags) {
        for &(word, flag) in if flags.is_empty() { &[] } else { words::flag_words(op) } {
            if flags.contains(flag) {
                self.put_all([" ", word]);
                flags -= flag;
            }
        }
        match op {
            Op::ICmp(predicate) => self.put_all([" ", predicate.name()]),
            Op::FCmp(predicate) => self.put_all([" ", predicate.name()]),
            Op::Atomic(op) => self.put_all([" ", op.name()]),
            _ => {}
        }
    }

    fn operands(&mut self, data: &InstData, operands: &[Value]) {
        if operands.is_empty() && matches!(data.op, Op::Fence | Op::Unreachable) {
            return;
        }
        self.put(" ");
        match (data.op, operands) {
            (Op::Int(_) | Op::Float(_) | Op::ICmp(_) | Op::FCmp(_), &[a, b]) => {
                self.typed(a);
                self.put(", ");
                // Stating a type that differs keeps an invalid module from reading back as a valid one.
                if self.type_of(a) == self.type_of(b) { self.value(b) } else { self.typed(b) }
            }
            (Op::Phi, _) => self.phi(data.ty, operands),
            (Op::Store, &[pointer, value]) => self.all_typed(&[value, pointer]),
            (Op::Return, []) => self.put("void"),
            (Op::Switch, [selector, default, cases @ ..]) => {
                self.all_typed(&[*selector, *default]);
                self.put(" [");
                for case in cases.chunks(2) {
                    self.put("\n    ");
                    self.all_typed(case);
                }
                self.put("\n  ]");
            }
            _ => self.structured_operands(data.op, data.ty, data.element, operands),
        }
    }

    /// The forms that constant expressions share.
    pub(super) fn structured_operands(&mut self, op: Op, ty: Type, element: Type, operands: &[Value]) {
        match (op, operands) {
            (Op::Cast(_), _) => {
                self.all_typed(operands);
                self.put(" to ");
                self.ty(ty);
            }
            (Op::Alloca | Op::Gep | Op::Load, _) => {
                self.ty(if op == Op::Load { ty } else { element });
                self.put(if operands.is_empty() { "" } else { ", " });
                self.all_typed(operands);
            }
            (Op::Shuffle, &[a, b, ref lanes @ ..]) => {
                self.all_typed(&[a, b]);
                self.mask(lanes);
            }
            _ => self.all_typed(operands),
        }
    }

    fn phi(&mut self, ty: Type, operands: &[Value]) {
        self.ty(ty);
        self.put(if operands.is_empty() { "" } else { " " });
        self.commas(operands.chunks(2), |writer, edge| {
            writer.put("[ ");
            writer.commas(edge, |writer, &value| writer.value(value));
            writer.put(" ]");
        });
    }

    fn mask(&mut self, lanes: &[Value]) {
        self.put(", <");
        self.number(lanes.len());
        self.put(" x i32> ");
        if lanes.iter().all(|&lane| lane == Value::Literal(0)) {
            return self.put("zeroinitializer");
        }
        let no_lane = if self.is_dxc() { "undef" } else { "poison" };
        self.put("<");
        self.commas(lanes, |writer, &lane| {
            writer.put("i32 ");
            if lane == Value::NO_LANE { writer.put(no_lane) } else { writer.value(lane) }
        });
        self.put(">");
    }

    #[inline]
    fn memory_details(&mut self, data: &InstData) {
        let mut align = data.align;
        if let Some(ordering) = data.ordering {
            self.words(data.notes, Role::Scope).for_each(|scope| self.put_all([" ", scope]));
            self.put_all([" ", ordering.name()]);
            data.failure_ordering.into_iter().for_each(|ordering| self.put_all([" ", ordering.name()]));
            // LLVM 3.7 has no alignment on the instructions that both read and write.
            align = align.filter(|_| !self.is_dxc() || matches!(data.op, Op::Load | Op::Store));
        }
        self.align(align);
        if data.op == Op::Alloca {
            self.space_of(", ", data.ty);
        }
    }

    #[inline]
    pub(super) fn align(&mut self, align: Option<Align>) {
        if let Some(align) = align {
            self.put(", align ");
            self.number(align.bytes());
        }
    }
}
