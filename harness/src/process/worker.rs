//! A program that stays, and answers one request after another over its standard input, which is a socket.

use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use passproof_record::AtPath;
use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use super::{End, Finished, LOG_BYTES, TICK, both_ends, reaper};
use crate::error::{Error, Result};
use crate::interrupt;

const LOG_FILE: &str = "log";

pub struct Worker {
    child: Child,
    socket: UnixStream,
    log: File,
    /// When the request at hand runs out of time.
    deadline: Instant,
    _entry: reaper::Entry,
    folder: TempDir,
}

impl Worker {
    pub fn start(mut command: Command) -> Result<Worker> {
        let folder = tempfile::Builder::new().prefix("passproof-").tempdir().at(&std::env::temp_dir())?;
        let mut start = || {
            let log = File::options().create(true).append(true).open(folder.path().join(LOG_FILE))?;
            let (socket, theirs) = UnixStream::pair()?;
            socket.set_read_timeout(Some(TICK))?;
            socket.set_write_timeout(Some(TICK))?;
            command.stdin(OwnedFd::from(theirs)).stdout(log.try_clone()?).stderr(log.try_clone()?).process_group(0);
            let child = command.spawn()?;
            Ok((reaper::Entry::new(Pid::from_child(&child), folder.path())?, child, socket, log))
        };
        let (entry, child, socket, log) = start()
            .map_err(|cause| Error::Start { program: command.get_program().to_string_lossy().into_owned(), cause })?;
        Ok(Worker { child, socket, log, deadline: Instant::now(), _entry: entry, folder })
    }

    /// Sends a request, and lets `receive` read the answer. If that fails, the worker is of no more use but for [`Worker::end`].
    pub fn ask<T>(
        &mut self,
        request: &[u8],
        timeout: Duration,
        receive: impl FnOnce(&mut Worker) -> io::Result<T>,
    ) -> io::Result<T> {
        self.deadline = Instant::now() + timeout.min(Duration::from_secs(u32::MAX.into()));
        // What it prints is kept for one request only.
        self.log.set_len(0)?;
        self.write_all(request)?;
        receive(self)
    }

    /// How it ended, after a request failed with `error`.
    pub fn end(mut self, error: &io::Error) -> Result<Finished> {
        // Its socket closes only as it dies, so this changes the status of a worker that is stuck and of no other.
        self.kill();
        let path = self.folder.path().join(LOG_FILE);
        let status = self.child.wait().at(&path)?;
        let end = match status.code() {
            _ if interrupt::requested() => return Err(Error::Interrupted),
            _ if error.kind() == io::ErrorKind::TimedOut => End::TimedOut,
            Some(code) => End::Exited(code),
            None => End::Signalled(status.signal().unwrap_or_default()),
        };
        Ok(Finished {
            end,
            output: Vec::new(),
            log: String::from_utf8_lossy(&both_ends(&path, LOG_BYTES).at(&path)?).into_owned(),
        })
    }

    /// What it has printed since the last request.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&both_ends(&self.folder.path().join(LOG_FILE), LOG_BYTES).unwrap_or_default())
            .into_owned()
    }

    fn kill(&mut self) {
        // Once it is reaped, another process may have its number.
        if matches!(self.child.try_wait(), Ok(None)) {
            _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        }
    }

    fn patiently(&mut self, mut transfer: impl FnMut(&mut UnixStream) -> io::Result<usize>) -> io::Result<usize> {
        loop {
            match transfer(&mut self.socket) {
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
                other => return other,
            }
            if Instant::now() > self.deadline || interrupt::requested() {
                return Err(io::ErrorKind::TimedOut.into());
            }
        }
    }
}

impl Read for Worker {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        self.patiently(|socket| socket.read(bytes))
    }
}

impl Write for Worker {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.patiently(|socket| socket.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.kill();
        _ = self.child.wait();
    }
}
