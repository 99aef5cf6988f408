//! Local objects, loads, stores and bulk copies.

use passproof_ir::{
    Access as Effect, Align, AtomicOp, Contents as Holds, Dialect, Flags, Intrinsic, MatrixLayout, Op, Type, TypeKind,
};
use smallvec::SmallVec;
use spirv::StorageClass;

use super::constant::for_each_leaf;
use super::instruction::Operation;
use super::{Lowering, Result, Unsupported, unsupported};
use crate::interface::Leaf;
use crate::primitive::{Binary, Unary};
use crate::program::{
    Access, AccessKind, Bulk, Contents, Fault, Object, Piece, Preset, Scalar, Scope, Slot, Span, Step,
};

/// The largest object, in bytes.
pub(super) const LARGEST_OBJECT: u64 = 1 << 24;

/// Everything about an access but its type and address.
#[derive(Clone, Copy, Debug)]
pub(super) struct Manner {
    pub align: Align,
    pub kind: AccessKind,
    pub volatile: bool,
    pub matrix: MatrixLayout,
    pub condition: Option<Slot>,
}

impl Manner {
    pub const PLAIN: Manner = Manner {
        align: Align::ONE,
        kind: AccessKind::Plain,
        volatile: false,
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
        let (leaves, initials, contents) = (Span::default(), Span::default(), Contents::Undef);
        let objects = &mut self.code.program.objects;
        objects.push(Object {
            size,
            align,
            scope,
            read_only: false,
            port: None,
            global: None,
            leaves,
            contents,
            initials,
        });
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
        let align = data.align.unwrap_or(types.preferred_align(data.element));
        let pointer = self.add_local(types.size(data.element).saturating_mul(count), align, data.ty)?;
        if let (Op::Variable, Some(&initializer)) = (data.op, operation.args.first()) {
            self.store(data.element, pointer, initializer, Manner::PLAIN);
        }
        Ok(self.code.value([pointer]))
    }

    /// How the instruction accesses a value of type `ty` through its operand `index`.
    pub(super) fn manner(&mut self, operation: Operation, index: usize, ty: Type) -> Manner {
        let data = operation.data;
        let kind = if data.ordering.is_some() { AccessKind::Atomic(AtomicOp::Exchange) } else { AccessKind::Plain };
        if self.module.dialect == Dialect::Spirv {
            let has_matrices = self.module.types.contents(ty).contains(Holds::FLOAT | Holds::VECTOR);
            let matrix = if has_matrices { self.matrix_layout(operation.operands[index]) } else { Default::default() };
            return Manner { kind, matrix, ..Manner::PLAIN };
        }
        if !data.notes.is_empty() && self.before.is_none() {
            let promises = ["tbaa", "alias.scope", "noalias", "invariant.load", "invariant.group"];
            self.interface.assumes_no_aliasing |=
                promises.iter().any(|name| self.module.attachment(data.notes, name).is_some());
        }
        let (align, volatile) =
            (data.align.unwrap_or(self.module.types.align(ty)), data.flags.contains(Flags::VOLATILE));
        Manner { align, kind, volatile, ..Manner::PLAIN }
    }

    pub(super) fn load_instruction(&mut self, operation: Operation) -> Result<Span> {
        let (data, pointer) = (operation.data, self.code.scalar(operation.args[0], 0));
        if self.module.types.space(self.type_of(operation.operands[0])) == Some(StorageClass::UniformConstant.into())
            && self.module.dialect == Dialect::Spirv
            && matches!(self.module.types.kind(data.ty), TypeKind::Opaque(_))
        {
            // An image or sampler is the resource that holds it.
            return Ok(operation.args[0]);
        }
        let manner = self.manner(operation, 0, data.ty);
        // The event may change the memory, so it comes first.
        if data.flags.contains(Flags::VOLATILE) {
            self.check_value_type(data.ty)?;
            self.volatile(data.ty, pointer, None, manner.matrix);
        }
        let mut value = self.load(data.ty, pointer, manner)?;
        if manner.kind != AccessKind::Plain {
            value = self.unordered(value);
        }

        self.with_metadata(data.notes, value)
    }

    pub(super) fn store_instruction(&mut self, operation: Operation) -> Result<Span> {
        let (ty, pointer) = (self.type_of(operation.operands[1]), self.code.scalar(operation.args[0], 0));
        let manner = Manner { condition: self.unless_helper(operation)?, ..self.manner(operation, 0, ty) };
        self.store(ty, pointer, operation.args[1], manner);
        if operation.data.flags.contains(Flags::VOLATILE) {
            self.volatile(ty, pointer, Some(operation.args[1]), manner.matrix);
        }
        Ok(Span::default())
    }

