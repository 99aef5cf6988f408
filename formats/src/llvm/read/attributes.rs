//! Attributes. Those that the IR does not model are kept as text, so new ones need no change here.

use passproof_ir::{Access, Attribute, MemoryEffects, NoteKind, Place, Type, Value};

use super::Parser;
use super::constants::begins_constant;
use super::cursor::Result;
use super::instruction::{foreign_instruction, operation};
use super::lexer::{Kind, Lexer};
use crate::ErrorKind;
use crate::llvm::role::Role;
use crate::llvm::words::{ACCESSES, FLOAT_CLASSES, lookup};

/// Whether `word` stands between a linkage and the attributes of the result, or the kind of a global.
fn is_prefix(word: &str) -> bool {
    const TARGETS: [&str; 9] = ["amdgpu_", "spir_", "ptx_", "x86_", "arm_", "aarch64_", "riscv_", "intel_", "avr_"];
    matches!(word, "dso_local" | "dso_preemptable" | "default" | "hidden" | "protected" | "dllimport" | "dllexport")
        || matches!(word, "thread_local" | "unnamed_addr" | "local_unnamed_addr")
        || word.ends_with("cc")
        || word.strip_prefix("cc").is_some_and(|number| number.parse::<u32>().is_ok())
        || TARGETS.iter().any(|target| word.starts_with(target))
}

/// Whether `word` begins a clause after the attributes of a function.
pub(super) fn is_clause(word: &str) -> bool {
    matches!(word, "section" | "partition" | "comdat" | "align" | "gc" | "prefix" | "prologue" | "personality")
}

fn plain_attribute(word: &str) -> Option<Attribute> {
    Some(match word {
        "noundef" => Attribute::NoUndef,
        "nonnull" => Attribute::NonNull,
        "noalias" => Attribute::NoAlias,
        "returned" => Attribute::Returned,
        "readnone" => Attribute::ReadNone,
        "readonly" => Attribute::ReadOnly,
        "writeonly" => Attribute::WriteOnly,
        "noreturn" => Attribute::NoReturn,
        "willreturn" => Attribute::WillReturn,
        "convergent" => Attribute::Convergent,
        _ => return None,
    })
}

/// The text between the parentheses of a phrase.
fn arguments(phrase: &str) -> Option<&str> {
    phrase.split_once('(')?.1.strip_suffix(')')
}

fn memory_effects(phrase: &str) -> Option<MemoryEffects> {
    let (mut default, mut stated, mut extra) = (Access::empty(), [None; 2], [Access::empty(); 2]);
    for part in arguments(phrase)?.split(',') {
        let (location, access) = part.split_once(':').unwrap_or(("", part));
        let access = lookup(&ACCESSES, access.trim())?;
        match location.trim() {
            "" => default = access,
            "argmem" => stated[0] = Some(access),
            "inaccessiblemem" => stated[1] = Some(access),
            // The finer locations count toward the one that LLVM split them from.
            target if target.starts_with("target_mem") => extra[0] |= access,
            _ => extra[1] |= access,
        }
    }
    let [arguments, inaccessible] = stated.map(|access| access.unwrap_or(default));
    Some(MemoryEffects { arguments, inaccessible: inaccessible | extra[0], other: default | extra[1] })
}

fn float_classes(phrase: &str) -> Option<u16> {
    let class = |word: &str| lookup(&FLOAT_CLASSES, word).or_else(|| word.parse().ok().filter(|&mask| mask <= 0x3ff));
    arguments(phrase)?.split_whitespace().try_fold(0, |mask, word| Some(mask | class(word)?))
}

impl<'s> Parser<'s> {
    pub(super) fn attribute_group(&mut self, input: Lexer<'s>) -> Result<()> {
        self.input = input;
        self.input.advance();
        let token = self.input.expect_kind(Kind::Hash, "the number of an attribute group")?;
        self.input.expect(b'=')?;
        self.input.expect(b'{')?;
        while !self.input.eat(b'}') {
            self.attribute(Place::Function, Type::VOID)?;
        }
        // As in LLVM, the last definition of a number counts.
        self.groups.insert(token.name(), std::mem::take(&mut self.notes));
        self.input.expect_end()
    }

    pub(super) fn prefixes(&mut self) -> Result<()> {
        while !self.input.at_type() && is_prefix(self.input.word()) {
            let start = self.input.token.start;
            if self.input.phrase()? == "cc" {
                self.input.number::<u32>()?;
            }
            self.keep(Role::Prefix, self.input.since(start));
        }
        Ok(())
    }

    /// The attributes of a result, parameter or argument of type `ty`.
    #[inline]
    pub(super) fn value_attributes(&mut self, place: Place, ty: Type) -> Result<()> {
        loop {
            match (self.input.token.kind, self.input.word()) {
                (Kind::Word, word) if self.input.at_type() || begins_constant(word) || word == "addrspace" => {
                    return Ok(());
                }
                (Kind::Word | Kind::String, _) => self.attribute(place, ty)?,
                _ => return Ok(()),
            }
        }
    }

