//! The pairs of `suites/verdicts`, each of which is known to be right or wrong.

use passproof_conformance::cli::passproof;
use passproof_conformance::{suite, table};

/// The wrong pairs that pass as `tested` or `bounded`.
const WRONG_BUT_PASSED: [&str; 0] = [];

/// The areas, with the percentages of wrong pairs that must be findings and of right ones that must pass.
fn demanded(area: &str) -> [usize; 2] {
    if area == "floats" { [90, 95] } else { [80, 90] }
}

#[test]
fn wrong_pairs_are_found_and_right_ones_pass() {
    let mut areas = std::collections::BTreeMap::<String, [[usize; 2]; 2]>::new();
    let mut passed = Vec::new();
    for row in table("verdicts/expected.tsv") {
        let [before, after] = [0, 1].map(|side| suite("verdicts").join(&row[side]).display().to_string());
        let ran = passproof(
            ["check", &before, &after, "--no-reduce", "--timeout", "5s"].into_iter().chain(row[4].split_whitespace()),
        );
        let (name, is_wrong, verdict) =
            (row[0].split('.').next().unwrap().to_owned(), row[2] == "differs", ran.verdict());
        let (is_finding, passes) = (matches!(verdict, "differs" | "invalid"), verdict == "ok");
        let is_proved = ran.with_verdict(&["proved"]).len() == ran.results().len();
        assert!(if is_wrong { !is_proved } else { passes || verdict == "unknown" }, "{name} is {verdict}");
        passed.extend((is_wrong && passes).then_some(name));
        let [settled, all] = &mut areas.entry(row[3].clone()).or_default()[usize::from(!is_wrong)];
        (*settled, *all) = (*settled + usize::from(if is_wrong { is_finding } else { passes }), *all + 1);
    }
    assert_eq!(passed, WRONG_BUT_PASSED);
    for (area, counts) in areas {
        for ([settled, all], percent) in counts.into_iter().zip(demanded(&area)) {
            assert!(settled * 100 >= all * percent, "{area}: {counts:?}");
        }
    }
}
