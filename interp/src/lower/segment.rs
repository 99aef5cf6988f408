//! Which memory a generic pointer points into.

use passproof_ir::{AddrSpace, CastOp, ConstKind, Environment, Op, Value};
use spirv::StorageClass;

use super::Lowering;
use crate::interface::Class;
use crate::primitive::{Binary, Test};
use crate::program::{Damage, ObjectFact, Opaque, Operand, Scalar, Segment, Slot, Span, Stage};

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
            (Amdgpu | Nvptx | OpenCl, 3) => Segment::Workgroup,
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

    fn stated_segment(&mut self, pointer: Scalar) -> Slot {
        let segment = self.code.fact(ObjectFact::Segment, pointer);
        self.code.resize(false, segment, 8)
    }

    /// `cast`, which is `pointers` in another space, damaged where a generic pointer goes to a segment that it is not in.
    pub(super) fn within_segment(&mut self, cast: Span, pointers: Span, [from, to]: [AddrSpace; 2]) -> Span {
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
            self.code.begin_instruction();
            let bits = self.code.spoil(damage, leaf.bits, Test::Overlap, is_stated, is_other);
            if damage == Damage::Poison && self.code.is_inside(leaf.bits) {
                self.code.set_inside(bits);
            }
            leaves.push(Scalar { bits, ..leaf });
        }
        self.code.value(leaves)
    }

    /// The segment that `operand` was cast from, if any.
    fn cast_segment(&self, mut operand: Value) -> Option<Segment> {
        for _ in 0..32 {
            if let segment
            @ (None | Some(Segment::Global | Segment::Workgroup | Segment::Private | Segment::Constant)) =
                self.segment_of(self.module.types.space(self.type_of(operand))?)
            {
                return segment;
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

    /// One bit for whether `pointer`, which is `operand`, points into `wanted`. Null points into none.
    pub(super) fn is_in_segment(&mut self, operand: Value, pointer: Scalar, wanted: Segment) -> Slot {
        let segment = match self.cast_segment(operand) {
            Some(segment) => self.code.constant(8, segment as u128),
            None => self.actual_segment(pointer),
        };
        let (is_it, is_null) = (self.code.compare_with(Test::Eq, segment, wanted as u128), self.code.is_null(pointer));
        let points = self.code.binary_with(Binary::Xor, is_null, 1);
        self.code.binary(Binary::And, is_it, points)
    }

    /// Where nothing states the segment of an object, it is an input.
    fn actual_segment(&mut self, pointer: Scalar) -> Slot {
        let stated = self.stated_segment(pointer);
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
