//! What must hold on any module without running it.

use passproof_generate::{Options, from_seed};
use passproof_ir::Module;
use passproof_passes::{Pass, adversary};

use crate::assert_valid;

/// Cases for each pass. The bits of the seed choose which other passes have run on one already.
fn cases() -> impl Iterator<Item = (Pass, u64, Module)> {
    Pass::ALL.iter().flat_map(|&pass| {
        let options =
            Options { dialect: pass.dialects()[0], profile: pass.name().parse().unwrap(), ..Options::default() };
        (0..400).map(move |seed| {
            let mut module = from_seed(seed, &options);
            let is_chosen = |&(position, other): &(usize, &Pass)| seed >> position & 1 == 1 && *other != pass;
            for (_, earlier) in Pass::ALL.iter().enumerate().filter(is_chosen) {
                if earlier.accepts(module.dialect) {
                    earlier.run(&mut module);
                }
            }
            (pass, seed, module)
        })
    })
}

#[test]
fn a_pass_meets_its_contract_and_leaves_nothing_for_a_second_run() {
    for (pass, seed, before) in cases() {
        let mut after = before.clone();
        let changed = pass.run(&mut after).changed;
        assert_valid(&after);
        assert_eq!(pass.contract(&before, &after), Ok(()), "{pass}, seed {seed}");
        assert_eq!(changed, passproof_formats::text(&before) != passproof_formats::text(&after), "{pass}, seed {seed}");
        let again = pass.run(&mut after);
        // Like the original, scalarization expands the constant GEPs of any global that it does not retype.
        assert!(again.rewrites.iter().all(|fired| fired.0 == "constant GEP"), "{pass}, seed {seed}: {again:?}");
    }
}

#[test]
fn the_adversary_builds_valid_modules() {
    let mut built = 0;
    for (pass, _, before) in cases().filter(|case| case.0.name() == "hlsl-dxil-precise") {
        let mut after = before.clone();
        pass.run(&mut after);
        for module in adversary(&before, &after).into_iter().flat_map(<[Module; 2]>::from) {
            assert_valid(&module);
            built += 1;
        }
    }
    assert!(built > 200, "only {built} modules");
}
