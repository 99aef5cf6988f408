//! The descriptors of a shader, and the ports that fill them.

use passproof_interp::concrete::Inputs;
use passproof_interp::image::{Dim, Encoding, ImageType, Sampler, Shape, TexelFormat};
use passproof_interp::interface::{Interface, Key, PortId};
use passproof_interp::reflection::{SAMPLER_CLASS, image_type, opaque_type};
use passproof_ir::{Global, Module, TypeKind};
use spirv::{Decoration, Op, StorageClass};

use super::texels::{pack, steady, texel_bytes, unpack, vulkan_format};
use super::usage::Sampling;
use super::{Observed, ordinary, words_of};
use crate::job::{Binding, Bytes, Descriptor, Format, Image, Kind, Stage};
use crate::support::{Support, Unfit, cannot_run, require, within};

/// The side of an input attachment, which no framebuffer exceeds.
pub(super) const ATTACHMENT_SIDE: u32 = 8;

pub(super) struct Resource {
    pub binding: Binding,
    image: Option<ImageType>,
    sampling: Sampling,
    /// The index of its first element among the input attachments.
    pub attachment: Option<u32>,
    /// The bytes of a buffer that no port fills.
    least_size: usize,
    /// For each element, the port of its contents and that of its sampler. Code that never runs has none.
    ports: Vec<[Option<PortId>; 2]>,
}

impl Resource {
    /// `None` for a variable that takes no descriptor.
    pub fn of(
        module: &Module,
        global: Global,
        (stage, sampling): (Stage, Sampling),
        interface: &Interface,
    ) -> Result<Option<Resource>, Unfit> {
        use StorageClass::{StorageBuffer, Uniform, UniformConstant};
        let (data, types) = (&module[global], &module.types);
        let Some(class @ (Uniform | UniformConstant | StorageBuffer)) = data.space.storage_class() else {
            return Ok(None);
        };
        let stated = |decoration| module.notes.decoration_literal(data.notes, None, decoration);
        let (Some(set), Some(binding)) = (stated(Decoration::DescriptorSet), stated(Decoration::Binding)) else {
            return cannot_run("a resource with no set or no binding");
        };
        let elements = interface.ports.iter().filter_map(|port| match port.key {
            Key::Resource { set: its_set, binding: its_binding, index, .. }
                if (its_set, its_binding) == (set, binding) =>
            {
                Some(index + 1)
            }
            _ => None,
        });
        let (ty, count) = match types.kind(data.ty) {
            TypeKind::Array { element, len, .. } => (element, u32::try_from(len).unwrap_or(u32::MAX)),
            TypeKind::RuntimeArray { element } => (element, elements.max().unwrap_or(1)),
            _ => (data.ty, 1),
        };
        within("elements in an array of descriptors", count.into(), 1 << 10)?;
        let (image, attachment) = (image_type(module, ty).ok(), stated(Decoration::InputAttachmentIndex));
        let is_block = module.notes.decoration(types.notes(ty), None, Decoration::Block).is_some();
        let kind = match (opaque_type(module, ty).map(|(op, _)| op), image) {
            (None, _) if class == Uniform && is_block => Kind::UniformBuffer,
            (None, _) if class != UniformConstant => Kind::StorageBuffer,
            (Some(Op::TypeSampler), _) => Kind::Sampler,
            (_, Some(_)) if attachment.is_some() => Kind::InputAttachment,
            (_, Some(ImageType { dim: Dim::Buffer, is_storage: true, .. })) => Kind::StorageTexelBuffer,
            (_, Some(ImageType { dim: Dim::Buffer, .. })) => Kind::UniformTexelBuffer,
            (_, Some(ImageType { is_storage: true, multisampled: true, .. })) => {
                return cannot_run("a multisampled storage image");
            }
            (_, Some(ImageType { is_storage: true, .. })) => Kind::StorageImage,
            (Some(Op::TypeSampledImage), Some(_)) => Kind::CombinedImageSampler,
            (_, Some(_)) => Kind::SampledImage,
            _ => return cannot_run("this type of resource"),
        };
        let ports = (0..count)
            .map(|index| [0, SAMPLER_CLASS].map(|class| interface.find(&Key::Resource { class, set, binding, index })));
        Ok(Some(Resource {
            binding: Binding { set, binding, kind, count, stage },
            image,
            sampling,
            attachment,
            least_size: if image.is_some() { 16 } else { types.size(ty).clamp(16, 1 << 16) as usize },
            ports: ports.collect(),
        }))
    }

