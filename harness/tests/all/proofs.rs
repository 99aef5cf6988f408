//! The prover: on the pairs in `tests/proofs`, against the interpreter, and on templates that must fail.

use std::path::Path;
use std::time::Duration;

use passproof_check::compare::{Comparer, Input, Outcome};
use passproof_check::proof::{Bound, Method, Obstacle, Proof, SolverError, Verifier};
use passproof_check::{compare, proof};
use passproof_harness::formats::{Format, ReadOptions};
use passproof_harness::generate::{from_seed, mutate_from_seed};
use passproof_harness::internal::{Check, Settings, prove_rewrite};
use passproof_harness::ir::{Module, Op};
use passproof_harness::passes::{Pass, Template};
use passproof_harness::{Subject, Verdict, formats, generate};
use passproof_record::{Known, SubjectRecord};
use rayon::prelude::*;

fn alone(timeout: Duration) -> proof::ProofOptions {
    proof::ProofOptions { test_first: false, timeout, ..proof::ProofOptions::default() }
}

const AMPLE: Duration = Duration::from_secs(300);

/// A case is `;; VERDICT: TITLE`, and then either `@src` and `@tgt` or two modules with `;; after` between them.
fn modules_of(case: &str) -> [Module; 2] {
    let swapped = || (case.to_owned(), case.replace("@src", "@old").replace("@tgt", "@src"));
    let (before, after) = case.split_once(AFTER).map_or_else(swapped, |(old, new)| (old.to_owned(), new.to_owned()));
    [before.replace("@f(", "@src("), after.replace("@f(", "@src(")]
        .map(|text| formats::read(text.as_bytes(), Format::Llvm, &ReadOptions::default()).unwrap())
}

const AFTER: &str = "; after\n";

