//! The report as one page that needs no other file and runs no script.

mod finding;
mod timeline;

use maud::{DOCTYPE, Markup, PreEscaped, html};
use passproof_record::markdown::printable;
use passproof_record::{Standing, Status, SubjectRecord, VERSION};
use rayon::prelude::*;

use crate::Report;
use crate::coverage::Coverage;
use crate::wording::{self, count, number};

/// So many of the new findings are unfolded at first.
const UNFOLDED: usize = 3;

pub(crate) fn render(report: &Report) -> String {
    let record = &report.record;
    let unfolded = UNFOLDED.min(report.how_many(Standing::New) as usize);
    let findings: Vec<_> = report
        .entries
        .par_iter()
        .enumerate()
        .map(|(index, entry)| finding::card(entry, index + 1, index < unfolded))
        .collect();
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "passproof: " (report.headline()) }
                style { (PreEscaped(include_str!("style.css"))) }
            }
            body { main {
                (summary(report))
                (finding::table(&report.entries))
                (subjects(&record.subjects))
                (list("Errors", "", &record.errors))
                (list("Not judged", wording::SAMPLES, &wording::unjudged(&record.subjects)))
                (timeline::chart(report))
                @if !findings.is_empty() {
                    section { h2 { "The findings in full" } @for card in findings { (card) } }
                }
                @if !record.fixed.is_empty() {
                    section {
                        h2 { "Known findings that are fixed" }
                        p.muted { (wording::FIXED_KNOWN) }
                        ul { @for known in &record.fixed {
                            li { code { (known.signature) } " " (finding::link(known.link.as_deref())) }
                        } }
                    }
                }
                (list("Not seen again", wording::NOT_SEEN_AGAIN, &report.not_seen_again))
                section { h2 { "What was exercised" } @for part in Coverage::all_of(record) { (coverage(&part)) } }
                (list("Skipped", "", &record.skipped))
                (list("Runs", "", &report.commands))
                footer.muted { "Made by passproof " (VERSION) }
            } }
        }
    };
    printable(&page.into_string())
}

fn summary(report: &Report) -> Markup {
    let mood = match report.status() {
        Status::Passed => "good",
        Status::Inconclusive => "doubtful",
        Status::Unusable | Status::Failed => "bad",
    };
    html! {
        header class=(mood) {
            p.muted { "passproof, " (count(report.commands.len() as u64, "run")) }
            h1 { (report.headline()) }
            @for warning in report.warnings() { p { "Note that " (warning) "." } }
        }
        dl.figures {
            @for (name, figure) in wording::FIGURES.iter().zip(wording::figures(&report.record.tally())) {
                div { dt { (name) } dd { (figure) } }
            }
            div { dt { "run time" } dd { (wording::duration(report.record.seconds)) } }
        }
    }
}

fn subjects(subjects: &[SubjectRecord]) -> Markup {
    html! { section {
        h2 { "Subjects" }
        table.subjects {
            thead { tr { th { "subject" } @for name in wording::FIGURES { th.number { (name) } } th { "unknown" } } }
            tbody { @for SubjectRecord { name, kind, tally, .. } in subjects {
                tr {
                    td.name { code { (name) } " " span.muted { (wording::whose_code(*kind)) } }
                    @for (label, figure) in wording::FIGURES.iter().zip(wording::figures(tally)) {
                        td.number data-label=(label) { (figure) }
                    }
                    td.unknown { @for (cause, times) in tally.unknown.most_frequent_first() {
                        div { (number(times)) " " span.muted { (cause) } }
                    } }
                }
            } }
        }
        p.muted { (wording::scope_of_proofs(subjects)) }
    } }
}

fn coverage(Coverage { of, exercised, never }: &Coverage) -> Markup {
    let (some, all) = (exercised.0.len(), exercised.0.len() + never.len());
    html! { details.card {
        summary { span.title { (of) } meter value=(some) max=(all) {} span.muted { (some) " of " (all) } }
        div.body {
            @if !never.is_empty() {
                h3 { "Never" }
                ul.chips.never { @for name in never { li { (name) } } }
            }
            @if some > 0 {
                h3 { "Exercised" }
                ul.chips { @for (name, times) in exercised.most_frequent_first() {
                    li { (name) " " span.muted { (number(times)) } }
                } }
            }
        }
    } }
}

fn list(title: &str, remark: &str, items: &[String]) -> Markup {
    html! { @if !items.is_empty() {
        section {
            h2 { (title) }
            @if !remark.is_empty() { p.muted { (remark) } }
            ul { @for item in items { li { code { (item) } } } }
        }
    } }
}
