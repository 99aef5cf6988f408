//! Hash-consed terms over bit-vectors of up to 128 bits. A Boolean is a vector of one bit.
//!
//! The constructors normalise as they build, so that two ways of writing a computation mostly give the same [`Term`].
//! Every rule is an equivalence; none refines.

mod arithmetic;
mod bits;
mod compare;
mod evaluate;
mod facts;
mod float;
mod logic;
mod primitive;
mod signs;
mod smt;
mod table;
#[cfg(test)]
mod tests;

use std::ops::{Index, Range};

use passproof_interp::primitive::Test;
use passproof_ir::low_bits;
use rustc_hash::{FxHashMap, FxHashSet};

pub use arithmetic::Linear;
pub use evaluate::{Evaluator, Model, Point};
use facts::Facts;
pub use float::{Float, Operands, Operation};
pub use signs::Signs;
pub use smt::{Precision, Script};

/// Operands are always older, and so smaller, than the term that uses them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Term(u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);
    /// The null object.
    pub const NULL: Term = Term(2);
    const ABSENT: Term = Term(u32::MAX);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The width of terms that are not vectors: tuples and write logs.
pub const OPAQUE: u32 = 0;

/// Division, remainders and shifts are total, as SMT-LIB defines them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The value is in the term's facts.
    Const,
    Var(u32),
    Not,
    And,
    Or,
    Xor,
    Add,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    Shl,
    LShr,
    AShr,
    Eq,
    Ult,
    Slt,
    /// One of the tests for overflow.
    Overflows(Test),
    Ite,
    /// The bits from this one up.
    Extract(u32),
    /// `high, low`. The high part is never a `Concat` itself.
    Concat,
    SExt,
    Float(Float),
    /// An uninterpreted function.
    Apply(u32),
    /// Two values as one, for functions of many arguments.
    Pair,
    /// `log, place, datum`: a write log with one more entry. Only `Read` looks inside.
    Write,

    // The rest are shorthand, which `expand` removes before a term is evaluated or solved.
    /// Any value, picked anew by each `Instance` of a term that holds it.
    Undef(u32),
    /// The operand with one choice for each `Undef` in it. Unless it is `frozen`, an instance of a term that holds this
    /// one chooses again.
    Instance {
        id: u32,
        frozen: bool,
    },
    /// `log, place`: one field of what the log holds there.
    Read {
        field: Field,
        bits: u8,
    },
}

/// What memory records of each bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Field {
    Bits,
    Poison,
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub kind: Kind,
    pub width: u32,
    pub args: [Term; 3],
}

impl Node {
    pub fn operands(&self) -> &[Term] {
        &self.args[..self.args.iter().take_while(|&&arg| arg != Term::ABSENT).count()]
    }
}

struct Entry {
    node: Node,
    facts: Facts,
    /// Holds an `Undef` that is not frozen.
    has_undef: bool,
    /// Holds an `Instance` or a `Read`.
    abbreviated: bool,
    /// How many terms a sum adds up; 1 for anything else.
    summands: u8,
}

pub struct Terms {
    entries: Vec<Entry>,
    nodes: FxHashMap<Node, Term>,
    constants: FxHashMap<(u32, u128), Term>,
    /// Flipping a sign that is known to be clear only sets it. For each such term, the float that it negates.
    negated_positives: FxHashMap<Term, Term>,
}

impl Index<Term> for Terms {
    type Output = Node;

    fn index(&self, term: Term) -> &Node {
        &self.entries[term.index()].node
    }
}

impl Default for Terms {
    fn default() -> Terms {
        let nodes = FxHashMap::with_capacity_and_hasher(1024, Default::default());
        let (constants, negated_positives) = Default::default();
        let mut terms = Terms { entries: Vec::with_capacity(1024), nodes, constants, negated_positives };
        terms.constant(1, 0);
        terms.constant(1, 1);
        terms.constant(crate::memory::OBJECT_WIDTH, 0);
        terms
    }
}

pub fn mask(width: u32) -> u128 {
    low_bits(u128::MAX, width)
}

impl Terms {
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    pub fn width(&self, term: Term) -> u32 {
        self[term].width
    }

