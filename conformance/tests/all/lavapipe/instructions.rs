//! Each arithmetic and GLSL.std.450 instruction, at each width.
//!
//! Where Vulkan leaves a float result open, agreeing with it shows nothing. So the strict result, which is always one
//! value, must also lie near the driver's on moderate operands.

use std::collections::HashMap;
use std::fmt::Write;

use passproof_conformance::lavapipe::Worker;
use passproof_conformance::spirv::validate;
use passproof_interp::concrete::{Datum, Enclosure, Inputs, Interpreter, Job, Outcome, Tracking};
use passproof_interp::interface::Key;
use passproof_interp::{Entry, Floats, LowerOptions, Lowerer, Pair};
use passproof_ir::{Module, float_bits, float_value};
use passproof_vulkan::job::{self, Binding, Descriptor, Kind, Pipeline, Stage};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::spirv_format::read;

/// Rows of instructions, each with the types of the result and the operands. `#` stands for the width. A type is `f` or
/// `u` and a width, after `v` and its lanes for a vector or `m` and its columns and rows for a matrix. A result may be
/// `bool`, or a struct of two types. `Op` marks core instructions.
const ANY_FLOAT: &[(&str, &str)] = &[
    ("OpFNegate Round RoundEven Trunc FAbs FSign Floor Ceil Fract Sqrt InverseSqrt", "v2f# v2f#"),
    ("OpFAdd OpFSub OpFMul OpFDiv OpFRem OpFMod FMin FMax NMin NMax Step", "v2f# v2f# v2f#"),
    ("FClamp NClamp FMix SmoothStep Fma FaceForward", "v2f# v2f# v2f# v2f#"),
    ("OpIsNan OpIsInf", "bool f#"),
    ("OpFOrdEqual OpFOrdNotEqual OpFOrdLessThan OpFOrdLessThanEqual OpFOrdGreaterThan", "bool f# f#"),
    ("OpFOrdGreaterThanEqual OpFUnordEqual OpFUnordNotEqual OpFUnordLessThan OpFUnordLessThanEqual", "bool f# f#"),
    ("OpFUnordGreaterThan OpFUnordGreaterThanEqual", "bool f# f#"),
    ("OpConvertFToU OpConvertFToS", "u32 f#"),
    ("OpConvertUToF OpConvertSToF", "f# u32"),
    ("Ldexp", "v2f# v2f# v2u32"),
    ("ModfStruct", "v2f#,v2f# v2f#"),
    ("FrexpStruct", "v2f#,v2u32 v2f#"),
    ("Modf", "v2f# v2f# *v2f#"),
    ("Frexp", "v2f# v2f# *v2u32"),
    ("Length", "f# v3f#"),
    ("OpDot Distance", "f# v3f# v3f#"),
    ("Normalize", "v3f# v3f#"),
    ("Cross Reflect", "v3f# v3f# v3f#"),
    ("Refract", "v2f# v2f# v2f# f#"),
    ("OpVectorTimesScalar", "v3f# v3f# f#"),
    ("OpMatrixTimesScalar", "m23f# m23f# f#"),
    ("OpVectorTimesMatrix", "v2f# v3f# m23f#"),
    ("OpMatrixTimesVector", "v3f# m23f# v2f#"),
    ("OpMatrixTimesMatrix", "m43f# m23f# m42f#"),
    ("OpOuterProduct", "m23f# v3f# v2f#"),
    ("OpTranspose", "m32f# m23f#"),
    ("Determinant", "f# m22f#"),
    ("Determinant", "f# m33f#"),
    ("Determinant", "f# m44f#"),
    ("MatrixInverse", "m22f# m22f#"),
    ("MatrixInverse", "m33f# m33f#"),
    ("MatrixInverse", "m44f# m44f#"),
];

const NARROW_FLOAT: &[(&str, &str)] = &[
    ("Radians Degrees Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Exp Exp2 Log Log2", "v2f# v2f#"),
    ("Atan2 Pow", "v2f# v2f# v2f#"),
];

