//! Quoted names and strings, in which `\XX` is any byte.

use std::borrow::Cow;

/// Symbols are UTF-8, so a byte that is not part of a character is kept as this far into a private-use plane.
const RAW_BYTES: u32 = 0x10ff00;

/// The bytes that are read as part of a name without quotes: LLVM's, and any character outside ASCII.
pub(super) static NAME_BYTES: [bool; 256] = {
    let mut table = [true; 256];
    let mut byte = 0u8;
    while byte.is_ascii() {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'$' | b'.' | b'_');
        byte += 1;
    }
    table
};

/// The bytes that the text between two quotes stands for.
pub(super) fn unescaped_bytes(text: &str) -> impl Iterator<Item = u8> {
    let mut rest = text.as_bytes();
    let digit = |byte: u8| char::from(byte).to_digit(16);
    std::iter::from_fn(move || {
        let (byte, len) = match *rest {
            [] => return None,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => digit(high).zip(digit(low)).map_or((b'\\', 1), |(h, l)| ((h * 16 + l) as u8, 3)),
            [byte, ..] => (byte, 1),
        };
        rest = &rest[len..];
        Some(byte)
    })
}

pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut result = String::new();
    for chunk in unescaped_bytes(text).collect::<Vec<_>>().utf8_chunks() {
        result.push_str(chunk.valid());
        result.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(RAW_BYTES + u32::from(byte))));
    }
    result.into()
}

pub(super) fn push_escaped_byte(out: &mut String, byte: u8) {
    if matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\' {
        out.push(byte.into());
    } else {
        out.push('\\');
        out.extend([byte >> 4, byte & 15].map(|digit| char::from(b"0123456789ABCDEF"[usize::from(digit)])));
    }
}

pub(super) fn push_quoted(out: &mut String, text: &str) {
    out.push('"');
    for character in text.chars() {
        match u32::from(character).checked_sub(RAW_BYTES) {
            Some(byte) => push_escaped_byte(out, byte as u8),
            None => character.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| push_escaped_byte(out, byte)),
        }
    }
    out.push('"');
}

/// `name`, in quotes if it needs them.
#[inline]
pub(super) fn push_name(out: &mut String, name: &str) {
    let is_plain = |byte: u8| NAME_BYTES[usize::from(byte)] && byte.is_ascii() && byte != b'$';
    if name.bytes().all(is_plain) && !name.as_bytes().first().is_some_and(u8::is_ascii_digit) {
        out.push_str(name);
    } else {
        push_quoted(out, name);
    }
}
