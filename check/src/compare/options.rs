//! What a comparison can be asked for.

use std::collections::BTreeMap;
use std::time::Duration;

use passproof_interp::Floats;
use passproof_interp::program::LaunchChoice;
use serde::{Deserialize, Serialize};

use super::Input;

pub(super) const USUAL_INPUTS: u32 = 512;
/// Some seconds of running.
pub(super) const MOST_FUEL: u64 = 200_000_000;

/// What counts as behaviour.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Observe {
    #[default]
    Everything,
    /// Only the operands of `precise` markers. Undefined behaviour in AFTER then discards the input.
    Markers,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct CompareOptions {
    /// How many random inputs to try on each function. Fewer are tried on one that runs for long.
    pub inputs: u32,
    /// Whether to go on with mutants, larger buffers and other specialisations until all the code is reached.
    pub search: bool,
    pub floats: Floats,
    pub undef_inputs: bool,
    /// Only the entry of this name.
    pub function: Option<String>,
    pub observe: Observe,
    /// An input to try before any other. With `inputs` at zero it is the only one.
    pub input: Option<Input>,
    /// More inputs to try first, and to search from.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub starts: Vec<Input>,
    /// The parts of the launch that are not free.
    pub launch: LaunchChoice,
    /// The specialisation constants that are not free, by their ids. Each value is written as in an [`Input`].
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub constants: BTreeMap<u32, serde_json::Value>,
    /// Whether to simplify the input of a counterexample, and find the first value that parts.
    pub explain: bool,
    /// If no input ends on the usual fuel, that is raised up to this, over all invocations.
    pub most_fuel: u64,
    /// For one function. Without it only fuel bounds the work, and the result does not depend on the machine.
    pub timeout: Option<Duration>,
}

impl Default for CompareOptions {
    fn default() -> CompareOptions {
        CompareOptions {
            inputs: USUAL_INPUTS,
            search: true,
            floats: Floats::Target,
            undef_inputs: false,
            function: None,
            observe: Observe::Everything,
            input: None,
            starts: Vec::new(),
            launch: LaunchChoice::default(),
            constants: BTreeMap::new(),
            explain: true,
            most_fuel: MOST_FUEL,
            timeout: None,
        }
    }
}

impl CompareOptions {
    /// How programs are lowered for these options.
    pub fn lowering(&self) -> passproof_interp::LowerOptions {
        passproof_interp::LowerOptions {
            floats: self.floats,
            observe_markers: self.observe == Observe::Markers,
            buffer_room: self.input.iter().chain(&self.starts).map(Input::largest_buffer).max().unwrap_or(0),
            launch: self.launch,
            ..Default::default()
        }
    }
}
