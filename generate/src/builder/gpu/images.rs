//! The images of a program, the texels that are sure to be in them, and the queries about their shapes.

use passproof_interp::image::{Encoding, TexelFormat};
use passproof_ir::{Flags, IntOp, Op, Type, Value};
use smallvec::smallvec;
use spirv::{Decoration, Dim, ImageFormat, Op as Opcode, StorageClass};

use super::Values;
use super::descriptors::Descriptor;
use crate::builder::Builder;
use crate::builder::palette::with_sign;
use crate::{Features, odds};

/// Every one costs the interpreter the time to fill it.
const MOST_IMAGES: usize = 4;
/// An image has at least this many texels along each axis, layers, levels and samples.
const LEAST_EXTENT: u32 = 2;

/// The formats that every device has for storage images. SPIR-V numbers all others up to `R8ui`.
const USUAL_FORMATS: [ImageFormat; 13] = {
    use ImageFormat::*;
    [Rgba32f, Rgba16f, R32f, Rgba8, Rgba8Snorm, Rgba32i, Rgba16i, Rgba8i, R32i, Rgba32ui, Rgba16ui, Rgba8ui, R32ui]
};

#[derive(Default)]
pub(in crate::builder) struct Images {
    all: Vec<Image>,
    /// The one for plain sampling, the one for integers, which cannot be filtered, and the one that compares.
    pub(super) samplers: [Option<Descriptor>; 3],
    pub(super) acceleration_structure: Option<Descriptor>,
}

/// What an image is for. One that has two uses could make one of them undefined.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Usage {
    Colour,
    Depth,
    Attachment,
    /// A storage image that is only read.
    Source,
    Target,
    /// A storage image that all invocations update with this operation.
    Counter(passproof_ir::AtomicOp),
}

#[derive(Clone, Copy)]
pub(super) struct Image {
    /// It holds the image, or the image and its sampler.
    pub descriptor: Descriptor,
    pub ty: Type,
    pub usage: Usage,
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    pub channel: Type,
    pub format: ImageFormat,
}

impl Usage {
    fn is_sampled(self) -> bool {
        matches!(self, Usage::Colour | Usage::Depth)
    }
}

impl Image {
    /// How many numbers name a texel within a layer.
    pub fn axes(&self) -> u32 {
        match self.dim {
            Dim::Dim1D | Dim::DimBuffer => 1,
            Dim::Dim3D => 3,
            _ => 2,
        }
    }

    pub fn has_levels(&self) -> bool {
        self.usage.is_sampled() && !self.multisampled && self.dim != Dim::DimBuffer
    }
}

/// `None` for `Unknown`.
pub(super) fn texel_format(format: ImageFormat) -> Option<TexelFormat> {
    format!("{format:?}").parse().ok()
}

impl Builder<'_, '_> {
    /// An image for `usage` whose channels are floats or integers: one that the program has, or a new one.
    pub(super) fn image(&mut self, usage: Usage, floats: bool) -> Option<Image> {
        let fits = |image: &&Image| image.usage == usage && (image.channel == Type::F32) == floats;
        let earlier =
            self.choose.rotation(self.images.all.len()).map(|index| &self.images.all[index]).find(fits).copied();
        if self.images.all.len() == MOST_IMAGES || earlier.is_some() && !self.choose.chance(odds::ANOTHER_IMAGE) {
            return earlier;
        }
        self.new_image(usage, floats).inspect(|&image| self.images.all.push(image)).or(earlier)
    }

    fn draw_dim(&mut self, usage: Usage) -> Dim {
        match self.choose.below(8) {
            _ if usage == Usage::Attachment => Dim::DimSubpassData,
            // Each invocation has a texel of its own in a plane.
            _ if usage == Usage::Target && !self.is_alone() => Dim::Dim2D,
            0 | 1 if self.has(Features::LINE_IMAGES) => Dim::Dim1D,
            2 | 3 if self.has(Features::TEXEL_BUFFERS) && usage != Usage::Depth => Dim::DimBuffer,
            4 if usage != Usage::Depth => Dim::Dim3D,
            5 => Dim::DimCube,
            _ => Dim::Dim2D,
        }
    }

    /// A format, and whether its integers are signed.
    fn draw_format(&mut self, usage: Usage, floats: bool) -> (ImageFormat, bool) {
        let signed = !floats && self.sometimes(Features::SIGNED_TYPES, odds::EVEN);
        let suits = |&format: &ImageFormat| {
            texel_format(format)
                .is_some_and(|it| it.holds_floats() == floats && (it.encoding == Encoding::Signed) == signed)
        };
        let format = match usage {
            Usage::Counter(_) => Some(if signed { ImageFormat::R32i } else { ImageFormat::R32ui }),
            Usage::Colour | Usage::Depth | Usage::Attachment => None,
            _ if self.sometimes(Features::UNKNOWN_FORMATS, odds::EVEN) => None,
            _ if self.has(Features::EXTENDED_FORMATS) => {
                let numbers = self.choose.rotation(ImageFormat::R8ui as usize + 1);
                numbers.filter_map(|number| ImageFormat::from_u32(number as u32)).find(suits)
            }
            _ => self.choose.rotation(USUAL_FORMATS.len()).map(|index| USUAL_FORMATS[index]).find(suits),
        };
        (format.unwrap_or(ImageFormat::Unknown), signed)
    }

