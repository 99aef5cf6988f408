//! Writing files so that a failure loses nothing, and reading back what we stored.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use passproof_check::compare::{Counterexample, Input};
use passproof_formats::limits;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::error::{AtPath, Error, Result};

/// The version of the findings, run records and checkpoints that are written. Every earlier one is read too.
pub const FORMAT_VERSION: u32 = 2;
/// The version of what `--json` prints. It changes when a field goes or changes its meaning.
pub const OUTPUT_VERSION: u32 = 1;

pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// Reads a file or standard input, unless it is larger than the readers take.
pub fn read(path: &Path) -> Result<Vec<u8>> {
    let limit = limits::FILE_BYTES as u64;
    let (stream, stated): (Box<dyn Read>, u64) = if is_standard_stream(path) {
        (Box::new(io::stdin()), 0)
    } else {
        (Box::new(File::open(path).at(path)?), path.metadata().at(path)?.len())
    };
    let mut bytes = Vec::new();
    if stated <= limit {
        bytes.reserve_exact(stated as usize + 1);
        stream.take(limit + 1).read_to_end(&mut bytes).at(path)?;
    }
    if stated.max(bytes.len() as u64) > limit {
        return Err(Error::TooLarge { path: path.to_owned(), limit });
    }
    Ok(bytes)
}

pub fn read_text(path: &Path) -> Result<String> {
    io::read_to_string(&read(path)?[..]).at(path)
}

/// Replaces a file whole or not at all. `-` is standard output.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    if is_standard_stream(path) {
        let mut stdout = io::stdout().lock();
        return match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            // The reader has all that it wants.
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.at(Path::new("standard output")),
        };
    }
    match path.metadata() {
        Ok(old) if old.is_file() => path.canonicalize().and_then(|file| replace(&file, bytes, Some(old.permissions()))),
        // A device or a pipe must stay what it is.
        Ok(_) => fs::write(path, bytes),
        Err(_) => replace(path, bytes, None),
    }
    .at(path)
}

fn replace(path: &Path, bytes: &[u8], permissions: Option<Permissions>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    let mut file = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder)?;
    file.as_file_mut().write_all(bytes)?;
    if let Some(permissions) = permissions {
        file.as_file().set_permissions(permissions)?;
    }
    file.persist(path)?;
    Ok(())
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format_version: u32,
    #[serde(flatten)]
    contents: T,
}

/// `contents` as JSON that states its format version.
pub fn to_json(format_version: u32, contents: &impl Serialize) -> Vec<u8> {
    let versioned = Versioned { format_version, contents };
    let mut json = serde_json::to_vec_pretty(&versioned).expect("what we store has only string keys and text paths");
    json.push(b'\n');
    json
}

/// Reads what [`to_json`] wrote.
pub fn load_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let json = read(path)?;
    check_version(path, parse_json::<Versioned<()>>(path, &json)?.format_version)?;
    parse_json(path, &json)
}

/// Reads the input of a run, on its own or in the counterexample that holds it.
pub fn load_input(path: &Path) -> Result<Input> {
    let json = read(path)?;
    parse_json::<Counterexample>(path, &json)
        .map(|counterexample| counterexample.input)
        .or_else(|_| parse_json(path, &json))
}

fn parse_json<T: DeserializeOwned>(path: &Path, json: &[u8]) -> Result<T> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    serde_json::from_slice(json).map_err(|cause| Error::Json { path: path.to_owned(), cause })
}

pub fn check_version(path: &Path, found: u32) -> Result<()> {
    if (1..=FORMAT_VERSION).contains(&found) {
        return Ok(());
    }
    Err(Error::Version { path: path.to_owned(), found, newest: FORMAT_VERSION })
}

/// The files under `folder` that are `wanted`, sorted by name. Hidden ones are left out.
pub fn search(folder: &Path, wanted: impl Fn(&Path) -> bool) -> impl Iterator<Item = Result<PathBuf>> {
    walk(folder, move |entry| entry.file_type().is_file() && wanted(entry.path()))
}

/// The same for `folder` and the folders under it.
pub fn search_folders(folder: &Path, wanted: impl Fn(&Path) -> bool) -> impl Iterator<Item = Result<PathBuf>> {
    walk(folder, move |entry| entry.file_type().is_dir() && wanted(entry.path()))
}

fn walk(folder: &Path, wanted: impl Fn(&DirEntry) -> bool) -> impl Iterator<Item = Result<PathBuf>> {
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    let visible = |entry: &DirEntry| entry.depth() == 0 || !entry.file_name().to_string_lossy().starts_with('.');
    walk.filter_entry(visible).filter_map(move |entry| match entry {
        Ok(entry) => wanted(&entry).then(|| Ok(entry.into_path())),
        Err(error) => Some(Err(Error::Walk(error))),
    })
}
