//! What a device states of itself, and whether a pipeline stays within that.

use passproof_ir::{EntryPoint, Module};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use spirv::{Capability, ExecutionMode};
use thiserror::Error;

use crate::job::{Format, Kind, Pipeline, Stage};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Support {
    pub name: String,
    /// The driver's own name and version.
    pub driver: String,
    pub spirv_version: (u8, u8),
    /// Those of SPIR-V that are switched on.
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
    /// The execution modes that control floats, each with a width that it is allowed for.
    pub float_modes: Vec<(u32, u32)>,
    pub subgroup: u32,
    /// Whether a compute pipeline can insist on that size.
    pub can_fix_subgroup: bool,
    /// Whether fragments have subgroup operations.
    pub fragment_subgroups: bool,
    /// Whether stages before the rasteriser can write memory, and whether fragments can.
    pub vertex_stores: bool,
    pub fragment_stores: bool,
    pub clamps_depth: bool,
    /// How many bits of a point within a texel a sampler keeps.
    pub sub_texel_bits: u32,
    pub formats: FxHashMap<Format, FormatSupport>,
    pub limits: Limits,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct FormatSupport {
    pub sampled: bool,
    pub filtered: bool,
    pub storage: bool,
    pub uniform_texels: bool,
    pub storage_texels: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Limits {
    pub workgroup: [u32; 3],
    pub invocations: u32,
    pub workgroup_bytes: u32,
    pub push_constant_bytes: u32,
    pub uniform_buffer_bytes: u32,
    pub sets: u32,
    /// In one stage.
    pub samplers: u32,
    pub sampled_images: u32,
    pub storage_images: u32,
    pub uniform_buffers: u32,
    pub storage_buffers: u32,
    pub input_attachments: u32,
    pub colours: u32,
    pub attributes: u32,
    /// The locations between two stages.
    pub locations: u32,
}

/// Why a shader is not run.
#[derive(Clone, Debug, Error, PartialEq, Eq)]
pub enum Unfit {
    #[error("the device lacks {0}, or passproof does not switch that on")]
    Feature(String),
    #[error("it needs {needed} {what}, and the device allows {limit}")]
    Limit { what: &'static str, needed: u64, limit: u32 },
    #[error("{0} cannot be run on a driver")]
    Shader(String),
}

impl Unfit {
    /// The kind of reason, for tallies.
    pub fn cause(&self) -> &'static str {
        match self {
            Unfit::Feature(_) => "the device lacks a feature",
            Unfit::Limit { .. } => "beyond a limit of the device",
            Unfit::Shader(_) => "not run on a driver",
        }
    }
}

pub(crate) fn cannot_run<T>(what: impl Into<String>) -> Result<T, Unfit> {
    Err(Unfit::Shader(what.into()))
}

pub(crate) fn require(is_there: bool, feature: impl FnOnce() -> String) -> Result<(), Unfit> {
    if is_there { Ok(()) } else { Err(Unfit::Feature(feature())) }
}

pub(crate) fn within(what: &'static str, needed: u64, limit: u32) -> Result<(), Unfit> {
    if needed <= limit.into() { Ok(()) } else { Err(Unfit::Limit { what, needed, limit }) }
}

impl Support {
    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.contains(&(capability as u32))
    }

    pub(crate) fn format(&self, format: Format) -> FormatSupport {
        self.formats.get(&format).copied().unwrap_or_default()
    }

    /// Whether the device takes all that the module declares.
    pub(crate) fn check_module(&self, module: &Module, entry: &EntryPoint) -> Result<(), Unfit> {
        let (major, minor) = module.shader.version;
        require(module.shader.version <= self.spirv_version, || format!("SPIR-V {major}.{minor}"))?;
        for &number in &module.shader.capabilities {
            let name = || Capability::from_u32(number).map_or(number.to_string(), |known| format!("{known:?}"));
            require(self.capabilities.contains(&number), || format!("the capability {}", name()))?;
        }
        for name in module.shader.extensions.iter().map(|&name| &module.symbols[name]) {
            require(self.extensions.iter().any(|known| known == name), || name.to_owned())?;
        }
        use ExecutionMode::*;
        for mode in [DenormPreserve, DenormFlushToZero, SignedZeroInfNanPreserve, RoundingModeRTE, RoundingModeRTZ] {
            for width in entry.modes(mode).filter_map(|operands| operands.first()?.literal()) {
                require(self.float_modes.contains(&(mode as u32, width)), || format!("{mode:?} for {width} bits"))?;
            }
        }
        Ok(())
    }

    pub(crate) fn check_limits(&self, pipeline: &Pipeline) -> Result<(), Unfit> {
        use Kind::*;
        let limits = &self.limits;
        let kinds: [(&str, &[Kind], u32); 6] = [
            ("samplers", &[Sampler, CombinedImageSampler], limits.samplers),
            ("sampled images", &[SampledImage, CombinedImageSampler, UniformTexelBuffer], limits.sampled_images),
            ("storage images", &[StorageImage, StorageTexelBuffer], limits.storage_images),
            ("uniform buffers", &[UniformBuffer], limits.uniform_buffers),
            ("storage buffers", &[StorageBuffer], limits.storage_buffers),
            ("input attachments", &[InputAttachment], limits.input_attachments),
        ];
        for stage in pipeline.shaders.iter().map(|shader| shader.stage).collect::<Vec<Stage>>() {
            for (what, kinds, limit) in kinds {
                let bindings = pipeline.bindings.iter().filter(|it| it.stage == stage && kinds.contains(&it.kind));
                within(what, bindings.map(|it| u64::from(it.count)).sum(), limit)?;
            }
        }
        let past = |numbers: &mut dyn Iterator<Item = u32>| numbers.max().map_or(0, |last| u64::from(last) + 1);
        within("descriptor sets", past(&mut pipeline.bindings.iter().map(|it| it.set)), limits.sets)?;
        within("vertex attributes", past(&mut pipeline.attributes.iter().map(|it| it.0)), limits.attributes)?;
        within("bytes of push constants", pipeline.push_constant_bytes.into(), limits.push_constant_bytes)
    }
}
