//! How a subject is judged.

use passproof_record::{CommandLine, Finding};
use serde::{Deserialize, Serialize};

use crate::subject::Subject;
use crate::{Ruling, compare};

const INPUTS_IN_PROCESS: u32 = 16;
const INPUTS_BESIDE_A_TOOL: u32 = 32;

/// How to judge. A finding stores these, so that it is replayed as it was found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub compare: compare::CompareOptions,
    /// A program that must accept the subject's output too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validator: Option<CommandLine>,
    /// With none, nothing is proved.
    #[cfg(feature = "prove")]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub proof: Option<passproof_check::proof::ProofOptions>,
}

impl Settings {
    /// Fuzzing finds more with few inputs on many modules. Beside a tool's own time, more of them cost little.
    pub fn for_fuzzing(subject: Option<&Subject>) -> Settings {
        let inputs = if subject.and_then(Subject::tool).is_some() { INPUTS_BESIDE_A_TOOL } else { INPUTS_IN_PROCESS };
        // A mutant may never end, and another case is cheaper than finding out.
        let compare =
            compare::CompareOptions { inputs, search: false, most_fuel: 100_000, ..compare::CompareOptions::default() };
        Settings { compare, ..Settings::default() }
    }

    /// Those that `finding` was judged with, and its failing input as the first to try. `validator` stands in for
    /// its own, since that is a command from a file.
    pub(crate) fn of_finding(finding: &Finding, validator: Option<&CommandLine>) -> Settings {
        let mut settings = Settings::deserialize(&finding.settings).unwrap_or_default();
        settings.compare.input = finding.fault.counterexample.as_ref().map(|it| it.input.clone());
        Settings { validator: validator.cloned(), ..settings }
    }

    /// The validator that `finding` was judged with.
    pub(crate) fn stored_validator(finding: &Finding) -> Option<CommandLine> {
        Settings::deserialize(&finding.settings).ok()?.validator
    }

    pub(crate) fn proves(&self) -> bool {
        #[cfg(feature = "prove")]
        return self.proof.is_some();
        #[cfg(not(feature = "prove"))]
        false
    }

    /// The same without the prover, and with no more inputs than fuzzing uses.
    pub(crate) fn quick(&self) -> Settings {
        let compare = compare::CompareOptions {
            inputs: self.compare.inputs.min(INPUTS_BESIDE_A_TOOL),
            search: false,
            ..self.compare.clone()
        };
        let mut settings = Settings { compare, ..Settings::default() };
        settings.validator.clone_from(&self.validator);
        settings
    }

    /// The settings for looking only at what a ruling on `function` was about.
    pub fn only(&self, function: &str) -> Settings {
        let mut settings = self.clone();
        if ![Ruling::MODULE, compare::GLOBALS].contains(&function) {
            settings.compare.function = Some(function.to_owned());
        }
        settings
    }
}
