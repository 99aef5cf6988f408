//! Buffers, images and samplers with their contents. Every image stays in the general layout.

use ash::prelude::VkResult;
use ash::vk;
use passproof_interp::image::{Address, Dim, Sampler};

use super::objects::Objects;
use crate::job::{Bytes, Format, Image, word};

/// A buffer that the host sees, for as long as its owner lives.
#[derive(Clone, Copy)]
pub(super) struct Mapped {
    pub buffer: vk::Buffer,
    start: *mut u8,
    len: usize,
}

impl Mapped {
    /// Its owner must be alive, and the device idle.
    pub unsafe fn contents(self) -> Bytes {
        Bytes::from(unsafe { std::slice::from_raw_parts(self.start, self.len) })
    }
}

/// An image, with the buffer through which its texels come and go.
#[derive(Clone, Copy)]
pub(super) struct Staged {
    image: vk::Image,
    pub view: vk::ImageView,
    pub staging: Mapped,
    shape: Image,
    aspect: vk::ImageAspectFlags,
}

impl Staged {
    fn regions(&self) -> Vec<vk::BufferImageCopy> {
        let region = |level| {
            let [width, height, depth] = self.shape.size_at(level);
            let part = vk::ImageSubresourceLayers::default().aspect_mask(self.aspect).mip_level(level);
            vk::BufferImageCopy::default()
                .buffer_offset(self.shape.bytes_before(level))
                .image_subresource(part.layer_count(self.shape.layers))
                .image_extent(vk::Extent3D { width, height, depth })
        };
        (0..self.shape.levels).map(region).collect()
    }

    pub fn read_back(&self, device: &ash::Device, commands: vk::CommandBuffer) {
        let (layout, buffer) = (vk::ImageLayout::GENERAL, self.staging.buffer);
        unsafe { device.cmd_copy_image_to_buffer(commands, self.image, layout, buffer, &self.regions()) };
    }
}

impl Objects {
    /// A buffer of `len` bytes that begins with `contents`.
    pub fn buffer(&mut self, usage: vk::BufferUsageFlags, contents: &[u8], len: usize) -> VkResult<Mapped> {
        let len = len.max(contents.len());
        let info = vk::BufferCreateInfo::default().size(len as u64).usage(usage);
        let buffer = self.own(unsafe { self.device().create_buffer(&info, None) }, ash::Device::destroy_buffer)?;
        let flags = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        let memory = self.allocate(unsafe { self.device().get_buffer_memory_requirements(buffer) }, flags)?;
        unsafe {
            self.device().bind_buffer_memory(buffer, memory, 0)?;
            let start = self.device().map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast::<u8>();
            start.write_bytes(0, len);
            start.copy_from_nonoverlapping(contents.as_ptr(), contents.len());
            Ok(Mapped { buffer, start, len })
        }
    }

    pub fn buffer_view(&mut self, buffer: vk::Buffer, format: Format) -> VkResult<vk::BufferView> {
        let info = vk::BufferViewCreateInfo::default().buffer(buffer).format(format.vk()).range(vk::WHOLE_SIZE);
        self.own(unsafe { self.device().create_buffer_view(&info, None) }, ash::Device::destroy_buffer_view)
    }

