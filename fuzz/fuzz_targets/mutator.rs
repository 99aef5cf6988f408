//! Lets libFuzzer mutate the module as well as the bytes that make it.

use passproof_harness::property::{mutate, unmutated_len};

libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(buffer, size, most, seed).unwrap_or_else(|| {
        let size = unmutated_len(&buffer[..size]);
        libfuzzer_sys::fuzzer_mutate(buffer, size, most)
    })
});
