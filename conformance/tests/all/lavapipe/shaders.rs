//! Whole shaders, through `--driver`.

use passproof_conformance::cli::{FINDINGS, check};
use passproof_conformance::suite;

#[test]
fn real_shaders_raise_no_alarm() {
    let ran = check(&suite("shaders-spv"), &["--driver", "llvmpipe"]);
    assert_eq!(ran.with_verdict(FINDINGS), [&serde_json::Value::Null; 0]);
    assert!(ran.with_verdict(&["tested"]).len() * 10 >= ran.results().len() * 8, "{}", ran.json);
}
