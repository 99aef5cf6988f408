#![no_main]

use passproof_harness::formats::Format;
use passproof_harness::property::own;

mod mutator;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| own::round_trip(Format::Llvm, bytes));
