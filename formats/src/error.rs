//! Why a file could not be read, and where.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use thiserror::Error;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Understood, and wrong: an undefined name, a dangling operand, a type mismatch.
    Invalid,
    /// Not understood.
    Syntax,
    /// Understood, and outside what the IR can hold.
    Unsupported,
    /// Past one of the [`limits`](crate::limits).
    Limit,
    /// Empty, or another kind of file.
    WrongKind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Position {
    /// Lines count from 1.
    Text { line: usize, bytes: Range<usize> },
    /// The index of a word in a SPIR-V binary.
    Word(usize),
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Position::Text { line, .. } => write!(f, "line {line}"),
            Position::Word(word) => write!(f, "word {word}"),
        }
    }
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("{}{message}", position.as_ref().map_or(String::new(), |position| format!("{position}: ")))]
pub struct ReadError {
    kind: ErrorKind,
    message: String,
    position: Option<Position>,
}

impl ReadError {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> ReadError {
        ReadError { kind, message: message.into(), position: None }
    }

    pub(crate) fn at(self, position: Position) -> ReadError {
        ReadError { position: Some(position), ..self }
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause, without the position.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The cause, without the instruction that a SPIR-V message begins with.
    pub fn problem(&self) -> &str {
        self.message.rsplit(": ").next().unwrap_or_default()
    }

    pub fn position(&self) -> Option<&Position> {
        self.position.as_ref()
    }

    /// The error as a compiler shows one, beginning with `error:`, with the line of `source` that it is about.
    pub fn render(&self, path: &str, source: &[u8]) -> String {
        let text = String::from_utf8_lossy(source);
        match &self.position {
            Some(Position::Text { bytes, .. }) if text.get(bytes.clone()).is_some() => {
                let snippet =
                    Snippet::source(&*text).path(path).annotation(AnnotationKind::Primary.span(bytes.clone()));
                Renderer::plain().render(&[Level::ERROR.primary_title(&self.message).element(snippet)])
            }
            _ => format!("error: {path}: {self}"),
        }
    }
}
