//! Runs other programs, which may crash, hang, flood their output or leave children behind.
//!
//! Their streams are files, so no pipe can fill up or be held open. Each has a process group of its own, which is
//! killed when it ends.

mod reaper;
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod unwind;
mod worker;

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use passproof_record::{AtPath, CommandLine};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use tempfile::TempDir;

pub use self::worker::Worker;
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
    /// Whatever else it printed. Of a long text, the start and the end.
    pub log: String,
}

impl Finished {
    pub fn succeeded(&self) -> bool {
        self.end == End::Exited(0)
    }
}

/// One function on the stack of a crash.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    pub function: Option<String>,
    /// The name of the executable or library.
    pub file: String,
    /// From where that is loaded.
    pub offset: Option<u64>,
}

impl Frame {
    /// How many are taken. Only a recursion without end has as many.
    pub const MOST: usize = 256;
}

/// Runs `line` on `input`. The names of its files end in `extension`.
pub fn run(line: &CommandLine, input: &[u8], extension: &str, timeout: Duration) -> Result<Finished> {
    Job::new(line, input, extension, timeout)?.run(LOG_BYTES)
}

/// A program with its files.
pub struct Job<'a> {
    line: &'a CommandLine,
    timeout: Duration,
    /// How large its output and its log may grow.
    limit: u64,
    folder: TempDir,
    input: PathBuf,
    output: PathBuf,
    log: PathBuf,
}

impl<'a> Job<'a> {
    pub fn new(line: &'a CommandLine, bytes: &[u8], extension: &str, timeout: Duration) -> Result<Job<'a>> {
        let folder = tempfile::Builder::new().prefix("passproof-").tempdir().at(&std::env::temp_dir())?;
        let [input, output, log] = ["in", "out", "log"].map(|name| folder.path().join(name).with_extension(extension));
        fs::write(&input, bytes).at(&input)?;
        Ok(Job { line, timeout, limit: OUTPUT_BYTES + GROWTH * bytes.len() as u64, folder, input, output, log })
    }

    /// Runs it, and keeps all that it prints.
    pub fn run_with_whole_log(self) -> Result<Finished> {
        self.run(self.limit)
    }

    fn run(&self, log_bytes: u64) -> Result<Finished> {
        let mut child = self.command()?.spawn().map_err(|cause| self.not_started(cause))?;
        // The child is not reaped yet, so that no other process can take the number of its group.
        let (id, options) = (Pid::from_child(&child), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
        let supervised = self.supervise(&child, || _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(id), options)));
        let status = child.wait().map_err(|cause| self.not_started(cause))?;
        let ((), timed_out) = supervised?;
        let end = match status.code() {
            _ if self.floods() => End::Flooded,
            Some(code) => End::Exited(code),
            None if timed_out => End::TimedOut,
            None => End::Signalled(status.signal().unwrap_or_default()),
        };
        let has_output = matches!(end, End::Exited(_)) && self.output.is_file();
        let output = if has_output { fs::read(&self.output).at(&self.output)? } else { Vec::new() };
        // The folder's name is random, and equal failures should have equal messages.
        let log = String::from_utf8_lossy(&both_ends(&self.log, log_bytes).at(&self.log)?)
            .replace(&format!("{}/", self.folder.path().display()), "");
        Ok(Finished { end, output, log })
    }

    /// Runs it as a debugger would, and gives the innermost frames of its crash. There are none if it does not crash,
    /// or if the system does not let it be traced.
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    pub fn trace(self) -> Result<Vec<Frame>> {
        let command = self.command()?;
        // When the thread that traces ends, the system lets go of whatever is left.
        let traced = || {
            let mut tracer = pete::Ptracer::new();
            let child = tracer.spawn(command).ok()?;
            Some((self.supervise(&child, || unwind::at_first_crash(&mut tracer)), child))
        };
        let Ok(Some((supervised, mut child))) = thread::scope(|scope| scope.spawn(traced).join()) else {
            return Ok(Vec::new());
        };
        // The tracer may have reaped it.
        _ = child.wait();
        Ok(supervised?.0.unwrap_or_default())
    }

    #[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
    pub fn trace(self) -> Result<Vec<Frame>> {
        Ok(Vec::new())
    }

    fn command(&self) -> Result<Command> {
        let log = File::create(&self.log).at(&self.log)?;
        let stdout = if self.line.mentions("{out}") { log.try_clone() } else { File::create(&self.output) };
        let stdin =
            if self.line.mentions("{in}") { Stdio::null() } else { File::open(&self.input).at(&self.input)?.into() };
        let words = self.line.filled(&self.input.to_string_lossy(), &self.output.to_string_lossy());
        let (program, arguments) = words.split_first().ok_or(passproof_record::Error::EmptyCommand)?;
        let mut command = Command::new(program);
        command.args(arguments).stdin(stdin).stdout(stdout.at(&self.output)?).stderr(log).process_group(0);
        // LLVM takes a second to put line numbers on a stack trace, and names the functions without them.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1").env("RUST_BACKTRACE", "1");
        Ok(command)
    }

    /// Stops `child` if it must be while `wait` runs, and then kills what is left of its group. Gives what `wait` does,
    /// and whether the time ran out.
    fn supervise<T>(&self, child: &Child, wait: impl FnOnce() -> T) -> Result<(T, bool)> {
        let (group, started) = (Pid::from_child(child), Instant::now());
        // Failing to kill means that nothing is left to kill.
        let kill = || _ = kill_process_group(group, Signal::KILL);
        let _entry = reaper::Entry::new(group, self.folder.path()).inspect_err(|_| kill()).at(&std::env::temp_dir())?;
        let (running, ended) = mpsc::channel::<()>();
        let outcome = thread::scope(|scope| {
            let watchdog = scope.spawn(move || {
                while ended.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                    let late = started.elapsed() > self.timeout;
                    if late || self.floods() || interrupt::requested() {
                        kill();
                        return late;
                    }
                }
                false
            });
            let result = wait();
            drop(running);
            (result, watchdog.join().unwrap_or(false))
        });
        kill();
        if interrupt::requested() { Err(Error::Interrupted) } else { Ok(outcome) }
    }

    fn floods(&self) -> bool {
        [&self.output, &self.log].iter().any(|path| path.metadata().is_ok_and(|it| it.len() > self.limit))
    }

    fn not_started(&self, cause: io::Error) -> Error {
        Error::Start { program: self.line.words().first().cloned().unwrap_or_default(), cause }
    }
}

/// At most `limit` bytes of a file. A program's first error and its last words both matter.
fn both_ends(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    if file.metadata()?.len() > limit {
        file.by_ref().take(limit / 2).read_to_end(&mut bytes)?;
        bytes.extend(b"\n...\n");
        file.seek(SeekFrom::End(-((limit / 2) as i64)))?;
    }
    file.take(limit).read_to_end(&mut bytes)?;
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
