//! Stage variables. A stage has few locations, so the outputs that find none are added to a few sums.

use passproof_ir::{Align, FloatOp, Global, IntOp, Op, Type, TypeKind, Value};
use smallvec::{SmallVec, smallvec};
use spirv::{Decoration, StorageClass};

use super::Values;
use crate::builder::objects::{Home, Place};
use crate::builder::{Builder, Risk};
use crate::{Features, Stage, odds};

/// The locations that every device has for a stage, less those of its built-in variables, and for colour attachments.
const LOCATIONS: u32 = 14;
const COLOUR_LOCATIONS: u32 = 8;
/// One sum for floats and one for integers, and two more for those that may be undefined and would hide the others.
const SUMS: usize = 4;
/// The vertices of an input primitive, and of an output patch.
pub(super) const VERTICES: u32 = 3;

/// The decorations that say how an input is interpolated.
type Interpolation = [Option<Decoration>; 2];

/// The locations of one direction. Variables may share one if they are alike in type and interpolation.
#[derive(Default)]
struct Locations(SmallVec<[Location; 16]>);

#[derive(Clone, Copy)]
struct Location {
    kind: (Type, Interpolation),
    components: u32,
}

#[derive(Clone, Copy)]
struct Output {
    variable: Global,
    ty: Type,
    /// The private variable that holds its value until the end, where the stage cannot simply write and read it.
    staging: Option<Global>,
}

#[derive(Default)]
pub(in crate::builder) struct Varyings {
    input_locations: Locations,
    output_locations: Locations,
    inputs: Vec<(Global, Type)>,
    outputs: Vec<Output>,
    sums: [Option<Value>; SUMS],
    /// The most vertices that a geometry shader emits before its last.
    pub(super) emitted_vertices: u32,
    pub(super) replaces_depth: bool,
}

impl Locations {
    /// The location and the component of a new variable that takes `[locations, components]`.
    fn assign(
        &mut self,
        kind: (Type, Interpolation),
        [count, components]: [u32; 2],
        packs: bool,
        most: u32,
    ) -> Option<[u32; 2]> {
        let has_room = |location: &Location| packs && location.kind == kind && location.components + components <= 4;
        if let Some(index) = self.0.iter().position(has_room) {
            self.0[index].components += components;
            return Some([index as u32, self.0[index].components - components]);
        }
        let first = self.0.len() as u32;
        (first + count <= most).then(|| {
            self.0.extend((0..count).map(|_| Location { kind, components }));
            [first, 0]
        })
    }
}

impl Builder<'_, '_> {
    /// The locations that a variable takes, and the components of each. `None` unless all its scalars have 32 bits.
    fn extent(&self, ty: Type) -> Option<[u32; 2]> {
        if !self.is_aggregate(ty) {
            return (self.width(ty) == 32).then(|| [1, self.types().leaf_count(ty) as u32]);
        }
        let parts = (0..self.types().part_count(ty)?).map(|index| Some(self.extent(self.part_type(ty, index))?[0]));
        Some([parts.sum::<Option<u32>>()?, 4])
    }

    fn has_struct(&self, ty: Type) -> bool {
        matches!(self.types().kind(ty), TypeKind::Struct { .. })
            || self.types().element(ty).is_some_and(|it| self.has_struct(it))
    }

    /// Inputs have an element for each vertex in the stages that work on primitives.
    fn has_arrayed_inputs(&self) -> bool {
        matches!(self.recipe.stage, Stage::TessellationControl | Stage::TessellationEvaluation | Stage::Geometry)
    }

    fn output_vertices(&self) -> Option<u32> {
        match self.recipe.stage {
            Stage::TessellationControl => Some(VERTICES),
            Stage::Mesh => Some(self.launch.invocations()),
            _ => None,
        }
    }

    fn draw_interpolation(&mut self, ty: Type) -> Interpolation {
        use Decoration::*;
        if self.recipe.stage != Stage::Fragment {
            return [None; 2];
        }
        if !self.holds_only_floats(ty) {
            return [Some(Flat), None];
        }
        let (varies, per_sample) = (self.has(Features::INTERPOLATION), self.has(Features::SAMPLE_SHADING));
        let how = self.choose.pick(&[None, None, None, None, Some(NoPerspective), Some(Flat)]);
        match self.choose.below(6) {
            0 | 1 if per_sample => [None, Some(Sample)],
            _ if !varies => [None; 2],
            2 if how != Some(Flat) => [how, Some(Centroid)],
            _ => [how, None],
        }
    }

