//! Tokens.

use std::borrow::Cow;

use crate::llvm::strings::{NAME_BYTES, unescaped};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Word,
    Number,
    /// With its quotes.
    String,
    /// A word, number or string with a colon.
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name` or `!0`; a `!` before anything else is a `Mark`.
    Metadata,
    /// `#0` or `#dbg_value`
    Hash,
    /// Any other single byte.
    Mark(u8),
    /// What LLVM prints for an operand that is missing or in no function.
    Broken,
    End,
}

/// What a name stands for, however it is quoted.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name<'s> {
    Number(u32),
    Text(Cow<'s, str>),
}

impl<'s> Name<'s> {
    #[inline(always)]
    fn new(text: &'s str) -> Name<'s> {
        match text.as_bytes().first() {
            Some(b'"') => Name::Text(unescaped(text.trim_matches('"'))),
            Some(b'0'..=b'9') => text.parse().map_or(Name::Text(text.into()), Name::Number),
            _ => Name::Text(text.into()),
        }
    }

    /// Empty for a number.
    pub(super) fn text(&self) -> &str {
        if let Name::Text(text) = self { text } else { "" }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'s> {
    pub kind: Kind,
    pub start: usize,
    pub text: &'s str,
}

impl<'s> Token<'s> {
    pub(super) fn end(self) -> usize {
        self.start + self.text.len()
    }

    /// Of a label, or of a token with a sigil.
    #[inline(always)]
    pub(super) fn name(self) -> Name<'s> {
        Name::new(if self.kind == Kind::Label { &self.text[..self.text.len() - 1] } else { &self.text[1..] })
    }

    /// Whether it is the name of a function that needs no declaration.
    pub(super) fn names_intrinsic(self) -> bool {
        self.name().text().starts_with("llvm.")
    }

    /// Whether a digit follows the sigil.
    pub(super) fn is_numbered(self) -> bool {
        self.text.as_bytes().get(1).is_some_and(u8::is_ascii_digit)
    }
}

/// A position in the source, and the token there. It is copied to look ahead or to come back.
#[derive(Clone, Copy)]
pub(super) struct Lexer<'s> {
    /// From the start of the file to the end of the part being read.
    source: &'s str,
    pub token: Token<'s>,
    /// Where the token before this one ends.
    pub previous_end: usize,
}

impl<'s> Lexer<'s> {
    pub(super) fn new(source: &'s str, start: usize) -> Lexer<'s> {
        let mut lexer = Lexer { source, token: Token { kind: Kind::End, start, text: "" }, previous_end: start };
        lexer.advance();
        lexer
    }

    /// The source from `start` to the start of the current token.
    pub(super) fn up_to(&self, start: usize) -> &'s str {
        &self.source[start..self.token.start]
    }

