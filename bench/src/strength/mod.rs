//! How strong a pass mark is on real code: the share of planted faults that `passproof check` catches.
//!
//! A fault counts as equivalent only if it is proved to be. Any other that is not caught is a miss, so the share is a lower bound.

mod faults;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use clap::Args;
use passproof_formats::Format;
use passproof_ir::Module;
use passproof_record::files;
use rand::prelude::*;
use rayon::prelude::*;
use serde_json::Value;
use tabled::builder::Builder;
use tabled::settings::Style;

use self::faults::{Kind, Mutant, plant};

#[derive(Args)]
pub struct Strength {
    /// Folders of .spv and .ll files
    #[arg(required = true)]
    folders: Vec<PathBuf>,
    /// The kinds of fault to choose from [default: all that change one instruction]
    #[arg(long, value_delimiter = ',')]
    kinds: Vec<Kind>,
    /// Chooses the faults
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many faults each file gets, one at a time
    #[arg(long, default_value_t = 1)]
    faults: u64,
    /// Only files of these stages
    #[arg(long, value_delimiter = ',')]
    stages: Vec<String>,
    /// For each check
    #[arg(long, default_value = "10s")]
    timeout: String,
    /// Save the mutants that are missed in this folder
    #[arg(long, value_name = "DIR")]
    keep: Option<PathBuf>,
    /// The binary to measure [default: the one beside this program]
    #[arg(long)]
    passproof: Option<PathBuf>,
}

enum Fate {
    Caught,
    Equivalent,
    Missed { cause: String },
}

struct Trial {
    file: PathBuf,
    stage: String,
    kind: Kind,
    place: String,
    fate: Fate,
}

impl Strength {
    pub fn run(&self) -> Result<()> {
        let passproof = self
            .passproof
            .clone()
            .map_or_else(|| std::env::current_exe().map(|own| own.with_file_name("passproof")), Ok)?;
        let is_module = |path: &Path| path.extension().is_some_and(|it| it == "spv" || it == "ll");
        let paths: Vec<PathBuf> =
            self.folders.iter().flat_map(|folder| files::search(folder, is_module)).collect::<Result<_, _>>()?;
        let jobs: Vec<_> = (0..).zip(paths.iter().flat_map(|path| (0..self.faults).map(move |_| path))).collect();
        let trials = jobs
            .into_par_iter()
            .with_max_len(1)
            .map(|(number, path)| self.trial(&passproof, path, number).with_context(|| path.display().to_string()));
        let trials: Vec<Trial> = trials.filter_map(Result::transpose).collect::<Result<_>>()?;
        for Trial { file, kind, place, fate, .. } in &trials {
            if let Fate::Missed { cause } = fate {
                println!("missed: {}: {kind:?} in `{}`: {cause}", file.display(), place.trim());
            }
        }
        println!("\n{}", table("stage", &trials, |trial| trial.stage.clone()));
        println!("\n{}", table("kind", &trials, |trial| format!("{:?}", trial.kind)));
        Ok(())
    }

    /// `None` if the file is not wanted, or has no room for a fault.
    fn trial(&self, passproof: &Path, file: &Path, number: u64) -> Result<Option<Trial>> {
        let format = if file.extension().is_some_and(|it| it == "spv") { Format::Spirv } else { Format::Llvm };
        let module = passproof_formats::read(&fs::read(file)?, format, &Default::default())?;
        let (stage, kinds) = (stage_of(&module), if self.kinds.is_empty() { &Kind::REWRITES[..] } else { &self.kinds });
        let random = &mut SmallRng::seed_from_u64(passproof_interp::concrete::mix(self.seed, number));
        if !self.stages.is_empty() && !self.stages.contains(&stage) {
            return Ok(None);
        }
        let Some(Mutant { kind, module, place }) = plant(&module, kinds, random) else { return Ok(None) };
        let (folder, name) = (tempfile::tempdir()?, format!("{number}.{}", format.extension()));
        let mutant = folder.path().join(&name);
        fs::write(&mutant, passproof_formats::write(&module))?;
        let output = Command::new(passproof)
            .arg("check")
            .args([file, &mutant])
            .args(["--json", "--no-reduce", "--timeout", &self.timeout])
            .output()?;
        let fate = fate(
            &serde_json::from_slice(&output.stdout)
                .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?,
        )?;
        if let (Fate::Missed { .. }, Some(keep)) = (&fate, &self.keep) {
            fs::create_dir_all(keep)?;
            fs::copy(file, keep.join(format!("{number}.before.{}", format.extension())))?;
            fs::copy(&mutant, keep.join(format!("{number}.after.{}", format.extension())))?;
        }
        Ok(Some(Trial { file: file.to_owned(), stage, kind, place: format!("{place} (number {number})"), fate }))
    }
}

fn stage_of(module: &Module) -> String {
    let model = module.shader.entry_points.first().and_then(|entry| spirv::ExecutionModel::from_u32(entry.stage));
    match model {
        None => "LLVM IR",
        Some(spirv::ExecutionModel::Vertex) => "vertex",
        Some(spirv::ExecutionModel::Fragment) => "fragment",
        Some(spirv::ExecutionModel::GLCompute | spirv::ExecutionModel::Kernel) => "compute",
        Some(_) => "other",
    }
    .to_owned()
}

fn fate(run: &Value) -> Result<Fate> {
    let results = run["results"].as_array().context("the run has no results")?;
    if results.iter().any(|result| result["verdict"] == "differs") {
        return Ok(Fate::Caught);
    }
    let Some(result) = results.iter().find(|result| result["verdict"] != "proved") else { return Ok(Fate::Equivalent) };
    let cause = match &result["blocks"] {
        Value::Null => format!(
            "{}: {}",
            result["verdict"].as_str().unwrap_or_default(),
            result["reason"].as_str().unwrap_or_default()
        ),
        blocks if blocks[0] == blocks[1] => "no input shows it, though all blocks are reached".to_owned(),
        blocks => format!("only {} of {} blocks are reached", blocks[0], blocks[1]),
    };
    Ok(Fate::Missed { cause })
}

fn table(heading: &str, trials: &[Trial], row_of: impl Fn(&Trial) -> String) -> String {
    let mut rows = BTreeMap::<(bool, String), [u32; 3]>::new();
    for trial in trials {
        let column = match trial.fate {
            Fate::Equivalent => 0,
            Fate::Caught => 1,
            Fate::Missed { .. } => 2,
        };
        for row in [(false, row_of(trial)), (true, "all".to_owned())] {
            rows.entry(row).or_default()[column] += 1;
        }
    }
    let mut table = Builder::new();
    table.push_record([heading, "proved equivalent", "caught", "missed", "share caught"]);
    for ((_, name), [equivalent, caught, missed]) in rows {
        let share = format!("{:.1}%", 100.0 * f64::from(caught) / f64::from(caught + missed).max(1.0));
        table.push_record([name, equivalent.to_string(), caught.to_string(), missed.to_string(), share]);
    }
    table.build().with(Style::markdown()).to_string()
}
