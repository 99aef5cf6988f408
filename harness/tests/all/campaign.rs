//! A campaign's results do not depend on threads, pauses or shards.

use std::time::Instant;

use passproof_harness::internal::{Campaign, Checkpoint, Context, Plan};
use passproof_harness::ir::{Dialect, IntOp, Module, Op};
use passproof_harness::{Property, Refutation, Subject, Verdict};
use passproof_record::{Known, RunFolder, SubjectRecord};

/// Has a fault that gives wrong values, and one that panics.
fn faulty_pass(module: &mut Module) {
    for func in module.funcs().collect::<Vec<_>>() {
        for inst in module[func].all_insts().collect::<Vec<_>>() {
            match module[func][inst].op {
                Op::Int(IntOp::AShr) => module[func][inst].op = Op::Int(IntOp::LShr),
                Op::Switch => panic!("no switches"),
                _ => {}
            }
        }
    }
}

fn plan(subject: Subject) -> Plan {
    Plan { subject: Some(subject), cases: Some(400), size: 30, ..Plan::default() }.checked().unwrap()
}

fn in_process() -> Plan {
    plan(Subject::function("faulty", faulty_pass))
}

fn with_tool() -> Plan {
    let tool = passproof_harness::Tool::new("sed s/ashr/lshr/".parse().unwrap());
    Plan { reduce: false, ..plan(Subject::Tool(tool)) }
}

/// Runs a campaign to its end. With `restarts`, it is stopped after each round and rebuilt from its saved checkpoint.
fn run(plan: &Plan, threads: usize, restarts: bool) -> SubjectRecord {
    let (temporary, known) = (tempfile::tempdir().unwrap(), Known::default());
    let folder = RunFolder::open(temporary.path()).unwrap();
    let context = Context { folder: &folder, known: &known, watcher: &() };
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        let mut campaign = Campaign::new(plan.clone(), context, Checkpoint::default());
        while !campaign.is_done() {
            if restarts {
                campaign.advance(Some(Instant::now() + std::time::Duration::from_millis(1))).unwrap();
                let saved = serde_json::to_string(campaign.checkpoint()).unwrap();
                campaign = Campaign::new(plan.clone(), context, serde_json::from_str(&saved).unwrap());
            } else {
                campaign.advance(None).unwrap();
            }
        }
        campaign.record()
    })
}

fn essence(record: &SubjectRecord) -> (u64, u64, Vec<(&str, u64, u64)>) {
    let findings =
        record.findings.iter().map(|finding| (finding.signature.as_str(), finding.first_case, finding.count));
    (record.tally.cases, record.tally.instructions, findings.collect())
}

#[test]
fn both_faults_are_found() {
    let record = run(&in_process(), 1, false);
    for verdict in [Verdict::Differs, Verdict::Crash] {
        assert!(record.findings.iter().any(|finding| finding.verdict == verdict), "{verdict}");
    }
}

#[test]
fn threads_change_nothing() {
    for plan in [in_process(), with_tool()] {
        assert_eq!(essence(&run(&plan, 1, false)), essence(&run(&plan, 3, false)));
    }
}

#[test]
fn pauses_change_nothing() {
    let plan = in_process();
    assert_eq!(essence(&run(&plan, 2, false)), essence(&run(&plan, 2, true)));
}

#[test]
fn shards_add_up_to_one_run() {
    let whole = Plan { feedback: false, ..in_process() };
    let mut merged = whole.empty_record();
    for shard in ["1/3", "2/3", "3/3"] {
        merged.merge(run(&Plan { shard: shard.parse().unwrap(), ..whole.clone() }, 1, false));
    }
    assert_eq!(essence(&merged), essence(&run(&whole, 2, false)));
}

#[test]
fn feedback_steers_away_from_a_frequent_fault() {
    let crashes = |feedback| {
        let record = run(&Plan { feedback, cases: Some(8000), reduce: false, ..in_process() }, 2, false);
        record
            .findings
            .iter()
            .filter(|finding| finding.verdict == Verdict::Crash)
            .map(|finding| finding.count)
            .sum::<u64>()
    };
    assert!(crashes(true) * 3 < crashes(false) * 2);
}

#[test]
fn a_property_shows_the_module_that_refutes_it() {
    match Property::of_function("faulty", Dialect::Spirv, faulty_pass).check_seeds(0..1000) {
        Err(refutation @ Refutation::Finding(_)) => assert!(refutation.to_string().contains("OpFunction")),
        other => panic!("{other:?}"),
    }
}

/// Most cases with the rare fault have all that a frequent one needs, and fail in the same way.
#[test]
fn a_frequent_fault_does_not_hide_a_rare_one() {
    let subject = Subject::function("faulty", |module| {
        for func in module.funcs().collect::<Vec<_>>() {
            for inst in module[func].all_insts().collect::<Vec<_>>() {
                match module[func][inst].op {
                    Op::Int(IntOp::Xor | IntOp::Mul) => module[func][inst].op = Op::Int(IntOp::Add),
                    Op::Int(IntOp::SRem) => module[func][inst].op = Op::Int(IntOp::URem),
                    _ => {}
                }
            }
        }
    });
    let record = run(&Plan { cases: Some(3000), size: 60, ..plan(subject) }, 2, false);
    let signatures: Vec<&str> = record.findings.iter().map(|finding| finding.signature.as_str()).collect();
    assert!(signatures.iter().any(|signature| signature.ends_with("srem -> urem")), "{signatures:#?}");
}

#[test]
fn a_property_does_not_hold_on_the_strength_of_a_few_modules() {
    let picky = passproof_harness::Tool::new("sh -c 'grep -q \"main.1(\" $0 && cat $0' {in}".parse().unwrap());
    let property = Property { subject: Subject::Tool(picky), options: Default::default() };
    assert!(property.check_seeds(1..2).is_ok());
    assert_eq!(property.check_seeds(0..10).unwrap_err().to_string(), "only 1 of 10 modules could be compared");
}

#[test]
fn a_panic_in_passproof_is_no_pass() {
    // A type of another module is past the end of this one's, and no validator expects that.
    let mut other = passproof_harness::generate::from_seed(0, &Default::default());
    let foreign = (1..1000).map(|length| other.types.array(passproof_harness::ir::Type::BOOL, length)).last().unwrap();
    let subject = Subject::function("corrupts", move |module| {
        module.funcs().collect::<Vec<_>>().into_iter().for_each(|func| module[func].ty = foreign);
    });
    let record = run(&Plan { cases: Some(8), ..plan(subject) }, 1, false);
    assert_eq!((record.tally.malfunctions, record.samples.len()), (8, 1));
}
