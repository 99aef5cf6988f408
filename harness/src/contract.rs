//! Holds a subject's output to a pass's contract: the rules on its text, and for `precise` also the adversary.

use passproof_check::Checker;
use passproof_ir::Module;
use passproof_passes::{Pass, Rule, Violation, adversary, overlooked};

use crate::compare::{CompareOptions, GLOBALS, Observe};
use crate::{Ruling, Verdict};

/// Keeps its buffers from one module to the next.
pub struct Contracts {
    checker: Checker,
}

impl Contracts {
    /// The adversary gets as many inputs as `options` give a comparison.
    pub fn new(options: &CompareOptions) -> Contracts {
        let options = CompareOptions { observe: Observe::Markers, input: None, explain: false, ..options.clone() };
        Contracts {
            checker: Checker::new(CompareOptions { inputs: options.inputs.max(16), function: None, ..options }),
        }
    }

    /// Whether whatever turned `before` into `after` did the job of `pass`. Both must be valid. Gives an `unknown`
    /// ruling for each function on which the adversary could not be judged.
    pub fn check(&mut self, pass: Pass, before: &Module, after: &Module, seed: u64) -> Result<Vec<Ruling>, Violation> {
        pass.contract(before, after)?;
        let Some((reference, perturbed)) = pass.has_adversary().then(|| adversary(before, after)).flatten() else {
            return Ok(Vec::new());
        };
        let mut rulings = self.checker.check(&reference, &perturbed, seed).rulings;
        rulings.retain(|ruling| ruling.function != GLOBALS && ruling.conclusion.verdict() >= Verdict::Unknown);
        if let Some(ruling) = rulings.iter().find(|ruling| ruling.fault().is_some()) {
            let place = overlooked(before, after).unwrap_or_else(|| format!("in or under {}", ruling.function));
            return Err(Violation { rule: Rule::PreciseValueChanges, place });
        }
        Ok(rulings)
    }
}
