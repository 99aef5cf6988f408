//! Interned strings.

use std::hash::BuildHasher;
use std::ops::Index;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;

/// A name or other text. Equal strings have equal symbols within a module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

impl Symbol {
    /// The empty string: the name of whatever has none.
    pub const NONE: Symbol = Symbol(0);

    /// Whether it is the empty string.
    pub fn is_none(self) -> bool {
        self == Symbol::NONE
    }

    /// A small number below [`Symbols::count`], for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The strings of a module. Indexing it by a symbol gives the string.
#[derive(Clone, Debug, Default)]
pub struct Symbols {
    text: String,
    /// Where each symbol after [`Symbol::NONE`] ends in `text`.
    ends: Vec<u32>,
    /// The hash is kept so that growing the table does not read the text again.
    table: HashTable<(u32, Symbol)>,
}

impl PartialEq for Symbols {
    fn eq(&self, other: &Symbols) -> bool {
        let Symbols { text, ends, table: _ } = self;
        (text, ends) == (&other.text, &other.ends)
    }
}

impl Symbols {
    /// The symbol of `text`, which is added if it is new.
    pub fn intern(&mut self, text: &str) -> Symbol {
        let start = self.text.len();
        self.text.push_str(text);
        self.intern_tail(start)
    }

    /// `name` followed by `suffix`.
    pub fn suffixed(&mut self, name: Symbol, suffix: &str) -> Symbol {
        let start = self.text.len();
        self.text.extend_from_within(self.range(name));
        self.text.push_str(suffix);
        self.intern_tail(start)
    }

    /// The symbol of `text`, if it has one.
    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.find_hashed(text, hash(text))
    }

    /// Above the index of every symbol: the size of a side table.
    pub fn count(&self) -> usize {
        self.ends.len() + 1
    }

    fn find_hashed(&self, text: &str, hash: u32) -> Option<Symbol> {
        if text.is_empty() {
            return Some(Symbol::NONE);
        }
        self.table.find(spread(hash), |&(other, symbol)| other == hash && &self[symbol] == text).map(|entry| entry.1)
    }

    fn intern_tail(&mut self, start: usize) -> Symbol {
        let hash = hash(&self.text[start..]);
        if let Some(symbol) = self.find_hashed(&self.text[start..], hash) {
            self.text.truncate(start);
            return symbol;
        }
        self.ends.push(self.text.len() as u32);
        let symbol = Symbol(self.ends.len() as u32);
        self.table.insert_unique(spread(hash), (hash, symbol), |entry| spread(entry.0));
        symbol
    }

    fn range(&self, symbol: Symbol) -> std::ops::Range<usize> {
        let end_of = |index: usize| index.checked_sub(1).map_or(0, |index| self.ends[index] as usize);
        end_of(symbol.index().saturating_sub(1))..end_of(symbol.index())
    }
}

fn hash(text: &str) -> u32 {
    FxBuildHasher.hash_one(text) as u32
}

/// The table reads both the top and the bottom bits of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl Index<Symbol> for Symbols {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.text[self.range(symbol)]
    }
}
