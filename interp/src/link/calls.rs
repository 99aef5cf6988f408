//! An external function is the same function on both sides, whatever each says of it.

use passproof_ir::{Access, Environment, Func, Module, TypeKind};
use rustc_hash::FxHashMap;

use super::{Discrepancy, Linker, Pair};
use crate::lower::{Result, Unsupported, is_built_in};
use crate::program::{Captures, Obligation, Opaque, Program, Promises};

/// What the attributes of one call allow its callee.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Allowance {
    promises: Promises,
    reach: Access,
    hidden: Access,
    pointers: Vec<(Access, Captures)>,
}

impl Allowance {
    fn of(program: &Program, opaque: &Opaque) -> Option<Allowance> {
        let pointers = opaque.operands.of(&program.operands).iter().map(|operand| (operand.pointee, operand.captures));
        opaque.callee.map(|callee| Allowance {
            promises: callee.promises,
            reach: opaque.reach,
            hidden: callee.hidden,
            pointers: pointers.collect(),
        })
    }

    /// All that either allows.
    fn or(mut self, other: &Allowance) -> Allowance {
        (self.promises, self.reach, self.hidden) =
            (self.promises & other.promises, self.reach | other.reach, self.hidden | other.hidden);
        self.pointers
            .iter_mut()
            .zip(&other.pointers)
            .for_each(|(ours, theirs)| *ours = (ours.0 | theirs.0, ours.1 | theirs.1));
        self
    }

    /// Takes from the calls of an operation what this does not allow.
    fn restrict(&self, program: &mut Program, calls: &[usize]) {
        for &call in calls {
            let opaque = &mut program.opaques[call];
            opaque.reach &= self.reach;
            if let Some(callee) = &mut opaque.callee {
                (callee.promises, callee.hidden) = (callee.promises | self.promises, callee.hidden & self.hidden);
            }
            for (operand, &(pointee, captures)) in
                program.operands[opaque.operands.range()].iter_mut().zip(&self.pointers)
            {
                (operand.pointee, operand.captures) = (operand.pointee & pointee, operand.captures & captures);
            }
            opaque.classify_call();
        }
    }
}

impl Linker<'_> {
    /// Refuses a pair in which a pass has changed what a call means, in a way that both ends of the call agree on.
    pub(super) fn check_callees(&self) -> Result<()> {
        let ([before, after], Pair { before: old, after: new, .. }) = (self.modules, &*self.pair);
        if !matches!(old.rules.environment, Environment::Amdgpu | Environment::Nvptx | Environment::OpenCl) {
            return Ok(());
        }
        fn name(module: &Module, func: Func) -> &str {
            &module.symbols[module[func].name]
        }
        let is_variadic = |module: &Module, func: Func| {
            matches!(module.types.kind(module[func].ty), TypeKind::Function { variadic: true, .. })
        };
        // A compiler goes by the names of a device library's functions, whatever their bodies do.
        let defines_library =
            old.functions.iter().any(|&it| !before[it].is_declaration() && is_built_in(name(before, it)));
        let former: FxHashMap<&str, Func> = old.functions.iter().map(|&it| (name(before, it), it)).collect();
        for &callee in &new.functions {
            let change = match former.get(name(after, callee)) {
                Some(&former) if is_variadic(before, former) && !is_variadic(after, callee) => "is no longer variadic",
                None if defines_library && is_built_in(name(after, callee)) => {
                    "stands for a library function that has a body"
                }
                _ => continue,
            };
            return Err(Unsupported::Interface(format!("@{} {change}", name(after, callee))));
        }
        Ok(())
    }

    pub(super) fn link_calls(&mut self) {
        let mut calls = FxHashMap::<u32, [Vec<usize>; 2]>::default();
        for (side, program) in [&self.pair.before, &self.pair.after].into_iter().enumerate() {
            for (index, opaque) in program.opaques.iter().enumerate().filter(|(_, opaque)| opaque.callee.is_some()) {
                calls.entry(opaque.operation).or_default()[side].push(index);
            }
        }
        for (name, [ours, theirs]) in calls {
            if let Some(discrepancy) = link_callee(self.pair, name, &ours, &theirs) {
                self.note(discrepancy);
            }
        }
    }
}

fn link_callee(
    Pair { interface, before, after, .. }: &mut Pair,
    name: u32,
    ours: &[usize],
    theirs: &[usize],
) -> Option<Discrepancy> {
    let each = |program: &Program, calls: &[usize]| -> Vec<Allowance> {
        calls.iter().filter_map(|&call| Allowance::of(program, &program.opaques[call])).collect()
    };
    let (old, new) = (each(before, ours), each(after, theirs));
    let loosest = |all: &[Allowance]| Some(all.iter().fold(all.first()?.clone(), Allowance::or));
    let (allowed, stated) = (loosest(&old)?, loosest(&new)?);
    let (model, name) = (before.opaques[ours[0]], &interface.names[name as usize]);
    let mut discrepancy = None;
    // A compiler knows what an intrinsic or a library function does, and may write that down.
    if model.made_up || model.callee.is_some_and(|callee| callee.is_intrinsic) {
        stated.restrict(before, ours);
    } else if stated.clone().or(&allowed) != stated {
        discrepancy = Some(Discrepancy::added(Obligation::Promise, "an attribute that BEFORE does not imply", name));
    }
    allowed.restrict(after, theirs);
    // Once calls with different attributes are merged, we cannot tell which of them a call stands for.
    if old.iter().any(|one| *one != allowed) && old != new && new.contains(&allowed) && new.len() <= old.len() {
        for (program, calls) in [(&mut *before, ours), (&mut *after, theirs)] {
            for &call in calls {
                let opaque = &mut program.opaques[call];
                opaque.made_up = true;
                opaque.classify_call();
            }
        }
    }
    let is_convergent = |program: &Program, call: usize| program.opaques[call].active_set.is_some();
    if !ours.iter().any(|&call| is_convergent(before, call)) {
        theirs.iter().for_each(|&call| after.opaques[call].active_set = None);
    } else if ours.iter().all(|&call| is_convergent(before, call))
        && !theirs.iter().all(|&call| is_convergent(after, call))
    {
        discrepancy = Some(Discrepancy::dropped(Obligation::Demand, "convergent", name));
    }
    discrepancy
}
