//! A folder to run passproof in.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::TempDir;

/// `x - y`
pub const SUBTRACT: &str = "define i32 @f(i32 %x, i32 %y) {\n  %r = sub i32 %x, %y\n  ret i32 %r\n}\n";
/// Holds a vector in a global, which `dxil-data-scalarization` must split.
pub const VECTOR_GLOBAL: &str = "@g = internal global <2 x i32> <i32 1, i32 2>\n\n\
    define <2 x i32> @f() {\n  %v = load <2 x i32>, ptr @g\n  ret <2 x i32> %v\n}\n";

/// What a tool's script ends with: a change that is right, so that cases count as tested.
pub const SOUND: &str = r"sed -E 's/= add i32 ([^,]*), ([^,]*)$/= add i32 \2, \1/' $1";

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

    pub fn write(&self, name: &str, contents: &str) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn make_executable(&self, name: &str) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Writes `known.toml` with these signatures.
    pub fn list_as_known<'a>(&self, signatures: impl IntoIterator<Item = &'a Value>) {
        self.write(
            "known.toml",
            &String::from_iter(signatures.into_iter().map(|it| format!("[[known]]\nsignature = {it}\n"))),
        );
    }

    /// Runs `line` with `--json --out run`, and checks that it and all four reports end with `status`.
    #[track_caller]
    pub fn run_expecting(&self, line: &str, status: i32) -> Ran {
        let ran = self.run(&format!("{line} --json --out run"));
        assert_eq!(ran.status, status, "{line}\n{}{}", ran.stdout, ran.stderr);
        self.assert_reports(if line.contains("--allow-unknown") { "run --allow-unknown" } else { "run" }, status);
        ran
    }

    /// Checks that `report` exits with `status`, and that each format says so too. Gives the four documents.
    #[track_caller]
    pub fn assert_reports(&self, runs: &str, status: i32) -> [String; 4] {
        let (word, name) =
            [("Passed", "passed"), ("Failed", "failed"), ("Error", "error"), ("Inconclusive", "inconclusive")]
                [status as usize];
        let reports =
            ["md", "html", "junit", "json"].map(|format| self.run(&format!("report {runs} --format {format}")));
        let [markdown, html, junit, json] = &reports;
        assert!(reports.iter().all(|report| report.status == status), "{}{}", markdown.stdout, markdown.stderr);
        assert!(markdown.stdout.lines().next().unwrap().contains(&format!(" {word}: ")), "{}", markdown.stdout);
        assert!(html.stdout.contains(&format!("<h1>{word}: ")));
        assert_eq!(json.json()["status"], name);
        let document = roxmltree::Document::parse(&junit.stdout).unwrap();
        let has = |tag| document.descendants().any(|node| node.has_tag_name(tag));
        assert_eq!((has("failure"), has("failure") || has("error")), (status == 1, status != 0), "{}", junit.stdout);
        reports.map(|report| report.stdout)
    }

    pub fn start(&self, line: &str) -> Child {
        self.command(line).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap()
    }

    /// Waits until a tool has made the file `name`.
    pub fn wait_for(&self, name: &str) {
        while !self.path(name).exists() {
            std::thread::sleep(Duration::from_millis(5));
        }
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

/// Sends the signal of this name.
pub fn signal(child: &Child, name: &str) {
    assert!(Command::new("sh").args(["-c", &format!("kill -s {name} {}", child.id())]).status().unwrap().success());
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
