//! The binary as its users meet it. The tools here are `sh`, `sed` and `cat`.

mod check;
mod files;
mod fuzz;
mod reduce;
mod prove;
mod sandbox;
mod tools;
