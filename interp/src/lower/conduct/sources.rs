//! What the pointers of a function are based on.

use passproof_ir::{CastOp, EntityRef, Function, Inst, Intrinsic, Module, Op, Value};

/// A set of the things that a pointer may be based on. The low bits are the function's parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::lower) struct Sources(u64);

bitflags::bitflags! {
    impl Sources: u64 {
        const PARAMS = (1 << 60) - 1;
        const GLOBAL = 1 << 60;
        const CONSTANT = 1 << 61;
        const LOCAL = 1 << 62;
        /// It was loaded, returned by a call, or made from a number.
        const UNKNOWN = 1 << 63;
    }
}

impl Sources {
    pub fn param(index: usize) -> Sources {
        if index < 60 { Sources(1 << index) } else { Sources::UNKNOWN }
    }

    pub fn params(self) -> impl Iterator<Item = usize> {
        crate::concrete::lanes_of((self & Sources::PARAMS).0)
    }

    /// The one parameter that it is based on, if it can be based on nothing else.
    pub fn only_param(self) -> Option<usize> {
        self.params().next().filter(|_| self.0.is_power_of_two())
    }
}

pub(in crate::lower) struct Provenance {
    insts: Vec<Sources>,
    /// The allocas that are only loaded from and stored to, as unoptimized code keeps its variables, each with the sources
    /// of what it holds.
    slots: Vec<Option<Sources>>,
}

impl Provenance {
    pub fn new(module: &Module, function: &Function) -> Provenance {
        let mut slots = vec![None; function.inst_bound()];
        function
            .all_insts()
            .filter(|&inst| function[inst].op == Op::Alloca)
            .for_each(|inst| slots[inst.index()] = Some(Sources::empty()));
        for inst in function.all_insts() {
            let harmless = match function[inst].op {
                Op::Load | Op::Store => 1,
                Op::Debug | Op::Intrinsic(Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd) => usize::MAX,
                _ => 0,
            };
            function
                .operands(inst)
                .iter()
                .skip(harmless)
                .filter_map(|it| it.inst())
                .for_each(|used| slots[used.index()] = None);
        }
        let mut provenance = Provenance { insts: vec![Sources::empty(); function.inst_bound()], slots };
        // The sets only grow, and few cycles carry pointers.
        while function.all_insts().fold(false, |grew, inst| provenance.update(module, function, inst) | grew) {}
        provenance
    }

    /// Whether `pointer` is a variable whose contents are followed.
    pub fn is_slot(&self, pointer: Value) -> bool {
        pointer.inst().is_some_and(|inst| self.slots[inst.index()].is_some())
    }

    pub fn of(&self, module: &Module, value: Value) -> Sources {
        match value {
            Value::Inst(inst) => self.insts[inst.index()],
            Value::Param(index) => Sources::param(index as usize),
            Value::Global(global) if !module[global].constant => Sources::GLOBAL,
            Value::Global(_) | Value::Func(_) => Sources::CONSTANT,
            Value::Const(constant) => match module.consts[constant].kind {
                passproof_ir::ConstKind::Expr {
                    op: Op::Gep | Op::Cast(CastOp::Bitcast | CastOp::AddrSpace), ..
                } => module.consts.operands(constant).first().map_or(Sources::UNKNOWN, |&base| self.of(module, base)),
                _ if module.consts.operands(constant).is_empty() => Sources::empty(),
                _ => Sources::UNKNOWN,
            },
            _ => Sources::empty(),
        }
    }

    /// The sources of an operand if it holds pointers.
    pub fn of_pointer(&self, module: &Module, function: &Function, value: Value) -> Sources {
        let holds_pointers =
            module.types.contents(module.type_of(function, value)).contains(passproof_ir::Contents::POINTER);
        if holds_pointers { self.of(module, value) } else { Sources::empty() }
    }

    fn update(&mut self, module: &Module, function: &Function, inst: Inst) -> bool {
        let (data, operands) = (&function[inst], function.operands(inst));
        let slot = operands.first().and_then(|it| it.inst()).map(|slot| slot.index());
        let (target, sources) = match data.op {
            Op::Store => {
                let is_pointer = module.types.space(module.type_of(function, operands[1])).is_some();
                let sources = if is_pointer {
                    self.of(module, operands[1])
                } else {
                    Sources::UNKNOWN | self.of_pointer(module, function, operands[1])
                };
                let Some(target) = slot.and_then(|slot| self.slots[slot].as_mut()) else { return false };
                (target, sources)
            }
            _ if !module.types.contents(data.ty).contains(passproof_ir::Contents::POINTER) => return false,
            op => {
                let sources = match op {
                    Op::Alloca => Sources::LOCAL,
                    Op::Load => slot.and_then(|slot| self.slots[slot]).unwrap_or(Sources::UNKNOWN),
                    _ if passes_pointers_on(op) => {
                        operands.iter().map(|&it| self.of_pointer(module, function, it)).collect()
                    }
                    // A callee may return what it was given.
                    _ => {
                        operands.iter().skip(1).map(|&it| self.of_pointer(module, function, it)).collect::<Sources>()
                            | Sources::UNKNOWN
                    }
                };
                (&mut self.insts[inst.index()], sources)
            }
        };
        std::mem::replace(target, *target | sources) != *target
    }
}

/// Whether all that the operation does with pointers is to derive its result from them.
pub(super) fn passes_pointers_on(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Gep | Phi
            | Select
            | Freeze
            | Extract
            | Insert
            | ExtractLane
            | InsertLane
            | Shuffle
            | Cast(CastOp::Bitcast | CastOp::AddrSpace)
    )
}
