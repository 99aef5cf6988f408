//! The kinds of instruction in some code, and what is out of the ordinary about them, as a small set.
//!
//! A reduced module has little but what its fault needs, so a case that lacks one of its kinds fails for another cause.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, Hash};

use passproof_ir::{AddrSpace, ConstKind, Dialect, Function, Inst, Module, Op, Type, Value};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

/// Each kind is a whole hash, so that a rare fault's does not pass for a frequent one's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct InstKinds(BTreeSet<u32>);

impl InstKinds {
    pub fn of_module(module: &Module) -> InstKinds {
        let mut kinds = InstKinds::default();
        for function in module.funcs().map(|func| &module[func]) {
            let code = function.all_insts().filter(|&inst| function[inst].op != Op::Debug);
            code.for_each(|inst| kinds.add_inst(module, function, inst));
        }
        kinds
    }

    /// Whatever has one of these operations.
    pub fn of_ops(ops: impl IntoIterator<Item = Op>) -> InstKinds {
        let mut kinds = InstKinds::default();
        ops.into_iter().for_each(|op| kinds.add(hash(op)));
        kinds
    }

    pub(crate) fn of_inst(module: &Module, function: &Function, inst: Inst) -> InstKinds {
        let mut kinds = InstKinds::default();
        kinds.add_inst(module, function, inst);
        kinds
    }

    fn add_inst(&mut self, module: &Module, function: &Function, inst: Inst) {
        let (data, types) = (&function[inst], &module.types);
        // Reducing changes types, and then the operation is all that a case shares with its reduced form.
        self.add(hash(data.op));
        self.add(kind_of(module, function, inst));
        let mut oddity = |is_there: bool, what: u64| {
            if is_there {
                self.add(hash((std::mem::discriminant(&data.op), what)));
            }
        };
        oddity(!data.flags.is_empty(), hash("flags"));
        let mut of_type = |position: usize, ty: Type| {
            let space = if module.dialect == Dialect::Spirv { None } else { types.space(ty) };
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
            oddity(matches!(data.op, Op::Int(_)) && module.type_of(function, operand) != data.ty, hash("sign"));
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
        self.insert((hash ^ hash >> 32) as u32);
    }

    fn insert(&mut self, number: u32) {
        self.0.insert(number);
    }

    /// How many kinds it has.
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn extend(&mut self, other: &InstKinds) {
        self.0.extend(&other.0);
    }

    pub fn within(&self, other: &InstKinds) -> bool {
        self.0.is_subset(&other.0)
    }

    pub(crate) fn meets(&self, other: &InstKinds) -> bool {
        !self.0.is_disjoint(&other.0)
    }

    pub fn shared(&self, other: &InstKinds) -> InstKinds {
        InstKinds(&self.0 & &other.0)
    }
}

/// The operation, and the sort of type that it works on.
pub fn kind_of(module: &Module, function: &Function, inst: Inst) -> u64 {
    let data = &function[inst];
    let ty = match (data.op, function.operands(inst)) {
        (Op::Store, &[_, stored, ..]) => module.type_of(function, stored),
        (Op::Alloca | Op::Variable, _) => data.element,
        _ => data.ty,
    };
    let sort = |ty| std::mem::discriminant(&module.types.kind(ty));
    hash((data.op, sort(ty), sort(module.types.scalar(ty))))
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}