const ANY_INTEGER: &[(&str, &str)] = &[
    ("OpSNegate OpNot SAbs SSign", "v2u# v2u#"),
    ("OpIAdd OpISub OpIMul OpUDiv OpSDiv OpUMod OpSRem OpSMod OpBitwiseAnd OpBitwiseOr OpBitwiseXor", "u# u# u#"),
    ("SMin SMax UMin UMax", "v2u# v2u# v2u#"),
    ("SClamp UClamp", "v2u# v2u# v2u# v2u#"),
    ("OpShiftLeftLogical OpShiftRightLogical OpShiftRightArithmetic", "u# u# u32"),
    ("OpIEqual OpINotEqual OpULessThan OpULessThanEqual OpUGreaterThan OpUGreaterThanEqual", "bool u# u#"),
    ("OpSLessThan OpSLessThanEqual OpSGreaterThan OpSGreaterThanEqual", "bool u# u#"),
    ("OpIAddCarry OpISubBorrow OpUMulExtended OpSMulExtended", "v2u#,v2u# v2u# v2u#"),
    ("OpConvertFToU OpConvertFToS", "u# f32"),
    ("OpConvertUToF OpConvertSToF", "f32 u#"),
];

const ONE_WIDTH: &[(&str, &str)] = &[
    // Vulkan has these only on 32 bits.
    ("OpBitCount OpBitReverse FindILsb FindSMsb FindUMsb", "v2u32 v2u32"),
    ("OpBitFieldSExtract OpBitFieldUExtract", "v2u32 v2u32 u32 u32"),
    ("OpBitFieldInsert", "v2u32 v2u32 v2u32 u32 u32"),
    ("OpUConvert OpSConvert", "u64 u8"),
    ("OpUConvert OpSConvert", "u32 u16"),
    ("OpUConvert OpSConvert", "u16 u64"),
    ("OpFConvert", "f16 f32"),
    ("OpFConvert", "f32 f16"),
    ("OpFConvert", "f32 f64"),
    ("OpFConvert", "f64 f32"),
    ("OpBitcast", "v4u16 v2f32"),
    ("OpBitcast", "u32 v4u8"),
    ("OpQuantizeToF16", "v2f32 v2f32"),
    ("PackSnorm4x8 PackUnorm4x8", "u32 v4f32"),
    ("PackSnorm2x16 PackUnorm2x16 PackHalf2x16", "u32 v2f32"),
    ("UnpackSnorm4x8 UnpackUnorm4x8", "v4f32 u32"),
    ("UnpackSnorm2x16 UnpackUnorm2x16 UnpackHalf2x16", "v2f32 u32"),
    ("PackDouble2x32", "f64 v2u32"),
    ("UnpackDouble2x32", "v2u32 f64"),
];

const LANES: usize = 64;
/// The lanes before this one have moderate operands.
const FIRST_WILD_LANE: usize = 44;
/// The bytes for each member of the buffer, and for each column of a matrix.
const MEMBER: usize = 128;
const COLUMN: usize = 32;

/// Whether the scalars of a type are floats, and their width.
fn scalar(ty: &str) -> (bool, u32) {
    let (shape, bits) = ty.split_at(ty.rfind(['f', 'u']).unwrap() + 1);
    (shape.ends_with('f'), bits.parse().unwrap())
}

fn declarations() -> String {
    let mut text = "%void = OpTypeVoid %bool = OpTypeBool %fn = OpTypeFunction %void\n".to_owned();
    for lane in ["u8", "u16", "u32", "u64", "f16", "f32", "f64"] {
        let (is_float, bits) = scalar(lane);
        _ = writeln!(
            text,
            "%{lane} = {}",
            if is_float { format!("OpTypeFloat {bits}") } else { format!("OpTypeInt {bits} 0") }
        );
        for rows in 2..=4 {
            _ = writeln!(text, "%v{rows}{lane} = OpTypeVector %{lane} {rows}");
            for columns in (2..=4).filter(|_| is_float) {
                _ = writeln!(text, "%m{columns}{rows}{lane} = OpTypeMatrix %v{rows}{lane} {columns}");
            }
        }
    }
    text
}

/// A shader that applies one instruction twice, once under `NoContraction`, to the first members of its buffer and
/// stores the results in the others.
struct Case {
    source: String,
    members: Vec<String>,
    operands: usize,
}

