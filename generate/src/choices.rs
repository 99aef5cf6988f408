//! The source of every decision.

use rand::{RngCore, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::Features;
use crate::odds::{self, Odds};

/// A fuzzer's bytes, one for each decision, and after them an endless random stream, so that a short input still gives a
/// whole module. A seed is that stream alone.
pub(crate) struct Choices<'a> {
    input: &'a [u8],
    /// Named rather than `SmallRng`, whose algorithm depends on the machine.
    stream: Xoshiro256PlusPlus,
}

impl<'a> Choices<'a> {
    pub fn from_seed(seed: u64) -> Choices<'a> {
        Choices { input: &[], stream: Xoshiro256PlusPlus::seed_from_u64(seed) }
    }

    /// Runs `decide` on the bytes of `input`, and consumes those that it used.
    pub fn with_input<T>(input: &mut arbitrary::Unstructured<'a>, decide: impl FnOnce(&mut Choices<'a>) -> T) -> T {
        let bytes = input.peek_bytes(input.len()).unwrap_or_default();
        let seed = bytes.iter().take(8).fold(0, |seed, &byte| seed << 8 | u64::from(byte));
        let mut choices = Choices { input: bytes, ..Choices::from_seed(seed) };
        let result = decide(&mut choices);
        *input = arbitrary::Unstructured::new(choices.input);
        result
    }

    #[inline]
    pub fn byte(&mut self) -> u8 {
        self.input.split_off_first().copied().unwrap_or_else(|| (self.stream.next_u64() >> 56) as u8)
    }

    #[inline]
    pub fn word(&mut self) -> u64 {
        match self.input.split_first_chunk() {
            Some((&bytes, rest)) => {
                self.input = rest;
                u64::from_le_bytes(bytes)
            }
            None => self.stream.next_u64(),
        }
    }

    /// A number below `limit`, or zero if there is none.
    #[inline]
    pub fn below(&mut self, limit: usize) -> usize {
        if limit <= 256 { (usize::from(self.byte()) * limit) >> 8 } else { (self.word() % limit as u64) as usize }
    }

    /// Both ends are included.
    #[inline]
    pub fn between(&mut self, least: usize, most: usize) -> usize {
        least + self.below(most - least + 1)
    }

    /// Zero bytes say no, which makes them the plainest input.
    #[inline]
    pub fn chance(&mut self, odds: Odds) -> bool {
        u16::from(!self.byte()) < odds.0
    }

    #[inline]
    pub fn flip(&mut self) -> bool {
        self.chance(odds::EVEN)
    }

    /// True `share` times in eight.
    #[inline]
    pub fn eighths(&mut self, share: u8) -> bool {
        self.chance(Odds::of(share, 8))
    }

    /// A set that has each feature one time in two.
    pub fn features(&mut self) -> Features {
        Features::from_bits_truncate(u128::from(self.word()) | u128::from(self.word()) << 64)
    }

    #[inline]
    pub fn pick<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.below(items.len())]
    }

    #[inline]
    pub fn try_pick<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.below(items.len())).copied()
    }

    /// Every number below `count`, from a random one round to the one before it.
    #[inline]
    pub fn rotation(&mut self, count: usize) -> impl Iterator<Item = usize> + use<> {
        let start = self.below(count);
        (start..count).chain(0..start)
    }
}
