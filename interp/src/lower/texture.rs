//! Images and samplers, for every format. A handle is a pointer to its port; that of a sampled image holds the state of its sampler.

use passproof_ir::{AtomicOp, IntPredicate, Type};

use super::memory::Manner;
use super::opaque::Operands;
use super::port::BUFFER_SIZE;
use super::subgroup::Neighbours;
use super::{Lowering, Result};
use crate::image::{Dim, Encoding, ImageType, Measure, Query, Sampling, SamplingOp, Shape};
use crate::interface::{Class, Key};
use crate::primitive::{Binary, Format, Test};
use crate::program::{Damage, Latitude, ObjectFact, Opaque, Operand, Scalar, Slot, Span, Storage, SyncScope};

#[derive(Clone, Copy)]
pub(super) struct Image {
    pub handle: Scalar,
    pub ty: ImageType,
}

/// Names one texel. All are 32-bit integers.
#[derive(Clone, Copy)]
pub(super) struct Texel {
    pub place: [Slot; 3],
    pub layer: Slot,
    pub level: Slot,
    pub sample: Slot,
}

/// Where the level of detail of a sample comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    /// From the query's `lod`.
    Level,
    /// From the query's gradients, or from the derivatives of its point. Its `lod` is a bias.
    Gradients,
    Implicit,
}

