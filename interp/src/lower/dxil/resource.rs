//! What a resource is: as DXIL's kinds and component types say it, and as LLVM's target types do.

use passproof_ir::{Module, Type, TypeKind, Value};
use strum::FromRepr;

use crate::image::{Dim, Encoding, ImageType, TexelFormat};
use crate::lower::spirv::stated_image;

/// DXIL's classes of resource, by their numbers. Each has registers of its own.
#[derive(Clone, Copy, PartialEq, Eq, FromRepr)]
#[repr(u8)]
pub(super) enum Class {
    Read,
    Write,
    Constants,
    Sampler,
}

/// DXIL's `ResourceKind`.
#[derive(Clone, Copy, PartialEq, Eq, FromRepr)]
#[repr(u8)]
enum Kind {
    Texture1D = 1,
    Texture2D,
    Texture2DMs,
    Texture3D,
    TextureCube,
    Texture1DArray,
    Texture2DArray,
    Texture2DMsArray,
    TextureCubeArray,
    TypedBuffer,
    RawBuffer,
    StructuredBuffer,
    CBuffer,
    Sampler,
}

/// DXIL's `ComponentType`.
#[derive(Clone, Copy, FromRepr)]
#[repr(u8)]
enum Component {
    I1 = 1,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
    SNormF16,
    UNormF16,
    SNormF32,
    UNormF32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Layout {
    /// Nothing that an operation with a model can access.
    Unknown,
    /// An array of any length. A stride of one means that it is addressed by bytes.
    Elements {
        stride: u32,
        element: Option<Type>,
    },
    /// At least this many bytes, as a constant buffer has.
    Block {
        size: u32,
        contents: Option<Type>,
    },
    /// With how many channels the shader sees.
    Texels {
        image: ImageType,
        channels: u8,
    },
    Sampler,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Format {
    pub layout: Layout,
    pub is_writable: bool,
    pub is_coherent: bool,
    /// Overlapping fragments access it in the order of their primitives.
    pub is_ordered: bool,
}

impl Format {
    pub fn new(layout: Layout, is_writable: bool) -> Format {
        Format { layout, is_writable, is_coherent: false, is_ordered: false }
    }

    /// Before anything but the class is known.
    pub fn of_class(class: Class) -> Format {
        Format::new(if class == Class::Sampler { Layout::Sampler } else { Layout::Unknown }, class == Class::Write)
    }

    /// From the two words of DXC's `ResourceProperties`.
    pub fn of_properties([basic, detail]: [u32; 2], is_writable: bool) -> Format {
        let [component, channels, ..] = detail.to_le_bytes();
        let [is_view, is_ordered, is_coherent] = [12, 13, 14].map(|bit| basic >> bit & 1 == 1);
        let is_writable = is_writable || is_view;
        let layout = Layout::of_kind(basic as u8, is_writable, detail, component, channels);
        Format { layout, is_writable, is_coherent, is_ordered }
    }

    /// Of a `target("dx.…")` or `target("spirv.…")` handle.
    pub fn of_type(module: &Module, handle: Type) -> Option<Format> {
        use Value::Literal;
        let types = &module.types;
        let elements = |element, bytes: u64| {
            Some(Layout::Elements { stride: bytes.try_into().ok().filter(|&it| it > 0)?, element: Some(element) })
        };
        let (layout, writable) = match target_type(module, handle)? {
            ("dx.Sampler" | "spirv.Sampler", _) => (Layout::Sampler, 0),
            ("dx.CBuffer", &[Value::Type(contents), ..]) => (Layout::block(module, contents)?, 0),
            ("dx.RawBuffer" | "dx.TypedBuffer", &[Value::Type(element), Literal(writable), ..]) => {
                (elements(element, types.size(element)).unwrap_or(Layout::Unknown), writable)
            }
            (
                "dx.Texture" | "dx.MSTexture",
                &[Value::Type(texel), Literal(writable), _, Literal(signed), Literal(kind)],
            ) if types.bits(types.scalar(texel)) <= 32 => {
                let component = match channel(module, types.scalar(texel), signed != 0)? {
                    Encoding::Signed => Component::I32,
                    Encoding::Unsigned => Component::U32,
                    _ => Component::F32,
                };
                let channels = types.leaf_count(texel).min(4) as u8;
                (Layout::of_kind(kind as u8, writable != 0, 0, component as u8, channels), writable)
            }
            ("spirv.VulkanBuffer", &[Value::Type(contents), _, Literal(writable)]) => match types.kind(contents) {
                // The back end leaves no padding after a vector of three.
                TypeKind::Array { element, len: 0, .. } => (elements(element, types.bits(element) / 8)?, writable),
                _ => (Layout::block(module, contents)?, writable),
            },
            (name @ ("spirv.Image" | "spirv.SignedImage"), &[Value::Type(scalar), ref rest @ ..]) => {
                let literals: Vec<u32> = rest.iter().map_while(|it| it.literal()).collect();
                let channel = channel(module, scalar, name == "spirv.SignedImage")?;
                let image = stated_image(channel, *literals.first_chunk()?).ok()?;
                (Layout::Texels { image, channels: 4 }, image.is_storage.into())
            }
            (name, &[_, Literal(writable), ..]) if name.starts_with("dx.") => (Layout::Unknown, writable),
            _ => return None,
        };
        let is_ordered = matches!(
            target_type(module, handle)?,
            ("dx.RawBuffer" | "dx.TypedBuffer" | "dx.Texture", [_, _, Literal(1), ..])
        );
        Some(Format { is_ordered, ..Format::new(layout, writable != 0) })
    }

    pub fn class(self) -> Class {
        match self.layout {
            Layout::Sampler => Class::Sampler,
            Layout::Block { .. } => Class::Constants,
            _ if self.is_writable => Class::Write,
            _ => Class::Read,
        }
    }
}

impl Layout {
    /// `size` is a stride, or the size of a constant buffer.
    pub fn of_kind(kind: u8, is_writable: bool, size: u32, component: u8, channels: u8) -> Layout {
        use Kind::*;
        let (Some(kind), channels) = (Kind::from_repr(kind), channels.clamp(1, 4)) else { return Layout::Unknown };
        let dim = match kind {
            RawBuffer => return Layout::Elements { stride: 1, element: None },
            StructuredBuffer if size == 0 => return Layout::Unknown,
            StructuredBuffer => return Layout::Elements { stride: size, element: None },
            CBuffer => return Layout::Block { size, contents: None },
            Sampler => return Layout::Sampler,
            TypedBuffer => Dim::Buffer,
            Texture1D | Texture1DArray => Dim::Line,
            Texture2D | Texture2DArray | Texture2DMs | Texture2DMsArray => Dim::Plane,
            Texture3D => Dim::Volume,
            TextureCube | TextureCubeArray => Dim::Cube,
        };
        let (channel, is_word) = match Component::from_repr(component).unwrap_or(Component::F32) {
            Component::I64 | Component::U64 | Component::F64 if dim == Dim::Buffer => {
                return Layout::Elements { stride: 8 * u32::from(channels), element: None };
            }
            Component::I64 | Component::U64 | Component::F64 => return Layout::Unknown,
            Component::I32 => (Encoding::Signed, true),
            Component::I1 | Component::U32 => (Encoding::Unsigned, true),
            Component::F32 => (Encoding::Float, true),
            Component::I16 => (Encoding::Signed, false),
            Component::U16 => (Encoding::Unsigned, false),
            _ => (Encoding::Float, false),
        };
        // DXIL states no format, so it is an input. But a buffer of fewer than four words to an element is taken as it is.
        let bits = [0, 1, 2, 3].map(|index| if index < channels { 32 } else { 0 });
        let is_packed = dim == Dim::Buffer && is_word && channels < 4;
        let image = ImageType {
            dim,
            arrayed: matches!(kind, Texture1DArray | Texture2DArray | Texture2DMsArray | TextureCubeArray),
            multisampled: matches!(kind, Texture2DMs | Texture2DMsArray),
            is_storage: is_writable,
            channel,
            format: is_packed.then_some(TexelFormat { bits, encoding: channel }),
        };
        Layout::Texels { image, channels }
    }

    pub fn block(module: &Module, contents: Type) -> Option<Layout> {
        Some(match target_type(module, contents) {
            Some((_, &[_, Value::Literal(size), ..])) => Layout::Block { size, contents: None },
            _ => Layout::Block { size: module.types.size(contents).try_into().ok()?, contents: Some(contents) },
        })
    }
}

/// How a shader sees a channel of this type.
fn channel(module: &Module, scalar: Type, is_signed: bool) -> Option<Encoding> {
    match module.types.kind(scalar) {
        TypeKind::Float { bits: ..=32, .. } => Some(Encoding::Float),
        TypeKind::Int { bits: ..=32, .. } => Some(if is_signed { Encoding::Signed } else { Encoding::Unsigned }),
        _ => None,
    }
}

/// The name and the parameters of a `target(…)` type.
pub(super) fn target_type(module: &Module, ty: Type) -> Option<(&str, &[Value])> {
    let TypeKind::Opaque(note) = module.types.kind(ty) else { return None };
    let &[Value::Text(name), ref parameters @ ..] = module.notes.operands(note) else { return None };
    Some((&module.symbols[name], parameters))
}
