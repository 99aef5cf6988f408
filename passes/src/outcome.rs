//! What passes and contracts report.

use passproof_ir::Module;
use smallvec::SmallVec;
use thiserror::Error;

use crate::Rule;

/// What one run of a pass did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub changed: bool,
    /// Each rewrite that fired, and how often.
    pub rewrites: SmallVec<[(&'static str, u32); 12]>,
    pub skipped: Vec<Skipped>,
}

impl Outcome {
    pub fn fired(&mut self, rewrite: &'static str) {
        self.changed = true;
        match self.rewrites.iter_mut().find(|entry| entry.0 == rewrite) {
            Some(entry) => entry.1 += 1,
            None => self.rewrites.push((rewrite, 1)),
        }
    }
}

/// An object that a pass left alone.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("left {object} alone: {reason}")]
pub struct Skipped {
    /// Such as `@table`, or `%temp in @main`.
    pub object: String,
    pub reason: &'static str,
}

/// A way in which a module breaks a contract.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("{rule}: {place}")]
pub struct Violation {
    pub rule: Rule,
    /// Such as `@table`, or `%temp in @main`.
    pub place: String,
}

/// A small valid module on which one rewrite fires.
#[derive(Clone, Debug)]
pub struct Template {
    /// As [`Outcome::rewrites`] names it.
    pub rewrite: &'static str,
    /// What tells it from the rewrite's other templates, such as `<3 x half>, i64 index`.
    pub instance: String,
    pub module: Module,
}
