//! What a program states beyond its steps, and what its steps leave out.

use std::borrow::Cow;
use std::fmt;

use passproof_ir::{Func, Global};
use smallvec::SmallVec;

use crate::interface::PortId;

/// How a statement of BEFORE and one of AFTER must relate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Obligation {
    /// AFTER may drop it, and may have it only where BEFORE does.
    Promise,
    /// AFTER may add it, and must have it wherever BEFORE does.
    Demand,
    /// Both sides have it or neither does.
    Same,
    /// As `Same`, and the outside relies on it, so a change is a difference by itself.
    Interface,
}

impl Obligation {
    pub fn forbids_adding(self) -> bool {
        self != Obligation::Demand
    }

    pub fn forbids_dropping(self) -> bool {
        self != Obligation::Promise
    }
}

/// What a claim is about. It is compared only if both programs have that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Entry,
    Port(PortId),
    /// The leaf that starts at this bit of a port.
    Leaf(PortId, u64),
    /// Any function but the entry. These two are known by their names.
    Function(Func),
    /// A variable that is no port.
    Variable(Global),
}

/// An attribute, decoration or mode that lowering could not turn into steps.
#[derive(Clone, Debug)]
pub struct Claim {
    pub obligation: Obligation,
    pub subject: Subject,
    /// In one spelling for each meaning.
    pub text: Cow<'static, str>,
    /// Steps that are undefined behaviour because they plainly break it. They are dropped if BEFORE claims the same and may break it too.
    pub breaches: SmallVec<[u32; 2]>,
    pub keeping: Keeping,
}

/// What a function's body shows of one of its promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Keeping {
    Kept,
    Unknown,
    /// Some instruction breaks it, whatever the functions that it calls may do.
    Broken,
}

/// Behaviour that the language allows and the steps lack. Each run is still a real one, but a proof would overlook the
/// others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    ValidNull,
    WeakSymbol,
    ReplaceableCallee,
    DeadOnReturn,
    ComparedNoAlias,
    AliasedBindings,
    ManyAliasTags,
    Constructors,
    LostState,
    UnevenLaunch,
    FloatEnvironment,
    UntracedIndex,
    Cluster,
    HelperLanes,
    NewState,
    ClobberedByOthers,
}

impl Gap {
    /// Whether the steps still have all that the first call can do.
    pub fn spares_first_call(self) -> bool {
        matches!(self, Gap::LostState | Gap::NewState)
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Gap::ValidNull => "null where it may be a valid address",
            Gap::WeakSymbol => "an `extern_weak` symbol, whose address may be null",
            Gap::ReplaceableCallee => "a callee that the linker may replace",
            Gap::DeadOnReturn => "`dead_on_return`",
            Gap::ComparedNoAlias => "a comparison of a `noalias` argument with another pointer",
            Gap::AliasedBindings => "two `Aliased` bindings that hold one buffer",
            Gap::ManyAliasTags => "more than 64 promises about aliasing",
            Gap::LostState => "the state that a local variable keeps between calls, since AFTER has no such variable",
            Gap::UnevenLaunch => "a launch with a global offset or a partial workgroup",
            Gap::FloatEnvironment => "float exceptions, or a rounding mode that is set at run time",
            Gap::UntracedIndex => "an index of a resource that may have been marked as non-uniform in another function",
            Gap::NewState => "the state that a local variable keeps between calls, since BEFORE has no such variable",
            Gap::ClobberedByOthers => "`!amdgpu.noclobber` beside a fence or barrier",
            Gap::Cluster => "a cluster of several workgroups",
            Gap::HelperLanes => "the helper lanes of an AMDGPU pixel shader",
            Gap::Constructors => "the order of global constructors",
        })
    }
}
