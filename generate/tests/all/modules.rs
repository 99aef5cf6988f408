use arbitrary::Unstructured;
use passproof_generate::{BATCH, Features, Options, Profile, Stage, batch, features_of, from_seed, module, seed_of};
use passproof_ir::analysis::Uses;
use passproof_ir::{Contents, Dialect, Function, Inst, IntOp, Module, Op};

use crate::{assert_valid, bytes_of, every_kind, every_profile};

fn bodies(module: &Module) -> impl Iterator<Item = &Function> {
    module.funcs().map(|func| &module[func]).filter(|function| !function.is_declaration())
}

fn has(module: &Module, accept: impl Fn(&Function, Inst) -> bool) -> bool {
    bodies(module).any(|function| function.all_insts().any(|inst| accept(function, inst)))
}

#[test]
fn any_bytes_give_a_valid_module() {
    bolero::check!().with_generator(0..100).exhaustive().for_each(|&seed| {
        let bytes = bytes_of(seed);
        every_kind().for_each(|options| assert_valid(&module(&mut Unstructured::new(&bytes), &options)));
    });
}

#[test]
fn monotonous_bytes_give_a_whole_module() {
    for bytes in [&[][..], &[0; 20_000], &[0xff; 20_000]] {
        for options in every_kind() {
            let module = module(&mut Unstructured::new(bytes), &options);
            assert_valid(&module);
            assert!((50..1000).contains(&module.inst_count()), "{} instructions", module.inst_count());
        }
    }
}

/// These bytes leave no expression but the one that sends a new value through memory.
#[test]
fn an_expression_that_needs_another_comes_to_an_end() {
    let bytes = [
        0x84f7_988a_0380_0a0a_u64,
        0xd8b3_60ad_0000_0000,
        0x85b_24a1_0000_0000,
        0xa_0000_0000,
        0xa_0000_0000,
        0xa_0000_0000,
        0x4_0000_0000,
        0x4_0000_0000,
        0xa_0000_0000,
        0xa_0000_0000,
        0xa_0000_0000,
        0,
    ]
    .map(u64::to_le_bytes)
    .concat();
    let options = Options { dialect: Dialect::Spirv, profile: Profile::ScalarReplacement, ..Options::default() };
    let module = module(&mut Unstructured::new(&bytes[..92]), &options);
    assert_valid(&module);
    assert!(module.inst_count() < 1000);
}

#[test]
fn any_features_may_be_disabled() {
    bolero::check!().with_generator(0..100).exhaustive().for_each(|&seed| {
        let [low, high] = [0, 1].map(|half| u128::from(passproof_interp::concrete::mix(seed, half)));
        let disabled = Features::from_bits_truncate(high << 64 | low);
        for options in every_kind().map(|options| Options { disabled, ..options }) {
            assert_valid(&from_seed(seed, &options));
            assert!(!features_of(seed, &options).intersects(disabled));
        }
    });
}

#[test]
fn a_disabled_feature_is_absent() {
    type Shows = fn(&Module, &Function, Inst) -> bool;
    let signs: [(&str, Shows); 5] = [
        ("floats", |module, function, inst| module.types.contents(function[inst].ty).contains(Contents::FLOAT)),
        ("vectors", |module, function, inst| module.types.contents(function[inst].ty).contains(Contents::VECTOR)),
        ("divisions", |_, function, inst| matches!(function[inst].op, Op::Int(IntOp::SDiv | IntOp::URem))),
        ("switches", |_, function, inst| function[inst].op == Op::Switch),
        ("atomics", |_, function, inst| function[inst].ordering.is_some() && function[inst].op != Op::Fence),
    ];
    for (name, shows) in signs {
        for options in every_profile() {
            let appears = |disabled| {
                let module = batch(0..BATCH, &Options { disabled, ..options });
                has(&module, |function, inst| shows(&module, function, inst))
            };
            assert!(appears(Features::empty()) && !appears(name.parse().unwrap()), "{name} in {options:?}");
        }
    }
}