    fn new_image(&mut self, usage: Usage, floats: bool) -> Option<Image> {
        let (dim, (format, signed)) = (self.draw_dim(usage), self.draw_format(usage, floats));
        let channel = if floats { Type::F32 } else { with_sign(&mut self.module.types, Type::I32, signed) };
        let may_be_arrayed = match dim {
            Dim::Dim1D | Dim::Dim2D => usage != Usage::Target || self.is_alone(),
            Dim::DimCube => self.has(Features::CUBE_ARRAYS),
            _ => false,
        };
        let arrayed = may_be_arrayed && self.choose.chance(odds::ARRAYED_IMAGE);
        let multisampled =
            usage == Usage::Colour && dim == Dim::Dim2D && self.sometimes(Features::MULTISAMPLING, odds::EVEN);
        // glslang says whether an image holds depths, and DXC that it does not know.
        let depth = if self.choose.chance(odds::UNSTATED_DEPTH) { 2 } else { u32::from(usage == Usage::Depth) };
        let mut operands: Values = smallvec![channel.into()];
        let sampled = if usage.is_sampled() { 1 } else { 2 };
        operands.extend(
            [dim as u32, depth, arrayed.into(), multisampled.into(), sampled, format as u32].map(Value::Literal),
        );
        let ty = self.opaque_type(Opcode::TypeImage, &operands);

        let has_sampler = usage.is_sampled() && dim != Dim::DimBuffer;
        let is_combined = has_sampler && !self.sometimes(Features::SEPARATE_SAMPLERS, odds::SEPARATE_SAMPLER);
        let bound = if is_combined { self.sampled_type(ty) } else { ty };
        // Arrays of texel buffers and of attachments have capabilities of their own.
        let count =
            if matches!(dim, Dim::DimBuffer | Dim::DimSubpassData) { None } else { self.draw_descriptor_count() };
        let descriptor = self.descriptor(bound, StorageClass::UniformConstant, count)?;
        match usage {
            Usage::Attachment => {
                self.decorate(descriptor.global, Decoration::InputAttachmentIndex, &[self.images.all.len() as u32]);
            }
            Usage::Source => self.decorate(descriptor.global, Decoration::NonWritable, &[]),
            _ => {}
        }
        Some(Image { descriptor, ty, usage, dim, arrayed, multisampled, channel, format })
    }

    pub(super) fn sampled_type(&mut self, image: Type) -> Type {
        self.opaque_type(Opcode::TypeSampledImage, &[image.into()])
    }

    /// The image without any sampler.
    pub(super) fn bare_image(&mut self, image: &Image) -> Value {
        let handle = self.handle(image.descriptor, true);
        if image.descriptor.ty == image.ty {
            return handle;
        }
        let bare = self.foreign(Opcode::Image, Flags::empty(), image.ty, &[handle]);
        self.derived_from(bare, handle)
    }

    fn size_at(&mut self, image: &Image, handle: Value, level: Value) -> Value {
        let ty = self.with_lanes(Type::I32, image.axes() + u32::from(image.arrayed));
        match image.has_levels() {
            true => self.foreign(Opcode::ImageQuerySizeLod, Flags::empty(), ty, &[handle, level]),
            false => self.foreign(Opcode::ImageQuerySize, Flags::empty(), ty, &[handle]),
        }
    }

    pub(super) fn sample_number(&mut self) -> Value {
        self.bounded(Type::I32, LEAST_EXTENT)
    }

    /// The coordinates and the level of a texel that the image has. `handle` is needed to ask for its size.
    pub(super) fn texel_in(&mut self, image: &Image, handle: Option<Value>) -> [Value; 2] {
        let is_cube = image.dim == Dim::DimCube;
        let ty = self.with_lanes(Type::I32, image.axes() + u32::from(image.arrayed || is_cube));
        let varies_level = image.has_levels() && self.choose.chance(odds::FETCH_FROM_ANY_LEVEL);
        let level = if varies_level { self.bounded(Type::I32, LEAST_EXTENT) } else { self.word(0) };
        let may_ask = !is_cube && self.has(Features::IMAGE_QUERIES | Features::DIVISIONS);
        let coordinates = match handle {
            Some(handle) if may_ask => {
                let operands = [self.steering(ty), self.size_at(image, handle, level)];
                self.emit(Op::Int(IntOp::URem), ty, &operands)
            }
            _ if varies_level => self.bits(ty, 0),
            _ => self.bounded(ty, LEAST_EXTENT),
        };
        [coordinates, level]
    }

    pub fn image_query(&mut self, ty: Type) -> Option<Value> {
        let image = self.choose.try_pick(&self.images.all).filter(|image| image.usage != Usage::Attachment)?;
        let handle = self.bare_image(&image);
        let number = match self.choose.flip() {
            true if image.has_levels() => self.foreign(Opcode::ImageQueryLevels, Flags::empty(), Type::I32, &[handle]),
            true if image.multisampled => self.foreign(Opcode::ImageQuerySamples, Flags::empty(), Type::I32, &[handle]),
            _ => {
                let level = if image.has_levels() { self.bounded(Type::I32, LEAST_EXTENT) } else { self.word(0) };
                self.size_at(&image, handle, level)
            }
        };
        Some(self.fitted(number, ty))
    }
}
