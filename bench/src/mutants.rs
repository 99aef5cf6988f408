//! How soon fuzzing meets a bug: the share of the passes' mutants that `passproof fuzz` catches in a few seconds each.
//!
//! cargo-mutants lists the mutants. Building each would take far longer than fuzzing it, so a copy of the workspace gets all of
//! the sample at once, each as a second body of its function that an environment variable selects.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use clap::Args;
use rand::prelude::*;
use serde_json::Value;

const SELECTOR: &str = r#"
fn mutant() -> usize {
    static CHOSEN: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
    *CHOSEN.get_or_init(|| std::env::var("MUTANT").map_or(usize::MAX, |number| number.parse().unwrap()))
}
"#;

/// The templates for proofs and the contracts lie beside the passes, and change no module.
const NOT_A_PASS: [&str; 5] = ["templates.rs", "adversary.rs", "sketch.rs", "contract.rs", "rule.rs"];

/// The passes that each folder belongs to. A mutant elsewhere shares its time among all of them.
const OWNERS: [(&str, &str); 6] = [
    ("passes/src/retype", "dxil-data-scalarization,spirv-legalize-zero-size-arrays"),
    ("passes/src/data_scalarization", "dxil-data-scalarization"),
    ("passes/src/ispc", "ispc-scalarize"),
    ("passes/src/precise", "hlsl-dxil-precise"),
    ("passes/src/scalar_replacement", "scalar-replacement"),
    ("passes/src/zero_size", "spirv-legalize-zero-size-arrays"),
];

#[derive(Args)]
pub struct Mutants {
    /// How many mutants to fuzz
    #[arg(long, default_value_t = 150)]
    sample: usize,
    /// Chooses them
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// For each mutant, on one core
    #[arg(long, default_value_t = 10)]
    seconds: u32,
    /// Where the copy of the workspace is built
    #[arg(long, default_value = "target/mutants")]
    folder: PathBuf,
}

struct Mutant {
    name: String,
    file: String,
    /// The bytes of its function's body, braces and all.
    body: Range<usize>,
    mutated_body: String,
}

impl Mutant {
    /// `None` if it lies in no function.
    fn of(listed: &Value) -> Option<Mutant> {
        let file = listed["file"].as_str()?;
        let text = fs::read_to_string(file).ok()?;
        let offset = |place: &Value| {
            let lines = text.split_inclusive('\n').take(place["line"].as_u64()? as usize - 1);
            let start: usize = lines.map(str::len).sum();
            Some(start + text[start..].char_indices().nth(place["column"].as_u64()? as usize - 1)?.0)
        };
        let bytes = |span: &Value| Some(offset(&span["start"])?..offset(&span["end"])?);
        let (function, changed) = (bytes(&listed["function"]["span"])?, bytes(&listed["span"])?);
        let body = function.start + text[function.clone()].find("{\n")?..function.end;
        let parts =
            [text.get(body.start..changed.start)?, listed["replacement"].as_str()?, &text[changed.end..body.end]];
        Some(Mutant {
            name: listed["name"].as_str()?.to_owned(),
            file: file.to_owned(),
            body,
            mutated_body: parts.concat(),
        })
    }
}

/// Some bytes of a woven file, and the mutants that are to blame for an error there.
type Blame = (String, Range<usize>, Vec<usize>);

