use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use passproof_check::compare::{Picture, RunOptions};
use passproof_check::{Status, compare};
use passproof_harness::internal::Source;
use passproof_record::files;

use crate::args::ReadArgs;
use crate::launch::LaunchArgs;
use crate::terminal;

const EXAMPLES: &str = "\
It exits with 3 if the run stops early, as it does on undefined behaviour.

Examples:
  passproof run shader.spv --seed 3
  passproof run after.ll --input input.json --trace
  passproof run blur.spv --input photo.json --groups 8,8 --png blurred.png";

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Run {
    file: PathBuf,
    /// The function or entry point to run [default: main, or the only one]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The input, as a finding's input.json or a counterexample in JSON has it
    #[arg(long, value_name = "FILE.json", conflicts_with = "seed")]
    input: Option<PathBuf>,
    /// Makes up an input
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print each instruction that runs, with its value. With --json, to standard error
    #[arg(long)]
    trace: bool,
    /// Show all that the language leaves open as unspecified, such as relaxed floats
    #[arg(long)]
    permitted: bool,
    /// The most instructions to execute, over all invocations
    #[arg(long, value_name = "N", default_value_t = RunOptions::MAX_STEPS)]
    max_steps: u64,
    /// Save the image that the run writes
    #[arg(long, value_name = "FILE.png")]
    png: Option<PathBuf>,
    /// Which image to save, by the name that `run` prints [default: the only one]
    #[arg(long, value_name = "NAME", requires = "png")]
    image: Option<String>,
    /// Print one JSON document and nothing else
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    read: ReadArgs,
}

impl Run {
    pub fn run(self) -> Result<Status> {
        let module = Source::load(&self.file, &self.read.into())?.into_module();
        let input = self.input.as_deref().map(files::load_input).transpose()?;
        let mut show = |line: &str| if self.json { terminal::note(line) } else { terminal::stream(line) };
        let trace = self.trace.then_some(&mut show as &mut dyn FnMut(&str));
        let options = RunOptions {
            entry: self.entry,
            input,
            seed: self.seed,
            permitted: self.permitted,
            trace,
            launch: self.launch.launch(),
            constants: self.launch.constants(),
            max_steps: Some(self.max_steps),
            ..RunOptions::default()
        };
        let execution = compare::run(&module, options)?;
        if self.json { terminal::print_json(&execution) } else { terminal::print(&format!("{execution}\n")) }?;
        if execution.halted.is_some() {
            return Ok(Status::Inconclusive);
        }
        if let Some(path) = &self.png {
            files::write(path, &encode(choose(&execution.pictures, self.image.as_deref())?)?)?;
        }
        Ok(Status::Passed)
    }
}

fn choose<'p>(pictures: &'p [Picture], name: Option<&str>) -> Result<&'p Picture> {
    let names = pictures.iter().map(|picture| picture.name.as_str()).collect::<Vec<_>>().join("; ");
    match (pictures, name) {
        ([], _) => bail!("the run wrote no image"),
        ([only], None) => Ok(only),
        _ => pictures
            .iter()
            .find(|picture| Some(picture.name.as_str()) == name)
            .with_context(|| format!("name one of the images with --image: {names}")),
    }
}

fn encode(picture: &Picture) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width, picture.height);
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(&picture.pixels)?;
    Ok(bytes)
}
