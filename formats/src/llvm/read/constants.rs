//! Operands, constants and constant expressions.

use passproof_ir::{CastOp, ConstKind, FloatEncoding, Op, Type, TypeKind, Value, low_bits, sign_extend};
use smallvec::SmallVec;

use super::Parser;
use super::cursor::{Failure, Result};
use super::instruction::operation;
use super::lexer::{Kind, Token};
use crate::llvm::floats;
use crate::llvm::strings::unescaped_bytes;

type Parts = SmallVec<[Value; 8]>;

fn foreign_constant(word: &str) -> Option<&'static str> {
    match word {
        "asm" => Some("inline assembly outside a call"),
        "blockaddress" => Some("the address of a block"),
        "dso_local_equivalent" | "no_cfi" | "ptrauth" | "ptrtoaddr" => Some("a special form of address"),
        _ => None,
    }
}

/// Whether `word` begins a constant.
pub(super) fn begins_constant(word: &str) -> bool {
    matches!(word, "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" | "splat" | "c")
        || word.starts_with("u0x")
        || word.starts_with("s0x")
        || foreign_constant(word).is_some()
        || operation(word).is_some()
}

/// Wraps, as LLVM cuts a literal to its type.
fn integer(text: &str) -> Option<u128> {
    let parse = |digits: &str, radix: u32| {
        let add = |sum: u128, digit| {
            Some(sum.wrapping_mul(radix.into()).wrapping_add(char::from(digit).to_digit(radix)?.into()))
        };
        digits.bytes().try_fold(0, add).filter(|_| !digits.is_empty())
    };
    match text.as_bytes() {
        [b'-', ..] => parse(&text[1..], 10).map(u128::wrapping_neg),
        [b'u', b'0', b'x', ..] => parse(&text[3..], 16),
        // The highest bit that is set is the sign.
        [b's', b'0', b'x', ..] => {
            parse(&text[3..], 16).map(|bits| sign_extend(bits, 128 - bits.leading_zeros()) as u128)
        }
        _ => parse(text, 10),
    }
}

fn float(text: &str, bits: u32, encoding: FloatEncoding) -> Option<u64> {
    if let Some(digits) = text.strip_prefix(floats::short_prefix(encoding)) {
        return u16::from_str_radix(digits, 16).ok().filter(|_| bits == 16).map(u64::from);
    }
    let double = match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => text.parse::<f64>().ok().filter(|_| text.contains('.'))?.to_bits(),
    };
    floats::narrow(double, bits, encoding)
}

impl<'s> Parser<'s> {
    #[inline]
    pub(super) fn typed_value(&mut self) -> Result<(Type, Value)> {
        let ty = self.part_type()?;
        Ok((ty, self.value(ty)?))
    }

    #[inline]
    pub(super) fn value(&mut self, ty: Type) -> Result<Value> {
        if self.input.token.kind == Kind::Local { self.local(ty) } else { self.constant(ty) }
    }

