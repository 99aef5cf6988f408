//! `soak`: its file, its nights, and what it survives.

use std::fs;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use passproof_record::{Record, RunFolder};
use serde_json::Value;

use crate::sandbox::{Ran, SOUND, Sandbox};

/// What a tool's script can begin with.
const CRASHING: &str = r"grep -Eq 'main\.(37|300)\(' $1 && kill -SEGV $$;";
const WRONG: &str = "grep -qF 'main.0(' $1 || sed -i 's/= sub /= add /' $1;";
const TOOL: &str = "[[subject]]\ntool = 'sh tool {in}'\nsize = 30\n";

fn with_tool(start: &str) -> Sandbox {
    Sandbox::with(&[("tool", &format!("{start} {SOUND}")), ("passproof.toml", TOOL)])
}

/// All that does not depend on the clock or the folder.
fn outcome(ran: &Ran) -> Vec<Value> {
    let totals = ["cases", "changed", "compared", "instructions"].map(|field| ran.json()[field].clone());
    let findings = ["signature", "count", "first_case"].into_iter().flat_map(|field| ran.each("findings", field));
    totals.into_iter().chain(findings).collect()
}

#[test]
fn without_a_file_it_soaks_the_built_in_passes() {
    let ran = Sandbox::with(&[]).run("soak --cases 601 --json");
    assert_eq!((ran.status, &ran.json()["cases"]), (0, &601.into()), "{}", ran.stderr);
    assert_eq!(ran.each("subjects", "name").len(), 6);
}

#[test]
fn cases_go_by_shares_in_a_file_as_people_save_it() {
    let file = "\u{feff}cases = 400 # few\r\n[[subject]]\r\npass = 'ispc-scalarize'\r\nshare = 3\r\n\r\n\
        [[subject]]\r\npass = ['scalar-replacement=0']\r\nformat = 'spv'\r\n";
    let ran = Sandbox::with(&[("nightly/größe.toml", file)]).run("soak nightly/größe.toml --json");
    assert_eq!(ran.each("subjects", "cases"), [300, 100]);
}

#[test]
fn a_mistake_in_the_file_shows_its_line() {
    let mistakes = [
        ("tiem = '1h'", "unknown field"),
        ("time = 'soon'", "duration"),
        ("time = ", "string"),
        ("max-disk = 'much'", "much"),
        ("known = 'nowhere.toml'", "nowhere.toml"),
        ("[[subject]]\npass = ['ispc-scalarize', 'sroa']", "there is no pass `sroa`"),
        ("[[subject]]\npass = 3", "a list of strings"),
        ("[[subject]]\nshare = 0", "nonzero"),
        ("[[subject]]\nsize = 0", "a size is from 1"),
        ("[[subject]]\nformat = 'dxil'", "the formats are"),
        ("[[subject]]\ndisable = 'nothing'", "nothing"),
        ("[[subject]]\ncorpus = 'nowhere'", "nowhere"),
        ("[[subject]]\ntool = './missing'", "cannot start"),
    ];
    for (file, message) in mistakes {
        let ran = Sandbox::with(&[("passproof.toml", &format!("seed = 1\n{file}\n"))]).run("soak --cases 1");
        ran.assert_refused(message);
        ran.assert_refused(&format!("passproof.toml:{}:", 1 + file.lines().count()));
        ran.assert_refused(file.lines().last().unwrap().trim());
    }
}

#[test]
fn killed_twenty_times_it_ends_as_if_left_alone() {
    let sandbox = with_tool(CRASHING);
    fs::write(sandbox.path("passproof.toml"), format!("{TOOL}[[subject]]\npass = 'ispc-scalarize'\n")).unwrap();
    let alone = sandbox.run("soak --cases 800 --json --out alone");
    assert_eq!(alone.status, 1, "{}", alone.stderr);
    // The moments are spread over what a run takes on this machine. No outcome depends on where they fall.
    let whole = Duration::from_secs_f64(alone.json()["seconds"].as_f64().unwrap());
    for kill in 0..20 {
        let mut child = sandbox.start("soak --cases 800 --out killed");
        sleep(whole * (kill * 7 % 20) / 100);
        child.kill().unwrap();
        child.wait().unwrap();
    }
    assert_eq!(outcome(&sandbox.run("soak --cases 800 --json --out killed")), outcome(&alone));
}

