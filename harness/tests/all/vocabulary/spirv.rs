//! All that SPIR-V's grammar lists.

use passproof_harness::formats::{Format, assemble, read, text};
use passproof_harness::ir::{Module, validate};
use passproof_interp::vocabulary::{Class, spirv as table};
use spirv::{Decoration, ExecutionMode, MemoryAccess, Scope};

use super::Audit;

const MODULE: &str = r#"
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %out %buffer
<mode>
OpDecorate %in Location 0
OpDecorate %out Location 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpMemberDecorate %block 1 Offset 4
<decoration>
%void = OpTypeVoid
%function = OpTypeFunction %void
%float = OpTypeFloat 32
%uint = OpTypeInt 32 0
%block = OpTypeStruct %float %uint
%to_in = OpTypePointer Input %float
%to_out = OpTypePointer Output %float
%to_block = OpTypePointer StorageBuffer %block
%to_float = OpTypePointer StorageBuffer %float
%to_uint = OpTypePointer StorageBuffer %uint
%n0 = OpConstant %uint 0
%n1 = OpConstant %uint 1
%n2 = OpConstant %uint 2
%n3 = OpConstant %uint 3
%n4 = OpConstant %uint 4
%n5 = OpConstant %uint 5
%n6 = OpConstant %uint 6
%in = OpVariable %to_in Input
%out = OpVariable %to_out Output
%buffer = OpVariable %to_block StorageBuffer
%main = OpFunction %void None %function
%entry = OpLabel
%x = OpLoad %float %in
%first = OpAccessChain %to_float %buffer %n0
%y = OpLoad %float %first
%quotient = OpFDiv %float %x %y
OpStore %out %quotient
OpStore %first %x <access>
%second = OpAccessChain %to_uint %buffer %n1
%count = OpAtomicIAdd %uint %second <scope> %n0 %n1
OpReturn
OpFunctionEnd
"#;

/// Two spellings of each list of operands that an annotation may take. The first that assembles is used.
const OPERANDS: [[&str; 2]; 17] = [
    ["", ""],
    ["%n1", "%n2"],
    ["%n1 %n1", "%n1 %n2"],
    ["%n1 %n1 %n1", "%n1 %n1 %n2"],
    ["1", "2"],
    ["1 1", "1 2"],
    ["1 1 1", "1 1 2"],
    ["\"a\"", "\"b\""],
    ["\"a\" \"a\"", "\"a\" \"b\""],
    ["\"a\" Export", "\"b\" Export"],
    ["1 \"a\"", "1 \"b\""],
    ["RTE", "RTZ"],
    ["32 RTE", "32 RTZ"],
    ["NotNaN", "NSZ"],
    ["FragDepth", "SampleMask"],
    ["Zext", "Sext"],
    ["%float %n0", "%float %n1"],
];

/// `None` if that is no valid module.
fn module(place: &str, filling: &str) -> Option<Module> {
    let filled = MODULE.replace(&format!("<{place}>"), filling).replace("<scope>", "%n1");
    let code: String = filled.split(['<', '>']).step_by(2).collect();
    let module = read(&assemble(&code).ok()?, Format::Spirv, &Default::default()).ok()?;
    validate(&module).ok().map(|()| module)
}

/// Audits the annotation that one of `starts` begins, and returns whether it has a valid spelling.
fn audit_spellings(audit: &mut Audit, place: &str, starts: &[String], class: Class) -> bool {
    let spelt = |start: &String, operands: &[&str; 2]| {
        let first = module(place, &format!("{start} {}", operands[0]))?;
        // The assembler takes a number for an id and an id for a number, and the text then has the other.
        let name = format!(" {} ", start.rsplit(' ').next()?);
        let written = text(&first);
        let takes_ids = written.lines().filter_map(|line| line.split_once(&name)).any(|(_, rest)| rest.contains('%'));
        (takes_ids == operands[0].contains('%')).then_some(())?;
        let second = (operands[0] != operands[1]).then(|| module(place, &format!("{start} {}", operands[1])));
        Some((start.clone(), [first].into_iter().chain(second.flatten()).collect::<Vec<_>>()))
    };
    let found = starts.iter().find_map(|start| OPERANDS.iter().find_map(|operands| spelt(start, operands)));
    found.map(|(name, with)| audit.check(&name, class, &module("", "").unwrap(), &with)).is_some()
}

#[test]
fn decorations() {
    let (mut audit, mut unspelt) = (Audit::new("main"), Vec::new());
    for decoration in (0..8000).filter_map(Decoration::from_u32) {
        let (class, mut is_spelt) = (table::decoration(decoration as u32), false);
        for target in ["%in", "%out", "%buffer", "%block 0", "%quotient"] {
            // Nothing interpolates the outputs of a fragment.
            if target == "%out"
                && matches!(
                    decoration,
                    Decoration::Flat | Decoration::NoPerspective | Decoration::Centroid | Decoration::Sample
                )
            {
                continue;
            }
            let opcodes: &[&str] = match target {
                "%block 0" => &["OpMemberDecorate", "OpMemberDecorateString"],
                _ => &["OpDecorate", "OpDecorateId", "OpDecorateString"],
            };
            let starts: Vec<_> = opcodes.iter().map(|opcode| format!("{opcode} {target} {decoration:?}")).collect();
            is_spelt |= audit_spellings(&mut audit, "decoration", &starts, class);
        }
        unspelt.extend((!is_spelt).then_some(decoration));
    }
    audit.finish();
    assert_eq!(unspelt, []);
}

#[test]
fn execution_modes() {
    let mut audit = Audit::new("main");
    for mode in (0..8000).filter_map(ExecutionMode::from_u32) {
        let starts = ["OpExecutionMode", "OpExecutionModeId"].map(|opcode| format!("{opcode} %main {mode:?}"));
        assert!(audit_spellings(&mut audit, "mode", &starts, table::execution_mode(mode as u32)), "{mode:?}");
    }
    audit.finish();
}

#[test]
fn memory_operands() {
    let mut audit = Audit::new("main");
    let names = "Volatile Aligned Nontemporal MakePointerAvailable MakePointerVisible NonPrivatePointer AliasScopeINTELMask NoAliasINTELMask";
    assert_eq!(names.split(' ').count(), MemoryAccess::all().bits().count_ones() as usize);
    for (name, bit) in names.split(' ').zip(MemoryAccess::all().iter()) {
        assert!(audit_spellings(&mut audit, "access", &[name.to_owned()], table::memory_operand(bit.bits())), "{name}");
    }
    audit.finish();
}

#[test]
fn scopes() {
    let mut audit = Audit::new("main");
    let all: Vec<_> = (0..8000).filter_map(Scope::from_u32).collect();
    for (&before, &after) in all.iter().flat_map(|before| all.iter().map(move |after| (before, after))) {
        let [old, new] = [before, after].map(|scope| module("scope", &format!("%n{}", scope as u32)).unwrap());
        let known = table::scope(before as u32, false).zip(table::scope(after as u32, false));
        let is_no_narrower = known.map_or(before == after, |(before, after)| after >= before);
        assert!(is_no_narrower || !audit.is_proved(&old, &new), "{before:?} to {after:?} is proved");
        assert!(known.is_none() || before != after || audit.is_proved(&old, &new), "{before:?} is not proved");
    }
}
