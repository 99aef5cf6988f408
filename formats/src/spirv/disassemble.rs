//! Text that `spirv-as` turns back into the same module.

use std::fmt::Write;

use passproof_ir::sign_extend;
use rspirv::grammar::OperandKind;

use spirv::Op as Opcode;

use super::binary::{self, HEADER_WORDS, Instruction};
use super::definitions::{Definitions, NumberType};
use super::enumerants;
use super::grammar::{self, Context, Field, Shape};
use super::names::Names;

/// The column at which opcodes begin, where the result's name leaves room.
const OPCODE_COLUMN: usize = 15;

pub(super) struct Disassembler<'w> {
    words: &'w [u32],
    names: Names,
    definitions: Definitions,
    /// Then ids keep their numbers, since that instruction's words may be ids.
    has_unknown: bool,
}

impl<'w> Disassembler<'w> {
    pub fn new(words: &'w [u32]) -> Disassembler<'w> {
        let instructions = || Instruction::all(words, HEADER_WORDS);
        let has_unknown = instructions().any(|instruction| instruction.shape.is_none());
        let (mut names, mut definitions) = (Names::default(), Definitions::default());
        for instruction in instructions() {
            definitions.learn(&instruction);
            if !has_unknown {
                names.learn(&instruction, || {
                    number(instruction.ty.and_then(|ty| definitions.number_type(ty)), instruction.operands)
                });
            }
        }
        Disassembler { words, names, definitions, has_unknown }
    }

    pub fn module(&self) -> String {
        let [_, major, minor, _] = self.words[1].to_be_bytes();
        let flag = if self.has_unknown { " --preserve-numeric-ids" } else { "" };
        let mut text =
            format!("; SPIR-V\n; Version: {major}.{minor}\n; spirv-as --target-env spv{major}.{minor}{flag}\n");
        for instruction in Instruction::all(self.words, HEADER_WORDS) {
            if instruction.opcode() == Some(Opcode::Function) {
                text.push('\n');
            }
            _ = writeln!(text, "{:>OPCODE_COLUMN$}{}", self.result(&instruction), self.operation(&instruction));
        }
        text
    }

    /// The instruction at word `at`.
    pub fn instruction(&self, at: usize) -> String {
        Instruction::at(self.words, at).map_or_else(String::new, |found| self.result(&found) + &self.operation(&found))
    }

    fn result(&self, instruction: &Instruction) -> String {
        instruction.result.map_or_else(String::new, |id| format!("%{} = ", self.names.get(id)))
    }

    fn operation(&self, instruction: &Instruction) -> String {
        let Some(shape) = instruction.shape else {
            let words = instruction.operands;
            return format!("OpUnknown({}, {}) {}", instruction.number, words.len() + 1, raw(words));
        };
        let first = instruction.operands.first();
        let typed = if shape.opcode == Opcode::Switch { first } else { instruction.ty.as_ref() };
        let number_type = typed.and_then(|&id| self.definitions.number_type(id));
        let selector_words = if let Some(NumberType::Int { bits: 33.., .. }) = number_type { 2 } else { 1 };
        let set = first.map_or("", |&id| self.definitions.set(id));
        let mut fields = Vec::new();
        if grammar::split(instruction, Context { selector_words, set }, &mut fields).is_none() {
            fields.clear();
            fields.extend(instruction.operands.iter().map(|&word| Field::Enumerant(OperandKind::LiteralInteger, word)));
        }
        let mut text = format!("Op{}", shape.name);
        // After a word written with `!`, the assembler knows no more names of enumerants.
        let mut is_raw = false;
        for field in instruction.ty.map(Field::Id).into_iter().chain(fields) {
            let operand = match field {
                Field::Id(id) => format!("%{}", self.names.get(id)),
                Field::Literal(word) => word.to_string(),
                Field::Enumerant(kind, word) => {
                    enumerant(kind, word, set).filter(|_| !is_raw).unwrap_or_else(|| raw(&[word]))
                }
                Field::Number(words) => number(number_type, words),
                Field::Text(words) => match String::from_utf8(binary::string_bytes(words)) {
                    Ok(text) => format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"")),
                    Err(_) => raw(words),
                },
            };
            is_raw |= operand.starts_with('!');
            _ = write!(text, " {operand}");
        }
        text
    }
}

fn raw(words: &[u32]) -> String {
    words.iter().map(|word| format!("!{word:#x}")).collect::<Vec<_>>().join(" ")
}

fn enumerant(kind: OperandKind, word: u32, set: &str) -> Option<String> {
    match kind {
        OperandKind::LiteralSpecConstantOpInteger => Some(Shape::of(word as u16)?.name.to_owned()),
        OperandKind::LiteralExtInstInteger => match grammar::extended(set, word) {
            Some(entry) => Some(entry.opname.to_owned()),
            None => grammar::is_non_semantic(set).then(|| word.to_string()),
        },
        _ => enumerants::name(kind, word),
    }
}

fn number(ty: Option<NumberType>, words: &[u32]) -> String {
    let literal = binary::number(words);
    match ty {
        Some(NumberType::Int { bits, signed: true }) => sign_extend(literal.into(), bits).to_string(),
        Some(NumberType::Int { .. }) => literal.to_string(),
        Some(NumberType::Float { bits, encoding }) => {
            let value = encoding.value(literal, bits);
            // Decimals say nothing of a NaN's payload, and assemblers differ on denormals.
            match bits {
                64 if value.is_normal() || value == 0.0 => format!("{value:?}"),
                16 | 32 if (value as f32).is_normal() || value == 0.0 => format!("{:?}", value as f32),
                _ => raw(words),
            }
        }
        None => raw(words),
    }
}