    pub(super) fn typed_constant(&mut self) -> Result<Value> {
        let ty = self.part_type()?;
        self.constant(ty)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Result<Value> {
        let token = self.input.token;
        let value = match token.kind {
            Kind::Number => return self.literal(ty),
            Kind::Global => self.global_address()?,
            Kind::Word => self.word_constant(ty)?,
            Kind::Mark(b'<' | b'[' | b'{') => self.bracketed_constant(ty)?,
            _ => return Err(self.input.expected("a value")),
        };
        match self.module.constant_type(value) {
            actual if actual == ty => Ok(value),
            actual => Err(self.mismatch(token, actual, ty)),
        }
    }

    #[cold]
    pub(super) fn mismatch(&mut self, token: Token, actual: Type, stated: Type) -> Box<Failure> {
        // Spelling types takes as long as the module is large, and nobody would see the message.
        if let Some(what) = self.foreign {
            return self.unsupported(what);
        }
        let (actual, stated) = (self.type_text(actual), self.type_text(stated));
        token.invalid(format!("`{}` has type `{actual}`, where `{stated}` is needed", token.shown()))
    }

    #[cold]
    fn misfit(&mut self, token: Token, ty: Type) -> Box<Failure> {
        match self.foreign {
            Some(what) => self.unsupported(what),
            None => {
                token.invalid(format!("`{}` does not begin a constant of type `{}`", token.shown(), self.type_text(ty)))
            }
        }
    }

    pub(super) fn global_address(&mut self) -> Result<Value> {
        let token = self.input.take();
        match *self.globals.get(&token.name()).ok_or_else(|| token.undefined())? {
            Value::Func(func) if self.stand_ins[func] => {
                Err(self.unsupported("an alias, or a global that is not read"))
            }
            value => Ok(value),
        }
    }

    #[inline]
    pub(super) fn literal(&mut self, ty: Type) -> Result<Value> {
        let token = self.input.take();
        let bits = match self.module.types.kind(ty) {
            TypeKind::Int { bits, .. } => integer(token.text).map(|value| low_bits(value, bits)),
            TypeKind::Float { bits, encoding } => float(token.text, bits, encoding).map(u128::from),
            _ => None,
        };
        match bits {
            Some(bits) => Ok(self.module.consts.intern(ty, ConstKind::Bits(bits), &[]).into()),
            None if self.module.types.float_bits(ty).is_some()
                && float(token.text, 64, FloatEncoding::Ieee).is_some() =>
            {
                Err(token.invalid(format!("`{}` cannot hold `{}` exactly", self.type_text(ty), token.shown())))
            }
            None => Err(self.misfit(token, ty)),
        }
    }

    fn word_constant(&mut self, ty: Type) -> Result<Value> {
        let token = self.input.token;
        let simple = match token.text {
            "undef" => self.module.undef(ty),
            "poison" => self.module.consts.intern(ty, ConstKind::Poison, &[]).into(),
            "zeroinitializer" => self.module.zero(ty),
            "null" if matches!(self.module.types.kind(ty), TypeKind::Pointer { .. }) => self.module.zero(ty),
            "none" if self.module.types.kind(ty) == TypeKind::Token => self.module.zero(ty),
            "null" | "none" => return Err(self.misfit(token, ty)),
            "true" | "false" => self.module.bits(Type::BOOL, (token.text == "true").into()),
            "splat" => return self.nested(|parser| parser.splat(ty)),
            "c" => return self.byte_string(),
            word if word.starts_with("u0x") || word.starts_with("s0x") => return self.literal(ty),
            word => {
                return match (foreign_constant(word), operation(word)) {
                    (Some(what), _) => Err(self.unsupported(what)),
                    (_, Some(op)) => self.nested(|parser| parser.expression(op)),
                    // As in `@g = global i32 i64 0`.
                    _ if self.input.at_type() => Err(self.misfit(token, ty)),
                    _ => Err(self.input.expected("a value")),
                };
            }
        };
        self.input.advance();
        Ok(simple)
    }

    fn splat(&mut self, ty: Type) -> Result<Value> {
        let token = self.input.take();
        self.input.expect(b'(')?;
        let lane = self.typed_constant()?;
        self.input.expect(b')')?;
        if self.module.types.vector_len(ty).is_none() || self.module.types.scalar(ty) != self.module.constant_type(lane)
        {
            return Err(self.misfit(token, ty));
        }
        Ok(self.module.consts.intern(ty, ConstKind::Splat { specialised: false }, &[lane]).into())
    }

    fn byte_string(&mut self) -> Result<Value> {
        self.input.advance();
        let text = self.input.raw_string()?;
        self.expand(text.len())?;
        let parts: Vec<Value> = unescaped_bytes(text).map(|byte| self.module.bits(Type::I8, byte.into())).collect();
        let ty = self.module.types.array(Type::I8, parts.len() as u64);
        Ok(self.module.aggregate(ty, &parts))
    }

    /// Short constants, such as shuffle masks, come again and again, so each spelling is read only once.
    fn bracketed_constant(&mut self, ty: Type) -> Result<Value> {
        let key = self.input.short_brackets().filter(|_| !self.input.at(b'{')).map(|text| (ty, text));
        if let Some((&(_, text), &value)) = key.and_then(|key| self.known_constants.get_key_value(&key)) {
            self.input.pass(text);
            return Ok(value);
        }
        let value = self.nested(|parser| parser.aggregate(ty))?;
        self.known_constants.extend(key.filter(|_| self.foreign.is_none()).map(|key| (key, value)));
        Ok(value)
    }

    fn aggregate(&mut self, ty: Type) -> Result<Value> {
        let token = self.input.token;
        let mut parts = Parts::new();
        let part = |parser: &mut Self| {
            let (token, part) = (parser.input.token, parser.typed_constant()?);
            match (parser.module.types.part(ty, parts.len() as u64), parser.module.constant_type(part)) {
                (Some(needed), actual) if needed != actual => return Err(parser.mismatch(token, actual, needed)),
                _ => parts.push(part),
            }
            Ok(())
        };
        let kind = self.module.types.kind(ty);
        let fits = if self.input.at_struct() {
            kind == TypeKind::Struct { packed: self.struct_list(part)? }
        } else if self.input.take().kind == Kind::Mark(b'<') {
            self.list(b'>', part)?;
            matches!(kind, TypeKind::Vector { .. })
        } else {
            self.list(b']', part)?;
            matches!(kind, TypeKind::Array { .. })
        };
        if !fits || self.module.types.part_count(ty) != Some(parts.len() as u64) {
            return Err(self.misfit(token, ty));
        }
        Ok(self.module.aggregate(ty, &parts))
    }

    fn expression(&mut self, op: Op) -> Result<Value> {
        let token = self.input.take();
        let (op, flags) = self.modifiers(op)?;
        if self.input.word() == "inrange" {
            return Err(self.unsupported("`inrange`"));
        }
        self.input.expect(b'(')?;
        let mut element = Type::VOID;
        if op == Op::Gep {
            element = self.ty()?;
            self.input.expect(b',')?;
        }
        let mut operands = vec![self.typed_constant()?];
        while self.input.eat(b',') {
            let is_index = matches!(op, Op::Extract | Op::Insert) && self.input.token.kind == Kind::Number;
            operands.push(if is_index { Value::Literal(self.input.number()?) } else { self.typed_constant()? });
        }
        let ty = match op {
            Op::Cast(_) => self.input.expect_word("to").and_then(|()| self.part_type())?,
            _ => self.result_type(token, op, element, &mut operands)?,
        };
        self.input.expect(b')')?;
        // Making typed pointers opaque leaves such casts behind.
        if op == Op::Cast(CastOp::Bitcast) && self.module.constant_type(operands[0]) == ty && !self.is_dxc() {
            return Ok(operands[0]);
        }
        Ok(self.module.consts.intern(ty, ConstKind::Expr { op, flags, element }, &operands).into())
    }
}