#[test]
fn each_pair_gets_the_verdict_that_it_states() {
    let comparing =
        compare::CompareOptions { undef_inputs: true, function: Some("src".to_owned()), ..Default::default() };
    let (mut verifier, mut comparer) = (Verifier::new(alone(AMPLE), &comparing), Comparer::new(comparing));
    let mut wrong = Vec::new();
    for file in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/proofs").read_dir().unwrap() {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap().replace(&format!(";{AFTER}"), AFTER);
        for (title, case) in text.split(";; ").skip(1).filter_map(|case| case.split_once('\n')) {
            let [before, after] = modules_of(case);
            let (comparison, proof) = verifier.verify(&mut comparer, &before, &after, 0).remove(0);
            let verdicts: &[&str] = match proof {
                Proof::Alone(Obstacle::Solver(SolverError::Missing)) => continue,
                Proof::Complete(Method::AllPaths) => &["proved"],
                Proof::Complete(Method::Induction) => &["induction"],
                Proof::Complete(Method::AlwaysUndefined) => &["always-undefined"],
                Proof::Bounded(Bound::Rounds(_)) => &["bounded"],
                Proof::Bounded(Bound::FirstCall) => &["unproved"],
                _ if matches!(comparison.outcome, Outcome::Differs(_)) => &["differs", "unproved"],
                _ => &["unproved", "no-finding"],
            };
            if !verdicts.iter().any(|verdict| title.starts_with(verdict)) {
                wrong.push(format!("{title}: {} ({proof:?})", verdicts[0]));
            }
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

/// Whether the pair was proved, and whether the prover refuted it. Odd seeds are made wrong on purpose.
fn cross_check(seed: u64) -> [u64; 2] {
    let pass = Pass::ALL[(seed / 2) as usize % Pass::ALL.len()];
    let (dialect, profile) = (pass.dialects()[0], pass.name().parse().unwrap());
    let options = generate::Options { dialect, profile, size: 40, ..Default::default() };
    let before = from_seed(seed, &options);
    let mut after = before.clone();
    pass.run(&mut after);
    let is_wrong = seed % 2 == 1 && mutate_from_seed(&mut after, seed, &options);

    let comparing = compare::CompareOptions { inputs: 128, explain: false, ..Default::default() };
    let mut verifier = Verifier::new(alone(Duration::from_millis(50)), &comparing);
    let tested = Comparer::new(comparing.clone()).compare(&before, &after, seed);
    let verified = verifier.verify(&mut Comparer::new(comparing.clone()), &before, &after, seed);
    let replays = |name: &str, input: &Input| {
        let stored = serde_json::from_str(&serde_json::to_string(input).unwrap()).unwrap();
        let options = compare::CompareOptions {
            inputs: 0,
            input: Some(stored),
            function: Some(name.to_owned()),
            ..comparing.clone()
        };
        matches!(Comparer::new(options).compare(&before, &after, seed)[0].outcome, Outcome::Differs(_))
    };
    let mut counts = [1, 0];
    for (tested, (comparison, proof)) in tested.iter().zip(&verified) {
        let is_proved = matches!(proof, Proof::Complete(_));
        assert!(!(is_proved && matches!(tested.outcome, Outcome::Differs(_))), "seed {seed} is proved, but differs");
        counts[0] &= u64::from(is_proved);
        if let Outcome::Differs(found) = &comparison.outcome {
            assert!(is_wrong, "seed {seed} is right, but {found}");
            assert!(found.kind == proof::BY_SOLVER || replays(&comparison.name, &found.input), "seed {seed}: {found}");
            counts[1] = 1;
        }
    }
    counts
}

#[test]
fn a_counterexample_that_rests_on_undef_replays() {
    let [before, after] = modules_of(
        "define i1 @src(i8 %x) { ret i1 false }
         define i1 @tgt(i8 %x) {
           %choice = freeze i3 undef
           %rare = icmp eq i3 %choice, 5
           ret i1 %rare
         }",
    );
    let comparing = compare::CompareOptions { function: Some("src".to_owned()), ..Default::default() };
    let mut verifier = Verifier::new(alone(AMPLE), &comparing);
    let (comparison, _) = verifier.verify(&mut Comparer::new(comparing.clone()), &before, &after, 0).remove(0);
    let Outcome::Differs(found) = comparison.outcome else { panic!("{:?}", comparison.outcome) };
    let mut replayer = Comparer::new(compare::CompareOptions { inputs: 0, input: Some(found.input), ..comparing });
    assert!(matches!(replayer.compare(&before, &after, 0)[0].outcome, Outcome::Differs(_)));
}

/// `PASSPROOF_SCALE=500` makes this 100,000 pairs.
#[test]
fn nothing_that_the_interpreter_refutes_is_proved() {
    let pairs = 200 * std::env::var("PASSPROOF_SCALE").map_or(1, |scale| scale.parse().unwrap());
    let [proved, refuted] =
        (0..pairs).into_par_iter().map(cross_check).reduce(|| [0; 2], |a, b| [a[0] + b[0], a[1] + b[1]]);
    println!("{pairs} pairs: {proved} proved, {refuted} refuted");
    assert!(proved > pairs / 4 && refuted > pairs / 20);
}

fn checking<T>(work: impl FnOnce(&Check) -> T) -> T {
    let settings = &Settings { proof: Some(alone(AMPLE)), ..Settings::default() };
    work(&Check {
        settings,
        read: &ReadOptions::default(),
        seed: 0,
        reduce: false,
        known: &Known::default(),
        folder: None,
        watcher: &(),
    })
}

fn worst(record: &SubjectRecord) -> Option<Verdict> {
    record.results.iter().map(|result| result.verdict).max()
}

#[test]
fn a_template_that_the_pass_leaves_alone_fails() {
    let [module, _] = modules_of("define void @src() {\n  ret void\n}\n");
    let template = Template { rewrite: "global", instance: "no global".to_owned(), module };
    let record = checking(|check| prove_rewrite(check, Pass::ALL[0], &template)).unwrap();
    assert_eq!(worst(&record), Some(Verdict::Contract));
}

#[test]
fn a_broken_rewrite_fails() {
    let pass: Pass = "dxil-data-scalarization".parse().unwrap();
    let forgetful = Subject::function("forgets the last lane", move |module: &mut Module| {
        pass.run(module);
        let func = module.find_func("f").unwrap();
        let last = module[func].all_insts().filter(|&inst| module[func][inst].op == Op::Store).last().unwrap();
        module[func].remove(last);
    });
    let mut templates = pass.templates().into_iter();
    let template =
        templates.find(|it| it.rewrite == "dynamic extract" && it.instance == "<4 x i32>, i32 index").unwrap();
    let record = checking(|check| check.module(Path::new("broken"), &forgetful, &template.module.into())).unwrap();
    assert_eq!(worst(&record), Some(Verdict::Differs));
}

/// The prover cannot relate `exp(log(x))` to `x`, and no search guesses the number that gets past the test.
#[test]
fn the_solver_finds_the_inputs_that_the_search_does_not() {
    let function = |name: &str, code: &str| {
        format!(
            "define void @{name}(i32 noundef %n, float noundef %x, ptr noundef %out) {{
               %product = mul i32 %n, -1640531535
               %hash = xor i32 %product, %n
               %is_key = icmp eq i32 %hash, -245175520
               br i1 %is_key, label %write, label %done
             write:
               {code}
               store float %y, ptr %out
               ret void
             done:
               ret void
             }}\n"
        )
    };
    let round_trip = "%l = call fast float @llvm.log.f32(float %x)\n%y = call fast float @llvm.exp.f32(float %l)";
    let comparing = compare::CompareOptions { function: Some("src".to_owned()), ..Default::default() };
    let [before, after] = modules_of(&(function("src", round_trip) + &function("tgt", "%y = freeze float %x")));
    let searched = Comparer::new(comparing.clone()).compare(&before, &after, 0).remove(0);
    assert!(matches!(searched.outcome, Outcome::Unknown(compare::Reason::NeverWritten(_))), "{searched:?}");
    let mut verifier = Verifier::new(proof::ProofOptions { timeout: AMPLE, ..Default::default() }, &comparing);
    match verifier.verify(&mut Comparer::new(comparing), &before, &after, 0).remove(0) {
        (_, Proof::Lacking(Some(Obstacle::Solver(SolverError::Missing)))) => {}
        (solved, _) => {
            assert!(matches!(solved.outcome, Outcome::Tested { .. }) && solved.unreached.is_empty(), "{solved:?}")
        }
    }
}
