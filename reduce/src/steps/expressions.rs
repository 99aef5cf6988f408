//! The insides of constants: constant expressions, specialisation constants, and the parts of composites.

use passproof_ir::{Const, ConstKind, Contents, Module, Op, Value};
use rustc_hash::FxHashMap;

use super::constants::plain_zero;
use super::{Base, Draft, Orphans, Step};
use crate::case::constants_in;

/// Replaces a constant wherever it is used, inside other constants too.
#[derive(Hash)]
pub(super) enum Expressions {
    /// By the operand with this number among those that have its type.
    Operand(usize),
    /// One that can be specialised, by its default.
    Frozen,
    /// An operand of an expression, by zero.
    Zero,
}

impl Expressions {
    fn simpler(&self, module: &mut Module, old: Const) -> Option<Value> {
        let (data, operands) = (module.consts[old], module.consts.operands(old).to_vec());
        let is_fixed = |module: &Module, part: Value| {
            matches!(
                module.const_kind(part),
                Some(ConstKind::Bits(_) | ConstKind::Zero | ConstKind::Aggregate { specialised: false })
            )
        };
        match (self, data.kind) {
            (&Expressions::Operand(choice), ConstKind::Expr { .. }) => {
                operands.into_iter().filter(|&operand| module.constant_type(operand) == data.ty).nth(choice)
            }
            (Expressions::Frozen, ConstKind::Specialised(bits)) => Some(module.bits(data.ty, bits)),
            (Expressions::Frozen, ConstKind::Aggregate { specialised: true }) if data.notes.is_empty() => {
                operands.iter().all(|&part| is_fixed(module, part)).then(|| module.aggregate(data.ty, &operands))
            }
            (Expressions::Zero, _)
                if !module.types.contents(data.ty).intersects(Contents::POINTER | Contents::OPAQUE) =>
            {
                // A small number may be an index somewhere else.
                let is_small = module.bits_of(old.into()).is_some_and(|bits| bits < 16) && data.kind != ConstKind::Zero;
                Some(plain_zero(module, data.ty)).filter(|&zero| zero != old.into() && !is_small)
            }
            _ => None,
        }
    }
}

impl Step for Expressions {
    type Site = Const;

    fn sites(&self, base: &Base) -> Vec<Const> {
        let module = base.module();
        let operands = base.insts(|_, _| true).into_iter().flat_map(|(func, inst)| module[func].operands(inst));
        let mut used =
            constants_in(module, operands.copied().chain(module.globals().filter_map(|it| module[it].init)).collect());
        if let Expressions::Zero = self {
            let computes =
                |&constant: &Const| matches!(module.consts[constant].kind, ConstKind::Expr { op, .. } if op != Op::Gep);
            let operands = used.into_iter().filter(computes).flat_map(|expression| module.consts.operands(expression));
            used = operands.filter_map(|operand| operand.constant()).collect();
        }
        let mut scratch = None;
        let is_plain = |constant: Const| {
            !matches!(self, Expressions::Zero) && matches!(module.consts[constant].kind, ConstKind::Bits(_))
        };
        let mut sites: Vec<Const> = used.into_iter().filter(|&constant| !is_plain(constant)).collect();
        sites.retain(|&constant| self.simpler(scratch.get_or_insert_with(|| module.clone()), constant).is_some());
        // Users come before what they use.
        sites.sort_by(|a, b| b.cmp(a));
        sites
    }

    fn apply(&self, draft: &mut Draft, sites: &[Const]) {
        let (module, mut new) = (&mut draft.module, FxHashMap::<Value, Value>::default());
        let renewed = |new: &FxHashMap<Value, Value>, value: &Value| *new.get(value).unwrap_or(value);
        for old in draft.base.module().consts.iter() {
            let data = module.consts[old];
            if let Some(simpler) = sites.contains(&old).then(|| self.simpler(module, old)).flatten() {
                new.insert(old.into(), renewed(&new, &simpler));
            } else if module.consts.operands(old).iter().any(|operand| new.contains_key(operand)) {
                let operands: Vec<Value> = module.consts.operands(old).iter().map(|it| renewed(&new, it)).collect();
                new.insert(old.into(), module.consts.intern(data.ty, data.kind, &operands).into());
            }
        }
        // A decorated constant may say something by being there.
        let is_decorated = |value: &Value| value.constant().is_some_and(|it| !module.consts[it].notes.is_empty());
        module.declared =
            module.declared.iter().copied().filter(|it| !new.contains_key(it) || is_decorated(it)).collect();
        for func in draft.base.module().funcs() {
            module[func].all_operands_mut().iter_mut().for_each(|operand| *operand = renewed(&new, operand));
        }
        for global in draft.base.module().globals() {
            module[global].init = module[global].init.map(|init| renewed(&new, &init));
        }
    }

    fn orphans(&self) -> Orphans {
        Orphans::Keep
    }
}
