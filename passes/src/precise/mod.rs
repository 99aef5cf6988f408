//! `hlsl-dxil-precise`: everything that a `precise` value depends on must be computed as written.

mod adversary;
mod contract;
mod effects;
mod memory;
mod slice;
mod span;
mod templates;

use passproof_ir::{Flags, Func, Function, Inst, InstData, Module, Op, Type, Value};
use smallvec::SmallVec;

pub use self::adversary::adversary;
pub use self::contract::overlooked;
use self::slice::{Reach, Slice};
use crate::Outcome;
use crate::pass::Row;
use crate::support::{LLVM_DIALECTS, Mentions, bodies};

pub const ROW: Row = Row {
    name: "hlsl-dxil-precise",
    dialects: LLVM_DIALECTS,
    takes_limit: false,
    run: |module, _| run(module),
    contract: |before, after, _| contract::check(before, after),
    templates: templates::all,
};

const MARKER_PREFIX: &str = "dx.attribute.precise";

/// A module's marker functions.
struct Markers(SmallVec<[Func; 8]>);

impl Markers {
    fn of(module: &Module) -> Markers {
        Markers(module.funcs().filter(|&func| module.is_precise_marker(func)).collect())
    }

    fn contains(&self, func: Func) -> bool {
        self.0.binary_search(&func).is_ok()
    }

    /// The value that `inst` marks, if it calls a marker.
    #[inline]
    fn marked(&self, function: &Function, inst: Inst) -> Option<Value> {
        match (function[inst].op, function.operands(inst)) {
            (Op::Call, &[Value::Func(callee), value, ..]) if self.contains(callee) => {
                Some(value).filter(|_| function[inst].ty == Type::VOID)
            }
            _ => None,
        }
    }
}

/// Fast-math flags do not hold on a call in DXIL, which says `!dx.precise` instead.
fn is_float_call(module: &Module, data: &InstData) -> bool {
    matches!(data.op, Op::Call | Op::Intrinsic(_)) && module.types.float_bits(data.ty).is_some()
}

/// Whether a compiler may compute the instruction inexactly. The checks ask this, and the pass does not.
fn is_loose(module: &Module, function: &Function, inst: Inst) -> bool {
    let data = &function[inst];
    let is_built_in = || match (data.op, function.operands(inst).first()) {
        (Op::Call, Some(&Value::Func(callee))) => {
            ["dx.op.", "llvm."].iter().any(|prefix| module.symbols[module[callee].name].starts_with(prefix))
        }
        (op, _) => matches!(op, Op::Intrinsic(_)),
    };
    !data.flags.contains(Flags::PRECISE)
        && (data.flags.intersects(Flags::FAST) || (module.types.float_bits(data.ty).is_some() && is_built_in()))
}

fn run(module: &mut Module) -> Outcome {
    let mut outcome = Outcome::default();
    let markers = Markers::of(module);
    if markers.0.is_empty() {
        return outcome;
    }
    let slice = Slice::of(module, &markers, Reach::Tight);
    for (func, inst) in slice.insts {
        let is_call = is_float_call(module, &module[func][inst]);
        let flags = &mut module[func][inst].flags;
        if flags.intersects(Flags::FAST) {
            flags.remove(Flags::FAST);
            outcome.fired("fast-math flags");
        }
        if is_call && !flags.contains(Flags::PRECISE) {
            flags.insert(Flags::PRECISE);
            outcome.fired("call");
        }
    }
    for (func, call) in slice.marker_calls {
        module[func].remove(call);
        outcome.fired("marker");
    }
    remove_declarations(module, markers, &mut outcome);
    outcome
}

/// Removes the marker functions that nothing mentions any more.
fn remove_declarations(module: &mut Module, markers: Markers, outcome: &mut Outcome) {
    let mut is_mentioned = vec![false; markers.0.len()];
    let mut found = |address| {
        if let Value::Func(func) = address
            && let Ok(position) = markers.0.binary_search(&func)
        {
            is_mentioned[position] = true;
        }
    };
    let mut mentions = Mentions::default();
    let in_notes = module.notes.iter().flat_map(|note| module.notes.operands(note));
    in_notes.for_each(|&value| mentions.visit(module, value, &mut found));
    mentions.visit_outside_bodies(module, &mut found);
    for function in bodies(module).map(|func| &module[func]) {
        let operands = function.all_insts().flat_map(|inst| function.operands(inst));
        operands.for_each(|&value| mentions.visit(module, value, &mut found));
    }
    for (&func, _) in markers.0.iter().zip(is_mentioned).filter(|(_, is_mentioned)| !is_mentioned) {
        module[func].removed = true;
        outcome.fired("marker function");
    }
}
