//! What it means when a tool does not succeed. The patterns here are those of other programs' messages.

use std::sync::LazyLock;

use passproof_check::{Origin, generalised};
use passproof_record::Unjudged;
use regex_lite::Regex;

use super::{Made, stack};
use crate::error::Result;
use crate::judge::NoVerdict;
use crate::process::{End, Finished, Frame};
use crate::{Fault, Verdict};

/// What tools print when their own verifier rejects what they made. LLVM explains before it, and spirv-opt after.
const OWN_VERIFIER: [&str; 3] = ["Broken module found", "Broken function found", "Validation failed after pass"];
/// A shell exits with this plus the signal that killed its command.
const SHELL_SIGNAL_BASE: i32 = 128;
/// How many lines of an error are shown, and how many of them tell it from others.
const LINES_SHOWN: usize = 8;
const LINES_COMPARED: usize = 3;
const LONGEST_MESSAGE: usize = 200;

/// What programs print as they die, whatever their exit status is. Each must begin its line in just this way, since
/// an ordinary error may quote any words from the input. The group is the message.
static LAST_WORDS: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r#"(?:[^\s;:"']+: (?:[^\s"']+:\d+: [^"']*: )?|[^\s;"']+:\d+: [^"']*: )?(Assertion [`'].*' failed\.?)$"#,
        r"(Assertion failed: .*)",
        r"(UNREACHABLE executed.*)",
        r"thread '.*panicked at .*:\n(.+)",
        r"thread '.*panicked at '(.*)', .*",
        r"(?:==\d+==\s*\w+|SUMMARY): \w*(Sanitizer: .*)",
        r"  (what\(\): .*)",
    ];
    Regex::new(&format!("(?m)^(?:{})", patterns.join("|"))).expect("the pattern is valid")
});

/// `trace` gives the frames of the crash, and is called only if the tool printed none that will do.
pub(super) fn diagnose(finished: &Finished, trace: impl FnOnce() -> Result<Vec<Frame>>) -> Result<Made> {
    let log = finished.log.as_str();
    let end = match finished.end {
        End::Exited(code) if (1..32).contains(&(code - SHELL_SIGNAL_BASE)) => End::Signalled(code - SHELL_SIGNAL_BASE),
        end => end,
    };
    let hang = |class: &str| {
        Fault::new(Verdict::Hang, &end.to_string(), end.to_string()).with_origin(Origin::Class(class.into()))
    };
    let has_died = || LAST_WORDS.is_match(log) || log.lines().any(|line| line.starts_with("Stack dump"));
    Ok(Made::Fault(match end {
        End::TimedOut => hang("timeout"),
        End::Flooded => hang("flood"),
        _ if OWN_VERIFIER.iter().any(|words| log.contains(words)) => {
            let complaint = relevant_lines(log).first().copied().unwrap_or_default();
            let fault = Fault::new(Verdict::Invalid, complaint, format!("the tool's own verifier says: {complaint}"));
            fault.with_origin(Origin::Class(generalised(complaint)))
        }
        End::Exited(_) if !has_died() => {
            return Ok(Made::Nothing(NoVerdict::new(Unjudged::Refused, &message_kind(finished), said(finished))));
        }
        _ => crash(end, log, trace)?,
    }))
}

/// How a program ended, and why.
pub(crate) fn said(finished: &Finished) -> String {
    match relevant_lines(&printed(finished)).split_first() {
        None => finished.end.to_string(),
        Some((first, rest)) => {
            let rest: String = rest.iter().take(LINES_SHOWN - 1).flat_map(|line| ["\n", line]).collect();
            format!("{first} ({}){rest}", finished.end)
        }
    }
}

/// What a program complains of, without the particulars of one module.
pub(crate) fn message_kind(finished: &Finished) -> String {
    let printed = printed(finished);
    let lines = relevant_lines(&printed);
    // A heading, or a line that only says where, is followed by the cause. Any other may be followed by quoted input.
    let leads_on = |index: usize| {
        lines[index].ends_with(':') || lines.get(index + 1).is_some_and(|next| next.starts_with("Caused by"))
    };
    let count = 1 + (0..lines.len().min(LINES_COMPARED - 1)).take_while(|&index| leads_on(index)).count();
    let lines: Vec<_> = lines.iter().take(count).map(|line| generalised(&without_paths(line))).collect();
    if lines.is_empty() { finished.end.to_string() } else { lines.join(" ") }
}

fn printed(finished: &Finished) -> std::borrow::Cow<'_, str> {
    if finished.log.trim().is_empty() { String::from_utf8_lossy(&finished.output) } else { (&finished.log).into() }
}

/// The lines of a log without its warnings, and without the chatter before its first error.
fn relevant_lines(log: &str) -> Vec<&str> {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)\berror\b").expect("the pattern is valid"));
    let has = |line: &str, word| line.to_lowercase().contains(word);
    let mut lines: Vec<_> = log
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !has(line, "warning") && !has(line, "[warn"))
        .collect();
    let is_error = |line: &&str| ERROR.is_match(line) && !OWN_VERIFIER.iter().any(|words| line.contains(words));
    lines.drain(..lines.iter().position(is_error).unwrap_or(0));
    lines
}

