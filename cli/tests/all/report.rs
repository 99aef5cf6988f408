//! `report`: merging, baselines, and users' text in each format.

use std::fs;

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::Value;

use crate::sandbox::{Ran, SUBTRACT, Sandbox};

const WRONG_TOOL: &str = "--tool 'sed s/ashr/lshr/' --size 20";
const HOSTILE: &str = "<script>a|b``` ]]>*c*[d](e)&amp;\u{1b}[31m\u{ffff}";
const HOSTILE_AS_SHOWN: &str = r"<script>a|b``` ]]>*c*[d](e)&amp;\u{1b}[31m\u{ffff}";

fn findings(ran: &Ran) -> Vec<String> {
    let row = |it: &Value| format!("{} {} {}", it["signature"], it["count"], it["first_case"]);
    let mut rows: Vec<_> = ran.json()["findings"].as_array().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}

#[test]
fn four_shards_merge_into_one_run() {
    for (command, subject) in [("fuzz", WRONG_TOOL), ("soak", "")] {
        let file = "[[subject]]\ntool = 'sed s/ashr/lshr/'\nsize = 20";
        let sandbox = Sandbox::with(&[("passproof.toml", file)]);
        let run = |flags: &str| sandbox.run(&format!("{command} {subject} --cases 32 --no-feedback --json {flags}"));
        let whole = run("--out whole");
        (1..=4).for_each(|shard| _ = run(&format!("--shard {shard}/4 --out shards/{shard}")));
        let merged = sandbox.run("report shards shards/1 --format json");
        assert_eq!((merged.status, &merged.json()["cases"]), (1, &32.into()));
        assert_eq!(findings(&merged), findings(&whole));
        assert!(sandbox.run("report shards/1 shards/3").stdout.contains("only 2 of 4 shards reported"));
    }
}

#[test]
fn a_baseline_tells_new_from_already_there_and_fixed() {
    let module = |op: &str| SUBTRACT.replace("sub", op);
    let sandbox =
        Sandbox::with(&[("in/new.ll", &module("sub")), ("in/old.ll", &module("xor")), ("in/fixed.ll", &module("mul"))]);
    let (old, new) = ("'sed s/xor/add/;s/mul/add/'", "'sed s/xor/add/;s/sub/add/'");
    sandbox.run(&format!("check in --tool {old} --out old"));
    sandbox.run(&format!("check in --tool {new} --out new"));
    sandbox.run(&format!("check in --tool {new} --baseline-tool {old} --out both"));
    for runs in ["new --baseline old", "both"] {
        let ran = sandbox.run(&format!("report {runs} --format json"));
        let files: Vec<_> = ran.each("findings", "places").iter().map(|places| places[0]["file"].clone()).collect();
        assert_eq!(files, ["in/new.ll", "in/old.ll", "in/fixed.ll"]);
        assert_eq!(ran.each("findings", "standing"), ["new", "already-there", "fixed"]);
        assert_eq!(ran.json()["not_seen_again"], Value::Array(vec![]));
    }
    let page = sandbox.run("report both").stdout;
    assert!(page.starts_with("## ❌ Failed: 1 new finding (1 already there, 1 fixed)\n"), "{page}");
    assert!(page.contains("-  %r = sub i32 %x, %y\n+  %r = add i32 %x, %y") && page.contains("passproof replay both/"));
    assert_eq!(sandbox.run("report new --baseline new").status, 0);
}

#[test]
fn what_fuzzing_misses_is_not_fixed() {
    let sandbox = Sandbox::with(&[]);
    let old = sandbox.run(&format!("fuzz {WRONG_TOOL} --cases 32 --no-reduce --json --out old"));
    sandbox.run("fuzz --pass ispc-scalarize --cases 32 --out new");
    let ran = sandbox.run("report new --baseline old --format json");
    assert_eq!((ran.status, ran.each("findings", "standing")), (0, vec![]));
    assert_eq!(ran.json()["not_seen_again"], Value::from(old.each("findings", "signature")));
}

/// A run with [`HOSTILE`] in a path, a function's name, a tool's command, its output and a link.
fn hostile_run() -> Sandbox {
    let module = SUBTRACT.replace("@f", &format!("@\"{HOSTILE}\""));
    let crashing = SUBTRACT.replace("sub", "xor");
    let tool = "grep -q xor $1 && { echo \"$2\" >&2; kill -SEGV $$; }; sed 's/= sub/= add/' $1";
    let sandbox = Sandbox::with(&[(&format!("in/{HOSTILE}.ll"), &module), ("in/crash.ll", &crashing), ("tool", tool)]);
    let command = shell_words::quote(&shell_words::join(["sh", "tool", "{in}", HOSTILE])).into_owned();
    assert_eq!(sandbox.run(&format!("check in --tool {command} --out run")).status, 1);
    let mut record: Value = serde_json::from_str(&sandbox.read("run/run.json")).unwrap();
    record["fixed"] = serde_json::json!([{"signature": HOSTILE, "link": "javascript:alert(1)"}]);
    fs::write(sandbox.path("run/run.json"), record.to_string()).unwrap();
    sandbox
}

