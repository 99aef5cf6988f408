//! What programs take from and show to the outside. BEFORE and AFTER are lowered against one interface, so their inputs
//! and observations line up leaf by leaf.

use std::fmt;

use passproof_ir::{AddrSpace, Align, Global, Module};

use crate::program::Span;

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
    /// An externally visible global, by its name without `.scalarized`.
    Global(Box<str>),
    /// A buffer or image. `class` is DXIL's resource class, whose registers are numbered apart; in SPIR-V it is 0.
    Resource {
        class: u8,
        set: u32,
        binding: u32,
        index: u32,
    },
    PushConstants,
    Specialisation(u32),
    Input(Varying),
    /// Undefined at the start, and not observed if the invocation is discarded.
    Output(Varying),
    /// One bit, zero at the start. A kill, a demote or a call that never returns sets it, and then neither the outputs
    /// nor the result are observed.
    Discarded,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Varying {
    Location { location: u32, component: u32, index: u32 },
    BuiltIn(u32),
}

impl Key {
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
    /// In [`Interface::leaves`], laid out as in the first program that has the port.
    pub leaves: Span,
    /// The leaves are the 32-bit words of untyped memory.
    pub raw: bool,
    /// The bytes that the leaves span.
    pub size: u64,
    /// The real size is an input, of which `size` is only the most that the interpreter tries.
    pub open_ended: bool,
    /// The fewest bytes that BEFORE says there are.
    pub least_size: u64,
    pub space: AddrSpace,
    /// What BEFORE promises of a pointer to it.
    pub align: Align,
    /// No pointer argument but its own points into it, and no external function reaches it by itself.
    pub exclusive: bool,
    /// The programs lay it out differently. No pointer argument points into it.
    pub retyped: bool,
    /// A parameter that may be poison, and one that may be null, as far as BEFORE's attributes go.
    pub may_be_poison: bool,
    pub may_be_null: bool,
    /// BEFORE says that nothing changes it.
    pub read_only: bool,
    /// Where an input leaves it out, the program gives it a value.
    pub has_initializer: bool,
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
        matches!(self.key, Key::Global(_) | Key::Pointee { .. }) && !self.exclusive
    }

    /// Whether its value at the start is an input.
    pub fn is_input(&self) -> bool {
        !self.from_initializer && !matches!(self.key, Key::Result | Key::Output(_) | Key::Discarded)
    }

    pub fn new(key: Key) -> Port {
        Port {
            key,
            leaves: Span::default(),
            raw: false,
            size: 0,
            open_ended: false,
            least_size: 0,
            space: AddrSpace(0),
            align: Align::ONE,
            exclusive: false,
            retyped: false,
            may_be_poison: false,
            may_be_null: false,
            read_only: false,
            has_initializer: false,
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
    /// The names of the operations that have no model.
    pub operations: Vec<String>,
    /// The specialisation constants that were held at their defaults, because they size something or were frozen.
    pub pinned: Vec<u32>,
    /// BEFORE makes promises about aliasing that are not modelled (`!tbaa`, `!alias.scope`, `noalias` on a callee), so
    /// pointer arguments are taken never to alias.
    pub assumes_no_aliasing: bool,
}

impl Interface {
    pub fn clear(&mut self) {
        self.ports.clear();
        self.leaves.clear();
        self.operations.clear();
        self.pinned.clear();
        self.assumes_no_aliasing = false;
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
        !self.assumes_no_aliasing
            && own.is_reachable()
            && other.is_reachable()
            && !other.retyped
            && own.space == other.space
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

fn is_unnamed(module: &Module, global: Global) -> bool {
    matches!(&module.symbols[module[global].name], "" | ".scalarized")
}

/// The name under which a global is matched. Unnamed globals go by their place among the unnamed ones.
pub fn global_name(module: &Module, global: Global) -> Box<str> {
    match module.symbols[module[global].name].trim_end_matches(".scalarized") {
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
