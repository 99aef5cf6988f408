//! The flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use clap::{ArgGroup, Args, ValueEnum};
use passproof_check::compare;
use passproof_harness::formats::{Format, ReadOptions};
use passproof_harness::generate::{Features, Profile, Stage, Triple};
use passproof_harness::internal::{Plan, Settings};
use passproof_harness::{Subject, generate};
use passproof_record::{CommandLine, Known, RunFolder, SubjectSpec, split_list};

#[derive(Args)]
#[command(next_help_heading = "Subject", group = ArgGroup::new("program").args(["tool", "driver"]))]
pub struct SubjectArgs {
    /// Built-in passes, in order: dxil-data-scalarization, ispc-scalarize, spirv-legalize-zero-size-arrays,
    /// hlsl-dxil-precise, scalar-replacement[=LIMIT]
    #[arg(long, value_name = "A,B", value_delimiter = ',', conflicts_with = "program")]
    pass: Vec<String>,
    /// Any program. {in} and {out} stand for files; without them it uses standard input and output. No shell is run
    #[arg(long, value_name = "COMMAND")]
    tool: Option<CommandLine>,
    /// The Vulkan device that has this in its name. What it computes is held to what each shader allows
    #[arg(long, value_name = "NAME")]
    driver: Option<String>,
    /// Hold the tool to this built-in pass's contract too
    #[arg(long, value_name = "PASS", requires = "tool")]
    contract: Option<String>,
    /// The longest that one run of the tool or the driver may take [default: 10s]
    #[arg(long, value_name = "TIME", requires = "program", value_parser = duration)]
    tool_timeout: Option<Duration>,
    /// What {steps} in the command stands for. A finding names the step that goes wrong
    #[arg(long, value_name = "A,B", requires = "tool", allow_hyphen_values = true)]
    steps: Vec<String>,
    /// The build before the change. Findings that it has too do not fail the run
    #[arg(long, value_name = "COMMAND", requires = "tool")]
    baseline_tool: Option<CommandLine>,
}

impl SubjectArgs {
    pub fn subject(self) -> Result<Option<Subject>> {
        let SubjectArgs { pass, tool, driver, contract, tool_timeout, steps, baseline_tool } = self;
        let steps = steps.iter().flat_map(|list| split_list(list)).collect();
        Ok(Subject::of_spec(&SubjectSpec { pass, tool, driver, steps, contract, baseline_tool, tool_timeout })?)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Judging")]
pub struct JudgeArgs {
    /// Which float results count as the same
    #[arg(long, value_enum, default_value = "target")]
    floats: Floats,
    /// Let arguments be undef too, unless their attributes forbid it
    #[arg(long)]
    undef_inputs: bool,
    /// How many inputs each function is run on
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    inputs: Option<u32>,
    /// A program that must accept the output too. It gets the file as {in} or as its last word
    #[arg(long, value_name = "COMMAND")]
    validator: Option<CommandLine>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Floats {
    /// Whatever the language permits
    Target,
    /// Bit for bit
    Strict,
}

impl JudgeArgs {
    /// `usual` is what the command does where no flag says otherwise.
    pub fn settings(self, usual: Settings) -> Settings {
        let floats = match self.floats {
            Floats::Target => compare::Floats::Target,
            Floats::Strict => compare::Floats::Strict,
        };
        let mut settings = usual;
        settings.compare.inputs = self.inputs.unwrap_or(settings.compare.inputs);
        (settings.compare.floats, settings.compare.undef_inputs) = (floats, self.undef_inputs);
        settings.validator = self.validator;
        settings
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading LLVM IR")]
pub struct ReadArgs {
    /// The target of a file that names none
    #[arg(long)]
    triple: Option<String>,
    /// The data layout of a file that names none
    #[arg(long, value_name = "LAYOUT")]
    datalayout: Option<String>,
}

impl From<ReadArgs> for ReadOptions {
    fn from(ReadArgs { triple, datalayout }: ReadArgs) -> ReadOptions {
        ReadOptions { triple, datalayout }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Generating")]
pub struct GenerateArgs {
    /// The format of the modules [default: what the subject, the profile or the file's name calls for]
    #[arg(long, value_enum)]
    format: Option<FormatName>,
    /// The same seed gives the same modules
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// About how many instructions a module has
    #[arg(long, value_name = "INSTRUCTIONS", default_value_t = generate::Options::default().size, value_parser = size)]
    size: usize,
    /// Lean toward the code that this pass rewrites; `general` for none
    #[arg(long, value_name = "PASS")]
    profile: Option<Profile>,
    /// Make SPIR-V shaders of these stages, such as vertex or fragment, or of `all` [default: compute]
    #[arg(long, value_name = "STAGE,…", value_parser = Stage::list)]
    stage: Vec<Vec<Stage>>,
    /// Make LLVM kernels or shaders for this target: amdgcn-amd-amdhsa, nvptx64, spirv64, or a DXIL or Vulkan triple
    #[arg(long)]
    triple: Option<Triple>,
    /// Features that no module may use. `gen --list-features` names them
    #[arg(long, value_name = "FEATURE,…")]
    disable: Vec<Features>,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    /// LLVM IR
    Ll,
    /// SPIR-V
    Spv,
}

impl GenerateArgs {
    /// A plan for these modules, with no subject yet.
    pub fn plan(&self) -> Plan {
        let format = self.format.map(|name| match name {
            FormatName::Ll => Format::Llvm,
            FormatName::Spv => Format::Spirv,
        });
        let &GenerateArgs { seed, size, profile, triple, .. } = self;
        let (stages, disabled) = (self.stage.concat(), self.disable.iter().copied().collect());
        Plan { format, profile, stages, triple, size, disabled, seed, ..Plan::default() }
    }
}

#[derive(Args)]
#[command(next_help_heading = "Results")]
pub struct ResultArgs {
    /// Print one JSON document and nothing else
    #[arg(long)]
    pub json: bool,
    /// The folder for findings and the run's record, which `report` reads
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// A list of known findings. They are counted, and do not fail the run
    #[arg(long, value_name = "FILE")]
    pub known: Option<PathBuf>,
}

impl ResultArgs {
    /// Takes the folder that `--out` names, if it names one.
    pub fn folder(&self) -> Result<Option<RunFolder>> {
        Ok(self.out.as_deref().map(RunFolder::open).transpose()?)
    }

    pub fn known(&self) -> Result<Known> {
        Ok(self.known.as_deref().map(Known::load).transpose()?.unwrap_or_default())
    }
}

/// Does the work of a run whose folder has it on record as started. An error goes on record too.
pub fn on_record<T>(folder: Option<&RunFolder>, work: impl FnOnce() -> Result<T>) -> Result<T> {
    work().inspect_err(|error| {
        if let Some(folder) = folder
            && !matches!(error.downcast_ref(), Some(passproof_harness::Error::Interrupted))
        {
            folder.record_error(error);
        }
    })
}

/// Reads `90s`, `1h 30m` or `500ms`. A bare number is seconds.
pub fn duration(text: &str) -> Result<Duration> {
    let time = match text.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds)?,
        Err(_) => humantime::parse_duration(text)?,
    };
    anyhow::ensure!(!time.is_zero(), "that is no time at all");
    Ok(time)
}

fn size(text: &str) -> Result<usize> {
    Ok(Plan::checked_size(text.parse()?)?)
}
