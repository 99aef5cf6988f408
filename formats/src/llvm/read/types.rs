//! Types.

use passproof_ir::{AddrSpace, FloatEncoding, Type, TypeKind, Value};
use smallvec::SmallVec;

use super::Parser;
use super::cursor::Result;
use super::lexer::{Kind, Lexer, Name, Token};
use super::outline::{Entity, Outline};
use crate::llvm::role::Role;
use crate::{ErrorKind, limits};

/// The most `*` and parameter lists that may follow one type.
const SUFFIXES: usize = 16;

#[derive(Clone, Copy)]
pub(super) enum NamedType<'s> {
    /// A struct whose body, there, has not been read.
    Declared(Type, Lexer<'s>),
    Reading(Type),
    /// With the first thing that it holds from outside our subset.
    Struct(Type, Option<&'static str>),
    /// Another spelling of the type there.
    Alias(Lexer<'s>),
}

#[inline]
fn common_type(word: &str) -> Option<Type> {
    Some(match word {
        "i32" => Type::I32,
        "float" => Type::F32,
        "i1" => Type::BOOL,
        "i64" => Type::I64,
        "void" => Type::VOID,
        "i8" => Type::I8,
        "i16" => Type::I16,
        "double" => Type::F64,
        "half" => Type::F16,
        _ => return None,
    })
}

fn rare_type(word: &str) -> Option<TypeKind> {
    Some(match word {
        "bfloat" => TypeKind::Float { bits: 16, encoding: FloatEncoding::BFloat },
        "token" => TypeKind::Token,
        "metadata" => TypeKind::Metadata,
        _ => return None,
    })
}

fn int_width(word: &str) -> Option<u32> {
    word.strip_prefix('i')?.parse().ok().filter(|&bits| bits > 0)
}

fn foreign_type(word: &str) -> Option<&'static str> {
    match word {
        "fp128" | "x86_fp80" | "ppc_fp128" => Some("a float of more than 64 bits"),
        "x86_amx" | "x86_mmx" => Some("an x86 register type"),
        "label" => Some("a label as a value"),
        _ => int_width(word).filter(|&bits| bits > 128).map(|_| "an integer of more than 128 bits"),
    }
}

impl Lexer<'_> {
    pub(super) fn at_type(&self) -> bool {
        let word = self.word();
        matches!(self.token.kind, Kind::Local | Kind::Mark(b'<' | b'[' | b'{'))
            || matches!(word, "ptr" | "target")
            || common_type(word).is_some()
            || int_width(word).is_some()
            || rare_type(word).is_some()
            || foreign_type(word).is_some()
    }

    pub(super) fn at_struct(&self) -> bool {
        self.at(b'{') || self.at(b'<') && self.peek().kind == Kind::Mark(b'{')
    }
}

impl<'s> Parser<'s> {
    pub(super) fn named_types(&mut self, outline: &Outline<'s>) -> Result<()> {
        for mut input in outline.each(Entity::Type) {
            let token = input.take();
            input.expect(b'=')?;
            input.expect_word("type")?;
            let named = if input.at_struct() || input.word() == "opaque" {
                let ty = self.module.types.declare();
                let name = match token.name() {
                    Name::Number(number) => self.intern(&number.to_string()),
                    Name::Text(text) => self.intern(&text),
                };
                self.module.types.set_name(ty, name);
                self.module.declared.push(ty.into());
                NamedType::Declared(ty, input)
            } else {
                NamedType::Alias(input)
            };
            if self.types.insert(token.name(), named).is_some() {
                return Err(token.redefined());
            }
        }
        for input in outline.each(Entity::Type) {
            self.elsewhere(input, Parser::named_type)?;
        }
        Ok(())
    }

    /// A type that is outside our subset is opaque, and sets [`Parser::foreign`].
    #[inline]
    pub(super) fn ty(&mut self) -> Result<Type> {
        let ty = match self.input.eat_known(common_type) {
            Some(ty) => ty,
            None if matches!(self.input.token.kind, Kind::Mark(b'<' | b'[')) => self.bracketed_type()?,
            None => self.nested(Parser::other_type)?,
        };
        if self.at_type_suffix() { self.suffixes(ty) } else { Ok(ty) }
    }

    /// Vector and array types are most of a shader's tokens, so each spelling is read only once.
    fn bracketed_type(&mut self) -> Result<Type> {
        let text = self.input.short_brackets();
        if let Some((text, &ty)) = text.and_then(|text| self.known_types.get_key_value(text)) {
            self.input.pass(text);
            return Ok(ty);
        }
        let ty = self.nested(Parser::other_type)?;
        self.known_types.extend(text.filter(|_| self.foreign.is_none()).map(|text| (text, ty)));
        Ok(ty)
    }

