//! The binary as its users meet it. The tools here are `sh`, `sed` and `cat`.

mod check;
mod files;
mod fuzz;
mod lit;
mod prove;
mod reduce;
mod report;
mod sandbox;
mod soak;
mod solver;
mod tools;
