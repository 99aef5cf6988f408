//! What it means when a tool does not succeed.

use crate::process::{End, Finished};
use crate::{Conclusion, Fault, Verdict};

/// What tools print when their own verifier rejects what they made. LLVM explains before it, and spirv-opt after.
const OWN_VERIFIER: [&str; 3] = ["Broken module found", "Broken function found", "Validation failed after pass"];
/// What programs print as they die, whatever their exit status is. The message follows.
const LAST_WORDS: [&str; 6] =
    ["Assertion ", "UNREACHABLE executed", "panicked at ", "Sanitizer: ", "what():", "Stack dump"];
/// Frames that are on the stack of every crash.
const COMMON_FRAMES: [&str; 7] =
    ["llvm::sys::", "libc.so", "report_fatal_error", "llvm_unreachable", "libstdc++", "libpthread", "SignalHandler"];
/// A shell exits with this plus the signal that killed its command.
const SHELL_SIGNAL_BASE: i32 = 128;

pub(super) fn diagnose(finished: &Finished) -> Conclusion {
    let log = finished.log.as_str();
    let end = match finished.end {
        End::Exited(code) if (1..32).contains(&(code - SHELL_SIGNAL_BASE)) => End::Signalled(code - SHELL_SIGNAL_BASE),
        end => end,
    };
    let died = LAST_WORDS.iter().any(|words| log.contains(words));
    match end {
        End::TimedOut | End::Flooded => Fault::new(Verdict::Hang, &end.to_string(), end.to_string()).into(),
        _ if OWN_VERIFIER.iter().any(|words| log.contains(words)) => {
            let complaint = complaint(log);
            Fault::new(Verdict::Invalid, complaint, format!("the tool's own verifier says: {complaint}")).into()
        }
        End::Exited(_) if !died => Conclusion::unknown("the tool declined the input", said(finished)),
        _ => crash(end, log).into(),
    }
}

/// How a program ended, and why.
pub(crate) fn said(finished: &Finished) -> String {
    let printed =
        if finished.log.trim().is_empty() { String::from_utf8_lossy(&finished.output) } else { (&finished.log).into() };
    match complaint(&printed) {
        "" => finished.end.to_string(),
        complaint => format!("{complaint} ({})", finished.end),
    }
}

/// The first line that is no warning.
fn complaint(log: &str) -> &str {
    let relevant = |line: &&str| !line.is_empty() && !line.to_lowercase().contains("warning");
    log.lines().map(str::trim).find(relevant).unwrap_or_default()
}

fn crash(end: End, log: &str) -> Fault {
    let message = |words: &&str| log.lines().find_map(|line| Some(line[line.find(words)?..].trim()));
    let messages = LAST_WORDS.iter().filter(|&&words| words != "Stack dump").chain(&["LLVM ERROR: "]);
    match (messages.filter_map(message).next(), top_frames(log)) {
        (Some(message), _) => Fault::new(Verdict::Crash, message, format!("{end}: {message}"))
            .with_origin(passproof_check::Origin::Site(String::new())),
        (None, Some(frames)) => Fault::new(Verdict::Crash, &frames, format!("{end} in {frames}"))
            .with_origin(passproof_check::Origin::Site(String::new())),
        (None, None) => Fault::new(Verdict::Crash, &end.to_string(), end.to_string()),
    }
}

/// Whether a crash is known only by where it happened, and not by a message.
pub(crate) fn is_stack_trace(fault: &Fault) -> bool {
    fault.reason.split_once(" in ").is_some_and(|(signal, _)| signal.starts_with("SIG") && !signal.contains(' '))
}

/// The innermost functions of a stack trace as LLVM prints it, unless the very innermost has no name.
fn top_frames(log: &str) -> Option<String> {
    let frames =
        log.lines().filter(|line| line.trim_start().starts_with(|first: char| first == '#' || first.is_ascii_digit()));
    let frames: Vec<_> = frames.filter_map(|line| Some((line, line.split_once(" 0x")?.1))).collect();
    let common = frames.iter().take(8).rposition(|(line, _)| COMMON_FRAMES.iter().any(|frame| line.contains(frame)));
    let name =
        |(_, rest): &(&str, &str)| Some(rest.split_once(' ')?.1.split(['(', '<', '+']).next()?.trim().to_owned());
    let names: Vec<_> = frames[common.map_or(0, |last| last + 1)..].iter().take(2).map_while(name).collect();
    (!names.is_empty()).then(|| names.join(" from "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fault(end: End, log: &str) -> (Verdict, String, bool) {
        match diagnose(&Finished { end, output: Vec::new(), log: log.to_owned() }) {
            Conclusion::Fault(fault) => (fault.verdict, fault.kind, fault.origin.is_cause()),
            other => (other.verdict(), String::new(), false),
        }
    }

    #[test]
    fn an_abort_in_the_tools_verifier_is_invalid_output() {
        let log = "PHI nodes not grouped!\n  %k = phi\nLLVM ERROR: Broken module found, compilation aborted!\n";
        assert_eq!(fault(End::Signalled(6), log), (Verdict::Invalid, "PHI nodes not grouped!".into(), false));
    }

    #[test]
    fn an_error_message_declines() {
        assert_eq!(fault(End::Exited(1), "error: expected type").0, Verdict::Unknown);
    }

    #[test]
    fn a_shell_passes_on_the_signal() {
        assert_eq!(fault(End::Exited(139), ""), (Verdict::Crash, "SIGSEGV".into(), false));
    }

    #[test]
    fn a_crash_is_known_by_its_assertion_or_its_stack() {
        let assertion = "opt: /src/A.cpp:12: void f(): Assertion `n < 4' failed.\nStack dump:\n";
        assert_eq!(fault(End::Signalled(6), assertion), (Verdict::Crash, "Assertion `n < _' failed.".into(), true));
        let stack = "Stack dump:\n0.\tProgram arguments: opt\n\
            0  libLLVM.so 0x01 llvm::sys::PrintStackTrace(int) + 54\n1  libLLVM.so 0x02\n2  libc.so.6  0x03\n\
            3  libLLVM.so 0x04 llvm::Value::getName() const + 4\n4  libLLVM.so 0x05 llvm::Pass<int>::run() + 9\n";
        assert_eq!(
            fault(End::Signalled(11), stack),
            (Verdict::Crash, "llvm::Value::getName from llvm::Pass".into(), true)
        );
    }
}
