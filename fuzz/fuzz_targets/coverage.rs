//! Shows libFuzzer what the pass covers, and nothing else.
//!
//! To libFuzzer nearly every module is new in the generator or the interpreter. It would keep them all, and spend most of
//! its time on ranking them.

/// Sets all of libFuzzer's counters to zero.
pub fn forget() {
    #[cfg(all(fuzzing, target_os = "linux"))]
    {
        unsafe extern "C" {
            static mut __start___sancov_cntrs: u8;
            static mut __stop___sancov_cntrs: u8;
        }
        let (start, stop) = (&raw mut __start___sancov_cntrs, &raw mut __stop___sancov_cntrs);
        // SAFETY: the linker defines these two around the writable section of byte counters. libFuzzer zeroes the same
        // range before each run, and reads it only after this thread has returned to it.
        unsafe { start.write_bytes(0, stop.addr() - start.addr()) };
    }
}
