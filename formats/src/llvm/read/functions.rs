//! The headers of functions.

use passproof_ir::{Func, Linkage, Place, Type};

use super::Parser;
use super::attributes::is_clause;
use super::cursor::Result;
use super::lexer::{Kind, Lexer, Token};
use crate::llvm::role::Role;

pub(super) struct Header<'s> {
    func: Func,
    start: Lexer<'s>,
    /// After the attributes.
    rest: Lexer<'s>,
    params: Vec<Option<Token<'s>>>,
    /// The first thing in the signature that is outside our subset.
    foreign: Option<&'static str>,
}

impl<'s> Parser<'s> {
    /// Reads as much as mentions no other global or function.
    pub(super) fn header(&mut self, start: Lexer<'s>) -> Result<Header<'s>> {
        (self.input, self.foreign) = (start, None);
        self.notes.clear();
        let is_defined = self.input.take().text == "define";
        self.attachments()?;
        let linkage = self.input.eat_known(Linkage::from_name).unwrap_or(Linkage::External);
        self.prefixes()?;
        self.value_attributes(Place::Return, Type::VOID)?;
        let result = self.ty()?;
        let name = self.input.expect_kind(Kind::Global, "the name of a function")?;
        self.input.expect(b'(')?;
        let mut params = Vec::new();
        let ty = self.function_type(result, |parser, index, ty| {
            parser.value_attributes(Place::Param(index), ty)?;
            params.push((parser.input.token.kind == Kind::Local).then(|| parser.input.take()));
            Ok(())
        })?;
        let func = self.declare_function(name, ty, linkage)?;
        if let word @ ("unnamed_addr" | "local_unnamed_addr") = self.input.word() {
            self.input.advance();
            self.keep(Role::Suffix, word);
        }
        let space = self.address_space()?.unwrap_or(self.module.layout().program_space);
        self.module[func].pointer = self.module.pointer_to(ty, space);
        self.function_attributes(is_defined)?;
        self.module[func].notes = self.module.notes.list(self.notes.drain(..));
        Ok(Header { func, start, rest: self.input, params, foreign: self.foreign.filter(|_| is_defined) })
    }

    pub(super) fn define_function(&mut self, header: Header<'s>) -> Result<()> {
        self.enter(header.func);
        let foreign = match header.foreign {
            None => self.attempt(|parser| parser.rest_of_function(&header))?,
            foreign => foreign,
        };
        foreign.map_or(Ok(()), |what| self.keep_unread(header.func, header.start, what))
    }

    fn rest_of_function(&mut self, header: &Header<'s>) -> Result<()> {
        self.input = header.rest;
        self.notes.extend(&self.module.notes[self.module[header.func].notes]);
        while is_clause(self.input.word()) {
            match self.input.word() {
                "personality" => return Err(self.unsupported("exception handling")),
                "prefix" | "prologue" => return Err(self.unsupported("data in front of a function")),
                _ => self.clause(self.function().name)?,
            }
            self.function_attributes(false)?;
        }
        self.attachments()?;
        self.module[header.func].notes = self.module.notes.list(self.notes.drain(..));
        for (index, &name) in (0..).zip(&header.params) {
            self.define_param(name, index)?;
        }
        if header.start.word() == "define" {
            self.body()?;
        }
        self.input.expect_end()
    }
}