#[test]
fn users_text_stays_text_in_every_format() {
    let sandbox = hostile_run();
    let [markdown, html, junit] =
        ["md", "html", "junit"].map(|format| sandbox.run(&format!("report run --format {format}")).stdout);

    let (mut spans, mut cells) = (0, 0);
    for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
        match event {
            Event::Start(Tag::Link { dest_url, .. }) if dest_url.starts_with("#finding-") => {}
            Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Link { .. } | Tag::Emphasis) => {
                panic!("{markdown}")
            }
            Event::Code(code) => spans += usize::from(code.contains(HOSTILE_AS_SHOWN)),
            Event::Start(Tag::TableCell) => cells += 1,
            _ => {}
        }
    }
    assert!(spans >= 5 && cells == 14 + 15, "{markdown}");

    assert!(html.contains("&lt;script&gt;a|b``` ]]&gt;*c*[d](e)&amp;amp;\\u{1b}"));
    assert!(!html.contains("<script") && html.matches("href=").count() == html.matches("href=\"#finding-").count());

    let document = roxmltree::Document::parse(&junit).unwrap();
    let failures: Vec<_> = document.descendants().filter(|node| node.has_tag_name("failure")).collect();
    assert!(
        failures.len() == 2 && failures.iter().all(|node| node.text().unwrap().contains(HOSTILE_AS_SHOWN)),
        "{junit}"
    );

    assert!([markdown, html, junit].iter().all(|page| !page.contains(['\u{1b}', '\u{ffff}'])));
    assert_eq!(
        sandbox.run("report run --format json").each("findings", "places")[1][0]["file"],
        format!("in/{HOSTILE}.ll")
    );
}

#[test]
fn a_thousand_findings_fit_a_comment_that_says_what_it_left_out() {
    let sandbox = Sandbox::with(&[("f.ll", SUBTRACT)]);
    sandbox.run("check f.ll --tool 'sed s/sub/add/' --out run");
    let mut record: Value = serde_json::from_str(&sandbox.read("run/run.json")).unwrap();
    let (subject, mut findings) = (&mut record["subjects"][0], Vec::new());
    for number in 0..1000 {
        findings.push(subject["findings"][0].clone());
        findings[number]["signature"] = format!("{number} {}", "é".repeat(100)).into();
    }
    (subject["findings"], subject["results"]) = (findings.into(), Value::Array(vec![]));
    fs::write(sandbox.path("run/run.json"), record.to_string()).unwrap();

    let page = sandbox.run("report run").stdout;
    let listed = page.split_once("### New findings").unwrap().1.matches('é').count() / 100;
    assert!(page.len() <= 65_536 && page.starts_with("## ❌ Failed: 1,000 new findings"));
    assert!(listed > 50 && page.contains(&format!(", {} new findings. ", 1000 - listed)), "{page}");
    sandbox.run("report run -o all.html");
    assert_eq!(sandbox.read("all.html").matches("class=\"badge bad\"").count(), 1000);
}

#[test]
fn a_folder_that_is_no_run_is_refused() {
    let sandbox =
        Sandbox::with(&[("empty/notes", ""), ("later/run.json", r#"{"format_version": 99}"#), ("cut/run.json", "{")]);
    sandbox.run("report empty").assert_refused("there is no run in it");
    sandbox.run("report missing").assert_refused("missing");
    sandbox.run("report later").assert_refused("format version 99");
    sandbox.run("report cut").assert_refused("line 1");
}

#[test]
fn shells_can_complete_its_flags() {
    assert!(Sandbox::with(&[]).run("completions bash").stdout.contains("--baseline"));
}

#[test]
fn a_table_of_findings_comes_first_and_links_to_each() {
    let sandbox = Sandbox::with(&[("f.ll", SUBTRACT)]);
    sandbox.run("check f.ll --tool 'sed s/sub/add/' --out run");
    let [markdown, html, ..] = sandbox.assert_reports("run", 1);
    let in_order = |page: &str, parts: [&str; 3]| parts.map(|part| page.find(part).unwrap()).is_sorted();
    assert!(in_order(&markdown, ["| [1](#finding-1) | `miscompile \\| sub -> add", "| subject |", "#### Finding 1\n"]));
    assert!(in_order(&html, ["href=\"#finding-1\"", "<h2>Subjects", "id=\"finding-1\""]));
}

#[test]
fn a_shader_is_shown_with_its_instructions_first_and_in_its_own_words() {
    let shader = |operation: &str| {
        format!(
            "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint Vertex %main \"main\" %in %out
            OpDecorate %in Location 0   OpDecorate %out Location 0
            %void = OpTypeVoid   %fn = OpTypeFunction %void   %float = OpTypeFloat 32   %pair = OpTypeVector %float 2
            %to_in = OpTypePointer Input %pair   %to_out = OpTypePointer Output %pair   %one = OpConstant %float 1
            %in = OpVariable %to_in Input   %out = OpVariable %to_out Output
            %main = OpFunction %void None %fn   %entry = OpLabel
            %v = OpLoad %pair %in   %w = {operation}   OpStore %out %w   OpReturn OpFunctionEnd"
        )
    };
    let [before, after] = ["OpCompositeInsert %pair %one %v 0", "OpFNegate %pair %v"].map(shader);
    let sandbox = Sandbox::with(&[("before.spvasm", &before), ("after.spvasm", &after)]);
    let ran = sandbox.run_expecting("check before.spvasm after.spvasm", 1);
    assert!(ran.stdout.contains("miscompile | OpCompositeInsert -> OpFNegate"), "{}", ran.stdout);
    let folder = sandbox.path("run/findings").read_dir().unwrap().next().unwrap().unwrap().path();
    let reports = sandbox.assert_reports("run", 1);
    for page in reports[..3].iter().chain([&fs::read_to_string(folder.join("finding.md")).unwrap()]) {
        assert!(page.find("OpFunctionEnd").unwrap() < page.find("OpCapability").unwrap(), "{page}");
    }
    assert!(reports.iter().all(|page| !page.contains("insertvalue")));
}
