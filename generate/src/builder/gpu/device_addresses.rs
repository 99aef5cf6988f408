//! Buffers that a shader reaches through their addresses, which it is given as pointers or as integers.

use passproof_ir::{Align, CastOp, IntOp, Op, Type, Value};
use spirv::StorageClass;

use crate::builder::objects::{Home, Place};
use crate::builder::palette::is_plain;
use crate::builder::{Builder, Risk};
use crate::{Features, odds};

impl Builder<'_, '_> {
    pub fn device_buffer(&mut self) -> Option<()> {
        let ty = self.object_type();
        if !is_plain(self.types(), ty) {
            return None;
        }
        let member = self.lay_out(ty, Align::ONE);
        let block = self.laid_struct(&[member], Align::ONE, true);
        let pointer_type = self.module.pointer_to(block.ty, StorageClass::PhysicalStorageBuffer.into());
        let mut pointer = self.device_address(pointer_type, block.size);
        if self.sometimes(Features::SELECTS, odds::CHOSEN_DEVICE_ADDRESS) {
            let operands = [self.steering(Type::BOOL), pointer, self.device_address(pointer_type, block.size)];
            pointer = self.emit(Op::Select, pointer_type, &operands);
        }
        let plain = self.module.types.structure(&[ty], false);
        let place = self.new_place(pointer, plain, Align::ONE, Home::Buffer);
        // Any two addresses may overlap, so what is read through one may have been written as another type.
        let risk = if self.is_alone() { Risk::Undefined } else { place.risk };
        self.keep_view(Place { stored: block.ty, writable: self.is_alone(), risk, ..place })
    }

    /// An address from the inputs, at times moved on by whole objects of `size` bytes while it is an integer.
    fn device_address(&mut self, ty: Type, size: u64) -> Value {
        let pointer = self.uniform_input(ty);
        if self.sometimes(Features::LONG_INTS, odds::EVEN) {
            let (address, count) =
                (self.emit(Op::Cast(CastOp::PtrToInt), Type::I64, &[pointer]), self.bounded(Type::I64, 2));
            let distance = self.with_constant(IntOp::Mul, count, size.into());
            let moved = self.emit(Op::Int(IntOp::Add), Type::I64, &[address, distance]);
            self.emit(Op::Cast(CastOp::IntToPtr), ty, &[moved])
        } else if self.has(Features::VECTORS) && self.sometimes(Features::LONG_INTS, odds::EVEN) {
            let halves = self.module.types.vector(Type::I32, 2);
            let address = self.emit(Op::Cast(CastOp::PtrToInt), Type::I64, &[pointer]);
            let halves = self.emit(Op::Cast(CastOp::Bitcast), halves, &[address]);
            self.emit(Op::Cast(CastOp::Bitcast), ty, &[halves])
        } else {
            pointer
        }
    }
}
