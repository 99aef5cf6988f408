//! The physical layout: a header, then instructions that each state their length.

use spirv::Op as Opcode;

use super::grammar::Shape;
use crate::{ErrorKind, Position, ReadError};

pub(super) const HEADER_WORDS: usize = 5;

/// The words of a file of either byte order, at least a header's worth.
pub(super) fn words(source: &[u8]) -> Result<Vec<u32>, ReadError> {
    let (chunks, rest) = source.as_chunks::<4>();
    let words: Vec<u32> = match chunks.first() {
        Some(&first) if first == spirv::MAGIC_NUMBER.to_le_bytes() => {
            chunks.iter().map(|&chunk| u32::from_le_bytes(chunk)).collect()
        }
        Some(&first) if first == spirv::MAGIC_NUMBER.to_be_bytes() => {
            chunks.iter().map(|&chunk| u32::from_be_bytes(chunk)).collect()
        }
        _ => return Err(ReadError::new(ErrorKind::WrongKind, other_kind(source))),
    };
    if words.len() < HEADER_WORDS || !rest.is_empty() {
        return Err(ReadError::new(ErrorKind::Syntax, "the file is cut short").at(Position::Word(words.len())));
    }
    Ok(words)
}

pub(super) fn bytes(runs: &[Vec<u32>]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(runs.iter().map(|run| 4 * run.len()).sum());
    runs.iter().for_each(|run| bytes.extend(run.iter().flat_map(|word| word.to_le_bytes())));
    bytes
}

fn other_kind(source: &[u8]) -> &'static str {
    if source.is_empty() {
        "the file is empty"
    } else if memchr::memmem::find(source, b"OpMemoryModel").is_some() {
        "this is SPIR-V assembly, not a binary; give it the extension .spvasm"
    } else {
        "this is not a SPIR-V binary: it does not begin with the magic number"
    }
}

#[derive(Clone, Copy)]
pub(super) struct Instruction<'w> {
    /// The index of its first word.
    pub at: usize,
    pub number: u16,
    /// Absent if the grammar does not know the instruction.
    pub shape: Option<&'static Shape>,
    pub ty: Option<u32>,
    pub result: Option<u32>,
    /// The words after the result.
    pub operands: &'w [u32],
}

impl<'w> Instruction<'w> {
    /// `None` if the instruction does not fit in the file, or has no room for its result.
    #[inline]
    pub fn at(words: &'w [u32], at: usize) -> Option<Instruction<'w>> {
        let first = *words.get(at)?;
        let mut operands = words.get(at + 1..at + (first >> 16) as usize)?;
        let shape = Shape::of(first as u16);
        let mut take = |present: bool| if present { operands.split_off_first().copied().map(Some) } else { Some(None) };
        let ty = take(shape.is_some_and(|shape| shape.has_type))?;
        let result = take(shape.is_some_and(|shape| shape.has_result))?;
        Some(Instruction { at, number: first as u16, shape, ty, result, operands })
    }

    /// The instructions from word `start` up to the first that is broken.
    pub fn all(words: &'w [u32], start: usize) -> impl Iterator<Item = Instruction<'w>> {
        let mut next = start;
        std::iter::from_fn(move || Instruction::at(words, next).inspect(|instruction| next = instruction.end()))
    }

    #[inline]
    pub fn opcode(&self) -> Option<Opcode> {
        self.shape.map(|shape| shape.opcode)
    }

    /// The index of the word that follows it.
    #[inline]
    pub fn end(&self) -> usize {
        self.at + 1 + usize::from(self.ty.is_some()) + usize::from(self.result.is_some()) + self.operands.len()
    }
}

/// How many of `words` the string at their start takes; `None` if it has no end.
pub(super) fn string_words(words: &[u32]) -> Option<usize> {
    words.iter().position(|word| word.to_le_bytes().contains(&0)).map(|last| last + 1)
}

pub(super) fn string_bytes(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
}

pub(super) fn string(words: &[u32]) -> String {
    String::from_utf8(string_bytes(words)).unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into())
}

pub(super) fn encode_string(text: &str) -> impl Iterator<Item = u32> {
    let (chunks, rest) = text.as_bytes().as_chunks::<4>();
    let last = rest.iter().rev().fold(0, |word, &byte| word << 8 | u32::from(byte));
    chunks.iter().map(|&chunk| u32::from_le_bytes(chunk)).chain([last])
}

/// The value of a literal number, whose low word comes first.
pub(super) fn number(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |number, &word| number << 32 | u64::from(word))
}

/// The words of a number of `width` bits. The unused bits repeat its sign if it has one.
pub(super) fn encode_number(bits: u128, width: u32, signed: bool) -> impl Iterator<Item = u32> {
    let bits = if signed { passproof_ir::sign_extend(bits, width) as u128 } else { bits };
    (0..width.div_ceil(32).min(4)).map(move |word| (bits >> (32 * word)) as u32)
}
