//! The operations of DXIL and other GPU targets, run from the modules in `tests/dxil`.

use passproof_check::compare::{CompareOptions, Comparer, Execution, Outcome, RunError, RunOptions};
use passproof_formats::{Format, ReadOptions};
use passproof_ir::Module;
use serde_json::{Value, json};

const BUFFERS: &str = include_str!("../dxil/buffers.ll");
const SIGNATURE: &str = include_str!("../dxil/signature.ll");

fn read(text: &str) -> Module {
    let module = passproof_formats::read(text.as_bytes(), Format::Llvm, &ReadOptions::default());
    module.unwrap_or_else(|error| panic!("{}", error.render("test.ll", text.as_bytes())))
}

fn try_run(text: &str, input: Value) -> Result<Execution, RunError> {
    let input = Some(serde_json::from_value(input).unwrap());
    passproof_check::compare::run(&read(text), RunOptions { input, ..RunOptions::default() })
}

fn outputs(text: &str, input: Value) -> Value {
    let execution = try_run(text, input).unwrap_or_else(|error| panic!("{text}: {error}"));
    assert_eq!((&execution.halted, &execution.unused), (&None, &Vec::new()));
    json!(execution.outputs)
}

#[test]
fn hlsl_runs_with_infinities_unless_what_is_permitted_is_asked_for() {
    let reciprocal = |triple: &str, permitted| {
        let text = format!(
            "target triple = \"{triple}\"\ndefine float @main(float nofpclass(inf) %x) {{\n%y = fdiv fast float 1.0, %x\nret float %y\n}}"
        );
        let input = Some(serde_json::from_value(json!({"arg0": "0x7f800000"})).unwrap());
        let options = RunOptions { input, permitted, ..RunOptions::default() };
        passproof_check::compare::run(&read(&text), options).unwrap().outputs["result"].clone()
    };
    assert_eq!(reciprocal("dxil-pc-shadermodel6.6-library", false), json!(0.0));
    assert_eq!(reciprocal("dxil-pc-shadermodel6.6-library", true), json!("poison"));
    assert_eq!(reciprocal("x86_64", false), json!("poison"));
}

#[test]
fn a_sample_is_filtered_and_a_gather_is_not() {
    let module = read(include_str!("../semantics/dxil-textures.ll"));
    let result = |entry: &str, input| {
        let (entry, input) = (Some(entry.to_owned()), Some(serde_json::from_value(input).unwrap()));
        passproof_check::compare::run(&module, RunOptions { entry, input, ..RunOptions::default() }).unwrap().outputs["result"].clone()
    };
    // The centre of the second texel, and the point between the first two.
    assert_eq!(result("level", json!({"arg0": 0.375, "set 0 t0": [1.0, 0, 0, 0, 3.0]})), json!(3.0));
    assert_eq!(result("level", json!({"arg0": 0.25, "set 0 t0": [1.0, 0, 0, 0, 3.0]})), json!(2.0));
    assert_eq!(result("gather", json!({"set 0 t0": [0, 1.0, 0, 0, 0, 2.0]})), json!(2.0));
}

