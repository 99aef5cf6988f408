//! Memory as a list of writes over unknown contents. A log is a term, so that equal histories are equal at no cost.

use passproof_interp::program::Program;
use passproof_ir::sign_extend;
use rustc_hash::FxHashMap;

use super::{Datum, OBJECT_WIDTH, OFFSET_WIDTH, UNTYPED};
use crate::term::{Field, Kind, Linear, Node, OPAQUE, Term, Terms};
use crate::world::{Name, World};

/// How many writes a read looks past before it is left for later, which keeps long logs linear in time.
const MAX_LOOK_BACK: usize = 48;
/// A place is compared with each grain of a write that has no more, and with the range of a wider one.
const MOST_COMPARED_GRAINS: u32 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    pub object: Term,
    /// In bits.
    pub position: Term,
}

impl Place {
    fn of(terms: &Terms, pair: Term) -> Place {
        Place { object: terms[pair].args[0], position: terms[pair].args[1] }
    }

    pub fn plus(self, terms: &mut Terms, bits: u64) -> Place {
        Place { position: terms.add_constant(self.position, bits.into()), ..self }
    }
}

/// What holds of all the logs of a pair of programs.
#[derive(Clone, Copy, Debug)]
pub struct Traits {
    pub has_poison: bool,
    /// Whether what comes from outside may be poison. In a translation it cannot, since SPIR-V has none.
    pub takes_poison: bool,
    /// Whether it can matter which bits belong to pointers.
    pub tracks_pointers: bool,
    /// Whether no pointer that memory is accessed through has more than [`NARROW`] bits.
    pub has_narrow_pointers: bool,
}

pub const NARROW: u32 = 32;

impl Traits {
    pub fn position_width(self) -> u32 {
        if self.has_narrow_pointers { NARROW + 3 } else { OFFSET_WIDTH }
    }

    /// The position of the byte at an offset. It wraps around where narrow pointers do, so that `p + 4` is the same place as the
    /// second word at `p`. No object takes more than half of its address space, so the distance of two places is still exact.
    pub fn position(self, terms: &mut Terms, offset: Term) -> Term {
        if !self.has_narrow_pointers {
            return terms.sum(&[(offset, 8)]);
        }
        let (offset, width) = (terms.resize(offset, NARROW), self.position_width());
        let Linear { constant, parts } = terms.linear(&[(offset, 1)]);
        let mut multiples = vec![(terms.constant(width, constant), 8)];
        multiples.extend(parts.into_iter().map(|(atom, factor)| (terms.resize(atom, width), factor * 8)));
        terms.sum(&multiples)
    }
}

/// What stands for an object in the places of its own log. Ports share their first log, and have the same numbers on both sides.
/// Other objects may not, so their numbers are left out.
pub fn owner(terms: &mut Terms, program: &Program, object: usize) -> Term {
    terms.constant(OBJECT_WIDTH, program.objects[object].port.map_or(0, |_| object as u128))
}

pub fn write(terms: &mut Terms, log: Term, place: Place, datum: Datum) -> Term {
    let place = terms.pair(place.object, place.position);
    let tags = terms.pair(datum.poison, datum.object);
    let datum = terms.pair(datum.bits, tags);
    terms.build(Kind::Write, OPAQUE, &[log, place, datum])
}

/// The log before a write, and the write.
pub fn last_write(terms: &Terms, log: Term) -> Option<(Term, Place, Datum)> {
    let Node { kind: Kind::Write, args: [earlier, place, datum], .. } = terms[log] else { return None };
    let [bits, tags, _] = terms[datum].args;
    Some((earlier, Place::of(terms, place), Datum { bits, poison: terms[tags].args[0], object: terms[tags].args[1] }))
}

pub fn read(terms: &mut Terms, traits: Traits, mut log: Term, place: Place, width: u32) -> Datum {
    for _ in 0..MAX_LOOK_BACK {
        let Some((earlier, written, datum)) = last_write(terms, log) else { break };
        let length = terms.width(datum.bits);
        if let Some(low) = distance(terms, written.position, place.position)
            && written.object == place.object
            && (0..=i128::from(length) - i128::from(width)).contains(&low)
        {
            return datum.slice(terms, low as u32, width);
        }
        if !are_apart(terms, (written, length), (place, width)) {
            break;
        }
        log = earlier;
    }
    if terms.is_undef(log) {
        return Datum::number(terms.undef(width));
    }
    let place = terms.pair(place.object, place.position);
    Datum::from_fn(|field| match field {
        Field::Poison if !traits.has_poison => Term::FALSE,
        Field::Object if !traits.tracks_pointers => Term::NULL,
        _ => terms.build(Kind::Read { field, bits: width as u8 }, field.width(width), &[log, place]),
    })
}

/// Whether so many bits at one place plainly lie apart from so many at another.
pub fn are_apart(terms: &mut Terms, (a, a_width): (Place, u32), (b, b_width): (Place, u32)) -> bool {
    let by_position = match distance(terms, a.position, b.position) {
        Some(low) => low >= a_width.into() || -low >= b_width.into(),
        None => {
            let (a, b) = (terms.facts(a.position), terms.facts(b.position));
            b.max + u128::from(b_width) <= a.min || a.max + u128::from(a_width) <= b.min
        }
    };
    by_position || terms.eq(a.object, b.object) == Term::FALSE
}

