//! The encodings of 16-bit floats, on every value.

use passproof_ir::FloatEncoding;

#[test]
fn rounding_gives_the_nearest_float_and_ties_go_to_the_even_one() {
    for (encoding, largest) in [(FloatEncoding::Ieee, 0x7bff), (FloatEncoding::BFloat, 0x7f7f)] {
        for low in 0..largest {
            let value = encoding.value(low, 16);
            let middle = value.midpoint(encoding.value(low + 1, 16));
            // The neighbours of the middle catch a conversion that rounds twice.
            let rounded = [value, -value, middle.next_down(), middle, middle.next_up()];
            let expected = [low, low | 0x8000, low, low.next_multiple_of(2), low + 1];
            assert_eq!(rounded.map(|value| encoding.nearest(value, 16)), expected, "{encoding:?} {low:#x}");
        }
    }
}

#[test]
fn the_encodings_differ_in_range() {
    assert_eq!(FloatEncoding::Ieee.value(0x7bff, 16), 65504.0);
    assert_eq!(FloatEncoding::Ieee.nearest(65536.0, 16), 0x7c00);
    assert_eq!(FloatEncoding::BFloat.nearest(65536.0, 16), 0x4780);
}
