//! `passproof.toml`. Whatever is wrong in it, the error shows the line.

use std::fmt::Display;
use std::num::{NonZeroU32, NonZeroU64};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use bytesize::ByteSize;
use passproof_formats::Format;
use passproof_generate::{Features, Profile, Stage, Triple};
use passproof_passes::Pass;
use passproof_record::{CommandLine, Known, Shard, SubjectSpec, files, split_list};
use serde::Deserialize;
use toml::Spanned;

use crate::campaign::Plan;
use crate::compare::Floats;
use crate::error::{Error, Result};
use crate::settings::Settings;
use crate::watcher::Watcher;
use crate::{Subject, fuzz};

const DEFAULT_TIME: Duration = Duration::from_secs(3600);

/// What to soak, and for how long. The default is every built-in pass for an hour. Flags set the public fields.
#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Config {
    #[serde(with = "humantime_serde")]
    pub time: Option<Duration>,
    /// In all subjects and shards together.
    pub cases: Option<NonZeroU64>,
    pub seed: u64,
    pub feedback: bool,
    pub max_disk: ByteSize,
    #[serde(skip)]
    pub shard: Shard,
    known: Option<Spanned<PathBuf>>,
    subject: Vec<Spanned<Table>>,
    #[serde(skip)]
    path: PathBuf,
    #[serde(skip)]
    text: String,
}

/// One `[[subject]]`. Each key but `share` and `prove-for` is the flag of `fuzz` that has its name.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Table {
    pass: Words,
    tool: Option<Spanned<CommandLine>>,
    steps: Words,
    contract: Option<Spanned<String>>,
    driver: Option<String>,
    baseline_tool: Option<CommandLine>,
    #[serde(with = "humantime_serde")]
    tool_timeout: Option<Duration>,
    validator: Option<CommandLine>,
    floats: Option<Floats>,
    /// The time that the prover gets for each function. Without it, cases are only interpreted.
    #[cfg(feature = "prove")]
    #[serde(with = "humantime_serde")]
    prove_for: Option<Duration>,
    format: Words,
    profile: Option<Spanned<String>>,
    stage: Words,
    triple: Option<Spanned<String>>,
    size: Option<Spanned<usize>>,
    disable: Words,
    corpus: Words,
    share: Option<NonZeroU32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(transparent)]
struct Words(Option<Spanned<OneOrMany>>);

#[derive(Debug, Deserialize)]
#[serde(untagged, expecting = "expected a string, or a list of strings")]
enum OneOrMany {
    One(String),
    Many(Vec<String>),
}

/// A campaign, and its part of the time.
pub(super) struct Job {
    pub plan: Plan,
    pub share: f64,
}

impl Default for Config {
    fn default() -> Config {
        Config {
            time: None,
            cases: None,
            seed: 0,
            feedback: true,
            max_disk: ByteSize::gib(1),
            shard: Shard::WHOLE,
            known: None,
            subject: Vec::new(),
            path: PathBuf::new(),
            text: String::new(),
        }
    }
}

impl Config {
    pub const FILE: &str = "passproof.toml";

    pub fn load(path: &Path) -> Result<Config> {
        Config::parse_text(path, files::read_text(path)?)
    }

    /// The file at `path`, which holds `text`.
    pub(crate) fn parse_text(path: &Path, text: String) -> Result<Config> {
        let path = path.to_owned();
        match toml::from_str(&text) {
            Ok(config) => Ok(Config { path, text, ..config }),
            Err(error) => {
                Err(Config { path, text, ..Config::default() }.mistake(error.span().unwrap_or(0..0), error.message()))
            }
        }
    }

    /// The list of known findings that the file names.
    pub fn known(&self) -> Result<Known> {
        let load = |path: &Spanned<PathBuf>| {
            self.blame(path.span(), Known::load(&self.beside(path.get_ref())).map_err(Error::from))
        };
        self.known.as_ref().map_or_else(|| Ok(Known::default()), load)
    }

    pub(super) fn time(&self) -> Option<Duration> {
        self.time.or(self.cases.is_none().then_some(DEFAULT_TIME))
    }

    /// The campaigns, each of which has been tried. There is at least one.
    pub(super) fn jobs(&self, watcher: &dyn Watcher) -> Result<Vec<Job>> {
        // A file that lost its contents must not turn the soak of a compiler into a pass of something else.
        if self.subject.is_empty() && self.path != Path::new("") {
            let hint = "an empty `[[subject]]` stands for the built-in passes";
            return Err(Error::Usage(format!("{}: it has no `[[subject]]`; {hint}", self.path.display())));
        }
        let built_in = [Spanned::new(0..0, Table::default())];
        let mut jobs = Vec::new();
        for table in if self.subject.is_empty() { &built_in[..] } else { &self.subject } {
            let plans = self.plans(table.get_ref(), table.span(), watcher)?;
            let share = f64::from(table.get_ref().share.map_or(1, NonZeroU32::get)) / plans.len() as f64;
            jobs.extend(plans.into_iter().map(|plan| Job { plan, share }));
        }
        // Each takes its share of what the earlier ones left, so that no case is lost to rounding.
        let (mut cases_left, mut shares_left) =
            (self.cases.map(NonZeroU64::get), jobs.iter().map(|it| it.share).sum::<f64>());
        for Job { plan, share } in &mut jobs {
            plan.cases = cases_left.map(|left| left.min((left as f64 * *share / shares_left).round() as u64));
            cases_left = cases_left.zip(plan.cases).map(|(left, taken)| left - taken);
            shares_left -= *share;
        }
        jobs.retain(|job| job.plan.cases != Some(0));
        Ok(jobs)
    }

