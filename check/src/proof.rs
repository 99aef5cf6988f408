//! The prover and the interpreter together: each settles what it can, and the second replays what the first finds.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use passproof_interp::program::Stage;
use passproof_interp::{Entry, Matched};
use passproof_ir::Module;
pub use passproof_verify::{Bound, Method, Obstacle, Solver, SolverError, isolate_linked_solver};
use passproof_verify::{Claim, Decision, Prover};
use serde::{Deserialize, Serialize};

use crate::compare::{self, Comparer, Comparison, Counterexample, Input, Outcome};
use crate::{Conclusion, Ruling};

/// The kind of a counterexample that no single run of the interpreter shows.
pub const BY_SOLVER: &str = "a behaviour that BEFORE allows under none of its choices";

/// A failed proof hints at a rare difference, such as a moved threshold. This many times the usual inputs then look for it.
const MORE_INPUTS: u32 = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default)]
pub struct ProofOptions {
    /// Whether the interpreter tries its own inputs first.
    pub test_first: bool,
    /// For one function.
    pub timeout: Duration,
    pub unroll: Option<u32>,
    /// The folder into which the queries for Z3 are written.
    #[serde(skip)]
    pub emit_smt: Option<PathBuf>,
    /// Never stored, so that opening a record runs no command from it.
    #[serde(skip)]
    pub solver: Solver,
}

impl Default for ProofOptions {
    fn default() -> ProofOptions {
        let passproof_verify::ProverOptions { timeout, unroll, solver, .. } = Default::default();
        ProofOptions { test_first: true, timeout, unroll, emit_smt: None, solver }
    }
}

/// What the prover adds to a comparison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Proof {
    Complete(Method),
    Bounded(Bound),
    /// BEFORE is an entry point that has undefined behaviour on every input.
    Vacuous,
    /// It says nothing; with no obstacle, because the comparison has settled the matter.
    Lacking(Option<Obstacle>),
    /// It says nothing, and no inputs were tried.
    Alone(Obstacle),
}

impl Proof {
    /// The ruling, given the one on the comparison alone.
    pub fn strengthen(self, compared: Ruling) -> Ruling {
        let conclusion = match (self, compared.conclusion) {
            (Proof::Vacuous, _) => {
                Conclusion::unknown("undefined on every input", "an entry point that can never run shows nothing")
            }
            (Proof::Complete(method), _) => {
                let note = match method {
                    Method::AllPaths => None,
                    Method::Induction => Some("by induction over the loops"),
                    Method::AlwaysUndefined => Some("but only because BEFORE has undefined behaviour on every input"),
                };
                Conclusion::Proved { note: note.map(str::to_owned) }
            }
            (Proof::Bounded(bound), _) => Conclusion::Bounded { note: bound.to_string() },
            (Proof::Lacking(Some(obstacle)), Conclusion::Tested { inputs, evidence, .. }) => {
                Conclusion::Tested { inputs, evidence, note: Some(format!("not proved: {obstacle}")) }
            }
            (Proof::Lacking(Some(obstacle)), Conclusion::Unknown { cause, reason })
                if !matches!(obstacle, Obstacle::Lowering(_)) =>
            {
                Conclusion::Unknown { cause, reason: format!("{reason}; not proved: {obstacle}") }
            }
            (Proof::Alone(obstacle), Conclusion::Unknown { .. }) => {
                Conclusion::Unknown { cause: obstacle.cause(), reason: obstacle.to_string() }
            }
            (_, conclusion) => conclusion,
        };
        Ruling { conclusion, ..compared }
    }
}

pub struct Verifier {
    options: ProofOptions,
    prover: Prover,
}

impl Verifier {
    /// For use with a comparer that has the options `comparing`.
    pub fn new(options: ProofOptions, comparing: &compare::CompareOptions) -> Verifier {
        let ProofOptions { timeout, unroll, solver, .. } = options.clone();
        let (lowering, undef_inputs) = (comparing.lowering(), comparing.undef_inputs);
        Verifier {
            options,
            prover: Prover::new(passproof_verify::ProverOptions { lowering, undef_inputs, timeout, unroll, solver }),
        }
    }

    /// How many queries Z3 has been given.
    pub fn queries(&self) -> u32 {
        self.prover.queries()
    }

    /// One result for each entry that the comparer's options select.
    pub fn verify(
        &mut self,
        comparer: &mut Comparer,
        before: &Module,
        after: &Module,
        seed: u64,
    ) -> Vec<(Comparison, Proof)> {
        comparer
            .entries(before, after)
            .into_iter()
            .map(|entry| self.verify_entry(comparer, before, after, entry, seed))
            .collect()
    }

