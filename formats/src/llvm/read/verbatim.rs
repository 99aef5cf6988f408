//! Text that is kept as it is, cut into pieces at each thing that it mentions, so that the writer can rename those.

use passproof_ir::{Func, Type, Unread, Value};

use super::Parser;
use super::cursor::Result;
use super::lexer::{Kind, Lexer};
use crate::llvm::role::Role;

/// Stands for an attribute group that is not defined, and so empty. Leaving it out could give its neighbours a new meaning.
const UNDEFINED_GROUP: &str = "#999999999";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extent {
    /// To the end of the entity.
    Entity,
    /// A specialised metadata node, to its closing parenthesis.
    Node,
    /// To the closing parenthesis, with values as operands.
    DebugRecord,
}

impl<'s> Parser<'s> {
    /// Makes `func` stand for the entity at `input`, which is not read because of `what`.
    pub(super) fn keep_unread(&mut self, func: Func, input: Lexer<'s>, what: &str) -> Result<()> {
        let pieces = self.elsewhere(input, |parser| parser.pieces(Extent::Entity))?;
        let unread =
            Unread { reason: self.intern(what), source: self.module.notes.add(Role::Definition.kind(), &pieces) };
        self.module[func].clear();
        self.module[func].unread = Some(unread);
        Ok(())
    }

    pub(super) fn pieces(&mut self, extent: Extent) -> Result<Vec<Value>> {
        if extent != Extent::Entity {
            let mut ahead = self.input;
            ahead.eat_word("distinct");
            if matches!(ahead.token.kind, Kind::Metadata | Kind::Hash) && !ahead.token.is_numbered() {
                ahead.advance();
            }
            ahead.expect(b'(')?;
        }
        let (mut pieces, mut from, mut depth) = (Vec::new(), self.input.token.start, 0usize);
        loop {
            let token = self.input.token;
            match token.kind {
                Kind::End if extent == Extent::Entity => break,
                Kind::End | Kind::Broken => return Err(self.input.expected("an operand or `)`")),
                Kind::Mark(b'(') => depth += 1,
                Kind::Mark(b')') => depth = depth.saturating_sub(1),
                _ => {}
            }
            let before = self.input.up_to(from);
            if let Some(mention) = self.mention(extent, before)? {
                pieces.extend([self.piece(before), mention]);
                from = self.input.previous_end;
                continue;
            }
            self.input.advance();
            if extent != Extent::Entity && depth == 0 && token.kind == Kind::Mark(b')') {
                break;
            }
        }
        pieces.push(self.piece(self.input.since(from)));
        Ok(pieces)
    }

    fn piece(&mut self, text: &str) -> Value {
        if !text.contains('\r') {
            return Value::Text(self.intern(text));
        }
        let mut lines: Vec<&str> = text.split('\n').collect();
        lines.iter_mut().rev().skip(1).for_each(|line| *line = line.trim_end_matches('\r'));
        Value::Text(self.intern(&lines.join("\n")))
    }

    /// Takes what the current token mentions, if anything. `before` is the text since the last mention.
    fn mention(&mut self, extent: Extent, before: &str) -> Result<Option<Value>> {
        let token = self.input.token;
        let is_field = |name: &str| extent == Extent::Node && before.trim_end().ends_with(name);
        let mention = match token.kind {
            Kind::Metadata if token.is_numbered() => return self.node().map(|node| Some(node.into())),
            Kind::Mark(b'!') if extent == Extent::DebugRecord && self.input.peek().kind == Kind::Mark(b'{') => {
                return self.node().map(|node| Some(node.into()));
            }
            _ if extent == Extent::DebugRecord && token.text != "metadata" && self.input.at_type() => {
                return self.typed_value().map(|(_, value)| Some(value));
            }
            // DXC's debug information names functions and globals with their types, which passes change.
            _ if (is_field("function:") || is_field("variable:")) && self.input.at_type() => {
                let constant = self.typed_constant()?;
                return Ok(Some(self.module.notes.add(Role::Field.kind(), &[constant]).into()));
            }
            Kind::Global => match self.globals.get(&token.name()) {
                Some(&global) => Some(global),
                // Its type is not known, but the writer must know that the name is in use.
                None if token.names_intrinsic() => {
                    let ty = self.module.types.function(Type::VOID, &[], false);
                    Some(self.implicit_function(token, ty).into())
                }
                None => return Err(token.undefined()),
            },
            Kind::Hash if token.is_numbered() => {
                let group = self.groups.get(&token.name()).into_iter().flatten();
                let attributes: Vec<Value> = group.map(|&note| note.into()).collect();
                self.expand(attributes.len() * 2)?;
                Some(if attributes.is_empty() {
                    Value::Text(self.intern(UNDEFINED_GROUP))
                } else {
                    self.module.notes.add(Role::Group.kind(), &attributes).into()
                })
            }
            // A value that shares a struct's name is renamed with it, which does no harm.
            Kind::Local if !token.is_numbered() => self.mentioned_type(token)?.map(Value::Type),
            _ => None,
        };
        Ok(mention.inspect(|_| self.input.advance()))
    }
}
