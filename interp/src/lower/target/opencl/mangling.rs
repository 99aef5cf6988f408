//! As much of the Itanium ABI's names as tells OpenCL's overloads apart. The types of a call say all the rest.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Name<'n> {
    pub word: &'n str,
    /// Whether the first parameter is made of signed integers, or points to such.
    pub signed: bool,
}

/// A word that has its length before it, and what follows.
fn counted(text: &str) -> Option<(&str, &str)> {
    let (length, rest) = text.split_at(text.find(|it: char| !it.is_ascii_digit())?);
    rest.split_at_checked(length.parse().ok()?)
}

impl Name<'_> {
    pub fn demangled(symbol: &str) -> Option<Name<'_>> {
        let (word, mut parameters) = counted(symbol.strip_prefix("_Z")?)?;
        loop {
            parameters = match parameters.as_bytes() {
                [b'P' | b'K' | b'V' | b'r', ..] => &parameters[1..],
                [b'U', ..] => counted(&parameters[1..])?.1,
                [b'D', b'v', ..] => parameters.split_once('_')?.1,
                other => {
                    return Some(Name { word, signed: matches!(other, [b'a' | b'c' | b's' | b'i' | b'l' | b'x', ..]) });
                }
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_parameter_gives_the_sign() {
        let name = |word, signed| Some(Name { word, signed });
        assert_eq!(Name::demangled("_Z3maxDv4_iS_"), name("max", true));
        assert_eq!(Name::demangled("_Z3maxjj"), name("max", false));
        assert_eq!(Name::demangled("_Z16atomic_fetch_minPU3AS1VU7_Atomicll"), name("atomic_fetch_min", true));
        assert_eq!(Name::demangled("_ZN2ns3maxEii"), None);
        assert_eq!(Name::demangled("_Z9é"), None);
    }
}
