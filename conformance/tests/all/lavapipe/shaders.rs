//! Whole shaders, real and generated.

use passproof_conformance::lavapipe::{Tally, compare, detours, plan};
use passproof_conformance::scaled;
use passproof_conformance::spirv::samples;
use passproof_generate::{Features, Options, Profile, from_seed};
use passproof_interp::Floats;
use passproof_ir::Dialect;

use crate::spirv_format::read;

#[test]
fn real_compute_shaders() {
    let mut driver = super::driver();
    for sample in samples("shaders-spv").iter().filter(|sample| sample.name.ends_with(".comp.spv")) {
        let (module, mut tally) = (read(&sample.binary).unwrap(), Tally::default());
        // Where nearly every float is inexact, Vulkan's rules alone leave little to compare.
        for (seed, floats) in [(1, Floats::Target), (2, Floats::Strict), (3, Floats::Target)] {
            assert_eq!(
                compare(&mut driver, &module, floats, plan(seed, 64), &mut tally),
                Ok(()),
                "{}, seed {seed}",
                sample.name
            );
        }
        println!("{}: {tally:?}", sample.name);
        assert!(tally.words > 0, "nothing was compared in {}", sample.name);
    }
}

#[test]
fn generated_modules() {
    let (mut driver, count, mut tally) = (super::driver(), scaled(40), Tally::default());
    let disagreement = |seed: u64| {
        let profile = if seed.is_multiple_of(4) { Profile::ScalarReplacement } else { Profile::General };
        let options =
            Options { dialect: Dialect::Spirv, profile, disabled: Features::OF_PIPELINES, ..Options::default() };
        let mut module = from_seed(seed, &options);
        if detours::selects_whole_constant(&module) {
            module =
                from_seed(seed, &Options { disabled: options.disabled | Features::CONSTANT_EXPRESSIONS, ..options });
        }
        let problem = compare(&mut driver, &module, Floats::Target, plan(seed, 16), &mut tally).err()?;
        let file = format!("{}/disagreement-{seed}.spv", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&file, passproof_formats::write(&module)).unwrap();
        Some(format!("{problem}\n    passproof reduce {file} --test 'lavapipe disagrees {seed}'"))
    };
    let disagreements: Vec<String> = (0..count).filter_map(disagreement).collect();
    println!("{count} modules: {tally:?}");
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
    assert!(tally.words > 16 * count && tally.driver_crashes <= 1 + count / 50, "{tally:?}");
}
