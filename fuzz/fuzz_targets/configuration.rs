#![no_main]

use passproof_harness::property::own;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| own::configuration(bytes));
