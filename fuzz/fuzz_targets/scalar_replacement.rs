#![no_main]

use passproof_harness::property::own;

mod coverage;
mod mutator;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| own::pass("scalar-replacement", bytes, coverage::forget));