    pub fn facts(&self, term: Term) -> &Facts {
        &self.entries[term.index()].facts
    }

    /// Whether each use of the term may see another value.
    pub fn has_undef(&self, term: Term) -> bool {
        self.entries[term.index()].has_undef
    }

    pub fn is_abbreviated(&self, term: Term) -> bool {
        self.entries[term.index()].abbreviated
    }

    pub fn value(&self, term: Term) -> Option<u128> {
        (self[term].kind == Kind::Const).then(|| self.facts(term).min)
    }

    pub fn constant(&mut self, width: u32, value: u128) -> Term {
        let value = low_bits(value, width);
        let next = Term(self.entries.len() as u32);
        let term = *self.constants.entry((width, value)).or_insert(next);
        if term == next {
            let node = Node { kind: Kind::Const, width, args: [Term::ABSENT; 3] };
            self.entries.push(Entry {
                node,
                facts: Facts::exactly(width, value),
                has_undef: false,
                abbreviated: false,
                summands: 1,
            });
        }
        term
    }

    /// The constant, if there is such a term already.
    pub fn known_constant(&self, width: u32, value: u128) -> Option<Term> {
        self.constants.get(&(width, value)).copied()
    }

    /// A constant as wide as `like`.
    pub fn constant_like(&mut self, like: Term, value: u128) -> Term {
        self.constant(self.width(like), value)
    }

    pub fn variable(&mut self, width: u32) -> Term {
        self.node(Kind::Var(self.entries.len() as u32), width, &[])
    }

    /// A variable that may be another value at each use.
    pub fn undef_variable(&mut self, width: u32) -> Term {
        self.node(Kind::Undef(self.entries.len() as u32), width, &[])
    }

    pub fn undef(&mut self, width: u32) -> Term {
        self.node(Kind::Undef(0), width, &[])
    }

    /// Whether it may be anything, and is tied to nothing else.
    pub fn is_undef(&self, term: Term) -> bool {
        self[term].kind == Kind::Undef(0)
    }

    pub fn instance(&mut self, term: Term, id: u32, frozen: bool) -> Term {
        if self.has_undef(term) { self.node(Kind::Instance { id, frozen }, self.width(term), &[term]) } else { term }
    }

    pub fn pair(&mut self, first: Term, second: Term) -> Term {
        self.node(Kind::Pair, OPAQUE, &[first, second])
    }

    pub fn apply(&mut self, function: u32, width: u32, arguments: &[Term]) -> Term {
        if let [first, second, rest @ ..] = arguments
            && rest.len() > 1
        {
            let tail = rest.iter().fold(*second, |tuple, &next| self.pair(tuple, next));
            return self.node(Kind::Apply(function), width, &[*first, tail]);
        }
        self.node(Kind::Apply(function), width, arguments)
    }

    /// Any kind of term, normalised.
    pub fn build(&mut self, kind: Kind, width: u32, args: &[Term]) -> Term {
        match (kind, args) {
            (Kind::Not, &[a]) => self.not(a),
            (Kind::And, &[a, b]) => self.and(a, b),
            (Kind::Or, &[a, b]) => self.or(a, b),
            (Kind::Xor, &[a, b]) => self.xor(a, b),
            (Kind::Add, &[a, b]) => self.add(a, b),
            (Kind::Mul, &[a, b]) => self.mul(a, b),
            (Kind::UDiv | Kind::SDiv | Kind::URem | Kind::SRem, &[a, b]) => self.divide(kind, a, b),
            (Kind::Shl | Kind::LShr | Kind::AShr, &[a, b]) => self.shift(kind, a, b),
            (Kind::Eq, &[a, b]) => self.eq(a, b),
            (Kind::Ult, &[a, b]) => self.ult(a, b),
            (Kind::Slt, &[a, b]) => self.slt(a, b),
            (Kind::Overflows(test), &[a, b]) => self.overflows(test, a, b),
            (Kind::Ite, &[condition, a, b]) => self.ite(condition, a, b),
            (Kind::Extract(low), &[a]) => self.extract(a, low, width),
            (Kind::Concat, &[high, low]) => self.concat(&[low, high]),
            (Kind::SExt, &[a]) => self.sext(a, width),
            (Kind::Float(operation), _) => self.float(operation, width, args),
            (Kind::Instance { id, frozen }, &[a]) => self.instance(a, id, frozen),
            _ => self.node(kind, width, args),
        }
    }

