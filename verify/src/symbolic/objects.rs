//! Which objects a pointer may point into, and what the outside knows of them.

use passproof_interp::program::Scope;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Executor;
use crate::memory::{OBJECT_WIDTH, OFFSET_WIDTH, Region};
use crate::term::{Kind, Term};
use crate::verdict::Obstacle;
use crate::world::{Name, Placement};

/// Identities name objects in the same way on both sides. Those of the common objects are their numbers.
const FIRST_ADDRESSED: u32 = 1 << 28;
const FIRST_SHARED: u32 = 1 << 29;
const FIRST_ESCAPED: u32 = 1 << 30;
/// Objects that neither program knows have numbers from here on.
const FIRST_FOREIGN: u32 = 1 << 31;

/// The objects that a pointer may point into.
#[derive(Clone, Debug, Default)]
pub struct Targets {
    pub known: SmallVec<[u32; 2]>,
    /// It may also point into an object that neither program knows.
    pub foreign: bool,
}

impl Executor<'_> {
    pub(super) fn targets(&mut self, object: Term) -> Targets {
        let (terms, objects) = (&self.world.terms, &self.program.objects);
        if let Some(index) = terms.value(object).filter(|&index| index < objects.len() as u128) {
            return Targets { known: smallvec::smallvec![index as u32], foreign: false };
        }
        if let Some(targets) = self.known_targets.get(&object) {
            return targets.clone();
        }
        let (mut targets, mut pending, mut seen) = (Targets::default(), vec![object], FxHashSet::default());
        while let Some(term) = pending.pop() {
            let (node, facts) = (terms[term], terms.facts(term));
            match node.kind {
                _ if !seen.insert(term) => {}
                Kind::Ite => pending.extend(&node.args[1..]),
                Kind::Instance { .. } => pending.push(node.args[0]),
                kind => {
                    // A pointer that was stored in a log has escaped.
                    let possible = |&index: &u32| !matches!(kind, Kind::Read { .. }) || self.identity(index).is_some();
                    let range = facts.min as u32..=facts.max.min(objects.len() as u128 - 1) as u32;
                    targets.known.extend(range.filter(possible));
                    targets.foreign |= kind != Kind::Const && facts.max >= objects.len() as u128;
                }
            }
        }
        targets.known.sort_unstable();
        targets.known.dedup();
        self.known_targets.insert(object, targets.clone());
        targets
    }

    /// A term that depends on which object `object` is.
    pub(super) fn by_object(
        &mut self,
        object: Term,
        foreign: impl FnOnce(&mut Self) -> Term,
        mut known: impl FnMut(&mut Self, usize) -> Term,
    ) -> Term {
        let mut targets = self.targets(object);
        let last = if targets.foreign { None } else { targets.known.pop() };
        let otherwise = match last {
            Some(last) => known(self, last as usize),
            None => foreign(self),
        };
        targets.known.iter().fold(otherwise, |otherwise, &index| {
            let value = known(self, index as usize);
            let here =
                if value == otherwise { Term::FALSE } else { self.world.terms.eq_constant(object, index.into()) };
            self.world.terms.ite(here, value, otherwise)
        })
    }

    pub(super) fn size_of(&mut self, object: Term) -> Term {
        // Few enough bits that a position in bits has room.
        const SIZE_WIDTH: u32 = OFFSET_WIDTH - 4;
        let foreign = |this: &mut Self| {
            let size = this.world.apply(Name::ForeignSize, SIZE_WIDTH, &[object]);
            this.world.terms.resize(size, OFFSET_WIDTH)
        };
        self.by_object(object, foreign, |this, index| {
            let object = &this.program.objects[index];
            let Some(port) = object.port.filter(|&port| this.plan.interface[port].open_ended) else {
                return this.world.terms.constant(OFFSET_WIDTH, object.size.into());
            };
            let size = this.world.variable(Name::Size(port), SIZE_WIDTH);
            this.world.terms.resize(size, OFFSET_WIDTH)
        })
    }

    /// The size of an object that a pointer of `width` bits points into. None takes more than half of its address space.
    pub(super) fn size_within(&mut self, object: Term, width: u32) -> Term {
        let (size, terms) = (self.size_of(object), &mut self.world.terms);
        let half = terms.constant_like(size, 1 << (width.min(terms.width(size)) - 1));
        self.world.assumptions.extend(Some(terms.ult(size, half)).filter(|&fits| fits > Term::TRUE));
        terms.resize(size, width)
    }

    /// Each object is aligned, does not wrap around, and lies apart from the others.
    pub(super) fn address_of(&mut self, object: Term, width: u32) -> Term {
        let place = |this: &mut Self, object: Term, identity: Term, align: u64, is_transient: bool| {
            let size = this.size_of(object);
            let world = &mut *this.world;
            let zeros = align.trailing_zeros().min(width - 1);
            let (unaligned, terms) = (world.apply(Name::Address, width, &[identity]), &mut world.terms);
            let high = terms.constant(width, u128::MAX << zeros);
            let address = terms.and(unaligned, high);
            let [start, size] = [address, size].map(|term| terms.resize(term, OFFSET_WIDTH + 1));
            let (end, limit) = (terms.add(start, size), terms.constant(OFFSET_WIDTH + 1, 1 << width));
            let placement = Placement { identity, width, start, end, is_transient };
            if world.placed.contains(&placement) {
                return address;
            }
            let null = terms.eq_constant(address, 0);
            let mut facts = vec![terms.not(null), terms.ult(end, limit)];
            for other in
                world.placed.iter().filter(|other| other.width == width && !(is_transient && other.is_transient))
            {
                let apart =
                    [terms.eq(identity, other.identity), terms.ule(end, other.start), terms.ule(other.end, start)];
                facts.push(terms.any(apart));
            }
            world.assumptions.extend(facts);
            world.placed.push(placement);
            address
        };
        let foreign = |this: &mut Self| {
            // Its own address, so that nothing false is assumed of it where it is a known object after all.
            let number = this.world.terms.extract(object, 0, OBJECT_WIDTH - 2);
            let object = this.foreign_object(number);
            place(this, object, object, 1, false)
        };
        self.by_object(object, foreign, |this, index| {
            if index == 0 {
                return this.world.terms.constant(width, 0);
            }
            let identity = this.identity(index as u32).unwrap_or_else(|| {
                let rank = this.addressed.iter().position(|&other| other == index).unwrap_or(this.addressed.len());
                this.addressed.extend((rank == this.addressed.len()).then_some(index));
                FIRST_ADDRESSED + rank as u32
            });
            let [identity, object] =
                [identity, index as u32].map(|number| this.world.terms.constant(OBJECT_WIDTH, number.into()));
            let data = &this.program.objects[index];
            place(this, object, identity, data.align.bytes(), data.scope == Scope::Local && this.subject.ends_lifetimes)
        })
    }

    fn foreign_object(&mut self, number: Term) -> Term {
        let mark = self.world.terms.constant(2, (FIRST_FOREIGN >> (OBJECT_WIDTH - 2)).into());
        self.world.terms.concat(&[number, mark])
    }

    /// The object and offset that an address from outside stands for.
    pub(super) fn pointer_at(&mut self, address: Term) -> (Term, Term) {
        let selector = self.world.apply(Name::ObjectAt, OBJECT_WIDTH, &[address]);
        let number = self.world.terms.extract(selector, 0, OBJECT_WIDTH - 2);
        let mut object = self.foreign_object(number);
        for (index, identity) in self.reachable_by_pointer() {
            let terms = &mut self.world.terms;
            let (chosen, known) =
                (terms.eq_constant(selector, identity.into()), terms.constant(OBJECT_WIDTH, index.into()));
            object = terms.ite(chosen, known, object);
        }
        let offset = self.world.apply(Name::OffsetAt, self.world.terms.width(address), &[address]);
        let terms = &mut self.world.terms;
        let (null, zero) = (terms.eq_constant(address, 0), terms.constant_like(address, 0));
        (terms.ite(null, Term::NULL, object), terms.ite(null, zero, offset))
    }

    fn reachable_by_pointer(&self) -> Vec<(u32, u32)> {
        let indices = 0..self.program.objects.len() as u32;
        let reachable = |&index: &u32| {
            self.plan.is_aliasable(&self.program.objects[index as usize]) || self.has_escaped(index as usize)
        };
        indices.filter(reachable).filter_map(|index| Some((index, self.identity(index)?))).collect()
    }

    /// What the outside knows an object as, if it knows it.
    pub(super) fn identity(&self, index: u32) -> Option<u32> {
        let rank = |among: &[u32]| among.iter().position(|&other| other == index).map(|rank| rank as u32);
        if (index as usize) < self.plan.common_objects {
            return Some(index);
        }
        rank(&self.shared).map(|rank| FIRST_SHARED + rank).or(rank(&self.escaped).map(|rank| FIRST_ESCAPED + rank))
    }

    /// Lets the outside know of all that a pointer may point into, and all that is stored there.
    pub(super) fn escape(&mut self, object: Term) {
        self.show(object, true);
    }

    /// Whether the outside may use the object at any event.
    pub(super) fn has_escaped(&self, index: usize) -> bool {
        self.escaped.contains(&(index as u32)) && !self.lent.contains(&(index as u32))
    }

    /// The same, but unless it `is_kept`, only for the event at hand.
    pub(super) fn show(&mut self, object: Term, is_kept: bool) {
        for index in self.targets(object).known {
            if is_kept && self.lent.contains(&index) {
                self.lent.retain(|&other| other != index);
                self.note_escape(index);
            }
            if index == 0
                || self.escaped.contains(&index)
                || self.plan.is_aliasable(&self.program.objects[index as usize])
            {
                continue;
            }
            self.escaped.push(index);
            self.lent.extend((!is_kept).then_some(index));
            if self.subject.unmatched.contains(&(index as usize)) {
                self.obstacle.get_or_insert(Obstacle::Unsupported(
                    "the address of a function, or of a constant that only one side uses",
                ));
            }
            if is_kept {
                self.note_escape(index);
            }
            if let Region::Cells(cells) = self.path.regions.get(index as usize).clone() {
                cells.data().for_each(|(_, datum)| self.escape(datum.object));
            }
        }
    }

    /// Whether other invocations run beside this one and can access the object.
    pub(super) fn is_shared(&self, index: usize) -> bool {
        let object = &self.program.objects[index];
        object.is_shared()
            && index != 0
            && !self.plan.is_constant(object)
            && (object.port.is_some() || !object.unwritten)
            && !object.port.is_some_and(|port| self.plan.unwritten.contains(&port))
    }
}
