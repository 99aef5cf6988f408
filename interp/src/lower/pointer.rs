//! Address arithmetic and comparison. A pointer is an object and an offset.

use passproof_ir::{Environment, Flags, IntOp, IntPredicate, Op, Type, TypeKind};

use super::code::Code;
use super::global::mergeable_constants;
use super::instruction::Operation;
use super::{Lowering, Result, Role, unsupported};
use crate::interface::{Class, Leaf};
use crate::primitive::{Binary, Test, Word};
use crate::program::{Damage, Gap, Object, ObjectFact, Preset, Scalar, Slot, Span, Step};

impl Code<'_> {
    pub fn fact(&mut self, fact: ObjectFact, pointer: Scalar) -> Slot {
        let bits = self.width(pointer.bits);
        match pointer.object.filter(|&object| self.known(object) != Some(0)) {
            Some(object) => self.compute(bits, |to| Step::Fact { fact, to, object }),
            None => self.constant(bits, 0),
        }
    }

    /// The pointer as a number.
    pub fn address(&mut self, pointer: Scalar) -> Slot {
        self.address_from(ObjectFact::Address, pointer)
    }

    pub fn address_from(&mut self, start: ObjectFact, pointer: Scalar) -> Slot {
        // The interpreter's objects lie too far apart for so small an address space.
        if let Some(object) = pointer.object.filter(|_| self.width(pointer.bits) < 32) {
            let condition = self.compare_with(Test::Ne, object, 0);
            self.emit(crate::program::Step::Doubt { condition, is_followed: true });
        }
        let base = self.fact(start, pointer);
        self.binary(Binary::Add, base, pointer.bits)
    }

    pub fn is_null(&mut self, pointer: Scalar) -> Slot {
        let at_start = self.compare_with(Test::Eq, pointer.bits, 0);
        let Some(object) = pointer.object else { return at_start };
        let in_nothing = self.compare_with(Test::Eq, object, 0);
        self.binary(Binary::And, at_start, in_nothing)
    }
}

