//! SPIR-V: a reader and a writer of binaries, a disassembler and an assembler.
//!
//! One SPIR-V instruction is one IR instruction. Where the IR has no field for something, it is kept thus:
//!
//! - An instruction outside functions is a [`NoteKind::Instruction`](passproof_ir::NoteKind) in `declared`. Member names
//!   are such notes of their struct. Those that stand between functions are notes of the next function, or follow an
//!   `OpFunctionEnd` note of the last.
//! - The first operand of an [`Op::Debug`](passproof_ir::Op) is its opcode, with its [`placement`].
//! - A target of a decoration group has an `OpGroupDecorate` note that names the group, and then copies of the group's
//!   decorations. The group is written again for as long as they match it.
//! - The instructions of ARM's graphs, which follow the functions, are notes at the end of `declared`.
//! - A foreign instruction that ends its block is followed by an `Unreachable`, which is not written.
//! - Nothing says which words of an unknown instruction are ids. A word that names something is kept as that value and
//!   then the word, and the writer gives the value that id again. The word of its own result stands alone.

mod assemble;
mod binary;
mod definitions;
mod disassemble;
mod enumerants;
mod grammar;
mod hex_float;
mod names;
mod opcodes;
mod placement;
mod read;
mod write;

use passproof_ir::{Func, Inst, Module, Note, NoteKind, Type, TypeKind};
use spirv::Op as Opcode;

pub use self::assemble::assemble;
use self::disassemble::Disassembler;
pub(crate) use self::opcodes::name;
pub(crate) use self::read::read;

/// The operand of `OpTypeFloat` that makes it a `bfloat`.
const BFLOAT: u32 = spirv::FPEncoding::BFloat16KHR as u32;

pub(crate) fn write(module: &Module) -> Vec<u8> {
    binary::bytes(&write::write(module, None).0)
}

pub(crate) fn text(module: &Module) -> String {
    Disassembler::new(&write::write(module, None).0.concat()).module()
}

/// The assembly of a binary that can be read, with the binary's own ids. Those of [`crate::text`] are numbered afresh.
pub fn disassemble(binary: &[u8]) -> Result<String, crate::ReadError> {
    read(binary)?;
    Ok(Disassembler::new(&binary::words(binary)?).module())
}

pub(crate) fn inst_text(module: &Module, func: Func, inst: Inst) -> String {
    let (runs, place) = write::write(module, Some((func, inst)));
    place.map_or_else(String::new, |place| Disassembler::new(&runs.concat()).instruction(place))
}

/// The width of a number type's literals, and whether they are signed.
fn number_format(module: &Module, ty: Type) -> Option<(u32, bool)> {
    match module.types.kind(ty) {
        TypeKind::Int { bits: bits @ 2.., signed } => Some((bits, signed)),
        TypeKind::Float { bits, .. } => Some((bits, false)),
        // An 8-bit float.
        TypeKind::Opaque(note) if note_opcode(module, note) == Some(Opcode::TypeFloat) => {
            Some((module.notes.operands(note).first()?.literal()?, false))
        }
        _ => None,
    }
}

/// The opcode of a note that is a known instruction.
fn note_opcode(module: &Module, note: Note) -> Option<Opcode> {
    let NoteKind::Instruction { opcode, .. } = module.notes[note].kind else { return None };
    Opcode::from_u32(opcode.into())
}
