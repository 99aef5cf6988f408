//! What a comparison has cost, and how much it may cost.

use passproof_interp::concrete::Halt;

use super::options::USUAL_INPUTS;

/// A search lasts up to this many times as long if more inputs than usual are asked for.
const MOST_PERSISTENCE: u32 = 6;
/// Once an entry has been compared and has cost this much, times its persistence, the search only ends its round. That is about a second.
const MOST_WORK: u64 = 150_000_000;

/// What a comparison has cost and thrown away.
#[derive(Default)]
pub(crate) struct Effort {
    pub executed: u64,
    /// In lanes of one instruction, whether or not they were active.
    pub work: u64,
    pub discarded: Vec<(Halt, u32)>,
}

impl Effort {
    /// Whether the evidence so far will have to do, for a search of `wanted` inputs.
    pub fn is_spent(&self, wanted: u32) -> bool {
        self.work > MOST_WORK * u64::from(persistence(wanted))
    }
}

pub(super) fn persistence(wanted: u32) -> u32 {
    (wanted / USUAL_INPUTS).clamp(1, MOST_PERSISTENCE)
}
