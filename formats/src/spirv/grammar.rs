//! What the words of an instruction are, by the Khronos grammar.

use std::sync::LazyLock;

use rspirv::grammar::{
    ExtendedInstruction, INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier, ext_inst_table,
};
use spirv::Op as Opcode;

use super::binary::{Instruction, string_words};
use super::enumerants;

pub(super) struct Shape {
    pub opcode: Opcode,
    /// Without `Op`.
    pub name: &'static str,
    pub has_type: bool,
    pub has_result: bool,
    /// The operands after the result.
    pub kinds: &'static [LogicalOperand],
    /// The numbers of operand words that leave room for nothing but ids.
    only_ids: std::ops::RangeInclusive<usize>,
}

static SHAPES: LazyLock<(Vec<u16>, Vec<Shape>)> = LazyLock::new(|| {
    let shapes: Vec<Shape> = INSTRUCTION_TABLE.iter().map(Shape::new).collect();
    let mut places = vec![u16::MAX; shapes.iter().map(|shape| shape.opcode as usize + 1).max().unwrap_or(0)];
    for (place, shape) in shapes.iter().enumerate() {
        places[shape.opcode as usize] = place as u16;
    }
    (places, shapes)
});

impl Shape {
    #[inline]
    pub fn of(opcode: u16) -> Option<&'static Shape> {
        let (places, shapes) = &*SHAPES;
        shapes.get(usize::from(*places.get(usize::from(opcode))?))
    }

    fn new(entry: &'static rspirv::grammar::Instruction<'static>) -> Shape {
        let has = |kind| entry.operands.iter().any(|operand| operand.kind == kind);
        let (has_type, has_result) = (has(OperandKind::IdResultType), has(OperandKind::IdResult));
        let kinds = &entry.operands[usize::from(has_type) + usize::from(has_result)..];
        let required = kinds.iter().filter(|operand| operand.quantifier == OperandQuantifier::One).count();
        let room = |operand: &LogicalOperand| match operand.quantifier {
            OperandQuantifier::ZeroOrMore => usize::from(u16::MAX),
            _ => 1,
        };
        let leading_ids = kinds.iter().take_while(|operand| is_id(operand.kind)).map(room).sum();
        let only_ids = required..=leading_ids;
        Shape { opcode: entry.opcode, name: entry.opname, has_type, has_result, kinds, only_ids }
    }

    #[inline]
    pub fn has_only_ids(&self, words: usize) -> bool {
        self.only_ids.contains(&words)
    }
}

fn is_id(kind: OperandKind) -> bool {
    matches!(kind, OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics)
}

/// Whether it names or decorates an id.
pub(super) fn is_annotation(opcode: Opcode) -> bool {
    opcode.is_annotation() || matches!(opcode, Opcode::Name | Opcode::MemberName)
}

pub(super) const GLSL: &str = "GLSL.std.450";

pub(super) fn is_non_semantic(set: &str) -> bool {
    set.starts_with("NonSemantic.")
}

/// Whether the instructions of an extended set do nothing.
pub(super) fn is_debug_set(set: &str) -> bool {
    is_non_semantic(set) || matches!(set, "DebugInfo" | "OpenCL.DebugInfo.100")
}

pub(super) fn extended(set: &str, number: u32) -> Option<&'static ExtendedInstruction<'static>> {
    ext_inst_table(set)?.lookup_opcode(number)
}

#[derive(Clone, Copy)]
pub(super) enum Field<'w> {
    Id(u32),
    Literal(u32),
    /// Also the number of an extended instruction, the opcode of an `OpSpecConstantOp`, and words of unknown meaning.
    Enumerant(OperandKind, u32),
    Text(&'w [u32]),
    /// A number of the result's type, or of the selector's in a switch.
    Number(&'w [u32]),
}

/// What the grammar alone does not say about an instruction.
#[derive(Clone, Copy, Default)]
pub(super) struct Context<'s> {
    /// The width of the selector of a switch.
    pub selector_words: usize,
    /// The name of the set of an extended instruction.
    pub set: &'s str,
}

