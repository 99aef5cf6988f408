//! Stage variables. The ports are locations and built-ins, and their leaves are components, however a module groups those into
//! variables. A variable that is not just one port is an object of its own, which is copied in at the start or out at the end.

use passproof_ir::{Align, Global, List, MatrixLayout, Module, Note, Op, Type, TypeKind, Value};
use smallvec::SmallVec;
use spirv::{BuiltIn, Decoration, ExecutionModel};

use super::has;
use super::resource::makeshift_number;
use crate::interface::{Key, Leaf, PortId, Varying};
use crate::lower::annotation::decoration_text;
use crate::lower::constant::shape;
use crate::lower::memory::Manner;
use crate::lower::{Lowering, Result, Unsupported, unsupported};
use crate::program::{Scalar, Scope, Span, Stage, Subject};

/// The bits between two vertices in the port of a location, and in that of a built-in.
const LOCATION_BITS: u64 = 128;
const BUILT_IN_BITS: u64 = 512;
const MOST_COMPONENTS: u64 = 1 << 14;

/// One scalar of a variable.
#[derive(Clone, Copy)]
struct Component {
    varying: Varying,
    ty: Type,
    /// Where it lies in its port, and in its variable.
    port_bit: u64,
    own_bit: u64,
    /// The decorations of the outermost struct around it, and its member of that.
    member: Option<(List<Note>, u32)>,
}

/// A scalar that is copied between a port's object and its variable's.
#[derive(Clone, Copy)]
struct Transfer {
    ty: Type,
    port: (u32, u64),
    own: (u32, u64),
    is_output: bool,
}

#[derive(Default)]
pub(super) struct Variables {
    leaves: Vec<(PortId, Leaf)>,
    transfers: Vec<Transfer>,
}

/// Gives out locations as Vulkan's "Location Assignment" says.
struct Assignment<'m> {
    module: &'m Module,
    next: u32,
    component: u32,
    index: u32,
    vertex: u64,
    member: Option<(List<Note>, u32)>,
    components: SmallVec<[Component; 4]>,
}

impl Assignment<'_> {
    fn built_in(&mut self, number: u32, ty: Type, own_bit: u64) {
        let mut port_bit = self.vertex * BUILT_IN_BITS;
        self.module.types.for_each_leaf(ty, MatrixLayout::default(), &mut |leaf| {
            let (varying, own_bit) = (Varying::BuiltIn(number), own_bit + leaf.bit_offset);
            self.components.push(Component { varying, ty: leaf.ty, port_bit, own_bit, member: self.member });
            port_bit += self.module.types.bits(leaf.ty).max(32);
        });
    }

    fn assign(&mut self, ty: Type, own_bit: u64) {
        let (module, types) = (self.module, &self.module.types);
        if matches!(types.kind(ty), TypeKind::Struct { .. } | TypeKind::Array { .. } | TypeKind::Matrix { .. }) {
            let (outer, is_struct) = ((self.member, self.component), !types.members(ty).is_empty());
            for index in 0..types.part_count(ty).unwrap_or(0) {
                let (part, own_bit) =
                    (types.part(ty, index).unwrap_or(Type::VOID), own_bit + types.part_bit_offset(ty, index));
                let stated =
                    |decoration| module.notes.decoration_literal(types.notes(ty), Some(index as u32), decoration);
                if is_struct {
                    self.member = outer.0.or(Some((types.notes(ty), index as u32)));
                    (self.next, self.component) = (
                        stated(Decoration::Location).unwrap_or(self.next),
                        stated(Decoration::Component).unwrap_or(0) % 4,
                    );
                }
                match stated(Decoration::BuiltIn) {
                    Some(number) => self.built_in(number, part, own_bit),
                    None => self.assign(part, own_bit),
                }
            }
            (self.member, self.component) = outer;
            return;
        }
        let mut component = self.component;
        types.for_each_leaf(ty, MatrixLayout::default(), &mut |leaf| {
            let varying =
                Varying::Location { location: self.next.wrapping_add(component / 4), component: 0, index: self.index };
            let port_bit = self.vertex * LOCATION_BITS + u64::from(component % 4) * 32;
            self.components.push(Component {
                varying,
                ty: leaf.ty,
                port_bit,
                own_bit: own_bit + leaf.bit_offset,
                member: self.member,
            });
            component += types.bits(leaf.ty).div_ceil(32) as u32;
        });
        self.next = self.next.wrapping_add(component.div_ceil(4));
    }
}

