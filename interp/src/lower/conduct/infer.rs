//! The conduct that a function's body shows. What this finds needs no promise from BEFORE.

use std::rc::Rc;

use passproof_ir::analysis::{Cfg, Loops};
use passproof_ir::{
    Access, Attribute, Environment, Flags, Func, Function, Inst, Intrinsic, Module, Op, Ordering, Place, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::sources::{Provenance, Sources, passes_pointers_on};
use super::{Conduct, PointerUse, everywhere};
use crate::program::{Captures, Promises};

pub(in crate::lower) struct Inferred {
    pub provenance: Provenance,
    pub conduct: Conduct,
    /// The instructions after which others may hold a pointer to one of its allocas.
    pub escapes: Vec<Inst>,
    /// Whether it, or something that it calls, depends on which invocations run it together.
    pub is_convergent: bool,
    /// Whether it calls something that may access memory.
    pub delegates: bool,
}

/// For the functions of one module.
#[derive(Default)]
pub(in crate::lower) struct Inference {
    done: FxHashMap<Func, Rc<Inferred>>,
}

impl Inference {
    pub fn clear(&mut self) {
        self.done.clear();
    }

    /// `callees_first` has every function that `func` can reach. One that closes a cycle is taken at its word.
    pub fn of(&mut self, module: &Module, func: Func, callees_first: &[Func]) -> Rc<Inferred> {
        for &next in callees_first.iter().chain([&func]) {
            if self.done.contains_key(&func) {
                break;
            }
            if !self.done.contains_key(&next) && (next == func || !module[next].order.is_empty()) {
                self.done.insert(next, Rc::new(self.infer(module, &module[next])));
            }
        }
        self.done[&func].clone()
    }

    /// What a call may do, by its attributes and by its callee's body.
    pub fn of_call(&self, module: &Module, function: &Function, call: Inst) -> Conduct {
        let operands = function.operands(call);
        let Value::Func(callee) = operands[0] else {
            return Conduct::stated(module, &[function[call].notes], operands.len() - 1);
        };
        let mut conduct = Conduct::stated(module, &[function[call].notes, module[callee].notes], operands.len() - 1);
        match self.done.get(&callee).filter(|_| !module[callee].linkage.is_interposable()) {
            Some(inferred) => {
                let (ours, theirs) = (&mut conduct.memory, inferred.conduct.memory);
                (ours.arguments, ours.inaccessible, ours.other) = (
                    ours.arguments & theirs.arguments,
                    ours.inaccessible & theirs.inaccessible,
                    ours.other & theirs.other,
                );
                conduct.promises |= inferred.conduct.promises;
                for (ours, theirs) in conduct.params.iter_mut().zip(&inferred.conduct.params) {
                    *ours =
                        PointerUse { access: ours.access & theirs.access, captures: ours.captures & theirs.captures };
                }
            }
            None if conduct.promises.contains(Promises::NO_CALLBACK) => conduct.promises |= Promises::NO_RECURSE,
            None => {}
        }
        conduct
    }

    fn infer(&self, module: &Module, function: &Function) -> Inferred {
        let mut promises = Promises::all() - Promises::NO_RETURN - Promises::SPECULATABLE;
        let loops = Loops::new(&Cfg::new(function));
        if !loops.all.is_empty() || loops.irreducible {
            // Lowering makes an endless loop under this promise undefined, which the engines then look for.
            promises.set(Promises::WILL_RETURN, !loops.irreducible);
        }
        let conduct = Conduct {
            memory: everywhere(Access::empty()),
            promises,
            params: SmallVec::from_elem(PointerUse::NONE, function.params.len()),
        };
        let provenance = Provenance::new(module, function);
        let inferred = Inferred { provenance, conduct, escapes: Vec::new(), is_convergent: false, delegates: false };
        let mut walk = Walk { module, function, inferred, through_unknown: Access::empty() };
        for inst in loops.order.iter().flat_map(|&block| function.insts(block)) {
            walk.visit(self, inst);
        }
        let Walk { mut inferred, through_unknown, .. } = walk;
        for (index, param) in inferred.conduct.params.iter_mut().enumerate() {
            if param.captures.intersects(Captures::PROVENANCE) {
                param.access |= through_unknown;
            }
            // The callee's own copy is no memory of the caller's.
            if module
                .notes
                .attributes(function.notes, Place::Param(index as u32))
                .any(|(it, _)| matches!(it, Attribute::ByVal(_)))
            {
                param.captures = Captures::empty();
            }
            inferred.conduct.memory.arguments |= param.access;
        }
        inferred
    }
}

/// Whether `pointer` is of an address space that a GPU never writes, so that LLVM counts no access through it.
pub(in crate::lower) fn is_constant(module: &Module, function: &Function, pointer: Value) -> bool {
    let space = module.types.space(module.type_of(function, pointer));
    space.is_some_and(|space| {
        matches!(space.0, 4 | 6)
            && matches!((module.environment(), space.0), (Environment::Amdgpu, _) | (Environment::Nvptx, 4))
    })
}

struct Walk<'m> {
    module: &'m Module,
    function: &'m Function,
    inferred: Inferred,
    /// What is done through pointers that may be copies of a parameter.
    through_unknown: Access,
}

