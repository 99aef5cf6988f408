use arbitrary::Unstructured;
use passproof_formats::{Format, ReadOptions, read, text};
use passproof_generate::{Options, from_seed, make_observable, mutate, mutate_from_seed};
use passproof_ir::{Linkage, Op};

use crate::{assert_valid, bytes_of, every_profile};

#[test]
fn mutation_keeps_a_module_valid() {
    bolero::check!().with_generator(0..60).exhaustive().for_each(|&seed| {
        let bytes = bytes_of(seed);
        for options in every_profile() {
            let (mut module, mut input) = (from_seed(seed, &options), Unstructured::new(&bytes));
            for _ in 0..3 {
                mutate(&mut module, &mut input, &options);
                assert_valid(&module);
            }
        }
    });
}

#[test]
fn a_mutation_shows_in_the_text() {
    for options in every_profile() {
        let shows = |&seed: &u64| {
            let mut module = from_seed(seed, &options);
            let before = text(&module);
            mutate_from_seed(&mut module, seed, &options) && text(&module) != before
        };
        // Two changes can undo each other.
        assert!((0..40).filter(shows).count() >= 38, "{options:?}");
    }
}

#[test]
fn dropped_values_and_variables_become_outputs() {
    let source = "
        define void @f(i32 %x) {
          %slot = alloca i32
          store i32 %x, ptr %slot
          %dropped = mul i32 %x, 3
          ret void
        }";
    let mut module = read(source.as_bytes(), Format::Llvm, &ReadOptions::default()).unwrap();
    assert!(make_observable(&mut module));
    assert_valid(&module);
    assert_eq!(module.globals().map(|global| module[global].linkage).collect::<Vec<_>>(), [Linkage::External; 2]);
    let function = &module[module.find_func("f").unwrap()];
    let stores = function.all_insts().filter(|&inst| function[inst].op == Op::Store);
    let stored: Vec<_> = stores.filter_map(|store| Some(function[function.operands(store)[1].inst()?].op)).collect();
    assert_eq!(stored, [Op::Int(passproof_ir::IntOp::Mul), Op::Load]);
}

#[test]
fn a_module_without_code_is_left_alone() {
    let mut module = read(b"declare void @f()", Format::Llvm, &ReadOptions::default()).unwrap();
    assert!(!mutate_from_seed(&mut module, 0, &Options::default()) && !make_observable(&mut module));
}
