//! What a check can conclude.

use std::fmt;
use std::sync::LazyLock;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use crate::compare::{Counterexample, Evidence};

/// From the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Proved,
    Bounded,
    Tested,
    Unknown,
    Contract,
    Differs,
    Invalid,
    Hang,
    Crash,
}

impl Verdict {
    /// Whether it rests on running or proving both sides.
    pub fn is_compared(self) -> bool {
        self < Verdict::Unknown || self == Verdict::Differs
    }

    pub fn is_finding(self) -> bool {
        self > Verdict::Unknown
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// How a whole run ended, from the best to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Passed,
    /// Nothing was found, but not everything was checked.
    Inconclusive,
    /// Some input could not be read.
    Unusable,
    Failed,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Status::Passed => 0,
            Status::Failed => 1,
            Status::Unusable => 2,
            Status::Inconclusive => 3,
        }
    }
}

/// The conclusion on one function or entry point, or on the whole module.
#[derive(Clone, Debug)]
pub struct Ruling {
    pub function: String,
    pub conclusion: Conclusion,
    /// What the conclusion takes for granted.
    pub assumed: Vec<String>,
}

impl Ruling {
    /// Stands for the function in a ruling on the whole module.
    pub const MODULE: &str = "(module)";

    pub fn on_module(conclusion: impl Into<Conclusion>) -> Ruling {
        Ruling { function: Ruling::MODULE.to_owned(), conclusion: conclusion.into(), assumed: Vec::new() }
    }

    pub fn fault(&self) -> Option<&Fault> {
        if let Conclusion::Fault(fault) = &self.conclusion { Some(fault) } else { None }
    }
}

#[derive(Clone, Debug)]
pub enum Conclusion {
    /// `note` qualifies the proof.
    Proved {
        note: Option<String>,
    },
    /// `note` states the bound.
    Bounded {
        note: String,
    },
    /// `note` says why it was not proved, if that was tried.
    Tested {
        inputs: u32,
        evidence: Evidence,
        note: Option<String>,
    },
    /// `cause` is the same for all reasons of one kind, so that they can be counted.
    Unknown {
        cause: &'static str,
        reason: String,
    },
    Fault(Box<Fault>),
}

impl Conclusion {
    /// The cause of `unknown` where AFTER was still running on an input on which BEFORE had ended.
    pub const AFTER_RUNS_ON: &str = "AFTER did not finish";

    /// The cause of `unknown` where a driver gave an error for a module within what it supports.
    pub const DRIVER_DECLINED: &str = "the driver declined the module";

    pub fn unknown(cause: &'static str, detail: impl fmt::Display) -> Conclusion {
        Conclusion::Unknown { cause, reason: format!("{cause}: {detail}") }
    }

    pub fn verdict(&self) -> Verdict {
        match self {
            Conclusion::Proved { .. } => Verdict::Proved,
            Conclusion::Bounded { .. } => Verdict::Bounded,
            Conclusion::Tested { .. } => Verdict::Tested,
            Conclusion::Unknown { .. } => Verdict::Unknown,
            Conclusion::Fault(fault) => fault.verdict,
        }
    }

    pub fn reason(&self) -> Option<String> {
        match self {
            Conclusion::Proved { note } => note.clone(),
            Conclusion::Tested {
                inputs,
                evidence: Evidence { outputs: [compared, _], blocks: [reached, all] },
                note,
            } => {
                let plural = |count: u32| if count == 1 { "" } else { "s" };
                let tested = format!(
                    "no difference on {inputs} input{}, which compare {compared} output{} and reach {reached} of {all} block{}",
                    plural(*inputs),
                    plural(*compared),
                    plural(*all)
                );
                Some(note.as_ref().map_or_else(|| tested.clone(), |note| format!("{tested}; {note}")))
            }
            Conclusion::Bounded { note: reason } | Conclusion::Unknown { reason, .. } => Some(reason.clone()),
            Conclusion::Fault(fault) => Some(fault.reason.clone()),
        }
    }
}

/// Something that the subject did wrong.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fault {
    pub verdict: Verdict,
    /// How it shows, without the names and numbers that change from one module to the next. A reduced module must fail
    /// with the same. It is only ever compared with another, and no signature holds it.
    #[serde(alias = "gist")]
    pub kind: String,
    #[serde(default)]
    pub origin: Origin,
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub counterexample: Option<Counterexample>,
    /// For the fault of a driver, an AmberScript that shows it. A finding keeps that in a file of its own.
    #[serde(skip)]
    pub script: Option<String>,
}

/// What a fault itself says of its cause. The text goes into signatures, so it is a fixed name or the tool's own
/// words, and never a message of ours.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// Nothing, as with a wrong value. Only the reduced module tells.
    #[default]
    Unknown,
    /// Something that many causes share, such as a signal or a rule of the validator.
    Class(String),
    /// The place in the subject: an assertion, or the innermost frames of a crash.
    Site(String),
    /// The same for code that has no symbols. It holds for one build only.
    Address(String),
}

impl Origin {
    /// Whether it tells this fault from all others.
    pub fn is_cause(&self) -> bool {
        matches!(self, Origin::Site(_) | Origin::Address(_))
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Origin::Unknown => None,
            Origin::Class(text) | Origin::Site(text) | Origin::Address(text) => Some(text),
        }
    }
}

impl Fault {
    /// `kind` may be a whole message; its particulars are left out.
    pub fn new(verdict: Verdict, kind: &str, reason: impl Into<String>) -> Fault {
        Fault {
            verdict,
            kind: generalised(kind),
            origin: Origin::Unknown,
            reason: reason.into(),
            counterexample: None,
            script: None,
        }
    }

    pub(crate) fn of_difference(counterexample: Counterexample) -> Fault {
        let fault = Fault::new(Verdict::Differs, &counterexample.summary(), counterexample.summary());
        Fault { counterexample: Some(counterexample), ..fault }
    }

    pub fn with_origin(self, origin: Origin) -> Fault {
        Fault { origin, ..self }
    }
}

impl From<Fault> for Conclusion {
    fn from(fault: Fault) -> Conclusion {
        Conclusion::Fault(Box::new(fault))
    }
}

/// The first line of a message, with `_` for each quoted text, name, type and number.
pub fn generalised(message: &str) -> String {
    const LONGEST: usize = 160;
    static PARTICULARS: LazyLock<Regex> = LazyLock::new(|| {
        let quoted = r#"(?:^|\B)(?:'[^']*'|"[^"]*"|`[^`]*`)"#;
        Regex::new(&[quoted, r"[%@][\w.$-]+", r"[\[<]\d+ x .*[\]>]", r"\bi?\d\w*"].join("|"))
            .expect("the pattern is valid")
    });
    let line = message.lines().next().unwrap_or_default().trim();
    PARTICULARS.replace_all(line, "_").chars().take(LONGEST).collect()
}

#[cfg(test)]
mod tests {
    use super::generalised;

    #[test]
    fn a_kind_has_no_particulars() {
        assert_eq!(generalised("'%x.1' defined with type 'i32' but isn't\nmore"), "_ defined with type _ but isn't");
        assert_eq!(generalised("`%p` has type `void (ptr, i32)`"), "_ has type _");
        assert_eq!(generalised("@g.7 is [2 x <3 x i8>], not i65 at 0x7f"), "_ is _, not _ at _");
    }
}
