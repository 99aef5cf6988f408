//! What a campaign tests, and how its cases are numbered.

use std::ops::Range;
use std::sync::Arc;

use passproof_formats::Format;
use passproof_generate::{self as generate, Features, Profile, Stage, Triple};
use passproof_ir::Module;
use passproof_passes::Pass;
use passproof_record::{Shard, SubjectRecord};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::error::{Error, Result};
use crate::known::Tested;
use crate::settings::Settings;
use crate::source::dialect_of;
use crate::subject::{Subject, format_of};

/// A chunk is what one thread takes at a time and what shards divide. In process it lasts some milliseconds.
const CHUNK_IN_PROCESS: u64 = 4 * generate::BATCH;
/// Shaders and kernels meet tools that decline much, which is learnt only between rounds.
const CHUNK_OF_SHADERS: u64 = 16;
/// A driver compiles each case by itself.
const CHUNK_ON_A_DRIVER: u64 = 8;
/// Short runs have smaller chunks, so that every thread and shard gets some.
const FEWEST_CHUNKS: u64 = 16;
/// The limits that random pipelines give to the passes that take one.
const LIMITS: [u32; 6] = [0, 1, 2, 4, 16, 100];

/// All that decides which cases a campaign runs and what it finds.
#[derive(Clone, Debug)]
pub struct Plan {
    /// `None` stands for random pipelines of built-in passes.
    pub subject: Option<Subject>,
    /// With no subject: each module goes through each built-in pass of its format alone, which makes a case for each.
    pub shares_modules: bool,
    /// For pipelines, `None` stands for any.
    pub format: Option<Format>,
    /// `None` stands for the profile of the subject's passes.
    pub profile: Option<Profile>,
    /// The stages that cases are drawn from. With none they are compute shaders, or LLVM IR.
    pub stages: Vec<Stage>,
    /// The GPU target that cases in LLVM IR are kernels or shaders for.
    pub triple: Option<Triple>,
    pub size: usize,
    pub disabled: Features,
    /// Modules to mutate beside the generated ones.
    pub corpus: Arc<[Module]>,
    pub seed: u64,
    /// In all shards together.
    pub cases: Option<u64>,
    pub shard: Shard,
    /// Whether what earlier cases showed changes later ones.
    pub feedback: bool,
    pub reduce: bool,
    /// The search ends once it has this many findings.
    pub max_findings: Option<usize>,
    pub settings: Settings,
}

impl Default for Plan {
    fn default() -> Plan {
        Plan {
            subject: None,
            shares_modules: false,
            format: None,
            profile: None,
            stages: Vec::new(),
            triple: None,
            size: generate::Options::default().size,
            disabled: Features::empty(),
            corpus: Arc::default(),
            seed: 0,
            cases: None,
            shard: Shard::WHOLE,
            feedback: true,
            reduce: true,
            max_findings: None,
            settings: Settings::for_fuzzing(None),
        }
    }
}

impl Plan {
    /// The format that was named, which must suit the profile, the stages and the triple, or else the one that those call for.
    fn stated_format(&self) -> Result<Option<Format>> {
        let profile = self.profile.unwrap_or_default();
        let by_profile = profile.dialect().map(|dialect| (Format::of(dialect), format!("the profile `{profile}`")));
        let by_stage = self.stages.first().map(|stage| (Format::Spirv, format!("the stage `{stage}`")));
        // SPIR-V cases are Vulkan's anyway.
        let by_triple = match self.triple {
            None | Some(Triple::Vulkan) => None,
            Some(triple) => Some((Format::Llvm, format!("the triple `{triple}`"))),
        };
        by_profile.into_iter().chain(by_stage).chain(by_triple).try_fold(self.format, |named, (needed, cause)| {
            match named {
                Some(named) if named != needed => {
                    Err(Error::Usage(format!("{cause} makes no .{} modules", named.extension())))
                }
                _ => Ok(Some(needed)),
            }
        })
    }

    /// What to generate for a subject that reads `format`, with the profile that it has of its own.
    fn options(&self, format: Format, own_profile: Option<Profile>, rng: &mut SmallRng) -> generate::Options {
        generate::Options {
            dialect: dialect_of(format),
            size: self.size,
            profile: self.profile.or(own_profile).unwrap_or_default(),
            disabled: self.disabled,
            stage: self.stages.choose(rng).copied().unwrap_or_default(),
            triple: self.triple,
        }
    }

    /// The one module that `passproof gen` makes of the plan's seed.
    pub fn only_case(&self) -> Result<Module> {
        let format = self.stated_format()?.unwrap_or(Format::Llvm);
        Ok(generate::from_seed(self.seed, &self.options(format, None, &mut SmallRng::seed_from_u64(self.seed))))
    }

    /// Settles the format from the profile or by trying the subject, which must work on it.
    pub fn checked(self) -> Result<Plan> {
        // `opt` knows a target's passes only if the module names that target.
        let try_on = |subject: &Subject, format| {
            let triple = if format == Format::Llvm { self.triple.map_or("", Triple::name) } else { "" };
            subject.try_on_target(dialect_of(format), triple)
        };
        let format = match (&self.subject, self.stated_format()?) {
            (None, format) => format,
            (Some(subject), Some(format)) => try_on(subject, format).map(|()| Some(format))?,
            (Some(subject), None) if self.triple.is_some() && try_on(subject, Format::Llvm).is_ok() => {
                Some(Format::Llvm)
            }
            (Some(subject), None) => Some(subject.usual_format()?),
        };
        let mut plan = Plan { format, ..self };
        if let Some(Subject::Driver(driver)) = &plan.subject {
            plan.disabled |= driver.lacks()?;
            if plan.stages.is_empty() {
                plan.stages = vec![Stage::Compute, Stage::Vertex, Stage::Fragment];
            }
        }
        Ok(plan)
    }