    #[inline]
    fn at_type_suffix(&self) -> bool {
        matches!(self.input.token.kind, Kind::Mark(b'*' | b'(')) || self.input.token.text == "addrspace"
    }

    fn suffixes(&mut self, mut ty: Type) -> Result<Type> {
        for _ in 0..SUFFIXES {
            if self.input.eat(b'(') {
                ty = self.nested(|parser| parser.function_type(ty, |_, _, _| Ok(())))?;
            } else {
                let space = self.address_space()?.unwrap_or_default();
                self.input.expect(b'*')?;
                ty = self.module.pointer_to(ty, space);
            }
            if !self.at_type_suffix() {
                return Ok(ty);
            }
        }
        Err(self.input.token.error(ErrorKind::Limit, format!("a pointer has more than {SUFFIXES} levels")))
    }

    /// The parameters after `(`. `details` reads what follows the type of each.
    pub(super) fn function_type(
        &mut self,
        result: Type,
        mut details: impl FnMut(&mut Self, u32, Type) -> Result<()>,
    ) -> Result<Type> {
        let (mut params, mut variadic) = (SmallVec::<[Type; 8]>::new(), false);
        self.list(b')', |parser| {
            if parser.input.eat_word("...") {
                variadic = true;
                return if parser.input.at(b')') { Ok(()) } else { Err(parser.input.expected("`)`")) };
            }
            let ty = parser.part_type()?;
            params.push(ty);
            details(parser, params.len() as u32 - 1, ty)
        })?;
        Ok(self.module.types.function(result, &params, variadic))
    }

    /// A type that values can have.
    #[inline]
    pub(super) fn part_type(&mut self) -> Result<Type> {
        let (token, ty) = (self.input.token, self.ty()?);
        match self.module.types.kind(ty) {
            TypeKind::Void | TypeKind::Function { .. } => Err(token.invalid("no value can have this type")),
            _ => Ok(ty),
        }
    }

    /// `addrspace(N)`, if it is there.
    #[inline]
    pub(super) fn address_space(&mut self) -> Result<Option<AddrSpace>> {
        if !self.input.eat_word("addrspace") {
            return Ok(None);
        }
        self.input.expect(b'(')?;
        let space = match self.input.token.kind {
            Kind::String => {
                let letter = self.input.raw_string()?;
                self.layout_space(letter)
            }
            _ => AddrSpace(self.input.number()?),
        };
        self.input.expect(b')').map(|()| Some(space))
    }

    /// The address space that the layout gives for allocas (`A`), globals (`G`) or code (`P`).
    pub(super) fn layout_space(&self, letter: &str) -> AddrSpace {
        let mut parts = self.module.layout().text().split('-');
        AddrSpace(parts.find_map(|part| part.strip_prefix(letter)?.parse().ok()).unwrap_or(0))
    }

    fn other_type(&mut self) -> Result<Type> {
        let token = self.input.token;
        let ty = match token.kind {
            Kind::Word => return self.word_type(),
            Kind::Local => return self.named_type(),
            _ if self.input.at_struct() => {
                let (members, packed) = self.struct_body()?;
                self.module.types.structure(&members, packed)
            }
            Kind::Mark(b'<') => self.vector_type()?,
            Kind::Mark(b'[') => {
                self.input.advance();
                let (len, element) = self.sequence(b']')?;
                self.module.types.array(element, len)
            }
            _ => return Err(self.input.expected("a type")),
        };
        self.within_depth(ty)
    }

    fn within_depth(&self, ty: Type) -> Result<Type> {
        if self.module.types.depth(ty) > limits::NESTING { Err(self.too_deep()) } else { Ok(ty) }
    }

    fn word_type(&mut self) -> Result<Type> {
        if self.input.eat_word("ptr") {
            return Ok(self.address_space()?.map_or(Type::PTR, |space| self.module.types.pointer(space)));
        }
        let start = self.input.token.start;
        if self.input.eat_word("target") {
            self.target_type()
        } else if let Some(kind) = self.input.eat_known(rare_type) {
            Ok(self.module.types.intern(kind))
        } else if let Some(what) = self.input.eat_known(foreign_type) {
            Ok(self.foreign_type(start, what))
        } else {
            let bits = self.input.expect_known("a type", int_width)?;
            Ok(self.module.types.int(bits))
        }
    }

    fn foreign_type(&mut self, start: usize, what: &'static str) -> Type {
        self.foreign.get_or_insert(what);
        let text = self.intern(self.input.since(start));
        self.opaque_type(Role::Type, vec![Value::Text(text)])
    }

