use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use passproof_check::Status;
use passproof_harness::internal;
use passproof_harness::internal::Source;
use passproof_harness::passes::Pass;

use crate::args::ReadArgs;
use crate::terminal;

#[derive(Args)]
#[command(after_help = "Example:\n  passproof opt shader.spv --pass scalar-replacement=0 -o out.spv")]
pub struct Opt {
    file: PathBuf,
    /// Built-in passes, in order. With none, the module is read and written
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pass: Vec<Pass>,
    /// The file to write. Its extension chooses between text and binary
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    #[command(flatten)]
    read: ReadArgs,
}

impl Opt {
    pub fn run(self) -> Result<Status> {
        let mut module = Source::load(&self.file, &self.read.into())?.into_module();
        let skipped = internal::apply_passes(&self.pass, &mut module)?;
        if !skipped.is_empty() {
            let notes: Vec<_> = skipped.iter().map(|(pass, skipped)| format!("note: {pass} {skipped}")).collect();
            terminal::note(&notes.join("\n"));
        }
        internal::save(&module, &self.output)?;
        Ok(Status::Passed)
    }
}
