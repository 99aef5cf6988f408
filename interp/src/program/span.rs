//! A run of items in one of a program's vectors.

use std::ops::Range;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// What has been pushed on `items` since it was `start` long.
    pub fn since<T>(start: usize, items: &[T]) -> Span {
        Span { start: start as u32, end: items.len() as u32 }
    }

    #[inline(always)]
    pub fn of<T>(self, items: &[T]) -> &[T] {
        &items[self.range()]
    }

    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.start == self.end
    }

    /// `len` items from position `from` on.
    pub fn part(self, from: usize, len: usize) -> Span {
        Span { start: self.start + from as u32, end: self.start + (from + len) as u32 }
    }
}
