//! Runs a SPIR-V shader on a Vulkan driver. Nothing here knows what the right answer is.
//!
//! A [`Device`] does a [`Job`], which is plain data and can come from another process through the [`protocol`]. A [`Runner`] is
//! the [`Executor`](passproof_check::compare::Executor) on top of that: it makes jobs of a module and the interpreter's inputs, and
//! outcomes of the results. Vulkan is loaded only when a device is opened.

mod amber;
mod device;
pub mod job;
pub mod protocol;
mod runner;
mod shader;
mod subgroups;
mod support;

pub use device::{Device, DeviceError};
pub use job::Job;
pub use runner::{Connection, Runner};
pub use support::Support;
