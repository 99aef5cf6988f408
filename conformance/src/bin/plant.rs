//! `plant NAME…` copies a module from standard input to standard output, with those wrong rewrites.

use std::error::Error;
use std::io::{Read, Write, stdin, stdout};

fn main() -> Result<(), Box<dyn Error>> {
    let mut module = Vec::new();
    stdin().read_to_end(&mut module)?;
    for name in std::env::args().skip(1) {
        module = passproof_conformance::planted::plant(&name, &module).ok_or("there is no such rewrite")?;
    }
    Ok(stdout().write_all(&module)?)
}
