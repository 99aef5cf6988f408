//! Reads of images, and exports.
//!
//! A texel is an input: a function of the descriptors and the coordinates. The many spellings of one read are first brought to
//! one form, with an offset, a bias and a level that are zero where the spelling has none, and with wide coordinates.

use passproof_ir::{Access, FloatPredicate};

use crate::interface::Class;
use crate::lower::Lowering;
use crate::lower::opaque::Operands;
use crate::lower::target::call::{Call, Decoded, Refusal, listed, require};
use crate::primitive::{Conversion, Test};
use crate::program::{Latitude, Opaque, Operand, Preset, Slot, Span};

impl Lowering<'_> {
    pub(super) fn amdgpu_image(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let words: smallvec::SmallVec<[&str; 8]> = name.split('.').collect();
        match words[..] {
            ["image", "sample" | "gather4" | "getlod" | "load" | "getresinfo", ..] => {
                self.read_image(&words[1..], call)
            }
            ["exp"] => self.export(name, call, &[1, 2, 4, 8]),
            ["exp", "compr"] => self.export(name, call, &[3, 12]),
            _ => Err(Refusal::NotListed),
        }
    }

    /// The second operand enables each of the values that follow it by one of its `masks`.
    fn export(&mut self, name: &str, call: &Call, masks: &[u64]) -> Decoded<Span> {
        let (enabled, mut operands) = (call.constant(1)?, Operands::new());
        let is_used = |index: usize| masks.get(index.wrapping_sub(2)).is_none_or(|mask| enabled & mask != 0);
        for index in (0..call.len()).filter(|&index| is_used(index)) {
            operands.extend(self.operands(call.ty(index)?, call.value(index)?, Access::empty()));
        }
        self.emit_opaque(&format!("@llvm.amdgcn.{name}"), Opaque::REQUIRED, &operands, &[]);
        Ok(Span::default())
    }

    /// One part of an address, in 32 bits.
    fn coordinate(&mut self, call: &Call, index: usize) -> Decoded<Operand> {
        let slot = self.code.scalar(call.value(index)?, 0).bits;
        Ok(match call.float_bits(call.ty(index)?) {
            Ok(_) => Operand::plain(self.single(slot).into(), Class::Float),
            Err(_) => Operand::plain(self.code.resize(false, call.int(index)?, 32).into(), Class::Int),
        })
    }

    fn read_image(&mut self, words: &[&str], call: &Call) -> Decoded<Span> {
        let (mask, has) = (call.constant(0)? & 15, |word: &str| words.contains(&word));
        let bits = call.float_bits(call.result).or_else(|_| call.int_bits(call.result))?;
        require(mask != 0 && (bits == 32 || bits == 16 && call.float_bits(call.result).is_ok()))?;
        let descriptor = listed((1..call.len()).find(|&index| call.value(index).is_ok_and(|value| value.len() > 1)))?;
        let (mut address, zero) = (1..descriptor, self.code.constant(32, 0));
        let mut operands = Operands::new();
        for (is_there, is_last, class) in [
            (has("o"), false, Class::Int),
            (has("b"), false, Class::Float),
            (has("l"), true, Class::Float),
            (has("mip"), true, Class::Int),
        ] {
            let index =
                is_there.then(|| listed(if is_last { address.next_back() } else { address.next() })).transpose()?;
            let mut operand =
                index.map_or(Ok(Operand::plain(zero.into(), class)), |index| self.coordinate(call, index))?;
            if is_there && class == Class::Float {
                // No level lies below the first, and either zero is no bias.
                let predicate = if is_last { FloatPredicate::Ole } else { FloatPredicate::Oeq };
                let is_none = self.code.compare(Test::Float(predicate), operand.value.bits, zero);
                operand.value.bits = self.code.select(is_none, zero, operand.value.bits);
            }
            operands.push(operand);
        }
        for index in address {
            operands.push(self.coordinate(call, index)?);
        }
        // A gather takes one channel of four texels.
        let gathers = words[0] == "gather4";
        for index in (descriptor..call.len()).chain(gathers.then_some(0)) {
            operands.extend(self.operands(call.ty(index)?, call.value(index)?, Access::empty()));
        }
        let kept = words
            .iter()
            .filter(|word| !["o", "b", "mip"].contains(word))
            .map(|&word| if word == "lz" { "l" } else { word });
        let name = format!("@llvm.amdgcn.image.{}", kept.collect::<Vec<_>>().join("."));
        let reach = if has("getlod") || has("getresinfo") { Access::empty() } else { Access::READ };
        let channels = self.channels(&name, Opaque { reach, ..Opaque::PURE }, &operands, 32);
        let mut enabled = (0..4).filter(|channel| gathers || mask >> channel & 1 == 1).map(|channel| channels[channel]);
        Ok(self.code.build(self.module.types.leaf_count(call.result) as usize, |code, _| -> Slot {
            match enabled.next() {
                Some(channel) if bits == 32 => channel,
                Some(channel) => code.convert(Conversion::FloatToFloat, Latitude::empty(), channel, bits),
                None => code.preset(bits, Preset::Poison),
            }
        }))
    }
}
