//! The reducer, on passes with planted faults and on generated modules.

use std::sync::Mutex;
use std::time::Duration;

use passproof_check::compare;
use passproof_check::compare::{Comparer, Outcome};
use passproof_harness::formats::{Format, ReadOptions};
use passproof_harness::internal::{Failure, Judge, Reduced, Reducer, Settings};
use passproof_harness::ir::{Contents, Dialect, Global, IntOp, Module, Op, validate};
use passproof_harness::{Subject, Verdict, formats, generate, internal};
use passproof_reduce::Budget;

const DIALECTS: [Dialect; 2] = [Dialect::Llvm, Dialect::Spirv];

fn swapping(old: IntOp, new: IntOp) -> impl Fn(&mut Module) {
    move |module| {
        for func in module.funcs().collect::<Vec<_>>() {
            for inst in module[func].all_insts().collect::<Vec<_>>() {
                if module[func][inst].op == Op::Int(old) {
                    module[func][inst].op = Op::Int(new);
                }
            }
        }
    }
}

fn has(module: &Module, op: Op) -> bool {
    module.funcs().any(|func| module[func].all_insts().any(|inst| module[func][inst].op == op))
}

fn miscompiles() -> Subject {
    Subject::function("swap", swapping(IntOp::Sub, IntOp::Add))
}

fn dies_on_stores() -> Subject {
    Subject::function("dies", |module| assert!(!has(module, Op::Store), "a store"))
}

/// The first failures of `subject` on generated modules.
fn failures(subject: &Subject, dialect: Dialect, count: usize) -> Vec<Failure> {
    let (mut judge, options) =
        (Judge::new(Settings::default()), generate::Options { dialect, size: 120, ..Default::default() });
    let failure = |seed| judge.failure(subject, generate::from_seed(seed, &options).into(), seed).unwrap();
    let is_plain = |failure: &Failure| failure.fault.verdict == Verdict::Crash || failure.fault.kind == "a wrong value";
    let failures: Vec<_> = (0..1000).filter_map(failure).filter(is_plain).take(count).collect();
    assert_eq!(failures.len(), count);
    failures
}

fn reduced(failure: &Failure, budget: Budget) -> Reduced<Failure> {
    Reducer::within(budget).failure(failure.clone(), &Settings::default()).unwrap()
}

fn is_defined(module: &Module) -> bool {
    let comparisons = Comparer::new(compare::CompareOptions::default()).compare(module, module, 0);
    comparisons.iter().all(|comparison| matches!(comparison.outcome, Outcome::Tested { .. }))
}

/// A module on the way may end on the reducer's input, and run for too long on all that a comparison tries.
fn shows_no_undefined_behaviour(module: &Module) -> bool {
    let options = compare::CompareOptions { most_fuel: 200_000, ..compare::CompareOptions::default() };
    Comparer::new(options).compare(module, module, 0).iter().all(|comparison| {
        matches!(
            comparison.outcome,
            Outcome::Tested { .. }
                | Outcome::Unknown(
                    compare::Reason::NeverWritten(_)
                        | compare::Reason::NeverDefined(passproof_interp::concrete::Halt::OutOfFuel)
                )
        )
    })
}

fn llvm(text: &str) -> Module {
    formats::read(text.as_bytes(), Format::Llvm, &ReadOptions::default()).unwrap()
}

#[test]
fn a_wrong_value_shrinks_to_its_instruction_and_has_one_signature() {
    // The operation and the return; in SPIR-V also two instructions for each of its inputs and its output.
    for (dialect, most) in DIALECTS.into_iter().zip([2, 9]) {
        let best: Vec<_> =
            failures(&miscompiles(), dialect, 9).iter().map(|it| reduced(it, Budget::FINDING).best).collect();
        let mut sizes: Vec<_> = best.iter().map(|failure| failure.before.module.inst_count()).collect();
        sizes.sort_unstable();
        assert!(sizes[4] <= most, "{dialect:?}: {sizes:?}");
        let signatures: std::collections::BTreeSet<_> = best
            .iter()
            .map(|it| internal::reduced_signature(it, &miscompiles(), &Settings::default()).unwrap())
            .collect();
        assert!(signatures.len() == 1, "{signatures:?}");
    }
}

#[test]
fn every_module_on_the_way_is_valid_and_defined() {
    for dialect in DIALECTS {
        for failure in failures(&dies_on_stores(), dialect, 6).into_iter().filter(|it| is_defined(&it.before.module)) {
            let kept = Mutex::new(Vec::new());
            let keep = |module: &Module| {
                kept.lock().unwrap().push(module.clone());
                Ok(())
            };
            let reducer = Reducer { budget: Budget::UNLIMITED, keep: &keep };
            let best = reducer.failure(failure, &Settings::default()).unwrap().best.before.module;
            let kept = kept.into_inner().unwrap();
            for module in &kept {
                assert!(
                    validate(module).is_ok() && has(module, Op::Store) && shows_no_undefined_behaviour(module),
                    "{}",
                    formats::text(module)
                );
            }
            assert_eq!(formats::text(kept.last().unwrap()), formats::text(&best));
            assert!(best.inst_count() <= 4 && is_defined(&best), "{}", formats::text(&best));
        }
    }
}

