//! Single instructions.

use passproof_ir::analysis::Uses;
use passproof_ir::{
    ConstKind, Contents, Dialect, FloatOp, Func, Function, Inst, InstData, IntOp, IntPredicate, Module, Op, Type, Value,
};
use rustc_hash::FxHashMap;

use super::constants::plain_zero;
use super::{Base, Draft, Orphans, Step};
use crate::weight::is_plumbing;

/// Whether `inst` is neither control flow nor plumbing.
pub(crate) fn is_removable(module: &Module, function: &Function, inst: Inst) -> bool {
    let op = function[inst].op;
    !op.is_terminator() && !matches!(op, Op::SelectionMerge | Op::LoopMerge) && !is_plumbing(module, function, inst)
}

/// Removes an instruction. Its users read a new input in its place.
#[derive(Hash)]
pub(super) struct Remove(pub Orphans);

impl Step for Remove {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        let uses: FxHashMap<_, _> = module.funcs().map(|func| (func, Uses::new(&module[func]))).collect();
        base.insts(|func, inst| {
            let function = &module[func];
            // Plumbing goes with its users, and an output would only come back.
            let is_unused = || is_plumbing(module, function, inst) && uses[&func].of(inst).is_empty();
            is_removable(module, function, inst) || self.0 != Orphans::Show && is_unused()
        })
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        sites.iter().for_each(|&(func, inst)| draft.remove(func, inst));
    }

    fn orphans(&self) -> Orphans {
        self.0
    }
}

/// Replaces an instruction by a value of its type that it was made from.
#[derive(Hash)]
pub(super) struct Forward {
    /// Which of those values.
    pub choice: usize,
}

impl Forward {
    fn source(&self, module: &Module, function: &Function, inst: Inst) -> Option<Value> {
        let operands_of = |value: &Value| value.inst().map_or(&[][..], |inst| function.operands(inst));
        let operands = function.operands(inst);
        let earlier = std::iter::successors(Some(inst), |&inst| function.previous(inst));
        let stores = earlier.take_while(|_| function[inst].op == Op::Load).take(64);
        let stored = stores.filter(|&store| function[store].op == Op::Store).map(|store| &function.operands(store)[1]);
        let is_fit = |value: &Value| module.type_of(function, *value) == function[inst].ty && *value != inst.into();
        let mut sources: Vec<Value> =
            stored.chain(operands).chain(operands.iter().flat_map(operands_of)).copied().filter(is_fit).collect();
        // A constant would cut the instruction's users off from what leads to them, which other steps try.
        let is_computed = |value| matches!(module.const_kind(value), None | Some(ConstKind::Expr { .. }));
        sources.retain(|&value| is_computed(value) || matches!(function[inst].op, Op::Phi | Op::Load));
        sources.dedup();
        if function[inst].ty == Type::VOID { None } else { sources.get(self.choice).copied() }
    }
}

impl Step for Forward {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        base.insts(|func, inst| self.source(base.module(), &base.module()[func], inst).is_some())
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        let module = draft.base.module();
        for &(func, inst) in sites {
            self.source(module, &module[func], inst).into_iter().for_each(|value| draft.replace(func, inst, value));
        }
    }
}

/// Replaces an instruction by the value that it had, for faults in folding.
#[derive(Hash)]
pub(super) enum Evaluate {
    Plainly,
    /// Only zeros, and as SPIR-V's null, which is what a folder makes of `x - x`.
    ToNull,
}

impl Step for Evaluate {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        let is_numbers =
            |ty| ty != Type::VOID && !module.types.contents(ty).intersects(Contents::POINTER | Contents::OPAQUE);
        let applies = |function: &Function, inst: Inst| match self {
            Evaluate::Plainly => true,
            Evaluate::ToNull => module.dialect == Dialect::Spirv && matches!(function[inst].op, Op::Int(_) | Op::Neg),
        };
        base.insts(|func, inst| is_numbers(module[func][inst].ty) && applies(&module[func], inst))
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        for &(func, inst) in sites {
            let (constant, ty) = (draft.constant_for(func, inst), draft.module[func][inst].ty);
            let constant = match self {
                Evaluate::Plainly => constant,
                Evaluate::ToNull if constant == plain_zero(&mut draft.module, ty) => {
                    draft.module.consts.intern(ty, ConstKind::Zero, &[]).into()
                }
                Evaluate::ToNull => continue,
            };
            draft.replace(func, inst, constant);
        }
    }
}

/// Makes an operation an addition, or a comparison signed. What resists this is part of the cause.
#[derive(Hash)]
pub(super) struct Generalise {
    /// A constant operand that also becomes an input, since a sum of two constants is folded by other code.
    pub opening: Option<usize>,
}

impl Generalise {
    fn plain(module: &Module, function: &Function, inst: Inst) -> Option<Op> {
        use IntPredicate::*;
        let data = &function[inst];
        let is_number =
            |&operand: &Value| module.types.bits(module.type_of(function, operand)) == module.types.bits(data.ty);
        let is_binary = function.operands(inst).first_chunk::<2>().is_some_and(|pair| pair.iter().all(is_number));
        let plain = match data.op {
            Op::ICmp(predicate) => {
                Op::ICmp([(Ugt, Sgt), (Uge, Sge), (Ult, Slt), (Ule, Sle)].iter().find(|it| it.0 == predicate)?.1)
            }
            Op::Int(_) | Op::Float(_) | Op::Intrinsic(_) if is_binary && !data.has_effects() => {
                let float = module.types.float_bits(data.ty).map(|_| Op::Float(FloatOp::Add));
                float.or(module.types.int_bits(data.ty).map(|_| Op::Int(IntOp::Add)))?
            }
            _ => return None,
        };
        (plain != data.op).then_some(plain)
    }
}

impl Step for Generalise {
    type Site = (Func, Inst);

    fn sites(&self, base: &Base) -> Vec<Self::Site> {
        let module = base.module();
        base.insts(|func, inst| {
            let is_constant = |operand: &Value| operand.constant().is_some();
            Generalise::plain(module, &module[func], inst).is_some()
                && (self.opening.is_none() || module[func].operands(inst)[..2].iter().all(is_constant))
        })
    }

    fn apply(&self, draft: &mut Draft, sites: &[Self::Site]) {
        let module = draft.base.module();
        for &(func, inst) in sites {
            let (old, function) = (&module[func], &mut draft.module[func]);
            let op = Generalise::plain(module, old, inst).unwrap_or(old[inst].op);
            function[inst] = InstData { name: old[inst].name, ..InstData::new(op, old[inst].ty) };
            function.set_operands(inst, &old.operands(inst)[..2]);
            if let Some(index) = self.opening {
                // An operand that stands in no block gets an input in its place.
                let ty = module.type_of(old, old.operands(inst)[index]);
                function.operands_mut(inst)[index] = function.new_inst(InstData::new(Op::Copy, ty), &[]).into();
            }
        }
    }

    fn adds_inputs(&self) -> bool {
        self.opening.is_some()
    }
}
