//! The features that are switched on where the device has them, and what each allows of SPIR-V, after the appendix
//! "Vulkan Environment for SPIR-V".

use std::ffi::CStr;

use ash::vk;
use spirv::Capability::{self, *};
use spirv::ExecutionMode;

use crate::job::Format;
use crate::support::{FormatSupport, Limits, Support};

const ALWAYS: [Capability; 12] = [
    Matrix,
    Shader,
    InputAttachment,
    Sampled1D,
    Image1D,
    SampledBuffer,
    ImageBuffer,
    ImageQuery,
    DerivativeControl,
    StorageImageExtendedFormats,
    DeviceGroup,
    ShaderNonUniform,
];

/// The extensions of SPIR-V that Vulkan 1.2 has taken in, and those that 1.3 has. The `SPV_` is left out.
const SINCE_1_2: &str = "KHR_variable_pointers KHR_shader_draw_parameters KHR_8bit_storage KHR_16bit_storage \
    KHR_float_controls KHR_storage_buffer_storage_class EXT_shader_viewport_index_layer EXT_descriptor_indexing \
    KHR_vulkan_memory_model KHR_physical_storage_buffer KHR_device_group KHR_multiview";
const SINCE_1_3: &str =
    "EXT_demote_to_helper_invocation KHR_non_semantic_info KHR_terminate_invocation KHR_integer_dot_product";

/// Each row is a structure of features: when the device has it, the extensions of SPIR-V that come with it, and the
/// capabilities that each feature allows.
macro_rules! features {
    ($($name:ident: $ty:ident, $source:expr, $extensions:expr, { $($field:ident => $($capability:ident)*,)* })*) => {
        #[derive(Default)]
        pub(super) struct Features {
            pub core: vk::PhysicalDeviceFeatures,
            $(pub $name: vk::$ty<'static>,)*
        }

        impl Features {
            /// The structures that the device knows, linked for Vulkan to fill or to read.
            pub fn chain(&mut self, offer: &Offer) -> vk::PhysicalDeviceFeatures2<'_> {
                let mut chain = vk::PhysicalDeviceFeatures2::default().features(self.core);
                $(if offer.has($source) {
                    self.$name.p_next = std::ptr::null_mut();
                    chain = chain.push_next(&mut self.$name);
                })*
                chain
            }

            pub fn extensions(offer: &Offer) -> Vec<&'static CStr> {
                let named = |source| if let Source::Extension(name) = source { Some(name) } else { None };
                [$($source),*].into_iter().filter(|&source| offer.has(source)).filter_map(named).collect()
            }

            fn add_chained(&self, offer: &Offer, support: &mut Support) {
                $(if offer.has($source) {
                    support.extensions.extend($extensions.split_whitespace().map(|name| format!("SPV_{name}")));
                    $(allow(support, self.$name.$field, &[$($capability),*]);)*
                })*
            }
        }
    };
}