/// `to - from`, if that is a constant.
pub fn distance(terms: &mut Terms, from: Term, to: Term) -> Option<i128> {
    if from == to {
        return Some(0);
    }
    let difference = terms.linear(&[(to, 1), (from, u128::MAX)]);
    difference.parts.is_empty().then(|| sign_extend(difference.constant, terms.width(to)))
}

/// Spells out reads as selections among the writes.
pub struct Resolver {
    pub traits: Traits,
    /// A power of two that divides the position and length of every access.
    pub grain: u32,
    known: FxHashMap<(Term, Place), Datum>,
}

impl Resolver {
    pub fn new(traits: Traits, grain: u32) -> Resolver {
        Resolver { traits, grain, known: FxHashMap::default() }
    }

    /// The meaning of a `Read` with these operands.
    pub fn resolve(&mut self, world: &mut World, log: Term, place: Term, width: u32) -> Datum {
        let place = Place::of(&world.terms, place);
        let grains = (0..width).step_by(self.grain as usize).map(|low| {
            let place = place.plus(&mut world.terms, low.into());
            let datum = self.grain_at(world, log, place);
            // Each grain of `undef` is a choice of its own.
            if width == self.grain { datum } else { datum.instance(&mut world.terms, u32::MAX - low, false) }
        });
        let grains: Vec<_> = grains.collect();
        Datum::join(&mut world.terms, &grains)
    }

    fn grain_at(&mut self, world: &mut World, log: Term, place: Place) -> Datum {
        let mut pending = vec![log];
        while let Some(&log) = pending.last() {
            let Node { kind, args: [first, a, b], .. } = world.terms[log];
            let earlier: &[Term] = match kind {
                _ if self.known.contains_key(&(log, place)) => {
                    pending.pop();
                    continue;
                }
                Kind::Write => &[first],
                Kind::Ite => &[a, b],
                _ => &[],
            };
            if let Some(&missing) = earlier.iter().find(|&&earlier| !self.known.contains_key(&(earlier, place))) {
                pending.push(missing);
                continue;
            }
            let held = |log| self.known[&(log, place)];
            let datum = match last_write(&world.terms, log) {
                Some((_, written, datum)) => self.overlaid(&mut world.terms, place, written, datum, held(first)),
                None if kind == Kind::Ite => Datum::select(&mut world.terms, first, held(a), held(b)),
                None => self.beneath(world, log, place),
            };
            self.known.insert((log, place), datum);
        }
        self.known[&(log, place)]
    }

    fn overlaid(&self, terms: &mut Terms, place: Place, written: Place, datum: Datum, old: Datum) -> Datum {
        let same_object = terms.eq(place.object, written.object);
        let width = terms.width(datum.bits);
        if width > MOST_COMPARED_GRAINS * self.grain && distance(terms, written.position, place.position).is_none() {
            let (low, length) =
                (terms.sub(place.position, written.position), terms.constant_like(place.position, width.into()));
            let grains = (0..width).step_by(self.grain as usize).map(|low| terms.extract(datum.bits, low, self.grain));
            // Each bit of the distance halves the grains that it may be.
            let (mut grains, mut bit) = (Vec::from_iter(grains), self.grain.ilog2());
            while grains.len() > 1 {
                let is_odd = terms.extract(low, bit, 1);
                grains = grains.chunks(2).map(|two| terms.ite(is_odd, two[two.len() - 1], two[0])).collect();
                bit += 1;
            }
            let inside = terms.ult(low, length);
            let hit = terms.and(same_object, inside);
            return Datum::select(terms, hit, Datum { bits: grains[0], ..datum }, old);
        }
        (0..width).step_by(self.grain as usize).fold(old, |old, low| {
            let position = written.plus(terms, low.into()).position;
            let same_position = terms.eq(place.position, position);
            let (hit, new) = (terms.and(same_object, same_position), datum.slice(terms, low, self.grain));
            Datum::select(terms, hit, new, old)
        })
    }

    fn beneath(&self, world: &mut World, log: Term, place: Place) -> Datum {
        if world.terms.is_undef(log) {
            return Datum::number(world.terms.undef(self.grain));
        }
        let from_outside = matches!(world.name(log), Some(Name::FirstLog | Name::ClobberedLog));
        Datum::from_fn(|field| match field {
            Field::Poison if !self.traits.has_poison || from_outside && !self.traits.takes_poison => Term::FALSE,
            Field::Object if !self.traits.tracks_pointers => Term::NULL,
            Field::Object if from_outside => world.terms.constant(OBJECT_WIDTH, UNTYPED),
            Field::Poison if from_outside && self.grain < 8 => {
                let whole_bytes = world.terms.constant_like(place.position, !7);
                let byte = world.terms.and(place.position, whole_bytes);
                world.apply(Name::Beneath(field), 1, &[log, place.object, byte])
            }
            _ => world.apply(Name::Beneath(field), field.width(self.grain), &[log, place.object, place.position]),
        })
    }
}
