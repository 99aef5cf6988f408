//! Accesses through buffer resources.
//!
//! A raw access through a resource that is a pointer reaches the object that it points into, as an access through a fat pointer
//! does. What any other load gives is an input: a function of the resource and of the place of each byte or channel.

use passproof_ir::{Access, AddrSpace, Align, AtomicOp, Environment, Type};
use smallvec::SmallVec;

use crate::interface::Class;
use crate::lower::Lowering;
use crate::lower::memory::Manner;
use crate::lower::opaque::Operands;
use crate::lower::subgroup::Slots;
use crate::lower::target::call::{Call, Decoded, Refusal, require};
use crate::primitive::{Binary, Test};
use crate::program::{Fence, Opaque, Operand, Scalar, Slot, Span, SyncScope};

/// The bit of the cache policy that makes an access volatile.
const VOLATILE: u64 = 1 << 31;

fn atomic_op(name: &str) -> Decoded<AtomicOp> {
    use AtomicOp::*;
    Ok(match name {
        "swap" | "cmpswap" => Exchange,
        "smin" => SMin,
        "smax" => SMax,
        "inc" => IncrementWrap,
        "dec" => DecrementWrap,
        _ => match AtomicOp::from_name(name) {
            Some(op @ (Add | Sub | UMin | UMax | And | Or | Xor | FAdd | FMin | FMax)) => op,
            _ => return Err(Refusal::NotListed),
        },
    })
}

