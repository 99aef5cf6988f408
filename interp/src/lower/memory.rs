//! Local objects, loads, stores and bulk copies.

use passproof_ir::{Access as Effect, Align, Contents as Holds, Flags, Intrinsic, MatrixLayout, Op, Type};
use smallvec::SmallVec;

use super::conduct::{PointerUse, Sources};
use super::constant::for_each_leaf;
use super::instruction::Operation;
use super::{Lowering, Result, Role, Unsupported, unsupported};
use crate::interface::Leaf;
use crate::primitive::{Binary, Unary};
use crate::program::{
    Access, AccessKind, Bulk, Object, Piece, Preset, Scalar, Scope, Slot, Span, Step, SyncScope, Tags,
};

/// The largest object, in bytes.
pub(super) const LARGEST_OBJECT: u64 = 1 << 24;

/// Everything about an access but its type and address.
#[derive(Clone, Copy, Debug)]
pub(super) struct Manner {
    pub align: Align,
    pub kind: AccessKind,
    pub scope: SyncScope,
    pub tags: Tags,
    pub volatile: bool,
    /// What is moved need keep only the precision of a half.
    pub relaxed: bool,
    pub matrix: MatrixLayout,
    pub condition: Option<Slot>,
}

impl Manner {
    pub const PLAIN: Manner = Manner {
        align: Align::ONE,
        kind: AccessKind::Plain,
        scope: SyncScope::System,
        tags: Tags { carries: 0, excludes: 0 },
        volatile: false,
        relaxed: false,
        matrix: MatrixLayout { stride: 0, row_major: false },
        condition: None,
    };
}