#[test]
fn a_signal_ends_it_with_a_whole_report_and_it_resumes() {
    let sandbox = Sandbox::with(&[]);
    let cases = || Record::load(&sandbox.path("passproof-soak")).map_or(0, |record| record.tally().cases);
    for signal in ["-INT", "-TERM"] {
        let (before, child) = (cases(), sandbox.start("soak --json"));
        while cases() <= before {
            sleep(Duration::from_millis(10));
        }
        Command::new("sh").args(["-c", &format!("kill {signal} {}", child.id())]).status().unwrap();
        let summary: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
        assert!(summary["cases"] == cases() && cases() > before);
    }
    assert!(sandbox.run("report passproof-soak").stdout.contains("a run did not come to its end"));
}

#[test]
fn a_write_that_fails_damages_nothing_and_is_no_pass() {
    let sandbox = with_tool(CRASHING);
    let first = sandbox.run("soak --cases 64 --json");
    // No file may grow past one block, as on a disk that has filled up.
    let mut limited = Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 1; exec \"$0\" soak --cases 64", env!("CARGO_BIN_EXE_passproof")]);
    let output = limited.current_dir(sandbox.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&output.stderr).contains("File too large"));
    sandbox.assert_reports("passproof-soak", 2);
    assert_eq!(outcome(&sandbox.run("soak --cases 64 --json")), outcome(&first));
}

#[test]
fn two_soaks_cannot_share_a_folder() {
    let sandbox = Sandbox::with(&[]);
    let _first = RunFolder::open(&sandbox.path("passproof-soak")).unwrap();
    sandbox.run("soak --cases 1").assert_refused("another run is using this folder");
}

#[test]
fn a_subject_that_tests_nothing_fails_it() {
    let file = "[[subject]]\npass = 'ispc-scalarize'\n[[subject]]\ntool = 'cat'\n";
    let sandbox = Sandbox::with(&[("passproof.toml", file)]);
    let ran = sandbox.run("soak --cases 128");
    assert!(ran.status == 3 && ran.stderr.contains("`cat` tested nothing"), "{}", ran.stderr);
    assert_eq!(sandbox.run("report passproof-soak").status, 3);
}

#[test]
fn a_finding_stays_until_its_reproducer_passes_and_only_then_makes_room() {
    let sandbox = with_tool(WRONG);
    let first = sandbox.run("soak --cases 16 --json");
    let (signatures, module) = (first.each("findings", "signature"), first.each("findings", "module").remove(0));
    let is_kept = || sandbox.path(module.as_str().unwrap()).exists();

    // The first case alone does not meet the fault again.
    let configure = |top: &str| fs::write(sandbox.path("passproof.toml"), format!("{top}\n{TOOL}"));
    let second = sandbox.run("soak --cases 1 --json");
    assert_eq!((second.status, second.each("findings", "signature")), (1, signatures.clone()));
    configure("max-disk = 1").unwrap();
    sandbox.run("soak --cases 1").assert_refused("past its limit");
    assert!(is_kept());

    fs::write(sandbox.path("tool"), SOUND).unwrap();
    configure("").unwrap();
    let fixed = sandbox.run("soak --cases 1 --json");
    assert_eq!(fixed.each("findings", "standing"), vec!["fixed"; signatures.len()]);
    assert!(sandbox.run("soak --cases 1 --json").each("findings", "standing").is_empty() && is_kept());
    configure("max-disk = 1").unwrap();
    sandbox.run("soak --cases 1");
    assert!(!is_kept());
}

