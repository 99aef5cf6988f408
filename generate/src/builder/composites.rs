//! Putting vectors, matrices, arrays and structs together, and taking them apart.

use passproof_ir::{Op, Type, TypeKind, Value};
use smallvec::{SmallVec, smallvec};

use super::{Builder, Demand, Phase};
use crate::odds;

type Values = SmallVec<[Value; 8]>;

/// A composite with more parts is only ever changed one part at a time.
const MOST_PARTS: u64 = 5;

impl Builder<'_, '_> {
    pub(super) fn few_parts(&self, ty: Type) -> Option<u64> {
        self.types().part_count(ty).filter(|count| (1..=MOST_PARTS).contains(count))
    }

    pub(super) fn part_type(&self, ty: Type, index: u64) -> Type {
        self.types().part(ty, index).expect("indices are drawn below the count of parts")
    }

    pub(super) fn construction(&mut self, ty: Type) -> Option<Value> {
        let count = self.few_parts(ty)?;
        let depth = self.demand.depth.min(1);
        self.demanding(Demand { depth, ..self.demand }, |builder| {
            let mut parts = Values::new();
            let mut filled = 0;
            while filled < count {
                let mut part = builder.part_type(ty, filled);
                // SPIR-V also builds a vector from shorter ones.
                let joins = builder.recipe.spirv && builder.demand.phase != Phase::Specialised;
                if joins
                    && !builder.is_aggregate(ty)
                    && count > 2
                    && filled + 2 <= count
                    && builder.choose.chance(odds::VECTOR_FROM_VECTORS)
                {
                    part = builder.module.types.vector(part, 2);
                    filled += 1;
                }
                parts.push(builder.operand(part));
                filled += 1;
            }
            Some(builder.assemble(ty, &parts))
        })
    }

    /// A composite of all its parts.
    pub(super) fn assemble(&mut self, ty: Type, parts: &[Value]) -> Value {
        let whole = self.types().part_count(ty) == Some(parts.len() as u64);
        if self.demand.phase == Phase::Specialised {
            return self.spec_composite(ty, parts);
        }
        if self.recipe.spirv && (!whole || self.choose.chance(odds::CONSTRUCT_AT_ONCE)) {
            return self.emit(Op::Construct, ty, parts);
        }
        let mut built = if self.choose.chance(odds::INSERT_INTO_ZERO) { self.null(ty) } else { self.undefined(ty) };
        let order: SmallVec<[usize; 8]> = if self.choose.chance(odds::INSERTS_OUT_OF_ORDER) {
            self.choose.rotation(parts.len()).collect()
        } else {
            (0..parts.len()).collect()
        };
        for index in order {
            built = self.with_part(built, parts[index], &[index as u32]);
        }
        built
    }

    /// Whether the parts of `ty` are reached by LLVM's instructions for lanes.
    fn has_lanes(&self, ty: Type) -> bool {
        !self.recipe.spirv && self.types().vector_len(ty).is_some()
    }

    pub(super) fn with_part(&mut self, composite: Value, part: Value, path: &[u32]) -> Value {
        let ty = self.type_of(composite);
        if self.has_lanes(ty) {
            let lane = self.constant_index(path[0]);
            return self.emit(Op::InsertLane, ty, &[composite, part, lane]);
        }
        let mut operands: Values = smallvec![composite, part];
        operands.extend(path.iter().copied().map(Value::Literal));
        self.emit(Op::Insert, ty, &operands)
    }

    pub(super) fn part_at(&mut self, composite: Value, path: &[u32]) -> Value {
        let container = self.type_of(composite);
        let ty = path.iter().fold(container, |ty, &index| self.part_type(ty, index.into()));
        if self.has_lanes(container) {
            let lane = self.constant_index(path[0]);
            return self.emit(Op::ExtractLane, ty, &[composite, lane]);
        }
        let mut operands: Values = smallvec![composite];
        operands.extend(path.iter().copied().map(Value::Literal));
        self.emit(Op::Extract, ty, &operands)
    }

    /// A path that one instruction can follow from `ty` toward `wanted`, and the type that it ends at.
    fn path_toward(&mut self, mut ty: Type, wanted: Type) -> (SmallVec<[u32; 4]>, Type) {
        let mut path = SmallVec::new();
        while (path.is_empty() || !self.has_lanes(ty))
            && let Some((index, part)) = self.part_toward(ty, wanted)
        {
            path.push(index);
            ty = part;
        }
        (path, ty)
    }

