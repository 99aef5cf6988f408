//! Standard output and error. Neither panics when it is closed, and users' text cannot steer the terminal.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use passproof_check::Status;
use passproof_record::files;
use passproof_record::markdown::printable;
use serde::Serialize;

pub fn print(text: &str) -> Result<()> {
    Ok(files::write(Path::new("-"), printable(text).as_bytes())?)
}

pub fn print_json(document: &impl Serialize) -> Result<()> {
    Ok(files::write(Path::new("-"), &files::to_json(files::OUTPUT_VERSION, document))?)
}

/// Prints one of very many lines, and ends the program once nobody reads them.
pub fn stream(line: &str) {
    if writeln!(io::stdout(), "{}", printable(line)).is_err() {
        std::process::exit(Status::Inconclusive.exit_code().into());
    }
}

/// Writes a line to standard error. If that fails, there is nowhere to say so.
pub fn note(text: &str) {
    _ = writeln!(io::stderr(), "{}", printable(text));
}

pub fn error(error: &dyn Display) {
    note(&format!("error: {error:#}"));
}

/// `text` with each line moved in.
pub fn indented(text: &str) -> String {
    text.lines().flat_map(|line| ["    ", line, "\n"]).collect()
}
