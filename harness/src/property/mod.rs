//! The library's front door: "this pass keeps the meaning of every module", as a property for tests and fuzzers.

mod bytes;
pub mod own;

use std::cell::RefCell;
use std::fmt;

use passproof_generate::{self as generate, Options, Profile};
use passproof_ir::{Dialect, Module};
use passproof_passes::Pass;
use passproof_record::{Finding, markdown};
use passproof_reduce::Budget;

pub use self::bytes::mutate;
use crate::error::Error;
use crate::failure::Failure;
use crate::judge::{Judge, Settings};
use crate::source::dialect_of;
use crate::subject::{Applied, Made, Subject, format_of};
use crate::{Conclusion, Verdict, compare, reducing};

/// Checks a pass on generated modules.
///
/// ```
/// use passproof_harness::Property;
/// use passproof_harness::ir::{Dialect, Module};
///
/// fn my_pass(module: &mut Module) {
///     // Your rewrites.
/// }
///
/// Property::of_function("my-pass", Dialect::Llvm, my_pass).assert_seeds(0..100);
/// ```
///
/// Under `cargo fuzz`, call [`Property::assert_bytes`] from the target.
#[derive(Clone, Debug)]
pub struct Property {
    pub subject: Subject,
    /// What to generate.
    pub options: Options,
}

/// Why a property does not hold. It prints as a report with the reduced module before and after.
pub enum Refutation {
    Finding(Box<Finding>),
    /// No module was well defined on any input, or passproof itself is at fault.
    Unchecked(String),
    Error(Error),
}

thread_local! {
    static JUDGE: RefCell<Judge> = RefCell::new(Judge::new(Settings::for_fuzzing(None)));
}

impl Property {
    pub fn of_function(name: &str, dialect: Dialect, pass: impl Fn(&mut Module) + Send + Sync + 'static) -> Property {
        Property { subject: Subject::function(name, pass), options: Options { dialect, ..Options::default() } }
    }

    /// Built-in passes in order, on modules that lean toward what the first one rewrites.
    pub fn of_passes(passes: &[Pass]) -> Property {
        let profile = passes.first().and_then(|pass| pass.name().parse::<Profile>().ok()).unwrap_or_default();
        let dialect = passes.first().map(format_of).map_or(Dialect::Llvm, dialect_of);
        Property {
            subject: Subject::Passes(passes.to_vec()),
            options: Options { dialect, profile, ..Options::default() },
        }
    }

    /// Checks one valid module. Says whether any values were compared.
    pub fn check_module(&self, module: Module, seed: u64) -> Result<bool, Refutation> {
        JUDGE.with_borrow_mut(|judge| {
            let before = module.into();
            let judgement = judge.judge(&self.subject, &before, seed).map_err(Refutation::Error)?;
            let mut compared = false;
            for ruling in judgement.rulings.iter().filter(|ruling| ruling.function != compare::GLOBALS) {
                compared |= ruling.conclusion.verdict() < Verdict::Unknown;
                if let Conclusion::Unknown { cause: Judge::OWN_FAULT | Judge::INVALID_INPUT, reason } =
                    &ruling.conclusion
                {
                    return Err(Refutation::Unchecked(format!(
                        "{reason}\n{}",
                        passproof_formats::text(&before.module)
                    )));
                }
            }
            let Some(failure) = Failure::of(&self.subject, before, seed, judgement) else { return Ok(compared) };
            let failure = judge.blame(failure).map_err(Refutation::Error)?;
            let (finding, _) = reducing::finding(failure, &self.subject, judge.settings(), Budget::FINDING)
                .map_err(Refutation::Error)?;
            Err(Refutation::Finding(Box::new(finding)))
        })
    }

    /// Checks the module of each seed.
    pub fn check_seeds(&self, seeds: impl IntoIterator<Item = u64>) -> Result<(), Refutation> {
        let mut compared = false;
        for seed in seeds {
            compared |= self.check_module(generate::from_seed(seed, &self.options), seed)?;
        }
        if compared { Ok(()) } else { Err(Refutation::Unchecked("no module could be compared".into())) }
    }

    /// Checks the module that a fuzzer's bytes stand for. Those of a valid file stand for that file's module.
    pub fn check_bytes(&self, bytes: &[u8]) -> Result<(), Refutation> {
        self.module_of(bytes).map_or(Ok(()), |module| self.check_module(module, bytes.len() as u64).map(drop))
    }

    fn module_of(&self, bytes: &[u8]) -> Option<Module> {
        Some(bytes::module(bytes, &self.options)).filter(|module| self.subject.try_on(module.dialect).is_ok())
    }

    /// [`Property::check_seeds`], panicking with the report.
    #[track_caller]
    pub fn assert_seeds(&self, seeds: impl IntoIterator<Item = u64>) {
        assert_holds(self.check_seeds(seeds));
    }

    /// [`Property::check_bytes`], panicking with the report.
    #[track_caller]
    pub fn assert_bytes(&self, bytes: &[u8]) {
        assert_holds(self.check_bytes(bytes));
    }

    /// [`Property::assert_bytes`], then `forget_coverage`, and then the subject once more. A fuzzer whose counters that
    /// clears is guided by the subject alone.
    #[track_caller]
    pub fn assert_bytes_guided(&self, bytes: &[u8], forget_coverage: impl FnOnce()) {
        let Some(module) = self.module_of(bytes) else { return forget_coverage() };
        assert_holds(self.check_module(module.clone(), bytes.len() as u64).map(drop));
        forget_coverage();
        (0..self.subject.stages()).try_fold(module.into(), |input, stage| match self.subject.apply(stage, &input) {
            Ok(Applied { made: Made::Module(output), .. }) => Some(output),
            _ => None,
        });
    }
}

#[track_caller]
fn assert_holds(checked: Result<(), Refutation>) {
    if let Err(refutation) = checked {
        panic!("\n{refutation}");
    }
}

impl fmt::Display for Refutation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Refutation::Finding(finding) => f.write_str(&markdown::for_tracker(finding)),
            Refutation::Unchecked(reason) => f.write_str(reason),
            Refutation::Error(error) => error.fmt(f),
        }
    }
}

/// The same as `Display`, since this is what `unwrap` and test harnesses show.
impl fmt::Debug for Refutation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Refutation {}
