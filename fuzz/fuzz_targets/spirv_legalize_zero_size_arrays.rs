#![no_main]

mod mutator;
mod pass;

pass::target!("spirv-legalize-zero-size-arrays");
