use anyhow::Result;
use clap::Args;
use passproof_check::Status;
use passproof_harness::formats::ReadOptions;
use passproof_harness::internal::{Check, Settings, prove_rewrites, tallies};
use passproof_harness::passes::Pass;
use passproof_harness::{Verdict, internal};
use passproof_record::RunFolder;

use crate::args::{ResultArgs, on_record};
use crate::progress::Progress;
use crate::proving::{Engine, ProofArgs};
use crate::{summary, terminal};

#[derive(Args)]
pub struct Prove {
    /// Only these built-in passes
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pass: Vec<Pass>,
    #[command(flatten)]
    proof: ProofArgs,
    #[command(flatten)]
    results: ResultArgs,
}

impl Prove {
    pub fn run(self) -> Result<Status> {
        internal::catch_signals()?;
        let folder = self.results.folder()?;
        on_record(folder.as_ref(), || self.run_in(folder.as_ref()))
    }

    fn run_in(self, folder: Option<&RunFolder>) -> Result<Status> {
        let proof = self.proof.options(Engine::Prove, None)?;
        let solver = proof.as_ref().map(|proof| proof.solver.clone()).unwrap_or_default();
        let settings = Settings { proof, ..Settings::default() };
        let (settings, read, known) = (&settings, &ReadOptions::default(), &self.results.known()?);
        let passes = if self.pass.is_empty() { Pass::ALL } else { &self.pass };
        let mut record = prove_rewrites(
            &Check { settings, read, seed: 0, reduce: false, known, folder, watcher: &Progress::new() },
            passes,
        )?;
        let (tallies, status) = (tallies(&record), record.status(&record.gaps()));
        let is_open = tallies.values().any(|tally| tally.open > 0);
        if !self.results.json {
            let rows = tallies.iter().map(|([pass, rewrite], tally)| {
                [
                    pass.to_string(),
                    rewrite.to_string(),
                    tally.proved.to_string(),
                    tally.open.to_string(),
                    tally.failed.to_string(),
                ]
            });
            let table = summary::table(["pass", "rewrite", "proved", "open", "failed"], rows, 2);
            let proved: u64 = tallies.values().map(|tally| tally.proved).sum();
            let solver = solver.name().map_or_else(|missing| missing.to_string(), |name| format!("solver: {name}"));
            terminal::print(&format!("{table}{proved} obligations proved in {:.1} s ({solver})\n", record.seconds))?;
            record
                .subjects
                .iter_mut()
                .for_each(|subject| subject.results.retain(|result| result.verdict != Verdict::Proved));
        }
        if self.results.json || !record.complete || record.results().next().is_some() {
            record.subjects.retain(|subject| !subject.results.is_empty());
            summary::results(&record, self.results.json, false)?;
        }
        Ok(status.max(if is_open { Status::Inconclusive } else { Status::Passed }))
    }
}
