//! Modules in files: finding, reading and writing them.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::time::Duration;

use passproof_formats::{Format, ReadError, ReadOptions};
use passproof_ir::{Dialect, Invalid, Module, validate};
use passproof_record::{CommandLine, files};

use crate::error::{Error, Result};

const CONVERSION_TIMEOUT: Duration = Duration::from_secs(120);
const SPIRV_MAGIC: u32 = 0x0723_0203;
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];
/// The versions tried for assembly that states none. Each of the first two has rules that break modules of the other.
const SPIRV_VERSIONS: [(u8, u8); 4] = [(1, 5), (1, 3), (1, 6), (1, 0)];

/// A module, with the bytes that it was read from. Tools get those, so they see a file as its author wrote it.
#[derive(Clone, Debug)]
pub struct Source {
    pub module: Module,
    bytes: Option<Vec<u8>>,
}

/// Bytes that could not be read as a module.
#[derive(Clone, Debug)]
pub struct Malformed {
    pub error: ReadError,
    pub bytes: Vec<u8>,
}

/// What a file holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    LlvmText,
    Bitcode,
    Spirv,
    SpirvAssembly,
}

impl FileKind {
    pub fn of_path(path: &Path) -> Option<FileKind> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "ll" => Some(FileKind::LlvmText),
            "bc" => Some(FileKind::Bitcode),
            "spv" => Some(FileKind::Spirv),
            "spvasm" => Some(FileKind::SpirvAssembly),
            _ => None,
        }
    }

    fn of_contents(bytes: &[u8]) -> FileKind {
        match bytes.first_chunk() {
            Some(&word) if [SPIRV_MAGIC.to_le_bytes(), SPIRV_MAGIC.to_be_bytes()].contains(&word) => FileKind::Spirv,
            Some(word) if BITCODE_MAGICS.contains(&word.as_slice()) => FileKind::Bitcode,
            _ if bytes.split(|&byte| byte == b'\n').any(|line| line.trim_ascii().starts_with(b"OpMemoryModel")) => {
                FileKind::SpirvAssembly
            }
            _ => FileKind::LlvmText,
        }
    }

    pub fn format(self) -> Format {
        match self {
            FileKind::LlvmText | FileKind::Bitcode => Format::Llvm,
            FileKind::Spirv | FileKind::SpirvAssembly => Format::Spirv,
        }
    }
}

/// The dialect in which new modules of a format are made.
pub fn dialect_of(format: Format) -> Dialect {
    if format == Format::Spirv { Dialect::Spirv } else { Dialect::Llvm }
}

impl Source {
    /// Reads a valid module from a file, or from standard input for `-`.
    pub fn load(path: &Path, options: &ReadOptions) -> Result<Source> {
        Source::read(path, options)?.map_err(|malformed| malformed.at(path))?.valid_at(path)
    }

    /// Reads a file that may be malformed or invalid.
    pub fn read(path: &Path, options: &ReadOptions) -> Result<Result<Source, Malformed>> {
        let bytes = files::read(path)?;
        let kind = FileKind::of_path(path).unwrap_or_else(|| FileKind::of_contents(&bytes));
        let named = |error| Error::Unreadable(format!("{}: {error}", path.display()));
        Source::decode(bytes, kind, options).map_err(|error| match error {
            Error::Interrupted => error,
            _ => named(error),
        })
    }

