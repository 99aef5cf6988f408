//! The properties of the `cargo fuzz` targets, briefly, under bolero.

use passproof_harness::formats::{Format, write};
use passproof_harness::generate::{Options, from_seed};
use passproof_harness::internal::dialect_of;
use passproof_harness::passes::Pass;
use passproof_harness::property::own;
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

const ITERATIONS: u64 = 300;
const FORMATS: [Format; 2] = [Format::Llvm, Format::Spirv];

/// bolero's own random inputs cannot be seeded, so it goes through seeds instead.
fn bytes_of(seed: u64) -> Vec<u8> {
    let mut random = SmallRng::seed_from_u64(seed);
    (0..random.random_range(0..1500)).map(|_| random.random()).collect()
}

/// bolero names its test after the function that its macro stands in.
macro_rules! for_any_bytes {
    ($property:expr) => {
        bolero::check!().with_generator(0..ITERATIONS).exhaustive().for_each(|&seed| $property(&bytes_of(seed)[..]))
    };
}

#[test]
fn each_pass_keeps_behaviour_and_its_contract() {
    for_any_bytes!(|bytes: &[u8]| Pass::ALL.iter().for_each(|pass| own::pass(pass.name(), bytes, || {})));
}

#[test]
fn so_does_any_pipeline() {
    for_any_bytes!(|bytes| own::pipeline(bytes, || {}));
}

#[test]
fn modules_survive_a_round_trip() {
    for_any_bytes!(|bytes: &[u8]| FORMATS.into_iter().for_each(|format| own::round_trip(format, bytes)));
}

#[test]
fn readers_take_damaged_files() {
    bolero::check!().with_generator(0..ITERATIONS).exhaustive().for_each(|&seed| {
        let damage: [(u16, u8); 2] = SmallRng::seed_from_u64(seed).random();
        for format in FORMATS {
            let mut file =
                write(&from_seed(seed, &Options { dialect: dialect_of(format), size: 20, ..Options::default() }));
            let length = file.len();
            damage.into_iter().for_each(|(place, byte)| file[usize::from(place) % length] = byte);
            own::reader(format, &file);
        }
    });
}

#[test]
fn inputs_run_or_are_refused() {
    let names = ["arg0", "arg1", "arg2", "*arg2", "arg3", "@g", "groups"];
    let values = ["1", "-1.5", "1e99", "\"0xffffffffffffffffff\"", "\"@g+7\"", "\"poison\"", "[0, [true], 3]", "null"];
    bolero::check!().with_generator(0..ITERATIONS).exhaustive().for_each(|&seed| {
        let random = &mut SmallRng::seed_from_u64(seed);
        let size = random.random::<u64>() >> random.random_range(0..64);
        let (name, value) = (names[random.random_range(0..names.len())], values[random.random_range(0..values.len())]);
        own::json_input(format!(r#"{{"{name}": {value}, "sizes": {{"{name}": {size}}}}}"#).as_bytes());
    });
}