#[test]
fn the_next_night_has_other_seeds_and_the_same_corpus() {
    // Only a case in which the tool changes an operation is news to the corpus.
    let negating = r"sed -Ei 's/= sub i32 (%[0-9]+), ([0-9]+)$/= add i32 \1, -\2/' $1;";
    let sandbox = with_tool(&format!(r"grep -o 'main\.[0-9]*(' $1 >> seen; {negating}"));
    let kept = || {
        let state: Value = serde_json::from_str(&sandbox.read("passproof-soak/soak.json")).unwrap();
        state["campaigns"][0]["checkpoint"]["feedback"]["kept"].as_array().unwrap().clone()
    };
    // The corpus grows at the end of a round, and how soon that comes depends on the machine.
    let night = |doublings: u32| sandbox.run(&format!("soak --time {}ms", 200 << doublings));
    let first_kept = (0..9).map(night).find_map(|_| kept().pop()).unwrap();
    fs::write(sandbox.path("seen"), "").unwrap();
    sandbox.run("soak --time 50ms");
    assert!(kept().contains(&first_kept));
    let seen = sandbox.read("seen");
    assert!(seen.contains("main.") && !seen.contains("main.0("), "{seen}");
}

#[test]
fn the_file_names_the_known_findings() {
    let sandbox = with_tool(CRASHING);
    let first = sandbox.run("soak --cases 64 --json --out first");
    let (signature, module) = (&first.each("findings", "signature")[0], &first.each("findings", "module")[0]);
    fs::write(sandbox.path("known.toml"), format!("[[known]]\nsignature = {signature}\nreproducer = {module}"))
        .unwrap();
    fs::write(sandbox.path("passproof.toml"), format!("known = 'known.toml'\n{TOOL}")).unwrap();
    // A run that misses it does not take it for fixed.
    let (met, missed) = (sandbox.run("soak --cases 64 --json"), sandbox.run("soak --cases 32 --json --out missed"));
    assert_eq!((met.status, met.each("findings", "standing")), (0, vec!["known".into()]));
    assert!(missed.each("fixed", "signature").is_empty());
    fs::write(sandbox.path("tool"), SOUND).unwrap();
    assert_eq!(sandbox.run("soak --cases 64 --json").each("fixed", "signature"), std::slice::from_ref(signature));
    assert!(sandbox.run("report passproof-soak").stdout.lines().next().unwrap().ends_with("(1 fixed)"));
}

#[test]
fn a_file_without_a_subject_is_refused() {
    for file in ["", "time = '1h'\n# [[subject]]\n"] {
        Sandbox::with(&[("passproof.toml", file)])
            .run_expecting("soak --cases 64", 2)
            .assert_refused("no `[[subject]]`");
    }
}

#[test]
fn one_that_cannot_start_does_not_show_the_last_nights_pass() {
    let sandbox = with_tool("");
    sandbox.run_expecting("soak --cases 64", 0);
    sandbox.write("passproof.toml", "[[subject]]\ntool = './missing'");
    sandbox.run_expecting("soak --cases 64", 2);
}

/// The first case alone does not meet the fault again.
#[test]
fn a_finding_outlives_a_change_of_the_command_and_damage_to_its_folder() {
    let sandbox = with_tool(WRONG);
    let signatures = sandbox.run_expecting("soak --cases 16", 1).each("findings", "signature");
    fs::create_dir(sandbox.path("2031-01-02")).unwrap();
    fs::rename(sandbox.path("tool"), sandbox.path("2031-01-02/tool")).unwrap();
    let mut module = Value::Null;
    for command in ["sh 2031-01-02/tool {in}", "sh 2031-01-02/tool {in} --verbose"] {
        sandbox.write("passproof.toml", &TOOL.replace("sh tool {in}", command));
        let night = sandbox.run_expecting("soak --cases 1", 1);
        assert_eq!(night.each("findings", "signature"), signatures);
        module = night.each("findings", "module").remove(0);
    }
    let saved = sandbox.path(module.as_str().unwrap()).with_file_name("finding.json");
    let whole = fs::read(&saved).unwrap();
    fs::write(&saved, "{").unwrap();
    assert_eq!(sandbox.run_expecting("soak --cases 1", 1).each("findings", "signature"), signatures);

    fs::write(&saved, whole).unwrap();
    sandbox.write("passproof.toml", "[[subject]]\npass = 'ispc-scalarize'");
    sandbox.run_expecting("soak --cases 16", 1);
    sandbox.write("passproof.toml", TOOL);
    sandbox.write("tool", SOUND);
    assert_eq!(sandbox.run_expecting("soak --cases 16", 0).each("findings", "standing"), ["fixed"]);
}
