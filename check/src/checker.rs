//! Rules on each function of a pair of modules, with the engines that were asked for.

use passproof_interp::concrete::Halt;
use passproof_ir::Module;

use crate::compare::{self, Comparer, Comparison, Executor};
#[cfg(feature = "prove")]
use crate::proof::{self, Verifier};
use crate::{Conclusion, Fault, Ruling};

/// The rulings on one pair, and the work behind them.
#[derive(Clone, Debug, Default)]
pub struct Checked {
    pub rulings: Vec<Ruling>,
    /// The instructions that were interpreted, over all inputs.
    pub executed: u64,
    /// The inputs on which BEFORE was not well defined, by why.
    pub discarded: Vec<(Halt, u32)>,
}

/// Keeps its buffers from one pair to the next, so each thread should keep one.
pub struct Checker {
    comparer: Comparer,
    #[cfg(feature = "prove")]
    verifier: Option<Verifier>,
}

impl Checker {
    /// A checker that only interprets.
    pub fn new(options: compare::CompareOptions) -> Checker {
        Checker {
            comparer: Comparer::new(options),
            #[cfg(feature = "prove")]
            verifier: None,
        }
    }

    /// The same checker, which also proves if it is given options for that.
    #[cfg(feature = "prove")]
    pub fn proving(self, options: Option<proof::ProofOptions>) -> Checker {
        Checker { verifier: options.map(|options| Verifier::new(options, &self.comparer.options)), ..self }
    }

    /// Whether `after` refines `before`. Both must be valid. `seed` chooses the inputs.
    pub fn check(&mut self, before: &Module, after: &Module, seed: u64) -> Checked {
        let mut checked = Checked::default();
        let modules = match self.comparer.prepare([before, after]) {
            Ok(modules) => modules,
            Err(error) => {
                return Checked {
                    rulings: vec![Ruling::on_module(Conclusion::unknown("bad input", error))],
                    ..checked
                };
            }
        };
        let (before, after) = (&*modules[0], &*modules[1]);
        let mut rule = |comparison: Comparison| {
            checked.executed += comparison.executed;
            checked.discarded.extend(&comparison.discarded);
            ruling(comparison)
        };
        #[cfg(feature = "prove")]
        if let Some(verifier) = &mut self.verifier {
            let results = verifier.verify(&mut self.comparer, before, after, seed).into_iter();
            let rulings = results.map(|(comparison, proof)| proof.strengthen(rule(comparison))).collect();
            return Checked { rulings, ..checked };
        }
        let rulings = self.comparer.compare(before, after, seed).into_iter().map(&mut rule).collect();
        Checked { rulings, ..checked }
    }
}

impl Checker {
    /// Whether all that `executor` gives for a valid module is what the module allows. `seed` chooses the inputs.
    pub fn check_executor(&mut self, module: &Module, executor: &mut dyn Executor, seed: u64) -> Checked {
        let mut checked = Checked::default();
        match self.comparer.prepare([module; 2]) {
            Err(error) => checked.rulings.push(Ruling::on_module(Conclusion::unknown("bad input", error))),
            Ok([module, _]) => {
                for entry in self.comparer.entries(&module, &module) {
                    let (conclusion, effort) = self.comparer.hold(executor, &module, entry.before, seed);
                    checked.executed += effort.executed;
                    checked.discarded.extend(effort.discarded);
                    checked.rulings.push(Ruling {
                        function: entry.name,
                        conclusion,
                        assumed: self.comparer.assumptions(),
                    });
                }
            }
        }
        checked
    }
}

fn ruling(comparison: Comparison) -> Ruling {
    Ruling { function: comparison.name, conclusion: comparison.outcome.into(), assumed: comparison.assumed }
}

impl From<compare::Outcome> for Conclusion {
    fn from(outcome: compare::Outcome) -> Conclusion {
        match outcome {
            compare::Outcome::Tested { inputs, evidence } => Conclusion::Tested { inputs, evidence, note: None },
            compare::Outcome::Unknown(reason) => {
                Conclusion::Unknown { cause: reason.cause(), reason: reason.to_string() }
            }
            compare::Outcome::Differs(counterexample) => Fault::of_difference(*counterexample).into(),
        }
    }
}
