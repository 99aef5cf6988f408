//! The `passproof` command: flags, progress and exit status over `passproof-harness`.

mod args;
mod commands;
mod launch;
mod progress;
mod proving;
mod summary;
mod terminal;

use std::num::NonZeroUsize;
use std::process::ExitCode;

use clap::Parser;
use passproof_check::{Status, proof};

use crate::commands::Command;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const AFTER_HELP: &str = "\
Examples:
  passproof fuzz --time 10s
  passproof fuzz --tool 'spirv-opt -O {in} -o {out}'
  passproof check before.ll after.ll

Exit status:
  0  the run came to its end, did its work, and has no new finding
  1  there is a new finding
  2  wrong usage, unreadable input, or another error
  3  no new finding, but the run was cut short, compared too little, or has an unknown result";

/// A differential fuzzer and verifier for GPU compiler passes
#[derive(Parser)]
#[command(name = "passproof", version, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// How many threads to use [default: all cores]
    #[arg(long, short, global = true, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

fn main() -> ExitCode {
    passproof_harness::internal::serve_driver_if_asked();
    proof::isolate_linked_solver();
    let status = run(Cli::parse()).unwrap_or_else(|error| {
        terminal::error(&error);
        match error.downcast_ref() {
            Some(passproof_harness::Error::Interrupted) => Status::Inconclusive,
            _ => Status::Unusable,
        }
    });
    status.exit_code().into()
}

fn run(cli: Cli) -> anyhow::Result<Status> {
    if let Some(jobs) = cli.jobs {
        rayon::ThreadPoolBuilder::new().num_threads(jobs.get()).use_current_thread().build_global()?;
    }
    cli.command.run()
}
