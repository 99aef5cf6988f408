//! The pairs of `suites/verdicts`, each of which is known to be right or wrong.

use passproof_conformance::cli::passproof;
use passproof_conformance::{suite, table};

/// The pairs that may be `unknown`. Every other wrong pair is a finding, and every other right one passes.
const UNDECIDED: [&str; 7] = [
    // Weaker synchronisation that shows in no single run.
    "dx-globallycoherent-dropped",
    "sp-coherent-dropped",
    "sp-make-available-dropped",
    "sp-memory-barrier-dropped",
    // The new freedom matters only to a caller.
    "ll-f-reassoc-added",
    // Registers are not modelled.
    "ll-read-register-name",
    // An attribute that `opt` adds is not shown to hold.
    "ll-readfirstlane-spread-right",
];

#[test]
fn wrong_pairs_are_found_and_right_ones_pass() {
    let mut wrong = Vec::new();
    for row in table("verdicts/expected.tsv") {
        let [before, after] = [0, 1].map(|side| suite("verdicts").join(&row[side]).display().to_string());
        let ran = passproof(
            ["check", &before, &after, "--no-reduce", "--timeout", "10s"].into_iter().chain(row[4].split_whitespace()),
        );
        let name = row[0].split('.').next().unwrap();
        let is_right = match ran.verdict() {
            "unknown" => UNDECIDED.contains(&name),
            "ok" => row[2] == "refines",
            verdict => row[2] == "differs" && matches!(verdict, "differs" | "invalid"),
        };
        wrong.extend((!is_right).then(|| format!("{name} is {}", ran.verdict())));
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
