//! Metadata. Tuples are read into their operands; specialised nodes are kept as text.

use passproof_ir::{ConstKind, Note, NoteKind, Type, Value};

use super::Parser;
use super::cursor::Result;
use super::lexer::{Kind, Lexer};
use super::outline::{Entity, Outline};
use super::verbatim::Extent;
use crate::llvm::role::Role;

impl<'s> Parser<'s> {
    /// Makes an empty note for each numbered node, since nodes can form cycles.
    pub(super) fn declare_nodes(&mut self, outline: &Outline<'s>) -> Result<()> {
        for token in outline.each(Entity::Metadata).map(|input| input.token).filter(|token| token.is_numbered()) {
            let note = self.module.notes.add(Role::Node.kind(), &[]);
            self.module.declared.push(note.into());
            if self.nodes.insert(token.name(), note).is_some() {
                return Err(token.redefined());
            }
        }
        Ok(())
    }

    pub(super) fn define_node(&mut self, input: Lexer<'s>) -> Result<()> {
        self.input = input;
        let token = self.input.take();
        self.input.expect(b'=')?;
        let Some(&note) = self.nodes.get(&token.name()) else {
            let operands = self.tuple()?;
            let note = self.module.notes.add(NoteKind::NamedTuple, &operands);
            self.module.notes[note].name = self.intern(&token.text[1..]);
            self.module.declared.push(note.into());
            return self.input.expect_end();
        };
        let start = self.input;
        let foreign = self.attempt(|parser| {
            let distinct = parser.input.eat_word("distinct");
            let operands = if parser.input.token.kind == Kind::Metadata {
                parser.input = start;
                parser.pieces(Extent::Node)?
            } else {
                parser.module.notes[note].kind = NoteKind::Tuple { distinct };
                parser.tuple()?
            };
            parser.module.notes.set_operands(note, &operands);
            parser.input.expect_end()
        })?;
        if foreign.is_some() {
            let pieces = self.elsewhere(start, |parser| parser.pieces(Extent::Entity))?;
            self.module.notes[note].kind = Role::Node.kind();
            self.module.notes.set_operands(note, &pieces);
        }
        Ok(())
    }

    fn tuple(&mut self) -> Result<Vec<Value>> {
        self.input.expect(b'!')?;
        self.input.expect(b'{')?;
        let mut operands = Vec::new();
        self.list(b'}', |parser| parser.node_operand().map(|operand| operands.push(operand)))?;
        Ok(operands)
    }

    /// What follows the type `metadata` in a call.
    pub(super) fn metadata_argument(&mut self, ty: Type) -> Result<Value> {
        let operand = if self.input.at_type() { self.typed_value()?.1 } else { self.node_operand()? };
        // Metadata is no use of what it names, but the operands of a constant are.
        let is_plain = match operand {
            Value::Const(constant) => self.module.consts.operands(constant).is_empty(),
            _ => matches!(operand, Value::Text(_) | Value::Note(_)),
        };
        if !is_plain {
            return Err(self.unsupported("a value as metadata"));
        }
        Ok(self.module.consts.intern(ty, ConstKind::Metadata, &[operand]).into())
    }

    fn node_operand(&mut self) -> Result<Value> {
        let token = self.input.token;
        match token.kind {
            Kind::Mark(b'!') if self.input.peek().kind == Kind::String => {
                self.input.advance();
                let text = self.input.string()?;
                Ok(Value::Text(self.intern(&text)))
            }
            Kind::Mark(b'!') | Kind::Metadata => self.node().map(Value::Note),
            _ if self.input.eat_word("null") => Ok(Value::Literal(0)),
            _ => self.typed_constant(),
        }
    }

    /// A node's number, or a node written in place.
    pub(super) fn node(&mut self) -> Result<Note> {
        let token = self.input.token;
        let (kind, operands) = match token.kind {
            Kind::Metadata if token.is_numbered() => {
                return self.nodes.get(&self.input.take().name()).copied().ok_or_else(|| token.undefined());
            }
            Kind::Metadata => (Role::InlineNode.kind(), self.nested(|parser| parser.pieces(Extent::Node))?),
            Kind::Mark(b'!') => (NoteKind::Tuple { distinct: false }, self.nested(Parser::tuple)?),
            _ => return Err(self.input.expected("a metadata node")),
        };
        Ok(self.module.notes.add(kind, &operands))
    }

    /// Any number of `!name !node`.
    #[inline]
    pub(super) fn attachments(&mut self) -> Result<()> {
        while self.input.token.kind == Kind::Metadata {
            let name = &self.input.take().text[1..];
            let (name, node) = (self.intern(name), self.node()?);
            self.notes.push(self.module.notes.add(NoteKind::Attachment(name), &[node.into()]));
        }
        Ok(())
    }

    /// The attachments of an instruction, whose first comma may have been taken.
    #[inline]
    pub(super) fn trailing_attachments(&mut self) -> Result<()> {
        loop {
            if self.input.more() {
                return Err(self.input.expected("metadata"));
            }
            if self.input.token.kind != Kind::Metadata {
                return Ok(());
            }
            self.attachments()?;
        }
    }
}
