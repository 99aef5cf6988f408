//! Where the conformance tests find their data and the programs that they compare with. `.ci/run` sets both up.

pub mod cli;
pub mod faulty_driver;
pub mod lavapipe;
pub mod llvm;
pub mod planted;
pub mod spirv;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, process};

fn folder(variable: &str, default: &str) -> PathBuf {
    env::var_os(variable).map_or_else(|| Path::new(env!("CARGO_MANIFEST_DIR")).join(default), PathBuf::from)
}

/// A file or folder of the test suites.
pub fn suite(path: &str) -> PathBuf {
    let (suites, name) =
        (folder("PASSPROOF_SHARED", "../../shared").join("suites"), path.split('/').next().unwrap_or(path));
    require(&suites.join(name), &format!("the suite {name}"));
    suites.join(path)
}

/// Lets a test be skipped for want of data that is not in the repository, since Rust's tests cannot skip themselves.
///
/// If `path` is missing and `PASSPROOF_LACKING` names a file, `what` is added to that file and the process ends well. So
/// whoever sets the variable must run each test in a process of its own, as `.ci/run` does. Otherwise the test fails.
fn require(path: &Path, what: &str) {
    if let Some(list) = env::var_os("PASSPROOF_LACKING")
        && !path.exists()
    {
        let mut list = File::options().append(true).open(list).expect("PASSPROOF_LACKING names a file");
        list.write_all(format!("{what}\n").as_bytes()).expect("PASSPROOF_LACKING can be written");
        process::exit(0);
    }
}

/// The files of a suite whose names end in `suffix`, sorted. There is at least one.
pub fn suite_files(name: &str, suffix: &str) -> Vec<PathBuf> {
    let entries = suite(name).read_dir().unwrap_or_else(|error| panic!("{}: {error}", suite(name).display()));
    let mut files: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    files.retain(|file| file.to_string_lossy().ends_with(suffix));
    files.sort();
    assert!(!files.is_empty(), "no {suffix} file in {name}");
    files
}

/// The rows of a suite's table, without its heading.
pub fn table(path: &str) -> Vec<Vec<String>> {
    let text = std::fs::read_to_string(suite(path)).unwrap_or_else(|error| panic!("{path}: {error}"));
    text.lines().skip(1).map(|row| row.split('\t').map(str::to_owned).collect()).collect()
}

fn peer(path: &str) -> PathBuf {
    folder("PASSPROOF_PEERS", "../target/peers").join(path)
}

/// The original LLVM passes, as a plugin for `opt-22`.
pub fn upstream_plugin() -> PathBuf {
    let plugin = peer("upstream.so");
    require(&plugin, "the original passes");
    plugin
}

/// A program of the SPIRV-Tools release of `year`: 2023, 2024 or 2026. glslang stands beside the newest.
pub fn spirv_tool(year: u32, program: &str) -> PathBuf {
    if year == 2023 { Path::new("/usr/bin").join(program) } else { peer(&format!("spv{year}/bin/{program}")) }
}

/// `cases` times `PASSPROOF_SCALE`, for longer runs than CI has time for.
pub fn scaled(cases: u64) -> u64 {
    cases * env::var("PASSPROOF_SCALE").map_or(1, |scale| scale.parse().expect("PASSPROOF_SCALE is a whole number"))
}
