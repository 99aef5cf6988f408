//! Reading and writing SPIR-V.

use passproof_formats::{ErrorKind, Format, ReadError, ReadOptions, assemble, inst_text, limits, text, write};
use passproof_ir::{Flags, Module, Op, TypeKind};

const EVERYTHING: &str = include_str!("../spirv/everything.spvasm");
const HEAD: &str = "OpCapability Shader OpMemoryModel Logical GLSL450 %uint = OpTypeInt 32 0 ";

pub fn read(binary: &[u8]) -> Result<Module, ReadError> {
    passproof_formats::read(binary, Format::Spirv, &ReadOptions::default())
}

fn parse(source: &str) -> Module {
    read(&assemble(source).unwrap()).unwrap()
}

/// Each instruction without its ids.
fn outline(source: &str) -> Vec<String> {
    let without_ids =
        |line: &str| line.split_whitespace().filter(|word| !word.starts_with('%')).collect::<Vec<_>>().join(" ");
    source.lines().filter(|line| !line.is_empty() && !line.starts_with(';')).map(without_ids).collect()
}

#[test]
fn a_graph_stays_after_the_functions() {
    let module = read(&assemble(include_str!("../spirv/graph.spvasm")).unwrap()).unwrap();
    assert_eq!(passproof_ir::validate(&module), Ok(()));
    let written = passproof_formats::text(&module);
    let graph = written.split_once("OpFunctionEnd").unwrap().1;
    let opcodes: Vec<_> = graph.split_whitespace().filter_map(|word| word.strip_prefix("Op")).collect();
    assert_eq!(opcodes.join(" "), "GraphEntryPointARM GraphARM GraphInputARM ExtInst GraphSetOutputARM GraphEndARM");
    assert!(written.contains("OpConstant %bfloat 1.5"), "{written}");
}

#[test]
fn every_instruction_comes_back() {
    let module = parse(EVERYTHING);
    assert_eq!(passproof_ir::validate(&module), Ok(()));
    let (mut found, mut expected) = (outline(&text(&module)), outline(EVERYTHING));
    // Names and decorations follow the order of their targets.
    let first = expected.iter().position(|line| line.starts_with("OpName")).unwrap();
    let end = expected.iter().position(|line| line == "= OpTypeVoid").unwrap();
    found[first..end].sort();
    expected[first..end].sort();
    assert_eq!(found, expected);
    assert_eq!(write(&parse(&text(&module))), write(&module));
}

#[test]
fn operands_are_in_the_order_of_the_ir_and_decorations_are_flags() {
    let module = parse(EVERYTHING);
    let func = module.find_func("main").unwrap();
    let find = |op: fn(Op) -> bool| module[func].all_insts().find(|&inst| op(module[func][inst].op)).unwrap();
    let exchange = module[func].operands(find(|op| op == Op::CompareExchange));
    assert_eq!((module.bits_of(exchange[1]), module.bits_of(exchange[2])), (None, Some(1)));
    assert_eq!(
        module.const_kind(module[func].operands(find(|op| op == Op::Insert))[0]),
        Some(passproof_ir::ConstKind::Zero)
    );
    assert_eq!(module[func][find(|op| matches!(op, Op::Float(_)))].flags, Flags::PRECISE);
    assert_eq!(module[func][find(|op| matches!(op, Op::Intrinsic(_)))].flags, Flags::RELAXED_PRECISION);
    assert_eq!(module[func][find(|op| matches!(op, Op::Foreign(_)))].flags, Flags::EFFECTFUL);
    assert_eq!(module[func][find(|op| op == Op::Load)].flags, Flags::VOLATILE);
    assert!(inst_text(&module, func, find(|op| op == Op::Switch)).starts_with("OpSwitch %long_n5000000000 %"));
    assert!(module.types.iter().any(|ty| matches!(module.types.kind(ty), TypeKind::Array { len: 5, .. })));
}

#[test]
fn either_byte_order_gives_the_same_module() {
    let binary = assemble(EVERYTHING).unwrap();
    let swapped: Vec<u8> = binary.chunks(4).flat_map(|word| word.iter().rev().copied()).collect();
    assert_eq!(write(&read(&swapped).unwrap()), write(&read(&binary).unwrap()));
}