/// What a program said as it died.
pub(crate) fn last_words(log: &str) -> Option<&str> {
    let strict = LAST_WORDS.captures(log).and_then(|groups| groups.iter().skip(1).flatten().next());
    // It is known to have died, so now a message may stand anywhere in its line.
    let anywhere = |words| log.lines().find_map(|line| Some(&line[line.find(words)?..]));
    strict
        .map(|message| message.as_str())
        .or_else(|| anywhere("Assertion "))
        .or_else(|| anywhere("LLVM ERROR: "))
        .map(str::trim)
}

fn crash(end: End, log: &str, trace: impl FnOnce() -> Result<Vec<Frame>>) -> Result<Fault> {
    let mut place = stack::origin(&stack::printed(log));
    let printed_place = place.text().map(str::to_owned);
    if place == Origin::Unknown && matches!(end, End::Signalled(_)) {
        place = stack::origin(&trace()?);
    }
    let message = last_words(log);
    let what = message.map_or_else(|| end.to_string(), stable_message);
    let reason = end.to_string()
        + &place.text().map(|place| format!(" in {place}")).unwrap_or_default()
        + &message.map(|message| format!(": {message}")).unwrap_or_default();
    let origin = match place {
        Origin::Site(place) => Origin::Site(format!("{what} in {place}")),
        _ if message.is_some() => Origin::Site(what),
        Origin::Address(place) => Origin::Address(format!("{what} at {place}")),
        _ => Origin::Class(what),
    };
    let kind = message.map(str::to_owned).or(printed_place).unwrap_or_else(|| end.to_string());
    Ok(Fault::new(Verdict::Crash, &kind, reason).with_origin(origin))
}

/// Last words without what changes between modules and between builds. An assertion is source text, and stays whole.
pub(crate) fn stable_message(message: &str) -> String {
    static PARTICULARS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[%@][\w.$-]+|\b\d\w*").expect("the pattern is valid"));
    let message = without_paths(message.lines().next().unwrap_or_default());
    let message =
        if message.starts_with("Assertion") { message.as_str().into() } else { PARTICULARS.replace_all(&message, "_") };
    message.chars().take(LONGEST_MESSAGE).collect()
}

/// `text` with each path cut down to its file's name, and without line numbers.
fn without_paths(text: &str) -> String {
    static PATH: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?:[\w.~+-]*/)+([\w.+-]+)(?::\d+)*|(\w\.\w+)(?::\d+)+").expect("the pattern is valid")
    });
    PATH.replace_all(text, "$1$2").into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diagnosis(end: End, log: &str) -> (Verdict, String) {
        let fault = match diagnose(&Finished { end, output: Vec::new(), log: log.to_owned() }, || Ok(Vec::new())) {
            Ok(Made::Fault(fault) | Made::Nothing(NoVerdict { fault, .. })) => fault,
            _ => panic!("{log}"),
        };
        (fault.verdict, fault.origin.text().unwrap().to_owned())
    }

    #[test]
    fn each_ending_has_its_verdict_and_origin() {
        let (abort, error) = (End::Signalled(6), End::Exited(1));
        let assertion = "opt: /src/A.cpp:12: void f(): Assertion `n < 4' failed.\n";
        let cases = [
            (
                abort,
                "PHI nodes not grouped!\n  %k = phi\nLLVM ERROR: Broken module found\n3 lib 0x1 report_fatal_error()",
                Verdict::Invalid,
                "PHI nodes not grouped!",
            ),
            (End::Exited(139), "", Verdict::Crash, "SIGSEGV"),
            (abort, assertion, Verdict::Crash, "Assertion `n < 4' failed."),
            (error, assertion, Verdict::Crash, "Assertion `n < 4' failed."),
            (abort, "UNREACHABLE executed at /b/lib/A.cpp:12!", Verdict::Crash, "UNREACHABLE executed at A.cpp!"),
            (
                End::Exited(101),
                "\nthread 'main' (7) panicked at /home/a/src/b.rs:1:2:\nno lane 3 in `v`\nnote: more",
                Verdict::Crash,
                "no lane _ in `v`",
            ),
            (
                error,
                "reading\nerror: cannot parse:\n  no OpKill in %f\n  here",
                Verdict::Unknown,
                "refused: error: cannot parse: no OpKill in _",
            ),
        ];
        for (end, log, verdict, origin) in cases {
            assert_eq!(diagnosis(end, log), (verdict, origin.to_owned()));
        }
    }

    #[test]
    fn an_error_that_quotes_last_words_is_no_crash() {
        let logs = [
            "opt: in.ll:3:1: error: expected type\n; Assertion `n' failed.\n^",
            "error: unknown name \"Assertion failed: x\", panicked at it; see Stack dump",
            "error: Assertion intrinsics are not supported",
        ];
        for log in logs {
            assert_eq!(diagnosis(End::Exited(1), log).0, Verdict::Unknown, "{log}");
        }
    }
}