impl Lowering<'_> {
    pub(super) fn open_image(&mut self, key: Key, image: ImageType, offset_bits: u8) -> Result<Scalar> {
        let size = if image.dim == Dim::Buffer { 4 * BUFFER_SIZE } else { self.image_room(image) };
        let (port, start) = self.buffer(key, 0, size, offset_bits)?;
        if self.interface[port].image.replace(image).is_some_and(|other| {
            (other.dim, other.arrayed, other.multisampled) != (image.dim, image.arrayed, image.multisampled)
        }) {
            return super::unsupported(format!("{} with two types of image", self.interface[port].key));
        }
        self.suggest_elements(port, if image.channel == Encoding::Float { Type::F32 } else { Type::I32 });
        let object = self.tables.objects[&port];
        self.code.program.objects[object as usize].storage = Storage::Image;
        Ok(start)
    }

    /// The bytes of the usual image, or of one with a texel for each invocation of a workgroup.
    fn image_room(&self, image: ImageType) -> u64 {
        let [width, height, _] = self.code.program.launches.usual().workgroup.map(|size| size.clamp(4, 32));
        if image.is_storage && image.dim == Dim::Plane && !image.arrayed {
            image.shape([width, height, 1])
        } else {
            image.usual_shape()
        }
        .bytes()
    }

    pub(super) fn open_sampler(&mut self, key: Key, offset_bits: u8) -> Result<Scalar> {
        let (port, start) = self.buffer(key, 0, 0, offset_bits)?;
        self.interface[port].is_sampler = true;
        Ok(start)
    }

    pub(super) fn sampled_image(&mut self, image: Scalar, sampler: Scalar) -> Scalar {
        let state = self.code.fact(ObjectFact::Sampler, sampler);
        let state = self.code.binary_with(Binary::And, state, 0xffff);
        // A later element of an array keeps what tells it from the others.
        let far = self.code.binary_with(Binary::LShr, sampler.bits, 16);
        let state = self.code.binary(Binary::Or, state, far);
        let (state, image) = (self.code.resize(false, state, self.code.width(image.bits)), self.image_alone(image));
        Scalar { bits: self.code.binary(Binary::Or, image.bits, state), ..image }
    }

    /// The handle without its sampler.
    pub(super) fn image_alone(&mut self, handle: Scalar) -> Scalar {
        Scalar { bits: self.code.binary_with(Binary::And, handle.bits, !0xffff_ffff), ..handle }
    }

    /// One number of the image's shape, in 32 bits.
    pub(super) fn measure(&mut self, Image { handle, ty }: Image, measure: Measure) -> Slot {
        let usual = ty.shape([2; 3]);
        let number = match measure {
            Measure::Size(0) if ty.dim == Dim::Buffer => {
                let size = self.object_size(handle);
                self.code.binary_with(Binary::UDiv, size, (4 * ty.texel_words()).into())
            }
            Measure::Size(1) if ty.dim == Dim::Cube => return self.measure(Image { handle, ty }, Measure::Size(0)),
            Measure::Layers if !ty.arrayed => self.code.constant(32, usual.layers.into()),
            _ if usual.measure(measure) == 1 => self.code.constant(32, 1),
            _ => self.code.fact(ObjectFact::Shape(measure), handle),
        };
        self.code.resize(false, number, 32)
    }

    /// The size of a level along each axis.
    pub(super) fn level_size(&mut self, image: Image, level: Slot) -> [Slot; 3] {
        [0, 1, 2].map(|axis| match self.measure(image, Measure::Size(axis)) {
            size if self.code.known(size).is_some() || self.code.known(level) == Some(0) => size,
            size => {
                let (shrunk, one) = (self.code.binary(Binary::LShr, size, level), self.code.constant(32, 1));
                self.code.first_if(IntPredicate::Ugt, shrunk, one)
            }
        })
    }

    /// What a query of the size gives: the axes, and then the layers or cubes of an array.
    pub(super) fn image_size(&mut self, image: Image, level: Slot) -> super::subgroup::Slots {
        let (size, levels) = (self.level_size(image, level), self.measure(image, Measure::Levels));
        let mut numbers: super::subgroup::Slots = size[..image.ty.dim.axes()].into();
        if image.ty.arrayed {
            let layers = self.measure(image, Measure::Layers);
            numbers.push(if image.ty.dim == Dim::Cube {
                self.code.binary_with(Binary::UDiv, layers, 6)
            } else {
                layers
            });
        }
        if self.code.known(level) == Some(0) {
            return numbers;
        }
        for number in &mut numbers {
            self.code.begin_instruction();
            *number = self.code.damage_if(Damage::Unspecified, *number, Test::Ule, levels, level);
        }
        numbers
    }

    /// The texel whose place, and then layer, are `coordinates`: the first sample of the first level.
    pub(super) fn texel(&mut self, ty: ImageType, coordinates: &[Slot]) -> Texel {
        let zero = self.code.constant(32, 0);
        let mut coordinate = |index: usize| coordinates.get(index).map_or(zero, |&it| self.code.resize(true, it, 32));
        let place = [0, 1, 2].map(|axis| if axis < ty.dim.axes() { coordinate(axis) } else { zero });
        Texel {
            place,
            layer: if ty.arrayed || ty.dim == Dim::Cube { coordinate(ty.dim.axes()) } else { zero },
            level: zero,
            sample: zero,
        }
    }

    /// The first channel of a texel, and one bit for whether the image has that texel.
    pub(super) fn texel_pointer(&mut self, image: Image, texel: Texel) -> (Scalar, Slot) {
        let [layers, levels, samples] =
            [Measure::Layers, Measure::Levels, Measure::Samples].map(|it| self.measure(image, it));
        let ([x, y, z], [width, height, depth]) = (texel.place, self.level_size(image, texel.level));
        let (mut inside, mut number) = (self.code.compare(Test::Ult, texel.level, levels), self.code.constant(32, 0));
        for (index, count) in [(texel.layer, layers), (z, depth), (y, height), (x, width), (texel.sample, samples)] {
            let is_below = self.code.compare(Test::Ult, index, count);
            let earlier =
                if self.code.known(number) == Some(0) { number } else { self.code.binary(Binary::Mul, number, count) };
            number = self.code.binary(Binary::Add, earlier, index);
            inside = if self.code.known(is_below) == Some(1) {
                inside
            } else {
                self.code.binary(Binary::And, inside, is_below)
            };
        }
        let most = if self.code.known(levels) == Some(1) {
            0
        } else {
            self.code.most(texel.level).min(Shape::MOST_LEVELS.into())
        };
        for level in 0..most {
            let level = self.code.constant(32, level);
            let texels = self
                .level_size(image, level)
                .into_iter()
                .fold(layers, |all, size| self.code.binary(Binary::Mul, all, size));
            let (is_earlier, later) =
                (self.code.compare(Test::Ult, level, texel.level), self.code.binary(Binary::Add, number, texels));
            number = self.code.select(is_earlier, later, number);
        }
        let handle = self.image_alone(image.handle);
        let number = self.code.resize(false, number, self.code.width(handle.bits));
        let distance = self.code.binary_with(Binary::Mul, number, (4 * image.ty.texel_words()).into());
        (Scalar { bits: self.code.binary(Binary::Add, handle.bits, distance), ..handle }, inside)
    }

    /// How many channels of a texel are stored.
    fn stored_channels(image: ImageType) -> usize {
        image.format.map_or(4, |format| format.channels())
    }

    /// The four words of a texel. Outside the image they are zero if `is_robust`, and otherwise unspecified.
    pub(super) fn read_texel(
        &mut self,
        image: Image,
        texel: Texel,
        is_robust: bool,
        manner: Manner,
    ) -> Result<[Slot; 4]> {
        let (pointer, inside) = self.texel_pointer(image, texel);
        let one = if image.ty.channel == Encoding::Float { Format(32).encode(1.0) } else { 1 };
        let mut words = [0, 0, 0, one].map(|word| self.code.constant(32, word.into()));
        for (channel, word) in words.iter_mut().enumerate().take(Self::stored_channels(image.ty)) {
            let place =
                Scalar { bits: self.code.binary_with(Binary::Add, pointer.bits, channel as u128 * 4), ..pointer };
            let loaded = self.read(Type::I32, place, Manner { condition: Some(inside), ..manner })?;
            let (loaded, zero) = (self.code.scalar(loaded, 0).bits, self.code.constant(32, 0));
            self.code.begin_instruction();
            *word = self.code.select(inside, loaded, zero);
            if !is_robust {
                *word = self.code.damage_if_constant(Damage::Unspecified, *word, Test::Eq, inside, 0);
            }
        }
        Ok(words)
    }

    /// Stores what the image's format keeps of four words. Outside the image nothing happens.
    pub(super) fn write_texel(
        &mut self,
        image: Image,
        texel: Texel,
        mut words: [Slot; 4],
        manner: Manner,
    ) -> Result<()> {
        let (pointer, inside) = self.texel_pointer(image, texel);
        let stored = Self::stored_channels(image.ty);
        if image.ty.format.is_none_or(|format| format.bits[0] < 32) {
            let zero = self.code.constant(32, 0);
            words[stored..].fill(zero);
            let sampling = Sampling {
                op: SamplingOp::Convert,
                dim: image.ty.dim,
                has_gradients: false,
                compares: false,
                floats: image.ty.channel == Encoding::Float,
            };
            let handle = self.image_alone(image.handle);
            words = self.image_operation(handle, sampling, &words);
        }
        let manner = Manner { condition: self.unless_helper(Some(inside))?, ..manner };
        for (channel, &word) in words[..stored].iter().enumerate() {
            let place =
                Scalar { bits: self.code.binary_with(Binary::Add, pointer.bits, channel as u128 * 4), ..pointer };
            let word = self.code.value([word]);
            self.write(Type::I32, place, word, manner);
        }
        Ok(())
    }

    /// An atomic operation on the first channel of a texel, which does nothing outside the image.
    pub(super) fn texel_atomic(
        &mut self,
        image: Image,
        texel: Texel,
        op: AtomicOp,
        expected: Option<Slot>,
        value: Span,
    ) -> Result<Span> {
        let (pointer, inside) = self.texel_pointer(image, texel);
        let manner = Manner { condition: self.unless_helper(Some(inside))?, scope: SyncScope::Device, ..Manner::PLAIN };
        self.atomic_if(op, Type::I32, (pointer, manner), expected, value)
    }

    /// A query at `point` that asks for nothing else. `coordinates` are floats: the point, and then the layer of an array.
    pub(super) fn query(&mut self, ty: ImageType, coordinates: &[Slot]) -> Query<Slot> {
        let zero = self.code.constant(32, 0);
        let mut coordinate = |index: usize| coordinates.get(index).map_or(zero, |&it| self.single(it));
        let point = [0, 1, 2].map(|axis| if axis < ty.dim.coordinates() { coordinate(axis) } else { zero });
        let layer = if ty.arrayed { coordinate(ty.dim.coordinates()) } else { zero };
        Query { point, layer, ..Query::from_operands([zero; 16]) }
    }

    /// A float as a single.
    pub(super) fn single(&mut self, float: Slot) -> Slot {
        if self.code.width(float) == 32 {
            float
        } else {
            self.code.convert(crate::primitive::Conversion::FloatToFloat, Latitude::empty(), float, 32)
        }
    }

    /// The four words that sampling gives. The image's handle holds its sampler.
    pub(super) fn sample(
        &mut self,
        image: Image,
        op: SamplingOp,
        detail: Detail,
        compares: bool,
        mut query: Query<Slot>,
    ) -> [Slot; 4] {
        if detail == Detail::Implicit {
            let exact =
                super::float_mode::FloatMode { latitude: Latitude::empty(), forbidden: 0, damage: Damage::Unspecified };
            let derivatives = self.derivatives(&query.point[..image.ty.dim.coordinates()], Neighbours::First, exact);
            for (gradient, derivatives) in query.gradients.iter_mut().zip(derivatives) {
                gradient[..derivatives.len()].copy_from_slice(&derivatives);
            }
        }
        let floats = image.ty.channel == Encoding::Float;
        let sampling = Sampling { op, dim: image.ty.dim, has_gradients: detail != Detail::Level, compares, floats };
        self.image_operation(image.handle, sampling, &query.operands())
    }

    fn image_operation(&mut self, handle: Scalar, sampling: Sampling, numbers: &[Slot]) -> [Slot; 4] {
        let is_float = |index: usize| {
            if sampling.op == SamplingOp::Convert { sampling.floats } else { index < Query::<Slot>::FLOATS }
        };
        let class = |is_float| if is_float { Class::Float } else { Class::Int };
        let numbers =
            numbers.iter().enumerate().map(|(index, &number)| Operand::plain(number.into(), class(is_float(index))));
        let operands: Operands =
            [Operand::plain(handle, Class::Pointer(Default::default()))].into_iter().chain(numbers).collect();
        let words = [0; 4].map(|_| self.code.slot(32));
        let results =
            words.map(|word| Operand::plain(word.into(), class(sampling.floats || sampling.op == SamplingOp::Lod)));
        self.emit_opaque(
            &format!("{sampling:?}"),
            Opaque { sampling: Some(sampling), ..Opaque::PURE },
            &operands,
            &results,
        );
        words
    }

    /// The words of a texel as a value of type `ty`, whose lanes may be narrower.
    pub(super) fn texel_value(&mut self, words: &[Slot], ty: Type) -> Span {
        let (bits, is_float) = (self.bits(ty), self.module.types.float_bits(ty).is_some());
        self.code.build(words.len().min(self.module.types.leaf_count(ty) as usize), |code, lane| match bits {
            32 => words[lane],
            _ if is_float => code.convert(
                crate::primitive::Conversion::FloatToFloat,
                Latitude::ROUNDING | Latitude::DENORMALS,
                words[lane],
                bits,
            ),
            _ => code.resize(false, words[lane], bits),
        })
    }

    /// The lanes of a value as the words of a texel. Those that it lacks are undefined.
    pub(super) fn texel_words(&mut self, lanes: &[Slot], channel: Encoding) -> [Slot; 4] {
        [0, 1, 2, 3].map(|index| match lanes.get(index) {
            None => self.code.preset(32, crate::program::Preset::Undef),
            Some(&lane) => self.texel_word(lane, channel),
        })
    }

    pub(super) fn texel_word(&mut self, lane: Slot, channel: Encoding) -> Slot {
        match channel {
            Encoding::Float if matches!(self.code.width(lane), 16 | 64) => self.single(lane),
            _ => self.code.resize(channel == Encoding::Signed, lane, 32),
        }
    }
}