    /// Reads what a tool made of a module in `format`. Its contents tell which format it is in, and what is in none is malformed
    /// in that of the input.
    pub(crate) fn from_output(bytes: Vec<u8>, format: Format) -> Result<Result<Source, Malformed>> {
        let is_llvm = || bytes.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"define "));
        let kind = match FileKind::of_contents(&bytes) {
            FileKind::LlvmText if format == Format::Spirv && !is_llvm() => FileKind::Spirv,
            kind => kind,
        };
        Source::decode(bytes, kind, &ReadOptions::default())
    }

    fn decode(bytes: Vec<u8>, kind: FileKind, options: &ReadOptions) -> Result<Result<Source, Malformed>> {
        let stated_version = if kind == FileKind::SpirvAssembly { stated_version(&bytes) } else { None };
        let bytes = match kind {
            FileKind::Bitcode => convert_with_llvm("llvm-dis", &bytes, "bc")?,
            FileKind::SpirvAssembly => match assemble(&bytes)? {
                Ok(binary) => binary,
                Err(malformed) => return Ok(Err(malformed)),
            },
            FileKind::LlvmText | FileKind::Spirv => bytes,
        };
        Ok(match passproof_formats::read(&bytes, kind.format(), options) {
            Ok(module) if kind == FileKind::SpirvAssembly => Ok(Source::versioned(module, bytes, stated_version)),
            // A tool must assume the target that we do, so it gets the module with the stand-ins written out.
            Ok(module) => Ok(Source { module, bytes: (*options == ReadOptions::default()).then_some(bytes) }),
            Err(error) => Err(Malformed { error, bytes }),
        })
    }

    /// An assembler stamps a recent version on a module, under which many older ones are invalid.
    fn versioned(mut module: Module, mut bytes: Vec<u8>, stated: Option<(u8, u8)>) -> Source {
        let mut fits = |&version: &(u8, u8)| {
            module.shader.version = version;
            validate(&module).is_ok()
        };
        let (major, minor) = stated.or_else(|| SPIRV_VERSIONS.into_iter().find(&mut fits)).unwrap_or(SPIRV_VERSIONS[0]);
        module.shader.version = (major, minor);
        bytes[4..8].copy_from_slice(&u32::from_be_bytes([0, major, minor, 0]).to_ne_bytes());
        Source { module, bytes: Some(bytes) }
    }

    /// The module of a reducer's case, as its file reads back.
    pub(crate) fn of_case(case: &passproof_reduce::Case) -> Source {
        Source { module: case.reread.clone(), bytes: Some(case.bytes.clone()) }
    }

    pub(crate) fn valid_at(self, path: &Path) -> Result<Source> {
        match validate(&self.module) {
            Ok(()) => Ok(self),
            Err(problems) => {
                let problem = describe(&self.module, &problems[0]);
                Err(Error::Unreadable(format!("{}: the module is invalid: {problem}", path.display())))
            }
        }
    }

    /// Frees the bytes, which a large file's passes can use.
    pub fn into_module(self) -> Module {
        self.module
    }

    pub fn format(&self) -> Format {
        Format::of(self.module.dialect)
    }

    pub fn bytes(&self) -> Cow<'_, [u8]> {
        self.bytes.as_deref().map_or_else(|| passproof_formats::write(&self.module).into(), Cow::Borrowed)
    }

    /// The module as a tool must have understood it, if it names no target and the tool's `output` does: `opt` takes a
    /// triple from its flags, and a data layout from the triple.
    pub(crate) fn with_target_of(&self, output: &Module) -> Option<Module> {
        let added = |ours: &str, theirs: &str| (ours.is_empty() && !theirs.is_empty()).then(|| theirs.to_owned());
        let options = ReadOptions {
            triple: added(&self.module.symbols[self.module.triple], &output.symbols[output.triple]),
            datalayout: added(self.module.layout().text(), output.layout().text()),
        };
        if self.module.dialect == Dialect::Spirv
            || output.dialect == Dialect::Spirv
            || options == ReadOptions::default()
        {
            return None;
        }
        passproof_formats::read(&self.bytes(), Format::Llvm, &options).ok()
    }
}

impl From<Module> for Source {
    fn from(module: Module) -> Source {
        Source { module, bytes: None }
    }
}

impl Malformed {
    /// The format that it seems to be in, if a tool made it of a module in `input`.
    pub(crate) fn format(&self, input: Format) -> Format {
        if FileKind::of_contents(&self.bytes).format() == Format::Spirv { Format::Spirv } else { input }
    }

    pub(crate) fn at(&self, path: &Path) -> Error {
        let rendered = self.error.render(&path.to_string_lossy(), &self.bytes);
        Error::Unreadable(rendered.strip_prefix("error: ").unwrap_or(&rendered).to_owned())
    }
}

