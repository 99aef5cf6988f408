//! Calls, which may be intrinsics or debug information.

use passproof_ir::{
    AddrSpace, Align, Attribute, ConstKind, Func, InstData, Intrinsic, Linkage, NoteKind, Op, Place, Type, TypeKind,
    Value,
};
use smallvec::SmallVec;

use super::Parser;
use super::cursor::Result;
use super::lexer::{Kind, Lexer, Token};
use super::verbatim::Extent;
use crate::llvm::intrinsics::{Meaning, align_operand, meaning};
use crate::llvm::role::Role;

/// A callee is written before the arguments, which its type may depend on.
enum Callee<'s> {
    Known(Value),
    /// An intrinsic, which needs no declaration.
    Undeclared(Token<'s>),
    /// Inline assembly, as the operands of its constant.
    Assembly([Value; 3]),
    /// Any other value, to be read once its type is known.
    Later(Lexer<'s>),
}

impl<'s> Parser<'s> {
    pub(super) fn call(&mut self) -> Result<InstData> {
        if self.input.word() != "call" {
            let word = self.input.take().text;
            self.keep(Role::Tail, word);
        }
        self.input.expect_word("call")?;
        let (_, flags) = self.modifiers(Op::Call)?;
        self.prefixes()?;
        self.value_attributes(Place::Return, Type::VOID)?;
        let space = self.address_space()?;
        let stated = self.ty()?;
        let (name, callee) = (self.input.token, self.callee()?);
        let meaning = match callee {
            Callee::Known(Value::Func(func)) => self.meanings[func],
            Callee::Undeclared(token) => meaning(token.name().text()),
            _ => Meaning::Call,
        };
        if let Meaning::Debug = meaning {
            return self.debug_call(name, callee);
        }
        self.arguments()?;
        self.function_attributes(false)?;
        let (ty, is_signature) = match self.module.types.kind(stated) {
            TypeKind::Function { result, .. } => (result, true),
            _ => (stated, false),
        };
        let element = if is_signature { stated } else { self.implied_signature(ty) };
        if let Meaning::Intrinsic { intrinsic, inline } = meaning {
            // The declaration is not an operand of an intrinsic, so the validator cannot compare them.
            if let Callee::Known(Value::Func(func)) = callee
                && self.module[func].ty != element
            {
                return Err(self.mismatch(name, self.module[func].ty, element));
            }
            self.adopt_align_operand(intrinsic);
            // LLVM still takes these without the flag that says whether zero gives poison.
            if matches!(intrinsic, Intrinsic::Ctlz | Intrinsic::Cttz) && self.operands.len() == 1 {
                self.operands.push(self.module.bits(Type::BOOL, 0));
            }
            if self.input.at(b'[') && intrinsic != Intrinsic::Assume {
                return Err(self.unsupported("an operand bundle on this intrinsic"));
            }
            self.bundles()?;
            if inline {
                self.keep(Role::Inline, "inline");
            }
            return Ok(InstData { flags, ..InstData::new(Op::Intrinsic(intrinsic), ty) });
        }
        let callee = self.resolve(callee, element, space)?;
        self.operands.insert(0, callee);
        self.bundles()?;
        Ok(InstData { flags, element, ..InstData::new(Op::Call, ty) })
    }

    fn callee(&mut self) -> Result<Callee<'s>> {
        let start = self.input;
        match start.token.kind {
            Kind::Global if start.token.names_intrinsic() && !self.globals.contains_key(&start.token.name()) => {
                return Ok(Callee::Undeclared(self.input.take()));
            }
            Kind::Global => return self.global_address().map(Callee::Known),
            Kind::Word if start.word() == "asm" => return self.assembly().map(Callee::Assembly),
            Kind::Word if super::instruction::operation(start.word()).is_some() => {
                while self.input.token.kind == Kind::Word {
                    self.input.advance();
                }
                self.input.skip(b'(', b')')?;
            }
            Kind::Word if matches!(start.word(), "dso_local_equivalent" | "no_cfi" | "ptrauth") => {
                return Err(self.unsupported("a special form of address"));
            }
            Kind::Local | Kind::Word => self.input.advance(),
            _ => return Err(start.expected("a function to call")),
        }
        Ok(Callee::Later(start))
    }

    fn resolve(&mut self, callee: Callee<'s>, signature: Type, space: Option<AddrSpace>) -> Result<Value> {
        let space = space.unwrap_or(self.module.layout().program_space);
        match callee {
            Callee::Known(value) => Ok(value),
            Callee::Undeclared(token) => Ok(self.implicit_function(token, signature).into()),
            Callee::Assembly(texts) => {
                let ty = self.module.pointer_to(signature, space);
                Ok(self.module.consts.intern(ty, ConstKind::Assembly, &texts).into())
            }
            Callee::Later(input) => {
                let ty = self.module.pointer_to(signature, space);
                self.elsewhere(input, |parser| parser.value(ty))
            }
        }
    }

    pub(super) fn implicit_function(&mut self, token: Token<'s>, signature: Type) -> Func {
        let (name, module) = (self.intern(token.name().text()), &mut self.module);
        *self.undeclared.entry((name, signature)).or_insert_with(|| {
            let func = module.add_func(name, signature, Linkage::External);
            module[func].implicit = true;
            module[func].pointer = module.pointer_to(signature, module.layout().program_space);
            func
        })
    }

    fn assembly(&mut self) -> Result<[Value; 3]> {
        self.input.advance();
        let keywords = std::iter::from_fn(|| (self.input.token.kind == Kind::Word).then(|| self.input.take().text));
        let keywords = keywords.collect::<Vec<_>>().join(" ");
        let template = self.input.string()?;
        self.input.expect(b',')?;
        let constraints = self.input.string()?;
        Ok([&*keywords, &template, &constraints].map(|text| Value::Text(self.intern(text))))
    }

    pub(super) fn declare_function(&mut self, token: Token<'s>, ty: Type, linkage: Linkage) -> Result<Func> {
        let name = self.intern(token.name().text());
        let func = self.module.add_func(name, ty, linkage);
        self.meanings[func] = meaning(token.name().text());
        self.name_global(token, func.into()).map(|()| func)
    }

    fn arguments(&mut self) -> Result<()> {
        self.input.expect(b'(')?;
        self.list(b')', |parser| {
            if parser.input.word() == "..." {
                return Err(parser.unsupported("a call that forwards its variable arguments"));
            }
            let ty = parser.part_type()?;
            parser.value_attributes(Place::Param(parser.operands.len() as u32), ty)?;
            parser.argument(ty)
        })
    }

    #[inline]
    fn argument(&mut self, ty: Type) -> Result<()> {
        let is_metadata = self.module.types.kind(ty) == TypeKind::Metadata;
        let argument = if is_metadata { self.metadata_argument(ty) } else { self.value(ty) }?;
        self.operands.push(argument);
        Ok(())
    }

    /// Adds the operands of any bundles to those of the call.
    fn bundles(&mut self) -> Result<()> {
        if !self.input.eat(b'[') {
            return Ok(());
        }
        self.list(b']', |parser| {
            let (tag, start) = (parser.input.string()?, parser.operands.len());
            parser.input.expect(b'(')?;
            parser.list(b')', |parser| parser.part_type().and_then(|ty| parser.argument(ty)))?;
            let kind = NoteKind::Bundle { tag: parser.intern(&tag), len: (parser.operands.len() - start) as u32 };
            parser.notes.push(parser.module.notes.add(kind, &[]));
            Ok(())
        })
    }

    fn implied_signature(&mut self, result: Type) -> Type {
        let params: SmallVec<[Type; 12]> = self.operands.iter().map(|&argument| self.type_of(argument)).collect();
        self.module.types.function(result, &params, false)
    }

    fn adopt_align_operand(&mut self, intrinsic: Intrinsic) {
        let Some(old) = align_operand(intrinsic).filter(|old| old.count == self.operands.len()) else { return };
        let Some(bytes) = self.module.bits_of(self.operands[old.position]) else { return };
        self.operands.remove(old.position);
        for &note in &self.notes {
            if let NoteKind::Attribute(Place::Param(index), _) = &mut self.module.notes[note].kind {
                *index -= u32::from(*index as usize > old.position);
            }
        }
        // For a gather or a scatter, zero stands for the alignment of a lane.
        let lanes = match intrinsic {
            Intrinsic::MaskedGather => self.operands.last(),
            Intrinsic::MaskedScatter => self.operands.first(),
            _ => None,
        };
        let natural = lanes.map(|&lanes| self.module.types.align(self.module.types.scalar(self.type_of(lanes))));
        if let Some(align) = Align::new(bytes as u64).or(natural) {
            old.pointers
                .iter()
                .for_each(|&index| self.add_attribute(Place::Param(index), Attribute::Align(align), &[]));
        }
    }

    fn debug_call(&mut self, name: Token<'s>, callee: Callee<'s>) -> Result<InstData> {
        let first = match callee {
            Callee::Known(callee) => callee,
            _ => Value::Text(self.intern(&format!("call void {}", name.text))),
        };
        self.operands = self.pieces(Extent::DebugRecord)?;
        self.operands.insert(0, first);
        self.function_attributes(false)?;
        Ok(InstData::new(Op::Debug, Type::VOID))
    }
}
