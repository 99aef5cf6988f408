//! An object as the values that were last stored in it, at known positions. Positions and lengths are in bits.

use std::ops::Range;

use smallvec::SmallVec;

use super::Datum;
use crate::term::{Term, Terms};

/// Neighbouring bits of memory, lowest first.
pub type Parts = SmallVec<[Datum; 4]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Cell {
    start: u64,
    end: u64,
    datum: Datum,
}

/// Sorted and apart. What no cell covers is `undef`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cells(Vec<Cell>);

impl Cell {
    fn part(&self, terms: &mut Terms, range: Range<u64>) -> Cell {
        let datum = self.datum.slice(terms, (range.start - self.start) as u32, (range.end - range.start) as u32);
        Cell { start: range.start, end: range.end, datum }
    }
}

impl Cells {
    fn overlapping(&self, range: &Range<u64>) -> Range<usize> {
        let first = self.0.partition_point(|cell| cell.end <= range.start);
        first..first + self.0[first..].iter().take_while(|cell| cell.start < range.end).count()
    }

    pub fn data(&self) -> impl Iterator<Item = (u64, Datum)> {
        self.0.iter().map(|cell| (cell.start, cell.datum))
    }

    /// What lies in the range, cut as it was stored.
    pub fn parts(&self, terms: &mut Terms, range: Range<u64>) -> Parts {
        let (mut parts, mut at) = (Parts::new(), range.start);
        let gap = |terms: &mut Terms, parts: &mut Parts, gap: Range<u64>| {
            let widths = gap.clone().step_by(128).map(|start| (gap.end - start).min(128) as u32);
            parts.extend(widths.map(|width| Datum::number(terms.undef(width))));
        };
        for cell in &self.0[self.overlapping(&range)] {
            gap(terms, &mut parts, at..cell.start);
            let part = cell.part(terms, cell.start.max(at)..cell.end.min(range.end));
            parts.push(part.datum);
            at = part.end;
        }
        gap(terms, &mut parts, at..range.end);
        parts
    }

    pub fn write(&mut self, terms: &mut Terms, start: u64, datum: Datum) {
        let new = Cell { start, end: start + u64::from(terms.width(datum.bits)), datum };
        let old = self.overlapping(&(start..new.end));
        match &mut self.0[old.clone()] {
            [same] if (same.start, same.end) == (start, new.end) => *same = new,
            covered => {
                let below =
                    covered.first().filter(|cell| cell.start < start).map(|cell| cell.part(terms, cell.start..start));
                let above =
                    covered.last().filter(|cell| cell.end > new.end).map(|cell| cell.part(terms, new.end..cell.end));
                self.0.splice(old, below.into_iter().chain([new]).chain(above));
            }
        }
    }

    pub fn write_if(&mut self, terms: &mut Terms, condition: Term, start: u64, datum: Datum) {
        if condition == Term::TRUE {
            return self.write(terms, start, datum);
        }
        let mut low = 0;
        for old in self.parts(terms, start..start + u64::from(terms.width(datum.bits))) {
            let width = terms.width(old.bits);
            let new = datum.slice(terms, low, width);
            let either = Datum::select(terms, condition, new, old);
            self.write(terms, start + u64::from(low), either);
            low += width;
        }
    }

    /// The ranges in which the two differ, cut wherever a cell of either starts or ends, with what each holds there.
    pub fn differences(terms: &mut Terms, a: &Cells, b: &Cells) -> Vec<(Range<u64>, [Datum; 2])> {
        let (mut rests, mut at, mut found) = ([&a.0[..], &b.0[..]], 0, Vec::new());
        while let Some(first) = rests.iter().filter_map(|rest| rest.first()).map(|cell| cell.start).min() {
            let (start, heads) = (first.max(at), rests.map(<[Cell]>::first));
            let edges = heads.iter().flatten().map(|cell| if cell.start > start { cell.start } else { cell.end });
            at = edges.min().unwrap_or(start);
            if heads[0] != heads[1] {
                let data = heads.map(|head| match head.filter(|cell| cell.start <= start) {
                    Some(cell) => cell.part(terms, start..at).datum,
                    None => Datum::number(terms.undef((at - start) as u32)),
                });
                found.extend((data[0] != data[1]).then_some((start..at, data)));
            }
            rests = rests.map(|rest| &rest[usize::from(rest.first().is_some_and(|cell| cell.end == at))..]);
        }
        found
    }

    pub fn select(terms: &mut Terms, condition: Term, a: &Cells, b: &Cells) -> Cells {
        let mut merged = a.clone();
        for (range, [a, b]) in Cells::differences(terms, a, b) {
            let either = Datum::select(terms, condition, a, b);
            merged.write(terms, range.start, either);
        }
        merged
    }
}
