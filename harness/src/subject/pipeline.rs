//! The steps behind a flag such as `-O`, as the tool itself lists them.
//!
//! `spirv-opt --print-all` names each pass that it runs, and `opt -print-pipeline-passes` prints its pipeline. Either
//! gives a command with `{steps}` in it, which is bisected like one that a user wrote.

use passproof_formats::Format;
use passproof_record::{CommandLine, split_list};

use crate::process::Finished;

const SPIRV_PIPELINES: [&str; 3] = ["-O", "-Os", "--legalize-hlsl"];
/// The passes of `spirv-opt` whose flags are not their names. One has no flag, and changes only shaders with interlocks.
const SPIRV_FLAGS: [(&str, Option<&str>); 5] = [
    ("convert-to-half-pass", Some("convert-relaxed-to-half")),
    ("dedupe-interlock-invocation", None),
    ("fix-for-funcall-param", Some("fix-func-call-param")),
    ("interp-fixup", Some("interpolate-fixup")),
    ("remove-unused-interface-variables-pass", Some("remove-unused-interface-variables")),
];
const LLVM_LEVELS: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];
/// What stands in an LLVM pipeline and changes no code.
const LLVM_BYSTANDERS: [&str; 5] = ["require", "invalidate", "verify", "print", "BitcodeWriterPass"];

/// The command that makes the tool list its steps. `None` if nothing suggests that it is a tool that can.
pub(super) fn question(command: &CommandLine, format: Format) -> Option<CommandLine> {
    let has = |wanted: fn(&str) -> bool| command.words().iter().any(|word| wanted(word));
    match format {
        Format::Spirv if has(|word| SPIRV_PIPELINES.contains(&word) || word.contains("spirv-opt")) => {
            Some(command.with_word("--print-all"))
        }
        Format::Llvm if has(is_llvm_pipeline) => Some(command.with_word("-print-pipeline-passes")),
        _ => None,
    }
}

/// From the answer to [`question`]: `command` with `{steps}` for its pipeline, and the steps.
pub(super) fn listed(command: &CommandLine, format: Format, answer: &Finished) -> Option<(CommandLine, Vec<String>)> {
    let (steps, placeholder): (Vec<String>, _) = match format {
        Format::Spirv => {
            let names = answer.log.lines().filter_map(|line| line.strip_prefix("; IR before pass "));
            let flag = |name| SPIRV_FLAGS.iter().find(|row| row.0 == name).map_or(Some(name), |row| row.1);
            (names.map(str::trim).filter_map(flag).map(|flag| format!("--{flag}")).collect(), "{steps}")
        }
        Format::Llvm => {
            let text = format!("{}\n{}", String::from_utf8_lossy(&answer.output), answer.log);
            (flattened(text.lines().find(|line| !line.is_empty() && !line.contains(' '))?), "-passes={steps}")
        }
    };
    let names_a_step = |word: &str| match format {
        Format::Spirv => SPIRV_PIPELINES.contains(&word) || steps.iter().any(|step| flag_name(step) == flag_name(word)),
        Format::Llvm => is_llvm_pipeline(word),
    };
    let first = command.words().iter().position(|word| names_a_step(word))?;
    let mut words: Vec<&str> = command.words().iter().map(String::as_str).filter(|word| !names_a_step(word)).collect();
    words.insert(first, placeholder);
    (answer.succeeded() && !steps.is_empty()).then(|| (CommandLine::from_words(words), steps))
}

/// The name of a listed step, without the adaptors around it and the parameters that change between versions.
pub(super) fn name(step: &str) -> &str {
    let innermost = step.trim_end_matches(')').rsplit('(').next().unwrap_or(step);
    flag_name(innermost.split('<').next().unwrap_or(innermost))
}

/// The command that runs only the first `count` of LLVM's optional passes, counting one for each function or loop.
pub(super) fn limited(command: &CommandLine, count: u32) -> CommandLine {
    command.with_word(&format!("-opt-bisect-limit={count}"))
}

/// The name of pass `number` in what such a command printed.
pub(super) fn limited_name(log: &str, number: u32) -> Option<String> {
    let start = format!("BISECT: running pass ({number}) ");
    Some(log.lines().find_map(|line| line.strip_prefix(&start))?.split(" on ").next()?.to_owned())
}

fn flag_name(flag: &str) -> &str {
    flag.split('=').next().unwrap_or(flag)
}

fn is_llvm_pipeline(word: &str) -> bool {
    let flag = word.strip_prefix("--").or(word.strip_prefix('-'));
    flag.is_some_and(|flag| LLVM_LEVELS.contains(&flag) || flag.starts_with("passes="))
}

/// Each pass of an LLVM pipeline, in the adaptors that it needs to stand alone.
fn flattened(pipeline: &str) -> Vec<String> {
    let passes_of = |item: String| match item.strip_suffix(')').and_then(|item| item.split_once('(')) {
        None if LLVM_BYSTANDERS.contains(&name(&item)) => Vec::new(),
        None => vec![item],
        Some((adaptor, inner)) => {
            let wrap = |pass: String| match name(adaptor) {
                "cgscc" if pass.starts_with("function(") => pass,
                "devirt" => pass,
                "function" => format!("function({pass})"),
                _ => format!("{adaptor}({pass})"),
            };
            flattened(inner).into_iter().map(wrap).collect()
        }
    };
    split_list(pipeline).into_iter().flat_map(passes_of).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_nested_pipeline_becomes_a_list() {
        let steps = super::flattened("a,require<x>,cgscc(devirt<4>(b,function<e>(c<p=1;q>,loop-mssa(d,e<>)))),verify");
        assert_eq!(
            steps,
            ["a", "cgscc(b)", "function(c<p=1;q>)", "function(loop-mssa(d))", "function(loop-mssa(e<>))"]
        );
        assert_eq!(Vec::from_iter(steps.iter().map(|step| super::name(step))), ["a", "b", "c", "d", "e"]);
    }
}
