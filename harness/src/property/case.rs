//! What a fuzzer's bytes stand for: a module's file or the generator's decisions, and then any number of mutations.

use std::fmt;
use std::marker::PhantomData;

use arbitrary::{Arbitrary, Unstructured};
use passproof_formats::{Format, ReadOptions};
use passproof_generate::{self as generate, Options};
use passproof_ir::{Dialect, Module, validate};

/// Says which modules to generate for a [`Case`]. It is a type because [`Arbitrary`] takes no arguments.
pub trait CaseKind {
    /// The generator's options.
    fn options() -> Options;
}

/// Cases in LLVM IR, with the generator's defaults.
pub struct Llvm;

/// Cases in SPIR-V, with the generator's defaults.
pub struct Spirv;

impl CaseKind for Llvm {
    fn options() -> Options {
        Options::default()
    }
}

impl CaseKind for Spirv {
    fn options() -> Options {
        Options { dialect: Dialect::Spirv, ..Options::default() }
    }
}

/// A valid module, as the input of a fuzz target or a property test. `Debug` prints the module's text.
///
/// Any bytes give a case, and it takes all that are left, so make it the last part of a larger input. The bytes of a
/// valid file stand for that file's module, which lets a corpus hold real shaders.
pub struct Case<K = Llvm> {
    /// The module that the pass gets.
    pub module: Module,
    /// Chooses the inputs that the module runs on.
    pub seed: u64,
    kind: PhantomData<fn() -> K>,
}

impl<K> Case<K> {
    pub(super) fn of_bytes(bytes: &[u8], options: &Options) -> Case<K> {
        Case { module: module_of(bytes, options), seed: bytes.len() as u64, kind: PhantomData }
    }
}

/// Not generic, or it would be compiled into the fuzz target and instrumented with it.
fn module_of(bytes: &[u8], options: &Options) -> Module {
    let (origin, mutations) = split(bytes);
    let format = Format::of(options.dialect);
    let file = if may_be_file(origin, format) { valid_module(origin, format) } else { None };
    let mut module = match file {
        Some(module) if module.inst_count() > 0 => module,
        _ => generate::module(&mut Unstructured::new(origin), options),
    };
    mutations.into_iter().for_each(|seed| _ = generate::mutate_from_seed(&mut module, seed.into(), options));
    module
}

impl<'a, K: CaseKind> Arbitrary<'a> for Case<K> {
    fn arbitrary(input: &mut Unstructured<'a>) -> arbitrary::Result<Case<K>> {
        Ok(Case::of_bytes(input.bytes(input.len())?, &K::options()))
    }
}

impl<K> fmt::Debug for Case<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&passproof_formats::text(&self.module))
    }
}

/// Each mutation is its seed and then this.
const MARK: [u8; 4] = *b"\xffmut";
const MOST_MUTATIONS: usize = 32;

/// The bytes before the mutations, and the seeds of those in order.
fn split(mut bytes: &[u8]) -> (&[u8], Vec<u32>) {
    let mut seeds = Vec::new();
    while let Some((rest, &seed)) = bytes.strip_suffix(&MARK).and_then(<[u8]>::split_last_chunk) {
        seeds.push(u32::from_le_bytes(seed));
        bytes = rest;
    }
    seeds.truncate(MOST_MUTATIONS);
    seeds.reverse();
    (bytes, seeds)
}

pub(super) fn valid_module(bytes: &[u8], format: Format) -> Option<Module> {
    passproof_formats::read(bytes, format, &ReadOptions::default()).ok().filter(|module| validate(module).is_ok())
}

/// Keeps other bytes away from the readers, whose many ways to refuse them a fuzzer would take for new coverage.
fn may_be_file(bytes: &[u8], format: Format) -> bool {
    match format {
        Format::Spirv => bytes.first_chunk().is_some_and(|&magic| {
            [u32::from_le_bytes(magic), u32::from_be_bytes(magic)].contains(&spirv::MAGIC_NUMBER)
        }),
        Format::Llvm => bytes.windows("define".len()).any(|word| word == b"define"),
    }
}

/// The custom mutator for libFuzzer. One time in four it adds a type-directed mutation to the module that
/// `buffer[..size]` stands for, and gives the new size. Otherwise libFuzzer should change the bytes itself.
pub fn mutate(buffer: &mut [u8], size: usize, most: usize, seed: u32) -> Option<usize> {
    if !seed.is_multiple_of(4) {
        return None;
    }
    let addition = [seed.to_le_bytes(), MARK].concat();
    let room = buffer.get_mut(..most)?.get_mut(size..size + addition.len())?;
    room.copy_from_slice(&addition);
    Some(size + addition.len())
}

/// How many of `bytes` come before their mutations. Only those are worth changing at random: the mutations were chosen
/// for the module that these bytes give now, and on another they are only a way to make it run for ever.
pub fn unmutated_len(bytes: &[u8]) -> usize {
    split(bytes).0.len()
}

#[cfg(test)]
mod tests {
    #[test]
    fn mutations_come_back_in_order() {
        let mut buffer = [7; 20];
        let size = [4, 8].into_iter().try_fold(3, |size, seed| super::mutate(&mut buffer, size, 20, seed));
        assert_eq!(super::split(&buffer[..size.unwrap()]), (&[7, 7, 7][..], vec![4, 8]));
        assert_eq!(super::mutate(&mut buffer, 19, 20, 12), None);
    }
}
