//! Turns SPIR-V assembly into a binary, so that tests and saved findings can be text without needing `spirv-as`.
//!
//! It takes what our disassembler and `spirv-dis` write, but for the names of the enumerants in the two older sets of
//! debug instructions, and 8-bit floats.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::LazyLock;

use passproof_ir::low_bits;
use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier, ext_inst_table};
use rustc_hash::FxHashMap;
use spirv::Op as Opcode;

use super::binary::{self, Instruction, encode_number, encode_string};
use super::definitions::{Definitions, NumberType};
use super::grammar::{self, Shape};
use super::{enumerants, hex_float};
use crate::{ErrorKind, Position, ReadError};

static OPCODES: LazyLock<FxHashMap<&str, u16>> =
    LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|entry| (entry.opname, entry.opcode as u16)).collect());

/// The version is that of a `; Version: 1.3` comment, or else 1.5.
pub fn assemble(text: &str) -> Result<Vec<u8>, ReadError> {
    let minor = text.split_once("; Version: 1.").and_then(|(_, rest)| rest.chars().next()?.to_digit(10)).unwrap_or(5);
    let tokens = tokens(text);
    if tokens.is_empty() {
        return Err(ReadError::new(ErrorKind::WrongKind, "the file has no instructions"));
    }
    let mut assembler =
        Assembler { words: vec![spirv::MAGIC_NUMBER, 1 << 16 | minor << 8, 0, 0, 0], ..Assembler::default() };
    let token = |index: usize| tokens.get(index).map_or("", |range| &text[range.clone()]);
    // Only unknown instructions name ids by number.
    assembler.keeps_numbers = text.contains("OpUnknown(");
    if assembler.keeps_numbers {
        let numbers = (0..tokens.len()).filter_map(|index| token(index).strip_prefix('%')?.parse::<u16>().ok());
        assembler.last_id = numbers.max().unwrap_or(0).into();
    }
    let is_opcode = |token: &str| token.strip_prefix("Op").is_some_and(|name| name.starts_with(char::is_uppercase));
    let opens =
        |index: usize| token(index + 1) == "=" || is_opcode(token(index)) && token(index.wrapping_sub(1)) != "=";
    let mut start = 0;
    while start < tokens.len() {
        let end = (start + 1..tokens.len()).find(|&index| opens(index)).unwrap_or(tokens.len());
        if let Err(problem) = assembler.instruction(&(start..end).map(token).collect::<Vec<_>>()) {
            let bytes = tokens[start].start..tokens[end - 1].end;
            let line = text[..bytes.start].matches('\n').count() + 1;
            return Err(ReadError::new(ErrorKind::Syntax, problem).at(Position::Text { line, bytes }));
        }
        start = end;
    }
    assembler.words[3] = assembler.last_id + 1;
    Ok(binary::bytes(&[assembler.words]))
}

fn tokens(text: &str) -> Vec<Range<usize>> {
    let (mut tokens, mut start) = (Vec::new(), None);
    let (mut in_string, mut in_comment, mut is_escaped) = (false, false, false);
    for (at, letter) in text.char_indices().chain([(text.len(), '\n')]) {
        in_comment = !matches!(letter, '\n' | '\r') && (in_comment || letter == ';' && !in_string);
        in_string ^= letter == '"' && !is_escaped && !in_comment;
        is_escaped = in_string && letter == '\\' && !is_escaped;
        if in_comment || (letter.is_whitespace() || letter == '\u{feff}') && (!in_string || at == text.len()) {
            tokens.extend(start.take().map(|start| start..at));
        } else {
            start.get_or_insert(at);
        }
    }
    tokens
}

#[derive(Default)]
struct Assembler<'t> {
    words: Vec<u32>,
    ids: FxHashMap<&'t str, u32>,
    last_id: u32,
    keeps_numbers: bool,
    definitions: Definitions,
    /// The operands that the instruction in hand may still have.
    expected: VecDeque<LogicalOperand>,
}

