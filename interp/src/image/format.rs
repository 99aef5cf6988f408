//! The formats of storage images, and what they keep of a number.

use std::fmt;
use std::str::FromStr;

use passproof_ir::sign_extend;
use serde::{Deserialize, Serialize};

use crate::primitive::Format;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoding {
    Float,
    Unorm,
    Snorm,
    Signed,
    Unsigned,
}

/// Named as in SPIR-V: `Rgba8`, `R32ui`, `Rg16Snorm`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct TexelFormat {
    /// Zero for a channel that it lacks.
    pub bits: [u8; 4],
    pub encoding: Encoding,
}

const PACKED: [(&str, [u8; 4]); 2] = [("Rgb10A2", [10, 10, 10, 2]), ("R11fG11fB10", [11, 11, 10, 0])];
const SUFFIXES: [(&str, Encoding); 5] = [
    ("ui", Encoding::Unsigned),
    ("i", Encoding::Signed),
    ("f", Encoding::Float),
    ("Snorm", Encoding::Snorm),
    ("", Encoding::Unorm),
];

impl TexelFormat {
    /// Four channels of 32 bits, which keep everything.
    pub fn full(encoding: Encoding) -> TexelFormat {
        TexelFormat { bits: [32; 4], encoding }
    }

    pub fn channels(self) -> usize {
        self.bits.iter().take_while(|&&bits| bits > 0).count()
    }

    pub fn holds_floats(self) -> bool {
        !matches!(self.encoding, Encoding::Signed | Encoding::Unsigned)
    }

    /// What reading a channel gives after `word` was written to it. `None` if the format cannot hold that integer, which
    /// makes the texel undefined.
    pub fn kept(self, channel: usize, word: u32) -> Option<u32> {
        let (bits, number) = (u32::from(self.bits[channel]), f32::from_bits(word));
        let steps = |steps: u32, least: f32| {
            let number = if number.is_nan() { 0.0 } else { number.clamp(least, 1.0) };
            ((number * steps as f32).round_ties_even() / steps as f32 + 0.0).to_bits()
        };
        match (self.encoding, bits) {
            // A missing colour reads as zero, and a missing alpha as one.
            (_, 0) if channel < 3 => Some(0),
            (_, 0) => Some(if self.holds_floats() { 1f32.to_bits() } else { 1 }),
            (_, 32..) => Some(word),
            (Encoding::Unsigned, _) => (word >> bits == 0).then_some(word),
            (Encoding::Signed, _) => (sign_extend(word.into(), bits) as u32 == word).then_some(word),
            (Encoding::Unorm, _) => Some(steps((1 << bits) - 1, 0.0)),
            (Encoding::Snorm, _) => Some(steps((1 << (bits - 1)) - 1, -1.0)),
            (Encoding::Float, 16) => Some((Format(16).value(Format(16).encode(number.into())) as f32).to_bits()),
            // The small floats are halves with no sign and a shorter fraction.
            (Encoding::Float, _) => {
                let half = Format(16).encode(number.max(0.0).into()) >> (15 - bits) << (15 - bits);
                Some((Format(16).value(half & 0x7fff) as f32).to_bits())
            }
        }
    }
}

impl FromStr for TexelFormat {
    type Err = String;

    fn from_str(name: &str) -> Result<TexelFormat, String> {
        let parse = |&(suffix, encoding): &(&str, Encoding)| {
            let stem = name.strip_suffix(suffix)?;
            if let Some(&(_, bits)) = PACKED.iter().find(|(packed, _)| packed.eq_ignore_ascii_case(stem)) {
                return Some(TexelFormat { bits, encoding });
            }
            let (channels, bits) = stem.split_at(stem.find(|letter: char| letter.is_ascii_digit())?);
            let bits = bits.parse().ok().filter(|bits| [8, 16, 32].contains(bits))?;
            let bits = std::array::from_fn(|channel| if channel < channels.len() { bits } else { 0 });
            (["R", "Rg", "Rgb", "Rgba"].contains(&channels) && (encoding, bits[0]) != (Encoding::Float, 8))
                .then_some(TexelFormat { bits, encoding })
        };
        SUFFIXES.iter().find_map(parse).ok_or_else(|| format!("`{name}` is no format, such as Rgba8 or R32f"))
    }
}

impl TryFrom<String> for TexelFormat {
    type Error = String;

    fn try_from(name: String) -> Result<TexelFormat, String> {
        name.parse()
    }
}

impl fmt::Display for TexelFormat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffix = SUFFIXES.iter().find(|(_, encoding)| *encoding == self.encoding).map_or("", |(suffix, _)| suffix);
        match PACKED.iter().find(|(_, bits)| *bits == self.bits) {
            Some((name, _)) => write!(f, "{name}{suffix}"),
            None => write!(f, "{}{}{suffix}", &"Rgba"[..self.channels()], self.bits[0]),
        }
    }
}

impl From<TexelFormat> for String {
    fn from(format: TexelFormat) -> String {
        format.to_string()
    }
}
