//! What each stage begins and ends with, its built-in variables, and its entry point.

use passproof_ir::{EntityRef, EntryPoint, Flags, Global, Inst, IntOp, Op, Type, Value};
use spirv::{BuiltIn, Decoration, ExecutionMode as Mode, Op as Opcode, StorageClass};

use super::varyings::VERTICES;
use crate::builder::{Builder, Risk};
use crate::{Features, Stage, odds};

/// With all outputs in use, a geometry shader that emits this many stays within the components that every device allows.
const MOST_EMITTED: u32 = 12;

/// The built-in inputs of a stage, each with the type and the number of its lanes.
fn built_in_inputs(stage: Stage) -> &'static [(BuiltIn, Type, u32)] {
    use BuiltIn::*;
    match stage {
        Stage::Vertex => &[(VertexIndex, Type::I32, 1), (InstanceIndex, Type::I32, 1)],
        Stage::Fragment => &[(FragCoord, Type::F32, 4), (FrontFacing, Type::BOOL, 1)],
        Stage::TessellationControl | Stage::Geometry => &[(InvocationId, Type::I32, 1), (PrimitiveId, Type::I32, 1)],
        Stage::TessellationEvaluation => &[(TessCoord, Type::F32, 3), (PrimitiveId, Type::I32, 1)],
        Stage::RayGeneration | Stage::Callable => &[(LaunchIdKHR, Type::I32, 3), (LaunchSizeKHR, Type::I32, 3)],
        Stage::Intersection | Stage::AnyHit | Stage::ClosestHit | Stage::Miss => {
            &[(LaunchIdKHR, Type::I32, 3), (WorldRayDirectionKHR, Type::F32, 3), (RayTminKHR, Type::F32, 1)]
        }
        Stage::Compute | Stage::Task | Stage::Mesh => &[],
    }
}

impl Builder<'_, '_> {
    pub fn built_in_input(&mut self, ty: Type) -> Option<Value> {
        let (built_in, scalar, lanes) = self.choose.try_pick(built_in_inputs(self.recipe.stage))?;
        let fits = self.is_float(ty) == self.is_float(scalar) && (self.width(ty) == 1) == (scalar == Type::BOOL);
        if !fits || self.is_float(ty) && !self.accept_risk(Risk::Inexact) {
            return None;
        }
        let whole = self.with_lanes(scalar, lanes);
        let value = self.built_in(built_in, whole);
        Some(self.fitted(value, ty))
    }

    fn built_in_output(&mut self, built_in: BuiltIn, ty: Type) {
        let value = self.tolerating(Risk::Inexact, |builder| builder.value(ty));
        let (variable, pointer) = self.new_output(ty, false);
        self.decorate(variable, Decoration::BuiltIn, &[built_in as u32]);
        self.emit(Op::Store, Type::VOID, &[pointer, value]);
    }

    pub fn built_in_outputs(&mut self) {
        let has_position = self.recipe.stage.has_varyings() && self.recipe.stage != Stage::Fragment;
        if has_position && self.has(Features::FLOATS | Features::VECTORS) {
            let ty = self.with_lanes(Type::F32, 4);
            self.built_in_output(BuiltIn::Position, ty);
        }
        if self.has(Features::CLIP_DISTANCES) {
            let ty = self.module.types.array(Type::F32, self.choose.between(1, 2) as u64);
            self.built_in_output(BuiltIn::ClipDistance, ty);
        }
        if self.has(Features::FRAG_DEPTH) {
            self.built_in_output(BuiltIn::FragDepth, Type::F32);
            self.varyings.replaces_depth = true;
        }
    }

    /// Something that only the stage at hand can do.
    pub fn stage_event(&mut self) -> Option<()> {
        match self.recipe.stage {
            Stage::Geometry
                if self.frame.level == 0 && self.varyings.emitted_vertices + self.frame.repeats < MOST_EMITTED =>
            {
                self.varyings.emitted_vertices += self.frame.repeats;
                self.foreign(Opcode::EmitVertex, Flags::EFFECTFUL, Type::VOID, &[]);
                if self.choose.chance(odds::END_OF_PRIMITIVE) {
                    self.foreign(Opcode::EndPrimitive, Flags::EFFECTFUL, Type::VOID, &[]);
                }
                Some(())
            }
            stage if stage.traces_rays() => self.ray_event(),
            _ => None,
        }
    }

    /// Builds before each instruction of the entry point that `accept` takes.
    fn before_each(&mut self, accept: impl Fn(Op) -> bool, mut build: impl FnMut(&mut Self, Inst)) {
        let function = &self.module[self.frame.func];
        let insts: Vec<Inst> = function.all_insts().filter(|&inst| accept(function[inst].op)).collect();
        for inst in insts {
            self.stand_before(inst);
            build(self, inst);
        }
    }

    fn prologue(&mut self) {
        let function = &self.module[self.frame.func];
        let Some(first) = function.all_insts().find(|&inst| function[inst].op != Op::Variable) else { return };
        self.stand_before(first);
        self.clear_outputs();
        if self.recipe.stage == Stage::Mesh {
            let count = self.word(self.launch.invocations());
            self.foreign(Opcode::SetMeshOutputsEXT, Flags::EFFECTFUL, Type::VOID, &[count, count]);
        }
    }

