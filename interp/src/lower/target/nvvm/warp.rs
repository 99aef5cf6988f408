//! What the threads of a warp compute together.
//!
//! An operation with a mask of members is run by the threads that come to it together with the same mask.

use passproof_ir::IntPredicate;

use crate::lower::Lowering;
use crate::lower::instruction::Operation;
use crate::lower::target::call::{Call, Decoded, Refusal, listed, require};
use crate::primitive::{Binary, Test};
use crate::program::{Combine, Damage, Fence, Obligation, ScanExtent, Semantics, Slot, Span, SyncScope, Ub};

impl Lowering<'_> {
    pub(super) fn nvvm_warp(&mut self, name: &str, call: &Call) -> Decoded<Span> {
        let mut words: smallvec::SmallVec<[&str; 4]> = name.split('.').collect();
        require(
            matches!(words[0], "shfl" | "vote" | "redux" | "match" | "elect" | "activemask") || name == "bar.warp.sync",
        )?;
        if !words.contains(&"sync") {
            return self.warp_operation(&words, call);
        }
        words.retain(|word| *word != "sync");
        // The mask is the first operand, except in a reduction.
        let (position, rest) = if words[0] == "redux" { (1, 0..1) } else { (0, 1..call.len()) };
        let (mask, Operation { data, operands, args }) = (call.word(position)?, call.operation);
        if self.code.known(mask).is_none() {
            self.part_by(mask);
        }
        let rest = Call::new(self, Operation { data, operands: &operands[rest.clone()], args: &args[rest] });
        let result = self.warp_operation(&words, &rest)?;
        if self.code.known(mask) != Some(u32::MAX.into()) {
            let lane = self.subgroup_lane();
            let bits = self.code.binary(Binary::LShr, mask, lane);
            let is_member = self.code.resize(false, bits, 1);
            self.code.require(Ub::BrokenPromise, is_member);
        }
        // The steps do not wait for the members that are elsewhere.
        self.mark(Obligation::Promise, "all the threads of this mask take part", &[args[position]]);
        Ok(result)
    }

    /// From here to the end of the call, threads that differ in `value` do not take part together.
    fn part_by(&mut self, value: Slot) {
        let value = self.code.resize(false, value, 64);
        self.tables.body.token = Some(self.tables.body.token.map_or(value, |outer| {
            let spread = self.code.binary_with(Binary::Mul, outer, 0x9e37_79b9_7f4a_7c15);
            self.code.binary(Binary::Add, spread, value)
        }));
    }

    fn warp_operation(&mut self, words: &[&str], call: &Call) -> Decoded<Span> {
        let number = match *words {
            ["bar", "warp"] => {
                self.barrier(SyncScope::Subgroup, Fence::both_ways(SyncScope::Subgroup, Semantics::MEMORY));
                return Ok(Span::default());
            }
            ["shfl", direction, ..] => return self.warp_shuffle(direction, call),
            ["activemask"] => self.active_lanes()[0],
            ["vote", "all"] => self.vote_all(call.bit(0)?),
            ["vote", "any"] => self.vote_any(call.bit(0)?),
            ["vote", "uni"] => self.vote_equal(call.bit(0).and(call.value(0))?, Test::Eq),
            ["vote", "ballot"] => self.ballot(call.bit(0)?)[0],
            ["match", "any"] => {
                self.part_by(call.int(0)?);
                self.active_lanes()[0]
            }
            ["match", "all", _] => {
                let (agree, [members, _]) =
                    (self.vote_equal(call.int(0).and(call.value(0))?, Test::Eq), self.active_lanes());
                let (members, none) = (self.code.resize(false, members, 32), self.code.constant(32, 0));
                let mask = self.code.select(agree, members, none);
                return Ok(self.code.value([mask, agree]));
            }
            ["elect"] => {
                let active = self.active_lanes();
                let leaves = [self.first_lane(active), self.elect()];
                return Ok(self.code.value(leaves));
            }
            ["redux", op] => self.scan(listed(reduction(op))?, ScanExtent::All, call.word(0)?),
            _ => return Err(Refusal::NotListed),
        };
        self.int_result(call, number)
    }

    /// The last operand has the mask of a segment's number, and the lane past which a thread keeps its own value.
    fn warp_shuffle(&mut self, direction: &str, call: &Call) -> Decoded<Span> {
        let (value, [distance, bounds]) = (call.value(0)?, call.words(1)?);
        require(value.len() == 1 && self.module.types.bits(call.ty(0)?) == 32 && call.pointer(0).is_err())?;
        let lane = self.subgroup_lane();
        let code = &mut self.code;
        let segment = code.binary_with(Binary::LShr, bounds, 8);
        let [distance, clamp, segment] =
            [distance, bounds, segment].map(|field| code.binary_with(Binary::And, field, 31));
        let (first, within) = (code.binary(Binary::And, lane, segment), code.binary_with(Binary::Xor, segment, 31));
        let [limit, indexed] = [clamp, distance].map(|place| {
            let place = code.binary(Binary::And, place, within);
            code.binary(Binary::Or, first, place)
        });
        let source = match direction {
            "up" => code.binary(Binary::Sub, lane, distance),
            "down" => code.binary(Binary::Add, lane, distance),
            "bfly" => code.binary(Binary::Xor, lane, distance),
            "idx" => indexed,
            _ => return Err(Refusal::NotListed),
        };
        let is_inside = code.icmp(if direction == "up" { IntPredicate::Sge } else { IntPredicate::Sle }, source, limit);
        let source = code.select(is_inside, source, lane);
        let moved = self.read_lane(value, source, Damage::Unspecified);
        let says_where = (self.module.types.leaf_count(call.result) == 2).then_some(is_inside);
        Ok(self.code.value([self.code.scalar(moved, 0).bits].into_iter().chain(says_where)))
    }
}

fn reduction(name: &str) -> Option<Combine> {
    Some(match name {
        "add" => Combine::Int(Binary::Add),
        "and" => Combine::Int(Binary::And),
        "or" => Combine::Int(Binary::Or),
        "xor" => Combine::Int(Binary::Xor),
        "min" => Combine::First(IntPredicate::Slt),
        "max" => Combine::First(IntPredicate::Sgt),
        "umin" => Combine::First(IntPredicate::Ult),
        "umax" => Combine::First(IntPredicate::Ugt),
        _ => return None,
    })
}
