//! The kinds of instruction in some code, and what is out of the ordinary about them, as a small set.
//!
//! A reduced module has little but what its fault needs, so a case that lacks one of its traits fails for another cause.

use passproof_ir::{AddrSpace, ConstKind, Dialect, Function, Inst, Module, Op, Type, Value};
use serde::{Deserialize, Serialize};

use crate::shape::{hash, kind_of};

const WORDS: usize = 16;

/// Traits are hashed, so two may pass for one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Traits([u64; WORDS]);

impl Traits {
    /// Above the number of every trait.
    pub const BOUND: usize = WORDS * 64;

    pub fn of_module(module: &Module) -> Traits {
        let mut traits = Traits::default();
        for function in module.funcs().map(|func| &module[func]) {
            let code = function.all_insts().filter(|&inst| function[inst].op != Op::Debug);
            code.for_each(|inst| traits.add_inst(module, function, inst));
        }
        traits
    }

    pub fn of_inst(module: &Module, function: &Function, inst: Inst) -> Traits {
        let mut traits = Traits::default();
        traits.add_inst(module, function, inst);
        traits
    }

    fn add_inst(&mut self, module: &Module, function: &Function, inst: Inst) {
        let (data, types) = (&function[inst], &module.types);
        self.add(kind_of(module, function, inst));
        let mut oddity = |is_there: bool, what: u64| {
            if is_there {
                self.add(hash((std::mem::discriminant(&data.op), what)));
            }
        };
        oddity(!data.flags.is_empty(), hash("flags"));
        let mut of_type = |position: usize, ty: Type| {
            let space = types.space(ty).filter(|_| module.dialect != Dialect::Spirv);
            oddity(space.is_some_and(|space| space != AddrSpace(0)), hash("address space"));
            let width = types.int_bits(ty).or(types.float_bits(ty)).unwrap_or(32);
            oddity(width != 32, hash((position, width < 8, width < 32)));
        };
        of_type(usize::MAX, data.ty);
        let operands = function.operands(inst);
        (0..).zip(operands).for_each(|(position, &operand)| of_type(position, module.type_of(function, operand)));
        for (position, &operand) in operands.iter().enumerate() {
            let is_variable = matches!(operand, Value::Inst(_) | Value::Param(_));
            let selects = matches!(data.op, Op::Gep | Op::AccessChain | Op::ExtractLane | Op::InsertLane);
            oddity(selects && position + 1 == operands.len() && is_variable, hash("dynamic"));
            oddity(matches!(operand, Value::Func(callee) if !module[callee].is_declaration()), hash("callee"));
            oddity(matches!(operand, Value::Global(_)), hash("global"));
            oddity(data.op == Op::Alloca && module.bits_of(operand) != Some(1), hash("count"));
            let parts = operand.constant().map_or(&[][..], |constant| module.consts.operands(constant));
            for kind in parts.iter().chain([&operand]).filter_map(|&part| module.const_kind(part)) {
                match kind {
                    ConstKind::Bits(_) | ConstKind::Aggregate { .. } | ConstKind::Splat { .. } => {}
                    ConstKind::Zero if module.dialect != Dialect::Spirv => {}
                    ConstKind::Expr { op, .. } => oddity(true, hash(op)),
                    _ => oddity(true, hash(std::mem::discriminant(&kind))),
                }
            }
        }
    }

    fn add(&mut self, hash: u64) {
        self.insert(hash as usize % Traits::BOUND);
    }

    pub fn insert(&mut self, number: usize) {
        self.0[number / 64] |= 1 << (number % 64);
    }

    pub fn numbers(&self) -> impl Iterator<Item = usize> {
        let of_word = |(index, &word)| passproof_interp::concrete::lanes_of(word).map(move |bit| index * 64 + bit);
        self.0.iter().enumerate().flat_map(of_word)
    }

    pub fn within(&self, other: &Traits) -> bool {
        self.0.iter().zip(other.0).all(|(ours, theirs)| ours & !theirs == 0)
    }

    pub fn meets(&self, other: &Traits) -> bool {
        self.0.iter().zip(other.0).any(|(ours, theirs)| ours & theirs != 0)
    }

    pub fn shared(&self, other: &Traits) -> Traits {
        Traits(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }
}
