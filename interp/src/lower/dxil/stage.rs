//! What an invocation has of its own: its ids, its inputs and outputs, and temporary registers.

use passproof_ir::{Align, Type};
use smallvec::SmallVec;
use spirv::BuiltIn;

use super::metadata::{self, Element};
use super::{Call, Opcode};
use crate::Entry;
use crate::interface::{Class, Key, Leaf, Varying};
use crate::lower::instruction::Operation;
use crate::lower::memory::Manner;
use crate::lower::{Lowering, Result, shape, unsupported};
use crate::primitive::{Binary, Test};
use crate::program::{Obligation, Opaque, Operand, Preset, Scalar, Scope, Slot, Span, Stage, Subject, Ub};

/// The most rows of a signature, and the most vertices of a primitive or patch.
const MOST_ROWS: u32 = 32;
const MOST_VERTICES: u32 = 32;

/// The most vertices of a mesh, and the most primitives.
const MESH_SIZE: u32 = 256;

const FLAT: &str = "nointerpolation";

#[derive(Clone, Copy)]
pub(super) enum Id {
    Preset(Preset),
    Global(u8),
    GlobalSize(u8),
    LocalIndex,
    SubgroupCount,
}

/// Whose values a signature holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Side {
    Input,
    Output,
    PatchConstant,
    /// What a hull shader wrote, as its patch constant function reads it.
    ControlPoint,
    /// An input of a pixel, before it is interpolated.
    VertexAttribute,
    MeshVertex,
    MeshPrimitive,
}

/// A place in the inputs or outputs. Each of its scalars is a port, whose component counts four to a row.
#[derive(Clone, Copy)]
pub(super) struct Signature {
    side: Side,
    ty: Type,
    element: u32,
    row: Slot,
    column: u32,
    vertex: Option<Slot>,
}

impl Signature {
    /// The element, the row and the column are the operands from `first` on.
    pub(super) fn new(call: Call, side: Side, first: usize, ty: Type, vertex: Option<Slot>) -> Option<Signature> {
        let (element, column) = (call.constant(first)? as u32, call.constant(first + 2)?);
        let types = &call.lowering.module.types;
        let fits = column < 4 && types.leaf_count(types.scalar(ty)) == 1 && types.leaf_count(ty) <= 4 - column;
        fits.then_some(Signature { side, ty, element, row: call.int(first + 1)?, column: column as u32, vertex })
    }
}

