//! A Vulkan driver as a subject. It lives in worker processes, so that its crashes and hangs are findings and the run goes on.

use std::borrow::Cow;
use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::process::Command;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use passproof_check::compare::Stopped;
use passproof_check::{Checked, Checker, Origin};
use passproof_generate::Features;
use passproof_record::{AtPath, CommandLine};
use passproof_vulkan::job::Results;
use passproof_vulkan::protocol::{self, Reply, Request};
use passproof_vulkan::{Connection, DeviceError, Job, Runner, Support};

use super::diagnosis::diagnose;
use super::{Made, Tool};
use crate::error::{Error, Result};
use crate::process::{self, End, Finished, Worker};
use crate::source::Source;
use crate::{Fault, Verdict, lock};

/// The argument with which this program is started as a worker. The name of the device follows it.
const SERVE: &str = "--serve-vulkan-device";
/// Drivers leak, so a worker is replaced after so many jobs.
const MOST_JOBS: u32 = 2000;
/// Opening a device is no part of any case, and is slow where libraries are first read from disk.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// In a search for a hang, a job counts as one after this long, or after a tenth of the time limit if that is more.
const SHORTEST_TIMEOUT: Duration = Duration::from_secs(1);
/// A cached shader would not be compiled by the driver under test, and a fuzzer's would push out the user's own.
const NO_CACHES: [(&str, &str); 2] = [("MESA_SHADER_CACHE_DISABLE", "true"), ("__GL_SHADER_DISK_CACHE", "0")];

/// Becomes a worker if the program was started as one, and otherwise returns. A program that has a [`Driver`] as its subject must
/// call this first.
pub fn serve_if_asked() {
    let mut arguments = std::env::args_os().skip(1);
    if let (Some(flag), Some(name)) = (arguments.next(), arguments.next())
        && flag == SERVE
    {
        for (variable, value) in NO_CACHES.into_iter().filter(|(variable, _)| std::env::var_os(variable).is_none()) {
            // SAFETY: this runs first in `main`, so no other thread can be reading the environment.
            #[allow(unsafe_code)]
            unsafe {
                std::env::set_var(variable, value)
            };
        }
        // It ends when nobody asks or listens any more.
        _ = io::stdin()
            .as_fd()
            .try_clone_to_owned()
            .and_then(|it| protocol::serve(&name.to_string_lossy(), File::from(it)));
        std::process::exit(0);
    }
}

/// The Vulkan device that has `name` in its name.
#[derive(Clone)]
pub struct Driver {
    pub name: String,
    /// For one job: a compilation with its runs.
    pub timeout: Duration,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    support: OnceLock<Arc<Support>>,
    /// There come to be as many as there are threads.
    idle: Mutex<Vec<Runner<Remote>>>,
}

/// A device in a worker, which is started anew whenever it has died.
struct Remote {
    name: String,
    support: Arc<Support>,
    timeout: Duration,
    worker: Option<Worker>,
    jobs: u32,
    /// What the driver printed during the last job that went wrong.
    log: String,
    /// Why the run cannot go on.
    error: Option<Error>,
}

impl Driver {
    pub fn new(name: String) -> Driver {
        Driver { name, timeout: Tool::DEFAULT_TIMEOUT, shared: Arc::default() }
    }

    /// What the device states of itself. Fails if there is none of that name.
    pub(crate) fn support(&self) -> Result<Arc<Support>> {
        if let Some(support) = self.shared.support.get() {
            return Ok(support.clone());
        }
        let runner = self.runner()?;
        let support = runner.connection.support.clone();
        lock(&self.shared.idle).push(runner);
        Ok(support)
    }

    /// The features of the generator that cannot be run on the device.
    pub(crate) fn lacks(&self) -> Result<Features> {
        let support = self.support()?;
        let unmet = Features::requiring(|needs| {
            !needs.capabilities.iter().all(|&capability| support.has(capability))
                || needs.extension.is_some_and(|name| !support.extensions.iter().any(|it| it == name))
        });
        Ok(unmet | Features::DEVICE_ADDRESSES)
    }

    pub(crate) fn version(&self) -> Option<String> {
        self.support().ok().map(|support| format!("{}\n{}", support.name, support.driver))
    }

    pub(super) fn hurried(&self) -> Driver {
        Driver { timeout: (self.timeout / 10).max(SHORTEST_TIMEOUT).min(self.timeout), ..self.clone() }
    }

    /// Holds the driver to what a module allows. Gives also what it printed as it failed.
    pub(crate) fn check(
        &self,
        checker: &mut Checker,
        source: &Source,
        is_as_written: bool,
        seed: u64,
    ) -> Result<(Checked, String)> {
        let mut runner = self.runner()?;
        (runner.connection.timeout, runner.binary) = (self.timeout, is_as_written.then(|| source.bytes().into_owned()));
        let checked = checker.check_executor(&source.module, &mut runner, seed);
        let (error, log) = (runner.connection.error.take(), std::mem::take(&mut runner.connection.log));
        lock(&self.shared.idle).push(runner);
        error.map_or(Ok((checked, log)), Err)
    }

