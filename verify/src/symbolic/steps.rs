//! The steps that compute values.

use passproof_interp::interface::{Class, PortId};
use passproof_interp::primitive::{FloatFn, Test};
use passproof_interp::program::{Damage, Latitude, ObjectFact, Preset, Scalar, Scope, Slot, Step, Ub};

use super::path::register;
use super::{Executor, HEAP, Occasion};
use crate::memory::{Datum, Region};
use crate::term::{Field, Float, OPAQUE, Operation, Term, Terms};
use crate::world::Name;

/// A preset that is no input.
pub(super) fn literal(terms: &mut Terms, preset: Preset, width: u32) -> Datum {
    match preset {
        Preset::Bits(bits) => Datum::number(terms.constant(width, bits)),
        Preset::Poison => Datum { poison: Term::TRUE, ..Datum::number(terms.constant(width, 0)) },
        _ => Datum::number(terms.undef(width)),
    }
}

impl Executor<'_> {
    pub(super) fn preset(&mut self, preset: Preset, width: u32) -> Datum {
        let bits = match preset {
            Preset::Input { port, leaf } => return self.argument(port, leaf, width),
            Preset::InputObject { port, leaf } => self.argument_object(port, leaf),
            _ if let Some(value) = self.launch_value(preset) => value,
            _ => return literal(&mut self.world.terms, preset, width),
        };
        Datum::number(bits)
    }

    fn argument(&mut self, port: PortId, leaf: u32, width: u32) -> Datum {
        let is_pointer = matches!(self.plan.interface.leaves(port)[leaf as usize].class, Class::Pointer(_));
        let name = if is_pointer { Name::Offset(port, leaf) } else { Name::Leaf(port, leaf, Field::Bits) };
        let mut value = Datum::number(self.world.variable(name, width));
        if self.plan.interface[port].may_be_poison {
            value.poison = self.world.variable(Name::Leaf(port, leaf, Field::Poison), 1);
            if self.plan.undef_inputs.contains(&(port, leaf)) {
                let (is_undef, undef) =
                    (self.world.variable(Name::LeafIsUndef(port, leaf), 1), self.world.terms.undef(width));
                value.bits = self.world.terms.ite(is_undef, undef, value.bits);
            }
        }
        value
    }

    fn argument_object(&mut self, port: PortId, leaf: u32) -> Term {
        let choices = self.plan.argument_targets(self.program, port, leaf);
        let width = (usize::BITS - choices.len().leading_zeros()).max(2);
        let (selector, mut object) =
            (self.world.variable(Name::Target(port, leaf), width), self.object_constant(choices[0]));
        for (number, &choice) in choices.iter().enumerate().skip(1) {
            let (chosen, choice) =
                (self.world.terms.eq_constant(selector, number as u128), self.object_constant(choice));
            object = self.world.terms.ite(chosen, choice, object);
        }
        // A pointer into nothing, at an offset, would be a number once it has been through memory. Its own object, empty, stands for it.
        if self.program.pointers_in_memory && choices.contains(&0) {
            let width = self.plan.interface.leaves(port)[leaf as usize].bits.into();
            let offset = self.world.variable(Name::Offset(port, leaf), width);
            let terms = &mut self.world.terms;
            let either = [terms.ne(object, Term::NULL), terms.eq_constant(offset, 0)];
            let is_plain_null = terms.any(either);
            self.world.assume(is_plain_null);
        }
        object
    }

    pub(super) fn scalar(&mut self, scalar: Scalar) -> Datum {
        Datum { object: scalar.object.map_or(Term::NULL, |object| self.get(object).bits), ..self.get(scalar.bits) }
    }

    pub(super) fn set_scalar(&mut self, scalar: Scalar, value: Datum) {
        self.set(scalar.bits, Datum { object: Term::NULL, ..value });
        if let Some(object) = scalar.object {
            self.set(object, Datum::number(value.object));
        }
    }

    /// Sets `to` to a function of the operands, which is poison if any of them is.
    fn compute<const N: usize>(
        &mut self,
        to: Slot,
        operands: [Slot; N],
        bits: impl FnOnce(&mut Self, [Term; N]) -> Term,
    ) {
        let operands = operands.map(|slot| self.get(slot));
        let poison = self.world.terms.any(operands.map(|operand| operand.poison));
        let bits = bits(self, operands.map(|operand| operand.bits));
        if self.plan.has_float_flags && bits != operands[0].bits {
            *self.computed.entry(bits).or_default() += 1;
        }
        self.set(to, Datum { poison, ..Datum::number(bits) });
    }

    fn float(&mut self, operation: Operation, latitude: Latitude, to: Slot, operands: [Slot; 3]) {
        let (float, width) = (Float { operation, latitude }, self.program.width(to).into());
        let frozen = operands.map(|slot| self.get(slot)).map(|operand| self.frozen_by_after(operand));
        self.compute(to, operands, |this, mut operands| {
            if frozen.iter().any(Option::is_some)
                && !this.choices.after_performs(&mut this.world.terms, operation, width, &operands[..operation.arity()])
            {
                operands = std::array::from_fn(|at| frozen[at].unwrap_or(operands[at]));
            }
            let time = this.computed.get(&operands[0]).filter(|_| operation == Operation::Function(FloatFn::Identity));
            this.choices.float(&mut this.world.terms, float, width, &operands[..operation.arity()], time.copied())
        });
        if let Some(poison) = self.choices.regrouped_poison.take() {
            let value = self.get(to);
            let poison = self.world.terms.or(value.poison, poison);
            self.set(to, Datum { poison, ..value });
        }
    }

    /// What AFTER has frozen a value to. A compiler hands that to the other users of the value too, and it differs only from poison.
    pub(super) fn frozen_by_after(&self, value: Datum) -> Option<Term> {
        self.choices.mirrors().then_some(())?;
        let (theirs, frozen) = self.choices.frozen(value.bits)?;
        (theirs.poison == value.poison && !value.has_undef(&self.world.terms)).then_some(frozen)
    }

    /// One of two floats, as the running side chooses.
    fn either(&mut self, a: Term, b: Term) -> Term {
        let choice = self.choices.pick(Occasion::Unspecified(a, b));
        let takes_first = self.world.variable(Name::Choice(choice), 1);
        self.world.terms.ite(takes_first, a, b)
    }

    /// `bits`, but any one value where `condition` holds.
    fn arbitrary_if(&mut self, condition: Term, bits: Term) -> Term {
        if condition == Term::FALSE {
            return bits;
        }
        let choice = self.choices.pick(Occasion::Unspecified(condition, bits));
        let arbitrary = self.world.variable(Name::Choice(choice), self.world.terms.width(bits));
        self.world.terms.ite(condition, arbitrary, bits)
    }

    fn freeze(&mut self, value: Datum) -> Datum {
        let value = self.instance(value, true);
        if !self.choices.mirrors() || value.poison == Term::FALSE || self.choices.has_frozen(value.bits, value.poison) {
            let frozen = self.arbitrary_if(value.poison, value.bits);
            self.choices.note_frozen(value, frozen);
            return Datum::number(frozen);
        }
        if let Some((theirs, frozen)) = self.choices.frozen(value.bits) {
            let when = self.reached();
            self.record.pairings.push((when, [value, theirs]));
            return Datum::number(frozen);
        }
        // AFTER may have frozen the operands instead, or dropped the flags that made the poison.
        let choices = &*self.choices;
        let chosen = self.world.terms.substitute(value.bits, |_, part| Some(choices.frozen(part)?.1));
        Datum::number(self.world.terms.ite(value.poison, chosen, value.bits))
    }

    /// A lane index that is poison or too large gives an arbitrary result, so BEFORE may take another in its place.
    /// It takes the one that AFTER has made, if AFTER froze the index, masked it or clamped it.
    fn lane_index(&mut self, index: Datum, last: u128) -> Datum {
        let is_safe = index.poison == Term::FALSE
            && !index.has_undef(&self.world.terms)
            && self.world.terms.facts(index.bits).max <= last;
        if is_safe || !self.choices.may_refine() {
            return index;
        }
        let index = if self.choices.has_frozen(index.bits, index.poison) { self.freeze(index) } else { index };
        let terms = &mut self.world.terms;
        let limit = terms.constant_like(index.bits, last);
        let bits = match terms.ult(index.bits, limit) {
            _ if terms.facts(index.bits).max <= last => index.bits,
            _ if (last + 1).is_power_of_two() => terms.and(index.bits, limit),
            inside => terms.ite(inside, index.bits, limit),
        };
        if self.choices.after.has(bits) { Datum { bits, ..index } } else { index }
    }

    pub(super) fn step(&mut self, step: Step) {
        match step {
            Step::Unary { op, to, a, .. } => self.compute(to, [a], |this, [a]| this.world.terms.unary(op, a)),
            Step::Resize { signed, to_bits, to, a, .. } => self.compute(to, [a], |this, [a]| {
                let resize = if signed { Terms::sext } else { Terms::resize };
                resize(&mut this.world.terms, a, to_bits.into())
            }),
            Step::Binary { op, to, a, b, .. } => {
                self.compute(to, [a, b], |this, [a, b]| this.world.terms.binary(op, a, b))
            }
            Step::Compare { test, to, a, b, .. } => {
                self.compute(to, [a, b], |this, [a, b]| this.world.terms.test(test, a, b))
            }
            Step::Float { op: FloatFn::Fraction, to, a, .. } => self.compute(to, [a], |_, [a]| a),
            Step::Float { op: FloatFn::Either, to, a, b, .. } => {
                self.compute(to, [a, b], |this, [a, b]| this.either(a, b))
            }
            Step::Float { op, latitude, to, a, b, c, .. } => {
                self.float(Operation::Function(op), latitude, to, [a, b, c])
            }
            Step::Convert { conversion, latitude, to, a, .. } => {
                self.float(Operation::Convert(conversion), latitude, to, [a; 3])
            }
            Step::Select { to, condition, a, b } => {
                let [condition, mut a, mut b] = [condition, a, b].map(|slot| self.get(slot));
                // The bits of poison do not matter.
                match (a.poison, b.poison) {
                    (Term::TRUE, _) => a.bits = b.bits,
                    (_, Term::TRUE) => b.bits = a.bits,
                    _ => {}
                }
                let chosen = Datum::select(&mut self.world.terms, condition.bits, a, b);
                let poison = self.world.terms.or(condition.poison, chosen.poison);
                self.set(to, Datum { poison, ..chosen });
            }
            Step::Freeze { to, a } => {
                let value = self.get(a);
                let value = self.freeze(value);
                self.set(to, value);
            }
            Step::Use { to, a } => {
                let value = self.get(a);
                let value = self.instance(value, false);
                let value = self.subject.lane_indices.get(&to).map_or(value, |&last| self.lane_index(value, last));
                self.set(to, value);
            }
            Step::Move(passproof_interp::program::Move { to, from: a }) | Step::Unordered { to, a } => {
                let value = self.get(a);
                self.set(to, value);
            }
            Step::DamageIf { damage, test, to, a, b, .. } => {
                let [mut value, a, b] = [to, a, b].map(|slot| self.get(slot));
                let holds = self.world.terms.test(test, a.bits, b.bits);
                let time = if test == Test::Class { self.computed.get(&value.bits).copied() } else { None };
                match damage {
                    Damage::Poison if !self.choices.poisons((holds, value.bits, time)) => {}
                    Damage::Poison => {
                        value.poison = self.world.terms.or(value.poison, holds);
                        if let (Test::Ult, Some(last)) = (test, self.world.terms.value(a.bits)) {
                            value.bits = self.world.terms.for_indices_up_to(value.bits, b.bits, last);
                        }
                    }
                    Damage::Unspecified => value.bits = self.arbitrary_if(holds, value.bits),
                }
                self.set(to, value);
            }
            Step::Forbid { fault, test, a, b, .. } => {
                let [a, b] = [a, b].map(|slot| self.get(slot));
                for condition in [a.poison, b.poison, self.world.terms.test(test, a.bits, b.bits)] {
                    self.hazard(fault, condition);
                }
            }
            Step::RequireDefined { a } => {
                let value = self.get(a);
                let indefinite = self.is_indefinite(value);
                self.hazard(Ub::NotDefined, indefinite);
            }
            Step::Fact { fact, to, object } => self.compute(to, [object], |this, [object]| this.fact(fact, object, to)),
            Step::Load(index) => self.load(&self.program.accesses[index as usize]),
            Step::Store(index) => self.store(&self.program.accesses[index as usize]),
            Step::Bulk(index) => self.bulk(&self.program.bulks[index as usize]),
            Step::Begin { object } => self.renew(object, Term::TRUE),
            Step::End { object } => self.renew(object, Term::FALSE),
            Step::Opaque(index) => self.opaque(&self.program.opaques[index as usize]),
            Step::ForgetTags(tags) => {
                self.forgotten |= tags;
                self.record.forgets_in_loop |= self.choices.scope != 0;
            }
            Step::Doubt { condition, is_followed: false } => {
                let condition = self.get(condition).bits;
                self.outside_model(condition);
            }
            Step::Fence { .. } | Step::Doubt { .. } | Step::Nothing => {}
        }
    }

    fn fact(&mut self, fact: ObjectFact, object: Term, to: Slot) -> Term {
        let width = self.program.width(to).into();
        match fact {
            ObjectFact::Size => {}
            ObjectFact::Address => return self.address_of(object, width),
            ObjectFact::Exposed => {
                self.escape(object);
                return self.address_of(object, width);
            }
            ObjectFact::ObjectAt => return self.pointer_at(object).0,
            ObjectFact::OffsetAt => return self.pointer_at(object).1,
            ObjectFact::Segment => {
                return self.by_object(
                    object,
                    |this| this.world.terms.constant(width, 0),
                    |this, index| {
                        let segment = this.program.objects[index].segment_in(this.plan.interface);
                        this.world.terms.constant(width, segment as u128)
                    },
                );
            }
            ObjectFact::Shape(_) | ObjectFact::Sampler => {
                let number = self.world.apply(Name::Fact(fact), 16, &[object]);
                return self.world.terms.resize(number, width);
            }
        }
        self.size_within(object, width)
    }

    /// Makes the contents `undef`, and a local object alive or dead.
    fn renew(&mut self, object: Slot, alive: Term) {
        let object = self.get(object).bits;
        for index in self.targets(object).known.into_iter().filter(|&index| index != 0) {
            let (terms, index) = (&mut self.world.terms, index as usize);
            let here = terms.eq_constant(object, index as u128);
            if self.plan.home(self.program, index) == HEAP {
                self.outside_model(here);
                continue;
            }
            if self.program.objects[index].scope == Scope::Local {
                let alive = terms.ite(here, alive, self.path.register(register::LIVES + index));
                self.path.set_register(register::LIVES + index, alive);
            }
            let region = self.path.regions.get_mut(index);
            let blank = match region {
                Region::Cells(_) => Region::Cells(Default::default()),
                Region::Log(_) => Region::Log(terms.undef(OPAQUE)),
            };
            *region = Region::select(terms, here, &blank, region);
        }
    }
}