#[test]
fn a_denormal_single_is_flushed_unless_the_function_preserves_it() {
    let doubled = |attributes: &str| {
        let text = format!(
            "target triple = \"dxil-pc-shadermodel6.6-library\"\ndefine i32 @main(float %x) {attributes} {{\n%y = fadd float %x, %x\n%bits = bitcast float %y to i32\nret i32 %bits\n}}"
        );
        outputs(&text, json!({"arg0": "0x3"}))
    };
    assert_eq!(doubled(""), json!({"result": 0}));
    assert_eq!(doubled(r#""fp32-denorm-mode"="preserve""#), json!({"result": 6}));
}

#[test]
fn a_specialisation_constant_of_hlsl_can_be_fixed() {
    let module = read(
        "target triple = \"spirv1.6-unknown-vulkan1.3-library\"\ndeclare i32 @_Z20__spirv_SpecConstantii(i32, i32)\ndefine i32 @main() {\n%c = call i32 @_Z20__spirv_SpecConstantii(i32 7, i32 10)\nret i32 %c\n}",
    );
    let options = RunOptions { constants: [(7, json!(42))].into(), ..RunOptions::default() };
    assert_eq!(passproof_check::compare::run(&module, options).unwrap().outputs["result"], json!(42));
}

#[test]
fn a_run_gives_a_sine_whose_error_vulkan_does_not_bound() {
    let text = r#"OpCapability Shader
        %glsl = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        OpEntryPoint Vertex %main "main" %out
        OpDecorate %out Location 0
        %void = OpTypeVoid
        %function = OpTypeFunction %void
        %float = OpTypeFloat 32
        %hundred = OpConstant %float 100
        %pointer = OpTypePointer Output %float
        %out = OpVariable %pointer Output
        %main = OpFunction %void None %function
        %entry = OpLabel
        %sine = OpExtInst %float %glsl Sin %hundred
        OpStore %out %sine
        OpReturn
        OpFunctionEnd"#;
    let words = passproof_formats::assemble(text).unwrap();
    let module = passproof_formats::read(&words, Format::Spirv, &ReadOptions::default()).unwrap();
    let sine = |permitted| {
        passproof_check::compare::run(&module, RunOptions { permitted, ..RunOptions::default() }).unwrap().outputs["output 0"].as_f64()
    };
    assert!(sine(false).is_some_and(|sine| (sine - 100f64.sin()).abs() < 1e-6), "{:?}", sine(false));
    assert_eq!(sine(true), None);
}

const SUBSCRIPTS: &str = include_str!("../dxil/subscripts.ll");

#[test]
fn a_subscript_out_of_bounds_reads_zero_and_writes_nothing() {
    let input = |from: u32, to: u32| json!({"set 0 u0": [5, 6], "@from": from, "@to": to});
    assert_eq!(outputs(SUBSCRIPTS, input(1, 0)), json!({"set 0 u0": [7, 6]}));
    assert_eq!(outputs(SUBSCRIPTS, input(2, 0)), json!({"set 0 u0": [1, 6]}));
    assert_eq!(outputs(SUBSCRIPTS, input(0, 2)), json!({}));
}

#[test]
fn a_member_of_a_constant_buffer_is_a_part_of_it() {
    assert_eq!(
        outputs(SUBSCRIPTS, json!({"set 0 u0": [5, 6], "set 0 b3": [1, 0, 0, 0, 0]})),
        json!({"set 0 u0": [7, 6]})
    );
    let lowered = |offset: u32| {
        let member = |name: &str, offset: u32| {
            format!(
                "%{name}.at = call ptr addrspace(2) @llvm.dx.resource.getpointer.p2(target(\"dx.CBuffer\", %Constants) %block, i32 {offset})\n%{name} = load i32, ptr addrspace(2) %{name}.at"
            )
        };
        let text = SUBSCRIPTS
            .replace("%from = load i32, ptr addrspace(2) @from", &member("from", 0))
            .replace("%to = load i32, ptr addrspace(2) @to", &member("to", offset))
            .replace("!hlsl.cbs = !{!0}", "");
        let options = CompareOptions { function: Some("main".to_owned()), ..CompareOptions::default() };
        Comparer::new(options).compare(&read(SUBSCRIPTS), &read(&text), 0).remove(0).outcome
    };
    assert!(matches!(lowered(16), Outcome::Tested { .. }), "{:?}", lowered(16));
    assert!(matches!(lowered(4), Outcome::Differs(_)), "{:?}", lowered(4));
}

/// A module whose function makes the call that a line of `arithmetic.cases` begins with.
fn caller(call: &str) -> String {
    let (head, operands) = call.split_once('(').unwrap();
    let (ty, name) = head.rsplit_once(' ').unwrap();
    let (callee, operands) = match name {
        "op" => ("dx.op.any".to_owned(), format!("i32 {operands}")),
        _ => (format!("llvm.dx.{name}"), operands.to_owned()),
    };
    // Only an intrinsic can be read without a declaration, so it is declared and renamed afterwards.
    let text = format!("define {ty} @main() {{ %r = call {ty} @llvm.x({operands} ret {ty} %r }}");
    let mut module = read(&text);
    module.funcs().collect::<Vec<_>>().into_iter().for_each(|func| module[func].implicit = false);
    passproof_formats::text(&module).replace("llvm.x", &callee)
}

fn cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("../dxil/arithmetic.cases").lines().skip(1).map(|line| line.split_once(" = ").unwrap())
}

#[test]
fn arithmetic_gives_the_specified_results() {
    for (call, expected) in cases() {
        assert_eq!(outputs(&caller(call), json!({}))["result"].to_string(), expected, "{call}");
    }
}

/// Nothing checks the signature of a `dx.op`.
#[test]
fn any_opcode_on_any_operands_is_run_or_refused() {
    let mut ran = 0;
    for (ty, operands) in cases().filter_map(|(call, _)| call.split_once(" op(")).step_by(3) {
        let module = caller(&format!("{ty} op(987654,{}", operands.split_once(',').unwrap().1));
        ran += (0..312)
            .filter(|opcode| try_run(&module.replace("987654", &opcode.to_string()), json!({})).is_ok())
            .count();
    }
    assert!(ran > 1000);
}

#[test]
fn buffers_are_read_and_written_within_their_bounds() {
    let input = json!({
        "set 0 b0": [0, 0, 0, 0, 0, 7, 0, 0],
        "set 0 t3": [0, 10, 0, 0, 0, 30],
        // Thread 3 reads past its end, and gets zero.
        "set 0 t4": [0, 0, 0, -20],
        // Thread 3 writes its second word past the end, to no effect.
        "set 2 u1": [1, 1, 1, 1, 1, 1, 1],
        "set 0 u0": [100, -50],
        "@counter of set 0 u0": 5,
    });
    let written = outputs(BUFFERS, input);
    assert_eq!(written["set 2 u1"], json!([0, 7, 30, 7, -20, 7, 10]));
    assert_eq!(written["set 0 u0"], json!([120, 30]));
    assert_eq!(written["@counter of set 0 u0"], json!(9));
}

#[test]
fn signatures_are_inputs_and_outputs() {
    assert_eq!(
        outputs(SIGNATURE, json!({"input 0": 1, "input 1.2": 4.0, "input 1.6": 2.5})),
        json!({"discarded": 0, "output 0.3": 2.5})
    );
    assert_eq!(outputs(SIGNATURE, json!({"input 1.2": -1.0})), json!({"discarded": 1}));
    assert!(try_run(SIGNATURE, json!({"input 0": 2})).unwrap().halted.is_some());
}

#[test]
fn a_changed_operation_differs() {
    let edits = [
        (BUFFERS, "i32 %id, i32 4, i8 1", "i32 %id, i32 0, i8 1"),
        (BUFFERS, "i32 undef, i8 3)", "i32 undef, i8 1)"),
        (BUFFERS, "%totals, i32 5,", "%totals, i32 7,"),
        (BUFFERS, "%constants, i32 1)", "%constants, i32 0)"),
        (BUFFERS, "(i32 80, i32 9)", "(i32 80, i32 8)"),
        (SIGNATURE, "i32 %row, i8 2", "i32 %row, i8 1"),
    ];
    for (source, old, new) in edits {
        let outcome = |after: &str| {
            Comparer::new(CompareOptions::default()).compare(&read(source), &read(after), 0).remove(0).outcome
        };
        assert!(matches!(outcome(source), Outcome::Tested { .. }), "{old}");
        assert!(matches!(outcome(&source.replace(old, new)), Outcome::Differs(_)), "{old}");
    }
}

#[test]
fn other_targets_have_ids_and_barriers() {
    let source = r#"
        @slots = internal addrspace(3) global [3 x i32] undef
        define void @main(ptr %out) "nvvm.reqntid"="3" {
          %id = call i32 @ID()
          %own = getelementptr i32, ptr addrspace(3) @slots, i32 %id
          store i32 %id, ptr addrspace(3) %own
          call void @BARRIER()
          %opposite = sub i32 2, %id
          %other = getelementptr i32, ptr addrspace(3) @slots, i32 %opposite
          %value = load i32, ptr addrspace(3) %other
          %place = getelementptr i32, ptr %out, i32 %id
          store i32 %value, ptr %place
          ret void
        }"#;
    for (id, barrier) in [
        ("llvm.nvvm.read.ptx.sreg.tid.x", "llvm.nvvm.barrier0"),
        ("llvm.amdgcn.workitem.id.x", "llvm.amdgcn.s.barrier"),
        ("llvm.spv.flattened.thread.id.in.group", "llvm.spv.group.memory.barrier.with.group.sync"),
    ] {
        let source = source.replace("ID", id).replace("BARRIER", barrier);
        assert_eq!(outputs(&source, json!({"*arg0": [9, 9, 9]}))["*arg0"], json!([2, 1, 0]), "{id}");
    }
}