impl Case {
    fn new(name: &str, signature: &str) -> Case {
        let (result, operands) = signature.split_once(' ').unwrap();
        let (operands, pointee) =
            operands.split_once(" *").map_or((operands, None), |(operands, pointee)| (operands, Some(pointee)));
        let mut members: Vec<String> = operands.split(' ').map(str::to_owned).collect();
        let (count, mut types, mut code) = (members.len(), String::new(), String::new());
        let mut arguments: String = (0..count).map(|index| format!(" %a{index}")).collect();
        let mut ty = result;
        if let Some((first, second)) = result.split_once(',') {
            (ty, types) = ("pair", format!("%pair = OpTypeStruct %{first} %{second}"));
        }
        if let Some(pointee) = pointee {
            types = format!("%local = OpTypePointer Function %{pointee}");
            code += "%second = OpVariable %local Function\n";
            arguments += " %second";
        }
        for (index, ty) in members.iter().enumerate() {
            _ = writeln!(
                code,
                "%p{index} = OpAccessChain %to{index} %buffer %{index} %a{index} = OpLoad %{ty} %p{index}"
            );
        }
        for id in ["relaxed", "precise"] {
            let operation =
                if name.starts_with("Op") { format!("{name} %{ty}") } else { format!("OpExtInst %{ty} %glsl {name}") };
            _ = writeln!(code, "%{id} = {operation}{arguments}");
            let mut outputs = match result.split_once(',') {
                Some((a, b)) => vec![
                    (a, format!("OpCompositeExtract %{a} %{id} 0")),
                    (b, format!("OpCompositeExtract %{b} %{id} 1")),
                ],
                None if result == "bool" => vec![("u32", format!("OpSelect %u32 %{id} %1 %2"))],
                None => vec![(result, format!("OpCopyObject %{result} %{id}"))],
            };
            outputs.extend(pointee.map(|pointee| (pointee, format!("OpLoad %{pointee} %second"))));
            for (ty, value) in outputs {
                let at = members.len();
                _ = writeln!(
                    code,
                    "%r{at} = {value} %p{at} = OpAccessChain %to{at} %buffer %{at} OpStore %p{at} %r{at}"
                );
                members.push(ty.to_owned());
            }
        }
        Case { source: Case::source(&members, &types, &code), members, operands: count }
    }

    fn source(members: &[String], types: &str, code: &str) -> String {
        let each = |line: &dyn Fn(usize, &str) -> String| {
            members.iter().enumerate().map(|(index, ty)| line(index, ty)).collect::<String>()
        };
        let layout = each(&|index, ty| {
            let matrix = format!(
                "OpMemberDecorate %block {index} ColMajor OpMemberDecorate %block {index} MatrixStride {COLUMN}"
            );
            format!(
                "OpMemberDecorate %block {index} Offset {} {}\n",
                index * MEMBER,
                if ty.starts_with('m') { &matrix } else { "" }
            )
        });
        let pointers = each(&|index, ty| {
            format!("%to{index} = OpTypePointer StorageBuffer %{ty} %{index} = OpConstant %u32 {index}\n")
        });
        let (declarations, members) = (declarations(), each(&|_, ty| format!(" %{ty}")));
        format!(
            "OpCapability Shader OpCapability Int8 OpCapability Int16 OpCapability Int64 OpCapability Float16
             OpCapability Float64 OpCapability StorageBuffer8BitAccess OpCapability StorageBuffer16BitAccess
             %glsl = OpExtInstImport \"GLSL.std.450\" OpMemoryModel Logical GLSL450
             OpEntryPoint GLCompute %main \"main\" %buffer OpExecutionMode %main LocalSize 1 1 1
             OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0 OpDecorate %block Block
             OpDecorate %precise NoContraction {layout} {declarations} {types} {pointers}
             %block = OpTypeStruct{members} %to_block = OpTypePointer StorageBuffer %block
             %buffer = OpVariable %to_block StorageBuffer
             %main = OpFunction %void None %fn %entry = OpLabel {code} OpReturn OpFunctionEnd"
        )
    }

    fn module(&self) -> Result<Module, String> {
        let binary = passproof_formats::assemble(&self.source).map_err(|error| error.to_string())?;
        validate(&binary, "vulkan1.2")?;
        read(&binary)
    }

    fn inputs(&self, pair: &Pair, random: &mut SmallRng) -> Inputs {
        let (interface, mut inputs) = (&pair.interface, Inputs::default());
        inputs.reset(interface, LANES);
        inputs.sizes = interface.ports.iter().map(|port| Some(port.size)).collect();
        for lane in 0..LANES {
            let mut bytes = Vec::new();
            for (is_float, bits) in self.members[..self.operands].iter().map(|ty| scalar(ty)) {
                for _ in 0..MEMBER * 8 / bits as usize {
                    bytes.extend(&operand(is_float, bits, lane, random).to_le_bytes()[..bits as usize / 8]);
                }
            }
            let words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
            for (leaf, word) in buffer_leaves(pair).zip(words.chain(std::iter::repeat(0))) {
                inputs.values.row_mut(leaf)[lane] = word.into();
            }
        }
        inputs
    }

