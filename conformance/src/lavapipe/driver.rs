//! Compiles and dispatches a compute shader.
//!
//! Vulkan is a C interface, so every call is `unsafe`. Each object here is used only between its creation and its
//! owner's drop, a dispatch is waited for before anything that it uses goes, and shaders must have passed `spirv-val`.
#![allow(unsafe_code)]

use std::ffi::CString;

use ash::prelude::VkResult;
use ash::vk;

use super::{Buffer, BufferKind, Dispatch};

pub struct Lavapipe {
    /// Keeps the library loaded.
    _entry: ash::Entry,
    instance: ash::Instance,
    device: ash::Device,
}

/// The driver has one queue family and one type of memory, which the host can map.
const ONLY: u32 = 0;

impl Lavapipe {
    /// Panics if the driver is not installed.
    pub fn open() -> Lavapipe {
        unsafe {
            let entry = ash::Entry::load().expect("the Vulkan loader is installed");
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None);
            let instance = instance.expect("a Vulkan driver is installed");
            let is_cpu = |&device: &_| {
                instance.get_physical_device_properties(device).device_type == vk::PhysicalDeviceType::CPU
            };
            let physical = instance
                .enumerate_physical_devices()
                .into_iter()
                .flatten()
                .find(is_cpu)
                .expect("lavapipe is installed");

            // Whatever the driver can do is switched on.
            let mut since_1_1 = vk::PhysicalDeviceVulkan11Features::default();
            let mut since_1_2 = vk::PhysicalDeviceVulkan12Features::default();
            let mut since_1_3 = vk::PhysicalDeviceVulkan13Features::default();
            let mut features = vk::PhysicalDeviceFeatures2::default()
                .push_next(&mut since_1_1)
                .push_next(&mut since_1_2)
                .push_next(&mut since_1_3);
            instance.get_physical_device_features2(physical, &mut features);
            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(ONLY).queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).push_next(&mut features);
            let device = instance.create_device(physical, &info, None).expect("lavapipe starts");
            Lavapipe { _entry: entry, instance, device }
        }
    }

    /// The dispatches have the same bindings and specialisations.
    pub fn run(&self, binary: &[u8], entry: &str, dispatches: &mut [Dispatch]) -> VkResult<()> {
        let Some(first) = dispatches.first() else { return Ok(()) };
        let mut objects = Objects { device: &self.device, destructors: Vec::new() };
        let layout = objects.layout(first)?;
        let shader = objects.shader(binary)?;
        let pipeline = objects.pipeline(shader, entry, layout.pipeline, &first.specialisations)?;
        dispatches.iter_mut().try_for_each(|dispatch| self.dispatch(pipeline, &layout, dispatch))
    }

    fn dispatch(&self, pipeline: vk::Pipeline, layout: &Layout, dispatch: &mut Dispatch) -> VkResult<()> {
        let (device, compute) = (&self.device, vk::PipelineBindPoint::COMPUTE);
        let mut objects = Objects { device, destructors: Vec::new() };
        let bind = |buffer: &Buffer| objects.bind(layout.sets[buffer.set as usize], buffer);
        let mappings = dispatch.buffers.iter().map(bind).collect::<VkResult<Vec<*mut u8>>>()?;
        let commands = objects.command_buffer()?;
        unsafe {
            device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            device.cmd_bind_pipeline(commands, compute, pipeline);
            device.cmd_bind_descriptor_sets(commands, compute, layout.pipeline, 0, &layout.sets, &[]);
            if !dispatch.push_constants.is_empty() {
                device.cmd_push_constants(
                    commands,
                    layout.pipeline,
                    vk::ShaderStageFlags::COMPUTE,
                    0,
                    &dispatch.push_constants,
                );
            }
            device.cmd_dispatch(commands, dispatch.groups[0], dispatch.groups[1], dispatch.groups[2]);
            device.end_command_buffer(commands)?;
            let queue = device.get_device_queue(ONLY, 0);
            device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&[commands])], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
            for (buffer, mapping) in dispatch.buffers.iter_mut().zip(mappings) {
                mapping.copy_to_nonoverlapping(buffer.bytes.as_mut_ptr(), buffer.bytes.len());
            }
        }
        Ok(())
    }
}

impl Drop for Lavapipe {
    fn drop(&mut self) {
        unsafe {
            self.device.destroy_device(None);
            self.instance.destroy_instance(None);
        }
    }
}

fn descriptor(kind: BufferKind) -> vk::DescriptorType {
    match kind {
        BufferKind::Storage => vk::DescriptorType::STORAGE_BUFFER,
        BufferKind::Uniform => vk::DescriptorType::UNIFORM_BUFFER,
    }
}

struct Layout {
    pipeline: vk::PipelineLayout,
    sets: Vec<vk::DescriptorSet>,
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

/// Makes objects, and destroys them in the reverse order when it is dropped.
struct Objects<'d> {
    device: &'d ash::Device,
    destructors: Vec<Box<dyn FnOnce() + 'd>>,
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        self.destructors.drain(..).rev().for_each(|destroy| destroy());
    }
}

