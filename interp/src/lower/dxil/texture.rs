//! Operations on textures and typed buffers. An operand that the kind of texture does not use is ignored, whatever it is.

use passproof_ir::{AtomicOp, Environment, Type, TypeKind};

use super::resource::{Format, Layout};
use super::{Action, Call};
use crate::image::{Dim, Encoding, Measure, SamplingOp};
use crate::lower::memory::Manner;
use crate::lower::subgroup::Slots;
use crate::lower::texture::{Detail, Image, Texel};
use crate::lower::{Lowering, Result};
use crate::primitive::{Binary, Test};
use crate::program::{Preset, Scalar, Slot, Span};

#[derive(Clone, Copy)]
pub(super) struct Texture {
    pub image: Image,
    /// How many the shader sees.
    pub channels: usize,
}

/// Names one texel of a texture.
#[derive(Clone)]
pub(super) struct Address {
    pub texture: Texture,
    /// Along each axis, and then the layer.
    pub coordinates: Slots,
    /// The level, or the sample of a multisampled texture.
    pub level: Option<Slot>,
    pub offset: Slots,
}

/// What some operands of a sampling call are, in the order in which it has them.
#[derive(Clone, Copy)]
pub(super) enum Part {
    /// These three are spread over so many operands, each a scalar or a vector.
    Point(usize),
    Offset(usize),
    Gradient(usize),
    /// The level of detail, or a bias on it.
    Lod,
    Clamp,
    Reference,
    Channel,
}

pub(super) struct Sample {
    texture: Texture,
    sampler: Scalar,
    op: SamplingOp,
    detail: Detail,
    point: Slots,
    offset: Slots,
    gradients: Vec<Slots>,
    lod: Option<Slot>,
    clamp: Option<Slot>,
    reference: Option<Slot>,
    /// The first word of the result that the call gives.
    first_word: usize,
}

pub(super) enum TextureOp {
    Load(Address),
    /// A lane that is missing is undefined.
    Store(Address, Vec<Option<Slot>>),
    Atomic(Address, AtomicOp, Option<Slot>, Span),
    Sample(Box<Sample>),
    /// The size of a level, and then the number of levels or samples, which DXC has in the fourth place.
    Dimensions {
        texture: Texture,
        level: Option<Slot>,
        is_padded: bool,
    },
}

impl Call<'_, '_> {
    pub(super) fn texture(self) -> Option<Texture> {
        let Format { layout: Layout::Texels { image, channels }, .. } = self.format(0)? else { return None };
        Some(Texture { image: Image { handle: self.handle(0)?, ty: image }, channels: channels.into() })
    }

    /// The leaves of `count` operands from `first` on, if all are floats or all are integers as `are_floats` says.
    pub(super) fn leaves(self, first: usize, count: usize, are_floats: bool) -> Option<Slots> {
        let (types, mut leaves) = (&self.lowering.module.types, Slots::new());
        for operand in first..first + count {
            let ty = self.ty(operand)?;
            if are_floats { types.float_bits(ty) } else { types.int_bits(ty) }?;
            leaves.extend(self.lowering.code.slots(self.operation.args[operand]));
        }
        Some(leaves)
    }

    /// The offsets along the axes of a texture. One that is `undef` is left out, or is the zero that slot 0 holds.
    pub(super) fn offset(self, texture: Texture, first: usize, count: usize) -> Option<Slots> {
        let mut offset = Slots::new();
        for operand in first..first + count {
            let leaves = self.leaves(operand, 1, false)?;
            if !self.is_undefined(operand) {
                offset.resize(offset.len().max(operand - first), Slot(0));
                offset.extend(leaves);
            }
        }
        offset.truncate(if texture.image.ty.dim == Dim::Cube { 0 } else { texture.image.ty.dim.axes() });
        Some(offset)
    }

    /// The texel whose coordinates are the `count` operands from `first` on.
    pub(super) fn address(self, first: usize, count: usize) -> Option<Address> {
        let (texture, mut coordinates) = (self.texture()?, self.leaves(first, count, false)?);
        let ty = texture.image.ty;
        let needed = ty.dim.axes() + usize::from(ty.arrayed || ty.dim == Dim::Cube);
        coordinates.truncate(needed);
        (coordinates.len() == needed).then_some(Address { texture, coordinates, level: None, offset: Slots::new() })
    }

