//! Holds the passes to the differential, contract and proof checks, and to nothing else: no test here knows what a
//! pass's output looks like. `cargo mutants` measures the strength of those checks with this target.

mod contracts;
mod generated;
mod padding;
mod readable;
mod splitting;
#[cfg(feature = "prove")]
mod templates;

use passproof_formats::{Format, ReadOptions, read, text};
use passproof_harness::Subject;
use passproof_harness::internal::{Judge, Judgement, Source};
use passproof_ir::{Module, validate};
use passproof_passes::Pass;

fn parse(text: &str) -> Module {
    let module = read(text.as_bytes(), Format::Llvm, &ReadOptions::default());
    let module = module.unwrap_or_else(|error| panic!("{error}\n{text}"));
    validate(&module).unwrap_or_else(|problems| panic!("{}\n{text}", problems[0]));
    module
}

/// Fails unless the output of `pass` is valid, meets the contract and shows no other behaviour than `before`.
fn judged(judge: &mut Judge, pass: Pass, before: &Source, seed: u64) -> Judgement {
    let judgement = judge.judge(&Subject::Passes(vec![pass]), before, seed).unwrap();
    for ruling in &judgement.rulings {
        let is_ours = judgement.unjudged(&ruling.function).is_some_and(|it| it.why.as_regression().is_none());
        assert!(ruling.fault().is_none() && !is_ours, "{pass}, seed {seed}: {ruling:?}\n{}", text(&before.module));
    }
    judgement
}
