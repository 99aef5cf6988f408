//! Finds run folders, and merges their records into one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use passproof_record::{AtPath, Error, Record, Result, RunFolder, files};

#[derive(Default)]
pub(crate) struct Runs {
    /// Its findings' paths start from the working folder, since they come from many runs.
    pub record: Record,
    pub commands: Vec<String>,
    /// For each number of shards, those that are here.
    shards: BTreeMap<u64, BTreeSet<u64>>,
}

impl Runs {
    /// The runs in and under `paths`. One that is reached twice counts once.
    pub fn load(paths: &[PathBuf]) -> Result<Runs> {
        let (mut runs, mut seen) = (Runs::default(), BTreeSet::new());
        (runs.record.complete, runs.record.format_version) = (true, files::FORMAT_VERSION);
        for path in paths {
            for folder in run_folders(path)? {
                if seen.insert(folder.canonicalize().at(&folder)?) {
                    runs.add(&folder, Record::load(&folder)?);
                }
            }
        }
        Ok(runs)
    }

    fn add(&mut self, folder: &Path, run: Record) {
        self.commands.push(run.command);
        if let Some(shard) = run.shard {
            self.shards.entry(shard.count).or_default().insert(shard.index);
        }
        let merged = &mut self.record;
        merged.seconds += run.seconds;
        merged.complete &= run.complete;
        merged.format_version = merged.format_version.min(run.format_version.max(1));
        merged.unchecked_lines += run.unchecked_lines;
        merged.errors.extend(run.errors);
        merged.skipped.extend(run.skipped);
        for known in run.fixed {
            if merged.fixed.iter().all(|other| other.signature != known.signature) {
                merged.fixed.push(known);
            }
        }
        for mut subject in run.subjects {
            for list in [&mut subject.findings, &mut subject.samples] {
                *list = list.drain(..).map(|sighting| sighting.under(folder)).collect();
            }
            merged.add(subject);
        }
    }

    /// For each run that lacks some of its shards, how many it has and how many it should have.
    pub fn missing_shards(&self) -> impl Iterator<Item = (u64, u64)> {
        self.shards.iter().map(|(&all, here)| (here.len() as u64, all)).filter(|(here, all)| here < all)
    }
}

fn run_folders(path: &Path) -> Result<Vec<PathBuf>> {
    if path.metadata().at(path)?.is_file() && path.ends_with(Record::FILE) {
        return Ok(vec![path.with_file_name(".").components().collect()]);
    }
    let is_run = |folder: &Path| [Record::FILE, RunFolder::LOCK].iter().any(|name| folder.join(name).is_file());
    let folders = files::search_folders(path, is_run).map(|folder| Ok(folder?.components().collect()));
    let folders = folders.collect::<Result<Vec<_>>>()?;
    if folders.is_empty() {
        return Err(Error::NoRun(path.to_owned()));
    }
    Ok(folders)
}
