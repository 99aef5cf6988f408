//! The fixed patterns in which the lanes of a wave read each other.

use crate::lower::target::call::{Call, Decoded, Refusal, require};

pub(super) const MOST_LANES: u8 = 64;

/// Where a lane's result comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Source {
    Lane(u8),
    /// The pattern names a lane that there is not.
    Outside,
    /// The lane is not written.
    Masked,
}

/// What a lane gets in place of the value of one that is missing or not active.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fallback {
    Old,
    Zero,
    /// What that lane's register happens to hold.
    Stale,
}

/// A call that moves values between lanes in a pattern that its constants fix.
pub(super) struct Pattern {
    pub sources: [Source; MOST_LANES as usize],
    /// The operands that have the value to move, and the one to keep.
    pub value: usize,
    pub old: Option<usize>,
    pub fallback: Fallback,
}

impl Pattern {
    fn of(value: usize, old: Option<usize>, fallback: Fallback, source: impl Fn(u8) -> Source) -> Pattern {
        Pattern { sources: std::array::from_fn(|lane| source(lane as u8)), value, old, fallback }
    }

    /// `is_wide` says that a wave has 64 lanes.
    pub fn decode(name: &str, call: &Call, is_wide: impl FnOnce() -> Decoded<bool>) -> Decoded<Pattern> {
        let selected = |selectors: u64, bits: u8, index: u8| (selectors >> (bits * index)) as u8 & ((1 << bits) - 1);
        Ok(match name {
            "update.dpp" | "mov.dpp" => {
                let value = usize::from(name == "update.dpp");
                let (control, rows, banks) =
                    (call.constant(value + 1)?, call.constant(value + 2)?, call.constant(value + 3)?);
                require(dpp_source(control, 0).is_some())?;
                let fallback = if call.constant(value + 4)? == 1 { Fallback::Zero } else { Fallback::Old };
                Pattern::of(value, value.checked_sub(1), fallback, |lane| {
                    let is_written = rows >> (lane / 16) & banks >> (lane / 4 % 4) & 1 == 1;
                    if is_written { dpp_source(control, lane).unwrap_or(Source::Outside) } else { Source::Masked }
                })
            }
            "mov.dpp8" => {
                let selectors = call.constant(1)?;
                Pattern::of(0, None, Fallback::Zero, |lane| Source::Lane(lane & !7 | selected(selectors, 3, lane % 8)))
            }
            "permlane16" | "permlanex16" => {
                let selectors = call.constant(2)? & 0xffff_ffff | call.constant(3)? << 32;
                let other_row = if name == "permlanex16" { 16 } else { 0 };
                Pattern::of(1, Some(0), permlane_fallback(call, 4)?, |lane| {
                    Source::Lane((lane & !15 ^ other_row) | selected(selectors, 4, lane % 16))
                })
            }
            "permlane64" => {
                let other_half = if is_wide()? { 32 } else { 0 };
                Pattern::of(0, None, Fallback::Stale, |lane| Source::Lane(lane ^ other_half))
            }
            "ds.swizzle" => {
                let control = call.constant(1)?;
                require(control < 0x8100)?;
                let [and, or, xor] = [0, 1, 2].map(|index| selected(control, 5, index));
                Pattern::of(0, None, Fallback::Zero, |lane| {
                    Source::Lane(if control < 0x8000 {
                        lane & 32 | (lane & and | or) ^ xor
                    } else {
                        lane & !3 | selected(control, 2, lane % 4)
                    })
                })
            }
            _ => return Err(Refusal::NotListed),
        })
    }
}

/// Operand `first` says whether inactive lanes are read all the same, and the next whether they count as zero.
pub(super) fn permlane_fallback(call: &Call, first: usize) -> Decoded<Fallback> {
    Ok(match (call.constant(first)?, call.constant(first + 1)?) {
        (1, _) => Fallback::Stale,
        (_, 1) => Fallback::Zero,
        _ => Fallback::Old,
    })
}

/// `None` if the control word is reserved. A row has 16 lanes.
fn dpp_source(control: u64, lane: u8) -> Option<Source> {
    let (row, place, count) = (lane & !15, lane % 16, control as u8 % 16);
    let found = |source: Option<u8>| source.map_or(Source::Outside, Source::Lane);
    Some(found(match control {
        0..=0xff => Some(lane & !3 | (control >> (lane % 4 * 2)) as u8 & 3),
        0x101..=0x10f => (place + count < 16).then_some(lane + count),
        0x111..=0x11f => place.checked_sub(count).map(|place| row | place),
        0x121..=0x12f => Some(row | ((place + 16 - count) % 16)),
        0x130 => (lane + 1 < MOST_LANES).then_some(lane + 1),
        0x134 => Some((lane + 1) % MOST_LANES),
        0x138 => lane.checked_sub(1),
        0x13c => Some((lane + MOST_LANES - 1) % MOST_LANES),
        0x140 => Some(lane ^ 15),
        0x141 => Some(lane ^ 7),
        0x142 => row.checked_sub(1),
        0x143 => (lane >= 32).then_some(31),
        0x150..=0x15f => Some(row | count),
        0x160..=0x16f => Some(lane ^ count),
        _ => return None,
    }))
}