    /// The source from `start` to the end of the last token taken.
    pub(super) fn since(&self, start: usize) -> &'s str {
        &self.source[start..self.previous_end.max(start)]
    }

    pub(super) fn bytes_left(&self) -> usize {
        self.source.len() - self.token.start
    }

    pub(super) fn starts_line(&self) -> bool {
        self.source[self.previous_end..self.token.start].contains(['\n', '\r'])
    }

    pub(super) fn peek(mut self) -> Token<'s> {
        self.advance();
        self.token
    }

    /// Gives the current token, and moves past it.
    #[inline]
    pub(super) fn take(&mut self) -> Token<'s> {
        let token = self.token;
        self.advance();
        token
    }

    pub(super) fn advance(&mut self) {
        self.previous_end = self.token.end();
        let mut start = self.previous_end + usize::from(self.byte(self.previous_end) == b' ');
        if matches!(self.byte(start), 0..=b' ' | b';' | b'/') {
            start = self.blank_end(start);
        }
        let (kind, end) =
            self.source.as_bytes().get(start).map_or((Kind::End, start), |&first| self.scan(first, start));
        self.token = Token { kind, start, text: &self.source[start..end] };
    }

    /// The text from the current `<` or `[` to the bracket that closes it, if that is short and holds no strings,
    /// comments or addresses. The same text then always means the same.
    #[inline]
    pub(super) fn short_brackets(&self) -> Option<&'s str> {
        let (rest, mut depth) = (&self.source[self.token.start..], 0);
        for (index, &byte) in rest.as_bytes().iter().take(96).enumerate() {
            match byte {
                b'<' | b'[' => depth += 1,
                b'>' | b']' if depth == 1 => return Some(&rest[..=index]),
                b'>' | b']' => depth -= 1,
                b'"' | b';' | b'/' | b'@' => break,
                _ => {}
            }
        }
        None
    }

    /// Moves past `text`, which begins at the current token.
    #[inline]
    pub(super) fn pass(&mut self, text: &'s str) {
        self.token.text = text;
        self.advance();
    }

    /// Moves past the bracket that closes the current token, or gives `None` if there is none.
    pub(super) fn skip_brackets(&mut self, open: u8, close: u8) -> Option<()> {
        let bytes = self.source.as_bytes();
        let (mut at, mut depth) = (self.token.end(), 1usize);
        // One search takes at most three bytes, and five can matter.
        let find_other = |from: usize| Some(from + memchr::memchr3(close, b'"', b';', &bytes[from..])?);
        let mut other = find_other(at)?;
        while depth > 0 {
            if other < at {
                other = find_other(at)?;
            }
            let stop = memchr::memchr2(open, b'/', &bytes[at..other]).map_or(other, |len| at + len);
            at = match bytes[stop] {
                b'"' => self.string_end(stop)?,
                b';' | b'/' => self.blank_end(stop).max(stop + 1),
                bracket => {
                    depth = if bracket == open { depth + 1 } else { depth - 1 };
                    stop + 1
                }
            };
        }
        *self = Lexer::new(self.source, at);
        Some(())
    }

    /// Past spaces and comments.
    #[inline]
    fn blank_end(&self, mut at: usize) -> usize {
        let bytes = self.source.as_bytes();
        loop {
            match bytes.get(at) {
                Some(b' ' | b'\t'..=b'\r') => at += 1,
                Some(b';') => at = memchr::memchr2(b'\n', b'\r', &bytes[at..]).map_or(bytes.len(), |len| at + len),
                Some(b'/') if bytes.get(at + 1) == Some(&b'*') => {
                    at = memchr::memmem::find(&bytes[at + 2..], b"*/").map_or(bytes.len(), |len| at + len + 4);
                }
                _ => return at,
            }
        }
    }

    #[inline]
    fn byte(&self, at: usize) -> u8 {
        self.source.as_bytes().get(at).copied().unwrap_or(0)
    }

    #[inline]
    fn name_end(&self, mut at: usize) -> usize {
        while NAME_BYTES[usize::from(self.byte(at))] {
            at += 1;
        }
        at
    }

    fn string_end(&self, quote: usize) -> Option<usize> {
        Some(quote + 2 + memchr::memchr(b'"', &self.source.as_bytes()[quote + 1..])?)
    }

    #[inline]
    fn scan(&self, first: u8, start: usize) -> (Kind, usize) {
        let mark = (Kind::Mark(first), start + 1);
        let or_label = |(kind, end)| if self.byte(end) == b':' { (Kind::Label, end + 1) } else { (kind, end) };
        let sigil = |kind| match self.name_end(start + 1) {
            end if end > start + 1 => (kind, end),
            end if self.byte(end) == b'"' => self.string_end(end).map_or(mark, |end| (kind, end)),
            _ => mark,
        };
        match first {
            b'%' => sigil(Kind::Local),
            b'@' => sigil(Kind::Global),
            b'#' => sigil(Kind::Hash),
            b'$' => or_label(sigil(Kind::Comdat)),
            b'"' => self.string_end(start).map_or(mark, |end| or_label((Kind::String, end))),
            b'0'..=b'9' | b'-' | b'+' => or_label((Kind::Number, self.number_end(start))),
            b'!' => {
                let mut end = self.name_end(start + 1);
                while self.byte(end) == b'\\' {
                    end = self.name_end(end + 1);
                }
                if end > start + 1 { (Kind::Metadata, end) } else { mark }
            }
            b'<' if matches!(self.byte(start + 1), b'b' | b'n') => ["<badref>", "<null operand!>", "<null>"]
                .into_iter()
                .find(|text| self.source[start..].starts_with(text))
                .map_or(mark, |text| (Kind::Broken, start + text.len())),
            _ if NAME_BYTES[usize::from(first)] => or_label((Kind::Word, self.name_end(start + 1))),
            _ => mark,
        }
    }

    #[inline]
    fn number_end(&self, start: usize) -> usize {
        let end = self.name_end(start + 1);
        match (self.byte(end - 1), self.byte(end)) {
            (b'e' | b'E', b'+') => self.name_end(end + 1),
            // As in `<4x i32>` and `[2x[2 x i32]]`.
            (b'x', next) if next != b':' => end - 1,
            _ => end,
        }
    }
}
