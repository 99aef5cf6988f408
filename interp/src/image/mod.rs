//! Images and samplers. An image is a raw port whose words are its texels: level by level, and within a level by layer,
//! slice, row, column and sample. A texel holds the numbers that a shader sees, one word for each channel.

mod bounds;
mod format;
mod sample;

pub use format::{Encoding, TexelFormat};
pub(crate) use sample::Texture;
pub use sample::{Address, Query, Sampler, Sampling, SamplingOp};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Dim {
    Buffer,
    Line,
    Plane,
    Volume,
    /// Six layers for each cube.
    Cube,
}

impl Dim {
    /// How many numbers name a texel within a layer.
    pub fn axes(self) -> usize {
        match self {
            Dim::Buffer | Dim::Line => 1,
            Dim::Plane | Dim::Cube => 2,
            Dim::Volume => 3,
        }
    }

    /// How many numbers name a point to sample, its layer aside.
    pub fn coordinates(self) -> usize {
        if self == Dim::Cube { 3 } else { self.axes() }
    }
}

/// What a shader states of an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ImageType {
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    /// It is read and written texel by texel, and has one level.
    pub is_storage: bool,
    /// `Float`, `Signed` or `Unsigned`: how the shader sees a channel.
    pub channel: Encoding,
    /// Without one, the format of a storage image is an input.
    pub format: Option<TexelFormat>,
}

impl ImageType {
    /// The words of one texel. Only a buffer of 32-bit channels leaves out those that it lacks.
    pub fn texel_words(&self) -> u64 {
        match self.format {
            Some(format) if self.dim == Dim::Buffer && format.bits[0] == 32 => format.channels() as u64,
            _ => 4,
        }
    }

    /// A shape of `size` texels along each of its axes, with all that the type can have.
    pub fn shape(&self, size: [u32; 3]) -> Shape {
        let size = std::array::from_fn(|axis| match axis {
            _ if axis >= self.dim.axes() => 1,
            _ if self.dim == Dim::Cube => size[0],
            _ => size[axis],
        });
        let has_levels = !self.is_storage && !self.multisampled && self.dim != Dim::Buffer;
        Shape {
            size,
            layers: if self.dim == Dim::Cube { 6 } else { 1 } * if self.arrayed { 2 } else { 1 },
            levels: if has_levels { size.into_iter().max().unwrap_or(1).max(1).ilog2() + 1 } else { 1 },
            samples: if self.multisampled { 4 } else { 1 },
            format: self.format.unwrap_or(TexelFormat::full(self.channel)),
        }
    }

    /// The shape of an input that names none, and the largest that the interpreter makes by itself.
    pub fn usual_shape(&self) -> Shape {
        self.shape([4; 3])
    }
}

/// What an input says of an image beside its texels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    pub size: [u32; 3],
    pub layers: u32,
    pub levels: u32,
    pub samples: u32,
    pub format: TexelFormat,
}

impl Default for Shape {
    fn default() -> Shape {
        Shape { size: [1; 3], layers: 1, levels: 1, samples: 1, format: TexelFormat::full(Encoding::Float) }
    }
}

/// One number of a [`Shape`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Measure {
    Size(u8),
    Layers,
    Levels,
    Samples,
}

impl Shape {
    pub const MOST_LEVELS: u32 = 15;

    pub fn measure(&self, measure: Measure) -> u32 {
        match measure {
            Measure::Size(axis) => self.size[usize::from(axis) % 3],
            Measure::Layers => self.layers,
            Measure::Levels => self.levels,
            Measure::Samples => self.samples,
        }
    }

    pub fn size_at(&self, level: u32) -> [u32; 3] {
        self.size.map(|size| size.checked_shr(level).unwrap_or(0).max(1))
    }

    /// The texels in the levels before `level`.
    pub fn texels_before(&self, level: u32) -> u64 {
        let per_layer = |level| self.size_at(level).into_iter().map(u64::from).fold(1, u64::saturating_mul);
        let all = (0..level.min(Shape::MOST_LEVELS)).map(per_layer).fold(0, u64::saturating_add);
        all.saturating_mul(self.layers.into()).saturating_mul(self.samples.into())
    }

    pub fn bytes(&self) -> u64 {
        self.texels_before(self.levels).saturating_mul(16)
    }

    /// Whether an image of this type can have the shape.
    pub fn suits(&self, image: &ImageType) -> bool {
        let model = image.shape(self.size);
        let faces = if image.dim == Dim::Cube { 6 } else { 1 };
        self.size == model.size
            && self.size.iter().all(|size| (1..1 << Shape::MOST_LEVELS).contains(size))
            && (self.layers == faces || image.arrayed && self.layers > 0 && self.layers.is_multiple_of(faces))
            && (1..=model.levels).contains(&self.levels)
            && (self.samples == 1 || image.multisampled && self.samples.is_power_of_two() && self.samples <= 64)
    }

    /// The number of a texel's first sample.
    pub fn texel(&self, level: u32, layer: u32, [x, y, z]: [u32; 3]) -> u64 {
        let [width, height, depth] = self.size_at(level).map(u64::from);
        let place = ((u64::from(layer) * depth + u64::from(z)) * height + u64::from(y)) * width + u64::from(x);
        self.texels_before(level) + place * u64::from(self.samples)
    }
}

impl std::fmt::Display for ImageType {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let dim = ["buffer", "1D", "2D", "3D", "cube"][self.dim as usize];
        write!(f, "a {}{dim} image", if self.multisampled { "multisampled " } else { "" })?;
        f.write_str(if self.arrayed { " array" } else { "" })?;
        write!(f, " of {}", self.format.unwrap_or(TexelFormat::full(self.channel)))?;
        f.write_str(if self.is_storage { " for storage" } else { "" })
    }
}