    fn opaque_type(&mut self, role: Role, operands: Vec<Value>) -> Type {
        let module = &mut self.module;
        *self.opaque_types.entry(operands).or_insert_with_key(|operands| {
            let note = module.notes.add(role.kind(), operands);
            match **operands {
                // Unlike other target types, this one has a size of its own.
                [Value::Text(name), Value::Literal(len)]
                    if matches!(&module.symbols[name], "dx.Padding" | "spirv.Padding") =>
                {
                    let ty = module
                        .types
                        .distinct(TypeKind::Array { element: Type::I8, len: len.into(), length: None }, &[]);
                    let notes = module.notes.list([note]);
                    module.annotate_type(ty, notes);
                    ty
                }
                _ => module.types.intern(TypeKind::Opaque(note)),
            }
        })
    }

    fn target_type(&mut self) -> Result<Type> {
        self.input.expect(b'(')?;
        let name = self.input.string()?;
        let mut operands = vec![Value::Text(self.intern(&name))];
        while self.input.eat(b',') {
            let is_number = self.input.token.kind == Kind::Number;
            operands.push(if is_number { Value::Literal(self.input.number()?) } else { self.ty()?.into() });
        }
        self.input.expect(b')')?;
        Ok(self.opaque_type(Role::TargetType, operands))
    }

    fn sequence(&mut self, close: u8) -> Result<(u64, Type)> {
        let len = self.input.number()?;
        self.input.expect_word("x")?;
        let element = self.part_type()?;
        self.input.expect(close).map(|()| (len, element))
    }

    fn vector_type(&mut self) -> Result<Type> {
        let token = self.input.take();
        let scalable = self.input.eat_word("vscale");
        if scalable {
            self.input.expect_word("x")?;
        }
        let (len, element) = self.sequence(b'>')?;
        if len == 0 || self.module.types.part_count(element).is_some() {
            Err(token.invalid("a vector must have at least one lane, and its lanes must be scalars"))
        } else if scalable {
            Ok(self.foreign_type(token.start, "a scalable vector"))
        } else if len > limits::LANES.into() {
            Ok(self.foreign_type(token.start, "a vector of too many lanes"))
        } else {
            Ok(self.module.types.vector(element, len as u32))
        }
    }

    /// What `item` reads between the brackets of a struct, and whether they are those of a packed one.
    pub(super) fn struct_list(&mut self, item: impl FnMut(&mut Self) -> Result<()>) -> Result<bool> {
        let packed = self.input.eat(b'<');
        self.input.expect(b'{')?;
        self.list(b'}', item)?;
        if packed {
            self.input.expect(b'>')?;
        }
        Ok(packed)
    }

    fn struct_body(&mut self) -> Result<(SmallVec<[Type; 8]>, bool)> {
        let mut members = SmallVec::new();
        let packed = self.struct_list(|parser| parser.part_type().map(|member| members.push(member)))?;
        Ok((members, packed))
    }

    /// A struct's body is read when it is first held by value, since its size is needed then.
    fn named_type(&mut self) -> Result<Type> {
        let token = self.input.take();
        let named = *self.types.get(&token.name()).ok_or_else(|| token.undefined())?;
        let (ty, foreign) = match named {
            NamedType::Alias(input) => return self.elsewhere(input, Parser::aliased_type),
            NamedType::Declared(ty, _) | NamedType::Reading(ty) | NamedType::Struct(ty, _) if self.at_type_suffix() => {
                (ty, None)
            }
            NamedType::Struct(ty, foreign) => (ty, foreign),
            NamedType::Reading(_) => return Err(token.invalid(format!("`{}` contains itself", token.shown()))),
            NamedType::Declared(ty, input) => {
                self.types.insert(token.name(), NamedType::Reading(ty));
                let outer = self.foreign.take();
                self.elsewhere(input, |parser| parser.define_struct(ty))?;
                let foreign = std::mem::replace(&mut self.foreign, outer);
                self.types.insert(token.name(), NamedType::Struct(ty, foreign));
                (ty, foreign)
            }
        };
        self.foreign = self.foreign.or(foreign);
        Ok(ty)
    }

    /// The type that has the name in `token`, if there is one.
    pub(super) fn mentioned_type(&mut self, token: Token<'s>) -> Result<Option<Type>> {
        match self.types.get(&token.name()).copied() {
            Some(NamedType::Declared(ty, _) | NamedType::Reading(ty) | NamedType::Struct(ty, _)) => Ok(Some(ty)),
            Some(NamedType::Alias(input)) => self.elsewhere(input, Parser::aliased_type).map(Some),
            None => Ok(None),
        }
    }

    fn aliased_type(&mut self) -> Result<Type> {
        let start = self.input.token.start;
        let ty = self.ty()?;
        self.expand(self.input.since(start).len() + 64)?;
        self.input.expect_end().map(|()| ty)
    }

    fn define_struct(&mut self, ty: Type) -> Result<()> {
        if !self.input.eat_word("opaque") {
            let (members, packed) = self.struct_body()?;
            self.module.types.define(ty, TypeKind::Struct { packed }, &members);
            self.within_depth(ty)?;
        }
        self.input.expect_end()
    }
}
