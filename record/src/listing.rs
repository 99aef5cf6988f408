//! SPIR-V assembly in the order in which a person wants it. A reproducer is a few instructions after a page of
//! declarations.

/// The declarations of a module's assembly, and its functions. `None` for text with no SPIR-V function.
pub fn split(assembly: &str) -> Option<(&str, &str)> {
    let is_function = |line: &str| line.split_whitespace().nth(2) == Some("OpFunction");
    let declarations: usize = assembly.split_inclusive('\n').take_while(|line| !is_function(line)).map(str::len).sum();
    (declarations < assembly.len()).then(|| assembly.split_at(declarations))
}

/// A module's text with SPIR-V's functions before its declarations. Other text stays as it is.
pub fn code_first(text: &str) -> String {
    match split(text) {
        Some((declarations, code)) => {
            format!("{code}\n; The declarations, which come first in the file:\n{declarations}")
        }
        None => text.to_owned(),
    }
}
