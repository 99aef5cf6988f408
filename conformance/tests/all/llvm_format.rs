//! The LLVM reader, writer and validator against `opt-22`.

use std::fs::read_to_string;
use std::path::{Path, PathBuf};

use passproof_conformance::llvm::{compile, printed, read, tool};
use passproof_conformance::{scaled, suite_files};
use passproof_formats::{Format, ReadOptions, text};
use passproof_ir::{Dialect, validate};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

const SUITES: [&str; 10] = [
    "alive2",
    "dxc-ll",
    "dxil-data-scalarization",
    "dxil-precise",
    "ispc-scalarize",
    "kernels",
    "llvm-scalarizer",
    "shaders-ll",
    "spirv-zero-size-arrays",
    "upstream-faults",
];

fn sources(files: impl IntoIterator<Item = PathBuf>) -> Vec<(String, String)> {
    files.into_iter().map(|path| (path.display().to_string(), read_to_string(path).unwrap())).collect()
}

fn all_sources() -> Vec<(String, String)> {
    sources(SUITES.iter().flat_map(|name| suite_files(name, ".ll")))
}

fn fixture(name: &str) -> String {
    read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../formats/tests/llvm").join(name)).unwrap()
}

/// The lines of a module, without comments and spaces, or the numbers of its metadata and attribute groups. We write
/// unread globals and missing declarations in places of our own, which moves those numbers, so the lines outside
/// bodies are sorted.
fn lines(text: &str) -> Vec<String> {
    let plain = |line: &str| {
        let (mut quoted, mut numbered) = (false, false);
        let code = line.chars().take_while(|&it| (quoted ^= it == '"', quoted || it != ';').1);
        code.filter(|&it| {
            let is_number = numbered && it.is_ascii_digit();
            numbered = is_number || matches!(it, '!' | '#');
            !is_number && !it.is_whitespace()
        })
        .collect::<String>()
    };
    let mut lines: Vec<_> = text.lines().map(|line| (line.starts_with(' '), plain(line))).collect();
    lines.sort_by_key(|(is_code, line)| (!is_code).then(|| line.clone()));
    lines.into_iter().map(|line| line.1).filter(|line| !line.is_empty()).collect()
}

fn assert_opt_sees_no_change(name: &str, source: &str) {
    let [before, after] = [source, &text(&read(name, source))].map(|text| printed(&text.replace("-i8:32", "-i8:8")));
    assert_eq!(before.map(|text| lines(&text)), Ok(lines(&after.unwrap())), "{name}");
}

#[test]
fn every_suite_file_is_read_whole_and_written_back_stably() {
    for (name, source) in all_sources() {
        let module = read(&name, &source);
        assert!(module.funcs().all(|func| module[func].unread.is_none()), "{name}");
        assert_eq!(text(&read(&name, &text(&module))), text(&module), "{name}");
    }
}

#[test]
fn opt_prints_the_same_for_suite_files_that_we_wrote_back() {
    let mut compared = 0;
    for (name, source) in all_sources().into_iter().step_by(8_u64.div_ceil(scaled(1)) as usize) {
        // LLVM 22 cannot read DXC's debug information.
        if !source.contains("dxil-ms-dx") || !source.contains("!DI") {
            assert_opt_sees_no_change(&name, &source);
            compared += 1;
        }
    }
    assert!(compared > 40);
}

#[test]
fn dxcs_files_are_written_back_line_for_line() {
    // Literals that were typed by hand, and mentions of attribute groups that are not defined.
    let respelt = ["3671719936", "1.500000e+2,", "declarei32@dx.op."];
    for (name, source) in sources(suite_files("dxc-ll", ".ll")) {
        let module = read(&name, &source);
        assert_eq!(module.dialect, Dialect::Dxc, "{name}");
        let written = lines(&text(&module));
        for line in lines(&source).iter().filter(|line| !line.starts_with("attributes")) {
            assert!(written.contains(line) || respelt.iter().any(|it| line.contains(it)), "{name}: {line}");
        }
    }
}

#[test]
fn opt_prints_the_same_for_random_and_compiled_modules_that_we_wrote_back() {
    for seed in 0..scaled(5) {
        let source = tool("llvm-stress", &["-size", "400", "-seed", &seed.to_string()], "").unwrap();
        assert_opt_sees_no_change(&format!("seed {seed}"), &source);
    }
    let program = include_str!("../../programs/features.cpp");
    for flags in [["-O0", "-g"], ["-O2", "-g"], ["-O3", "-mavx512f"]] {
        let source = compile(&[&["-x", "c++", "-target", "x86_64-linux-gnu"], &flags[..]].concat(), program);
        assert_opt_sees_no_change(&flags.join(" "), &source);
    }
}

#[test]
fn opt_agrees_with_the_unit_tests() {
    for name in ["instructions.ll", "calls.ll", "notes.ll", "foreign.ll", "typed.expected.ll"] {
        assert_opt_sees_no_change(name, &fixture(name));
    }
    for case in fixture("rejected.cases").split("\n\n").skip(1) {
        assert!(printed(case).is_err(), "{case}");
    }
}

/// To refuse such a module would be a false `invalid`.
#[test]
fn what_opt_accepts_after_a_word_is_changed_we_accept() {
    let mut random = SmallRng::seed_from_u64(0);
    let samples = sources(suite_files("alive2", ".ll"));
    let mut refused = 0;
    for _ in 0..scaled(150) {
        let mut words: Vec<&str> = samples.choose(&mut random).unwrap().1.split_inclusive([' ', '\n']).collect();
        let at = random.random_range(0..words.len());
        let alike: Vec<&str> =
            words.iter().copied().filter(|word| word.bytes().next() == words[at].bytes().next()).collect();
        words[at] = alike.choose(&mut random).unwrap();
        let source = words.concat();
        let ours = passproof_formats::read(source.as_bytes(), Format::Llvm, &ReadOptions::default());
        if !ours.is_ok_and(|module| validate(&module).is_ok()) {
            assert!(printed(&source).is_err(), "{source}");
            refused += 1;
        }
    }
    assert!(refused > 0);
}
