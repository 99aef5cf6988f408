//! Linking: two programs that were lowered alone come to share one interface.

mod calls;
mod claims;
mod complete;
mod globals;
mod launches;
mod ports;
mod translation;

use std::fmt;

use passproof_ir::Module;
use rustc_hash::FxHashMap;

pub use self::claims::Discrepancy;
pub(crate) use self::claims::{CONVERGENT, HIGH_LEVEL};
pub(crate) use self::complete::complete;
use crate::Entry;
use crate::interface::{Interface, PortId};
use crate::lower::{Result, Unsupported, spec_id};
use crate::program::{Preset, Program};

/// One entry of BEFORE and of AFTER, ready to run.
pub struct Pair {
    pub interface: Interface,
    pub before: Program,
    pub after: Program,
    /// What the two state differently and no step models. It rules out a pass, though no input may show it.
    pub discrepancy: Option<Discrepancy>,
    /// AFTER has no atomic access left to a local variable that BEFORE synchronises through. That is right if all its readers,
    /// or all its writers, were dead code, which one entry cannot tell.
    pub drops_a_channel: bool,
}

impl Default for Pair {
    fn default() -> Pair {
        let empty = || Program::new(passproof_ir::Rules::LLVM);
        Pair {
            interface: Interface::default(),
            before: empty(),
            after: empty(),
            discrepancy: None,
            drops_a_channel: false,
        }
    }
}

/// A part of the interface that the outside relies on, and that the two sides state differently.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub place: String,
    pub before: String,
    pub after: String,
}

impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {} before and {} after", self.place, self.before, self.after)
    }
}

fn changed<T>(place: impl ToString, before: impl ToString, after: impl ToString) -> Result<T> {
    let change = Change { place: place.to_string(), before: before.to_string(), after: after.to_string() };
    Err(Unsupported::Changed(Box::new(change)))
}

struct Linker<'a> {
    pair: &'a mut Pair,
    /// AFTER's own interface.
    theirs: &'a Interface,
    modules: [&'a Module; 2],
    entries: [Entry; 2],
    /// What each of its ports has become, if it is still one.
    ports: smallvec::SmallVec<[Option<PortId>; 32]>,
    /// How many ports BEFORE has, and the leaves of stage variables that only AFTER has.
    own_ports: usize,
    new_leaves: Vec<(PortId, u64)>,
}

/// `pair` has BEFORE's interface, and AFTER's program still refers to `theirs`.
pub(crate) fn link(pair: &mut Pair, theirs: &Interface, sides: [(&Module, Entry); 2]) -> Result<()> {
    let (modules, entries) = (sides.map(|side| side.0), sides.map(|side| side.1));
    let has_constants = |module: &Module| {
        theirs.ports.iter().any(|port| port.default.is_some())
            || module.consts.iter().any(|constant| spec_id(module, constant).is_some())
    };
    // If AFTER has no specialisation constants at all, it may have been given their values on purpose.
    if pair.interface.ports.iter().any(|port| port.default.is_some()) && !has_constants(modules[1]) {
        pair.interface.ports.iter_mut().for_each(|port| port.only_default_is_sure |= port.default.is_some());
    }
    pair.discrepancy = None;
    let own_ports = pair.interface.ports.len();
    let mut linker =
        Linker { pair, theirs, modules, entries, ports: Default::default(), own_ports, new_leaves: Vec::new() };
    linker.check_levels()?;
    linker.check_translation()?;
    linker.link_symbols()?;
    linker.check_callees()?;
    linker.link_launches()?;
    linker.link_ports()?;
    linker.drop_lost_state();
    linker.link_memory_models();
    linker.renumber();
    linker.link_calls();
    linker.link_parameter_promises();
    linker.link_claims()?;
    // A side that only copies bytes must still carry the pointers among them.
    let has_pointers = pair.before.pointers_in_memory || pair.after.pointers_in_memory;
    (pair.before.pointers_in_memory, pair.after.pointers_in_memory) = (has_pointers, has_pointers);
    complete(&mut pair.interface, &mut [&mut pair.before, &mut pair.after])
}

impl Linker<'_> {
    /// Makes AFTER's program refer to the shared interface.
    fn renumber(&mut self) {
        let Pair { interface, after, .. } = &mut *self.pair;
        for (_, preset) in &mut after.presets {
            if let Preset::Input { port, .. } | Preset::InputObject { port, .. } = preset {
                *port = self.ports[port.index()].unwrap_or(*port);
            }
        }
        after.objects.iter_mut().for_each(|object| object.port = object.port.and_then(|port| self.ports[port.index()]));
        for &id in &self.theirs.pinned {
            if !interface.pinned.contains(&id) {
                interface.pinned.push(id);
            }
        }
        if self.theirs.names == interface.names {
            return;
        }
        let known: FxHashMap<&str, u32> = interface.names.iter().map(String::as_str).zip(0..).collect();
        let found: Vec<Option<u32>> = self.theirs.names.iter().map(|name| known.get(name.as_str()).copied()).collect();
        let number = |(found, name): (Option<u32>, &String)| {
            found.unwrap_or_else(|| {
                interface.names.push(name.clone());
                interface.names.len() as u32 - 1
            })
        };
        let numbers: Vec<u32> = found.into_iter().zip(&self.theirs.names).map(number).collect();
        let objects = after.objects.iter_mut().filter_map(|object| object.name.as_mut());
        objects
            .chain(after.opaques.iter_mut().map(|opaque| &mut opaque.operation))
            .for_each(|name| *name = numbers[*name as usize]);
    }

    fn note(&mut self, discrepancy: Discrepancy) {
        self.pair.discrepancy.get_or_insert(discrepancy);
    }
}
