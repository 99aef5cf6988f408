//! The report for programs.

use passproof_record::{CheckResult, KnownFinding, Status, SubjectRecord, Tally};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Report;
use crate::coverage::Coverage;
use crate::entry::Entry;

/// It changes when a field goes or changes its meaning, and not when one is added.
const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
struct Document<'a> {
    schema_version: u32,
    status: &'a str,
    complete: bool,
    headline: String,
    warnings: Vec<String>,
    #[serde(flatten)]
    tally: Tally,
    seconds: f64,
    commands: &'a [String],
    subjects: Vec<Value>,
    findings: Vec<Value>,
    fixed: &'a [KnownFinding],
    not_seen_again: &'a [String],
    errors: &'a [String],
    skipped: &'a [String],
    coverage: Vec<Coverage>,
}

pub(crate) fn render(report: &Report) -> String {
    let record = &report.record;
    let document = Document {
        schema_version: SCHEMA_VERSION,
        status: match report.status() {
            Status::Passed => "passed",
            Status::Inconclusive => "inconclusive",
            Status::Unusable => "error",
            Status::Failed => "failed",
        },
        complete: record.complete,
        headline: report.headline(),
        warnings: report.warnings(),
        tally: record.tally(),
        seconds: record.seconds,
        commands: &report.commands,
        subjects: record.subjects.iter().map(subject).collect(),
        findings: report.entries.iter().map(finding).collect(),
        fixed: &record.fixed,
        not_seen_again: &report.not_seen_again,
        errors: &record.errors,
        skipped: &record.skipped,
        coverage: Coverage::all_of(record),
    };
    serde_json::to_string_pretty(&document).expect("its keys and paths are text") + "\n"
}

fn subject(SubjectRecord { name, kind, seconds, tally, results, samples, broken, .. }: &SubjectRecord) -> Value {
    json!({
        "name": name, "kind": kind, "seconds": seconds, "cases": tally.cases, "changed": tally.changed,
        "compared": tally.compared, "proved": tally.proved, "unknown": tally.unknown, "results": results,
        "samples": samples, "broken": broken,
    })
}

fn finding(entry: &Entry) -> Value {
    let sighting = entry.sighting.as_ref();
    let place = |it: &CheckResult| json!({"file": it.file, "line": it.line, "function": it.function});
    json!({
        "subject": entry.subject,
        "signature": entry.signature,
        "standing": entry.standing,
        "verdict": entry.verdict,
        "reason": entry.reason,
        "count": entry.count(),
        "places": entry.results.iter().map(place).collect::<Value>(),
        "link": entry.link(),
        "module": sighting.map(|it| it.module.to_string_lossy()),
        "duplicates": sighting.map_or(&[][..], |it| &it.duplicates),
        "instructions": sighting.map(|it| it.instructions),
        "first_case": sighting.map(|it| it.first_case),
        "first_seconds": sighting.map(|it| it.first_seconds),
        "reduced": sighting.is_some_and(|it| it.reduced),
        "flaky": sighting.is_some_and(|it| it.flaky),
        "counterexample": entry.counterexample(),
    })
}
