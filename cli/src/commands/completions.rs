use std::path::Path;

use anyhow::Result;
use clap::{Args, CommandFactory};
use clap_complete::Shell;
use passproof_check::Status;
use passproof_record::files;

use crate::Cli;

const EXAMPLES: &str = "\
Examples:
  passproof completions bash > ~/.local/share/bash-completion/completions/passproof
  passproof completions zsh > ~/.zfunc/_passproof
  passproof completions fish > ~/.config/fish/completions/passproof.fish";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Completions {
    /// The shell to write a script for
    shell: Shell,
}

impl Completions {
    pub fn run(self) -> Result<Status> {
        let (mut command, mut script) = (Cli::command(), Vec::new());
        clap_complete::generate(self.shell, &mut command, env!("CARGO_BIN_NAME"), &mut script);
        files::write(Path::new("-"), &script)?;
        Ok(Status::Passed)
    }
}
