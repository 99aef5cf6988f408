//! The driver crashes on some valid shaders, so tests run it in this crate's `lavapipe` program. That takes one line of JSON
//! for each [`Request`], and answers with the dispatches as they are afterwards.

use std::error::Error;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde::{Deserialize, Serialize};

use super::{Dispatch, Lavapipe};

/// A valid module, which is compiled once, and runs of one entry point that differ only in their memory's contents.
#[derive(Serialize, Deserialize)]
pub struct Request {
    pub binary: Vec<u8>,
    pub entry: String,
    pub dispatches: Vec<Dispatch>,
}

/// The whole of the program.
pub fn serve() -> Result<(), Box<dyn Error>> {
    let driver = Lavapipe::open();
    println!("ready");
    for line in std::io::stdin().lines() {
        let Request { binary, entry, mut dispatches } = serde_json::from_str(&line?)?;
        driver.run(&binary, &entry, &mut dispatches)?;
        println!("{}", serde_json::to_string(&dispatches)?);
    }
    Ok(())
}

pub struct Isolated {
    program: PathBuf,
    child: Child,
}

impl Isolated {
    pub fn start(program: impl Into<PathBuf>) -> Isolated {
        let program = program.into();
        let mut command = Command::new(&program);
        command.env("MESA_SHADER_CACHE_DISABLE", "true").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut isolated = Isolated { program, child: command.spawn().expect("the program is built") };
        assert!(isolated.line().is_some(), "lavapipe does not start");
        isolated
    }

    /// `None` if the driver crashed, or refused the module.
    pub fn run(&mut self, request: &Request) -> Option<Vec<Dispatch>> {
        let line = serde_json::to_string(request).expect("it is plain data") + "\n";
        self.child.stdin.as_mut()?.write_all(line.as_bytes()).expect("the program is waiting");
        let reply = self.line().map(|line| serde_json::from_str(&line).expect("the program answers in JSON"));
        if reply.is_none() {
            *self = Isolated::start(self.program.clone());
        }
        reply
    }

    fn line(&mut self) -> Option<String> {
        BufReader::new(self.child.stdout.as_mut()?).lines().next()?.ok()
    }
}

impl Drop for Isolated {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.child.wait();
    }
}
