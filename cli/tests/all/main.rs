//! The binary as its users meet it. The tools here are `sh`, `sed` and `cat`.

mod check;
mod files;
mod fuzz;
mod prove;
mod reduce;
mod lit;
mod report;
mod sandbox;
mod soak;
mod tools;
