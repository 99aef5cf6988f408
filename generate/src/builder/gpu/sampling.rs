//! Sampling, gathering and fetching from textures.

use passproof_ir::{CastOp, Flags, FloatOp, Intrinsic, Op, Type, Value};
use smallvec::smallvec;
use spirv::{Dim, ImageOperands, Op as Opcode, StorageClass};

use super::Values;
use super::descriptors::Descriptor;
use super::images::{Image, Usage};
use crate::builder::palette::with_sign;
use crate::builder::{Builder, Demand, Risk};
use crate::{Features, odds};

/// By whether the level of detail is explicit, the coordinates projective, and the result a comparison.
const SAMPLES: [[[Opcode; 2]; 2]; 2] = {
    use Opcode::*;
    [
        [
            [ImageSampleImplicitLod, ImageSampleDrefImplicitLod],
            [ImageSampleProjImplicitLod, ImageSampleProjDrefImplicitLod],
        ],
        [
            [ImageSampleExplicitLod, ImageSampleDrefExplicitLod],
            [ImageSampleProjExplicitLod, ImageSampleProjDrefExplicitLod],
        ],
    ]
};

/// The optional operands of an instruction, which are added in the order of their bits.
struct OptionalOperands(ImageOperands, Values);

impl OptionalOperands {
    fn none() -> OptionalOperands {
        OptionalOperands(ImageOperands::empty(), Values::new())
    }

    fn add(&mut self, bit: ImageOperands, operands: &[Value]) {
        self.0 |= bit;
        self.1.extend_from_slice(operands);
    }

    fn after(self, mut operands: Values) -> Values {
        if !self.0.is_empty() {
            operands.push(Value::Literal(self.0.bits()));
        }
        operands.extend(self.1);
        operands
    }
}

/// How many numbers name a point within a layer.
fn coordinates(image: &Image) -> u32 {
    if image.dim == Dim::DimCube { 3 } else { image.axes() }
}

impl Builder<'_, '_> {
    pub fn texture_read(&mut self, ty: Type) -> Option<Value> {
        // Filtering is inexact, and so is the choice of a texel by a float.
        if self.demand.tolerated < Risk::Inexact {
            return None;
        }
        let floats = self.is_float(ty);
        let compares = floats && self.sometimes(Features::DEPTH_COMPARISONS, odds::DEPTH_COMPARISON);
        let image = self.image(if compares { Usage::Depth } else { Usage::Colour }, floats)?;
        let sampler =
            if image.descriptor.ty == image.ty && image.has_levels() { Some(self.sampler(&image)?) } else { None };
        let may_fetch = !compares && image.dim != Dim::DimCube;
        let may_gather = matches!(image.dim, Dim::Dim2D | Dim::DimCube) && self.has(Features::GATHERS);
        let depth = self.demand.depth.min(1);
        let texel = self.demanding(Demand { tolerated: self.demand.tolerated, depth, ..self.demand }, |builder| {
            if !image.has_levels() || may_fetch && builder.choose.chance(odds::FETCH) {
                builder.fetch(&image)
            } else if may_gather && builder.choose.chance(odds::GATHER) {
                builder.gather(&image, sampler)
            } else {
                builder.sample(&image, sampler)
            }
        });
        self.accept_risk(Risk::Inexact);
        Some(self.fitted(texel, ty))
    }

    /// A texel, for later statements to use.
    pub fn texture_definition(&mut self) -> Option<()> {
        let scalar = if self.choose.chance(odds::INTEGER_TEXTURE) { Type::I32 } else { Type::F32 };
        let ty = self.vector_of(scalar)?;
        let texel = self.texture_read(ty)?;
        self.offer(texel);
        Some(())
    }

    fn sampler(&mut self, image: &Image) -> Option<Descriptor> {
        let kind = if image.usage == Usage::Depth { 2 } else { usize::from(image.channel != Type::F32) };
        if self.images.samplers[kind].is_none() {
            let (ty, count) = (self.opaque_type(Opcode::TypeSampler, &[]), self.draw_descriptor_count());
            self.images.samplers[kind] = self.descriptor(ty, StorageClass::UniformConstant, count);
        }
        self.images.samplers[kind]
    }

    fn sampled_image(&mut self, image: &Image, sampler: Option<Descriptor>, may_vary: bool) -> Value {
        let handle = self.handle(image.descriptor, may_vary);
        let Some(sampler) = sampler else { return handle };
        let (sampler, ty) = (self.handle(sampler, may_vary), self.sampled_type(image.ty));
        let combined = self.foreign(Opcode::SampledImage, Flags::empty(), ty, &[handle, sampler]);
        self.derived_from(combined, handle);
        self.derived_from(combined, sampler)
    }

    /// Floats of moderate size, at which a device's fixed-point coordinates are as good as exact.
    fn moderate(&mut self, lanes: u32) -> Value {
        let ty = self.with_lanes(Type::F32, lanes);
        let value = self.tolerating(Risk::Inexact, |builder| builder.value(ty));
        if !self.has(Features::INTRINSICS) || self.choose.flip() {
            return value;
        }
        let operands = [value, self.module.float(ty, -1.75), self.module.float(ty, 2.25)];
        self.float_op(Op::Intrinsic(Intrinsic::FClamp), ty, &operands)
    }

    fn small_float(&mut self, choices: &[f64]) -> Value {
        if self.choose.flip() { self.moderate(1) } else { self.module.float(Type::F32, self.choose.pick(choices)) }
    }

