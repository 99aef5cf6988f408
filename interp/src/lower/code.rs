//! Emits steps, folding those whose operands are known.

use passproof_ir::IntPredicate;

use crate::primitive::{Binary, Conversion, FloatFn, Format, Test, Unary, Word, resize};
use crate::program::{Damage, Latitude, Move, OBJECT_BITS, Preset, Program, Scalar, Slot, Span, Step, Ub};

/// What is known of a slot wherever it is not poison.
#[derive(Clone, Copy)]
struct Fact {
    /// An upper bound, which says nothing for a slot wider than 64 bits.
    most: u64,
    /// It is the constant `most`.
    exact: bool,
    preset: bool,
    /// It is an offset that lies within its object, or just past it.
    inside: bool,
}

const CACHED_CONSTANTS: usize = 128;

pub(super) struct Facts {
    slots: Vec<Fact>,
    /// Constants by hash. A miss only costs a second slot with the same value.
    constants: [Slot; CACHED_CONSTANTS],
}

impl Default for Facts {
    fn default() -> Facts {
        Facts { slots: Vec::new(), constants: [Slot(0); CACHED_CONSTANTS] }
    }
}

pub(super) struct Code<'a> {
    pub program: &'a mut Program,
    facts: &'a mut Facts,
    /// Slots from here on were made for the current instruction, so no other value shares them.
    private_from: u32,
    /// The freedoms that the [adversary](super::adversary) takes; none for any other role.
    pub freedoms: Latitude,
}

