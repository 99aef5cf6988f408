//! Finds what a test's RUN lines ask `opt` to do with the test itself. The syntax is that of lit's own shell.

use std::path::Path;
use std::sync::LazyLock;

use regex_lite::Regex;
use thiserror::Error;

const OPT: [&str; 2] = ["opt", "%opt"];
const TEST_FILE: &str = "%s";
/// These choose the form of the output, and we have our own.
const OUTPUT_FLAGS: [&str; 4] = ["S", "f", "disable-output", "o"];

/// One `opt` on a RUN line, or a RUN line that has none.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Invocation {
    pub line: usize,
    /// Its words without the program, the input and the output.
    pub flags: Result<Vec<String>, Skip>,
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub(super) enum Skip {
    #[error("it does not run opt")]
    NoOpt,
    #[error("it runs opt under `{0}`")]
    Wrapped(String),
    #[error("opt's input is not the test itself")]
    OtherInput,
    #[error("only lit can fill in `{0}`")]
    Substitution(String),
    #[error("a quote is not closed")]
    OpenQuote,
}

/// One program of a pipeline or list.
#[derive(Default)]
struct Command {
    words: Vec<String>,
    /// The file after `<`.
    input: Option<String>,
    /// Whether the command before it writes to it.
    is_piped: bool,
}

/// Those of the test at `path`, whose contents are `text`.
pub(super) fn invocations(text: &str, path: &Path) -> Vec<Invocation> {
    let folder = path.with_file_name(".").components().as_path().to_string_lossy().into_owned();
    let mut all = Vec::new();
    for (line, script) in run_lines(text) {
        let mut found = commands(&script).map_or_else(|skip| vec![Err(skip)], |commands| opts(&commands, &folder));
        found.extend(found.is_empty().then_some(Err(Skip::NoOpt)));
        all.extend(found.into_iter().map(|flags| Invocation { line, flags }));
    }
    all
}

/// Each script with the number of its first line. One that ends in a backslash goes on in the next RUN line.
fn run_lines(text: &str) -> Vec<(usize, String)> {
    let mut scripts: Vec<(usize, String)> = Vec::new();
    for (number, line) in (1..).zip(text.lines()).take_while(|(_, line)| !line.trim_end().ends_with("END.")) {
        let Some((_, script)) = line.split_once("RUN:") else { continue };
        match scripts.last_mut().filter(|(_, last)| last.ends_with('\\')) {
            Some((_, last)) => last.replace_range(last.len() - 1.., script.trim_end()),
            None => scripts.push((number, script.trim().to_owned())),
        }
    }
    scripts
}

fn commands(script: &str) -> Result<Vec<Command>, Skip> {
    static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
        let word = r#"(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s|&;<>'"\\])+"#;
        Regex::new(&[r"\d?>&\d", r"(?:&|\d)?>>?", r"\|\|?", "&&?", "[;<]", word, r"\S"].join("|"))
            .expect("the pattern is valid")
    });
    let unquoted = |word: &str| shell_words::split(word).map(|parts| parts.concat()).map_err(|_| Skip::OpenQuote);
    let (mut done, mut command) = (Vec::new(), Command::default());
    let mut tokens = TOKEN.find_iter(script).map(|token| token.as_str());
    while let Some(token) = tokens.next() {
        match token {
            "|" | "||" | "&" | "&&" | ";" => {
                done.push(std::mem::replace(&mut command, Command { is_piped: token == "|", ..Command::default() }));
            }
            "<" => command.input = tokens.next().map(unquoted).transpose()?,
            _ if token.ends_with('>') => _ = tokens.next(),
            _ if matches!(token.as_bytes(), [.., b'>', b'&', b'0'..=b'9']) => {}
            word => command.words.push(unquoted(word)?),
        }
    }
    done.push(command);
    Ok(done)
}

fn opts(commands: &[Command], folder: &str) -> Vec<Result<Vec<String>, Skip>> {
    let (mut found, mut after_assembler) = (Vec::new(), false);
    for command in commands {
        let reads_test = command.input.iter().chain(&command.words).any(|word| word == TEST_FILE);
        let Some((program, arguments)) = command.words.split_first() else { continue };
        if OPT.contains(&program.as_str()) {
            let has_test = reads_test || command.is_piped && after_assembler;
            found.push(if has_test { flags(arguments, folder) } else { Err(Skip::OtherInput) });
        } else if arguments.iter().any(|word| OPT.contains(&word.as_str())) {
            found.push(Err(Skip::Wrapped(program.clone())));
        }
        after_assembler = program == "llvm-as" && reads_test;
    }
    found
}

fn flags(arguments: &[String], folder: &str) -> Result<Vec<String>, Skip> {
    let (mut flags, mut arguments) = (Vec::new(), arguments.iter());
    while let Some(word) = arguments.next() {
        let flag = word.strip_prefix("--").or(word.strip_prefix('-'));
        if flag == Some("o") {
            arguments.next();
        }
        let is_output = flag.and_then(|flag| flag.split('=').next()).is_some_and(|name| OUTPUT_FLAGS.contains(&name));
        if !is_output && word != TEST_FILE && word != "-" {
            if word.replace("%S", "").replace("%p/", "").contains('%') {
                return Err(Skip::Substitution(word.clone()));
            }
            flags.push(word.replace("%S", folder).replace("%p", folder));
        }
    }
    Ok(flags)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(text: &str) -> Vec<String> {
        let in_words = |Invocation { line, flags }| {
            format!("{line}: {}", flags.map_or_else(|skip| format!("({skip})"), |flags| flags.join(" ")))
        };
        invocations(text, Path::new("dir/test.ll")).into_iter().map(in_words).collect()
    }

    #[test]
    fn opt_keeps_its_flags_and_loses_its_files() {
        let test = "; RUN: opt <%s -passes='function(a<b;c>)' -S 2>&1|FileCheck %s\r\n\
            ; CHECK: x\r\n\
            ; RUN: opt %s -mtriple dxil \\\r\n\
            ; RUN:   --passes=\"a,b\" -o %t -list=%S/in 2>/dev/null && opt -O2 -disable-output -o=- %s > %t\n\
            ; RUN: llvm-as < %s | opt -O1 - | opt -O3 | llvm-dis\n\
            ; END.\n\
            ; RUN: opt -O0 %s";
        let expected = [
            "1: -passes=function(a<b;c>)",
            "3: -mtriple dxil --passes=a,b -list=dir/in",
            "3: -O2",
            "5: -O1",
            "5: (opt's input is not the test itself)",
        ];
        assert_eq!(found(test), expected);
    }

    #[test]
    fn each_other_line_has_its_reason() {
        let test = "; RUN: llc %s\n; RUN: not opt %s\n; RUN: opt %t.bc\n; RUN: opt %s -remarks=%t\n; RUN: opt %s 'x";
        let expected = [
            "1: (it does not run opt)",
            "2: (it runs opt under `not`)",
            "3: (opt's input is not the test itself)",
            "4: (only lit can fill in `-remarks=%t`)",
            "5: (a quote is not closed)",
        ];
        assert_eq!(found(test), expected);
    }
}
