//! The findings that a project has already heard of.
//!
//! ```toml
//! format-version = 1
//!
//! [[known]]
//! signature = "crash in scalarizer: SIGSEGV"
//! link = "https://example.com/issues/1"
//! reproducer = "findings/crash-0123456789ab"
//! ```

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Finding, Standing};
use crate::error::{Error, Result};
use crate::files;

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

    pub fn find(&self, signature: &str) -> Option<&KnownFinding> {
        self.known.iter().find(|entry| entry.signature == signature)
    }

    /// The signature and the folder of each entry that has a reproducer.
    pub fn reproducers(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.known.iter().filter_map(|entry| Some((entry.signature.as_str(), entry.reproducer.as_deref()?)))
    }

    /// Whether a finding is news, and where it is tracked if it is not.
    pub fn standing(&self, finding: &Finding) -> (Standing, Option<String>) {
        self.standing_of(&finding.signature, finding.already_there)
    }

    pub fn standing_of(&self, signature: &str, already_there: bool) -> (Standing, Option<String>) {
        match self.find(signature) {
            Some(entry) => (Standing::Known, entry.link.clone()),
            None => (if already_there { Standing::AlreadyThere } else { Standing::New }, None),
        }
    }
}