    pub(super) fn copy_memory(&mut self, operation: Operation) -> Result<Span> {
        let ty = self.pointee(operation, 0)?;
        let manner = self.manner(operation, 1, ty);
        let value = self.load(self.pointee(operation, 1)?, self.code.scalar(operation.args[1], 0), manner)?;
        let manner = Manner { condition: self.unless_helper(operation)?, ..self.manner(operation, 0, ty) };
        self.store(ty, self.code.scalar(operation.args[0], 0), value, manner);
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
        if manner.kind != AccessKind::Initialize && manner.condition.is_none() {
            self.check_writable(pointer);
        }
        let value = self.in_byte_order(value);
        let access = self.access(ty, pointer, value, manner, self.rules.has_poison);
        self.emit_access(Step::Store, access);
    }

    /// LLVM leaves open whether an access of no bytes needs a valid pointer, so it does in BEFORE and not in AFTER.
    fn emit_access(&mut self, step: fn(u32) -> Step, access: u32) {
        if self.before.is_none() || self.code.program.accesses[access as usize].size > 0 {
            self.code.emit(step(access));
        }
    }

    /// Pairs the leaves of `value` with their places. With `pad`, the bits between them are written with `undef`.
    fn access(&mut self, ty: Type, pointer: Scalar, value: Span, manner: Manner, pad: bool) -> u32 {
        let code = &mut self.code;
        code.program.pointers_in_memory |= self.module.types.contents(ty).intersects(Holds::POINTER | Holds::OPAQUE);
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
        let size = if self.rules.has_poison { self.module.types.store_size(ty) } else { end.div_ceil(8) };
        if size.saturating_mul(8) > end {
            pad_to(code, end, size.min(LARGEST_OBJECT) * 8);
        }
        let (object, pieces) = (pointer.object.unwrap_or(pointer.bits), Span::since(start, &code.program.pieces));
        let Manner { align, kind, volatile, condition, .. } = manner;
        code.program.accesses.push(Access {
            object,
            offset: pointer.bits,
            size,
            align,
            kind,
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
        self.code.build(value.len(), |code, leaf| match code.scalar(value, leaf) {
            Scalar { bits, object: None } if code.width(bits) % 8 == 0 => code.unary(Unary::ReverseBytes, bits).into(),
            other => other,
        })
    }

    /// Writing is undefined if the function says that it does not write the memory that `pointer` plainly points to.
    fn check_writable(&mut self, pointer: Scalar) {
        let body = &self.tables.body;
        let writable = match pointer.object.and_then(|object| self.code.known(object)) {
            Some(object) => {
                body.other_memory.contains(Effect::WRITE) || self.code.program.objects[object as usize].global.is_none()
            }
            None => body.pointer_params.iter().all(|param| param.writable || Some(param.object) != pointer.object),
        };
        if !writable {
            let no = self.code.constant(1, 0);
            self.code.require(Fault::ForbiddenAccess, no);
        }
    }

    /// `memcpy`, `memmove` and `memset`.
    pub(super) fn bulk(&mut self, intrinsic: Intrinsic, operation: Operation) -> Result<Span> {
        let [target, source, len, volatile] = [0, 1, 2, 3].map(|index| self.code.scalar(operation.args[index], 0));
        let [target_align, source_align] = [0, 1].map(|index| self.stated_align(operation.data.notes, index));
        if self.code.known(len.bits).is_some_and(|len| len > 0) {
            self.check_writable(target);
        }
        let (may_overlap, volatile) = (intrinsic != Intrinsic::MemCpy, self.code.known(volatile.bits) != Some(0));
        self.copy_bytes(Bulk { target, target_align, source, source_align, len: len.bits, may_overlap, volatile });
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
        let align = self.stated_align(operation.data.notes, position as u32);
        let contiguous = matches!(intrinsic, Intrinsic::MaskedLoad | Intrinsic::MaskedStore);
        let mut result = SmallVec::<[Scalar; 8]>::new();
        for lane in 0..data.len() {
            let distance = if contiguous { lane as u64 * types.store_size(lane_type) } else { 0 };
            let mut pointer = self.code.broadcast(args[position], lane);
            pointer.bits = self.code.binary_with(Binary::Add, pointer.bits, distance.into());
            let enabled = self.code.scalar(mask, lane).bits;
            let manner = Manner { align: align.at_offset(distance), condition: Some(enabled), ..Manner::PLAIN };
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
