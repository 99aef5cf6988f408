//! Compiles a pipeline, with the layouts and the render pass that it needs.

use std::ffi::CString;

use ash::prelude::VkResult;
use ash::vk;

use super::objects::Objects;
use crate::job::{Format, Kind, Pipeline, Stage};
use crate::support::Support;

pub(super) struct Compiled {
    pub description: Pipeline,
    pub pipeline: vk::Pipeline,
    pub layout: vk::PipelineLayout,
    pub sets: Vec<vk::DescriptorSet>,
    /// Null for a compute pipeline. Its attachments are the colours, the inputs and the depth, as far as there are any.
    pub render_pass: vk::RenderPass,
    _objects: Objects,
}

fn stage_flags(stage: Stage) -> vk::ShaderStageFlags {
    match stage {
        Stage::Compute => vk::ShaderStageFlags::COMPUTE,
        Stage::Vertex => vk::ShaderStageFlags::VERTEX,
        Stage::Geometry => vk::ShaderStageFlags::GEOMETRY,
        Stage::Fragment => vk::ShaderStageFlags::FRAGMENT,
    }
}

pub(super) fn all_stages(pipeline: &Pipeline) -> vk::ShaderStageFlags {
    pipeline.shaders.iter().fold(vk::ShaderStageFlags::empty(), |all, shader| all | stage_flags(shader.stage))
}

pub(super) fn descriptor_type(kind: Kind) -> vk::DescriptorType {
    match kind {
        Kind::Sampler => vk::DescriptorType::SAMPLER,
        Kind::CombinedImageSampler => vk::DescriptorType::COMBINED_IMAGE_SAMPLER,
        Kind::SampledImage => vk::DescriptorType::SAMPLED_IMAGE,
        Kind::StorageImage => vk::DescriptorType::STORAGE_IMAGE,
        Kind::UniformTexelBuffer => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
        Kind::StorageTexelBuffer => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        Kind::UniformBuffer => vk::DescriptorType::UNIFORM_BUFFER,
        Kind::StorageBuffer => vk::DescriptorType::STORAGE_BUFFER,
        Kind::InputAttachment => vk::DescriptorType::INPUT_ATTACHMENT,
    }
}

impl Compiled {
    pub fn new(mut objects: Objects, description: &Pipeline, support: &Support) -> VkResult<Compiled> {
        let (layout, sets) = objects.layout(description)?;
        let (mut entries, mut data) = (Vec::new(), Vec::new());
        for (id, bytes) in &description.constants {
            entries.push(vk::SpecializationMapEntry { constant_id: *id, offset: data.len() as u32, size: bytes.len() });
            data.extend_from_slice(bytes);
        }
        let specialisation = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let names: Vec<_> = description.shaders.iter().map(|it| CString::new(&*it.entry).unwrap_or_default()).collect();
        let mut stages = Vec::new();
        for (shader, name) in description.shaders.iter().zip(&names) {
            let stage = vk::PipelineShaderStageCreateInfo::default().stage(stage_flags(shader.stage)).name(name);
            stages.push(stage.module(objects.shader(&shader.code)?).specialization_info(&specialisation));
        }
        let (render_pass, made) = match stages[..] {
            [mut stage] => {
                let mut size = vk::PipelineShaderStageRequiredSubgroupSizeCreateInfo::default();
                if let Some(subgroup) = description.subgroup {
                    size.required_subgroup_size = subgroup;
                    stage = stage.push_next(&mut size);
                }
                let info = vk::ComputePipelineCreateInfo::default().layout(layout).stage(stage);
                let made =
                    unsafe { objects.device().create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
                (vk::RenderPass::null(), made)
            }
            _ => {
                let render_pass = objects.render_pass(description)?;
                let info =
                    vk::GraphicsPipelineCreateInfo::default().stages(&stages).layout(layout).render_pass(render_pass);
                (render_pass, graphics_pipeline(objects.device(), info, description, support))
            }
        };
        let pipeline =
            objects.own(made.map(|all| all[0]).map_err(|(_, error)| error), ash::Device::destroy_pipeline)?;
        Ok(Compiled { description: description.clone(), pipeline, layout, sets, render_pass, _objects: objects })
    }
}

fn graphics_pipeline(
    device: &ash::Device,
    info: vk::GraphicsPipelineCreateInfo,
    description: &Pipeline,
    support: &Support,
) -> Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)> {
    let rasterises = description.has(Stage::Fragment);
    let attribute = |(binding, &(location, format)): (u32, &(u32, Format))| {
        (
            vk::VertexInputBindingDescription { binding, stride: 16, input_rate: vk::VertexInputRate::VERTEX },
            vk::VertexInputAttributeDescription { location, binding, format: format.vk(), offset: 0 },
        )
    };
    let (buffers, attributes): (Vec<_>, Vec<_>) = (0..).zip(&description.attributes).map(attribute).unzip();
    let input = vk::PipelineVertexInputStateCreateInfo::default()
        .vertex_binding_descriptions(&buffers)
        .vertex_attribute_descriptions(&attributes);
    let topology = if rasterises { vk::PrimitiveTopology::TRIANGLE_LIST } else { vk::PrimitiveTopology::POINT_LIST };
    let assembly = vk::PipelineInputAssemblyStateCreateInfo::default().topology(topology);
    let viewport = vk::PipelineViewportStateCreateInfo::default().viewport_count(1).scissor_count(1);
    let rasteriser = vk::PipelineRasterizationStateCreateInfo::default()
        .rasterizer_discard_enable(!rasterises)
        .depth_clamp_enable(support.clamps_depth)
        .line_width(1.0);
    let samples = vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
    let depth = vk::PipelineDepthStencilStateCreateInfo::default()
        .depth_test_enable(true)
        .depth_write_enable(true)
        .depth_compare_op(vk::CompareOp::ALWAYS);
    let written = vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA);
    let written = vec![written; description.colours.len()];
    let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&written);
    let dynamic = [vk::DynamicState::VIEWPORT, vk::DynamicState::SCISSOR];
    let dynamic = vk::PipelineDynamicStateCreateInfo::default().dynamic_states(&dynamic);
    let info = info
        .vertex_input_state(&input)
        .input_assembly_state(&assembly)
        .viewport_state(&viewport)
        .rasterization_state(&rasteriser)
        .multisample_state(&samples)
        .depth_stencil_state(&depth)
        .color_blend_state(&blend)
        .dynamic_state(&dynamic);
    unsafe { device.create_graphics_pipelines(vk::PipelineCache::null(), &[info], None) }
}

