//! What a caller may ask of the generator.

use std::fmt;
use std::str::FromStr;

use passproof_ir::Dialect;
use thiserror::Error;

use crate::{Features, Stage, Triple};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// [`Dialect::Spirv`] gives Vulkan shaders, and the others current LLVM IR.
    pub dialect: Dialect,
    /// About how many instructions a case has.
    pub size: usize,
    pub profile: Profile,
    /// No case uses these.
    pub disabled: Features,
    /// The stage of a SPIR-V shader.
    pub stage: Stage,
    /// The GPU target that LLVM IR is a kernel or a shader for. With none it is a plain function.
    pub triple: Option<Triple>,
}

impl Default for Options {
    fn default() -> Options {
        Options {
            dialect: Dialect::Llvm,
            size: 100,
            profile: Profile::General,
            disabled: Features::empty(),
            stage: Stage::Compute,
            triple: None,
        }
    }
}

/// What cases lean toward: the code that one pass rewrites, and near misses that it must leave alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Profile {
    #[default]
    General,
    DataScalarization,
    IspcScalarize,
    ZeroSizeArrays,
    Precise,
    ScalarReplacement,
}

impl Profile {
    pub const ALL: [Profile; 6] = [
        Profile::General,
        Profile::DataScalarization,
        Profile::IspcScalarize,
        Profile::ZeroSizeArrays,
        Profile::Precise,
        Profile::ScalarReplacement,
    ];

    /// The name of its pass.
    pub fn name(self) -> &'static str {
        match self {
            Profile::General => "general",
            Profile::DataScalarization => "dxil-data-scalarization",
            Profile::IspcScalarize => "ispc-scalarize",
            Profile::ZeroSizeArrays => "spirv-legalize-zero-size-arrays",
            Profile::Precise => "hlsl-dxil-precise",
            Profile::ScalarReplacement => "scalar-replacement",
        }
    }

    /// The dialect that its pass reads; `None` if any will do.
    pub fn dialect(self) -> Option<Dialect> {
        match self {
            Profile::General => None,
            Profile::ScalarReplacement => Some(Dialect::Spirv),
            _ => Some(Dialect::Llvm),
        }
    }
}

/// Reads the name of a pass, with or without its `=LIMIT`.
impl FromStr for Profile {
    type Err = UnknownName;

    fn from_str(text: &str) -> Result<Profile, UnknownName> {
        let name = text.split_once('=').map_or(text, |(name, _)| name);
        UnknownName::look_up("profile", name, Profile::ALL.into_iter().map(|profile| (profile, profile.name())))
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

#[derive(Clone, Debug, Error, PartialEq, Eq)]
#[error("there is no {kind} `{name}`; there are {}", known.join(", "))]
pub struct UnknownName {
    kind: &'static str,
    name: String,
    known: Vec<&'static str>,
}

impl UnknownName {
    pub(crate) fn look_up<T>(
        kind: &'static str,
        name: &str,
        table: impl Iterator<Item = (T, &'static str)> + Clone,
    ) -> Result<T, UnknownName> {
        let found = table.clone().find(|row| row.1 == name).map(|row| row.0);
        found.ok_or_else(|| UnknownName { kind, name: name.to_owned(), known: table.map(|row| row.1).collect() })
    }
}