    pub(super) fn insertion(&mut self, ty: Type) -> Option<Value> {
        self.insertion_into(ty, Self::operand)
    }

    /// What `base` gives, with one part replaced.
    pub(super) fn insertion_into(&mut self, ty: Type, base: fn(&mut Self, Type) -> Value) -> Option<Value> {
        let count = self.types().part_count(ty).filter(|&count| count > 0)?;
        let index = self.choose.below(count as usize) as u64;
        let first = self.part_type(ty, index);
        let wanted = if self.has_lanes(first) { first } else { self.inner_type(first, odds::INSERT_OF_AGGREGATE) };
        let (mut path, part) =
            if self.has_lanes(first) { (SmallVec::new(), first) } else { self.path_toward(first, wanted) };
        path.insert(0, index as u32);
        let (composite, part) = (base(self, ty), self.value(part));
        Some(self.with_part(composite, part, &path))
    }

    pub(super) fn extraction(&mut self, ty: Type) -> Option<Value> {
        let aggregate =
            self.choose.try_pick(&self.palette.aggregates).filter(|&other| other != ty && self.holds(other, ty));
        let container = match aggregate {
            Some(aggregate) if self.choose.chance(odds::EXTRACT_FROM_AGGREGATE) => aggregate,
            _ if self.types().part_count(ty).is_none() => self.vector_of(ty)?,
            _ => aggregate?,
        };
        let value = self.value(container);
        Some(self.extracted(value, container, ty))
    }

    /// A part of `value`, which has the parts of `container`, where that has a `ty`.
    pub(super) fn extracted(&mut self, mut value: Value, mut container: Type, ty: Type) -> Value {
        while container != ty {
            let (path, next) = self.path_toward(container, ty);
            (value, container) = (self.part_at(value, &path), next);
        }
        value
    }

    /// A copy, part by part, of a value of this type or one like it; or a copy with one flaw.
    pub(super) fn reassembly(&mut self, ty: Type) -> Option<Value> {
        let count = self.few_parts(ty)?;
        let relatives = self.relatives(|other| self.begins_with(other, ty));
        let from = self.choose.try_pick(&relatives).unwrap_or(ty);
        let source = self.value(from);
        Some(self.reassembled(source, ty, count))
    }

    /// Whether the parts of `prefix` are the first parts of `ty`.
    pub(super) fn begins_with(&self, ty: Type, prefix: Type) -> bool {
        self.few_parts(prefix).is_some_and(|count| {
            self.types().part_count(ty) >= Some(count)
                && (0..count).all(|index| self.types().part(ty, index) == self.types().part(prefix, index))
        })
    }

    pub(super) fn relatives(&self, accept: impl Fn(Type) -> bool) -> SmallVec<[Type; 8]> {
        self.palette.aggregates.iter().copied().filter(|&other| accept(other)).collect()
    }

    /// The first `count` parts of `source` as a `ty`, which has that many.
    pub(super) fn reassembled(&mut self, source: Value, ty: Type, count: u64) -> Value {
        let from = self.type_of(source);
        let twins =
            from != ty && self.types().kind(from) == self.types().kind(ty) && self.few_parts(from) == Some(count);
        if twins
            && self.recipe.spirv
            && self.demand.phase != Phase::Specialised
            && self.choose.chance(odds::LOGICAL_COPY)
        {
            return self.emit(Op::CopyLogical, ty, &[source]);
        }
        let flawed = self.choose.below(count as usize * 4) as u64;
        let uniform = !matches!(self.types().kind(ty), TypeKind::Struct { .. });
        let parts: Values = (0..count)
            .map(|index| match index == flawed {
                true if uniform && self.choose.flip() => self.part_at(source, &[((index + 1) % count) as u32]),
                true => self.operand(self.part_type(ty, index)),
                false => self.part_at(source, &[index as u32]),
            })
            .collect();
        self.assemble(ty, &parts)
    }

    /// A constant index, of any type that may serve as one.
    pub(super) fn constant_index(&mut self, index: u32) -> Value {
        let drawn = if self.choose.chance(odds::INDEX_OF_OTHER_TYPE) { self.int_type() } else { Type::I32 };
        let ty = if (16..=64).contains(&self.width(drawn)) { drawn } else { Type::I32 };
        self.bits(ty, index.into())
    }
}
