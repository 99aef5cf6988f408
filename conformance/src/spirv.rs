//! The SPIR-V suites as binaries, and the programs of SPIRV-Tools as functions.

use std::io::Write;
use std::process::{Command, Stdio};

use crate::{spirv_tool, suite, suite_files, table};

/// What the newest release's `program` writes when it is given `input`, or its complaint.
pub fn tool(program: &str, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let mut command = Command::new(spirv_tool(2026, program));
    command.args(arguments).arg("-").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    if program != "spirv-val" {
        command.args(["-o", "-"]);
    }
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{program}: {error}"));
    // These programs read all their input before they write.
    child.stdin.take().expect("it is piped").write_all(input).expect("the program reads its input");
    let output = child.wait_with_output().expect("the program was started");
    if output.status.success() { Ok(output.stdout) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

pub fn assemble(text: &[u8], environment: &str) -> Result<Vec<u8>, String> {
    tool("spirv-as", &["--target-env", environment], text)
}

pub fn validate(binary: &[u8], environment: &str) -> Result<(), String> {
    tool("spirv-val", &["--target-env", environment], binary).map(drop)
}

pub struct Sample {
    pub name: String,
    /// The target environment in which it is valid.
    pub environment: String,
    pub binary: Vec<u8>,
}

/// The modules of one of the suites `spirv-opt`, `spirv-sroa`, `spirv-bugs` and `shaders-spv`.
pub fn samples(name: &str) -> Vec<Sample> {
    let index = format!("{name}/index.tsv");
    let index = if suite(&index).exists() { table(&index) } else { Vec::new() };
    let is_binary = name == "shaders-spv";
    let sample = |path: std::path::PathBuf| {
        let name = path.file_name().expect("it is a file").to_string_lossy().into_owned();
        let environment = index.iter().find(|row| row[0] == name).map_or("vulkan1.2", |row| &row[1]).to_owned();
        let source = std::fs::read(path).expect("the suite can be read");
        let binary = if is_binary { source } else { assemble(&source, &environment).expect("the suite assembles") };
        Sample { name, environment, binary }
    };
    suite_files(name, if is_binary { ".spv" } else { ".spvasm" }).into_iter().map(sample).collect()
}

pub fn all_samples() -> &'static [Sample] {
    static ALL: std::sync::OnceLock<Vec<Sample>> = std::sync::OnceLock::new();
    ALL.get_or_init(|| ["spirv-opt", "spirv-sroa", "spirv-bugs", "shaders-spv"].into_iter().flat_map(samples).collect())
}
