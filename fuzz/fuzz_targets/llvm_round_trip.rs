#![no_main]

use libfuzzer_sys::Corpus;
use passproof_harness::property::{Case, Llvm, own};

mod mutator;

libfuzzer_sys::fuzz_target!(|case: Case<Llvm>| -> Corpus {
    if own::round_trip(case.module.dialect).fuzz_case(&case) { Corpus::Keep } else { Corpus::Reject }
});
