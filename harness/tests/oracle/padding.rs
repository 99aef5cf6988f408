//! A store of a whole struct makes its padding `undef`, and a store of its parts does not. No access may tell.

use std::fmt::Write;

use passproof_harness::Verdict;
use passproof_harness::internal::{Judge, Settings};

use crate::{judged, parse};

/// Each has padding among the first 32 bytes, which stay in place, and a vector whose neighbour moves.
const TYPES: [&str; 3] = [
    "{ i8, i32, i8, i128, <3 x i32>, i32 }",
    "{ { i8, i16 }, i24, i8, i128, <3 x i32>, i32 }",
    "{ i16, [2 x { i8, i64, <3 x i32>, i32 }] }",
];

#[test]
fn every_range_of_bytes_is_poisoned_and_then_overwritten() {
    let (pass, mut judge) = ("dxil-data-scalarization".parse().unwrap(), Judge::new(Settings::for_fuzzing(None)));
    for ty in TYPES {
        let mut text = String::new();
        for (offset, bytes) in (0..20).flat_map(|offset| (1..=12).map(move |bytes| (offset, bytes))) {
            writeln!(
                text,
                "define <{bytes} x i8> @bytes.{offset}.{bytes}({ty} noundef %whole) {{
                   %slot = alloca {ty}
                   %p = getelementptr i8, ptr %slot, i32 {offset}
                   store <{bytes} x i8> poison, ptr %p, align 1
                   store {ty} %whole, ptr %slot
                   %r = load <{bytes} x i8>, ptr %p, align 1
                   ret <{bytes} x i8> %r
                 }}"
            )
            .unwrap();
        }
        let rulings = judged(&mut judge, pass, &parse(&text).into(), 0).rulings;
        assert!(rulings.iter().all(|ruling| ruling.conclusion.verdict() == Verdict::Tested), "{ty}: {rulings:?}");
    }
}
