//! Catches the panics of code under test, without the message that Rust would print.

use std::cell::{Cell, RefCell};
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

#[derive(Clone, Debug, Default)]
pub(crate) struct Panic {
    pub message: String,
    pub file: String,
    pub line: u32,
}

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static CAUGHT: RefCell<Panic> = RefCell::default();
}

pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(install_hook);
    let outer = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(outer);
    result.map_err(|_| CAUGHT.take())
}

/// Other panics still reach the hook that was there, which under libFuzzer aborts.
fn install_hook() {
    let previous = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !CATCHING.get() {
            return previous(info);
        }
        let (file, line) = info.location().map_or(("", 0), |location| (location.file(), location.line()));
        CAUGHT.set(Panic { message: info.payload_as_str().unwrap_or_default().into(), file: file.into(), line });
    }));
}

impl std::fmt::Display for Panic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "panicked at {}:{}: {}", self.file, self.line, self.message)
    }
}
