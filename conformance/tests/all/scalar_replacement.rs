//! `scalar-replacement` against `spirv-opt --scalar-replacement`.

use passproof_conformance::spirv::{Sample, all_samples, tool, validate};
use passproof_conformance::{scaled, table};
use passproof_generate::Profile;
use passproof_ir::{Function, Inst, Module, Op, Type, TypeKind};
use passproof_passes::Pass;

use crate::spirv_format::{check_each, generated, read};

/// The original never finishes with this one.
const HUGE: &str = "local_access_chain_convert.AccessChainWithLongIndex.spvasm";

fn pass(limit: &str) -> Pass {
    format!("scalar-replacement={limit}").parse().unwrap()
}

fn spell(module: &Module, ty: Type) -> String {
    let types = &module.types;
    match (types.element(ty), types.kind(ty)) {
        (Some(element), _) => format!("{:?} x {}", types.part_count(ty), spell(module, element)),
        (_, TypeKind::Struct { .. }) => {
            format!("{:?}", types.members(ty).iter().map(|member| spell(module, member.ty)).collect::<Vec<_>>())
        }
        (_, TypeKind::Pointer { .. } | TypeKind::Opaque(_)) => "handle".to_owned(),
        (_, scalar) => format!("{scalar:?}"),
    }
}

/// For each function, its variables by type, with whether they have an initializer and how many notes.
fn variables(module: &Module) -> Vec<Vec<(String, bool, usize)>> {
    let of = |function: &Function| {
        let variables = function.all_insts().filter(|&inst| function[inst].op == Op::Variable);
        let describe = |inst: Inst| {
            (spell(module, function[inst].element), function.operands(inst).is_empty(), function[inst].notes.len())
        };
        let mut described: Vec<_> = variables.map(describe).collect();
        described.sort();
        described
    };
    module.funcs().map(|func| of(&module[func])).collect()
}

fn compare_with_original(sample: &Sample, limit: &str) -> Result<(), String> {
    let before = read(&sample.binary)?;
    let mut ours = before.clone();
    pass(limit).run(&mut ours);
    passproof_ir::validate(&ours).map_err(|problems| problems[0].to_string())?;
    validate(&passproof_formats::write(&ours), &sample.environment)?;
    pass(limit).contract(&before, &ours).map_err(|violation| format!("ours: {violation}"))?;
    if sample.name == HUGE {
        return Ok(());
    }
    let flags = [&format!("--scalar-replacement={limit}"), "--skip-validation", "--max-id-bound=8000000"];
    let theirs = read(&tool("spirv-opt", &flags, &sample.binary)?)?;
    pass(limit).contract(&before, &theirs).map_err(|violation| format!("theirs: {violation}"))?;
    let (ours, theirs) = (variables(&ours), variables(&theirs));
    let difference = ours.iter().zip(&theirs).find(|pair| pair.0 != pair.1);
    difference
        .map_or(Ok(()), |(ours, theirs)| Err(format!("at limit {limit}:\n  ours   {ours:?}\n  theirs {theirs:?}")))
}

#[test]
fn it_leaves_the_same_variables_as_the_original() {
    check_each(all_samples(), |sample| compare_with_original(sample, "0"));
}

#[test]
fn it_leaves_the_same_variables_in_generated_modules() {
    let batches = generated(Profile::ScalarReplacement, scaled(4));
    check_each(&batches, |batch| compare_with_original(batch, "100").and_then(|()| compare_with_original(batch, "3")));
}

#[test]
fn it_heeds_a_limit_as_the_original_does() {
    let has_aggregates =
        |sample: &Sample| read(&sample.binary).is_ok_and(|mut module| pass("0").run(&mut module).changed);
    check_each(
        all_samples(),
        |sample| if has_aggregates(sample) { compare_with_original(sample, "3") } else { Ok(()) },
    );
}

#[test]
fn it_leaves_as_many_variables_as_the_suite_records() {
    for row in table("spirv-sroa/index.tsv") {
        let mut module = read(&all_samples().iter().find(|sample| sample.name == row[0]).unwrap().binary).unwrap();
        let before = module.clone();
        let changed = pass(&row[2]).run(&mut module).changed;
        assert_eq!(variables(&module).concat().len().to_string(), row[4], "{}", row[0]);
        assert_eq!(pass(&row[2]).contract(&before, &before).is_err(), changed, "doing nothing to {}", row[0]);
    }
}

#[test]
fn spirv_val_accepts_the_templates_before_and_after() {
    for mut template in pass("0").templates().into_iter().step_by(5) {
        for _ in ["before", "after"] {
            assert_eq!(
                validate(&passproof_formats::write(&template.module), "spv1.5"),
                Ok(()),
                "{}",
                template.instance
            );
            pass("0").run(&mut template.module);
        }
    }
}
