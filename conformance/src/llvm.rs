//! LLVM's programs, and our reader, as functions on text.

use std::io::Write;
use std::process::{Command, Stdio};

use passproof_formats::{Format, ReadOptions};
use passproof_ir::Module;

/// What LLVM 22's `program` writes when it is given `input`, or its complaint.
pub fn tool(program: &str, arguments: &[&str], input: &str) -> Result<String, String> {
    let mut command = Command::new(format!("{program}-22"));
    command.args(arguments).args(["-o", "-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{program}-22: {error}"));
    // These programs read all their input before they write.
    child.stdin.take().expect("it is piped").write_all(input.as_bytes()).expect("the program reads its input");
    let output = child.wait_with_output().expect("the program was started");
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    if output.status.success() { Ok(text(&output.stdout)) } else { Err(text(&output.stderr)) }
}

/// `text` as `opt` prints it, if `opt` finds it valid.
pub fn printed(text: &str) -> Result<String, String> {
    tool("opt", &["-S"], text)
}

/// The IR that clang makes of `source`.
pub fn compile(arguments: &[&str], source: &str) -> String {
    tool("clang", &[arguments, &["-S", "-emit-llvm", "-"]].concat(), source).unwrap_or_else(|error| panic!("{error}"))
}

/// The module in `text`, which must be valid.
pub fn read(name: &str, text: &str) -> Module {
    let module = passproof_formats::read(text.as_bytes(), Format::Llvm, &ReadOptions::default());
    let module = module.unwrap_or_else(|error| panic!("{}", error.render(name, text.as_bytes())));
    assert_eq!(passproof_ir::validate(&module), Ok(()), "{name}");
    module
}
