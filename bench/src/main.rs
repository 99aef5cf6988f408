//! Times passproof and its peers side by side, by CPU time, and prints the ratios.

mod measure;
mod mutants;
mod rows;
mod strength;

use std::env;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Result, ensure};
use clap::{Parser, Subcommand};
use passproof_conformance::lavapipe::{self, DRIVER_FILES};
use passproof_conformance::{spirv_tool, suite, upstream_plugin};
use tabled::builder::Builder;
use tabled::settings::Style;

use crate::rows::BENCHMARKS;

#[derive(Parser)]
#[command(about = "Times passproof and its peers side by side", args_conflicts_with_subcommands = true)]
pub struct Setup {
    #[command(subcommand)]
    other: Option<Other>,
    /// The benchmarks to run: those whose names begin with any of these. All by default
    names: Vec<String>,
    /// Print the names of the benchmarks
    #[arg(long)]
    list: bool,
    /// Multiplies the number of cases and repetitions
    #[arg(long, default_value_t = 1.0)]
    effort: f64,
    /// Chooses the generated inputs
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// The binary to time [default: the one beside this program]
    #[arg(long)]
    passproof: Option<String>,
    #[arg(long, default_value = "opt-22")]
    opt: String,
    #[arg(long, default_value = "lli-22")]
    lli: String,
    #[arg(long, default_value = "llvm-stress-22")]
    llvm_stress: String,
    #[arg(long, default_value = "llvm-reduce-22")]
    llvm_reduce: String,
    #[arg(long, default_value_t = spirv_tool(2026, "spirv-opt").display().to_string())]
    spirv_opt: String,
    /// The original passes, as a plugin for `opt`
    #[arg(long, default_value_t = upstream_plugin().display().to_string())]
    upstream: String,
    /// Without it, the comparisons with Alive2 are left out
    #[arg(long)]
    alive_tv: Option<String>,
    #[arg(long, default_value_os_t = suite(""))]
    suites: PathBuf,
}

#[derive(Subcommand)]
enum Other {
    /// Plants a fault in each shader of a folder, and prints the share that `check` catches
    Strength(strength::Strength),
    /// Fuzzes a sample of the passes' mutants, and prints those that are missed. Run it in the workspace, with cargo-mutants installed
    Mutants(mutants::Mutants),
}

/// With its shader cache, lavapipe would compile nothing on a second run. It reads this process's environment.
const NO_SHADER_CACHE: &str = "MESA_SHADER_CACHE_DISABLE";

fn main() -> Result<()> {
    if env::var_os(NO_SHADER_CACHE).is_none() {
        let mut again = Command::new(env::current_exe()?);
        again.args(env::args_os().skip(1)).env(NO_SHADER_CACHE, "true");
        if env::var_os(DRIVER_FILES).is_none() && lavapipe::manifest().exists() {
            again.env(DRIVER_FILES, lavapipe::manifest());
        }
        Err(again.exec())?;
    }
    let setup = Setup::parse();
    match &setup.other {
        Some(Other::Strength(strength)) => return strength.run(),
        Some(Other::Mutants(mutants)) => return mutants.run(),
        None => {}
    }
    let chosen = |name: &str| setup.names.is_empty() || setup.names.iter().any(|start| name.starts_with(start));
    let benchmarks: Vec<_> = BENCHMARKS.iter().filter(|(name, _)| chosen(name)).collect();
    ensure!(!benchmarks.is_empty(), "no benchmark has such a name; see --list");
    if setup.list {
        benchmarks.iter().for_each(|(name, _)| println!("{name}"));
        return Ok(());
    }
    let bench = measure::Bench::new(&setup)?;
    let mut table = Builder::new();
    table.push_record(["benchmark", "job", "passproof", "peer", "ratio", "goal", "met"]);
    for (name, benchmark) in benchmarks {
        eprintln!("{name}…");
        for row in benchmark(&bench)? {
            table.push_record(std::iter::once((*name).to_owned()).chain(row.cells()));
        }
    }
    println!("{}", table.build().with(Style::markdown()));
    Ok(())
}