    /// Takes in another variable at the same binding. HLSL reads the two parts of a combined image and sampler so.
    pub fn share_with(&mut self, other: Resource) -> Result<(), Unfit> {
        let is_part = |kind| matches!(kind, Kind::Sampler | Kind::SampledImage | Kind::CombinedImageSampler);
        let (ours, theirs) = (self.binding, other.binding);
        if ours != theirs {
            if !is_part(ours.kind) || !is_part(theirs.kind) || ours.count != theirs.count {
                return cannot_run("one binding with two types of descriptor");
            }
            self.binding.kind = Kind::CombinedImageSampler;
        }
        self.image = self.image.or(other.image);
        self.sampling.with_comparison |= other.sampling.with_comparison;
        self.sampling.without_comparison |= other.sampling.without_comparison;
        self.sampling.unfiltered |= other.sampling.unfiltered;
        Ok(())
    }

    /// The format and the samples of an input attachment.
    pub fn attachment_format(&self) -> (Format, u32) {
        let shape = self.image.map(|image| image.usual_shape()).unwrap_or_default();
        (vulkan_format(shape.format), shape.samples)
    }

    fn is_depth(&self) -> bool {
        self.image.is_some() && self.sampling.with_comparison
    }

    pub fn check(&self, interface: &Interface, support: &Support) -> Result<(), Unfit> {
        if self.binding.kind == Kind::UniformBuffer {
            let largest = self.ports.iter().filter_map(|&[port, _]| Some(interface[port?].size)).max();
            within("bytes in a uniform buffer", largest.unwrap_or(0), support.limits.uniform_buffer_bytes)?;
        }
        if self.binding.kind.has_sampler() && self.sampling.with_comparison && self.sampling.without_comparison {
            return cannot_run("a sampler that is used both with and without a depth comparison");
        }
        // The interpreter allows for no coarser samplers.
        require(!self.binding.kind.has_sampler() || support.sub_texel_bits >= 8, || {
            "8 bits of sub-texel precision".to_owned()
        })?;
        let Some(image) = self.image else { return Ok(()) };
        let format = if self.is_depth() { Format::DEPTH } else { vulkan_format(image.usual_shape().format) };
        let is_there = match (self.binding.kind, support.format(format)) {
            (Kind::StorageImage, it) => it.storage,
            (Kind::StorageTexelBuffer, it) => it.storage_texels,
            (Kind::UniformTexelBuffer, it) => it.uniform_texels,
            (_, it) => it.sampled,
        };
        require(is_there, || format!("the format {} for a {:?}", format.name(), self.binding.kind))
    }

    /// Changes the inputs to the nearest that a device can be given.
    pub fn adapt(&self, interface: &Interface, inputs: &mut Inputs, support: &Support) {
        let can_filter = support.format(vulkan_format(TexelFormat::full(Encoding::Float))).filtered;
        for &[contents, sampler] in &self.ports {
            if let Some(port) = sampler.filter(|_| self.sampling.unfiltered || !can_filter) {
                let nearest = Sampler { linear: false, ..inputs.sampler(port) };
                inputs.samplers.retain(|&(other, _)| other != port);
                inputs.samplers.push((port, nearest));
            }
            let Some(port) = contents else { continue };
            let Some(image) = self.image else { continue };
            let (leaves, format) = (inputs.leaves(interface, port), inputs.shape(interface, port).format);
            let words = image.texel_words() as usize;
            for (position, leaf) in leaves.clone().enumerate() {
                for lane in 0..inputs.values.lanes() {
                    let from = if image.multisampled { leaves.start + position % words } else { leaf };
                    let word = inputs.values.row(from)[lane] as u32;
                    // A texture unit need keep no NaN and no denormal.
                    let word = if format.holds_floats() { ordinary(word) } else { word };
                    let word = match position % words {
                        0 if self.is_depth() => f32::from_bits(word).abs().fract().to_bits(),
                        channel if self.is_depth() => f32::from(channel == 3).to_bits(),
                        channel => format
                            .kept(channel, word)
                            .map(
                                |kept| {
                                    if format.holds_floats() { steady(format, channel, ordinary(kept)) } else { kept }
                                },
                            )
                            .unwrap_or(0),
                    };
                    inputs.values.row_mut(leaf)[lane] = word.into();
                }
            }
        }
    }