    /// A load at `address`, from the level or sample that one operand names, moved by `offsets` operands from `offset` on.
    pub(super) fn load_texel(
        self,
        address: Address,
        level: usize,
        (offset, offsets): (usize, usize),
    ) -> Option<Action> {
        let ty = address.texture.image.ty;
        let level = if ty.multisampled || !ty.is_storage { Some(self.int(level)?) } else { None };
        let offset = self.offset(address.texture, offset, offsets)?;
        Some(Action::Texture(TextureOp::Load(Address { level, offset, ..address })))
    }

    /// A store of the lanes that `mask` has, of `count` operands from `first` on.
    pub(super) fn store_texel(self, address: Address, first: usize, count: usize, mask: u64) -> Option<Action> {
        let lanes = self.leaves(first, count, address.texture.image.ty.channel == Encoding::Float)?;
        let lanes = (0..4).zip(lanes).map(|(position, lane)| (mask >> position & 1 == 1).then_some(lane));
        Some(Action::Texture(TextureOp::Store(address, lanes.collect())))
    }

    /// The texture and the sampler are the first two operands, and `parts` follow.
    pub(super) fn sample(self, op: SamplingOp, detail: Detail, parts: &[Part]) -> Option<Sample> {
        let (texture, sampler) = (self.texture()?, self.handle(1)?);
        let ty = texture.image.ty;
        if self.format(1)?.layout != Layout::Sampler || ty.is_storage || ty.multisampled || ty.dim == Dim::Buffer {
            return None;
        }
        let (point, offset, gradients) = Default::default();
        let (lod, clamp, reference) = (None, None, None);
        let mut sample =
            Sample { texture, sampler, op, detail, point, offset, gradients, lod, clamp, reference, first_word: 0 };
        let floats = |first, count, needed| Some(Slots::from_slice(self.leaves(first, count, true)?.get(..needed)?));
        let mut next = 2;
        for &part in parts {
            match part {
                Part::Point(count) => {
                    let has_layer = ty.arrayed && op != SamplingOp::Lod;
                    sample.point = floats(next, count, ty.dim.coordinates() + usize::from(has_layer))?;
                }
                Part::Offset(count) => sample.offset = self.offset(texture, next, count)?,
                Part::Gradient(count) => sample.gradients.push(floats(next, count, ty.dim.coordinates())?),
                Part::Lod => sample.lod = Some(floats(next, 1, 1)?[0]),
                Part::Clamp if self.is_undefined(next) => {}
                Part::Clamp => sample.clamp = Some(floats(next, 1, 1)?[0]),
                Part::Reference => sample.reference = Some(floats(next, 1, 1)?[0]),
                Part::Channel => sample.op = SamplingOp::Gather(self.constant(next).filter(|&it| it < 4)? as u8),
            }
            next += if let Part::Point(count) | Part::Offset(count) | Part::Gradient(count) = part { count } else { 1 };
        }
        // A comparison sees only the first channel.
        (sample.reference.is_none() || !matches!(sample.op, SamplingOp::Gather(1..))).then_some(sample)
    }
}

impl Sample {
    pub(super) fn action(self) -> Action {
        Action::Texture(TextureOp::Sample(Box::new(self)))
    }

    /// Of a query of the level of detail.
    pub(super) fn clamped(self, is_clamped: bool) -> Action {
        Sample { first_word: usize::from(!is_clamped), ..self }.action()
    }
}

