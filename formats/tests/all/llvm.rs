//! LLVM IR text. The modules are in `tests/llvm`.

use passproof_formats::{ErrorKind, Format, ReadError, ReadOptions, inst_text, limits, text};
use passproof_ir::{
    Access, AddrSpace, Attribute, Dialect, Flags, InstData, Intrinsic, Linkage, MemoryEffects, Module, Op, Place,
    Symbol, Type, TypeKind, Value, validate,
};

const INSTRUCTIONS: &str = include_str!("../llvm/instructions.ll");
const NOTES: &str = include_str!("../llvm/notes.ll");
const FOREIGN: &str = include_str!("../llvm/foreign.ll");
const DXC: &str = include_str!("../llvm/dxc.ll");
const TYPED: &str = include_str!("../llvm/typed.ll");
const CALLS: &str = include_str!("../llvm/calls.ll");
const ALL: [&str; 6] = [INSTRUCTIONS, CALLS, NOTES, FOREIGN, DXC, TYPED];

fn read(source: impl AsRef<[u8]>) -> Result<Module, ReadError> {
    passproof_formats::read(source.as_ref(), Format::Llvm, &ReadOptions::default())
}

fn valid(source: &str) -> Module {
    let module = read(source).unwrap_or_else(|error| panic!("{}", error.render("test.ll", source.as_bytes())));
    assert_eq!(validate(&module), Ok(()));
    module
}

#[test]
fn modules_in_the_writers_spelling_come_back_unchanged() {
    for source in [INSTRUCTIONS, CALLS, NOTES, FOREIGN, DXC] {
        assert_eq!(text(&valid(source)), source.split_once('\n').unwrap().1.trim_start());
    }
}

#[test]
fn modules_are_read_as_people_type_them() {
    assert_eq!(text(&valid(TYPED)), include_str!("../llvm/typed.expected.ll"));
}

#[test]
fn a_call_does_not_take_the_name_of_an_intrinsic_with_another_signature() {
    let written = text(&valid(
        "declare i64 @llvm.ctpop.i32(i64)
         define i32 @f(i32 %x) {
           %r = call i32 @llvm.ctpop.i16(i32 %x)
           ret i32 %r
         }",
    ));
    assert!(written.contains("call i32 @llvm.ctpop.i32.i0(i32 %x)"), "{written}");
    assert_eq!(text(&valid(&written)), written);
}

#[test]
fn an_undeclared_intrinsic_can_be_called_with_two_signatures() {
    let source = "define void @f() {
  %1 = call float @llvm.dx.wave.readlane.f32(float 1.000000e+00, i32 0)
  %2 = call i64 @llvm.dx.wave.readlane.f32(i64 1, i32 0)
  ret void
}
";
    let module = valid(source);
    assert_eq!((module.funcs().count(), text(&module)), (3, source.to_owned()));
}

#[test]
fn a_name_that_unread_text_calls_stays_undeclared() {
    let written = text(&valid(
        "define void @f() { call i16 @llvm.bswap.i16(i16 1)  ret void }
         define void @g() { call i256 @llvm.bswap.i16(i256 1)  ret void }",
    ));
    assert!(written.matches("@llvm.bswap.i16(").count() == 2 && !written.contains("declare"), "{written}");
}

#[test]
fn a_length_needs_no_space_before_its_x() {
    assert_eq!(text(&valid("@g = external global [2x[2x<2x i32>]]")), "@g = external global [2 x [2 x <2 x i32>]]\n");
}

#[test]
fn rare_spellings_that_llvm_takes_are_read() {
    for (source, expected) in [
        ("@g = external global i32 align 4", "{ align=4 }"),
        ("declare void @f() nounwind\n  memory(read)", "{ nounwind memory(read) }"),
        ("declare void @f() #0 attributes #0 = { hot } attributes #0 = { cold }", "= { cold }"),
        (r#"define void @f() { call void @"llvm.a b"()  ret void }"#, r#"@"llvm.a b"()"#),
        ("declare nofpclass(nan) fp128 @f()", "nofpclass(nan) fp128"),
        ("define void @f() { call i8 @llvm.cttz.i8(i8 1)  ret void }", "@llvm.cttz.i8(i8 1, i1 false)"),
        ("target datalayout = \"P1\" declare void @f() addrspace(0)", "@f() addrspace(0)"),
        (
            "declare void @llvm.assume(i1) addrspace(1)
             define void @f() { call addrspace(1) void @llvm.assume(i1 true)  ret void }",
            "call addrspace(1) void @llvm.assume",
        ),
        (
            "define void @f() {
               call <1 x double> @llvm.masked.gather(<1 x ptr> poison, i32 0, <1 x i1> poison, <1 x double> poison)
               ret void
             }",
            "(<1 x ptr> align 8 poison",
        ),
    ] {
        let written = text(&valid(source));
        assert!(written.contains(expected) && text(&valid(&written)) == written, "{written}");
    }
}

