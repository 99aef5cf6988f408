use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use passproof_check::compare::RunOptions;
use passproof_check::{Status, compare};
use passproof_harness::internal::Source;
use passproof_record::files;

use crate::args::ReadArgs;
use crate::terminal;

const EXAMPLES: &str = "\
It exits with 3 if the run stops early, as it does on undefined behaviour.

Examples:
  passproof run shader.spv --seed 3
  passproof run after.ll --input input.json --trace";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    file: PathBuf,
    /// The function or entry point to run [default: main, or the only one]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The input, as a finding's input.json or a counterexample in JSON has it
    #[arg(long, value_name = "FILE.json", conflicts_with = "seed")]
    input: Option<PathBuf>,
    /// Makes up an input
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print each instruction that runs, with its value. With --json, to standard error
    #[arg(long)]
    trace: bool,
    /// Show all that the language leaves open as unspecified, such as relaxed floats
    #[arg(long)]
    permitted: bool,
    /// Print one JSON document and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    read: ReadArgs,
}

impl Run {
    pub fn run(self) -> Result<Status> {
        let module = Source::load(&self.file, &self.read.into())?.into_module();
        let input = self.input.as_deref().map(files::load_input).transpose()?;
        let mut show = |line: &str| if self.json { terminal::note(line) } else { terminal::stream(line) };
        let trace = self.trace.then_some(&mut show as &mut dyn FnMut(&str));
        let (entry, seed, permitted) = (self.entry, self.seed, self.permitted);
        let execution =
            compare::run(&module, RunOptions { entry, input, seed, permitted, trace, ..RunOptions::default() })?;
        if self.json { terminal::print_json(&execution) } else { terminal::print(&format!("{execution}\n")) }?;
        Ok(if execution.halted.is_some() { Status::Inconclusive } else { Status::Passed })
    }
}
