//! SPIR-V's image types and instructions.

use passproof_ir::{Access, Module, Type, TypeKind, Value};
use smallvec::SmallVec;
use spirv::{ImageFormat, ImageOperands, Op};

use super::opaque_type;
use crate::image::{Dim, Encoding, ImageType, Measure, SamplingOp, TexelFormat};
use crate::interface::Class;
use crate::lower::instruction::Operation;
use crate::lower::opaque::Operands;
use crate::lower::subgroup::Slots;
use crate::lower::texture::{Detail, Image};
use crate::lower::{Lowering, Result, unsupported};
use crate::primitive::{Binary, FloatFn, Test};
use crate::program::{Damage, Opaque, Operand, Slot, Span};

/// Of an image, a sampled image, or a pointer to either.
pub fn image_type(module: &Module, ty: Type) -> Result<ImageType> {
    use Value::Literal;
    let operands = match opaque_type(module, module.types.pointee(ty).unwrap_or(ty)) {
        Some((Op::TypeSampledImage, &[Value::Type(image)])) => opaque_type(module, image).map(|(_, operands)| operands),
        Some((Op::TypeImage, operands)) => Some(operands),
        _ => None,
    };
    let Some(
        &[
            Value::Type(channel),
            Literal(dim),
            _,
            Literal(arrayed),
            Literal(multisampled),
            Literal(sampled),
            Literal(format),
            ..,
        ],
    ) = operands
    else {
        return unsupported("this type of image");
    };
    let channel = match module.types.kind(channel) {
        TypeKind::Float { bits: ..=32, .. } => Encoding::Float,
        TypeKind::Int { bits: ..=32, signed } => {
            if signed {
                Encoding::Signed
            } else {
                Encoding::Unsigned
            }
        }
        _ => return unsupported("an image whose channels are no numbers of up to 32 bits"),
    };
    stated_image(channel, [dim, 0, arrayed, multisampled, sampled, format])
}

/// From how the shader sees a channel, and the literal operands of `OpTypeImage`.
pub(in crate::lower) fn stated_image(channel: Encoding, literals: [u32; 6]) -> Result<ImageType> {
    let [dim, _, arrayed, multisampled, sampled, format] = literals;
    let stated = ImageFormat::from_u32(format).and_then(|format| format!("{format:?}").parse::<TexelFormat>().ok());
    // LLVM's integer types have no sign, so there only the format tells.
    let channel = match stated {
        Some(format) if !format.holds_floats() && channel != Encoding::Float => format.encoding,
        _ => channel,
    };
    let (dim, format) = match spirv::Dim::from_u32(dim) {
        Some(spirv::Dim::DimBuffer) => (Dim::Buffer, stated),
        Some(spirv::Dim::DimSubpassData) => (Dim::Plane, Some(TexelFormat::full(channel))),
        Some(known @ (spirv::Dim::Dim1D | spirv::Dim::Dim2D | spirv::Dim::Dim3D | spirv::Dim::DimCube)) => {
            ([Dim::Line, Dim::Plane, Dim::Volume, Dim::Cube][known as usize], if sampled == 2 { stated } else { None })
        }
        _ => return unsupported("an image of this dimension"),
    };
    Ok(ImageType {
        dim,
        arrayed: arrayed == 1,
        multisampled: multisampled == 1,
        is_storage: sampled == 2,
        channel,
        format,
    })
}

/// The optional operands of an instruction, each with its bit of the mask.
struct OptionalOperands(ImageOperands, SmallVec<[(ImageOperands, Value, Span); 2]>);

impl OptionalOperands {
    /// `None` if the mask has a bit that we do not know.
    fn of(operation: Operation, first: usize) -> Option<OptionalOperands> {
        use ImageOperands as Bit;
        let mask = Bit::from_bits(operation.operands.get(first).map_or(Some(0), |mask| mask.literal())?)?;
        let bare =
            Bit::NON_PRIVATE_TEXEL | Bit::VOLATILE_TEXEL | Bit::SIGN_EXTEND | Bit::ZERO_EXTEND | Bit::NONTEMPORAL;
        let bits =
            crate::concrete::lanes_of((mask - bare).bits().into()).map(|position| Bit::from_bits_retain(1 << position));
        let bits = bits.flat_map(|bit| std::iter::repeat_n(bit, if bit == Bit::GRAD { 2 } else { 1 }));
        let options = (first + 1..).zip(bits).map(|(at, bit)| {
            Some((bit, *operation.operands.get(at)?, operation.args[at])).filter(|it| !it.2.is_empty())
        });
        Some(OptionalOperands(mask, options.collect::<Option<_>>()?))
    }

    fn all(&self, wanted: ImageOperands) -> impl Iterator<Item = Span> {
        self.1.iter().filter(move |(bit, ..)| wanted.contains(*bit)).map(|&(.., arg)| arg)
    }
}

