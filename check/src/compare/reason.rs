//! Why a comparison establishes nothing.

use passproof_interp::concrete::Halt;
use passproof_interp::interface::Key;
use passproof_interp::{Discrepancy, Unsupported};
use thiserror::Error;

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Reason {
    #[error(transparent)]
    Unsupported(#[from] Unsupported),
    #[error("AFTER no longer has it")]
    Missing,
    #[error("BEFORE is not well defined on any input that was tried ({0})")]
    NeverDefined(Halt),
    #[error("no input that was tried makes it write {0}")]
    NeverWritten(String),
    #[error("{0} could not be compared: its value rests on something that the language leaves too open")]
    Undecided(String),
    #[error("AFTER could not be followed to its end on an input where BEFORE could ({0})")]
    AfterUnfinished(Halt),
    /// LangRef forbids that without `mustprogress`, but shaders must end, and optimisers have long done it.
    #[error("AFTER ends on an input on which BEFORE loops for ever")]
    EndsSooner,
    #[error("operations that are not modelled run in another order, or on other operands")]
    ChangedTrace,
    #[error("a difference rests on the result of an operation that is not modelled")]
    MadeUp,
    #[error("{0}")]
    Discrepancy(Discrepancy),
    #[error("AFTER synchronises less, though no input shows a race: {0}")]
    Weakened(String),
    #[error("{}", other_state(.0))]
    NeedsOtherState(Key),
    #[error("{0}")]
    Input(#[from] super::InputError),
}

fn other_state(key: &Key) -> String {
    match key {
        Key::Specialisation(id) => {
            format!(
                "AFTER has no specialisation constants, and differs only for other values than their defaults; if that is meant, give each as in `--spec {id}=VALUE`"
            )
        }
        _ => format!("the sides differ only if {key} holds another value than its initializer, which may never happen"),
    }
}

impl Reason {
    /// The kind of reason, for tallies.
    pub fn cause(&self) -> &'static str {
        match self {
            Reason::Unsupported(unsupported) => unsupported.cause(),
            Reason::Missing => "function is gone",
            Reason::NeverDefined(halt) => halt.cause(),
            Reason::NeverWritten(_) => "no input reaches a write",
            Reason::Undecided(_) => "an output is undecided",
            Reason::AfterUnfinished(Halt::OutOfFuel) => crate::Conclusion::AFTER_RUNS_ON,
            Reason::AfterUnfinished(_) => "AFTER could not be followed",
            Reason::EndsSooner => "an endless loop was removed",
            Reason::ChangedTrace => "unmodelled operations changed",
            Reason::MadeUp => "difference rests on an unmodelled operation",
            Reason::Discrepancy(discrepancy) => discrepancy.cause(),
            Reason::Weakened(_) => "synchronisation was weakened",
            Reason::NeedsOtherState(_) => "difference needs a state that may not occur",
            Reason::Input(_) => "bad input",
        }
    }

    /// Whether the runs saw something amiss. A proof that holds only up to a bound cannot set that aside, as it can a lack of
    /// good inputs.
    pub fn is_suspicion(&self) -> bool {
        !matches!(self, Reason::NeverDefined(_) | Reason::NeverWritten(_) | Reason::Unsupported(_))
    }
}