/// A problem, with the text of the instruction that has it.
pub(crate) fn describe(module: &Module, invalid: &Invalid) -> String {
    match invalid.site {
        passproof_ir::Site::Inst(func, inst) => {
            format!("{invalid}\n    {}", passproof_formats::inst_text(module, func, inst).trim())
        }
        _ => invalid.to_string(),
    }
}

/// Our assembler knows the usual syntax, and `spirv-as` the rest. If neither can, ours says where the trouble is.
fn assemble(bytes: &[u8]) -> Result<Result<Vec<u8>, Malformed>> {
    let text = String::from_utf8_lossy(bytes);
    let text = text.trim_start_matches('\u{feff}');
    passproof_formats::assemble(text).map(Ok).or_else(|error| {
        match convert(&["spirv-as", "{in}", "-o", "-"], text.as_bytes(), "spvasm") {
            Err(Error::Interrupted) => Err(Error::Interrupted),
            converted => Ok(converted.map_err(|_| Malformed { error, bytes: text.into() })),
        }
    })
}

/// Debian names LLVM's programs with their version. The newest of those is tried if the plain name fails: an
/// older LLVM cannot read a newer one's bitcode.
fn convert_with_llvm(program: &str, input: &[u8], extension: &str) -> Result<Vec<u8>> {
    let with = |program: &str| convert(&[program, "{in}", "-o", "{out}"], input, extension);
    let mut converted = with(program);
    if converted.is_err() {
        let path = std::env::var_os("PATH").unwrap_or_default();
        let files = std::env::split_paths(&path).filter_map(|folder| folder.read_dir().ok()).flatten().flatten();
        let version = |name: &str| name.strip_prefix(program)?.strip_prefix('-')?.parse::<u32>().ok();
        if let Some(newest) = files.filter_map(|file| version(file.file_name().to_str()?)).max() {
            converted = with(&format!("{program}-{newest}"));
        }
    }
    converted
}

fn convert(command: &[&str], input: &[u8], extension: &str) -> Result<Vec<u8>> {
    let finished =
        crate::process::run(&CommandLine::from_words(command.iter().copied()), input, extension, CONVERSION_TIMEOUT)?;
    if !finished.succeeded() {
        return Err(Error::Unreadable(format!("{} failed ({}): {}", command[0], finished.end, finished.log.trim())));
    }
    Ok(finished.output)
}

/// The version in the comment that `spirv-dis` begins with.
fn stated_version(assembly: &[u8]) -> Option<(u8, u8)> {
    let text = String::from_utf8_lossy(assembly);
    let version = text.lines().find_map(|line| line.trim().strip_prefix(';')?.trim().strip_prefix("Version:"))?;
    let (major, minor) = version.trim().split_once('.')?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

/// Writes `module` in the form that the extension of `path` asks for, or to standard output for `-`.
pub fn save(module: &Module, path: &Path) -> Result<()> {
    let format = Format::of(module.dialect);
    let bytes = match FileKind::of_path(path) {
        Some(kind) if kind.format() != format => {
            let extension = format.extension();
            return Err(Error::Usage(format!("{}: this module can only be a .{extension} file", path.display())));
        }
        Some(FileKind::SpirvAssembly) => passproof_formats::text(module).into_bytes(),
        Some(FileKind::Bitcode) => convert_with_llvm("llvm-as", &passproof_formats::write(module), "ll")?,
        _ => passproof_formats::write(module),
    };
    Ok(files::write(path, &bytes)?)
}

/// The files that `paths` name, and the modules in the folders among them, in a fixed order.
pub fn find_modules(paths: &[PathBuf]) -> Vec<Result<PathBuf>> {
    let search = |path: &PathBuf| {
        if !path.is_dir() {
            return vec![Ok(path.clone())];
        }
        let found: Vec<_> =
            files::search(path, |file| FileKind::of_path(file).is_some()).map(|file| Ok(file?)).collect();
        if found.is_empty() {
            return vec![Err(Error::Usage(format!("{}: no .ll, .bc, .spv or .spvasm file is in it", path.display())))];
        }
        found
    };
    paths.iter().flat_map(search).collect()
}
