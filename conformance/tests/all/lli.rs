//! The interpreter agrees with `lli` on generated programs, in every bit that the language specifies.

use std::fmt::Write;
use std::process::Command;

use passproof_check::compare::{Input, RunOptions, run};
use passproof_conformance::scaled;
use passproof_formats::text;
use passproof_generate::{BATCH, Features, Options, Profile, batch, from_seed};
use passproof_ir::{
    AddrSpace, Align, Attribute, CastOp, Flags, Func, Linkage, Module, NoteKind, Op, Place, Type, Value,
};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

/// At least as much as any generated parameter asks for.
const ALIGN: u64 = 512;

fn random_constant(module: &mut Module, ty: Type, random: &mut SmallRng) -> Value {
    if let Some(len) = module.types.part_count(ty) {
        let parts: Vec<_> =
            (0..len).map(|index| random_constant(module, module.types.part(ty, index).unwrap(), random)).collect();
        return module.aggregate(ty, &parts);
    }
    match (module.types.float_bits(ty), random.random_range(0..4)) {
        (Some(_), 0) => module.float(ty, random.random_range(-300.0..300.0)),
        (Some(_), _) => module.float(ty, f64::from(random.random_range(-16..16)) / 4.0),
        (None, 0) => module.bits(ty, random.random()),
        (None, _) => module.int(ty, random.random_range(-9..40)),
    }
}

fn promise(module: &Module, func: Func, index: usize, read: fn(Attribute) -> Option<u64>) -> u64 {
    let mut attributes = module.notes.attributes(module[func].notes, Place::Param(index as u32));
    attributes.find_map(|(attribute, _)| read(attribute)).unwrap()
}

/// Adds `drive.SEED(ptr)`, which runs that case on a fixed input and leaves all its outputs behind the pointer. Returns how
/// many bytes they take.
fn add_driver(module: &mut Module, seed: u64) -> u64 {
    let random = &mut SmallRng::seed_from_u64(seed);
    let main = module.find_func(&format!("main.{seed}")).unwrap();
    let (name, ty) =
        (module.symbols.intern(&format!("drive.{seed}")), module.types.function(Type::VOID, &[Type::PTR], false));
    let driver = module.add_func(name, ty, Linkage::External);
    let entry = module[driver].append_block();
    let mut edit = module.edit(driver);
    edit.at_end(entry);

    let mut end = 0;
    let mut append = |edit: &mut passproof_ir::Editor, value: Value, align: u64| {
        let offset = u64::next_multiple_of(end, align);
        end = offset + edit.module.types.store_size(edit.type_of(value));
        let offset = edit.module.int(Type::I64, offset as i64);
        let pointer = edit.gep(Flags::empty(), Type::I8, Value::Param(0), &[offset]);
        edit.store(pointer, value, Some(Align::ONE));
        pointer
    };
    let mut arguments = Vec::new();
    for (index, param) in edit.module[main].params.clone().into_iter().enumerate() {
        let Some(space) = edit.module.types.space(param.ty) else {
            arguments.push(random_constant(edit.module, param.ty, random));
            continue;
        };
        let size = promise(edit.module, main, index, |it| {
            if let Attribute::Dereferenceable(size) = it { Some(size) } else { None }
        });
        let align = promise(edit.module, main, index, |it| {
            if let Attribute::Align(align) = it { Some(align.bytes()) } else { None }
        });
        let bytes = edit.module.types.array(Type::I8, size);
        let contents = random_constant(edit.module, bytes, random);
        let pointer = append(&mut edit, contents, align);
        arguments.push(if space == AddrSpace(0) { pointer } else { edit.cast(CastOp::AddrSpace, pointer, param.ty) });
    }
    let result = edit.call(main, &arguments);
    if edit.type_of(result) != Type::VOID {
        append(&mut edit, result, 1);
    }
    let owned = |module: &Module, global: passproof_ir::Global| {
        passproof_generate::seed_of(&module.symbols[module[global].name]) == Some(seed)
    };
    let visible: Vec<_> = edit
        .module
        .globals()
        .filter(|&global| owned(edit.module, global) && edit.module[global].linkage == Linkage::External)
        .collect();
    for global in visible {
        let contents = edit.load(edit.module[global].ty, global.into(), Some(Align::ONE));
        append(&mut edit, contents, 1);
    }
    edit.emit(Op::Return, Type::VOID, &[]);
    drop(edit);

    let size = end.next_multiple_of(4).max(4);
    for attribute in [Attribute::NoAlias, Attribute::Align(Align::covering(ALIGN)), Attribute::Dereferenceable(size)] {
        module[driver].notes =
            module.notes.with(module[driver].notes, NoteKind::Attribute(Place::Param(0), attribute), &[]);
    }
    size
}

