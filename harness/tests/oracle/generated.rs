//! Generated modules, as `fuzz` judges them.

use passproof_generate::{Options, from_seed, mutate_from_seed};
use passproof_harness::Verdict;
use passproof_harness::internal::{Judge, Settings};
use passproof_passes::Pass;

use crate::judged;

/// `PASSPROOF_SCALE` multiplies it.
const CASES: u64 = 4_000;

/// Every fourth case is a mutant, which reaches what the generator leaves out.
fn fuzz(name: &str) {
    let cases = CASES * std::env::var("PASSPROOF_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let (pass, mut judge) = (name.parse::<Pass>().unwrap(), Judge::new(Settings::for_fuzzing(None)));
    let options = Options { dialect: pass.dialects()[0], profile: name.parse().unwrap(), ..Options::default() };
    let mut compared = 0;
    for seed in 0..cases {
        let mut module = from_seed(seed, &options);
        if seed % 4 == 3 {
            mutate_from_seed(&mut module, seed, &options);
        }
        let judgement = judged(&mut judge, pass, &module.into(), seed);
        compared += u64::from(judgement.rulings.iter().all(|ruling| ruling.conclusion.verdict() < Verdict::Unknown));
    }
    assert!(compared > cases * 9 / 10, "only {compared} cases were compared");
}

#[test]
fn data_scalarization() {
    fuzz("dxil-data-scalarization");
}

#[test]
fn ispc_scalarize() {
    fuzz("ispc-scalarize");
}

#[test]
fn zero_size_arrays() {
    fuzz("spirv-legalize-zero-size-arrays");
}

#[test]
fn precise() {
    fuzz("hlsl-dxil-precise");
}

#[test]
fn scalar_replacement() {
    fuzz("scalar-replacement");
}
