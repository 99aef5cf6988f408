//! One module for each command.

mod check;
mod completions;
mod fuzz;
mod generate;
mod opt;
mod prove;
mod reduce;
mod replay;
mod report;
mod run;
mod soak;

use anyhow::Result;
use clap::Subcommand;
use passproof_check::Status;

#[derive(Subcommand)]
pub enum Command {
    /// Check that a transformation kept the meaning of modules in files
    Check(check::Check),
    /// Generate modules, and check a subject on each
    Fuzz(fuzz::Fuzz),
    /// Interpret a module
    Run(run::Run),
    /// Apply built-in passes to a module
    Opt(opt::Opt),
    /// Write one generated module
    Gen(generate::Generate),
    /// Shrink a module on which a subject or a test fails
    Reduce(reduce::Reduce),
    /// Run saved findings again, or a regression corpus
    Replay(replay::Replay),
    /// Prove each built-in pass's rewrites over every type and width
    Prove(prove::Prove),
    /// Fuzz many subjects for a long time, in a way that can be resumed
    Soak(soak::Soak),
    /// Merge runs into one report
    Report(report::Report),
    /// Print a script that completes these commands in a shell
    Completions(completions::Completions),
}

impl Command {
    pub fn run(self) -> Result<Status> {
        match self {
            Command::Check(command) => command.run(),
            Command::Fuzz(command) => command.run(),
            Command::Run(command) => command.run(),
            Command::Opt(command) => command.run(),
            Command::Gen(command) => command.run(),
            Command::Reduce(command) => command.run(),
            Command::Replay(command) => command.run(),
            Command::Prove(command) => command.run(),
            Command::Soak(command) => command.run(),
            Command::Report(command) => command.run(),
            Command::Completions(command) => command.run(),
        }
    }
}
