//! The transformation under test.

mod diagnosis;
mod driver;
mod pipeline;
mod spec;
mod stack;
mod tool;

use std::fmt;
use std::sync::Arc;

use passproof_check::Origin;
use passproof_formats::Format;
use passproof_ir::{Dialect, Module};
use passproof_passes::{Outcome, Pass};

pub(crate) use self::diagnosis::{last_words, message_kind, said};
pub use self::driver::{Driver, serve_if_asked};
pub(crate) use self::stack::printed as printed_frames;
pub use self::tool::Tool;
use crate::error::{Error, Result};
use crate::judge::NoVerdict;
use crate::panic::{self, Panic};
use crate::source::{Malformed, Source};
use crate::{Fault, Verdict};

/// The transformation under test.
#[derive(Clone)]
pub enum Subject {
    /// Built-in passes, in order. There is at least one.
    Passes(Vec<Pass>),
    Tool(Tool),
    /// It makes no module. What it computes is held to what the module allows.
    Driver(Driver),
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

pub(crate) enum Made {
    Module(Source),
    Malformed(Malformed),
    /// The stage crashed or hung.
    Fault(Fault),
    Nothing(NoVerdict),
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
            Subject::Tool(tool) => tool.step_names(),
            Subject::Function { name, .. } => vec![name.clone()],
            Subject::Given(_) | Subject::Driver(_) => Vec::new(),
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

    /// Whether it is another program, so that each case costs milliseconds.
    pub(crate) fn is_external(&self) -> bool {
        matches!(self, Subject::Tool(_) | Subject::Driver(_))
    }

    /// What it says of its own build.
    pub(crate) fn version(&self) -> Option<String> {
        match self {
            Subject::Tool(tool) => tool.version(),
            Subject::Driver(driver) => driver.version(),
            _ => None,
        }
    }

    /// The build before the change, if there is one.
    pub fn baseline(&self) -> Option<Subject> {
        self.tool()?.baseline().map(Subject::Tool)
    }

    /// The subject with at most a tenth of its time limit, for searches in which many runs hang.
    pub fn hurried(&self) -> Subject {
        match self {
            Subject::Tool(tool) => Subject::Tool(tool.hurried()),
            Subject::Driver(driver) => Subject::Driver(driver.hurried()),
            _ => self.clone(),
        }
    }

    /// The built-in passes that it is, or claims to be.
    pub fn passes(&self) -> &[Pass] {
        match self {
            Subject::Passes(passes) => passes,
            Subject::Tool(tool) => tool.contract.as_slice(),
            _ => &[],
        }
    }

    /// The same subject with steps, if it has any or can list them for modules of `format`.
    pub(crate) fn stepwise(&self, format: Format) -> Result<Option<Subject>> {
        match self {
            Subject::Tool(tool) => Ok(tool.stepwise(format)?.map(Subject::Tool)),
            Subject::Given(_) | Subject::Driver(_) => Ok(None),
            _ => Ok(Some(self.clone())),
        }
    }

    /// The subject with only the step that `step` names, if it has that.
    pub(crate) fn only_step(&self, step: &str, format: Format) -> Result<Option<Subject>> {
        let Some(stepwise) = self.stepwise(format)? else { return Ok(None) };
        let wanted = stepwise.tool().map_or(step, |tool| tool.step_name(step));
        let exact = stepwise.tool().and_then(|tool| tool.steps.iter().position(|own| own == step));
        let index = exact.or_else(|| stepwise.steps().iter().position(|own| own == wanted));
        Ok(index.map(|index| stepwise.part(index..index + 1)))
    }

    /// Fails if the subject cannot work on modules of this dialect. A tool is tried out, once for each format.
    pub fn try_on(&self, dialect: Dialect) -> Result<()> {
        self.try_on_target(dialect, "")
    }

    /// The same for modules like `module`. Some tools take only those of their own target.
    pub fn try_on_module(&self, module: &Module) -> Result<()> {
        self.try_on_target(module.dialect, &module.symbols[module.triple])
    }

    pub(crate) fn try_on_target(&self, dialect: Dialect, triple: &str) -> Result<()> {
        if let Some(pass) = self.passes().iter().find(|pass| !pass.accepts(dialect)) {
            let language = match dialect {
                Dialect::Llvm => "LLVM IR",
                Dialect::Dxc => "DXC's LLVM 3.7",
                Dialect::Spirv => "SPIR-V",
            };
            return Err(Error::Usage(format!("`{pass}` does not run on {language}")));
        }
        match self {
            Subject::Tool(tool) => tool.try_on(Format::of(dialect), triple),
            Subject::Driver(driver) if dialect == Dialect::Spirv => driver.support().map(drop),
            Subject::Driver(_) => Err(Error::Usage("a driver takes only SPIR-V".into())),
            _ => Ok(()),
        }
    }

    /// The format to fuzz it in, if none is named: the first that it takes, and for a tool the first that it also survives.
    pub fn usual_format(&self) -> Result<Format> {
        if let Subject::Driver(_) = self {
            return self.try_on(Dialect::Spirv).map(|()| Format::Spirv);
        }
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

    /// What a tool says to a module that it took earlier, if it has stopped working. For the end of a run.
    pub(crate) fn health(&self) -> Result<Option<String>> {
        let Some(tool) = self.tool() else { return Ok(None) };
        match tool.check_health() {
            Ok(()) | Err(Error::Interrupted) => Ok(tool.broken().map(str::to_owned)),
            Err(error) => Err(error),
        }
    }

    /// How often a module comes back for validation: after each built-in pass, never from a driver, and otherwise once.
    pub(crate) fn stages(&self) -> usize {
        match self {
            Subject::Passes(passes) => passes.len(),
            Subject::Driver(_) => 0,
            _ => 1,
        }
    }

    pub(crate) fn apply(&self, stage: usize, input: &Source) -> Result<Applied> {
        Ok(match self {
            Subject::Passes(passes) => in_process(input, |module| Some(passes[stage].run(module))),
            Subject::Function { run, .. } => in_process(input, |module| {
                run(module);
                None
            }),
            Subject::Tool(tool) => tool.apply(input)?,
            Subject::Driver(_) => in_process(input, |_| None),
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
        Err(panic) => Applied { made: Made::Fault(crash(&panic)), outcome: None, log: panic.to_string() },
    }
}

fn crash(panic: &Panic) -> Fault {
    // Line numbers and folders change from one build to the next.
    let file = panic.file.rsplit('/').next().unwrap_or_default();
    let origin = Origin::Site(format!("panic in {file}: {}", diagnosis::stable_message(&panic.message)));
    Fault::new(Verdict::Crash, &format!("panic in {file}: {}", panic.message), panic.to_string()).with_origin(origin)
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Subject::Tool(tool) => tool.command_line().fmt(f),
            Subject::Driver(driver) => f.write_str(&driver.name),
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