#[test]
fn threads_change_nothing_even_when_the_budget_ends() {
    for (dialect, runs) in DIALECTS.into_iter().zip([15, usize::MAX]) {
        let failure = failures(&miscompiles(), dialect, 1).remove(0);
        let with = |threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let Reduced { best, runs, .. } = pool.install(|| reduced(&failure, Budget { runs, deadline: None }));
            (formats::text(&best.before.module), runs)
        };
        assert_eq!(with(1), with(4));
        assert!(with(4).1 - 1 <= runs);
    }
}

#[test]
fn a_difference_that_one_input_shows_survives_renumbering() {
    let module = llvm(
        "define i32 @f(i32 %a, i32 %b, i32 %c) {\n %x = xor i32 %b, %c\n %y = mul i32 %x, 7919\n \
         %hit = icmp eq i32 %y, 7919\n %s = sub i32 %a, 5\n %r = select i1 %hit, i32 %s, i32 0\n ret i32 %r\n}",
    );
    let mut settings = Settings::default();
    settings.compare.input = Some(serde_json::from_str(r#"{"arg0": 9, "arg1": 3, "arg2": 2}"#).unwrap());
    let failure = Judge::new(settings).failure(&miscompiles(), module.into(), 0).unwrap().unwrap();
    let mut no_other_inputs = Settings::default();
    no_other_inputs.compare.inputs = 0;
    let best = Reducer::within(Budget::UNLIMITED).failure(failure, &no_other_inputs).unwrap().best;
    assert_eq!(best.before.module.inst_count(), 2, "{}", formats::text(&best.before.module));
}

#[test]
fn a_test_gets_no_uninitialised_memory() {
    let module = llvm(
        "define i32 @f(i32 %x) {\n %p = alloca i32\n %y = add i32 %x, 1\n store i32 %y, ptr %p\n \
         %v = load i32, ptr %p\n ret i32 %v\n}",
    );
    let test = r#"sh -c 'grep -q alloca "$0" && grep -q "load i32, ptr %p" "$0" && grep -q "ret i32 %v" "$0"'"#;
    let reducer = Reducer::within(Budget::UNLIMITED);
    let best = reducer.accepted_by(&module.into(), &test.parse().unwrap(), Duration::from_secs(60)).unwrap().best;
    assert!(has(&best, Op::Store) && !has(&best, Op::Int(IntOp::Add)), "{}", formats::text(&best));
}

#[test]
fn types_lose_the_parts_that_do_not_matter() {
    let module = llvm(
        "@table = global { i8, [9 x <4 x float>], i64 } zeroinitializer\n\
         define float @f() {\n %p = getelementptr { i8, [9 x <4 x float>], i64 }, ptr @table, i32 0, i32 1, i32 7\n \
         %v = load <4 x float>, ptr %p\n %r = extractelement <4 x float> %v, i32 3\n ret float %r\n}",
    );
    let holds_vector =
        |module: &Module, global: Global| module.types.contents(module[global].ty).contains(Contents::VECTOR);
    let subject =
        Subject::function("dies", move |module| assert!(!module.globals().any(|it| holds_vector(module, it))));
    let failure = Judge::new(Settings::default()).failure(&subject, module.into(), 0).unwrap().unwrap();
    let text = formats::text(&reduced(&failure, Budget::UNLIMITED).best.before.module);
    assert_eq!(text.trim(), "@g = global <2 x float> zeroinitializer");
}

#[test]
fn a_dead_cycle_that_the_fault_needs_does_not_stop_other_reductions() {
    let module = llvm(
        "target triple = \"x86_64-unknown-linux-gnu\"\ndefine void @long.name(i1 %again) {\nstart:\n br label %loop\n\
         loop:\n %i = phi i32 [0, %start], [%next, %loop]\n %next = add i32 %i, 77\n \
         br i1 %again, label %loop, label %end\nend:\n ret void\n}",
    );
    let test = r#"sh -c 'grep -q "phi i32.*\[ %\(next\|v2\)," "$0"'"#;
    let reducer = Reducer::within(Budget::UNLIMITED);
    let best = reducer.accepted_by(&module.into(), &test.parse().unwrap(), Duration::from_secs(60)).unwrap().best;
    let text = formats::text(&best);
    assert!(text.starts_with("define void @f(") && !text.contains("77"), "{text}");
}

#[test]
fn a_loop_goes_although_its_phi_was_the_only_user_of_what_the_fault_needs() {
    let dies = Subject::function("dies", |module| {
        for function in module.funcs().map(|func| &module[func]) {
            for inst in function.all_insts().filter(|&inst| function[inst].op == Op::Int(IntOp::Mul)) {
                let mut sources = function.operands(inst).iter().filter_map(|operand| operand.inst());
                assert!(!sources.any(|source| function[source].op == Op::Phi), "a product of a phi");
            }
        }
    });
    let module = llvm(
        "define void @f(i32 %x, i1 %again) {
         entry:
           br label %head
         head:
           %carried = phi i32 [ %x, %entry ], [ %product, %body ]
           br i1 %again, label %body, label %exit
         body:
           %product = mul i32 %carried, %x
           br label %head
         exit:
           ret void
         }",
    );
    let failure = Judge::new(Settings::default()).failure(&dies, module.into(), 0).unwrap().unwrap();
    let best = reduced(&failure, Budget::UNLIMITED).best.before.module;
    assert_eq!(best.inst_count(), 4, "{}", formats::text(&best));
}