impl Lowering<'_> {
    pub(super) fn image_instruction(&mut self, op: Op, operation: Operation) -> Result<Option<Span>> {
        use Op::*;
        let (name, args, ty) = (format!("{op:?}"), operation.args, operation.data.ty);
        if op == ImageSparseTexelsResident {
            return self.uninterpreted(&name, Opaque::PURE, operation, |_, _| Access::empty()).map(Some);
        }
        let handle = args.first().filter(|arg| arg.len() == 1).map(|&arg| self.code.scalar(arg, 0));
        let Some(handle) = handle.filter(|it| it.object.is_some() && (name.starts_with("Image") || op == SampledImage))
        else {
            return Ok(None);
        };
        let image = self::Image { handle, ty: image_type(self.module, self.type_of(operation.operands[0]))? };
        if !matches!(op, SampledImage | Op::Image | ImageTexelPointer) {
            self.check_uniform(operation.operands[0])?;
        }
        let second = args.get(1).map_or(Slots::new(), |&arg| self.code.slots(arg).into_iter().collect());
        let numbers: Slots = match (op, args) {
            (SampledImage, &[_, sampler]) if sampler.len() == 1 => {
                let combined = self.sampled_image(handle, self.code.scalar(sampler, 0));
                return Ok(Some(self.code.value([combined])));
            }
            (Op::Image, _) => {
                let alone = self.image_alone(handle);
                return Ok(Some(self.code.value([alone])));
            }
            (ImageTexelPointer, &[_, _, sample]) if sample.len() == 1 => {
                let sample = self.code.resize(false, self.code.scalar(sample, 0).bits, 32);
                let texel = crate::lower::texture::Texel { sample, ..self.texel(image.ty, &second) };
                let (mut pointer, inside) = self.texel_pointer(image, texel);
                pointer.bits = self.code.damage_if_constant(Damage::Poison, pointer.bits, Test::Eq, inside, 0);
                return Ok(Some(self.code.value([pointer])));
            }
            (ImageQuerySize | ImageQuerySizeLod, _) => {
                let zero = self.code.constant(32, 0);
                let level = second.first().map_or(zero, |&level| self.code.resize(false, level, 32));
                self.image_size(image, level)
            }
            (ImageQueryLevels, _) => Slots::from_slice(&[self.measure(image, Measure::Levels)]),
            (ImageQuerySamples, _) => Slots::from_slice(&[self.measure(image, Measure::Samples)]),
            _ => return self.image_access(&name, image, &second, operation),
        };
        Ok(Some(self.texel_value(&numbers, ty)))
    }

    /// The instructions that take a coordinate, by their names.
    fn image_access(
        &mut self,
        name: &str,
        image: Image,
        coordinates: &[Slot],
        operation: Operation,
    ) -> Result<Option<Span>> {
        let (is_sparse, name) =
            name.strip_prefix("ImageSparse").map_or((false, &name["Image".len()..]), |rest| (true, rest));
        let has_third = name.contains("Dref") || matches!(name, "Gather" | "Write");
        let (Some(options), Some(&third)) = (
            OptionalOperands::of(operation, 2 + usize::from(has_third)),
            operation.args.get(1 + usize::from(has_third)),
        ) else {
            return Ok(None);
        };
        let is_float = |index: usize| self.module.types.float_bits(self.type_of(operation.operands[index])).is_some();
        let words = match name {
            _ if third.is_empty() => return Ok(None),
            "Fetch" | "Read" | "Write" => {
                self.texel_access(image, coordinates, &options, operation, (name == "Write").then_some(third))?
            }
            _ if !is_float(1) || name.contains("Dref") && !is_float(2) => return Ok(None),
            _ if name.starts_with("Sample") && name.ends_with("Lod")
                || matches!(name, "Gather" | "DrefGather" | "QueryLod") =>
            {
                self.sampling_access(name, image, coordinates, &options, operation)?
            }
            _ => return Ok(None),
        };
        let ty = operation.data.ty;
        let (true, &[code, texel]) = (is_sparse, self.module.types.members(ty)) else {
            return Ok(Some(self.texel_value(&words, ty)));
        };
        // Which texels are resident is the device's to say.
        let mut operands =
            Operands::from_slice(&[Operand::plain(self.image_alone(image.handle), Class::Pointer(Default::default()))]);
        operands.extend(self.operands(self.type_of(operation.operands[1]), operation.args[1], Access::empty()));
        let parts = [
            self.opaque_value("the residency of a texel", Opaque::PURE, &operands, code.ty)?,
            self.texel_value(&words, texel.ty),
        ];
        Ok(Some(self.concatenate(&parts)))
    }

    fn option(&self, options: &OptionalOperands, wanted: ImageOperands) -> Option<Slot> {
        options.all(wanted).next().map(|arg| self.code.scalar(arg, 0).bits)
    }

    fn offset(&mut self, offset: Option<Span>) -> [Slot; 3] {
        let (given, zero) = (self.code.slots(offset.unwrap_or_default()), self.code.constant(32, 0));
        [0, 1, 2].map(|axis| given.get(axis).map_or(zero, |&it| self.code.resize(true, it, 32)))
    }

    fn texel_access(
        &mut self,
        image: Image,
        coordinates: &[Slot],
        options: &OptionalOperands,
        operation: Operation,
        stored: Option<Span>,
    ) -> Result<[Slot; 4]> {
        use ImageOperands as Bit;
        let (mut texel, offset) =
            (self.texel(image.ty, coordinates), self.offset(options.all(Bit::CONST_OFFSET | Bit::OFFSET).next()));
        texel.place = [0, 1, 2].map(|axis| self.code.binary(Binary::Add, texel.place[axis], offset[axis]));
        for (number, bit) in [(&mut texel.level, Bit::LOD), (&mut texel.sample, Bit::SAMPLE)] {
            *number = self.option(options, bit).map_or(*number, |given| self.code.resize(false, given, 32));
        }
        let mut manner = self.decorated_manner(
            operation.operands[0],
            Type::I32,
            if stored.is_some() { Access::WRITE } else { Access::READ },
        )?;
        (manner.volatile, manner.relaxed) = (manner.volatile || options.0.contains(Bit::VOLATILE_TEXEL), false);
        if options.0.contains(Bit::NON_PRIVATE_TEXEL) {
            let published =
                options.1.iter().find(|(bit, ..)| (Bit::MAKE_TEXEL_AVAILABLE | Bit::MAKE_TEXEL_VISIBLE).contains(*bit));
            manner.scope = self.shared_scope(published.map(|&(_, scope, _)| scope))?;
        }
        let stated = if options.0.contains(Bit::SIGN_EXTEND) { Encoding::Signed } else { Encoding::Unsigned };
        if options.0.intersects(Bit::SIGN_EXTEND | Bit::ZERO_EXTEND) && stated != image.ty.channel {
            self.mark(
                crate::program::Obligation::Same,
                &format!("texels extended as {stated:?}"),
                &operation.args[..1],
            );
        }
        let Some(value) = stored else { return self.read_texel(image, texel, false, manner) };
        let words = self.texel_words(&self.code.slots(value), image.ty.channel);
        self.write_texel(image, texel, words, manner)?;
        Ok(words)
    }

    fn sampling_access(
        &mut self,
        name: &str,
        image: Image,
        coordinates: &[Slot],
        options: &OptionalOperands,
        operation: Operation,
    ) -> Result<[Slot; 4]> {
        use ImageOperands as Bit;
        let (mut query, compares) = (self.query(image.ty, coordinates), name.contains("Dref"));
        if compares {
            query.reference = self.single(self.code.scalar(operation.args[2], 0).bits);
        }
        if let Some(&divisor) = coordinates.get(image.ty.dim.coordinates()).filter(|_| name.contains("Proj")) {
            let (divisor, mode) = (self.single(divisor), self.float_mode(operation.data, 32));
            for part in
                query.point[..image.ty.dim.coordinates()].iter_mut().chain(compares.then_some(&mut query.reference))
            {
                *part = self.code.float_in(mode, FloatFn::Div, &[*part, divisor]);
            }
        }
        for (number, bits) in [(&mut query.lod, Bit::LOD | Bit::BIAS), (&mut query.least_lod, Bit::MIN_LOD)] {
            *number = self.option(options, bits).map_or(*number, |given| self.single(given));
        }
        for (gradient, given) in query.gradients.iter_mut().zip(options.all(Bit::GRAD)) {
            gradient.iter_mut().zip(self.code.slots(given)).for_each(|(part, given)| *part = self.single(given));
        }
        query.offset = self.offset(options.all(Bit::CONST_OFFSET | Bit::OFFSET).next());
        let (op, detail) = match name {
            "QueryLod" => (SamplingOp::Lod, Detail::Implicit),
            "DrefGather" => (SamplingOp::Gather(0), Detail::Level),
            "Gather" => match self.folded(operation.operands[2]) {
                Some(channel @ ..4) => (SamplingOp::Gather(channel as u8), Detail::Level),
                _ => return unsupported("a gather of a computed channel"),
            },
            _ if name.ends_with("ImplicitLod") => (SamplingOp::Sample, Detail::Implicit),
            _ => (SamplingOp::Sample, if options.0.contains(Bit::GRAD) { Detail::Gradients } else { Detail::Level }),
        };

        let Some(offsets) = options.all(Bit::CONST_OFFSETS | Bit::OFFSETS).next().filter(|offsets| offsets.len() == 8)
        else {
            return Ok(self.sample(image, op, detail, compares, query));
        };
        // Each offset names the first texel of a gather of its own, which comes last in the result.
        Ok([0, 2, 4, 6].map(|first| {
            query.offset = self.offset(Some(offsets.part(first, 2)));
            self.sample(image, op, detail, compares, query)[3]
        }))
    }
}
