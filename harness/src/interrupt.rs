//! The request to stop at once. It is global because signals are.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

/// `timeout` and job runners send one signal twice in a row, and that is no impatience.
const ECHO: Duration = Duration::from_millis(500);

static REQUESTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(Arc::default);

/// From now on SIGINT and SIGTERM kill the running tools, and make runs return what they have. Another one, a second
/// later, ends the process.
pub fn catch_signals() -> std::io::Result<()> {
    let impatient = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register_conditional_default(signal, Arc::clone(&impatient))?;
        signal_hook::flag::register(signal, Arc::clone(&REQUESTED))?;
    }
    thread::Builder::new().spawn(move || {
        while !impatient.load(Ordering::Relaxed) {
            let was_requested = requested();
            thread::sleep(ECHO);
            impatient.store(was_requested, Ordering::Relaxed);
        }
    })?;
    Ok(())
}

pub fn requested() -> bool {
    REQUESTED.load(Ordering::Relaxed)
}
