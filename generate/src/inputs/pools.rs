//! Ready-made values in sixteen styles, so that filling a buffer is a copy for each word.
//!
//! All the values of a lane share its style, because one input is useful only as a whole: a loop bound, an index and a divisor
//! must all be small at once, and a colour is computed only if no operand on the way is out of its domain.

use std::sync::OnceLock;

use passproof_interp::interface::Class;
use passproof_interp::primitive::{Format, Word};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

#[derive(Clone, Copy)]
enum Style {
    /// Integers below this; floats that are multiples of a quarter, up to 8 either way.
    Small(u64),
    /// Either sign.
    Signed,
    /// Only floats: between 0 and 1, as colours and weights are; between -1 and 1, as directions are; and up to 4 either way.
    Unit,
    Direction,
    Few,
    /// Any integer; floats of moderate size with all their bits.
    Ordinary,
    AnyBits,
    Edge,
    /// Another style for each value.
    Varied,
}

/// The style of a lane's integers, that of its floats, and whether a word that may be either is a float.
const STYLES: [(Style, Style, bool); 16] = {
    use Style::*;
    [
        (Small(8), Unit, false),
        (Small(4), Small(2), false),
        (Signed, Signed, true),
        (Small(64), Direction, false),
        (Small(2), Unit, true),
        (Edge, Few, false),
        (Varied, Direction, true),
        (Small(16), Few, true),
        (Ordinary, Ordinary, false),
        (AnyBits, AnyBits, false),
        (Edge, Edge, false),
        (Edge, Edge, true),
        (Varied, Varied, false),
        (Signed, Unit, false),
        (Varied, Varied, true),
        (Varied, Signed, false),
    ]
};
pub(super) const STYLE_COUNT: usize = STYLES.len();
pub(super) type Row = [u64; STYLE_COUNT];
pub(super) const POOL_ROWS: usize = 256;

/// Rows of values for leaves of one class and width.
pub(super) fn pool(class: Class, bits: u8) -> &'static [Row] {
    static POOLS: [[OnceLock<Vec<Row>>; 64]; 9] = [const { [const { OnceLock::new() }; 64] }; 9];
    let kind = match class {
        Class::Int | Class::Pointer(_) => 0,
        Class::Float => 1,
        Class::Halves => 2,
        Class::DoubleLow => 3,
        Class::DoubleHigh => 4,
        Class::Mixed => 5,
        Class::Address => 6,
        Class::High => 7,
        Class::AddressHigh => 8,
    };
    POOLS[kind][usize::from(bits) - 1].get_or_init(|| {
        let random = &mut Xoshiro256PlusPlus::seed_from_u64(kind as u64 * 64 + u64::from(bits));
        let mut value = |(ints, floats, mixed_is_float)| match class {
            Class::Float if matches!(bits, 16 | 32 | 64) => float(floats, bits, random),
            Class::Halves => float(floats, 16, random) << 16 | float(floats, 16, random),
            Class::DoubleLow => float(floats, 64, random),
            Class::DoubleHigh => float(floats, 64, random) >> 32,
            Class::Mixed if mixed_is_float => float(floats, 32, random),
            Class::Address if matches!(ints, Style::Edge | Style::Varied) => 4 * random.random_range(1..192),
            Class::Address => 64 * random.random_range(1..12),
            // Device memory lies at low addresses, and any other is out of bounds.
            Class::AddressHigh => 0,
            Class::High if matches!(ints, Style::Small(_) | Style::Signed) || random.random_ratio(1, 3) => 0,
            _ => integer(ints, bits, random),
        };
        (0..POOL_ROWS).map(|_| STYLES.map(|styles| value(styles) & u64::mask(bits))).collect()
    })
}

fn varied(random: &mut impl Rng) -> Style {
    [Style::Small(4), Style::Small(40), Style::Signed, Style::Ordinary, Style::Edge, Style::Edge]
        [random.random_range(0..6)]
}

fn integer(style: Style, bits: u8, random: &mut impl Rng) -> u64 {
    match style {
        Style::Small(limit) => random.random_range(0..limit),
        Style::Signed | Style::Unit | Style::Direction | Style::Few => random.random_range(-9..=9i64) as u64,
        Style::Ordinary => random.next_u64() >> (random.random_range(0..2) * random.random_range(0..64)),
        Style::AnyBits => random.next_u64(),
        Style::Edge => {
            let power = 1 << random.random_range(0..bits);
            let centre = [0, 0, u64::sign(bits), u64::sign(bits), power, 0u64.wrapping_sub(power), bits.into()]
                [random.random_range(0..7)];
            centre.wrapping_add([0, 0, 1, u64::MAX, u64::MAX][random.random_range(0..5)])
        }
        Style::Varied => integer(varied(random), bits, random),
    }
}

fn float(style: Style, bits: u8, random: &mut impl Rng) -> u64 {
    let format = Format(bits);
    let sign = if random.random() { format.sign() } else { 0 };
    match style {
        Style::Small(limit) => format.encode(random.random_range(1..=limit.min(8) * 2) as f64 / 2.0),
        Style::Signed => {
            format.encode(f64::from(random.random_range(-16..=16)) / [1.0, 2.0, 4.0][random.random_range(0..3)] / 2.0)
        }
        Style::Ordinary => sign | format.encode(random.random::<f64>() * f64::from(1 << random.random_range(0..10))),
        Style::Unit => format.encode(random.random_range(0.02..1.0)),
        Style::Direction => sign | format.encode(random.random_range(0.02..1.0)),
        Style::Few => sign | format.encode(random.random_range(0.02..4.0)),
        Style::AnyBits => random.next_u64() & u64::mask(bits),
        Style::Edge => {
            let (infinity, fraction) = (format.infinity(), format.fraction());
            let limit = format.encode(2f64.powi([7, 8, 15, 16, 24, 31, 32, 63, 64][random.random_range(0..9)]));
            let edges = [
                0,
                0,
                1,
                fraction,
                fraction + 1,
                infinity - 1,
                infinity,
                infinity | format.quiet(),
                infinity | 1,
                limit,
                limit - 1,
            ];
            let ordinary = [1.0, 0.5, 1.5, 2.5].map(|value| format.encode(value));
            sign | edges.iter().chain(&ordinary).nth(random.random_range(0..15)).unwrap_or(&0)
        }
        Style::Varied => float(varied(random), bits, random),
    }
}