    /// What stands before `exit`, which returns from the entry point.
    fn epilogue(&mut self, exit: Inst, triangles: Option<Global>) {
        match self.recipe.stage {
            Stage::Geometry => _ = self.foreign(Opcode::EmitVertex, Flags::EFFECTFUL, Type::VOID, &[]),
            Stage::TessellationControl => {
                let vertex = self.built_in(BuiltIn::InvocationId, Type::I32);
                self.flush_outputs(Some(vertex));
            }
            Stage::Mesh if let Some(triangles) = triangles => {
                let (own, ty) = (self.local_index(), self.with_lanes(Type::I32, 3));
                self.flush_outputs(Some(own));
                let corners = [own, self.neighbour(own), self.with_constant(IntOp::LShr, own, 1)];
                let triangle = self.emit(Op::Construct, ty, &corners);
                let pointer = self.access_chain(triangles.into(), StorageClass::Output.into(), ty, &[own]);
                self.emit(Op::Store, Type::VOID, &[pointer, triangle]);
            }
            Stage::Task => self.launch_meshes(exit),
            stage if stage.traces_rays() => self.hand_over_outputs(),
            _ => self.flush_outputs(None),
        }
    }

    fn launch_meshes(&mut self, exit: Inst) {
        let space = StorageClass::TaskPayloadWorkgroupEXT.into();
        let ty = self.module.types.array(Type::I32, self.launch.invocations().into());
        let (payload, own, value) = (self.add_global(ty, space), self.local_index(), self.input(Type::I32));
        let pointer = self.access_chain(payload.into(), space, Type::I32, &[own]);
        self.emit(Op::Store, Type::VOID, &[pointer, value]);
        let (count, one) = (self.uniformly(|builder| builder.bounded(Type::I32, 4)), self.word(1));
        self.foreign(Opcode::EmitMeshTasksEXT, Flags::EFFECTFUL, Type::VOID, &[count, one, one, payload.into()]);
        self.function_mut()[exit].op = Op::Unreachable;
    }

    fn mesh_triangles(&mut self) -> Global {
        let triangle = self.with_lanes(Type::I32, 3);
        let ty = self.module.types.array(triangle, self.launch.invocations().into());
        let variable = self.add_global(ty, StorageClass::Output.into());
        self.decorate(variable, Decoration::BuiltIn, &[BuiltIn::PrimitiveTriangleIndicesEXT as u32]);
        variable
    }

    fn modes(&self) -> Vec<(Mode, Vec<u32>)> {
        let (size, count) = ((Mode::LocalSize, self.launch.size.to_vec()), self.launch.invocations());
        let plain = |mode| (mode, Vec::new());
        let mut modes = match self.recipe.stage {
            Stage::Compute | Stage::Task => vec![size],
            Stage::Mesh => vec![
                size,
                (Mode::OutputVertices, vec![count]),
                (Mode::OutputPrimitivesEXT, vec![count]),
                plain(Mode::OutputTrianglesEXT),
            ],
            Stage::Fragment => vec![plain(Mode::OriginUpperLeft)],
            Stage::TessellationControl => vec![(Mode::OutputVertices, vec![VERTICES])],
            Stage::TessellationEvaluation => {
                [Mode::Triangles, Mode::SpacingEqual, Mode::VertexOrderCw].map(plain).into()
            }
            Stage::Geometry => vec![
                plain(Mode::Triangles),
                (Mode::Invocations, vec![1]),
                plain(Mode::OutputTriangleStrip),
                (Mode::OutputVertices, vec![self.varyings.emitted_vertices + 1]),
            ],
            _ => Vec::new(),
        };
        modes.extend(self.varyings.replaces_depth.then(|| plain(Mode::DepthReplacing)));
        modes.extend(self.has(Features::MAXIMAL_RECONVERGENCE).then(|| plain(Mode::MaximallyReconvergesKHR)));
        modes
    }

    pub fn finish_shader(&mut self) {
        if self.recipe.stage != Stage::Compute {
            self.prologue();
            let triangles = (self.recipe.stage == Stage::Mesh).then(|| self.mesh_triangles());
            self.before_each(|op| op == Op::Return, |builder, exit| builder.epilogue(exit, triangles));
            self.before_each(
                |op| op == Op::Foreign(Opcode::EmitVertex as u16),
                |builder, _| builder.flush_outputs(None),
            );
        }
        self.finish_records();
        let mode = |(mode, literals): (Mode, Vec<u32>)| passproof_ir::ExecutionMode {
            mode: mode as u32,
            operands: literals.into_iter().map(Value::Literal).collect(),
        };
        let entry_point = EntryPoint {
            stage: self.recipe.stage.model() as u32,
            func: self.frame.func,
            name: self.function_mut().name,
            interface: (self.interface.first_global..self.module.global_bound()).map(Global::new).collect(),
            modes: self.modes().into_iter().map(mode).collect(),
        };
        self.module.shader.entry_points.push(entry_point);
    }
}
