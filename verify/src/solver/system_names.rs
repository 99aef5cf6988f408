/// What package managers call Z3's library. The build script reads this file too.
const SYSTEM_NAMES: &[&str] =
    &["libz3.so", "libz3.so.4", "libz3.dylib", "/opt/homebrew/lib/libz3.dylib", "/usr/local/lib/libz3.dylib"];