impl Lowering<'_> {
    pub(super) fn texture(&mut self, op: TextureOp, ty: Type) -> Result<Span> {
        match op {
            TextureOp::Load(address) => {
                let words = self.fetch(&address)?;
                self.texel_result(&words, address.texture.image.ty.channel, ty)
            }
            TextureOp::Store(address, lanes) => self.put(&address, &lanes).map(|()| Span::default()),
            TextureOp::Atomic(address, op, expected, value) => {
                let texel = self.texel_at(&address);
                self.texel_atomic(address.texture.image, texel, op, expected, value)
            }
            TextureOp::Sample(sample) => {
                let words = self.sampled_words(&sample);
                self.texel_result(&words[sample.first_word..], sample.texture.image.ty.channel, ty)
            }
            TextureOp::Dimensions { texture: Texture { image, .. }, level, is_padded } => {
                let has_levels = !image.ty.is_storage && !image.ty.multisampled && image.ty.dim != Dim::Buffer;
                let level = match level {
                    Some(level) if has_levels => self.code.resize(false, level, 32),
                    _ => self.code.constant(32, 0),
                };
                let mut numbers = self.image_size(image, level);
                while is_padded && numbers.len() < 3 {
                    numbers.push(self.code.preset(32, Preset::Undef));
                }
                numbers.push(match has_levels {
                    true => self.measure(image, Measure::Levels),
                    false if image.ty.multisampled => self.measure(image, Measure::Samples),
                    false => self.code.preset(32, Preset::Undef),
                });
                Ok(self.code.value(numbers.into_iter().take(self.module.types.leaf_count(ty) as usize)))
            }
        }
    }

    fn offset_words(&mut self, offset: &[Slot]) -> [Slot; 3] {
        let zero = self.code.constant(32, 0);
        [0, 1, 2].map(|axis| offset.get(axis).map_or(zero, |&it| self.code.resize(true, it, 32)))
    }

    pub(super) fn texel_at(&mut self, address: &Address) -> Texel {
        let ty = address.texture.image.ty;
        let (mut texel, offset) = (self.texel(ty, &address.coordinates), self.offset_words(&address.offset));
        texel.place = [0, 1, 2].map(|axis| self.code.binary(Binary::Add, texel.place[axis], offset[axis]));
        if let Some(level) = address.level {
            *(if ty.multisampled { &mut texel.sample } else { &mut texel.level }) = self.code.resize(false, level, 32);
        }
        texel
    }

    pub(super) fn fetch(&mut self, address: &Address) -> Result<[Slot; 4]> {
        let (image, texel) = (address.texture.image, self.texel_at(address));
        let manner = Manner { scope: self.resource_scope(image.handle), ..Manner::PLAIN };
        self.read_texel(image, texel, self.rules.environment != Environment::Vulkan, manner)
    }

    pub(super) fn put(&mut self, address: &Address, lanes: &[Option<Slot>]) -> Result<()> {
        let (Texture { image, channels }, texel) = (address.texture, self.texel_at(address));
        // DXC fills the lanes that the shader does not see as it likes.
        let words = [0, 1, 2, 3].map(|index| match lanes.get(index) {
            _ if index >= channels => self.code.constant(32, 0),
            Some(&Some(lane)) => self.texel_word(lane, image.ty.channel),
            _ => self.code.preset(32, Preset::Undef),
        });
        let manner = Manner { scope: self.resource_scope(image.handle), ..Manner::PLAIN };
        self.write_texel(image, texel, words, manner)
    }

    fn sampled_words(&mut self, sample: &Sample) -> [Slot; 4] {
        let Image { handle, ty } = sample.texture.image;
        let mut query = self.query(ty, &sample.point);
        query.offset = self.offset_words(&sample.offset);
        for (number, given) in [
            (&mut query.lod, sample.lod),
            (&mut query.least_lod, sample.clamp),
            (&mut query.reference, sample.reference),
        ] {
            *number = given.map_or(*number, |given| self.single(given));
        }
        for (gradient, given) in query.gradients.iter_mut().zip(&sample.gradients) {
            gradient.iter_mut().zip(given).for_each(|(part, &given)| *part = self.single(given));
        }
        let image = Image { handle: self.sampled_image(handle, sample.sampler), ty };
        self.sample(image, sample.op, sample.detail, sample.reference.is_some(), query)
    }

    /// The words of a texel as a value of type `ty`. A struct ends in a status, and every tile is taken to be mapped.
    pub(super) fn texel_result(&mut self, words: &[Slot], channel: Encoding, ty: Type) -> Result<Span> {
        self.check_value_type(ty)?;
        let mut scalars = self.scalars_of(ty);
        let status = if matches!(self.module.types.kind(ty), TypeKind::Struct { .. }) { scalars.pop() } else { None };
        let mut leaves: Slots =
            scalars.iter().zip(words).map(|(&(scalar, _), &word)| self.texel_lane(word, channel, scalar)).collect();
        leaves.extend(status.map(|(scalar, _)| self.code.constant(self.bits(scalar), 1)));
        Ok(self.code.value(leaves))
    }

    pub(super) fn texel_lane(&mut self, word: Slot, channel: Encoding, scalar: Type) -> Slot {
        match self.module.types.int_bits(scalar) {
            Some(1) => self.code.compare_with(Test::Ne, word, 0),
            Some(_) => self.code.resize(channel == Encoding::Signed, word, self.bits(scalar)),
            None => {
                let lane = self.texel_value(&[word], scalar);
                self.code.scalar(lane, 0).bits
            }
        }
    }
}
