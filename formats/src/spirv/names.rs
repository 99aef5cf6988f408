//! Readable names for ids: their `OpName`, or else what a type or constant is.

use rspirv::grammar::OperandKind;
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::Op as Opcode;

use super::binary::{self, Instruction};
use super::{BFLOAT, enumerants};

/// Past this, a name made from other names helps less than a number.
const LONGEST_MADE_UP: usize = 48;

#[derive(Default)]
pub(super) struct Names {
    names: FxHashMap<u32, String>,
    taken: FxHashSet<String>,
}

impl Names {
    /// Without `%`.
    pub fn get(&self, id: u32) -> String {
        self.names.get(&id).cloned().unwrap_or_else(|| id.to_string())
    }

    /// Names what `instruction` defines or names, unless it has a name. `number` spells its literal if it has one.
    pub fn learn(&mut self, instruction: &Instruction, number: impl FnOnce() -> String) {
        let (id, wish) = match (instruction.opcode(), instruction.result, instruction.operands) {
            (Some(Opcode::Name), _, &[id, ref text @ ..]) => (id, Some(binary::string(text))),
            (Some(Opcode::Decorate), _, &[id, decoration, built_in])
                if decoration == spirv::Decoration::BuiltIn as u32 =>
            {
                (id, enumerants::name(OperandKind::BuiltIn, built_in).map(|name| format!("gl_{name}")))
            }
            (Some(opcode), Some(id), _) => {
                (id, self.describe(opcode, instruction, number).filter(|name| name.len() <= LONGEST_MADE_UP))
            }
            _ => return,
        };
        if let Some(wish) = wish.filter(|wish| !wish.is_empty() && !self.names.contains_key(&id)) {
            self.give(id, &wish);
        }
    }

    fn give(&mut self, id: u32, wish: &str) {
        let mut name = wish.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        if name.starts_with(|letter: char| letter.is_ascii_digit()) {
            name.insert(0, '_');
        }
        while !self.taken.insert(name.clone()) {
            name = format!("{name}_{id}");
        }
        self.names.insert(id, name);
    }

    fn describe(&self, opcode: Opcode, instruction: &Instruction, number: impl FnOnce() -> String) -> Option<String> {
        let ty = || self.get(instruction.ty.unwrap_or(0));
        Some(match (opcode, instruction.operands) {
            (Opcode::TypeVoid, _) => "void".to_owned(),
            (Opcode::TypeBool, _) => "bool".to_owned(),
            (Opcode::TypeInt, &[bits, signed]) => {
                let size =
                    [(8, "char"), (16, "short"), (32, "int"), (64, "long")].into_iter().find(|size| size.0 == bits)?;
                format!("{}{}", if signed == 0 { "u" } else { "" }, size.1)
            }
            (Opcode::TypeFloat, [16]) => "half".to_owned(),
            (Opcode::TypeFloat, [16, BFLOAT]) => "bfloat".to_owned(),
            (Opcode::TypeFloat, [32]) => "float".to_owned(),
            (Opcode::TypeFloat, [64]) => "double".to_owned(),
            (Opcode::TypeVector, &[lane, len]) => format!("v{len}{}", self.get(lane)),
            (Opcode::TypeMatrix, &[column, columns]) => format!("mat{columns}{}", self.get(column)),
            (Opcode::TypeArray, &[element, length]) => format!("arr_{}_{}", self.get(element), self.get(length)),
            (Opcode::TypeRuntimeArray, &[element]) => format!("runtimearr_{}", self.get(element)),
            (Opcode::TypeStruct, _) => format!("struct_{}", instruction.result?),
            (Opcode::TypePointer, &[class, pointee]) => {
                format!("ptr_{}_{}", enumerants::name(OperandKind::StorageClass, class)?, self.get(pointee))
            }
            (Opcode::TypeFunction, &[result, ..]) => format!("fn_{}", self.get(result)),
            (Opcode::ExtInstImport, name) => binary::string(name),
            (Opcode::ConstantTrue, _) => "true".to_owned(),
            (Opcode::ConstantFalse, _) => "false".to_owned(),
            (Opcode::ConstantNull, _) => format!("null_{}", ty()),
            (Opcode::Undef, _) => format!("undef_{}", ty()),
            (Opcode::Constant, _) => {
                format!("{}_{}", ty(), number().trim_end_matches(".0").replace('-', "n").replace('!', ""))
            }
            _ => return None,
        })
    }
}