    fn plans(&self, table: &Table, header: Range<usize>, watcher: &dyn Watcher) -> Result<Vec<Plan>> {
        let names = |passes: Vec<Pass>| passes.iter().map(Pass::to_string).collect();
        let spec = SubjectSpec {
            pass: names(self.parse_all(&table.pass, Pass::from_str)?),
            tool: table.tool.clone().map(Spanned::into_inner),
            steps: table.steps.items().iter().flat_map(|list| split_list(list)).collect(),
            contract: self.parse::<Pass>(&table.contract)?.map(|pass| pass.to_string()),
            driver: table.driver.clone(),
            baseline_tool: table.baseline_tool.clone(),
            tool_timeout: table.tool_timeout,
        };
        let subject = self.blame(header.clone(), Subject::of_spec(&spec))?;
        let corpus: Vec<_> = table.corpus.items().iter().map(|path| self.beside(path.as_ref())).collect();
        let size = table.size.as_ref().map(|size| self.blame(size.span(), Plan::checked_size(*size.get_ref())));
        let plan = Plan {
            profile: self.parse::<Profile>(&table.profile)?,
            stages: self.parse_all(&table.stage, Stage::list)?.concat(),
            triple: self.parse::<Triple>(&table.triple)?,
            size: size.transpose()?.unwrap_or(Plan::default().size),
            disabled: self.parse_all(&table.disable, Features::from_str)?.into_iter().collect(),
            corpus: self.blame(table.corpus.span(), fuzz::load_corpus(&corpus, watcher))?,
            seed: self.seed,
            shard: self.shard,
            feedback: self.feedback,
            settings: table.settings(subject.as_ref()),
            subject,
            ..Plan::default()
        };
        let named = self.parse_all(&table.format, format_named)?;
        let formats = if named.is_empty() { vec![None] } else { named.into_iter().map(Some).collect() };
        let plans = formats.into_iter().map(|format| fuzz::plans(Plan { format, ..plan.clone() }));
        Ok(self.blame(table.tool.as_ref().map_or(header, Spanned::span), plans.collect::<Result<Vec<_>>>())?.concat())
    }

    fn parse<T: FromStr<Err: Display>>(&self, word: &Option<Spanned<String>>) -> Result<Option<T>> {
        word.as_ref().map(|word| word.get_ref().parse().map_err(|error| self.mistake(word.span(), error))).transpose()
    }

    fn parse_all<T, E: Display>(&self, words: &Words, parse: impl Fn(&str) -> Result<T, E>) -> Result<Vec<T>> {
        let names = words.items().iter().flat_map(|list| split_list(list));
        names.map(|name| parse(&name).map_err(|error| self.mistake(words.span(), error))).collect()
    }

    /// Paths in the file start from its folder.
    fn beside(&self, path: &Path) -> PathBuf {
        self.path.with_file_name("").join(path)
    }

    fn blame<T>(&self, span: Range<usize>, result: Result<T>) -> Result<T> {
        result.map_err(|error| if matches!(error, Error::Interrupted) { error } else { self.mistake(span, error) })
    }

    fn mistake(&self, span: Range<usize>, message: impl Display) -> Error {
        let (path, marked) = (self.path.to_string_lossy(), AnnotationKind::Primary.span(span));
        let group = Level::ERROR.no_name().secondary_title(message.to_string());
        Error::Usage(
            Renderer::plain().render(&[group.element(Snippet::source(&self.text).path(&*path).annotation(marked))]),
        )
    }
}

impl Table {
    fn settings(&self, subject: Option<&Subject>) -> Settings {
        let mut settings = Settings {
            validator: self.validator.clone(),
            #[cfg(feature = "prove")]
            proof: self.prove_for.map(|timeout| passproof_check::proof::ProofOptions { timeout, ..Default::default() }),
            ..Settings::for_fuzzing(subject)
        };
        settings.compare.floats = self.floats.unwrap_or(settings.compare.floats);
        settings
    }
}

impl Words {
    fn items(&self) -> &[String] {
        match self.0.as_ref().map(Spanned::get_ref) {
            Some(OneOrMany::One(word)) => std::slice::from_ref(word),
            Some(OneOrMany::Many(words)) => words,
            None => &[],
        }
    }

    fn span(&self) -> Range<usize> {
        self.0.as_ref().map_or(0..0, Spanned::span)
    }
}

fn format_named(name: &str) -> Result<Format, String> {
    let found = [Format::Llvm, Format::Spirv].into_iter().find(|format| format.extension() == name);
    found.ok_or_else(|| format!("there is no format `{name}`; the formats are ll and spv"))
}