impl Objects {
    fn shader(&mut self, code: &[u8]) -> VkResult<vk::ShaderModule> {
        let words = ash::util::read_spv(&mut std::io::Cursor::new(code)).map_err(|_| vk::Result::ERROR_UNKNOWN)?;
        let info = vk::ShaderModuleCreateInfo::default().code(&words);
        self.own(unsafe { self.device().create_shader_module(&info, None) }, ash::Device::destroy_shader_module)
    }

    fn layout(&mut self, description: &Pipeline) -> VkResult<(vk::PipelineLayout, Vec<vk::DescriptorSet>)> {
        let mut layouts = Vec::new();
        for set in 0..description.bindings.iter().map(|binding| binding.set + 1).max().unwrap_or(0) {
            let bindings = description.bindings.iter().filter(|it| it.set == set).map(|it| {
                let binding = vk::DescriptorSetLayoutBinding::default().binding(it.binding).descriptor_count(it.count);
                binding.descriptor_type(descriptor_type(it.kind)).stage_flags(stage_flags(it.stage))
            });
            let bindings: Vec<_> = bindings.collect();
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
            let made = unsafe { self.device().create_descriptor_set_layout(&info, None) };
            layouts.push(self.own(made, ash::Device::destroy_descriptor_set_layout)?);
        }
        let push =
            vk::PushConstantRange::default().stage_flags(all_stages(description)).size(description.push_constant_bytes);
        let push = Vec::from_iter((push.size > 0).then_some(push));
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&push);
        let layout = self
            .own(unsafe { self.device().create_pipeline_layout(&info, None) }, ash::Device::destroy_pipeline_layout)?;
        if layouts.is_empty() {
            return Ok((layout, Vec::new()));
        }
        let sizes = description
            .bindings
            .iter()
            .map(|it| vk::DescriptorPoolSize { ty: descriptor_type(it.kind), descriptor_count: it.count });
        let sizes: Vec<_> = sizes.collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
        let pool = self
            .own(unsafe { self.device().create_descriptor_pool(&info, None) }, ash::Device::destroy_descriptor_pool)?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        Ok((layout, unsafe { self.device().allocate_descriptor_sets(&info) }?))
    }

    fn render_pass(&mut self, description: &Pipeline) -> VkResult<vk::RenderPass> {
        let (layout, mut attachments) = (vk::ImageLayout::GENERAL, Vec::new());
        let mut attach = |attachment: Option<(Format, u32)>| {
            let Some((format, samples)) = attachment else {
                return vk::AttachmentReference { attachment: vk::ATTACHMENT_UNUSED, layout };
            };
            // What is left at its default loads and stores.
            let attachment = vk::AttachmentDescription::default().format(format.vk()).initial_layout(layout);
            attachments.push(attachment.final_layout(layout).samples(vk::SampleCountFlags::from_raw(samples)));
            vk::AttachmentReference { attachment: attachments.len() as u32 - 1, layout }
        };
        let colours: Vec<_> = description.colours.iter().map(|it| attach(it.map(|format| (format, 1)))).collect();
        let inputs =
            description.input_attachments.iter().map(|it| attach(it.map(|(_, format, samples)| (format, samples))));
        let inputs: Vec<_> = inputs.collect();
        let depth = attach(description.has(Stage::Fragment).then_some((Format::DEPTH, 1)));
        let subpass = vk::SubpassDescription::default().color_attachments(&colours).input_attachments(&inputs);
        let subpasses = [subpass.depth_stencil_attachment(&depth)];
        let info = vk::RenderPassCreateInfo::default().attachments(&attachments).subpasses(&subpasses);
        self.own(unsafe { self.device().create_render_pass(&info, None) }, ash::Device::destroy_render_pass)
    }
}
