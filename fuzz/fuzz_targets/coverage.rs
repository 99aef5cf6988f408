//! Shows libFuzzer what the pass covers, and nothing else.
//!
//! To libFuzzer nearly every module is new in the generator or the interpreter. It would keep them all, and spend most of
//! its time on ranking them.

/// Sets all of libFuzzer's counters to zero.
pub fn forget() {
    #[cfg(all(fuzzing, target_os = "linux"))]
    {
        // The instrumentation declares these symbols too, and would rename its own if ours had the same name in LLVM.
        // The first byte keeps the names apart, and is dropped from the symbol.
        unsafe extern "C" {
            #[link_name = "\x01__start___sancov_cntrs"]
            static mut START: u8;
            #[link_name = "\x01__stop___sancov_cntrs"]
            static mut STOP: u8;
        }
        let (start, stop) = (&raw mut START, &raw mut STOP);
        // SAFETY: the linker defines these two around the writable section of byte counters. libFuzzer zeroes the same
        // range before each run, and reads it only after this thread has returned to it.
        unsafe { start.write_bytes(0, stop.addr() - start.addr()) };
    }
}