features! {
    since_1_1: PhysicalDeviceVulkan11Features, Source::Version(2), "", {
        storage_buffer16_bit_access => StorageBuffer16BitAccess,
        uniform_and_storage_buffer16_bit_access => UniformAndStorageBuffer16BitAccess,
        storage_push_constant16 => StoragePushConstant16,
        storage_input_output16 => StorageInputOutput16,
        multiview => MultiView,
        variable_pointers_storage_buffer => VariablePointersStorageBuffer,
        variable_pointers => VariablePointers,
        shader_draw_parameters => DrawParameters,
    }
    since_1_2: PhysicalDeviceVulkan12Features, Source::Version(2), SINCE_1_2, {
        storage_buffer8_bit_access => StorageBuffer8BitAccess,
        uniform_and_storage_buffer8_bit_access => UniformAndStorageBuffer8BitAccess,
        storage_push_constant8 => StoragePushConstant8,
        shader_buffer_int64_atomics => Int64Atomics,
        shader_float16 => Float16,
        shader_int8 => Int8,
        runtime_descriptor_array => RuntimeDescriptorArray,
        shader_input_attachment_array_dynamic_indexing => InputAttachmentArrayDynamicIndexing,
        shader_uniform_texel_buffer_array_dynamic_indexing => UniformTexelBufferArrayDynamicIndexing,
        shader_storage_texel_buffer_array_dynamic_indexing => StorageTexelBufferArrayDynamicIndexing,
        shader_uniform_buffer_array_non_uniform_indexing => UniformBufferArrayNonUniformIndexing,
        shader_sampled_image_array_non_uniform_indexing => SampledImageArrayNonUniformIndexing,
        shader_storage_buffer_array_non_uniform_indexing => StorageBufferArrayNonUniformIndexing,
        shader_storage_image_array_non_uniform_indexing => StorageImageArrayNonUniformIndexing,
        shader_input_attachment_array_non_uniform_indexing => InputAttachmentArrayNonUniformIndexing,
        shader_uniform_texel_buffer_array_non_uniform_indexing => UniformTexelBufferArrayNonUniformIndexing,
        shader_storage_texel_buffer_array_non_uniform_indexing => StorageTexelBufferArrayNonUniformIndexing,
        buffer_device_address => PhysicalStorageBufferAddresses,
        vulkan_memory_model => VulkanMemoryModel,
        vulkan_memory_model_device_scope => VulkanMemoryModelDeviceScope,
        shader_output_viewport_index => ShaderViewportIndex,
        shader_output_layer => ShaderLayer,
    }
    since_1_3: PhysicalDeviceVulkan13Features, Source::Version(3), SINCE_1_3, {
        shader_demote_to_helper_invocation => DemoteToHelperInvocation,
        shader_integer_dot_product => DotProduct DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked,
    }
    float_atomics: PhysicalDeviceShaderAtomicFloatFeaturesEXT,
        Source::Extension(ash::ext::shader_atomic_float::NAME), "EXT_shader_atomic_float_add", {
        shader_buffer_float32_atomic_add => AtomicFloat32AddEXT,
        shader_buffer_float64_atomic_add => AtomicFloat64AddEXT,
    }
    more_float_atomics: PhysicalDeviceShaderAtomicFloat2FeaturesEXT,
        Source::Extension(ash::ext::shader_atomic_float2::NAME), "EXT_shader_atomic_float_min_max", {
        shader_buffer_float32_atomic_min_max => AtomicFloat32MinMaxEXT,
        shader_buffer_float64_atomic_min_max => AtomicFloat64MinMaxEXT,
    }
    reconvergence: PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR,
        Source::Extension(ash::khr::shader_maximal_reconvergence::NAME), "KHR_maximal_reconvergence", {}
    rotation: PhysicalDeviceShaderSubgroupRotateFeaturesKHR,
        Source::Extension(ash::khr::shader_subgroup_rotate::NAME), "KHR_subgroup_rotate", {
        shader_subgroup_rotate => GroupNonUniformRotateKHR,
    }
    quad_control: PhysicalDeviceShaderQuadControlFeaturesKHR,
        Source::Extension(ash::khr::shader_quad_control::NAME), "KHR_quad_control", {
        shader_quad_control => QuadControlKHR,
    }
    float_controls: PhysicalDeviceShaderFloatControls2FeaturesKHR,
        Source::Extension(ash::khr::shader_float_controls2::NAME), "KHR_float_controls2", {
        shader_float_controls2 => FloatControls2,
    }
    expect_assume: PhysicalDeviceShaderExpectAssumeFeaturesKHR,
        Source::Extension(ash::khr::shader_expect_assume::NAME), "KHR_expect_assume", {
        shader_expect_assume => ExpectAssumeKHR,
    }
    // The extension gave its structure to `VK_KHR_compute_shader_derivatives`.
    derivatives: PhysicalDeviceComputeShaderDerivativesFeaturesNV,
        Source::Extension(c"VK_KHR_compute_shader_derivatives"), "KHR_compute_shader_derivatives", {
        compute_derivative_group_quads => ComputeDerivativeGroupQuadsKHR,
        compute_derivative_group_linear => ComputeDerivativeGroupLinearKHR,
    }
    workgroup_layout: PhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR,
        Source::Extension(ash::khr::workgroup_memory_explicit_layout::NAME), "KHR_workgroup_memory_explicit_layout", {
        workgroup_memory_explicit_layout => WorkgroupMemoryExplicitLayoutKHR,
        workgroup_memory_explicit_layout8_bit_access => WorkgroupMemoryExplicitLayout8BitAccessKHR,
        workgroup_memory_explicit_layout16_bit_access => WorkgroupMemoryExplicitLayout16BitAccessKHR,
    }
}

