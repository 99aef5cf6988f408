use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use passproof_check::{Status, proof};
use passproof_harness::internal;
use passproof_harness::internal::Settings;
use passproof_record::{RunFolder, files};

use crate::args::{JudgeArgs, ReadArgs, ResultArgs, SubjectArgs, on_record};
use crate::launch::LaunchArgs;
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
    #[arg(long, value_name = "DIR", requires = "bin", conflicts_with_all = ["paths", "pass", "tool", "driver"])]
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
    /// Do not reduce faults. It is quicker, and their signatures are then those of the whole function
    #[arg(long)]
    no_reduce: bool,
    /// Chooses the inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// An input to try first and to search from, in the form that `run --input` reads. May be repeated
    #[arg(long, value_name = "FILE.json")]
    input: Vec<PathBuf>,
    /// How to check
    #[arg(long, value_enum, default_value = "auto")]
    engine: Engine,
    #[command(flatten)]
    subject: SubjectArgs,
    #[command(flatten)]
    judge: JudgeArgs,
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    proof: ProofArgs,
    #[command(flatten)]
    read: ReadArgs,
    #[command(flatten)]
    results: ResultArgs,
}

impl Check {
    pub fn run(self) -> Result<Status> {
        internal::catch_signals()?;
        let folder = self.results.folder()?;
        on_record(folder.as_ref(), || self.run_in(folder.as_ref()))
    }

    fn run_in(self, folder: Option<&RunFolder>) -> Result<Status> {
        let mut settings = self.judge.settings(Settings::default());
        settings.compare.timeout = Some(self.proof.timeout.unwrap_or(proof::ProofOptions::default().timeout));
        settings.compare.starts = self.input.iter().map(|path| files::load_input(path)).collect::<Result<_, _>>()?;
        (settings.compare.launch, settings.compare.constants) = (self.launch.launch(), self.launch.constants());
        settings.proof = self.proof.options(self.engine, None)?;
        settings.compare.function = self.function.map(|name| name.strip_prefix('@').unwrap_or(&name).to_owned());
        let (subject, known) = (self.subject.subject()?, self.results.known()?);
        let (settings, read, known, reduce) = (&settings, &self.read.into(), &known, !self.no_reduce);
        let record = {
            let check =
                internal::Check { settings, read, seed: self.seed, reduce, known, folder, watcher: &Progress::new() };
            match self.lit.zip(self.bin) {
                Some((tests, build)) => internal::check_lit(&check, &tests, &build)?,
                None => check.run(&self.paths, subject.as_ref())?,
            }
        };
        summary::results(&record, self.results.json, self.allow_unknown)
    }
}