    fn locate(&mut self, variable: Global, [location, component]: [u32; 2]) {
        self.decorate(variable, Decoration::Location, &[location]);
        if component > 0 {
            self.decorate(variable, Decoration::Component, &[component]);
        }
    }

    fn new_input(&mut self, ty: Type) -> Option<Global> {
        let stage = self.recipe.stage;
        let extent = self.extent(ty).filter(|_| stage.has_varyings() && stage != Stage::Mesh)?;
        let kind = (self.types().scalar(ty), self.draw_interpolation(ty));
        let packs = stage != Stage::Vertex && self.has(Features::COMPONENTS);
        let place = self.varyings.input_locations.assign(kind, extent, packs, LOCATIONS)?;
        let whole = if self.has_arrayed_inputs() { self.module.types.array(ty, VERTICES.into()) } else { ty };
        let variable = self.add_global(whole, StorageClass::Input.into());
        self.locate(variable, place);
        kind.1.into_iter().flatten().for_each(|decoration| self.decorate(variable, decoration, &[]));
        self.varyings.inputs.push((variable, ty));
        Some(variable)
    }

    /// `None` if a `ty` cannot come from the stage before, or no location is left for it.
    pub fn varying_input(&mut self, ty: Type) -> Option<Value> {
        let variable = self.new_input(ty).or_else(|| {
            let mut earlier = self.choose.rotation(self.varyings.inputs.len()).map(|index| self.varyings.inputs[index]);
            earlier.find(|input| input.1 == ty).map(|input| input.0)
        })?;
        let mut pointer = variable.into();
        if self.has_arrayed_inputs() {
            let vertex = self.lanes(Type::I32, |choose| choose.below(VERTICES as usize) as u128);
            pointer = self.access_chain(pointer, StorageClass::Input.into(), ty, &[vertex]);
        }
        Some(self.emit(Op::Load, ty, &[pointer]))
    }

    /// An input that is read as any other object is, by constant and computed indices.
    pub fn varying_object(&mut self) -> Option<()> {
        let ty = self.choose.try_pick(&self.palette.aggregates)?;
        if self.recipe.stage == Stage::Vertex && self.has_struct(ty) {
            return None;
        }
        let variable = self.new_input(ty)?;
        let place = self.new_place(variable.into(), self.module[variable].ty, Align::ONE, Home::Buffer);
        self.keep_view(Place { writable: false, ..place })
    }

    /// A new output variable, and the address that takes its value.
    pub(super) fn new_output(&mut self, ty: Type, is_read: bool) -> (Global, Value) {
        let vertices = self.output_vertices();
        let whole = vertices.map_or(ty, |count| self.module.types.array(ty, count.into()));
        let variable = self.add_global(whole, StorageClass::Output.into());
        let staging = (is_read || vertices.is_some() || self.recipe.stage == Stage::Geometry).then(|| {
            let staging = self.add_global(ty, StorageClass::Private.into());
            self.module[staging].init = Some(self.null(ty));
            staging
        });
        self.varyings.outputs.push(Output { variable, ty, staging });
        (variable, staging.unwrap_or(variable).into())
    }

    /// Stores `value` to a location of its own, if it can have one.
    fn own_output(&mut self, value: Value) -> Option<()> {
        let ty = self.type_of(value);
        let most = if self.recipe.stage == Stage::Fragment { COLOUR_LOCATIONS } else { LOCATIONS };
        let unused_sums = self.varyings.sums.iter().filter(|sum| sum.is_none()).count() as u32;
        let (kind, extent, packs) =
            ((self.types().scalar(ty), [None; 2]), self.extent(ty)?, self.has(Features::COMPONENTS));
        let place = self.varyings.output_locations.assign(kind, extent, packs, most - unused_sums)?;
        let (variable, pointer) = self.new_output(ty, false);
        self.locate(variable, place);
        self.emit(Op::Store, Type::VOID, &[pointer, value]);
        Some(())
    }