#[derive(Clone, Copy)]
enum Source {
    /// The minor version.
    Version(u32),
    Extension(&'static CStr),
}

/// What a device says before it is opened.
pub(super) struct Offer {
    pub properties: vk::PhysicalDeviceProperties,
    pub since_1_1: vk::PhysicalDeviceVulkan11Properties<'static>,
    pub since_1_2: vk::PhysicalDeviceVulkan12Properties<'static>,
    pub since_1_3: vk::PhysicalDeviceVulkan13Properties<'static>,
    pub extensions: Vec<vk::ExtensionProperties>,
    pub formats: Vec<(Format, vk::FormatProperties)>,
}

impl Offer {
    fn has(&self, source: Source) -> bool {
        match source {
            Source::Version(minor) => vk::api_version_minor(self.properties.api_version) >= minor,
            Source::Extension(name) => self.extensions.iter().any(|it| it.extension_name_as_c_str() == Ok(name)),
        }
    }

    fn limits(&self) -> Limits {
        let limits = &self.properties.limits;
        let components = [limits.max_vertex_output_components, limits.max_fragment_input_components];
        Limits {
            workgroup: limits.max_compute_work_group_size,
            invocations: limits.max_compute_work_group_invocations,
            workgroup_bytes: limits.max_compute_shared_memory_size,
            push_constant_bytes: limits.max_push_constants_size,
            uniform_buffer_bytes: limits.max_uniform_buffer_range,
            sets: limits.max_bound_descriptor_sets,
            samplers: limits.max_per_stage_descriptor_samplers,
            sampled_images: limits.max_per_stage_descriptor_sampled_images,
            storage_images: limits.max_per_stage_descriptor_storage_images,
            uniform_buffers: limits.max_per_stage_descriptor_uniform_buffers,
            storage_buffers: limits.max_per_stage_descriptor_storage_buffers,
            input_attachments: limits.max_per_stage_descriptor_input_attachments,
            colours: limits.max_color_attachments,
            attributes: limits.max_vertex_input_attributes,
            // A device with no geometry stage states zero for it.
            locations: components.into_iter().fold(limits.max_geometry_input_components.max(64), u32::min) / 4,
        }
    }

    fn add_subgroups(&self, support: &mut Support) {
        use vk::SubgroupFeatureFlags as Flags;
        let operations = [
            (Flags::BASIC, GroupNonUniform),
            (Flags::VOTE, GroupNonUniformVote),
            (Flags::ARITHMETIC, GroupNonUniformArithmetic),
            (Flags::BALLOT, GroupNonUniformBallot),
            (Flags::SHUFFLE, GroupNonUniformShuffle),
            (Flags::SHUFFLE_RELATIVE, GroupNonUniformShuffleRelative),
            (Flags::CLUSTERED, GroupNonUniformClustered),
            (Flags::QUAD, GroupNonUniformQuad),
        ];
        for (flag, capability) in operations {
            allow(support, self.since_1_1.subgroup_supported_operations.contains(flag).into(), &[capability]);
        }
        support.subgroup = self.since_1_1.subgroup_size;
        support.can_fix_subgroup = self.since_1_3.required_subgroup_size_stages.contains(vk::ShaderStageFlags::COMPUTE);
        support.fragment_subgroups = self.since_1_1.subgroup_supported_stages.contains(vk::ShaderStageFlags::FRAGMENT);
    }

    fn add_float_modes(&self, support: &mut Support) {
        macro_rules! rows {
            ($($mode:ident: $($field:ident)*,)*) => { [$((ExecutionMode::$mode, $mode, [$(self.since_1_2.$field),*]),)*] };
        }
        let rows = rows! {
            DenormPreserve: shader_denorm_preserve_float16 shader_denorm_preserve_float32 shader_denorm_preserve_float64,
            DenormFlushToZero: shader_denorm_flush_to_zero_float16 shader_denorm_flush_to_zero_float32
                shader_denorm_flush_to_zero_float64,
            SignedZeroInfNanPreserve: shader_signed_zero_inf_nan_preserve_float16
                shader_signed_zero_inf_nan_preserve_float32 shader_signed_zero_inf_nan_preserve_float64,
            RoundingModeRTE: shader_rounding_mode_rte_float16 shader_rounding_mode_rte_float32
                shader_rounding_mode_rte_float64,
            RoundingModeRTZ: shader_rounding_mode_rtz_float16 shader_rounding_mode_rtz_float32
                shader_rounding_mode_rtz_float64,
        };
        for (mode, capability, widths) in rows {
            for (width, _) in [16, 32, 64].into_iter().zip(widths).filter(|&(_, is_there)| is_there == vk::TRUE) {
                support.float_modes.push((mode as u32, width));
                support.capabilities.push(capability as u32);
            }
        }
    }
}

fn allow(support: &mut Support, feature: vk::Bool32, capabilities: &[Capability]) {
    if feature == vk::TRUE {
        support.capabilities.extend(capabilities.iter().map(|&capability| capability as u32));
    }
}

fn format_support(properties: vk::FormatProperties) -> FormatSupport {
    use vk::FormatFeatureFlags as Flags;
    let (image, buffer) = (properties.optimal_tiling_features, properties.buffer_features);
    FormatSupport {
        sampled: image.contains(Flags::SAMPLED_IMAGE),
        filtered: image.contains(Flags::SAMPLED_IMAGE_FILTER_LINEAR),
        storage: image.contains(Flags::STORAGE_IMAGE),
        uniform_texels: buffer.contains(Flags::UNIFORM_TEXEL_BUFFER),
        storage_texels: buffer.contains(Flags::STORAGE_TEXEL_BUFFER),
    }
}

impl Features {
    /// Applications ship without these, since they cost speed, and they would hide an access that a compiler misplaces.
    pub fn without_robustness(&mut self) {
        (self.core.robust_buffer_access, self.since_1_3.robust_image_access) = (vk::FALSE, vk::FALSE);
    }

