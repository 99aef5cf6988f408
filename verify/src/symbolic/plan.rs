//! Where each object's contents are kept, and what they are at the start.

use std::collections::BTreeMap;
use std::rc::Rc;

use passproof_interp::interface::{Class, Interface, Key, Leaf, PortId};
use passproof_interp::primitive::{FloatFn, Test};
use passproof_interp::program::{Contents, Object, ObjectFact, Preset, Program, Scope, Stage, Step};
use rustc_hash::FxHashSet;

use crate::memory::log::{NARROW, Traits};
use crate::memory::{Cells, Datum, OBJECT_WIDTH, Region, UNTYPED};
use crate::term::{Field, OPAQUE, Term};
use crate::world::{Name, World};

/// The region of all objects that pointers from outside may point into. It takes the place of the null object's.
pub const HEAP: usize = 0;

/// A larger object is a log, unless it has contents that a log cannot start with.
const MAX_CELL_BYTES: u64 = 2048;
const MAX_SHARED_CELL_BYTES: u64 = 64;

/// What both programs' memories must have in common.
pub struct Plan<'a> {
    pub interface: &'a Interface,
    pub traits: Traits,
    /// Whether pointers come from outside.
    pub has_heap: bool,
    /// Whether BEFORE has fast-math flags that leave no step behind when AFTER drops them.
    pub has_float_flags: bool,
    /// The leaves of arguments that may be `undef`.
    pub undef_inputs: FxHashSet<(PortId, u32)>,
    /// How many objects have the same number in both programs.
    pub common_objects: usize,
    /// The ports that no invocation of either program writes, in a launch that has all invocations to itself.
    pub unwritten: FxHashSet<PortId>,
    /// The regions that are logs and stand for each other, each by its number in BEFORE and in AFTER.
    pub paired_logs: Vec<[usize; 2]>,
}

