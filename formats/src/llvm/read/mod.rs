//! The reader.
//!
//! Anything may be used before it is defined, so the entities are first found ([`outline`]) and then read by kind:
//! types, then the headers of globals and functions, then initializers, metadata and bodies. A function or global that
//! uses something outside our subset is kept as text ([`verbatim`]), and the rest of the file is still read.

mod attributes;
mod body;
mod call;
mod constants;
mod cursor;
mod functions;
mod globals;
mod instruction;
mod lexer;
mod locals;
mod metadata;
mod outline;
mod types;
mod verbatim;

use std::borrow::Cow;
use std::sync::Arc;

use passproof_ir::{DataLayout, Dialect, Func, Module, Note, SecondaryMap, Symbol, Type, Value};
use rustc_hash::FxHashMap;

use self::cursor::{Failure, Result};
use self::lexer::{Kind, Lexer, Name};
use self::locals::Locals;
use self::outline::{Entity, Outline};
use self::types::NamedType;
use super::intrinsics::Meaning;
use super::role::Role;
use crate::{ErrorKind, Position, ReadError, ReadOptions, limits};

pub(crate) fn read(bytes: &[u8], options: &ReadOptions) -> std::result::Result<Module, ReadError> {
    // Checking is several times as fast as converting, even when nothing needs to change.
    let source = str::from_utf8(bytes).map_or_else(|_| String::from_utf8_lossy(bytes), Cow::Borrowed);
    let text = source.trim_start_matches('\u{feff}');
    if let Some(cause) = other_kind(bytes, text) {
        return Err(ReadError::new(ErrorKind::WrongKind, cause));
    }
    read_module(&source, source.len() - text.len(), options).map_err(|failure| {
        let Failure { kind, message, bytes } = *failure;
        let line = memchr::memchr_iter(b'\n', &source.as_bytes()[..bytes.start]).count() + 1;
        ReadError::new(kind, message).at(Position::Text { line, bytes })
    })
}

fn other_kind(bytes: &[u8], text: &str) -> Option<&'static str> {
    Some(match bytes {
        _ if text.trim_start().is_empty() => "the file is empty",
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..] => {
            "this is LLVM bitcode, not text; llvm-dis converts it"
        }
        [3, 2, 0x23, 7, ..] | [7, 0x23, 2, 3, ..] => "this is a SPIR-V binary, not LLVM IR",
        [b'D', b'X', b'B', b'C', ..] => "this is a compiled shader, not text; dxc -dumpbin converts it",
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => "the file is UTF-16; save it as UTF-8",
        _ if memchr::memchr(0, bytes).is_some() => "this is a binary file, not LLVM IR text",
        _ if Lexer::new(text, 0).word() == "OpCapability" => "this is SPIR-V assembly, not LLVM IR",
        _ => return None,
    })
}

fn read_module(source: &str, start: usize, options: &ReadOptions) -> Result<Module> {
    let outline = Outline::new(source, start)?;
    let mut parser = Parser::new(empty_module(&outline, options)?);
    for input in outline.each(Entity::Line) {
        parser.line(input)?;
    }
    parser.named_types(&outline)?;
    parser.declare_nodes(&outline)?;
    for input in outline.each(Entity::Attributes) {
        parser.attribute_group(input)?;
    }
    let globals: Vec<_> =
        outline.each(Entity::Global).map(|input| parser.declare_global(input)).collect::<Result<_>>()?;
    let functions: Vec<_> = outline.each(Entity::Function).map(|input| parser.header(input)).collect::<Result<_>>()?;
    parser.define_globals(globals)?;
    for input in outline.each(Entity::Metadata) {
        parser.define_node(input)?;
    }
    for header in functions {
        parser.define_function(header)?;
    }
    Ok(parser.module)
}

/// A module for the file's target.
fn empty_module(outline: &Outline, options: &ReadOptions) -> Result<Module> {
    let [mut triple, mut layout] =
        [&options.triple, &options.datalayout].map(|it| Cow::from(it.as_deref().unwrap_or("")));
    let mut layout_token = Lexer::new("", 0).token;
    for mut input in outline.each(Entity::Target) {
        input.advance();
        let is_triple = input.eat_word("triple");
        if !is_triple {
            input.expect_word("datalayout")?;
        }
        input.expect(b'=')?;
        match (input.token, input.string()?) {
            (_, text) if text.is_empty() => {}
            (_, text) if is_triple => triple = text,
            stated => (layout_token, layout) = stated,
        }
        input.expect_end()?;
    }
    let parsed =
        DataLayout::parse(&layout).map_err(|error| layout_token.error(ErrorKind::Syntax, error.to_string()))?;
    let mut module = Module::new(outline.dialect(&triple, &layout), Arc::new(parsed));
    module.triple = module.symbols.intern(&triple);
    Ok(module)
}

