//! A solver's process: limited in memory, killed when it overruns, and never left behind.

use std::io::{self, BufRead, BufReader, PipeReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::{MEMORY_LIMIT_MB, SolverError};

/// The line with which a process that stays for more requests ends each reply.
pub const END_OF_REPLY: &str = "end-of-reply";
/// Far more than any model that we ask for.
const MAX_REPLY_BYTES: u64 = 256 << 20;

pub enum Request {
    /// More may follow, so the reply ends with [`END_OF_REPLY`].
    Next(String),
    /// The input is closed after it, and the reply ends with the output.
    Last(String),
}

pub enum Reply {
    /// What it wrote to either stream, and the process if it awaits another request.
    Text(String, Option<Process>),
    Late,
}

#[derive(Debug)]
pub struct Process {
    input: Option<ChildStdin>,
    output: BufReader<PipeReader>,
    group: Group,
}

/// The solver's process group, which holds whatever a wrapper script starts too.
///
/// One member is a shell that kills the group once its input closes. The system closes that pipe when passproof ends in
/// any way, so this works after SIGKILL, when no code of ours runs.
#[derive(Debug)]
struct Group {
    solver: Child,
    guard: Option<Child>,
}

impl Group {
    fn kill(&mut self) {
        drop(self.guard.as_mut().and_then(|guard| guard.stdin.take()));
        // This fails, as the calls below do, only if nothing is left to stop.
        _ = self.solver.kill();
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.kill();
        _ = self.guard.as_mut().map(Child::wait);
        _ = self.solver.wait();
    }
}

fn shell(script: &str) -> Command {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", script, "sh"]).stdin(Stdio::piped());
    command
}

impl Process {
    pub fn start(words: &[String]) -> Result<Process, SolverError> {
        Process::spawn(words)
            .map_err(|error| SolverError::CannotStart { command: shell_words::join(words), cause: error.to_string() })
    }

    fn spawn(words: &[String]) -> io::Result<Process> {
        let (output, writer) = io::pipe()?;
        // It starts on a first line, which is sent once it is guarded. `ulimit` fails where the limit is lower already.
        let limited = format!("read -r _ || exit; ulimit -d {} 2>/dev/null; exec \"$@\"", MEMORY_LIMIT_MB << 10);
        let solver = shell(&limited).args(words).stdout(writer.try_clone()?).stderr(writer).process_group(0).spawn()?;
        let mut group = Group { solver, guard: None };
        let mut guard = shell("read -r _; kill -s KILL 0");
        guard.stdout(Stdio::null()).stderr(Stdio::null()).process_group(group.solver.id().cast_signed());
        group.guard = Some(guard.spawn()?);
        let mut input = group.solver.stdin.take();
        input.as_mut().map_or(Ok(()), |input| input.write_all(b"\n"))?;
        Ok(Process { input, output: BufReader::new(output), group })
    }

    pub fn exchange(mut self, request: &Request, limit: Duration) -> Reply {
        let Process { input, output, group } = &mut self;
        let (running, finished) = mpsc::channel::<()>();
        let (is_late, (reply, awaits_more)) = thread::scope(|scope| {
            let watchdog = scope.spawn(move || {
                let is_late = finished.recv_timeout(limit) == Err(RecvTimeoutError::Timeout);
                if is_late {
                    group.kill();
                }
                is_late
            });
            send(input, request);
            let reply = receive(output);
            drop(running);
            (watchdog.join().unwrap_or(true), reply)
        });
        if is_late { Reply::Late } else { Reply::Text(reply, awaits_more.then_some(self)) }
    }
}

fn send(input: &mut Option<ChildStdin>, request: &Request) {
    let (Request::Next(text) | Request::Last(text)) = request;
    // A solver that stops reading says why in its reply.
    _ = input.as_mut().map(|input| input.write_all(text.as_bytes()));
    if matches!(request, Request::Last(_)) {
        *input = None;
    }
}

/// The reply, and whether it ended with [`END_OF_REPLY`].
fn receive(output: &mut impl BufRead) -> (String, bool) {
    let mut reply = String::new();
    for line in output.by_ref().take(MAX_REPLY_BYTES).lines().map_while(Result::ok) {
        if line == END_OF_REPLY {
            return (reply, true);
        }
        reply.extend([&line, "\n"]);
    }
    (reply, false)
}
