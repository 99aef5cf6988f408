//! The report for a pull request. Users' text stands only in code spans and code blocks.

use passproof_record::markdown::fenced;
use passproof_record::{Standing, Status, SubjectRecord, markdown};

use crate::Report;
use crate::entry::Entry;
use crate::wording::{self, count, number, shortened};

/// A comment on GitHub has at most 65,536 characters. These are bytes, and leave room to say what was left out.
const ROOM: usize = 63_000;
/// How full the page may be after the table of findings, both tables, the findings in full, and the other new ones.
const AFTER_FINDINGS: usize = 8_000;
const AFTER_TABLES: usize = 16_000;
const AFTER_DETAILS: usize = 44_000;
const AFTER_NEW: usize = 54_000;
/// Each other list's room, so that a long one does not crowd out those after it.
const LIST_ROOM: usize = 8_000;
/// No one name, message or diff can fill the page.
const LONGEST_SPAN: usize = 300;
const LONGEST_MESSAGE: usize = 2_000;
const LONGEST_DIFF: usize = 8_000;
const MOST_DETAILED: usize = 200;
const MOST_PLACES: usize = 3;

#[derive(Default)]
struct Page {
    text: String,
    left_out: Vec<String>,
}

pub(crate) fn render(report: &Report) -> String {
    let (mut page, record) = (Page::default(), &report.record);
    let mark = match report.status() {
        Status::Passed => "✅",
        Status::Inconclusive => "⚠️",
        Status::Unusable | Status::Failed => "❌",
    };
    page.text = format!("## {mark} {}\n", report.headline());
    page.text.extend(report.warnings().iter().map(|warning| format!("\n> ⚠️ Note that {warning}.\n")));

    // The table of findings comes first, and can link only to those that there is room for further down.
    let new: Vec<_> = report.standing(Standing::New).collect();
    let sections: Vec<_> =
        new.iter().zip(1..).take(MOST_DETAILED).map(|(entry, number)| details(entry, number)).collect();
    let detailed = Page::default().fill("", sections.iter().cloned(), AFTER_DETAILS - AFTER_TABLES);
    let rows = report.entries.iter().zip(1..).map(|(entry, number)| finding_row(entry, number, number <= detailed));
    let heading = "\n| | finding | standing | count | instructions |\n| --- | --- | --- | --: | --: |\n";
    let rows_left_out = report.entries.len() - page.fill(heading, rows, AFTER_FINDINGS);
    page.text.extend((rows_left_out > 0).then(|| format!("\nAnd {} more.\n", number(rows_left_out as u64))));

    let heading = format!("| subject | code checked | {} | unknown |", wording::FIGURES.join(" | "));
    let heading = format!("\n{heading}\n| --- | --- | --: | --: | --: | --: | --- |\n");
    page.list(&heading, record.subjects.iter().map(subject_row), AFTER_TABLES, "subject");
    page.text += &format!("\n{}\n", wording::scope_of_proofs(&record.subjects));

    page.fill("\n### New findings\n", sections.into_iter().take(detailed), ROOM);
    if detailed < new.len() {
        page.left_out.push(format!("the details of {}", count((new.len() - detailed) as u64, "new finding")));
        page.list("\n### More new findings\n\n", new[detailed..].iter().map(|it| line(it)), AFTER_NEW, "new finding");
    }

    let item = |text: &String| format!("- {}\n", code(text));
    let lines = |standing| report.standing(standing).map(line);
    page.section("Errors", "", record.errors.iter().map(item), "error");
    page.section("Not judged", wording::SAMPLES, wording::unjudged(&record.subjects).iter().map(item), "sample");
    page.section("Unreduced", wording::UNREDUCED, lines(Standing::Unreduced), "unreduced finding");
    page.section("Fixed", "", lines(Standing::Fixed), "fixed finding");
    let fixed = record.fixed.iter().map(|it| format!("- {}{}\n", code(&it.signature), link(it.link.as_deref())));
    page.section("Known findings that are fixed", wording::FIXED_KNOWN, fixed, "fixed known finding");
    page.section("Already there", "", lines(Standing::AlreadyThere), "older finding");
    page.section("Known", "", lines(Standing::Known), "known finding");
    page.section("Not seen again", wording::NOT_SEEN_AGAIN, report.not_seen_again.iter().map(item), "baseline finding");
    page.section("Skipped", "", record.skipped.iter().map(item), "skipped line");
    if !page.left_out.is_empty() {
        let left_out = page.left_out.join(", ");
        page.text +=
            &format!("\n---\nLeft out to fit a comment: {left_out}. The HTML and JSON reports have everything.\n");
    }
    page.text
}

