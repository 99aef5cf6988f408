//! One finding: what went wrong, on which input, and the two modules side by side.

use maud::{Markup, html};
use passproof_record::{Counterexample, Standing};

use crate::diff::{Diff, Run};
use crate::entry::Entry;
use crate::wording::{self, count, number, shortened};

/// The finding's folder has the rest.
const LONGEST_LINE: usize = 1_000;
const LONGEST_LOG: usize = 4_000;

/// Each row links to its card. A browser unfolds a card to show a target inside it.
pub(super) fn table(entries: &[Entry]) -> Markup {
    html! { @if !entries.is_empty() { section {
        h2 { "Findings" }
        table.subjects {
            thead { tr { th { "finding" } th { "standing" } th.number { "count" } th.number { "instructions" } } }
            tbody { @for (entry, position) in entries.iter().zip(1..) {
                tr {
                    td.name { a href={ "#finding-" (position) } { code { (entry.signature) } } }
                    td { span class={ "label " (mood(entry.standing)) } { (entry.standing) } }
                    td.number data-label="count" { (number(entry.count())) }
                    td.number data-label="instructions" { (entry.instructions()) }
                }
            } }
        }
    } } }
}

pub(super) fn card(entry: &Entry, position: usize, unfolded: bool) -> Markup {
    html! { details.card open[unfolded] {
        summary {
            span class={ "badge " (mood(entry.standing)) } { (entry.standing) }
            code.title { (entry.signature) }
        }
        div.body id={ "finding-" (position) } {
            p.muted { "In " code { (entry.subject) } ": " (entry.facts()) ". " (link(entry.link())) }
            @if !entry.results.is_empty() { ul { @for place in entry.places() { li { code { (place) } } } } }
            @match entry.counterexample() {
                Some(counterexample) => (difference(counterexample)),
                None => pre { (entry.reason) },
            }
            @if let Some(diff) = entry.diff() {
                @if entry.output().is_some() {
                    h3 { "The module before and after" }
                    (side_by_side(&diff))
                } @else {
                    h3 { "The module" }
                    pre { (diff.unified()) }
                }
                @if diff.left_out > 0 { p.muted { "The folder has " (count(diff.left_out as u64, "more line")) "." } }
            }
            @if let Some(log) = entry.log() { h3 { "What the tool printed" } pre { (shortened(log, LONGEST_LOG)) } }
            @if let Some(commands) = entry.commands() { h3 { "To see it again" } pre { (commands) } }
        }
    } }
}

fn mood(standing: Standing) -> &'static str {
    match standing {
        Standing::New => "bad",
        Standing::Unreduced | Standing::AlreadyThere | Standing::Known => "doubtful",
        Standing::Fixed => "good",
    }
}

pub(super) fn link(link: Option<&str>) -> Markup {
    html! { @if let Some(link) = link {
        @if wording::is_web_link(link) { a href=(link) { (link) } } @else { code { (link) } }
    } }
}

fn difference(counterexample: &Counterexample) -> Markup {
    let pair = |before: &str, after: &str| html! { div.diff { (replaced(&[before], &[after])) } };
    html! {
        @if !counterexample.input.values.is_empty() { h3 { "Failing input" } pre { (counterexample.input) } }
        h3 { "What differs: " code { (counterexample.place) } }
        (pair(&counterexample.before, &counterexample.after))
        @if let Some(first) = &counterexample.first_mismatch {
            h3 { "The first named value that differs" }
            (pair(&first.before, &first.after))
        }
    }
}

/// A grid of two columns. On a narrow screen the style sheet makes it one.
fn side_by_side(diff: &Diff) -> Markup {
    html! { div.diff { @for run in &diff.runs {
        @match run {
            Run::Kept(kept) => { div { (lines(kept)) } div.copy aria-hidden="true" { (lines(kept)) } },
            Run::Replaced { before, after } => (replaced(before, after)),
            Run::Gap => div.gap { "⋯" },
        }
    } } }
}

fn replaced(before: &[&str], after: &[&str]) -> Markup {
    html! { del { (lines(before)) } ins { (lines(after)) } }
}

fn lines(lines: &[&str]) -> Markup {
    html! { @for line in lines { p { (shortened(line, LONGEST_LINE)) } } }
}
