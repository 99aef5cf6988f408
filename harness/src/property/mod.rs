//! The library's front door: "this pass keeps the meaning of every module", as a property for tests and fuzzers.

mod case;
pub mod own;

use std::cell::RefCell;
use std::fmt;
use std::thread::LocalKey;

use passproof_generate::{self as generate, Options, Profile};
use passproof_ir::{Dialect, Module};
use passproof_passes::Pass;
use passproof_record::{Finding, markdown};
use passproof_reduce::Budget;

pub use self::case::{Case, CaseKind, Llvm, Spirv, mutate, unmutated_len};
use crate::error::Error;
use crate::failure::Failure;
use crate::judge::Judge;
use crate::settings::Settings;
use crate::source::dialect_of;
use crate::subject::{Subject, format_of};
use crate::{Verdict, compare, reducing};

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
/// Under `cargo fuzz` or bolero, take a [`Case`] as the input and call [`Property::fuzz_case`] or
/// [`Property::assert_case`].
#[derive(Clone, Debug)]
pub struct Property {
    pub subject: Subject,
    /// What to generate.
    pub options: Options,
}

/// Why a property does not hold. It prints as a report with the reduced module before and after.
pub enum Refutation {
    Finding(Box<Finding>),
    /// Fewer than half of the modules could be compared, or passproof itself is at fault.
    Unchecked(String),
    Error(Error),
}

/// What came of checking a module that had no fault.
struct Effort {
    compared: bool,
    /// The instructions that were interpreted, over all inputs.
    executed: u64,
}

/// How many instructions a case in a fuzzer's corpus may execute, over all inputs, for each one that it has. A
/// generated case executes about 25.
const MOST_EXECUTED_PER_INSTRUCTION: u64 = 200;

thread_local! {
    static JUDGE: RefCell<Judge> = RefCell::new(Judge::new(Settings::for_fuzzing(None)));
    /// One mutant in fifty never ends. Waiting longer to be sure of that would take half of a fuzzer's time.
    static IMPATIENT_JUDGE: RefCell<Judge> = {
        let mut settings = Settings::for_fuzzing(None);
        settings.compare.most_fuel = 0;
        RefCell::new(Judge::new(settings))
    };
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
        self.judge(&JUDGE, module, seed).map(|effort| effort.compared)
    }

    fn judge(&self, judge: &'static LocalKey<RefCell<Judge>>, module: Module, seed: u64) -> Result<Effort, Refutation> {
        judge.with_borrow_mut(|judge| {
            let before = module.into();
            let judgement = judge.judge(&self.subject, &before, seed).map_err(Refutation::Error)?;
            if let Some(no_verdict) = judgement.unjudged.iter().find(|it| it.why.as_regression().is_none()) {
                let module = passproof_formats::text(&before.module);
                return Err(Refutation::Unchecked(format!("{}\n{module}", no_verdict.fault.reason)));
            }
            let mut on_code = judgement.rulings.iter().filter(|ruling| ruling.function != compare::GLOBALS);
            let compared = on_code.any(|ruling| ruling.conclusion.verdict() < Verdict::Unknown);
            let effort = Effort { compared, executed: judgement.executed };
            let failure =
                Failure::of(&self.subject, before, seed, judgement).filter(|it| it.fault.verdict.is_finding());
            let Some(failure) = failure else { return Ok(effort) };
            let failure = judge.blame(failure).map_err(Refutation::Error)?;
            let (finding, _) = reducing::finding(failure, &self.subject, judge.settings(), Budget::FINDING)
                .map_err(Refutation::Error)?;
            Err(Refutation::Finding(Box::new(finding)))
        })
    }

    /// Checks the module of each seed. At least half of them must be compared, or a pass that wrecks nearly all
    /// modules in a way that cannot be judged would pass.
    pub fn check_seeds(&self, seeds: impl IntoIterator<Item = u64>) -> Result<(), Refutation> {
        let (mut compared, mut all) = (0_u64, 0_u64);
        for seed in seeds {
            compared += u64::from(self.check_module(generate::from_seed(seed, &self.options), seed)?);
            all += 1;
        }
        if compared == 0 || compared < all.div_ceil(2) {
            return Err(Refutation::Unchecked(format!("only {compared} of {all} modules could be compared")));
        }
        Ok(())
    }

    /// Checks one case. It is an error if the subject does not read the case's dialect.
    pub fn check_case<K>(&self, case: &Case<K>) -> Result<(), Refutation> {
        self.judge_copy(&case.module, case.seed).map(drop)
    }

    /// Not generic, or it would be compiled into the fuzz target and instrumented with it.
    fn judge_copy(&self, module: &Module, seed: u64) -> Result<Effort, Refutation> {
        self.subject.try_on(module.dialect).map_err(Refutation::Error)?;
        self.judge(&IMPATIENT_JUDGE, module.clone(), seed)
    }

    /// Checks the [`Case`] that a fuzzer's bytes stand for under this property's options.
    pub fn check_bytes(&self, bytes: &[u8]) -> Result<(), Refutation> {
        self.check_case(&Case::<()>::of_bytes(bytes, &self.options))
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

    /// [`Property::check_case`], panicking with the report.
    #[track_caller]
    pub fn assert_case<K>(&self, case: &Case<K>) {
        assert_holds(self.check_case(case));
    }

    /// [`Property::assert_case`], and then whether a fuzzer should keep the case.
    ///
    /// It should not if nothing was compared or if the case runs for long, whatever it covered in the pass. Mutations of
    /// such a case are mostly like it, and would take up the fuzzer's time.
    #[track_caller]
    pub fn fuzz_case<K>(&self, case: &Case<K>) -> bool {
        self.fuzz_module(&case.module, case.seed)
    }

    #[track_caller]
    fn fuzz_module(&self, module: &Module, seed: u64) -> bool {
        let Effort { compared, executed } = assert_holds(self.judge_copy(module, seed));
        compared && executed <= MOST_EXECUTED_PER_INSTRUCTION * module.inst_count() as u64
    }
}

#[track_caller]
fn assert_holds<T>(checked: Result<T, Refutation>) -> T {
    match checked {
        Ok(result) => result,
        Err(refutation) => panic!("\n{refutation}"),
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