/// The instruction that has `name` in the function `owner`, and its operands.
fn named<'m>(module: &'m Module, owner: &str, name: &str) -> (&'m InstData, &'m [Value]) {
    let function = &module[module.find_func(owner).unwrap()];
    let inst = function.all_insts().find(|&inst| &module.symbols[function[inst].name] == name).unwrap();
    (&function[inst], function.operands(inst))
}

#[test]
fn bundles_are_told_from_arguments() {
    let module = valid(CALLS);
    let shape = |name| {
        let (data, operands) = named(&module, "wave", name);
        let bundles = module.bundles(data, operands).map(|bundle| (bundle.tag, bundle.operands.len()));
        (module.arguments(data, operands).len(), bundles.collect::<Vec<_>>())
    };
    assert_eq!(shape("all"), (0, vec![]));
    assert_eq!(shape(""), (1, vec![("align", 2), ("cold", 0)]));
    assert_eq!(shape("sum"), (1, vec![("convergencectrl", 1)]));
}

#[test]
fn metadata_arguments_and_assembly_give_their_text() {
    let module = valid(CALLS);
    let texts = |name| {
        let (data, operands) = named(&module, "compare", name);
        module.arguments(data, operands).iter().map(|&argument| module.metadata_text(argument)).collect::<Vec<_>>()
    };
    assert_eq!(texts("exec"), [Some("exec")]);
    assert_eq!(texts("less"), [None, None, Some("olt"), Some("fpexcept.strict")]);
    let assembly = module.assembly(named(&module, "lane", "id").1[0]).unwrap();
    assert_eq!((assembly.template, assembly.constraints), ("mov.u32 $0, %laneid;\n", "=r"));
    assert!(assembly.has_side_effects());
}

#[test]
fn a_bfloat_is_not_a_half() {
    let written = text(&valid("@g = global { bfloat, half } { bfloat 1.5, half 1.5 }"));
    assert_eq!(written, "@g = global { bfloat, half } { bfloat 0xR3FC0, half 0xH3E00 }\n");
}

#[test]
fn an_undefined_group_in_unread_text_stays_undefined() {
    let written = text(&valid(
        r#"define void @f() #0 { alloca i256 ret void }
           declare void @g() #1
           attributes #1 = { cold }"#,
    ));
    assert!(written.contains("@f() #999999999") && written.contains("@g() #0"), "{written}");
    assert_eq!(text(&valid(&written)), written);
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    for source in ALL {
        // The second is what converting twice leaves.
        for line_end in ["\r\n", "\r\r\n"] {
            let saved = format!("\u{feff}{}", source.trim_end().replace('\n', line_end));
            assert_eq!(text(&valid(&saved)), text(&valid(source)));
        }
    }
    assert_eq!(text(&read(b"; Latin-1: \xe9\n@\"\\E9\" = global i8 0").unwrap()), "@\"\\E9\" = global i8 0\n");
}

#[test]
fn bad_modules_are_refused_with_their_cause() {
    for case in include_str!("../llvm/rejected.cases").split("\n\n").skip(1) {
        let (by, message) = case.lines().next().unwrap()[2..].split_once(": ").unwrap();
        let (actual_by, actual) = match read(case) {
            Ok(module) => ("Validator".to_owned(), validate(&module).expect_err(case)[0].to_string()),
            Err(error) => (format!("{:?}", error.kind()), error.to_string()),
        };
        assert!(actual_by == by && actual.contains(message), "{case}\ngave {actual_by}: {actual}");
    }
}

#[test]
fn an_error_shows_its_line() {
    let source = "@g = global i32 0\n@h = global i32 oops\n";
    let shown = read(source).unwrap_err().render("a.ll", source.as_bytes());
    assert!(shown.contains("a.ll:2:17") && shown.contains("2 | @h = global i32 oops"), "{shown}");
}

