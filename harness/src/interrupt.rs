//! The request to stop at once. It is global because signals are.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use crate::Status;

/// How long a run gets to save and print what it has.
const GRACE: Duration = Duration::from_millis(700);

static REQUESTED: AtomicBool = AtomicBool::new(false);

/// From now on SIGINT and SIGTERM kill the running tools, and make runs return what they have. If that takes too long,
/// as it can in a proof, the process ends anyway: its findings are on disk, and its record says that it is not complete.
pub fn catch_signals() -> std::io::Result<()> {
    let mut signals = Signals::new([SIGINT, SIGTERM])?;
    thread::Builder::new().spawn(move || {
        if signals.forever().next().is_some() {
            REQUESTED.store(true, Ordering::Relaxed);
            thread::sleep(GRACE);
            _ = writeln!(std::io::stderr(), "The run was interrupted.");
            signal_hook::low_level::exit(Status::Inconclusive.exit_code().into());
        }
    })?;
    Ok(())
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
