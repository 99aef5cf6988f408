//! What programs take from and show to the outside. Each side is lowered with an interface of its own, and linking makes
//! one of the two, so that their inputs and observations line up leaf by leaf.

use std::fmt;

use passproof_ir::{AddrSpace, Align, Global, Module};

use crate::image::ImageType;
use crate::program::{Launches, Segment, Span};

/// An index into [`Interface::ports`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PortId(pub u32);

impl PortId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What identifies a port across a transformation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Key {
    Param(u32),
    Result,
    /// The memory that a pointer among the leaves of a parameter points into when it aliases nothing else.
    Pointee {
        param: u32,
        leaf: u32,
    },
    /// An externally visible global, by its name in BEFORE.
    Global(Box<str>),
    /// A buffer or image. `class` is DXIL's resource class, whose registers are numbered apart; in SPIR-V it is 0.
    Resource {
        class: u8,
        set: u32,
        binding: u32,
        index: u32,
    },
    PushConstants,
    /// What device addresses point into. An address is an offset in it.
    DeviceMemory,
    /// What the pointers that external functions return point into.
    Returned,
    /// Memory that a stage or a target hands to the program, such as a ray's payload.
    Provided(Box<str>),
    Specialisation(u32),
    Input(Varying),
    /// Undefined at the start, and not observed if the invocation is discarded.
    Output(Varying),
    /// One bit, which only a helper invocation has at the start. A kill, a demote or a call that never returns sets it, and then neither the outputs
    /// nor the result are observed.
    Discarded,
}

/// Where a stage variable lies. In SPIR-V a location is one port, whose leaves are its components. In DXIL each
/// `component` of a signature element is a port, counted four to a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Varying {
    Location { location: u32, component: u32, index: u32 },
    BuiltIn(u32),
}

impl Key {
    /// Of the descriptor at `index` of a heap, used as this kind of resource.
    pub(crate) fn heap(index: u32, kind: &str) -> Key {
        Key::Provided(format!("heap {index} as {kind}").into())
    }

    /// Whether the port is an object, and not a value in slots.
    pub fn is_memory(&self) -> bool {
        !matches!(self, Key::Param(_) | Key::Result | Key::Specialisation(_))
    }
}

/// How the bits of a leaf are read; for a word of a buffer, how they most likely are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    Int,
    Float,
    /// The leaf is as wide as the pointer in memory, and holds its offset.
    Pointer(AddrSpace),
    /// A word that holds two halves.
    Halves,
    /// The two words of a double.
    DoubleLow,
    DoubleHigh,
    /// A device address, or the low word of one.
    Address,
    /// The high word of a device address.
    AddressHigh,
    /// The high word of another 64-bit integer.
    High,
    /// A word that may hold anything.
    Mixed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Leaf {
    pub bit_offset: u64,
    pub bits: u8,
    pub class: Class,
}