impl<'a> Code<'a> {
    pub fn new(program: &'a mut Program, facts: &'a mut Facts, freedoms: Latitude) -> Code<'a> {
        facts.slots.clear();
        facts.constants.fill(Slot(0));
        let mut code = Code { program, facts, private_from: 0, freedoms };
        // The cache starts out full of slot 0, so that must be some constant.
        code.preset(1, Preset::Bits(0));
        code
    }

    /// Marks the slots so far as shared; see [`Code::damage_if`].
    pub fn begin_instruction(&mut self) {
        self.private_from = self.facts.slots.len() as u32;
    }

    #[inline]
    pub fn width(&self, slot: Slot) -> u8 {
        self.program.width(slot)
    }

    #[inline]
    pub fn known(&self, slot: Slot) -> Option<u64> {
        let fact = self.facts.slots[slot.index()];
        fact.exact.then_some(fact.most)
    }

    pub fn is_preset(&self, slot: Slot) -> bool {
        self.facts.slots[slot.index()].preset
    }

    /// An upper bound on the slot's value.
    #[inline]
    pub fn most(&self, slot: Slot) -> u128 {
        if self.width(slot) > 64 { u128::mask(self.width(slot)) } else { self.facts.slots[slot.index()].most.into() }
    }

    pub fn is_inside(&self, offset: Slot) -> bool {
        self.facts.slots[offset.index()].inside
    }

    pub fn set_inside(&mut self, offset: Slot) {
        let fact = &mut self.facts.slots[offset.index()];
        // A constant's slot serves other objects too.
        fact.inside |= !fact.exact;
    }

    #[inline]
    pub fn slot(&mut self, bits: u8) -> Slot {
        self.bounded_slot(bits, u128::MAX)
    }

    #[inline]
    fn bounded_slot(&mut self, bits: u8, most: u128) -> Slot {
        let most = most.min(u64::mask(bits.min(64)).into()) as u64;
        self.program.wide |= bits > 64;
        self.program.widths.push(bits);
        self.facts.slots.push(Fact { most, exact: false, preset: false, inside: false });
        Slot(self.facts.slots.len() as u32 - 1)
    }

    #[inline(always)]
    pub fn preset(&mut self, bits: u8, preset: Preset) -> Slot {
        let slot = self.slot(bits);
        let fact = &mut self.facts.slots[slot.index()];
        fact.preset = true;
        if let (Preset::Bits(value), ..=64) = (preset, bits) {
            (fact.most, fact.exact) = (value as u64, true);
        }
        self.program.presets.push((slot, preset));
        slot
    }

    /// The low `bits` bits of `value`.
    #[inline]
    pub fn constant(&mut self, bits: u8, value: u128) -> Slot {
        let value = value & u128::mask(bits);
        let hash = ((value as u64 ^ u64::from(bits) << 40).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 57) as usize;
        let cached = self.facts.constants[hash];
        if self.known(cached).map(u128::from) == Some(value) && self.width(cached) == bits {
            return cached;
        }
        self.facts.constants[hash] = self.new_constant(bits, value);
        self.facts.constants[hash]
    }

    #[inline(never)]
    fn new_constant(&mut self, bits: u8, value: u128) -> Slot {
        self.preset(bits, Preset::Bits(value))
    }

    /// A constant as wide as `model`.
    #[inline]
    pub fn like(&mut self, model: Slot, value: u128) -> Slot {
        self.constant(self.width(model), value)
    }

    /// The float nearest to `value`, of the same type as `model`.
    pub fn float_like(&mut self, model: Slot, value: f64) -> Slot {
        self.like(model, Format(self.width(model)).encode(value).into())
    }

    /// The start of an object, with an offset of `bits` bits.
    pub fn pointer_to(&mut self, object: u32, bits: u8) -> Scalar {
        let slot = self.preset(OBJECT_BITS, Preset::Bits(object.into()));
        self.program.object_slots.push(slot);
        Scalar { bits: self.constant(bits, 0), object: Some(slot) }
    }

    #[inline(always)]
    pub fn emit(&mut self, step: Step) {
        self.program.steps.push(step);
    }

    /// Starts or ends the lifetime of an object.
    pub fn set_alive(&mut self, object: Slot, alive: bool) {
        self.emit(if alive { Step::Begin { object } } else { Step::End { object } });
    }

    /// Emits a step that computes a new slot.
    #[inline]
    pub fn compute(&mut self, bits: u8, step: impl FnOnce(Slot) -> Step) -> Slot {
        let to = self.slot(bits);
        self.emit(step(to));
        to
    }

    pub fn unary(&mut self, op: Unary, a: Slot) -> Slot {
        let bits = self.width(a);
        self.compute(bits, |to| Step::Unary { op, bits, to, a })
    }

    pub fn resize(&mut self, signed: bool, a: Slot, to_bits: u8) -> Slot {
        let bits = self.width(a);
        if bits == to_bits {
            return a;
        }
        if let Some(a) = self.known(a) {
            return self.constant(to_bits, resize(signed, bits, to_bits, u128::from(a)));
        }
        let signed = signed && self.most(a) >= u128::sign(bits);
        let to = self.bounded_slot(to_bits, if signed { u128::MAX } else { self.most(a) });
        self.emit(Step::Resize { signed, bits, to_bits, to, a });
        to
    }

    /// `a` in a slot of its own.
    pub fn copy(&mut self, a: Slot) -> Slot {
        let bits = self.width(a);
        let to = self.bounded_slot(bits, self.most(a));
        self.emit(Step::Resize { signed: false, bits, to_bits: bits, to, a });
        to
    }

    pub fn binary(&mut self, op: Binary, a: Slot, b: Slot) -> Slot {
        use Binary::*;
        let bits = self.width(a);
        match (op, self.known(a), self.known(b)) {
            (_, Some(a), Some(b)) => return self.constant(bits, op.apply(bits, a, b).into()),
            (Add | Sub | Or | Xor | Shl | LShr | AShr, _, Some(0)) | (Mul, _, Some(1)) => return a,
            (Add | Or, Some(0), _) => return b,
            _ => {}
        }
        // A bound above the width is cut to it, which also covers wrapping.
        let most = match (op, self.known(b)) {
            (Add, _) => self.most(a).saturating_add(self.most(b)),
            (Mul, _) => self.most(a).saturating_mul(self.most(b)),
            (And, _) => self.most(a).min(self.most(b)),
            (URem, Some(divisor @ 1..)) => (divisor - 1).into(),
            (LShr, Some(by @ ..64)) => self.most(a) >> by,
            _ => u128::MAX,
        };
        let to = self.bounded_slot(bits, most);
        self.emit(Step::Binary { op, bits, to, a, b });
        to
    }

    /// `op` with a constant as its second operand.
    pub fn binary_with(&mut self, op: Binary, a: Slot, b: u128) -> Slot {
        let b = self.like(a, b);
        self.binary(op, a, b)
    }

    pub fn compare(&mut self, test: Test, a: Slot, b: Slot) -> Slot {
        let bits = self.width(a);
        match (self.known(a), self.known(b)) {
            (Some(a), Some(b)) => self.constant(1, test.holds(bits, a, b).into()),
            _ => self.compute(1, |to| Step::Compare { test, bits, to, a, b }),
        }
    }

    /// `test` with a constant as its second operand.
    pub fn compare_with(&mut self, test: Test, a: Slot, b: u128) -> Slot {
        let b = self.like(a, b);
        self.compare(test, a, b)
    }

    pub fn icmp(&mut self, predicate: IntPredicate, a: Slot, b: Slot) -> Slot {
        let (test, swapped) = Test::of(predicate);
        if swapped { self.compare(test, b, a) } else { self.compare(test, a, b) }
    }

    pub fn select(&mut self, condition: Slot, a: Slot, b: Slot) -> Slot {
        if let Some(condition) = self.known(condition) {
            return if condition == 1 { a } else { b };
        }
        let to = self.bounded_slot(self.width(a), self.most(a).max(self.most(b)));
        self.emit(Step::Select { to, condition, a, b });
        to
    }

    /// `a` if it compares with `b` as `predicate` says, or else `b`: a minimum or maximum.
    pub fn first_if(&mut self, predicate: IntPredicate, a: Slot, b: Slot) -> Slot {
        let first = self.icmp(predicate, a, b);
        self.select(first, a, b)
    }

    pub fn select_scalar(&mut self, condition: Slot, a: Scalar, b: Scalar) -> Scalar {
        let object = a.object.zip(b.object).map(|(a, b)| if a == b { a } else { self.select(condition, a, b) });
        Scalar { bits: self.select(condition, a.bits, b.bits), object }
    }

    pub fn freeze(&mut self, a: Slot) -> Slot {
        if self.known(a).is_some() { a } else { self.compute(self.width(a), |to| Step::Freeze { to, a }) }
    }

    /// One arbitrary value, the same at all its uses.
    pub fn arbitrary(&mut self, bits: u8) -> Slot {
        let undef = self.preset(bits, Preset::Undef);
        self.freeze(undef)
    }

    /// `op` on its one to three operands.
    pub fn float(&mut self, op: FloatFn, mut latitude: Latitude, operands: &[Slot]) -> Slot {
        let operands = [0, 1, 2].map(|index| *operands.get(index).unwrap_or(&operands[0]));
        if op == FloatFn::Identity && latitude.freedoms().is_empty() {
            return operands[0];
        }
        if op.is_approximate() {
            latitude |= Latitude::LIBRARY;
        }
        if latitude.intersects(self.freedoms) {
            self.unfriendly(op, latitude, operands)
        } else {
            self.float_step(op, latitude, operands)
        }
    }

    pub fn float_step(&mut self, op: FloatFn, latitude: Latitude, [a, b, c]: [Slot; 3]) -> Slot {
        let bits = self.width(a);
        self.compute(bits, |to| Step::Float { op, latitude, bits, to, a, b, c })
    }

    pub fn convert(&mut self, conversion: Conversion, latitude: Latitude, a: Slot, to_bits: u8) -> Slot {
        let bits = self.width(a);
        self.compute(to_bits, |to| Step::Convert { conversion, latitude, bits, to_bits, to, a })
    }

    /// `value`, damaged where the test holds. A slot made for the current instruction is changed in place, so other
    /// parts of that instruction must not use it afterwards unless they should be damaged too.
    pub fn damage_if(&mut self, damage: Damage, value: Slot, test: Test, a: Slot, b: Slot) -> Slot {
        let bits = self.width(a);
        let never = match (test, self.known(a), self.known(b)) {
            (_, Some(a), Some(b)) => !test.holds(bits, a, b),
            (Test::Ult, Some(limit), _) => self.most(b) <= limit.into(),
            (Test::Ule, Some(limit), _) => self.most(b) < limit.into(),
            (Test::Slt, _, Some(0)) => self.most(a) < u128::sign(bits),
            (Test::UAddOverflows, ..) => self.most(a).saturating_add(self.most(b)) < u128::mask(bits),
            (Test::SAddOverflows, ..) => self.most(a).saturating_add(self.most(b)) < u128::sign(bits),
            (Test::UMulOverflows, ..) => self.most(a).saturating_mul(self.most(b)) < u128::mask(bits),
            (Test::SMulOverflows, ..) => self.most(a).saturating_mul(self.most(b)) < u128::sign(bits),
            _ => false,
        };
        if never {
            return value;
        }
        let to = if value.0 < self.private_from || self.is_preset(value) { self.copy(value) } else { value };
        if damage == Damage::Unspecified {
            self.facts.slots[to.index()].most = u64::mask(self.width(to).min(64));
        }
        self.emit(Step::DamageIf { damage, test, bits, to, a, b });
        to
    }

    /// [`Code::damage_if`] with a constant as the second operand of the test.
    pub fn damage_if_constant(&mut self, damage: Damage, value: Slot, test: Test, a: Slot, b: u128) -> Slot {
        let b = self.like(a, b);
        self.damage_if(damage, value, test, a, b)
    }

    /// `value`, damaged where the one-bit `condition` is set.
    pub fn damage_where(&mut self, damage: Damage, value: Slot, condition: Slot) -> Slot {
        self.damage_if_constant(damage, value, Test::Ne, condition, 0)
    }

    /// `value`, damaged where `a` is above `limit` as an unsigned number.
    pub fn damage_above(&mut self, damage: Damage, value: Slot, a: Slot, limit: u128) -> Slot {
        if self.most(a) <= limit {
            return value;
        }
        let limit = self.like(a, limit);
        self.damage_if(damage, value, Test::Ult, limit, a)
    }

    pub fn forbid(&mut self, fault: Ub, test: Test, a: Slot, b: Slot) {
        let bits = self.width(a);
        if self.known(a).zip(self.known(b)).is_none_or(|(a, b)| test.holds(bits, a, b)) {
            self.emit(Step::Forbid { fault, test, bits, a, b });
        }
    }

    /// Undefined behaviour unless the one-bit `condition` is set.
    pub fn require(&mut self, fault: Ub, condition: Slot) {
        let no = self.constant(1, 0);
        self.forbid(fault, Test::Eq, condition, no);
    }

    #[inline]
    pub fn scalar(&self, value: Span, leaf: usize) -> Scalar {
        self.program.scalars[value.start as usize + leaf]
    }

    /// The bits of the leaves of `value`.
    pub fn slots(&self, value: Span) -> smallvec::SmallVec<[Slot; 16]> {
        value.of(&self.program.scalars).iter().map(|scalar| scalar.bits).collect()
    }

    /// The value that has these leaves.
    pub fn value<S: Into<Scalar>>(&mut self, leaves: impl IntoIterator<Item = S>) -> Span {
        let start = self.program.scalars.len();
        self.program.scalars.extend(leaves.into_iter().map(Into::into));
        Span::since(start, &self.program.scalars)
    }

    /// The value whose `len` leaves `leaf` makes, which must not make values of its own.
    #[inline]
    pub fn build<S: Into<Scalar>>(&mut self, len: usize, mut leaf: impl FnMut(&mut Self, usize) -> S) -> Span {
        let start = self.program.scalars.len();
        for index in 0..len {
            let scalar = leaf(self, index).into();
            self.program.scalars.push(scalar);
        }
        Span::since(start, &self.program.scalars)
    }

    /// Leaf `index` of `value`, or its only leaf.
    #[inline]
    pub fn broadcast(&self, value: Span, index: usize) -> Scalar {
        self.scalar(value, if value.len() == 1 { 0 } else { index })
    }

    /// Applies `leaf` to the operands leaf by leaf. An operand of one leaf serves for all.
    #[inline]
    pub fn lanewise<const N: usize, S: Into<Scalar>>(
        &mut self,
        operands: [Span; N],
        mut leaf: impl FnMut(&mut Self, [Slot; N]) -> S,
    ) -> Span {
        let len = operands.iter().map(|operand| operand.len()).max().unwrap_or(0);
        self.build(len, |code, index| {
            // The lanes before may share a slot with this one.
            code.begin_instruction();
            leaf(code, operands.map(|operand| code.broadcast(operand, index).bits))
        })
    }

    /// A copy of `value` in slots that only the active lanes write.
    pub fn keep(&mut self, value: Span) -> Span {
        let copy = |code: &mut Self, from: Slot| {
            if code.is_preset(from) { from } else { code.compute(code.width(from), |to| Step::Move(Move { to, from })) }
        };
        self.build(value.len(), |code, index| {
            let Scalar { bits, object } = code.scalar(value, index);
            Scalar { bits: copy(code, bits), object: object.map(|object| copy(code, object)) }
        })
    }

    /// The moves that give `to` the value of `from`.
    pub fn moves(program: &Program, to: Span, from: Span) -> impl Iterator<Item = Move> {
        to.of(&program.scalars).iter().zip(from.of(&program.scalars)).flat_map(|(to, from)| {
            let object = to.object.zip(from.object).map(|(to, from)| Move { to, from });
            std::iter::once(Move { to: to.bits, from: from.bits }).chain(object)
        })
    }

    /// Gives `to` the value of `from` in the active lanes.
    pub fn assign(&mut self, to: Span, from: Span) {
        let mut steps = std::mem::take(&mut self.program.steps);
        steps.extend(Code::moves(self.program, to, from).map(Step::Move));
        self.program.steps = steps;
    }
}