fn components(module: &Module, global: Global, vertices: Option<u64>) -> SmallVec<[Component; 4]> {
    let data = &module[global];
    let stated = |decoration| super::stated_of(module, global, decoration);
    let ty = vertices.and_then(|_| module.types.element(data.ty)).unwrap_or(data.ty);
    let (component, index) = (stated(Decoration::Component).unwrap_or(0) % 4, stated(Decoration::Index).unwrap_or(0));
    let mut assignment =
        Assignment { module, next: 0, component, index, vertex: 0, member: None, components: SmallVec::new() };
    for vertex in 0..vertices.unwrap_or(1) {
        (assignment.next, assignment.vertex) =
            (stated(Decoration::Location).unwrap_or_else(|| makeshift_number(module, global)), vertex);
        let own_bit = vertices.map_or(0, |_| module.types.part_bit_offset(data.ty, vertex));
        match stated(Decoration::BuiltIn) {
            Some(number) => assignment.built_in(number, ty, own_bit),
            None => assignment.assign(ty, own_bit),
        }
    }
    assignment.components
}

/// One scalar of a stage variable, and where it lies among the ports.
#[derive(Clone, Copy, Debug)]
pub struct StageScalar {
    pub varying: Varying,
    /// The `bit_offset` of its leaf.
    pub bit: u64,
    pub ty: Type,
}

/// The scalars of a variable that has no element for each vertex, in the order of its type.
pub fn stage_scalars(module: &Module, global: Global) -> Vec<StageScalar> {
    let scalar = |it: Component| StageScalar { varying: it.varying, bit: it.port_bit, ty: it.ty };
    components(module, global, None).into_iter().map(scalar).collect()
}

impl<'a> Lowering<'a> {
    /// Whether the outermost array of a variable has an element for each vertex or primitive.
    fn is_arrayed(&self, global: Global, is_output: bool) -> bool {
        use {BuiltIn::*, ExecutionModel::*};
        let (module, data) = (self.module, &self.module[global]);
        let stages: &[ExecutionModel] = if is_output {
            &[TessellationControl, MeshEXT, MeshNV]
        } else {
            &[TessellationControl, TessellationEvaluation, Geometry]
        };
        let has_vertices =
            stages.iter().any(|&stage| self.has_stage(stage)) && !has(module, data.notes, Decoration::Patch);
        let is_per_vertex = is_output
            || self
                .built_in_of(global)
                .is_none_or(|it| matches!(it, Position | PointSize | ClipDistance | CullDistance));
        matches!(module.types.kind(data.ty), TypeKind::Array { .. })
            && (has_vertices && is_per_vertex || has(module, data.notes, Decoration::PerVertexKHR))
    }