    fn shape(&self, interface: &Interface, inputs: &Inputs, port: Option<PortId>) -> Option<(ImageType, Shape)> {
        self.image.map(|image| (image, port.map_or_else(|| image.usual_shape(), |port| inputs.shape(interface, port))))
    }

    /// Appends a descriptor for each element.
    pub fn describe(&self, interface: &Interface, inputs: &Inputs, lane: usize, descriptors: &mut Vec<Descriptor>) {
        for &[port, sampler] in &self.ports {
            let words = port.map(|port| words_of(interface, inputs, port, lane)).unwrap_or_default();
            let mut descriptor = match self.shape(interface, inputs, port) {
                Some((image, shape)) => self.texels(image, shape, words),
                None => {
                    let size =
                        port.and_then(|port| inputs.sizes[port.index()]).map_or(self.least_size, |size| size as usize);
                    // A device may read a uniform buffer in whole rows, and takes a part of one to be out of bounds.
                    let size =
                        size.max(1).next_multiple_of(if self.binding.kind == Kind::UniformBuffer { 16 } else { 1 });
                    let mut contents = crate::job::bytes_of(words);
                    contents.resize(size, 0);
                    Descriptor { contents, ..Descriptor::default() }
                }
            };
            if self.binding.kind.has_sampler() {
                descriptor.sampler =
                    Some(sampler.map_or(Sampler { linear: false, ..Sampler::default() }, |port| inputs.sampler(port)));
                descriptor.compares = self.sampling.with_comparison;
            }
            descriptors.push(descriptor);
        }
    }

    fn texels(&self, ty: ImageType, shape: Shape, mut words: Vec<u32>) -> Descriptor {
        let stored = if self.is_depth() { TexelFormat { bits: [32, 0, 0, 0], ..shape.format } } else { shape.format };
        let Shape { size, layers, levels, samples, .. } = shape;
        let mut image = Image {
            dim: ty.dim,
            arrayed: ty.arrayed,
            size,
            layers,
            levels,
            samples,
            texel_bytes: texel_bytes(stored) as u32,
        };
        // Each fragment reads its own texel of an input attachment, and to the interpreter that is the first.
        if self.attachment.is_some() {
            image.size = [ATTACHMENT_SIDE, ATTACHMENT_SIDE, 1];
        }
        let per_texel = ty.texel_words() as usize;
        if self.attachment.is_some() || ty.multisampled || words.len() < per_texel {
            words.resize(per_texel, 0);
        }
        let mut contents = Bytes::new();
        words.chunks_exact(per_texel).for_each(|texel| pack(stored, texel.iter().copied(), &mut contents));
        let format = if self.is_depth() { Format::DEPTH } else { vulkan_format(stored) };
        Descriptor { contents, format, image: (ty.dim != Dim::Buffer).then_some(image), ..Descriptor::default() }
    }

    /// `results` has the contents of its elements after a run.
    pub fn observe(&self, results: &[Bytes], observed: &mut Observed) {
        let Observed { interface, inputs, .. } = *observed;
        for (port, bytes) in self.ports.iter().zip(results).filter_map(|(&[port, _], bytes)| Some((port?, bytes))) {
            let leaves = inputs.leaves(interface, port);
            let Some((image, shape)) = self.shape(interface, inputs, Some(port)) else {
                let words =
                    bytes.chunks(4).map(|word| word.iter().rev().fold(0, |all, &byte| all << 8 | u32::from(byte)));
                let is_storage = self.binding.kind.is_storage();
                leaves.zip(words).take_while(|_| is_storage).for_each(|(leaf, word)| observed.set(leaf, Some(word)));
                continue;
            };
            for (first, texel) in
                leaves.step_by(image.texel_words() as usize).zip(bytes.chunks_exact(texel_bytes(shape.format)))
            {
                (first..).zip(unpack(shape.format, texel)).for_each(|(leaf, word)| observed.set(leaf, Some(word)));
            }
        }
    }
}
