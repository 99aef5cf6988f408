mod modules;
mod mutations;

use passproof_generate::{Options, Profile};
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

#[track_caller]
fn assert_valid(module: &Module) {
    if let Err(faults) = validate(module) {
        panic!("{}\n{}", faults[0], passproof_formats::text(module));
    }
}
