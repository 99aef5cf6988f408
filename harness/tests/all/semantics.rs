//! The meaning of instructions and of refinement, from the files in `tests/semantics`. Their comments say what to expect:
//!
//! - `; run ENTRY INPUT -> OUTPUTS` runs an entry on a JSON input, with all that the language leaves open shown as such.
//! - `; check ENTRY: OLD => NEW -> VERDICT` compares the file with itself after a replacement in its text. Several
//!   replacements are joined by ` & `. The verdict is `tested`, `differs: KIND` or `unknown: CAUSE`.

use std::path::Path;

use passproof_check::compare::{CompareOptions, Comparer, Outcome, RunOptions, run};
use passproof_formats::{Format, assemble, read};
use passproof_ir::{Module, validate};

fn module(path: &Path, text: &str) -> Module {
    let module = if path.extension().is_some_and(|extension| extension == "spvasm") {
        read(
            &assemble(text).unwrap_or_else(|error| panic!("{}: {error}", path.display())),
            Format::Spirv,
            &Default::default(),
        )
    } else {
        read(text.as_bytes(), Format::Llvm, &Default::default())
    };
    let module = module.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    validate(&module).unwrap_or_else(|errors| panic!("{}: {}", path.display(), errors[0]));
    module
}

fn ran(module: &Module, request: &str) -> String {
    let (entry, input) = request.split_once(' ').unwrap_or((request, "{}"));
    let options = RunOptions {
        entry: Some(entry.to_owned()),
        input: serde_json::from_str(input).unwrap(),
        permitted: true,
        ..Default::default()
    };
    match run(module, options) {
        Err(error) => error.to_string(),
        Ok(mut execution) => {
            execution.input = Default::default();
            let text = execution.to_string();
            let lines: Vec<_> = text
                .lines()
                .map(|line| line.split(" at `").next().unwrap_or(line).trim_start_matches("result = "))
                .collect();
            lines[..lines.len() - 1].join("; ")
        }
    }
}

fn checked(path: &Path, code: &str, before: &Module, request: &str) -> String {
    let (entry, edits) = request.split_once(": ").unwrap();
    let after = edits.split(" & ").fold(code.to_owned(), |text, edit| {
        let (old, new) = edit.split_once(" =>").unwrap();
        assert!(text.contains(old), "{}: no `{old}` to replace", path.display());
        text.replace(old, &new.trim_start().replace("\\n", "\n"))
    });
    let after = module(path, &after);
    let options = CompareOptions { function: Some(entry.to_owned()), ..CompareOptions::default() };
    match Comparer::new(options.clone()).compare(before, &after, 1).remove(0).outcome {
        Outcome::Tested { .. } => "tested".to_owned(),
        Outcome::Unknown(reason) => format!("unknown: {}", reason.cause()),
        Outcome::Differs(found) => {
            // Every counterexample must show the same again from its JSON alone.
            let input = serde_json::from_str(&serde_json::to_string(&found.input).unwrap()).unwrap();
            let again = Comparer::new(CompareOptions { inputs: 0, input, ..options })
                .compare(before, &after, 2)
                .remove(0)
                .outcome;
            assert!(
                matches!(&again, Outcome::Differs(second) if second.after == found.after),
                "{found}\nreplays as {again:?}"
            );
            format!("differs: {}", found.summary())
        }
    }
}

#[test]
fn files_behave_as_their_comments_say() {
    let (mut expectations, mut wrong) = (0, Vec::new());
    for path in Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/semantics")
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
    {
        let text = std::fs::read_to_string(&path).unwrap();
        let code: String = text.split_inclusive('\n').filter(|line| !line.starts_with(';')).collect();
        let before = module(&path, &code);
        for (number, line) in (1..).zip(text.lines()) {
            let Some((request, expected)) = line.rsplit_once(" -> ") else { continue };
            let actual = match (request.strip_prefix("; run "), request.strip_prefix("; check ")) {
                (Some(request), _) => ran(&before, request),
                (_, Some(request)) => checked(&path, &code, &before, request),
                _ => panic!("{}:{number}: neither `run` nor `check`", path.display()),
            };
            expectations += 1;
            if actual != expected {
                wrong.push(format!("{}:{number}: expected `{expected}`, got `{actual}`", path.display()));
            }
        }
    }
    assert!(expectations > 0 && wrong.is_empty(), "{}", wrong.join("\n"));
}
