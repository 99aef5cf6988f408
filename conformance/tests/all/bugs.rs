//! Each reproducer in `corpus/bugs` still shows its fault, and `docs/bugs.md` lists it.

use std::fs;
use std::path::Path;

use passproof_conformance::cli::{FINDINGS, check};
use passproof_conformance::upstream_plugin;

#[test]
fn every_reproducer_is_a_finding() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let list = fs::read_to_string(root.join("docs/bugs.md")).unwrap();
    for file in root.join("corpus/bugs").read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let (text, name) = (fs::read_to_string(&file).unwrap(), file.file_stem().unwrap().to_str().unwrap());
        let stated = |key: &str| text.lines().find_map(|line| line.strip_prefix(key));
        let (flag, tool) =
            stated("; driver: ").map_or_else(|| ("--tool", stated("; tool: ").unwrap()), |it| ("--driver", it));
        let original = format!("opt-22 -load-pass-plugin '{}' -passes=upstream-", upstream_plugin().display());
        let tool = tool.strip_prefix("opt -passes=").map_or(tool.to_owned(), |rest| original + rest);
        let ran = check(&file, &[flag, &tool, "--tool-timeout", "1s", "--no-reduce"]);
        assert!(FINDINGS.contains(&ran.verdict()), "{name} gives {}", ran.verdict());
        assert!(list.contains(&format!("`{name}`")), "{name} is not listed");
    }
}