#[derive(Clone, Debug)]
pub struct Port {
    pub key: Key,
    /// In [`Interface::leaves`], laid out as in the first program that has the port. Until linking, those of a raw port
    /// are only hints at what its words hold.
    pub leaves: Span,
    /// How often the leaves repeat, for invocations that each have their own.
    pub copies: u32,
    /// How many consecutive invocations share one copy; zero if all do.
    pub sharers: u32,
    /// For a raw port, the byte from which on it is an array, and the stride of that.
    pub elements: Option<(u64, u64)>,
    pub image: Option<ImageType>,
    pub is_sampler: bool,
    /// The leaves are the 32-bit words of untyped memory.
    pub raw: bool,
    /// The bytes that the leaves span.
    pub size: u64,
    /// The real size is an input, of which `size` is only the most that the interpreter tries.
    pub open_ended: bool,
    /// The fewest bytes that BEFORE says there are.
    pub least_size: u64,
    pub space: AddrSpace,
    pub segment: Segment,
    /// What BEFORE promises of a pointer to it.
    pub align: Align,
    /// No pointer argument but its own points into it, and no external function reaches it by itself.
    pub exclusive: bool,
    /// For a parameter, the [`Tags`](crate::program::Tags) that stand for its being `noalias`.
    pub tags: u64,
    /// No other thread accesses it, so a store that changes nothing is harmless.
    pub unshared: bool,
    /// The programs lay it out differently. No pointer argument points into it.
    pub retyped: bool,
    /// A parameter that may be poison, and one that may be null, as far as BEFORE's attributes go.
    pub may_be_poison: bool,
    pub may_be_null: bool,
    /// BEFORE says that nothing changes it.
    pub read_only: bool,
    /// Where an input leaves it out, the program gives it a value.
    pub has_initializer: bool,
    /// Other values than its initializer or default may never occur, so a difference that needs one shows nothing.
    pub only_default_is_sure: bool,
    /// The default of a specialisation constant.
    pub default: Option<u128>,
    /// It is no input: each program starts it from its own initializer.
    pub from_initializer: bool,
    /// The variable that it is in the first program's module.
    pub global: Option<Global>,
}

impl Port {
    /// Whether an external function can read it without being given a pointer to it.
    pub fn is_reachable(&self) -> bool {
        matches!(self.key, Key::Global(_) | Key::Pointee { .. } | Key::Returned | Key::DeviceMemory) && !self.exclusive
    }

    /// The leaves of one copy, as indices into [`Interface::leaves`].
    pub fn copy_for(&self, invocation: u32) -> Span {
        let len = self.leaves.len() / self.copies as usize;
        let copy = invocation.checked_div(self.sharers).unwrap_or(0) % self.copies;
        self.leaves.part(copy as usize * len, len)
    }

    /// Whether its value at the start is an input.
    pub fn is_input(&self) -> bool {
        !self.from_initializer && !matches!(self.key, Key::Result | Key::Output(_))
    }

