//! Between the words that a shader sees of a texel and the bytes of its format. In every format the red channel lies lowest.

use std::sync::LazyLock;

use passproof_interp::image::{Encoding, TexelFormat};
use passproof_interp::primitive::Format as Float;
use passproof_ir::sign_extend;
use rustc_hash::FxHashMap;

use crate::job::Format;

const HALF: Float = Float(16);

pub(super) fn vulkan_format(format: TexelFormat) -> Format {
    static BY_NAME: LazyLock<FxHashMap<String, Format>> =
        LazyLock::new(|| Format::all().map(|it| (it.name(), it)).collect());
    let encoding = match format.encoding {
        Encoding::Float => "SFLOAT",
        Encoding::Unorm => "UNORM",
        Encoding::Snorm => "SNORM",
        Encoding::Signed => "SINT",
        Encoding::Unsigned => "UINT",
    };
    let name = match format.bits[0] {
        10 => format!("A2B10G10R10_{encoding}_PACK32"),
        11 => "B10G11R11_UFLOAT_PACK32".to_owned(),
        bits => {
            "RGBA".chars().take(format.channels()).map(|channel| format!("{channel}{bits}")).collect::<String>()
                + "_"
                + encoding
        }
    };
    BY_NAME.get(&name).copied().unwrap_or_default()
}

pub(super) fn texel_bytes(format: TexelFormat) -> usize {
    format.bits.iter().map(|&bits| usize::from(bits)).sum::<usize>() / 8
}

/// The greatest code of a normalised channel.
fn steps(encoding: Encoding, bits: u8) -> f32 {
    ((1u32 << (bits - u8::from(encoding == Encoding::Snorm))) - 1) as f32
}

/// The nearest channel toward zero that reads the same on any device. Vulkan does not say how a normalised one is rounded, and a
/// device may multiply by a reciprocal where another divides.
pub(super) fn steady(format: TexelFormat, channel: usize, word: u32) -> u32 {
    let (Encoding::Unorm | Encoding::Snorm, bits @ 1..) = (format.encoding, format.bits[channel]) else { return word };
    let (steps, number) = (steps(format.encoding, bits), f32::from_bits(word));
    let codes = (0..=(number.abs() * steps).round() as u32).rev().map(|code| code as f32);
    let mut steady = codes.filter(|code| code / steps == code * steps.recip()).map(|code| code / steps);
    (steady.next().unwrap_or(0.0).copysign(number) + 0.0).to_bits()
}

/// Appends the texel whose channels are `words`, which the format can hold.
pub(super) fn pack(format: TexelFormat, words: impl Iterator<Item = u32>, bytes: &mut Vec<u8>) {
    let (mut texel, mut position) = (0u128, 0);
    for (word, bits) in words.zip(format.bits).take(format.channels()) {
        let number = f32::from_bits(word);
        let code = match (format.encoding, bits) {
            (Encoding::Signed | Encoding::Unsigned, _) | (_, 32) => word,
            (Encoding::Float, 16) => HALF.encode(number.into()) as u32,
            // The small floats are halves with no sign and a shorter fraction.
            (Encoding::Float, _) => HALF.encode(number.into()) as u32 >> (15 - bits),
            (encoding, _) => (number * steps(encoding, bits)).round() as i32 as u32,
        };
        texel |= u128::from(code & u32::MAX >> (32 - bits)) << position;
        position += bits;
    }
    bytes.extend(&texel.to_le_bytes()[..texel_bytes(format)]);
}

/// The words of the channels that the format has.
pub(super) fn unpack(format: TexelFormat, bytes: &[u8]) -> impl Iterator<Item = u32> {
    let mut texel = bytes.iter().rev().fold(0u128, |all, &byte| all << 8 | u128::from(byte));
    format.bits.into_iter().take(format.channels()).map(move |bits| {
        let code = texel as u32 & u32::MAX >> (32 - bits);
        let signed = sign_extend(code.into(), bits.into()) as i32;
        texel >>= bits;
        match (format.encoding, bits) {
            (Encoding::Unsigned, _) | (_, 32) => code,
            (Encoding::Signed, _) => signed as u32,
            (Encoding::Float, _) => (HALF.value(u64::from(code) << 15u8.saturating_sub(bits)) as f32).to_bits(),
            (Encoding::Unorm, _) => (code as f32 / steps(Encoding::Unorm, bits)).to_bits(),
            (Encoding::Snorm, _) => (signed as f32 / steps(Encoding::Snorm, bits)).max(-1.0).to_bits(),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn texels_have_the_bytes_of_their_formats() {
        let float = |number: f32| number.to_bits();
        let cases: [(&str, &str, &[u32], &[u8]); 5] = [
            ("Rg8Snorm", "R8G8_SNORM", &[float(-1.0), float(1.0)], &[0x81, 0x7f]),
            ("R16i", "R16_SINT", &[-2i32 as u32], &[0xfe, 0xff]),
            ("R16f", "R16_SFLOAT", &[float(-2.0)], &[0, 0xc0]),
            ("Rgb10A2ui", "A2B10G10R10_UINT_PACK32", &[1, 0, 0, 3], &[1, 0, 0, 0xc0]),
            ("R11fG11fB10f", "B10G11R11_UFLOAT_PACK32", &[float(1.0), 0, float(2.0)], &[0xc0, 0x03, 0, 0x80]),
        ];
        for (name, vulkan_name, words, bytes) in cases {
            let (format, mut packed) = (name.parse().unwrap(), Vec::new());
            pack(format, words.iter().copied(), &mut packed);
            assert_eq!((vulkan_format(format).name(), &packed[..]), (vulkan_name.to_owned(), bytes));
            assert_eq!(Vec::from_iter(unpack(format, bytes)), words);
        }
    }
}
