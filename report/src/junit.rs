//! The report for a CI server's test view: a suite for each subject, in which only new findings fail.

use std::collections::HashMap;
use std::time::Duration;

use passproof_record::markdown::printable;
use passproof_record::{CheckResult, Gap, Standing, SubjectRecord, Verdict};
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};

use crate::Report;
use crate::entry::Entry;
use crate::wording::{self, count};

const NAME: &str = "passproof";

pub(crate) fn render(report: &Report) -> String {
    let mut entries = HashMap::<_, Vec<_>>::new();
    report.entries.iter().for_each(|entry| entries.entry(&entry.subject).or_default().push(entry));
    let mut document = quick_junit::Report::new(NAME);
    for subject in &report.record.subjects {
        document.add_test_suite(subject_suite(subject, &entries.remove(&subject.name).unwrap_or_default()));
    }

    let errors = report.record.errors.iter().cloned().chain(report.gaps.iter().map(Gap::to_string));
    let errors = errors.map(|error| (first_line(&error).to_owned(), failure(NonSuccessKind::Error, &error, &error)));
    let skips = report.record.skipped.iter().map(|line| (line.clone(), skipped(line)));
    let fixed = report.record.fixed.iter().map(|it| (format!("fixed: {}", it.signature), TestCaseStatus::success()));
    let of_the_runs: Vec<_> = errors.chain(skips).chain(fixed).collect();
    if !of_the_runs.is_empty() {
        document.add_test_suite(suite(NAME, of_the_runs));
    }
    document.to_string().expect("writing to memory does not fail")
}

fn subject_suite(subject: &SubjectRecord, entries: &[&Entry]) -> TestSuite {
    let mut cases: Vec<_> = entries.iter().map(|entry| finding(entry)).collect();
    let sound = subject.results.iter().filter(|result| result.standing.is_none() && !result.verdict.is_finding());
    cases.extend(sound.map(result));
    cases.extend(subject.samples.iter().map(|sample| (sample.signature.clone(), skipped(&sample.reason))));
    if subject.results.is_empty() && !subject.retired {
        let idle = format!("none of {} was changed and compared", count(subject.tally.cases, "case"));
        let idle = subject.tested_nothing().then(|| failure(NonSuccessKind::Error, &idle, &idle));
        cases.push(("cases were changed and compared".to_owned(), idle.unwrap_or_else(TestCaseStatus::success)));
    }
    let mut suite = suite(&subject.name, cases);
    suite.set_time(Duration::try_from_secs_f64(subject.seconds).unwrap_or_default());
    let figures = wording::figures(&subject.tally);
    suite.add_properties(wording::FIGURES.into_iter().zip(figures.iter().map(String::as_str)));
    suite
}

fn suite(name: &str, cases: Vec<(String, TestCaseStatus)>) -> TestSuite {
    let mut suite = TestSuite::new(printable(name));
    for (case_name, status) in cases {
        let mut case = TestCase::new(printable(&case_name), status);
        case.set_classname(printable(name));
        suite.add_test_case(case);
    }
    suite
}

fn finding(entry: &Entry) -> (String, TestCaseStatus) {
    let status = match entry.standing {
        Standing::New => {
            let counterexample = entry.counterexample().map(ToString::to_string);
            let parts = [
                Some(entry.places().join("\n")).filter(|places| !places.is_empty()),
                Some(counterexample.unwrap_or_else(|| entry.reason.clone())),
                entry.diff().map(|diff| diff.unified()),
                entry.log().map(str::to_owned),
                entry.commands(),
            ];
            let parts: Vec<_> = parts.into_iter().flatten().collect();
            let mut status = failure(NonSuccessKind::Failure, &entry.reason, &parts.join("\n\n"));
            status.set_type(entry.verdict.to_string());
            status
        }
        Standing::Fixed => return (format!("fixed: {}", entry.signature), TestCaseStatus::success()),
        standing => skipped(&entry.link().map_or_else(|| standing.to_string(), |link| format!("{standing}: {link}"))),
    };
    (entry.signature.clone(), status)
}

fn result(result: &CheckResult) -> (String, TestCaseStatus) {
    let unknown = (result.verdict == Verdict::Unknown).then(|| skipped(result.reason.as_deref().unwrap_or("unknown")));
    (result.place(), unknown.unwrap_or_else(TestCaseStatus::success))
}

fn failure(kind: NonSuccessKind, message: &str, description: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_message(printable(first_line(message))).set_description(printable(description));
    status
}

fn skipped(message: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::skipped();
    status.set_message(printable(first_line(message)));
    if message.contains('\n') {
        status.set_description(printable(message));
    }
    status
}

fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}
