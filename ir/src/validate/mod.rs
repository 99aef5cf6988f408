//! Whether a module is well formed. Code that is given a valid module may index its operands freely.
//!
//! The checks go in layers, and each relies on those before it: handles and operand shapes, then control flow and
//! dominance, then the dialect's own rules.

mod flow;
mod invalid;
mod llvm;
mod shader;
mod shape;

pub use invalid::{Invalid, Problem, Site};

use self::shape::ConstProblems;
use crate::analysis::{Cfg, Dominators};
use crate::{Dialect, Func, Function, Inst, Module, Type, Value};

/// Further problems are rarely more than echoes of these.
const MOST_PROBLEMS: usize = 16;

/// Gives at least one problem if there is any.
pub fn validate(module: &Module) -> Result<(), Vec<Invalid>> {
    let mut report = Report { module, problems: Vec::new() };
    let is_llvm = module.dialect != Dialect::Spirv;
    let constants = ConstProblems::new(module, |constant| {
        shape::check_constant(module, constant)?;
        if is_llvm { llvm::check_constant(module, constant) } else { shader::check_constant(module, constant) }
    });
    shape::check_module(module, &constants, &mut report);
    if report.is_clean() && is_llvm {
        llvm::check_module(module, &mut report);
    } else if report.is_clean() {
        shader::check_module(module, |constant| constants.check(constant), &mut report);
    }
    if report.is_clean() {
        for func in module.funcs().filter(|&func| !module[func].order.is_empty()) {
            check_body(module, func, &constants, &mut report);
        }
    }
    if report.is_clean() && !is_llvm {
        shader::check_entry_points(module, &mut report);
    }
    if report.is_clean() { Ok(()) } else { Err(report.problems) }
}

fn check_body(module: &Module, func: Func, constants: &ConstProblems, report: &mut Report) {
    let (function, earlier) = (&module[func], report.problems.len());
    let listed = flow::check_blocks(module, func, report);
    if report.problems.len() > earlier {
        return;
    }
    let cfg = Cfg::new(function);
    let body = Body { module, func, function, dominators: Dominators::new(&cfg), cfg };
    let walk = flow::Walk::new(&body, constants, &listed);
    if body.is_spirv() {
        let positions = walk.run(report, |_, _| Ok(()));
        if report.problems.len() == earlier {
            shader::check_body(&body, &positions, report);
        }
    } else {
        walk.run(report, |inst, types| llvm::check_inst(&body, inst, types));
    }
}

type Checked = Result<(), Problem>;

#[inline]
fn require(holds: bool, problem: Problem) -> Checked {
    if holds { Ok(()) } else { Err(problem) }
}

struct Report<'m> {
    module: &'m Module,
    problems: Vec<Invalid>,
}

impl Report<'_> {
    #[inline]
    fn check(&mut self, site: Site, checked: Checked) {
        if let Err(problem) = checked {
            self.add(site, problem);
        }
    }

    #[cold]
    fn add(&mut self, site: Site, problem: Problem) {
        if self.problems.len() < MOST_PROBLEMS {
            self.problems.push(Invalid { site, place: site.describe(self.module), problem });
        }
    }

    fn is_clean(&self) -> bool {
        self.problems.is_empty()
    }
}

/// A function and its graph.
struct Body<'m> {
    module: &'m Module,
    func: Func,
    function: &'m Function,
    cfg: Cfg,
    dominators: Dominators,
}

impl Body<'_> {
    #[inline]
    fn type_of(&self, value: Value) -> Type {
        self.module.type_of(self.function, value)
    }

    #[inline]
    fn site(&self, inst: Inst) -> Site {
        Site::Inst(self.func, inst)
    }

    fn is_spirv(&self) -> bool {
        self.module.dialect == Dialect::Spirv
    }
}
