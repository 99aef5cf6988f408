//! The properties of passproof's own parts. The `cargo fuzz` targets and the tests both check these.

use passproof_formats::{Format, ReadOptions, read, text, write};
use passproof_ir::{Dialect, Module};
use passproof_passes::Pass;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::{Property, assert_holds, bytes};
use crate::campaign::Plan;
use crate::compare::{self, RunError, RunOptions};
use crate::error::Error;
use crate::soak::Config;
use crate::source::dialect_of;

/// The built-in pass of this name keeps behaviour and meets its contract.
///
/// # Panics
///
/// Like the others here, if the property does not hold.
pub fn pass(name: &str, bytes: &[u8], forget_coverage: fn()) {
    let pass: Pass = name.parse().unwrap_or_else(|error| panic!("{error}"));
    Property::of_passes(&[pass]).assert_bytes_guided(bytes, forget_coverage);
}

/// So does the pipeline that the first two bytes choose.
pub fn pipeline(bytes: &[u8], forget_coverage: fn()) {
    let (&choice, bytes) = bytes.split_first_chunk().unwrap_or((&[0; 2], &[]));
    let (subject, options) = Plan::default().draw(&mut SmallRng::seed_from_u64(u16::from_le_bytes(choice).into()));
    Property { subject, options }.assert_bytes_guided(bytes, forget_coverage);
}

/// A generated module that is written and read is the same module.
pub fn round_trip(format: Format, bytes: &[u8]) {
    rereading(dialect_of(format)).assert_bytes(bytes);
}

/// A reader takes any bytes without a panic, and what it finds valid survives being written and read.
pub fn reader(format: Format, bytes: &[u8]) {
    if let Err(error) = read(bytes, format, &ReadOptions::default()) {
        assert!(error.render("input", bytes).starts_with("error"));
    } else if let Some(module) = bytes::valid_module(bytes, format) {
        assert_holds(rereading(module.dialect).check_module(module, 0).map(drop));
    }
}

/// Any JSON that reads as an input runs, or is refused.
pub fn json_input(bytes: &[u8]) {
    const MODULE: &str = "@g = global [3 x half] zeroinitializer
        define i65 @f(i65 %x, <2 x float> %v, ptr %p, {ptr, i1} %s) {
          %h = load half, ptr @g
          store half %h, ptr %p
          ret i65 %x
        }";
    let Ok(input) = serde_json::from_slice(bytes) else { return };
    let module = bytes::valid_module(MODULE.as_bytes(), Format::Llvm).expect("the module is valid");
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

fn rereading(dialect: Dialect) -> Property {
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