impl Lowering<'_> {
    pub(super) fn amdgpu_buffer(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        match name {
            "raw.ptr.buffer.load" | "raw.ptr.atomic.buffer.load" => self.raw_buffer_load(call, name.contains("atomic")),
            "raw.ptr.buffer.store" => self.raw_buffer_store(call),
            _ if let Some(op) = name.strip_prefix("raw.ptr.buffer.atomic.") => self.raw_buffer_atomic(op, call),
            "s.buffer.load" => self.buffer_bytes(name, call, 1..2),
            "raw.buffer.load" => self.buffer_bytes(name, call, 1..3),
            "struct.buffer.load" | "struct.ptr.buffer.load" => self.buffer_bytes(name, call, 2..4),
            _ if name.ends_with(".buffer.load.format") || name.ends_with(".tbuffer.load") => {
                self.buffer_texel(name, call)
            }
            _ => Err(Refusal::NotListed),
        }
    }

    /// Whether the type is a buffer resource together with an offset, or a vector of such.
    pub(in crate::lower) fn is_fat_pointer(&self, ty: Type) -> bool {
        let types = &self.module.types;
        self.rules.environment == Environment::Amdgpu && types.space(types.scalar(ty)) == Some(AddrSpace(7))
    }

    /// Lane `lane` of a value of type `ty`, in the resource that is operand `first`. Outside the buffer nothing is accessed.
    fn buffer_lane(
        &mut self,
        call: &Call,
        first: usize,
        ty: Type,
        lane: usize,
        effect: Access,
    ) -> Decoded<(Scalar, Manner)> {
        let (types, [offset, base]) = (&self.module.types, call.words(first + 1)?);
        let (lane_type, volatile) = (types.scalar(ty), call.constant(first + 3)? & VOLATILE != 0);
        require(types.part_count(lane_type).is_none() && types.bits(lane_type).is_multiple_of(8))?;
        let (bytes, (resource, manner)) =
            (types.store_size(lane_type), self.access_through(call, first, lane_type, effect)?);
        let start = Scalar { bits: self.code.resize(true, resource.bits, 32), ..resource };
        let size = self.object_size(start);
        let code = &mut self.code;
        let place =
            [offset, base].into_iter().fold(start.bits, |place, distance| code.binary(Binary::Add, place, distance));
        let place = code.binary_with(Binary::Add, place, (lane as u64 * bytes).into());
        let (left, needed) = (code.binary(Binary::Sub, size, place), code.constant(32, bytes.into()));
        let (starts, ends) = (code.compare(Test::Ule, place, size), code.compare(Test::Ule, needed, left));
        let condition = Some(code.binary(Binary::And, starts, ends));
        Ok((Scalar { bits: place, ..resource }, Manner { align: Align::ONE, volatile, condition, ..manner }))
    }

    /// What a read outside the buffer gives is zero.
    fn zero_outside(&mut self, value: Span, manner: Manner) -> Span {
        self.code.build(value.len(), |code, leaf| {
            let read = code.scalar(value, leaf);
            let zero = Scalar { bits: code.like(read.bits, 0), object: read.object.map(|object| code.like(object, 0)) };
            manner.condition.map_or(read, |is_inside| code.select_scalar(is_inside, read, zero))
        })
    }

    fn raw_buffer_load(&mut self, call: &Call, is_atomic: bool) -> Decoded<Span> {
        let (types, mut lanes) = (&self.module.types, SmallVec::<[Span; 4]>::new());
        let ty = types.scalar(call.result);
        for lane in 0..types.leaf_count(call.result) as usize {
            let (pointer, manner) = self.buffer_lane(call, 0, call.result, lane, Access::READ)?;
            let value = if is_atomic {
                self.load_in_order(Fence::relaxed(SyncScope::System), ty, (pointer, manner))?
            } else {
                self.read(ty, pointer, manner)?
            };
            lanes.push(self.zero_outside(value, manner));
        }
        Ok(self.concatenate(&lanes))
    }

    fn raw_buffer_store(&mut self, call: &Call) -> Decoded<Span> {
        let (ty, value) = (call.ty(0)?, call.value(0)?);
        for lane in 0..value.len() {
            let (pointer, manner) = self.buffer_lane(call, 1, ty, lane, Access::WRITE)?;
            self.write(self.module.types.scalar(ty), pointer, value.part(lane, 1), manner);
        }
        Ok(Span::default())
    }

    fn raw_buffer_atomic(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let (op, value) = (atomic_op(name)?, call.numbers(0)?);
        let expected = if name == "cmpswap" { Some(self.code.scalar(call.numbers(1)?, 0).bits) } else { None };
        require(value.len() == 1 && (op == AtomicOp::Exchange || call.floats::<1>().is_ok() == name.starts_with('f')))?;
        let place = self.buffer_lane(call, 1 + usize::from(expected.is_some()), call.result, 0, Access::all())?;
        let old = self.update_in_order(Fence::relaxed(SyncScope::System), op, call.result, place, expected, value)?;
        Ok(self.zero_outside(old, place.1))
    }

    /// The operands of a load that `counts`, and the memory that its result depends on.
    fn buffer_request(&mut self, call: &Call, counts: impl Fn(usize) -> bool) -> Decoded<(Operands, Opaque)> {
        require(call.constant(call.len().wrapping_sub(1))? & VOLATILE == 0)?;
        let mut operands = Operands::new();
        for index in (0..call.len()).filter(|&index| counts(index)) {
            operands.extend(self.operands(call.ty(index)?, call.value(index)?, Access::READ));
        }
        let reach = if call.pointer(0).is_ok() { Access::empty() } else { Access::READ };
        Ok((operands, Opaque { reach, ..Opaque::PURE }))
    }

    /// The operands in `offsets` add up to the place of the first byte.
    fn buffer_bytes(&mut self, name: &str, call: &Call, offsets: std::ops::Range<usize>) -> Decoded<Span> {
        let bits = call.int_bits(call.result).or_else(|_| call.float_bits(call.result))?;
        require(bits.is_multiple_of(8))?;
        let (mut operands, mut opaque) = self.buffer_request(call, |index| !offsets.contains(&index))?;
        if name == "s.buffer.load" {
            opaque.reach = Access::empty();
        }
        let mut start = self.code.constant(32, 0);
        for index in offsets {
            start = self.code.binary(Binary::Add, start, call.word(index)?);
        }
        let mut bytes = Slots::new();
        for offset in 0..self.module.types.bits(call.result) / 8 {
            let (place, byte) = (self.code.binary_with(Binary::Add, start, offset.into()), self.code.slot(8));
            operands.push(Operand::plain(place.into(), Class::Int));
            self.emit_opaque(
                &format!("a byte of {name}"),
                opaque,
                &operands,
                &[Operand::plain(byte.into(), Class::Int)],
            );
            operands.pop();
            bytes.push(byte);
        }
        let bytes = self.code.value(bytes);
        Ok(self.bitcast(bytes, bits))
    }

    fn buffer_texel(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let bits = call.int_bits(call.result).or_else(|_| call.float_bits(call.result))?;
        let (operands, opaque) = self.buffer_request(call, |_| true)?;
        let channels = self.channels(&format!("{name} in {bits} bits"), opaque, &operands, bits);
        Ok(self.code.value(channels.into_iter().take(self.module.types.leaf_count(call.result) as usize)))
    }

    /// The four channels of a texel that is an input.
    pub(super) fn channels(&mut self, name: &str, opaque: Opaque, operands: &[Operand], bits: u8) -> [Slot; 4] {
        let channels = [0; 4].map(|_| self.code.slot(bits));
        self.emit_opaque(name, opaque, operands, &channels.map(|channel| Operand::plain(channel.into(), Class::Int)));
        channels
    }
}