    pub fn new(key: Key) -> Port {
        Port {
            key,
            leaves: Span::default(),
            copies: 1,
            sharers: 0,
            elements: None,
            image: None,
            is_sampler: false,
            unshared: false,
            tags: 0,
            raw: false,
            size: 0,
            open_ended: false,
            least_size: 0,
            space: AddrSpace(0),
            segment: Segment::Open,
            align: Align::ONE,
            exclusive: false,
            retyped: false,
            may_be_poison: false,
            may_be_null: false,
            read_only: false,
            has_initializer: false,
            only_default_is_sure: false,
            default: None,
            from_initializer: false,
            global: None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Interface {
    pub ports: Vec<Port>,
    pub leaves: Vec<Leaf>,
    /// The names of opaque operations and of symbols.
    pub names: Vec<String>,
    /// The specialisation constants that size an array or a workgroup. The programs hold only for their defaults.
    pub pinned: Vec<u32>,
    /// Those that BEFORE allows, and all that either program can tell of them.
    pub launches: Launches,
    /// Whether a pointer in address space 0 may point to global memory, which is space 1.
    pub generic_pointers: bool,
    /// BEFORE promises something about aliasing that its steps do not check. A test cannot tell whether an input keeps
    /// that, so it lets no pointers alias and no external function write what it was not given.
    pub has_unchecked_aliasing: bool,
}

impl Interface {
    pub fn clear(&mut self) {
        self.ports.clear();
        self.leaves.clear();
        self.names.clear();
        self.pinned.clear();
        (self.launches, self.generic_pointers, self.has_unchecked_aliasing) = Default::default();
    }

    pub fn ids(&self) -> impl Iterator<Item = PortId> + use<> {
        (0..self.ports.len() as u32).map(PortId)
    }

    pub fn find(&self, key: &Key) -> Option<PortId> {
        self.ids().find(|&port| self[port].key == *key)
    }

    pub fn leaves(&self, port: PortId) -> &[Leaf] {
        self[port].leaves.of(&self.leaves)
    }

    /// Whether a pointer argument that has `own` as its pointee may point into `other` instead.
    pub fn may_alias(&self, own: PortId, other: PortId) -> bool {
        let (own, other) = (&self[own], &self[other]);
        let spaces_meet = own.space == other.space || self.generic_pointers && own.space.0.max(other.space.0) == 1;
        own.is_reachable() && other.is_reachable() && !other.retyped && other.key != Key::DeviceMemory && spaces_meet
    }
}

impl std::ops::Index<PortId> for Interface {
    type Output = Port;

    fn index(&self, port: PortId) -> &Port {
        &self.ports[port.index()]
    }
}

impl std::ops::IndexMut<PortId> for Interface {
    fn index_mut(&mut self, port: PortId) -> &mut Port {
        &mut self.ports[port.index()]
    }
}

/// Whether other modules can name `global`. They cannot name a definition that has no name, whatever its linkage.
pub fn is_visible(module: &Module, global: Global) -> bool {
    !(module[global].linkage.is_local() || module[global].init.is_some() && is_unnamed(module, global))
}

/// Whether others can see or choose what `global` holds when `entry` runs.
pub(crate) fn is_open(module: &Module, global: Global, entry: crate::Entry) -> bool {
    let data = &module[global];
    let is_fixed = data.constant && data.init.is_some() && !data.linkage.is_interposable();
    // clang's entry points begin by storing each handle in a global, which is thus each invocation's own.
    let holds_handle = data.init.is_some() && module.types.contents(data.ty).contains(passproof_ir::Contents::OPAQUE);
    data.externally_initialized
        || is_visible(module, global) && !holds_handle && (!is_fixed || entry == crate::Entry::Initializers)
}

fn is_unnamed(module: &Module, global: Global) -> bool {
    module[global].name.is_none()
}

/// The name under which a global is matched. Unnamed globals go by their place among the unnamed ones.
pub fn global_name(module: &Module, global: Global) -> Box<str> {
    match &module.symbols[module[global].name] {
        "" => {
            let earlier = module.globals().take_while(|&other| other != global);
            earlier.filter(|&other| is_visible(module, other) && is_unnamed(module, other)).count().to_string().into()
        }
        name => name.into(),
    }
}

/// As users see it, and as input files name it.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Key::Param(index) => write!(f, "arg{index}"),
            Key::Result => f.write_str("result"),
            Key::Pointee { param, leaf: 0 } => write!(f, "*arg{param}"),
            Key::Pointee { param, leaf } => write!(f, "*arg{param}.{leaf}"),
            Key::Global(name) => write!(f, "@{name}"),
            Key::Resource { class, set, binding, index } => {
                let class = ["binding ", "t", "u", "b", "s"].get(usize::from(*class)).unwrap_or(&"?");
                write!(f, "set {set} {class}{binding}")?;
                if *index > 0 { write!(f, " element {index}") } else { Ok(()) }
            }
            Key::PushConstants => f.write_str("push constants"),
            Key::DeviceMemory => f.write_str("device memory"),
            Key::Returned => f.write_str("returned memory"),
            Key::Provided(name) => f.write_str(name),
            Key::Specialisation(id) => write!(f, "specialisation {id}"),
            Key::Input(varying) => write!(f, "input {varying}"),
            Key::Output(varying) => write!(f, "output {varying}"),
            Key::Discarded => f.write_str("discarded"),
        }
    }
}

impl fmt::Display for Varying {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Varying::Location { location, component: 0, index: 0 } => write!(f, "{location}"),
            Varying::Location { location, component, index: 0 } => write!(f, "{location}.{component}"),
            Varying::Location { location, component, index } => write!(f, "{location}.{component} index {index}"),
            Varying::BuiltIn(number) => match spirv::BuiltIn::from_u32(number) {
                Some(built_in) => write!(f, "{built_in:?}"),
                None => write!(f, "built-in {number}"),
            },
        }
    }
}
