//! `scalar-replacement`: gives each part of a function's struct and array variables a variable of its own.
//!
//! Variables are split one level at a time, first come first served, and their parts join the queue. The order matters:
//! splitting the target of a copy shows which parts of its source are needed.

mod contract;
mod debug;
mod decorations;
mod refusals;
mod rewrite;
mod templates;
mod users;

use std::collections::VecDeque;

use passproof_ir::analysis::Use;
use passproof_ir::{Dialect, Func, Inst, Module, Op, Type, TypeKind};
use smallvec::SmallVec;

use self::users::Users;
use crate::pass::Row;
use crate::support::{bodies, func_place};
use crate::{Outcome, Skipped};

pub const ROW: Row = Row {
    name: "scalar-replacement",
    dialects: &[Dialect::Spirv],
    takes_limit: true,
    run: |module, limit| run(module, most_parts(limit)),
    contract: |before, after, limit| contract::check(before, after, most_parts(limit)),
    templates: templates::all,
};

/// The operands that one `OpCompositeConstruct` has room for.
const MOST_CONSTITUENTS: u64 = 65_532;

/// The size, in instructions and operands, past which the pass lets no module grow. It is half of the id bound.
const MOST_GROWTH: u64 = 1 << 21;

fn most_parts(limit: Option<u32>) -> u64 {
    match limit.unwrap_or(100) {
        0 => u64::MAX,
        limit => limit.into(),
    }
}

fn is_aggregate(module: &Module, ty: Type) -> bool {
    matches!(module.types.kind(ty), TypeKind::Struct { .. } | TypeKind::Array { .. })
}

/// A variable, and the instructions that name it.
struct Variable {
    inst: Inst,
    users: SmallVec<[Use; 4]>,
}

struct Splitter<'a> {
    module: &'a mut Module,
    func: Func,
    users: Users,
    most_parts: u64,
    /// How much more the module may grow.
    room: &'a mut u64,
    expressions: &'a mut debug::Expressions,
    outcome: &'a mut Outcome,
}

fn run(module: &mut Module, most_parts: u64) -> Outcome {
    let (mut outcome, mut room, mut expressions) = (Outcome::default(), MOST_GROWTH, debug::Expressions::default());
    for func in bodies(module).collect::<Vec<_>>() {
        let function = &module[func];
        let opening = function.insts(function.order[0]).filter(|&inst| function[inst].op != Op::Debug);
        let variables = opening.take_while(|&inst| function[inst].op == Op::Variable);
        let aggregates: Vec<Inst> = variables.filter(|&inst| is_aggregate(module, function[inst].element)).collect();
        if !aggregates.is_empty() {
            let users = Users::new(function);
            let (room, expressions, outcome) = (&mut room, &mut expressions, &mut outcome);
            Splitter { module, func, users, most_parts, room, expressions, outcome }.split_all(aggregates);
        }
    }
    outcome
}

impl Splitter<'_> {
    fn split_all(&mut self, aggregates: Vec<Inst>) {
        let mut queue = VecDeque::new();
        for inst in aggregates {
            let variable = Variable { inst, users: self.users.of(inst).collect() };
            match self.check_variable(&variable).and_then(|()| self.check_derived_pointers(&variable)) {
                Ok(()) => queue.push_back(variable),
                Err(reason) => self.skip(inst, reason),
            }
        }
        while let Some(variable) = queue.pop_front() {
            match self.needed_parts(&variable) {
                Ok(indices) => {
                    self.split(&variable, &indices).into_iter().for_each(|part| self.offer(part, &mut queue))
                }
                Err(reason) => self.skip(variable.inst, reason),
            }
        }
    }

    /// The pointers derived from a part were checked with the whole.
    fn offer(&mut self, part: Variable, queue: &mut VecDeque<Variable>) {
        let data = self.module[self.func][part.inst];
        if part.users.is_empty() && data.notes.is_empty() {
            self.module[self.func].remove(part.inst);
        } else if is_aggregate(self.module, data.element) {
            match self.check_variable(&part) {
                Ok(()) => queue.push_back(part),
                Err(reason) => self.skip(part.inst, reason),
            }
        }
    }

    fn skip(&mut self, variable: Inst, reason: &'static str) {
        let within = func_place(self.module, self.func);
        let object = match &self.module.symbols[self.module[self.func][variable].name] {
            "" => format!("an unnamed variable in {within}"),
            name => format!("%{name} in {within}"),
        };
        self.outcome.skipped.push(Skipped { object, reason });
    }
}
