//! Holds a subject's output to a pass's contract: the rules on its text, and for `precise` also the adversary.

use passproof_interp::{Entry, match_entries};
use passproof_ir::Module;
use passproof_passes::{Pass, Rule, Violation, adversary, overlooked};

use crate::compare::{Comparer, Observe, Options, Outcome};

/// Keeps its buffers from one module to the next.
pub struct Contracts {
    comparer: Comparer,
}

impl Contracts {
    /// The adversary gets as many inputs as `options` give a comparison.
    pub fn new(options: &Options) -> Contracts {
        let options = Options { observe: Observe::Markers, input: None, explain: false, ..options.clone() };
        Contracts { comparer: Comparer::new(Options { inputs: options.inputs.max(16), ..options }) }
    }

    /// Whether whatever turned `before` into `after` did the job of `pass`. Both must be valid.
    pub fn check(&mut self, pass: Pass, before: &Module, after: &Module, seed: u64) -> Result<(), Violation> {
        pass.contract(before, after)?;
        let Some((reference, perturbed)) = pass.has_adversary().then(|| adversary(before, after)).flatten() else {
            return Ok(());
        };
        let functions =
            match_entries(&reference, &perturbed).into_iter().filter(|entry| entry.before != Entry::Initializers);
        for function in functions {
            let comparison = self.comparer.compare_entry(&reference, &perturbed, function, seed);
            if let Outcome::Differs(_) = comparison.outcome {
                let place = overlooked(before, after).unwrap_or_else(|| format!("in or under {}", comparison.name));
                return Err(Violation { rule: Rule::PreciseValueChanges, place });
            }
        }
        Ok(())
    }
}
