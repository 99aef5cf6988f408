//! Shaders as clang and DXC write them: run against what their sources call for, and checked through the passes.

use std::fs::read_to_string;
use std::path::Path;

use passproof_check::compare::{CompareOptions, Comparer, GLOBALS, Outcome, RunOptions, run};
use passproof_conformance::llvm::{compile, read};
use passproof_conformance::suite_files;
use passproof_ir::{Module, validate};
use passproof_passes::Pass;
use serde_json::{Value, json};

fn shader(name: &str, flags: &[&str]) -> Module {
    let source = |name: &str| {
        read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("programs/hlsl/{name}.hlsl"))).unwrap()
    };
    let target = ["-x", "hlsl", "-target", "dxil-pc-shadermodel6.6-compute", "-nostdinc"];
    read(name, &compile(&[&target, flags].concat(), &(source("prelude") + &source(name))))
}

/// The words of a buffer, whether they are shown as floats or as integers.
fn words(buffer: &Value) -> Vec<u32> {
    match buffer {
        Value::Array(items) => items.iter().flat_map(words).collect(),
        // Adding zero drops the sign of a zero, which HLSL leaves open.
        number if number.is_f64() => vec![(number.as_f64().unwrap() as f32 + 0.0).to_bits()],
        number => vec![number.as_i64().unwrap_or_else(|| panic!("{number} is no number")) as u32],
    }
}

/// Unoptimized and optimized, the shader turns `input` into the `expected` buffers, and every pass keeps its behaviour.
fn check(name: &str, input: Value, expected: Value) {
    for flags in [&["-O0", "-Xclang", "-disable-llvm-passes"][..], &["-O0", "-g"], &["-O2"]] {
        let before = shader(name, flags);
        let options =
            RunOptions { input: Some(serde_json::from_value(input.clone()).unwrap()), ..RunOptions::default() };
        let execution = run(&before, options).unwrap_or_else(|error| panic!("{name} {flags:?}: {error}"));
        assert_eq!((execution.halted, execution.unused), (None, Vec::new()), "{name} {flags:?}");
        for (buffer, contents) in expected.as_object().unwrap() {
            assert_eq!(words(&execution.outputs[buffer]), words(contents), "{name} {flags:?}: {buffer}");
        }
        let mut after = before.clone();
        Pass::ALL.iter().filter(|pass| pass.accepts(before.dialect)).for_each(|pass| _ = pass.run(&mut after));
        assert_eq!(validate(&after), Ok(()), "{name} {flags:?}");
        // Without LLVM's passes the methods of the buffer classes remain, which cannot run by themselves.
        let function = flags.contains(&"-disable-llvm-passes").then(|| "main".to_owned());
        for result in Comparer::new(CompareOptions { inputs: 32, function, ..CompareOptions::default() })
            .compare(&before, &after, 0)
        {
            assert!(
                matches!(result.outcome, Outcome::Tested { .. }),
                "{name} {flags:?} {}: {:?}",
                result.name,
                result.outcome
            );
        }
    }
}

/// Integers that follow no pattern, from -50 to 50.
fn integers<const N: usize>() -> [i32; N] {
    std::array::from_fn(|index| ((index * index * 37 + index * 11 + 5) % 101) as i32 - 50)
}

/// Quarters, whose sums and products are exact in any order.
fn floats<const N: usize>() -> [f32; N] {
    integers().map(|integer| integer as f32 / 4.0)
}

#[test]
fn saxpy() {
    let all = floats::<32>();
    let (x, y) = all.split_at(16);
    let expected: Vec<f32> = (0..16).map(|i| if i < 13 { y[i] + 1.5 * x[i] } else { y[i] }).collect();
    check("saxpy", json!({"set 0 t0": x, "set 0 u0": y, "@scale": 1.5, "@count": 13}), json!({"set 0 u0": expected}));
}

#[test]
fn reduce() {
    let terms = integers::<32>();
    let sums: Vec<i32> = (0..4).map(|lane| terms.iter().skip(lane).step_by(4).sum()).collect();
    let input = json!({"set 0 t0": terms, "set 0 u0": vec![0; 8], "groups": [2, 1, 1]});
    check("reduce", input, json!({"set 0 u0": [sums, sums]}));
}

#[test]
fn scan() {
    let values = integers::<16>();
    let totals: Vec<i32> = (1..=16).map(|count| 1000 + values[..count].iter().sum::<i32>()).collect();
    check("scan", json!({"set 0 u0": values, "@start": 1000}), json!({"set 0 u0": totals}));
}

#[test]
fn transpose() {
    let matrix = floats::<16>();
    let transposed: Vec<f32> = (0..16).map(|i| matrix[i % 4 * 4 + i / 4]).collect();
    check("transpose", json!({"set 0 t0": matrix, "set 0 u0": vec![0; 16]}), json!({"set 0 u0": transposed}));
}

