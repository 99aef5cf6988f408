//! The stages of a Vulkan pipeline.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use spirv::{Capability, ExecutionModel};

use crate::features::all_of;
use crate::{Features, UnknownName, odds};

/// The stage that a shader is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Stage {
    #[default]
    Compute,
    Vertex,
    Fragment,
    TessellationControl,
    TessellationEvaluation,
    Geometry,
    Task,
    Mesh,
    RayGeneration,
    Intersection,
    AnyHit,
    ClosestHit,
    Miss,
    Callable,
}

/// In the order of the variants.
const STAGES: [(Stage, &str, ExecutionModel); 14] = [
    (Stage::Compute, "compute", ExecutionModel::GLCompute),
    (Stage::Vertex, "vertex", ExecutionModel::Vertex),
    (Stage::Fragment, "fragment", ExecutionModel::Fragment),
    (Stage::TessellationControl, "tessellation-control", ExecutionModel::TessellationControl),
    (Stage::TessellationEvaluation, "tessellation-evaluation", ExecutionModel::TessellationEvaluation),
    (Stage::Geometry, "geometry", ExecutionModel::Geometry),
    (Stage::Task, "task", ExecutionModel::TaskEXT),
    (Stage::Mesh, "mesh", ExecutionModel::MeshEXT),
    (Stage::RayGeneration, "ray-generation", ExecutionModel::RayGenerationKHR),
    (Stage::Intersection, "intersection", ExecutionModel::IntersectionKHR),
    (Stage::AnyHit, "any-hit", ExecutionModel::AnyHitKHR),
    (Stage::ClosestHit, "closest-hit", ExecutionModel::ClosestHitKHR),
    (Stage::Miss, "miss", ExecutionModel::MissKHR),
    (Stage::Callable, "callable", ExecutionModel::CallableKHR),
];

const OF_FRAGMENTS: Features =
    all_of!(DERIVATIVES DISCARD INTERPOLATION SAMPLE_SHADING FRAG_DEPTH FRAGMENT_STORES INPUT_ATTACHMENTS);
const OF_VARYINGS: Features = all_of!(COMPONENTS AGGREGATE_VARYINGS CLIP_DISTANCES);

impl Stage {
    /// Every stage.
    pub fn all() -> impl Iterator<Item = Stage> + Clone {
        STAGES.into_iter().map(|row| row.0)
    }

    /// Reads names with commas between them, or `all`.
    pub fn list(names: &str) -> Result<Vec<Stage>, UnknownName> {
        if names == "all" {
            return Ok(Stage::all().collect());
        }
        names.split(',').map(|name| name.trim().parse()).collect()
    }

    /// Its name on the command line.
    pub fn name(self) -> &'static str {
        STAGES[self as usize].1
    }

    /// SPIR-V's name for it.
    pub fn model(self) -> ExecutionModel {
        STAGES[self as usize].2
    }

    /// The capability that all its shaders declare, with the extension that brings it.
    pub fn capability(self) -> (Capability, Option<&'static str>) {
        use Stage::*;
        match self {
            Compute | Vertex | Fragment => (Capability::Shader, None),
            TessellationControl | TessellationEvaluation => (Capability::Tessellation, None),
            Geometry => (Capability::Geometry, None),
            Task | Mesh => (Capability::MeshShadingEXT, Some("SPV_EXT_mesh_shader")),
            _ => (Capability::RayTracingKHR, Some("SPV_KHR_ray_tracing")),
        }
    }

    pub(crate) fn has_workgroups(self) -> bool {
        matches!(self, Stage::Compute | Stage::Task | Stage::Mesh)
    }

    /// Whether its results are variables with locations.
    pub(crate) fn has_varyings(self) -> bool {
        use Stage::*;
        matches!(self, Vertex | Fragment | TessellationControl | TessellationEvaluation | Geometry | Mesh)
    }

    pub(crate) fn traces_rays(self) -> bool {
        self.capability().0 == Capability::RayTracingKHR
    }

    /// The features of all its cases: positions, colours and rays are vectors of floats.
    pub(crate) fn always(self) -> Features {
        if matches!(self, Stage::Compute | Stage::Task) { Features::empty() } else { all_of!(FLOATS VECTORS) }
    }

    /// The features of most of its cases.
    pub(crate) fn often(self) -> Features {
        if self == Stage::Fragment { odds::USUAL_IN_FRAGMENTS } else { Features::empty() }
    }

    /// The features that none of its cases can have. How subgroups are formed outside workgroups is the device's secret.
    pub(crate) fn lacks(self) -> Features {
        let together = all_of!(WORKGROUPS SUBGROUPS);
        match self {
            Stage::Compute => OF_FRAGMENTS | OF_VARYINGS | Features::BUILT_INS,
            Stage::Task => OF_FRAGMENTS | OF_VARYINGS | all_of!(BUILT_INS SEVERAL_WORKGROUPS IMAGE_ATOMICS),
            Stage::Mesh => OF_FRAGMENTS | all_of!(BUILT_INS SEVERAL_WORKGROUPS IMAGE_ATOMICS CLIP_DISTANCES),
            Stage::Fragment => together | Features::CLIP_DISTANCES,
            _ if self.has_varyings() => together | OF_FRAGMENTS | Features::ATOMICS,
            _ => together | OF_FRAGMENTS | OF_VARYINGS | Features::ATOMICS,
        }
    }
}

impl FromStr for Stage {
    type Err = UnknownName;

    fn from_str(name: &str) -> Result<Stage, UnknownName> {
        UnknownName::look_up("stage", name, Stage::all().map(|stage| (stage, stage.name())))
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