impl Objects<'_> {
    fn own<T: Copy + 'static>(&mut self, made: VkResult<T>, destroy: Destroy<T>) -> VkResult<T> {
        let (device, object) = (self.device, made?);
        self.destructors.push(Box::new(move || unsafe { destroy(device, object, None) }));
        Ok(object)
    }

    fn layout(&mut self, dispatch: &Dispatch) -> VkResult<Layout> {
        let (device, stage) = (self.device, vk::ShaderStageFlags::COMPUTE);
        let mut set_layouts = Vec::new();
        for set in 0..=dispatch.buffers.iter().map(|buffer| buffer.set).max().unwrap_or(0) {
            let describe = |buffer: &Buffer| {
                let binding = vk::DescriptorSetLayoutBinding::default().binding(buffer.binding).descriptor_count(1);
                binding.descriptor_type(descriptor(buffer.kind)).stage_flags(stage)
            };
            let bindings: Vec<_> = dispatch.buffers.iter().filter(|buffer| buffer.set == set).map(describe).collect();
            let made = unsafe {
                device.create_descriptor_set_layout(
                    &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                    None,
                )
            };
            set_layouts.push(self.own(made, ash::Device::destroy_descriptor_set_layout)?);
        }
        let push = [vk::PushConstantRange::default().stage_flags(stage).size(128)];
        let info = vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(&push);
        let pipeline =
            self.own(unsafe { device.create_pipeline_layout(&info, None) }, ash::Device::destroy_pipeline_layout)?;

        let room = |kind: BufferKind| vk::DescriptorPoolSize {
            ty: descriptor(kind),
            descriptor_count: dispatch.buffers.len() as u32 + 1,
        };
        let sizes = [BufferKind::Storage, BufferKind::Uniform].map(room);
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(set_layouts.len() as u32).pool_sizes(&sizes);
        let pool =
            self.own(unsafe { device.create_descriptor_pool(&info, None) }, ash::Device::destroy_descriptor_pool)?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&set_layouts);
        Ok(Layout { pipeline, sets: unsafe { device.allocate_descriptor_sets(&info) }? })
    }

    fn shader(&mut self, binary: &[u8]) -> VkResult<vk::ShaderModule> {
        let words = ash::util::read_spv(&mut std::io::Cursor::new(binary)).expect("it is a SPIR-V binary");
        let made =
            unsafe { self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) };
        self.own(made, ash::Device::destroy_shader_module)
    }

    fn pipeline(
        &mut self,
        shader: vk::ShaderModule,
        entry: &str,
        layout: vk::PipelineLayout,
        specialisations: &[(u32, Vec<u8>)],
    ) -> VkResult<vk::Pipeline> {
        let (mut entries, mut data) = (Vec::new(), Vec::new());
        for (id, bytes) in specialisations {
            entries.push(vk::SpecializationMapEntry { constant_id: *id, offset: data.len() as u32, size: bytes.len() });
            data.extend(bytes);
        }
        let name = CString::new(entry).expect("a name holds no zero");
        let specialisation = vk::SpecializationInfo::default().map_entries(&entries).data(&data);
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(vk::ShaderStageFlags::COMPUTE).module(shader);
        let info = vk::ComputePipelineCreateInfo::default()
            .layout(layout)
            .stage(stage.name(&name).specialization_info(&specialisation));
        let made = unsafe { self.device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None) };
        self.own(made.map(|pipelines| pipelines[0]).map_err(|failure| failure.1), ash::Device::destroy_pipeline)
    }

    /// Copies the buffer to the device and binds it. Gives its bytes there, which last as long as these objects.
    fn bind(&mut self, set: vk::DescriptorSet, buffer: &Buffer) -> VkResult<*mut u8> {
        let device = self.device;
        let usage = vk::BufferUsageFlags::STORAGE_BUFFER | vk::BufferUsageFlags::UNIFORM_BUFFER;
        let info = vk::BufferCreateInfo::default().size(buffer.bytes.len().max(1) as u64).usage(usage);
        unsafe {
            let handle = self.own(device.create_buffer(&info, None), ash::Device::destroy_buffer)?;
            let size = device.get_buffer_memory_requirements(handle).size;
            let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(ONLY);
            let memory = self.own(device.allocate_memory(&info, None), ash::Device::free_memory)?;
            device.bind_buffer_memory(handle, memory, 0)?;
            let mapping = device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty())?.cast::<u8>();
            mapping.copy_from_nonoverlapping(buffer.bytes.as_ptr(), buffer.bytes.len());
            let range = [vk::DescriptorBufferInfo::default().buffer(handle).range(vk::WHOLE_SIZE)];
            let write = vk::WriteDescriptorSet::default().dst_set(set).dst_binding(buffer.binding);
            device.update_descriptor_sets(&[write.descriptor_type(descriptor(buffer.kind)).buffer_info(&range)], &[]);
            Ok(mapping)
        }
    }

    fn command_buffer(&mut self) -> VkResult<vk::CommandBuffer> {
        let made = unsafe {
            self.device.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(ONLY), None)
        };
        let pool = self.own(made, ash::Device::destroy_command_pool)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        Ok(unsafe { self.device.allocate_command_buffers(&info) }?[0])
    }
}
