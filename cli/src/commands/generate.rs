use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use passproof_check::Status;

use passproof_harness::generate::Features;
use passproof_harness::internal;
use passproof_harness::internal::FileKind;

use crate::args::GenerateArgs;
use crate::{summary, terminal};

#[derive(Args)]
#[command(after_help = "Example:\n  passproof gen --seed 7 --profile dxil-data-scalarization -o case.ll")]
pub struct Generate {
    /// The file to write. Its extension chooses the format: .ll, .bc, .spv or .spvasm
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// Print the features that --disable takes, and write no module
    #[arg(long)]
    list_features: bool,
    #[command(flatten)]
    generate: GenerateArgs,
}

impl Generate {
    pub fn run(self) -> Result<Status> {
        if self.list_features {
            let rows = Features::TABLE.iter().map(|&(_, name, meaning)| [name.to_owned(), meaning.to_owned()]);
            terminal::print(&summary::table(["feature", "meaning"], rows, 2))?;
            return Ok(Status::Passed);
        }
        let mut plan = self.generate.plan();
        plan.format = plan.format.or(FileKind::of_path(&self.output).map(FileKind::format));
        internal::save(&plan.only_case()?, &self.output)?;
        Ok(Status::Passed)
    }
}