impl<'t> Assembler<'t> {
    fn instruction(&mut self, tokens: &[&'t str]) -> Result<(), String> {
        let (result, name, operands) = match *tokens {
            [result, "=", name, ref operands @ ..] => (Some(result), name, operands),
            [name, ref operands @ ..] => (None, name, operands),
            [] => return Ok(()),
        };
        let unknown = name.strip_prefix("OpUnknown(").and_then(|rest| rest.strip_suffix(',')?.parse().ok());
        let opcode = unknown.or_else(|| OPCODES.get(name.strip_prefix("Op")?).copied());
        let opcode = opcode.ok_or_else(|| format!("`{name}` is not an opcode"))?;
        let shape = Shape::of(opcode);
        if shape.is_some_and(|shape| shape.has_result) != result.is_some() {
            return Err(format!("`{name}` {} a result", if result.is_some() { "does not have" } else { "needs" }));
        }
        let at = self.words.len();
        self.words.push(opcode.into());
        let mut operands = operands.iter().skip(unknown.iter().len()).copied();
        let ty = shape.filter(|shape| shape.has_type).map(|_| operands.next().unwrap_or(""));
        for token in [ty, result].into_iter().flatten() {
            self.id(token).ok_or_else(|| format!("`{token}` is not an id"))?;
        }
        self.expected = shape.map_or(&[][..], |shape| shape.kinds).iter().cloned().collect();
        for token in operands {
            self.operand(at, token).ok_or_else(|| format!("`{token}` cannot stand here"))?;
        }
        let count = u16::try_from(self.words.len() - at).map_err(|_| "the instruction is too long")?;
        self.words[at] |= u32::from(count) << 16;
        Instruction::at(&self.words, at).inspect(|instruction| self.definitions.learn(instruction));
        Ok(())
    }

    fn id(&mut self, token: &'t str) -> Option<()> {
        let number = token.strip_prefix('%')?.parse::<u16>().ok().filter(|_| self.keeps_numbers).map(u32::from);
        let fresh = || {
            self.last_id += 1;
            self.last_id
        };
        self.words.push(number.unwrap_or_else(|| *self.ids.entry(token).or_insert_with(fresh)));
        Some(())
    }

    fn expect(&mut self, operands: &[LogicalOperand]) {
        operands.iter().rev().for_each(|operand| self.expected.push_front(operand.clone()));
    }

    /// Adds a word or more to the instruction that begins at word `at`.
    fn operand(&mut self, at: usize, token: &'t str) -> Option<()> {
        let kind = match self.expected.front() {
            Some(next) if next.quantifier == OperandQuantifier::ZeroOrMore => Some(next.kind),
            _ => self.expected.pop_front().map(|next| next.kind),
        };
        if token.starts_with('%') {
            return self.id(token);
        }
        if let Some(quoted) = token.strip_prefix('"') {
            let mut letters = quoted.strip_suffix('"')?.chars();
            let text: String =
                std::iter::from_fn(|| letters.next().and_then(|it| if it == '\\' { letters.next() } else { Some(it) }))
                    .collect();
            self.words.extend(encode_string(&text));
            return Some(());
        }
        let word = match (token.strip_prefix('!'), kind) {
            (Some(raw), _) => integer(raw)?.try_into().ok()?,
            // The first word after the opcode is the result's type, or the selector.
            (_, Some(OperandKind::LiteralContextDependentNumber | OperandKind::PairLiteralIntegerIdRef)) => {
                return self.number(self.definitions.number_type(*self.words.get(at + 1)?)?, token);
            }
            (_, Some(kind))
                if !token.starts_with(|letter: char| letter.is_ascii_digit()) || kind == OperandKind::Dim =>
            {
                self.enumerant(kind, token)?
            }
            _ => integer(token)?.try_into().ok()?,
        };
        self.words.push(word);
        Some(())
    }

    fn enumerant(&mut self, kind: OperandKind, name: &str) -> Option<u32> {
        match kind {
            OperandKind::LiteralSpecConstantOpInteger => {
                let shape = Shape::of(*OPCODES.get(name)?).filter(|shape| shape.opcode != Opcode::SpecConstantOp)?;
                self.expect(shape.kinds);
                Some(shape.opcode as u32)
            }
            OperandKind::LiteralExtInstInteger => {
                let set = self.definitions.set(*self.words.last()?);
                let entry = ext_inst_table(set)?.iter().find(|entry| entry.opname == name)?;
                if !grammar::is_non_semantic(set) {
                    self.expect(entry.operands);
                }
                Some(entry.opcode.into())
            }
            _ => {
                let word = enumerants::number(kind, name)?;
                self.expect(&enumerants::parameters(kind, word)?);
                Some(word)
            }
        }
    }

    fn number(&mut self, ty: NumberType, token: &str) -> Option<()> {
        let (bits, width, signed) = match ty {
            NumberType::Float { bits, encoding } if token.contains("0x") => {
                (hex_float::parse(token, bits, encoding)?.into(), bits, false)
            }
            NumberType::Float { bits: 32, .. } => (token.parse::<f32>().ok()?.to_bits().into(), 32, false),
            NumberType::Float { bits, encoding } => (encoding.nearest(token.parse().ok()?, bits).into(), bits, false),
            NumberType::Int { bits, signed } => {
                let value = integer(token).filter(|value| matches!(value >> bits.min(64), 0 | -1))?;
                (low_bits(value as u128, bits), bits, signed)
            }
        };
        self.words.extend(encode_number(bits, width, signed));
        Some(())
    }
}

fn integer(token: &str) -> Option<i128> {
    token.strip_prefix("0x").map_or_else(|| token.parse(), |digits| i128::from_str_radix(digits, 16)).ok()
}
