#![no_main]

mod mutator;
mod pass;

pass::target!("dxil-data-scalarization");
