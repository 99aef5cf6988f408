//! Shrinks a module while a [`Goal`] holds.
//!
//! A reduction (`steps`) edits some places of the best module so far, and a `draft` repairs what that leaves broken.
//! The `search` takes the result if it is valid, no larger, as well defined as the original (`behaviour`), and still
//! what the goal asks for. Only that last question may run a compiler, so the rest is arranged to ask it seldom.

mod behaviour;
mod case;
mod cursor;
mod draft;
mod exposure;
mod kinds;
pub mod omission;
mod search;
mod steps;
mod weight;

use std::time::Instant;

use passproof_check::compare::Input;
use passproof_ir::Module;

pub use self::behaviour::Definedness;
pub use self::case::{Case, constants_in};
pub use self::exposure::with_values_exposed;
pub use self::kinds::{InstKinds, kind_of};
use self::search::Search;
pub use self::steps::Purpose;
pub use self::weight::{is_plumbing, is_port};

/// What must stay true of a module as it shrinks. It is asked from several threads at once.
pub trait Goal: Sync {
    /// What ends the reduction early.
    type Error: Send;

    /// Whether `case` is still interesting. If some input shows that, the goal should make it the case's input.
    fn holds(&self, case: &mut Case) -> Result<bool, Self::Error>;

    /// How much of the original's definedness a smaller module must keep.
    fn definedness(&self) -> Definedness;

    /// The function or entry point that is known to matter.
    fn focus(&self) -> Option<&str> {
        None
    }

    /// An input on which the original is interesting.
    fn input(&self) -> Option<Input> {
        None
    }

    /// Is given each module that is the best so far, the original too.
    fn keep(&self, _module: &Module) -> Result<(), Self::Error> {
        Ok(())
    }

    /// Whether to make do with the best module so far.
    fn is_cancelled(&self) -> bool {
        false
    }
}

/// When to make do with the best module so far.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// How often the goal may be asked. The result under this limit is the same on any machine.
    pub runs: usize,
    pub deadline: Option<Instant>,
}

impl Budget {
    pub const UNLIMITED: Budget = Budget { runs: usize::MAX, deadline: None };
    /// Enough for nearly every generated module, and a bound on what one finding can take from a search.
    pub const FINDING: Budget = Budget { runs: 1000, deadline: None };
}

/// The end of a reduction.
pub struct Reduction {
    pub best: Case,
    /// How often the goal was asked.
    pub runs: usize,
    /// Whether every step had its turn, so that what is left is needed.
    pub finished: bool,
}

/// The smallest module found for which `goal` holds, as it must for `module`. `None` if `module` cannot be read back
/// once it is written.
pub fn reduce<G: Goal>(
    module: &Module,
    goal: &G,
    budget: Budget,
    purpose: Purpose,
) -> Result<Option<Reduction>, G::Error> {
    goal.keep(module)?;
    let Some(mut search) = Search::new(module, goal, budget) else { return Ok(None) };
    steps::all(&mut search, purpose)?;
    Ok(Some(search.end()))
}
