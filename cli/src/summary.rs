//! What a run prints when it ends.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use indicatif::HumanCount;
use passproof_check::Status;
use passproof_harness::Verdict;
use passproof_record::{CheckResult, Counts, Record, Sighting, Standing, SubjectRecord};
use tabled::builder::Builder;
use tabled::settings::object::Columns;
use tabled::settings::{Alignment, Style};

use crate::terminal::{self, indented};

/// Prints a run that has a result for each function, and its errors.
pub fn results(record: &Record, json: bool, allow_unknown: bool) -> Result<Status> {
    record.errors.iter().for_each(|error| terminal::error(error));
    if json {
        terminal::print_json(&record.check_summary())?;
    } else if record.results().next().is_some() || !record.skipped.is_empty() {
        let skipped = record.skipped.iter().map(|line| format!("skipped  {line}\n"));
        let lines: String = record.results().map(result).chain(skipped).collect();
        terminal::print(&format!("{lines}\n{}\n{}", verdict_counts(record), remarks(record)))?;
    }
    Ok(conclude(record, allow_unknown))
}

/// Prints a fuzzing run whose folder is `folder`.
pub fn campaigns(record: &Record, folder: &Path, json: bool) -> Result<Status> {
    if json {
        terminal::print_json(&record.fuzz_summary(folder))?;
        return Ok(conclude(record, false));
    }
    let heading = ["subject", "cases", "changed", "compared", "cases/s", "executed/case", "findings"];
    let mut text = table(heading, record.subjects.iter().map(subject_row), 1);
    let tally = record.tally();
    if tally.proved > 0 {
        text += &format!("proved: {}\n", share(tally.proved, tally.cases));
    }
    text += &(causes("unknown", &tally.unknown) + &causes("inputs wasted", &tally.wasted));
    if record.findings().next().is_some() {
        let heading = ["finding", "standing", "instructions", "cases"];
        text += &format!("\n{}", table(heading, record.findings().map(|sighting| finding_row(sighting, folder)), 2));
    }
    for left_out in record.subjects.iter().flat_map(|subject| &subject.left_out) {
        text += &format!("left out: {} ({})\n", left_out.what, left_out.reason);
    }
    for sample in record.samples() {
        let (cases, module) = (HumanCount(sample.count), folder.join(&sample.module));
        text += &format!("not judged: {cases} like {}\n{}", module.display(), indented(&sample.reason));
    }
    terminal::print(&(text + &remarks(record)))?;
    Ok(conclude(record, false))
}

/// The run's status. Why it is no pass goes to standard error, so that it is seen with `--json` too.
fn conclude(record: &Record, allow_unknown: bool) -> Status {
    let mut gaps = record.gaps();
    gaps.retain(|gap| !(allow_unknown && gap.is_allowable()));
    gaps.iter().filter(|gap| !gap.is_allowable()).for_each(|gap| terminal::note(&format!("inconclusive: {gap}")));
    for subject in &record.subjects {
        if let Some(reason) = &subject.broken {
            terminal::note(&format!(
                "`{}` no longer takes a module that it took before:\n{}",
                subject.name,
                indented(reason)
            ));
        } else if subject.tested_nothing() && record.complete {
            terminal::note(&format!("`{}` tested nothing: no case was both changed and compared", subject.name));
        }
    }
    record.status(&gaps)
}

/// The columns from `first_number` on are aligned to the right.
pub fn table<const N: usize>(
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    first_number: usize,
) -> String {
    let mut table = std::iter::once(heading.map(str::to_owned)).chain(rows).collect::<Builder>().build();
    table.with(Style::rounded());
    format!("{}\n", table.modify(Columns::new(first_number..), Alignment::right()))
}

fn result(result: &CheckResult) -> String {
    let (place, verdict) = (result.place(), result.verdict);
    let step = result.step.as_ref().map(|step| format!(" in {step}")).unwrap_or_default();
    let standing = result.standing.filter(|&standing| standing != Standing::New);
    let standing = standing.map(|standing| format!(" ({standing})")).unwrap_or_default();
    let (reason, detail) =
        result.reason.as_deref().map_or(("", ""), |reason| reason.split_once('\n').unwrap_or((reason, "")));
    let counterexample = result.counterexample.as_ref().map(ToString::to_string).unwrap_or_default();
    let assumed = if result.assumed.is_empty() {
        String::new()
    } else {
        format!(" (assuming that {})", result.assumed.join(", and "))
    };
    let signature = match &result.signature {
        Some(signature) if verdict.is_finding() => format!("    signature: {signature}\n"),
        _ => String::new(),
    };
    let line = format!("{:8} {place}{step}{standing}: {reason}", verdict.to_string());
    format!(
        "{}{assumed}\n{}{}{signature}",
        line.trim_end_matches([':', ' ']),
        indented(detail),
        indented(&counterexample)
    )
}

fn verdict_counts(record: &Record) -> String {
    let mut counts = BTreeMap::<Verdict, u64>::new();
    record.results().for_each(|result| *counts.entry(result.verdict).or_default() += 1);
    counts.iter().map(|(verdict, count)| format!("{count} {verdict}")).collect::<Vec<_>>().join(", ")
}

fn remarks(record: &Record) -> String {
    let fixed =
        record.fixed.iter().map(|known| format!("fixed, and can leave the known findings: {}\n", known.signature));
    fixed.collect()
}

fn subject_row(SubjectRecord { name, seconds, tally, findings, .. }: &SubjectRecord) -> [String; 7] {
    [
        name.clone(),
        HumanCount(tally.cases).to_string(),
        share(tally.changed, tally.cases),
        share(tally.compared, tally.cases),
        HumanCount((tally.cases as f64 / seconds) as u64).to_string(),
        HumanCount(tally.executed / tally.cases.max(1)).to_string(),
        findings.len().to_string(),
    ]
}

fn finding_row(sighting: &Sighting, folder: &Path) -> [String; 4] {
    [
        format!("{}\n{}", sighting.signature, folder.join(&sighting.module).display()),
        format!("{}{}", sighting.standing, if sighting.flaky { ", flaky" } else { "" }),
        format!("{}{}", if sighting.reduced { "" } else { "unreduced " }, sighting.instructions),
        HumanCount(sighting.count).to_string(),
    ]
}

/// Rounded down, so that 100% means all.
fn share(part: u64, whole: u64) -> String {
    format!("{:.1}%", (part * 1000 / whole.max(1)) as f64 / 10.0)
}

fn causes(title: &str, counts: &Counts) -> String {
    let line = |(cause, count)| format!("{:>12}  {cause}\n", HumanCount(count).to_string());
    let lines: String = counts.most_frequent_first().into_iter().map(line).collect();
    if lines.is_empty() { lines } else { format!("{title}:\n{lines}") }
}
