//! What is run, what is posted, and what is left running.

use std::process::Command;

use crate::sandbox::{SOUND, SUBTRACT, Sandbox, signal};

/// A run in `run` whose tool, baseline and validator each leave a file `ran` if they are started after this.
fn with_stored_commands(line: &str) -> Sandbox {
    let config =
        "[[subject]]\ntool = 'sh theirs {in}'\nbaseline-tool = 'sh base {in}'\nvalidator = 'sh validator'\nsize = 20";
    let wrong = format!("sed -i 's/= sub /= add /' $1; {SOUND}");
    let scripts = [("theirs", &*wrong), ("base", SOUND), ("validator", "true")];
    let sandbox = Sandbox::with(&[&scripts[..], &[("ours", &wrong), ("passproof.toml", config)]].concat());
    sandbox.run_expecting(line, 1);
    scripts.iter().for_each(|(name, script)| sandbox.write(name, &format!("touch ran; {script}")));
    sandbox
}

#[test]
fn only_plain_replay_runs_a_stored_command_and_it_prints_it() {
    let sandbox = with_stored_commands("soak --cases 32");
    let found = sandbox.run("report run --json");
    let (signature, module) = (&found.each("findings", "signature")[0], &found.each("findings", "module")[0]);
    sandbox.write("known.toml", &format!("[[known]]\nsignature = {signature}\nreproducer = {module}"));
    sandbox.write("passproof.toml", "[[subject]]\ntool = 'sh ours {in}'\nsize = 20");
    sandbox.write("a.ll", SUBTRACT);
    let lines = [
        ("replay run --tool 'sh ours {in}'", 1),
        ("replay run --pass ispc-scalarize", 0),
        ("fuzz --tool 'sh ours {in}' --size 20 --cases 32 --known known.toml", 0),
        ("check a.ll --pass ispc-scalarize --known known.toml", 0),
        ("soak --cases 32 --out run", 1),
    ];
    for (line, status) in lines {
        assert_eq!((sandbox.run(line).status, sandbox.path("ran").exists()), (status, false), "{line}");
    }
    let plain = sandbox.run(&format!("replay {module}"));
    assert!(plain.status == 1 && sandbox.path("ran").exists());
    assert!(
        ["sh theirs", "sh base", "sh validator"]
            .iter()
            .all(|command| plain.stderr.contains(&format!("running `{command}")))
    );
}

#[test]
fn a_restored_folder_cannot_have_another_removed() {
    let sandbox = with_stored_commands("soak --cases 32");
    std::fs::create_dir(sandbox.path("precious")).unwrap();
    let mut state: serde_json::Value = serde_json::from_str(&sandbox.read("run/soak.json")).unwrap();
    let mut spent = state["campaigns"][0]["record"]["findings"][0].clone();
    spent["module"] = "findings/../../precious/before.ll".into();
    state["earlier"]["spent"] = vec![spent].into();
    sandbox.write("run/soak.json", &state.to_string());
    sandbox.write("passproof.toml", "max-disk = 1\n[[subject]]\ntool = 'sh ours {in}'");
    sandbox.run("soak --cases 1 --out run").assert_refused("past its limit");
    assert!(sandbox.path("precious").exists());
}

#[test]
fn reports_hold_no_home_folder_and_no_secret() {
    let tool = "grep -q sub $1 && { echo \"arguments: $0 $*\" >&2; kill -SEGV $$; }; cat $1";
    let sandbox = Sandbox::with(&[("ann/tool", tool), ("ann/a.ll", SUBTRACT)]);
    let home = sandbox.path("ann").display().to_string();
    let run =
        |line: &str| sandbox.command(line).env("HOME", &home).env("MY_TOKEN", "from-the-environment").output().unwrap();
    let command = format!("sh {home}/tool {{in}} --api-key=hunter22 --password swordfish from-the-environment");
    assert_eq!(run(&format!("check {home}/a.ll --tool '{command}' --out {home}/run")).status.code(), Some(1));
    let folder = sandbox.path("ann/run/findings").read_dir().unwrap().next().unwrap().unwrap().path();
    let reports =
        ["md", "html", "junit", "json"].map(|format| run(&format!("report {home}/run --format {format}")).stdout);
    for page in reports.into_iter().chain([std::fs::read(folder.join("finding.md")).unwrap()]) {
        let page = String::from_utf8(page).unwrap();
        let leaks =
            [&*home, "hunter22", "swordfish", "from-the-environment"].iter().any(|secret| page.contains(secret));
        assert!(page.contains("~/tool") && !leaks, "{page}");
    }
    assert_eq!(run(&format!("replay {home}/run")).status.code(), Some(1));
}

#[test]
fn no_tool_outlives_passproof() {
    for name in ["KILL", "HUP", "TERM"] {
        // The tool's child holds the pipe open for as long as it lives, and reading waits for that.
        let tool =
            "grep -q sub $1 && { exec 3> pipe; (sleep 0.2; touch now; sleep 60; echo alive >&3) & wait; }; cat $1";
        let sandbox = Sandbox::with(&[("a.ll", SUBTRACT), ("tool", tool)]);
        assert!(Command::new("mkfifo").arg(sandbox.path("pipe")).status().unwrap().success());
        let mut child = sandbox.start("check a.ll --tool 'sh tool {in}' --tool-timeout 1h");
        let pipe = std::fs::File::open(sandbox.path("pipe")).unwrap();
        sandbox.wait_for("now");
        signal(&child, name);
        assert_eq!(std::io::read_to_string(pipe).unwrap(), "", "{name}");
        child.wait().unwrap();
    }
}

#[test]
fn a_signal_ends_a_proof() {
    let sandbox = Sandbox::with(&[("hard.ll", crate::prove::FACTORING), ("solver", "touch now; sleep 600")]);
    let child = sandbox.start("check hard.ll --solver 'sh solver' --timeout 1h --out run");
    sandbox.wait_for("now");
    signal(&child, "INT");
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(3));
    sandbox.assert_reports("run", 3);
}
