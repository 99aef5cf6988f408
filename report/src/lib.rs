//! Markdown, HTML, JUnit and JSON reports from the folders of passproof runs.
//!
//! ```no_run
//! use passproof_report::{Format, Report};
//!
//! let report = Report::load(&["shard-1".into(), "shard-2".into()], &["last-night".into()])?;
//! println!("{}", report.render(Format::Markdown));
//! # Ok::<(), passproof_record::Error>(())
//! ```
//!
//! Names, paths and what tools print can be anything, and stay text in every format.

mod baseline;
mod coverage;
mod diff;
mod entry;
mod html;
mod json;
mod junit;
mod markdown;
mod report;
mod runs;
mod wording;

pub use report::{Format, Report};
