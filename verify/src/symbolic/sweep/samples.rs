//! The values of terms on a few fixed inputs. They only suggest which terms may be equal, so they need not be possible together.

use passproof_interp::concrete::mix;
use passproof_interp::primitive::Format;
use passproof_ir::low_bits;
use rand::prelude::*;
use rustc_hash::FxHashMap;

use crate::search::interesting_value;
use crate::term::{Field, Kind, OPAQUE, Term, Terms};
use crate::world::{Name, World};

pub const SAMPLES: usize = u32::BITS as usize;

#[derive(Default)]
pub struct Samples {
    values: FxHashMap<Term, [u128; SAMPLES]>,
    /// For each term, a hashed set of the unknowns that it depends on.
    supports: Vec<u64>,
}

/// The operands that a term's samples follow from. A read goes by its place alone, as the two sides write different logs.
fn sources(terms: &Terms, term: Term) -> &[Term] {
    match terms[term].kind {
        Kind::Read { .. } => &terms[term].args[1..2],
        Kind::Write => &[],
        _ => terms[term].operands(),
    }
}

/// Small integers pass range tests and overflow nothing, and ordinary floats keep arithmetic finite. A sample has one of the kinds.
fn arbitrary(sample: usize, seed: u64, width: u32) -> u128 {
    let mut rng = SmallRng::seed_from_u64(mix(seed, sample as u64));
    match (sample % 4, width) {
        (_, OPAQUE) => rng.random::<u64>().into(),
        (0 | 1, _) => low_bits(rng.random_range(0..if sample < SAMPLES / 2 { 4 } else { 40 }), width),
        (2, 16 | 32 | 64) => Format(width as u8).encode(rng.random_range(-4.0..4.0)).into(),
        _ => interesting_value(&mut rng, width),
    }
}

impl Samples {
    pub fn support(&mut self, world: &World, term: Term) -> u64 {
        let terms = &world.terms;
        for new in terms.range(self.supports.len()..term.index() + 1) {
            let own = match terms[new].kind {
                // Only AFTER may have frozen a value.
                Kind::Var(_) if matches!(world.name(new), Some(Name::Choice(_))) => 0,
                Kind::Var(number) | Kind::Undef(number) | Kind::Apply(number) => 1 << (mix(number.into(), 0) % 64),
                Kind::Read { .. } => 1,
                _ => 0,
            };
            self.supports.push(sources(terms, new).iter().fold(own, |all, part| all | self.supports[part.index()]));
        }
        self.supports[term.index()]
    }

    pub fn of(&mut self, world: &World, root: Term) -> [u128; SAMPLES] {
        let terms = &world.terms;
        for term in
            terms.cone_by(&[root], |term| if self.values.contains_key(&term) { &[] } else { sources(terms, term) })
        {
            if !self.values.contains_key(&term) {
                let values = self.evaluated(world, term);
                self.values.insert(term, values);
            }
        }
        self.values[&root]
    }

    /// The samples in which a condition holds, as bits.
    pub fn holding(&mut self, world: &World, condition: Term) -> u32 {
        self.of(world, condition).iter().rev().fold(0, |all, &value| all << 1 | value as u32)
    }

    fn evaluated(&mut self, world: &World, term: Term) -> [u128; SAMPLES] {
        let (terms, node, name) = (&world.terms, &world.terms[term], world.name(term));
        // What a loop carries is mostly as free of poison as its first value.
        let first = match name {
            Some(Name::Carried(_, first, _)) if node.width == 1 => Some(self.of(world, first)),
            _ => None,
        };
        let operands = Vec::from_iter(sources(terms, term).iter().map(|source| &self.values[source]));
        std::array::from_fn(|sample| {
            let values = std::array::from_fn(|at| operands.get(at).map_or(0, |operand| operand[sample]));
            let unknown = |number: u32| {
                let seed = values.iter().fold(number.into(), |seed, &value| mix(seed, value as u64));
                arbitrary(sample, seed, node.width)
            };
            match node.kind {
                Kind::Const => terms.facts(term).min,
                Kind::Instance { .. } => values[0],
                Kind::Read { field: Field::Poison | Field::Object, .. } => 0,
                _ if let Some(likely) = name.and_then(Name::likely) => low_bits(likely, node.width),
                _ if let Some(first) = first.filter(|_| sample % 8 < 5) => first[sample],
                Kind::Var(number) | Kind::Undef(number) | Kind::Apply(number) => unknown(number),
                _ => terms.compute(node, values).unwrap_or_else(|| unknown(0)),
            }
        })
    }
}
