#![no_main]

mod mutator;
mod pass;

pass::target!("hlsl-dxil-precise");
