//! One dispatch or draw: its resources go in, it runs, and what it may have written comes back.

use ash::prelude::VkResult;
use ash::vk;

use super::objects::Objects;
use super::pipeline::{Compiled, all_stages, descriptor_type};
use super::resources::{Mapped, Staged};
use crate::job::{Binding, Command, Descriptor, Draw, Format, Image, Kind, Results, Run, Stage, bytes_of};

/// Where the contents of a resource lie.
#[derive(Clone, Copy)]
enum Held {
    Nowhere,
    Buffer(Mapped),
    Image(Staged),
}

struct Recording<'a> {
    compiled: &'a Compiled,
    objects: Objects,
    commands: vk::CommandBuffer,
}

impl Compiled {
    pub fn run(&self, mut objects: Objects, run: &Run) -> VkResult<Results> {
        let handle = objects.handle.clone();
        let device = &handle.device;
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(handle.family);
        let pool =
            objects.own(unsafe { device.create_command_pool(&info, None) }, ash::Device::destroy_command_pool)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = unsafe { device.allocate_command_buffers(&info) }?[0];
        unsafe { device.begin_command_buffer(commands, &Default::default()) }?;

        let mut recording = Recording { compiled: self, objects, commands };
        let slots = || self.description.slots();
        let bound = slots().zip(&run.descriptors).map(|(slot, descriptor)| recording.bind(slot, descriptor));
        let bound = bound.collect::<VkResult<Vec<Held>>>()?;
        let (colours, depth) = match &run.command {
            &Command::Dispatch([x, y, z]) => {
                recording.prepare(vk::PipelineBindPoint::COMPUTE, run);
                unsafe { device.cmd_dispatch(commands, x, y, z) };
                (Vec::new(), Held::Nowhere)
            }
            Command::Draw(draw) => recording.draw(run, draw, &bound)?,
        };
        let written =
            slots().zip(bound).map(|((binding, _), held)| if binding.kind.is_storage() { held } else { Held::Nowhere });
        let written: Vec<Held> = written.collect();
        recording.barrier();
        for held in written.iter().chain(&colours).chain([&depth]) {
            if let Held::Image(image) = held {
                image.read_back(device, commands);
            }
        }
        recording.barrier();
        unsafe {
            device.end_command_buffer(commands)?;
            let queue = device.get_device_queue(handle.family, 0);
            device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&[commands])], vk::Fence::null())?;
            device.queue_wait_idle(queue)?;
        }
        let contents = |held: Held| match held {
            Held::Nowhere => Default::default(),
            Held::Buffer(mapped) | Held::Image(Staged { staging: mapped, .. }) => unsafe { mapped.contents() },
        };
        let [descriptors, colours] = [written, colours].map(|all| all.into_iter().map(contents).collect());
        Ok(Results { descriptors, colours, depths: contents(depth) })
    }
}