#[test]
fn other_kinds_of_file_are_named() {
    let files: [(&[u8], _); 5] = [
        (b" \r\n", "empty"),
        (b"BC\xc0\xde", "bitcode"),
        (b"\x03\x02\x23\x07", "SPIR-V binary"),
        (b"; SPIR-V\nOpCapability Shader", "SPIR-V assembly"),
        (b"\xff\xfe@\0", "UTF-16"),
    ];
    for (bytes, kind) in files {
        let error = read(bytes).unwrap_err();
        assert!(error.kind() == ErrorKind::WrongKind && error.message().contains(kind), "{error}");
    }
}

#[test]
fn nesting_and_expansion_are_limited() {
    let array = |depth: usize| format!("@g = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth));
    valid(&array(limits::NESTING as usize));
    let chain = |count: usize, link: &dyn Fn(usize) -> String| (0..count).map(link).collect::<String>();
    for source in [
        array(100_000),
        format!("@g = external global i8{}", "*".repeat(100_000)),
        format!("!0 = {}{}", "!{".repeat(100_000), "}".repeat(100_000)),
        format!("@g = global i8 {}0{}", "xor (i8 ".repeat(100_000), ", i8 0)".repeat(100_000)),
        chain(10_000, &|n| format!("%t{n} = type {{ %t{} }}\n", n + 1)) + "%t10000 = type {}",
        chain(10_000, &|n| format!("%t{} = type {{ %t{n} }}\n", n + 1)).replace("%t0 ", "i8 "),
        chain(40, &|n| format!("%t{n} = type void (%t{0}*, %t{0}*)*\n", n + 1)) + "%t40 = type i8",
    ] {
        assert_eq!(read(&source).unwrap_err().kind(), ErrorKind::Limit, "{}", &source[..40]);
    }
}

#[test]
fn options_stand_in_only_for_what_the_file_leaves_out() {
    let options = ReadOptions { triple: Some("nvptx64".into()), datalayout: Some("p:32:32".into()) };
    let module = passproof_formats::read(b"target triple = \"amdgcn\"", Format::Llvm, &options).unwrap();
    assert_eq!((&module.symbols[module.triple], module.types.size(Type::PTR)), ("amdgcn", 4));
}

#[test]
fn only_dxcs_text_keeps_typed_pointers() {
    assert_eq!(valid(DXC).dialect, Dialect::Dxc);
    assert_eq!(valid("declare void @dx.op.f(i8*)").dialect, Dialect::Dxc);
    assert_eq!(valid("target triple = \"dxil-ms-dx\" declare void @dx.op.f(ptr)").dialect, Dialect::Llvm);
    assert_eq!(valid(TYPED).dialect, Dialect::Llvm);
}

#[test]
fn only_what_is_outside_the_subset_is_unread() {
    let module = valid(FOREIGN);
    let names = |unread: bool| {
        let chosen = module.funcs().filter(|&func| module[func].unread.is_some() == unread);
        chosen.map(|func| &module.symbols[module[func].name]).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(names(true), "through_alias huge scalable variadic throws other quad pointer");
    assert_eq!(names(false), "supported narrow");
}

#[test]
fn unread_text_follows_a_renaming() {
    let mut module = valid(FOREIGN);
    let plain = module.globals().next().unwrap();
    module[plain].name = module.symbols.intern("plain.scalarized");
    assert!(text(&module).contains("@other = alias i32, ptr @plain.scalarized\n"));
}

#[test]
fn unread_text_spells_out_type_aliases() {
    assert_eq!(text(&valid("%wide = type i256\n@g = global %wide 1")), "@g = global i256 1\n");
}

#[test]
fn attributes_and_attachments_are_modelled() {
    let module = valid(NOTES);
    let function = &module[module.find_func("f").unwrap()];
    let at = |place| module.notes.attributes(function.notes, place).map(|it| it.0).collect::<Vec<_>>();
    let effects = MemoryEffects { arguments: Access::READ, inaccessible: Access::empty(), other: Access::empty() };
    assert_eq!(at(Place::Function)[..2], [Attribute::Convergent, Attribute::Memory(effects)]);
    assert_eq!(at(Place::Return), [Attribute::NoUndef, Attribute::Range]);
    assert_eq!(at(Place::Param(0))[3], Attribute::Dereferenceable(16));
    assert_eq!(at(Place::Param(2)), [Attribute::NoFpClass(0x203)]);
    let load = function.all_insts().next().unwrap();
    let bounds = module.attachment(function[load].notes, "range").unwrap();
    assert_eq!(bounds.iter().map(|&bound| module.bits_of(bound)).collect::<Vec<_>>(), [Some(0), Some(10)]);
}

#[test]
fn intrinsics_have_one_form_in_both_dialects() {
    for source in [DXC, TYPED] {
        let module = valid(source);
        let function = &module[module.funcs().next().unwrap()];
        let set = function.all_insts().find(|&inst| function[inst].op == Op::Intrinsic(Intrinsic::MemSet)).unwrap();
        assert_eq!(function.operands(set).len(), 4);
        assert!(matches!(
            module.notes.attributes(function[set].notes, Place::Param(0)).next(),
            Some((Attribute::Align(_), _))
        ));
    }
}

#[test]
fn padding_has_its_size() {
    let source = "@g = external global <{ float, target(\"dx.Padding\", 12), float }>\n";
    let module = valid(source);
    assert_eq!(module.types.size(module[module.globals().next().unwrap()].ty), 20);
    assert_eq!(text(&module), source);
}

#[test]
fn the_writer_adds_what_an_edited_module_lacks() {
    let mut module = valid("%T = type { <2 x i8> }\ndefine float @f(float %x) { ret float %x }");
    let (func, x) = (module.find_func("f").unwrap(), module.symbols.intern("x"));
    let (successor, name) =
        (module.types.distinct(TypeKind::Struct { packed: false }, &[Type::I16]), module.symbols.intern("T"));
    module.types.set_name(successor, name);
    let global = module.add_global(Symbol::NONE, successor, AddrSpace(0));
    module[global].linkage = Linkage::External;
    let data = InstData { flags: Flags::PRECISE, name: x, ..InstData::new(Op::Intrinsic(Intrinsic::Sqrt), Type::F32) };
    let root = module.edit(func).after_allocas().insert(data, &[Value::Param(0)]);
    let call = "%x.1 = call float @llvm.sqrt.f32(float %x), !dx.precise !0";
    assert_eq!(inst_text(&module, func, root), call);
    let function = format!("define float @f(float %x) {{\n  {call}\n  ret float %x\n}}");
    let parts = [
        "%T = type { i16 }",
        "@0 = external global %T",
        &function,
        "declare float @llvm.sqrt.f32(float)",
        "!0 = !{i32 1}\n",
    ];
    assert_eq!(text(&module), parts.join("\n\n"));
}

#[test]
fn a_dangling_operand_is_invalid_and_is_written_so() {
    let mut module = valid("define i8 @f() { %x = add i8 1, 1  ret i8 %x }");
    let func = module.find_func("f").unwrap();
    let sum = module[func].all_insts().next().unwrap();
    module[func].remove(sum);
    assert!(
        validate(&module).unwrap_err()[0].to_string().contains("operand 0 names something that is not in the module")
    );
    assert_eq!(read(text(&module)).unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn a_zero_byte_anywhere_marks_a_binary_file() {
    let text = format!("; {}\n@g = global i32 0\0", "-".repeat(100));
    assert_eq!(read(text).unwrap_err().kind(), ErrorKind::WrongKind);
}

/// Each edit puts a word of a module, or nothing, in the place of another word.
#[test]
fn damaged_modules_are_refused_or_written_back_stably() {
    let check = |&(which, edits): &(u8, [(u16, u16); 2])| {
        let source = ALL[usize::from(which) % ALL.len()];
        let mut words: Vec<&str> = source.split_inclusive([' ', '(', ',']).collect();
        for (to, from) in edits {
            let count = words.len();
            words[usize::from(to) % count] = words.get(usize::from(from) % (count + 50)).copied().unwrap_or("");
        }
        let damaged = words.concat();
        match read(&damaged) {
            Err(error) => assert!(error.render("damaged.ll", damaged.as_bytes()).starts_with("error")),
            Ok(module) => {
                let written = text(&module);
                if validate(&module).is_ok() {
                    assert_eq!(valid(&written).inst_count(), module.inst_count(), "{damaged}");
                }
            }
        }
    };
    bolero::check!().with_iterations(3000).with_type().for_each(check);
}