    /// An image that `commands` fill with `contents`.
    pub fn image(
        &mut self,
        commands: vk::CommandBuffer,
        (shape, format): (Image, Format),
        usage: vk::ImageUsageFlags,
        contents: &[u8],
    ) -> VkResult<Staged> {
        use vk::{ImageType, ImageViewType as View};
        let (ty, views) = match shape.dim {
            Dim::Buffer | Dim::Line => (ImageType::TYPE_1D, [View::TYPE_1D, View::TYPE_1D_ARRAY]),
            Dim::Plane => (ImageType::TYPE_2D, [View::TYPE_2D, View::TYPE_2D_ARRAY]),
            Dim::Volume => (ImageType::TYPE_3D, [View::TYPE_3D; 2]),
            Dim::Cube => (ImageType::TYPE_2D, [View::CUBE, View::CUBE_ARRAY]),
        };
        let [width, height, depth] = shape.size;
        let info = vk::ImageCreateInfo::default()
            .flags(if shape.dim == Dim::Cube { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() })
            .image_type(ty)
            .format(format.vk())
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(shape.levels)
            .array_layers(shape.layers)
            .samples(vk::SampleCountFlags::from_raw(shape.samples))
            .usage(usage | vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST);
        let image = self.own(unsafe { self.device().create_image(&info, None) }, ash::Device::destroy_image)?;
        let memory =
            self.allocate(unsafe { self.device().get_image_memory_requirements(image) }, Default::default())?;
        unsafe { self.device().bind_image_memory(image, memory, 0) }?;

        let aspect = if format == Format::DEPTH { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR };
        let whole = vk::ImageSubresourceRange::default()
            .aspect_mask(aspect)
            .level_count(shape.levels)
            .layer_count(shape.layers);
        let info = vk::ImageViewCreateInfo::default().image(image).view_type(views[usize::from(shape.arrayed)]);
        let info = info.format(format.vk()).subresource_range(whole);
        let view =
            self.own(unsafe { self.device().create_image_view(&info, None) }, ash::Device::destroy_image_view)?;
        let (usage, len) =
            (vk::BufferUsageFlags::TRANSFER_SRC | vk::BufferUsageFlags::TRANSFER_DST, shape.bytes_before(shape.levels));
        let texels = if contents.len() == shape.texel_bytes as usize {
            contents.repeat(len as usize / contents.len())
        } else {
            contents.to_vec()
        };
        let staged = Staged { image, view, staging: self.buffer(usage, &texels, len as usize)?, shape, aspect };

        let (device, layout) = (self.device(), vk::ImageLayout::GENERAL);
        let barrier = vk::ImageMemoryBarrier::default().image(image).subresource_range(whole).new_layout(layout);
        let barrier = barrier.dst_access_mask(vk::AccessFlags::TRANSFER_WRITE);
        let stages = [vk::PipelineStageFlags::TOP_OF_PIPE, vk::PipelineStageFlags::TRANSFER];
        unsafe {
            device.cmd_pipeline_barrier(commands, stages[0], stages[1], Default::default(), &[], &[], &[barrier]);
            if shape.samples == 1 {
                device.cmd_copy_buffer_to_image(commands, staged.staging.buffer, image, layout, &staged.regions());
            } else {
                // Nothing can be copied into a multisampled image.
                let colour =
                    vk::ClearColorValue { uint32: [0, 1, 2, 3].map(|index| word(contents, index).unwrap_or(0)) };
                device.cmd_clear_color_image(commands, image, layout, &colour, &[whole]);
            }
        }
        Ok(staged)
    }

    pub fn sampler(&mut self, sampler: Sampler, compares: bool) -> VkResult<vk::Sampler> {
        let (filter, levels) = if sampler.linear {
            (vk::Filter::LINEAR, vk::SamplerMipmapMode::LINEAR)
        } else {
            (vk::Filter::NEAREST, vk::SamplerMipmapMode::NEAREST)
        };
        let address = match sampler.address {
            Address::Repeat => vk::SamplerAddressMode::REPEAT,
            Address::Mirror => vk::SamplerAddressMode::MIRRORED_REPEAT,
            Address::Clamp => vk::SamplerAddressMode::CLAMP_TO_EDGE,
        };
        let info = vk::SamplerCreateInfo::default()
            .mag_filter(filter)
            .min_filter(filter)
            .mipmap_mode(levels)
            .address_mode_u(address)
            .address_mode_v(address)
            .address_mode_w(address)
            .compare_enable(compares)
            .compare_op(if sampler.greater { vk::CompareOp::GREATER } else { vk::CompareOp::LESS })
            .max_lod(vk::LOD_CLAMP_NONE);
        self.own(unsafe { self.device().create_sampler(&info, None) }, ash::Device::destroy_sampler)
    }
}
