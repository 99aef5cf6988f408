//! Files as people have them, and output that goes wrong.

use std::process::Stdio;

use crate::sandbox::{SUBTRACT, Sandbox, VECTOR_GLOBAL};

#[test]
fn a_folder_is_checked_whatever_its_files_are_called_or_hold() {
    let saved = format!("\u{feff}{}", SUBTRACT.trim_end().replace('\n', "\r\n"));
    let files = [
        ("my shaders/A.LL", saved.as_str()),
        ("my shaders/b.ll", "nonsense"),
        ("my shaders/é/c.ll", SUBTRACT),
        ("my shaders/d.txt", ""),
    ];
    let ran = Sandbox::with(&files).run("check 'my shaders' --pass ispc-scalarize --engine test --function f --json");
    ran.assert_refused("b.ll");
    assert_eq!(ran.each("results", "file"), ["my shaders/A.LL", "my shaders/é/c.ll"]);
}

#[test]
fn opt_can_replace_its_input() {
    let sandbox = Sandbox::with(&[("a.ll", VECTOR_GLOBAL), ("copy.ll", VECTOR_GLOBAL)]);
    assert_eq!(sandbox.run("opt a.ll --pass dxil-data-scalarization -o a.ll").status, 0);
    assert!(sandbox.read("a.ll").contains("[2 x i32]"));
    assert_eq!(sandbox.run("check copy.ll a.ll").status, 0);
}

#[test]
fn opt_does_not_write_one_format_under_the_name_of_another() {
    let sandbox = Sandbox::with(&[("a.ll", SUBTRACT), ("b.spv", "precious")]);
    sandbox.run("opt a.ll -o b.spv").assert_refused("can only be a .ll file");
    assert_eq!(sandbox.read("b.spv"), "precious");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    Sandbox::with(&[]).run("gen -o /dev/full").assert_refused("No space left");
}

#[test]
fn a_closed_pipe_is_no_error() {
    let sandbox = Sandbox::with(&[]);
    let mut child = sandbox.command("gen --size 20000").stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_module_on_standard_input_is_known_by_its_contents() {
    let sandbox = Sandbox::with(&[]);
    for name in ["a.ll", "a.spv"] {
        assert_eq!(sandbox.run(&format!("gen --seed 3 -o {name}")).status, 0);
        let stdin = std::fs::File::open(sandbox.path(name)).unwrap();
        assert!(
            sandbox.command(&format!("check - {name} --engine test")).stdin(stdin).output().unwrap().status.success()
        );
    }
}