impl Recording<'_> {
    /// Orders all that came before with all that follows, and with the host.
    fn barrier(&self) {
        let all = vk::PipelineStageFlags::ALL_COMMANDS;
        let barrier = vk::MemoryBarrier::default().src_access_mask(vk::AccessFlags::MEMORY_WRITE);
        let barrier = barrier.dst_access_mask(vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let (device, later) = (self.objects.device(), all | vk::PipelineStageFlags::HOST);
        unsafe { device.cmd_pipeline_barrier(self.commands, all, later, Default::default(), &[barrier], &[], &[]) };
    }

    fn bind(&mut self, (binding, element): (Binding, u32), descriptor: &Descriptor) -> VkResult<Held> {
        use vk::{BufferUsageFlags as ForBuffer, ImageUsageFlags as ForImage};
        let (objects, Descriptor { contents, format, .. }) = (&mut self.objects, descriptor);
        let mut buffer = |usage| objects.buffer(usage, contents, 1).map(Held::Buffer);
        let held = match (binding.kind, descriptor.image) {
            (Kind::UniformBuffer, _) => buffer(ForBuffer::UNIFORM_BUFFER)?,
            (Kind::StorageBuffer, _) => buffer(ForBuffer::STORAGE_BUFFER)?,
            (Kind::UniformTexelBuffer, _) => buffer(ForBuffer::UNIFORM_TEXEL_BUFFER)?,
            (Kind::StorageTexelBuffer, _) => buffer(ForBuffer::STORAGE_TEXEL_BUFFER)?,
            (_, None) => Held::Nowhere,
            (kind, Some(image)) => {
                let usage = match kind {
                    Kind::StorageImage => ForImage::STORAGE,
                    Kind::InputAttachment => ForImage::INPUT_ATTACHMENT,
                    _ => ForImage::SAMPLED,
                };
                Held::Image(objects.image(self.commands, (image, *format), usage, contents)?)
            }
        };
        let mut image = [vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL)];
        let (mut range, mut view) =
            ([vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE)], [vk::BufferView::null()]);
        if let Some(sampler) = descriptor.sampler {
            image[0].sampler = objects.sampler(sampler, descriptor.compares)?;
        }
        let write = vk::WriteDescriptorSet::default()
            .dst_set(self.compiled.sets[binding.set as usize])
            .dst_binding(binding.binding)
            .dst_array_element(element)
            .descriptor_type(descriptor_type(binding.kind));
        let write = match held {
            Held::Buffer(mapped) if matches!(binding.kind, Kind::UniformBuffer | Kind::StorageBuffer) => {
                range[0].buffer = mapped.buffer;
                write.buffer_info(&range)
            }
            Held::Buffer(mapped) => {
                view[0] = objects.buffer_view(mapped.buffer, *format)?;
                write.texel_buffer_view(&view)
            }
            Held::Image(staged) => {
                image[0].image_view = staged.view;
                write.image_info(&image)
            }
            Held::Nowhere => write.image_info(&image),
        };
        unsafe { objects.device().update_descriptor_sets(&[write], &[]) };
        Ok(held)
    }

    fn prepare(&self, point: vk::PipelineBindPoint, run: &Run) {
        let (device, commands, Compiled { pipeline, layout, sets, description, .. }) =
            (self.objects.device(), self.commands, self.compiled);
        self.barrier();
        unsafe {
            device.cmd_bind_pipeline(commands, point, *pipeline);
            if !sets.is_empty() {
                device.cmd_bind_descriptor_sets(commands, point, *layout, 0, sets, &[]);
            }
            if !run.push_constants.is_empty() {
                device.cmd_push_constants(commands, *layout, all_stages(description), 0, &run.push_constants);
            }
        }
    }

    fn attachment(&mut self, draw: &Draw, format: Option<Format>) -> VkResult<Held> {
        let (channels, usage) = match format {
            None => return Ok(Held::Nowhere),
            Some(Format::DEPTH) => (1, vk::ImageUsageFlags::DEPTH_STENCIL_ATTACHMENT),
            Some(_) => (4, vk::ImageUsageFlags::COLOR_ATTACHMENT),
        };
        let (image, blank) =
            (Image::flat(draw.framebuffer, 4 * channels), bytes_of((0..channels).map(|_| Draw::BLANK)));
        self.objects.image(self.commands, (image, format.unwrap_or_default()), usage, &blank).map(Held::Image)
    }

    /// Gives the colour attachments and the depth attachment.
    fn draw(&mut self, run: &Run, draw: &Draw, bound: &[Held]) -> VkResult<(Vec<Held>, Held)> {
        let (description, render_pass, commands) =
            (&self.compiled.description, self.compiled.render_pass, self.commands);
        let colours = description.colours.iter().map(|&format| self.attachment(draw, format));
        let colours = colours.collect::<VkResult<Vec<Held>>>()?;
        let depth = self.attachment(draw, description.has(Stage::Fragment).then_some(Format::DEPTH))?;
        let inputs = description.input_attachments.iter().flatten().map(|&(descriptor, ..)| &bound[descriptor]);
        let view = |held: &Held| if let Held::Image(image) = held { Some(image.view) } else { None };
        let views: Vec<_> = colours.iter().chain(inputs).chain([&depth]).filter_map(view).collect();
        let ([width, height], [x, y]) = (draw.framebuffer, draw.origin.map(|at| at as f32));
        let info = vk::FramebufferCreateInfo::default().render_pass(render_pass).attachments(&views);
        let made =
            unsafe { self.objects.device().create_framebuffer(&info.width(width).height(height).layers(1), None) };
        let framebuffer = self.objects.own(made, ash::Device::destroy_framebuffer)?;
        let buffers =
            draw.vertex_buffers.iter().map(|it| self.objects.buffer(vk::BufferUsageFlags::VERTEX_BUFFER, it, 1));
        let buffers = buffers.map(|mapped| Ok(mapped?.buffer)).collect::<VkResult<Vec<_>>>()?;

        self.prepare(vk::PipelineBindPoint::GRAPHICS, run);
        let (device, area, side) =
            (self.objects.device(), vk::Extent2D { width, height }.into(), Draw::VIEWPORT as f32);
        let begin =
            vk::RenderPassBeginInfo::default().render_pass(render_pass).framebuffer(framebuffer).render_area(area);
        unsafe {
            device.cmd_set_viewport(
                commands,
                0,
                &[vk::Viewport { x, y, width: side, height: side, min_depth: 0.0, max_depth: 1.0 }],
            );
            device.cmd_set_scissor(commands, 0, &[area]);
            if !buffers.is_empty() {
                device.cmd_bind_vertex_buffers(commands, 0, &buffers, &vec![0; buffers.len()]);
            }
            device.cmd_begin_render_pass(commands, &begin, vk::SubpassContents::INLINE);
            device.cmd_draw(commands, draw.vertices, 1, draw.first_vertex, draw.instance);
            device.cmd_end_render_pass(commands);
        }
        Ok((colours, depth))
    }
}
