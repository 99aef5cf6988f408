use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::Args;
use passproof_check::Status;
use passproof_harness::internal;
use passproof_harness::internal::{Context, Plan, Settings};
use passproof_record::{RunFolder, Shard};

use crate::args::{GenerateArgs, JudgeArgs, ResultArgs, SubjectArgs, duration, on_record};
use crate::progress::Progress;
use crate::proving::{Engine, ProofArgs};
use crate::summary;

const DEFAULT_TIME: Duration = Duration::from_secs(60);
/// One hard proof is not worth a hundred other cases.
const PROOF_TIME: Duration = Duration::from_millis(100);
const EXAMPLES: &str = "\
With no subject it covers every built-in pass, and random pipelines of them.
Without --out, findings go to passproof-out.

Examples:
  passproof fuzz --pass dxil-data-scalarization --time 10s
  passproof fuzz --tool 'opt -passes={steps} -S {in} -o {out}' --steps sroa,instcombine,gvn
  passproof fuzz --tool 'spirv-opt -O {in} -o {out}' --corpus shaders/ --time 1h";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Fuzz {
    /// Stop after this many cases, in all shards together
    #[arg(long, value_name = "N")]
    cases: Option<NonZeroU64>,
    /// Stop after this long [default: 60s, unless --cases is given]
    #[arg(long, value_parser = duration)]
    time: Option<Duration>,
    /// Stop once there are this many new findings
    #[arg(long, value_name = "N")]
    max_findings: Option<NonZeroUsize>,
    /// Mutate the modules in this folder too
    #[arg(long, value_name = "DIR")]
    corpus: Vec<PathBuf>,
    /// Let no case depend on what earlier ones showed
    #[arg(long)]
    no_feedback: bool,
    /// Keep findings as they were found
    #[arg(long)]
    no_reduce: bool,
    /// Put each module through each built-in pass of its format, one pass at a time
    #[arg(long, conflicts_with_all = ["pass", "program"])]
    each_pass: bool,
    /// Also prove each case
    #[arg(long)]
    prove: bool,
    /// Run only part I of N equal parts of the cases
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    subject: SubjectArgs,
    #[command(flatten)]
    generate: GenerateArgs,
    #[command(flatten)]
    judge: JudgeArgs,
    #[command(flatten)]
    proof: ProofArgs,
    #[command(flatten)]
    results: ResultArgs,
}

impl Fuzz {
    pub fn run(self) -> Result<Status> {
        internal::catch_signals()?;
        let folder = self.results.folder()?.map_or_else(RunFolder::open_default, Ok)?;
        on_record(Some(&folder), || self.run_in(&folder))
    }

    fn run_in(self, folder: &RunFolder) -> Result<Status> {
        let (subject, progress) = (self.subject.subject()?, Progress::new());
        let proof = self.proof.options(if self.prove { Engine::Auto } else { Engine::Test }, Some(PROOF_TIME))?;
        let plans = internal::plans(Plan {
            corpus: internal::load_corpus(&self.corpus, &progress)?,
            shares_modules: self.each_pass,
            cases: self.cases.map(NonZeroU64::get),
            shard: self.shard.unwrap_or(Shard::WHOLE),
            feedback: !self.no_feedback,
            reduce: !self.no_reduce,
            max_findings: self.max_findings.map(NonZeroUsize::get),
            settings: Settings { proof, ..self.judge.settings(Settings::for_fuzzing(subject.as_ref())) },
            subject,
            ..self.generate.plan()
        })?;
        let known = self.results.known()?;
        let time = self.time.or(self.cases.is_none().then_some(DEFAULT_TIME));
        let record = internal::fuzz(plans, time, Context { folder, known: &known, watcher: &progress })?;
        drop(progress);
        summary::campaigns(&record, folder.path(), self.results.json)
    }
}
