//! Rays that are traced or queried. What comes back is an input, so these test how a compiler treats the code around them.

use passproof_ir::{Flags, Op, Type, Value};
use smallvec::smallvec;
use spirv::{Op as Opcode, StorageClass};

use super::Values;
use crate::builder::{Builder, Risk};
use crate::{Features, Stage};

impl Builder<'_, '_> {
    /// The memory through which a stage of ray tracing hands on its results.
    pub fn payload_class(&self) -> Option<StorageClass> {
        match self.recipe.stage {
            Stage::RayGeneration => Some(StorageClass::CallableDataKHR),
            Stage::Intersection => Some(StorageClass::HitAttributeKHR),
            Stage::AnyHit | Stage::ClosestHit | Stage::Miss => Some(StorageClass::IncomingRayPayloadKHR),
            Stage::Callable => Some(StorageClass::IncomingCallableDataKHR),
            _ => None,
        }
    }

    /// The two stages that are given no memory show their results to another shader.
    pub(super) fn hand_over_outputs(&mut self) {
        let (Some(outputs), zero) = (self.output_variable(), self.word(0)) else { return };
        if self.recipe.stage == Stage::RayGeneration {
            self.foreign(Opcode::ExecuteCallableKHR, Flags::EFFECTFUL, Type::VOID, &[zero, outputs.into()]);
        } else if self.recipe.stage == Stage::Intersection {
            let distance = self.module.float(Type::F32, 1.0);
            self.foreign(Opcode::ReportIntersectionKHR, Flags::EFFECTFUL, Type::BOOL, &[distance, zero]);
        }
    }

    /// The scene, the ray's flags and its mask.
    fn scene(&mut self) -> Option<Values> {
        if self.images.acceleration_structure.is_none() {
            let ty = self.opaque_type(Opcode::TypeAccelerationStructureKHR, &[]);
            self.images.acceleration_structure = self.descriptor(ty, StorageClass::UniformConstant, None);
        }
        let scene = self.handle(self.images.acceleration_structure?, false);
        Some(smallvec![scene, self.word(0), self.bounded(Type::I32, 128)])
    }

    /// An origin, the least distance, a direction and the greatest distance.
    fn ray(&mut self) -> [Value; 4] {
        let ty = self.with_lanes(Type::F32, 3);
        let origin = self.tolerating(Risk::None, |builder| builder.value(ty));
        [origin, self.module.float(Type::F32, 0.001), self.module.float(ty, 0.577), self.module.float(Type::F32, 100.0)]
    }

    pub(super) fn ray_event(&mut self) -> Option<()> {
        match self.recipe.stage {
            Stage::AnyHit if self.has(Features::BRANCHES) => {
                let opcode = self.choose.pick(&[Opcode::IgnoreIntersectionKHR, Opcode::TerminateRayKHR]);
                let condition = self.condition();
                self.end_when(condition, |builder| {
                    builder.foreign(opcode, Flags::EFFECTFUL, Type::VOID, &[]);
                    builder.terminate(Op::Unreachable, &[]);
                });
                Some(())
            }
            Stage::RayGeneration | Stage::ClosestHit | Stage::Miss
                if self.has(Features::FLOATS | Features::VECTORS) =>
            {
                self.trace_ray()
            }
            _ => None,
        }
    }

    fn trace_ray(&mut self) -> Option<()> {
        let (mut operands, ty) = (self.scene()?, self.number_type());
        let payload = self.add_global(ty, StorageClass::RayPayloadKHR.into()).into();
        let value = self.tolerating(Risk::None, |builder| builder.operand(ty));
        self.emit(Op::Store, Type::VOID, &[payload, value]);
        operands.extend([0, 1, 0].map(|number| self.word(number)));
        operands.extend(self.ray().into_iter().chain([payload]));
        self.foreign(Opcode::TraceRayKHR, Flags::EFFECTFUL, Type::VOID, &operands);
        let result = self.emit(Op::Load, ty, &[payload]);
        self.risk = Risk::Undefined;
        self.offer(result);
        Some(())
    }

    pub fn ray_query(&mut self) -> Option<()> {
        let (mut operands, ty) = (self.scene()?, self.opaque_type(Opcode::TypeRayQueryKHR, &[]));
        let query = self.allocate(ty).pointer;
        operands.insert(0, query);
        operands.extend(self.ray());
        self.foreign(Opcode::RayQueryInitializeKHR, Flags::EFFECTFUL, Type::VOID, &operands);
        let goes_on = self.foreign(Opcode::RayQueryProceedKHR, Flags::EFFECTFUL, Type::BOOL, &[query]);
        let committed = self.word(1);
        let kind =
            self.foreign(Opcode::RayQueryGetIntersectionTypeKHR, Flags::EFFECTFUL, Type::I32, &[query, committed]);
        self.risk = Risk::Undefined;
        self.offer(goes_on);
        self.offer(kind);
        Some(())
    }
}
