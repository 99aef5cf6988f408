//! Global variables.
//!
//! An alias, or a global that is outside our subset, is held as an unread function of its name. So it is reported, what
//! it mentions counts as escaped, and it is written back. Whatever mentions it is not read either.

use passproof_ir::{Attribute, Global, Linkage, Place, Symbol, Type, Value};
use rustc_hash::FxHashMap;

use super::Parser;
use super::cursor::Result;
use super::lexer::{Kind, Lexer, Name, Token};
use crate::llvm::role::Role;
use crate::llvm::strings::push_quoted;

pub(super) struct GlobalHeader<'s> {
    global: Global,
    start: Lexer<'s>,
    /// After the type.
    rest: Lexer<'s>,
    is_defined: bool,
    foreign: Option<&'static str>,
}

impl<'s> Parser<'s> {
    pub(super) fn name_global(&mut self, token: Token<'s>, value: Value) -> Result<()> {
        self.globals.insert(token.name(), value).map_or(Ok(()), |_| Err(token.redefined()))
    }

    pub(super) fn declare_global(&mut self, start: Lexer<'s>) -> Result<GlobalHeader<'s>> {
        self.input = start;
        let token = self.input.take();
        self.input.expect(b'=')?;
        let linkage = self.input.eat_known(Linkage::from_name);
        let name = self.intern(token.name().text());
        let global = self.module.add_global(name, Type::I8, Default::default());
        self.module[global].linkage = linkage.unwrap_or(Linkage::External);
        self.name_global(token, global.into())?;
        let foreign = self.attempt(|parser| parser.global_type(global))?;
        let is_defined = !matches!(linkage, Some(Linkage::External | Linkage::ExternWeak));
        Ok(GlobalHeader { global, start, rest: self.input, is_defined, foreign })
    }

    fn global_type(&mut self, global: Global) -> Result<()> {
        self.prefixes()?;
        let space = self.address_space()?.unwrap_or_default();
        let externally_initialized = self.input.eat_word("externally_initialized");
        let constant = match self.input.word() {
            "alias" | "ifunc" => return Err(self.unsupported("an alias")),
            "global" | "constant" => self.input.take().text == "constant",
            _ => return Err(self.input.expected("`global` or `constant`")),
        };
        let ty = self.part_type()?;
        let (pointer, notes) = (self.module.pointer_to(ty, space), self.module.notes.list(self.notes.drain(..)));
        let data = &mut self.module[global];
        *data = passproof_ir::GlobalData { ty, pointer, space, constant, externally_initialized, notes, ..*data };
        Ok(())
    }

    pub(super) fn define_globals(&mut self, mut headers: Vec<GlobalHeader<'s>>) -> Result<()> {
        // Until the stand-ins are made, an alias has a made-up type, so its users must not be read.
        spread_foreign(&mut headers);
        for header in headers.iter_mut().filter(|header| header.foreign.is_none()) {
            header.foreign = self.attempt(|parser| parser.define_global(header))?;
        }
        spread_foreign(&mut headers);
        let mut unread = Vec::new();
        for header in headers {
            let Some(what) = header.foreign else { continue };
            let ty = self.module.types.function(Type::VOID, &[], false);
            let data = &mut self.module[header.global];
            data.removed = true;
            let (name, linkage) = (data.name, data.linkage);
            let func = self.module.add_func(name, ty, linkage);
            self.stand_ins[func] = true;
            self.globals.insert(header.start.token.name(), func.into());
            unread.push((func, header.start, what));
        }
        unread.into_iter().try_for_each(|(func, start, what)| self.keep_unread(func, start, what))
    }

    fn define_global(&mut self, header: &GlobalHeader<'s>) -> Result<()> {
        self.input = header.rest;
        let mut data = self.module[header.global];
        self.notes.extend(&self.module.notes[data.notes]);
        if header.is_defined {
            data.init = Some(self.constant(data.ty)?);
        }
        while self.input.eat(b',') {
            match self.input.token.kind {
                Kind::Metadata => self.attachments()?,
                _ if self.input.word() == "align" => data.align = self.input.align()?,
                Kind::Word => self.clause(data.name)?,
                _ => return Err(self.input.expected("a property of a global")),
            }
        }
        // Without its comma, this is to LLVM an attribute that nothing reads.
        if self.input.word() == "align"
            && let Some(align) = self.input.align()?
        {
            let text = self.intern(&format!("align={}", align.bytes()));
            self.add_attribute(Place::Function, Attribute::Other(text), &[]);
        }
        self.function_attributes(false)?;
        data.notes = self.module.notes.list(self.notes.drain(..));
        self.module[header.global] = data;
        self.input.expect_end()
    }

    /// A word and its argument, on the global or function called `owner`.
    pub(super) fn clause(&mut self, owner: Symbol) -> Result<()> {
        let start = self.input.token.start;
        if self.input.phrase()? == "comdat" {
            // It is named after its owner, whom a pass may rename.
            let mut text = "comdat($".to_owned();
            push_quoted(&mut text, &self.module.symbols[owner]);
            self.keep(Role::Clause, &(text + ")"));
            return Ok(());
        }
        if matches!(self.input.token.kind, Kind::String | Kind::Number) {
            self.input.advance();
        }
        self.keep(Role::Clause, self.input.since(start));
        Ok(())
    }
}

/// Marks the globals that mention, however indirectly, one that is not read.
fn spread_foreign(headers: &mut [GlobalHeader]) {
    let mut work: Vec<usize> = (0..headers.len()).filter(|&index| headers[index].foreign.is_some()).collect();
    if work.is_empty() {
        return;
    }
    let mut users = FxHashMap::<Name, Vec<usize>>::default();
    for (index, header) in headers.iter().enumerate() {
        let mut input = header.rest;
        let tokens = std::iter::repeat_with(|| input.take()).take_while(|token| token.kind != Kind::End);
        tokens
            .filter(|token| token.kind == Kind::Global)
            .for_each(|token| users.entry(token.name()).or_default().push(index));
    }
    while let Some(index) = work.pop() {
        for user in users.remove(&headers[index].start.token.name()).unwrap_or_default() {
            headers[user].foreign.get_or_insert("an alias, or a global that is not read");
            work.push(user);
        }
    }
}