#[test]
fn particles() {
    let start = floats::<16>();
    let advance = |&[mut x, mut y, mut speed_x, mut speed_y]: &[f32; 4]| {
        for _ in 0..5 {
            (speed_x, speed_y) = (speed_x + 0.25 * 0.5, speed_y - 2.0 * 0.5);
            (x, y) = (x + speed_x * 0.5, y + speed_y * 0.5);
            speed_y = if y < 0.0 { speed_y.abs() } else { speed_y };
        }
        [x, y, speed_x, speed_y]
    };
    let end: Vec<_> = start.as_chunks().0.iter().map(advance).collect();
    check(
        "particles",
        json!({"set 0 u0": start, "@gravity": [0.25, -2.0], "@tick": 0.5, "@steps": 5}),
        json!({"set 0 u0": end}),
    );
}

#[test]
fn blur() {
    let (pixels, weights) = (floats::<32>(), [0.25, 0.5, -2.0]);
    let tap = |i: usize, tap: usize| weights[tap] * pixels[(i / 4 + tap).saturating_sub(1).min(7) * 4 + i % 4];
    let blurred: Vec<f32> = (0..32).map(|i| 3.0 + tap(i, 0) + tap(i, 1) + tap(i, 2)).collect();
    let rows = json!([weights[0], vec![0; 12], weights[1], vec![0; 12], weights[2]]);
    check(
        "blur",
        json!({"set 0 t0": pixels, "set 0 u0": vec![0; 32], "@weights": rows, "@bias": 3.0}),
        json!({"set 0 u0": blurred}),
    );
}

#[test]
fn sort() {
    let mut sorted = integers::<16>();
    sorted.sort_unstable();
    check("sort", json!({"set 0 u0": integers::<16>()}), json!({"set 0 u0": sorted}));
}

#[test]
fn histogram() {
    let samples = integers::<16>();
    let in_bin = |four: &[i32], bin: u32| four.iter().filter(|sample| sample.trailing_zeros().min(3) == bin).count();
    let counts: Vec<_> = samples.chunks(4).map(|four| [0, 1, 2, 3].map(|bin| in_bin(four, bin))).collect();
    let bytes = |four: &[i32]| four.iter().flat_map(|sample| sample.to_le_bytes()).map(u32::from).sum::<u32>();
    let sums: Vec<u32> =
        samples.chunks(4).zip(0u32..).map(|(four, thread)| 2 * bytes(four) + thread.count_ones()).collect();
    let input = json!({"set 0 t0": samples, "set 0 u0": vec![0; 16], "set 1 u1": vec![0; 4]});
    check("histogram", input, json!({"set 0 u0": counts, "set 1 u1": sums}));
}

#[test]
fn multiply() {
    let all = floats::<32>();
    let (rows, columns) = all.split_at(16);
    let product: Vec<f32> =
        (0..16).map(|i| (0..4).map(|k| rows[i / 4 * 4 + k] * columns[i % 4 * 4 + k]).sum()).collect();
    check(
        "multiply",
        json!({"set 0 t0": rows, "set 0 t1": columns, "set 0 u0": vec![0; 16]}),
        json!({"set 0 u0": product}),
    );
}

#[test]
fn shade() {
    let points = [[1.25f32, 0.5, 3.0, 9.0], [-1.25, 0.0, 0.75, 9.0], [-2.0, -0.25, -4.5, 9.0], [0.25, 8.0, -1.0, 9.0]];
    let light = [0.5f32, -1.0, 2.0];
    let colours = points.map(|p| {
        let positive = [0.0, 1.0, 1.0, 2.0][p[..3].iter().filter(|&&x| x > 0.0).count()];
        let formulas: [&dyn Fn(usize) -> f32; 4] = [
            &|i| p[(i + 1) % 3] * light[(i + 2) % 3] - p[(i + 2) % 3] * light[(i + 1) % 3],
            &|i| 0.75 * p[i] + 0.25 * light[i],
            &|i| p[i].clamp(0.0, 1.0) + p[i].rem_euclid(1.0),
            &|i| f32::from(p[i] >= light[i]) + f32::from(p[i] > 0.0) - f32::from(p[i] < 0.0),
        ];
        formulas.map(|formula| [formula(0), formula(1), formula(2), positive])
    });
    // 0x3400 is a quarter, as a half.
    let input = json!({"set 0 t0": points, "set 0 u0": vec![0; 64], "@direction": light, "@packed_blend": 0x3400});
    check("shade", input, json!({"set 0 u0": colours}));
}

#[test]
fn dxcs_files_are_compared_with_themselves() {
    let (mut functions, mut unknown) = (0, Vec::new());
    for path in suite_files("dxc-ll", ".ll") {
        let module = read(&path.display().to_string(), &read_to_string(&path).unwrap());
        let results = Comparer::new(CompareOptions::default()).compare(&module, &module, 0);
        for result in results.into_iter().filter(|result| result.name != GLOBALS) {
            functions += 1;
            match result.outcome {
                Outcome::Tested { .. } => {}
                Outcome::Unknown(reason) => unknown.push(format!("{} {}: {reason}", path.display(), result.name)),
                Outcome::Differs(counterexample) => panic!("{}: {counterexample}", path.display()),
            }
        }
    }
    println!("{} of {functions} functions are unknown:\n{}", unknown.len(), unknown.join("\n"));
    assert!(unknown.len() * 100 <= functions * 15);
}
