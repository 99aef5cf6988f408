//! Taking the tokens that the grammar expects, and saying what is wrong when they are not there.

use std::borrow::Cow;
use std::ops::Range;
use std::str::FromStr;

use passproof_ir::Align;

use super::lexer::{Kind, Lexer, Token};
use crate::ErrorKind;
use crate::llvm::strings::unescaped;

/// A [`ReadError`](crate::ReadError) whose line has not been counted, since many are recovered from.
#[derive(Debug)]
pub(super) struct Failure {
    pub kind: ErrorKind,
    pub message: String,
    pub bytes: Range<usize>,
}

pub(super) type Result<T> = std::result::Result<T, Box<Failure>>;

impl<'s> Token<'s> {
    #[cold]
    pub(super) fn error(self, kind: ErrorKind, message: impl Into<String>) -> Box<Failure> {
        Box::new(Failure { kind, message: message.into(), bytes: self.start..self.end() })
    }

    #[cold]
    pub(super) fn invalid(self, message: impl Into<String>) -> Box<Failure> {
        self.error(ErrorKind::Invalid, message)
    }

    #[cold]
    pub(super) fn undefined(self) -> Box<Failure> {
        self.invalid(format!("`{}` is not defined", self.shown()))
    }

    #[cold]
    pub(super) fn redefined(self) -> Box<Failure> {
        self.invalid(format!("`{}` is defined twice", self.shown()))
    }

    /// Short enough for a message, and safe for a terminal.
    pub(super) fn shown(self) -> String {
        self.text.chars().take(60).map(|it| if it.is_control() { char::REPLACEMENT_CHARACTER } else { it }).collect()
    }
}

impl<'s> Lexer<'s> {
    #[cold]
    pub(super) fn expected(&self, what: &str) -> Box<Failure> {
        match self.token.kind {
            Kind::Broken => self.token.invalid(format!("`{}` stands for {what} that is not defined", self.token.text)),
            Kind::Mark(0x1b) => self.token.error(ErrorKind::Syntax, "the file holds a terminal's colour codes"),
            Kind::End => {
                let end = Token { start: self.previous_end, ..self.token };
                end.error(ErrorKind::Syntax, format!("expected {what} after this"))
            }
            _ => self.token.error(ErrorKind::Syntax, format!("expected {what}, found `{}`", self.token.shown())),
        }
    }

    /// The text of the current token if it is a word, and otherwise nothing.
    #[inline]
    pub(super) fn word(&self) -> &'s str {
        if self.token.kind == Kind::Word { self.token.text } else { "" }
    }

    #[inline]
    pub(super) fn at(&self, mark: u8) -> bool {
        self.token.kind == Kind::Mark(mark)
    }

    #[inline]
    fn advance_if(&mut self, found: bool) -> bool {
        if found {
            self.advance();
        }
        found
    }

    #[inline]
    pub(super) fn eat(&mut self, mark: u8) -> bool {
        self.advance_if(self.at(mark))
    }

    #[inline]
    pub(super) fn eat_word(&mut self, word: &str) -> bool {
        self.advance_if(self.token.text == word)
    }

    /// Takes the current word if `parse` knows it.
    #[inline]
    pub(super) fn eat_known<T>(&mut self, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        parse(self.word()).inspect(|_| self.advance())
    }

    #[inline]
    pub(super) fn expect(&mut self, mark: u8) -> Result<()> {
        if self.eat(mark) { Ok(()) } else { Err(self.expected_text(char::from(mark))) }
    }

    #[inline]
    pub(super) fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { Err(self.expected_text(word)) }
    }

    #[cold]
    fn expected_text(&self, text: impl std::fmt::Display) -> Box<Failure> {
        self.expected(&format!("`{text}`"))
    }

    #[inline]
    pub(super) fn expect_kind(&mut self, kind: Kind, what: &str) -> Result<Token<'s>> {
        if self.token.kind == kind { Ok(self.take()) } else { Err(self.expected(what)) }
    }

    #[inline]
    pub(super) fn expect_known<T>(&mut self, what: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T> {
        self.eat_known(parse).ok_or_else(|| self.expected(what))
    }

    pub(super) fn expect_end(&mut self) -> Result<()> {
        self.expect_kind(Kind::End, "the next definition").map(drop)
    }

    /// Takes a comma, and says whether more operands follow it rather than metadata.
    #[inline]
    pub(super) fn more(&mut self) -> bool {
        self.eat(b',') && self.token.kind != Kind::Metadata
    }

    #[inline]
    pub(super) fn number<T: FromStr>(&mut self) -> Result<T> {
        let number = self.token.text.parse().map_err(|_| self.expected("a whole number in range"))?;
        self.advance();
        Ok(number)
    }

    /// A number in parentheses.
    pub(super) fn argument<T: FromStr>(&mut self) -> Result<T> {
        self.expect(b'(')?;
        let number = self.number()?;
        self.expect(b')').map(|()| number)
    }

    /// The text between the quotes, with its escapes.
    pub(super) fn raw_string(&mut self) -> Result<&'s str> {
        self.expect_kind(Kind::String, "a string").map(|token| &token.text[1..token.text.len() - 1])
    }

    pub(super) fn string(&mut self) -> Result<Cow<'s, str>> {
        self.raw_string().map(unescaped)
    }

    /// `align` and its number. LLVM 3.7 allows 0, for none.
    #[inline]
    pub(super) fn align(&mut self) -> Result<Option<Align>> {
        self.expect_word("align")?;
        let token = self.token;
        match if self.at(b'(') { self.argument()? } else { self.number()? } {
            0 => Ok(None),
            bytes => Align::new(bytes).map(Some).ok_or_else(|| token.invalid("an alignment must be a power of two")),
        }
    }

    /// Moves past the brackets that open here, if any do.
    pub(super) fn skip(&mut self, open: u8, close: u8) -> Result<()> {
        let token = self.token;
        if self.at(open) && self.skip_brackets(open, close).is_none() {
            return Err(token.error(ErrorKind::Syntax, format!("this `{}` is never closed", token.text)));
        }
        Ok(())
    }

    /// A word and the arguments in parentheses that it may have, as they are written.
    pub(super) fn phrase(&mut self) -> Result<&'s str> {
        let start = self.take().start;
        self.skip(b'(', b')')?;
        Ok(self.since(start))
    }
}
