//! All that the outside sees and does: operations without a model, barriers, atomic accesses, and the end of a run.
//!
//! What an event gives back or leaves in memory is an unknown function of its position in the trace. That is the same
//! on both sides as long as their traces agree, which is for `refinement` to show.

use std::rc::Rc;

use passproof_interp::interface::{Class, Key, Leaf};
use passproof_interp::program::{Callee, Captures, Event, Fence, Opaque, Promises, Scope, Slot, Ub};
use passproof_ir::Access;

use super::path::register;
use super::{Cause, End, Executor, Extent, HEAP, Happening, Mark, View};

use crate::memory::{Datum, OFFSET_WIDTH, Region};
use crate::term::{Field, OPAQUE, Term};
use crate::world::Name;

/// Regions, each with what may be done to it.
type Reach = Vec<(usize, Access)>;

impl Executor<'_> {
    /// The objects that the outside knows by another number.
    pub(super) fn renamings(&self) -> Vec<(u32, u32)> {
        let known = self.shared.iter().chain(&self.escaped).filter_map(|&index| Some((index, self.identity(index)?)));
        known.filter(|(index, identity)| index != identity).collect()
    }

    pub(super) fn renamed(&mut self, object: Term) -> Term {
        let renamings = self.renamings();
        self.world.terms.renumbered(object, &renamings)
    }

    /// A pointer as the outside sees it. In a retyped object, that is by the leaf that it points at.
    fn outward(&mut self, value: Datum) -> Datum {
        self.shown(value, true)
    }

    /// The same, for a pointer that the outside may keep or not.
    fn shown(&mut self, value: Datum, is_kept: bool) -> Datum {
        if value.object == Term::NULL {
            return value;
        }
        self.show(value.object, is_kept);
        let bits = self.by_object(
            value.object,
            |_| value.bits,
            |this, index| {
                let (object, terms) = (&this.program.objects[index], &mut this.world.terms);
                if !this.plan.is_retyped(object) {
                    return value.bits;
                }
                let elsewhere = terms.variable(terms.width(value.bits));
                object.leaves.of(&this.program.leaves).iter().zip(0..).fold(elsewhere, |other, (leaf, number)| {
                    let (here, number) = (
                        terms.eq_constant(value.bits, (leaf.bit_offset / 8).into()),
                        terms.constant_like(other, number),
                    );
                    terms.ite(here, number, other)
                })
            },
        );
        Datum { bits, ..value }
    }

    /// The regions for which `access` says that something may be done, in the order of their identities.
    fn regions(&self, access: impl Fn(&Self, usize) -> Access) -> Reach {
        let homes =
            (1..self.program.objects.len()).map(|index| (self.plan.home(self.program, index), access(self, index)));
        let (heap, mut reach): (Reach, Reach) = homes.partition(|&(home, _)| home == HEAP);
        reach.push((HEAP, heap.iter().fold(access(self, HEAP), |all, &(_, access)| all | access)));
        reach.retain(|&(region, access)| !access.is_empty() && (region != HEAP || self.plan.has_heap));
        reach.sort_by_key(|&(region, _)| self.identity(region as u32));
        reach
    }

    fn views(&self, reach: &Reach) -> Vec<View> {
        let view = |&(object, _): &(usize, Access)| {
            let identity = self.identity(object as u32).unwrap_or(0);
            View { identity, object, contents: self.path.regions.get(object).clone() }
        };
        reach.iter().map(view).collect()
    }

    /// Adds an event to the trace, and gives its position.
    fn happen(&mut self, cause: Cause, operands: Vec<Datum>, reach: &Reach) -> Term {
        let (when, position) = (self.reached(), self.path.register(register::POSITION));
        self.record.events.push(Happening { when, position, cause, operands, memory: self.views(reach) });
        for &(region, _) in reach.iter().filter(|(_, access)| access.contains(Access::WRITE)) {
            let (object, identity) = (&self.program.objects[region], self.identity(region as u32).unwrap_or(0));
            if self.plan.is_constant(object) && region != HEAP {
                continue;
            }
            *self.path.regions.get_mut(region) = match self.path.regions.get(region) {
                Region::Log(_) => {
                    let identity = self.object_constant(identity);
                    Region::Log(self.world.apply(Name::ClobberedLog, OPAQUE, &[position, identity]))
                }
                Region::Cells(_) => {
                    let cells =
                        self.plan.outside_cells(self.world, self.program, object, |world, part, field, width| {
                            let part = part.unwrap_or_else(|padding| !(padding as u32));
                            world.apply(Name::ClobberedCell(identity, part, field), width, &[position])
                        });
                    Region::Cells(Rc::new(cells))
                }
            };
        }
        let next = self.world.terms.add_constant(position, 1);
        self.path.set_register(register::POSITION, next);
        position
    }

    /// What other invocations and threads can see and change.
    fn shared_regions(&self) -> Reach {
        let by_others = |this: &Self, index: usize| {
            let shared = index == HEAP || this.is_shared(index) || this.has_escaped(index);
            if shared { Access::all() } else { Access::empty() }
        };
        self.regions(by_others)
    }

    /// An event at which other invocations see what this one has written, and it sees what they have.
    pub(super) fn synchronise(&mut self, cause: Cause, operands: Vec<Datum>) {
        self.happen(cause, operands, &self.shared_regions());
    }

    /// A fence that belongs to a barrier or an atomic access leaves it to that to show memory.
    pub(super) fn fence(&mut self, fence: Fence, object: Option<Slot>, is_barriers: bool) {
        match object.map(|object| self.get(object).bits).map(|object| self.targets(object)) {
            Some(targets)
                if !targets.foreign
                    && targets
                        .known
                        .iter()
                        .all(|&index| self.program.objects[index as usize].scope == Scope::Local) => {}
            None if !is_barriers => self.synchronise(Cause::Fence(fence), Vec::new()),
            _ => _ = self.happen(Cause::Fence(fence), Vec::new(), &Reach::new()),
        }
    }

    /// An atomic access may order any other, so it is a barrier as far as one invocation can tell. Gives what it read.
    pub(super) fn atomic(&mut self, cause: Cause, extent: Extent, stored: Option<Datum>, width: u32) -> Datum {
        let pointer = self.outward(Datum { object: extent.object, ..Datum::number(extent.offset) });
        let size = Datum::number(self.world.terms.constant(OFFSET_WIDTH, width.into()));
        let mut operands = vec![pointer, size];
        operands.extend(stored.map(|stored| self.outward(stored)));
        let position = self.happen(cause, operands, &self.shared_regions());
        let leaf = Leaf { bit_offset: 0, bits: width as u8, class: Class::Mixed };
        self.plan.outside(self.world, leaf, |world, field| {
            world.apply(Name::Result(u32::MAX, 0, field), field.width(width), &[position])
        })
    }

    pub(super) fn opaque(&mut self, opaque: &Opaque) {
        let operands = opaque.operands.of(&self.program.operands);
        let mut values: Vec<_> = operands.iter().map(|operand| self.scalar(operand.value)).collect();
        values.iter_mut().for_each(|value| *value = self.leaving(*value));
        if opaque.event == Some(Event::Volatile) {
            let targets = self.targets(values[0].object);
            if !targets.foreign
                && targets.known.iter().all(|&index| self.program.objects[index as usize].scope == Scope::Local)
            {
                return;
            }
        }
        let mut pointees = Reach::new();
        for (operand, value) in operands.iter().zip(&mut values) {
            let targets = self.targets(value.object);
            let known = targets.known.iter().map(|&index| index as usize).filter(|&index| index != 0);
            let is_accessed = opaque.event == Some(Event::Volatile) && std::ptr::eq(operand, &operands[0]);
            let access = if is_accessed { Access::all() } else { operand.pointee };
            pointees.extend(known.chain(targets.foreign.then_some(HEAP)).map(|index| (index, access)));
            let is_kept =
                opaque.callee.is_none_or(|_| operand.captures.intersects(Captures::PROVENANCE | Captures::RETURNED));
            if opaque.callee.is_some() || !access.is_empty() {
                *value = self.shown(*value, is_kept);
            }
        }
        values.extend(opaque.active_set.map(|slot| self.get(slot)));
        if let Some(Event::Unordered(obligation)) = opaque.event {
            let when = self.reached();
            self.record.marks.push(Mark { when, operation: opaque.operation, obligation, operands: values.clone() });
            if opaque.callee.is_none() {
                return;
            }
        }
        let reach = self.regions(|this, index| {
            let object = &this.program.objects[index];
            let is_open =
                object.port.map_or(object.scope == Scope::Workgroup, |port| this.plan.interface[port].is_reachable());
            let mut own =
                if index == HEAP || is_open || this.has_escaped(index) { opaque.reach } else { Access::empty() };
            if opaque.sees_outputs
                && object.port.is_some_and(|port| matches!(this.plan.interface[port].key, Key::Output(_)))
            {
                own |= Access::READ;
            }
            pointees.iter().filter(|pointee| pointee.0 == index).fold(own, |all, pointee| all | pointee.1)
        });
        let writes = reach.iter().any(|(_, access)| access.contains(Access::WRITE));
        let inputs = if opaque.is_ordered() || writes {
            vec![self.happen(Cause::Operation(opaque.operation), values, &reach)]
        } else {
            self.inputs(opaque, values, &reach)
        };
        if opaque.may_not_return {
            let returns = self.world.apply(
                if opaque.is_ordered() { Name::Returns } else { Name::Result(opaque.operation, u32::MAX, Field::Bits) },
                1,
                &inputs,
            );
            let running = self.world.terms.and(self.path.register(register::RUNNING), returns);
            self.path.set_register(register::RUNNING, running);
        }
        if let Some(Callee { promises, is_intrinsic, .. }) = opaque.callee {
            if promises.contains(Promises::NO_RETURN) {
                self.hazard(Ub::Unreachable, Term::TRUE);
            }
            if writes && !is_intrinsic && !promises.contains(Promises::NO_FREE) && self.plan.has_heap {
                self.path.set_register(register::FREED, self.path.register(register::POSITION));
            }
        }
        self.give_results(opaque, &inputs);
    }

    /// All that the results of an operation without effects depend on.
    fn inputs(&mut self, opaque: &Opaque, mut data: Vec<Datum>, reach: &Reach) -> Vec<Term> {
        let mut inputs = Vec::new();
        // An external function may read state that only events change.
        if opaque.reads_hidden_state() || !reach.is_empty() {
            inputs.push(self.path.register(register::POSITION));
        }
        for View { identity, contents, .. } in self.views(reach) {
            inputs.push(self.object_constant(identity));
            match contents {
                Region::Log(log) => data.push(Datum::number(log)),
                Region::Cells(cells) => {
                    inputs.extend(cells.data().map(|(start, _)| self.world.terms.constant(OFFSET_WIDTH, start.into())));
                    data.extend(cells.data().map(|(_, datum)| datum));
                }
            }
        }
        for datum in data {
            let datum = self.instance(datum, true);
            inputs.extend([datum.bits, datum.poison, self.renamed(datum.object)]);
        }
        inputs
    }

    fn give_results(&mut self, opaque: &Opaque, inputs: &[Term]) {
        for (result, index) in opaque.results.of(&self.program.operands).iter().zip(0..) {
            let width = self.program.width(result.value.bits);
            let leaf = Leaf { bit_offset: 0, bits: width, class: Class::Int };
            let value = self.plan.outside(self.world, leaf, |world, field: Field| {
                world.apply(Name::Result(opaque.operation, index, field), field.width(width.into()), inputs)
            });
            // A handle that is made up has a constant for its object.
            match result
                .value
                .object
                .filter(|object| self.slots[object.index()].is_none_or(|known| known.bits != Term::NULL))
            {
                Some(_) => {
                    let (object, bits) = self.pointer_at(value.bits);
                    self.set_scalar(result.value, Datum { bits, object, ..value });
                }
                None => self.set(result.value.bits, value),
            }
        }
    }

    pub(super) fn end(&mut self) -> End {
        let result = self.program.result.of(&self.program.scalars).iter().map(|&scalar| {
            let value = self.scalar(scalar);
            let value = self.leaving(value);
            self.outward(value)
        });
        let result = result.collect();
        let observed = self.regions(|this, index| {
            let object = &this.program.objects[index];
            let outlives = match object.port.map(|port| &this.plan.interface[port].key) {
                Some(key) => !matches!(key, Key::Input(_)) && !this.plan.is_constant(object),
                None => object.scope != Scope::Local && this.has_escaped(index) && object.scope != Scope::Workgroup,
            };
            if index == HEAP || outlives { Access::READ } else { Access::empty() }
        });
        End {
            when: self.reached(),
            position: self.path.register(register::POSITION),
            result,
            memory: self.views(&observed),
        }
    }
}
