//! Checks a pass of your own. This one has a fault, which passproof finds and shows:
//!
//!     cargo run --release -p passproof-harness --example own_pass

use passproof_harness::Property;
use passproof_harness::ir::{Dialect, IntOp, Module, Op};

/// Shifts in zeros, which is only right if the value is not negative.
fn prefer_logical_shifts(module: &mut Module) {
    for func in module.funcs().collect::<Vec<_>>() {
        for inst in module[func].inst_handles() {
            if module[func][inst].op == Op::Int(IntOp::AShr) {
                module[func][inst].op = Op::Int(IntOp::LShr);
            }
        }
    }
}

fn main() {
    let property = Property::of_function("prefer-logical-shifts", Dialect::Llvm, prefer_logical_shifts);
    match property.check_seeds(0..10_000) {
        Ok(()) => println!("no fault found"),
        Err(refutation) => println!("{refutation}"),
    }
}
