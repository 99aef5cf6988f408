//! `plant NAME` copies a module from standard input to standard output, with one wrong rewrite.

use std::error::Error;
use std::io::{Read, Write, stdin, stdout};

fn main() -> Result<(), Box<dyn Error>> {
    let name = std::env::args().nth(1).ok_or("usage: plant NAME")?;
    let mut module = Vec::new();
    stdin().read_to_end(&mut module)?;
    let planted = passproof_conformance::planted::plant(&name, &module).ok_or("there is no such rewrite")?;
    Ok(stdout().write_all(&planted)?)
}
