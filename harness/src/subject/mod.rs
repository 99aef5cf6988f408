//! The transformation under test.

mod diagnosis;
mod spec;
mod tool;

use std::fmt;
use std::sync::Arc;

use passproof_formats::Format;
use passproof_ir::{Dialect, Module};
use passproof_passes::{Outcome, Pass};

pub(crate) use self::diagnosis::{is_stack_trace, said};
pub use self::tool::Tool;
use crate::error::{Error, Result};
use crate::panic::{self, Panic};
use crate::source::{Malformed, Source};
use crate::{Conclusion, Fault, Verdict};

#[derive(Clone)]
pub enum Subject {
    /// Built-in passes, in order. There is at least one.
    Passes(Vec<Pass>),
    Tool(Tool),
    /// A pass written against this library.
    Function {
        name: String,
        run: Arc<dyn Fn(&mut Module) + Send + Sync>,
    },
    /// Whatever made this output. It was run by someone else.
    Given(Arc<Result<Source, Malformed>>),
}

/// What one stage of a subject made of a module.
pub(crate) struct Applied {
    pub made: Made,
    /// Only built-in passes say what they did.
    pub outcome: Option<Outcome>,
    /// What a tool printed.
    pub log: String,
}

#[expect(clippy::large_enum_variant, reason = "boxing the common case would allocate for every fuzz case")]
pub(crate) enum Made {
    Module(Source),
    Malformed(Malformed),
    /// The stage crashed, hung or declined.
    Nothing(Conclusion),
}

impl From<Result<Source, Malformed>> for Made {
    fn from(read: Result<Source, Malformed>) -> Made {
        read.map_or_else(Made::Malformed, Made::Module)
    }
}

impl Subject {
    pub fn function(name: impl Into<String>, run: impl Fn(&mut Module) + Send + Sync + 'static) -> Subject {
        Subject::Function { name: name.into(), run: Arc::new(run) }
    }

    pub fn given(after: Module) -> Subject {
        Subject::Given(Arc::new(Ok(after.into())))
    }

    /// The parts that a finding can be blamed on.
    pub fn steps(&self) -> Vec<String> {
        match self {
            Subject::Passes(passes) => passes.iter().map(Pass::to_string).collect(),
            Subject::Tool(tool) => tool.steps.clone(),
            Subject::Function { name, .. } => vec![name.clone()],
            Subject::Given(_) => Vec::new(),
        }
    }

    /// The subject with only some of its [`steps`](Subject::steps).
    pub fn part(&self, steps: std::ops::Range<usize>) -> Subject {
        match self {
            Subject::Passes(passes) => Subject::Passes(passes[steps].to_vec()),
            Subject::Tool(tool) => Subject::Tool(tool.part(steps)),
            _ => self.clone(),
        }
    }

    pub fn tool(&self) -> Option<&Tool> {
        if let Subject::Tool(tool) = self { Some(tool) } else { None }
    }

    /// The build before the change, if there is one.
    pub fn baseline(&self) -> Option<Subject> {
        self.tool()?.baseline().map(Subject::Tool)
    }

    /// The subject with a tenth of its time limit, for searches in which many runs hang.
    pub fn hurried(&self) -> Subject {
        self.tool().map_or_else(|| self.clone(), |tool| Subject::Tool(tool.hurried()))
    }

    /// The built-in passes that it is, or claims to be.
    pub fn passes(&self) -> &[Pass] {
        match self {
            Subject::Passes(passes) => passes,
            Subject::Tool(tool) => tool.contract.as_slice(),
            _ => &[],
        }
    }

    /// Fails if the subject cannot work on modules of this dialect. A tool is tried out, once for each format.
    pub fn try_on(&self, dialect: Dialect) -> Result<()> {
        if let Some(pass) = self.passes().iter().find(|pass| !pass.accepts(dialect)) {
            let language = match dialect {
                Dialect::Llvm => "LLVM IR",
                Dialect::Dxc => "DXC's LLVM 3.7",
                Dialect::Spirv => "SPIR-V",
            };
            return Err(Error::Usage(format!("`{pass}` does not run on {language}")));
        }
        self.tool().map_or(Ok(()), |tool| tool.try_on(Format::of(dialect)))
    }

    /// The format to fuzz it in, if none is named: the first that it takes, and for a tool the first that it also survives.
    pub fn usual_format(&self) -> Result<Format> {
        let llvm = self.try_on(Dialect::Llvm);
        let survives = |format| self.tool().is_none_or(|tool| tool.survives(format));
        if llvm.is_ok() && survives(Format::Llvm) {
            return Ok(Format::Llvm);
        }
        match (llvm, self.try_on(Dialect::Spirv)) {
            (llvm, Ok(())) if llvm.is_err() || survives(Format::Spirv) => Ok(Format::Spirv),
            (Ok(()), _) => Ok(Format::Llvm),
            (Err(Error::Trial { command, reason }), Err(Error::Trial { reason: other, .. })) if reason != other => {
                Err(Error::Trial { command, reason: format!("\n  as LLVM IR, {reason}\n  as SPIR-V, {other}") })
            }
            (Err(error), _) => Err(error),
        }
    }

    /// How often a module comes back for validation: after each built-in pass, and otherwise once.
    pub(crate) fn stages(&self) -> usize {
        if let Subject::Passes(passes) = self { passes.len() } else { 1 }
    }

    pub(crate) fn apply(&self, stage: usize, input: &Source) -> Result<Applied> {
        Ok(match self {
            Subject::Passes(passes) => in_process(input, |module| Some(passes[stage].run(module))),
            Subject::Function { run, .. } => in_process(input, |module| {
                run(module);
                None
            }),
            Subject::Tool(tool) => tool.apply(input)?,
            Subject::Given(output) => Applied { made: (**output).clone().into(), outcome: None, log: String::new() },
        })
    }
}

pub(crate) fn format_of(pass: &Pass) -> Format {
    Format::of(pass.dialects()[0])
}

fn in_process(input: &Source, run: impl FnOnce(&mut Module) -> Option<Outcome>) -> Applied {
    let mut module = input.module.clone();
    match panic::catch(|| run(&mut module)) {
        Ok(outcome) => Applied { made: Made::Module(module.into()), outcome, log: String::new() },
        Err(panic) => Applied { made: Made::Nothing(crash(&panic).into()), outcome: None, log: panic.to_string() },
    }
}

fn crash(panic: &Panic) -> Fault {
    // Line numbers and folders change from one build to the next.
    let file = panic.file.rsplit('/').next().unwrap_or_default();
    Fault::new(Verdict::Crash, &format!("panic in {file}: {}", panic.message), panic.to_string())
        .with_origin(passproof_check::Origin::Site(String::new()))
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Subject::Tool(tool) => tool.command_line().fmt(f),
            Subject::Given(_) => f.write_str(passproof_record::SubjectRecord::GIVEN),
            Subject::Passes(_) | Subject::Function { .. } => f.write_str(&self.steps().join(",")),
        }
    }
}

impl fmt::Debug for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