impl Walk<'_> {
    fn visit(&mut self, inference: &Inference, inst: Inst) {
        let (data, operands) = (&self.function[inst], self.function.operands(inst));
        let kept = Captures::ADDRESS | Captures::PROVENANCE;
        if data.flags.contains(Flags::VOLATILE) || data.ordering.is_some_and(|ordering| ordering > Ordering::Monotonic)
        {
            self.inferred.conduct.promises -= Promises::NO_SYNC;
        }
        match data.op {
            Op::Load => self.used(inst, operands[0], Access::READ, Captures::empty()),
            Op::Store | Op::Atomic(_) | Op::CompareExchange => {
                self.used(
                    inst,
                    operands[0],
                    if data.op == Op::Store { Access::WRITE } else { Access::all() },
                    Captures::empty(),
                );
                if !self.inferred.provenance.is_slot(operands[0]) {
                    operands[1..].iter().for_each(|&stored| self.used(inst, stored, Access::empty(), kept));
                }
            }
            Op::Intrinsic(intrinsic) => {
                for (index, &operand) in operands.iter().enumerate() {
                    let (access, captures) = match (intrinsic, index) {
                        (Intrinsic::MemCpy | Intrinsic::MemMove | Intrinsic::MemSet, 0) => {
                            (Access::WRITE, Captures::empty())
                        }
                        (Intrinsic::MaskedStore | Intrinsic::MaskedScatter, 1) => (Access::WRITE, Captures::empty()),
                        (Intrinsic::MemCpy | Intrinsic::MemMove, 1)
                        | (Intrinsic::MaskedLoad | Intrinsic::MaskedGather, 0) => (Access::READ, Captures::empty()),
                        (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd | Intrinsic::Assume, _) => continue,
                        _ => (Access::empty(), kept),
                    };
                    self.used(inst, operand, access, captures);
                }
            }
            Op::Call => self.call(inference, inst),
            Op::ICmp(_) => {
                let with_null =
                    operands.iter().any(|&it| self.module.const_kind(it) == Some(passproof_ir::ConstKind::Zero));
                let is_within = self.sources(operands[0]) == self.sources(operands[1])
                    && self.sources(operands[0]).only_param().is_some();

                let captures = if is_within {
                    Captures::empty()
                } else if with_null {
                    Captures::IS_NULL
                } else {
                    Captures::ADDRESS
                };
                operands.iter().for_each(|&it| self.used(inst, it, Access::empty(), captures));
            }
            Op::Return => operands.iter().for_each(|&it| self.used(inst, it, Access::empty(), Captures::RETURNED)),
            op if op == Op::Debug || passes_pointers_on(op) => {}
            _ => operands.iter().for_each(|&it| self.used(inst, it, Access::empty(), kept)),
        }
    }

    fn call(&mut self, inference: &Inference, inst: Inst) {
        let (module, operands) = (self.module, self.function.operands(inst));
        let callee = inference.of_call(module, self.function, inst);
        let (notes, body) = match operands[0] {
            Value::Func(func) => (module[func].notes, inference.done.get(&func)),
            _ => (self.function[inst].notes, None),
        };
        let says_so = [notes, self.function[inst].notes]
            .iter()
            .any(|&notes| super::attribute(module, notes, Place::Function, "convergent").is_some());
        self.inferred.is_convergent |= body.map_or(says_so, |body| body.is_convergent);
        self.inferred.delegates |= !(callee.memory.arguments | callee.memory.other).is_empty();
        self.inferred.conduct.promises &= callee.promises;
        self.inferred.conduct.memory.inaccessible |= callee.memory.inaccessible;
        self.inferred.conduct.memory.other |= callee.memory.other;
        self.through_unknown |= callee.memory.other;
        for (&argument, param) in operands[1..].iter().zip(&callee.params) {
            // What it returns is followed as a pointer of ours.
            self.used(inst, argument, param.access, param.captures - Captures::RETURNED);
        }
    }

    fn sources(&self, value: Value) -> Sources {
        self.inferred.provenance.of_pointer(self.module, self.function, value)
    }

    fn used(&mut self, inst: Inst, pointer: Value, access: Access, captures: Captures) {
        let access = if is_constant(self.module, self.function, pointer) { Access::empty() } else { access };
        let (sources, conduct) = (self.sources(pointer), &mut self.inferred.conduct);
        for index in sources.params() {
            conduct.params[index].access |= access;
            conduct.params[index].captures |= captures | Captures::from_bits_retain(captures.bits() << 4);
        }
        if sources.intersects(Sources::GLOBAL | Sources::UNKNOWN) {
            conduct.memory.other |= access;
        }
        if sources.contains(Sources::UNKNOWN) {
            self.through_unknown |= access;
        }
        if sources.contains(Sources::LOCAL) && captures.intersects(Captures::PROVENANCE) {
            self.inferred.escapes.push(inst);
        }
    }
}