    pub fn checked_size(size: usize) -> Result<usize> {
        const LARGEST: usize = 4_000_000;
        let refusal = || Error::Usage(format!("a size is from 1 to {LARGEST}"));
        (1..=LARGEST).contains(&size).then_some(size).ok_or_else(refusal)
    }

    /// A record with the campaign's name and nothing in it.
    pub fn empty_record(&self) -> SubjectRecord {
        let name = match self.format.filter(|_| self.shares_modules) {
            Some(format) => format!("each pass on .{} modules", format.extension()),
            None => "random pipelines".to_owned(),
        };
        self.subject.as_ref().map_or_else(|| SubjectRecord { name, ..SubjectRecord::default() }, Subject::empty_record)
    }

    /// To within a chunk.
    pub fn cases_in_shard(&self) -> Option<u64> {
        Some(self.cases?.div_ceil(self.shard.count))
    }

    /// Its subject with its validator.
    pub(crate) fn tested(&self) -> Tested<'_> {
        (self.subject.as_ref(), self.settings.validator.as_ref())
    }

    /// What its tool says, if that has stopped working.
    pub(super) fn broken(&self) -> Option<&str> {
        self.subject.as_ref()?.tool()?.broken()
    }

    pub(super) fn runs_a_tool(&self) -> bool {
        self.subject.as_ref().is_some_and(|subject| subject.tool().is_some())
    }

    pub(super) fn is_external(&self) -> bool {
        self.subject.as_ref().is_some_and(Subject::is_external)
    }

    /// A power of two, so that a tool's chunk lies within one of the generator's batches.
    pub(super) fn chunk_size(&self) -> u64 {
        let usual = match self.subject {
            Some(Subject::Tool(_)) if self.format == Some(Format::Spirv) || self.triple.is_some() => CHUNK_OF_SHADERS,
            Some(Subject::Tool(_)) => generate::BATCH,
            Some(Subject::Driver(_)) => CHUNK_ON_A_DRIVER,
            _ => CHUNK_IN_PROCESS,
        };
        self.cases.map_or(usual, |cases| usual.min((cases / FEWEST_CHUNKS).next_power_of_two()))
    }

    /// The cases of this shard's chunk `number`; `None` past the end.
    pub(super) fn chunk(&self, number: u64) -> Option<Range<u64>> {
        let start = (number * self.shard.count + self.shard.index) * self.chunk_size();
        let end = self.cases.unwrap_or(u64::MAX).min(start + self.chunk_size());
        (start < end).then_some(start..end)
    }

    /// The generator's seed for a case. Runs with different seeds share none.
    pub(super) fn seed_of(&self, case: u64) -> u64 {
        let sharers = if self.shares_modules { passes_of(self.format).count() as u64 } else { 1 };
        ((self.seed ^ self.seed >> 32) << 32).wrapping_add(case / sharers)
    }

    /// Chooses the inputs of a case. Those that may share a module share this, so that each gets the same ones alone.
    pub(super) fn input_seed(&self, case: u64) -> u64 {
        self.seed_of(if self.runs_a_tool() { case - case % generate::BATCH } else { case })
    }

    /// The random choices of the chunk that holds `case`.
    pub(super) fn chunk_rng(&self, case: u64) -> SmallRng {
        SmallRng::seed_from_u64(!self.seed_of(case - case % self.chunk_size()))
    }

    /// The subjects of one chunk, and what to generate for them.
    pub(crate) fn draw(&self, rng: &mut SmallRng) -> (Vec<Subject>, generate::Options) {
        let subjects = match &self.subject {
            Some(subject) => vec![subject.clone()],
            None if self.shares_modules => passes_of(self.format).map(|pass| Subject::Passes(vec![pass])).collect(),
            None => vec![Subject::Passes(self.pipeline(rng))],
        };
        let passes = Vec::from_iter(subjects.iter().flat_map(Subject::passes).copied());
        let own_profile = passes.choose(rng).and_then(|pass| pass.name().parse().ok());
        let format = self.format.or(passes.first().map(format_of)).unwrap_or(Format::Llvm);
        (subjects, self.options(format, own_profile, rng))
    }

    /// Two to five passes that share a format, in any order and with repeats.
    fn pipeline(&self, rng: &mut SmallRng) -> Vec<Pass> {
        let format = self.format.or(Pass::ALL.choose(rng).map(format_of));
        let passes: Vec<_> = passes_of(format).collect();
        let length = rng.random_range(2..=5);
        let mut next = || {
            let pass = *passes.choose(rng)?;
            Some(format!("{pass}={}", LIMITS.choose(rng)?).parse().unwrap_or(pass))
        };
        (0..length).filter_map(|_| next()).collect()
    }
}

/// The built-in passes that were made for a format, or all of them.
pub(crate) fn passes_of(format: Option<Format>) -> impl Iterator<Item = Pass> {
    Pass::ALL.iter().copied().filter(move |pass| format.is_none_or(|format| format == format_of(pass)))
}