#[test]
fn some_shaders_have_debug_information() {
    let appears = |disabled| {
        let module = batch(0..BATCH, &Options { dialect: Dialect::Spirv, disabled, ..Options::default() });
        has(&module, |function, inst| function[inst].op == Op::Debug)
    };
    assert!(appears(Features::empty()) && !appears(Features::DEBUG_INFO));
}

#[test]
fn a_case_is_the_same_alone_and_in_a_batch() {
    let shape = |module: &Module, function: &Function| -> Vec<_> {
        let describe = |inst| {
            let constants: Vec<_> = function.operands(inst).iter().map(|&operand| module.bits_of(operand)).collect();
            (function[inst].op, function[inst].flags, module.types.size(function[inst].ty), constants)
        };
        function.all_insts().map(describe).collect()
    };
    for options in every_kind() {
        let seeds = 3 * BATCH..4 * BATCH;
        let together = batch(seeds.clone(), &options);
        assert_valid(&together);
        let mut shapes = bodies(&together).map(|function| shape(&together, function));
        for seed in seeds {
            let alone = from_seed(seed, &options);
            assert_eq!(alone.layout(), together.layout());
            assert_eq!(bodies(&alone).next().and_then(|main| seed_of(&alone.symbols[main.name])), Some(seed));
            bodies(&alone).for_each(|function| assert_eq!(Some(shape(&alone, function)), shapes.next()));
        }
    }
}

#[test]
fn the_size_is_near_what_was_asked() {
    for dialect in [Dialect::Llvm, Dialect::Spirv] {
        for (size, cases) in [(30, 200), (100, 100), (1000, 10), (30_000, 1)] {
            let options = Options { dialect, size, ..Options::default() };
            let total: usize = (0..cases)
                .map(|seed| from_seed(seed, &options))
                .inspect(assert_valid)
                .map(|module| module.inst_count())
                .sum();
            let mean = total / cases as usize;
            assert!((size * 8 / 10..size * 14 / 10).contains(&mean), "{mean} instructions for {options:?}");
        }
    }
}

#[test]
fn hardly_any_value_is_dropped() {
    for options in every_profile() {
        let module = batch(0..BATCH, &options);
        let dropped = |function: &Function| {
            let uses = Uses::new(function);
            function.all_insts().filter(|&inst| !function[inst].has_effects() && uses.of(inst).is_empty()).count()
        };
        let dropped: usize = bodies(&module).map(dropped).sum();
        assert!(dropped * 100 < module.inst_count(), "{dropped} of {} in {options:?}", module.inst_count());
    }
}

#[test]
fn names_are_read_back_and_wrong_ones_are_explained() {
    assert_eq!(Features::all().to_string().parse(), Ok(Features::all()));
    assert_eq!("scalar-replacement=4".parse(), Ok(Profile::ScalarReplacement));
    let message = "loops,lops".parse::<Features>().unwrap_err().to_string();
    assert!(message.starts_with("there is no feature `lops`; there are short-ints,"), "{message}");
    assert_eq!((seed_of("g3.71.scalarized"), seed_of("main")), (Some(71), None));
}

#[test]
fn a_case_needs_only_what_is_not_disabled() {
    for stage in Stage::all() {
        let options = Options { dialect: Dialect::Spirv, stage, ..Options::default() };
        let declared = |disabled| {
            let shader = batch(0..BATCH, &Options { disabled, ..options }).shader;
            (shader.capabilities.len(), shader.extensions.len())
        };
        let (capability, extension) = stage.capability();
        let least = (1 + usize::from(capability != spirv::Capability::Shader), usize::from(extension.is_some()));
        assert_eq!(declared(Features::requiring(|_| true)), least, "{stage}");
        assert!(declared(Features::empty()).0 > 20, "{stage}");
    }
}