impl Lowering<'_> {
    /// The size of the object that `pointer` points into.
    pub(super) fn object_size(&mut self, pointer: Scalar) -> Slot {
        let object = pointer.object.and_then(|object| self.code.known(object));
        if let Some(object) = object.map(|object| self.code.program.objects[object as usize])
            && object.port.is_none_or(|port| !self.interface[port].raw)
        {
            return self.code.like(pointer.bits, object.size.into());
        }
        match self.tables.body.pointer_params.iter().find(|param| Some(param.object) == pointer.object) {
            Some(param) => self.code.resize(false, param.size, self.code.width(pointer.bits)),
            None => self.code.fact(ObjectFact::Size, pointer),
        }
    }

    /// A null of this type, or an address that may be zero, is used. No object lies there in this model.
    pub(super) fn note_null(&mut self, ty: Type) {
        if self.is_llvm() && self.module.types.space(ty).is_some_and(|space| self.is_null_valid(space)) {
            self.gap(Gap::ValidNull);
        }
    }

    fn is_null_valid(&self, space: passproof_ir::AddrSpace) -> bool {
        match (self.rules.environment, space.0) {
            _ if self.tables.body.modes.null_is_valid => true,
            // Their null is all ones only in the spaces that a generic pointer has a window on.
            (Environment::Amdgpu, 1 | 4 | 6) | (Environment::Nvptx | Environment::OpenCl, 1) => false,
            (_, space) => space != 0,
        }
    }

    /// Whether an object that `pointer` may point into may lie at address zero.
    pub(super) fn may_lie_at_null(&self, pointer: Scalar) -> bool {
        let program = &*self.code.program;
        let argument = program.presets.iter().find_map(|&(slot, preset)| match preset {
            Preset::InputObject { port, leaf } if Some(slot) == pointer.object => {
                self.interface.leaves(port).get(leaf as usize)
            }
            _ => None,
        });
        let is_valid = |leaf: &Leaf| matches!(leaf.class, Class::Pointer(space) if self.is_null_valid(space));
        let in_global =
            |object: &Object| object.global.is_some_and(|global| self.is_null_valid(self.module[global].space));
        match (argument, pointer.object.and_then(|object| self.code.known(object))) {
            _ if self.tables.body.modes.null_is_valid => true,
            (Some(leaf), _) => is_valid(leaf),
            (_, Some(object)) => program.objects.get(object as usize).is_some_and(in_global),
            _ => self.interface.leaves.iter().any(is_valid) || program.objects.iter().any(in_global),
        }
    }

    /// The pointers of type `ty` that these addresses are.
    pub(super) fn pointers_at(&mut self, addresses: Span, ty: Type) -> Result<Span> {
        let (bits, class) = super::shape(self.module, self.module.types.scalar(ty));
        if class == Class::Address {
            return Ok(self.code.lanewise([addresses], |code, [address]| code.resize(false, address, bits)));
        }
        if self.code.slots(addresses).iter().all(|&slot| self.code.known(slot) == Some(0)) {
            self.note_null(ty);
            return self.uniform(ty, Preset::Bits(0));
        }
        self.device_memory()?;
        Ok(self.code.build(addresses.len(), |code, lane| {
            let object = code.resize(false, code.scalar(addresses, lane).bits, bits);
            let offset = code.compute(bits, |to| Step::Fact { fact: ObjectFact::OffsetAt, to, object });
            // The offset carries the poison.
            let object = code.freeze(object);
            Scalar {
                bits: offset,
                object: Some(code.compute(crate::program::OBJECT_BITS, |to| Step::Fact {
                    fact: ObjectFact::ObjectAt,
                    to,
                    object,
                })),
            }
        }))
    }

    /// `addrspacecast`. On AMDGPU the generic null is all ones in local and private memory, where zero is an address.
    pub(super) fn change_space(&mut self, value: Span, from: Type, to: Type) -> Span {
        let is_window = |ty| {
            self.rules.environment == Environment::Amdgpu
                && matches!(self.module.types.space(ty), Some(passproof_ir::AddrSpace(3 | 5)))
        };
        let (leaves, enters, bits) = (is_window(from), is_window(to), self.bits(to));
        let cast = self.code.build(value.len(), |code, lane| {
            let pointer = code.scalar(value, lane);
            let mut offset = code.resize(true, pointer.bits, bits);
            if let Some(object) =
                pointer.object.filter(|&object| leaves != enters && code.known(object).is_none_or(|known| known == 0))
            {
                let (in_nothing, shift) =
                    (code.compare_with(Test::Eq, object, 0), if enters { Binary::Sub } else { Binary::Add });
                let moved = code.binary_with(shift, offset, 1);
                offset = code.select(in_nothing, moved, offset);
            }
            Scalar { bits: offset, ..pointer }
        });
        self.within_segment(
            cast,
            value,
            [from, to].map(|ty| self.module.types.space(self.module.types.scalar(ty)).unwrap_or_default()),
        )
    }

    /// `pointer`, so many bytes on.
    pub(super) fn moved_by(&mut self, pointer: Scalar, bytes: u64) -> Scalar {
        Scalar { bits: self.code.binary_with(Binary::Add, pointer.bits, bytes.into()), ..pointer }
    }

    pub(super) fn gep(&mut self, operation: Operation) -> Result<Span> {
        let types = &self.module.types;
        let lanes = types.leaf_count(operation.data.ty) as usize;
        let mut result = smallvec::SmallVec::<[Scalar; 4]>::new();
        for lane in 0..lanes {
            self.code.begin_instruction();
            let mut pointer = self.code.broadcast(operation.args[0], lane);
            let (mut ty, mut total) = (operation.data.element, None);
            for (position, &index) in operation.args[1..].iter().enumerate() {
                let mut index = self.code.broadcast(index, lane).bits;
                let mut stride = types.size(ty);
                if position > 0 {
                    let number = self.code.known(index).unwrap_or(0);
                    (index, stride) = match types.members(ty).get(number as usize) {
                        Some(member) => (self.code.like(pointer.bits, 1), member.offset),
                        None => (index, types.stride(ty)),
                    };
                    let Some(part) = types.part(ty, number) else { return unsupported("a GEP into a scalar") };
                    ty = part;
                }
                pointer.bits = self.advance(operation.data.flags, pointer, index, stride, &mut total);
            }
            result.push(pointer);
        }
        Ok(self.code.value(result))
    }

    /// The offset of `pointer` after one index of a GEP. `total` is the sum of its earlier distances, where that matters.
    fn advance(
        &mut self,
        mut flags: Flags,
        pointer: Scalar,
        index: Slot,
        stride: u64,
        total: &mut Option<Slot>,
    ) -> Slot {
        let (offset, bits) = (pointer.bits, self.code.width(pointer.bits));
        if self.code.known(index).is_some_and(|index| index == 0 || stride == 0) {
            return offset;
        }
        let inbounds = flags.contains(Flags::INBOUNDS);
        flags.set(Flags::NSW, inbounds || flags.contains(Flags::NSW));
        let narrow = self.code.width(index) + (u64::BITS - stride.leading_zeros()).min(64) as u8 <= bits;
        let index = if self.code.width(index) > bits {
            self.code.truncate(flags, index, bits)
        } else {
            self.code.resize(true, index, bits)
        };
        let size = if inbounds { self.object_size(pointer) } else { offset };
        let known = self.code.known(offset).zip(self.code.known(size)).filter(|_| inbounds);
        let scale = self.code.like(offset, stride.into());

        // From the first element of an object, one test of the index covers overflow, sign and bounds.
        if let Some((start, size)) = known.filter(|&(start, size)| start < stride && start <= size) {
            let distance = self.code.binary(Binary::Mul, index, scale);
            let moved = self.code.binary(Binary::Add, offset, distance);
            let moved = self.code.damage_above(Damage::Poison, moved, index, ((size - start) / stride).into());
            self.code.set_inside(moved);
            return moved;
        }
        let product_flags = if narrow || stride <= 1 { flags & Flags::NUW } else { flags };
        let distance = self.code.integer(IntOp::Mul, product_flags, Damage::Poison, index, scale);
        let mut moved = self.code.binary(Binary::Add, offset, distance);
        if inbounds {
            if flags.contains(Flags::NUW) {
                moved = self.code.damage_if_constant(Damage::Poison, moved, Test::Slt, distance, 0);
            }
            return self.stay_inside(offset, distance, moved, size);
        }
        if flags.intersects(Flags::NSW | Flags::NUW) {
            let address = self.code.address(pointer);
            if flags.contains(Flags::NUW) {
                moved = self.code.damage_if(Damage::Poison, moved, Test::UAddOverflows, address, distance);
            }
            if flags.contains(Flags::NSW) {
                // An unsigned number plus a signed one wraps when, with the first one's top bit flipped, a signed sum does.
                let flipped = self.code.binary_with(Binary::Xor, address, u128::sign(bits));
                moved = self.code.damage_if(Damage::Poison, moved, Test::SAddOverflows, flipped, distance);
                if let Some(earlier) = total.replace(distance) {
                    moved = self.code.damage_if(Damage::Poison, moved, Test::SAddOverflows, earlier, distance);
                    *total = Some(self.code.binary(Binary::Add, earlier, distance));
                }
            }
        }
        moved
    }

    /// `moved`, poison unless it is where `offset` was or both lie within `size`.
    fn stay_inside(&mut self, offset: Slot, distance: Slot, moved: Slot, size: Slot) -> Slot {
        let code = &mut self.code;
        if code.is_inside(offset) || code.known(size).is_some_and(|size| code.most(offset) <= size.into()) {
            let moved = code.damage_if(Damage::Poison, moved, Test::Ult, size, moved);
            code.set_inside(moved);
            return moved;
        }
        let (from_outside, to_outside) = (code.compare(Test::Ult, size, offset), code.compare(Test::Ult, size, moved));
        let outside = code.binary(Binary::Or, from_outside, to_outside);
        let moves = code.compare_with(Test::Ne, distance, 0);
        code.damage_if(Damage::Poison, moved, Test::Overlap, outside, moves)
    }

    pub(super) fn access_chain(&mut self, operation: Operation) -> Result<Span> {
        self.chain_in(self.pointee(operation, 0)?, operation.data.op == Op::PtrAccessChain, operation)
    }

    /// An access chain whose base points to a `ty`. With `has_step`, the first index steps over whole values of that type.
    pub(super) fn chain_in(&mut self, mut ty: Type, has_step: bool, operation: Operation) -> Result<Span> {
        let types = &self.module.types;
        let mut pointer = self.code.scalar(operation.args[0], 0);
        let mut matrix = self.pointee_of(operation.operands[0]).matrix;
        let mut indices = operation.args[1..].iter();
        if has_step {
            let stride = types.stride(self.type_of(operation.operands[0]));
            let step = indices.next().map_or(pointer.bits, |&step| self.code.scalar(step, 0).bits);
            let stride = if stride > 0 { stride } else { types.size(ty) };
            pointer.bits = self.advance(Flags::empty(), pointer, step, stride, &mut None);
        }
        for &index in indices {
            let index = self.code.scalar(index, 0).bits;
            if let Some(element) = self.descriptor(operation, ty, index)? {
                (pointer, ty) = element;
                continue;
            }
            let number = self.code.known(index).unwrap_or(0);
            if let Some(member) = types.members(ty).get(number as usize) {
                pointer.bits = self.code.binary_with(Binary::Add, pointer.bits, member.offset.into());
                (ty, matrix) = (member.ty, member.matrix);
                continue;
            }
            let Some(element) = types.element(ty) else { return unsupported("an access chain into a scalar") };
            let index = self.code.resize(true, index, self.code.width(pointer.bits));
            let distance = self.code.binary_with(Binary::Mul, index, types.stride_in(ty, matrix).into());
            let moved = self.code.binary(Binary::Add, pointer.bits, distance);
            // The end of a runtime array is the end of its object, which the access checks.
            let last = types.part_count(ty).unwrap_or(1 << 31).saturating_sub(1);
            pointer.bits = if self.rules.logical_pointers {
                self.code.damage_above(Damage::Poison, moved, index, last.into())
            } else {
                moved
            };
            ty = element;
        }
        Ok(self.code.value([pointer]))
    }

    pub(super) fn array_length(&mut self, operation: Operation) -> Result<Span> {
        self.array_length_in(self.pointee(operation, 0)?, operation)
    }

    /// The length of the runtime array that ends the struct `ty`.
    pub(super) fn array_length_in(&mut self, ty: Type, operation: Operation) -> Result<Span> {
        let types = &self.module.types;
        let index = operation.operands[1].literal().unwrap_or(0) as usize;
        let member = types.members(ty).get(index).copied();
        let Some(member) = member.filter(|member| matches!(types.kind(member.ty), TypeKind::RuntimeArray { .. }))
        else {
            return unsupported("the length of something that is no runtime array");
        };
        let size = self.object_size(self.code.scalar(operation.args[0], 0));
        let bytes = self.code.binary_with(Binary::Sub, size, member.offset.into());
        let len = self.code.binary_with(Binary::UDiv, bytes, types.stride(member.ty).max(1).into());
        let len = self.code.resize(false, len, self.bits(operation.data.ty));
        Ok(self.code.value([len]))
    }

    /// Compares addresses, but without using them wherever the answer is the same for all, so that it stays specified.
    pub(super) fn compare_pointers(&mut self, predicate: IntPredicate, a: Span, b: Span) -> Result<Span> {
        let mut result = smallvec::SmallVec::<[Slot; 4]>::new();
        for lane in 0..a.len() {
            let (a, b) = (self.code.scalar(a, lane), self.code.scalar(b, lane));
            if a.object.is_none() {
                result.push(self.code.icmp(predicate, a.bits, b.bits));
                continue;
            }
            // No input lets an argument that is `noalias` alias, although one that is never written may.
            let is_null = |pointer: Scalar| pointer.object.is_some_and(|object| self.code.known(object) == Some(0));
            let may_be_exclusive = self.is_llvm()
                && self
                    .interface
                    .ports
                    .iter()
                    .any(|port| port.exclusive && matches!(port.key, crate::interface::Key::Pointee { .. }));
            if may_be_exclusive
                && a.object != b.object
                && !is_null(a)
                && !is_null(b)
                && self.role == Role::Before
                && self.compares_arguments(a, b)
            {
                self.gap(Gap::ComparedNoAlias);
            }
            let sizes = [a, b].map(|pointer| self.object_size(pointer));
            let code = &mut self.code;
            let same = code.compare(Test::Eq, a.object.unwrap_or(a.bits), b.object.unwrap_or(b.bits));
            let by_offset = code.icmp(predicate, a.bits, b.bits);
            let addresses = [a, b].map(|pointer| code.address(pointer));
            let by_address = code.icmp(predicate, addresses[0], addresses[1]);
            let mut both = |test| {
                let [a, b] = [(a, sizes[0]), (b, sizes[1])].map(|(pointer, size)| {
                    let (within, null) = (code.compare(test, pointer.bits, size), code.is_null(pointer));
                    code.binary(Binary::Or, within, null)
                });
                code.binary(Binary::And, a, b)
            };
            let answer = match predicate {
                IntPredicate::Eq | IntPredicate::Ne => {
                    let apart = both(Test::Ult);
                    let unequal = code.constant(1, (predicate == IntPredicate::Ne).into());
                    let otherwise = code.select(apart, unequal, by_address);
                    code.select(same, by_offset, otherwise)
                }
                IntPredicate::Ult | IntPredicate::Ule | IntPredicate::Ugt | IntPredicate::Uge => {
                    let inside = both(Test::Ule);
                    let ordered = code.binary(Binary::And, same, inside);
                    code.select(ordered, by_offset, by_address)
                }
                _ => by_address,
            };
            result.push(self.unless_merged(answer, [a, b])?);
        }
        Ok(self.code.value(result))
    }

    /// Whether both are plainly based on arguments or globals, and not on the same.
    fn compares_arguments(&self, a: Scalar, b: Scalar) -> bool {
        [a, b].iter().all(|pointer| pointer.object.is_some_and(|object| self.code.is_preset(object)))
    }

    /// `answer`, unspecified where the pointers are into two constants that may be made one.
    fn unless_merged(&mut self, mut answer: Slot, pointers: [Scalar; 2]) -> Result<Slot> {
        let [Some(a), Some(b)] = pointers.map(|pointer| pointer.object) else { return Ok(answer) };
        if self.role != Role::Before {
            return Ok(answer);
        }
        let module = self.module;
        for group in self.tables.mergeable.get_or_insert_with(|| mergeable_constants(module)).clone() {
            let mut among = [self.code.constant(1, 0); 2];
            for global in group {
                let Some(member) = self.address_of(global)?.object else { continue };
                for (among, object) in among.iter_mut().zip([a, b]) {
                    let is_it = self.code.compare(Test::Eq, object, member);
                    *among = self.code.binary(Binary::Or, *among, is_it);
                }
            }
            let (both, apart) = (self.code.binary(Binary::And, among[0], among[1]), self.code.compare(Test::Ne, a, b));
            answer = self.code.damage_if(Damage::Unspecified, answer, Test::Overlap, both, apart);
        }
        Ok(answer)
    }
}
