//! The SPIR-V capabilities and extensions that each feature needs. A case declares those of its features and of its stage,
//! and no others, so disabling features meets the limits of a device or a tool.

use passproof_ir::{Module, Shader};
use spirv::{AddressingModel, Capability, MemoryModel};

use crate::features::all_of;
use crate::{Features, Stage};

/// What a SPIR-V case declares if it has `feature` and all of `beside`.
#[derive(Clone, Copy, Debug)]
pub struct Requirement {
    pub feature: Features,
    pub beside: Features,
    pub capabilities: &'static [Capability],
    pub extension: Option<&'static str>,
}

macro_rules! requirements {
    ($($feature:ident $(+ $beside:ident)*: [$($capability:ident)*] $($extension:literal)?;)*) => {
        &[$(Requirement {
            feature: Features::$feature,
            beside: all_of!($($beside)*),
            capabilities: &[$(Capability::$capability),*],
            extension: requirements!(@optional $($extension)?),
        },)*]
    };
    (@optional) => { None };
    (@optional $extension:literal) => { Some($extension) };
}

/// All that cases may need beyond SPIR-V 1.5 and [`Stage::capability`].
pub const REQUIREMENTS: &[Requirement] = requirements! {
    SHORT_INTS: [Int8 Int16 StorageBuffer8BitAccess StorageBuffer16BitAccess];
    HALVES: [Float16 StorageBuffer16BitAccess];
    ADDRESS_SPACES + SHORT_INTS: [
        UniformAndStorageBuffer8BitAccess StoragePushConstant8 UniformAndStorageBuffer16BitAccess StoragePushConstant16
    ];
    ADDRESS_SPACES + HALVES: [UniformAndStorageBuffer16BitAccess StoragePushConstant16];
    LONG_INTS: [Int64];
    DOUBLES: [Float64];
    LONG_ATOMICS: [Int64Atomics];
    FLOAT_ATOMICS: [AtomicFloat32AddEXT] "SPV_EXT_shader_atomic_float_add";
    VULKAN_MEMORY_MODEL: [VulkanMemoryModel];
    SUBGROUPS: [GroupNonUniform];
    VOTES: [GroupNonUniformVote];
    BALLOTS: [GroupNonUniformBallot];
    SUBGROUP_SHUFFLES: [GroupNonUniformShuffle];
    RELATIVE_SHUFFLES: [GroupNonUniformShuffleRelative];
    ROTATIONS: [GroupNonUniformRotateKHR] "SPV_KHR_subgroup_rotate";
    SCANS: [GroupNonUniformArithmetic];
    CLUSTERS: [GroupNonUniformClustered];
    QUADS: [GroupNonUniform GroupNonUniformQuad];
    MAXIMAL_RECONVERGENCE: [] "SPV_KHR_maximal_reconvergence";
    GATHER_OFFSETS: [ImageGatherExtended];
    MIN_LOD: [MinLod];
    IMAGE_QUERIES: [ImageQuery];
    LINE_IMAGES: [Sampled1D];
    LINE_IMAGES + STORAGE_IMAGES: [Image1D];
    CUBE_ARRAYS: [SampledCubeArray];
    CUBE_ARRAYS + STORAGE_IMAGES: [ImageCubeArray];
    TEXEL_BUFFERS: [SampledBuffer];
    TEXEL_BUFFERS + STORAGE_IMAGES: [ImageBuffer];
    EXTENDED_FORMATS: [StorageImageExtendedFormats];
    UNKNOWN_FORMATS: [StorageImageReadWithoutFormat StorageImageWriteWithoutFormat];
    INPUT_ATTACHMENTS: [InputAttachment];
    DESCRIPTOR_ARRAYS: [UniformBufferArrayDynamicIndexing StorageBufferArrayDynamicIndexing];
    DESCRIPTOR_ARRAYS + IMAGES: [SampledImageArrayDynamicIndexing StorageImageArrayDynamicIndexing];
    NON_UNIFORM: [ShaderNonUniform UniformBufferArrayNonUniformIndexing StorageBufferArrayNonUniformIndexing];
    NON_UNIFORM + IMAGES: [SampledImageArrayNonUniformIndexing StorageImageArrayNonUniformIndexing];
    UNSIZED_DESCRIPTOR_ARRAYS: [RuntimeDescriptorArray];
    DEVICE_ADDRESSES: [PhysicalStorageBufferAddresses];
    RAY_QUERIES: [RayQueryKHR] "SPV_KHR_ray_query";
    DERIVATIVE_CONTROL: [DerivativeControl];
    DEMOTE: [DemoteToHelperInvocation] "SPV_EXT_demote_to_helper_invocation";
    TERMINATE: [] "SPV_KHR_terminate_invocation";
    SAMPLE_SHADING: [SampleRateShading];
    CLIP_DISTANCES: [ClipDistance];
    DEBUG_INFO: [] "SPV_KHR_non_semantic_info";
};

impl Features {
    /// The features to disable so that no case has a requirement that `is_unmet` accepts.
    pub fn requiring(is_unmet: impl Fn(&Requirement) -> bool) -> Features {
        REQUIREMENTS.iter().filter(|row| is_unmet(row)).map(|row| row.feature).collect()
    }
}

pub(crate) fn empty_shader() -> Shader {
    Shader {
        version: (1, 5),
        capabilities: vec![Capability::Shader as u32],
        addressing_model: AddressingModel::Logical as u32,
        memory_model: MemoryModel::GLSL450 as u32,
        ..Shader::default()
    }
}

/// Adds to `module` what a case of this stage and these features needs.
pub(crate) fn declare(module: &mut Module, features: Features, stage: Stage) {
    let (capability, extension) = stage.capability();
    let rows = REQUIREMENTS.iter().filter(|row| features.contains(row.feature | row.beside));
    let (shader, symbols) = (&mut module.shader, &mut module.symbols);
    for &capability in rows.clone().flat_map(|row| row.capabilities).chain([&capability]) {
        if !shader.capabilities.contains(&(capability as u32)) {
            shader.capabilities.push(capability as u32);
        }
    }
    for name in rows.filter_map(|row| row.extension).chain(extension).map(|name| symbols.intern(name)) {
        if !shader.extensions.contains(&name) {
            shader.extensions.push(name);
        }
    }
    if features.contains(Features::DEVICE_ADDRESSES) {
        shader.addressing_model = AddressingModel::PhysicalStorageBuffer64 as u32;
    }
    if features.contains(Features::VULKAN_MEMORY_MODEL) {
        shader.memory_model = MemoryModel::Vulkan as u32;
    }
}
