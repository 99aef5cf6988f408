//! Compares what the two programs state beyond their steps.

use std::fmt;

use rustc_hash::FxHashMap;

use super::{Linker, changed};
use crate::interface::PortId;
use crate::lower::Result;
use crate::program::{Claim, Keeping, Obligation, Step, Subject};

/// The claim of a function that its callers must not change which invocations call it together.
pub(crate) const CONVERGENT: &str = "convergent";

/// The claim of a program that has one of DXC's high-level operations with no model of what that is lowered to.
pub(crate) const HIGH_LEVEL: &str = "high-level operations";

/// The promises of a function that bind its callees too.
const INHERITED: [&str; 2] = ["nounwind", "willreturn"];

/// Something that only one side states, and that the other would have to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Discrepancy {
    pub obligation: Obligation,
    /// Otherwise AFTER has dropped it.
    pub is_added: bool,
    pub text: String,
    pub place: String,
}

impl Discrepancy {
    pub fn added(obligation: Obligation, text: impl Into<String>, place: impl Into<String>) -> Discrepancy {
        Discrepancy { obligation, is_added: true, text: text.into(), place: place.into() }
    }

    pub fn dropped(obligation: Obligation, text: impl Into<String>, place: impl Into<String>) -> Discrepancy {
        Discrepancy { is_added: false, ..Discrepancy::added(obligation, text, place) }
    }

    /// The kind of discrepancy, for tallies.
    pub fn cause(&self) -> &'static str {
        match self.obligation {
            Obligation::Promise => "a new promise is not shown to hold",
            Obligation::Demand => "a demand was lost",
            Obligation::Same | Obligation::Interface => "an annotation with no model changed",
        }
    }
}

impl fmt::Display for Discrepancy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Discrepancy { text, place, .. } = self;
        match self.obligation {
            Obligation::Promise => write!(f, "AFTER promises of {place} what is not shown to hold: {text}"),
            Obligation::Demand => write!(f, "AFTER no longer demands of {place}: {text}"),
            _ => write!(
                f,
                "only {} states of {place} what has no model: {text}",
                if self.is_added { "AFTER" } else { "BEFORE" }
            ),
        }
    }
}

