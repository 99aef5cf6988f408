//! Findings over time. A line that still rises at its end says that a longer run would find more.

use maud::{Markup, html};
use passproof_record::Standing;

use crate::Report;
use crate::wording::{duration, number};

/// Nothing if no finding came from fuzzing.
pub(super) fn chart(report: &Report) -> Markup {
    let fuzzed = report.entries.iter().filter(|entry| entry.results.is_empty() && entry.standing != Standing::Fixed);
    let mut moments: Vec<_> = fuzzed.filter_map(|entry| Some(entry.sighting.as_ref()?.first_seconds)).collect();
    moments.sort_by(f64::total_cmp);
    let Some(&last) = moments.last() else { return html! {} };
    let longest = report.record.subjects.iter().map(|subject| subject.seconds).fold(last, f64::max);
    let (end, height) = (longest.max(f64::MIN_POSITIVE), moments.len());
    let steps: String = moments.iter().map(|moment| format!("H{:.2}v-1", 100.0 * moment / end)).collect();
    let line = format!("M0 {height}{steps}H100");
    html! { section {
        h2 { "Findings over time" }
        figure.timeline {
            div.scale.muted { span { (number(height as u64)) } span { "0" } }
            // The plot stretches to any width, so its labels stand outside it.
            svg viewBox={ "0 0 100 " (height) } preserveAspectRatio="none" role="img"
                aria-label={ "The last finding came after " (duration(last)) } {
                path.area d={ (line) "V" (height) "Z" } {}
                path.line d=(line) {}
            }
            figcaption.muted { span { "0" } span { "time spent on the subject" } span { (duration(end)) } }
        }
    } }
}
