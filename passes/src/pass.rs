//! A pass as users name it.

use std::fmt;
use std::str::FromStr;

use passproof_ir::{Dialect, Module};
use thiserror::Error;

use crate::{Outcome, TABLE, Template, Violation};

/// Everything that makes up one pass. `limit` is the number after `=` in its name, if the user gave one.
pub(crate) struct Row {
    pub name: &'static str,
    pub dialects: &'static [Dialect],
    pub takes_limit: bool,
    pub run: fn(module: &mut Module, limit: Option<u32>) -> Outcome,
    pub contract: fn(before: &Module, after: &Module, limit: Option<u32>) -> Result<(), Violation>,
    pub templates: fn() -> Vec<Template>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Pass {
    row: usize,
    limit: Option<u32>,
}

impl Pass {
    pub const ALL: &[Pass] = &{
        let mut all = [Pass { row: 0, limit: None }; TABLE.len()];
        let mut row = all.len();
        while row > 0 {
            row -= 1;
            all[row].row = row;
        }
        all
    };

    /// Its name without any limit.
    pub fn name(self) -> &'static str {
        TABLE[self.row].name
    }

    /// The dialects that it runs on, the one that it was made for first.
    pub fn dialects(self) -> &'static [Dialect] {
        TABLE[self.row].dialects
    }

    pub fn accepts(self, dialect: Dialect) -> bool {
        self.dialects().contains(&dialect)
    }

    /// Rewrites a valid module of a dialect that the pass accepts.
    pub fn run(self, module: &mut Module) -> Outcome {
        (TABLE[self.row].run)(module, self.limit)
    }

    /// Whether whatever turned `before` into `after` did this pass's job. Both must be valid.
    pub fn contract(self, before: &Module, after: &Module) -> Result<(), Violation> {
        (TABLE[self.row].contract)(before, after, self.limit)
    }

    /// Whether the contract is only complete with a run of the [`adversary`](crate::adversary).
    pub fn has_adversary(self) -> bool {
        self.name() == crate::precise::ROW.name
    }

    /// Its rewrites, each at every type and width.
    pub fn templates(self) -> Vec<Template> {
        (TABLE[self.row].templates)()
    }
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum ParsePassError {
    #[error("there is no pass `{0}`; the passes are {names}", names = names())]
    Unknown(String),
    #[error("`{0}` takes no limit")]
    TakesNoLimit(&'static str),
    #[error("the limit `{0}` is not a whole number from 0 to {max}", max = u32::MAX)]
    Limit(String),
}

fn names() -> String {
    TABLE.iter().map(|row| row.name).collect::<Vec<_>>().join(", ")
}

impl FromStr for Pass {
    type Err = ParsePassError;

    fn from_str(text: &str) -> Result<Pass, ParsePassError> {
        let (name, limit) = text.split_once('=').map_or((text, None), |(name, limit)| (name, Some(limit)));
        let row = TABLE.iter().position(|row| row.name == name).ok_or_else(|| ParsePassError::Unknown(name.into()))?;
        if limit.is_some() && !TABLE[row].takes_limit {
            return Err(ParsePassError::TakesNoLimit(TABLE[row].name));
        }
        let limit = limit.map(|limit| limit.parse().map_err(|_| ParsePassError::Limit(limit.into()))).transpose()?;
        Ok(Pass { row, limit })
    }
}

impl fmt::Display for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())?;
        self.limit.map_or(Ok(()), |limit| write!(f, "={limit}"))
    }
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