/// A [`Subject`] as both sides know it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place<'m> {
    Entry,
    Port(PortId),
    Leaf(PortId, u64),
    Function(&'m str),
    Variable(&'m str),
}

impl<'a> Linker<'a> {
    fn place(&self, side: usize, subject: Subject) -> Place<'a> {
        let module = self.modules[side];
        let shared = |port: PortId| if side == 0 { Some(port) } else { self.ports[port.index()] };
        match subject {
            Subject::Entry => Place::Entry,
            Subject::Port(port) => shared(port).map_or(Place::Variable(""), Place::Port),
            Subject::Leaf(port, bit) => shared(port).map_or(Place::Variable(""), |port| Place::Leaf(port, bit)),
            Subject::Function(func) => Place::Function(&module.symbols[module[func].name]),
            Subject::Variable(global) => Place::Variable(&module.symbols[module[global].name]),
        }
    }

    fn has(&self, side: usize, place: Place) -> bool {
        let (module, program) = (self.modules[side], [&self.pair.before, &self.pair.after][side]);
        let theirs = |port| self.ports.iter().position(|&it| it == Some(port)).map(|index| PortId(index as u32));
        match place {
            Place::Entry => true,
            Place::Port(port) if side == 0 => port.index() < self.own_ports,
            Place::Port(port) => theirs(port).is_some(),
            Place::Leaf(port, bit) if side == 0 => {
                port.index() < self.own_ports && !self.new_leaves.contains(&(port, bit))
            }
            Place::Leaf(port, bit) => {
                theirs(port).is_some_and(|port| self.theirs.leaves(port).iter().any(|leaf| leaf.bit_offset == bit))
            }
            Place::Function(name) => program.functions.iter().any(|&func| &module.symbols[module[func].name] == name),
            Place::Variable(name) => program
                .objects
                .iter()
                .filter_map(|it| it.global)
                .any(|global| &module.symbols[module[global].name] == name),
        }
    }

    fn place_text(&self, place: Place) -> String {
        match place {
            Place::Entry => "the entry".to_owned(),
            Place::Port(port) | Place::Leaf(port, _) => self.pair.interface[port].key.to_string(),
            Place::Function("") => "a function".to_owned(),
            Place::Variable("") => "a variable".to_owned(),
            Place::Function(name) | Place::Variable(name) => format!("@{name}"),
        }
    }

    pub(super) fn check_levels(&self) -> Result<()> {
        let [before, after] = [&self.pair.before, &self.pair.after]
            .map(|program| program.claims.iter().any(|claim| claim.text == HIGH_LEVEL));
        if before == after {
            return Ok(());
        }
        Err(crate::Unsupported::Operation("what becomes of this high-level operation or layout of DXC's".to_owned()))
    }

    pub(super) fn link_claims(&mut self) -> Result<()> {
        let claims = [&mut self.pair.before, &mut self.pair.after].map(|program| std::mem::take(&mut program.claims));
        let result = if claims.iter().all(Vec::is_empty) { Ok(()) } else { self.compare_claims(&claims) };
        [self.pair.before.claims, self.pair.after.claims] = claims;
        result
    }

    fn compare_claims(&mut self, claims: &[Vec<Claim>; 2]) -> Result<()> {
        let stated = [0, 1].map(|side| {
            let mut stated = FxHashMap::<(Place, &str), Keeping>::default();
            for claim in &claims[side] {
                let keeping = stated.entry((self.place(side, claim.subject), &claim.text)).or_insert(claim.keeping);
                *keeping = claim.keeping.max(*keeping);
            }
            stated
        });
        // Two formats spell everything differently, and each one's lowering has modelled what it means.
        let is_one_format = self.modules[0].dialect == self.modules[1].dialect;
        for (side, claim) in [0, 1].into_iter().flat_map(|side| claims[side].iter().map(move |claim| (side, claim))) {
            let (place, is_added, obligation) = (self.place(side, claim.subject), side == 1, claim.obligation);
            // What BEFORE promises of a whole call holds of each function that AFTER runs during it.
            let is_inherited = is_added && matches!(place, Place::Function(_)) && INHERITED.contains(&&*claim.text);
            let of_entry = || stated[0].get(&(Place::Entry, &claim.text)).filter(|_| is_inherited);
            if let Some(&other) = stated[1 - side].get(&(place, &claim.text)).or_else(of_entry) {
                // BEFORE may break it as well, in a way that its body does not show.
                if is_added && other != Keeping::Kept {
                    claim.breaches.iter().for_each(|&step| self.pair.after.steps[step as usize] = Step::Nothing);
                }
                if !is_added || claim.keeping != Keeping::Broken || other == Keeping::Broken {
                    continue;
                }
            }
            let is_forbidden = if is_added { obligation.forbids_adding() } else { obligation.forbids_dropping() };
            // What stood on a function that was inlined, or stands on a new one, still has to be accounted for.
            let outlives_subject = obligation == Obligation::Same && matches!(place, Place::Function(_))
                || is_added && obligation != Obligation::Interface && !matches!(place, Place::Leaf(..));
            if !is_forbidden
                || !outlives_subject && !self.has(1 - side, place)
                || !is_one_format && obligation != Obligation::Same
            {
                continue;
            }
            // Nothing outside relied on a local function that AFTER exports.
            let was_local =
                matches!(self.entries[0], crate::Entry::Function(func) if self.modules[0][func].linkage.is_local());
            if is_added && was_local && obligation == Obligation::Interface && place == Place::Entry {
                continue;
            }
            if obligation == Obligation::Interface || claim.text == CONVERGENT {
                let [before, after] = if is_added { ["absent", "present"] } else { ["present", "absent"] };
                return changed(format!("`{}` on {}", claim.text, self.place_text(place)), before, after);
            }
            self.note(Discrepancy {
                obligation,
                is_added,
                text: claim.text.to_string(),
                place: self.place_text(place),
            });
        }
        Ok(())
    }
}
