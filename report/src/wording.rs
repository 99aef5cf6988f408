//! Numbers and sentences that the formats share.

use indicatif::HumanCount;
use passproof_record::{Sighting, SubjectKind, SubjectRecord, Tally};

pub(crate) const NOT_SEEN_AGAIN: &str = "The baseline has these, and these runs did not meet them. That does not show \
    that they are fixed; replaying them does.";
pub(crate) const FIXED_KNOWN: &str = "Their reproducers were replayed and now pass, so they can leave the list.";

pub(crate) const UNREDUCED: &str = "The run ended before these were reduced, and their step has a known fault with the \
    same verdict. `passproof reduce` tells which they are, as the next night of a soak does.";
pub(crate) const SAMPLES: &str = "Nothing could be compared for these. Of fuzzed cases, one is kept for each message.";

/// A line for each tool that stopped working, for each sample, and for each file that could not be judged.
pub(crate) fn unjudged(subjects: &[SubjectRecord]) -> Vec<String> {
    let of_subject = |subject: &SubjectRecord| {
        let broken = subject.broken.iter().map(|reason| format!("{} stopped working: {reason}", subject.name));
        let sample =
            |it: &Sighting| format!("{}, such as {}: {}", count(it.count, "case"), it.module.display(), it.reason);
        let results = subject.results.iter().filter(|it| it.unjudged.is_some() && !it.verdict.is_finding());
        let results = results.map(|it| format!("{}: {}", it.place(), it.reason.as_deref().unwrap_or_default()));
        broken.chain(subject.samples.iter().map(sample)).chain(results).collect::<Vec<_>>()
    };
    subjects.iter().flat_map(of_subject).collect()
}

pub(crate) const FIGURES: [&str; 4] = ["cases", "changed", "compared", "proved"];

/// A tally's [`FIGURES`].
pub(crate) fn figures(tally: &Tally) -> [String; 4] {
    [tally.cases, tally.changed, tally.compared, tally.proved].map(number)
}

pub(crate) fn number(number: u64) -> String {
    HumanCount(number).to_string()
}

/// `noun` is one whose plural ends in s.
pub(crate) fn count(how_many: u64, noun: &str) -> String {
    format!("{} {noun}{}", number(how_many), if how_many == 1 { "" } else { "s" })
}

pub(crate) fn duration(seconds: f64) -> String {
    match seconds {
        ..90.0 => format!("{seconds:.1} s"),
        ..5400.0 => format!("{:.0} min", seconds / 60.0),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

/// Whose code a subject's results are about.
pub(crate) fn whose_code(kind: SubjectKind) -> &'static str {
    match kind {
        SubjectKind::BuiltIn => "built-in pass",
        SubjectKind::Tool => "the tool's outputs",
        SubjectKind::Driver => "the driver's results",
        SubjectKind::Function => "the function's outputs",
        SubjectKind::Given => "the given modules",
    }
}

/// What "proved" does and does not say about these subjects.
pub(crate) fn scope_of_proofs(subjects: &[SubjectRecord]) -> String {
    let any_proved =
        |built_in| subjects.iter().any(|it| it.tally.proved > 0 && (it.kind == SubjectKind::BuiltIn) == built_in);
    let sentences = [
        (true, "Proofs of a built-in pass are about passproof's own implementation, not any compiler's."),
        (false, "Proofs of outputs hold for those modules on every input, not for the compiler on other modules."),
    ];
    let apt: Vec<_> = sentences.into_iter().filter(|&(built_in, _)| any_proved(built_in)).map(|it| it.1).collect();
    if apt.is_empty() { "Nothing was proved; comparisons are on sample inputs.".into() } else { apt.join(" ") }
}

/// The start of `text`, with a mark if there is more.
pub(crate) fn shortened(text: &str, most_bytes: usize) -> String {
    let start = &text[..text.floor_char_boundary(most_bytes)];
    if start.len() < text.len() { format!("{start} … (cut short)") } else { text.to_owned() }
}

/// Whether a link leads to a web page, and can stand in any format as it is. Any other is shown as text.
pub(crate) fn is_web_link(link: &str) -> bool {
    let plain = |character: char| character.is_ascii_graphic() && !"<>`\"\\|".contains(character);
    (link.starts_with("https://") || link.starts_with("http://")) && link.chars().all(plain)
}
