//! Images that are read and written texel by texel, and input attachments.

use passproof_interp::image::Encoding;
use passproof_ir::{Align, Flags, IntOp, Op, Type, Value};
use spirv::{Op as Opcode, Scope, StorageClass};

use super::images::{Image, Usage, texel_format};
use super::workgroups::COMMUTING;
use crate::builder::objects::Home;
use crate::builder::{Builder, Risk};
use crate::{Features, Stage, odds};

/// The width of the rows in which invocations have their texels. A write outside the image has no effect.
const ROW: u32 = 4;

impl Builder<'_, '_> {
    pub fn storage_image_read(&mut self, ty: Type) -> Option<Value> {
        let floats = self.is_float(ty);
        if floats && !self.accept_risk(Risk::Inexact) {
            return None;
        }
        let usage = if self.is_alone() && self.choose.flip() { Usage::Target } else { Usage::Source };
        let image = self.image(usage, floats)?;
        let handle = self.bare_image(&image);
        let [texel, _] = self.texel_in(&image, Some(handle));
        Some(self.read_texel(&image, handle, texel, ty))
    }

    pub fn attachment_read(&mut self, ty: Type) -> Option<Value> {
        let image = self.image(Usage::Attachment, self.is_float(ty))?;
        let (handle, here) = (self.bare_image(&image), self.with_lanes(Type::I32, 2));
        let here = self.bits(here, 0);
        Some(self.read_texel(&image, handle, here, ty))
    }

    fn read_texel(&mut self, image: &Image, handle: Value, texel: Value, ty: Type) -> Value {
        let whole = self.with_lanes(image.channel, 4);
        let read = self.foreign(Opcode::ImageRead, Flags::EFFECTFUL, whole, &[handle, texel]);
        self.fitted(read, ty)
    }

    pub fn storage_image_statement(&mut self) -> Option<()> {
        let may_update = self.recipe.stage == Stage::Compute || self.has(Features::FRAGMENT_STORES);
        if may_update && self.sometimes(Features::IMAGE_ATOMICS, odds::EVEN) {
            return self.image_tally();
        }
        if self.recipe.stage == Stage::Compute && self.choose.chance(odds::IMAGE_WRITE) {
            return self.image_write();
        }
        let ty = self.number_type();
        let texel = self.storage_image_read(ty)?;
        self.offer(texel);
        Some(())
    }

    fn image_write(&mut self) -> Option<()> {
        let floats = self.choose.flip();
        let image = self.image(Usage::Target, floats)?;
        let ty = self.with_lanes(image.channel, 4);
        let mut value = self.tolerating(if floats { Risk::Inexact } else { Risk::None }, |builder| builder.value(ty));
        // An integer that the format cannot hold makes the texel undefined. Any format has at least eight bits, but one.
        let format = texel_format(image.format);
        let bits = format.and_then(|format| format.bits.into_iter().filter(|&bits| bits > 0).min()).unwrap_or(8);
        if !floats && bits < 32 {
            let is_signed = format.map_or(self.is_signed(ty), |format| format.encoding == Encoding::Signed);
            value = self.with_constant(IntOp::And, value, (1 << (bits - u8::from(is_signed))) - 1);
        }
        let handle = self.bare_image(&image);
        let texel = if self.is_alone() { self.texel_in(&image, Some(handle))[0] } else { self.own_texel() };
        self.foreign(Opcode::ImageWrite, Flags::EFFECTFUL, Type::VOID, &[handle, texel, value]);
        Some(())
    }

    fn own_texel(&mut self) -> Value {
        let (own, ty) = (self.own_index(), self.with_lanes(Type::I32, 2));
        let place = [
            self.with_constant(IntOp::And, own, (ROW - 1).into()),
            self.with_constant(IntOp::LShr, own, ROW.ilog2().into()),
        ];
        self.emit(Op::Construct, ty, &place)
    }

    /// The invocations update texels in a way whose result does not depend on their order.
    fn image_tally(&mut self) -> Option<()> {
        let op = self.choose.pick(&COMMUTING);
        let image = self.image(Usage::Counter(op), false)?;
        let ([texel, sample], holder) = (self.texel_in(&image, None), self.resource_pointer(image.descriptor, true));
        let ty = self.module.pointer_to(image.channel, StorageClass::Image.into());
        let pointer = self.foreign(Opcode::ImageTexelPointer, Flags::empty(), ty, &[holder, texel, sample]);
        self.derived_from(pointer, holder);
        let counter = self.new_place(pointer, image.channel, Align::ONE, Home::Buffer);
        let old = self.contribute(op, &counter, Scope::Device);
        if self.is_alone() {
            self.offer(old);
        }
        Some(())
    }
}
