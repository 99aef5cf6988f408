//! Kills the running tools if passproof dies without the chance to, as it does on SIGKILL.
//!
//! One shell outlives us. It waits for the end of a pipe that only we hold, and then reads a table of the process
//! groups that were running, and of their scratch folders.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustix::process::Pid;

/// The table is its standard output, and `$0` holds the scratch folders.
const SCRIPT: &str = r#"trap '' HUP INT TERM; read -r _
while read -r group folder; do [ -z "$folder" ] || { kill -s KILL -- "-$group"; rm -rf -- "$0/$folder"; }; done <&1"#;
/// The width of a line of the table.
const ROW: usize = 64;

static REAPER: Mutex<Option<Reaper>> = Mutex::new(None);

struct Reaper {
    /// Holds the pipe.
    _shell: Child,
    table: File,
    rows: u64,
    free: Vec<u64>,
}

/// While this lives, a process group does not outlive us.
pub(super) struct Entry(u64);

impl Entry {
    /// `scratch` is a folder directly in the temporary one.
    pub fn new(group: Pid, scratch: &Path) -> io::Result<Entry> {
        let mut reaper = lock();
        let reaper = match &mut *reaper {
            Some(reaper) => reaper,
            none => none.insert(Reaper::start()?),
        };
        let row = reaper.free.pop().unwrap_or(reaper.rows);
        reaper.rows = reaper.rows.max(row + 1);
        reaper.write(row, &format!("{} {}", group.as_raw_pid(), scratch.file_name().unwrap_or_default().display()))?;
        Ok(Entry(row))
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        if let Some(reaper) = &mut *lock() {
            _ = reaper.write(self.0, "");
            reaper.free.push(self.0);
        }
    }
}

impl Reaper {
    fn start() -> io::Result<Reaper> {
        let table = tempfile::tempfile()?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", SCRIPT]).arg(std::env::temp_dir()).process_group(0);
        shell.stdin(Stdio::piped()).stdout(table.try_clone()?).stderr(Stdio::null());
        Ok(Reaper { _shell: shell.spawn()?, table, rows: 0, free: Vec::new() })
    }

    fn write(&self, row: u64, text: &str) -> io::Result<()> {
        self.table.write_all_at(format!("{text:<0$}\n", ROW - 1).as_bytes(), row * ROW as u64)
    }
}

fn lock() -> MutexGuard<'static, Option<Reaper>> {
    REAPER.lock().unwrap_or_else(PoisonError::into_inner)
}