    /// Each scalar of the results, by whether it is a float, its width and its offset.
    fn results(&self) -> impl Iterator<Item = (bool, u32, usize)> {
        self.members.iter().enumerate().skip(self.operands).flat_map(|(index, ty)| {
            let digit = |at: usize| usize::from(ty.as_bytes()[at] - b'0');
            let (is_float, bits) = scalar(ty);
            let (columns, rows) = match &ty[..1] {
                "m" => (digit(1), digit(2)),
                "v" => (1, digit(1)),
                _ => (1, 1),
            };
            (0..columns * rows).map(move |leaf| {
                (is_float, bits, index * MEMBER + leaf / rows * COLUMN + leaf % rows * bits as usize / 8)
            })
        })
    }
}

fn operand(is_float: bool, bits: u32, lane: usize, random: &mut SmallRng) -> u64 {
    let sign = 1 << (bits - 1);
    let edge = [0, sign, 1, sign - 1, sign + 1, u64::MAX][random.random_range(0..6)];
    match (is_float, lane) {
        (true, ..12) => float_bits(random.random_range(-2..3).into(), bits),
        (true, ..24) => float_bits(f64::from(random.random_range(-6..10)) / 4.0, bits),
        (true, ..FIRST_WILD_LANE) => float_bits(random.random_range(-1.0..2.0), bits),
        (true, ..52) => float_bits(random.random_range(-1.0..1.0) * 2f64.powi(random.random_range(-18..18)), bits),
        (true, ..56) => float_bits([0.0, -0.0, 1.0, f64::INFINITY, f64::NEG_INFINITY][random.random_range(0..5)], bits),
        (false, ..24) => random.random_range(0..20),
        (false, ..FIRST_WILD_LANE) => random.random_range(-9..10_i64) as u64,
        _ if random.random_ratio(1, 3) => edge,
        _ => random.random(),
    }
}

fn lowered(module: &Module, floats: Floats) -> Result<Pair, String> {
    let (mut pair, options) = (Pair::default(), LowerOptions { floats, ..LowerOptions::default() });
    Lowerer::default().single(module, Entry::Shader(0), &options, &mut pair).map_err(|error| error.to_string())?;
    Ok(pair)
}

fn buffer_leaves(Pair { interface, .. }: &Pair) -> std::ops::Range<usize> {
    interface[interface.find(&Key::Resource { class: 0, set: 0, binding: 0, index: 0 }).unwrap()].leaves.range()
}

/// One run of the module for each of `buffers`.
fn job(module: &Module, buffers: impl Iterator<Item = Vec<u8>>) -> job::Job {
    let (stage, code) = (Stage::Compute, passproof_formats::write(module).into());
    let pipeline = Pipeline {
        shaders: vec![job::Shader { stage, code, entry: "main".to_owned() }],
        bindings: vec![Binding { set: 0, binding: 0, kind: Kind::StorageBuffer, count: 1, stage }],
        ..Pipeline::default()
    };
    let run = |buffer: Vec<u8>| job::Run {
        descriptors: vec![Descriptor { contents: buffer.into(), ..Descriptor::default() }],
        push_constants: Default::default(),
        command: job::Command::Dispatch([1; 3]),
    };
    job::Job { pipeline, runs: buffers.map(run).collect() }
}

/// The scalar of `bits` bits at `offset`.
fn scalar_at(bytes: &[u8], offset: usize, bits: u32) -> u64 {
    bytes[offset..][..bits as usize / 8].iter().rev().fold(0, |all, &byte| all << 8 | u64::from(byte))
}

/// The buffer after a run on one lane.
struct Written {
    bytes: Vec<u8>,
    unspecified: Vec<u8>,
    /// By the offset of their floats.
    enclosures: HashMap<usize, Enclosure>,
}

/// `None` if the run is undefined.
fn interpret(pair: &Pair, inputs: &Inputs) -> Option<Written> {
    let (Pair { before: program, interface, .. }, mut outcome) = (pair, Outcome::default());
    let job =
        Job { program, interface, inputs, lanes: 1, tracking: Tracking::PERMITTED, fuel: 1 << 22, deadline: None };
    Interpreter::default().run(&job, &mut outcome);
    let words = || buffer_leaves(pair).map(|leaf| outcome.value(inputs, leaf, 0));
    let bytes = |part: fn(Datum) -> u128| words().flat_map(|word| (part(word) as u32).to_le_bytes()).collect();
    let enclosures = words().enumerate().flat_map(|(index, word)| {
        outcome
            .bounds(word)
            .map(move |it| ((4 * index).wrapping_add_signed(isize::from(it.position / 8)), it.enclosure))
    });
    let (bytes, unspecified) = (bytes(|word| word.bits), bytes(|word| word.unspecified));
    (outcome.finished == 1).then(|| Written { bytes, unspecified, enclosures: enclosures.collect() })
}

