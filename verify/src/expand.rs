//! Spells out the shorthand in terms: reads of logs, and instances of what is `undef`.

use rustc_hash::FxHashMap;

use crate::budget::Budget;
use crate::memory::Datum;
use crate::memory::log::Resolver;
use crate::term::{Kind, Term};
use crate::verdict::Obstacle;
use crate::world::World;

/// The numbers of the first and the last instance that a variable went through.
#[derive(Clone, Copy, Debug)]
pub struct Lineage {
    pub first: u32,
    pub last: u32,
}

pub struct Expander {
    pub resolver: Resolver,
    pub budget: Budget,
    expanded: FxHashMap<Term, Term>,
    instances: FxHashMap<(Term, u32, bool), Term>,
    lineages: FxHashMap<Term, Lineage>,
}

impl Expander {
    pub fn new(resolver: Resolver, budget: Budget) -> Expander {
        Expander {
            resolver,
            budget,
            expanded: FxHashMap::default(),
            instances: FxHashMap::default(),
            lineages: FxHashMap::default(),
        }
    }

    pub fn lineage(&self, variable: Term) -> Option<Lineage> {
        self.lineages.get(&variable).copied()
    }

    pub fn datum(&mut self, world: &mut World, datum: Datum) -> Result<Datum, Obstacle> {
        let [bits, poison, object] = [datum.bits, datum.poison, datum.object].map(|term| self.expand(world, term));
        Ok(Datum { bits: bits?, poison: poison?, object: object? })
    }

    pub fn expand(&mut self, world: &mut World, root: Term) -> Result<Term, Obstacle> {
        let terms = &world.terms;
        let is_pending = |term| terms.is_abbreviated(term) && !self.expanded.contains_key(&term);
        let mut pending = terms.cone_by(&[root], |term| if is_pending(term) { terms[term].operands() } else { &[] });
        pending.retain(|&term| is_pending(term));
        for term in pending {
            let (node, known) = (world.terms[term], |term| self.expanded.get(&term).copied().unwrap_or(term));
            let expanded = match node.kind {
                Kind::Instance { id, frozen } => self.instantiate(world, known(node.args[0]), id, frozen)?,
                Kind::Read { field, bits } => {
                    let (log, place) = (known(node.args[0]), known(node.args[1]));
                    let size = world.size();
                    let resolved = self.resolver.resolve(world, log, place, bits.into()).get(field);
                    self.budget.spend(world.size() - size, world)?;
                    self.expand(world, resolved)?
                }
                _ => world.terms.rebuild(term, known),
            };
            self.expanded.insert(term, expanded);
        }
        Ok(self.expanded.get(&root).copied().unwrap_or(root))
    }

    fn instantiate(&mut self, world: &mut World, root: Term, id: u32, frozen: bool) -> Result<Term, Obstacle> {
        let terms = &world.terms;
        let is_pending = |term| terms.has_undef(term) && !self.instances.contains_key(&(term, id, frozen));
        let mut pending = terms.cone_by(&[root], |term| if is_pending(term) { terms[term].operands() } else { &[] });
        pending.retain(|&term| is_pending(term));
        self.budget.spend(pending.len(), world)?;
        for term in pending {
            let (node, terms) = (world.terms[term], &mut world.terms);
            let instance = if let Kind::Undef(_) = node.kind {
                let variable = if frozen { terms.variable(node.width) } else { terms.undef_variable(node.width) };
                let first = self.lineage(term).map_or(id, |lineage| lineage.first);
                self.lineages.insert(variable, Lineage { first, last: id });
                variable
            } else {
                terms.rebuild(term, |operand| self.instances.get(&(operand, id, frozen)).copied().unwrap_or(operand))
            };
            self.instances.insert((term, id, frozen), instance);
        }
        Ok(self.instances.get(&(root, id, frozen)).copied().unwrap_or(root))
    }
}