struct Parser<'s> {
    input: Lexer<'s>,
    module: Module,
    types: FxHashMap<Name<'s>, NamedType<'s>>,
    /// Opaque types, by the operands of the note that spells them.
    opaque_types: FxHashMap<Vec<Value>, Type>,
    known_types: FxHashMap<&'s str, Type>,
    known_constants: FxHashMap<(Type, &'s str), Value>,
    globals: FxHashMap<Name<'s>, Value>,
    /// The intrinsics that are called without a declaration: one for each signature that a name is called with.
    undeclared: FxHashMap<(Symbol, Type), Func>,
    meanings: SecondaryMap<Func, Meaning>,
    /// The unread functions that stand for an alias or for a global outside our subset.
    stand_ins: SecondaryMap<Func, bool>,
    nodes: FxHashMap<Name<'s>, Note>,
    groups: FxHashMap<Name<'s>, Vec<Note>>,
    locals: Locals<'s>,
    /// The operands and notes of the instruction or entity being read.
    operands: Vec<Value>,
    notes: Vec<Note>,
    /// The first thing outside our subset in the entity being read.
    foreign: Option<&'static str>,
    depth: u32,
    expansion: usize,
}

impl<'s> Parser<'s> {
    fn new(module: Module) -> Parser<'s> {
        Parser {
            input: Lexer::new("", 0),
            module,
            types: FxHashMap::default(),
            opaque_types: FxHashMap::default(),
            known_types: FxHashMap::default(),
            known_constants: FxHashMap::default(),
            globals: FxHashMap::default(),
            undeclared: FxHashMap::default(),
            meanings: SecondaryMap::new(),
            stand_ins: SecondaryMap::new(),
            nodes: FxHashMap::default(),
            groups: FxHashMap::default(),
            locals: Locals::default(),
            operands: Vec::new(),
            notes: Vec::new(),
            foreign: None,
            depth: 0,
            expansion: 0,
        }
    }

    fn line(&mut self, mut input: Lexer<'s>) -> Result<()> {
        let first = input.take();
        if first.text == "module" {
            input.expect_word("asm")?
        } else {
            input.expect(b'=')?
        }
        if first.kind == Kind::Comdat {
            input.expect_word("comdat")?;
            input.expect_kind(Kind::Word, "a kind of comdat")?;
        } else {
            input.raw_string()?;
        }
        let note = self.text_note(Role::Line, input.since(first.start));
        self.module.declared.push(note.into());
        input.expect_end()
    }

    fn is_dxc(&self) -> bool {
        self.module.dialect == Dialect::Dxc
    }

    #[inline]
    fn intern(&mut self, text: &str) -> Symbol {
        self.module.symbols.intern(text)
    }

    fn text_note(&mut self, role: Role, text: &str) -> Note {
        let text = self.intern(text);
        self.module.notes.add(role.kind(), &[Value::Text(text)])
    }

    /// Keeps `text` among the notes of what is being read.
    fn keep(&mut self, role: Role, text: &str) {
        let note = self.text_note(role, text);
        self.notes.push(note);
    }

    /// Reads the items of a list up to and including `close`.
    #[inline]
    fn list(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        if self.input.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.input.eat(b',') {
                return self.input.expect(close);
            }
        }
    }

    /// Reads from another place, and comes back.
    fn elsewhere<T>(&mut self, input: Lexer<'s>, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let here = std::mem::replace(&mut self.input, input);
        let result = read(self);
        self.input = here;
        result
    }

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= limits::NESTING {
            return Err(self.too_deep());
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    #[cold]
    fn too_deep(&self) -> Box<Failure> {
        self.input.token.error(ErrorKind::Limit, format!("this is nested more than {} deep", limits::NESTING))
    }

    /// Accounts for a shorthand that takes `bytes` when it is written out.
    fn expand(&mut self, bytes: usize) -> Result<()> {
        self.expansion += bytes;
        if self.expansion > limits::EXPANSION_BYTES {
            let message = format!("the file's shorthands expand to over {} MiB", limits::EXPANSION_BYTES >> 20);
            return Err(self.input.token.error(ErrorKind::Limit, message));
        }
        Ok(())
    }

    /// Gives up on the entity being read, because of `what`.
    #[cold]
    fn unsupported(&mut self, what: &'static str) -> Box<Failure> {
        self.foreign.get_or_insert(what);
        self.input.token.error(ErrorKind::Unsupported, format!("{what} is not supported here"))
    }

    /// Reads part of an entity, and gives the first thing in it that is outside our subset. What follows such a thing
    /// may be misread, so errors after it do not count.
    fn attempt(&mut self, read: impl FnOnce(&mut Self) -> Result<()>) -> Result<Option<&'static str>> {
        self.foreign = None;
        self.notes.clear();
        match read(self) {
            Err(failure) if self.foreign.is_none() || failure.kind == ErrorKind::Limit => Err(failure),
            _ => Ok(self.foreign),
        }
    }

    #[cold]
    fn type_text(&self, ty: Type) -> String {
        super::write::type_text(&self.module, ty)
    }
}