    fn runner(&self) -> Result<Runner<Remote>> {
        if let Some(idle) = lock(&self.shared.idle).pop() {
            return Ok(idle);
        }
        let (worker, support) = start(&self.name)?;
        let support = self.shared.support.get_or_init(|| Arc::new(support)).clone();
        let (name, timeout) = (self.name.clone(), self.timeout);
        Ok(Runner::new(Remote {
            name,
            support,
            timeout,
            worker: Some(worker),
            jobs: 0,
            log: String::new(),
            error: None,
        }))
    }
}

fn command_line(name: &str) -> Result<CommandLine> {
    // This name holds even if a new build has replaced the program in the middle of a run.
    let own = std::path::Path::new("/proc/self/exe");
    let program = if cfg!(target_os = "linux") { Ok(own.to_owned()) } else { std::env::current_exe() };
    let program = program.map_err(|cause| Error::Start { program: "passproof".to_owned(), cause })?;
    Ok(CommandLine::from_words([&program.to_string_lossy(), SERVE, name]))
}

fn encode(request: &Request) -> Result<Vec<u8>> {
    Ok(protocol::encode(request).at("a request to the driver".as_ref())?)
}

fn start(name: &str) -> Result<(Worker, Support)> {
    let (line, mut last_words) = (command_line(name)?, String::new());
    // A worker may be killed from outside even as it starts.
    for _ in 0..3 {
        let mut command = Command::new(&line.words()[0]);
        command.args(&line.words()[1..]);
        let mut worker = Worker::start(command)?;
        match worker.ask(&encode(&Request::Describe)?, START_TIMEOUT, protocol::receive) {
            Ok(Reply::Description(support)) => return Ok((worker, *support)),
            Ok(Reply::Failure(error)) => return Err(Error::Usage(error.to_string())),
            Ok(Reply::Results(_)) => break,
            Err(error) => last_words = super::said(&worker.end(&error)?),
        }
    }
    Err(Error::Usage(format!("the driver does not start: {last_words}")))
}

/// Whether a worker was ended by someone else, and not by anything that it did.
fn was_killed(finished: &Finished) -> bool {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGKILL, SIGTERM};
    matches!(finished.end, End::Signalled(SIGKILL | SIGTERM | SIGINT | SIGHUP))
}

impl Remote {
    /// The reply, or how the worker ended.
    fn ask(&mut self, request: &[u8]) -> Result<Result<Reply, Finished>> {
        let mut worker = match self.worker.take() {
            Some(worker) if self.jobs < MOST_JOBS => worker,
            _ => {
                self.jobs = 0;
                start(&self.name)?.0
            }
        };
        self.jobs += 1;
        match worker.ask(request, self.timeout, protocol::receive) {
            // After a failure the device may be in any state.
            Ok(failure @ Reply::Failure(_)) => {
                self.log = worker.log();
                Ok(Ok(failure))
            }
            Ok(reply) => {
                self.worker = Some(worker);
                Ok(Ok(reply))
            }
            Err(error) => worker.end(&error).map(Err),
        }
    }

    fn try_run(&mut self, job: &Job) -> Result<Result<Vec<Results>, Stopped>> {
        let request = encode(&Request::Run(Cow::Borrowed(job)))?;
        let mut answer = self.ask(&request)?;
        for _ in 0..2 {
            if answer.as_ref().is_err_and(was_killed) {
                answer = self.ask(&request)?;
            }
        }
        let fault = match answer {
            Ok(Reply::Results(results)) => return Ok(Ok(results)),
            Ok(Reply::Failure(error @ DeviceError::Lost)) => {
                Fault::new(Verdict::Crash, "device lost", error.to_string())
                    .with_origin(Origin::Class("VK_ERROR_DEVICE_LOST".into()))
            }
            Ok(Reply::Failure(error)) => return Ok(Err(Stopped::Declined(error.to_string()))),
            Ok(Reply::Description(_)) => return Err(Error::Usage("the driver's worker gave the wrong reply".into())),
            Err(finished) => self.fault_of(finished, &request)?,
        };
        Ok(Err(Stopped::Fault(Box::new(fault))))
    }

    fn fault_of(&mut self, finished: Finished, request: &[u8]) -> Result<Fault> {
        let (line, had_others) = (command_line(&self.name)?, self.jobs > 1);
        let trace = || process::Job::new(&line, request, "bin", self.timeout)?.trace();
        let mut fault = match diagnose(&finished, trace)? {
            Made::Fault(fault) => fault,
            // A library has no business ending its process.
            _ => Fault::new(Verdict::Crash, "exit", super::said(&finished))
                .with_origin(Origin::Class(finished.end.to_string())),
        };
        let is_unexplained = fault.verdict == Verdict::Crash && !fault.origin.is_cause();
        if is_unexplained && had_others && self.ask(request)?.is_ok() {
            fault.reason += ", but only in a process that had run other shaders, so one of those may be the cause";
        }
        self.log = finished.log;
        Ok(fault)
    }
}

impl Connection for Remote {
    fn support(&self) -> &Support {
        &self.support
    }

    fn run(&mut self, job: &Job) -> Result<Vec<Results>, Stopped> {
        if self.error.is_none() {
            match self.try_run(job) {
                Ok(answer) => return answer,
                Err(error) => self.error = Some(error),
            }
        }
        Err(Stopped::Unfit { cause: "the run was stopped", reason: String::new() })
    }
}
