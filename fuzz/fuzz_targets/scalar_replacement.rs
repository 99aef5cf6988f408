#![no_main]

mod mutator;
mod pass;

pass::target!("scalar-replacement");
