//! Finds run folders, and merges their records into one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use passproof_record::{AtPath, Error, Record, Result, files};

#[derive(Default)]
pub(crate) struct Runs {
    /// Its findings' paths start from the working folder, since they come from many runs.
    pub record: Record,
    pub commands: Vec<String>,
    /// How many of the runs did not come to their end.
    pub interrupted: u64,
    /// Whether one of those had a fixed list of things to check.
    pub left_unchecked: bool,
    /// For each number of shards, those that are here.
    shards: BTreeMap<u64, BTreeSet<u64>>,
}

impl Runs {
    /// The runs in and under `paths`. One that is reached twice counts once.
    pub fn load(paths: &[PathBuf]) -> Result<Runs> {
        let (mut runs, mut seen) = (Runs::default(), BTreeSet::new());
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
        self.interrupted += u64::from(!run.complete);
        self.left_unchecked |= !run.complete && run.results().next().is_some();
        self.commands.push(run.command);
        if let Some(shard) = run.shard {
            self.shards.entry(shard.count).or_default().insert(shard.index);
        }
        let merged = &mut self.record;
        merged.seconds += run.seconds;
        merged.errors.extend(run.errors);
        merged.skipped.extend(run.skipped);
        for known in run.fixed {
            if merged.fixed.iter().all(|other| other.signature != known.signature) {
                merged.fixed.push(known);
            }
        }
        for mut subject in run.subjects {
            subject.findings.iter_mut().for_each(|sighting| sighting.module = folder.join(&sighting.module));
            merged.add(subject);
        }
    }

    /// For each run that lacks some of its shards, how many it has and how many it should have.
    pub fn missing_shards(&self) -> impl Iterator<Item = (u64, u64)> {
        self.shards.iter().map(|(&all, here)| (here.len() as u64, all)).filter(|(here, all)| here < all)
    }
}

fn run_folders(path: &Path) -> Result<Vec<PathBuf>> {
    path.metadata().at(path)?;
    let records = files::search(path, |file| file.ends_with(Record::FILE));
    let folders = records.map(|record| Ok(record?.with_file_name(".").components().collect()));
    let folders = folders.collect::<Result<Vec<_>>>()?;
    if folders.is_empty() {
        return Err(Error::NoRun(path.to_owned()));
    }
    Ok(folders)
}
