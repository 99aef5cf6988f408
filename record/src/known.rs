//! The findings that a project has already heard of.
//!
//! ```toml
//! [[known]]
//! signature = "miscompile | gvn | sub -> add"
//! link = "https://example.com/issues/1"
//! reproducer = "findings/differs-0123456789ab"
//! ```

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Finding, Standing};
use crate::error::{Error, Result};
use crate::{Verdict, files, signature};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Known {
    format_version: Option<u32>,
    #[serde(default)]
    known: Vec<KnownFinding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct KnownFinding {
    pub signature: String,
    pub link: Option<String>,
    /// A finding's folder or a file in it. In the list, the path starts from the list's folder.
    pub reproducer: Option<PathBuf>,
    /// The cause that the reproducer showed when this run replayed it. It may be put in other words than the entry's
    /// signature, which an earlier passproof or another build of the tool gave.
    #[serde(skip)]
    pub replayed_cause: Option<String>,
    /// Whether the entry is about one function of one file.
    #[serde(skip)]
    pub has_place: bool,
}

impl Known {
    pub fn load(path: &Path) -> Result<Known> {
        let text = files::read_text(path)?;
        let mut list: Known =
            toml::from_str(&text).map_err(|cause| Error::Toml { path: path.to_owned(), cause: Box::new(cause) })?;
        files::check_version(path, list.format_version.unwrap_or(files::FORMAT_VERSION))?;
        for reproducer in list.known.iter_mut().filter_map(|entry| entry.reproducer.as_mut()) {
            *reproducer = path.with_file_name("").join(&reproducer);
            let missing = || Error::NoReproducer { list: path.to_owned(), reproducer: reproducer.clone() };
            *reproducer = Finding::folder_of(reproducer).ok_or_else(missing)?.to_owned();
        }
        Ok(list)
    }

    pub fn entries(&self) -> &[KnownFinding] {
        &self.known
    }

    pub fn entries_mut(&mut self) -> &mut [KnownFinding] {
        &mut self.known
    }

    /// Whether a finding is news, and where it is tracked if it is not.
    pub fn standing(&self, finding: &Finding) -> (Standing, Option<String>) {
        let found = self.known.iter().find(|entry| entry.signature == finding.signature);
        match found.or_else(|| self.known.iter().find(|entry| entry.covers(finding))) {
            Some(entry) => (Standing::Known, entry.link.clone()),
            None => (if finding.already_there { Standing::AlreadyThere } else { Standing::New }, None),
        }
    }

    /// Whether it lists some fault with this verdict in this step.
    pub fn has_family(&self, verdict: Verdict, step: Option<&str>) -> bool {
        let family = signature::family(verdict, step);
        let older = [format!("{verdict}: "), format!("{verdict} in {}: ", step.unwrap_or_default())];
        self.known.iter().any(|entry| {
            let current = entry.replayed_cause.as_ref().unwrap_or(&entry.signature);
            current.starts_with(&family) || older.iter().any(|start| current.starts_with(start))
        })
    }
}

impl KnownFinding {
    fn covers(&self, finding: &Finding) -> bool {
        let as_version_1 = signature::is_version_1_of(&self.signature, &finding.version_1_signatures);
        match &self.replayed_cause {
            _ if self.signature == finding.cause => true,
            // Version 1 gave several faults one signature, and the reproducer says which of them is meant.
            Some(cause) if finding.cause != signature::unreduced(finding) => {
                *cause == finding.cause && (!self.has_place || as_version_1)
            }
            _ => as_version_1,
        }
    }
}