    pub fn support(&self, offer: &Offer) -> Support {
        let (core, text) =
            (&self.core, |text: Result<&CStr, _>| text.unwrap_or_default().to_string_lossy().into_owned());
        let driver = [offer.since_1_2.driver_name_as_c_str(), offer.since_1_2.driver_info_as_c_str()].map(text);
        let mut support = Support {
            name: text(offer.properties.device_name_as_c_str()),
            driver: driver.join(" "),
            spirv_version: (1, if offer.has(Source::Version(3)) { 6 } else { 5 }),
            vertex_stores: core.vertex_pipeline_stores_and_atomics == vk::TRUE,
            fragment_stores: core.fragment_stores_and_atomics == vk::TRUE,
            clamps_depth: core.depth_clamp == vk::TRUE,
            formats: offer.formats.iter().map(|&(format, properties)| (format, format_support(properties))).collect(),
            sub_texel_bits: offer.properties.limits.sub_texel_precision_bits,
            limits: offer.limits(),
            ..Support::default()
        };
        let rows: [(vk::Bool32, &[Capability]); 23] = [
            (vk::TRUE, &ALWAYS),
            (core.geometry_shader, &[Geometry]),
            (core.tessellation_shader, &[Tessellation]),
            (core.shader_float64, &[Float64]),
            (core.shader_int64, &[Int64]),
            (core.shader_int16, &[Int16]),
            (core.shader_tessellation_and_geometry_point_size, &[GeometryPointSize]),
            (core.shader_image_gather_extended, &[ImageGatherExtended]),
            (core.shader_storage_image_multisample, &[StorageImageMultisample, ImageMSArray]),
            (core.shader_uniform_buffer_array_dynamic_indexing, &[UniformBufferArrayDynamicIndexing]),
            (core.shader_sampled_image_array_dynamic_indexing, &[SampledImageArrayDynamicIndexing]),
            (core.shader_storage_buffer_array_dynamic_indexing, &[StorageBufferArrayDynamicIndexing]),
            (core.shader_storage_image_array_dynamic_indexing, &[StorageImageArrayDynamicIndexing]),
            (core.shader_clip_distance, &[ClipDistance]),
            (core.shader_cull_distance, &[CullDistance]),
            (core.image_cube_array, &[ImageCubeArray, SampledCubeArray]),
            (core.sample_rate_shading, &[SampleRateShading, InterpolationFunction]),
            (core.shader_resource_residency, &[SparseResidency]),
            (core.shader_resource_min_lod, &[MinLod]),
            (core.shader_storage_image_read_without_format, &[StorageImageReadWithoutFormat]),
            (core.shader_storage_image_write_without_format, &[StorageImageWriteWithoutFormat]),
            (core.multi_viewport, &[MultiViewport]),
            (
                self.since_1_2.shader_output_layer & self.since_1_2.shader_output_viewport_index,
                &[ShaderViewportIndexLayerEXT],
            ),
        ];
        rows.into_iter().for_each(|(feature, capabilities)| allow(&mut support, feature, capabilities));
        self.add_chained(offer, &mut support);
        offer.add_subgroups(&mut support);
        offer.add_float_modes(&mut support);
        support
    }
}
