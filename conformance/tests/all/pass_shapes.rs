//! Our LLVM passes give what the originals give on the originals' own tests, but for the cases listed here.

use std::path::Path;

use passproof_conformance::llvm::{printed, read};
use passproof_conformance::suite_files;
use passproof_ir::Symbol;
use passproof_passes::Pass;

/// A test on which we depart from the original.
struct Departure {
    name: &'static str,
    reason: &'static str,
    /// Edits of the original's output that make it ours. Empty where too much differs.
    edits: &'static [(&'static str, &'static str)],
}

const OVERRUN: &str = "the original shrinks three-lane vectors that are then accessed at their old offsets";

const DEPARTURES: &[Departure] = &[
    Departure {
        name: "bugfix_150050_data_scalarize_const_gep",
        reason: "the original drops a global's visibility",
        edits: &[("@aTile.scalarized = ", "@aTile.scalarized = hidden ")],
    },
    Departure {
        name: "llc-vector-load-scalarize",
        reason: OVERRUN,
        edits: &[("[2 x [3 x float]]", "[2 x [4 x float]]")],
    },
    Departure { name: "scalar-load", reason: OVERRUN, edits: &[("[2 x [3 x float]]", "[2 x [4 x float]]")] },
    Departure { name: "scalar-store", reason: OVERRUN, edits: &[("[2 x [3 x float]]", "[2 x [4 x float]]")] },
    Departure {
        name: "scalar-bug-117273",
        reason: "the original keeps an alignment that the new offsets do not have",
        edits: &[("ptr %0, align 16", "ptr %0, align 4"), ("ptr %2, align 16", "ptr %2, align 8")],
    },
    Departure {
        name: "scalarize-dynamic-vector-index",
        reason: "the original turns a poison or too large index into a wild access",
        edits: &[
            ("%ee.index7 =", "%frozen = freeze i32 %i\n%masked = and i32 %frozen, 3\n%ee.index7 ="),
            ("%ee.alloca, i32 0, i32 %i", "%ee.alloca, i32 0, i32 %masked"),
            (
                "%.index5 =",
                "%frozen = freeze i32 %i\n%low = icmp ult i32 %frozen, 2\n%clamped = select i1 %low, i32 %frozen, i32 2\n%.index5 =",
            ),
            ("%.alloca, i32 0, i32 %i", "%.alloca, i32 0, i32 %clamped"),
        ],
    },
    Departure { name: "recursive", reason: "the original does not look into a function that it calls", edits: &[] },
];

/// The module in LLVM 22's dialect, without the names of local values.
fn normalized(text: &str) -> String {
    let mut module = read("opt's output", &printed(text).unwrap_or_else(|error| panic!("{error}\n{text}")));
    for func in module.funcs().collect::<Vec<_>>() {
        let function = &mut module[func];
        function.inst_handles().for_each(|inst| function[inst].name = Symbol::NONE);
    }
    passproof_formats::text(&module)
}

fn compare(pass: Pass, expected: &Path) {
    let name = expected.file_name().unwrap().to_str().unwrap().trim_end_matches(".upstream.ll");
    let mut module = read(name, &std::fs::read_to_string(expected.with_file_name(format!("{name}.ll"))).unwrap());
    pass.run(&mut module);
    let (ours, theirs) = (normalized(&passproof_formats::text(&module)), std::fs::read_to_string(expected).unwrap());
    let departure = DEPARTURES.iter().find(|departure| departure.name == name);
    if let Some(Departure { reason, .. }) = departure {
        assert_ne!(ours, normalized(&theirs), "{name} should differ, since {reason}");
    }
    let edits = departure.map_or(&[][..], |departure| departure.edits);
    if departure.is_none() || !edits.is_empty() {
        let edited = edits.iter().fold(theirs, |text, (from, to)| text.replace(from, to));
        let theirs = normalized(&edited);
        assert!(ours == theirs, "{name}: ours is\n{ours}\nand the original's\n{theirs}");
    }
}

fn compare_suite(suite: &str, pass: &str) {
    suite_files(suite, ".upstream.ll").iter().for_each(|expected| compare(pass.parse().unwrap(), expected));
}

#[test]
fn data_scalarization() {
    compare_suite("dxil-data-scalarization", "dxil-data-scalarization");
}

#[test]
fn zero_size_arrays() {
    compare_suite("spirv-zero-size-arrays", "spirv-legalize-zero-size-arrays");
}

#[test]
fn ispc_scalarize() {
    compare_suite("ispc-scalarize", "ispc-scalarize");
}

#[test]
fn precise() {
    compare_suite("dxil-precise", "hlsl-dxil-precise");
}
