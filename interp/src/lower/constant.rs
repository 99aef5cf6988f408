//! Operands, and the leaves of types.

use passproof_ir::{
    AddrSpace, Const, ConstKind, Contents, EntityRef, InstData, MatrixLayout, Module, Type, TypeKind, Value,
};

use super::call::Values;
use super::{Lowering, Result, Unsupported, unsupported};
use crate::interface::{Class, Leaf};
use crate::program::{OBJECT_BITS, Preset, Scalar, Slot, Span};

/// The most leaves that one value may have. Objects in memory may be larger.
const MOST_LEAVES: u64 = 1 << 16;
const DEEPEST_EXPRESSION: u32 = 200;

/// The width and class of a scalar type. A handle is treated as a pointer.
#[inline(always)]
pub(crate) fn shape(module: &Module, ty: Type) -> (u8, Class) {
    let pointer = |space| (module.layout().index_bits(space).min(64) as u8, Class::Pointer(space));
    match module.types.kind(ty) {
        TypeKind::Int { bits, .. } => (bits.clamp(1, 128) as u8, Class::Int),
        TypeKind::Float { bits, .. } => (bits as u8, Class::Float),
        TypeKind::Pointer { space, .. }
            if module.dialect == passproof_ir::Dialect::Spirv
                && space == spirv::StorageClass::PhysicalStorageBuffer.into() =>
        {
            (64, Class::Address)
        }
        TypeKind::Pointer { space, .. } => pointer(space),
        _ => pointer(AddrSpace(0)),
    }
}

/// Visits the leaves of `ty` as they lie in memory.
#[inline]
pub(super) fn for_each_leaf(module: &Module, ty: Type, matrix: MatrixLayout, mut visit: impl FnMut(Leaf)) {
    // Neighbouring leaves mostly have one type.
    let mut last = (Type::BOOL, (1, Class::Int));
    module.types.for_each_leaf(ty, matrix, &mut |leaf| {
        if leaf.ty != last.0 {
            last = (leaf.ty, shape(module, leaf.ty));
        }
        let (bits, class) = last.1;
        visit(Leaf { bit_offset: leaf.bit_offset, bits, class });
    });
}

/// The constants that have been lowered to known bits. Forgetting them takes no longer than lowering them did, however
/// many the module has.
#[derive(Default)]
pub(super) struct Constants {
    values: Vec<Span>,
    present: Vec<Const>,
}

impl Constants {
    pub fn clear(&mut self) {
        self.present.drain(..).for_each(|constant| self.values[constant.index()] = Span::default());
    }

    #[inline]
    fn get(&self, constant: Const) -> Option<Span> {
        self.values.get(constant.index()).copied().filter(|value| !value.is_empty())
    }

    fn set(&mut self, constant: Const, value: Span) {
        if self.values.len() <= constant.index() {
            self.values.resize(constant.index() * 2 + 1, Span::default());
        }
        self.values[constant.index()] = value;
        self.present.push(constant);
    }
}

