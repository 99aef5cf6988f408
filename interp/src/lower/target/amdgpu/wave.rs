//! What the active lanes of a wave compute together.

use passproof_ir::{FloatPredicate, IntPredicate};

use super::lanes::{Fallback, Pattern, Source, permlane_fallback};
use crate::lower::Lowering;
use crate::lower::subgroup::Slots;
use crate::lower::target::call::{Call, Decoded, Refusal, listed, require};
use crate::primitive::{Binary, FloatFn, Test, Unary};
use crate::program::{Combine, Damage, Latitude, Preset, ScanExtent, Slot, Span};

/// How a table of sources says that a lane reads none. No wave has lanes of these numbers.
const OUTSIDE: u8 = 0x40;
const MASKED: u8 = 0x80;
/// The number of LLVM's first integer predicate. The others follow it, and those of floats begin at zero.
const FIRST_INT_PREDICATE: u64 = 32;

impl Lowering<'_> {
    pub(super) fn amdgpu_wave(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        match name {
            "ballot" => self.wave_mask(call, call.bit(0)?),
            "icmp" => {
                let predicate = call
                    .constant(2)?
                    .checked_sub(FIRST_INT_PREDICATE)
                    .and_then(|it| IntPredicate::ALL.get(it as usize));
                let ([a, b], &predicate) = (call.ints()?, listed(predicate)?);
                let holds = self.code.icmp(predicate, self.code.scalar(a, 0).bits, self.code.scalar(b, 0).bits);
                self.wave_mask(call, holds)
            }
            "fcmp" => {
                let (_, &predicate) =
                    (call.floats::<2>()?, listed(FloatPredicate::ALL.get(call.constant(2)? as usize))?);
                let holds = self.fcmp(predicate, call.operation);
                self.wave_mask(call, self.code.scalar(holds, 0).bits)
            }
            "inverse.ballot" => {
                let mask = self.code.resize(false, call.int(0)?, 64);
                let (mask, lane) = (self.if_uniform(mask), self.subgroup_lane());
                let bit = self.lane_bit([mask; 2], lane);
                self.int_result(call, bit)
            }
            "mbcnt.lo" | "mbcnt.hi" => {
                let ([mask, base], lane) = (call.words(0)?, self.subgroup_lane());
                let [below, _] = self.lanes_below(lane);
                let below = self.code.field(below, if name == "mbcnt.lo" { 0 } else { 32 }, 32);
                let counted = self.code.binary(Binary::And, mask, below);
                let count = self.code.unary(Unary::CountOnes, counted);
                let sum = self.code.binary(Binary::Add, count, base);
                self.int_result(call, sum)
            }
            "readfirstlane" => Ok(self.read_first_lane(call.like_result(0)?)),
            "readlane" => {
                let (value, lane) = (call.numbers(0)?, self.lane_select(call.word(1)?));
                Ok(self.read_lane(value, lane, Damage::Unspecified))
            }
            "writelane" => {
                let (value, old, lane) = (call.numbers(0)?, call.numbers(2)?, self.lane_select(call.word(1)?));
                let (own, written) = (self.subgroup_lane(), self.read_first_lane(value));
                let is_written = self.code.compare(Test::Eq, own, lane);
                let agree = self.vote_equal(value, Test::Eq);
                Ok(self.code.lanewise([written, old], |code, [written, old]| {
                    let written = code.damage_if_constant(Damage::Unspecified, written, Test::Eq, agree, 0);
                    code.select(is_written, written, old)
                }))
            }
            "ds.bpermute" => {
                let lane = self.code.binary_with(Binary::LShr, call.word(0)?, 2);
                let lane = self.within_wave(lane);
                // The hardware gives zero for an inactive lane, but LLVM does not promise that.
                Ok(self.read_lane(call.numbers(1)?, lane, Damage::Unspecified))
            }
            "strict.wwm" | "wwm" => self.whole_wave_result(call),
            // Only a whole-wave result can tell what the inactive lanes hold.
            "set.inactive" | "wqm" | "softwqm" | "strict.wqm" => call.like_result(0),
            _ if let Some(op) = name.strip_prefix("wave.reduce.") => self.wave_reduce(op, call),
            _ => self.move_between_lanes(name, call),
        }
    }

    /// The active lanes in which `vote` is set, as the call's result.
    pub(in crate::lower::target) fn wave_mask(&mut self, call: &Call, vote: Slot) -> Decoded<Span> {
        call.int_bits(call.result)?;
        let [mask, _] = self.ballot(vote);
        self.int_result(call, mask)
    }

    /// An operand that lies in a scalar register, and so is undefined unless all lanes agree on it.
    fn if_uniform(&mut self, operand: Slot) -> Slot {
        if self.code.known(operand).is_some() {
            return operand;
        }
        let value = self.code.value([operand]);
        let agree = self.vote_equal(value, Test::Eq);
        // The selection hands the poison of any lane on to all.
        let operand = self.code.select(agree, operand, operand);
        self.code.damage_if_constant(Damage::Unspecified, operand, Test::Eq, agree, 0)
    }

    /// The hardware ignores the high bits of a lane's number.
    fn within_wave(&mut self, lane: Slot) -> Slot {
        if self.code.most(lane) < 32 {
            return lane;
        }
        let size = self.dispatch_id(Preset::SubgroupSize);
        let mask = self.code.binary_with(Binary::Sub, size, 1);
        self.code.binary(Binary::And, lane, mask)
    }

    fn lane_select(&mut self, lane: Slot) -> Slot {
        if self.code.known(lane).is_some() {
            return self.within_wave(lane);
        }
        let lane = self.within_wave(lane);
        self.if_uniform(lane)
    }

    fn wave_reduce(&mut self, op: &str, call: &Call) -> Decoded<Span> {
        let value = call.numbers(0)?;
        let float = |op| {
            call.floats::<1>().map(|_| Combine::Float(op, self.mode_of(call.operation).latitude | Latitude::REGROUP))
        };
        let int = |combine| call.ints::<1>().map(|_| combine);
        let combine = match op {
            "add" | "sub" => int(Combine::Int(Binary::Add)),
            "and" => int(Combine::Int(Binary::And)),
            "or" => int(Combine::Int(Binary::Or)),
            "xor" => int(Combine::Int(Binary::Xor)),
            "min" => int(Combine::First(IntPredicate::Slt)),
            "max" => int(Combine::First(IntPredicate::Sgt)),
            "umin" => int(Combine::First(IntPredicate::Ult)),
            "umax" => int(Combine::First(IntPredicate::Ugt)),
            "fadd" => float(FloatFn::Add),
            "fmin" => float(FloatFn::MinNum),
            "fmax" => float(FloatFn::MaxNum),
            _ => Err(Refusal::NotListed),
        }?;
        let total = self.scan_value(combine, ScanExtent::All, value);
        Ok(if op == "sub" { self.negate(Default::default(), total) } else { total })
    }

    /// Whether a wave has 64 lanes, if the processor settles that.
    pub(super) fn has_wide_waves(&self) -> Decoded<bool> {
        require(self.code.program.launches.subgroups.is_power_of_two())?;
        Ok(self.code.program.launches.subgroups == 64)
    }

    fn move_between_lanes(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let (source, value, old, fallback) = match (name, Pattern::decode(name, call, || self.has_wide_waves())) {
            (_, Ok(pattern)) => (self.look_up_source(&pattern), pattern.value, pattern.old, pattern.fallback),
            ("permlane16" | "permlanex16" | "permlane16.var" | "permlanex16.var", _) => {
                let (source, flags) = self.permlane_source(name, call)?;
                (source, 1, Some(0), permlane_fallback(call, flags)?)
            }
            ("permlane64", _) => {
                let (lane, size) = (self.subgroup_lane(), self.dispatch_id(Preset::SubgroupSize));
                let half = self.code.binary_with(Binary::And, size, 64);
                let half = self.code.binary_with(Binary::LShr, half, 1);
                (self.code.binary(Binary::Xor, lane, half), 0, None, Fallback::Stale)
            }
            (_, Err(refusal)) => return Err(refusal),
        };
        let value = call.numbers(value)?;
        let old = old.map_or_else(|| Ok(self.uniform(call.result, Preset::Undef)?), |old| call.numbers(old))?;
        let moved = self.read_lane(value, source, Damage::Unspecified);
        if fallback == Fallback::Stale {
            return Ok(moved);
        }
        let ([active, _], wide) = (self.active_lanes(), self.code.resize(false, source, 64));
        let bits = self.code.binary(Binary::LShr, active, wide);
        let (is_found, is_masked) =
            (self.code.resize(false, bits, 1), self.code.compare_with(Test::Eq, source, MASKED.into()));
        Ok(self.code.lanewise([moved, old], |code, [moved, old]| {
            let zero = code.like(old, 0);
            let otherwise = if fallback == Fallback::Zero { code.select(is_masked, old, zero) } else { old };
            code.select(is_found, moved, otherwise)
        }))
    }

    /// The lane's own entry of a pattern.
    fn look_up_source(&mut self, pattern: &Pattern) -> Slot {
        let bytes = pattern.sources.map(|source| match source {
            Source::Lane(lane) => lane,
            Source::Outside => OUTSIDE,
            Source::Masked => MASKED,
        });
        let words: Slots =
            bytes.as_chunks().0.iter().map(|&word| self.code.constant(64, u64::from_le_bytes(word).into())).collect();
        let lane = self.subgroup_lane();
        let (row, place) = (self.code.binary_with(Binary::LShr, lane, 3), self.code.binary_with(Binary::And, lane, 7));
        let word = self.code.chosen(row, &words);
        self.selector(word, place, 8)
    }

    /// Field `index` of a 64-bit word whose fields have `bits` bits, in 32 bits.
    fn selector(&mut self, word: Slot, index: Slot, bits: u8) -> Slot {
        let index = self.code.resize(false, index, 64);
        let start = self.code.binary_with(Binary::Mul, index, bits.into());
        let moved = self.code.binary(Binary::LShr, word, start);
        let field = self.code.resize(false, moved, bits);
        self.code.resize(false, field, 32)
    }

    /// The source of a `permlane` whose selectors are computed, and the operand at which its flags begin.
    fn permlane_source(&mut self, name: &str, call: &Call) -> Decoded<(Slot, usize)> {
        let lane = self.subgroup_lane();
        let (place, flags) = if name.ends_with(".var") {
            (self.code.binary_with(Binary::And, call.word(2)?, 15), 3)
        } else {
            let selectors = self.code.joined(&call.words::<2>(2)?);
            let (selectors, own) = (self.if_uniform(selectors), self.code.binary_with(Binary::And, lane, 15));
            (self.selector(selectors, own, 4), 4)
        };
        let row = self.code.binary_with(Binary::And, lane, !15);
        let row = self.code.binary_with(Binary::Xor, row, if name.starts_with("permlanex") { 16 } else { 0 });
        Ok((self.code.binary(Binary::Or, row, place), flags))
    }
}
