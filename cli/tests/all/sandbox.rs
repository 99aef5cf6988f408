//! A folder to run passproof in.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// `x - y`
pub const SUBTRACT: &str = "define i32 @f(i32 %x, i32 %y) {\n  %r = sub i32 %x, %y\n  ret i32 %r\n}\n";
/// Holds a vector in a global, which `dxil-data-scalarization` must split.
pub const VECTOR_GLOBAL: &str = "@g = internal global <2 x i32> <i32 1, i32 2>\n\n\
    define <2 x i32> @f() {\n  %v = load <2 x i32>, ptr @g\n  ret <2 x i32> %v\n}\n";

pub struct Sandbox(TempDir);

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        for (name, contents) in files {
            fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
            fs::write(sandbox.path(name), contents).unwrap();
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// `line` is split as a shell would.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_passproof"));
        command.args(shell_words::split(line).unwrap()).current_dir(&self.0);
        command
    }

    pub fn run(&self, line: &str) -> Ran {
        let output = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Ran { status: output.status.code().unwrap(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {}{}", self.stdout, self.stderr))
    }

    /// One field of each item in a list of the JSON.
    pub fn each(&self, list: &str, field: &str) -> Vec<Value> {
        self.json()[list].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
    }

    /// The exit status, and the verdict of the last result.
    pub fn verdict(&self) -> (i32, String) {
        (self.status, self.each("results", "verdict").last().unwrap().as_str().unwrap().to_owned())
    }

    #[track_caller]
    pub fn assert_refused(&self, message: &str) {
        assert!(self.status == 2 && self.stderr.contains(message), "status {}: {}", self.status, self.stderr);
    }
}
