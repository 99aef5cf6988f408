//! Runs programs and takes what they used from the kernel.

use std::cell::OnceCell;
use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use serde_json::Value;
use tempfile::TempDir;
use wait4::Wait4;

use crate::Setup;

/// Each side of a short job is run so often, and its best time counts.
pub const RUNS: u32 = 3;

pub struct Bench<'a> {
    pub setup: &'a Setup,
    pub passproof: String,
    /// The programs run here.
    folder: TempDir,
    pipeline_rate: OnceCell<f64>,
}

/// What one run used. Times are in seconds.
pub struct Usage {
    /// With the program's children.
    pub cpu: f64,
    /// Without them, to the kernel's tick.
    pub own_cpu: f64,
    pub wall: f64,
    pub megabytes: f64,
    pub stdout: Vec<u8>,
}

impl Usage {
    pub fn json(&self) -> Result<Value> {
        Ok(serde_json::from_slice(&self.stdout)?)
    }

    /// A number in the JSON that it printed.
    pub fn field(&self, name: &str) -> Result<f64> {
        self.json()?[name].as_f64().with_context(|| format!("the JSON has no number `{name}`"))
    }
}

impl<'a> Bench<'a> {
    pub fn new(setup: &'a Setup) -> Result<Bench<'a>> {
        let beside = std::env::current_exe()?.with_file_name("passproof");
        let passproof = setup.passproof.as_ref().map_or(Ok(beside), fs::canonicalize)?.display().to_string();
        Ok(Bench { setup, passproof, folder: tempfile::tempdir()?, pipeline_rate: OnceCell::new() })
    }

    /// `count`, scaled by the effort.
    pub fn times(&self, count: u32) -> u64 {
        (f64::from(count) * self.setup.effort).ceil() as u64
    }

    pub fn suite(&self, path: &str) -> Result<String> {
        let path = self.setup.suites.join(path);
        Ok(path.canonicalize().with_context(|| path.display().to_string())?.display().to_string())
    }

    /// The full path of a file in the folder where the programs run.
    pub fn file(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    /// Runs a program, which must exit with a status that `succeeds`. A failed run would only look fast.
    pub fn run_while(&self, words: &[&str], succeeds: impl Fn(i32) -> bool) -> Result<Usage> {
        let (stdout, stderr, started) = (self.file("stdout"), self.file("stderr"), Instant::now());
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&self.folder).stdin(Stdio::null());
        let mut child = command
            .stdout(File::create(&stdout)?)
            .stderr(File::create(&stderr)?)
            .spawn()
            .context(words[0].to_owned())?;
        waitid(WaitId::Pid(Pid::from_child(&child)), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT)?;
        let (wall, own_cpu) = (started.elapsed().as_secs_f64(), own_cpu(child.id())?);
        let used = child.wait4()?;
        ensure!(
            used.status.code().is_some_and(succeeds),
            "{words:?}: {}\n{}",
            used.status,
            fs::read_to_string(stderr)?
        );
        let (cpu, megabytes) = ((used.rusage.utime + used.rusage.stime).as_secs_f64(), used.rusage.maxrss as f64 / 1e6);
        Ok(Usage { cpu, own_cpu, wall, megabytes, stdout: fs::read(stdout)? })
    }

    pub fn run(&self, words: &[&str]) -> Result<Usage> {
        self.run_while(words, |status| status == 0)
    }

    /// Runs passproof. Findings are no failure.
    pub fn ours(&self, words: &[&str]) -> Result<Usage> {
        self.run_while(&[&[self.passproof.as_str()], words].concat(), |status| status != 2 && status < 4)
    }

    /// The cheapest of some runs, which is the one that the rest of the machine disturbed least.
    pub fn best_of(&self, count: u32, run: impl Fn() -> Result<Usage>) -> Result<Usage> {
        let runs = (0..self.times(count)).map(|_| run()).collect::<Result<Vec<_>>>()?;
        runs.into_iter().min_by(|a, b| a.cpu.total_cmp(&b.cpu)).context("the effort is not above zero")
    }

    /// The cases per CPU-second of `llvm-stress | opt`, which checks nothing.
    pub fn pipeline_rate(&self) -> Result<f64> {
        if let Some(&rate) = self.pipeline_rate.get() {
            return Ok(rate);
        }
        let (cases, mut cpu) = (self.times(60), 0.0);
        for seed in 0..cases {
            cpu += self
                .run(&[&self.setup.llvm_stress, "-size", "100", "-seed", &seed.to_string(), "-o", "stress.ll"])?
                .cpu;
            cpu += self.run(&[&self.setup.opt, "-passes=sroa", "-S", "stress.ll"])?.cpu;
        }
        Ok(*self.pipeline_rate.get_or_init(|| cases as f64 / cpu))
    }
}

/// Reads `utime` and `stime` of a process that has ended and is not reaped yet; see proc_pid_stat(5).
fn own_cpu(process: u32) -> Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{process}/stat"))?;
    let fields = stat.rsplit(')').next().unwrap_or_default().split_whitespace();
    let ticks = fields.skip(11).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()?;
    Ok(ticks / rustix::param::clock_ticks_per_second() as f64)
}

/// The CPU time of this process so far.
pub fn cpu_seconds() -> f64 {
    let time = rustix::time::clock_gettime(rustix::time::ClockId::ProcessCPUTime);
    time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
}
