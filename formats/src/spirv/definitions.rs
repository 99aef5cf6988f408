//! The facts about earlier instructions that the text of a later one depends on.

use passproof_ir::FloatEncoding;
use rustc_hash::FxHashMap;
use spirv::Op as Opcode;

use super::BFLOAT;
use super::binary::{self, Instruction};

#[derive(Clone, Copy)]
pub(super) enum NumberType {
    Int { bits: u32, signed: bool },
    Float { bits: u32, encoding: FloatEncoding },
}

#[derive(Default)]
pub(super) struct Definitions {
    number_types: FxHashMap<u32, NumberType>,
    sets: FxHashMap<u32, String>,
}

impl Definitions {
    pub fn learn(&mut self, instruction: &Instruction) {
        let number_type = match (instruction.opcode(), instruction.operands) {
            (Some(Opcode::TypeInt), &[bits, signed]) => Some(NumberType::Int { bits, signed: signed != 0 }),
            (Some(Opcode::TypeFloat), &[bits]) => Some(NumberType::Float { bits, encoding: FloatEncoding::Ieee }),
            (Some(Opcode::TypeFloat), &[bits @ 16, BFLOAT]) => {
                Some(NumberType::Float { bits, encoding: FloatEncoding::BFloat })
            }
            _ => instruction.ty.and_then(|ty| self.number_type(ty)),
        };
        self.number_types.extend(instruction.result.zip(number_type));
        if instruction.opcode() == Some(Opcode::ExtInstImport) {
            self.sets.extend(instruction.result.map(|id| (id, binary::string(instruction.operands))));
        }
    }

    /// For a number type, and for a value of one.
    pub fn number_type(&self, id: u32) -> Option<NumberType> {
        self.number_types.get(&id).copied()
    }

    /// The name of an imported set; empty for any other id.
    pub fn set(&self, id: u32) -> &str {
        self.sets.get(&id).map_or("", String::as_str)
    }
}
