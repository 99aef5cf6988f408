//! Lets libFuzzer mutate the module as well as the bytes that make it.

libfuzzer_sys::fuzz_mutator!(|buffer: &mut [u8], size: usize, most: usize, seed: u32| {
    let mutated = passproof_harness::property::mutate(buffer, size, most, seed);
    mutated.unwrap_or_else(|| libfuzzer_sys::fuzzer_mutate(buffer, size, most))
});
