use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use passproof_check::Status;
use passproof_harness::internal;
use passproof_harness::internal::Settings;
use passproof_record::RunFolder;

use crate::args::{JudgeArgs, ReadArgs, ResultArgs, SubjectArgs};
use crate::progress::Progress;
use crate::proving::{Engine, ProofArgs};
use crate::summary;

const EXAMPLES: &str = "\
Examples:
  passproof check before.ll after.ll
  passproof check pair.ll                # holds @src and @tgt
  passproof check shaders/ --pass dxil-data-scalarization
  passproof check shaders/ --tool 'spirv-opt -O {in} -o {out}'
  passproof check --lit llvm/test/Transforms/Scalarizer --bin build";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Check {
    /// BEFORE and AFTER; a file with @src and @tgt; or, with a subject, any files and folders
    #[arg(required_unless_present = "lit", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Check the LLVM tests in this folder, each with the `opt` commands of its RUN lines
    #[arg(long, value_name = "DIR", requires = "bin", conflicts_with_all = ["paths", "pass", "tool"])]
    lit: Option<PathBuf>,
    /// The LLVM build that has the `opt` for --lit
    #[arg(long, value_name = "BUILD", requires = "lit")]
    bin: Option<PathBuf>,
    /// Check only this function or entry point
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Exit with 0 even if some result is unknown
    #[arg(long)]
    allow_unknown: bool,
    /// Chooses the inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How to check
    #[arg(long, value_enum, default_value = "auto")]
    engine: Engine,
    #[command(flatten)]
    subject: SubjectArgs,
    #[command(flatten)]
    judge: JudgeArgs,
    #[command(flatten)]
    proof: ProofArgs,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    results: ResultArgs,
}

impl Check {
    pub fn run(self) -> Result<Status> {
        let mut settings = self.judge.settings(Settings::default());
        settings.proof = self.proof.options(self.engine, None)?;
        settings.compare.function = self.function.map(|name| name.strip_prefix('@').unwrap_or(&name).to_owned());
        let (subject, known) = (self.subject.subject()?, self.results.known()?);
        // With no tool to kill and nothing to save, a signal may as well end the process.
        if self.results.out.is_some() || subject.as_ref().is_some_and(|subject| subject.tool().is_some()) {
            internal::catch_signals()?;
        }
        let folder = self.results.out.as_deref().map(RunFolder::open).transpose()?;
        let (settings, read, known, folder) = (&settings, &self.read.into(), &known, folder.as_ref());
        let record = {
            let check = internal::Check { settings, read, seed: self.seed, known, folder, watcher: &Progress::new() };
            match self.lit.zip(self.bin) {
                Some((tests, build)) => internal::check_lit(&check, &tests, &build)?,
                None => check.run(&self.paths, subject.as_ref())?,
            }
        };
        Ok(match summary::results(&record, self.results.json)? {
            Status::Inconclusive if self.allow_unknown && record.complete => Status::Passed,
            status => status,
        })
    }
}
