//! The properties of passproof's own parts. The `cargo fuzz` targets and the tests both check these.

use std::fmt;

use arbitrary::{Arbitrary, Unstructured};
use passproof_formats::{Format, ReadOptions, read, text, write};
use passproof_ir::{Dialect, Module};
use passproof_passes::Pass;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::{Case, Property, assert_holds, case};
use crate::campaign::Plan;
use crate::compare::{self, RunError, RunOptions};
use crate::error::Error;
use crate::soak::Config;

/// The built-in pass of this name keeps behaviour and meets its contract.
///
/// # Panics
///
/// If there is no such pass. The functions below panic if their property does not hold.
pub fn pass(name: &str) -> Property {
    Property::of_passes(&[name.parse::<Pass>().unwrap_or_else(|error| panic!("{error}"))])
}

/// Built-in passes in some order, which the first two bytes choose, and a case for them.
pub struct Pipeline {
    /// That the passes keep behaviour and meet their contracts.
    pub property: Property,
    /// A module in their dialect.
    pub case: Case<()>,
}

impl<'a> Arbitrary<'a> for Pipeline {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Pipeline> {
        let (mut subjects, options) = Plan::default().draw(&mut SmallRng::seed_from_u64(u16::arbitrary(input)?.into()));
        let case = Case::of_bytes(input.bytes(input.len())?, &options);
        Ok(Pipeline { property: Property { subject: subjects.remove(0), options }, case })
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let passes: Vec<_> = self.property.subject.passes().iter().map(Pass::to_string).collect();
        write!(f, "; --pass {}\n{:?}", passes.join(","), self.case)
    }
}

/// A reader takes any bytes without a panic, and what it finds valid survives being written and read.
pub fn reader(format: Format, bytes: &[u8]) {
    if let Err(error) = read(bytes, format, &ReadOptions::default()) {
        assert!(error.render("input", bytes).starts_with("error"));
    } else if let Some(module) = case::valid_module(bytes, format) {
        assert_holds(round_trip(module.dialect).check_module(module, 0).map(drop));
    }
}

/// Any JSON that reads as an input runs, or is refused.
// Inlined, so that the JSON parser is compiled into the fuzz target, where it is instrumented.
#[inline]
pub fn json_input(bytes: &[u8]) {
    const MODULE: &str = "@g = global [3 x half] zeroinitializer
        define i65 @f(i65 %x, <2 x float> %v, ptr %p, {ptr, i1} %s) {
          %h = load half, ptr @g
          store half %h, ptr %p
          ret i65 %x
        }";
    let Ok(input) = serde_json::from_slice(bytes) else { return };
    let module = case::valid_module(MODULE.as_bytes(), Format::Llvm).expect("the module is valid");
    match compare::run(&module, RunOptions { input: Some(input), ..RunOptions::default() }) {
        Ok(execution) => assert!(execution.to_string().ends_with("instructions")),
        Err(error) => assert!(matches!(error, RunError::Input(_) | RunError::Unsupported(_)), "{error}"),
    }
}

/// Any text is a configuration for `soak`, or gets a message. No tool that it names is run.
pub fn configuration(bytes: &[u8]) {
    if let Err(error) = Config::parse_text("passproof.toml".as_ref(), String::from_utf8_lossy(bytes).into()) {
        assert!(matches!(error, Error::Usage(_)) && !error.to_string().is_empty());
    }
}

/// A module that is written and read is the same module.
pub fn round_trip(dialect: Dialect) -> Property {
    Property::of_function("write-then-read", dialect, |module| {
        let once = reread(module);
        let [first, second] = [text(&once), text(&reread(&once))];
        // The words of an unknown instruction hold whichever ids they happen to name, so the numbers may go on changing.
        let is_renumbered = first.contains("OpUnknown(") && first.lines().count() == second.lines().count();
        assert!(first == second || is_renumbered, "a second round trip changes the module");
        assert_eq!(once.inst_count(), module.inst_count(), "instructions came or went");
        *module = once;
    })
}

fn reread(module: &Module) -> Module {
    let written = write(module);
    let reread = read(&written, Format::of(module.dialect), &ReadOptions::default());
    reread.unwrap_or_else(|error| panic!("{}", error.render("written", &written)))
}