    pub fn verify_entry(
        &mut self,
        comparer: &mut Comparer,
        before: &Module,
        after: &Module,
        entry: Matched,
        seed: u64,
    ) -> (Comparison, Proof) {
        let entries = entry.after.map(|counterpart| (entry.before, counterpart));
        let (started, usual) =
            (Instant::now(), (comparer.options.inputs, comparer.options.search, comparer.options.timeout));
        let timeout = self.options.timeout.min(usual.2.unwrap_or(Duration::MAX));
        let left = || timeout.saturating_sub(started.elapsed());
        // A proof makes the search for inputs needless, so that comes last.
        let options = &mut comparer.options;
        (options.inputs, options.search, options.timeout) =
            (if self.options.test_first { usual.0 } else { 0 }, false, Some(timeout / 4));
        let mut comparison = comparer.compare_entry(before, after, entry.clone(), seed);
        let searches = usual.1 && self.options.test_first;
        // Most proofs are quick, and a slow one often means a difference. So a first try is short, and the search comes before the second.
        let (first_try, proving) = (if searches { left() / 6 } else { left() }, Instant::now());
        let mut proof = match (entries, &comparison.outcome) {
            (None, _) | (_, Outcome::Differs(_)) => Proof::Lacking(None),
            (Some(entries), _) => self.prove(comparer, [before, after], entries, &mut comparison, first_try),
        };
        if searches && matches!(proof, Proof::Bounded(_) | Proof::Lacking(Some(_))) {
            let was_hurried = proving.elapsed() > first_try / 16;
            comparer.options.inputs = usual.0.saturating_mul(MORE_INPUTS);
            (comparer.options.search, comparer.options.timeout) = (true, Some(left().max(timeout / 8)));
            comparison = comparer.compare_entry(before, after, entry.clone(), seed);
            if !comparison.unreached.is_empty() && left() > timeout / 16 {
                let until = if was_hurried { left() / 4 * 3 } else { Duration::ZERO };
                self.solve_for_unreached(comparer, [before, after], entry, seed, &mut comparison, || {
                    left().saturating_sub(until)
                });
            }
            if let Some(entries) = entries
                .filter(|_| was_hurried && left() > first_try && !matches!(comparison.outcome, Outcome::Differs(_)))
            {
                proof = match (self.prove(comparer, [before, after], entries, &mut comparison, left()), proof) {
                    (Proof::Lacking(_), first @ Proof::Bounded(_)) => first,
                    (second, _) => second,
                };
            }
        }
        (comparer.options.inputs, comparer.options.search, comparer.options.timeout) = usual;
        match &comparison.outcome {
            Outcome::Differs(_) => proof = Proof::Lacking(None),
            Outcome::Unknown(reason) if reason.is_suspicion() && matches!(proof, Proof::Bounded(_)) => {
                proof = Proof::Lacking(None)
            }
            _ => {}
        }
        (comparison, proof)
    }

    /// Searches again from inputs that the solver gives for the blocks that `comparison` did not reach.
    fn solve_for_unreached(
        &mut self,
        comparer: &mut Comparer,
        [before, after]: [&Module; 2],
        entry: Matched,
        seed: u64,
        comparison: &mut Comparison,
        left: impl Fn() -> Duration,
    ) {
        let Some(counterpart) = entry.after else { return };
        let claim = Claim {
            before: (before, entry.before),
            after: (after, counterpart),
            has_defined_run: false,
            timeout: Some(left() / 2),
            emit: None,
        };
        let starts = self.prover.reach(&claim, &comparison.unreached);
        if starts.is_empty() {
            return;
        }
        let given = comparer.options.starts.len();
        comparer.options.starts.extend(starts.iter().map(|inputs| Input::of(self.prover.interface(), inputs)));
        comparer.options.timeout = Some(left());
        let again = comparer.compare_entry(before, after, entry, seed);
        comparer.options.starts.truncate(given);
        if matches!(again.outcome, Outcome::Differs(_)) || again.unreached.len() < comparison.unreached.len() {
            *comparison = again;
        }
    }

    fn prove(
        &mut self,
        comparer: &mut Comparer,
        modules: [&Module; 2],
        entries: (Entry, Entry),
        comparison: &mut Comparison,
        timeout: Duration,
    ) -> Proof {
        // Functions of the same name in several modules each get their own files.
        static CLAIMS: AtomicU64 = AtomicU64::new(1);
        let file_name = || {
            let name: String = comparison.name.chars().filter(char::is_ascii_alphanumeric).take(64).collect();
            format!("{}-{name}", CLAIMS.fetch_add(1, Ordering::Relaxed))
        };
        let claim = Claim {
            before: (modules[0], entries.0),
            after: (modules[1], entries.1),
            has_defined_run: matches!(comparison.outcome, Outcome::Tested { .. }),
            timeout: Some(timeout),
            emit: self.options.emit_smt.as_ref().map(|folder| folder.join(file_name())),
        };
        let verdict = self.prover.prove(&claim, &mut |pair, inputs| comparer.replay(modules, pair, inputs));
        let entry = Matched { name: comparison.name.clone(), before: entries.0, after: Some(entries.1) };
        let counterexample = match verdict {
            Decision::Proved(Method::AlwaysUndefined) if self.prover.interface().launches.stage != Stage::Function => {
                return Proof::Vacuous;
            }
            Decision::Proved(method) => return Proof::Complete(method),
            Decision::Bounded(bound) => return Proof::Bounded(bound),
            Decision::Unknown(obstacle) if self.options.test_first => return Proof::Lacking(Some(obstacle)),
            Decision::Unknown(obstacle) => return Proof::Alone(obstacle),
            Decision::Differs(counterexample) => Counterexample {
                kind: BY_SOLVER.to_owned(),
                place: format!("{}, for a choice of undef that `run` does not make", counterexample.place),
                ..counterexample
            },
            Decision::Refuted { inputs, is_whole, concern } => Counterexample {
                input: Input::of(self.prover.interface(), &inputs),
                kind: BY_SOLVER.to_owned(),
                place: format!(
                    "the end of the run, as the solver confirmed with this input fixed{}",
                    if is_whole { "" } else { " and its buffers larger than shown" }
                ),
                before: "is well defined, and can choose nothing that matches".to_owned(),
                after: concern.to_string(),
                first_mismatch: None,
            },
        };
        let counterexample = comparer.restate(modules, &entry, &counterexample.input).unwrap_or(counterexample);
        comparison.outcome = Outcome::Differs(Box::new(counterexample));
        Proof::Lacking(None)
    }
}