/// How many float results have a value or an enclosure, and how many there are. NaNs and infinities do not count, since Vulkan
/// allows any value in their place.
type Specified = [u32; 2];

fn compare(driver: &mut Worker, name: &str, signature: &str, floats: &mut Specified) -> Result<(), String> {
    let case = Case::new(name, signature);
    let module = case.module()?;
    let (relaxed, strict) = (lowered(&module, Floats::Target)?, lowered(&module, Floats::Strict)?);
    let inputs = case.inputs(&relaxed, &mut SmallRng::seed_from_u64(1));
    let run = |lane: usize| {
        let single = inputs.lane(&relaxed.interface, lane);
        Some((lane, interpret(&relaxed, &single)?, interpret(&strict, &single)?))
    };
    let runs: Vec<_> = (0..LANES).filter_map(run).collect();
    let buffer = |lane: usize| {
        buffer_leaves(&relaxed).flat_map(|leaf| (inputs.values.row(leaf)[lane] as u32).to_le_bytes()).collect()
    };
    let results = driver.run(&job(&module, runs.iter().map(|run| buffer(run.0)))).ok_or("the driver crashed")?;
    let mut specified = 0;
    for (results, (lane, allowed, exact)) in results.iter().zip(&runs) {
        for (is_float, bits, offset) in case.results() {
            let theirs = scalar_at(&results.descriptors[0], offset, bits);
            let enclosure = allowed.enclosures.get(&offset).filter(|_| is_float);
            if let Some(it) = enclosure.filter(|it| !(it.low..=it.high).contains(&float_value(theirs, bits))) {
                return Err(format!("lane {lane}, byte {offset}: {} is outside {it:?}", float_value(theirs, bits)));
            }
            let [allowed, exact] =
                [allowed, exact].map(|it| [&it.bytes, &it.unspecified].map(|bytes| scalar_at(bytes, offset, bits)));
            let is_far =
                is_float && exact[1] == 0 && !is_near(float_value(exact[0], bits), float_value(theirs, bits), bits);
            if (allowed[0] ^ theirs) & !allowed[1] != 0 || is_far && *lane < FIRST_WILD_LANE {
                return Err(format!(
                    "lane {lane}, byte {offset}: {theirs:#x}, but bits and open bits are {allowed:x?}, strictly {exact:x?}"
                ));
            }
            let is_specified = allowed[1].count_ones() < bits || enclosure.is_some();
            specified += u32::from(is_specified);
            if is_float && float_value(exact[0], bits).is_finite() {
                *floats = [floats[0] + u32::from(is_specified), floats[1] + 1];
            }
        }
    }
    if specified > 0 { Ok(()) } else { Err("we specify no result".to_owned()) }
}

fn is_near(ours: f64, theirs: f64, bits: u32) -> bool {
    let tolerance = if bits == 16 { 1.0 / 32.0 } else { 1.0 / 2048.0 };
    !ours.is_finite() || (ours - theirs).abs() <= tolerance * ours.abs().max(1.0)
}

fn check(rows: &[(&str, &str)], widths: &[u32]) -> Specified {
    let (mut driver, mut problems, mut floats) = (Worker::start(), Vec::new(), Specified::default());
    for (names, signature) in rows {
        for (name, width) in names.split(' ').flat_map(|name| widths.iter().map(move |width| (name, width))) {
            let signature = signature.replace('#', &width.to_string());
            let problem = compare(&mut driver, name, &signature, &mut floats).err();
            problems.extend(problem.map(|problem| format!("{name} {signature}: {problem}")));
        }
    }
    assert!(problems.is_empty(), "{}", problems.join("\n"));
    floats
}

/// Most of the others have an operand that is infinite or outside the function's domain, where Vulkan allows any result too.
#[test]
fn floats() {
    let counts = [check(ANY_FLOAT, &[16, 32, 64]), check(NARROW_FLOAT, &[16, 32])];
    let [specified, all] = [0, 1].map(|which| counts[0][which] + counts[1][which]);
    println!("{specified} of {all} float results are specified");
    assert!(specified * 10 >= all * 9, "{specified} of {all}");
}

#[test]
fn integers() {
    check(ANY_INTEGER, &[8, 16, 32, 64]);
}

#[test]
fn conversions_and_packings() {
    check(ONE_WIDTH, &[32]);
}