/// The words that the interpreter leaves, each as eight digits of which `?` may be anything; `None` if the run is undefined.
fn interpreted(seed: u64, options: &Options) -> Option<Vec<String>> {
    let mut module = from_seed(seed, options);
    let words = add_driver(&mut module, seed) as usize / 4;
    let options = RunOptions {
        entry: Some(format!("drive.{seed}")),
        input: Some(Input::default()),
        permitted: true,
        ..RunOptions::default()
    };
    let execution = run(&module, options).unwrap_or_else(|error| panic!("seed {seed}: {error}"));
    let output = execution.outputs.get("*arg0")?;
    let digits =
        |word: &serde_json::Value| match (word.as_i64(), word.as_str().and_then(|text| text.strip_prefix("0x"))) {
            (Some(number), _) => format!("{:08x}", number as u32),
            (_, Some(digits)) => format!("{digits:0>8}"),
            _ if word.is_f64() => format!("{:08x}", (word.as_f64().unwrap() as f32).to_bits()),
            _ => "?".repeat(8),
        };
    Some(output.as_array().map_or(std::slice::from_ref(output), Vec::as_slice).iter().take(words).map(digits).collect())
}

/// The bytes that each case leaves when `lli` runs them all in one process; `None` for one that it cannot compile.
fn compiled(seeds: &[u64], options: &Options) -> Vec<Option<Vec<u8>>> {
    let mut module = batch(seeds.iter().copied(), options);
    let sizes: Vec<u64> = seeds.iter().map(|&seed| add_driver(&mut module, seed)).collect();
    // x86 would otherwise estimate fast divisions and square roots, and miss even results that are exact.
    let exact = Attribute::Other(module.symbols.intern(r#""reciprocal-estimates"="none""#));
    for func in module.funcs().collect::<Vec<_>>() {
        module[func].notes = module.notes.with(module[func].notes, NoteKind::Attribute(Place::Function, exact), &[]);
    }
    let mut source = text(&module) + "declare i64 @write(i32, ptr, i64)\ndefine i32 @main() {\n";
    for (seed, size) in seeds.iter().zip(&sizes) {
        writeln!(source, "%m{seed} = alloca [{size} x i8], align {ALIGN}").unwrap();
        writeln!(source, "call void @llvm.memset.p0.i64(ptr %m{seed}, i8 0, i64 {size}, i1 false)").unwrap();
        writeln!(source, "call void @drive.{seed}(ptr %m{seed})\ncall i64 @write(i32 1, ptr %m{seed}, i64 {size})")
            .unwrap();
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, source + "ret i32 0\n}\n").unwrap();
    let output =
        Command::new("lli-22").arg("-O0").arg(file.path()).env("LLVM_DISABLE_SYMBOLIZATION", "1").output().unwrap();
    if !output.status.success() && seeds.len() > 1 {
        return seeds.chunks(seeds.len().div_ceil(2)).flat_map(|half| compiled(half, options)).collect();
    }
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        assert!(
            complaint.contains("Running pass") || complaint.contains("Symbols not found"),
            "{seeds:?}: {complaint}"
        );
        println!("lli cannot compile {seeds:?}: {}", complaint.lines().next().unwrap());
        return vec![None];
    }
    let mut rest = &output.stdout[..];
    sizes.iter().map(|&size| Some(rest.split_off(..size as usize).unwrap().to_vec())).collect()
}

#[test]
fn the_interpreter_agrees_with_lli() {
    let disabled = Features::DATA_LAYOUTS | Features::EXTERNAL_CALLS | Features::PRECISE;
    let options = Options { profile: Profile::General, disabled, ..Options::default() };
    let (mut programs, mut specified, mut disagreements) = (0, 0, Vec::new());
    for index in 0..scaled(3) {
        let seeds = index * BATCH..(index + 1) * BATCH;
        let (seeds, expected): (Vec<_>, Vec<_>) =
            seeds.filter_map(|seed| Some((seed, interpreted(seed, &options)?))).unzip();
        for ((seed, expected), actual) in seeds.iter().zip(expected).zip(compiled(&seeds, &options)) {
            let Some(actual) = actual else { continue };
            programs += 1;
            let actual = actual.as_chunks().0.iter().map(|&word| format!("{:08x}", u32::from_le_bytes(word)));
            let agrees = |ours: &str, theirs: &str| ours.chars().zip(theirs.chars()).all(|(a, b)| a == '?' || a == b);
            specified += expected.iter().filter(|word| !word.contains('?')).count();
            let first = expected.iter().zip(actual).enumerate().find(|(_, (ours, theirs))| !agrees(ours, theirs));
            disagreements.extend(
                first.map(|(word, (ours, theirs))| {
                    format!("seed {seed}, byte {}: {ours}, but lli has {theirs}", word * 4)
                }),
            );
        }
    }
    println!("{programs} well-defined programs, {specified} specified words");
    assert!(programs * 10 >= scaled(3) * BATCH * 9 && specified as u64 >= programs * 10);
    assert!(disagreements.is_empty(), "{}", disagreements.join("\n"));
}
