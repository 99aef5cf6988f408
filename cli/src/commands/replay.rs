use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use passproof_check::Status;
use passproof_harness::internal;
use passproof_record::CommandLine;

use crate::args::SubjectArgs;
use crate::progress::Progress;
use crate::summary;

const EXAMPLES: &str = "\
A finding holds the command of its tool, and replaying prints that command and runs it.
A module that is in no finding goes through every built-in pass that takes it.
A subject stands in for both, and then no stored command is run.

Examples:
  passproof replay passproof-out
  passproof replay passproof-out/findings/differs-5f0c9a31be42 --tool 'build/bin/opt -passes=sroa -S'";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Replay {
    /// Findings, run folders, or folders of regression modules
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print one JSON document and nothing else
    #[arg(long)]
    json: bool,
    /// A program that must accept the output too. With a subject, a finding's own validator is not run
    #[arg(long, value_name = "COMMAND")]
    validator: Option<CommandLine>,
    #[command(flatten)]
    subject: SubjectArgs,
}

impl Replay {
    pub fn run(self) -> Result<Status> {
        internal::catch_signals()?;
        let record = internal::replay(&self.paths, self.subject.subject()?.as_ref(), self.validator, &Progress::new())?;
        summary::results(&record, self.json, false)
    }
}
