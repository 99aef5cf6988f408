//! The properties of the `cargo fuzz` targets, briefly, under bolero. It first replays the files in `__fuzz__`.

use bolero::check;
use passproof_harness::formats::{Format, write};
use passproof_harness::generate::{Options, from_seed};
use passproof_harness::internal::dialect_of;
use passproof_harness::ir::Dialect;
use passproof_harness::passes::Pass;
use passproof_harness::property::{Case, CaseKind, Llvm, Spirv, own};
use passproof_harness::{Property, Refutation};

const ITERATIONS: usize = 300;

#[test]
fn each_pass_keeps_behaviour_and_its_contract() {
    check!()
        .with_iterations(ITERATIONS)
        .for_each(|bytes| Pass::ALL.iter().for_each(|pass| own::pass(pass.name()).assert_bytes(bytes)));
}

#[test]
fn so_does_any_pipeline() {
    check!()
        .with_iterations(ITERATIONS)
        .with_arbitrary()
        .for_each(|pipeline: &own::Pipeline| pipeline.property.assert_case(&pipeline.case));
}

#[test]
fn llvm_survives_a_round_trip() {
    check!()
        .with_iterations(ITERATIONS)
        .with_arbitrary()
        .for_each(|case: &Case<Llvm>| own::round_trip(Dialect::Llvm).assert_case(case));
}

#[test]
fn spirv_survives_a_round_trip() {
    check!()
        .with_iterations(ITERATIONS)
        .with_arbitrary()
        .for_each(|case: &Case<Spirv>| own::round_trip(Dialect::Spirv).assert_case(case));
}

fn case<K: CaseKind>(bytes: &[u8]) -> Case<K> {
    arbitrary::Unstructured::new(bytes).arbitrary().unwrap()
}

#[test]
fn a_case_shows_its_module_and_a_file_stands_for_itself() {
    let generated = case::<Spirv>(b"any bytes");
    assert!(format!("{generated:?}").contains("OpEntryPoint"));
    let large = from_seed(0, &Options { size: 1000, ..Spirv::options() });
    assert_eq!(case::<Spirv>(&write(&large)).module.inst_count(), large.inst_count());
    let file = "define i8 @f() {\n  ret i8 1\n}\n";
    assert_eq!(format!("{:?}", case::<Llvm>(file.as_bytes())), file);
}

#[test]
fn a_case_of_the_wrong_dialect_does_not_pass() {
    let property: Property = own::pass("scalar-replacement");
    assert!(matches!(property.check_case(&case::<Llvm>(&[])), Err(Refutation::Error(_))));
}

#[test]
fn a_fuzzer_is_told_to_drop_cases_that_are_slow_or_compare_nothing() {
    let counting_to = |end: &str| {
        format!(
            "define i32 @f() {{
               entry: br label %loop
               loop:
                 %i = phi i32 [0, %entry], [%next, %loop]
                 %next = add i32 %i, 1
                 %done = icmp eq i32 %next, {end}
                 br i1 %done, label %exit, label %loop
               exit: ret i32 %i
             }}"
        )
    };
    let is_kept = |end| own::pass("ispc-scalarize").fuzz_case(&case::<Llvm>(counting_to(end).as_bytes()));
    assert_eq!(["2", "5000", "poison"].map(is_kept), [true, false, false]);
}

#[test]
fn readers_take_damaged_files() {
    check!().with_iterations(ITERATIONS).with_type::<(u64, [(u16, u8); 2])>().for_each(|&(seed, damage)| {
        for format in [Format::Llvm, Format::Spirv] {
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
    let choices = (0..names.len(), 0..values.len(), bolero::produce::<u64>(), 0..64);
    check!().with_iterations(ITERATIONS).with_generator(choices).for_each(|&(name, value, size, shift)| {
        let (name, value, size) = (names[name], values[value], size >> shift);
        own::json_input(format!(r#"{{"{name}": {value}, "sizes": {{"{name}": {size}}}}}"#).as_bytes());
    });
}
