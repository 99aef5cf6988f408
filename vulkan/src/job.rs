//! What a device is asked to do, and what comes back. It is plain data, so that the device can be in another process.

use ash::vk;
use passproof_interp::image::{Dim, Sampler};
use serde::{Deserialize, Serialize};
pub use serde_bytes::ByteBuf as Bytes;

/// One pipeline, which is compiled once, and any number of runs of it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Job {
    pub pipeline: Pipeline,
    pub runs: Vec<Run>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pipeline {
    /// A compute shader; a vertex and a geometry shader, which take points; or a vertex and a fragment shader, which take a triangle.
    pub shaders: Vec<Shader>,
    /// By `SpecId`. A boolean takes four bytes.
    pub constants: Vec<(u32, Bytes)>,
    pub bindings: Vec<Binding>,
    pub push_constant_bytes: u32,
    /// By location. Each has four 32-bit channels, and a vertex buffer of its own.
    pub attributes: Vec<(u32, Format)>,
    /// The colour attachment at each location, with four 32-bit channels.
    pub colours: Vec<Option<Format>>,
    /// For each index of an input attachment, which of a run's descriptors it is, with its format and samples.
    pub input_attachments: Vec<Option<(usize, Format, u32)>>,
    /// The size that subgroups must have, where the device would otherwise choose.
    pub subgroup: Option<u32>,
}

impl Pipeline {
    pub fn has(&self, stage: Stage) -> bool {
        self.shaders.iter().any(|shader| shader.stage == stage)
    }

    /// The binding and the element of each of a run's descriptors.
    pub fn slots(&self) -> impl Iterator<Item = (Binding, u32)> {
        self.bindings.iter().flat_map(|&binding| (0..binding.count).map(move |element| (binding, element)))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shader {
    pub stage: Stage,
    pub code: Bytes,
    pub entry: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Stage {
    Compute,
    Vertex,
    Geometry,
    Fragment,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Binding {
    pub set: u32,
    pub binding: u32,
    pub kind: Kind,
    pub count: u32,
    /// The one stage that sees it.
    pub stage: Stage,
}

/// Vulkan's types of descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
}

impl Kind {
    /// Whether a shader can write it.
    pub fn is_storage(self) -> bool {
        matches!(self, Kind::StorageImage | Kind::StorageTexelBuffer | Kind::StorageBuffer)
    }

    pub fn has_sampler(self) -> bool {
        matches!(self, Kind::Sampler | Kind::CombinedImageSampler)
    }
}

/// A `VkFormat`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Format(pub i32);

impl Format {
    pub const DEPTH: Format = Format(vk::Format::D32_SFLOAT.as_raw());

    /// Every uncompressed colour format of Vulkan 1.0, and the one for depths.
    pub(crate) fn all() -> impl Iterator<Item = Format> {
        (1..=vk::Format::B10G11R11_UFLOAT_PACK32.as_raw()).map(Format).chain([Format::DEPTH])
    }

    pub(crate) fn vk(self) -> vk::Format {
        vk::Format::from_raw(self.0)
    }

    /// Such as `R8G8_UNORM`.
    pub fn name(self) -> String {
        format!("{:?}", self.vk())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// One for each of [`Pipeline::slots`].
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Bytes,
    pub command: Command,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Descriptor {
    /// An image's texels come level by level, tightly packed. With just one texel, that is what the whole image holds.
    pub contents: Bytes,
    pub format: Format,
    pub image: Option<Image>,
    pub sampler: Option<Sampler>,
    /// Whether the sampler compares depths.
    pub compares: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Image {
    pub dim: Dim,
    pub arrayed: bool,
    pub size: [u32; 3],
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    pub texel_bytes: u32,
}

impl Image {
    /// A single plane.
    pub(crate) fn flat([width, height]: [u32; 2], texel_bytes: u32) -> Image {
        Image {
            dim: Dim::Plane,
            arrayed: false,
            size: [width, height, 1],
            layers: 1,
            levels: 1,
            samples: 1,
            texel_bytes,
        }
    }

    pub(crate) fn size_at(&self, level: u32) -> [u32; 3] {
        self.size.map(|size| (size >> level).max(1))
    }

    /// The bytes of the levels before `level`.
    pub(crate) fn bytes_before(&self, level: u32) -> u64 {
        let texels = (0..level).map(|level| self.size_at(level).into_iter().map(u64::from).product::<u64>());
        texels.sum::<u64>() * u64::from(self.layers * self.texel_bytes)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command {
    Dispatch([u32; 3]),
    Draw(Draw),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draw {
    pub first_vertex: u32,
    pub vertices: u32,
    pub instance: u32,
    /// One for each of [`Pipeline::attributes`].
    pub vertex_buffers: Vec<Bytes>,
    /// Where the viewport begins. It is [`Draw::VIEWPORT`] pixels square, and the framebuffer cuts it off.
    pub origin: [u32; 2],
    pub framebuffer: [u32; 2],
}

impl Draw {
    pub const VIEWPORT: u32 = 8;
    /// What each channel of each attachment holds at first. As a float it is a depth that no shader is likely to write.
    pub const BLANK: u32 = 0x3ec5_a7e3;
}

/// What one run leaves.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Results {
    /// The contents of each descriptor, or nothing for one that no shader can write.
    pub descriptors: Vec<Bytes>,
    /// One for each of [`Pipeline::colours`].
    pub colours: Vec<Bytes>,
    pub depths: Bytes,
}

/// The little-endian word at `index`.
pub(crate) fn word(bytes: &[u8], index: usize) -> Option<u32> {
    bytes.as_chunks().0.get(index).copied().map(u32::from_le_bytes)
}

pub(crate) fn bytes_of(words: impl IntoIterator<Item = u32>) -> Bytes {
    Bytes::from(words.into_iter().flat_map(u32::to_le_bytes).collect::<Vec<u8>>())
}
