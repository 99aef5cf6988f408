//! The Vulkan driver as a program.
//!
//!     lavapipe                        serves the tests
//!     lavapipe run FILE INPUT.json    prints the buffers that a finding's input leaves, to confirm it
//!     lavapipe disagrees SEED FILE    exits with 0 if the interpreter forbids what the driver gives, for `reduce --test`

use std::error::Error;
use std::process::ExitCode;

use passproof_check::compare::Input;
use passproof_conformance::lavapipe::{Isolated, Shader, Tally, compare, plan, serve, words};
use passproof_harness::internal::Source;
use passproof_interp::Floats;
use passproof_interp::concrete::Inputs;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let load = |file: &str| Source::load(file.as_ref(), &Default::default()).map(Source::into_module);
    let driver = || std::env::current_exe().map(Isolated::start);
    match Vec::from_iter(arguments.iter().map(String::as_str))[..] {
        [] => serve()?,
        ["run", file, input] => {
            let (module, input) = (load(file)?, serde_json::from_slice::<Input>(&std::fs::read(input)?)?);
            let (shader, mut inputs) = (Shader::new(&module, Floats::Target)?, Inputs::default());
            input.apply(shader.interface(), &mut inputs)?;
            for buffer in &shader.run(&mut driver()?, &inputs, &[0]).ok_or("the driver crashed")?[0].buffers {
                println!("set {} binding {}: {:x?}", buffer.set, buffer.binding, Vec::from_iter(words(&buffer.bytes)));
            }
        }
        ["disagrees", seed, file] => {
            let (module, plan) = (load(file)?, plan(seed.parse()?, 16));
            match compare(&mut driver()?, &module, Floats::Target, plan, &mut Tally::default()) {
                Ok(()) => return Ok(ExitCode::FAILURE),
                Err(disagreement) => println!("{disagreement}"),
            }
        }
        _ => return Err("usage: lavapipe [run FILE INPUT.json | disagrees SEED FILE]".into()),
    }
    Ok(ExitCode::SUCCESS)
}
