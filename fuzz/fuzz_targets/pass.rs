//! What the targets of the built-in passes share.

/// Defines the target for the built-in pass of this name.
macro_rules! target {
    ($name:literal) => {
        use libfuzzer_sys::Corpus;
        use passproof_harness::generate::Options;
        use passproof_harness::property::{Case, CaseKind, own};

        struct ForThePass;

        impl CaseKind for ForThePass {
            fn options() -> Options {
                own::pass($name).options
            }
        }

        libfuzzer_sys::fuzz_target!(|case: Case<ForThePass>| -> Corpus {
            if own::pass($name).fuzz_case(&case) { Corpus::Keep } else { Corpus::Reject }
        });
    };
}
pub(crate) use target;
