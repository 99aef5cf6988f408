//! Runs the `passproof` binary as its users do.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use serde_json::Value;

use crate::{lavapipe, spirv_tool, upstream_plugin};

/// `PASSPROOF_BIN`, or else the workspace's own binary, built now.
pub fn binary() -> &'static Path {
    static BINARY: LazyLock<PathBuf> = LazyLock::new(|| env::var_os("PASSPROOF_BIN").map_or_else(build, PathBuf::from));
    &BINARY
}

fn build() -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--profile", "quick", "--package", "passproof", "--message-format", "json"]);
    let built = cargo.current_dir(env!("CARGO_MANIFEST_DIR")).output().expect("cargo runs");
    assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
    let messages = serde_json::Deserializer::from_slice(&built.stdout).into_iter::<Value>().flatten();
    messages
        .filter_map(|message| message["executable"].as_str().map(PathBuf::from))
        .last()
        .expect("cargo names the binary")
}

pub struct Ran {
    pub status: i32,
    pub json: Value,
}

impl Ran {
    pub fn results(&self) -> &[Value] {
        self.json["results"].as_array().expect("there are results")
    }

    pub fn findings(&self) -> &[Value] {
        self.json["findings"].as_array().expect("there are findings")
    }

    /// The results with one of these verdicts.
    pub fn with_verdict(&self, verdicts: &[&str]) -> Vec<&Value> {
        self.results().iter().filter(|result| verdicts.iter().any(|verdict| result["verdict"] == *verdict)).collect()
    }

    /// The verdict of the first finding among the results, or else `unknown` if one is, or else `ok`.
    pub fn verdict(&self) -> &str {
        let worst = [self.with_verdict(FINDINGS), self.with_verdict(&["unknown"])].concat();
        worst.first().and_then(|result| result["verdict"].as_str()).unwrap_or("ok")
    }
}

pub const FINDINGS: &[&str] = &["differs", "invalid", "contract", "crash", "hang"];

/// Runs a command with `--json`, in a folder that is then removed, with the newest SPIRV-Tools and naga on its path, and
/// lavapipe as its Vulkan driver.
pub fn passproof<Word: AsRef<OsStr>>(words: impl IntoIterator<Item = Word>) -> Ran {
    passproof_with(&[], words)
}

/// The same with more environment variables.
pub fn passproof_with<Word: AsRef<OsStr>>(variables: &[(&str, &OsStr)], words: impl IntoIterator<Item = Word>) -> Ran {
    let (folder, path) =
        (tempfile::tempdir().expect("there is a temporary folder"), env::var_os("PATH").unwrap_or_default());
    let path =
        env::join_paths([spirv_tool(2026, ""), crate::peer("naga/bin")].into_iter().chain(env::split_paths(&path)))
            .expect("PATH is whole");
    let mut command = Command::new(binary());
    command.env(lavapipe::DRIVER_FILES, lavapipe::manifest()).envs(variables.iter().copied());
    let output =
        command.args(words).arg("--json").env("PATH", path).current_dir(&folder).output().expect("passproof runs");
    let json = serde_json::from_slice(&output.stdout);
    let json = json.unwrap_or_else(|_| panic!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)));
    Ran { status: output.status.code().expect("passproof exits"), json }
}

/// `check PATH FLAGS…` with the interpreter alone.
pub fn check(path: &Path, flags: &[&str]) -> Ran {
    passproof([&["check", "--engine", "test", &path.to_string_lossy()], flags].concat())
}

/// The `--tool` for passes of `opt-22`.
pub fn opt(passes: &str) -> String {
    format!("opt-22 -passes={passes} -S {{in}} -o {{out}}")
}

/// The `--tool` for the original of a built-in LLVM pass.
pub fn original(pass: &str) -> String {
    format!("opt-22 -load-pass-plugin '{}' -passes=upstream-{pass} -disable-verify -S", upstream_plugin().display())
}

/// The `--tool` for the `spirv-opt` of `year`.
pub fn spirv_opt(year: u32, flags: &str) -> String {
    format!("'{}' {flags} {{in}} -o {{out}}", spirv_tool(year, "spirv-opt").display())
}