#[test]
fn unknown_instructions_keep_the_ids_that_they_may_name() {
    let written = text(&parse(
        "OpCapability Shader OpMemoryModel Logical GLSL450
         %90 = OpTypeInt 32 0
         OpUnknown(9000, 3) 80 90
         %70 = OpConstant %90 3
         %fn = OpTypeFunction %80
         %f = OpFunction %80 None %fn
         %entry = OpLabel
         %60 = OpNot %90 %70
         OpUnknown(9001, 5) 80 50 60 12345
         OpReturnValue %50
         OpFunctionEnd",
    ));
    for line in [
        "%90 = OpTypeInt",
        "(9000, 3) !0x50 !0x5a",
        "%60 = OpNot %90",
        "(9001, 5) !0x50 !0x32 !0x3c !0x3039",
        "Value %50",
    ] {
        assert!(written.contains(line), "no `{line}` in\n{written}");
    }
}

#[test]
fn assembly_may_end_its_lines_in_any_way() {
    let lines = ["; a comment", "OpCapability Shader", "OpMemoryModel Logical GLSL450"];
    for ending in ["\r", "\r\n"] {
        assert_eq!(assemble(&lines.join(ending)), assemble(&lines.join("\n")));
    }
    assert_eq!(assemble(lines[0]).unwrap_err().kind(), ErrorKind::WrongKind);
}

#[test]
fn faults_are_told_apart() {
    let fault = |binary: &[u8]| read(binary).map(drop).map_err(|error| error.kind());
    let after_head = |source: &str| fault(&assemble(&format!("{HEAD}{source}")).unwrap());
    assert_eq!(after_head(""), Ok(()));
    assert_eq!(after_head("%v = OpTypeVector %missing 2"), Err(ErrorKind::Invalid));
    assert_eq!(after_head("%again = OpTypeInt 32 0"), Err(ErrorKind::Invalid));
    assert_eq!(after_head("%uint = OpTypeBool"), Err(ErrorKind::Invalid));
    assert_eq!(after_head("OpDecorate %missing Flat"), Err(ErrorKind::Invalid));
    assert_eq!(after_head("%ushort = OpTypeInt 16 0 %c = OpConstant %ushort !0xffffffff"), Err(ErrorKind::Invalid));
    assert_eq!(
        after_head("%c = OpConstantNull %uint %d = OpSpecConstantOp %uint LogicalNot %c"),
        Err(ErrorKind::Invalid)
    );
    assert_eq!(after_head("%wide = OpTypeInt 128 0"), Err(ErrorKind::Unsupported));

    let nest = |level| format!("%t{} = OpTypeStruct %t{level} ", level + 1);
    let deep = "%t0 = OpTypeBool ".to_owned() + &(0..=limits::NESTING).map(nest).collect::<String>();
    assert_eq!(after_head(&deep), Err(ErrorKind::Limit));
    let mut binary = assemble(HEAD).unwrap();
    assert_eq!(fault(&binary[..binary.len() - 4]), Err(ErrorKind::Syntax));
    binary[12..16].copy_from_slice(&(limits::ID_BOUND + 1).to_le_bytes());
    assert_eq!(fault(&binary), Err(ErrorKind::Limit));
    assert_eq!(fault(b""), Err(ErrorKind::WrongKind));
    assert_eq!(fault(HEAD.as_bytes()), Err(ErrorKind::WrongKind));
}

#[test]
fn damaged_files_never_panic_and_valid_ones_survive_writing() {
    let original = assemble(EVERYTHING).unwrap();
    bolero::check!().with_iterations(20_000).with_type::<[(u16, u8, bool); 2]>().for_each(|&edits| {
        let mut binary = original.clone();
        for (word, byte, is_length) in edits {
            binary[usize::from(word) * 4 % original.len() + 2 * usize::from(is_length && byte < 8)] = byte % 96;
        }
        if let Ok(module) = read(&binary) {
            let written = write(&module);
            text(&module);
            if passproof_ir::validate(&module).is_ok() {
                assert_eq!(read(&written).map(|again| passproof_ir::validate(&again)), Ok(Ok(())));
            }
        }
    });
}
