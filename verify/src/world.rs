//! What the symbolic runs of BEFORE and AFTER have in common: terms, inputs, and the behaviour of the outside.

use passproof_interp::interface::PortId;
use rustc_hash::FxHashMap;

use crate::condition::{Condition, Conditions};
use crate::term::{Field, Kind, Term, Terms};

/// A variable or uninterpreted function that both sides see.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name {
    /// A leaf of a port at the start.
    Leaf(PortId, u32, Field),
    LeafIsUndef(PortId, u32),
    /// The bits of a port that start at this offset and are in no leaf.
    Padding(PortId, u64, Field),
    /// Which object a pointer argument points into, and where.
    Target(PortId, u32),
    Offset(PortId, u32),
    Size(PortId),
    /// Whether the memory behind a pointer argument must not be written.
    IsConstant(PortId),
    LocalId(u8),
    GroupId(u8),
    GroupCount(u8),
    GroupSize(u8),
    SubgroupSize,
    SubgroupLane,
    SubgroupId,
    QuadCorner,
    /// Of an object: a number of an image's shape, or the state of a sampler.
    Fact(passproof_interp::program::ObjectFact),

    /// What lies beneath all write logs at the start.
    FirstLog,
    /// Of the trace position and a region: what an event leaves there.
    ClobberedLog,
    /// Of the trace position: what an event leaves in a cell of the object with this identity.
    ClobberedCell(u32, u32, Field),
    /// Of a log, an object and a position: what no write in the log covers.
    Beneath(Field),
    /// Of an object, an offset and what is stored there: the bits that fill up its last byte.
    Fill,
    /// Of an operation's operands and what it reads, or of its trace position: one of its results.
    Result(u32, u32, Field),
    /// A result of a collective, by the term that holds all that it depends on.
    Convergent(Term, u32, Field),
    /// Of the trace position: whether that call returns.
    Returns,

    /// Of an object: the trace position from which on a call may have freed it.
    FreedAt,
    /// The binary logarithm of the alignment that a global really has.
    Alignment(PortId),
    /// Of an address that came from outside: the pointer that it is.
    ObjectAt,
    OffsetAt,
    /// Of an object's identity.
    Address,
    ForeignSize,

    /// The choice with this number.
    Choice(u32),
    /// What a loop carries: the loop's number, the first value, and a class of values that stay equal.
    Carried(u32, Term, u32),
    /// Of the loop with this number.
    IsFirstRound(u32),
    /// The place at which two logs are compared.
    ProbedObject,
    ProbedPosition,
}

impl Name {
    /// The value that it has on most inputs.
    pub fn likely(self) -> Option<u128> {
        use Field::Poison;
        match self {
            Name::Leaf(_, _, Poison) | Name::Padding(_, _, Poison) | Name::ClobberedCell(_, _, Poison) => Some(0),
            Name::Beneath(Poison) | Name::Result(_, _, Poison) | Name::LeafIsUndef(..) => Some(0),
            Name::IsConstant(_) | Name::Offset(..) | Name::OffsetAt | Name::LocalId(_) | Name::GroupId(_) => Some(0),
            Name::Returns | Name::GroupCount(_) => Some(1),
            Name::Convergent(_, _, Poison) | Name::SubgroupLane | Name::SubgroupId => Some(0),
            Name::SubgroupSize => Some(32),
            Name::FreedAt => Some(u32::MAX.into()),
            Name::Alignment(_) => Some(0),
            Name::Size(_) | Name::ForeignSize => Some(256),
            _ => None,
        }
    }
}

#[derive(PartialEq, Eq)]
pub struct Placement {
    pub identity: Term,
    /// Of an address.
    pub width: u32,
    pub start: Term,
    pub end: Term,
    /// It is an alloca that may be dead while another lives, and so share its place.
    pub is_transient: bool,
}

#[derive(Default)]
pub struct World {
    pub terms: Terms,
    pub conditions: Conditions,
    /// What holds of every input.
    pub assumptions: Vec<Term>,
    /// The objects whose addresses have been looked at.
    pub placed: Vec<Placement>,
    /// The results of collectives that are the same in a whole subgroup.
    pub broadcast: rustc_hash::FxHashSet<Term>,
    variables: FxHashMap<(Name, u32, bool), Term>,
    functions: FxHashMap<Name, u32>,
    names: FxHashMap<Kind, Name>,
}

impl World {
    pub fn variable(&mut self, name: Name, width: u32) -> Term {
        self.variable_that(false, name, width)
    }

    pub fn variable_that(&mut self, has_undef: bool, name: Name, width: u32) -> Term {
        *self.variables.entry((name, width, has_undef)).or_insert_with(|| {
            let term = if has_undef { self.terms.undef_variable(width) } else { self.terms.variable(width) };
            self.names.insert(self.terms[term].kind, name);
            term
        })
    }

    pub fn apply(&mut self, name: Name, width: u32, arguments: &[Term]) -> Term {
        let next = self.functions.len() as u32;
        let function = *self.functions.entry(name).or_insert_with(|| {
            self.names.insert(Kind::Apply(next), name);
            next
        });
        self.terms.apply(function, width, arguments)
    }

    pub fn name(&self, term: Term) -> Option<Name> {
        self.name_of(self.terms[term].kind)
    }

    pub fn name_of(&self, kind: Kind) -> Option<Name> {
        self.names.get(&kind).copied()
    }

    pub fn assume(&mut self, fact: Term) {
        self.assumptions.push(fact);
    }

    pub fn term(&mut self, condition: Condition) -> Term {
        self.conditions.term(&mut self.terms, condition)
    }

    /// `condition` and `term`.
    pub fn narrow(&mut self, condition: Condition, term: Term) -> Condition {
        let other = self.conditions.of(&self.terms, term);
        self.conditions.and(condition, other)
    }

    pub fn when(&mut self, condition: Condition, term: Term) -> Term {
        if term == Term::FALSE {
            return term;
        }
        let condition = self.term(condition);
        self.terms.and(condition, term)
    }

    pub fn size(&self) -> usize {
        self.terms.count() + self.conditions.count()
    }
}
