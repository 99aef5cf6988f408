use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use passproof_check::Status;
use passproof_harness::internal;
use passproof_harness::internal::{Context, SoakConfig};
use passproof_record::{RunFolder, Shard};

use crate::args::{ResultArgs, duration, on_record};
use crate::progress::Progress;
use crate::summary;

const DEFAULT_FOLDER: &str = "passproof-soak";
const EXAMPLES: &str = "\
Without --out, it works in passproof-soak. If the last soak there was stopped or killed, it resumes.
Otherwise it begins a new night, with new seeds and the last one's corpus and findings.

A passproof.toml:
  time = \"4h\"
  known = \"known.toml\"

  [[subject]]
  tool = \"spirv-opt -O {in} -o {out}\"
  corpus = \"shaders\"
  share = 2

Examples:
  passproof soak --time 8h
  passproof soak nightly.toml --shard 2/4 --out shard-2";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Soak {
    /// What to soak [default: passproof.toml, or the built-in passes if there is none]
    config: Option<PathBuf>,
    /// Stop after this long [default: 1h, unless there is a number of cases]
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    /// Stop after this many cases, in all subjects and shards together. They are the same cases every time
    #[arg(long, value_name = "N")]
    cases: Option<NonZeroU64>,
    /// Soaks with different seeds share no case
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Let no case depend on what earlier ones showed
    #[arg(long)]
    no_feedback: bool,
    /// Run only part I of N equal parts of the cases
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    results: ResultArgs,
}

impl Soak {
    pub fn run(self) -> Result<Status> {
        internal::catch_signals()?;
        let folder = RunFolder::open(self.results.out.as_deref().unwrap_or(DEFAULT_FOLDER.as_ref()))?;
        on_record(Some(&folder), || self.run_in(&folder))
    }

    fn run_in(self, folder: &RunFolder) -> Result<Status> {
        let path = self.config.as_deref().or(Some(Path::new(SoakConfig::FILE)).filter(|usual| usual.exists()));
        let mut config = path.map(SoakConfig::load).transpose()?.unwrap_or_default();
        config.time = self.time.or(config.time);
        config.cases = self.cases.or(config.cases);
        config.seed = self.seed.unwrap_or(config.seed);
        config.shard = self.shard.unwrap_or(config.shard);
        config.feedback &= !self.no_feedback;
        let known = if self.results.known.is_some() { self.results.known()? } else { config.known()? };
        let record = internal::soak(&config, Context { folder, known: &known, watcher: &Progress::new() })?;
        summary::campaigns(&record, folder.path(), self.results.json)
    }
}