    pub fn varying_output(&mut self, value: Value) {
        let ty = self.type_of(value);
        if self.is_aggregate(ty) {
            let may_stay_whole = self.recipe.stage != Stage::Fragment && self.has(Features::AGGREGATE_VARYINGS);
            if !may_stay_whole || self.own_output(value).is_none() {
                self.output_parts(value);
            }
            return;
        }
        let value = self.as_words(value);
        if self.own_output(value).is_none() {
            self.add_to_sum(value);
        }
    }

    /// A number in 32 bits. Both halves of a longer integer count.
    fn as_words(&mut self, mut value: Value) -> Value {
        let ty = self.type_of(value);
        if self.width(ty) == 32 {
            return value;
        }
        if self.width(ty) > 32 && !self.is_float(ty) {
            let high = self.with_constant(IntOp::LShr, value, 31);
            value = self.emit(Op::Int(IntOp::Add), ty, &[value, high]);
        }
        let words = self.shaped_like(ty, if self.is_float(ty) { Type::F32 } else { Type::I32 });
        self.fitted(value, words)
    }

    fn add_to_sum(&mut self, value: Value) {
        let is_float = self.is_float(self.type_of(value));
        let (scalar, op) =
            if is_float { (Type::F32, Op::Float(FloatOp::Add)) } else { (Type::I32, Op::Int(IntOp::Add)) };
        let lanes = if self.has(Features::VECTORS) { 4 } else { 1 };
        let (ty, index) =
            (self.with_lanes(scalar, lanes), 2 * usize::from(is_float) + usize::from(self.risk == Risk::Undefined));
        let mut pointer = self.varyings.sums[index].unwrap_or_else(|| {
            let place = self.varyings.output_locations.assign((scalar, [None; 2]), [1, 4], false, u32::MAX);
            let (variable, pointer) = self.new_output(ty, true);
            self.locate(variable, place.unwrap_or_default());
            *self.varyings.sums[index].insert(pointer)
        });
        let shaped = self.shaped_like(self.type_of(value), scalar);
        let (mut term, first) = (self.signed_as(value, shaped), self.choose.below(lanes as usize) as u32);
        if shaped == scalar && lanes > 1 {
            let lane = self.word(first);
            pointer = self.access_chain(pointer, StorageClass::Private.into(), scalar, &[lane]);
        } else if shaped != ty {
            let (len, mut operands): (_, Values) =
                (self.types().leaf_count(shaped) as u32, smallvec![term, self.null(shaped)]);
            operands.extend((0..lanes).map(|lane| Value::Literal(((first + lane) % lanes).min(len))));
            term = self.emit(Op::Shuffle, ty, &operands);
        }
        let ty = self.type_of(term);
        let old = self.emit(Op::Load, ty, &[pointer]);
        let new = self.emit(op, ty, &[old, term]);
        self.emit(Op::Store, Type::VOID, &[pointer, new]);
    }

    /// Gives a value to the outputs that are written in place, for the paths that pass them by.
    pub(super) fn clear_outputs(&mut self) {
        for Output { variable, ty, staging } in self.varyings.outputs.clone() {
            if staging.is_none() {
                let zero = self.null(ty);
                match self.choose.chance(odds::OUTPUT_INITIALIZER) {
                    true => self.module[variable].init = Some(zero),
                    false => _ = self.emit(Op::Store, Type::VOID, &[variable.into(), zero]),
                }
            }
        }
    }

    /// Copies the staged outputs to their variables, or to element `vertex` of those.
    pub(super) fn flush_outputs(&mut self, vertex: Option<Value>) {
        for Output { variable, ty, staging } in self.varyings.outputs.clone() {
            let Some(staging) = staging else { continue };
            let target = match vertex {
                Some(vertex) => self.access_chain(variable.into(), StorageClass::Output.into(), ty, &[vertex]),
                None => variable.into(),
            };
            let value = self.emit(Op::Load, ty, &[staging.into()]);
            self.emit(Op::Store, Type::VOID, &[target, value]);
        }
    }
}
