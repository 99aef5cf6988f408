//! Z3 in a process of its own, which can be stopped at any moment and whose crash is only an answer.
//! Queries and answers are lines of JSON.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{self, Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::{Answer, Query, backend};

/// The argument with which a worker is started.
pub const WORKER_ARGUMENT: &str = "--z3-worker";

/// How long after its limit Z3 may still answer by itself, which saves starting another worker.
const GRACE: Duration = Duration::from_millis(50);

/// The life of a worker: answers the queries on standard input until that closes.
pub fn serve() -> ! {
    let (sender, queries) = mpsc::channel::<Query>();
    // Reading goes on during a query, so that a worker does not outlive a parent that was killed.
    thread::spawn(move || {
        let lines = io::stdin().lines().map_while(Result::ok);
        let _ = lines.map_while(|line| serde_json::from_str(&line).ok()).try_for_each(|query| sender.send(query));
        process::exit(0)
    });
    let _ = queries.iter().try_for_each(|query| send(&mut io::stdout(), &backend::solve(&query)));
    process::exit(0)
}

fn send(pipe: &mut impl Write, message: &impl serde::Serialize) -> io::Result<()> {
    pipe.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

pub(super) struct Worker {
    child: Child,
    queries: ChildStdin,
    answers: Receiver<Answer>,
}

impl Worker {
    pub(super) fn start(program: &Path) -> io::Result<Worker> {
        let mut command = Command::new(program);
        command.arg(WORKER_ARGUMENT).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let (queries, output) = child.stdin.take().zip(child.stdout.take()).expect("both were asked for as pipes");
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            let lines = BufReader::new(output).lines().map_while(Result::ok);
            lines.map_while(|line| serde_json::from_str(&line).ok()).try_for_each(|answer| sender.send(answer))
        });
        Ok(Worker { child, queries, answers })
    }

    /// After an `Err`, which holds the answer to give, the worker is of no more use.
    pub(super) fn ask(&mut self, query: &Query) -> Result<Answer, Answer> {
        let died = || Answer::Failed("Z3 crashed or ran out of memory".to_owned());
        send(&mut self.queries, query).map_err(|_| died())?;
        match self.answers.recv_timeout(query.limit + GRACE) {
            // Z3 may keep the memory that made it fail.
            Ok(failed @ Answer::Failed(_)) => Err(failed),
            Ok(answer) => Ok(answer),
            Err(RecvTimeoutError::Timeout) => Err(Answer::TimedOut),
            Err(RecvTimeoutError::Disconnected) => Err(died()),
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
