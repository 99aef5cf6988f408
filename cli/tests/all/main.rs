//! The binary as its users meet it. The tools here are `sh`, `sed` and `cat`.

mod causes;
mod check;
mod files;
mod fuzz;
mod inputs;
mod lit;
mod prove;
mod reduce;
mod report;
mod safety;
mod sandbox;
mod soak;
mod solver;
mod status;
mod tools;
mod version_1;