impl Lowering<'_> {
    pub(super) fn id(&mut self, id: Id, ty: Type) -> Span {
        let id = match id {
            Id::Preset(preset) => self.dispatch_id(preset),
            Id::Global(axis) => self.global_id(axis, self.bits(ty).max(32)),
            Id::GlobalSize(axis) => self.global_size(axis, self.bits(ty).max(32)),
            Id::SubgroupCount => self.subgroup_count(),
            Id::LocalIndex => self.local_index(),
        };
        let id = self.code.resize(false, id, self.bits(ty));
        self.code.value([id])
    }

    pub(super) fn temporary(&mut self, number: u64, ty: Type, stored: Option<Span>) -> Result<Span> {
        let key = (number, self.bits(ty));
        let object = match self.tables.dxil.temporaries.get(&key) {
            Some(&object) => object,
            None => self.add_object(self.module.types.size(ty), Align::ONE, Scope::Invocation)?,
        };
        self.tables.dxil.temporaries.insert(key, object);
        let pointer = self.code.pointer_to(object, self.bits(Type::PTR));
        self.transfer(ty, pointer, stored)
    }

    /// Stores the value if there is one, and otherwise loads.
    fn transfer(&mut self, ty: Type, pointer: Scalar, stored: Option<Span>) -> Result<Span> {
        let Some(value) = stored else { return self.load(ty, pointer, Manner::PLAIN) };
        self.store(ty, pointer, value, Manner::PLAIN);
        Ok(Span::default())
    }

    fn element(&self, signature: Signature) -> Option<Element> {
        let list = match signature.side {
            Side::Input | Side::VertexAttribute => 0,
            Side::Output | Side::ControlPoint | Side::MeshVertex => 1,
            Side::PatchConstant | Side::MeshPrimitive => 2,
        };
        let func = if let Entry::Function(func) = self.entry { Some(func) } else { None };
        metadata::element(self.module, func, list, signature.element)
    }

    pub(super) fn signature(&mut self, signature: Signature, stored: Option<Span>) -> Result<Span> {
        let (types, element) = (&self.module.types, self.element(signature));
        let (scalar, is_mesh) =
            (types.scalar(signature.ty), matches!(signature.side, Side::MeshVertex | Side::MeshPrimitive));
        let rows =
            self.choices(Some(signature.row), element.as_ref().map_or(MOST_ROWS, |it| it.rows.clamp(1, MOST_ROWS)));
        let most_vertices = if signature.side == Side::VertexAttribute { 3 } else { MOST_VERTICES };
        let vertices = self.choices(if is_mesh { None } else { signature.vertex }, most_vertices);
        let mut loaded = SmallVec::<[Span; 4]>::new();
        for lane in 0..types.leaf_count(signature.ty) as u32 {
            let mut chosen = None;
            for (&(row, is_row), &(vertex, is_vertex)) in
                rows.iter().flat_map(|row| vertices.iter().map(move |it| (row, it)))
            {
                let component = row.wrapping_mul(4).wrapping_add(signature.column + lane);
                let pointer = self.signature_port(signature, element.as_ref(), component, vertex)?;
                let is_it = self.code.binary(Binary::And, is_row, is_vertex);
                chosen = Some(chosen.map_or(pointer, |other| self.code.select_scalar(is_it, pointer, other)));
            }
            if let Some(mut pointer) = chosen {
                if let (Some(vertex), true) = (signature.vertex, is_mesh) {
                    pointer = self.scalar_at(pointer, vertex, scalar);
                }
                loaded.push(self.transfer(scalar, pointer, stored.map(|value| value.part(lane as usize, 1)))?);
            }
        }
        Ok(self.concatenate(&loaded))
    }

    /// The start of the port of one component, with what the signature says of it.
    fn signature_port(
        &mut self,
        signature: Signature,
        element: Option<&Element>,
        component: u32,
        vertex: u32,
    ) -> Result<Scalar> {
        let at = |index| Varying::Location { location: signature.element, component, index };
        let provided = |name: &str| (Key::Provided(format!("{name} {}", at(vertex)).into()), 1, Scope::Invocation);
        let (key, count, scope) = match signature.side {
            Side::Input => (Key::Input(at(vertex)), 1, Scope::Invocation),
            Side::Output => (Key::Output(at(vertex)), 1, Scope::Invocation),
            Side::PatchConstant => provided("patch constant"),
            Side::ControlPoint => provided("control point"),
            Side::VertexAttribute => provided("vertex attribute"),
            Side::MeshVertex => (Key::Output(at(0)), MESH_SIZE, Scope::Workgroup),
            Side::MeshPrimitive => (Key::Output(at(1)), MESH_SIZE, Scope::Workgroup),
        };
        let is_new = !self.ports.contains_key(&key);
        let start = self.scalars_port(key, self.module.types.scalar(signature.ty), count, scope)?;
        if let (Some(port), Some(element), true) = (self.port_of(start), element, is_new) {
            self.claim(Obligation::Interface, Subject::Port(port), element.semantic.clone());
            // Only a pixel's own inputs say how they are interpolated.
            if signature.side == Side::Input && self.code.program.launches.stage == Stage::Fragment {
                self.claim(Obligation::Interface, Subject::Port(port), element.interpolation);
                self.interface[port].sharers = if element.interpolation == FLAT { 4 } else { 1 };
            }
        }
        Ok(start)
    }

    /// The start of a port that holds `count` scalars of type `ty`.
    fn scalars_port(&mut self, key: Key, ty: Type, count: u32, scope: Scope) -> Result<Scalar> {
        let ((port, is_new), stride) = (self.port(key), self.module.types.size(ty));
        let size = stride * u64::from(count);
        let object = self.port_object(port, size, Align::ONE, scope)?;
        if is_new {
            let ((bits, class), start) = (shape(self.module, ty), self.interface.leaves.len());
            self.interface.leaves.extend((0..count.into()).map(|index: u64| Leaf {
                bit_offset: index * stride * 8,
                bits,
                class,
            }));
            let leaves = Span::since(start, &self.interface.leaves);
            let data = &mut self.interface[port];
            (data.leaves, data.size, data.sharers) = (leaves, size, u32::from(scope == Scope::Invocation));
        } else if self.interface[port].size < size {
            return unsupported(format!("{} with two types", self.interface[port].key));
        }
        Ok(self.code.pointer_to(object, 64))
    }

    fn scalar_at(&mut self, start: Scalar, index: Slot, ty: Type) -> Scalar {
        let index = self.code.resize(false, index, 64);
        Scalar { bits: self.code.binary_with(Binary::Mul, index, self.module.types.size(ty).into()), ..start }
    }

    pub(super) fn system_value(&mut self, built_in: BuiltIn, position: u32, count: u32, ty: Type) -> Result<Span> {
        let start = self.scalars_port(Key::Input(Varying::BuiltIn(built_in as u32)), ty, count, Scope::Invocation)?;
        let position = self.code.constant(32, position.into());
        let pointer = self.scalar_at(start, position, ty);
        self.load(ty, pointer, Manner::PLAIN)
    }

    /// The operands are a primitive and its vertices. A line has no third.
    pub(super) fn mesh_indices(&mut self, call: Operation) -> Result<Span> {
        let key = Key::Output(Varying::BuiltIn(BuiltIn::PrimitiveTriangleIndicesEXT as u32));
        let start = self.scalars_port(key, Type::I32, 3 * MESH_SIZE, Scope::Workgroup)?;
        let primitive = self.code.resize(false, self.code.scalar(call.args[0], 0).bits, 64);
        let first = self.code.binary_with(Binary::Mul, primitive, 3);
        for (corner, &vertex) in (0..).zip(&call.args[1..4]) {
            let position = self.code.binary_with(Binary::Add, first, corner);
            let pointer = self.scalar_at(start, position, Type::I32);
            self.store(Type::I32, pointer, vertex, Manner::PLAIN);
        }
        Ok(Span::default())
    }

    /// How an input changes across a pixel is not known, so its value at another point is any function of that point.
    pub(super) fn evaluate(&mut self, signature: Signature, opcode: Opcode, call: Operation) -> Result<Span> {
        let value = self.signature(signature, None)?;
        let interpolation = self.element(signature).map_or("", |element| element.interpolation);
        if interpolation == FLAT || opcode == Opcode::EvalCentroid && interpolation.ends_with("centroid") {
            return Ok(value);
        }
        let mut operands = self.plain_operands(call, 0);
        operands.push(Operand::plain(self.code.scalar(value, 0), Class::Float));
        self.opaque_value(&format!("{opcode:?}"), Opaque::PURE, &operands, call.data.ty)
    }

    /// The values that an index can have, each with whether it has it. One that is not constant must be below `count`.
    fn choices(&mut self, index: Option<Slot>, count: u32) -> Vec<(u32, Slot)> {
        let Some(index) = index.filter(|&index| self.code.known(index).is_none()) else {
            let only = index.and_then(|index| self.code.known(index)).unwrap_or(0);
            return vec![(only as u32, self.code.constant(1, 1))];
        };
        let index = self.code.resize(false, index, 64);
        let inside = self.code.compare_with(Test::Ult, index, count.into());
        self.code.require(Ub::OutOfBounds, inside);
        (0..count).map(|value| (value, self.code.compare_with(Test::Eq, index, value.into()))).collect()
    }
}