    /// Unless a body is to follow, only its line tells an unfamiliar attribute from a misspelt instruction.
    pub(super) fn function_attributes(&mut self, before_body: bool) -> Result<()> {
        loop {
            let (token, word) = (self.input.token, self.input.word());
            match token.kind {
                // LLVM takes a group that is not defined as empty.
                Kind::Hash if token.is_numbered() => {
                    let group = self.groups.get(&self.input.take().name()).map_or(&[][..], Vec::as_slice);
                    let count = group.len();
                    self.notes.extend(group);
                    self.expand(count)?;
                }
                Kind::Word
                    if !before_body
                        && self.input.starts_line()
                        && plain_attribute(word).is_none()
                        && !matches!(word, "nounwind" | "memory") =>
                {
                    return Ok(());
                }
                Kind::Word if is_clause(word) || operation(word).is_some() || foreign_instruction(word).is_some() => {
                    return Ok(());
                }
                Kind::Word | Kind::String => self.attribute(Place::Function, Type::VOID)?,
                _ => return Ok(()),
            }
        }
    }

    pub(super) fn add_attribute(&mut self, place: Place, attribute: Attribute, operands: &[Value]) {
        self.notes.push(self.module.notes.add(NoteKind::Attribute(place, attribute), operands));
    }

    fn attribute(&mut self, place: Place, ty: Type) -> Result<()> {
        let token = self.input.token;
        let malformed =
            || token.error(ErrorKind::Syntax, format!("the arguments of `{}` are not understood", token.text));
        let attribute = match self.input.word() {
            word if let Some(attribute) = plain_attribute(word) => {
                self.input.advance();
                attribute
            }
            "align" if place != Place::Function => Attribute::Align(self.input.align()?.ok_or_else(malformed)?),
            "dereferenceable" => Attribute::Dereferenceable(self.sized_attribute()?),
            "dereferenceable_or_null" => Attribute::DereferenceableOrNull(self.sized_attribute()?),
            "nofpclass" => Attribute::NoFpClass(float_classes(self.input.phrase()?).ok_or_else(malformed)?),
            "memory" => {
                let phrase = self.input.phrase()?;
                let (effects, text) = (memory_effects(phrase).ok_or_else(malformed)?, self.intern(phrase));
                self.add_attribute(place, Attribute::Memory(effects), &[Value::Text(text)]);
                return Ok(());
            }
            "range" => return self.range(place),
            "byval" | "byref" | "sret" | "inalloca" | "preallocated" | "elementtype" => self.typed_attribute(ty)?,
            _ => self.other_attribute(place)?,
        };
        self.add_attribute(place, attribute, &[]);
        Ok(())
    }

    fn sized_attribute(&mut self) -> Result<u64> {
        self.input.advance();
        self.input.argument()
    }

    fn range(&mut self, place: Place) -> Result<()> {
        let start = self.input;
        self.input.advance();
        self.input.expect(b'(')?;
        let ty = self.ty()?;
        if self.module.types.int_bits(ty).is_none() {
            self.input = start;
            return self.other_attribute(place).map(|attribute| self.add_attribute(place, attribute, &[]));
        }
        let low = self.literal(ty)?;
        self.input.expect(b',')?;
        let high = self.literal(ty)?;
        self.add_attribute(place, Attribute::Range, &[low, high]);
        self.input.expect(b')')
    }

    /// With typed pointers the type goes without saying.
    fn typed_attribute(&mut self, pointer: Type) -> Result<Attribute> {
        let word = self.input.take().text;
        let mut ty = self.module.types.pointee(pointer);
        if self.input.eat(b'(') {
            ty = Some(self.ty()?);
            self.input.expect(b')')?;
        }
        Ok(match ty {
            Some(ty) if word == "byval" => Attribute::ByVal(ty),
            Some(ty) => Attribute::OtherTyped(self.intern(word), ty),
            None => return Err(self.input.expected("a type in parentheses")),
        })
    }

    fn other_attribute(&mut self, place: Place) -> Result<Attribute> {
        let token = self.input.token;
        if !matches!(token.kind, Kind::Word | Kind::String) {
            return Err(self.input.expected("an attribute"));
        }
        let phrase = self.input.phrase()?;
        let text = match arguments(phrase) {
            _ if self.input.eat(b'=') => match self.input.token.kind {
                Kind::String | Kind::Number => &format!("{phrase}={}", self.input.take().text),
                _ => return Err(self.input.expected("a string or a number")),
            },
            // Function attributes are written in groups, which spell this one differently.
            Some(bytes) if token.text == "alignstack" && place == Place::Function => &format!("alignstack={bytes}"),
            _ => phrase,
        };
        Ok(Attribute::Other(self.intern(text)))
    }
}