    /// A term as it is given, unless its value is known.
    fn node(&mut self, kind: Kind, width: u32, operands: &[Term]) -> Term {
        let node = Node { kind, width, args: std::array::from_fn(|at| *operands.get(at).unwrap_or(&Term::ABSENT)) };
        if let Some(&term) = self.nodes.get(&node) {
            return term;
        }
        let facts = self.folded(&node).map_or_else(|| self.infer(&node), |value| Facts::exactly(width, value));
        let term = if facts.min == facts.max && width != OPAQUE {
            self.constant(width, facts.min)
        } else {
            let has_undef = match kind {
                Kind::Undef(_) => true,
                Kind::Instance { frozen, .. } => !frozen,
                _ => operands.iter().any(|&operand| self.has_undef(operand)),
            };
            let abbreviated = matches!(kind, Kind::Instance { .. } | Kind::Read { .. })
                || operands.iter().any(|&operand| self.is_abbreviated(operand));
            let summands = if kind == Kind::Add { operands.iter().map(|&part| self.summands(part)).sum() } else { 1 };
            self.entries.push(Entry { node, facts, has_undef, abbreviated, summands });
            Term(self.entries.len() as u32 - 1)
        };
        self.nodes.insert(node, term);
        term
    }

    /// A commutative operation, with a constant second and else the older operand first.
    fn commutative(&mut self, kind: Kind, width: u32, a: Term, b: Term) -> Term {
        let (a, b) = self.ordered(a, b);
        self.node(kind, width, &[a, b])
    }

    pub fn ordered(&self, a: Term, b: Term) -> (Term, Term) {
        let rank = |term| (self[term].kind == Kind::Const, term);
        if rank(a) <= rank(b) { (a, b) } else { (b, a) }
    }

    /// All that `roots` are made of, operands first.
    pub fn cone(&self, roots: &[Term]) -> Vec<Term> {
        self.cone_by(roots, |term| self[term].operands())
    }

    /// The same, but only through the operands that `follow` gives.
    pub fn cone_by<'a>(&self, roots: &[Term], follow: impl Fn(Term) -> &'a [Term]) -> Vec<Term> {
        let (mut seen, mut pending) = (FxHashSet::default(), roots.to_vec());
        while let Some(term) = pending.pop() {
            if seen.insert(term) {
                pending.extend(follow(term));
            }
        }
        let mut cone: Vec<_> = seen.into_iter().collect();
        cone.sort_unstable();
        cone
    }

    /// For every term, whether `roots` are made of it. This is the quicker way where they are made of most.
    pub fn marked_cone(&self, roots: &[Term]) -> Vec<bool> {
        let mut marks = vec![false; self.count()];
        roots.iter().for_each(|root| marks[root.index()] = true);
        for (index, entry) in self.entries.iter().enumerate().rev() {
            if marks[index] {
                entry.node.operands().iter().for_each(|operand| marks[operand.index()] = true);
            }
        }
        marks
    }

    /// The terms with these indices.
    pub fn range(&self, indices: Range<usize>) -> impl Iterator<Item = Term> + use<> {
        (indices.start..indices.end.min(self.count())).map(|index| Term(index as u32))
    }

    /// The term with some of its parts replaced.
    pub fn substitute(&mut self, root: Term, mut replace: impl FnMut(&mut Terms, Term) -> Option<Term>) -> Term {
        let mut new = FxHashMap::default();
        for term in self.cone(&[root]) {
            let rebuilt = self.rebuild(term, |operand| new[&operand]);
            new.insert(term, replace(self, rebuilt).unwrap_or(rebuilt));
        }
        new[&root]
    }

    /// The term built again from other operands.
    pub fn rebuild(&mut self, term: Term, mut replace: impl FnMut(Term) -> Term) -> Term {
        let node = self[term];
        let args = node.args.map(|arg| if arg == Term::ABSENT { arg } else { replace(arg) });
        if args == node.args { term } else { self.build(node.kind, node.width, &args[..node.operands().len()]) }
    }
}
