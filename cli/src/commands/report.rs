use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::{Args, ValueEnum, ValueHint};
use passproof_check::Status;
use passproof_record::files;
use passproof_report::Format;

use crate::terminal;

const EXAMPLES: &str = "\
The exit status is that of the runs together, and the report is written whatever it is.

Examples:
  passproof report passproof-out -o report.html
  passproof report shards/ --format md >> \"$GITHUB_STEP_SUMMARY\"
  passproof report tonight --baseline last-night --format junit -o results.xml";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Report {
    /// Folders that `--out` made, or folders that hold such folders
    #[arg(required = true, value_name = "DIR", value_hint = ValueHint::DirPath)]
    runs: Vec<PathBuf>,
    /// [default: what the output's extension says, or else md]
    #[arg(long, value_enum)]
    format: Option<FormatName>,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// The file to write
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// The runs from before a change. Findings that they have too are not new
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    baseline: Vec<PathBuf>,
    /// Pass even if some result of `check` is unknown
    #[arg(long)]
    allow_unknown: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormatName {
    /// Markdown that fits a comment on a pull request
    #[value(alias = "markdown")]
    Md,
    /// One page that needs no other file
    #[value(alias = "htm")]
    Html,
    /// JUnit XML
    #[value(alias = "xml")]
    Junit,
    /// JSON with a schema version
    Json,
}

impl Report {
    pub fn run(self) -> Result<Status> {
        let by_extension = |path: &Path| FormatName::from_str(path.extension()?.to_str()?, true).ok();
        let format = match self.format.or(self.json.then_some(FormatName::Json)).or_else(|| by_extension(&self.output))
        {
            Some(FormatName::Md) | None => Format::Markdown,
            Some(FormatName::Html) => Format::Html,
            Some(FormatName::Junit) => Format::Junit,
            Some(FormatName::Json) => Format::Json,
        };
        let mut report = passproof_report::Report::load(&self.runs, &self.baseline)?;
        if self.allow_unknown {
            report.allow_unknown();
        }
        files::write(&self.output, report.render(format).as_bytes())?;
        if !files::is_standard_stream(&self.output) {
            terminal::note(&report.headline());
        }
        Ok(report.status())
    }
}
