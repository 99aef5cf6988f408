//! Symbolic memory. Small objects are [`Cells`], which loads and stores dissolve into; the rest are write logs, which
//! stay as they are until a solver needs them.

mod cells;
pub mod log;
mod offsets;

use std::rc::Rc;

pub use cells::{Cells, Parts};
pub use offsets::possible_offsets;

use crate::term::{Field, Term, Terms};

pub const OBJECT_WIDTH: u32 = passproof_interp::program::OBJECT_BITS as u32;
pub const OFFSET_WIDTH: u32 = 64;

/// In place of an object: bits that came from outside, and may be read as a number or as a pointer.
pub const UNTYPED: u128 = u32::MAX as u128;

/// Some bits of memory, or a value with all that memory would record of it. A number's object is null.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Datum {
    pub bits: Term,
    pub poison: Term,
    pub object: Term,
}

impl Field {
    pub const ALL: [Field; 3] = [Field::Bits, Field::Poison, Field::Object];

    pub fn width(self, bits: u32) -> u32 {
        match self {
            Field::Bits => bits,
            Field::Poison => 1,
            Field::Object => OBJECT_WIDTH,
        }
    }
}

impl Datum {
    pub fn number(bits: Term) -> Datum {
        Datum { bits, poison: Term::FALSE, object: Term::NULL }
    }

    pub fn from_fn(field: impl FnMut(Field) -> Term) -> Datum {
        let [bits, poison, object] = Field::ALL.map(field);
        Datum { bits, poison, object }
    }

    pub fn get(self, field: Field) -> Term {
        [self.bits, self.poison, self.object][field as usize]
    }

    pub fn map(self, mut change: impl FnMut(Term) -> Term) -> Datum {
        Datum::from_fn(|field| change(self.get(field)))
    }

    pub fn has_undef(self, terms: &Terms) -> bool {
        terms.has_undef(self.bits) || terms.has_undef(self.poison) || terms.has_undef(self.object)
    }

    pub fn instance(self, terms: &mut Terms, id: u32, frozen: bool) -> Datum {
        self.map(|term| terms.instance(term, id, frozen))
    }

    pub fn slice(self, terms: &mut Terms, low: u32, width: u32) -> Datum {
        Datum { bits: terms.extract(self.bits, low, width), ..self }
    }

    pub fn select(terms: &mut Terms, condition: Term, a: Datum, b: Datum) -> Datum {
        if a == b { a } else { Datum::from_fn(|field| terms.ite(condition, a.get(field), b.get(field))) }
    }

    /// The parts side by side. Unless they all have the same object, the result has one that cannot be read.
    pub fn join(terms: &mut Terms, parts: &[Datum]) -> Datum {
        let bits: smallvec::SmallVec<[Term; 8]> = parts.iter().map(|part| part.bits).collect();
        let object = parts[1..].iter().fold(parts[0].object, |object, part| mixed(terms, object, part.object));
        Datum { bits: terms.concat(&bits), poison: terms.any(parts.iter().map(|part| part.poison)), object }
    }
}

/// In place of an object: parts of a pointer, together with something else.
pub const TORN: u128 = UNTYPED - 1;

/// The object of bits whose parts have these two. Outside bits beside a number's are a number.
fn mixed(terms: &mut Terms, a: Term, b: Term) -> Term {
    if a == b {
        return a;
    }
    let pointers = [a, b].map(|object| is_pointer(terms, object));
    let (same, pointer, torn) = (terms.eq(a, b), terms.any(pointers), terms.constant(OBJECT_WIDTH, TORN));
    let unlike = terms.ite(pointer, torn, Term::NULL);
    terms.ite(same, a, unlike)
}

/// Whether bits with this object cannot be read as a number.
pub fn is_pointer(terms: &mut Terms, object: Term) -> Term {
    let numbers = [0, UNTYPED].map(|marker| terms.eq_constant(object, marker));
    let number = terms.any(numbers);
    terms.not(number)
}

/// The contents of one object, or of all the objects that pointers from outside may point into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Region {
    Cells(Rc<Cells>),
    Log(Term),
}

impl Region {
    pub fn select(terms: &mut Terms, condition: Term, a: &Region, b: &Region) -> Region {
        match (a, b) {
            _ if a == b => a.clone(),
            (Region::Cells(a), Region::Cells(b)) => Region::Cells(Rc::new(Cells::select(terms, condition, a, b))),
            (Region::Log(a), Region::Log(b)) => Region::Log(terms.ite(condition, *a, *b)),
            _ => unreachable!("a region keeps its kind"),
        }
    }
}