impl Page {
    /// Adds `heading` and the first of `items`, while the page stays within `limit`. Says how many it took.
    fn fill(&mut self, mut heading: &str, items: impl Iterator<Item = String>, limit: usize) -> usize {
        let mut taken = 0;
        for item in items {
            if self.text.len() + heading.len() + item.len() > limit {
                break;
            }
            self.text.extend([std::mem::take(&mut heading), &item]);
            taken += 1;
        }
        taken
    }

    /// Like [`Page::fill`], and notes the rest as left out.
    fn list(&mut self, heading: &str, items: impl Iterator<Item = String>, limit: usize, noun: &str) {
        let items: Vec<_> = items.collect();
        let rest = items.len() - self.fill(heading, items.into_iter(), limit);
        self.left_out.extend((rest > 0).then(|| count(rest as u64, noun)));
    }

    fn section(&mut self, title: &str, remark: &str, items: impl Iterator<Item = String>, noun: &str) {
        let heading = format!("\n### {title}\n\n{remark}{}", if remark.is_empty() { "" } else { "\n\n" });
        self.list(&heading, items, ROOM.min(self.text.len() + LIST_ROOM), noun);
    }
}

fn cell(text: &str) -> String {
    code(text).replace('|', "\\|")
}

fn finding_row(entry: &Entry, position: usize, is_detailed: bool) -> String {
    let label = match entry.link() {
        _ if is_detailed => format!("[{position}](#finding-{position})"),
        Some(link) if wording::is_web_link(link) => format!("[{position}](<{link}>)"),
        _ => position.to_string(),
    };
    let (signature, cases) = (cell(&entry.signature), number(entry.count()));
    format!("| {label} | {signature} | {} | {cases} | {} |\n", entry.standing, entry.instructions())
}

fn subject_row(SubjectRecord { name, kind, tally, .. }: &SubjectRecord) -> String {
    let cause = |(cause, times)| format!("{} {}", number(times), cell(cause));
    let unknown = tally.unknown.most_frequent_first().into_iter().map(cause).collect::<Vec<_>>().join(", ");
    let (figures, unknown) = (wording::figures(tally).join(" | "), if unknown.is_empty() { "0" } else { &unknown });
    format!("| {} | {} | {figures} | {unknown} |\n", cell(name), wording::whose_code(*kind))
}

fn details(entry: &Entry, position: usize) -> String {
    let block = |language, text: &str, most| format!("\n{}", fenced(language, &shortened(text, most)));
    let mut text = format!(
        "\n#### Finding {position}\n\n{} in {}{}: {}.\n",
        code(&entry.signature),
        code(&entry.subject),
        places(entry),
        entry.facts()
    );
    text += &block(
        "text",
        &entry.counterexample().map_or_else(|| entry.reason.clone(), ToString::to_string),
        LONGEST_MESSAGE,
    );
    if let Some(diff) = entry.diff() {
        text += &block("diff", &diff.unified(), LONGEST_DIFF);
        text.extend(
            (diff.left_out > 0).then(|| format!("\nThe diff has {}.\n", count(diff.left_out as u64, "more line"))),
        );
    }
    text.extend(entry.log().map(|log| block("text", log, LONGEST_MESSAGE)));
    text.extend(entry.commands().map(|commands| block("sh", &commands, LONGEST_MESSAGE)));
    text
}

fn line(entry: &Entry) -> String {
    format!("- {} in {}{}{}\n", code(&entry.signature), code(&entry.subject), places(entry), link(entry.link()))
}

fn places(entry: &Entry) -> String {
    let places: Vec<_> = entry.places().into_iter().filter(|place| *place != entry.signature).collect();
    let named: String = places.iter().take(MOST_PLACES).map(|place| format!(", at {}", code(place))).collect();
    if places.len() > MOST_PLACES { format!("{named} and {} more", places.len() - MOST_PLACES) } else { named }
}

fn link(link: Option<&str>) -> String {
    match link {
        Some(link) if wording::is_web_link(link) => format!(" (<{link}>)"),
        Some(text) => format!(" ({})", code(text)),
        None => String::new(),
    }
}

fn code(text: &str) -> String {
    // Two backticks with nothing between them would open a span, not be one.
    markdown::code(&shortened(if text.is_empty() { " " } else { text }, LONGEST_SPAN))
}
