//! LLVM's regression tests as input: the `opt` command on each RUN line is a subject, and the test is its module.

mod script;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use passproof_record::{AtPath, CommandLine, Record, files};

use self::script::{Invocation, Skip};
use crate::check::Check;
use crate::error::{Error, Result};
use crate::known::Tested;
use crate::source::{FileKind, Source};
use crate::subject::{Applied, Made, Subject, Tool};

/// One run of `opt` on a test.
struct Item {
    path: PathBuf,
    line: usize,
    subject: Subject,
    /// `opt` with no passes, if it changes what the test means as it reads it.
    reader: Option<Subject>,
}

/// Checks the `.ll` tests in and under `tests` with the `opt` of `build`. No other program on a RUN line is started.
/// What is not checked is in the record's `skipped`, with the reason.
pub fn run(check: &Check, tests: &Path, build: &Path) -> Result<Record> {
    let (started, opt) = (Instant::now(), opt_in(build)?);
    let (mut items, mut skipped, mut without_opt) = (Vec::new(), Vec::new(), 0);
    // Tests with the same command share a subject, which is then tried out only once.
    let mut subjects = HashMap::new();
    for path in files::search(tests, |file| FileKind::of_path(file) == Some(FileKind::LlvmText)) {
        let path = path?;
        let text = fs::read(&path).at(&path)?;
        for Invocation { line, flags } in script::invocations(&String::from_utf8_lossy(&text), &path) {
            match flags {
                Ok(flags) => {
                    let reader = reading_flags(&flags, &text).map(|flags| subject(&opt, &flags));
                    let subject = subjects.entry(flags).or_insert_with_key(|flags| subject(&opt, flags)).clone();
                    items.push(Ok(Item { path: path.clone(), line, subject, reader }));
                }
                Err(reason) => {
                    without_opt += usize::from(reason == Skip::NoOpt);
                    skipped.push((path.clone(), line, reason.to_string()));
                }
            }
        }
    }

    let tested: Vec<Tested> = subjects.values().map(|it| (Some(it), check.settings.validator.as_ref())).collect();
    check.with_known_replayed(&tested, |check| {
        let places: Vec<_> = items.iter().flatten().map(|item| (item.path.clone(), item.line)).collect();
        let parts = check.each(items, |Item { path, line, subject, reader }| {
            let test = Source::load(path, check.read)?;
            let before = match reader.as_ref().map(|reader| reader.apply(0, &test)).transpose()? {
                Some(Applied { made: Made::Module(read), .. }) => read,
                _ => test,
            };
            check.module_if_taken(path, subject, &before, Some(*line))
        });
        let mut checked = Vec::new();
        for (part, (path, line)) in parts.into_iter().zip(places) {
            match part {
                // Some tests are invalid on purpose, and some need a flag or target that this build lacks.
                Err(Error::Unreadable(reason)) => {
                    skipped.push((path, line, reason.lines().next().unwrap_or_default().into()))
                }
                Err(Error::Trial { reason, .. }) => skipped.push((path, line, reason.replace('\n', " "))),
                Err(error @ Error::Start { .. }) => return Err(error),
                part => checked.push(part),
            }
        }
        skipped.sort();
        let unchecked_lines = (skipped.len() - without_opt) as u64;
        let skipped: Vec<_> =
            skipped.iter().map(|(path, line, reason)| format!("{}:{line}: {reason}", path.display())).collect();
        if checked.is_empty() {
            let reasons: String = skipped.iter().flat_map(|line| ["\n  ", line]).collect();
            return Err(Error::Usage(format!("{}: it has no RUN line that can be checked{reasons}", tests.display())));
        }
        Ok(Record { skipped, unchecked_lines, ..check.conclude(checked, started) })
    })
}

/// Before any pass runs, `opt` turns its flags about floats into attributes of each function, and old annotations of NVVM too. If that
/// applies, these are the flags that tell it how to read the test.
fn reading_flags(flags: &[String], test: &[u8]) -> Option<Vec<String>> {
    let name = |flag: &String| flag.trim_start_matches('-').split('=').next().unwrap_or_default().to_owned();
    let is_about_floats = |flag: &String| name(flag).contains("-fp-math");
    let is_wanted = |flag: &String| is_about_floats(flag) || ["mtriple", "data-layout", "mcpu"].contains(&&*name(flag));
    // A value may follow its flag as a word of its own.
    let wanted = flags.chunk_by(|_, next| !next.starts_with('-')).filter(|words| is_wanted(&words[0]));
    let applies = flags.iter().any(is_about_floats) || String::from_utf8_lossy(test).contains("!nvvm.annotations");
    applies.then(|| wanted.flatten().cloned().collect())
}

/// `build` is LLVM's build folder, or the `bin` in it.
fn opt_in(build: &Path) -> Result<String> {
    let found = ["bin/opt", "opt"].map(|name| build.join(name)).into_iter().find(|opt| opt.is_file());
    let opt =
        found.ok_or_else(|| Error::Usage(format!("{}: there is no `opt` or `bin/opt` in it", build.display())))?;
    Ok(std::path::absolute(&opt).at(&opt)?.to_string_lossy().into_owned())
}

fn subject(opt: &str, flags: &[String]) -> Subject {
    let words = [opt].into_iter().chain(flags.iter().map(String::as_str)).chain(["-S", "{in}", "-o", "{out}"]);
    Subject::Tool(Tool::new(CommandLine::from_words(words)))
}
