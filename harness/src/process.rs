//! Runs other programs, which may crash, hang, flood their output or leave children behind.
//!
//! Their streams are files, so no pipe can fill up or be held open. Each has a process group of its own, which is
//! killed when it ends.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use passproof_record::{AtPath, CommandLine};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use crate::error::{Error, Result};
use crate::interrupt;

/// How often a running program is checked on.
const TICK: Duration = Duration::from_millis(20);
/// A program may write this much, and [`GROWTH`] times its input.
const OUTPUT_BYTES: u64 = 64 << 20;
const GROWTH: u64 = 32;
/// How much of a program's messages is kept.
const LOG_BYTES: u64 = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Exited(i32),
    Signalled(i32),
    TimedOut,
    Flooded,
}

#[derive(Clone, Debug)]
pub struct Finished {
    pub end: End,
    /// What it wrote to `{out}`, or else to standard output. Empty unless it exited.
    pub output: Vec<u8>,
    /// The start of whatever else it printed.
    pub log: String,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }
}

/// Runs `line` on `input`. The names of its files end in `extension`.
pub fn run(line: &CommandLine, input: &[u8], extension: &str, timeout: Duration) -> Result<Finished> {
    let folder = tempfile::Builder::new().prefix("passproof-").tempdir().at(&std::env::temp_dir())?;
    let [input_path, output_path, log_path] =
        ["in", "out", "log"].map(|name| folder.path().join(name).with_extension(extension));
    fs::write(&input_path, input).at(&input_path)?;
    let log = File::create(&log_path).at(&log_path)?;
    let stdout = if line.mentions("{out}") { log.try_clone() } else { File::create(&output_path) };
    let stdin = if line.mentions("{in}") { Stdio::null() } else { File::open(&input_path).at(&input_path)?.into() };

    let words = line.filled(&input_path.to_string_lossy(), &output_path.to_string_lossy());
    let (program, arguments) = words.split_first().ok_or_else(|| Error::Usage("the command is empty".into()))?;
    let failed = |cause| Error::Start { program: program.clone(), cause };
    let mut command = Command::new(program);
    command.args(arguments).stdin(stdin).stdout(stdout.at(&output_path)?).stderr(log).process_group(0);
    // LLVM takes a second to put line numbers on a stack trace, and names the functions without them.
    let child = command.env("LLVM_DISABLE_SYMBOLIZATION", "1").spawn().map_err(failed)?;

    let limit = OUTPUT_BYTES + GROWTH * input.len() as u64;
    let floods = || [&output_path, &log_path].iter().any(|path| path.metadata().is_ok_and(|it| it.len() > limit));
    let end = supervise(child, timeout, &floods).map_err(failed)?;
    if interrupt::requested() {
        return Err(Error::Interrupted);
    }
    let output = if matches!(end, End::Exited(_)) { start_of(&output_path, limit)? } else { Vec::new() };
    // The folder's name is random, and equal failures should have equal messages.
    let log =
        String::from_utf8_lossy(&start_of(&log_path, LOG_BYTES)?).replace(&format!("{}/", folder.path().display()), "");
    Ok(Finished { end, output, log })
}

/// Waits for `child`, stops it if it must be, and kills what it leaves behind.
fn supervise(mut child: Child, timeout: Duration, floods: &(impl Fn() -> bool + Sync)) -> io::Result<End> {
    let (group, started) = (Pid::from_child(&child), Instant::now());
    // Failing to kill means that nothing is left to kill.
    let kill = || _ = kill_process_group(group, Signal::KILL);
    let (running, ended) = mpsc::channel::<()>();
    let timed_out = thread::scope(|scope| {
        let watchdog = scope.spawn(move || {
            while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                let late = started.elapsed() > timeout;
                if late || floods() || interrupt::requested() {
                    kill();
                    return late;
                }
            }
            false
        });
        // The child is not reaped yet, so that no other process can take the number of its group.
        _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(group), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT));
        drop(running);
        watchdog.join().unwrap_or(false)
    });
    kill();
    let status = child.wait()?;
    Ok(match status.code() {
        _ if floods() => End::Flooded,
        Some(code) => End::Exited(code),
        None if timed_out => End::TimedOut,
        None => End::Signalled(status.signal().unwrap_or_default()),
    })
}

/// A file that was never written counts as empty.
fn start_of(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if path.is_file() {
        File::open(path).and_then(|file| file.take(limit).read_to_end(&mut bytes)).at(path)?;
    }
    Ok(bytes)
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            End::Exited(code) => write!(f, "exit status {code}"),
            End::Signalled(signal) => match signal_hook::low_level::signal_name(signal) {
                Some(name) => f.write_str(name),
                None => write!(f, "signal {signal}"),
            },
            End::TimedOut => f.write_str("it outran its time limit"),
            End::Flooded => f.write_str("it flooded its output"),
        }
    }
}
