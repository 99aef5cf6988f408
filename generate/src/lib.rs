//! Valid random shader modules, mutations and inputs.
//!
//! One generator serves LLVM IR and SPIR-V. Its modules are valid by construction, end on every input, and have one right
//! answer on most. [`module`] takes its decisions from a fuzzer's bytes, and [`from_seed`] from a number:
//!
//! ```
//! use passproof_generate::{Options, from_seed};
//!
//! let module = from_seed(7, &Options::default());
//! assert!(module.find_func("main.7").is_some());
//! ```

mod builder;
mod capabilities;
mod case;
mod choices;
mod features;
mod inputs;
mod mutate;
mod odds;
mod options;
mod recipe;
mod stage;
mod triple;

pub use capabilities::{REQUIREMENTS, Requirement};
pub use case::{BATCH, batch, case_in, features_of, from_seed, module, seed_of};
pub use features::Features;
pub use inputs::{Arrangement, InputPlan, Mutator, choose_launch, fill_inputs, launches_filling, launches_past};
pub use mutate::{make_observable, mutate, mutate_from_seed};
pub use options::{Options, Profile, UnknownName};
pub use stage::Stage;
pub use triple::Triple;
