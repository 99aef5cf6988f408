use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, bail};
use clap::Args;
use indicatif::{ProgressBar, ProgressFinish};
use passproof_check::Status;
use passproof_harness::internal::{Judge, Reducer, Settings, Source};
use passproof_harness::ir::Module;
use passproof_harness::{Subject, internal};
use passproof_record::{CommandLine, files};
use passproof_reduce::Budget;

use crate::args::{self, JudgeArgs, ReadArgs, SubjectArgs};
use crate::terminal;

const EXAMPLES: &str = "\
Examples:
  passproof reduce big.spv --tool 'spirv-opt -O {in} -o {out}' -o small.spv
  passproof reduce big.ll --test ./still-crashes.sh -o small.ll";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Reduce {
    file: PathBuf,
    /// The file to write. It always holds the smallest module so far
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// In place of a subject: a program that exits with 0 while the module is interesting. It gets the file as {in}
    /// or as its last word
    #[arg(long, value_name = "COMMAND", conflicts_with_all = ["pass", "tool", "driver"])]
    test: Option<CommandLine>,
    /// The longest that one run of the test may take
    #[arg(long, value_name = "TIME", default_value = "10m", requires = "test", value_parser = args::duration)]
    test_timeout: Duration,
    /// Make do with what there is after this long
    #[arg(long, value_name = "TIME", value_parser = args::duration)]
    time: Option<Duration>,
    /// Chooses the inputs
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    subject: SubjectArgs,
    #[command(flatten)]
    judge: JudgeArgs,
    #[command(flatten)]
    read: ReadArgs,
}

impl Reduce {
    pub fn run(self) -> Result<Status> {
        internal::catch_signals()?;
        let source = Source::load(&self.file, &self.read.into())?;
        let (original, spinner) =
            (source.module.inst_count(), ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear));
        let is_streamed = files::is_standard_stream(&self.output);
        let keep = |module: &Module| {
            spinner.set_message(format!("{} instructions", module.inst_count()));
            if is_streamed { Ok(()) } else { internal::save(module, &self.output) }
        };
        let deadline = self.time.and_then(|time| Instant::now().checked_add(time));
        let reducer = Reducer { budget: Budget { deadline, ..Budget::UNLIMITED }, keep: &keep };
        let (module, runs, about) = match (self.test, self.subject.subject()?) {
            (Some(test), _) => {
                let reduced = reducer.accepted_by(&source, &test, self.test_timeout)?;
                let is_empty = reduced.best.inst_count() == 0 && reduced.best.globals().next().is_none();
                (reduced.best, reduced.runs, is_empty.then(|| "warning: the test accepts an empty module".to_owned()))
            }
            (None, Some(subject)) => {
                let (module, runs, about) =
                    reduce_failure(&reducer, &subject, source, &self.judge.settings(Settings::default()), self.seed)?;
                (module, runs, Some(about))
            }
            (None, None) => bail!("name a subject with --pass, --tool or --driver, or a test with --test"),
        };
        spinner.finish_and_clear();
        internal::save(&module, &self.output)?;
        about.inspect(|about| terminal::note(about));
        terminal::note(&format!("{original} instructions reduced to {} in {runs} runs", module.inst_count()));
        Ok(Status::Passed)
    }
}

/// The reduced module, the number of runs, and the failure in words.
fn reduce_failure(
    reducer: &Reducer,
    subject: &Subject,
    source: Source,
    settings: &Settings,
    seed: u64,
) -> Result<(Module, usize, String)> {
    subject.try_on_module(&source.module)?;
    let failure = Judge::new(settings.clone()).failure(subject, source, seed)?;
    let failure =
        failure.ok_or_else(|| anyhow!("`{subject}` shows no fault on this module, so there is nothing to reduce"))?;
    let internal::Reduced { best, runs, flaky, .. } = reducer.failure(failure, settings)?;
    let detail = best.fault.counterexample.as_ref().map_or_else(|| best.fault.reason.clone(), ToString::to_string);
    let (signature, flaky) =
        (internal::reduced_signature(&best, subject, settings)?, if flaky { " (flaky)" } else { "" });
    let about = format!("{signature}{flaky}\n{}    with {}", terminal::indented(&detail), best.subject);
    Ok((best.before.into_module(), runs, about))
}
