//! Operands, and the leaves of types.

use passproof_ir::{
    AddrSpace, Const, ConstKind, Contents, EntityRef, InstData, MatrixLayout, Module, Type, TypeKind, Value,
};

use super::{Lowering, Result, Unsupported, unsupported};
use crate::interface::{Class, Leaf};
use crate::program::{OBJECT_BITS, Preset, Scalar, Slot, Span};

/// The most leaves that one value may have. Objects in memory may be larger.
const MOST_LEAVES: u64 = 1 << 16;
const DEEPEST_EXPRESSION: u32 = 200;

/// The width and class of a scalar type. A handle is treated as a pointer.
#[inline]
pub(super) fn shape(module: &Module, ty: Type) -> (u8, Class) {
    let pointer = |space| (module.layout().index_bits(space).min(64) as u8, Class::Pointer(space));
    match module.types.kind(ty) {
        TypeKind::Int { bits, .. } => (bits.clamp(1, 128) as u8, Class::Int),
        TypeKind::Float { bits } => (bits as u8, Class::Float),
        TypeKind::Pointer { space, .. } => pointer(space),
        _ => pointer(AddrSpace(0)),
    }
}

/// Visits the leaves of `ty` as they lie in memory.
#[inline]
pub(super) fn for_each_leaf(module: &Module, ty: Type, matrix: MatrixLayout, mut visit: impl FnMut(Leaf)) {
    module.types.for_each_leaf(ty, matrix, &mut |leaf| {
        let (bits, class) = shape(module, leaf.ty);
        visit(Leaf { bit_offset: leaf.bit_offset, bits, class });
    });
}

impl Lowering<'_> {
    /// The width of a scalar, or of the lanes of a vector.
    pub(super) fn bits(&self, ty: Type) -> u8 {
        shape(self.module, self.module.types.scalar(ty)).0
    }

    /// Refuses a type that is too large to hold in slots.
    pub(super) fn check_value_type(&self, ty: Type) -> Result<()> {
        if self.module.types.leaf_count(ty) > MOST_LEAVES {
            return Err(Unsupported::Limit("a value of more than 65,536 scalars"));
        }
        if self.module.types.contents(ty).intersects(Contents::RUNTIME_ARRAY | Contents::UNDEFINED) {
            return unsupported("a value of no fixed size");
        }
        Ok(())
    }

    /// A value of type `ty` whose slots `slot` makes from their widths; it is told when one is a pointer's object.
    pub(super) fn filled(&mut self, ty: Type, mut slot: impl FnMut(&mut Self, u8, bool) -> Slot) -> Result<Span> {
        self.check_value_type(ty)?;
        let start = self.code.program.scalars.len();
        for_each_leaf(self.module, ty, MatrixLayout::default(), |leaf| {
            let bits = slot(self, leaf.bits, false);
            let object = matches!(leaf.class, Class::Pointer(_)).then(|| slot(self, OBJECT_BITS, true));
            self.code.program.scalars.push(Scalar { bits, object });
        });
        Ok(Span::since(start, &self.code.program.scalars))
    }

    /// New slots for a value of type `ty`.
    pub(super) fn fresh(&mut self, ty: Type) -> Result<Span> {
        self.filled(ty, |this, bits, _| this.code.slot(bits))
    }

    /// A value of type `ty` that is zero, undef or poison throughout.
    pub(super) fn uniform(&mut self, ty: Type, preset: Preset) -> Result<Span> {
        self.filled(ty, |this, bits, is_object| match preset {
            Preset::Undef | Preset::Poison if !is_object => this.code.preset(bits, preset),
            _ => this.code.constant(bits, 0),
        })
    }

    /// The leaves of an operand; none if it is not a value.
    #[inline]
    pub(super) fn value(&mut self, value: Value) -> Result<Span> {
        let scalar = match value {
            Value::Inst(inst) => return Ok(self.tables.body.values[inst.index()]),
            Value::Param(index) => return Ok(self.tables.body.params[index as usize]),
            Value::Const(constant) => return self.constant(constant),
            Value::Global(global) => self.address_of(global)?,
            Value::Func(func) => self.address_of_function(func),
            _ => return Ok(Span::default()),
        };
        Ok(self.code.value([scalar]))
    }

    fn constant(&mut self, constant: Const) -> Result<Span> {
        let module = self.module;
        let (data, operands) = (&module.consts[constant], module.consts.operands(constant));
        let slot = match data.kind {
            ConstKind::Bits(value) => self.code.constant(self.bits(data.ty), value),
            ConstKind::Specialised(default) => self.specialisation(constant, default)?,
            ConstKind::Zero => return self.uniform(data.ty, Preset::Bits(0)),
            ConstKind::Undef => return self.uniform(data.ty, Preset::Undef),
            ConstKind::Poison => return self.uniform(data.ty, Preset::Poison),
            ConstKind::Aggregate { .. } | ConstKind::Splat { .. } => {
                self.check_value_type(data.ty)?;
                if module.types.leaf_count(data.ty) == 0 {
                    return Ok(Span::default());
                }
                let mut parts = self.values(operands)?;
                if matches!(data.kind, ConstKind::Splat { .. }) {
                    parts.resize(module.types.part_count(data.ty).unwrap_or(0) as usize, parts[0]);
                }
                return Ok(self.concatenate(&parts));
            }
            ConstKind::Expr { op, flags, element } => {
                if let Some(&value) = self.tables.expressions.get(&constant) {
                    return Ok(value);
                }
                if self.depth == DEEPEST_EXPRESSION {
                    return Err(Unsupported::Limit("a constant expression nested 200 deep"));
                }
                self.depth += 1;
                let value = self.instruction(&InstData { flags, element, ..InstData::new(op, data.ty) }, operands)?;
                self.depth -= 1;
                self.tables.expressions.insert(constant, value);
                return Ok(value);
            }
        };
        Ok(self.code.value([slot]))
    }

    #[inline]
    pub(super) fn values(&mut self, operands: &[Value]) -> Result<smallvec::SmallVec<[Span; 8]>> {
        let mut values = smallvec::SmallVec::new();
        for &operand in operands {
            values.push(self.value(operand)?);
        }
        Ok(values)
    }
}