impl<'a> Plan<'a> {
    pub fn new(
        interface: &'a Interface,
        programs: [&Program; 2],
        common_objects: usize,
        undef_inputs: bool,
    ) -> Plan<'a> {
        let any = |test: fn(&Program) -> bool| programs.into_iter().any(test);
        let has_poison = any(|program| program.rules.has_poison);
        let has_heap = has_poison
            && any(|program| {
                program.pointers_in_memory
                    || program.steps.iter().any(|step| matches!(step, Step::Fact { fact: ObjectFact::ObjectAt, .. }))
                    || program.opaques.iter().any(|opaque| {
                        opaque.callee.is_some()
                            && opaque.results.of(&program.operands).iter().any(|it| it.value.object.is_some())
                    })
                    || program.presets.iter().any(|(_, preset)| matches!(preset, Preset::InputObject { .. }))
            });
        let tracks_pointers = any(|program| program.pointers_in_memory || !program.bulks.is_empty());
        let is_flag = |step: &Step| {
            matches!(step, Step::DamageIf { test: Test::Class, .. } | Step::Float { op: FloatFn::Identity, .. })
        };
        let has_float_flags = has_poison && programs[0].steps.iter().any(is_flag);
        let loose = interface.ids().filter(|&port| undef_inputs && interface[port].may_be_poison);
        let undef_inputs =
            loose.flat_map(|port| (0..interface.leaves(port).len() as u32).map(move |leaf| (port, leaf))).collect();
        let is_unwritten = |&port: &PortId| {
            programs.iter().all(|program| {
                program.object_of(port).is_some_and(|object| {
                    program.objects[object].unwritten
                        || program.objects[object].global.is_none() && program.objects[object].read_only
                })
            })
        };
        let may_be_written_outside = interface.launches.stage == Stage::Function;
        let plan = Plan {
            paired_logs: Vec::new(),
            unwritten: interface.ids().filter(|_| !may_be_written_outside).filter(is_unwritten).collect(),
            interface,
            traits: Traits {
                has_poison,
                takes_poison: programs.iter().all(|program| program.rules.has_poison),
                tracks_pointers,
                has_narrow_pointers: programs.iter().all(|program| {
                    let copied = program.bulks.iter().flat_map(|bulk| [bulk.target.bits, bulk.source.bits]);
                    let mut offsets = program.accesses.iter().map(|access| access.offset).chain(copied);
                    offsets.all(|offset| u32::from(program.width(offset)) <= NARROW)
                }),
            },
            has_heap,
            has_float_flags,
            undef_inputs,
            common_objects,
        };
        // A pointer in a log has the number that its object has on the side that wrote it.
        let paired_logs = if any(|program| program.pointers_in_memory) { Vec::new() } else { plan.pair_logs(programs) };
        Plan { paired_logs, ..plan }
    }

    /// Objects that only one side can name are taken in their order, if both have as many of that size. A wrong guess costs a proof.
    fn pair_logs(&self, programs: [&Program; 2]) -> Vec<[usize; 2]> {
        let is_log = |program: &Program, index: usize| {
            self.home(program, index) == index && (index == HEAP || self.is_log(&program.objects[index]))
        };
        let common = (0..self.common_objects).filter(|&index| programs.iter().all(|program| is_log(program, index)));
        let [ours, theirs] = programs.map(|program| {
            let mut by_size = BTreeMap::<u64, Vec<usize>>::new();
            let is_own = |&index: &usize| is_log(program, index) && program.objects[index].port.is_none();
            for index in (self.common_objects..program.objects.len()).filter(is_own) {
                by_size.entry(program.objects[index].size).or_default().push(index);
            }
            by_size
        });
        let alike =
            ours.iter().filter_map(|(size, ours)| Some((ours, theirs.get(size).filter(|it| it.len() == ours.len())?)));
        let own = alike.flat_map(|(ours, theirs)| ours.iter().zip(theirs).map(|(&ours, &theirs)| [ours, theirs]));
        common.map(|index| [index; 2]).chain(own).collect()
    }

    /// Whether pointers from outside may point into it.
    pub fn is_aliasable(&self, object: &Object) -> bool {
        object.port.map(|port| &self.interface[port]).is_some_and(|port| port.is_reachable() && !port.retyped)
    }

    /// The port whose input it starts with.
    pub fn input(&self, object: &Object) -> Option<PortId> {
        object.port.filter(|&port| self.interface[port].is_input())
    }

    /// Of a port, BEFORE decides that for both programs.
    pub fn is_constant(&self, object: &Object) -> bool {
        object.port.map_or(object.read_only, |port| self.interface[port].read_only)
    }

    /// The objects that a pointer argument may point into, its own first.
    pub fn argument_targets(&self, program: &Program, port: PortId, leaf: u32) -> Vec<u32> {
        let Key::Param(param) = self.interface[port].key else { return vec![0] };
        let Some(own) = self.interface.find(&Key::Pointee { param, leaf }) else { return vec![0] };
        // Of two arguments in one object, the later may as well point into the earlier's.
        let is_earlier = |other: PortId| other < own || matches!(self.interface[other].key, Key::Global(_));
        let others = self.interface.ids().filter(|&other| is_earlier(other) && self.interface.may_alias(own, other));
        let objects =
            [own].into_iter().chain(others).filter_map(|port| program.object_of(port)).map(|index| index as u32);
        objects.chain(self.interface[port].may_be_null.then_some(0)).collect()
    }

    pub fn is_retyped(&self, object: &Object) -> bool {
        object.port.is_some_and(|port| self.interface[port].retyped)
    }

    pub fn home(&self, program: &Program, index: usize) -> usize {
        let object = &program.objects[index];
        if self.has_heap && self.is_aliasable(object) && self.input(object).is_some() && !self.is_constant(object) {
            HEAP
        } else {
            index
        }
    }

    fn is_log(&self, object: &Object) -> bool {
        match self.input(object).map(|port| &self.interface[port]) {
            Some(port) => !port.retyped && (port.open_ended || port.size > MAX_CELL_BYTES),
            None => {
                let blank = object.initials.is_empty() && object.contents == Contents::Undef;
                // Each invocation picks its own place in a workgroup's array, which costs cells a case for every element.
                let most = if object.scope == Scope::Workgroup { MAX_SHARED_CELL_BYTES } else { MAX_CELL_BYTES };
                object.size > most && blank && !self.is_retyped(object)
            }
        }
    }

    /// A value from outside, whose bits and poison are named by `field`.
    pub fn outside(&self, world: &mut World, leaf: Leaf, mut field: impl FnMut(&mut World, Field) -> Term) -> Datum {
        let poison = if self.traits.takes_poison { field(world, Field::Poison) } else { Term::FALSE };
        let untyped = self.traits.tracks_pointers && !matches!(leaf.class, Class::Int | Class::Float);
        let object = if untyped { world.terms.constant(OBJECT_WIDTH, UNTYPED) } else { Term::NULL };
        Datum { bits: field(world, Field::Bits), poison, object }
    }

    /// The parts in which an object is observed: a port's leaves, or else words.
    pub fn leaves(&self, program: &Program, object: &Object) -> Vec<Leaf> {
        if object.port.is_some() {
            object.leaves.of(&program.leaves).to_vec()
        } else {
            words(0, object.size * 8).collect()
        }
    }

    /// Cells that hold a value from outside for each leaf, given its number and width, and for each word of padding.
    pub fn outside_cells(
        &self,
        world: &mut World,
        program: &Program,
        object: &Object,
        mut field: impl FnMut(&mut World, Result<u32, u64>, Field, u32) -> Term,
    ) -> Cells {
        let (mut cells, mut covered) = (Cells::default(), 0);
        let mut leaves: Vec<_> = self.leaves(program, object).into_iter().zip(0..).collect();
        leaves.sort_by_key(|(leaf, _)| leaf.bit_offset);
        let end = (Leaf { bit_offset: object.size * 8, bits: 0, class: Class::Mixed }, 0);
        for (leaf, index) in leaves.into_iter().chain([end]) {
            let padding = words(covered, leaf.bit_offset).filter(|_| !self.is_retyped(object));
            let parts =
                padding.map(|word| (word, Err(word.bit_offset))).chain((leaf.bits > 0).then_some((leaf, Ok(index))));
            for (part, name) in parts {
                let own = object.port.zip(name.ok()).map(|(port, index)| self.interface.leaves(port)[index as usize]);
                let width = own.unwrap_or(part).bits.into();
                let datum = self.outside(world, part, |world, which| field(world, name, which, which.width(width)));
                let bits = world.terms.resize(datum.bits, part.bits.into());
                // Padding that shares a byte with a leaf cannot be poison by itself.
                let poison = if name.is_err() && part.bit_offset % 8 != 0 { Term::FALSE } else { datum.poison };
                cells.write(&mut world.terms, part.bit_offset, Datum { bits, poison, ..datum });
            }
            covered = leaf.bit_offset + u64::from(leaf.bits);
        }
        cells
    }

    pub fn first_contents(&self, world: &mut World, program: &Program, index: usize) -> Region {
        let object = &program.objects[index];
        let is_log = index == HEAP || self.home(program, index) == HEAP || self.is_log(object);
        let cells = match self.input(object) {
            None if is_log && index != HEAP => return Region::Log(world.terms.undef(OPAQUE)),
            _ if is_log => return Region::Log(world.variable(Name::FirstLog, OPAQUE)),
            Some(port) => self.outside_cells(world, program, object, |world, part, field, width| {
                // What a target hands to the program is real bytes.
                if field == Field::Poison && matches!(self.interface[port].key, Key::Provided(_)) {
                    return Term::FALSE;
                }
                let name = part.map_or_else(|at| Name::Padding(port, at, field), |leaf| Name::Leaf(port, leaf, field));
                world.variable(name, width)
            }),
            None => initial_cells(world, program, object),
        };
        Region::Cells(Rc::new(cells))
    }
}

/// What the initializer says.
fn initial_cells(world: &mut World, program: &Program, object: &Object) -> Cells {
    let (terms, mut cells) = (&mut world.terms, Cells::default());
    for word in words(0, if object.contents == Contents::Zero { object.size * 8 } else { 0 }) {
        let zero = Datum::number(terms.constant(word.bits.into(), 0));
        cells.write(terms, word.bit_offset, zero);
    }
    for initial in object.initials.of(&program.initials) {
        let datum = super::steps::literal(terms, initial.value, initial.bits.into());
        cells.write(terms, initial.bit_offset, datum);
    }
    cells
}

fn words(start: u64, end: u64) -> impl Iterator<Item = Leaf> {
    (start..end).step_by(32).map(move |at| Leaf { bit_offset: at, bits: (end - at).min(32) as u8, class: Class::Mixed })
}
