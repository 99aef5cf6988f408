//! A finding as a folder that stands alone.

use std::fs::{self, Permissions};
use std::hash::BuildHasher;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use passproof_check::Fault;
use passproof_formats::Format;
use passproof_ir::Module;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::{AtPath, Redactor, Result, SubjectSpec, Unjudged, files, markdown};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Finding {
    /// The same for every finding with this cause, on any seed and build of the tool.
    pub signature: String,
    /// The signature without the file and function that `check` adds. Empty in format version 1.
    #[serde(default)]
    pub cause: String,
    /// What format version 1 could have called it, in the form of [`signature::version_1`](crate::signature::version_1).
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub version_1_signatures: Vec<String>,
    /// For a sample, why it could not be judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub unjudged: Option<Unjudged>,
    #[serde(flatten)]
    pub fault: Fault,
    pub function: String,
    pub step: Option<String>,
    /// Empty if no flag can name the subject. Replaying then compares the saved modules.
    pub subject: SubjectSpec,
    pub tool_version: Option<String>,
    /// The version that found it.
    pub passproof: String,
    /// How it was judged. Only the harness reads these.
    pub settings: serde_json::Value,
    /// Chooses the inputs.
    pub seed: u64,
    /// The extension of its modules: `ll` or `spv`.
    pub format: String,
    /// Whether `after` is in the other format.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub translated: bool,
    /// The size of `before`.
    pub instructions: usize,
    pub reduced: bool,
    /// It did not happen every time.
    pub flaky: bool,
    /// The baseline tool has it too.
    pub already_there: bool,
    #[serde(skip)]
    pub before: Snapshot,
    #[serde(skip)]
    pub after: Option<Snapshot>,
    /// What the tool printed.
    #[serde(skip)]
    pub log: String,
}

/// A module as a file.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    pub bytes: Vec<u8>,
    /// SPIR-V's assembly.
    assembly: Option<String>,
}

impl Snapshot {
    /// The file `bytes`, which holds `module` unless it is malformed.
    pub fn new(bytes: Vec<u8>, module: Option<&Module>) -> Snapshot {
        // A tool keeps the ids of what it leaves alone, and with those the two sides differ only where it changed them.
        let assembly =
            |module| passproof_formats::disassemble(&bytes).unwrap_or_else(|_| passproof_formats::text(module));
        let assembly = module.filter(|module| Format::of(module.dialect) == Format::Spirv).map(assembly);
        Snapshot { bytes, assembly }
    }

    /// The module for people to read. Empty for a binary that is no module.
    pub fn text(&self) -> &str {
        let text = || self.bytes.utf8_chunks().next().map(|chunk| chunk.valid()).filter(|text| !text.contains('\0'));
        self.assembly.as_deref().or_else(text).unwrap_or_default()
    }

    fn load(path: &Path) -> Result<Snapshot> {
        let assembly = fs::read_to_string(path.with_extension("spvasm")).ok();
        Ok(Snapshot { bytes: fs::read(path).at(path)?, assembly })
    }

    fn save(&self, path: &Path) -> std::io::Result<()> {
        fs::write(path, &self.bytes)?;
        self.assembly.as_ref().map_or(Ok(()), |assembly| fs::write(path.with_extension("spvasm"), assembly))
    }
}

impl Finding {
    pub const FILE: &str = "finding.json";
    pub const INPUT_FILE: &str = "input.json";
    pub const MARKDOWN_FILE: &str = "finding.md";
    pub const SCRIPT_FILE: &str = "finding.amber";
    const LOG_FILE: &str = "stderr.txt";

    /// The commands that it names.
    pub fn commands(&self) -> impl Iterator<Item = String> {
        self.subject.tool.iter().chain(&self.subject.baseline_tool).map(ToString::to_string)
    }

    /// The finding as it may be posted.
    pub fn redacted(&self, redactor: &Redactor) -> serde_json::Result<Finding> {
        let snapshot = |it: &Snapshot| Snapshot { bytes: Vec::new(), assembly: Some(redactor.text(it.text())) };
        let (before, after) = (snapshot(&self.before), self.after.as_ref().map(snapshot));
        let mut finding = Finding { before, after, log: redactor.text(&self.log), ..redactor.data(self)? };
        finding.fault.script = self.fault.script.as_ref().map(|script| redactor.text(script));
        Ok(finding)
    }

    pub fn is_spirv(&self) -> bool {
        self.format == Format::Spirv.extension()
    }

    /// A restored folder may say anything, and must not lead to a file elsewhere.
    fn extension(is_spirv: bool) -> &'static str {
        if is_spirv { Format::Spirv } else { Format::Llvm }.extension()
    }

    pub fn before_file(&self) -> String {
        format!("before.{}", Finding::extension(self.is_spirv()))
    }

    pub fn after_file(&self) -> String {
        format!("after.{}", Finding::extension(self.is_spirv() != self.translated))
    }

    /// The folder of the finding that `path` is, or is a file of.
    pub fn folder_of(path: &Path) -> Option<&Path> {
        let folder = if path.is_file() { path.parent()? } else { path };
        folder.join(Finding::FILE).is_file().then_some(folder)
    }

    pub fn load(folder: &Path) -> Result<Finding> {
        let mut finding: Finding = files::load_json(&folder.join(Finding::FILE))?;
        let after = folder.join(finding.after_file());
        finding.before = Snapshot::load(&folder.join(finding.before_file()))?;
        finding.after = after.exists().then(|| Snapshot::load(&after)).transpose()?;
        finding.fault.script = fs::read_to_string(folder.join(Finding::SCRIPT_FILE)).ok();
        finding.log = fs::read_to_string(folder.join(Finding::LOG_FILE)).unwrap_or_default();
        Ok(finding)
    }

    /// Adds its folder to `parent`, whole or not at all, and gives the folder's name. The name follows from the
    /// contents, so no finding ever replaces another.
    pub fn save(&self, parent: &Path) -> Result<PathBuf> {
        let identity = (&self.signature, &self.before.bytes, self.subject.flags(), &self.tool_version, self.flaky);
        let name = PathBuf::from(format!("{}-{:012x}", self.fault.verdict, FxBuildHasher.hash_one(identity) >> 16));
        let folder = parent.join(&name);
        fs::create_dir_all(parent).at(parent)?;
        let draft =
            tempfile::Builder::new().permissions(Permissions::from_mode(0o777)).tempdir_in(parent).at(parent)?;
        self.write_files(draft.path()).at(&folder)?;
        match fs::rename(draft.path(), &folder) {
            Err(_) if folder.join(Finding::FILE).exists() => Ok(name),
            renamed => renamed.map(|()| name).at(&folder),
        }
    }

    fn write_files(&self, folder: &Path) -> std::io::Result<()> {
        self.before.save(&folder.join(self.before_file()))?;
        if let Some(after) = &self.after {
            after.save(&folder.join(self.after_file()))?;
        }
        if let Some(counterexample) = &self.fault.counterexample {
            fs::write(folder.join(Finding::INPUT_FILE), serde_json::to_vec_pretty(&counterexample.input)?)?;
        }
        if let Some(script) = &self.fault.script {
            fs::write(folder.join(Finding::SCRIPT_FILE), script)?;
        }
        if !self.log.is_empty() {
            fs::write(folder.join(Finding::LOG_FILE), &self.log)?;
        }
        fs::write(
            folder.join(Finding::MARKDOWN_FILE),
            markdown::for_tracker(&self.redacted(&Redactor::new(self.commands()))?),
        )?;
        fs::write(folder.join(Finding::FILE), files::to_json(files::FORMAT_VERSION, self))
    }
}
