//! Which memory a generic pointer points into.

use passproof_ir::{AddrSpace, CastOp, ConstKind, Environment, Op, Value};
use spirv::StorageClass;

use super::conduct::Sources;
use super::{Lowering, Result, Role};
use crate::interface::Class;
use crate::primitive::{Binary, Test};
use crate::program::{Damage, Gap, ObjectFact, Opaque, Operand, Preset, Scalar, Segment, Slot, Span, Stage, Ub};

/// NVPTX's memory of a whole cluster of workgroups.
const CLUSTER_SPACE: AddrSpace = AddrSpace(7);
/// Where NVPTX keeps a kernel's arguments.
const PARAMETER_SPACE: AddrSpace = AddrSpace(101);

impl Lowering<'_> {
    /// `None` if the target has no generic pointers, or this space has no window in them.
    pub(super) fn segment_of(&self, space: AddrSpace) -> Option<Segment> {
        if !self.is_llvm() {
            return match space.storage_class()? {
                StorageClass::Generic => Some(Segment::Open),
                StorageClass::CrossWorkgroup => Some(Segment::Global),
                StorageClass::Workgroup => Some(Segment::Workgroup),
                StorageClass::Function => Some(Segment::Private),
                _ => None,
            };
        }
        use Environment::*;
        Some(match (self.rules.environment, space.0) {
            (Amdgpu | Nvptx, 0) | (OpenCl, 4) => Segment::Open,
            (Amdgpu | Nvptx | OpenCl, 1) | (Amdgpu, 4 | 6) => Segment::Global,
            (Amdgpu | Nvptx | OpenCl, 3) | (Nvptx, 7) => Segment::Workgroup,
            (Amdgpu | Nvptx, 5) | (OpenCl, 0) => Segment::Private,
            (Nvptx, 4) => Segment::Constant,
            _ => return None,
        })
    }

    /// The segment of the object that a pointer of this space from outside points into.
    pub(super) fn outside_segment(&self, space: AddrSpace) -> Segment {
        match self.segment_of(space).unwrap_or_default() {
            // The host has no other memory to hand over.
            Segment::Open if self.is_started_by_host() => Segment::Global,
            segment => segment,
        }
    }

    fn is_started_by_host(&self) -> bool {
        let is_shader = |func: passproof_ir::Func| {
            super::annotation::calling_convention(self.module, self.module[func].notes).starts_with("amdgpu_")
        };
        self.code.program.launches.stage == Stage::Compute
            || matches!(self.entry, crate::Entry::Function(func) if is_shader(func))
    }

    /// Whether `operand` points into memory that nothing writes while a kernel runs, although its object may be any argument's.
    pub(super) fn is_cast_to_unwritable(&self, operand: Value) -> bool {
        let is_unwritable = |space| space == PARAMETER_SPACE || self.is_constant_space(space);
        self.rules.environment == Environment::Nvptx
            && !self.is_started_by_host()
            && self.module.types.space(self.type_of(operand)).is_some_and(is_unwritable)
    }

    fn stated_segment(&mut self, pointer: Scalar) -> Slot {
        if let Some(object) = pointer.object.and_then(|object| self.code.known(object)) {
            let segment = self.code.program.objects[object as usize].segment_in(self.interface);
            return self.code.constant(8, segment as u128);
        }
        let segment = self.code.fact(ObjectFact::Segment, pointer);
        self.code.resize(false, segment, 8)
    }

    /// `cast`, which is `pointers` in another space. Where a generic pointer goes to a segment that it is not in, no target says
    /// what comes of it. BEFORE's is then damaged, and AFTER's points to nothing but may still be compared.
    pub(super) fn within_segment(&mut self, cast: Span, pointers: Span, [from, to]: [AddrSpace; 2]) -> Span {
        if self.rules.environment == Environment::Nvptx && [from, to].contains(&CLUSTER_SPACE) {
            self.gap(Gap::Cluster);
        }
        let (Some(Segment::Open), Some(wanted)) = (self.segment_of(from), self.segment_of(to)) else { return cast };
        if wanted == Segment::Open {
            return cast;
        }
        let mut leaves = smallvec::SmallVec::<[Scalar; 4]>::new();
        for lane in 0..cast.len() {
            let pointer = self.code.scalar(pointers, lane);
            // LLVM takes some pointers that it loads to be global, but no argument.
            let is_argument =
                pointer.object.is_some_and(|object| self.code.is_preset(object) && self.code.known(object).is_none());
            let segment = if is_argument && !self.is_started_by_host() {
                self.actual_segment(pointer)
            } else {
                self.stated_segment(pointer)
            };
            let [is_stated, is_other] =
                [Segment::Open, wanted].map(|it| self.code.compare_with(Test::Ne, segment, it as u128));
            let (leaf, damage) = (self.code.scalar(cast, lane), self.damage());
            if self.role != Role::Before {
                let (is_astray, nothing) = (
                    self.code.binary(Binary::And, is_stated, is_other),
                    self.code.constant(crate::program::OBJECT_BITS, 0),
                );
                leaves.push(Scalar { object: leaf.object.map(|it| self.code.select(is_astray, nothing, it)), ..leaf });
                continue;
            }
            self.code.begin_instruction();
            let bits = self.code.damage_if(damage, leaf.bits, Test::Overlap, is_stated, is_other);
            if damage == Damage::Poison && self.code.is_inside(leaf.bits) {
                self.code.set_inside(bits);
            }
            leaves.push(Scalar { bits, ..leaf });
        }
        self.code.value(leaves)
    }

    /// The segment that `operand` is in by its type, or that it was cast from.
    pub(super) fn cast_segment(&self, operand: Value) -> Option<Segment> {
        self.segment_of(self.cast_space(operand)?)
    }

    /// The same for its address space.
    fn cast_space(&self, mut operand: Value) -> Option<AddrSpace> {
        for _ in 0..32 {
            let space = self.module.types.space(self.type_of(operand))?;
            if self.segment_of(space) != Some(Segment::Open) {
                return Some(space);
            }
            let (op, operands) = match operand {
                Value::Inst(inst) => self.function.map(|function| (function[inst].op, function.operands(inst)))?,
                Value::Const(constant) if let ConstKind::Expr { op, .. } = self.module.consts[constant].kind => {
                    (op, self.module.consts.operands(constant))
                }
                _ => return None,
            };
            operand = *matches!(op, Op::Gep | Op::Cast(CastOp::AddrSpace)).then(|| operands.first())??;
        }
        None
    }

    /// One bit for whether `pointer`, which is `operand`, points into `wanted`.
    pub(super) fn is_in_segment(&mut self, operand: Value, pointer: Scalar, wanted: Segment) -> Slot {
        if self.module.const_kind(operand) == Some(ConstKind::Undef) {
            return self.code.preset(1, Preset::Undef);
        }
        let cast_from = self.cast_segment(operand);
        let segment = match cast_from {
            Some(segment) => self.code.constant(8, segment as u128),
            None => self.actual_segment(pointer),
        };
        let (is_it, is_null) = (self.code.compare_with(Test::Eq, segment, wanted as u128), self.code.is_null(pointer));
        // PTX casts the null of a segment to an address in that segment. On other targets null points into none.
        match self.rules.environment {
            Environment::Nvptx if cast_from.is_some() => is_it,
            Environment::Nvptx => self.code.damage_where(Damage::Unspecified, is_it, is_null),
            _ => {
                let points = self.code.binary_with(Binary::Xor, is_null, 1);
                self.code.binary(Binary::And, is_it, points)
            }
        }
    }

    /// `!noalias.addrspace`: it is undefined behaviour for `operand` to point into a space in one of these ranges. Returns whether
    /// the steps have all of that promise.
    pub(super) fn exclude_spaces(&mut self, operand: Value, node: &[Value]) -> Result<bool> {
        let (module, &[Value::Note(node)]) = (self.module, node) else { return Ok(false) };
        let ranges = module.notes.operands(node);
        let is_excluded = |space: u32| {
            let bounds =
                ranges.as_chunks::<2>().0.iter().map(|pair| pair.map(|it| module.bits_of(it).unwrap_or(0) as u32));
            bounds.into_iter().any(|[low, high]| space.wrapping_sub(low) < high.wrapping_sub(low))
        };
        // Only a target says which of its spaces overlap.
        if !self.has_device_library() {
            return Ok(false);
        }
        let (origin, pointer) = (self.cast_space(operand), self.value(operand)?);
        if origin.is_some_and(|space| is_excluded(space.0)) {
            self.forbid(Ub::BrokenPromise);
        }
        // Constant memory is a part of global memory, so a segment cannot tell the two apart.
        let parts_global_memory = is_excluded(1) && !is_excluded(4);
        if origin.is_some() || parts_global_memory || self.rules.environment != Environment::Amdgpu {
            return Ok(self.role != Role::Before && origin.is_some());
        }
        // A compiler may know more than the objects do of a pointer that was loaded.
        let is_traced =
            self.tables.calls.current_callee().is_none() && !self.sources(operand).contains(Sources::UNKNOWN);
        if is_traced || self.role == Role::Before {
            let segment = self.actual_segment(self.code.scalar(pointer, 0));
            for (space, excluded) in [(1, Segment::Global), (3, Segment::Workgroup), (5, Segment::Private)] {
                if is_excluded(space) {
                    let excluded = self.code.constant(8, excluded as u128);
                    self.code.forbid(Ub::BrokenPromise, Test::Eq, segment, excluded);
                }
            }
        }
        Ok(is_traced && self.role != Role::Before)
    }

    /// Where nothing states the segment of an object, it is an input.
    fn actual_segment(&mut self, pointer: Scalar) -> Slot {
        let stated = self.stated_segment(pointer);
        if self.code.known(stated).is_some_and(|segment| segment != Segment::Open as u64) {
            return stated;
        }
        let (address, choice) = (self.code.fact(ObjectFact::Address, pointer), self.code.slot(2));
        let [operand, result] = [address, choice].map(|it| [Operand::plain(it.into(), Class::Int)]);
        self.emit_opaque("the segment of an object", Opaque::PURE, &operand, &result);
        let constant = if self.rules.environment == Environment::Nvptx { Segment::Constant } else { Segment::Global };
        let segments = [Segment::Global, Segment::Workgroup, Segment::Private, constant]
            .map(|it| self.code.constant(8, it as u128));
        let (chosen, is_open) =
            (self.code.chosen(choice, &segments), self.code.compare_with(Test::Eq, stated, Segment::Open as u128));
        let is_object = self.code.is_nonzero(pointer.object.unwrap_or(pointer.bits));
        let is_input = self.code.binary(Binary::And, is_open, is_object);
        self.code.select(is_input, chosen, stated)
    }
}
