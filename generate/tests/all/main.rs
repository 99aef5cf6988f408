mod modules;
mod mutations;

use passproof_generate::{Options, Profile, Stage, Triple};
use passproof_ir::{Dialect, Module, validate};

/// Each profile, in each dialect that it is for.
fn every_profile() -> impl Iterator<Item = Options> {
    let dialects =
        |profile: Profile| profile.dialect().map_or(vec![Dialect::Llvm, Dialect::Spirv], |dialect| vec![dialect]);
    let options = move |profile| {
        dialects(profile).into_iter().map(move |dialect| Options { dialect, profile, ..Options::default() })
    };
    Profile::ALL.into_iter().flat_map(options)
}

/// Those, each stage and each triple.
fn every_kind() -> impl Iterator<Item = Options> {
    let stages = Stage::all().skip(1).map(|stage| Options { dialect: Dialect::Spirv, stage, ..Options::default() });
    every_profile()
        .chain(stages)
        .chain(Triple::ALL.map(|triple| Options { triple: Some(triple), ..Options::default() }))
}

#[track_caller]
fn assert_valid(module: &Module) {
    if let Err(faults) = validate(module) {
        panic!("{}\n{}", faults[0], passproof_formats::text(module));
    }
}

/// bolero's own random inputs cannot be seeded, so properties go through seeds.
fn bytes_of(seed: u64) -> Vec<u8> {
    use rand::{Rng, SeedableRng};
    let mut random = rand::rngs::SmallRng::seed_from_u64(seed);
    (0..random.random_range(0..1500)).map(|_| random.random()).collect()
}