impl Lowering<'_> {
    /// The width of a scalar, or of the lanes of a vector.
    #[inline]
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
        self.check_numbers(ty)
    }

    /// Refuses a type that holds numbers of an unknown kind. The validator has not checked what is done with those.
    #[inline]
    pub(super) fn check_numbers(&self, ty: Type) -> Result<()> {
        let (types, mut is_foreign) = (&self.module.types, false);
        if types.contents(ty).contains(Contents::BFLOAT) {
            return unsupported("`bfloat`");
        }
        if types.contents(ty).contains(Contents::OPAQUE) && types.leaf_count(ty) <= MOST_LEAVES {
            let mut visit = |leaf: passproof_ir::Leaf| is_foreign |= self.module.is_foreign_number(leaf.ty);
            types.for_each_leaf(ty, MatrixLayout::default(), &mut visit);
        }
        if is_foreign { unsupported("a cooperative matrix or another unfamiliar type of number") } else { Ok(()) }
    }

    /// A value of type `ty` whose slots `slot` makes from their widths; it is told when one is a pointer's object.
    pub(super) fn filled(&mut self, ty: Type, mut slot: impl FnMut(&mut Self, u8, bool) -> Slot) -> Result<Span> {
        if matches!(self.module.types.kind(self.module.types.scalar(ty)), TypeKind::Int { .. } | TypeKind::Float { .. })
            && self.module.types.leaf_count(ty) <= MOST_LEAVES
        {
            let (bits, start) = (self.bits(ty), self.code.program.scalars.len());
            for _ in 0..self.module.types.leaf_count(ty) {
                let scalar = slot(self, bits, false).into();
                self.code.program.scalars.push(scalar);
            }
            return Ok(Span::since(start, &self.code.program.scalars));
        }
        self.check_value_type(ty)?;
        let start = self.code.program.scalars.len();
        for_each_leaf(self.module, ty, MatrixLayout::default(), |leaf| {
            let bits = slot(self, leaf.bits, false);
            let object = matches!(leaf.class, Class::Pointer(_)).then(|| slot(self, OBJECT_BITS, true));
            self.code.program.scalars.push(Scalar { bits, object });
        });
        Ok(Span::since(start, &self.code.program.scalars))
    }

    /// Whether `value` has the leaves of `ty`.
    pub(super) fn has_type(&self, value: Span, ty: Type) -> Result<bool> {
        self.check_value_type(ty)?;
        let (mut leaves, mut fits) = (value.of(&self.code.program.scalars).iter(), true);
        for_each_leaf(self.module, ty, MatrixLayout::default(), |leaf| {
            let is_pointer = matches!(leaf.class, Class::Pointer(_));
            fits &= leaves
                .next()
                .is_some_and(|it| self.code.width(it.bits) == leaf.bits && it.object.is_some() == is_pointer);
        });
        Ok(fits && leaves.next().is_none())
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
    #[inline(always)]
    pub(super) fn value(&mut self, value: Value) -> Result<Span> {
        let known = match value {
            Value::Inst(inst) => Some(self.tables.body.values[inst.index()]),
            Value::Param(index) => Some(self.tables.body.params[index as usize]),
            Value::Const(constant) => self.tables.constants.get(constant),
            Value::Global(_) | Value::Func(_) => None,
            _ => Some(Span::default()),
        };
        known.map_or_else(|| self.new_value(value), Ok)
    }

    fn new_value(&mut self, value: Value) -> Result<Span> {
        let address = match value {
            Value::Const(constant) => return self.first_use(constant),
            Value::Global(global) if self.is_llvm() => self.address_of(global)?,
            Value::Global(global) => {
                let start = self.address_of(global)?;
                self.with_sampler(global, 0, start)?
            }
            Value::Func(func) => self.address_of_function(func),
            _ => return Ok(Span::default()),
        };
        Ok(self.code.value([address]))
    }

    fn first_use(&mut self, constant: Const) -> Result<Span> {
        let value = self.constant(constant)?;
        // Each use of `undef` is a choice of its own, and an expression's slots are valid only in its block.
        if value.of(&self.code.program.scalars).iter().all(|scalar| self.code.known(scalar.bits).is_some()) {
            self.tables.constants.set(constant, value);
        }
        Ok(value)
    }

    fn constant(&mut self, constant: Const) -> Result<Span> {
        let module = self.module;
        let (data, operands) = (&module.consts[constant], module.consts.operands(constant));
        self.check_numbers(data.ty)?;
        if !data.notes.is_empty() {
            self.annotate_constant(constant);
        }
        let slot = match data.kind {
            ConstKind::Bits(value) => self.code.constant(self.bits(data.ty), value),
            ConstKind::Specialised(default) => self.specialisation(constant, default)?,
            ConstKind::Metadata | ConstKind::Assembly => return Ok(Span::default()),
            ConstKind::Zero => {
                self.note_null(data.ty);
                return self.uniform(data.ty, Preset::Bits(0));
            }
            ConstKind::Undef => return self.uniform(data.ty, Preset::Undef),
            ConstKind::Poison => return self.uniform(data.ty, Preset::Poison),
            ConstKind::Aggregate { .. } | ConstKind::Splat { .. } => {
                self.check_value_type(data.ty)?;
                if module.types.leaf_count(data.ty) == 0 {
                    return Ok(Span::default());
                }
                if module.types.vector_len(data.ty) == Some(operands.len() as u32)
                    && operands.iter().all(|&lane| module.bits_of(lane).is_some())
                {
                    let bits = self.bits(data.ty);
                    return Ok(self.code.build(operands.len(), |code, lane| {
                        code.constant(bits, module.bits_of(operands[lane]).unwrap_or(0))
                    }));
                }
                let mut parts = Values::new();
                self.values(operands, &mut parts)?;
                if matches!(data.kind, ConstKind::Splat { .. }) {
                    parts.resize(module.types.part_count(data.ty).unwrap_or(0) as usize, parts[0]);
                }
                return self.construct(data.ty, &parts);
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

    /// Pushes the leaves of each operand. Returning the list would copy it, for every instruction.
    #[inline(always)]
    pub(super) fn values(&mut self, operands: &[Value], values: &mut Values) -> Result<()> {
        for &operand in operands {
            values.push(self.value(operand)?);
        }
        Ok(())
    }
}