/// Writes the files of `passes` with the `wanted` mutants in them.
fn weave(copy: &Path, all: &[Mutant], wanted: &BTreeSet<usize>) -> Result<Vec<Blame>> {
    let mut blames = Vec::new();
    for file in BTreeSet::from_iter(all.iter().map(|mutant| &*mutant.file).chain(["passes/src/lib.rs"])) {
        let mut bodies = BTreeMap::<(usize, usize), Vec<usize>>::new();
        for &number in wanted.iter().filter(|&&number| all[number].file == file) {
            bodies.entry((all[number].body.start, all[number].body.end)).or_default().push(number);
        }
        let (before, after) = if file.ends_with("src/lib.rs") { ("#![allow(warnings)]\n", SELECTOR) } else { ("", "") };
        let (text, mut woven, mut done) = (fs::read_to_string(file)?, before.to_owned(), 0);
        for ((start, end), numbers) in bodies {
            ensure!(start >= done, "{file} has mutants in a function and in one inside it; try another --seed");
            woven += &text[done..start];
            let opening = woven.len();
            woven += "{ match crate::mutant() {\n";
            for &number in &numbers {
                let arm = woven.len();
                writeln!(woven, "{number} => {},", all[number].mutated_body)?;
                blames.push((file.to_owned(), arm..woven.len(), vec![number]));
            }
            write!(woven, "_ => {} }} }}", &text[start..end])?;
            blames.push((file.to_owned(), opening..woven.len(), numbers));
            done = end;
        }
        fs::write(copy.join(file), woven + &text[done..] + after)?;
    }
    Ok(blames)
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output().with_context(|| format!("{command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed");
    Ok(String::from_utf8(output.stdout)?)
}

impl Mutants {
    pub fn run(&self) -> Result<()> {
        let excluded = NOT_A_PASS.into_iter().flat_map(|files| ["--exclude", files]);
        let listed = output(
            Command::new("cargo").args(["mutants", "--list", "--json", "-p", "passproof-passes"]).args(excluded),
        )?;
        let mut all = Vec::from_iter(serde_json::from_str::<Vec<Value>>(&listed)?.iter().filter_map(Mutant::of));
        all.shuffle(&mut SmallRng::seed_from_u64(self.seed));
        self.copy_workspace()?;
        let sample = self.viable_sample(&all)?;
        output(self.cargo("build").args(["-p", "passproof"]))?;
        ensure!(!self.is_caught(usize::MAX, "")?, "fuzzing fails with no mutant");
        let mut caught = 0;
        for &number in &sample {
            if self.is_caught(number, &all[number].file)? {
                caught += 1;
            } else {
                println!("missed: {} (MUTANT={number})", all[number].name);
            }
        }
        println!("\ncaught {caught} of {}; the missed ones include those that are equivalent", sample.len());
        Ok(())
    }

    fn copy(&self) -> PathBuf {
        self.folder.join("mutated-workspace")
    }

    /// Starts afresh, since a file that the workspace no longer has would break the build.
    fn copy_workspace(&self) -> Result<()> {
        if self.copy().exists() {
            fs::remove_dir_all(self.copy())?;
        }
        for file in output(Command::new("git").arg("ls-files"))?.lines() {
            let copy = self.copy().join(file);
            fs::create_dir_all(copy.parent().context("a file has a folder")?)?;
            fs::copy(file, copy)?;
        }
        Ok(())
    }

    fn cargo(&self, command: &str) -> Command {
        let mut cargo = Command::new("cargo");
        cargo.current_dir(self.copy()).args([command, "--quiet", "--profile", "quick", "--target-dir", "../target"]);
        cargo
    }

    /// Weaves in the first mutants that compile.
    fn viable_sample(&self, all: &[Mutant]) -> Result<BTreeSet<usize>> {
        let mut unviable = BTreeSet::<usize>::new();
        loop {
            let sample = (0..all.len()).filter(|number| !unviable.contains(number)).take(self.sample).collect();
            let (blames, known) = (weave(&self.copy(), all, &sample)?, unviable.len());
            let checked = self.cargo("check").args(["-p", "passproof-passes", "--message-format", "json"]).output()?;
            if checked.status.success() {
                return Ok(sample);
            }
            for message in serde_json::Deserializer::from_slice(&checked.stdout).into_iter::<Value>() {
                let message = message?;
                let spans = message["message"]["spans"].as_array().into_iter().flatten();
                let culprits = |span: &Value| {
                    let byte = span["byte_start"].as_u64()? as usize;
                    blames.iter().find(|(file, bytes, _)| span["file_name"] == **file && bytes.contains(&byte))
                };
                let narrowest = spans.filter_map(culprits).min_by_key(|(_, bytes, _)| bytes.len());
                unviable.extend(narrowest.into_iter().flat_map(|(.., numbers)| numbers));
            }
            ensure!(unviable.len() > known, "the copy does not build: {}", String::from_utf8_lossy(&checked.stderr));
        }
    }

    /// A mutant may also run for ever or take all memory, and no such run is green.
    fn is_caught(&self, number: usize, file: &str) -> Result<bool> {
        let pass = OWNERS.iter().filter(|(folder, _)| file.starts_with(folder)).flat_map(|(_, pass)| ["--pass", pass]);
        let findings = tempfile::tempdir()?;
        let fuzzed = Command::new("prlimit")
            .args(["--data=4000000000", &format!("--cpu={}", 3 * self.seconds)])
            .arg(self.folder.join("target/quick/passproof"))
            .args([
                "fuzz",
                "--jobs",
                "1",
                "--max-findings",
                "1",
                "--no-reduce",
                "--time",
                &format!("{}s", self.seconds),
            ])
            .args(pass)
            .arg("--out")
            .arg(findings.path())
            .env("MUTANT", number.to_string())
            .output()?;
        Ok(!fuzzed.status.success())
    }
}