    /// The outputs that an initializer writes, whether or not any code mentions them.
    pub(in crate::lower) fn initialised_outputs(&self) -> impl Iterator<Item = Global> + use<'a> {
        let (module, variables) = (self.module, self.shader.map_or(&[][..], |shader| &shader.interface));
        variables
            .iter()
            .copied()
            .filter(move |&it| module[it].space == spirv::StorageClass::Output.into() && module[it].init.is_some())
    }

    /// The members of a block that the entry mentions, as bits. One that is only declared has no effect.
    fn used_members(&self, global: Global, is_arrayed: bool) -> u64 {
        if self.initialised_outputs().any(|output| output == global) {
            return u64::MAX;
        }
        let functions = self.code.program.functions.iter().map(|&func| &self.module[func]);
        let uses = functions
            .flat_map(|function| function.all_insts().map(move |inst| (function[inst].op, function.operands(inst))));
        let member = |(op, operands): (Op, &[Value])| {
            let member = operands.get(1 + usize::from(is_arrayed)).filter(|_| op == Op::AccessChain);
            member.and_then(|&member| self.module.bits_of(member)).map_or(u64::MAX, |member| 1 << member.min(63))
        };
        uses.filter(|(op, operands)| *op != Op::Debug && operands.contains(&Value::Global(global)))
            .map(member)
            .fold(0, |all, bits| all | bits)
    }

    pub(super) fn stage_variable(&mut self, global: Global, is_output: bool) -> Result<u32> {
        let (types, ty) = (&self.module.types, self.module[global].ty);
        self.check_value_type(ty)?;
        if types.leaf_count(ty) > MOST_COMPONENTS {
            return Err(Unsupported::Limit("a stage variable of more than 16,384 components"));
        }
        let (key, is_arrayed) = (if is_output { Key::Output } else { Key::Input }, self.is_arrayed(global, is_output));
        if is_output && self.code.program.launches.stage == Stage::Compute {
            let first = components(self.module, global, is_arrayed.then_some(1)).first().copied();
            return self.shared_output(global, first);
        }
        let mut components = components(self.module, global, if is_arrayed { types.part_count(ty) } else { None });
        if components.iter().any(|it| it.member.is_some() && matches!(it.varying, Varying::BuiltIn(_))) {
            let used = self.used_members(global, is_arrayed);
            components.retain(|it| it.member.is_none_or(|(_, member)| used >> member.min(63) & 1 == 1));
        }
        let mut placed = SmallVec::<[(u32, Component); 4]>::new();
        for &component in &components {
            placed.push((self.add_component(global, key(component.varying), component)?, component));
        }
        let is_port = |object: u32| {
            self.code.program.objects[object as usize].global.is_none()
                && components.len() as u64 == types.leaf_count(ty)
                && placed.iter().all(|(other, it)| *other == object && it.port_bit == it.own_bit)
        };
        if let Some(&(object, _)) = placed.first().filter(|&&(object, _)| is_port(object)) {
            return Ok(object);
        }
        let own = self.add_object(types.size(ty), Align::ONE, Scope::Invocation)?;
        let transfer = |&(object, it): &(u32, Component)| Transfer {
            ty: it.ty,
            port: (object, it.port_bit / 8),
            own: (own, it.own_bit / 8),
            is_output,
        };
        self.tables.spirv.stage.transfers.extend(placed.iter().map(transfer));
        Ok(own)
    }

    /// The invocations of a patch or a mesh write their outputs together, so the variable itself is the port.
    fn shared_output(&mut self, global: Global, first: Option<Component>) -> Result<u32> {
        let varying = match first.map(|first| (first.varying, first.port_bit)) {
            Some((Varying::Location { location, index, .. }, bit)) => {
                Varying::Location { location, component: bit as u32 / 32, index }
            }
            Some((built_in, _)) => built_in,
            None => return unsupported("an empty output"),
        };
        let (port, object) =
            self.typed_port(Key::Output(varying), self.module[global].ty, Align::ONE, Scope::Workgroup)?;
        if self.interface[port].global.replace(global).is_some() {
            return unsupported("two variables at one location");
        }
        self.annotate_variable(global, Subject::Port(port));
        Ok(object)
    }

    /// Adds a leaf to a port, with what the decorations say of it, and returns the port's object.
    fn add_component(&mut self, global: Global, key: Key, component: Component) -> Result<u32> {
        use Decoration::*;
        let (module, (bits, class)) = (self.module, shape(self.module, component.ty));
        let is_interpolated =
            matches!(key, Key::Input(Varying::Location { .. })) && self.code.program.launches.stage == Stage::Fragment;
        let is_per_primitive = matches!(key, Key::Input(Varying::BuiltIn(_)))
            && class != crate::interface::Class::Float
            && self.code.program.launches.stage == Stage::Fragment;
        let ((port, is_new), size) = (self.port(key), (component.port_bit + u64::from(bits)).div_ceil(32) * 4);
        let object = self.port_object(port, size, Align::ONE, Scope::Invocation)?;
        let data = &mut self.interface[port];
        (data.size, self.code.program.objects[object as usize].size) = (data.size.max(size), data.size.max(size));
        if is_new {
            (data.sharers, data.global) = (if is_per_primitive { 4 } else { 1 }, Some(global));
        }
        self.tables.spirv.stage.leaves.push((port, Leaf { bit_offset: component.port_bit, bits, class }));
        for (number, operands) in super::variable::listed_decorations(module, global) {
            if is_interpolated && number == Flat as u32 {
                self.interface[port].sharers = 4;
            }
            if let Some(obligation) = crate::vocabulary::spirv::decoration(number).obligation() {
                let text = format!("decoration {number}{}", crate::lower::claims::operands_text(module, operands));
                self.claim(obligation, Subject::Leaf(port, component.port_bit), text);
            }
        }
        let of_member = component
            .member
            .into_iter()
            .flat_map(|(notes, member)| module.notes[notes].iter().map(move |note| (note, Some(member))));
        for (&note, wanted) in module.notes[module[global].notes].iter().map(|note| (note, None)).chain(of_member) {
            let Some((class, _, text)) = decoration_text(module, note).filter(|(_, member, _)| *member == wanted)
            else {
                continue;
            };
            let is = |decorations: &[Decoration]| {
                decorations.iter().any(|&it| matches!(module.notes[note].kind, passproof_ir::NoteKind::Decoration { decoration, .. } if decoration == it as u32))
            };
            if is_interpolated && is(&[Flat, PerVertexKHR, PerPrimitiveEXT]) {
                self.interface[port].sharers = 4;
            }
            // Only a fragment's own inputs say how they are interpolated.
            if let Some(obligation) =
                class.obligation().filter(|_| is_interpolated || !is(&[Flat, NoPerspective, Centroid, Sample]))
            {
                self.claim(obligation, Subject::Leaf(port, component.port_bit), text());
            }
        }
        Ok(object)
    }

    fn transfer_components(&mut self, outputs: bool) -> Result<()> {
        for index in 0..self.tables.spirv.stage.transfers.len() {
            let Transfer { ty, port, own, is_output } = self.tables.spirv.stage.transfers[index];
            if is_output == outputs {
                let [from, to] = if is_output { [own, port] } else { [port, own] }.map(|(object, offset)| Scalar {
                    bits: self.code.constant(64, offset.into()),
                    ..self.code.pointer_to(object, 64)
                });
                let value = self.load(ty, from, Manner::PLAIN)?;
                self.store(ty, to, value, Manner::PLAIN);
            }
        }
        Ok(())
    }

    pub(in crate::lower) fn copy_inputs(&mut self) -> Result<()> {
        self.transfer_components(false)
    }

    pub(in crate::lower) fn copy_outputs(&mut self) -> Result<()> {
        self.transfer_components(true)
    }

    /// The objects of all output variables that the entry mentions, wherever it does.
    pub(super) fn output_objects(&mut self) -> Result<Vec<crate::program::Slot>> {
        let module = self.module;
        let outputs = module.globals().filter(|&global| module[global].space == spirv::StorageClass::Output.into());
        let used: Vec<Global> = outputs.filter(|&global| self.used_members(global, false) != 0).collect();
        used.into_iter().filter_map(|global| self.address_of(global).map(|start| start.object).transpose()).collect()
    }

    pub(in crate::lower) fn finish_stage_ports(&mut self) {
        let leaves = &mut self.tables.spirv.stage.leaves;
        leaves.sort_by_key(|&(port, leaf)| (port, leaf.bit_offset));
        leaves.dedup_by_key(|(port, leaf)| (*port, leaf.bit_offset));
        for of_port in leaves.chunk_by(|a, b| a.0 == b.0) {
            let start = self.interface.leaves.len();
            self.interface.leaves.extend(of_port.iter().map(|&(_, leaf)| leaf));
            self.interface[of_port[0].0].leaves = Span::since(start, &self.interface.leaves);
        }
    }
}
