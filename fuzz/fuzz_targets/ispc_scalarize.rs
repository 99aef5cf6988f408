#![no_main]

mod mutator;
mod pass;

pass::target!("ispc-scalarize");
