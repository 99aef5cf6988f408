//! The state on the paths that have come to one point of a program.

use std::rc::Rc;

use crate::condition::Condition;
use crate::memory::{Datum, Region};
use crate::term::Term;
use crate::world::World;

const CHUNK: usize = 16;

/// A vector whose copies share what they have not changed.
#[derive(Clone, Debug)]
pub struct Shared<T>(Vec<Rc<Vec<T>>>);

impl<T> Default for Shared<T> {
    fn default() -> Shared<T> {
        Shared(Vec::new())
    }
}

impl<T: Clone> FromIterator<T> for Shared<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Shared<T> {
        let items: Vec<_> = items.into_iter().collect();
        Shared(items.chunks(CHUNK).map(|chunk| Rc::new(chunk.to_vec())).collect())
    }
}

impl<T: Clone + PartialEq> Shared<T> {
    pub fn get(&self, index: usize) -> &T {
        &self.0[index / CHUNK][index % CHUNK]
    }

    pub fn get_mut(&mut self, index: usize) -> &mut T {
        &mut Rc::make_mut(&mut self.0[index / CHUNK])[index % CHUNK]
    }

    pub fn differences(&self, other: &Shared<T>) -> Vec<usize> {
        let chunks = (0..self.0.len()).filter(|&chunk| !Rc::ptr_eq(&self.0[chunk], &other.0[chunk]));
        let indices = chunks.flat_map(|chunk| chunk * CHUNK..chunk * CHUNK + self.0[chunk].len());
        indices.filter(|&index| self.get(index) != other.get(index)).collect()
    }

    fn merge(&mut self, other: &Shared<T>, mut either: impl FnMut(&T, &T) -> T) {
        for index in self.differences(other) {
            *self.get_mut(index) = either(self.get(index), other.get(index));
        }
    }
}

/// Registers that are no slots.
pub mod register {
    /// How many events there have been.
    pub const POSITION: usize = 0;
    /// Whether all calls have returned.
    pub const RUNNING: usize = 1;
    /// How many events there had been after the last call that may have freed memory.
    pub const FREED: usize = 2;
    /// From here on, whether each object is alive.
    pub const LIVES: usize = 3;
}

#[derive(Clone, Debug)]
pub struct Path {
    pub condition: Condition,
    /// The [`register`]s, then the slots that are written under a mask.
    pub registers: Shared<Option<Datum>>,
    pub regions: Shared<Region>,
}

impl Path {
    pub fn register(&self, index: usize) -> Term {
        self.registers.get(index).expect("only slots start without a value").bits
    }

    pub fn set_register(&mut self, index: usize, bits: Term) {
        *self.registers.get_mut(index) = Some(Datum::number(bits));
    }

    /// Memory and phis are merged alike, so that a variable gives the same term in either.
    pub fn merge(&mut self, world: &mut World, other: &Path) {
        let either = world.conditions.or(self.condition, other.condition);
        let ours = world.conditions.restrict(self.condition, either);
        let (ours, terms) = (world.term(ours), &mut world.terms);
        self.condition = either;
        self.registers.merge(&other.registers, |&a, &b| match (a, b) {
            (Some(a), Some(b)) => Some(Datum::select(terms, ours, a, b)),
            _ => a.or(b),
        });
        self.regions.merge(&other.regions, |a, b| Region::select(terms, ours, a, b));
    }
}