    /// A point to sample, with its layer or with its divisor.
    fn point(&mut self, image: &Image, is_projective: bool) -> Value {
        let mut point = self.moderate(coordinates(image));
        if image.dim == Dim::DimCube {
            // A direction of zero, or one along an edge of the cube, names no one face.
            let ty = self.type_of(point);
            let parts = [0.113, -0.207, 0.359].map(|part| self.module.float(Type::F32, part));
            let nudge = self.module.aggregate(ty, &parts);
            point = self.float_op(Op::Float(FloatOp::Add), ty, &[point, nudge]);
        }
        let last = if image.arrayed {
            let layer = self.bounded(Type::I32, 4);
            self.emit(Op::Cast(CastOp::UiToFp), Type::F32, &[layer])
        } else if is_projective {
            let (root, least) = (self.moderate(1), self.module.float(Type::F32, 0.75));
            let square = self.float_op(Op::Float(FloatOp::Mul), Type::F32, &[root, root]);
            self.float_op(Op::Float(FloatOp::Add), Type::F32, &[square, least])
        } else {
            return point;
        };
        let ty = self.with_lanes(Type::F32, coordinates(image) + 1);
        self.emit(Op::Construct, ty, &[point, last])
    }

    fn offset_type(&mut self, image: &Image) -> Type {
        let signed = with_sign(&mut self.module.types, Type::I32, true);
        self.with_lanes(signed, image.axes())
    }

    /// Within the -8 to 7 that every device allows.
    fn constant_offset(&mut self, image: &Image) -> Value {
        let ty = self.offset_type(image);
        self.lanes(ty, |choose| choose.pick(&[-8, -2, -1, -1, 0, 1, 1, 2, 3, 7i128]) as u128)
    }

    fn maybe_offset(&mut self, image: &Image, options: &mut OptionalOperands) {
        if image.dim != Dim::DimCube && self.sometimes(Features::TEXEL_OFFSETS, odds::TEXEL_OFFSET) {
            options.add(ImageOperands::CONST_OFFSET, &[self.constant_offset(image)]);
        }
    }

    fn sample(&mut self, image: &Image, sampler: Option<Descriptor>) -> Value {
        let compares = image.usage == Usage::Depth;
        let may_project = !image.arrayed && image.dim != Dim::DimCube;
        let is_projective = may_project && self.sometimes(Features::PROJECTIONS, odds::PROJECTION);
        let is_implicit = self.choose.chance(odds::IMPLICIT_LEVEL) && self.may_differentiate();
        let mut operands: Values = smallvec![self.point(image, is_projective)];
        operands.extend(compares.then(|| self.small_float(&[0.25, 0.5, 0.7])));

        let mut options = OptionalOperands::none();
        match self.choose.chance(odds::BIAS_OR_GRADIENTS) {
            true if is_implicit => options.add(ImageOperands::BIAS, &[self.small_float(&[-1.0, 0.5, 1.0])]),
            true => options.add(ImageOperands::GRAD, &[0; 2].map(|_| self.moderate(coordinates(image)))),
            false if is_implicit => {}
            false => options.add(ImageOperands::LOD, &[self.small_float(&[0.0, 0.0, 1.0, 0.4, 1.7])]),
        }
        self.maybe_offset(image, &mut options);
        if !options.0.contains(ImageOperands::LOD) && self.sometimes(Features::MIN_LOD, odds::EVEN) {
            options.add(ImageOperands::MIN_LOD, &[self.small_float(&[0.5, 1.0])]);
        }
        // A quad that chooses different images has no level of detail.
        operands.insert(0, self.sampled_image(image, sampler, !is_implicit));
        let flags = if is_implicit { Flags::CONVERGENT } else { Flags::empty() };
        let opcode = SAMPLES[usize::from(!is_implicit)][usize::from(is_projective)][usize::from(compares)];
        let ty = self.with_lanes(image.channel, if compares { 1 } else { 4 });
        self.foreign(opcode, flags, ty, &options.after(operands))
    }

    fn gather(&mut self, image: &Image, sampler: Option<Descriptor>) -> Value {
        let (opcode, selector) = match image.usage {
            Usage::Depth => (Opcode::ImageDrefGather, self.small_float(&[0.25, 0.5, 0.7])),
            _ => (Opcode::ImageGather, self.lanes(Type::I32, |choose| choose.below(4) as u128)),
        };
        let (point, mut options) = (self.point(image, false), OptionalOperands::none());
        if image.dim == Dim::DimCube || !self.sometimes(Features::GATHER_OFFSETS, odds::EVEN) {
            self.maybe_offset(image, &mut options);
        } else if self.choose.flip() {
            let ty = self.offset_type(image);
            options.add(ImageOperands::OFFSET, &[self.bounded(ty, 4)]);
        } else {
            let offsets = [0; 4].map(|_| self.constant_offset(image));
            let ty = self.module.types.array(self.type_of(offsets[0]), 4);
            options.add(ImageOperands::CONST_OFFSETS, &[self.module.aggregate(ty, &offsets)]);
        }
        let (handle, ty) = (self.sampled_image(image, sampler, true), self.with_lanes(image.channel, 4));
        self.foreign(opcode, Flags::empty(), ty, &options.after(smallvec![handle, point, selector]))
    }

    fn fetch(&mut self, image: &Image) -> Value {
        let (handle, mut options) = (self.bare_image(image), OptionalOperands::none());
        let [texel, level] = self.texel_in(image, Some(handle));
        if image.has_levels() {
            options.add(ImageOperands::LOD, &[level]);
        } else if image.multisampled {
            options.add(ImageOperands::SAMPLE, &[self.sample_number()]);
        }
        let ty = self.with_lanes(image.channel, 4);
        self.foreign(Opcode::ImageFetch, Flags::empty(), ty, &options.after(smallvec![handle, texel]))
    }
}