impl Lowering<'_> {
    /// Adds an object that is no port and starts out undefined, and returns its number.
    pub(super) fn add_object(&mut self, size: u64, align: Align, scope: Scope) -> Result<u32> {
        if size > LARGEST_OBJECT {
            return Err(Unsupported::Limit("an object of more than 16 MiB"));
        }
        let objects = &mut self.code.program.objects;
        objects.push(Object::new(size, align, scope));
        Ok(objects.len() as u32 - 1)
    }

    /// A new local object of the current function, as a pointer of type `pointer`.
    pub(super) fn add_local(&mut self, size: u64, align: Align, pointer: Type) -> Result<Scalar> {
        let object = self.add_object(size, align, Scope::Local)?;
        let pointer = self.code.pointer_to(object, self.bits(pointer));
        if let Some(object) = pointer.object {
            self.tables.body.locals.push(object);
            self.code.emit(Step::Begin { object });
        }
        Ok(pointer)
    }

    pub(super) fn local(&mut self, operation: Operation) -> Result<Span> {
        let (data, types) = (operation.data, &self.module.types);
        let count = match (data.op, operation.args.first()) {
            (Op::Alloca, Some(&count)) => self.code.known(self.code.scalar(count, 0).bits),
            _ => Some(1),
        };
        let Some(count) = count else { return unsupported("an alloca of variable size") };
        let mut align = data.align.unwrap_or(types.preferred_align(data.element));
        if data.op == Op::Variable {
            align = align.max(self.variable_align(data.notes, data.element));
        }
        let pointer = self.add_local(types.size(data.element).saturating_mul(count), align, data.ty)?;
        if let (Op::Variable, Some(&initializer)) = (data.op, operation.args.first()) {
            self.store(data.element, pointer, initializer, Manner::PLAIN);
        }
        Ok(self.code.value([pointer]))
    }

    /// How the instruction accesses a value of type `ty` through its operand `index`, and the pointer that it uses.
    pub(super) fn manner(
        &mut self,
        operation: Operation,
        index: usize,
        ty: Type,
        effect: Effect,
    ) -> Result<(Scalar, Manner)> {
        let (data, operand, pointer) =
            (operation.data, operation.operands[index], self.code.scalar(operation.args[index], 0));
        if !self.is_llvm() {
            return self.shader_manner(operation, index, ty, effect);
        }
        self.check_conduct(operand, effect);
        self.suggest_through(pointer, ty);
        if self.has_device_library() {
            let types = &self.module.types;
            if effect.contains(Effect::WRITE)
                && types.space(self.type_of(operand)).is_some_and(|it| self.is_constant_space(it))
            {
                self.forbid(crate::program::Ub::ReadOnly);
            }
            // The pointers in a kernel's buffers need something to point into.
            if effect == Effect::READ
                && types.contents(ty).contains(Holds::POINTER)
                && self.sources(operand) != Sources::LOCAL
            {
                self.device_memory()?;
            }
        }
        let stated = if data.op == Op::Load || data.op == Op::Store {
            self.module.types.align(ty)
        } else {
            Align::covering(self.module.types.store_size(ty))
        };
        let (align, tags) = (self.required_align(operand, data.align.unwrap_or(stated)), self.tags_of(data, operand));
        let manner = Manner { align, tags, volatile: data.flags.contains(Flags::VOLATILE), ..Manner::PLAIN };
        Ok((pointer, self.resource_manner(operand, pointer, effect, manner)?))
    }

    /// The alignment that an access which states `align` really needs.
    fn required_align(&mut self, pointer: passproof_ir::Value, align: Align) -> Align {
        let is_outside = |this: &mut Self| {
            this.tables.calls.current_callee().is_none() && Sources::PARAMS.contains(this.sources(pointer))
        };
        if self.rules.aligned_objects || self.module.dialect == passproof_ir::Dialect::Llvm && is_outside(self) {
            align
        } else {
            Align::ONE
        }
    }

    /// Lets an access through an argument suggest inputs for its buffer.
    #[inline]
    fn suggest_through(&mut self, pointer: Scalar, ty: Type) {
        let params = &self.tables.body.pointer_params;
        if self.code.program.launches.stage != crate::program::Stage::Compute
            || !params.iter().any(|param| Some(param.object) == pointer.object)
        {
            return;
        }
        let preset = self.code.program.presets.iter().find(|(slot, _)| Some(*slot) == pointer.object);
        if let Some(&(_, Preset::InputObject { port, leaf })) = preset
            && let crate::interface::Key::Param(param) = self.interface[port].key
            && let Some(&buffer) = self.ports.get(&crate::interface::Key::Pointee { param, leaf })
            && (self.has_device_library() || !self.module.types.contents(ty).contains(Holds::POINTER))
        {
            self.suggest_elements(buffer, ty);
        }
    }

    pub(super) fn load_instruction(&mut self, operation: Operation) -> Result<Span> {
        let data = operation.data;
        if let Some(value) = self.special_load(operation)? {
            return Ok(value);
        }
        if let Some(proxy) = self.proxy_of(operation.operands[0]) {
            self.fill_proxy(&proxy)?;
        }
        let (pointer, manner) = self.manner(operation, 0, data.ty, Effect::READ)?;
        let value = if data.ordering.is_some() {
            self.atomic_load(operation, pointer, manner)?
        } else {
            self.read(data.ty, pointer, manner)?
        };
        self.with_metadata(data.notes, value)
    }

    /// A load, with its event if it is volatile.
    pub(super) fn read(&mut self, ty: Type, pointer: Scalar, manner: Manner) -> Result<Span> {
        // The event may change the memory, so it comes first.
        if manner.volatile {
            self.check_value_type(ty)?;
            self.volatile(ty, pointer, None, manner.matrix);
        }
        let value = self.load(ty, pointer, manner)?;
        Ok(if manner.relaxed { self.narrowed(ty, value) } else { value })
    }

    /// A store, with its event if it is volatile.
    pub(super) fn write(&mut self, ty: Type, pointer: Scalar, value: Span, manner: Manner) {
        let value = if manner.relaxed && self.role != Role::After { self.narrowed(ty, value) } else { value };
        self.store(ty, pointer, value, manner);
        if manner.volatile {
            self.volatile(ty, pointer, Some(value), manner.matrix);
        }
    }

    pub(super) fn store_instruction(&mut self, operation: Operation) -> Result<Span> {
        let ty = self.type_of(operation.operands[1]);
        let (pointer, manner) = self.manner(operation, 0, ty, Effect::WRITE)?;
        if let Some(proxy) = self.proxy_of(operation.operands[0]) {
            return self.store_through_proxy(&proxy, ty, pointer, operation.args[1]).map(|()| Span::default());
        }
        let is_outward =
            |this: &mut Self| !this.sources(operation.operands[0]).intersects(Sources::LOCAL | Sources::UNKNOWN);
        if self.tables.body.stated.is_some() && is_outward(self) {
            self.check_use(operation.operands[1], PointerUse::EXPOSED);
        }
        if operation.data.ordering.is_some() {
            self.atomic_store(operation, ty, pointer, manner)?;
        } else {
            self.write(ty, pointer, operation.args[1], manner);
        }
        Ok(Span::default())
    }

    pub(super) fn copy_memory(&mut self, operation: Operation) -> Result<Span> {
        let ty = self.pointee(operation, 0)?;
        let (source, manner) = self.manner(operation, 1, ty, Effect::READ)?;
        let value = self.read(self.pointee(operation, 1)?, source, manner)?;
        let (target, manner) = self.manner(operation, 0, ty, Effect::WRITE)?;
        self.write(ty, target, value, manner);
        Ok(Span::default())
    }

    pub(super) fn load(&mut self, ty: Type, pointer: Scalar, manner: Manner) -> Result<Span> {
        self.check_byte_order(ty)?;
        let value = self.fresh(ty)?;
        let access = self.access(ty, pointer, value, manner, false);
        self.emit_access(Step::Load, access);
        Ok(self.in_byte_order(value))
    }

    pub(super) fn store(&mut self, ty: Type, pointer: Scalar, value: Span, manner: Manner) {
        let value = self.in_byte_order(value);
        let access = self.access(ty, pointer, value, manner, self.rules.stores_write_padding);
        self.emit_access(Step::Store, access);
    }

    /// LLVM leaves open whether an access of no bytes needs a valid pointer, so it does in BEFORE and not in AFTER.
    fn emit_access(&mut self, step: fn(u32) -> Step, access: u32) {
        if self.role == Role::Before || self.code.program.accesses[access as usize].size > 0 {
            self.code.emit(step(access));
        }
    }

    /// Pairs the leaves of `value` with their places. With `pad`, the bits between them are written with `undef`.
    fn access(&mut self, ty: Type, pointer: Scalar, value: Span, manner: Manner, pad: bool) -> u32 {
        let code = &mut self.code;
        let holds_pointers = self.module.types.contents(ty).intersects(Holds::POINTER | Holds::OPAQUE);
        code.program.pointers_in_memory |=
            holds_pointers && value.of(&code.program.scalars).iter().any(|leaf| leaf.object.is_some());
        let (start, mut index, mut end) = (code.program.pieces.len(), 0, 0);
        let pad_to = |code: &mut super::Code, from: u64, to: u64| {
            for bit_offset in (from..to).step_by(64).filter(|_| pad) {
                let bits = (to - bit_offset).min(64) as u8;
                let value = code.preset(bits, Preset::Undef).into();
                code.program.pieces.push(Piece { value, bit_offset, bits });
            }
        };
        for_each_leaf(self.module, ty, manner.matrix, |Leaf { bit_offset, bits, .. }| {
            if bit_offset > end {
                pad_to(code, end, bit_offset.min(end + LARGEST_OBJECT));
            }
            let value = code.scalar(value, index);
            code.program.pieces.push(Piece { value, bit_offset, bits });
            (index, end) = (index + 1, end.max(bit_offset.saturating_add(bits.into())));
        });
        let size = if self.rules.stores_write_padding { self.module.types.store_size(ty) } else { end.div_ceil(8) };
        if size.saturating_mul(8) > end {
            pad_to(code, end, size.min(LARGEST_OBJECT) * 8);
        }
        let (object, pieces) = (pointer.object.unwrap_or(pointer.bits), Span::since(start, &code.program.pieces));
        let Manner { align, kind, scope, tags, volatile, condition, .. } = manner;
        code.program.accesses.push(Access {
            object,
            offset: pointer.bits,
            size,
            align,
            kind,
            scope,
            tags,
            volatile,
            condition,
            pieces,
        });
        code.program.accesses.len() as u32 - 1
    }

    /// Big-endian memory is modelled by swapping the bytes of each scalar, which needs whole bytes.
    fn check_byte_order(&self, ty: Type) -> Result<()> {
        let mut whole_bytes = true;
        if self.module.layout().big_endian {
            self.check_value_type(ty)?;
            for_each_leaf(self.module, ty, Default::default(), |leaf| whole_bytes &= leaf.bits % 8 == 0);
        }
        if whole_bytes { Ok(()) } else { unsupported("a big-endian load of part of a byte") }
    }

    fn in_byte_order(&mut self, value: Span) -> Span {
        if !self.module.layout().big_endian {
            return value;
        }
        let marks_uses = self.options.mark_uses;
        self.code.build(value.len(), |code, leaf| match code.scalar(value, leaf) {
            Scalar { bits: a, object: None } if code.width(a) % 8 == 0 && code.width(a) > 8 => {
                let used = if marks_uses { code.compute(code.width(a), |to| Step::Use { to, a }) } else { a };
                code.unary(Unary::ReverseBytes, used).into()
            }
            other => other,
        })
    }

    /// `memcpy`, `memmove` and `memset`.
    pub(super) fn bulk(&mut self, intrinsic: Intrinsic, operation: Operation) -> Result<Span> {
        let [target, source, len, volatile] = [0, 1, 2, 3].map(|index| self.code.scalar(operation.args[index], 0));
        let [target_align, source_align] = [0, 1].map(|index| {
            self.required_align(operation.operands[index], self.stated_align(operation.data.notes, index as u32))
        });
        let [target_tags, source_tags] = [0, 1].map(|index| self.tags_of(operation.data, operation.operands[index]));
        if self.code.known(len.bits).is_some_and(|len| len > 0) {
            self.check_conduct(operation.operands[0], Effect::WRITE);
            self.check_conduct(operation.operands[1], Effect::READ);
        }
        let (may_overlap, volatile) = (intrinsic != Intrinsic::MemCpy, self.code.known(volatile.bits) != Some(0));
        self.copy_bytes(Bulk {
            target,
            target_align,
            source,
            source_align,
            len: len.bits,
            may_overlap,
            target_tags,
            source_tags,
            volatile,
        });
        if volatile {
            self.volatile_bulk(intrinsic, target, source, len);
        }
        Ok(Span::default())
    }

    pub(super) fn copy_bytes(&mut self, bulk: Bulk) {
        self.code.program.bulks.push(bulk);
        self.code.emit(Step::Bulk(self.code.program.bulks.len() as u32 - 1));
    }

    /// The masked loads and stores, gathers and scatters: one access for each lane.
    pub(super) fn masked(&mut self, intrinsic: Intrinsic, operation: Operation) -> Result<Span> {
        let loads = matches!(intrinsic, Intrinsic::MaskedLoad | Intrinsic::MaskedGather);
        let (args, types) = (operation.args, &self.module.types);
        let position = usize::from(!loads);
        let (mask, data) = if loads { (args[1], args[2]) } else { (args[2], args[0]) };
        let lane_type = types.scalar(if loads { operation.data.ty } else { self.type_of(operation.operands[0]) });
        if !types.bits(lane_type).is_multiple_of(8) {
            return unsupported("a masked access to parts of bytes");
        }
        let align =
            self.required_align(operation.operands[position], self.stated_align(operation.data.notes, position as u32));
        let tags = self.tags_of(operation.data, operation.operands[position]);
        let contiguous = matches!(intrinsic, Intrinsic::MaskedLoad | Intrinsic::MaskedStore);
        let mut result = SmallVec::<[Scalar; 8]>::new();
        for lane in 0..data.len() {
            let distance = if contiguous { lane as u64 * types.store_size(lane_type) } else { 0 };
            let mut pointer = self.code.broadcast(args[position], lane);
            pointer.bits = self.code.binary_with(Binary::Add, pointer.bits, distance.into());
            let enabled = self.code.scalar(mask, lane).bits;
            let manner = Manner { align: align.at_offset(distance), tags, condition: Some(enabled), ..Manner::PLAIN };
            if loads {
                let loaded = self.load(lane_type, pointer, manner)?;
                result.push(self.code.select_scalar(
                    enabled,
                    self.code.scalar(loaded, 0),
                    self.code.scalar(data, lane),
                ));
            } else {
                self.store(lane_type, pointer, data.part(lane, 1), manner);
            }
        }
        Ok(self.code.value(result))
    }
}
