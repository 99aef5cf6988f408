#![no_main]

use libfuzzer_sys::Corpus;
use passproof_harness::property::own::Pipeline;

mod mutator;

libfuzzer_sys::fuzz_target!(|pipeline: Pipeline| -> Corpus {
    if pipeline.property.fuzz_case(&pipeline.case) { Corpus::Keep } else { Corpus::Reject }
});
