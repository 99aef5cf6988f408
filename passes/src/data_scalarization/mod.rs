//! `dxil-data-scalarization`: DXIL has no vectors in memory, and no way to choose a lane at run time.

mod contract;
mod lanes;
mod templates;

use passproof_ir::Module;

use crate::Outcome;
use crate::pass::Row;
use crate::retype::{Unwanted, retype};
use crate::support::{LLVM_DIALECTS, bodies};

pub const ROW: Row = Row {
    name: "dxil-data-scalarization",
    dialects: LLVM_DIALECTS,
    takes_limit: false,
    run: |module, _| run(module),
    contract: |before, after, _| contract::check(before, after),
    templates: templates::all,
};

fn run(module: &mut Module) -> Outcome {
    let mut outcome = Outcome::default();
    retype(module, Unwanted::Vectors, &mut outcome);
    for func in bodies(module).collect::<Vec<_>>() {
        lanes::rewrite(&mut module.edit(func), &mut outcome);
    }
    outcome
}
