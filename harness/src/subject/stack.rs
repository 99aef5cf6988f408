//! Where a crash happened, in names that are the same from one build to the next.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use passproof_check::Origin;
use regex_lite::Regex;

use crate::process::Frame;

/// The innermost function is often a small accessor, and its caller is at fault. Further callers only say which way
/// led there.
const NAMED: usize = 2;
/// A signal handler's own frames are among so many innermost ones.
const HANDLER_DEPTH: usize = 8;
const RUNTIME_FILES: [&str; 7] = ["libc.so", "libc-", "libpthread", "libstdc++", "libc++", "libgcc", "ld-"];
/// The starts of functions that report a crash, or that any code may crash in.
const RUNTIME_FUNCTIONS: [&str; 12] = [
    "std::",
    "core::",
    "alloc::",
    "__",
    "_Unwind",
    "rust_",
    "abort",
    "raise",
    "pthread_kill",
    "llvm::sys::",
    "llvm::report_fatal_error",
    "llvm::llvm_unreachable",
];

/// The frames that LLVM, a sanitizer or a Rust panic printed, without those of the signal handler.
pub(crate) fn printed(log: &str) -> Vec<Frame> {
    static NATIVE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^\s*#?\d+\s+(?:(\S+)\s+)?0x[0-9a-f]+(?: in)?\s*(.*)$").expect("it is valid"));
    let native = |line: &str| {
        let groups = NATIVE.captures(line)?;
        let rest = groups.get(2)?.as_str();
        let in_brackets = || rest.rsplit_once('/')?.1.split('+').next();
        let file = groups.get(1).map(|file| file.as_str()).or_else(in_brackets).unwrap_or_default().to_owned();
        Some(Frame { function: Some(rest.to_owned()), file, offset: None })
    };
    let rust = |line: &str| {
        let (_, function) = line.trim().split_once(": ").filter(|(number, _)| number.parse::<u32>().is_ok())?;
        Some(Frame { function: Some(function.to_owned()), file: String::new(), offset: None })
    };
    let mut frames: Vec<Frame> = match log.split_once("\nstack backtrace:\n") {
        Some((_, trace)) => trace.lines().filter_map(rust).collect(),
        None => log.lines().filter_map(native).collect(),
    };
    let below_main = frames.iter().take_while(|frame| name(frame).as_deref() != Some("main")).take(HANDLER_DEPTH);
    let handler = below_main.zip(1..).filter(|(frame, _)| is_runtime_file(frame)).last();
    frames.drain(..handler.map_or(0, |(_, count)| count));
    frames
}

/// The place of a crash with these frames. `Unknown` if the innermost one has neither a name nor an address.
pub(crate) fn origin(frames: &[Frame]) -> Origin {
    let is_own = |(frame, name): &(&Frame, Option<String>)| {
        !is_runtime_file(frame)
            && !name.as_ref().is_some_and(|name| RUNTIME_FUNCTIONS.iter().any(|it| name.starts_with(it)))
    };
    let own: Vec<_> = frames.iter().map(|frame| (frame, name(frame))).filter(is_own).collect();
    // Which function of a cycle overflows the stack is chance.
    let cycle: BTreeSet<_> = own.iter().skip(own.len() / 2).filter_map(|(_, name)| name.as_deref()).collect();
    if frames.len() >= Frame::MOST && !cycle.is_empty() {
        return Origin::Site(format!(
            "the recursion of {}",
            Vec::from_iter(cycle.into_iter().take(NAMED)).join(" and ")
        ));
    }
    // Functions that a library does not export may have no names.
    let names: Vec<_> = own.iter().filter_map(|(_, name)| name.as_deref()).take(NAMED).collect();
    match own.first() {
        Some((_, Some(_))) => Origin::Site(names.join(" from ")),
        Some((Frame { file, offset: Some(offset), .. }, None)) => {
            let caller = names.first().map(|name| format!(" from {name}")).unwrap_or_default();
            Origin::Address(format!("{file}+{offset:#x}{caller}"))
        }
        _ => Origin::Unknown,
    }
}

fn is_runtime_file(frame: &Frame) -> bool {
    RUNTIME_FILES.iter().any(|file| frame.file.starts_with(file))
}

/// A function's name without its template arguments, parameters, result and place.
fn name(frame: &Frame) -> Option<String> {
    static LAMBDA: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"([\w:]+)\([^()]*\)(?: const)?::(?:\{lambda|\$_|'lambda)").expect("it is valid"));
    let full = frame.function.as_ref()?.replace("(anonymous namespace)::", "").replace("operator->", "operator");
    // A lambda is inlined into the library's code that calls it, and is named for the function that it stands in.
    if let Some(enclosing) = LAMBDA.captures(&full).and_then(|groups| groups.get(1)) {
        return Some(enclosing.as_str().to_owned());
    }
    let mut depth = 0_u32;
    let outside_brackets = |&character: &char| {
        let was_outside = depth == 0;
        depth = (depth + u32::from(character == '<')).saturating_sub(u32::from(character == '>'));
        was_outside && depth == 0
    };
    let plain: String = full.chars().filter(outside_brackets).collect();
    let (before_parameters, is_cpp) =
        plain.split_once('(').map_or((&*plain, false), |(start, _)| (start, !start.ends_with(' ')));
    let mut words = before_parameters.split_whitespace();
    // A result stands before a C++ name, and a file or an offset after any other. `.cold` and the like mark copies.
    let name = if is_cpp { words.last() } else { words.next() }?.split(['.', '[']).next()?.trim_start_matches("::");
    (!name.is_empty()).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_trace_gives_its_innermost_own_functions() {
        let traces = [
            "0  libLLVM.so 0x01 llvm::sys::PrintStackTrace(int) + 54\n1  libLLVM.so 0x02\n2  libc.so.6  0x03\n\
             3  libLLVM.so 0x04 a::f() const + 4\n4  libLLVM.so 0x05 std::pair<int, int> b<int>::g(x<y>) + 9\n\
             5  opt 0x06 main + 1\n6  libc.so.6 0x07",
            " #0 0x01 SignalHandler(int) Signals.cpp:0:0\n #1 0x02 (/lib/libc.so.6+0x3c050)\n \
             #2 0x03 (anonymous namespace)::a::f(int) /src/a.cpp:1:2\n #3 0x04 b::g() (/bin/opt+0x1)",
            "    #0 0x4f in __asan_memcpy (/bin/t+0x1)\n    #1 0x5f in a::f /src/a.c:1\n    #2 0x6f in b::g() /src/b.c:2",
            "oh\nstack backtrace:\n   0: __rustc::rust_begin_unwind\n   1: core::option::unwrap_failed\n   2: a::f\n\
             at ./src/a.rs:1:2\n   3: b::g\n   4: c::h",
        ];
        for trace in traces {
            assert_eq!(origin(&printed(trace)), Origin::Site("a::f from b::g".into()), "{trace}");
        }
        assert_eq!(origin(&printed("0  libc.so.6 0x01\n1  opt 0x02\n2  opt 0x03 a::f() + 1")), Origin::Unknown);
    }
}