/// Replaces `fields` with the operands of `instruction`; `None` if they do not fit its grammar.
pub(super) fn split<'w>(instruction: &Instruction<'w>, context: Context, fields: &mut Vec<Field<'w>>) -> Option<()> {
    let shape = instruction.shape?;
    fields.clear();
    let mut splitter = Splitter { rest: instruction.operands, fields, context, is_open: false };
    if matches!(shape.opcode, Opcode::ExtInst | Opcode::ExtInstWithForwardRefsKHR) {
        splitter.operands(&shape.kinds[..2])?;
        match extended(context.set, instruction.operands[1]).filter(|_| !is_non_semantic(context.set)) {
            Some(entry) => splitter.operands(entry.operands)?,
            None => splitter.operands(&shape.kinds[2..])?,
        }
    } else {
        splitter.operands(shape.kinds)?;
    }
    let Splitter { rest, is_open, .. } = splitter;
    let takes_ids = matches!(shape.opcode, Opcode::DecorateId | Opcode::MemberDecorateIdEXT | Opcode::ExecutionModeId)
        || shape.kinds.last().is_some_and(|last| last.kind == OperandKind::ImageOperands);
    let unexplained =
        |&word| if takes_ids { Field::Id(word) } else { Field::Enumerant(OperandKind::LiteralInteger, word) };
    fields.extend(rest.iter().map(unexplained));
    (rest.is_empty() || is_open).then_some(())
}

struct Splitter<'w, 'f> {
    rest: &'w [u32],
    fields: &'f mut Vec<Field<'w>>,
    context: Context<'f>,
    /// An enumerant was not known, so it may have any parameters.
    is_open: bool,
}

impl<'w> Splitter<'w, '_> {
    fn operands(&mut self, operands: &[LogicalOperand]) -> Option<()> {
        for operand in operands {
            if operand.quantifier == OperandQuantifier::One || !self.rest.is_empty() {
                self.operand(operand.kind)?;
            }
            while operand.quantifier == OperandQuantifier::ZeroOrMore && !self.rest.is_empty() {
                self.operand(operand.kind)?;
            }
        }
        Some(())
    }

    fn take(&mut self, count: usize, field: impl FnOnce(&'w [u32]) -> Field<'w>) -> Option<()> {
        self.fields.push(field(self.rest.split_off(..count.max(1))?));
        Some(())
    }

    fn operand(&mut self, kind: OperandKind) -> Option<()> {
        use OperandKind::*;
        match kind {
            _ if is_id(kind) => self.take(1, |words| Field::Id(words[0])),
            LiteralInteger => self.take(1, |words| Field::Literal(words[0])),
            LiteralString => self.take(string_words(self.rest)?, Field::Text),
            LiteralContextDependentNumber => self.take(self.rest.len(), Field::Number),
            PairIdRefIdRef => self.operand(IdRef).and_then(|()| self.operand(IdRef)),
            PairIdRefLiteralInteger => self.operand(IdRef).and_then(|()| self.operand(LiteralInteger)),
            PairLiteralIntegerIdRef => {
                self.take(self.context.selector_words, Field::Number).and_then(|()| self.operand(IdRef))
            }
            _ => self.enumerant(kind),
        }
    }

    fn enumerant(&mut self, kind: OperandKind) -> Option<()> {
        let word = *self.rest.split_off_first()?;
        self.fields.push(Field::Enumerant(kind, word));
        if kind == OperandKind::LiteralSpecConstantOpInteger {
            let inner = Shape::of(word.try_into().ok()?).filter(|shape| shape.opcode != Opcode::SpecConstantOp)?;
            return self.operands(inner.kinds);
        }
        match enumerants::parameters(kind, word) {
            Some(parameters) => self.operands(&parameters),
            None => {
                self.is_open |= kind != OperandKind::LiteralExtInstInteger;
                Some(())
            }
        }
    }
}
