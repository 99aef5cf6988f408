//! The progress line, and the news that appears above it. Both go to standard error.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use passproof_harness::internal::Watcher;
use passproof_record::{CommandLine, Finding, Sighting};

use crate::terminal;

const LINE: &str = "{elapsed:>4} {human_pos} cases, {per_sec:0} {msg}";
const LINE_WITH_END: &str = "{elapsed:>4} [{bar:24}] {human_pos}/{human_len} cases, {per_sec:0} {msg}";

/// The line is drawn only on a terminal, and goes when this is dropped.
pub struct Progress {
    bar: ProgressBar,
    findings: AtomicU64,
}

impl Progress {
    pub fn new() -> Progress {
        let bar = ProgressBar::no_length().with_style(style(LINE)).with_finish(ProgressFinish::AndClear);
        Progress { bar, findings: AtomicU64::new(0) }
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the template is valid").progress_chars("=> ")
}

impl Watcher for Progress {
    fn expect(&self, cases: u64) {
        self.bar.set_style(style(LINE_WITH_END));
        self.bar.set_length(cases);
    }

    fn advance(&self, cases: u64) {
        self.bar.inc(cases);
    }

    fn found(&self, sighting: &Sighting, finding: &Finding, folder: &Path) {
        let count = self.findings.fetch_add(1, Ordering::Relaxed) + 1;
        self.bar.set_message(format!("({count} found)"));
        let detail =
            finding.fault.counterexample.as_ref().map_or_else(|| finding.fault.reason.clone(), ToString::to_string);
        let (standing, signature, detail) = (sighting.standing, &sighting.signature, terminal::indented(&detail));
        self.bar.suspend(|| {
            terminal::note(&format!("{standing}: {signature}\n{detail}    saved in {}\n", folder.display()))
        });
    }

    fn running(&self, command: &CommandLine, folder: &Path) {
        self.bar.suspend(|| terminal::note(&format!("running `{command}`, from {}", folder.display())));
    }

    fn warn(&self, message: &str) {
        self.bar.suspend(|| terminal::note(&format!("warning: {message}")));
    }
}
