//! What a fuzzer's bytes stand for: a module's file or the generator's decisions, and then any number of mutations.

use arbitrary::Unstructured;
use passproof_formats::{Format, ReadOptions};
use passproof_generate::{self as generate, Options};
use passproof_ir::{Module, validate};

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

pub(super) fn module(bytes: &[u8], options: &Options) -> Module {
    let (origin, mutations) = split(bytes);
    let file = valid_module(origin, Format::of(options.dialect)).filter(|module| module.inst_count() > 0);
    let mut module = file.unwrap_or_else(|| generate::module(&mut Unstructured::new(origin), options));
    mutations.into_iter().for_each(|seed| _ = generate::mutate_from_seed(&mut module, seed.into(), options));
    module
}

/// The custom mutator for libFuzzer. Half of the time it adds a type-directed mutation to the module that
/// `buffer[..size]` stands for, and gives the new size. Otherwise libFuzzer should change the bytes itself.
pub fn mutate(buffer: &mut [u8], size: usize, most: usize, seed: u32) -> Option<usize> {
    let addition = [seed.to_le_bytes(), MARK].concat();
    let room = buffer.get_mut(..most)?.get_mut(size..size + addition.len()).filter(|_| seed.is_multiple_of(2))?;
    room.copy_from_slice(&addition);
    Some(size + addition.len())
}

#[cfg(test)]
mod tests {
    #[test]
    fn mutations_come_back_in_order() {
        let mut buffer = [7; 20];
        let size = [2, 4].into_iter().try_fold(3, |size, seed| super::mutate(&mut buffer, size, 20, seed));
        assert_eq!(super::split(&buffer[..size.unwrap()]), (&[7, 7, 7][..], vec![2, 4]));
        assert_eq!(super::mutate(&mut buffer, 19, 20, 6), None);
    }
}
